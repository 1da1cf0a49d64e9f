mod agreement;
mod csv;
mod json;
mod recorded;
mod values;

use std::sync::Arc;

use arrow_array::{Array, RecordBatch};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use arrow_select::concat::concat_batches;

use super::{CsvDecoder, CsvOptions, DecodeError, JsonDecoder, JsonPage};

const TIME: DataType = DataType::Time64(TimeUnit::Microsecond);

fn timestamp() -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into()))
}

fn field(name: &str, data_type: DataType) -> Field {
    Field::new(name, data_type, true)
}

fn text(name: &str) -> Field {
    field(name, DataType::Utf8)
}

fn parent(name: &str, fields: impl IntoIterator<Item = Field>) -> Field {
    field(name, DataType::Struct(fields.into_iter().collect()))
}

fn children(name: &str, fields: impl IntoIterator<Item = Field>) -> Field {
    Field::new_list(name, parent("item", fields), true)
}

fn schema(fields: impl IntoIterator<Item = Field>) -> SchemaRef {
    Arc::new(Schema::new(fields.into_iter().collect::<Vec<_>>()))
}

fn csv_in_pieces<'a>(
    schema: &SchemaRef,
    options: CsvOptions,
    pieces: impl IntoIterator<Item = &'a [u8]>,
) -> Result<Vec<RecordBatch>, DecodeError> {
    let mut decoder = CsvDecoder::new("Thing", schema.clone(), options)?;
    let mut batches = Vec::new();
    for piece in pieces {
        batches.extend(decoder.push(piece)?);
    }
    batches.extend(decoder.finish()?);
    Ok(batches)
}

fn csv(schema: &SchemaRef, body: impl AsRef<[u8]>) -> Result<RecordBatch, DecodeError> {
    let batches = csv_in_pieces(schema, CsvOptions::default(), [body.as_ref()])?;
    Ok(concat_batches(schema, &batches).unwrap())
}

fn json(schema: &SchemaRef, body: impl AsRef<[u8]>) -> Result<JsonPage, DecodeError> {
    JsonDecoder::new("Thing", schema.clone())?.decode(body.as_ref())
}

/// A last page around comma-separated records.
fn page(records: impl AsRef<[u8]>) -> Vec<u8> {
    [br#"{"totalSize":1,"done":true,"records":["#, records.as_ref(), b"]}"].concat()
}

/// Each row as its cells joined by `|`.
fn rows(batch: &RecordBatch) -> Vec<String> {
    let options = FormatOptions::new().with_null("NULL");
    let cell = |column: &dyn Array, row| {
        ArrayFormatter::try_new(column, &options).unwrap().value(row).to_string()
    };
    let line = |row| batch.columns().iter().map(|column| cell(column, row)).collect::<Vec<_>>();
    (0..batch.num_rows()).map(|row| line(row).join("|")).collect()
}
