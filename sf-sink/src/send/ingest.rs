//! A parcel as one Bulk 2.0 job.

use futures::future::join;
use sf_transport::{Error, Result, write::IngestJob};

use super::echoes::{Echoes, FILES, Matcher, check_listed};
use crate::{Api, Outcome, route::BATCH_ROWS, rows::Rows, run::Run};

impl Run {
    pub(super) async fn send_job(
        &self,
        parcel: &mut Rows,
        chosen: &[usize],
        reported: &mut u64,
    ) -> Result<()> {
        let Some(mut job) = self.upload(parcel, chosen).await? else { return Ok(()) };
        parcel.settle(chosen, &Outcome::Unknown(None));
        if let Err(error) = job.close().await {
            if !error.is_unknown_outcome() {
                parcel.settle(chosen, &Outcome::NotSent);
            }
            return Err(error);
        }
        let return_ids = self.layout.options.return_ids;
        let index = |parcel: &Rows| Matcher::new(&self.layout, parcel, chosen);
        // The rows are indexed during the wait for the first poll.
        let following = self.follow(&mut job, chosen.len(), reported);
        let (followed, mut indexed) =
            join(self.watch.cancel.run_until_cancelled(following), async {
                return_ids.then(|| index(parcel))
            })
            .await;
        if let Some(Err(error)) = followed {
            self.stop(error.into());
        }
        if !job.state().is_final() {
            job.abort().await?;
        }
        if let Some(failure) = job.failure() {
            self.stop(failure.into());
        }
        if !return_ids && job.wrote_all(chosen.len() as u64) {
            parcel.settle(chosen, &Outcome::Written { id: None, created: None });
            return Ok(());
        }
        let mut retry = self.client.retry();
        loop {
            let mut matcher = indexed.take().unwrap_or_else(|| index(parcel));
            match collect(&job, &mut matcher, parcel).await {
                Err(error @ Error::Malformed { .. }) => retry.after(error).await?,
                collected => return collected,
            }
            parcel.settle(chosen, &Outcome::Unknown(None));
        }
    }

    /// Opens a job and uploads the rows. `None` if the write stopped first, and nothing was
    /// written.
    async fn upload(&self, parcel: &Rows, chosen: &[usize]) -> Result<Option<IngestJob>> {
        self.allowance().await?.take((chosen.len() as u64).div_ceil(BATCH_ROWS))?;
        let csv = parcel.csv(&self.layout.header, chosen);
        let mut retry = self.client.retry();
        while !self.stopped.is_cancelled() {
            let mut job = self.client.create_ingest_job(&self.layout.target).await?;
            self.opened(job.id(), Api::Bulk);
            let uploaded = self.stopped.run_until_cancelled(job.upload(csv.clone())).await;
            if matches!(uploaded, Some(Ok(()))) && !self.stopped.is_cancelled() {
                return Ok(Some(job));
            }
            // A job that is never closed writes nothing, even if this fails.
            if let Err(error) = job.abort().await {
                tracing::warn!(%error, "could not abort a Bulk job");
            }
            if let Some(Err(error)) = uploaded {
                retry.after(error).await?;
            }
        }
        Ok(None)
    }

    async fn follow(&self, job: &mut IngestJob, rows: usize, reported: &mut u64) -> Result<()> {
        let mut poller = self.client.poller(job.id());
        while !job.state().is_final() {
            poller.wait().await?;
            job.poll().await?;
            let news = job.processed().min(rows as u64).saturating_sub(*reported);
            *reported += news;
            self.advance(0, news);
        }
        Ok(())
    }
}

/// Reads result files until every row is accounted for. Rows in none of them stay unknown.
async fn collect(job: &IngestJob, matcher: &mut Matcher<'_>, parcel: &mut Rows) -> Result<()> {
    let mut listed = 0;
    for file in FILES {
        if matcher.is_done() {
            return Ok(());
        }
        let mut echoes = Echoes::open(job, file).await?;
        let mut more = true;
        while more {
            let read = echoes.read(|echo| matcher.note(echo)).await;
            matcher.assign(parcel);
            more = read?;
        }
        listed += echoes.rows();
    }
    check_listed(job, listed)
}
