//! A parcel as one Bulk 2.0 job.

use sf_transport::{Client, Error, Result, write::IngestJob};

use super::echoes::{Echoes, FILES, Matcher, check_listed};
use crate::{
    Api, Outcome,
    layout::Layout,
    outcomes::{Unread, WRITTEN_WITHOUT_ID},
    route::BATCH_ROWS,
    rows::Rows,
    run::Run,
};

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
        let following = self.follow(&mut job, chosen.len(), reported);
        let followed = self.watch.cancel.run_until_cancelled(following).await;
        if let Some(Err(error)) = followed {
            self.stop(error.into());
        }
        if !job.state().is_final() {
            job.abort().await?;
        }
        if let Some(failure) = job.failure() {
            self.stop(failure.into());
        }
        // Only keys are kept, so rows without one must meet their results now.
        let have_keys = || chosen.iter().all(|index| parcel.rows[*index].key_length > 0);
        if !(job.wrote_all(chosen.len() as u64) && have_keys()) {
            return match_results(&self.client, &self.layout, &job, parcel, chosen).await;
        }
        if self.layout.is_keyed_by_id() {
            for index in chosen {
                parcel.rows[*index].outcome =
                    Outcome::written(parcel.key_cell(*index), Some(false));
            }
            return Ok(());
        }
        parcel.settle(chosen, &WRITTEN_WITHOUT_ID);
        let (client, layout) = (self.client.clone(), self.layout.clone());
        let rows = parcel.before..parcel.before + parcel.rows.len() as u64;
        self.ledger.unread.lock().await.push(Unread { client, layout, job, rows });
        Ok(())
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

/// Gives the chosen rows, which an ended job was sent, the outcomes in its results.
pub(crate) async fn match_results(
    client: &Client,
    layout: &Layout,
    job: &IngestJob,
    parcel: &mut Rows,
    chosen: &[usize],
) -> Result<()> {
    let mut retry = client.retry();
    loop {
        match collect(job, &mut Matcher::new(layout, parcel, chosen), parcel).await {
            Err(error @ Error::Malformed { .. }) => retry.after(error).await?,
            collected => return collected,
        }
        parcel.settle(chosen, &Outcome::Unknown(None));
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
