use std::pin::Pin;
use std::task::{Context, Poll, ready};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use futures::{Stream, StreamExt};
use tracing::Span;

use crate::fetch::BatchStream;
use crate::{Result, Stats};

/// The rows of a running read. No batch is empty, and the stream ends after its first error.
///
/// Poll it inside a Tokio runtime. Dropping it stops its requests and aborts its unfinished jobs.
#[must_use = "nothing is read until the stream is polled"]
pub struct Batches {
    schema: SchemaRef,
    stats: Stats,
    span: Span,
    /// Dropped as soon as it ends or fails, which stops whatever else it was doing.
    rows: Option<BatchStream>,
}

impl Batches {
    pub(crate) fn new(schema: SchemaRef, stats: Stats, span: Span, rows: BatchStream) -> Self {
        Self { schema, stats, span, rows: Some(rows) }
    }

    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// A handle on the read's progress and API usage.
    pub fn stats(&self) -> Stats {
        self.stats.clone()
    }
}

impl Stream for Batches {
    type Item = Result<RecordBatch>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        let _entered = this.span.enter();
        while let Some(rows) = &mut this.rows {
            let item = ready!(rows.poll_next_unpin(context));
            match &item {
                Some(Ok(batch)) if batch.num_rows() == 0 => continue,
                Some(Ok(batch)) => this.stats.emitted(batch.num_rows()),
                Some(Err(_)) | None => this.rows = None,
            }
            return Poll::Ready(item);
        }
        Poll::Ready(None)
    }
}

impl std::fmt::Debug for Batches {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Batches").field("schema", &self.schema).finish_non_exhaustive()
    }
}
