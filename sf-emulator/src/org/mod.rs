//! The org's schema and data.

mod field;
mod formula;
mod generated;
mod id;
mod object;
mod report;
mod rows;
mod sample;
mod save;
mod schema;
mod table;
mod value;

use std::{borrow::Cow, sync::Arc};

use chrono::{DateTime, Utc};

pub use field::{Field, Kind};
pub use formula::Formula;
pub(crate) use generated::Generator;
pub use generated::{Generated, IdLayout};
pub(crate) use id::{HOME_INSTANCE, Id};
pub use object::Object;
pub use report::{Report, ReportColumn, ReportFilter};
pub use save::{AssignmentRule, ValidationRule};
pub(crate) use save::{Indexes, Operation, Record, Refusal, Saved, Target, Verdict, Write};
pub use table::Visibility;
pub(crate) use table::{Life, Row, Source, Table};
pub use value::blob;
pub(crate) use value::{Dialect, Value, rest_datetime};

use crate::{Error, Result, Switches};

/// Objects and their rows. A clone is a snapshot, and costs little.
///
/// Changes made here are the admin's: they may set any field, `Id` and the audit stamps
/// included, and no validation rule applies.
#[derive(Clone)]
pub struct Org {
    /// Never shrinks, so a position in it names a table for good.
    pub(crate) tables: Arc<Vec<Arc<Table>>>,
    pub(crate) reports: Arc<Vec<(Id, Report)>>,
    pub(crate) switches: Arc<Switches>,
    /// The time of this snapshot, which changes are stamped with.
    pub(crate) now: DateTime<Utc>,
    /// Rises with every change.
    pub(crate) revision: u64,
}

impl Org {
    /// An org without objects. Rows added before it is served are stamped 2024-01-01.
    pub fn empty() -> Self {
        Self {
            tables: Arc::default(),
            reports: Arc::default(),
            switches: Arc::default(),
            now: DateTime::from_timestamp(1_704_067_200, 0).unwrap_or_default(),
            revision: 0,
        }
    }

    /// The definition of an object.
    pub fn object(&self, name: &str) -> Result<&Object> {
        Ok(&self.table(name)?.object)
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize> {
        let named = |table: &Arc<Table>| table.object.name.eq_ignore_ascii_case(name);
        self.tables.iter().position(named).ok_or_else(|| {
            let message = format!(
                "sObject type '{name}' is not supported. If you are attempting to use a custom \
                 object, be sure to append the '__c' after the entity name. Please reference your \
                 WSDL or the describe call for the appropriate names."
            );
            Error::bad_request("INVALID_TYPE", message)
        })
    }

    pub(crate) fn table(&self, name: &str) -> Result<&Table> {
        Ok(&self.tables[self.position(name)?])
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Table> {
        self.table(name).ok()
    }

    fn table_mut(&mut self, position: usize) -> &mut Table {
        Arc::make_mut(&mut Arc::make_mut(&mut self.tables)[position])
    }

    /// The position of the table that holds this Id, and the row, whether live, deleted or hidden.
    pub(crate) fn locate(&self, id: Id) -> Option<(usize, Row<'_>)> {
        let tables = self.tables.iter().enumerate();
        tables
            .filter(|(_, table)| table.object.key_prefix.as_bytes() == id.prefix())
            .find_map(|(position, table)| Some((position, table.row(id)?)))
    }

    /// The row that a lookup points at, if the user can see it.
    pub(crate) fn parent(&self, row: Row<'_>, lookup: &Field) -> Option<Row<'_>> {
        let (_, parent) = self.locate(row.stored(lookup.slot).as_id()?)?;
        parent.is_readable().then_some(parent)
    }

    /// The lookups that point at an object, each with the position of its table.
    pub(crate) fn lookups_to(&self, object: &str) -> impl Iterator<Item = (usize, &Field)> {
        self.tables.iter().enumerate().flat_map(move |(position, table)| {
            let fields = table.object.fields.iter();
            fields
                .filter(move |field| field.reference_to.iter().any(|target| target == object))
                .map(move |field| (position, field))
        })
    }

    /// What a read of this field shows.
    pub(crate) fn value<'a>(&self, row: Row<'a>, field: &Field) -> Cow<'a, Value> {
        if let Some(formula) = &field.formula {
            return Cow::Owned(formula.evaluate(self, row, 0));
        }
        if field.kind.is_compound() {
            let parts = row.table.object.components(field);
            let parts: serde_json::Map<_, _> =
                parts.map(|(key, part)| (key, row.stored(part.slot).to_json())).collect();
            let empty = parts.values().all(serde_json::Value::is_null);
            return Cow::Owned(if empty {
                Value::Null
            } else {
                Value::Compound(Arc::new(parts.into()))
            });
        }
        match row.stored(field.slot) {
            value if field.kind == Kind::Boolean && value.is_null() => {
                Cow::Owned(Value::Bool(false))
            }
            value => value,
        }
    }
}
