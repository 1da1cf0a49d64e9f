//! Bulk API 2.0 ingest jobs.

use bytes::Bytes;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::WriteTarget;
use crate::{
    ByteStream, Call, Client, Error, JobState, Replay, Result,
    bulk::{abort, checked_job_id},
    refusal::redact,
};

/// One of the three files that account for an ingest job's rows, in no particular order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IngestResults {
    /// `sf__Id`, `sf__Created` and the uploaded columns.
    Successful,
    /// `sf__Id`, `sf__Error` and the uploaded columns.
    Failed,
    /// The uploaded columns.
    Unprocessed,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Info {
    id: String,
    state: JobState,
    job_type: Option<String>,
    number_records_processed: Option<u64>,
    number_records_failed: Option<u64>,
    error_message: Option<String>,
}

/// An ingest job. One that we created is aborted if it is dropped unfinished.
#[derive(Debug)]
pub struct IngestJob {
    client: Client,
    info: Info,
    ours: bool,
}

impl Client {
    /// Opens an ingest job for comma-separated CSV whose lines end in LF.
    pub async fn create_ingest_job(&self, target: &WriteTarget) -> Result<IngestJob> {
        let mut body = json!({
            "object": target.object,
            "operation": target.operation.bulk_name(),
            "contentType": "CSV",
            "columnDelimiter": "COMMA",
            "lineEnding": "LF",
        });
        for (key, value) in [
            ("externalIdFieldName", &target.external_id),
            ("assignmentRuleId", &target.assignment_rule),
        ] {
            if let Some(value) = value {
                body[key] = json!(value);
            }
        }
        self.require_writes()?;
        // A job that gets no data writes nothing.
        let call = Call::new(Method::POST, self.api_version().rest("jobs/ingest"), Replay::Safe);
        Ok(IngestJob {
            client: self.clone(),
            info: info(self, call.json(&body).metered()).await?,
            ours: true,
        })
    }

    /// Looks up an ingest job that was made earlier. `None` if no Bulk 2.0 job has this Id.
    pub async fn ingest_job(&self, id: &str) -> Result<Option<IngestJob>> {
        match info(self, Call::get(job_path(self, checked_job_id(id)?))).await {
            Ok(info) if info.job_type.as_deref() == Some("Classic") => Ok(None),
            Ok(info) => Ok(Some(IngestJob { client: self.clone(), info, ours: false })),
            Err(error) if matches!(error.status(), Some(400 | 404)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl IngestJob {
    /// The job's Id.
    pub fn id(&self) -> &str {
        &self.info.id
    }

    /// Where the job stood when Salesforce last told us.
    pub fn state(&self) -> JobState {
        self.info.state
    }

    /// The rows processed by then.
    pub fn processed(&self) -> u64 {
        self.info.number_records_processed.unwrap_or_default()
    }

    /// Whether the job is complete, having processed this many rows and refused none.
    pub fn wrote_all(&self, rows: u64) -> bool {
        self.state() == JobState::JobComplete
            && self.info.number_records_processed == Some(rows)
            && self.info.number_records_failed == Some(0)
    }

    /// Why the job did not complete, if it failed or was aborted.
    pub fn failure(&self) -> Option<Error> {
        matches!(self.state(), JobState::Failed | JobState::Aborted).then(|| {
            let message = self.info.error_message.as_deref().unwrap_or("Salesforce gave no reason");
            Error::JobEnded {
                id: self.id().into(),
                state: self.state(),
                message: redact(message, None),
            }
        })
    }

    /// Uploads the job's one CSV, which may be in any pieces. Nothing is written until
    /// [`close`](Self::close), so after an error the rows may go into another job; this one takes no
    /// second upload.
    pub async fn upload(&self, csv: Vec<Bytes>) -> Result<()> {
        let call = Call::new(Method::PUT, self.path() + "/batches", Replay::OnlyIfUnsent);
        self.client
            .send(call.body_in_pieces("text/csv", csv))
            .await
            .map(drop)
            .map_err(Error::without_doubt)
    }

    /// Lets Salesforce start on the rows. Unless the error is [`Error::UnknownOutcome`], it has
    /// not.
    pub async fn close(&mut self) -> Result<()> {
        let (mut retry, mut first_try) = (self.client.retry(), true);
        let in_doubt = |error: Error| Error::UnknownOutcome(error.into());
        loop {
            let call = Call::new(Method::PATCH, self.path(), Replay::OnlyIfUnsent);
            let lost =
                match info(&self.client, call.json(&json!({"state": "UploadComplete"}))).await {
                    Ok(info) => {
                        self.info = info;
                        return Ok(());
                    }
                    Err(Error::UnknownOutcome(cause)) => *cause,
                    // An earlier try arrived late, or someone has aborted the job.
                    Err(error) if error.is_wrong_job_state() => error,
                    Err(error) => return Err(if first_try { error } else { in_doubt(error) }),
                };
            first_try = false;
            self.poll().await.map_err(in_doubt)?;
            if self.state() != JobState::Open {
                return Ok(());
            }
            retry.after(lost).await.map_err(in_doubt)?;
        }
    }

    /// Asks Salesforce where the job stands.
    pub async fn poll(&mut self) -> Result<()> {
        self.info = info(&self.client, Call::get(self.path())).await?;
        Ok(())
    }

    /// Polls until the job completes, fails or is aborted.
    pub async fn wait(&mut self) -> Result<()> {
        let mut poller = self.client.poller(self.id());
        while !self.state().is_final() {
            poller.wait().await?;
            self.poll().await?;
        }
        Ok(())
    }

    /// Stops the job, and waits until the batches that were running have ended. Rows already
    /// written stay written. It is no error if the job has finished meanwhile.
    pub async fn abort(&mut self) -> Result<()> {
        abort(&self.client, self.path()).await?;
        self.ours = false;
        if self.state() == JobState::Open {
            return self.poll().await;
        }
        let mut poller = self.client.poller(self.id());
        self.poll().await?;
        while self.state() != JobState::JobComplete {
            let before = self.processed();
            poller.wait().await?;
            self.poll().await?;
            if self.state().is_final() && self.processed() == before {
                break;
            }
        }
        Ok(())
    }

    /// Streams one of the result files.
    pub async fn results(&self, file: IngestResults) -> Result<ByteStream> {
        let name = match file {
            IngestResults::Successful => "successfulResults",
            IngestResults::Failed => "failedResults",
            IngestResults::Unprocessed => "unprocessedrecords",
        };
        let call = Call::get(format!("{}/{name}/", self.path())).header("accept", "text/csv");
        Ok(self.client.send_streaming(call).await?.1)
    }

    fn path(&self) -> String {
        job_path(&self.client, self.id())
    }
}

impl Drop for IngestJob {
    fn drop(&mut self) {
        if self.ours && !self.state().is_final() {
            let (client, path) = (self.client.impatient(2), self.path());
            self.client.clean_up(async move {
                if let Err(error) = abort(&client, path).await {
                    tracing::warn!(%error, "could not abort a Bulk job");
                }
            });
        }
    }
}

async fn info(client: &Client, call: Call) -> Result<Info> {
    let parse = |reply: crate::Reply| {
        let info: Info = reply.json()?;
        checked_job_id(&info.id).map_err(|_| Error::malformed(reply.path, "holds no job Id"))?;
        Ok(info)
    };
    client.send_with(call, parse).await
}

fn job_path(client: &Client, id: &str) -> String {
    client.api_version().rest(&format!("jobs/ingest/{id}"))
}
