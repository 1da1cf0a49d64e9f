//! Reads the cells of an Arrow column, whatever its layout.

use arrow_array::{
    Array, ArrayRef, BooleanArray, Decimal128Array, Float64Array, Int64Array, LargeBinaryArray,
    LargeStringArray, cast::AsArray,
};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use bytes::Bytes;

use super::Class;

pub(super) const DAY_SECONDS: i64 = 86_400;

/// One cell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Value<'a> {
    Null,
    Text(&'a str),
    Bool(bool),
    Float(f64),
    /// The digits, and how many of them follow the point.
    Decimal(i128, i8),
    /// Seconds since 1970 in UTC, and nanoseconds.
    Instant(i64, u32),
    /// Seconds since midnight, and nanoseconds.
    Time(i64, u32),
    /// To be had from [`Source::file`].
    Binary,
}

pub(super) enum Source {
    Text(LargeStringArray),
    Bool(BooleanArray),
    Int(Int64Array),
    Float(Float64Array),
    Decimal(Decimal128Array),
    Days(Int64Array),
    Instant(Int64Array, TimeUnit),
    Time(Int64Array, TimeUnit),
    Binary(LargeBinaryArray),
}

impl Source {
    pub(super) fn new(array: &ArrayRef) -> Result<Self, ArrowError> {
        use DataType::*;
        let strict = CastOptions { safe: false, ..CastOptions::default() };
        let cast = |to: &DataType| cast_with_options(array, to, &strict);
        let ticks = || cast(&Int64).map(|array| array.as_primitive().clone());
        Ok(match array.data_type() {
            Dictionary(_, values) => Self::new(&cast(values)?)?,
            RunEndEncoded(_, values) => Self::new(&cast(values.data_type())?)?,
            Boolean => Self::Bool(array.as_boolean().clone()),
            Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 => Self::Int(ticks()?),
            Float64 => Self::Float(array.as_primitive().clone()),
            Decimal128(..) => Self::Decimal(array.as_primitive().clone()),
            Date32 => Self::Days(ticks()?),
            Date64 => Self::Instant(ticks()?, TimeUnit::Millisecond),
            Timestamp(unit, _) => Self::Instant(ticks()?, *unit),
            Time32(unit) | Time64(unit) => Self::Time(ticks()?, *unit),
            other if Class::of(other) == Class::Binary => {
                Self::Binary(cast(&LargeBinary)?.as_binary().clone())
            }
            // Through text, a 32-bit 0.1 stays 0.1 and a 256-bit decimal keeps its digits.
            _ => Self::Text(cast(&LargeUtf8)?.as_string().clone()),
        })
    }

    #[inline(always)]
    pub(super) fn value(&self, row: usize) -> Value<'_> {
        match self {
            Self::Text(a) if a.is_valid(row) => Value::Text(a.value(row)),
            Self::Bool(a) if a.is_valid(row) => Value::Bool(a.value(row)),
            Self::Int(a) if a.is_valid(row) => Value::Decimal(a.value(row).into(), 0),
            Self::Float(a) if a.is_valid(row) => Value::Float(a.value(row)),
            Self::Decimal(a) if a.is_valid(row) => Value::Decimal(a.value(row), a.scale()),
            Self::Days(a) if a.is_valid(row) => Value::Instant(a.value(row) * DAY_SECONDS, 0),
            Self::Instant(a, unit) if a.is_valid(row) => {
                let (seconds, nanos) = split(a.value(row), *unit);
                Value::Instant(seconds, nanos)
            }
            Self::Time(a, unit) if a.is_valid(row) => {
                let (seconds, nanos) = split(a.value(row), *unit);
                Value::Time(seconds, nanos)
            }
            Self::Binary(a) if a.is_valid(row) && a.value_length(row) > 0 => Value::Binary,
            _ => Value::Null,
        }
    }

    /// A binary cell, sharing the column's memory.
    pub(super) fn file(&self, row: usize) -> Bytes {
        struct Cell(LargeBinaryArray, usize);

        impl AsRef<[u8]> for Cell {
            fn as_ref(&self) -> &[u8] {
                self.0.value(self.1)
            }
        }

        match self {
            Self::Binary(array) => Bytes::from_owner(Cell(array.clone(), row)),
            _ => Bytes::new(),
        }
    }
}

#[inline(always)]
fn split(ticks: i64, unit: TimeUnit) -> (i64, u32) {
    let split = |per_second: i64| {
        let nanos = ticks.rem_euclid(per_second) * (1_000_000_000 / per_second);
        (ticks.div_euclid(per_second), nanos as u32)
    };
    match unit {
        TimeUnit::Second => (ticks, 0),
        TimeUnit::Millisecond => split(1_000),
        TimeUnit::Microsecond => split(1_000_000),
        TimeUnit::Nanosecond => split(1_000_000_000),
    }
}
