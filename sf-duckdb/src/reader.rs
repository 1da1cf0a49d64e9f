//! A running source, from which DuckDB's threads take batches in turn.

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt, TryStreamExt};
use tokio::sync::Mutex;
use tokio::time::timeout;

use crate::error::{Error, Result};
use crate::runtime::{PATIENCE, runtime};

/// The batches of a source. They are polled inside the runtime, and dropped when the query ends or
/// is interrupted.
pub struct Rows {
    batches: BoxStream<'static, Result<RecordBatch>>,
    progress: Box<dyn Fn() -> Option<f64> + Send + Sync>,
}

impl Rows {
    pub fn new<E: Into<Error>>(
        batches: impl Stream<Item = Result<RecordBatch, E>> + Send + 'static,
    ) -> Self {
        let batches = batches.map(|batch| batch.map_err(Into::into)).boxed();
        Self { batches, progress: Box::new(|| None) }
    }

    /// The one batch that `work` makes.
    pub fn once(work: impl Future<Output = Result<RecordBatch>> + Send + 'static) -> Self {
        Self::new(stream::once(work))
    }

    /// The batches of a read, which also move the progress bar.
    pub fn of_read(batches: sf_scan::Batches) -> Self {
        let stats = batches.stats();
        Self::new(batches).with_progress(move || stats.fraction())
    }

    /// Moves the progress bar, from 0 to 1.
    pub fn with_progress(self, progress: impl Fn() -> Option<f64> + Send + Sync + 'static) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Keeps the columns at these positions.
    pub fn project(self, columns: Vec<usize>) -> Self {
        let batches = self.batches.map(move |batch| Ok(batch?.project(&columns)?)).boxed();
        Self { batches, ..self }
    }
}

pub enum Next {
    /// A batch, and its place in the stream.
    Batch(u64, RecordBatch),
    /// Nothing has arrived yet.
    Waiting,
    Done,
}

pub struct Reader {
    schema: SchemaRef,
    batches: Mutex<BoxStream<'static, (usize, Result<RecordBatch>)>>,
    progress: Box<dyn Fn() -> Option<f64> + Send + Sync>,
}

impl Reader {
    pub fn new(schema: SchemaRef, rows: Rows) -> Self {
        let filled = rows.batches.try_filter(|batch| std::future::ready(batch.num_rows() > 0));
        let batches = Mutex::new(filled.enumerate().fuse().boxed());
        Self { schema, batches, progress: rows.progress }
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn next(&self) -> Result<Next> {
        let next =
            async { timeout(PATIENCE, async { self.batches.lock().await.next().await }).await };
        let (number, batch) = match runtime()?.block_on(next) {
            Err(_) => return Ok(Next::Waiting),
            Ok(None) => return Ok(Next::Done),
            Ok(Some((number, batch))) => (number, batch?),
        };
        // C++ reads the buffers by the schema alone.
        let promised = self.schema.fields().iter().map(|field| field.data_type());
        if !batch.columns().iter().map(|column| column.data_type()).eq(promised) {
            return Err(Error::io("the result's columns changed while it was read; run it again"));
        }
        Ok(Next::Batch(number as u64, batch))
    }

    pub fn progress(&self) -> f64 {
        (self.progress)().unwrap_or(0.0)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // A dropped stream aborts its jobs on the runtime that it finds.
        let _inside = runtime().map(|runtime| runtime.enter());
        *self.batches.get_mut() = stream::empty().boxed();
    }
}
