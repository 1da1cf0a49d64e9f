//! Downloads and decodes the result of a finished Bulk job, and checks its row counts.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_schema::SchemaRef;
use async_stream::try_stream;
use futures::{Stream, StreamExt, TryStreamExt};
use sf_transport::{QueryJob, ResultLink, ResultPage};

use super::{BatchStream, Context, tasks};
use crate::decode::{CsvDecoder, CsvOptions};
use crate::{Error, Result};

/// A result of fewer cells is one page, and not worth a call to list.
const CELLS_WORTH_LISTING: u64 = 2000;
/// How many pieces of a body, if they are waiting, go to the decoder in one trip.
const PIECES_PER_TRIP: usize = 8;

pub(crate) fn results(
    cx: &Arc<Context>,
    job: Arc<QueryJob>,
    schema: &SchemaRef,
    lanes: usize,
) -> BatchStream {
    let (id, expected) = (job.id().to_owned(), job.info().number_records_processed);
    let (cx, schema, stats) = (cx.clone(), schema.clone(), cx.stats.clone());
    let is_small = expected.is_some_and(|rows| {
        rows.saturating_mul(schema.fields().len() as u64) < CELLS_WORTH_LISTING
    });
    let pages = pages(cx.clone(), job, lanes > 1 && !is_small);
    let mut batches = tasks::merge(
        pages.map_ok(move |(link, page)| decode(cx.clone(), link, page, schema.clone())),
        lanes,
    );
    let checked = try_stream! {
        let mut received = 0;
        while let Some(batch) = batches.try_next().await? {
            received += batch.num_rows() as u64;
            yield batch;
        }
        if let Some(expected) = expected.filter(|expected| *expected != received) {
            Err(Error::RowCount { expected, received })?;
        }
    };
    let in_context = move |source| {
        let others = stats.get().jobs.into_iter().filter(|job| *job != id).collect();
        Error::Results { job: id.clone(), others, source: Box::new(source) }
    };
    checked.map_err(in_context).boxed()
}

/// Each page's link, with the page itself if it had to be opened to find the next.
fn pages(
    cx: Arc<Context>,
    job: Arc<QueryJob>,
    list: bool,
) -> impl Stream<Item = Result<(ResultLink, Option<ResultPage>)>> {
    try_stream! {
        let listed = if list { job.result_pages().await.unwrap_or_default() } else { Vec::new() };
        let mut next = listed.is_empty().then(|| job.first_page());
        for link in listed {
            yield (link, None);
        }
        // The locator is a header, so the next download starts while this one is still running.
        let mut followed = HashSet::new();
        while let Some(link) = next {
            if !followed.insert(link.clone()) {
                Err(Error::EndlessPaging)?;
            }
            let page = cx.client.open_results(&link).await?;
            next = page.next.clone();
            yield (link, Some(page));
        }
    }
}

fn decode(
    cx: Arc<Context>,
    link: ResultLink,
    mut opened: Option<ResultPage>,
    schema: SchemaRef,
) -> BatchStream {
    Box::pin(try_stream! {
        let mut retry = cx.client.retry();
        let mut options = CsvOptions::default();
        loop {
            let page = match opened.take() {
                Some(page) => page,
                None => cx.client.open_results(&link).await?,
            };
            let mut decoder = CsvDecoder::new(&cx.object, schema.clone(), options)?;
            let mut body = page.body.ready_chunks(PIECES_PER_TRIP);
            while let Some(pieces) = body.next().await {
                let batches;
                (decoder, batches) = tasks::compute(move || {
                    let mut batches = Vec::new();
                    for piece in pieces {
                        batches.extend(decoder.push(&piece?)?);
                    }
                    Ok((decoder, batches))
                })
                .await?;
                let received = decoder.delivered_rows();
                if let Some(expected) = page.rows.filter(|expected| received > *expected) {
                    Err(Error::RowCount { expected, received })?;
                }
                for batch in batches {
                    cx.stats.fetched(0, batch.num_rows());
                    yield batch;
                }
            }
            options.skip_rows = decoder.delivered_rows();
            let damage = match (decoder.finish(), page.rows) {
                (Ok(_), Some(rows)) if rows != decoder.rows() => {
                    let found = decoder.rows();
                    let problem = format!("has {found} rows where its header says {rows}");
                    sf_transport::Error::malformed("a result page", problem)
                }
                (Ok(batches), _) => {
                    cx.stats.fetched(1, batches.iter().map(|batch| batch.num_rows()).sum());
                    for batch in batches {
                        yield batch;
                    }
                    break;
                }
                (Err(error), _) => Error::if_damaged(error)?,
            };
            retry.after(damage).await?;
        }
    })
}
