//! The crate `force` as a contender, with `arrow-csv` and `arrow-json`.

#[path = "../../ours/src/protocol.rs"]
mod protocol;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use arrow_array::{ArrayRef, BinaryArray, RecordBatch, StringArray};
use arrow_schema::SchemaRef;
use force::api::RestOperation;
use force::api::bulk::{BulkPollPolicy, BulkQueryRequest, IngestJob, JobOperation, JobState};
use force::auth::ClientCredentials;
use force::config::{ClientConfig, Environment};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

type Client = force::client::ForceClient<ClientCredentials>;
type Job = protocol::Job<Details>;

/// Salesforce takes about 100 MB in one job.
const JOB_BYTES: usize = 90_000_000;

#[derive(Deserialize)]
struct Details {
    soql: String,
    api_version: String,
    poll_seconds: f64,
}

#[tokio::main]
async fn main() -> Result<()> {
    let job = Job::from_arguments()?;
    job.run(async |schema, input| {
        let token_url = format!("{}/services/oauth2/token", job.url);
        let login = ClientCredentials::new(&job.client_id, &job.client_secret, token_url);
        let config = ClientConfig {
            api_version: format!("v{}", job.details.api_version),
            environment: Environment::Custom(job.url.clone()),
            timeout: Duration::from_secs(600),
            ..ClientConfig::default()
        };
        let client = force::client::builder().config(config).authenticate(login).build().await?;
        match job.task.as_str() {
            "bulk" => bulk(&client, &job, schema).await,
            "rest" => {
                for _ in 1..job.repeats {
                    rest(&client, &job, schema.clone()).await?;
                }
                rest(&client, &job, schema).await
            }
            "files" => files(&client, &job).await,
            "write" => write(&client, &job, &input).await.map(|()| Vec::new()),
            other => bail!("unknown task {other}"),
        }
    })
    .await
}

/// The crate's own reader makes a struct of each row, so the pages go straight to `arrow-csv`.
async fn bulk(client: &Client, job: &Job, schema: SchemaRef) -> Result<Vec<RecordBatch>> {
    let id = client.bulk().create_query_job(BulkQueryRequest::new(&job.details.soql)).await?.id;
    loop {
        match client.bulk().get_query_job(&id).await?.state {
            JobState::JobComplete => break,
            JobState::Failed | JobState::Aborted => bail!("the job did not complete"),
            _ => tokio::time::sleep(Duration::from_secs_f64(job.details.poll_seconds)).await,
        }
    }
    let results = format!("{}/{id}/results", client.bulk().query_base_url().await?);
    let (http, token) = (reqwest::Client::new(), client.token().await?);
    let (mut url, mut batches) = (results.clone(), Vec::new());
    loop {
        let request = http.get(&url).bearer_auth(token.as_str());
        let mut reply = request.send().await?.error_for_status()?;
        let builder = arrow_csv::ReaderBuilder::new(schema.clone()).with_header(true);
        let mut decoder = builder.build_decoder();
        while let Some(chunk) = reply.chunk().await? {
            let mut rest = &chunk[..];
            while !rest.is_empty() {
                rest = &rest[decoder.decode(rest)?..];
                if decoder.capacity() == 0 {
                    batches.extend(decoder.flush()?);
                }
            }
        }
        batches.extend(decoder.flush()?);
        match reply.headers().get("Sforce-Locator").context("no locator")?.to_str()? {
            "null" => return Ok(batches),
            locator => url = format!("{results}?locator={locator}"),
        }
    }
}

async fn rest(client: &Client, job: &Job, schema: SchemaRef) -> Result<Vec<RecordBatch>> {
    let mut decoder =
        arrow_json::ReaderBuilder::new(schema).with_batch_size(2000).build_decoder()?;
    let mut page = client.rest().query::<Box<RawValue>>(&job.details.soql).await?;
    let mut batches = Vec::new();
    loop {
        for record in &page.records {
            decoder.decode(record.get().as_bytes())?;
        }
        batches.extend(decoder.flush()?);
        let Some(next) = &page.next_records_url else { return Ok(batches) };
        page = client.rest().query_more(next).await?;
    }
}

async fn files(client: &Client, job: &Job) -> Result<Vec<RecordBatch>> {
    let records = client.rest().query::<Value>(&job.details.soql).await?.records;
    let ids: Vec<_> = records.iter().filter_map(|record| record["Id"].as_str()).collect();
    let mut bodies = Vec::new();
    for id in &ids {
        bodies.push(client.files().download(id).await?);
    }
    let ids: ArrayRef = Arc::new(StringArray::from(ids));
    let bodies: ArrayRef = Arc::new(BinaryArray::from_iter_values(bodies));
    Ok(vec![RecordBatch::try_from_iter([("Id", ids), ("VersionData", bodies)])?])
}

async fn write(client: &Client, job: &Job, input: &[RecordBatch]) -> Result<()> {
    let interval = Duration::from_secs_f64(job.details.poll_seconds);
    let (mut csv, mut running) = (Vec::new(), Vec::new());
    for (index, batch) in input.iter().enumerate() {
        arrow_csv::WriterBuilder::new().with_header(csv.is_empty()).build(&mut csv).write(batch)?;
        if csv.len() >= JOB_BYTES || index + 1 == input.len() {
            let operation = job.key.as_ref().map_or(JobOperation::Insert, |_| JobOperation::Upsert);
            let load =
                IngestJob::create(&client.bulk(), &job.object, operation, job.key.clone()).await?;
            running.push(load.upload(std::mem::take(&mut csv)).await?.close().await?);
        }
    }
    for load in running {
        load.poll_until_complete_with_policy(BulkPollPolicy::new(u32::MAX, interval, interval))
            .await?;
    }
    Ok(())
}
