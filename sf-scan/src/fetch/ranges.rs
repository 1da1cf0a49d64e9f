//! Cuts a read into ranges of Ids.
//!
//! Ids are sparse and come in far-apart clusters, so equal spans are not equal shares. Ranges are
//! therefore measured, and the outer ends stay open so that no row can fall outside them.

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use sf_soql::ast::{Condition, Expr, Function, Literal, Query, Sort};
use sf_soql::{Id, Op, Path};

use super::Context;
use crate::{Error, Result};

/// How many ranges replace one that timed out, and how often that may happen over.
const NARROWING: (usize, u32) = (4, 8);
/// How often the ends of a range that timed out are asked for.
const PROBE_TRIES: u32 = 5;
/// The calls that balancing may spend for each range.
const PROBES_PER_RANGE: usize = 4;
/// Past this many ranges of the size asked for, they grow instead.
const MAX_SIZED_RANGES: u64 = 1024;
/// The ranges for rows that Salesforce cannot count in time.
const UNCOUNTED_RANGES: u64 = 32;

/// The Ids above `after`, up to and including `until`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdRange {
    /// `None` leaves the lower end open.
    pub after: Option<Id>,
    /// `None` leaves the upper end open.
    pub until: Option<Id>,
}

impl IdRange {
    /// Whether the Id lies in this range.
    pub fn contains(self, id: Id) -> bool {
        self.after.is_none_or(|after| id > after) && self.until.is_none_or(|until| id <= until)
    }

    pub(crate) fn conditions(self) -> impl Iterator<Item = Condition> {
        let bound = |(op, id): (Op, Option<Id>)| {
            Some(Condition::compare(&Path::id(), op, Literal::Text(id?.into())))
        };
        [(Op::Gt, self.after), (Op::Le, self.until)].into_iter().filter_map(bound)
    }

    /// This range in pieces, each but the last ending at one of the ascending positions.
    fn cut(self, mut positions: Vec<u128>) -> Vec<Self> {
        positions.dedup();
        let mut after = self.after;
        let ends = positions.into_iter().map(|position| Some(Id::at(position))).chain([self.until]);
        ends.map(|until| Self { after: std::mem::replace(&mut after, until), until }).collect()
    }
}

pub(super) fn by_id(descending: bool) -> Sort {
    Sort { expr: Expr::Field(Path::id()), descending, nulls_first: None }
}

/// The positions of the first and last Id in a range, and its rows.
#[derive(Debug, Clone, Copy)]
struct Span {
    first: u128,
    last: u128,
    rows: u128,
}

impl Span {
    fn width(self) -> u128 {
        self.last.saturating_sub(self.first)
    }

    /// The position that has about `rows` of the span's rows at or below it.
    fn position_of(self, rows: u128) -> u128 {
        self.first + (self.width() as f64 * rows as f64 / self.rows.max(1) as f64) as u128
    }
}

/// Smaller ranges for one that failed with `timeout`, or that error if it cannot be cut further.
pub(crate) async fn narrow(
    cx: &Context,
    object: &Path,
    range: IdRange,
    timeout: Error,
    depth: u32,
) -> Result<Vec<IdRange>> {
    let (pieces, max_depth) = NARROWING;
    if depth >= max_depth {
        return Err(timeout);
    }
    // Without the filter and the count, the probes are two index look-ups, which time out only
    // while the org is overloaded.
    let unfiltered = Query::new([], object.clone());
    let mut measured = measure(cx, &unfiltered, range, false).await;
    for _ in 1..PROBE_TRIES {
        if measured.as_ref().is_err_and(Error::is_timeout) {
            measured = measure(cx, &unfiltered, range, false).await;
        }
    }
    match measured {
        Ok(Some(span)) if span.width() > 0 => {
            cx.stats.note("a query timed out, and was cut into Id ranges");
            let step = span.width() / pieces as u128;
            Ok(range.cut((1..pieces as u128).map(|piece| span.first + step * piece).collect()))
        }
        // A piece of one row or none did not time out for its size.
        Ok(span) if span.is_some() || range != IdRange::default() => Ok(vec![range]),
        Err(error) if !error.is_refusal() => Err(error),
        _ => Err(timeout),
    }
}

/// Ranges that hold about `rows` of the query's rows each.
pub(crate) async fn sized(
    cx: &Context,
    query: &Query,
    range: IdRange,
    rows: u64,
) -> Result<Vec<IdRange>> {
    let ranges = match cx.client.count(&count(query, range), cx.api()).await.map_err(Error::from) {
        Ok(total) => total.div_ceil(rows.max(1)).min(MAX_SIZED_RANGES),
        Err(error) if error.is_timeout() => UNCOUNTED_RANGES,
        Err(error) if error.is_refusal() => 1,
        Err(error) => return Err(error),
    };
    balanced(cx, query, range, ranges as usize).await
}

/// Up to `count` ranges that hold about the same number of the query's rows.
pub(crate) async fn balanced(
    cx: &Context,
    query: &Query,
    range: IdRange,
    count: usize,
) -> Result<Vec<IdRange>> {
    if count <= 1 {
        return Ok(vec![range]);
    }
    let spans = match survey(cx, query, range, count).await {
        Err(error) if error.is_refusal() => {
            let unfiltered = Query::new([], query.from.clone());
            Vec::from_iter(measure(cx, &unfiltered, range, false).await.ok().flatten())
        }
        spans => spans?,
    };
    let total: u128 = spans.iter().map(|span| span.rows).sum();
    let count = total.min(count as u128);
    let position_of = |mut rows: u128| {
        let span = spans
            .iter()
            .find(|span| rows.checked_sub(span.rows + 1).map(|left| rows = left + 1).is_none())?;
        Some(span.position_of(rows).min(span.last))
    };
    Ok(range.cut((1..count).filter_map(|share| position_of(total * share / count)).collect()))
}

/// Halves every span that is both heavy and sparse, until the cuts can be placed by proportion.
async fn survey(cx: &Context, query: &Query, range: IdRange, count: usize) -> Result<Vec<Span>> {
    let mut spans = Vec::from_iter(measure(cx, query, range, true).await?);
    let light = spans.first().map_or(0, |all| all.rows / (2 * count as u128)).max(1);
    let mut probes = count * PROBES_PER_RANGE;
    loop {
        let (mut coarse, fine): (Vec<_>, Vec<_>) = spans
            .into_iter()
            .partition(|span| span.rows > light && span.width() > span.rows * 5 / 4);
        coarse.sort_by_key(|span| std::cmp::Reverse(span.rows));
        spans = [fine, coarse.split_off(probes.min(coarse.len()))].concat();
        if coarse.is_empty() {
            spans.sort_by_key(|span| span.first);
            return Ok(spans);
        }
        probes -= coarse.len();
        spans.extend(
            try_join_all(coarse.into_iter().map(|span| halve(cx, query, span)))
                .await?
                .into_iter()
                .flatten(),
        );
    }
}

async fn halve(cx: &Context, query: &Query, span: Span) -> Result<[Span; 2]> {
    let (before, middle) =
        (Id::at(span.first.saturating_sub(1)), Id::at(span.first + span.width() / 2));
    let lower = IdRange { after: Some(before), until: Some(middle) };
    let upper = IdRange { after: Some(middle), until: Some(Id::at(span.last)) };
    let answers =
        ask(cx, &[count(query, lower), end(query, lower, true), end(query, upper, false)]).await?;
    let position =
        |index| answers.get(index).and_then(Answer::position).unwrap_or(middle.position());
    let rows = answers.first().map_or(0, |answer| answer.total_size).min(span.rows);
    Ok([
        Span { last: position(1), rows, ..span },
        Span { first: position(2), rows: span.rows - rows, ..span },
    ])
}

/// `None` if the range is empty. Uncounted rows are taken to be spread evenly.
async fn measure(
    cx: &Context,
    query: &Query,
    range: IdRange,
    counted: bool,
) -> Result<Option<Span>> {
    let probes = [end(query, range, false), end(query, range, true)]
        .into_iter()
        .chain(counted.then(|| count(query, range)));
    let answers = ask(cx, &probes.collect::<Vec<_>>()).await?;
    let position = |index| answers.get(index).and_then(Answer::position);
    Ok(position(0).zip(position(1)).map(|(first, last)| {
        let rows = answers
            .get(2)
            .map_or(last.saturating_sub(first).min(u64::MAX.into()), |count| count.total_size);
        Span { first, last, rows }
    }))
}

fn within(query: &Query, range: IdRange, selected: Expr) -> Query {
    Query::new([selected.into()], query.from.clone())
        .and(query.filter.clone())
        .and(range.conditions())
}

/// `SELECT COUNT()` of the query's rows in a range.
pub(crate) fn count(query: &Query, range: IdRange) -> String {
    within(query, range, Expr::Call(Function::Count, Vec::new())).to_string()
}

fn end(query: &Query, range: IdRange, last: bool) -> String {
    let ids = within(query, range, Expr::Field(Path::id()));
    Query { order_by: vec![by_id(last)], limit: Some(1), ..ids }.to_string()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    total_size: u128,
    records: Vec<Record>,
}

#[derive(Deserialize)]
struct Record {
    #[serde(rename = "Id")]
    id: Id,
}

impl Answer {
    fn position(&self) -> Option<u128> {
        self.records.first().map(|record| record.id.position())
    }
}

/// Several probes for one API call. One whose answer cannot be read tells nothing.
async fn ask(cx: &Context, queries: &[String]) -> Result<Vec<Answer>> {
    let read = |body: &[u8]| {
        serde_json::from_slice(body).unwrap_or(Answer { total_size: 0, records: Vec::new() })
    };
    cx.client
        .query_many(queries, cx.api())
        .await?
        .into_iter()
        .map(|body| Ok(read(&body?)))
        .collect()
}
