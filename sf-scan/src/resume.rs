//! Reads the result of a Bulk job that finished earlier.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema};
use futures::TryStreamExt;
use sf_metadata::{Metadata, SchemaOptions};
use sf_transport::{Client, QueryJob};

use crate::decode::csv_header;
use crate::{Error, Explain, Plan, ReadOptions, Result, Transport, fetch};

/// Plans a read of the rows of a Bulk query job, from the start, without running the query again.
/// Salesforce keeps results for seven days. A job that is still running is waited for.
///
/// With `types`, columns have the types of a scan; without, they are all text. These are the rows
/// as Salesforce gave them: filters that a scan checks locally are not applied.
pub async fn resume_job(
    metadata: &Metadata,
    job_id: &str,
    types: Option<&SchemaOptions>,
) -> Result<Plan> {
    let mut job = metadata.client().query_job(job_id).await?;
    let info = job.wait().await?.clone();
    if info.column_delimiter.is_some_and(|delimiter| delimiter != "COMMA") {
        return Err(Error::Invalid(format!(
            "Bulk job {} does not separate its columns with commas",
            info.id
        )));
    }
    let object = info.object.unwrap_or_default();
    let names = header(metadata.client(), &job).await?;
    let mut fields = Vec::new();
    for name in &names {
        fields.push(match types {
            Some(types) => metadata
                .resolve(&object, &name.parse()?)
                .await?
                .field
                .arrow_field(types)
                .with_name(name),
            None => Field::new(name, DataType::Utf8, true),
        });
    }
    let explain = Explain {
        object,
        slices: 1,
        transport: Transport::Bulk,
        transport_reason: format!("resuming job {}", info.id),
        total_fields: names.len(),
        fields: names,
        ..Explain::default()
    };
    let (job, schema) = (Arc::new(job), Arc::new(Schema::new(fields)));
    Ok(Plan::fixed(metadata, ReadOptions::default(), schema.clone(), explain, move |cx| {
        cx.stats.started_job(job.id());
        info.number_records_processed.into_iter().for_each(|rows| cx.stats.expect(rows));
        fetch::results(&cx, job.clone(), &schema, cx.client.max_in_flight())
    }))
}

/// A job does not tell its query, so the columns are those of its first page.
async fn header(client: &Client, job: &QueryJob) -> Result<Vec<String>> {
    let (mut body, mut start) = (client.open_results(&job.first_page()).await?.body, Vec::new());
    while let Some(piece) = body.try_next().await? {
        start.extend_from_slice(&piece);
        if let Some(names) = csv_header(&start)? {
            return Ok(names);
        }
    }
    Err(Error::Invalid(format!(
        "Bulk job {} has no rows and no header, so its columns are unknown",
        job.id()
    )))
}
