//! Finds rows by the value of a key field, without a scan for each.

use std::collections::HashMap;

use crate::{
    Field, Kind, Org,
    org::{Id, Row, Value},
};

/// Indexes by table and slot. An entry may be out of date, so each hit is checked against its row.
#[derive(Default)]
pub(crate) struct Indexes {
    /// The revision of the org that has no change unknown to us.
    revision: u64,
    built: HashMap<(usize, usize), Index>,
}

struct Index {
    field: Field,
    ids: HashMap<String, Vec<Id>>,
}

impl Index {
    fn add(&mut self, row: Row<'_>) {
        let value = row.stored(self.field.slot);
        if !value.is_null() {
            let ids = self.ids.entry(spelled(&self.field, &value)).or_default();
            if !ids.contains(&row.id()) {
                ids.push(row.id());
            }
        }
    }
}

/// Only unique fields that are not case-sensitive ignore letter case.
pub(super) fn spelled(field: &Field, value: &Value) -> String {
    let folds =
        field.kind.is_text() && field.unique && !field.case_sensitive || field.kind == Kind::Email;
    if folds { value.to_text().to_lowercase() } else { value.to_text() }
}

impl Indexes {
    /// Starts afresh if anything but a save has changed the org since the last one.
    pub(super) fn follow(&mut self, org: &Org) {
        if org.revision > self.revision + 1 {
            self.built.clear();
        }
        self.revision = org.revision;
    }

    pub(crate) fn forget(&mut self) {
        self.built.clear();
    }

    /// The live rows with this value.
    pub(super) fn find(
        &mut self,
        org: &Org,
        table: usize,
        field: &Field,
        value: &Value,
    ) -> Vec<Id> {
        let rows = &org.tables[table];
        let index = self.built.entry((table, field.slot)).or_insert_with(|| {
            let mut index = Index { field: field.clone(), ids: HashMap::new() };
            let generated = (0..).map_while(|position| rows.generated_row(position));
            let stored = rows.stored.keys().filter_map(|id| rows.row(*id));
            generated.chain(stored).for_each(|row| index.add(row));
            index
        });
        let key = spelled(field, value);
        let still_holds =
            |row: Row<'_>| row.is_readable() && spelled(field, &row.stored(field.slot)) == key;
        let ids = index.ids.get(&key).into_iter().flatten();
        ids.copied().filter(|id| rows.row(*id).is_some_and(still_holds)).collect()
    }

    /// Takes in the values of a row that was just saved.
    pub(super) fn note(&mut self, org: &Org, table: usize, id: Id) {
        let Some(row) = org.tables[table].row(id) else { return };
        let own = self.built.iter_mut().filter(|((indexed, _), _)| *indexed == table);
        own.for_each(|(_, index)| index.add(row));
    }
}
