use std::fmt;

use serde::{Deserialize, Serialize};

use super::restrictions::ObjectKind;
use super::{Reason, Table};
use crate::FieldType;
use crate::ast::{Expr, Sort};

/// One key of an ordering, with SQL's meaning: text by its bytes, nulls last unless asked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    /// A field name or a dotted parent path.
    pub column: String,
    /// Greatest first.
    pub descending: bool,
    /// Nulls before values.
    pub nulls_first: bool,
}

impl Order {
    /// Smallest first.
    pub fn asc(column: impl Into<String>) -> Self {
        Self { column: column.into(), descending: false, nulls_first: false }
    }

    /// Greatest first.
    pub fn desc(column: impl Into<String>) -> Self {
        Self { descending: true, ..Self::asc(column) }
    }

    /// Puts nulls before values.
    pub fn nulls_first(self) -> Self {
        Self { nulls_first: true, ..self }
    }

    /// Puts nulls after values, which is the default.
    pub fn nulls_last(self) -> Self {
        Self { nulls_first: false, ..self }
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = if self.descending { " DESC" } else { "" };
        let nulls = if self.nulls_first { " NULLS FIRST" } else { "" };
        write!(f, "{}{direction}{nulls}", self.column)
    }
}

impl Table {
    /// The `ORDER BY` that gives this order, or why there is none.
    pub fn sorts(&self, order: &[Order]) -> Result<Vec<Sort>, Reason> {
        let sort = |(index, key): (usize, &Order)| {
            let column = self.column(&key.column).map_err(|_| Reason::ComplexExpression)?;
            if matches!(self.kind, ObjectKind::Big | ObjectKind::Catalog) {
                return Err(Reason::RestrictedObject);
            }
            if !column.facts.sortable {
                return Err(Reason::NotSortable);
            }
            column.check_order()?;
            // Values that round to a tie are ordered by the next key, but Salesforce sees no tie.
            if column.field_type().is_rounded() && index + 1 < order.len() {
                return Err(Reason::Rounding);
            }
            let ignores_null_order =
                column.field_type() == FieldType::Reference || self.kind == ObjectKind::External;
            if ignores_null_order && column.is_nullable() && (key.descending || !key.nulls_first) {
                return Err(Reason::NullOrder);
            }
            Ok(Sort {
                expr: Expr::Field(column.path.clone()),
                descending: key.descending,
                nulls_first: column.is_nullable().then_some(key.nulls_first),
            })
        };
        order.iter().enumerate().map(sort).collect()
    }
}
