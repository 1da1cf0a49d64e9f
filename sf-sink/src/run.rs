//! Drives one write: packs rows into parcels, keeps a few of them under way, and closes the
//! account.

use std::{
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{Stream, StreamExt};
use sf_transport::Client;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::{
    Api, Concurrency, Error, Job, OnError, Outcome, Progress, Report, Result,
    layout::Layout,
    outcomes::Ledger,
    route::{Capacity, Packer, Tally},
    rows::Rows,
    send::Carrier,
    spool::lock,
};

/// How long a cancelled write goes on finding out what was written.
const GRACE: Duration = Duration::from_secs(30);
/// One job runs while the next is filled. Each is held in memory.
pub(crate) const JOBS_AT_ONCE: usize = 2;
const BATCHES_AT_ONCE: usize = 10;
/// Bounds the look at the first rows when nearly all of them are refused.
const LOOK_AHEAD_BYTES: usize = 64 << 20;

type Listener<T> = Option<Arc<dyn Fn(&T) + Send + Sync>>;

/// How the caller follows and stops a write.
#[derive(Clone, Default)]
pub(crate) struct Watch {
    pub(crate) on_job: Listener<Job>,
    pub(crate) on_progress: Listener<Progress>,
    pub(crate) cancel: CancellationToken,
}

/// What the tasks of one write share.
pub(crate) struct Run {
    pub(crate) client: Client,
    pub(crate) layout: Arc<Layout>,
    pub(crate) carrier: Carrier,
    pub(crate) watch: Watch,
    /// The whole input, where it was read before anything is sent.
    pub(crate) whole: Option<Tally>,
    /// Set once nothing more may be sent.
    pub(crate) stopped: CancellationToken,
    pub(crate) ledger: Arc<Ledger>,
    account: Mutex<Account>,
}

struct Account {
    report: Report,
    done: u64,
    cause: Option<Error>,
}

impl Run {
    pub(crate) fn new(
        client: &Client,
        layout: Arc<Layout>,
        watch: Watch,
        whole: Option<Tally>,
    ) -> Arc<Self> {
        let report = Report::new(&layout.object.name, layout.operation, &layout.options);
        Arc::new(Self {
            client: client.for_statement(client.policy().clone()),
            carrier: Carrier::default(),
            stopped: watch.cancel.child_token(),
            ledger: report.ledger.clone(),
            account: Mutex::new(Account { report, done: 0, cause: None }),
            layout,
            watch,
            whole,
        })
    }

    /// Sends the input, or in a dry run only tallies it. The caller counts its rows as read.
    pub(crate) async fn drive(
        self: Arc<Self>,
        input: impl Stream<Item = Result<Rows>>,
    ) -> Result<Report> {
        let (object, reference_name) =
            (&self.layout.object.name, &self.layout.options.reference_name);
        let span = tracing::info_span!("write", object, reference_name);
        let input = input.take_until(self.watch.cancel.clone().cancelled_owned());
        let mut failed = false;
        let input = input.filter_map(|rows| std::future::ready(self.screen(rows, &mut failed)));
        let input = pin!(input.fuse());
        let calls = if self.layout.options.dry_run {
            self.rehearse(input).instrument(span).await
        } else {
            self.send_all(input).instrument(span).await;
            self.client.calls()
        };
        self.close(calls)
    }

    /// Rows after a failed piece of input are only counted, or they would take its positions.
    fn screen(&self, rows: Result<Rows>, failed: &mut bool) -> Option<Rows> {
        *failed |= rows.is_err();
        let rows = rows.map_err(|error| self.stop(error)).ok().filter(|_| !*failed)?;
        self.stop_at_refusal(&rows);
        Some(rows)
    }

    async fn rehearse(&self, mut input: impl Stream<Item = Rows> + Unpin) -> u64 {
        let mut tally = Tally::default();
        while let Some(rows) = input.next().await {
            tally.add(&self.layout, &rows);
            self.record(rows, 0);
        }
        self.set_api(tally.api(&self.layout));
        tally.cost(self.api(), &self.layout).0
    }

    async fn send_all(self: &Arc<Self>, mut input: impl Stream<Item = Rows> + Unpin) {
        let (mut first, mut tally, mut bytes) = (Vec::new(), self.whole.unwrap_or_default(), 0);
        while self.whole.is_none() && tally.is_small() && bytes < LOOK_AHEAD_BYTES {
            let Some(rows) = input.next().await else { break };
            tally.add(&self.layout, &rows);
            bytes += rows.size();
            first.push(rows);
        }
        self.set_api(tally.api(&self.layout));
        if !self.stopped.is_cancelled()
            && let Err(error) = self.admit().await
        {
            self.stop(error.into());
        }
        let mut input = futures::stream::iter(first).chain(input);
        let (mut packer, mut tasks) = (Packer::default(), JoinSet::new());
        while let Some(mut rows) = input.next().await {
            let mut capacity = Capacity::of(self.api(), &self.layout);
            for row in &mut rows.rows {
                while !packer.add(&capacity, &rows.texts[row.text as usize], row) {
                    self.dispatch(packer.take(), &mut tasks).await;
                    capacity = Capacity::of(self.api(), &self.layout);
                }
            }
            // Staged input is always ready, and would keep this thread from the parcels under way.
            tokio::task::yield_now().await;
        }
        self.dispatch(packer.take(), &mut tasks).await;
        tasks.join_all().await;
        if self.within_grace(self.close_jobs()).await.is_none() {
            tracing::warn!("could not close a Bulk job");
        }
    }

    /// Starts a parcel, and returns once there is room for another.
    async fn dispatch(self: &Arc<Self>, mut parcel: Rows, tasks: &mut JoinSet<()>) {
        let run = self.clone();
        let deliver = async move {
            let mut reported = 0;
            if let Some(Err(error)) =
                run.within_grace(run.deliver(&mut parcel, &mut reported)).await
            {
                run.stop(error.into());
            }
            run.record(parcel, reported);
        };
        tasks.spawn(deliver.in_current_span());
        while tasks.len() >= self.width(self.api()) {
            if let Some(Err(failed)) = tasks.join_next().await
                && let Ok(panic) = failed.try_into_panic()
            {
                std::panic::resume_unwind(panic);
            }
        }
    }

    async fn within_grace<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let given_up = async {
            self.watch.cancel.cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            done = work => Some(done),
            () = given_up => None,
        }
    }

    /// How many calls, batches or jobs of this API may be under way.
    pub(crate) fn width(&self, api: Api) -> usize {
        match api {
            _ if self.layout.options.concurrency == Concurrency::Serial => 1,
            Api::Bulk => JOBS_AT_ONCE,
            Api::Bulk1 => BATCHES_AT_ONCE,
            Api::Rest | Api::Auto => self.client.max_in_flight(),
        }
    }

    pub(crate) fn api(&self) -> Api {
        lock(&self.account).report.api
    }

    /// Returns whether that is a change.
    pub(crate) fn set_api(&self, api: Api) -> bool {
        std::mem::replace(&mut lock(&self.account).report.api, api) != api
    }

    /// Ends all sending. The write fails with the first cause given.
    pub(crate) fn stop(&self, cause: Error) {
        if !self.watch.cancel.is_cancelled() {
            lock(&self.account).cause.get_or_insert(cause);
        }
        self.stopped.cancel();
    }

    /// Stops at a refused row, if the caller wants that. A locked row may still be sent again.
    pub(crate) fn stop_at_refusal(&self, rows: &Rows) {
        if let Some(refused) = first_refusal(&self.layout, rows, false) {
            self.stop(refused);
        }
    }

    pub(crate) fn opened(&self, id: &str, api: Api) {
        tracing::info!(job = id, %api, "opened a Bulk job");
        let job = Job { id: id.to_owned(), api };
        self.watch.on_job.iter().for_each(|listener| listener(&job));
        lock(&self.account).report.jobs.push(job);
    }

    /// Counts rows as read, and others as done.
    pub(crate) fn advance(&self, read: u64, done: u64) {
        // The listener is called under the lock, so that it never sees the figures fall.
        let mut account = lock(&self.account);
        account.report.rows += read;
        account.done += done;
        let progress = Progress { read: account.report.rows, done: account.done };
        self.watch.on_progress.iter().for_each(|listener| listener(&progress));
    }

    fn record(&self, parcel: Rows, reported: u64) {
        for rows in parcel.only_keys() {
            if let Some(refused) = first_refusal(&self.layout, &rows, true) {
                self.stop(refused);
            }
            lock(&self.account).report.count(&rows);
            if let Err(error) = self.ledger.keep(&rows) {
                self.stop(error.into());
            }
        }
        if !parcel.rows.is_empty() {
            self.advance(0, (parcel.rows.len() as u64).saturating_sub(reported));
        }
    }

    fn close(&self, calls: u64) -> Result<Report> {
        let mut account = lock(&self.account);
        let mut report = Report { calls, ..account.report.clone() };
        report.not_sent = report.rows - report.written - report.refused - report.unknown;
        tracing::info!(%report, "write ended");
        let cancelled = self.watch.cancel.is_cancelled().then_some(Error::Cancelled);
        let unaccounted = (report.unknown > 0 || report.not_sent > 0 && !report.dry_run)
            .then_some(Error::Unaccounted);
        match account.cause.take().or(cancelled).or(unaccounted) {
            Some(cause) => Err(Error::Incomplete { report: report.into(), cause: cause.into() }),
            None => Ok(report),
        }
    }
}

/// The error that a refused row among these ends the write with, unless such rows are skipped.
pub(crate) fn first_refusal(layout: &Layout, rows: &Rows, locks_too: bool) -> Option<Error> {
    if layout.options.on_error == OnError::Skip {
        return None;
    }
    rows.rows.iter().enumerate().find_map(|(index, row)| match &row.outcome {
        Outcome::Refused(error) if locks_too || !error.is_passing() => {
            Some(Error::Refused { row: rows.number(index), error: (**error).clone() })
        }
        // A second try was refused, and most likely the first was too.
        Outcome::Unknown(Some(error)) if locks_too || !error.is_passing() => {
            Some(Error::Unaccounted)
        }
        _ => None,
    })
}
