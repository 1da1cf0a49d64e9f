//! `ORDER BY`.

use std::{
    cmp::Ordering,
    hash::{DefaultHasher, Hash, Hasher},
};

use sf_soql::ast::Sort;

use super::{
    column::{Column, Scope},
    key::Key,
    selection::Selection,
};
use crate::{Error, Kind, Org, Result, Switches, org::Table};

/// Which way one key sorts.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Direction {
    descending: bool,
    nulls_first: bool,
}

impl Direction {
    pub(super) fn of(sort: &Sort, column: &Column, switches: &Switches) -> Self {
        let usual = !sort.descending || switches.nulls_first_when_descending;
        // Salesforce ignores NULLS LAST on an optional lookup.
        let ignored = column.field.kind == Kind::Reference && column.field.nillable;
        Self {
            descending: sort.descending,
            nulls_first: ignored || sort.nulls_first.unwrap_or(usual),
        }
    }

    pub(super) fn compare(directions: &[Self], a: &[Key], b: &[Key]) -> Ordering {
        let mut each = directions.iter().zip(a.iter().zip(b)).map(|(direction, (a, b))| {
            let null = *a == Key::Null || *b == Key::Null;
            let reversed = if null { !direction.nulls_first } else { direction.descending };
            if reversed { b.cmp(a) } else { a.cmp(b) }
        });
        each.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

/// The sort keys of a query that returns rows.
pub(super) struct Order {
    columns: Vec<Column>,
    directions: Vec<Direction>,
}

impl Order {
    pub(super) fn bind(scope: Scope<'_>, sorts: &[Sort]) -> Result<Self> {
        let mut order = Self { columns: Vec::new(), directions: Vec::new() };
        for sort in sorts {
            let column = scope.column(&sort.expr)?.converted();
            if !column.field.sortable {
                let message =
                    format!("field '{}' can not be sorted in a query call", column.field.name);
                return Err(Error::invalid_field(message));
            }
            order.directions.push(Direction::of(sort, &column, &scope.org.switches));
            order.columns.push(column);
        }
        Ok(order)
    }

    /// Whether rows in Id order are already in this order.
    pub(super) fn is_natural(&self, switches: &Switches) -> bool {
        match self.columns.first().zip(self.directions.first()) {
            Some((column, direction)) => column.path == "Id" && !direction.descending,
            None => !switches.shuffle_rows,
        }
    }

    /// Sorts rows that are in Id order. Only the first `wanted` are sure to be right, or present.
    pub(super) fn sort(&self, org: &Org, table: &Table, rows: Selection, wanted: u64) -> Selection {
        if self.is_natural(&org.switches) {
            return rows;
        }
        let rises = |column: &Column| {
            table
                .generator
                .as_ref()
                .zip(column.own_slot())
                .is_some_and(|(rows, slot)| rows.rises(slot))
        };
        let one_way =
            self.directions.windows(2).all(|pair| pair[0].descending == pair[1].descending);
        let monotonic = !self.columns.is_empty() && one_way && self.columns.iter().all(rises);
        if monotonic && table.stored.is_empty() && !self.directions[0].descending {
            return rows;
        }
        let rows = if monotonic { rows.ends(wanted) } else { rows };
        let keyed = rows.places(0..rows.len()).filter_map(|place| {
            let row = place.row(table)?;
            let key = |column: &Column| {
                Key::sorted(&column.compared(org, row), &column.field, &org.switches)
            };
            let mut tiebreak = DefaultHasher::new();
            if org.switches.shuffle_rows {
                (place, rows.len()).hash(&mut tiebreak);
            }
            Some((self.columns.iter().map(key).collect::<Vec<_>>(), tiebreak.finish(), place))
        });
        let mut keyed: Vec<_> = keyed.collect();
        keyed.sort_by(|a, b| Direction::compare(&self.directions, &a.0, &b.0).then(a.1.cmp(&b.1)));
        keyed.into_iter().map(|(_, _, place)| place).collect()
    }
}
