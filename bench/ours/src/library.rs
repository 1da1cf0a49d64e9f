//! The library as a contender.

mod protocol;

use std::collections::HashMap;

use anyhow::Result;
use arrow_array::RecordBatch;
use arrow_schema::{DataType, SchemaRef};
use futures::TryStreamExt;
use salesforce_arrow::scan::Column;
use salesforce_arrow::{Org, Settings};
use serde::Deserialize;

type Job = protocol::Job<Details>;

#[derive(Deserialize)]
struct Details {
    into: String,
    settings: HashMap<String, String>,
}

#[tokio::main]
async fn main() -> Result<()> {
    let job = Job::from_arguments()?;
    let mut rows = 0;
    job.run(async |schema, input| {
        let mut settings = Settings::default();
        job.details.settings.iter().try_for_each(|(name, value)| settings.set(name, value))?;
        let org = Org::builder()
            .settings(settings)
            .option("auth_source", "client_credentials")
            .option("login_url", &job.url)
            .option("client_id", &job.client_id)
            .option("client_secret", &job.client_secret)
            .allow_writes(job.task == "upsert")
            .build()?;
        if job.task == "upsert" {
            org.sink(&job.object).upsert(&job.key).write_batches(input).await?;
            return Ok(Vec::new());
        }
        read(&org, &job, &schema, &mut rows).await
    })
    .await?;
    println!("{rows} rows");
    Ok(())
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
    let mut batches = org.scan(&job.object).columns(columns).plan().await?.stream();
    let mut kept = Vec::new();
    while let Some(batch) = batches.try_next().await? {
        *rows += batch.num_rows();
        if job.details.into != "nothing" {
            kept.push(batch);
        }
    }
    Ok(kept)
}
