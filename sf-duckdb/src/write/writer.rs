//! One statement's write: it takes every row, then sends them while DuckDB waits.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use sf_sink::{CancellationToken, Progress, Report, Staged};
use tokio::time::timeout;

use crate::bridge::write::ffi::WriteStatement;
use crate::error::{Error, Result};
use crate::runtime::{PATIENCE, runtime};
use crate::session::{Session, lock};

/// How a write ended. A failed one has a report too, once it has begun.
#[derive(Clone)]
pub struct Ended {
    pub report: Option<Report>,
    pub error: Option<Error>,
}

type Ending = Shared<BoxFuture<'static, Ended>>;

/// A connection's last write to each catalog, by its name in lower case.
#[derive(Clone, Default)]
pub struct LastWrites(Arc<Mutex<HashMap<String, Ending>>>);

impl LastWrites {
    fn of(session: &Session) -> Result<Self> {
        if let Some(known) = session.recall::<Self>()? {
            return Ok(Self::clone(&known));
        }
        let fresh = Self::default();
        session.remember(fresh.clone())?;
        Ok(fresh)
    }

    /// The last write to this catalog, if it got as far as sending.
    pub fn get(session: &Session, catalog: &str) -> Result<Option<Ended>> {
        session.org(catalog)?;
        let ending = lock(&Self::of(session)?.0).get(&catalog.to_lowercase()).cloned();
        ending.map(|ending| session.block_on(ending.map(Ok::<_, Error>))).transpose()
    }
}

pub struct Writer {
    catalog: String,
    schema: SchemaRef,
    staged: Option<Staged>,
    last: LastWrites,
    cancel: CancellationToken,
    progress: Arc<Mutex<Progress>>,
}

impl Writer {
    /// Checks the columns. `log` hears of each Bulk job before its upload.
    pub fn start(
        session: &Session,
        statement: &WriteStatement,
        schema: SchemaRef,
        log: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Self> {
        let (last, catalog) = (LastWrites::of(session)?, statement.catalog.to_lowercase());
        lock(&last.0).remove(&catalog);
        let (cancel, progress) = (CancellationToken::new(), Arc::<Mutex<Progress>>::default());
        let (latest, object) = (progress.clone(), statement.object.clone());
        let sink = super::sink(session, statement)?
            .cancel_on(cancel.clone())
            .on_progress(move |progress| *lock(&latest) = *progress)
            .on_job(move |job| log(&format!("salesforce: Bulk job {} writes {object}", job.id)));
        let staged = Some(session.block_on(sink.stage(schema.clone()))?);
        Ok(Self { catalog, schema, staged, last, cancel, progress })
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn push(&mut self, rows: RecordBatch) -> Result<()> {
        Ok(self.staged.as_mut().ok_or_else(sent_already)?.push(rows)?)
    }

    pub fn send(&mut self) -> Result<Sender> {
        let task = runtime()?.spawn(self.staged.take().ok_or_else(sent_already)?.send());
        let ending = task.map(|ended| match ended {
            Ok(Ok(report)) => Ended { report: Some(report), error: None },
            Ok(Err(error)) => Ended { report: error.report().cloned(), error: Some(error.into()) },
            Err(panic) => Ended { report: None, error: Some(Error::io(panic)) },
        });
        let ending = ending.boxed().shared();
        lock(&self.last.0).insert(self.catalog.clone(), ending.clone());
        let (catalog, cancel) = (self.catalog.clone(), self.cancel.clone());
        Ok(Sender { catalog, ending, cancel, progress: self.progress.clone() })
    }
}

fn sent_already() -> Error {
    Error::io("the rows of this write were sent already; run the statement again")
}

pub struct Sender {
    catalog: String,
    ending: Ending,
    cancel: CancellationToken,
    progress: Arc<Mutex<Progress>>,
}

impl Sender {
    /// The rows written, or `None` if the write still runs after a moment.
    pub fn written(&self) -> Result<Option<u64>> {
        match runtime()?.block_on(async { timeout(PATIENCE, self.ending.clone()).await }) {
            Err(_) => Ok(None),
            Ok(Ended { error: Some(error), .. }) => {
                let catalog = &self.catalog;
                let hint = format!("see salesforce_write_results('{catalog}') for each row");
                Err(Error::new(error.class, format!("{error}; {hint}")))
            }
            Ok(Ended { report, .. }) => Ok(Some(report.map_or(0, |report| report.written))),
        }
    }

    pub fn progress(&self) -> f64 {
        let progress = *lock(&self.progress);
        (progress.done as f64 / progress.read.max(1) as f64).min(1.0)
    }

    /// The process may be about to exit, so jobs are aborted and accounted for before this returns.
    pub fn finish(&self) -> Result<()> {
        self.cancel.cancel();
        runtime()?.block_on(self.ending.clone());
        Ok(())
    }
}
