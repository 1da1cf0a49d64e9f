//! What the two decoder targets share.

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, TimeUnit};

/// A column of each type that the decoders know, and one of a parent.
pub fn columns() -> Vec<Field> {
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
pub fn validate(batch: &RecordBatch) {
    batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
}
