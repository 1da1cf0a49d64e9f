//! Work that runs beside the consumer, and stops when its handle is dropped.

use async_stream::try_stream;
use futures::{Stream, StreamExt, TryStreamExt};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::BatchStream;
use crate::Result;

pub(crate) type Task<T> = AbortOnDropHandle<Result<T>>;

pub(crate) fn spawn<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Task<T> {
    AbortOnDropHandle::new(tokio::spawn(work.in_current_span()))
}

/// Keeps decoding and sorting off the threads that serve sockets.
pub(crate) async fn compute<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

/// Runs up to `lanes` streams at once, each at most two batches ahead of the consumer.
pub(crate) fn merge(
    streams: impl Stream<Item = Result<BatchStream>> + Send + 'static,
    lanes: usize,
) -> BatchStream {
    if lanes <= 1 {
        return streams.try_flatten().boxed();
    }
    streams.map_ok(run_ahead).try_flatten_unordered(lanes).boxed()
}

fn run_ahead(mut stream: BatchStream) -> BatchStream {
    let (sender, mut receiver) = mpsc::channel(1);
    let task = spawn(async move {
        while let Some(batch) = stream.try_next().await?
            && sender.send(batch).await.is_ok()
        {}
        Ok(())
    });
    Box::pin(try_stream! {
        while let Some(batch) = receiver.recv().await {
            yield batch;
        }
        task.await??;
    })
}
