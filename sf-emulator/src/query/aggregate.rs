//! Aggregate functions, `GROUP BY` and `HAVING`.

use std::collections::{BTreeMap, HashSet};

use sf_soql::ast::{Expr, Function, Item, Query};

use super::{
    column::{Column, Scope},
    filter::{Filter, Operands},
    key::Key,
    order::Direction,
    selection::Selection,
};
use crate::{
    Error, Kind, Org, Result,
    org::{Table, Value},
};

const MAX_GROUPS: usize = 2000;

/// The result of an aggregate query.
pub(crate) struct Groups {
    pub(super) keys: Vec<String>,
    pub(crate) rows: Vec<Vec<Value>>,
}

/// A grouped column, or an aggregate of a column.
struct Term {
    function: Option<Function>,
    column: Column,
}

/// The terms of a query, the grouped ones first.
struct Terms<'a> {
    scope: Scope<'a>,
    terms: Vec<Term>,
}

pub(crate) fn is_aggregate(query: &Query) -> bool {
    let aggregated = |item: &Item| matches!(item, Item::Expr(expr, _) if expr.is_aggregate());
    !query.group_by.is_empty() || query.select.iter().any(aggregated)
}

pub(super) fn run(
    scope: Scope<'_>,
    table: &Table,
    query: &Query,
    rows: &Selection,
) -> Result<Groups> {
    let (org, switches) = (scope.org, &scope.org.switches);
    if query.group_by.is_empty() && query.limit.is_some() {
        return Err(Error::malformed(
            "Non-grouped query that uses overall aggregate functions cannot also use LIMIT",
        ));
    }
    let mut terms = Terms { scope, terms: Vec::new() };
    query.group_by.iter().try_for_each(|expr| terms.group_by(expr))?;
    let (keys, selected) = terms.select(&query.select)?;
    let having =
        query.having.as_ref().map(|having| Filter::bind(org, having, &mut terms)).transpose()?;
    let sorted =
        query.order_by.iter().map(|sort| terms.position(&sort.expr)).collect::<Result<Vec<_>>>()?;
    let terms = terms.terms;

    let mut groups = accumulate(org, table, &terms, query.group_by.len(), rows);
    if let Some(having) = having {
        groups.retain(|group| {
            having.holds(switches, &|at| Key::of(&group[*at], &terms[*at].column.field, switches))
        });
    }
    let directions = query.order_by.iter().zip(&sorted);
    let directions: Vec<_> =
        directions.map(|(sort, at)| Direction::of(sort, &terms[*at].column, switches)).collect();
    let sort_keys = |group: &[Value]| -> Vec<_> {
        sorted
            .iter()
            .map(|at| Key::sorted(&group[*at], &terms[*at].column.field, switches))
            .collect()
    };
    if switches.shuffle_rows {
        fastrand::Rng::with_seed(1).shuffle(&mut groups);
    }
    groups.sort_by(|a, b| Direction::compare(&directions, &sort_keys(a), &sort_keys(b)));
    let shown = groups
        .iter()
        .skip(query.offset.unwrap_or(0) as usize)
        .take(query.limit.unwrap_or(u64::MAX) as usize);
    let rows: Vec<_> =
        shown.map(|group| selected.iter().map(|at| group[*at].clone()).collect()).collect();
    if rows.len() > MAX_GROUPS {
        let message = "Aggregate query does not support queryMore(), use LIMIT to restrict the \
            results to a single batch";
        return Err(Error::bad_request("EXCEEDED_ID_LIMIT", message));
    }
    Ok(Groups { keys, rows })
}

/// The value of every term for each group.
fn accumulate(
    org: &Org,
    table: &Table,
    terms: &[Term],
    grouped: usize,
    rows: &Selection,
) -> Vec<Vec<Value>> {
    let fresh = || terms.iter().map(|_| Tally::default()).collect::<Vec<_>>();
    // Columns that rise with the Id have their extremes at the ends of runs, and no nulls.
    let at_ends =
        terms.iter().all(|term| match (&term.function, term.column.own_slot(), &table.generator) {
            (Some(Function::Count), _, _) => term.column.path == "Id",
            (Some(Function::Min | Function::Max), Some(slot), Some(generator)) => {
                generator.rises(slot)
            }
            _ => false,
        }) && org.switches.id_extremes_follow_order;
    let ends = at_ends.then(|| rows.ends(1));
    let mut groups = BTreeMap::new();
    if grouped == 0 {
        groups.insert(Vec::new(), fresh());
    }
    for row in ends.as_ref().unwrap_or(rows).rows(table) {
        let key = terms[..grouped]
            .iter()
            .map(|term| term.distinct_key(org, &term.column.value(org, row)));
        let tallies = groups.entry(key.collect::<Vec<_>>()).or_insert_with(fresh);
        for (term, tally) in terms.iter().zip(tallies) {
            tally.add(org, term, &term.column.value(org, row));
        }
    }
    let finish = |(term, mut tally): (&Term, Tally)| {
        if at_ends {
            tally.count = rows.len().cast_signed();
        }
        tally.finish(org, term)
    };
    groups.into_values().map(|tallies| terms.iter().zip(tallies).map(finish).collect()).collect()
}

impl Term {
    fn distinct_key(&self, org: &Org, value: &Value) -> Key {
        match value {
            Value::Text(text) if !org.switches.groups_merge_case => Key::Text(text.to_string()),
            _ => Key::of(value, &self.column.field, &org.switches),
        }
    }

    fn kind(&self) -> Kind {
        match (&self.function, self.column.kind()) {
            (Some(Function::Count | Function::CountDistinct), _)
            | (Some(Function::Sum), Kind::Int) => Kind::Long,
            (Some(Function::Avg), _) => Kind::Double,
            (_, kind) => kind,
        }
    }
}

#[derive(Default)]
struct Tally {
    count: i64,
    whole_sum: i64,
    sum: f64,
    chosen: Option<(Key, Value)>,
    distinct: HashSet<Key>,
}

impl Tally {
    fn add(&mut self, org: &Org, term: &Term, value: &Value) {
        if value.is_null() {
            return;
        }
        self.count += 1;
        match &term.function {
            None if self.chosen.is_none() => self.chosen = Some((Key::Null, value.clone())),
            Some(Function::CountDistinct) => {
                self.distinct.extend([term.distinct_key(org, value)]);
            }
            Some(Function::Sum | Function::Avg) => {
                self.sum += value.as_f64().unwrap_or(0.0);
                if let Value::Int(number) = value {
                    self.whole_sum = self.whole_sum.saturating_add(*number);
                }
            }
            Some(function @ (Function::Min | Function::Max)) => {
                let key = match value {
                    Value::Id(id) if !org.switches.id_extremes_follow_order => {
                        Key::Text(id.as_str().to_uppercase())
                    }
                    _ => Key::sorted(value, &term.column.field, &org.switches),
                };
                let beats =
                    |best: &Key| if *function == Function::Min { key < *best } else { key > *best };
                if self.chosen.as_ref().is_none_or(|(best, _)| beats(best)) {
                    self.chosen = Some((key, value.clone()));
                }
            }
            _ => {}
        }
    }

    fn finish(self, org: &Org, term: &Term) -> Value {
        match term.function {
            Some(Function::Count) => Value::Int(self.count),
            Some(Function::CountDistinct) => Value::Int(self.distinct.len() as i64),
            Some(Function::Sum) if self.count > 0 || !org.switches.empty_sum_is_null => {
                match term.kind() {
                    Kind::Long => Value::Int(self.whole_sum),
                    _ => Value::Number(self.sum),
                }
            }
            Some(Function::Avg) if self.count > 0 => {
                Value::Number((self.sum / self.count as f64 * 100.0).round() / 100.0)
            }
            _ => self.chosen.map(|(_, value)| value).unwrap_or_default(),
        }
    }
}

impl Terms<'_> {
    fn group_by(&mut self, expr: &Expr) -> Result<()> {
        let column = self.scope.column(expr)?;
        if !column.field.groupable && !column.is_date_function() {
            return Err(Error::invalid_field(format!(
                "field '{}' can not be grouped in a query call",
                column.field.name
            )));
        }
        self.terms.push(Term { function: None, column });
        Ok(())
    }

    /// The key and the term of each selected item.
    fn select(&mut self, items: &[Item]) -> Result<(Vec<String>, Vec<usize>)> {
        let (mut keys, mut positions, mut unnamed) = (Vec::<String>::new(), Vec::new(), 0..);
        for item in items {
            let Item::Expr(expr, alias) = item else {
                return Err(Error::malformed(
                    "only fields and functions can be selected in an aggregate query",
                ));
            };
            let position = self.position(expr)?;
            let column = &self.terms[position].column;
            let key = match (alias, expr) {
                (Some(alias), _) => alias.to_string(),
                (None, Expr::Field(_)) if self.scope.org.switches.group_keys_keep_path => {
                    column.path.clone()
                }
                (None, Expr::Field(_)) => column.field.name.clone(),
                (None, _) => format!("expr{}", unnamed.next().unwrap_or(0)),
            };
            if keys.iter().any(|taken| taken.eq_ignore_ascii_case(&key)) {
                return Err(Error::malformed(format!("duplicate alias: {key}")));
            }
            keys.push(key);
            positions.push(position);
        }
        Ok((keys, positions))
    }

    fn position(&mut self, expr: &Expr) -> Result<usize> {
        let (function, column) = match expr {
            Expr::Call(function, arguments) if expr.is_aggregate() => match arguments.as_slice() {
                [argument] => (function, self.scope.column(argument)?.converted()),
                _ => return Err(Error::malformed(format!("{expr} is not allowed here"))),
            },
            _ => {
                let path = self.scope.column(expr)?.path;
                let grouped = self
                    .terms
                    .iter()
                    .position(|term| term.function.is_none() && term.column.path == path);
                return grouped.ok_or_else(|| {
                    Error::malformed(format!("Field must be grouped or aggregated: {path}"))
                });
            }
        };
        let arithmetic = matches!(function, Function::Sum | Function::Avg);
        if !column.field.aggregatable || arithmetic && !column.kind().is_number() {
            let message = format!(
                "field {} does not support aggregate operator {}",
                column.field.name,
                function.name()
            );
            return Err(Error::malformed(message));
        }
        self.terms.push(Term { function: Some(function.clone()), column });
        Ok(self.terms.len() - 1)
    }
}

impl Operands<usize> for Terms<'_> {
    fn operand(&mut self, expr: &Expr, _converted: bool) -> Result<(usize, Column, Kind)> {
        let position = self.position(expr)?;
        let term = &self.terms[position];
        Ok((position, term.column.clone(), term.kind()))
    }

    fn semi_join(&mut self, _: &Column, _: &Query) -> Result<HashSet<Key>> {
        Err(Error::malformed("Semi join sub-selects are not allowed in HAVING"))
    }
}
