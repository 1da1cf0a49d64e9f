//! Spells values as all three APIs take them, or says what would be lost.

use std::ops::RangeInclusive;

use chrono::{Datelike, NaiveDate};
use sf_soql::Id;

use super::{
    Kind, Problem,
    parse::parse,
    source::{DAY_SECONDS, Value},
};

/// 1700-01-01 to 4000-12-31 in days since 1970: the dates that Salesforce stores.
const DAYS: RangeInclusive<i64> = -98_615..=741_807;
const DAYS_BEFORE_1970: i64 = 719_163;
const NOT_WHOLE: Problem = "is not a whole number";
const TOO_FINE: Problem =
    "is finer than the milliseconds that Salesforce takes; truncate it first, as with date_trunc";

/// Appends `value` as one CSV cell.
#[inline(always)]
pub(super) fn spell(kind: Kind, value: Value<'_>, out: &mut Vec<u8>) -> Result<(), Problem> {
    match (value, kind) {
        (Value::Text(text), Kind::Text) => quoted(text.as_bytes(), out),
        (Value::Text(text), Kind::Id) => {
            let id = Id::parse(text.trim())
                .map_err(|_| "is not a record Id of 15 or 18 characters in their original case")?;
            out.extend_from_slice(id.as_str().as_bytes());
        }
        (Value::Text(text), _) => return spell_parsed(kind, text, out),
        (Value::Bool(true), _) => out.extend_from_slice(b"true"),
        (Value::Bool(false), _) => out.extend_from_slice(b"false"),
        (Value::Float(number), _) if !number.is_finite() => return Err("is not a finite number"),
        (Value::Float(number), Kind::Number) => {
            serde_json::to_writer(out, &number).map_err(|_| "is not a number")?;
        }
        (Value::Float(number), _) if number.fract() == 0.0 => whole(kind, number as i128, out)?,
        (Value::Float(_), _) => return Err(NOT_WHOLE),
        (Value::Decimal(digits, 0), Kind::Int | Kind::Long) => whole(kind, digits, out)?,
        (Value::Decimal(digits, scale), Kind::Int | Kind::Long) => {
            whole(kind, without_fraction(digits, scale)?, out)?;
        }
        (Value::Decimal(digits, scale), _) => decimal(digits, scale, out),
        (Value::Instant(seconds, nanos), _) => {
            let (days, seconds) =
                (seconds.div_euclid(DAY_SECONDS), seconds.rem_euclid(DAY_SECONDS));
            date(days, out)?;
            if kind == Kind::DateTime {
                out.push(b'T');
                time(seconds, nanos, out)?;
            } else if (seconds, nanos) != (0, 0) {
                return Err("has a time of day, which a date field cannot hold; cast it to a date");
            }
        }
        (Value::Time(seconds, nanos), _) => time(seconds, nanos, out)?,
        (Value::Null | Value::Binary, _) => {}
    }
    Ok(())
}

#[inline(never)]
fn spell_parsed(kind: Kind, text: &str, out: &mut Vec<u8>) -> Result<(), Problem> {
    spell(kind, parse(kind, text)?, out)
}

#[inline(always)]
fn quoted(mut text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    while let Some(quote) = memchr::memchr(b'"', text) {
        let (done, rest) = text.split_at(quote + 1);
        out.extend_from_slice(done);
        out.push(b'"');
        text = rest;
    }
    out.extend_from_slice(text);
    out.push(b'"');
}

fn without_fraction(digits: i128, scale: i8) -> Result<i128, Problem> {
    let factor = 10_i128.saturating_pow(scale.unsigned_abs().into());
    match scale {
        ..=0 => Ok(digits.saturating_mul(factor)),
        _ if digits % factor == 0 => Ok(digits / factor),
        _ => Err(NOT_WHOLE),
    }
}

/// Over REST, one number out of range would fail the other rows of its call too.
fn whole(kind: Kind, number: i128, out: &mut Vec<u8>) -> Result<(), Problem> {
    let fits = |number: &i64| kind == Kind::Long || i32::try_from(*number).is_ok();
    let number = i64::try_from(number).ok().filter(fits).ok_or("is too large for the field")?;
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    Ok(())
}

fn decimal(number: i128, scale: i8, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(number.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(number.unsigned_abs()),
    };
    if number < 0 {
        out.push(b'-');
    }
    let places = usize::from(scale.max(0).unsigned_abs());
    let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(places));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale < 0 && number != 0 {
        out.resize(out.len() + usize::from(scale.unsigned_abs()), b'0');
    }
    if let Some(last) = fraction.iter().rposition(|digit| *digit != b'0') {
        out.push(b'.');
        out.resize(out.len() + places - fraction.len(), b'0');
        out.extend_from_slice(&fraction[..=last]);
    }
}

fn digit(number: u32) -> u8 {
    b'0' + (number % 10) as u8
}

#[rustfmt::skip]
fn date(days: i64, out: &mut Vec<u8>) -> Result<(), Problem> {
    let date = DAYS
        .contains(&days)
        .then(|| NaiveDate::from_num_days_from_ce_opt((days + DAYS_BEFORE_1970) as i32))
        .flatten()
        .ok_or("is outside the years 1700 to 4000, which Salesforce stores")?;
    let (year, month, day) = (date.year().unsigned_abs(), date.month(), date.day());
    out.extend_from_slice(&[
        digit(year / 1000), digit(year / 100), digit(year / 10), digit(year), b'-',
        digit(month / 10), digit(month), b'-', digit(day / 10), digit(day),
    ]);
    Ok(())
}

#[rustfmt::skip]
fn time(seconds: i64, nanos: u32, out: &mut Vec<u8>) -> Result<(), Problem> {
    if !(0..DAY_SECONDS).contains(&seconds) || nanos >= 1_000_000_000 {
        return Err("is not a time of day");
    }
    if !nanos.is_multiple_of(1_000_000) {
        return Err(TOO_FINE);
    }
    let (seconds, millis) = (seconds as u32, nanos / 1_000_000);
    let (hour, minute, second) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
    out.extend_from_slice(&[
        digit(hour / 10), digit(hour), b':', digit(minute / 10), digit(minute), b':',
        digit(second / 10), digit(second), b'.',
        digit(millis / 100), digit(millis / 10), digit(millis), b'Z',
    ]);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(kind: Kind, value: Value<'_>) -> Result<String, Problem> {
        let mut out = Vec::new();
        spell(kind, value, &mut out).map(|()| String::from_utf8(out).unwrap())
    }

    #[test]
    fn decimals_keep_every_digit() {
        for (digits, scale, text) in [
            (0, 6, "0"),
            (-5, 3, "-0.005"),
            (1_500_000, 6, "1.5"),
            (12, -2, "1200"),
            (123_456_789_012_345_678_901_234_567, 9, "123456789012345678.901234567"),
        ] {
            assert_eq!(spelled(Kind::Number, Value::Decimal(digits, scale)).unwrap(), text);
        }
    }

    #[test]
    fn text_is_read_as_people_spell_it() {
        for (kind, typed, sent) in [
            (Kind::Number, " 1,234.50 ", "1234.5"),
            (Kind::Number, "-1.234,5", "-1234.5"),
            (Kind::Number, "1\u{a0}234", "1234"),
            (Kind::Number, "1,234,567", "1234567"),
            (Kind::Number, "0,125", "0.125"),
            (Kind::Number, ".5", "0.5"),
            (Kind::Number, "(1,234.50)", "-1234.5"),
            (Kind::Int, "7-", "-7"),
            (Kind::Int, "1.2E3", "1200"),
            (Kind::Int, "007.0", "7"),
            (Kind::Bool, "Yes", "true"),
            (Kind::Date, "9.3.2024", "2024-03-09"),
            (Kind::Date, "09-Mar-2024", "2024-03-09"),
            (Kind::Date, "March 9, 2024", "2024-03-09"),
            (Kind::Date, "2024/3/9 00:00", "2024-03-09"),
            (Kind::Date, "1700-01-01", "1700-01-01"),
            (Kind::Date, "4000-12-31", "4000-12-31"),
            (Kind::DateTime, "2024-03-09 5:05 PM", "2024-03-09T17:05:00.000Z"),
            (Kind::DateTime, "2024-03-09T01:05:00.000+0530", "2024-03-08T19:35:00.000Z"),
            (Kind::DateTime, "2024-03-09 17:05:00-08", "2024-03-10T01:05:00.000Z"),
            (Kind::Time, "17:05:00.250Z", "17:05:00.250Z"),
            (Kind::Id, "001D000000IRFma", "001D000000IRFmaIAH"),
        ] {
            assert_eq!(spelled(kind, Value::Text(typed)).as_deref(), Ok(sent), "{typed}");
        }
    }

    #[test]
    fn what_is_ambiguous_or_would_be_lost_is_named() {
        for (kind, typed, cause) in [
            (Kind::Number, "1,234", "thousands or decimals"),
            (Kind::Number, "1,23,4", "plain number"),
            (Kind::Number, "1,234.567.890", "plain number"),
            (Kind::Number, "1.234 567", "plain number"),
            (Kind::Number, "$5", "plain number"),
            (Kind::Number, "1e999", "finite"),
            (Kind::Int, "1.5", "whole"),
            (Kind::Int, "2147483648", "too large"),
            (Kind::Date, "01/02/2024", "day or the month first"),
            (Kind::Date, "01.02.24", "four-digit year"),
            (Kind::Date, "2024-03-09 10:00", "time of day"),
            (Kind::Date, "1699-12-31", "1700 to 4000"),
            (Kind::Date, "4001-01-01", "1700 to 4000"),
            (Kind::DateTime, "2024-03-09 10:00:00.0001", "milliseconds"),
            (Kind::DateTime, "2024-03-09 10:00 EST", "date and time"),
            (Kind::Id, "001d000000irfmaiah", "original case"),
        ] {
            let problem = spelled(kind, Value::Text(typed)).unwrap_err();
            assert!(problem.contains(cause), "{typed}: {problem}");
        }
    }
}
