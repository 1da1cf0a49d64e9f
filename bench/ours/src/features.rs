//! The features that no peer has. `runner/features.py` does the same in SQL.

use std::time::{Duration, SystemTime};

use anyhow::{Result, bail};
use arrow_array::cast::AsArray;
use futures::TryStreamExt;
use salesforce_arrow::scan::report::{Report, ReportOptions};
use salesforce_arrow::scan::{Column, DeletedQuery};
use salesforce_arrow::sync::{Event, State};
use salesforce_arrow::{Aggregate, Batches, Order, Org, col};

/// What is done before the clock starts.
#[derive(Default)]
pub struct Prepared {
    ids: Vec<String>,
    state: Option<State>,
}

pub async fn prepare(org: &Org, object: &str, feature: &str) -> Result<Prepared> {
    let mut prepared = Prepared::default();
    if feature == "keys" {
        let mut batches = org.scan(object).columns([Column::from("Id")]).stream().await?;
        while let Some(batch) = batches.try_next().await? {
            prepared.ids.extend(batch["Id"].as_string::<i32>().iter().flatten().map(String::from));
        }
        prepared.ids.sort();
        prepared.ids = prepared.ids.into_iter().step_by(20).collect();
    } else if feature == "resync" {
        prepared.state = sync(org, object, None).await?.1;
    }
    Ok(prepared)
}

/// Returns the rows of the answer.
pub async fn run(org: &Org, object: &str, feature: &str, prepared: Prepared) -> Result<usize> {
    let scan = org.scan(object);
    let scan = match feature {
        "filter" => scan.filter(col("Description__c").contains("e")),
        "top" => scan.order_by(Order::desc("Description__c")).limit(100),
        "groups" => scan.aggregate(["Field0__c"], [Aggregate::Sum("Field1__c".into())]),
        "keys" => scan.filter(col("Id").is_in(prepared.ids)),
        "soql" => {
            let soql = format!("SELECT Id, Name, Field1__c, Field2__r.Name FROM {object}");
            return count(org.soql(&soql).await?.stream()).await;
        }
        "report" => {
            let id = &Report::list(org.client()).await?[0].id;
            let options =
                ReportOptions { typed: true, allow_truncated: true, ..Default::default() };
            let report = Report::describe(org.client(), id).await?;
            return Ok(report.run(org.client(), &options).await?.batch.num_rows());
        }
        "deleted" => {
            let since = Some((SystemTime::now() - Duration::from_hours(24)).into());
            let query = DeletedQuery { since, ..DeletedQuery::default() };
            return Ok(query.run(org.metadata(), object, Default::default()).await?.rows.len());
        }
        "objects" => return Ok(org.metadata().objects().await?.len()),
        "sync" | "resync" => return Ok(sync(org, object, prepared.state).await?.0),
        other => bail!("unknown feature {other}"),
    };
    count(scan.stream().await?).await
}

async fn count(batches: Batches) -> Result<usize> {
    Ok(batches.try_fold(0, async |rows, batch| Ok(rows + batch.num_rows())).await?)
}

/// Keeps no rows, so it answers a comparison of Ids with none.
async fn sync(org: &Org, object: &str, mut state: Option<State>) -> Result<(usize, Option<State>)> {
    let (mut events, mut upserted) = (org.sync(object).resume(state.take()).run(), 0);
    while let Some(event) = events.try_next().await? {
        match event {
            Event::Upsert { rows, .. } => upserted += rows.num_rows(),
            Event::Inventory(inventory) => inventory.finish(),
            Event::Checkpoint(reached) => state = Some(reached),
            _ => {}
        }
    }
    Ok((upserted, state))
}
