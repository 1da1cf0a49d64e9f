//! Divides a read between Salesforce and this process. It does no I/O.

use std::sync::Arc;

use sf_soql::ast::{Condition, Query};
use sf_soql::{MAX_QUERY_CHARS, Order, Predicate, Reason, Verdict};

use super::conditions::Conditions;
use super::source::Source;
use super::totals::Totals;
use super::window::Window;
use super::{Explain, Pushdown};
use crate::fetch::{PAGE_ROWS, Read, select_list};
use crate::{Error, ReadOptions, Result, Transport};

/// Room for the clauses around the select list and the filters.
const CLAUSE_CHARS: usize = 1000;

/// How much is sent. When Salesforce refuses a query, the next level is tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Everything,
    Filters,
    SimpleFilters,
    Nothing,
}

impl Level {
    pub(super) fn verdict(self, source: &Source, filter: &Predicate) -> Verdict {
        let is_simple = matches!(filter, Predicate::Compare(..) | Predicate::In(..))
            && filter.columns().all(|column| !column.contains('.'));
        match self.allows(source, if is_simple { Self::SimpleFilters } else { Self::Filters }) {
            Ok(()) => source.table.verdict(filter),
            Err(reason) => Verdict::Local(reason),
        }
    }

    /// Fails unless what is sent down to the level `last` is still sent at this one.
    pub(super) fn allows(self, source: &Source, last: Self) -> Result<(), Reason> {
        match source.request.options.pushdown {
            false => Err(Reason::Disabled),
            true if self > last => Err(Reason::Refused),
            true => Ok(()),
        }
    }
}

pub(crate) struct Steps {
    pub level: Level,
    /// Each with the test by which it claims its rows, if it is a slice.
    pub reads: Vec<(Read, Option<Predicate>)>,
    /// Whether the filters are evaluated on the rows.
    pub recheck: bool,
    /// Whether every row that is fetched passes them.
    pub exact: bool,
    /// The order, if it is applied locally.
    pub sort: Vec<Order>,
    pub limit: Option<u64>,
    /// The aggregates, if Salesforce computes them.
    pub totals: Option<Totals>,
    /// How many join keys are sent in slices, and the query without them.
    pub sliced_keys: Option<(usize, Query)>,
    pub explain: Arc<Explain>,
}

impl Steps {
    pub fn new(source: &Source, level: Level, send_keys: bool) -> Result<Self> {
        let request = &source.request;
        let select_chars: usize = source.leaves.keys().map(|name| name.len() + ", ".len()).sum();
        let mut conditions = Conditions::new(
            source,
            level,
            send_keys,
            MAX_QUERY_CHARS.saturating_sub(select_chars + CLAUSE_CHARS),
        );
        if request.limit == Some(0) {
            conditions.parts.clear();
        }
        let (exact, slices) = (conditions.are_exact(), conditions.parts.len());
        let window = Window::new(source, level, &conditions);
        let recheck = source.applies_filters() || window.local_limit.is_some() && !exact;
        let totals = Totals::new(source, level, exact, slices);
        let (transport, transport_reason) = transport(source, &window)?;
        let claimed = conditions.parts.iter().filter_map(|part| part.claim.as_ref()).take(1);
        let rechecked = source.filters.iter().chain(&source.keys).filter(|_| recheck);
        let needed = rechecked
            .chain(claimed)
            .flat_map(Predicate::columns)
            .chain(window.local_order.iter().map(|key| key.column.as_str()));
        let schema = source.fetch_schema(needed, transport != Transport::Bulk);
        let mut query =
            Query::new(select_list(&schema)?, source.object.clone()).and(conditions.shared);
        let sliced_keys = conditions.sliced_keys.map(|keys| (keys, query.clone()));
        query.order_by = window.sent_order.clone().unwrap_or_default();
        query.limit = window.sent_limit.unwrap_or_default();
        let read = |condition: Option<Condition>| Read {
            query: query.clone().and(condition),
            schema: schema.clone(),
            range: request.range,
            transport,
            divisible: source.table.has_id_ranges(),
            narrowed: conditions.narrow,
            may_stop_early: window.may_stop_early(source),
            lanes: 1,
        };
        let reads: Vec<_> =
            conditions.parts.into_iter().map(|part| (read(part.condition), part.claim)).collect();

        let pushed_totals = totals.as_ref().and_then(|totals| totals.as_ref().ok());
        let first = reads.first().map(|(read, _)| {
            pushed_totals.map_or_else(|| read.soql(), |totals| totals.query(read, read.range))
        });
        let explain = Explain {
            object: source.object.to_string(),
            condition: first
                .as_ref()
                .and_then(|query| query.filter.as_ref())
                .map(Condition::to_string)
                .unwrap_or_default(),
            soql: first.as_ref().map(Query::to_string).unwrap_or_default(),
            slices,
            transport: if pushed_totals.is_some() { Transport::Rest } else { transport },
            transport_reason: pushed_totals
                .map_or(transport_reason, |totals| totals.transport_reason(&request.options)),
            fields: source.projected.clone(),
            total_fields: source.total_fields,
            filters: conditions.explained,
            order: (!source.order.is_empty()).then(|| Pushdown::of(&window.sent_order)),
            limit: request.limit.map(|_| Pushdown::of(&window.sent_limit)),
            aggregate: totals.as_ref().map(Pushdown::of),
        };
        let (sort, limit, totals) =
            (window.local_order, window.local_limit, totals.and_then(Result::ok));
        Ok(Self {
            level,
            reads,
            recheck,
            exact,
            sort,
            limit,
            totals,
            sliced_keys,
            explain: Arc::new(explain),
        })
    }
}

fn transport(source: &Source, window: &Window) -> Result<(Transport, String)> {
    let ReadOptions { transport, bulk_threshold, auto_probe, .. } = source.request.options;
    let rest = |why: &str| Ok((Transport::Rest, format!("auto: {why}")));
    let small = bulk_threshold.max(PAGE_ROWS);
    match (transport, source.files.first()) {
        (Transport::Bulk, Some(file)) => Err(Error::Invalid(format!(
            "Bulk cannot read the base64 field {}; leave it out, or use the transport auto or rest",
            file.output.name()
        ))),
        (Transport::Rest | Transport::Bulk, _) => Ok((transport, "forced".into())),
        (Transport::Auto, Some(_)) => rest("a base64 field is selected"),
        _ if !auto_probe => rest("the size probe is off"),
        _ if window.is_sent_in_order() => rest("the rows must come in order"),
        _ if matches!(window.sent_limit, Ok(Some(limit)) if limit <= small) => {
            rest("the limit is small")
        }
        _ if !source.table.has_id_ranges() => rest("this kind of object is read over REST"),
        _ => Ok((
            Transport::Auto,
            format!("auto: REST unless there are more than {bulk_threshold} rows"),
        )),
    }
}
