//! A parcel as one batch of a Bulk 1.0 job.

use std::{
    io::{Cursor, Write},
    sync::Arc,
};

use bytes::Bytes;
use sf_transport::{
    Client, Error, Result,
    write::{BatchInfo, BatchJob, BatchState},
};
use zip::{CompressionMethod, ZipWriter, result::ZipResult, write::SimpleFileOptions};

use crate::{
    Api, Concurrency, Outcome,
    line::{Lines, cells},
    rows::Rows,
    run::Run,
};

/// The name of a zip batch's CSV.
pub(crate) const REQUEST_FILE: &str = "request.txt";

impl Run {
    pub(super) async fn send_batch(&self, parcel: &mut Rows, chosen: &[usize]) -> Result<()> {
        let Some((job, batch)) = self.add_batch(parcel, chosen).await? else { return Ok(()) };
        let batch = match self.watch.cancel.run_until_cancelled(job.wait(&batch)).await {
            Some(Ok(batch)) => batch,
            interrupted => {
                if let Some(Err(error)) = interrupted {
                    self.stop(error.into());
                }
                job.abort().await?;
                job.wait(&batch).await?
            }
        };
        if let Some(failure) = batch.failure() {
            self.stop(failure.into());
        }
        let outcomes = batch_outcomes(&self.client, &job, &batch, chosen.len()).await?;
        chosen
            .iter()
            .zip(outcomes)
            .for_each(|(index, outcome)| parcel.rows[*index].outcome = outcome);
        Ok(())
    }

    /// The job and the batch's Id. `None` if the write stopped first, and nothing was written.
    async fn add_batch(
        &self,
        parcel: &mut Rows,
        chosen: &[usize],
    ) -> Result<Option<(Arc<BatchJob>, String)>> {
        self.allowance().await?.take(1)?;
        let mut content = Bytes::from(parcel.csv(&self.layout.header, chosen).concat());
        if self.layout.file_column().is_some() {
            content = zipped(&content, parcel, chosen)
                .map_err(|error| Error::Invalid(format!("cannot make a zip batch: {error}")))?;
        }
        // A job takes one upload at a time anyway. Waiting here lets a stop spare the batches in
        // line.
        let mut latest = self.carrier.batch_job.lock().await;
        let mut retry = self.client.retry();
        while !self.stopped.is_cancelled() {
            let job = match latest.as_ref().filter(|job| job.is_open()) {
                Some(job) => job.clone(),
                None => latest.insert(self.open_job().await?).clone(),
            };
            parcel.settle(chosen, &Outcome::Unknown(None));
            match job.add_batch(content.clone()).await {
                Ok(Some(batch)) => return Ok(Some((job, batch))),
                Err(error) if error.is_unknown_outcome() => return Err(error),
                refused => {
                    parcel.settle(chosen, &Outcome::NotSent);
                    refused?;
                }
            }
            retry
                .after(Error::malformed(format!("Bulk job {}", job.id()), "to a batch was lost"))
                .await?;
        }
        Ok(None)
    }

    async fn open_job(&self) -> Result<Arc<BatchJob>> {
        let layout = &self.layout;
        let serial = layout.options.concurrency == Concurrency::Serial;
        let job = self
            .client
            .create_batch_job(&layout.target, serial, layout.file_column().is_some())
            .await?;
        self.opened(job.id(), Api::Bulk1);
        Ok(Arc::new(job))
    }

    /// Every batch has ended by now, so a job left open does no harm beyond clutter.
    pub(crate) async fn close_jobs(&self) {
        if let Some(job) = self.carrier.batch_job.lock().await.take()
            && let Err(error) = job.close().await
        {
            tracing::warn!(%error, "could not close a Bulk job");
        }
    }
}

/// Files are stored as they are: most are compressed already, and the size is then known
/// beforehand.
fn zipped(csv: &[u8], parcel: &Rows, chosen: &[usize]) -> ZipResult<Bytes> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(REQUEST_FILE, options)?;
    zip.write_all(csv)?;
    for index in chosen {
        if let Some(file) = parcel.rows[*index].file() {
            zip.start_file(parcel.number(*index), options)?;
            zip.write_all(file)?;
        }
    }
    Ok(zip.finish()?.into_inner().into())
}

/// The outcomes of a batch of `rows` rows that has ended, in input order.
pub(crate) async fn batch_outcomes(
    client: &Client,
    job: &BatchJob,
    batch: &BatchInfo,
    rows: usize,
) -> Result<Vec<Outcome>> {
    if batch.state() == BatchState::NotProcessed || batch.is_invalid() {
        return Ok(vec![Outcome::NotSent; rows]);
    }
    let mut retry = client.retry();
    loop {
        let results = job.results(&batch.id).await.map(|csv| read_results(&csv));
        match results {
            Ok(Some(outcomes)) if outcomes.len() == rows => return Ok(outcomes),
            // A failed batch may have written rows that it does not list.
            _ if batch.state() != BatchState::Completed => {
                let listed = results.ok().flatten().filter(|listed| listed.len() < rows);
                let mut outcomes = listed.unwrap_or_default();
                outcomes.resize(rows, Outcome::Unknown(None));
                return Ok(outcomes);
            }
            Ok(_) => {
                let results = format!("the results of batch {}", batch.id);
                retry
                    .after(Error::malformed(results, format!("does not list its {rows} rows")))
                    .await?;
            }
            Err(error) => return Err(error),
        }
    }
}

fn read_results(csv: &[u8]) -> Option<Vec<Outcome>> {
    let mut outcomes = Vec::new();
    Lines::each(csv, |line| {
        let cells: Vec<_> = cells(line).collect();
        outcomes.push(match cells.as_slice() {
            [id, success, created, _] if success.raw == b"true" => {
                Some(Outcome::written(id.raw, Some(created.raw == b"true")))
            }
            [_, success, _, error] if success.raw == b"false" => {
                Some(Outcome::refused_by_bulk(&error.text()))
            }
            _ => None,
        });
    })?;
    outcomes.into_iter().skip(1).collect()
}
