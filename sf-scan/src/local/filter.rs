//! Evaluates a bound predicate on batches, with SQL's three-valued logic.

use std::collections::HashSet;
use std::hash::Hash;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, Time64MicrosecondType,
    TimestampMicrosecondType,
};
use arrow_array::{Array, ArrowPrimitiveType, BooleanArray, RecordBatch};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{ArrowError, DataType};
use arrow_select::filter::filter_record_batch;
use chrono::{NaiveTime, Timelike};
use sf_soql::{Op, Pattern, Predicate, Term, Transform, Value};

/// A predicate with its negations at the leaves, so that only "is it true" needs answering.
#[derive(Debug)]
pub(crate) enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Null {
        column: String,
        wanted: bool,
    },
    /// True where the column has a value and the test gives `wanted`.
    Test {
        term: Term,
        test: Test,
        wanted: bool,
    },
}

#[derive(Debug)]
pub(crate) enum Test {
    Number(Comparison<i128>),
    Text(Comparison<String>),
    Like(Pattern),
    Never,
}

#[derive(Debug)]
pub(crate) enum Comparison<T> {
    With(Op, T),
    Among(HashSet<T>),
}

impl Filter {
    /// A [`Predicate::Unknown`] lets every row pass, for its engine to judge.
    pub fn new<'a>(conjuncts: impl IntoIterator<Item = &'a Predicate>) -> Self {
        Self::All(conjuncts.into_iter().map(|conjunct| Self::compile(conjunct, true)).collect())
    }

    pub fn apply(&self, batch: RecordBatch) -> Result<RecordBatch, ArrowError> {
        let keep = self.evaluate(&batch)?;
        if keep.count_set_bits() == batch.num_rows() {
            return Ok(batch);
        }
        filter_record_batch(&batch, &BooleanArray::new(keep, None))
    }

    fn compile(predicate: &Predicate, wanted: bool) -> Self {
        let leaf = |term: &Term, test| Self::Test { term: term.clone(), test, wanted };
        match predicate {
            Predicate::And(parts) | Predicate::Or(parts) => {
                let parts = parts.iter().map(|part| Self::compile(part, wanted)).collect();
                if matches!(predicate, Predicate::And(_)) == wanted {
                    Self::All(parts)
                } else {
                    Self::Any(parts)
                }
            }
            Predicate::Not(inner) => Self::compile(inner, !wanted),
            Predicate::Unknown(_) => Self::All(Vec::new()),
            Predicate::IsNull(term) => Self::Null { column: term.column.clone(), wanted },
            Predicate::Like(term, pattern) => leaf(term, Test::Like(pattern.clone())),
            Predicate::Compare(term, op, Value::Text(text)) => {
                leaf(term, Test::Text(Comparison::With(*op, text.clone())))
            }
            Predicate::Compare(term, op, value) => match number(value) {
                Some(number) => leaf(term, Test::Number(Comparison::With(*op, number))),
                None => Self::Any(Vec::new()),
            },
            Predicate::In(_, values) if !wanted && values.contains(&Value::Null) => {
                Self::Any(Vec::new())
            }
            Predicate::In(term, values) => {
                let text = |value: &Value| {
                    if let Value::Text(text) = value { Some(text.clone()) } else { None }
                };
                leaf(
                    term,
                    match values.iter().find(|value| **value != Value::Null) {
                        None => Test::Never,
                        Some(Value::Text(_)) => {
                            Test::Text(Comparison::Among(values.iter().filter_map(text).collect()))
                        }
                        Some(_) => Test::Number(Comparison::Among(
                            values.iter().filter_map(number).collect(),
                        )),
                    },
                )
            }
        }
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<BooleanBuffer, ArrowError> {
        let rows = batch.num_rows();
        let present = |array: &dyn Array| {
            array
                .nulls()
                .map_or_else(|| BooleanBuffer::new_set(rows), |nulls| nulls.inner().clone())
        };
        let polar = |bits: BooleanBuffer, wanted: bool| if wanted { bits } else { !&bits };
        match self {
            Self::All(parts) => parts.iter().try_fold(BooleanBuffer::new_set(rows), |all, part| {
                Ok(&all & &part.evaluate(batch)?)
            }),
            Self::Any(parts) => {
                parts.iter().try_fold(BooleanBuffer::new_unset(rows), |any, part| {
                    Ok(&any | &part.evaluate(batch)?)
                })
            }
            Self::Null { column, wanted } => {
                Ok(polar(present(super::column(batch, column)?), !wanted))
            }
            Self::Test { term, test, wanted } => {
                let array = super::column(batch, &term.column)?;
                let passed = test.run(array, term.transform.is_some()).ok_or_else(|| {
                    ArrowError::InvalidArgumentError(format!(
                        "{} does not suit its filter",
                        term.column
                    ))
                })?;
                Ok(&present(array) & &polar(passed, *wanted))
            }
        }
    }
}

impl Test {
    fn run(&self, array: &dyn Array, lower: bool) -> Option<BooleanBuffer> {
        match self {
            Self::Never => Some(BooleanBuffer::new_unset(array.len())),
            Self::Like(pattern) => each_text(array, lower, |text| pattern.matches(text)),
            Self::Text(comparison) => each_text(array, lower, |text| comparison.accepts(text)),
            Self::Number(comparison) => each_number(array, |number| comparison.accepts(&number)),
        }
    }
}

impl<T: Eq + Hash> Comparison<T> {
    fn accepts<V: Ord + Hash + ?Sized>(&self, value: &V) -> bool
    where
        T: std::borrow::Borrow<V>,
    {
        match self {
            Self::With(op, constant) => op.accepts(value.cmp(constant.borrow())),
            Self::Among(constants) => constants.contains(value),
        }
    }
}

fn each_text(array: &dyn Array, lower: bool, test: impl Fn(&str) -> bool) -> Option<BooleanBuffer> {
    let texts = array.as_string_opt::<i32>()?;
    let mut lowered = String::new();
    Some(BooleanBuffer::collect_bool(texts.len(), |row| {
        if !lower {
            return test(texts.value(row));
        }
        lowered.clear();
        lowered.extend(texts.value(row).chars().map(Transform::lower));
        test(&lowered)
    }))
}

/// Every type but text is compared as an integer that orders as the values do.
fn each_number(array: &dyn Array, test: impl Fn(i128) -> bool) -> Option<BooleanBuffer> {
    fn each<T: ArrowPrimitiveType>(
        array: &dyn Array,
        test: impl Fn(T::Native) -> bool,
    ) -> Option<BooleanBuffer> {
        let values = array.as_primitive_opt::<T>()?.values();
        Some(BooleanBuffer::collect_bool(values.len(), |row| test(values[row])))
    }
    match array.data_type() {
        DataType::Boolean => {
            Some(array.as_boolean().values().iter().map(|it| test(it.into())).collect())
        }
        DataType::Float64 => each::<Float64Type>(array, |it| test(float_rank(it))),
        DataType::Decimal128(..) => each::<Decimal128Type>(array, test),
        DataType::Date32 => each::<Date32Type>(array, |it| test(it.into())),
        DataType::Time64(_) => each::<Time64MicrosecondType>(array, |it| test(it.into())),
        DataType::Timestamp(..) => each::<TimestampMicrosecondType>(array, |it| test(it.into())),
        _ => each::<Int64Type>(array, |it| test(it.into())),
    }
}

fn number(value: &Value) -> Option<i128> {
    let micros = |time: &NaiveTime| {
        i128::from(time.num_seconds_from_midnight()) * 1_000_000
            + i128::from(time.nanosecond() / 1000)
    };
    Some(match value {
        Value::Null | Value::Text(_) => return None,
        Value::Bool(value) => (*value).into(),
        Value::Int(value) => (*value).into(),
        Value::Float(value) => float_rank(*value),
        Value::Decimal(value) => value.unscaled,
        Value::Date(date) => Date32Type::from_naive_date(*date).into(),
        Value::Time(time) => micros(time),
        Value::Timestamp(at) => at.timestamp_micros().into(),
    })
}

/// As in SQL, zero has no sign and NaN is the greatest number.
fn float_rank(value: f64) -> i128 {
    let magnitude = i128::from(value.abs().to_bits());
    if value < 0.0 { -magnitude } else { magnitude }
}
