//! The JSON decoder gives valid arrays or an error.

#![no_main]

use std::sync::{Arc, LazyLock};

use arrow_schema::{DataType, Field, Schema};
use sf_scan::decode::JsonDecoder;

static DECODER: LazyLock<JsonDecoder> = LazyLock::new(|| {
    let child = Field::new("item", DataType::Struct(sf_fuzz::columns().into()), true);
    let columns = [sf_fuzz::columns(), vec![Field::new_list("L", child, true)]].concat();
    JsonDecoder::new("Thing", Arc::new(Schema::new(columns))).unwrap()
});

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    if let Ok(page) = DECODER.decode(json) {
        sf_fuzz::validate(&page.batch);
    }
});
