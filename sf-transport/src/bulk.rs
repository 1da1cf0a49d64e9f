//! Bulk API 2.0 query jobs.

use std::{collections::HashSet, sync::Arc};

use reqwest::Method;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::json;
use tokio::sync::oneshot;
use tracing::Instrument;

use crate::{
    ApiVersion, ByteStream, Call, Client, Error, QueryApi, QuotaLimit, Replay, Result,
    call::header, client::CLEANUP_TIME, query::check_length, refusal::redact,
};

/// The first API version that lists result pages.
const RESULT_PAGES_SINCE: u16 = 58;
/// A terabyte, the daily limit of results, in chunks of 10 MB.
const MAX_RESULT_PAGES: usize = 100_000;

/// Where a Bulk 2.0 job stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub enum JobState {
    /// An ingest job that awaits its data.
    Open,
    /// Queued.
    UploadComplete,
    /// Finished.
    JobComplete,
    /// Given up by Salesforce.
    Failed,
    /// Stopped by a user.
    Aborted,
    /// Running, or in a state that we do not know.
    #[serde(other)]
    InProgress,
}

impl JobState {
    /// Whether the job will change no more.
    pub fn is_final(self) -> bool {
        matches!(self, Self::JobComplete | Self::Failed | Self::Aborted)
    }
}

/// What Salesforce says of a query job.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct JobInfo {
    /// The job's Id.
    pub id: String,
    /// Where it stands.
    pub state: JobState,
    /// The object that it reads.
    pub object: Option<String>,
    /// The rows found so far; once it is complete, the rows of its result.
    pub number_records_processed: Option<u64>,
    /// `COMMA`, unless another tool made the job.
    pub column_delimiter: Option<String>,
    api_version: Option<f64>,
    error_message: Option<Hidden>,
}

/// A query job. One that we created is aborted if it is dropped unfinished.
#[derive(Debug)]
pub struct QueryJob {
    client: Client,
    info: JobInfo,
    /// The query, if the job is ours.
    soql: Option<Hidden>,
}

/// Text that holds or quotes a query, and so stays out of `Debug`.
#[derive(Clone, Deserialize)]
struct Hidden(Arc<str>);

impl std::fmt::Debug for Hidden {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("..")
    }
}

/// The address of one page of a job's result. It can be opened any number of times.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ResultLink(String);

/// One page of a job's result: CSV that begins with a header row.
#[derive(Debug)]
#[non_exhaustive]
pub struct ResultPage {
    /// The rows that Salesforce says the page holds.
    pub rows: Option<u64>,
    /// The page after it. Ignore this for links from [`QueryJob::result_pages`], which lists them
    /// all.
    pub next: Option<ResultLink>,
    /// The CSV.
    pub body: ByteStream,
}

/// The documentation and live orgs spell this differently.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageList {
    #[serde(alias = "resultChunks")]
    result_pages: Vec<PageEntry>,
    #[serde(alias = "nextRecordUrl")]
    next_records_url: Option<String>,
    done: Option<bool>,
}

#[derive(Deserialize)]
struct PageEntry {
    #[serde(rename = "resultUrl", alias = "resultLink")]
    link: String,
}

impl Client {
    /// Starts a query job, if the governor allows one.
    pub async fn create_query_job(&self, soql: &str, api: QueryApi) -> Result<QueryJob> {
        check_length(soql)?;
        self.admit_bulk_job(QuotaLimit::BulkQueryJobs).await?;
        let call = Call::new(Method::POST, self.api_version().rest("jobs/query"), Replay::Safe)
            .json(&json!({"operation": api.resource(), "query": soql}))
            .carrying(soql);
        let (client, soql) = (self.clone(), Some(Hidden(soql.into())));
        let (mut sender, job) = oneshot::channel();
        // If the caller leaves now, we still need the job's Id in order to abort it.
        let create = async move {
            let abandoned = async {
                sender.closed().await;
                tokio::time::sleep(CLEANUP_TIME).await;
            };
            let info = tokio::select! {
                info = client.job_info(call) => info,
                () = abandoned => return,
            };
            sender.send(info.map(|info| QueryJob { client, info, soql })).ok();
        };
        self.shared.cleanup.spawn(create.in_current_span());
        job.await.map_err(|_| Error::Interrupted)?
    }

    /// Looks up a query job that was made earlier. Dropping it leaves the job alone.
    pub async fn query_job(&self, id: &str) -> Result<QueryJob> {
        let info =
            self.job_info(Call::get(job_path(self.api_version(), checked_job_id(id)?))).await?;
        Ok(QueryJob { client: self.clone(), info, soql: None })
    }

    /// Opens one page of a job's result.
    pub async fn open_results(&self, link: &ResultLink) -> Result<ResultPage> {
        let call = Call::get(&link.0).header("accept", "text/csv");
        let first_page = Call::get(call.path());
        let (headers, body) = self.send_streaming(call).await?;
        let locator = header(&headers, "sforce-locator").filter(|l| !matches!(*l, "" | "null"));
        Ok(ResultPage {
            rows: header(&headers, "sforce-numberofrecords").and_then(|rows| rows.parse().ok()),
            next: locator
                .map(|locator| ResultLink(first_page.param("locator", locator).link().to_owned())),
            body,
        })
    }

    async fn job_info(&self, call: Call) -> Result<JobInfo> {
        self.send_with(call, |reply| {
            let info: JobInfo = reply.json()?;
            checked_job_id(&info.id)
                .map_err(|_| Error::malformed(reply.path, "holds no job Id"))?;
            Ok(info)
        })
        .await
    }
}

impl QueryJob {
    /// The job's Id.
    pub fn id(&self) -> &str {
        &self.info.id
    }

    /// What Salesforce last said of the job.
    pub fn info(&self) -> &JobInfo {
        &self.info
    }

    /// Asks Salesforce where the job stands.
    pub async fn poll(&mut self) -> Result<&JobInfo> {
        self.info = self.client.job_info(Call::get(self.path())).await?;
        Ok(&self.info)
    }

    /// Polls until the job is complete. One that fails or is aborted gives [`Error::JobEnded`].
    pub async fn wait(&mut self) -> Result<&JobInfo> {
        let mut poller = self.client.poller(self.id());
        while !self.info.state.is_final() {
            poller.wait().await?;
            self.poll().await?;
        }
        if self.info.state == JobState::JobComplete {
            // The reply to a create never has the row count.
            if self.info.number_records_processed.is_none()
                && self.soql.is_some()
                && !poller.has_polled()
            {
                self.poll().await?;
            }
            return Ok(&self.info);
        }
        let message =
            self.info.error_message.as_ref().map_or("Salesforce gave no reason", |text| &text.0);
        let message = redact(message, self.soql.as_ref().map(|soql| &*soql.0));
        Err(Error::JobEnded { id: self.info.id.clone(), state: self.info.state, message })
    }

    /// Aborts the job. It is no error if it has finished meanwhile.
    pub async fn abort(mut self) -> Result<()> {
        let outcome = abort(&self.client, self.path()).await;
        self.soql = None;
        outcome
    }

    /// The first page of the result, from which [`ResultPage::next`] leads to the others.
    pub fn first_page(&self) -> ResultLink {
        ResultLink(self.path() + "/results")
    }

    /// All pages of the result, to be opened in parallel. Where this fails, go by
    /// [`first_page`](Self::first_page).
    pub async fn result_pages(&self) -> Result<Vec<ResultLink>> {
        let path = self.path() + "/resultPages";
        if self.version().major() < RESULT_PAGES_SINCE {
            return Err(Error::Invalid(format!(
                "listing result pages needs API version {RESULT_PAGES_SINCE}"
            )));
        }
        let client = self.client.impatient(3);
        let (mut pages, mut seen, mut link) = (Vec::new(), HashSet::new(), path.clone());
        loop {
            let list: PageList = client.send_json(Call::get(link)).await?;
            let next =
                list.next_records_url.filter(|next| !next.is_empty() && list.done != Some(true));
            let links: Vec<String> =
                list.result_pages.iter().map(|page| self.absolute(&page.link)).collect();
            let unfinished = next.is_none() && list.done == Some(false);
            let repeats = links.iter().chain(&next).any(|link| !seen.insert(link.clone()));
            if unfinished || repeats || seen.len() > MAX_RESULT_PAGES {
                return Err(Error::malformed(path, "is incomplete or repeats a page"));
            }
            pages.extend(links.into_iter().map(ResultLink));
            match next {
                Some(next) => link = self.absolute(&next),
                None => return Ok(pages),
            }
        }
    }

    /// Live orgs give links that start below the version.
    fn absolute(&self, link: &str) -> String {
        match link.trim_start_matches('/') {
            relative if relative.starts_with("jobs/") => self.version().rest(relative),
            _ => link.to_owned(),
        }
    }

    /// Results can be read only under the version that made the job.
    fn version(&self) -> ApiVersion {
        let own = self.info.api_version.and_then(|version| format!("{version:.1}").parse().ok());
        own.unwrap_or(self.client.api_version())
    }

    fn path(&self) -> String {
        job_path(self.version(), self.id())
    }
}

impl Drop for QueryJob {
    fn drop(&mut self) {
        if self.soql.is_none() || self.info.state.is_final() {
            return;
        }
        let (client, path) = (self.client.impatient(2), self.path());
        self.client.clean_up(async move {
            if let Err(error) = abort(&client, path).await {
                tracing::warn!(%error, "could not abort a Bulk job");
            }
        });
    }
}

pub(crate) async fn abort(client: &Client, job_path: String) -> Result<()> {
    let call = Call::new(Method::PATCH, job_path, Replay::Safe).json(&json!({"state": "Aborted"}));
    match client.send_json::<IgnoredAny>(call).await {
        Err(error) if error.code() != Some("INVALIDJOBSTATE") => Err(error),
        _ => Ok(()),
    }
}

fn job_path(version: ApiVersion, id: &str) -> String {
    version.rest(&format!("jobs/query/{id}"))
}

pub(crate) fn checked_job_id(id: &str) -> Result<&str> {
    if (15..=32).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Ok(id);
    }
    Err(Error::Invalid("invalid Bulk job id: expected 15 to 32 letters and digits".into()))
}
