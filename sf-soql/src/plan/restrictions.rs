//! Kinds of object that accept only part of SOQL.

use crate::Op;
use crate::ast::{Condition, Expr};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ObjectKind {
    Ordinary,
    Big,
    External,
    CustomMetadata,
    /// Views of the org's own schema, which ignore `LIMIT` without saying so.
    Catalog,
}

const CATALOG_OBJECTS: [&str; 12] = [
    "DataType",
    "EntityDefinition",
    "EntityParticle",
    "FieldDefinition",
    "OwnerChangeOptionInfo",
    "PicklistValueInfo",
    "Publisher",
    "RelationshipDomain",
    "RelationshipInfo",
    "SearchLayout",
    "UserEntityAccess",
    "UserFieldAccess",
];

impl ObjectKind {
    pub fn of(object: &str) -> Self {
        match object.to_ascii_lowercase().rsplit_once("__") {
            Some((_, "b")) => Self::Big,
            Some((_, "x")) => Self::External,
            Some((_, "mdt")) => Self::CustomMetadata,
            _ if CATALOG_OBJECTS.iter().any(|name| name.eq_ignore_ascii_case(object)) => {
                Self::Catalog
            }
            _ => Self::Ordinary,
        }
    }

    pub fn accepts(self, condition: &Condition) -> bool {
        let accepts_all = |parts: &[Condition]| parts.iter().all(|part| self.accepts(part));
        match (self, condition) {
            (Self::Ordinary, _) => true,
            (_, Condition::And(parts)) | (Self::External, Condition::Or(parts)) => {
                accepts_all(parts)
            }
            (Self::CustomMetadata, Condition::Or(parts)) => {
                let first = parts.first().and_then(tested_expr);
                first.is_some() && parts.iter().all(|part| tested_expr(part) == first)
            }
            (Self::Big | Self::External, Condition::Like { .. }) => false,
            (
                Self::Big | Self::Catalog,
                Condition::Or(_)
                | Condition::Compare { op: Op::Ne, .. }
                | Condition::In { negated: true, .. },
            ) => false,
            _ => true,
        }
    }
}

fn tested_expr(condition: &Condition) -> Option<&Expr> {
    match condition {
        Condition::Compare { expr, op: Op::Eq, .. } | Condition::Like { expr, .. } => Some(expr),
        _ => None,
    }
}
