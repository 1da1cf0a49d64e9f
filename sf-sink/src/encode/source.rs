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

/// A cell that is not null.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Value<'a> {
    /// The text, and its column's bytes from there on, which may be read past its end.
    Text(&'a str, &'a [u8]),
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

impl<'a> Value<'a> {
    pub(super) fn text(text: &'a str) -> Self {
        Self::Text(text, text.as_bytes())
    }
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

    /// A bit for each row that has a value, 64 rows to a word.
    pub(super) fn filled(&self) -> Vec<u64> {
        let array: &dyn Array = match self {
            Self::Text(a) => a,
            Self::Bool(a) => a,
            Self::Float(a) => a,
            Self::Decimal(a) => a,
            Self::Int(a) | Self::Days(a) | Self::Instant(a, _) | Self::Time(a, _) => a,
            Self::Binary(a) => a,
        };
        match array.nulls() {
            Some(nulls) => nulls.inner().bit_chunks().iter_padded().collect(),
            None => vec![u64::MAX; array.len().div_ceil(64)],
        }
    }

    /// Hands `each` the values of these rows. Each type gets a loop of its own.
    #[inline(always)]
    pub(super) fn values(
        &self,
        rows: impl Iterator<Item = usize>,
        mut each: impl FnMut(usize, Value<'_>),
    ) {
        macro_rules! each {
            (|$row:ident| $value:expr) => {
                for $row in rows {
                    each($row, $value);
                }
            };
        }
        match self {
            Self::Text(a) => each!(|row| {
                Value::Text(a.value(row), &a.value_data()[a.value_offsets()[row] as usize..])
            }),
            Self::Bool(a) => each!(|row| Value::Bool(a.value(row))),
            Self::Int(a) => each!(|row| Value::Decimal(a.value(row).into(), 0)),
            Self::Float(a) => each!(|row| Value::Float(a.value(row))),
            Self::Decimal(a) => each!(|row| Value::Decimal(a.value(row), a.scale())),
            Self::Days(a) => each!(|row| Value::Instant(a.value(row) * DAY_SECONDS, 0)),
            Self::Instant(a, unit) => each!(|row| {
                let (seconds, nanos) = split(a.value(row), *unit);
                Value::Instant(seconds, nanos)
            }),
            Self::Time(a, unit) => each!(|row| {
                let (seconds, nanos) = split(a.value(row), *unit);
                Value::Time(seconds, nanos)
            }),
            Self::Binary(_) => each!(|row| Value::Binary),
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
