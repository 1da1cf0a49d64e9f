//! Comparisons of Ids, numbers, dates and times.

use chrono::{DateTime, Datelike, NaiveTime, Timelike};

use super::bind::number;
use super::{Column, Reason, Verdict};
use crate::ast::Literal;
use crate::{Decimal, FieldType, Id, Op, Value};

/// Longer numbers can come back rounded.
const RELIABLE_DIGITS: u32 = 15;

/// Salesforce takes 1700 to 4000, shifted by the user's time zone.
const YEARS: std::ops::Range<i32> = 1701..4000;

/// Audit fields start at 1970.
const EARLIEST_SECOND: i64 = 2 * 86_400;

/// Past this many values, an inexact list is sent as one range around them all.
const MAX_RANGES: usize = 50;

impl Column {
    /// `<`, `<=`, `>` or `>=`.
    pub(super) fn bound(&self, op: Op, value: &Value) -> Verdict {
        let verdict = match value {
            _ if self.facts.encrypted => Err(Reason::Encrypted),
            Value::Bool(_) => Err(Reason::UnsupportedOperator),
            Value::Text(_) if self.field_type() != FieldType::Id => Err(Reason::Collation),
            Value::Float(_) | Value::Decimal(_) => self.rounded_bound(op, value),
            Value::Timestamp(at) => {
                self.whole_second_bound(op, at.timestamp(), at.nanosecond(), |second| {
                    let at = DateTime::from_timestamp(second, 0)?;
                    (second >= EARLIEST_SECOND && YEARS.contains(&at.year()))
                        .then(|| Literal::DateTime(at.fixed_offset()))
                })
            }
            Value::Time(time) => {
                let second = time.num_seconds_from_midnight().into();
                let verdict = self.whole_second_bound(op, second, time.nanosecond(), |second| {
                    let second = second.try_into().ok()?;
                    NaiveTime::from_num_seconds_from_midnight_opt(second, 0).map(Literal::Time)
                });
                verdict.map(|verdict| verdict.inexact(Reason::Fractions))
            }
            _ => self.exact_literal(value).map(|literal| self.compared(op, literal)),
        };
        verdict.map_or_else(Verdict::Local, |verdict| self.without_nulls(verdict))
    }

    pub(super) fn ordered_is_in(&self, values: &[&Value], negated: bool) -> Verdict {
        let bounds = |ops: [Op; 2], value| ops.map(|op| self.bound(op, value));
        match values {
            [Value::Int(_) | Value::Date(_), ..] => {
                let literals: Result<_, _> =
                    values.iter().map(|it| self.exact_literal(it)).collect();
                literals.map_or_else(Verdict::Local, |literals| self.listed(literals, negated))
            }
            [only] if negated => Verdict::any(bounds([Op::Lt, Op::Gt], only)),
            [Value::Timestamp(_) | Value::Time(_), ..] if negated => {
                self.has_some_value(Reason::Fractions)
            }
            _ if negated => self.has_some_value(Reason::Rounding),
            _ if values.len() <= MAX_RANGES => {
                Verdict::any(values.iter().map(|it| Verdict::all(bounds([Op::Ge, Op::Le], it))))
            }
            _ => {
                let order = |left: &&&Value, right: &&&Value| left.order(right);
                let low = values.iter().min_by(order).map(|low| self.bound(Op::Ge, low));
                let high = values.iter().max_by(order).map(|high| self.bound(Op::Le, high));
                Verdict::all(low.into_iter().chain(high)).inexact(Reason::TooLong)
            }
        }
    }

    fn exact_literal(&self, value: &Value) -> Result<Literal, Reason> {
        let largest = match self.field_type() {
            FieldType::Long => 10_u64.pow(RELIABLE_DIGITS) - 1,
            _ => i32::MAX.unsigned_abs().into(),
        };
        match value {
            Value::Text(text) if text.len() == 18 && Id::parse(text).is_ok() => {
                Ok(Literal::Text(text.clone()))
            }
            Value::Text(_) => Err(Reason::InvalidId),
            Value::Int(int) if int.unsigned_abs() <= largest => {
                Ok(Literal::Number(Decimal::new((*int).into(), 0)))
            }
            Value::Date(date) if YEARS.contains(&date.year()) => Ok(Literal::Date(*date)),
            _ => Err(Reason::OutOfRange),
        }
    }

    /// Rounding keeps order and leaves a short number as it is. So if the short number `edge`
    /// fails the test, everything stored beyond it fails too, and a strict bound on it is safe.
    fn rounded_bound(&self, op: Op, value: &Value) -> Result<Verdict, Reason> {
        let number = number(value).ok_or(Reason::OutOfRange)?;
        let room =
            (RELIABLE_DIGITS - 1).checked_sub(number.whole_digits()).ok_or(Reason::OutOfRange)?;
        // Some orgs round a formula's output to its declared scale.
        let kept = if self.facts.calculated { self.facts.scale } else { self.read_scale };
        let scale = kept.min(self.read_scale).min(room as u8);
        let (floor, equal) = number.floor(scale);
        let (op, edge) = match op {
            Op::Gt | Op::Ge => (Op::Gt, floor - i128::from(equal && op == Op::Ge)),
            _ => (Op::Lt, floor + i128::from(!equal || op == Op::Le)),
        };
        let edge = Literal::Number(Decimal::new(edge, scale).trimmed());
        Ok(self.compared(op, edge).inexact(Reason::Rounding))
    }

    /// `>=` and `<` on a whole second mean the same whether or not rows keep fractions.
    fn whole_second_bound(
        &self,
        op: Op,
        second: i64,
        nanos: u32,
        literal: impl FnOnce(i64) -> Option<Literal>,
    ) -> Result<Verdict, Reason> {
        let is_exact = nanos == 0 && matches!(op, Op::Ge | Op::Lt);
        let (op, second) = match op {
            Op::Gt | Op::Ge => (Op::Ge, second),
            _ => (Op::Lt, second + i64::from(!is_exact)),
        };
        let verdict = self.compared(op, literal(second).ok_or(Reason::OutOfRange)?);
        Ok(if is_exact { verdict } else { verdict.inexact(Reason::Fractions) })
    }
}
