use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Id, Object, Value, generated::Generator};

/// Which queries see a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Visibility {
    /// All of them.
    Visible,
    /// None, as when sharing rules take it away. Nothing records the change.
    Hidden,
    /// Those that filter on an Id or a lookup with `=` or `IN`, as with other people's files.
    OnlyById,
}

/// Where a row is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Life {
    Live,
    Binned(DateTime<Utc>),
    Purged,
}

/// A row that is held in memory. It stands in for the generated row with its Id, if there is one.
#[derive(Clone, Debug)]
pub(crate) struct Stored {
    pub(crate) id: Id,
    /// By slot. Fields added since the row was last written are missing.
    pub(crate) values: Vec<Value>,
    pub(crate) life: Life,
    pub(crate) visibility: Visibility,
}

impl Stored {
    pub(crate) fn set(&mut self, slot: usize, value: Value) {
        if self.values.len() <= slot {
            self.values.resize(slot + 1, Value::Null);
        }
        self.values[slot] = value;
    }
}

/// An object and its rows.
#[derive(Clone)]
pub(crate) struct Table {
    pub(crate) object: Object,
    pub(crate) stored: BTreeMap<Id, Arc<Stored>>,
    pub(crate) generator: Option<Arc<Generator>>,
    pub(crate) deletions: Vec<(Id, DateTime<Utc>)>,
    pub(crate) schema_changed: DateTime<Utc>,
    pub(super) slots: usize,
    pub(super) last_serial: u64,
}

impl Table {
    pub(super) fn new(mut object: Object, now: DateTime<Utc>) -> Self {
        for (slot, field) in object.fields.iter_mut().enumerate() {
            field.slot = slot;
        }
        Self {
            slots: object.fields.len(),
            object,
            stored: BTreeMap::new(),
            generator: None,
            deletions: Vec::new(),
            schema_changed: now,
            last_serial: 0,
        }
    }

    /// The row with this Id, whether live, deleted or hidden.
    pub(crate) fn row(&self, id: Id) -> Option<Row<'_>> {
        let source = match self.stored.get(&id) {
            Some(stored) => Source::Stored(stored),
            None => {
                let generator = self.generator.as_deref()?;
                Source::Generated(generator, generator.index_of(id)?)
            }
        };
        Some(Row { table: self, source })
    }

    /// The row at an index of the generator, with any changes made to it since.
    pub(crate) fn generated_row(&self, index: u64) -> Option<Row<'_>> {
        let generator = self.generator.as_deref().filter(|generator| index < generator.rows)?;
        let changed =
            if self.stored.is_empty() { None } else { self.stored.get(&generator.id(index)) };
        let source = changed.map_or(Source::Generated(generator, index), |row| Source::Stored(row));
        Some(Row { table: self, source })
    }

    /// The row with this Id, brought into memory so that it can change.
    pub(super) fn row_mut(&mut self, id: Id) -> Option<&mut Stored> {
        if !self.stored.contains_key(&id) {
            let row = self.row(id)?;
            let values = (0..self.slots).map(|slot| row.stored(slot).into_owned()).collect();
            let stored = Stored { id, values, life: Life::Live, visibility: Visibility::Visible };
            self.stored.insert(id, Arc::new(stored));
        }
        self.stored.get_mut(&id).map(Arc::make_mut)
    }

    /// Sets a field of a row, if the object has that field.
    pub(super) fn set(&mut self, id: Id, field: &str, value: Value) {
        let slot = self.object.find(field).map(|field| field.slot);
        if let Some((slot, row)) = slot.zip(self.row_mut(id)) {
            row.set(slot, value);
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Stored(&'a Stored),
    Generated(&'a Generator, u64),
}

/// A row of a table, wherever its values come from.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(crate) table: &'a Table,
    pub(crate) source: Source<'a>,
}

impl<'a> Row<'a> {
    pub(crate) fn id(self) -> Id {
        match self.source {
            Source::Stored(stored) => stored.id,
            Source::Generated(generator, index) => generator.id(index),
        }
    }

    /// The value in a slot. [`Org::value`](super::Org::value) also computes formulas.
    pub(crate) fn stored(self, slot: usize) -> Cow<'a, Value> {
        match self.source {
            Source::Stored(stored) => {
                stored.values.get(slot).map(Cow::Borrowed).unwrap_or_default()
            }
            Source::Generated(generator, index) => generator.value(slot, index),
        }
    }

    pub(crate) fn life(self) -> Life {
        match self.source {
            Source::Stored(stored) => stored.life,
            Source::Generated(..) => Life::Live,
        }
    }

    pub(crate) fn visibility(self) -> Visibility {
        match self.source {
            Source::Stored(stored) => stored.visibility,
            Source::Generated(..) => Visibility::Visible,
        }
    }

    /// Whether someone who knows the Id can read the row.
    pub(crate) fn is_readable(self) -> bool {
        self.life() == Life::Live && self.visibility() != Visibility::Hidden
    }
}
