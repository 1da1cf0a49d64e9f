//! The outcomes of a Bulk job that another process started.

use std::{
    io::{Cursor, Read},
    sync::Arc,
};

use async_stream::try_stream;
use bytes::Bytes;
use futures::Stream;
use sf_transport::{
    Client, JobState,
    write::{BatchJob, BatchState},
};
use zip::ZipArchive;

use crate::{
    Outcome, Result,
    line::{Lines, cells},
    send::{Echo, Echoes, FILES, REQUEST_FILE, batch_outcomes, check_listed},
};

/// Salesforce takes zips of 20 MB unpacked.
const MAX_REQUEST_BYTES: u64 = 20 << 20;

/// A row as a job holds it, with its outcome.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobRow {
    /// The names of the uploaded columns. A write puts the key first.
    pub columns: Arc<[String]>,
    /// The row's cells, which Salesforce may have respelled. `#N/A` is a null.
    pub values: Vec<String>,
    /// What became of the row.
    pub outcome: Outcome,
}

/// Waits for a Bulk write job of either API to end, and gives each of its rows with its outcome.
///
/// Rows of a Bulk 1.0 job come in the order sent, those of a Bulk 2.0 job in no order. Salesforce
/// keeps them for seven days. A Bulk 2.0 job that was never closed wrote nothing, and gives no
/// rows.
pub fn job_outcomes(
    client: &Client,
    job_id: &str,
) -> impl Stream<Item = Result<JobRow>> + Send + 'static + use<> {
    let (client, id) = (client.clone(), job_id.trim().to_owned());
    try_stream! {
        match client.ingest_job(&id).await? {
            Some(job) if job.state() == JobState::Open => {}
            Some(mut job) => {
                job.wait().await?;
                let mut listed = 0;
                for file in FILES {
                    let mut echoes = Echoes::open(&job, file).await?;
                    let (mut more, mut columns) = (true, None);
                    while more {
                        let mut rows = Vec::new();
                        more = echoes.read(|echo| rows.push(echoed(&echo, &mut columns))).await?;
                        for row in rows {
                            yield row;
                        }
                    }
                    listed += echoes.rows();
                }
                check_listed(&job, listed)?;
            }
            None => {
                let job = client.batch_job(&id)?;
                let (mut poller, mut batches) = (client.poller(&id), job.batches().await?);
                while batches.iter().any(|batch| batch.state() == BatchState::Pending) {
                    poller.wait().await?;
                    batches = job.batches().await?;
                }
                for batch in batches {
                    let mut lines = request(&job, &batch.id).await?.into_iter();
                    let columns: Arc<[String]> = lines.next().unwrap_or_default().into();
                    let outcomes = batch_outcomes(&client, &job, &batch, lines.len()).await?;
                    for (values, outcome) in lines.zip(outcomes) {
                        yield JobRow { columns: columns.clone(), values, outcome };
                    }
                }
            }
        }
    }
}

/// `columns` is filled at a file's first row, and shared by the others.
fn echoed(echo: &Echo<'_>, columns: &mut Option<Arc<[String]>>) -> JobRow {
    let skip = echo.verdict_columns();
    let columns = columns.get_or_insert_with(|| echo.names.iter().skip(skip).cloned().collect());
    let values = texts(echo.line).skip(skip).collect();
    JobRow { columns: columns.clone(), values, outcome: echo.outcome() }
}

fn texts(line: &[u8]) -> impl Iterator<Item = String> {
    cells(line).map(|cell| cell.text().into_owned())
}

/// The lines of a batch as it was uploaded.
async fn request(job: &BatchJob, batch: &str) -> sf_transport::Result<Vec<Vec<String>>> {
    let content = job.request(batch).await?;
    let csv = if content.starts_with(b"PK\x03\x04") { unzipped(&content) } else { Some(content) };
    let mut lines = Vec::new();
    let read = csv.and_then(|csv| Lines::each(&csv, |line| lines.push(texts(line).collect())));
    read.map(|()| lines)
        .ok_or_else(|| sf_transport::Error::malformed(format!("batch {batch}"), "is not CSV"))
}

fn unzipped(zip: &[u8]) -> Option<Bytes> {
    let (mut zip, mut csv) = (ZipArchive::new(Cursor::new(zip)).ok()?, Vec::new());
    zip.by_name(REQUEST_FILE).ok()?.take(MAX_REQUEST_BYTES).read_to_end(&mut csv).ok()?;
    Some(csv.into())
}
