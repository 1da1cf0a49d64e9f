//! Gets one parcel to Salesforce, and each of its rows an outcome.
//!
//! Rows are marked unknown before they are sent, and only an answer changes that. So the account is
//! true wherever an error or a cancellation cuts the work short.

mod batches;
mod echoes;
mod ingest;
mod rest;

use std::sync::Arc;

use sf_transport::{
    Result,
    write::{BatchAllowance, BatchJob, MAX_COLLECTION_ROWS, Operation, RowError},
};
use tokio::sync::{Mutex, OnceCell};

pub(crate) use batches::{REQUEST_FILE, batch_outcomes};
pub(crate) use echoes::{Echo, Echoes, FILES, check_listed};
pub(crate) use ingest::match_results;

use crate::{
    Api,
    route::{Capacity, SMALL_ROWS},
    rows::Rows,
    run::Run,
};

/// What the parcels of one write share on Salesforce's side.
#[derive(Default)]
pub(crate) struct Carrier {
    allowance: OnceCell<BatchAllowance>,
    /// The latest Bulk 1.0 job.
    batch_job: Mutex<Option<Arc<BatchJob>>>,
    /// Locked rows are sent again one call at a time, or they would lock each other again.
    retrying: Mutex<()>,
}

impl Run {
    /// Asks the governor for the whole write, where its size is known, so that it is not refused
    /// halfway.
    pub(crate) async fn admit(&self) -> Result<()> {
        let Some(whole) = self.whole else { return Ok(()) };
        let (calls, batches) = whole.cost(self.api(), &self.layout);
        if batches == 0 {
            return self.admit_calls(calls);
        }
        match async { self.allowance().await?.admit(batches) }.await {
            Err(error) => self.fall_back(error, 0),
            Ok(()) => self.admit_calls(whole.cost(self.api(), &self.layout).0),
        }
    }

    fn admit_calls(&self, calls: u64) -> Result<()> {
        self.client.admit(&format!("writing {}", self.layout.object.name), calls)
    }

    async fn allowance(&self) -> Result<&BatchAllowance> {
        self.carrier.allowance.get_or_try_init(|| self.client.batch_allowance()).await
    }

    /// Switches to REST if `error` closes Bulk to us and the choice is ours. At least `rows` are
    /// left.
    fn fall_back(&self, error: sf_transport::Error, rows: usize) -> Result<()> {
        let free =
            self.layout.options.api == Api::Auto && self.layout.operation != Operation::HardDelete;
        if !(free && error.is_bulk_refusal()) {
            return Err(error);
        }
        if !self.set_api(Api::Rest) {
            return Ok(());
        }
        tracing::info!(%error, "Bulk was refused; writing over REST");
        let whole = self.whole.map(|whole| whole.cost(Api::Rest, &self.layout).0);
        self.admit_calls(whole.unwrap_or(rows.div_ceil(MAX_COLLECTION_ROWS) as u64))
    }

    /// Sends the parcel's unsent rows. `reported` counts those already reported as done.
    pub(crate) async fn deliver(&self, parcel: &mut Rows, reported: &mut u64) -> Result<()> {
        let unsent: Vec<usize> =
            (0..parcel.rows.len()).filter(|i| parcel.rows[*i].is_unsent()).collect();
        self.send(self.api(), parcel, unsent, reported).await?;
        let mut retry = self.client.retry();
        loop {
            let is_locked = |index: &usize| {
                parcel.rows[*index].outcome.error().is_some_and(RowError::is_passing)
            };
            let locked: Vec<usize> = (0..parcel.rows.len()).filter(is_locked).collect();
            let turn = async {
                let again = !locked.is_empty() && retry.after_locked_rows().await;
                if again { Some(self.carrier.retrying.lock().await) } else { None }
            };
            let Some(Some(_turn)) = self.stopped.run_until_cancelled(turn).await else {
                return Ok(());
            };
            tracing::debug!(rows = locked.len(), "sending locked rows again");
            if locked.len() as u64 <= SMALL_ROWS && self.layout.operation != Operation::HardDelete {
                self.send_rest(parcel, &locked, 1).await?;
            } else {
                self.send(self.api(), parcel, locked, reported).await?;
            }
        }
    }

    /// Sends those rows of `bulk` that `api` can carry by it, and the others by REST.
    async fn send(
        &self,
        api: Api,
        parcel: &mut Rows,
        mut bulk: Vec<usize>,
        reported: &mut u64,
    ) -> Result<()> {
        let capacity = Capacity::of(api, &self.layout);
        let only_bulk = self.layout.operation == Operation::HardDelete;
        let goes_by_rest = |index: &mut usize| {
            !only_bulk && (api == Api::Rest || !capacity.takes(&parcel.rows[*index]))
        };
        let mut rest: Vec<usize> = bulk.extract_if(.., goes_by_rest).collect();
        if !bulk.is_empty() && !self.stopped.is_cancelled() {
            let sent = match api {
                Api::Bulk1 => self.send_batch(parcel, &bulk).await,
                _ => self.send_job(parcel, &bulk, reported).await,
            };
            match sent {
                Err(error) if bulk.iter().all(|index| parcel.rows[*index].is_unsent()) => {
                    self.fall_back(error, bulk.len())?;
                    rest.extend(bulk);
                    rest.sort_unstable();
                }
                sent => sent?,
            }
            self.stop_at_refusal(parcel);
        }
        self.send_rest(parcel, &rest, self.width(Api::Rest)).await
    }
}
