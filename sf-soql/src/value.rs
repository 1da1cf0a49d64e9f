use std::fmt;

use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

use crate::{Decimal, Id};

/// A constant in a [`Predicate`](crate::Predicate).
///
/// It is converted to the column's type where SQL would convert it: numbers among each other, a
/// date to midnight UTC, and text such as `"2024-03-09"` to a date.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant holds the value that it names")]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Decimal(Decimal),
    Text(String),
    Date(NaiveDate),
    Time(NaiveTime),
    Timestamp(DateTime<Utc>),
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from! {
    bool => Bool,
    i32 => Int,
    u32 => Int,
    i64 => Int,
    f64 => Float,
    Decimal => Decimal,
    &str => Text,
    String => Text,
    &String => Text,
    Id => Text,
    NaiveDate => Date,
    NaiveTime => Time,
    DateTime<Utc> => Timestamp,
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// As a SQL literal.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Decimal(value) => value.trimmed().fmt(f),
            Self::Text(text) => write!(f, "'{}'", text.replace('\'', "''")),
            Self::Date(date) => write!(f, "'{date}'"),
            Self::Time(time) => write!(f, "'{time}'"),
            Self::Timestamp(at) => {
                write!(f, "'{}'", at.to_rfc3339_opts(SecondsFormat::AutoSi, true))
            }
        }
    }
}

impl Value {
    /// Orders two constants that were bound to the same column, as SQL does: NaN is the greatest
    /// number and zero has no sign. NULL comes first.
    pub fn order(&self, other: &Self) -> std::cmp::Ordering {
        match (self, other) {
            (Self::Bool(left), Self::Bool(right)) => left.cmp(right),
            (Self::Int(left), Self::Int(right)) => left.cmp(right),
            (Self::Float(left), Self::Float(right)) => {
                left.partial_cmp(right).unwrap_or_else(|| left.is_nan().cmp(&right.is_nan()))
            }
            (Self::Decimal(left), Self::Decimal(right)) => left.unscaled.cmp(&right.unscaled),
            (Self::Text(left), Self::Text(right)) => left.cmp(right),
            (Self::Date(left), Self::Date(right)) => left.cmp(right),
            (Self::Time(left), Self::Time(right)) => left.cmp(right),
            (Self::Timestamp(left), Self::Timestamp(right)) => left.cmp(right),
            _ => (*other == Self::Null).cmp(&(*self == Self::Null)),
        }
    }
}
