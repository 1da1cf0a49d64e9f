//! Decides what Salesforce may evaluate without changing the answer.

mod aggregate;
mod bind;
mod filter;
mod order;
mod ordered;
mod reason;
mod restrictions;
mod text;

use std::collections::{HashMap, HashSet};

pub use aggregate::Aggregate;
pub use filter::Verdict;
pub use order::Order;
pub use reason::Reason;
use restrictions::ObjectKind;

use crate::{Error, FieldFacts, FieldType, Path};

/// An object as the planner sees it: the columns that one query uses.
#[derive(Debug, Clone)]
pub struct Table {
    object: String,
    kind: ObjectKind,
    columns: HashMap<String, Column>,
}

/// A field of the object or of one of its parents.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    /// The path in the describe's spelling.
    pub path: Path,
    /// What the describe says of the field.
    pub facts: FieldFacts,
    /// How many decimals a read keeps of a currency or percent value.
    pub read_scale: u8,
    /// Whether the field's object has `CurrencyIsoCode`.
    pub multi_currency: bool,
}

impl Table {
    /// An object with no columns yet. Its name tells which special rules apply.
    pub fn new(object: &str) -> Self {
        Self { object: object.to_owned(), kind: ObjectKind::of(object), columns: HashMap::new() }
    }

    /// Makes a column known by its path.
    pub fn add(&mut self, column: Column) {
        self.add_as(column.path.clone().as_str(), column);
    }

    /// Makes a column known by another name.
    pub fn add_as(&mut self, name: &str, mut column: Column) {
        // Making a custom field required leaves it empty in the rows that were already there.
        column.facts.nillable |= column.path.as_str().ends_with("__c")
            && column.field_type() != FieldType::Boolean
            && self.kind != ObjectKind::Big;
        self.columns.insert(name.to_ascii_lowercase(), column);
    }

    /// The column of this name, in any letter case.
    pub fn column(&self, name: &str) -> Result<&Column, Error> {
        self.columns.get(&name.to_ascii_lowercase()).ok_or_else(|| Error::UnknownColumn {
            object: self.object.clone(),
            column: name.to_owned(),
        })
    }

    /// Whether Salesforce heeds a `LIMIT` on this object.
    pub fn honours_limit(&self) -> bool {
        self.kind != ObjectKind::Catalog
    }

    /// Whether `Id` is unique here, and can be ordered and cut into ranges.
    pub fn has_id_ranges(&self) -> bool {
        self.kind == ObjectKind::Ordinary
            && self.column("Id").is_ok_and(|id| id.facts.filterable && id.facts.sortable)
    }
}

impl Column {
    /// A column of a single-currency object, read with six decimals.
    pub fn new(path: Path, facts: FieldFacts) -> Self {
        Self { path, read_scale: facts.scale.max(6), facts, multi_currency: false }
    }

    fn field_type(&self) -> FieldType {
        self.facts.field_type
    }

    fn is_of_parent(&self) -> bool {
        self.path.as_str().contains('.')
    }

    fn is_nullable(&self) -> bool {
        self.facts.nillable || self.is_of_parent()
    }

    /// The values of a restricted picklist, if SOQL tells them all apart.
    fn distinct_picklist_values(&self) -> Option<&[String]> {
        let values = self.facts.restricted_values.as_deref()?;
        let folded: HashSet<_> =
            values.iter().map(|value| value.to_uppercase().to_lowercase()).collect();
        let distinct = !values.is_empty() && folded.len() == values.len();
        (distinct && self.field_type() == FieldType::Picklist).then_some(values)
    }

    /// Fails if SOQL might order the values differently from SQL.
    fn check_order(&self) -> Result<(), Reason> {
        use FieldType::*;
        match self.field_type() {
            _ if self.facts.encrypted => Err(Reason::Encrypted),
            _ if self.facts.calculated => Err(Reason::Formula),
            Currency if self.multi_currency => Err(Reason::MultiCurrency),
            Boolean if self.is_of_parent() => Err(Reason::AbsentParent),
            Id | Reference | Boolean | Int | Long | Double | Currency | Percent => Ok(()),
            Date | DateTime | Time => Ok(()),
            _ => Err(Reason::Collation),
        }
    }
}
