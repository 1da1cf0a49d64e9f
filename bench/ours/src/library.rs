//! The library as a contender.

mod features;
mod protocol;

use std::collections::HashMap;

use anyhow::Result;
use arrow_array::RecordBatch;
use arrow_schema::{DataType, SchemaRef};
use futures::TryStreamExt;
use salesforce_arrow::scan::Column;
use salesforce_arrow::{Operation, Org, Settings};
use serde::Deserialize;

type Job = protocol::Job<Details>;

#[derive(Deserialize)]
struct Details {
    into: String,
    fetches_ids: bool,
    feature: Option<String>,
    settings: HashMap<String, String>,
}

#[tokio::main]
async fn main() -> Result<()> {
    let job = Job::from_arguments()?;
    let mut rows = 0;
    if let Some(feature) = &job.details.feature {
        let prepared = features::prepare(&connect(&job)?, &job.object, feature).await?;
        job.run(async |_, _| {
            rows = features::run(&connect(&job)?, &job.object, feature, prepared).await?;
            Ok(Vec::new())
        })
        .await?;
    } else {
        job.run(async |schema, input| work(&job, &schema, input, &mut rows).await).await?;
    }
    println!("{rows} rows");
    Ok(())
}

fn connect(job: &Job) -> Result<Org> {
    let mut settings = Settings::default();
    job.details.settings.iter().try_for_each(|(name, value)| settings.set(name, value))?;
    let org = Org::builder()
        .settings(settings)
        .option("auth_source", "client_credentials")
        .option("login_url", &job.url)
        .option("client_id", &job.client_id)
        .option("client_secret", &job.client_secret)
        .allow_writes(job.task == "write");
    Ok(org.build()?)
}

async fn work(
    job: &Job,
    schema: &SchemaRef,
    input: Vec<RecordBatch>,
    rows: &mut usize,
) -> Result<Vec<RecordBatch>> {
    let org = connect(job)?;
    if job.task == "write" {
        let sink = org.sink(&job.object).operation(Operation::Insert);
        let report =
            job.key.iter().fold(sink, |sink, key| sink.upsert(key)).write_batches(input).await?;
        if job.details.fetches_ids {
            *rows =
                report.outcomes().await?.flatten().filter(|row| row.outcome.id().is_some()).count();
        }
        return Ok(Vec::new());
    }
    read(&org, job, schema, rows).await
}

async fn read(
    org: &Org,
    job: &Job,
    schema: &SchemaRef,
    rows: &mut usize,
) -> Result<Vec<RecordBatch>> {
    let columns = schema.fields().iter().map(|field| match field.data_type() {
        DataType::Struct(members) => {
            Column::from(field.name().as_str()).only(members.iter().map(|member| member.name()))
        }
        _ => Column::from(field.name().as_str()),
    });
    let plan = org.scan(&job.object).columns(columns).plan().await?;
    for _ in 1..job.repeats {
        plan.stream().try_collect::<Vec<_>>().await?;
    }
    let (mut batches, mut kept) = (plan.stream(), Vec::new());
    while let Some(batch) = batches.try_next().await? {
        *rows += batch.num_rows();
        if job.details.into != "nothing" {
            kept.push(batch);
        }
    }
    Ok(kept)
}
