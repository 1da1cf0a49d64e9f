//! Bulk API 1.0 jobs, whose batches report their rows in input order.

use std::{
    collections::HashMap,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use bytes::Bytes;
use reqwest::Method;
use serde::{Deserialize, de::DeserializeOwned};

use super::WriteTarget;
use crate::{
    Call, Client, Error, JobState, Replay, Result, bulk::checked_job_id, instance::lock,
    refusal::redact,
};

/// Where a batch stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BatchState {
    /// Queued or running.
    Pending,
    /// Each of its rows was written or refused.
    Completed,
    /// Given up by Salesforce, perhaps after some rows were written.
    Failed,
    /// Its job was aborted before it began.
    NotProcessed,
}

/// What Salesforce says of a batch.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BatchInfo {
    /// The batch's Id.
    pub id: String,
    /// The rows processed so far.
    #[serde(default)]
    pub number_records_processed: u64,
    job_id: String,
    state: String,
    state_message: Option<String>,
}

impl BatchInfo {
    /// Where the batch stands.
    pub fn state(&self) -> BatchState {
        match self.state.replace(' ', "").as_str() {
            "Completed" => BatchState::Completed,
            "Failed" => BatchState::Failed,
            "NotProcessed" => BatchState::NotProcessed,
            _ => BatchState::Pending,
        }
    }

    /// Whether Salesforce could not read the batch, and so wrote none of it.
    pub fn is_invalid(&self) -> bool {
        self.number_records_processed == 0
            && self.state_message.as_ref().is_some_and(|text| text.starts_with("InvalidBatch"))
    }

    /// Why the batch did not complete, if it failed or was left out.
    pub fn failure(&self) -> Option<Error> {
        let state = match self.state() {
            BatchState::Failed => JobState::Failed,
            BatchState::NotProcessed => JobState::Aborted,
            _ => return None,
        };
        let reason = redact(self.state_message.as_deref().unwrap_or("no reason was given"), None);
        let message = format!("batch {}: {reason}", self.id);
        Some(Error::JobEnded { id: self.job_id.clone(), state, message })
    }
}

#[derive(Deserialize)]
struct JobInfo {
    id: String,
}

#[derive(Deserialize)]
struct BatchList {
    #[serde(default, rename = "batchInfo")]
    batches: Vec<BatchInfo>,
}

/// A Bulk 1.0 job. Tasks may share it. One that we created is aborted if it is dropped before
/// [`close`](Self::close).
#[derive(Debug)]
pub struct BatchJob {
    client: Client,
    id: String,
    content_type: &'static str,
    /// Held during an upload, so that a batch whose reply is lost can be told from the others.
    uploading: tokio::sync::Mutex<()>,
    /// Held by the one waiter that polls for all.
    polling: tokio::sync::Mutex<()>,
    batches: Mutex<HashMap<String, BatchInfo>>,
    open: AtomicBool,
    aborted: AtomicBool,
}

impl Client {
    /// Opens a job for batches of CSV or, with `zipped`, of zip files that hold a `request.txt`.
    /// A `serial` job runs one batch at a time.
    pub async fn create_batch_job(
        &self,
        target: &WriteTarget,
        serial: bool,
        zipped: bool,
    ) -> Result<BatchJob> {
        let body = job_xml(&[
            ("operation", Some(target.operation.bulk_name())),
            ("object", Some(&target.object)),
            ("externalIdFieldName", target.external_id.as_deref()),
            ("concurrencyMode", Some(if serial { "Serial" } else { "Parallel" })),
            ("contentType", Some(if zipped { "ZIP_CSV" } else { "CSV" })),
            ("assignmentRuleId", target.assignment_rule.as_deref()),
        ]);
        self.require_writes()?;
        // A job that gets no batch writes nothing.
        let call = Call::new(Method::POST, self.api_version().bulk1("job"), Replay::Safe);
        let info: JobInfo = send_xml(self, call.body(XML, body)).await?;
        let mut job = self.batch_job(&info.id)?;
        job.content_type = if zipped { "zip/csv" } else { job.content_type };
        job.open = true.into();
        Ok(job)
    }

    /// A handle on a job that was made earlier. Nothing is sent, and dropping it leaves the job
    /// alone.
    pub fn batch_job(&self, id: &str) -> Result<BatchJob> {
        Ok(BatchJob {
            client: self.clone(),
            id: checked_job_id(id)?.to_owned(),
            content_type: "text/csv; charset=UTF-8",
            uploading: tokio::sync::Mutex::default(),
            polling: tokio::sync::Mutex::default(),
            batches: Mutex::default(),
            open: false.into(),
            aborted: false.into(),
        })
    }
}

impl BatchJob {
    /// The job's Id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether the job still takes batches.
    pub fn is_open(&self) -> bool {
        self.open.load(Relaxed)
    }

    /// Adds a batch and returns its Id, or `None` if the job has been closed without it.
    ///
    /// When the reply is lost, the job is closed so that the batch cannot arrive late, and its list
    /// of batches settles the matter. Only if that fails too is the error
    /// [`Error::UnknownOutcome`].
    pub async fn add_batch(&self, content: Bytes) -> Result<Option<String>> {
        let _turn = self.uploading.lock().await;
        if !self.is_open() {
            return Ok(None);
        }
        let call = Call::new(Method::POST, self.path("/batch"), Replay::OnlyIfUnsent).metered();
        let added = match send_xml(&self.client, call.body(self.content_type, content)).await {
            Err(lost) if lost.is_unknown_outcome() => {
                self.find_lost_batch().await.map_err(|_| lost)?
            }
            sent => Some(sent?),
        };
        Ok(added.map(|batch: BatchInfo| {
            let id = batch.id.clone();
            lock(&self.batches).insert(id.clone(), batch);
            id
        }))
    }

    async fn find_lost_batch(&self) -> Result<Option<BatchInfo>> {
        self.close().await?;
        let listed = self.batches().await?;
        let known = lock(&self.batches);
        Ok(listed.into_iter().find(|batch| !known.contains_key(&batch.id)))
    }

    /// All of the job's batches.
    pub async fn batches(&self) -> Result<Vec<BatchInfo>> {
        let list: BatchList = send_xml(&self.client, Call::get(self.path("/batch"))).await?;
        Ok(list.batches)
    }

    /// Polls until a batch that we added has ended. One poll serves all who wait.
    pub async fn wait(&self, batch: &str) -> Result<BatchInfo> {
        let mut poller = self.client.poller(&self.id);
        let _turn = self.polling.lock().await;
        loop {
            let known = lock(&self.batches).get(batch).cloned();
            if let Some(ended) = known.filter(|batch| batch.state() != BatchState::Pending) {
                return Ok(ended);
            }
            poller.wait().await?;
            for listed in self.batches().await? {
                if let Some(known) = lock(&self.batches).get_mut(&listed.id) {
                    *known = listed;
                }
            }
        }
    }

    /// A batch's results: CSV of `Id`, `Success`, `Created` and `Error`, in input order.
    pub async fn results(&self, batch: &str) -> Result<Bytes> {
        self.batch_part(batch, "result").await
    }

    /// A batch as it was uploaded.
    pub async fn request(&self, batch: &str) -> Result<Bytes> {
        self.batch_part(batch, "request").await
    }

    /// Takes no more batches. Those already added still run.
    pub async fn close(&self) -> Result<()> {
        if self.open.swap(false, Relaxed) {
            set_state(&self.client, self.path(""), "Closed").await?;
        }
        Ok(())
    }

    /// Leaves out the batches that have not begun. Rows already written stay written.
    pub async fn abort(&self) -> Result<()> {
        self.open.store(false, Relaxed);
        if !self.aborted.swap(true, Relaxed) {
            set_state(&self.client, self.path(""), "Aborted").await?;
        }
        Ok(())
    }

    async fn batch_part(&self, batch: &str, part: &str) -> Result<Bytes> {
        let path = self.path(&format!("/batch/{}/{part}", checked_job_id(batch)?));
        Ok(self.client.send(Call::get(path)).await?.body)
    }

    fn path(&self, rest: &str) -> String {
        self.client.api_version().bulk1(&format!("job/{}{rest}", self.id))
    }
}

impl Drop for BatchJob {
    fn drop(&mut self) {
        let pending =
            lock(&self.batches).values().any(|batch| batch.state() == BatchState::Pending);
        if self.is_open() || pending {
            let (client, path) = (self.client.impatient(2), self.path(""));
            self.client.clean_up(async move {
                if let Err(error) = set_state(&client, path, "Aborted").await {
                    tracing::warn!(%error, "could not abort a Bulk job");
                }
            });
        }
    }
}

const XML: &str = "application/xml; charset=UTF-8";

async fn set_state(client: &Client, job_path: String, state: &str) -> Result<()> {
    let call = Call::new(Method::POST, job_path, Replay::Safe);
    match client.send(call.body(XML, job_xml(&[("state", Some(state))]))).await {
        Err(error) if !error.is_wrong_job_state() => Err(error),
        _ => Ok(()),
    }
}

/// The elements come in the order of Salesforce's schema, and hold only checked names.
fn job_xml(elements: &[(&str, Option<&str>)]) -> String {
    let given =
        elements.iter().filter_map(|(tag, text)| Some(format!("<{tag}>{}</{tag}>", (*text)?)));
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\
         <jobInfo xmlns=\"http://www.force.com/2009/06/asyncapi/dataload\">{}</jobInfo>",
        given.collect::<String>()
    )
}

async fn send_xml<T: DeserializeOwned>(client: &Client, call: Call) -> Result<T> {
    let parse = |reply: crate::Reply| {
        // A page from a proxy would otherwise pass for a list without batches.
        let ours = memchr::memmem::find(&reply.body, b"/asyncapi/dataload").is_some();
        let parsed = quick_xml::de::from_reader(&*reply.body).ok().filter(|_| ours);
        parsed.ok_or_else(|| Error::malformed(reply.path, "is not the XML of the Bulk API"))
    };
    client.send_with(call, parse).await
}
