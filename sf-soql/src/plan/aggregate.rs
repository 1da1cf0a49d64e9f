use std::fmt;

use serde::{Deserialize, Serialize};

use super::restrictions::ObjectKind;
use super::{Column, Reason, Table};
use crate::ast::{Expr, Function};
use crate::{FieldType, Path};

/// An aggregate with SQL's meaning. All but `CountAll` skip nulls.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aggregate {
    /// `count(*)`.
    CountAll,
    /// `count(column)`.
    Count(String),
    /// `count(DISTINCT column)`.
    CountDistinct(String),
    /// `min(column)`.
    Min(String),
    /// `max(column)`.
    Max(String),
    /// `sum(column)`, of a number.
    Sum(String),
}

impl Aggregate {
    /// The column that is aggregated.
    pub fn column(&self) -> Option<&str> {
        match self {
            Self::CountAll => None,
            Self::Count(column)
            | Self::CountDistinct(column)
            | Self::Min(column)
            | Self::Max(column)
            | Self::Sum(column) => Some(column),
        }
    }
}

impl fmt::Display for Aggregate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CountAll => f.write_str("count(*)"),
            Self::Count(column) => write!(f, "count({column})"),
            Self::CountDistinct(column) => write!(f, "count(DISTINCT {column})"),
            Self::Min(column) => write!(f, "min({column})"),
            Self::Max(column) => write!(f, "max({column})"),
            Self::Sum(column) => write!(f, "sum({column})"),
        }
    }
}

impl Table {
    /// The SOQL call that computes the same value, or why there is none.
    pub fn aggregate(&self, aggregate: &Aggregate) -> Result<Expr, Reason> {
        let call = |function, path| Expr::Call(function, vec![Expr::Field(path)]);
        let Some(name) = aggregate.column() else {
            return self.check_aggregates().map(|()| call(Function::Count, Path::id()));
        };
        let column = self.aggregated(name)?;
        let kind = column.field_type();
        let has_no_aggregates = {
            use FieldType::*;
            matches!(
                kind,
                Boolean | Time | Multipicklist | Base64 | EncryptedString | AnyType | Unknown
            )
        };
        if has_no_aggregates || kind.is_compound() || !column.facts.aggregatable {
            return Err(Reason::NotAggregatable);
        }
        let function = match aggregate {
            Aggregate::CountAll | Aggregate::Count(_) => Function::Count,
            Aggregate::CountDistinct(_) => {
                column.check_equality().map(|()| Function::CountDistinct)?
            }
            // That MIN and MAX of an Id follow its sort order is not documented.
            Aggregate::Min(_) | Aggregate::Max(_) if kind.is_id() => return Err(Reason::Collation),
            Aggregate::Min(_) => column.check_order().map(|()| Function::Min)?,
            Aggregate::Max(_) => column.check_order().map(|()| Function::Max)?,
            Aggregate::Sum(_) if kind == FieldType::Int => Function::Sum,
            Aggregate::Sum(_) => return Err(Reason::InexactSum),
        };
        Ok(call(function, column.path.clone()))
    }

    /// The `GROUP BY` key that forms the same groups, or why there is none.
    pub fn group_key(&self, name: &str) -> Result<Expr, Reason> {
        let column = self.aggregated(name)?;
        if !column.facts.groupable {
            return Err(Reason::NotAggregatable);
        }
        column.check_equality().map(|()| Expr::Field(column.path.clone()))
    }

    fn check_aggregates(&self) -> Result<(), Reason> {
        match self.kind {
            ObjectKind::Ordinary | ObjectKind::CustomMetadata => Ok(()),
            _ => Err(Reason::RestrictedObject),
        }
    }

    fn aggregated(&self, name: &str) -> Result<&Column, Reason> {
        self.check_aggregates()?;
        match self.column(name) {
            Err(_) => Err(Reason::ComplexExpression),
            Ok(column) if column.facts.encrypted => Err(Reason::Encrypted),
            Ok(column) if column.facts.calculated => Err(Reason::Formula),
            Ok(column) => Ok(column),
        }
    }
}

impl Column {
    /// Fails if SOQL might merge values that SQL tells apart, or the reverse.
    fn check_equality(&self) -> Result<(), Reason> {
        use FieldType::*;
        match self.field_type() {
            Boolean if self.is_of_parent() => Err(Reason::AbsentParent),
            Id | Reference | Boolean | Int | Date => Ok(()),
            Picklist if self.distinct_picklist_values().is_some() => Ok(()),
            Long | Double | Currency | Percent => Err(Reason::Rounding),
            DateTime | Time => Err(Reason::Fractions),
            _ => Err(Reason::IgnoresCase),
        }
    }
}
