//! What is computed here when Salesforce cannot compute it with SQL's meaning.

pub(crate) mod aggregate;
pub(crate) mod filter;
pub(crate) mod sort;

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, RecordBatchOptions};
use arrow_schema::{ArrowError, SchemaRef};
use async_stream::try_stream;
use futures::TryStreamExt;

use crate::fetch::BatchStream;

/// The column of this name.
pub(crate) fn column<'a>(batch: &'a RecordBatch, name: &str) -> Result<&'a ArrayRef, ArrowError> {
    Ok(batch.column(batch.schema_ref().index_of(name)?))
}

/// A batch that keeps its row count even when it has no columns.
pub(crate) fn batch(
    schema: &SchemaRef,
    columns: Vec<ArrayRef>,
    rows: usize,
) -> Result<RecordBatch, ArrowError> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(schema.clone(), columns, &options)
}

/// One row that has `count` in every column.
pub(crate) fn count_batch(schema: &SchemaRef, count: u64) -> crate::Result<RecordBatch> {
    let count: ArrayRef = Arc::new(Int64Array::from(vec![count as i64]));
    Ok(batch(schema, vec![count; schema.fields().len()], 1)?)
}

/// At most `limit` rows, after the first `skip`. No batch is asked for once the limit is met.
pub(crate) fn window(mut rows: BatchStream, mut skip: u64, mut limit: u64) -> BatchStream {
    Box::pin(try_stream! {
        while limit > 0 {
            let Some(batch) = rows.try_next().await? else { break };
            let start = skip.min(batch.num_rows() as u64);
            let length = limit.min(batch.num_rows() as u64 - start);
            (skip, limit) = (skip - start, limit - length);
            yield batch.slice(start as usize, length as usize);
        }
    })
}
