//! The CSV decoder gives valid arrays, and the same rows however the bytes are cut into pieces.

#![no_main]

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use sf_scan::decode::{CsvDecoder, CsvOptions};

fn rows(csv: &[u8], piece_bytes: usize) -> Option<Vec<RecordBatch>> {
    let schema = Arc::new(Schema::new(sf_fuzz::columns()));
    let mut decoder = CsvDecoder::new("Thing", schema, CsvOptions::default()).unwrap();
    let mut batches = Vec::new();
    for piece in csv.chunks(piece_bytes) {
        batches.extend(decoder.push(piece).ok()?);
    }
    batches.extend(decoder.finish().ok()?);
    batches.iter().for_each(sf_fuzz::validate);
    let rows =
        batches.iter().flat_map(|batch| (0..batch.num_rows()).map(|row| batch.slice(row, 1)));
    Some(rows.collect())
}

libfuzzer_sys::fuzz_target!(|csv: &[u8]| {
    assert_eq!(rows(csv, usize::MAX), rows(csv, 1 + csv.len() % 70));
});
