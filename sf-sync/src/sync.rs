//! What a caller asks to sync.

use chrono::{DateTime, Utc};
use sf_metadata::{Metadata, SchemaSource};
use sf_scan::ReadOptions;
use sf_soql::Predicate;

use crate::run::Run;
use crate::{Events, State, SyncOptions};

/// The sync of one object into one copy.
#[derive(Debug, Clone)]
#[must_use = "a sync does nothing until it is run"]
pub struct ObjectSync {
    pub(crate) metadata: Metadata,
    pub(crate) object: String,
    pub(crate) options: SyncOptions,
    pub(crate) read: ReadOptions,
    pub(crate) state: Option<State>,
    /// Whether the describe was fetched for this run already.
    pub(crate) described: bool,
}

impl ObjectSync {
    /// Copies all history, with every field but files, into an empty copy.
    pub fn new(metadata: &Metadata, object: impl Into<String>) -> Self {
        Self {
            metadata: metadata.clone(),
            object: object.into(),
            options: SyncOptions::default(),
            read: ReadOptions::default(),
            state: None,
            described: false,
        }
    }

    /// Goes on from a checkpoint. `None` means that the copy is empty.
    pub fn resume(self, state: impl Into<Option<State>>) -> Self {
        Self { state: state.into(), ..self }
    }

    /// Replaces all options.
    pub fn options(self, options: SyncOptions) -> Self {
        Self { options, ..self }
    }

    /// Chooses the transport and the types, as for a scan.
    pub fn read_options(self, read: ReadOptions) -> Self {
        Self { read, ..self }
    }

    /// Sets [`SyncOptions::columns`].
    pub fn columns(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.columns = Some(columns.into_iter().map(Into::into).collect());
        self
    }

    /// Sets [`SyncOptions::filter`], or narrows it.
    pub fn filter(mut self, filter: Predicate) -> Self {
        self.options.filter =
            self.options.filter.into_iter().chain([filter]).reduce(Predicate::and);
        self
    }

    /// Sets [`SyncOptions::cursor`].
    pub fn cursor(mut self, field: impl Into<String>) -> Self {
        self.options.cursor = Some(field.into());
        self
    }

    /// Sets [`SyncOptions::start`].
    pub fn start(mut self, start: DateTime<Utc>) -> Self {
        self.options.start = Some(start);
        self
    }

    /// Runs the sync as the stream is polled, under one call budget.
    pub fn run(mut self) -> Events {
        let client = self.metadata.client();
        let client = client.for_statement(client.policy().clone());
        self.metadata = self.metadata.using(client.clone());
        Events::new(self.object.clone(), client, async |out| {
            Run::prepare(self).await?.execute(out).await
        })
    }
}

/// Describes the objects of one org, 25 to an API call, and returns their runs in order. Each
/// stream stands alone, so the failure of one leaves the others to be polled.
pub async fn run_all(syncs: impl IntoIterator<Item = ObjectSync>) -> Vec<Events> {
    describe_together(syncs.into_iter().collect()).await.into_iter().map(ObjectSync::run).collect()
}

pub(crate) async fn describe_together(mut syncs: Vec<ObjectSync>) -> Vec<ObjectSync> {
    for sync in &mut syncs {
        sync.metadata.refresh(&sync.object);
        sync.described = true;
    }
    let names: Vec<_> = syncs.iter().map(|sync| sync.object.as_str()).collect();
    // After a failure each run describes its own object, and reports its own error.
    if let Some(first) = syncs.first()
        && let Err(error) = first.metadata.prefetch(&names, SchemaSource::Describe).await
    {
        tracing::info!(%error, "the objects could not be described together");
    }
    syncs
}
