//! Gives a predicate the table's own names and types, so that the planner and the local recheck
//! start from the same constants.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, SubsecRound, Utc};

use super::{Column, Table};
use crate::{
    Decimal, Error, FieldType, Id, MAX_NESTING, Op, Predicate, Term, Transform, Value, col,
};

/// A constant in a column's type.
enum Converted {
    Equal(Value),
    /// The column cannot hold the constant; this is the nearest value below it.
    JustAbove(Value),
}

impl Table {
    /// Resolves column names and converts constants to their columns' types. A 15-character Id
    /// becomes its 18-character form; tests on a date or year become ranges of the column.
    pub fn bind(&self, predicate: &Predicate) -> Result<Predicate, Error> {
        self.bind_at(predicate, 0)
    }

    fn bind_at(&self, predicate: &Predicate, depth: usize) -> Result<Predicate, Error> {
        if depth > MAX_NESTING {
            return Err(Error::TooDeep);
        }
        let bind_all = |parts: &[Predicate]| -> Result<Vec<_>, Error> {
            parts.iter().map(|part| self.bind_at(part, depth + 1)).collect()
        };
        Ok(match predicate {
            Predicate::And(parts) => Predicate::And(bind_all(parts)?),
            Predicate::Or(parts) => Predicate::Or(bind_all(parts)?),
            Predicate::Not(inner) => !self.bind_at(inner, depth + 1)?,
            Predicate::Unknown(_) => predicate.clone(),
            Predicate::IsNull(term) => col(self.tested(term)?.path.as_str()).is_null(),
            Predicate::Compare(term, op, value) => self.tested(term)?.compare(term, *op, value)?,
            Predicate::In(term, values) => self.tested(term)?.is_in(term, values)?,
            Predicate::Like(term, pattern) => {
                let column = self.tested(term)?;
                if !column.holds_text() {
                    return Err(column.mismatch("a text field for LIKE"));
                }
                Predicate::Like(column.term(term), pattern.clone())
            }
        })
    }

    fn tested(&self, term: &Term) -> Result<&Column, Error> {
        let column = self.column(&term.column)?;
        match (term.transform, column.field_type()) {
            (_, FieldType::Base64) => Err(column.mismatch("a field that is not a file")),
            (None, _)
            | (Some(Transform::Date | Transform::Year), FieldType::Date | FieldType::DateTime) => {
                Ok(column)
            }
            (Some(Transform::Lower), _) if column.holds_text() => Ok(column),
            (Some(Transform::Lower), _) => Err(column.mismatch("a text field for lower")),
            (Some(_), _) => Err(column.mismatch("a date or datetime field")),
        }
    }
}

impl Column {
    /// The constant as this column compares it: a 15-character Id stands for its 18-character form.
    pub fn widen_id(&self, text: &str, op: Op) -> Result<Option<Id>, Error> {
        let is_checked = self.field_type() == FieldType::Id && matches!(op, Op::Eq | Op::Ne);
        if is_checked && !Id::is_well_formed(text) {
            return Err(self.mismatch("a Salesforce Id of 15 or 18 letters and digits"));
        }
        Ok(Id::parse(text).ok().filter(|_| self.field_type().is_id()))
    }

    fn holds_text(&self) -> bool {
        use FieldType::*;
        let field_type = self.field_type();
        !field_type.is_rounded()
            && !matches!(field_type, Boolean | Int | Long | Date | DateTime | Time)
    }

    fn mismatch(&self, expected: &'static str) -> Error {
        Error::Mismatch { column: self.path.to_string(), expected }
    }

    fn term(&self, written: &Term) -> Term {
        let transform = written.transform.filter(|transform| *transform == Transform::Lower);
        Term { column: self.path.to_string(), transform }
    }

    fn compare(&self, written: &Term, op: Op, value: &Value) -> Result<Predicate, Error> {
        let term = self.term(written);
        let (op, value) = match (self.convert(written, op, value)?, op) {
            (Converted::Equal(Value::Null), _) => return Ok(term.eq(Value::Null)),
            (Converted::Equal(value), op) => (op, value),
            (Converted::JustAbove(_), Op::Eq) => return Ok(Predicate::In(term, Vec::new())),
            (Converted::JustAbove(_), Op::Ne) => return Ok(!Predicate::In(term, Vec::new())),
            (Converted::JustAbove(floor), Op::Lt | Op::Le) => (Op::Le, floor),
            (Converted::JustAbove(floor), Op::Gt | Op::Ge) => (Op::Gt, floor),
        };
        if !self.tests_period(written) {
            return Ok(Predicate::Compare(term, op, value));
        }
        let (start, next) =
            period(&value).ok_or_else(|| self.mismatch("a year of five digits at most"))?;
        let from = |day| self.compare(&term, Op::Ge, &Value::Date(day));
        let before = |day| self.compare(&term, Op::Lt, &Value::Date(day));
        match op {
            Op::Eq => Ok(from(start)?.and(before(next)?)),
            Op::Ne => Ok(before(start)?.or(from(next)?)),
            Op::Lt => before(start),
            Op::Le => before(next),
            Op::Gt => from(next),
            Op::Ge => from(start),
        }
    }

    fn is_in(&self, written: &Term, values: &[Value]) -> Result<Predicate, Error> {
        if self.tests_period(written) && !values.is_empty() {
            let each = values.iter().map(|value| self.compare(written, Op::Eq, value));
            return each.collect::<Result<_, _>>().map(Predicate::Or);
        }
        let mut possible = Vec::with_capacity(values.len());
        for value in values {
            if let Converted::Equal(value) = self.convert(written, Op::Eq, value)? {
                possible.push(value);
            }
        }
        Ok(Predicate::In(self.term(written), possible))
    }

    fn tests_period(&self, written: &Term) -> bool {
        match written.transform {
            Some(Transform::Year) => true,
            Some(Transform::Date) => self.field_type() == FieldType::DateTime,
            Some(Transform::Lower) | None => false,
        }
    }

    fn convert(&self, written: &Term, op: Op, value: &Value) -> Result<Converted, Error> {
        let target = match written.transform {
            None => self.field_type(),
            Some(Transform::Lower) => FieldType::String,
            Some(Transform::Date) => FieldType::Date,
            Some(Transform::Year) => FieldType::Int,
        };
        let near = |(floor, equal)| {
            if equal { Converted::Equal(floor) } else { Converted::JustAbove(floor) }
        };
        let (converted, expected) = match (target, value) {
            (_, Value::Null) => return Ok(Converted::Equal(Value::Null)),
            (FieldType::Id | FieldType::Reference, Value::Text(text)) => {
                let widened = self.widen_id(text, op)?.map_or_else(|| value.clone(), Value::from);
                return Ok(Converted::Equal(widened));
            }
            (FieldType::Boolean, _) => {
                (boolean(value).map(|it| (it.into(), true)), "true or false")
            }
            (FieldType::Int | FieldType::Long, _) => (integer(value), "a number"),
            (FieldType::Double, Value::Float(_)) => (Some((value.clone(), true)), "a number"),
            (FieldType::Double, _) => {
                (number(value).map(|it| (it.to_f64().into(), true)), "a number")
            }
            (FieldType::Currency | FieldType::Percent, _) => {
                let floor = number(value).map(|number| number.floor(self.read_scale));
                (
                    floor.map(|(it, equal)| (Decimal::new(it, self.read_scale).into(), equal)),
                    "a number",
                )
            }
            (FieldType::Date, _) => (
                instant(value).map(|at| (at.date_naive().into(), at.time() == NaiveTime::MIN)),
                "a date such as 2024-03-09",
            ),
            (FieldType::DateTime, _) => (
                instant(value).map(|at| (at.trunc_subsecs(6).into(), at.trunc_subsecs(6) == at)),
                "a datetime such as 2024-03-09T17:05:00Z",
            ),
            (FieldType::Time, _) => (
                time(value).map(|at| (at.trunc_subsecs(6).into(), at.trunc_subsecs(6) == at)),
                "a time such as 17:05:00",
            ),
            _ => (matches!(value, Value::Text(_)).then(|| (value.clone(), true)), "text"),
        };
        converted.map(near).ok_or_else(|| self.mismatch(expected))
    }
}

/// The first day of a year or day, and the first day after it.
fn period(value: &Value) -> Option<(NaiveDate, NaiveDate)> {
    let new_year = |year: i64| NaiveDate::from_yo_opt(year.try_into().ok()?, 1);
    match value {
        Value::Int(year) => Some((new_year(*year)?, new_year(year + 1)?)),
        Value::Date(day) => Some((*day, day.succ_opt()?)),
        _ => None,
    }
}

fn boolean(value: &Value) -> Option<bool> {
    match value {
        Value::Bool(value) => Some(*value),
        Value::Text(text) => text.trim().to_ascii_lowercase().parse().ok(),
        _ => None,
    }
}

pub(super) fn number(value: &Value) -> Option<Decimal> {
    const BELOW_ANY_FIELD: f64 = 1e-37;
    const BEYOND_ANY_FIELD: f64 = 1e37;
    match value {
        Value::Int(value) => Some(Decimal::new((*value).into(), 0)),
        Value::Decimal(value) => Some(*value),
        Value::Float(0.0) => Some(Decimal::new(0, 0)),
        Value::Float(value) => {
            let size = value.abs().clamp(BELOW_ANY_FIELD, BEYOND_ANY_FIELD);
            size.copysign(*value).to_string().parse().ok()
        }
        Value::Text(text) => text.trim().parse().ok(),
        _ => None,
    }
}

fn integer(value: &Value) -> Option<(Value, bool)> {
    let (floor, equal) = number(value)?.floor(0);
    let clamped = floor.clamp(i64::MIN.into(), i64::MAX.into());
    Some((Value::Int(clamped.try_into().ok()?), equal && clamped == floor))
}

/// Dates and zoneless times count as UTC.
fn instant(value: &Value) -> Option<DateTime<Utc>> {
    match value {
        Value::Timestamp(at) => Some(*at),
        Value::Date(day) => Some(day.and_time(NaiveTime::MIN).and_utc()),
        Value::Text(text) => {
            let text = text.trim().replacen(' ', "T", 1);
            let zoneless = || text.parse::<NaiveDateTime>().ok().map(|at| at.and_utc());
            let day = || instant(&Value::Date(text.parse().ok()?));
            text.parse().ok().or_else(zoneless).or_else(day)
        }
        _ => None,
    }
}

fn time(value: &Value) -> Option<NaiveTime> {
    match value {
        Value::Time(time) => Some(*time),
        Value::Text(text) => text.trim().trim_end_matches('Z').parse().ok(),
        _ => None,
    }
}
