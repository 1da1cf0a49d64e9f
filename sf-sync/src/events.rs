//! A running sync.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use chrono::{DateTime, Utc};
use futures::channel::mpsc;
use futures::stream::{self, BoxStream};
use futures::{SinkExt, Stream, StreamExt, future};
use sf_transport::Client;
use tracing::Instrument;

use crate::{Begin, Event, Result};

/// The events of one run. The stream ends after its first error.
///
/// Poll it inside a Tokio runtime. Dropping it stops the run and aborts its Bulk jobs.
#[must_use = "nothing is synced until the stream is polled"]
pub struct Events {
    object: String,
    client: Client,
    summary: Summary,
    events: BoxStream<'static, Result<Event>>,
}

/// What a run has given so far.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The run's mode and columns, once it has begun.
    pub begin: Option<Begin>,
    /// Rows in upserts.
    pub upserted: u64,
    /// Rows in updates.
    pub updated: u64,
    /// Ids in deletes, whether or not the copy held them.
    pub deleted: u64,
    /// Whether the copy's Ids were asked for.
    pub compared: bool,
    /// API calls made.
    pub calls: u64,
    /// [`State::cursor`](crate::State::cursor) of the latest checkpoint.
    pub cursor: Option<DateTime<Utc>>,
}

/// Where a run puts its events.
pub(crate) struct Outlet(mpsc::Sender<Event>);

impl Outlet {
    /// Returns once the caller has taken the event and asked for the next.
    pub async fn send(&mut self, event: Event) {
        // The receiver is dropped only together with the run.
        self.0.send(event).await.ok();
    }
}

impl Events {
    pub(crate) fn new<Run>(object: String, client: Client, run: impl FnOnce(Outlet) -> Run) -> Self
    where
        Run: Future<Output = Result<()>> + Send + 'static,
    {
        let (sender, receiver) = mpsc::channel(0);
        let run = run(Outlet(sender)).instrument(tracing::info_span!("sync", object));
        let failure = stream::once(run).filter_map(|end| future::ready(end.err().map(Err)));
        let events = stream::select(receiver.map(Ok), failure).boxed();
        Self { object, client, summary: Summary::default(), events }
    }

    /// The object, as it was asked for.
    pub fn object(&self) -> &str {
        &self.object
    }

    /// What the run has given so far.
    pub fn summary(&self) -> Summary {
        Summary { calls: self.client.calls(), ..self.summary.clone() }
    }
}

impl Summary {
    fn count(&mut self, event: &Event) {
        match event {
            Event::Begin(begin) => self.begin = Some(begin.clone()),
            Event::Upsert { rows, .. } => self.upserted += rows.num_rows() as u64,
            Event::Update(rows) => self.updated += rows.num_rows() as u64,
            Event::Delete(ids) => self.deleted += ids.len() as u64,
            Event::Inventory(_) => self.compared = true,
            Event::Checkpoint(state) => self.cursor = state.cursor(),
            Event::Clear => {}
        }
    }
}

impl Stream for Events {
    type Item = Result<Event>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let item = ready!(self.events.poll_next_unpin(context));
        if let Some(Ok(event)) = &item {
            self.summary.count(event);
        }
        Poll::Ready(item)
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").field("object", &self.object).finish_non_exhaustive()
    }
}
