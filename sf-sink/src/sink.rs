//! The entry point: a write of record batches to one object.

use std::{convert::Infallible, fmt, pin::pin, sync::Arc};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use sf_metadata::Metadata;
use sf_transport::write::Operation;
use tokio_util::sync::CancellationToken;

use crate::{
    Error, Job, Progress, Report, Result, Staged, WriteOptions,
    encode::{ENCODERS, encode, slices},
    identity::Keys,
    layout::Layout,
    run::{Run, Watch},
};

/// A write to one object. Give it an operation, then the rows.
///
/// Dropping a write that is under way aborts its Bulk jobs. To learn what was written by then, stop
/// it with [`cancel_on`](Self::cancel_on) instead.
#[derive(Clone)]
#[must_use]
pub struct Sink {
    metadata: Metadata,
    object: String,
    options: WriteOptions,
    watch: Watch,
}

impl Sink {
    /// A write to `object`. The client must allow writes, unless it is to be a dry run.
    pub fn new(metadata: &Metadata, object: &str) -> Self {
        let (metadata, object) = (metadata.clone(), object.to_owned());
        Self { metadata, object, options: WriteOptions::default(), watch: Watch::default() }
    }

    /// Replaces all options.
    pub fn options(self, options: WriteOptions) -> Self {
        Self { options, ..self }
    }

    /// Sets one option by name, as `COPY` does. See [`WriteOption::ALL`](crate::WriteOption::ALL).
    pub fn option(mut self, name: &str, value: &str) -> Result<Self> {
        self.options.set(name, value)?;
        Ok(self)
    }

    /// Sets the operation.
    pub fn operation(mut self, operation: Operation) -> Self {
        self.options.operation = Some(operation);
        self
    }

    /// Makes it an upsert by this field: `Id` or an external id.
    pub fn upsert(mut self, external_id: &str) -> Self {
        self.options.external_id = Some(external_id.trim().to_owned());
        self.operation(Operation::Upsert)
    }

    /// Calls `listener` with each Bulk job before any row is uploaded to it. Store the Id, and
    /// [`job_outcomes`](crate::job_outcomes) can tell what happened even if this process dies.
    pub fn on_job(mut self, listener: impl Fn(&Job) + Send + Sync + 'static) -> Self {
        self.watch.on_job = Some(Arc::new(listener));
        self
    }

    /// Calls `listener` as rows are read and processed. It must be quick.
    pub fn on_progress(mut self, listener: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        self.watch.on_progress = Some(Arc::new(listener));
        self
    }

    /// Once `token` is cancelled, the write reads and sends no more, aborts its jobs, and fails
    /// with a report of what was written.
    pub fn cancel_on(mut self, token: CancellationToken) -> Self {
        self.watch.cancel = token;
        self
    }

    /// Writes batches as they come, holding a bounded number of rows in memory.
    ///
    /// It succeeds if every row was written or, with `on_error` set to `skip`, refused. Otherwise
    /// [`Error::report`] tells what became of each row; the rest of the input is counted as not
    /// sent.
    pub async fn write<E>(self, input: impl Stream<Item = Result<RecordBatch, E>>) -> Result<Report>
    where
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let operation = self.check()?;
        let mut input = pin!(input.map_err(|error| Error::Input(error.into())));
        let first = self.watch.cancel.run_until_cancelled(input.try_next()).await;
        let Some(first) = first.ok_or(Error::Cancelled)?? else {
            return Ok(Report::new(&self.object, operation, &self.options));
        };
        let layout = self.layout(first.schema()).await?;
        let run = Run::new(self.metadata.client(), layout.clone(), self.watch, None);
        let (reader, mut before, mut keys) = (run.clone(), 0, Keys::default());
        let batches = async_stream::stream! {
            let mut next = Some(Ok(first));
            while let Some(batch) = next {
                match batch {
                    Ok(batch) => for slice in slices(batch) { yield Ok(slice) },
                    Err(error) => { yield Err(error); break }
                }
                next = input.next().await;
            }
        };
        let encoded = batches.map(move |slice| {
            let rows = slice.as_ref().map_or(0, |slice| slice.num_rows() as u64);
            let (layout, start) = (reader.layout.clone(), before);
            before += rows;
            reader.advance(rows, 0);
            // After a stop the rest is only counted. A dry run checks every row.
            let wanted = layout.options.dry_run || !reader.stopped.is_cancelled();
            let task = slice.map(|slice| {
                wanted.then(|| tokio::task::spawn_blocking(move || encode(&layout, &slice, start)))
            });
            async move {
                let Some(task) = task? else { return Ok(None) };
                task.await.map_err(|error| Error::Input(error.into()))?.map(Some)
            }
        });
        let checked = encoded.buffered(ENCODERS).try_filter_map(move |rows| {
            std::future::ready(Ok(rows.map(|rows| keys.refuse_repeats(&layout, rows))))
        });
        run.drive(checked).await
    }

    /// Like [`write`](Self::write), for batches in hand.
    pub async fn write_batches(
        self,
        batches: impl IntoIterator<Item = RecordBatch>,
    ) -> Result<Report> {
        let batches: Vec<_> = batches.into_iter().map(Ok::<_, Infallible>).collect();
        self.write(stream::iter(batches)).await
    }

    /// Checks the columns, and starts a write that takes its whole input before it sends any.
    ///
    /// An input that fails halfway then writes nothing, and neither does one with a value that we
    /// refuse, unless `on_error` is `skip`.
    pub async fn stage(self, schema: SchemaRef) -> Result<Staged> {
        self.check()?;
        let layout = self.layout(schema).await?;
        Ok(Staged::new(self.metadata.client().clone(), layout, self.watch))
    }

    /// Refuses options that contradict each other, and a client that may not write. It sends
    /// nothing.
    pub fn check(&self) -> Result<Operation> {
        if !self.options.dry_run {
            self.metadata.client().require_writes()?;
        }
        self.options.check()
    }

    async fn layout(&self, schema: SchemaRef) -> Result<Arc<Layout>> {
        Layout::new(&self.metadata, &self.object, schema, &self.options).await.map(Arc::new)
    }
}

impl fmt::Debug for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sink")
            .field("object", &self.object)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
