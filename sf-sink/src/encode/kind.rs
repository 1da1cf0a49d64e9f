//! Which Arrow types can fill which fields.

use arrow_schema::DataType;
use sf_soql::FieldType;

/// How a field's values are spelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    Id,
    Bool,
    Int,
    Long,
    Number,
    Date,
    DateTime,
    Time,
    File,
}

impl Kind {
    pub(crate) fn of(field_type: FieldType) -> Self {
        match field_type {
            FieldType::Id | FieldType::Reference => Self::Id,
            FieldType::Boolean => Self::Bool,
            FieldType::Int => Self::Int,
            FieldType::Long => Self::Long,
            FieldType::Double | FieldType::Currency | FieldType::Percent => Self::Number,
            FieldType::Date => Self::Date,
            FieldType::DateTime => Self::DateTime,
            FieldType::Time => Self::Time,
            FieldType::Base64 => Self::File,
            _ => Self::Text,
        }
    }

    pub(crate) fn is_numeric(self) -> bool {
        matches!(self, Self::Int | Self::Long | Self::Number)
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Id => "a record Id",
            Self::Bool => "true or false",
            Self::Int | Self::Long => "a whole number",
            Self::Number => "a number",
            Self::Date => "a date",
            Self::DateTime => "a date and time",
            Self::Time => "a time of day",
            Self::File => "a file, as binary or base64 text",
        }
    }
}

/// What an Arrow type holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Null,
    Text,
    Bool,
    Whole,
    Fraction,
    Date,
    Instant,
    Time,
    Binary,
    Other,
}

impl Class {
    pub(crate) fn of(data_type: &DataType) -> Self {
        use DataType::*;
        match data_type {
            Null => Self::Null,
            Utf8 | LargeUtf8 | Utf8View => Self::Text,
            Boolean => Self::Bool,
            Decimal32(_, 0) | Decimal64(_, 0) | Decimal128(_, 0) | Decimal256(_, 0) => Self::Whole,
            Date32 | Date64 => Self::Date,
            Timestamp(..) => Self::Instant,
            Time32(_) | Time64(_) => Self::Time,
            Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Self::Binary,
            Dictionary(_, values) => Self::of(values),
            RunEndEncoded(_, values) => Self::of(values.data_type()),
            other if other.is_integer() => Self::Whole,
            other if other.is_numeric() => Self::Fraction,
            _ => Self::Other,
        }
    }

    /// Whether values can convert without loss. Those that cannot are refused one by one.
    pub(crate) fn converts_to(self, kind: Kind) -> bool {
        match self {
            Self::Null | Self::Text => true,
            Self::Whole => kind.is_numeric() || kind == Kind::Text,
            Self::Fraction => kind.is_numeric(),
            Self::Date | Self::Instant => matches!(kind, Kind::Date | Kind::DateTime),
            Self::Bool | Self::Time | Self::Binary => kind == self.natural_kind(),
            Self::Other => false,
        }
    }

    /// The spelling for a column whose field is not checked.
    pub(crate) fn natural_kind(self) -> Kind {
        match self {
            Self::Null | Self::Text | Self::Other => Kind::Text,
            Self::Bool => Kind::Bool,
            Self::Whole | Self::Fraction => Kind::Number,
            Self::Date => Kind::Date,
            Self::Instant => Kind::DateTime,
            Self::Time => Kind::Time,
            Self::Binary => Kind::File,
        }
    }
}
