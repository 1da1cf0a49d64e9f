//! DuckDB's expressions as the planner's predicates, orders and aggregates.
//!
//! A translation means exactly what the expression does. Anything else is `Predicate::Unknown`.

use std::ops::Range;

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta};
use sf_soql::{Aggregate, Decimal, Op, Order, Pattern, Predicate, Term, Transform, Value, col};

use crate::bridge::ffi::{Kind, Node, Role, Scalar, SortKey};

/// Every integer below this is a double.
const EXACT_IN_DOUBLE: f64 = 9e15;

pub struct Translator<'a> {
    /// Whether the planner would take this text, compared with this field, as DuckDB does.
    pub reads_as_written: &'a dyn Fn(&str, Op, &str) -> bool,
}

impl Translator<'_> {
    pub fn predicate(&self, node: &Node) -> Predicate {
        self.known(node).unwrap_or_else(|| unknown(node))
    }

    fn known(&self, node: &Node) -> Option<Predicate> {
        if node.role != Role::Call {
            return match (node.role, node.value.kind, node.value.text.as_str()) {
                (Role::Field, ..) => Some(term(node)?.eq(true)),
                (_, Kind::Boolean, "true") => Some(Predicate::And(Vec::new())),
                (_, Kind::Boolean, _) => Some(Predicate::Or(Vec::new())),
                _ => None,
            };
        }
        let each = || node.arguments.iter().map(|part| self.predicate(part)).collect();
        let name = node.name.as_str();
        match (name, node.arguments.as_slice()) {
            ("CONJUNCTION_AND", _) => Some(Predicate::And(each())),
            ("CONJUNCTION_OR", _) => Some(Predicate::Or(each())),
            ("OPERATOR_NOT", [inner]) => Some(!self.known(inner)?),
            ("OPERATOR_IS_NULL", [tested]) => Some(nullable(tested)?.is_null()),
            ("OPERATOR_IS_NOT_NULL", [tested]) => Some(nullable(tested)?.is_not_null()),
            ("COMPARE_IN", [tested, list @ ..]) => self.is_in(tested, list),
            ("COMPARE_NOT_IN", [tested, list @ ..]) => Some(!self.is_in(tested, list)?),
            ("COMPARE_DISTINCT_FROM", [left, right]) => self.is_distinct(left, right),
            ("COMPARE_NOT_DISTINCT_FROM", [left, right]) => Some(!self.is_distinct(left, right)?),
            (_, [tested, low, high]) if name.starts_with("BETWEEN") => {
                let above = if name.contains('[') { Op::Ge } else { Op::Gt };
                let below = if name.contains(']') { Op::Le } else { Op::Lt };
                Some(
                    self.compare(node, tested, above, low)?
                        .and(self.compare(node, tested, below, high)?),
                )
            }
            (_, [left, right]) if let Some((op, flipped)) = operator(name) => self
                .compare(node, left, op, right)
                .or_else(|| self.compare(node, right, flipped, left)),
            (_, [tested, operands @ ..]) => like(name, term(tested)?, operands),
            _ => None,
        }
    }

    fn compare(&self, whole: &Node, tested: &Node, op: Op, operand: &Node) -> Option<Predicate> {
        if let Some(number) = rounded_to_double(tested) {
            return near(term(number)?, op, constant(operand)?).map(|it| it.and(unknown(whole)));
        }
        if let Some((instants, days)) = local_period(tested, operand) {
            return in_any_zone(col(field(instants)?), op, days).map(|it| it.and(unknown(whole)));
        }
        let term = term(tested)?;
        if let Some(side) = beyond_the_calendar(&operand.value) {
            let never = Predicate::In(term, Vec::new());
            return Some(if op.accepts(side.reverse()) { !never } else { never });
        }
        let value = self.operand(tested, &term, op, operand)?;
        Some(Predicate::Compare(term, op, value))
    }

    fn is_in(&self, tested: &Node, list: &[Node]) -> Option<Predicate> {
        let term = term(tested)?;
        let values = list.iter().map(|item| self.operand(tested, &term, Op::Eq, item));
        let values = values.collect::<Option<_>>()?;
        Some(Predicate::In(term, values))
    }

    fn is_distinct(&self, left: &Node, right: &Node) -> Option<Predicate> {
        let (tested, operand) =
            if left.role == Role::Constant { (right, left) } else { (left, right) };
        let term = term(tested)?;
        let value = self.operand(tested, &term, Op::Ne, operand)?;
        Some(term.is_distinct_from(value))
    }

    fn operand(&self, tested: &Node, term: &Term, op: Op, operand: &Node) -> Option<Value> {
        let value = constant(operand)?;
        let is_faithful = match (&value, term.transform) {
            (Value::Text(text), None) => (self.reads_as_written)(&term.column, op, text),
            (Value::Int(year), Some(Transform::Year)) => (1..=9999).contains(year),
            (Value::Null, _) => true,
            (_, Some(Transform::Year)) => false,
            (Value::Float(number), _) if tested.role == Role::Call => {
                number.abs() < EXACT_IN_DOUBLE
            }
            _ => true,
        };
        is_faithful.then_some(value)
    }
}

/// The name of the field that `node` is, if it is one of a type that can be compared.
pub fn field(node: &Node) -> Option<&str> {
    (node.role == Role::Field && !matches!(node.kind, Kind::Any | Kind::Struct))
        .then_some(&node.name)
}

/// The field that a condition tests, if there is only one and the condition has no `OR`.
pub fn sole_field(node: &Node) -> Option<&str> {
    let (mut found, mut pending) = (None, vec![node]);
    while let Some(node) = pending.pop() {
        if node.name == "CONJUNCTION_OR"
            || node.role == Role::Field && *found.get_or_insert(node.name.as_str()) != node.name
        {
            return None;
        }
        pending.extend(&node.arguments);
    }
    found
}

pub fn order(key: &SortKey) -> Option<Order> {
    let column = field(&key.key)?.to_owned();
    Some(Order { column, descending: key.descending, nulls_first: key.nulls_first })
}

pub fn aggregate(node: &Node) -> Option<Aggregate> {
    let make = match (node.name.as_str(), node.arguments.as_slice()) {
        ("count_star" | "count", []) => return Some(Aggregate::CountAll),
        ("count", [always]) if always.role == Role::Constant && !always.value.is_null() => {
            return Some(Aggregate::CountAll);
        }
        ("count", [_]) => Aggregate::Count,
        ("count distinct", [_]) => Aggregate::CountDistinct,
        ("min", [_]) => Aggregate::Min,
        ("max", [_]) => Aggregate::Max,
        ("sum", [number]) if is_number(number.kind) => Aggregate::Sum,
        _ => return None,
    };
    Some(make(field(node.arguments.first()?)?.to_owned()))
}

pub fn value(scalar: &Scalar) -> Option<Value> {
    let text = scalar.text.as_str();
    Some(match scalar.kind {
        Kind::Null => Value::Null,
        Kind::Boolean => Value::Bool(text.parse().ok()?),
        Kind::Integer => Value::Int(text.parse().ok()?),
        Kind::Double => Value::Float(text.parse().ok().filter(|it: &f64| it.is_finite())?),
        Kind::Decimal => Value::Decimal(text.parse::<Decimal>().ok()?),
        Kind::Text => Value::Text(text.to_owned()),
        _ if beyond_the_calendar(scalar).is_some() => return None,
        Kind::Date => Value::Date(NaiveDate::from_epoch_days(scalar.ticks.try_into().ok()?)?),
        Kind::Timestamp | Kind::Instant => DateTime::from_timestamp_micros(scalar.ticks)?.into(),
        Kind::Time => {
            let (time, days) =
                NaiveTime::MIN.overflowing_add_signed(TimeDelta::microseconds(scalar.ticks));
            (days == 0).then_some(time)?.into()
        }
        _ => return None,
    })
}

fn constant(node: &Node) -> Option<Value> {
    if node.role == Role::Constant { value(&node.value) } else { None }
}

fn unknown(node: &Node) -> Predicate {
    let text = [&node.sql, &node.name, &node.value.text].into_iter().find(|text| !text.is_empty());
    Predicate::Unknown(text.map_or("NULL", String::as_str).to_owned())
}

/// An operator, and the one that means the same with its operands swapped.
fn operator(name: &str) -> Option<(Op, Op)> {
    Some(match name {
        "COMPARE_EQUAL" => (Op::Eq, Op::Eq),
        "COMPARE_NOTEQUAL" => (Op::Ne, Op::Ne),
        "COMPARE_LESSTHAN" => (Op::Lt, Op::Gt),
        "COMPARE_LESSTHANOREQUALTO" => (Op::Le, Op::Ge),
        "COMPARE_GREATERTHAN" => (Op::Gt, Op::Lt),
        "COMPARE_GREATERTHANOREQUALTO" => (Op::Ge, Op::Le),
        _ => return None,
    })
}

fn term(node: &Node) -> Option<Term> {
    let (Role::Call, [inner]) = (node.role, node.arguments.as_slice()) else {
        return field(node).map(col);
    };
    let keeps_digits = node.scale >= inner.scale && node.whole_digits >= inner.whole_digits;
    match (node.name.as_str(), inner.kind, node.kind) {
        ("lower" | "lcase", Kind::Text, _) => Some(col(field(inner)?).lower()),
        ("year", Kind::Date | Kind::Timestamp, _) => Some(col(field(inner)?).year()),
        ("OPERATOR_CAST", Kind::Timestamp, Kind::Date) => Some(col(field(inner)?).date()),
        ("OPERATOR_CAST", Kind::Date, Kind::Timestamp) => term(inner),
        ("OPERATOR_CAST", Kind::Integer, Kind::Double) => field(inner).map(col),
        ("OPERATOR_CAST", Kind::Integer | Kind::Decimal, Kind::Integer | Kind::Decimal)
            if keeps_digits =>
        {
            term(inner)
        }
        _ => None,
    }
}

/// A term, or a parent, which is null where there is none.
fn nullable(node: &Node) -> Option<Term> {
    let is_parent = node.role == Role::Field && node.kind == Kind::Struct;
    if is_parent { Some(col(&node.name)) } else { term(node) }
}

fn is_number(kind: Kind) -> bool {
    matches!(kind, Kind::Integer | Kind::Double | Kind::Decimal)
}

/// The decimal that `node` casts to a double, as happens beside a float parameter.
fn rounded_to_double(node: &Node) -> Option<&Node> {
    let is_cast = node.name == "OPERATOR_CAST" && node.kind == Kind::Double;
    node.arguments.first().filter(|inner| is_cast && inner.kind == Kind::Decimal)
}

/// Holds wherever the comparison of the rounded number does.
fn near(term: Term, op: Op, value: Value) -> Option<Predicate> {
    let Value::Float(number) = value else { return None };
    let margin = number.abs().max(1.0) * 1e-12;
    match op {
        Op::Eq => Some(term.between(number - margin, number + margin)),
        Op::Gt | Op::Ge => Some(term.ge(number - margin)),
        Op::Lt | Op::Le => Some(term.le(number + margin)),
        Op::Ne => None,
    }
}

/// For a test of the day or year of a TIMESTAMPTZ: that column, and the days that are named.
fn local_period<'a>(tested: &'a Node, operand: &Node) -> Option<(&'a Node, Range<NaiveDate>)> {
    let instants = tested.arguments.first().filter(|inner| inner.kind == Kind::Instant)?;
    let new_year = |year: i64| NaiveDate::from_yo_opt(year.try_into().ok()?, 1);
    let days = match (tested.name.as_str(), constant(operand)?) {
        ("OPERATOR_CAST", Value::Date(day)) => day..day.succ_opt()?,
        ("year", Value::Int(year @ 1..=9999)) => new_year(year)?..new_year(year + 1)?,
        _ => return None,
    };
    Some((instants, days))
}

/// Holds wherever the comparison does in some time zone, none of which is a day from UTC.
fn in_any_zone(term: Term, op: Op, days: Range<NaiveDate>) -> Option<Predicate> {
    let (start, end) = (days.start.pred_opt()?, days.end.succ_opt()?);
    match op {
        Op::Eq => Some(term.between(start, end)),
        Op::Gt | Op::Ge => Some(term.ge(start)),
        Op::Lt | Op::Le => Some(term.le(end)),
        Op::Ne => None,
    }
}

/// On which side of every real date an infinite or absurd one lies. DuckDB writes such bounds
/// itself.
fn beyond_the_calendar(scalar: &Scalar) -> Option<std::cmp::Ordering> {
    const DAYS: u64 = 10_000_000;
    let limit = match scalar.kind {
        Kind::Date => DAYS,
        Kind::Timestamp | Kind::Instant => DAYS * 86_400_000_000,
        _ => return None,
    };
    (scalar.ticks.unsigned_abs() > limit).then(|| scalar.ticks.cmp(&0))
}

fn like(function: &str, term: Term, operands: &[Node]) -> Option<Predicate> {
    let texts = operands.iter().map(|operand| {
        (operand.role == Role::Constant && operand.value.kind == Kind::Text)
            .then_some(operand.value.text.as_str())
    });
    let texts: Vec<_> = texts.collect::<Option<_>>()?;
    let positive = function.strip_prefix('!').or_else(|| function.strip_prefix("not_"));
    let name = positive.unwrap_or(function);
    let pattern = match (name, texts.as_slice()) {
        ("prefix" | "starts_with" | "^@", [text]) => Pattern::text(text).open_end(),
        ("suffix" | "ends_with", [text]) => Pattern::text(text).open_start(),
        ("contains", [text]) => Pattern::text(text).open_start().open_end(),
        ("~~" | "~~*", [pattern]) => Pattern::like(pattern),
        ("like_escape" | "ilike_escape", [pattern, escape]) => {
            let escape = escape.parse().ok().filter(char::is_ascii_punctuation)?;
            Pattern::escaped(pattern, escape).ok()?
        }
        _ => return None,
    };
    let matches = if matches!(name, "~~*" | "ilike_escape") {
        term.matches_ignoring_case(pattern)
    } else {
        Predicate::Like(term, pattern)
    };
    Some(if positive.is_some() { !matches } else { matches })
}
