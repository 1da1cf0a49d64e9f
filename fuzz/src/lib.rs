//! What must hold for any input. Each check panics if it does not, and tells whether the input was
//! accepted.

use std::sync::{Arc, LazyLock};

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use sf_scan::decode::{CsvDecoder, CsvOptions, JsonDecoder};

/// Whatever parses renders as text that parses to the same tree.
pub fn soql(input: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(input) else { return false };
    let query = sf_soql::parse(text).inspect(|query| {
        assert_eq!(&sf_soql::parse(&query.to_string()).unwrap(), query);
    });
    let condition = sf_soql::parse_condition(text).inspect(|condition| {
        assert_eq!(&sf_soql::parse_condition(&condition.to_string()).unwrap(), condition);
    });
    query.is_ok() || condition.is_ok()
}

/// Wherever an auth URL goes wrong, its token shows in no message. The token takes the place of the
/// first `*`. Nothing is sent.
pub fn auth_url(input: &[u8]) -> bool {
    const TOKEN: &str = "5Aep.never.shown";
    let Ok(text) = str::from_utf8(input) else { return false };
    let (before, after) = text.split_once('*').unwrap_or((text, ""));
    // After an `@` the token would be part of the host, which is no secret.
    if before.contains('@') || text.to_lowercase().contains("never") {
        return false;
    }
    let source = sf_auth::RefreshToken::from_sfdx_url(&format!("{before}:{TOKEN}@{after}"));
    assert!(!format!("{source:?}").contains(TOKEN));
    source.is_ok()
}

/// The CSV decoder gives valid arrays, and the same rows however its input and output are cut up.
pub fn csv(input: &[u8]) -> bool {
    let rows = |piece_bytes, options| {
        let schema = Arc::new(Schema::new(columns()));
        let mut decoder = CsvDecoder::new("Thing", schema, options).unwrap();
        let mut batches = Vec::new();
        for piece in input.chunks(piece_bytes) {
            batches.extend(decoder.push(piece).ok()?);
        }
        batches.extend(decoder.finish().ok()?);
        batches.iter().for_each(validate);
        let rows =
            batches.iter().flat_map(|batch| (0..batch.num_rows()).map(|row| batch.slice(row, 1)));
        Some(rows.collect::<Vec<_>>())
    };
    let whole = rows(usize::MAX, CsvOptions::default());
    let small = CsvOptions { batch_rows: 1 + input.len() % 3, ..CsvOptions::default() };
    assert_eq!(whole, rows(1 + input.len() % 70, small));
    whole.is_some()
}

/// The JSON decoder gives valid arrays, and never takes the start of a page for the whole.
pub fn json(input: &[u8]) -> bool {
    static DECODER: LazyLock<JsonDecoder> = LazyLock::new(|| {
        let child = Field::new("item", DataType::Struct(columns().into()), true);
        let columns = [columns(), vec![Field::new_list("L", child, true)]].concat();
        JsonDecoder::new("Thing", Arc::new(Schema::new(columns))).unwrap()
    });
    let Ok(page) = DECODER.decode(input) else { return false };
    validate(&page.batch);
    let length = input.trim_ascii_end().len();
    for kept in [length / 2, length - 1] {
        assert!(DECODER.decode(&input[..kept]).is_err(), "cut at {kept}");
    }
    true
}

/// A column of each type that the decoders know, and one of a parent.
fn columns() -> Vec<Field> {
    let types = [
        ("S", DataType::Utf8),
        ("B", DataType::Boolean),
        ("I", DataType::Int64),
        ("F", DataType::Float64),
        ("C", DataType::Decimal128(38, 6)),
        ("D", DataType::Date32),
        ("T", DataType::Time64(TimeUnit::Microsecond)),
        ("M", DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))),
        ("P.S", DataType::Utf8),
    ];
    types.map(|(name, kind)| Field::new(name, kind, true)).into()
}

/// Panics unless the arrays keep all of Arrow's rules, such as valid offsets and UTF-8.
fn validate(batch: &RecordBatch) {
    batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
}
