//! The thread that does a call's work.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use arrow_array::RecordBatch;
use futures::channel::oneshot;
use futures::future::{self, Either, Shared};
use futures::stream::{self, Peekable, TakeUntil};
use futures::{FutureExt, StreamExt};
use salesforce_arrow::Org;
use sf_soql::Id;
use sf_sync::{Event, Events, ObjectSync, State, SyncOptions};

use super::database::Database;
use super::report::{self, Report};
use super::request::{Objects, Request};
use super::target::{Batches, Target};
use crate::error::{Class, Error, Result};
use crate::reader::Rows;
use crate::runtime::runtime;
use crate::session::{Session, lock};
use crate::source::to_batch;

/// DuckDB's planner recurses, and counts on a main thread's stack.
const STACK_BYTES: usize = 16 << 20;

/// Resolves when the statement is interrupted.
type Stop = Shared<oneshot::Receiver<()>>;

/// A run's events, shared with the statement that is being fed from them.
type Feed = Arc<tokio::sync::Mutex<Peekable<TakeUntil<Events, Stop>>>>;

struct Job {
    org: Org,
    request: Arc<Request>,
    db: Database,
    stop: Stop,
    progress: Arc<Mutex<Option<f64>>>,
}

/// Stops the thread and waits for its rollback, so that the next statement finds the table at rest.
struct Worker(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

/// All rows come at the end, so that a `LIMIT` cannot cut the work short.
pub fn start(session: &Session, org: Org, request: Arc<Request>) -> Result<Rows> {
    let ((stopper, stop), (finish, finished)) = (oneshot::channel(), oneshot::channel());
    let progress = Arc::new(Mutex::new(None));
    let db = Database::open(session)?;
    let job = Job { org, request, db, stop: stop.shared(), progress: progress.clone() };
    let builder = thread::Builder::new().name("salesforce-sync".into()).stack_size(STACK_BYTES);
    let thread = builder.spawn(move || drop(finish.send(job.run()))).map_err(Error::io)?;
    let worker = Worker(Some((stopper, thread)));
    let rows = Rows::once(async move {
        let _worker = worker;
        finished
            .await
            .map_err(|_| Error::io("the sync hit a bug; please report the panic above"))?
    });
    Ok(rows.with_progress(move || *lock(&progress)))
}

impl Job {
    fn run(mut self) -> Result<RecordBatch> {
        // A dropped run aborts its Bulk jobs on the runtime that it finds.
        let _inside = runtime()?.enter();
        let request = self.request.clone();
        let objects = match &request.objects {
            Objects::One(object) => vec![object.clone()],
            Objects::Listed(objects) => objects.clone(),
            Objects::AllBut(exclude) => self.wait(self.org.data_objects(exclude))??,
        };
        let mut reports: Vec<_> = objects.iter().map(|object| Report::new(object)).collect();
        let (mut targets, mut syncs) = (Vec::new(), Vec::new());
        for report in &mut reports {
            match self.prepare(report) {
                Ok((target, sync)) => {
                    targets.push((target, report));
                    syncs.push(sync);
                }
                Err(error) => report.error = Some(error),
            }
        }
        if request.dry_run {
            let estimates = self.wait(sf_sync::estimate_all(syncs))?;
            for ((_, report), estimate) in targets.into_iter().zip(estimates) {
                match estimate {
                    Ok(estimate) => {
                        report.begin(&estimate.begin);
                        (report.changes.upserted, report.calls) = (estimate.rows, estimate.calls);
                    }
                    Err(error) => report.error = Some(error.into()),
                }
            }
        } else {
            let (runs, total) = (self.wait(sf_sync::run_all(syncs))?, targets.len());
            for (done, ((target, report), events)) in targets.into_iter().zip(runs).enumerate() {
                *lock(&self.progress) = Some(done as f64 / total as f64);
                self.sync(target, events, report)?;
            }
        }
        if let (Objects::One(_), [Report { error: Some(error), .. }]) =
            (&request.objects, &*reports)
        {
            return Err(error.clone());
        }
        to_batch(report::schema(), &reports.iter().map(Report::row).collect::<Vec<_>>())
    }

    fn prepare(&mut self, report: &mut Report) -> Result<(Target, ObjectSync)> {
        let zoned = self.org.settings().timestamptz;
        let (target, state) = Target::open(&mut self.db, &self.request, &report.object, zoned)?;
        (report.target, report.cursor) =
            (Some(target.label()), state.as_ref().and_then(State::cursor));
        let compare = self.request.options.compare || target.was_edited(&mut self.db)?;
        let options = SyncOptions { compare, ..self.request.options.clone() };
        Ok((target, self.org.sync(&report.object).options(options).resume(state)))
    }

    /// Fails only if the other objects cannot go on either.
    fn sync(&mut self, mut target: Target, events: Events, report: &mut Report) -> Result<()> {
        let feed = Feed::new(events.take_until(self.stop.clone()).peekable().into());
        report.error = self.apply(&mut target, &feed, report).err();
        self.db.roll_back()?;
        let summary = self.wait(feed.lock())?.get_ref().get_ref().summary();
        report.calls = summary.calls;
        report.notes.extend(summary.compared.then(|| "Ids were compared".to_owned()));
        Ok(())
    }

    fn apply(&mut self, target: &mut Target, feed: &Feed, report: &mut Report) -> Result<()> {
        let (mut unshaped, mut changes) = (None, report.changes);
        while let Some(event) = self.wait(async { feed.lock().await.next().await })?.transpose()? {
            let db = &mut self.db;
            // The table is created or altered only once Salesforce has shown that it can be read.
            if let Some(begin) = unshaped.take() {
                report.notes.extend(target.shape(db, &begin)?);
                report.target = Some(target.label());
            }
            match event {
                Event::Begin(begin) => {
                    report.begin(&begin);
                    unshaped = Some(begin);
                }
                Event::Upsert { rows, new } => {
                    let (schema, deleted) = (rows.schema(), Arc::default());
                    let rows = with_those_that_follow(rows, Kind::Upsert { new }, feed, &deleted);
                    changes.upserted += match new {
                        true => target.append(db, &schema, rows)?,
                        false => target.merge(db, &schema, rows, true)?,
                    };
                    changes.deleted += target.delete(db, &lock(&deleted))?;
                }
                Event::Update(rows) => {
                    let schema = rows.schema();
                    let rows = with_those_that_follow(rows, Kind::Update, feed, &Arc::default());
                    changes.refreshed += target.merge(db, &schema, rows, false)?;
                }
                Event::Delete(ids) => changes.deleted += target.delete(db, &ids)?,
                Event::Clear => changes.deleted += target.clear(db)?,
                Event::Inventory(inventory) => target.list(db, inventory)?,
                Event::Checkpoint(state) => {
                    target.checkpoint(db, &state)?;
                    (report.changes, report.cursor) = (changes, state.cursor());
                }
            }
        }
        Ok(())
    }

    fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        match runtime()?.block_on(future::select(self.stop.clone(), Box::pin(work))) {
            Either::Left(_) => Err(Error::new(Class::Interrupt, "Interrupted!")),
            Either::Right((done, _)) => Ok(done),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Upsert { new: bool },
    Update,
}

/// The batches of all consecutive events of one kind, so that one statement stores them while they
/// download. The deletes among upserts concern other rows, and are left in `deleted`.
fn with_those_that_follow(
    first: RecordBatch,
    kind: Kind,
    feed: &Feed,
    deleted: &Arc<Mutex<Vec<Id>>>,
) -> Batches {
    let belongs = move |event: &sf_sync::Result<Event>| match event {
        Ok(Event::Upsert { new, .. }) => kind == Kind::Upsert { new: *new },
        Ok(Event::Update(_)) => kind == Kind::Update,
        Ok(Event::Delete(_)) => kind != Kind::Update,
        _ => false,
    };
    let rest = stream::unfold((feed.clone(), deleted.clone()), move |(feed, deleted)| async move {
        loop {
            let event = Pin::new(&mut *feed.lock().await).next_if(belongs).await?;
            match event {
                Ok(Event::Upsert { rows, .. } | Event::Update(rows)) => {
                    break Some((rows, (feed, deleted)));
                }
                Ok(Event::Delete(ids)) => lock(&deleted).extend(ids),
                _ => break None,
            }
        }
    });
    stream::iter([first]).chain(rest).boxed()
}
