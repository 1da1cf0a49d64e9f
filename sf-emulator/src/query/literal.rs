//! Which literals a column accepts, and what they stand for.

use std::{cmp::Ordering, ops::Range};

use chrono::{Datelike, Days, Months, NaiveDate, NaiveTime};
use sf_soql::ast::{Decimal, Literal};

use super::{
    column::Column,
    key::{Key, fold, rank},
};
use crate::{
    Error, Kind, Org, Result,
    org::{Id, Value},
};

const MAX_TEXT_CHARS: usize = 4000;

pub(super) fn bad_operator(message: String) -> Error {
    Error::bad_request("INVALID_QUERY_FILTER_OPERATOR", message)
}

/// The key that a literal has when compared with values of `kind` from this column.
pub(super) fn key(org: &Org, column: &Column, kind: Kind, literal: &Literal) -> Result<Key> {
    let switches = &org.switches;
    let of = |value| Ok(Key::of(&value, &column.field, switches));
    match (kind, literal) {
        (Kind::Boolean, Literal::Null) => of(Value::Bool(false)),
        (_, Literal::Null) => Ok(Key::Null),
        (Kind::Boolean, Literal::Bool(flag)) => of(Value::Bool(*flag)),
        (Kind::Id | Kind::Reference, Literal::Text(text)) => match Id::parse(text) {
            Some(id) => Ok(Key::Id(id)),
            None if text.is_empty() => Ok(Key::Null),
            None => Err(bad_operator(format!("invalid ID field: {text}"))),
        },
        (_, Literal::Text(text)) if kind.is_text() || kind == Kind::MultiPicklist => {
            check_length(text.chars().count())?;
            let text = if switches.trim_literals { text.trim_ascii() } else { text };
            let null = text.is_empty() && switches.empty_text_is_null;
            Ok(if null { Key::Null } else { Key::Text(fold(text, &column.field, switches)) })
        }
        (_, Literal::Number(number)) if kind.is_number() => {
            number_key(kind, *number, switches.strict_number_literals)
                .ok_or_else(|| wrong_type(column, kind))
        }
        (Kind::Currency, Literal::Currency(code, amount)) => {
            let rate = switches.currency_rates.get(&code.as_str().to_ascii_uppercase());
            let rate =
                rate.ok_or_else(|| bad_operator(format!("invalid currency code: {code}")))?;
            of(Value::Number(amount.to_f64() / rate))
        }
        (Kind::Date, Literal::Date(date)) => of(Value::Date(*date)).and_then(in_range(*date)),
        (Kind::DateTime, Literal::DateTime(instant)) => {
            of(Value::DateTime(instant.to_utc())).and_then(in_range(instant.naive_utc().date()))
        }
        (Kind::Time, Literal::Time(time)) => of(Value::Time(*time)),
        _ => Err(wrong_type(column, kind)),
    }
}

pub(super) fn check_length(chars: usize) -> Result<()> {
    if chars > MAX_TEXT_CHARS {
        return Err(Error::malformed(
            "a string in a WHERE clause can hold at most 4000 characters",
        ));
    }
    Ok(())
}

fn in_range(date: NaiveDate) -> impl Fn(Key) -> Result<Key> {
    move |key| match date.year() {
        1700..=4000 => Ok(key),
        _ => Err(bad_operator(format!("invalid date: {date}"))),
    }
}

fn wrong_type(column: &Column, kind: Kind) -> Error {
    let (name, kind) = (&column.field.name, format!("{kind:?}").to_lowercase());
    Error::invalid_field(format!(
        "value of filter criterion for field '{name}' must be of type {kind}"
    ))
}

fn number_key(kind: Kind, number: Decimal, strict: bool) -> Option<Key> {
    let text = number.to_string();
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let digits =
        text.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
    if strict && (digits > 18 || kind == Kind::Int && text.parse::<i32>().is_err()) {
        return None;
    }
    let signed = |side: Ordering| if text.starts_with('-') { side.reverse() } else { side };
    if matches!(kind, Kind::Int | Kind::Long) {
        let side = fraction.trim_end_matches('0').len().cmp(&0);
        return Some(Key::Point(whole.parse().ok()?, signed(side)));
    }
    // Salesforce stores decimals, so a literal with more digits than a double still differs.
    let nearest: f64 = text.parse().ok()?;
    let side = magnitude(&text).cmp(&magnitude(&nearest.to_string()));
    Some(Key::Point(rank(nearest), signed(side)))
}

/// Orders the absolute values of numbers in plain decimal notation.
fn magnitude(text: &str) -> (usize, &str, &str) {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let whole = whole.trim_start_matches(['-', '0']);
    (whole.len(), whole, fraction.trim_end_matches('0'))
}

/// The keys that a relative date such as `LAST_N_DAYS:7` covers.
pub(super) fn span(
    org: &Org,
    column: &Column,
    name: &str,
    count: Option<u32>,
) -> Result<Range<Key>> {
    let days = days(org.now.date_naive(), &name.to_ascii_uppercase(), count)
        .ok_or_else(|| Error::malformed(format!("unexpected token: '{name}'")))?;
    let key = |date: NaiveDate| match column.kind() {
        Kind::Date => Ok(Key::at(date.num_days_from_ce().into())),
        Kind::DateTime => Ok(Key::at(date.and_time(NaiveTime::MIN).and_utc().timestamp())),
        kind => Err(wrong_type(column, kind)),
    };
    Ok(key(days.start)?..key(days.end)?)
}

fn days(today: NaiveDate, name: &str, count: Option<u32>) -> Option<Range<NaiveDate>> {
    let words: Vec<_> = name.split('_').filter(|word| *word != "FISCAL").collect();
    let (unit, first, last) = match (words.as_slice(), count.map(i64::from)) {
        (["YESTERDAY"], None) => ("DAY", -1, -1),
        (["TODAY"], None) => ("DAY", 0, 0),
        (["TOMORROW"], None) => ("DAY", 1, 1),
        (["LAST", "90", "DAYS"], None) => ("DAY", -90, 0),
        (["NEXT", "90", "DAYS"], None) => ("DAY", 1, 90),
        (["LAST", unit], None) => (*unit, -1, -1),
        (["THIS", unit], None) => (*unit, 0, 0),
        (["NEXT", unit], None) => (*unit, 1, 1),
        (["LAST", "N", "DAYS"], Some(n)) => ("DAY", -n, 0),
        (["LAST", "N", unit], Some(n)) => (*unit, -n, -1),
        (["NEXT", "N", unit], Some(n)) => (*unit, 1, n),
        (["N", unit, "AGO"], Some(n)) => (*unit, -n, -n),
        _ => return None,
    };
    let start = |offset: i64| {
        let by_months = |size: u32| {
            let month = i64::from(today.year()) * 12 + i64::from(today.month0() / size * size);
            let month = u32::try_from(month + offset * i64::from(size)).ok()?;
            NaiveDate::from_ymd_opt(0, 1, 1)?.checked_add_months(Months::new(month))
        };
        let by_days =
            |from: NaiveDate, days| from.checked_add_signed(chrono::TimeDelta::days(days));
        match unit.trim_end_matches('S') {
            "DAY" => by_days(today, offset),
            "WEEK" => by_days(
                today - Days::new(today.weekday().num_days_from_sunday().into()),
                7 * offset,
            ),
            "MONTH" => by_months(1),
            "QUARTER" => by_months(3),
            "YEAR" => by_months(12),
            _ => None,
        }
    };
    Some(start(first)?..start(last + 1)?)
}
