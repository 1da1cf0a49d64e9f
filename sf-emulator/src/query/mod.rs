//! Evaluates SOQL as Salesforce does, and refuses what it refuses.

mod aggregate;
mod column;
mod filter;
mod key;
mod literal;
mod order;
mod render;
mod scan;
mod selection;
mod shape;
mod source;

use std::{ops::Range, sync::Arc};

use serde_json::Value as Json;
use sf_soql::ast::{Expr, Function, Item, Query};

pub(crate) use aggregate::{Groups, is_aggregate};
pub(crate) use column::{Column, NAME_OBJECT};
pub(crate) use render::{CsvWriter, JsonWriter};

use self::{column::Scope, order::Order, selection::Selection, shape::Shape};
use crate::{
    Error, Org, Result, Visibility,
    org::{Id, Life, Row},
};

const MAX_OFFSET: u64 = 2000;

/// What a query returns.
pub(crate) enum Answer {
    Count(u64),
    Groups(Groups),
    Rows(Rows),
}

/// The rows that a query found, and what to show of each.
#[derive(Clone)]
pub(crate) struct Rows {
    pub(crate) table: usize,
    pub(crate) shape: Arc<Shape>,
    pub(crate) selection: Arc<Selection>,
    all_rows: bool,
}

impl Rows {
    /// The rows at these offsets as `org` has them, without those that have gone since.
    pub(crate) fn current<'a>(
        &'a self,
        org: &'a Org,
        offsets: Range<u64>,
    ) -> impl Iterator<Item = Row<'a>> {
        let table = &org.tables[self.table];
        self.selection.places(offsets).filter_map(|place| place.row(table)).filter(|row| {
            let listed = row.life() == Life::Live || self.all_rows && row.life() != Life::Purged;
            listed && row.visibility() != Visibility::Hidden
        })
    }
}

pub(crate) fn parse(soql: &str) -> Result<Query> {
    sf_soql::parse(soql).map_err(|error| Error::malformed(error.to_string()))
}

/// Runs a query. `all_rows` includes deleted and archived rows, and it times out beyond `patience`
/// rows.
pub(crate) fn run(
    org: &Org,
    query: &Query,
    all_rows: bool,
    patience: Option<u64>,
) -> Result<Answer> {
    let position = org.position(query.from.as_str())?;
    let table = &org.tables[position];
    let scope = Scope {
        org,
        object: &table.object,
        alias: query.alias.as_ref().map(|alias| alias.as_str()),
    };
    scope.check_access(query.filter.as_ref())?;
    let offset = query.offset.unwrap_or(0);
    if offset > MAX_OFFSET {
        return Err(Error::bad_request(
            "NUMBER_OUTSIDE_VALID_RANGE",
            "Maximum SOQL offset allowed is 2000",
        ));
    }
    let wanted = query.limit.unwrap_or(u64::MAX).saturating_add(offset);
    let matching = |enough: u64, read: u64| {
        let rows = scope.matching(query.filter.as_ref(), all_rows, enough)?;
        let too_many = patience.is_some_and(|most| rows.len().min(read) > most);
        if too_many { Err(Error::query_timeout()) } else { Ok(rows) }
    };
    if !is_aggregate(query) {
        let shape = Arc::new(Shape::bind(scope, query, all_rows, 0)?);
        let order = Order::bind(scope, &query.order_by)?;
        let rows =
            matching(if order.is_natural(&org.switches) { wanted } else { u64::MAX }, wanted)?;
        let selection = Arc::new(order.sort(org, table, rows, wanted).slice(offset..wanted));
        return Ok(Answer::Rows(Rows { table: position, shape, selection, all_rows }));
    }
    if !table.object.aggregates {
        return Err(Error::malformed(format!(
            "{} does not support aggregate functions",
            table.object.name
        )));
    }
    match query.select.as_slice() {
        [Item::Expr(Expr::Call(Function::Count, arguments), None)] if arguments.is_empty() => {
            if !query.order_by.is_empty() || !query.group_by.is_empty() {
                return Err(Error::malformed("COUNT() can not be used with ORDER BY or GROUP BY"));
            }
            Ok(Answer::Count(matching(wanted, wanted)?.len().min(wanted).saturating_sub(offset)))
        }
        _ => {
            Ok(Answer::Groups(aggregate::run(scope, table, query, &matching(u64::MAX, u64::MAX)?)?))
        }
    }
}

/// Runs a query that must return rows.
pub(crate) fn rows(org: &Org, soql: &str) -> Result<Rows> {
    match run(org, &parse(soql)?, false, None)? {
        Answer::Rows(rows) => Ok(rows),
        _ => Err(Error::malformed("expected a query that returns rows")),
    }
}

/// The column at a field path of an object.
pub(crate) fn column(org: &Org, object: &str, path: &str) -> Result<Column> {
    let path = path.parse().map_err(|error: sf_soql::Error| Error::malformed(error.to_string()))?;
    Scope { org, object: org.object(object)?, alias: None }.path(&path)
}

pub(crate) fn matching_ids(org: &Org, object: &str, condition: &str) -> Result<Vec<Id>> {
    let rows = rows(org, &format!("SELECT Id FROM {object} WHERE {condition}"))?;
    Ok(rows.current(org, 0..u64::MAX).map(Row::id).collect())
}

impl Org {
    /// All records of a SOQL query, as REST shows them but without paging. `COUNT()` gives one
    /// record, `{"count": n}`.
    pub fn query(&self, soql: &str) -> Result<Vec<Json>> {
        self.records(soql, false)
    }

    /// The same, with deleted and archived rows.
    pub fn query_all(&self, soql: &str) -> Result<Vec<Json>> {
        self.records(soql, true)
    }

    fn records(&self, soql: &str, all_rows: bool) -> Result<Vec<Json>> {
        let base = "/services/data/v66.0";
        let writer =
            JsonWriter { org: self, base, child_page: u64::MAX, open_cursor: &|_| String::new() };
        let mut page = Vec::new();
        match run(self, &parse(soql)?, all_rows, None)? {
            Answer::Count(count) => return Ok(vec![serde_json::json!({ "count": count })]),
            Answer::Groups(groups) => writer.groups(&groups, &mut page),
            Answer::Rows(rows) => writer.page(&rows, 0..u64::MAX, "", &mut page),
        }
        match serde_json::from_slice::<Json>(&page)?["records"].take() {
            Json::Array(records) => Ok(records),
            _ => Ok(Vec::new()),
        }
    }
}
