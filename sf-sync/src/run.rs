//! One run of a sync, from its describe to its last checkpoint.
//!
//! A run notes Salesforce's time, and then reads. What commits before that time is in the read.
//! What commits later is stamped no earlier than the start of its transaction, which the next run
//! reaches back to. The time moves only in a checkpoint that also lists the reads still owed.

use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};
use futures::{StreamExt, TryStreamExt, stream};
use sf_metadata::{Metadata, SchemaOptions, SchemaSource};
use sf_scan::{IdRange, ReadOptions};
use sf_transport::Client;

use crate::events::Outlet;
use crate::reader::{Manner, Reader, Step, rows};
use crate::state::{ColumnChanges, Origin, Pass, Work};
use crate::{Begin, Error, Event, Mode, ObjectSync, Result, Source, State, compare, deletions};

pub(crate) struct Run {
    pub reader: Arc<Reader>,
    pub state: State,
    pub begin: Begin,
}

impl Run {
    /// Describes the object and decides what to do. It reads no row.
    pub async fn prepare(sync: ObjectSync) -> Result<Self> {
        let ObjectSync { metadata, object, options, read, mut state, described } = sync;
        if options.window_rows == 0 || options.parallel_windows == 0 {
            return Err(Error::Invalid(
                "window_rows and parallel_windows must be at least 1".into(),
            ));
        }
        let metadata = metadata.with_max_age(Metadata::DEFAULT_MAX_AGE);
        let origin = Origin::of(metadata.client()).await?;
        if let Some(state) = &mut state {
            state.claim(&origin, &object)?;
        }
        // A conditional request may not notice a change of permissions.
        if !described {
            metadata.refresh(&object);
        }
        let describe = metadata.describe(&object).await?;
        let schema =
            SchemaOptions { source: SchemaSource::Describe, parents: false, ..read.schema };
        let read = ReadOptions { include_deleted: true, pushdown: true, schema, ..read };
        let source =
            Source::resolve(&metadata, describe, &options, &read.schema, state.as_ref()).await?;
        let reader = Reader { metadata, source, options, read };
        // A faulty filter is refused before the copy is touched.
        reader.live().plan().await?;

        let source = &reader.source;
        let mode = match &state {
            None => Mode::Initial,
            Some(state) if reader.options.full || state.definition != source.definition => {
                Mode::Full
            }
            Some(state) if !state.is_complete() => Mode::Resumed,
            Some(_) if source.cursor.is_none() => Mode::Full,
            Some(_) => Mode::Incremental,
        };
        let now = server_time(reader.metadata.client()).await?;
        let mut state = state.unwrap_or_else(|| State::new(origin, &source.object, now));
        if state.definition != source.definition {
            (state.definition, state.keyless_rows) = (source.definition.clone(), 0);
        }
        if reader.options.compare && mode != Mode::Initial {
            state.compared_at = None;
        }
        let changes = state.adopt_columns(&source.schema);
        let ColumnChanges { added, vanished, retyped } =
            if mode == Mode::Initial { ColumnChanges::default() } else { changes };
        if matches!(mode, Mode::Initial | Mode::Full) {
            state.pending.clear();
        } else if !added.is_empty() || !retyped.is_empty() {
            state.owe(Work::Columns([added.as_slice(), &retyped].concat()));
        }
        let (object, schema, keyed) =
            (source.object.clone(), source.schema.clone(), source.key.is_some());
        let begin = Begin { object, mode, schema, keyed, added, vanished, retyped };
        Ok(Self { reader: Arc::new(reader), state, begin })
    }

    pub async fn execute(mut self, mut out: Outlet) -> Result<()> {
        tracing::info!(mode = %self.begin.mode, "syncing");
        out.send(Event::Begin(self.begin.clone())).await;
        let end = if self.begin.keyed {
            self.merge(&mut out).await
        } else {
            self.replace(&mut out).await
        };
        end.map_err(|error| match error {
            Error::Read(source)
                if source.code() == Some("MALFORMED_QUERY")
                    && !self.reader.options.is_filtered() =>
            {
                Error::NeedsFilter { object: self.begin.object, source: source.into() }
            }
            error => error,
        })
    }

    /// Whether every row is read, once the pending passes are done.
    pub fn reloads(&self) -> bool {
        matches!(self.begin.mode, Mode::Initial | Mode::Full) || self.reader.source.cursor.is_none()
    }

    pub fn is_refresh_due(&self, now: DateTime<Utc>) -> bool {
        let Reader { source, options, .. } = &*self.reader;
        let is_wanted =
            options.refresh || is_due(self.state.refreshed_at, options.refresh_every, now);
        is_wanted && !self.reloads() && !source.formulas.is_empty()
    }

    pub fn is_comparison_due(&self, now: DateTime<Utc>) -> bool {
        let Reader { source, options, .. } = &*self.reader;
        let Some(last) = self.state.compared_at else { return true };
        let may_have_drifted =
            source.filter_drifts && (options.refresh || is_due(last, options.refresh_every, now));
        self.begin.mode != Mode::Initial
            && (self.reloads() || may_have_drifted || is_due(last, options.compare_every, now))
    }

    /// Whether a pass spends a call on its size before it starts, rather than learn it from its
    /// first page. The passes that every run makes do not.
    pub fn measures(&self, work: &Work) -> bool {
        let source = &self.reader.source;
        match work {
            _ if source.through.is_some() => true,
            Work::RowsSince(_) => false,
            Work::AllRows | Work::Columns(_) => self.state.large || source.cursor.is_some(),
        }
    }

    async fn merge(&mut self, out: &mut Outlet) -> Result<()> {
        self.read_pending(out).await?;
        let now = server_time(self.reader.metadata.client()).await?;
        self.advance_to(now, out).await?;
        self.read_pending(out).await?;
        if self.is_refresh_due(now) {
            self.state.refreshed_at = now;
            self.state.owe(Work::Columns(self.reader.source.formulas.clone()));
            self.read_pending(out).await?;
        }
        if self.is_comparison_due(now) {
            compare::run(self, out).await?;
            self.state.compared_at = Some(now);
            self.checkpoint(out).await;
        }
        Ok(())
    }

    /// Rows without a key cannot be merged, so no checkpoint falls between the old and the new.
    async fn replace(&mut self, out: &mut Outlet) -> Result<()> {
        let reader = self.reader.clone();
        self.state.as_of = server_time(reader.metadata.client()).await?;
        let mut batches = rows(reader.with_columns(reader.live(), &reader.source.schema)).await?;
        let mut next = batches.try_next().await?;
        out.send(Event::Clear).await;
        let mut given = 0;
        while let Some(batch) = next {
            given += batch.num_rows();
            for event in reader.events(&batch, true)? {
                out.send(event).await;
            }
            next = batches.try_next().await?;
        }
        let held = std::mem::replace(&mut self.state.keyless_rows, given);
        compare::check_loss(&reader, held.saturating_sub(given), held)?;
        self.checkpoint(out).await;
        Ok(())
    }

    /// Gives the logged deletes, and owes the read that brings the copy up to `now`. The read comes
    /// second, so that it has the last word on a row that was deleted and restored.
    async fn advance_to(&mut self, now: DateTime<Utc>, out: &mut Outlet) -> Result<()> {
        let Reader { metadata, source, options, .. } = &*self.reader;
        let since = self.state.since(options.overlap);
        let log = match source.cursor {
            Some(_) => {
                deletions::read(metadata.client(), source, since, self.state.as_of, now).await?
            }
            None => deletions::Log::default(),
        };
        if self.begin.mode != Mode::Initial {
            if !log.ids.is_empty() {
                out.send(Event::Delete(log.ids)).await;
            }
            // What a run without the log missed is behind `since` by the time that the log is back.
            let is_back = self.state.covered.is_none() && log.covered.is_some();
            if log.has_gap || is_back || self.reloads() {
                self.state.compared_at = None;
            }
        }
        (self.state.as_of, self.state.covered) = (now, log.covered);
        if self.reloads() {
            self.state.refreshed_at = now;
            self.state.owe(Work::AllRows);
        } else {
            self.state.owe(Work::RowsSince(since));
        }
        Ok(())
    }

    async fn read_pending(&mut self, out: &mut Outlet) -> Result<()> {
        while let Some(mut pass) = self.state.pending.first().cloned() {
            if pass.windows.is_empty() {
                if !self.measures(&pass.work) && self.read(pass.clone(), out).await? {
                    continue;
                }
                pass.windows = self.cut(&pass.work).await?;
            }
            self.read(pass, out).await?;
        }
        Ok(())
    }

    async fn cut(&mut self, work: &Work) -> Result<Vec<IdRange>> {
        let plan = self.reader.extent_of(work).plan().await?;
        let windows = plan.id_ranges(self.reader.window_rows(work)).await?;
        if *work == Work::AllRows {
            self.state.large = windows.len() > 1;
        }
        Ok(windows)
    }

    /// Reads the first pending pass, and takes it off the list. Without windows it is read in one,
    /// unless it is too large for that, which gives `false`.
    async fn read(&mut self, mut pass: Pass, out: &mut Outlet) -> Result<bool> {
        // A row can move to another parent, and so be met in two windows.
        let new = self.begin.mode == Mode::Initial && self.reader.source.through.is_none();
        let manner = Manner { new, unmeasured: pass.windows.is_empty() };
        pass.windows.extend(manner.unmeasured.then(IdRange::default));
        let lanes = if pass.one_at_a_time { 1 } else { self.reader.options.parallel_windows };
        let (reader, work) = (self.reader.clone(), pass.work.clone());
        let open = move |window| reader.clone().window(work.clone(), window, manner);
        let mut steps = stream::iter(pass.windows.clone()).flat_map_unordered(lanes, open);
        // Rows may be called new only once, so a checkpoint precedes them. It waits for the first
        // of them, so that an object which cannot be read leaves nothing behind.
        let mut is_announced = manner.unmeasured;
        while let Some(step) = steps.next().await {
            match step {
                Ok(Step::TooLarge) => return Ok(false),
                Ok(Step::LeaversUnknown) => self.state.compared_at = None,
                Ok(Step::Apply(event)) => {
                    if !std::mem::replace(&mut is_announced, true) {
                        self.checkpoint_at(&pass, out).await;
                    }
                    out.send(event).await;
                }
                Ok(Step::Finished(window)) => {
                    pass.windows.retain(|other| *other != window);
                    self.checkpoint_at(&pass, out).await;
                    is_announced = true;
                }
                Err(error) => {
                    drop(steps);
                    if error.is_out_of_calls() && lanes.min(pass.windows.len()) > 1 {
                        self.checkpoint_at(&Pass { one_at_a_time: true, ..pass }, out).await;
                    }
                    return Err(error);
                }
            }
        }
        Ok(true)
    }

    /// `left` is what remains of the first pending pass.
    async fn checkpoint_at(&mut self, left: &Pass, out: &mut Outlet) {
        self.state.pending.splice(..1, (!left.windows.is_empty()).then(|| left.clone()));
        self.checkpoint(out).await;
    }

    pub async fn checkpoint(&self, out: &mut Outlet) {
        out.send(Event::Checkpoint(self.state.clone())).await;
    }
}

/// A hundredth early counts, so that a job which runs at the same period does not skip every other
/// turn.
fn is_due(last: DateTime<Utc>, period: Option<Duration>, now: DateTime<Utc>) -> bool {
    let elapsed = (now - last).to_std().unwrap_or_default();
    period.is_some_and(|period| elapsed >= period - period / 100)
}

pub(crate) async fn server_time(client: &Client) -> Result<DateTime<Utc>> {
    match client.server_time() {
        Some(now) => Ok(now),
        None => Ok(client.fetch_server_time().await?),
    }
}
