//! `FROM` and `WHERE`: which rows a query covers, and which filters Salesforce refuses.

use std::collections::HashSet;

use sf_soql::ast::{Condition, Expr, Item, Literal, Op, Query};

use super::{
    column::{Column, Scope},
    filter::{Filter, Operands, leaves, too_complicated},
    key::Key,
    scan::Scan,
    selection::Selection,
};
use crate::{Error, Kind, Result};

impl Scope<'_> {
    /// The rows that pass a condition, in Id order: all of them, or at least `enough`.
    pub(super) fn matching(
        mut self,
        condition: Option<&Condition>,
        all_rows: bool,
        enough: u64,
    ) -> Result<Selection> {
        let filter = match condition {
            Some(condition) => self.filter(condition)?,
            None => Filter::All(Vec::new()),
        };
        let by_id = self.pinned(condition).iter().any(|column| column.field.kind.is_id());
        let table = self.org.table(&self.object.name)?;
        Ok(Scan { org: self.org, table, filter: &filter, all_rows, by_id }.run(enough))
    }

    /// Refuses objects that cannot be queried, or not without a certain filter.
    pub(super) fn check_access(self, condition: Option<&Condition>) -> Result<()> {
        let (name, required) = (&self.object.name, &self.object.required_filter);
        if !self.object.queryable {
            let message = format!("entity type {name} does not support query");
            return Err(Error::bad_request("INVALID_TYPE_FOR_OPERATION", message));
        }
        if required.is_empty()
            || self.pinned(condition).iter().any(|column| required.contains(&column.path))
        {
            return Ok(());
        }
        Err(Error::malformed(format!(
            "Implementation restriction: {name} requires a filter by a single Id on {} using the \
             equals operator or multiple Id's using the IN operator.",
            required.join(" or ")
        )))
    }

    /// The columns that a condition ties to listed values.
    fn pinned(self, condition: Option<&Condition>) -> Vec<Column> {
        let pins = |leaf: &Condition| match leaf {
            Condition::Compare { op, value, .. } => *op == Op::Eq && *value != Literal::Null,
            Condition::In { negated, .. } | Condition::InQuery { negated, .. } => !negated,
            _ => false,
        };
        let leaves = condition.into_iter().flat_map(|condition| leaves(condition, false));
        let pinning = leaves.filter(|(leaf, _, nested)| !nested && pins(leaf));
        pinning.filter_map(|(_, expr, _)| self.column(expr).ok()).collect()
    }

    fn filter(&mut self, condition: &Condition) -> Result<Filter<Column>> {
        let leaves = leaves(condition, false);
        if self.org.switches.max_conditions.is_some_and(|most| leaves.len() > most) {
            return Err(too_complicated());
        }
        let joins: Vec<_> =
            leaves.iter().filter(|leaf| matches!(leaf.0, Condition::InQuery { .. })).collect();
        if joins.len() > 2 {
            return Err(Error::malformed("Maximum 2 semi join sub-selects are allowed"));
        }
        if joins.iter().any(|(_, _, nested)| *nested) {
            return Err(Error::malformed(
                "Semi join sub-selects are only allowed at the top level WHERE expressions and \
                 not in nested WHERE expressions.",
            ));
        }
        if !self.object.disjunctions && joins_fields_with_or(condition) {
            return Err(Error::malformed("Disjunctions not supported"));
        }
        Filter::bind(self.org, condition, self)
    }
}

fn joins_fields_with_or(condition: &Condition) -> bool {
    match condition {
        Condition::Or(_) => leaves(condition, false).windows(2).any(|pair| pair[0].1 != pair[1].1),
        Condition::And(parts) => parts.iter().any(joins_fields_with_or),
        Condition::Not(inner) => joins_fields_with_or(inner),
        _ => false,
    }
}

impl Operands<Column> for Scope<'_> {
    fn operand(&mut self, expr: &Expr, converted: bool) -> Result<(Column, Column, Kind)> {
        let column = self.column(expr)?;
        if !column.field.filterable || column.field.kind.is_compound() {
            let message =
                format!("field '{}' can not be filtered in a query call", column.field.name);
            return Err(Error::invalid_field(message));
        }
        let column = if converted { column.converted() } else { column };
        Ok((column.clone(), column.clone(), column.kind()))
    }

    fn semi_join(&mut self, column: &Column, query: &Query) -> Result<HashSet<Key>> {
        let table = self.org.table(query.from.as_str())?;
        let alias = query.alias.as_ref().map(|alias| alias.as_str());
        let inner = Scope { org: self.org, object: &table.object, alias };
        let selected = match query.select.as_slice() {
            [Item::Expr(Expr::Field(path), None)] => inner.path(path)?,
            _ => return Err(Error::malformed("The inner select must have exactly one field")),
        };
        if [column, &selected].iter().any(|side| !side.field.kind.is_id() || !side.hops.is_empty())
        {
            return Err(Error::invalid_field(
                "The operands of a semi join must be Id or reference fields of their own objects",
            ));
        }
        if inner.object.name == self.object.name {
            return Err(Error::malformed(
                "The inner and outer selects should not be on the same object type",
            ));
        }
        let mut leaves = query.filter.iter().flat_map(|condition| leaves(condition, false));
        if leaves.any(|(leaf, _, _)| matches!(leaf, Condition::InQuery { .. })) {
            return Err(Error::malformed("Nesting of semi join sub-selects is not supported"));
        }
        if query.limit.is_some() || !query.order_by.is_empty() {
            return Err(Error::malformed(
                "LIMIT and ORDER BY are not allowed in a semi join sub-select",
            ));
        }
        inner.check_access(query.filter.as_ref())?;
        let rows = inner.matching(query.filter.as_ref(), false, u64::MAX)?;
        Ok(rows
            .rows(table)
            .filter_map(|row| selected.value(self.org, row).as_id())
            .map(Key::Id)
            .collect())
    }
}
