//! A read that starts over REST, and what it does when the result is large or the query fails.

use std::sync::Arc;

use async_stream::try_stream;
use futures::{StreamExt, stream};
use sf_soql::col;

use super::position::Position;
use super::ranges::IdRange;
use super::{BatchStream, Context, Pages, Read, bulk, ranges, wide};
use crate::local::filter::Filter;
use crate::{Error, Result, Transport};

/// Cursors that may die in a row without giving a new row.
const MAX_FRUITLESS_RESTARTS: u32 = 5;

/// A read that a limit may end gets this many pages, which is about what a Bulk job costs.
const PAGES_WORTH_A_JOB: i64 = 5;

/// `depth` counts how often the read has been cut into ranges.
pub(super) fn read(cx: Arc<Context>, mut read: Read, depth: u32) -> BatchStream {
    Box::pin(try_stream! {
        let mut position = Position::new(&read);
        let (whole, mut restarts) = (read.range, 0);
        let handover = 'read: loop {
            let lanes = if read.may_stop_early { 1 } else { read.lanes };
            let mut pages = match Pages::open(&cx, &read.soql(), &read.schema, lanes).await {
                Ok(pages) => pages,
                // It cannot be cut, and has answered in time before.
                Err(error)
                    if error.is_timeout()
                        && !read.goes_by_id()
                        && (1..=MAX_FRUITLESS_RESTARTS).contains(&restarts) =>
                {
                    restarts += 1;
                    continue;
                }
                Err(error) => {
                    break detour(&cx, position.remainder(&read), whole, error, depth).await?;
                }
            };
            let delivered = position.delivered();
            if restarts == 0 && delivered == 0 {
                cx.stats.expect(pages.total);
            }
            // The first page tells the size, so `auto` needs no count.
            let threshold = cx.options.bulk_threshold;
            let is_large = read.transport == Transport::Auto && pages.total > threshold;
            let mut pages_before_bulk = if read.may_stop_early { PAGES_WORTH_A_JOB } else { 1 };
            match (is_large && !pages.is_finished(), read.may_stop_early) {
                (_, true) => {}
                (true, false) => bulk::check_narrowed(&cx, &read)?,
                (false, false) => admit(&cx, &pages)?,
            }
            let error = loop {
                match pages.next().await {
                    Ok(Some(batch)) => yield position.advance(batch)?,
                    Ok(None) => break 'read stream::empty().boxed(),
                    Err(error) => break error,
                }
                pages_before_bulk -= 1;
                if is_large && pages_before_bulk == 0 && !pages.is_finished() {
                    let (total, rest) = (pages.total, position.remainder(&read));
                    let why =
                        format!("auto: {total} rows are more than the threshold of {threshold}");
                    if let Some(rows) = try_bulk(&cx, rest, whole, why).await? {
                        break 'read rows;
                    }
                    read.transport = Transport::Rest;
                    admit(&cx, &pages)?;
                }
            };
            restarts = if position.delivered() > delivered { 1 } else { restarts + 1 };
            let can_restart = error.ends_cursor() && restarts <= MAX_FRUITLESS_RESTARTS;
            read = match position.restart(&read).filter(|_| can_restart) {
                Some(rest) => rest,
                None => Err(error)?,
            };
            cx.stats.note("a cursor died, and a new query took over");
        };
        for await batch in handover {
            yield batch?;
        }
    })
}

fn admit(cx: &Context, pages: &Pages) -> Result<()> {
    Ok(cx.client.admit(&format!("reading {} over REST", cx.object), pages.calls_left())?)
}

/// Another way to the rows of a query that Salesforce gave up on.
async fn detour(
    cx: &Arc<Context>,
    rest: Option<Read>,
    whole: IdRange,
    error: Error,
    depth: u32,
) -> Result<BatchStream> {
    let Some(mut rest) = rest.filter(|rest| rest.divisible) else { return Err(error) };
    if error.is_too_complicated() && rest.schema.fields().len() > 1 {
        return wide::read(cx, rest);
    }
    if !error.is_timeout() || !rest.query.order_by.is_empty() {
        return Err(error);
    }
    if rest.transport == Transport::Auto {
        if let Some(rows) =
            try_bulk(cx, Some(rest.clone()), whole, "auto: the REST query timed out".into()).await?
        {
            return Ok(rows);
        }
        rest.transport = Transport::Rest;
    }
    let ranges = ranges::narrow(cx, &rest.query.from, rest.range, error, depth).await?;
    let cx = cx.clone();
    // One at a time, since the org is struggling already.
    Ok(stream::iter(ranges)
        .flat_map(move |range| read(cx.clone(), Read { range, ..rest.clone() }, depth + 1))
        .boxed())
}

/// The rows of `rest` over Bulk, or `None` if Bulk will not give them and REST may.
///
/// The job covers the `whole` range, so that whoever resumes it by its id gets every row.
async fn try_bulk(
    cx: &Arc<Context>,
    rest: Option<Read>,
    whole: IdRange,
    why: String,
) -> Result<Option<BatchStream>> {
    let Some(rest) = rest else { return Ok(None) };
    let not_given_yet = Filter::new(&rest.range.after.map(|last| col("Id").gt(last)));
    cx.stats.choose(Transport::Bulk, why);
    match bulk::start(cx, &Read { range: whole, ..rest }).await {
        Ok(rows) => Ok(Some(rows.map(move |batch| Ok(not_given_yet.apply(batch?)?)).boxed())),
        Err(error) if error.leaves_rest_open() => {
            cx.stats.choose(Transport::Rest, format!("auto: Bulk refused: {error}"));
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
