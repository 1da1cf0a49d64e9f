//! Aggregates from Salesforce, by Id ranges if it times out, and from the rows if it refuses.

use std::sync::Arc;

use arrow_array::RecordBatch;
use futures::future::BoxFuture;
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};

use super::rows;
use crate::fetch::ranges::{self, IdRange};
use crate::fetch::{BatchStream, Context, Pages, Read, tasks};
use crate::local::aggregate::Aggregator;
use crate::plan::source::Source;
use crate::plan::steps::{Level, Steps};
use crate::plan::totals::Totals;
use crate::{Result, local};

/// Rows without columns take no memory, but their consumer's arrays may.
const COUNTED_BATCH_ROWS: usize = 1 << 20;

pub(super) fn run(cx: Arc<Context>, source: Arc<Source>, steps: Arc<Steps>) -> BatchStream {
    let answer = async move {
        let Some(totals) = &steps.totals else { return from_rows(cx, source, steps).await };
        let asker = Asker { cx: &cx, source: &source, totals };
        let slices: Vec<_> =
            steps.reads.iter().map(|(read, _)| asker.ask(read, read.range, 0)).collect();
        match stream::iter(slices).buffer_unordered(cx.client.max_in_flight()).try_concat().await {
            Ok(partials) => merged(&source, &partials),
            Err(error) if error.is_refusal() => {
                let steps = Steps::new(&source, Level::Filters, true)?;
                cx.stats.replanned(
                    steps.explain.clone(),
                    "Salesforce refused an aggregate, and the rows were read",
                );
                from_rows(cx, source, Arc::new(steps)).await
            }
            Err(error) => Err(error),
        }
    };
    answer.try_flatten_stream().boxed()
}

async fn from_rows(
    cx: Arc<Context>,
    source: Arc<Source>,
    steps: Arc<Steps>,
) -> Result<BatchStream> {
    let Some(grouping) = &source.grouping else { return Ok(rows::run(cx, source, steps)) };
    let input = source.fetch_schema([], false);
    let mut aggregator =
        Aggregator::of_rows(source.schema.clone(), &grouping.keys, &grouping.aggregates, &input)?;
    let mut rows = rows::checked(&cx, &source, &steps);
    while let Some(batch) = rows.try_next().await? {
        aggregator =
            tasks::compute(move || Ok(aggregator.push(&batch).map(|()| aggregator)?)).await?;
    }
    Ok(stream::iter([Ok(aggregator.finish()?)]).boxed())
}

fn merged(source: &Source, partials: &[RecordBatch]) -> Result<BatchStream> {
    let Some(grouping) = &source.grouping else {
        let (schema, rows) =
            (source.schema.clone(), partials.iter().map(RecordBatch::num_rows).sum::<usize>());
        let batch = move |start| {
            Ok(local::batch(&schema, Vec::new(), COUNTED_BATCH_ROWS.min(rows - start))?)
        };
        return Ok(stream::iter((0..rows).step_by(COUNTED_BATCH_ROWS).map(batch)).boxed());
    };
    let mut aggregator = Aggregator::of_partials(source.schema.clone(), &grouping.aggregates)?;
    partials.iter().try_for_each(|partial| aggregator.push(partial))?;
    Ok(stream::iter([Ok(aggregator.finish()?)]).boxed())
}

struct Asker<'a> {
    cx: &'a Arc<Context>,
    source: &'a Source,
    totals: &'a Totals,
}

impl Asker<'_> {
    /// Partial results, in the output's schema, that cover each row of the range once.
    fn ask<'a>(
        &'a self,
        read: &'a Read,
        range: IdRange,
        depth: u32,
    ) -> BoxFuture<'a, Result<Vec<RecordBatch>>> {
        Box::pin(async move {
            let timeout = match self.ask_once(read, range).await {
                Err(error)
                    if error.is_timeout()
                        && read.divisible
                        && self.source.has_mergeable_totals() =>
                {
                    error
                }
                answer => return answer,
            };
            let mut partials = Vec::new();
            for range in ranges::narrow(self.cx, &read.query.from, range, timeout, depth).await? {
                partials.extend(self.ask(read, range, depth + 1).await?);
            }
            Ok(partials)
        })
    }

    async fn ask_once(&self, read: &Read, range: IdRange) -> Result<Vec<RecordBatch>> {
        let (query, schema) = (self.totals.query(read, range), &self.source.schema);
        let Totals::Grouped(grouped) = self.totals else {
            let rows = self.cx.count(&query.to_string()).await?;
            return Ok(vec![match self.source.grouping {
                Some(_) => local::count_batch(schema, rows)?,
                None => local::batch(schema, Vec::new(), rows as usize)?,
            }]);
        };
        let replies = Pages::all(self.cx, &query, &grouped.reply_schema()).await?;
        replies.iter().map(|reply| grouped.arrange(reply, schema)).collect()
    }
}
