//! Finds the rows that a filter matches, without visiting generated rows that it need not.

use std::ops::Range;

use sf_soql::ast::Op;

use super::{
    column::Column,
    filter::{Filter, Test},
    key::Key,
    selection::{Place, Selection},
};
use crate::{
    Kind, Org, Visibility,
    org::{Generator, Life, Row, Source, Table, Value},
};

pub(super) struct Scan<'a> {
    pub(super) org: &'a Org,
    pub(super) table: &'a Table,
    pub(super) filter: &'a Filter<Column>,
    /// Deleted and archived rows count too.
    pub(super) all_rows: bool,
    /// The filter names rows by Id, which shows some that are otherwise hidden.
    pub(super) by_id: bool,
}

impl Scan<'_> {
    /// The matching rows in Id order: all of them, or at least `enough`.
    pub(super) fn run(&self, enough: u64) -> Selection {
        if let Some(keys) = self.listed_ids() {
            let mut ids: Vec<_> = keys
                .into_iter()
                .filter_map(|key| if let Key::Id(id) = key { Some(*id) } else { None })
                .collect();
            ids.sort_unstable();
            ids.retain(|id| self.table.row(*id).is_some_and(|row| self.keeps(row)));
            return ids.into_iter().map(Place::Stored).collect();
        }
        let generator = self.table.generator.as_deref();
        let (mut pending, exact) =
            generator.map_or((0..0, true), |rows| self.candidates(rows, self.filter));
        let mut selection = Selection::default();
        let take = |selection: &mut Selection, indexes: Range<u64>| match generator {
            Some(generator) if !exact => {
                for index in indexes {
                    if selection.len() >= enough {
                        break;
                    }
                    let row =
                        Row { table: self.table, source: Source::Generated(generator, index) };
                    selection.push(Place::Generated(index), self.matches(row).into());
                }
            }
            _ => selection
                .push(Place::Generated(indexes.start), indexes.end.saturating_sub(indexes.start)),
        };
        for stored in self.table.stored.values() {
            if let Some(generator) = generator.filter(|_| !pending.is_empty()) {
                let index = generator.first_where(|index| generator.id(index) >= stored.id);
                take(&mut selection, pending.start..index.min(pending.end));
                pending.start =
                    pending.start.max(index + u64::from(generator.id(index) == stored.id));
            }
            let row = Row { table: self.table, source: Source::Stored(stored) };
            if selection.len() < enough && self.keeps(row) {
                selection.push(Place::Stored(stored.id), 1);
            }
        }
        take(&mut selection, pending);
        selection
    }

    fn listed_ids(&self) -> Option<Vec<&Key>> {
        self.filter.conjuncts().into_iter().find_map(|conjunct| match conjunct {
            Filter::Test(column, test)
                if column.field.kind == Kind::Id && column.hops.is_empty() =>
            {
                match test {
                    Test::In(keys) => Some(keys.iter().collect()),
                    Test::Compare(Op::Eq, key) => Some(vec![key]),
                    _ => None,
                }
            }
            _ => None,
        })
    }

    fn keeps(&self, row: Row<'_>) -> bool {
        let archived = || {
            let field = self.table.object.find("IsArchived");
            field.is_some_and(|field| *row.stored(field.slot) == Value::Bool(true))
        };
        let listed = match row.life() {
            Life::Live => self.all_rows || !archived(),
            Life::Binned(_) => self.all_rows,
            Life::Purged => false,
        };
        let visible = match row.visibility() {
            Visibility::Visible => true,
            Visibility::OnlyById => self.by_id,
            Visibility::Hidden => false,
        };
        listed && visible && self.matches(row)
    }

    fn matches(&self, row: Row<'_>) -> bool {
        let switches = &self.org.switches;
        let key_of =
            |column: &Column| Key::of(&column.compared(self.org, row), &column.field, switches);
        self.filter.holds(switches, &key_of)
    }

    /// The indexes outside which no generated row matches, and whether all within do.
    fn candidates(&self, generator: &Generator, filter: &Filter<Column>) -> (Range<u64>, bool) {
        let all = 0..generator.rows;
        let narrow = |part| self.candidates(generator, part);
        match filter {
            Filter::All(parts) => {
                parts.iter().map(narrow).fold((all, true), |(a, a_exact), (b, b_exact)| {
                    (a.start.max(b.start)..a.end.min(b.end), a_exact && b_exact)
                })
            }
            Filter::Any(parts) => {
                let parts = parts.iter().map(narrow).filter(|(range, _)| !range.is_empty());
                let hull = parts.reduce(|(a, a_exact), (b, b_exact)| {
                    let touching = a.start <= b.end && b.start <= a.end;
                    (a.start.min(b.start)..a.end.max(b.end), a_exact && b_exact && touching)
                });
                hull.unwrap_or((0..0, true))
            }
            Filter::Test(column, Test::Compare(op, bound)) if column.path == "IsDeleted" => {
                let matches_live = (*bound == Key::at(0)) == (*op == Op::Eq);
                (if matches_live { all } else { 0..0 }, true)
            }
            Filter::Test(column, Test::Compare(op, bound)) => {
                let Some(slot) = column.own_slot().filter(|slot| generator.rises(*slot)) else {
                    return (all, false);
                };
                let key = |index| {
                    Key::of(&generator.value(slot, index), &column.field, &self.org.switches)
                };
                let first_equal = generator.first_where(|index| key(index) >= *bound);
                let first_above = generator.first_where(|index| key(index) > *bound);
                match op {
                    Op::Eq => (first_equal..first_above, true),
                    Op::Ne => (all, first_equal == first_above),
                    Op::Lt => (0..first_equal, true),
                    Op::Le => (0..first_above, true),
                    Op::Gt => (first_above..all.end, true),
                    Op::Ge => (first_equal..all.end, true),
                }
            }
            _ => (all, false),
        }
    }
}
