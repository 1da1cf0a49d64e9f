//! What a run would cost, worked out from row counts.

use serde::Deserialize;
use sf_scan::{Scan, Transport};
use sf_transport::{Client, QueryApi};

use crate::deletions::is_out_of_reach;
use crate::reader::Reader;
use crate::run::{Run, server_time};
use crate::state::Work;
use crate::sync::describe_together;
use crate::{Begin, ObjectSync, Result};

const COUNTS_PER_CALL: usize = 5;
const PAGE_ROWS: u64 = 2000;
/// The first page, the job, its polls, the list of its results and one download.
const CALLS_PER_JOB: u64 = 8;
/// About what one more Bulk download holds.
const CELLS_PER_DOWNLOAD: u64 = 2_000_000;

/// What a run would do.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Estimate {
    /// Its mode and columns.
    pub begin: Begin,
    /// About how many whole rows it would read. For an object that is read through its parents, the
    /// number of parents stands in.
    pub rows: u64,
    /// About how many API calls it would make.
    pub calls: u64,
}

/// A read that a run would make.
struct Read {
    /// `None` if no row can match.
    count: Option<String>,
    work: Work,
    columns: usize,
}

/// Estimates the runs of one org's objects, in order, and changes nothing. It costs about one API
/// call for every four objects.
pub async fn estimate_all(syncs: impl IntoIterator<Item = ObjectSync>) -> Vec<Result<Estimate>> {
    let syncs = describe_together(syncs.into_iter().collect()).await;
    let Some(client) = syncs.first().map(|sync| sync.metadata.client().clone()) else {
        return Vec::new();
    };
    let mut plans = Vec::new();
    for sync in syncs {
        plans.push(plan(sync).await);
    }
    let reads = plans.iter().flatten().flat_map(|(_, reads)| reads);
    let queries: Vec<_> = reads.filter_map(|read| read.count.clone()).collect();
    let mut counts = count_all(&client, &queries).await.into_iter();
    let mut estimates = Vec::new();
    for plan in plans {
        estimates.push(match plan {
            Ok((run, reads)) => add_up(&client, run, &reads, &mut counts).await,
            Err(error) => Err(error),
        });
    }
    estimates
}

impl ObjectSync {
    /// Counts the rows that a run would read, and changes nothing.
    pub async fn estimate(self) -> Result<Estimate> {
        let client = self.metadata.client().clone();
        let (run, reads) = plan(self).await?;
        let queries: Vec<_> = reads.iter().filter_map(|read| read.count.clone()).collect();
        let mut counts = count_all(&client, &queries).await.into_iter();
        add_up(&client, run, &reads, &mut counts).await
    }
}

async fn plan(sync: ObjectSync) -> Result<(Run, Vec<Read>)> {
    let run = Run::prepare(sync).await?;
    let reader = &run.reader;
    let now = server_time(reader.metadata.client()).await?;
    let mut passes: Vec<_> = run.state.pending.iter().map(|pass| pass.work.clone()).collect();
    if run.reloads() {
        passes.push(Work::AllRows);
    } else {
        passes.push(Work::RowsSince(run.state.since(reader.options.overlap)));
    }
    if run.is_refresh_due(now) {
        passes.push(Work::Columns(reader.source.formulas.clone()));
    }
    if run.begin.keyed && (run.is_comparison_due(now) || is_out_of_reach(run.state.as_of, now)) {
        passes.push(Work::Columns(reader.source.cursor.iter().cloned().collect()));
    }
    let mut reads = Vec::new();
    for work in passes {
        let columns = match &work {
            Work::Columns(names) => names.len() + 1,
            Work::AllRows | Work::RowsSince(_) => reader.source.schema.fields().len(),
        };
        reads.push(Read { count: count_query(reader.extent_of(&work)).await?, work, columns });
    }
    Ok((run, reads))
}

async fn count_query(scan: Scan) -> Result<Option<String>> {
    let plan = scan.plan().await?;
    let explain = plan.explain();
    let count = format!("SELECT COUNT() FROM {}", explain.object);
    Ok(match explain.slices {
        0 => None,
        1 if !explain.condition.is_empty() => Some(format!("{count} WHERE {}", explain.condition)),
        _ => Some(count),
    })
}

async fn count_all(client: &Client, queries: &[String]) -> Vec<sf_transport::Result<u64>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Count {
        total_size: u64,
    }
    let parse = |body: &[u8]| {
        let count = serde_json::from_slice::<Count>(body).map(|count| count.total_size);
        count.map_err(|_| sf_transport::Error::malformed("a count", "gives no count"))
    };
    let mut counts = Vec::new();
    for queries in queries.chunks(COUNTS_PER_CALL) {
        let bodies = client.query_many(queries, QueryApi::QueryAll).await;
        let bodies = bodies.unwrap_or_else(|error| vec![Err(error); queries.len()]);
        counts.extend(bodies.into_iter().map(|body| parse(&body?)));
    }
    counts
}

/// Takes this run's share of `counts`.
async fn add_up(
    client: &Client,
    run: Run,
    reads: &[Read],
    counts: &mut impl Iterator<Item = sf_transport::Result<u64>>,
) -> Result<Estimate> {
    let (reader, source) = (&*run.reader, &run.reader.source);
    let mut next = |read: &Read| read.count.as_ref().and_then(|_| counts.next()).unwrap_or(Ok(0));
    let counts: Vec<_> = reads.iter().map(&mut next).collect();
    let has_log = source.describe.replicateable && source.cursor.is_some();
    let (mut rows, mut calls) = (0, 1 + u64::from(has_log));
    for (read, count) in reads.iter().zip(counts) {
        let count = match count {
            Ok(count) => count,
            // Salesforce keeps an estimate for objects that are too large to count.
            Err(error) => client.record_count(&source.object).await.ok().flatten().ok_or(error)?,
        };
        let lists_ids =
            u64::from(reader.has_leavers(&read.work)) + u64::from(source.through.is_some());
        calls += u64::from(run.measures(&read.work) && run.begin.keyed)
            + calls_to_read(reader, &read.work, count, read.columns)
            + lists_ids * calls_to_read(reader, &read.work, count, 1)
            + count * reader.file_columns(&read.work);
        rows += if matches!(read.work, Work::Columns(_)) { 0 } else { count };
    }
    Ok(Estimate { begin: run.begin, rows, calls })
}

fn calls_to_read(reader: &Reader, work: &Work, rows: u64, columns: usize) -> u64 {
    let Reader { source, read, .. } = reader;
    let windows = rows.div_ceil(reader.window_rows(work)).max(1);
    let rows_each = rows.div_ceil(windows);
    let by_bulk = match read.transport {
        _ if source.through.is_some() => false,
        Transport::Auto => read.auto_probe && rows_each > read.bulk_threshold,
        transport => transport == Transport::Bulk && rows > 0,
    };
    let calls_each = match by_bulk {
        true => CALLS_PER_JOB + rows_each.saturating_mul(columns as u64) / CELLS_PER_DOWNLOAD,
        false => rows_each.div_ceil(PAGE_ROWS).max(1),
    };
    windows * calls_each
}
