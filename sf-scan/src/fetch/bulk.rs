//! Runs the Bulk jobs of a read.

use std::sync::Arc;

use futures::future::{BoxFuture, try_join_all};
use futures::{StreamExt, stream};
use sf_transport::QueryJob;

use super::ranges::{self, IdRange};
use super::{BatchStream, Context, Read, download, tasks};
use crate::{Error, Result, Transport};

pub(super) fn check_narrowed(cx: &Context, read: &Read) -> Result<()> {
    if cx.options.bulk_require_predicate && !read.narrowed {
        return Err(Error::PredicateRequired { object: cx.object.clone() });
    }
    Ok(())
}

/// Waits for every job before it gives a row, so that a failure leaves the caller free to read the
/// same rows another way.
pub(super) async fn start(cx: &Arc<Context>, read: &Read) -> Result<BatchStream> {
    check_narrowed(cx, read)?;
    let chunks =
        if read.divisible && read.query.limit.is_none() { cx.options.bulk_chunks } else { 1 };
    let ranges = ranges::balanced(cx, &read.query, read.range, chunks.into()).await?;
    let jobs = try_join_all(ranges.into_iter().map(|range| run(cx, read, range, 0))).await?;
    let jobs: Vec<_> = jobs.into_iter().flatten().collect();
    if read.transport == Transport::Bulk {
        cx.stats.expect(jobs.iter().filter_map(|job| job.info().number_records_processed).sum());
    }
    let (cx, schema, lanes) = (cx.clone(), read.schema.clone(), read.lanes);
    let lanes_each = (lanes / jobs.len().max(1)).max(1);
    let results = stream::iter(jobs)
        .map(move |job| Ok(download::results(&cx, Arc::new(job), &schema, lanes_each)));
    Ok(tasks::merge(results, lanes / lanes_each))
}

/// One finished job for the range, or several if it times out.
fn run<'a>(
    cx: &'a Context,
    read: &'a Read,
    range: IdRange,
    depth: u32,
) -> BoxFuture<'a, Result<Vec<QueryJob>>> {
    Box::pin(async move {
        let soql = read.query.clone().and(range.conditions()).to_string();
        cx.stats.sent(&soql);
        let mut job = cx.client.create_query_job(&soql, cx.api()).await?;
        cx.stats.started_job(job.id());
        let error = match job.wait().await.map_err(Error::from) {
            Ok(_) => return Ok(vec![job]),
            Err(error) if error.is_timeout() && read.divisible => error,
            Err(error) => return Err(error),
        };
        let mut jobs = Vec::new();
        for range in ranges::narrow(cx, &read.query.from, range, error, depth).await? {
            jobs.extend(run(cx, read, range, depth + 1).await?);
        }
        Ok(jobs)
    })
}
