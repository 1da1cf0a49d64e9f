//! Spells values as all three APIs take them, or says what would be lost.

use std::ops::RangeInclusive;

use fearless_simd::{prelude::*, u8x32};
use sf_soql::Id;

use super::{
    Kind, Problem,
    digits::{EIGHT_DIGITS, padded, push_fraction, push_start, push_whole},
    ones,
    parse::parse,
    source::{DAY_SECONDS, Value},
};

/// 1700-01-01 to 4000-12-31 in days since 1970: the dates that Salesforce stores.
const DAYS: RangeInclusive<i64> = -98_615..=741_807;
/// From 0000-03-01, so that a leap day ends its year.
const DAYS_BEFORE_1970: i64 = 719_468;
const POWERS_OF_TEN: [u64; 9] =
    [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, EIGHT_DIGITS];
const NOT_WHOLE: Problem = "is not a whole number";
const TOO_FINE: Problem =
    "is finer than the milliseconds that Salesforce takes; truncate it first, as with date_trunc";

/// Appends `value` as one CSV cell.
#[inline(always)]
pub(super) fn spell(
    simd: impl Simd,
    kind: Kind,
    value: Value<'_>,
    out: &mut Vec<u8>,
) -> Result<(), Problem> {
    match (value, kind) {
        (Value::Text(text, onward), Kind::Text) => quoted(simd, text.len(), onward, out),
        (Value::Text(text, _), Kind::Id) => {
            let id = Id::parse(text.trim())
                .map_err(|_| "is not a record Id of 15 or 18 characters in their original case")?;
            out.extend_from_slice(id.as_bytes());
        }
        (Value::Text(text, _), _) => return spell_parsed(simd, kind, text, out),
        (Value::Bool(on), _) => {
            push_start([*b"false", *b"true "][usize::from(on)], 5 - usize::from(on), out);
        }
        (Value::Float(number), _) if !number.is_finite() => return Err("is not a finite number"),
        (Value::Float(number), Kind::Number) => float(number, out)?,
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
        (Value::Binary, _) => {}
    }
    Ok(())
}

#[inline(never)]
fn spell_parsed(simd: impl Simd, kind: Kind, text: &str, out: &mut Vec<u8>) -> Result<(), Problem> {
    spell(simd, kind, parse(kind, text)?, out)
}

/// Appends the first `length` bytes of `onward` in quotes. Most text is one block, which is searched
/// and copied sooner than a call to do either would start.
#[inline(always)]
fn quoted(simd: impl Simd, length: usize, onward: &[u8], out: &mut Vec<u8>) {
    const BLOCK: usize = 32;
    out.push(b'"');
    let (mut done, mut spare) = (0, None);
    while done < length {
        let (rest, size) = (&onward[done..], BLOCK.min(length - done));
        let window: &[u8; 2 * BLOCK] = rest.first_chunk().unwrap_or_else(|| {
            let spare = spare.insert([0; _]);
            spare[..size].copy_from_slice(&rest[..size]);
            spare
        });
        let block =
            |start: usize| std::array::from_fn::<_, BLOCK, _>(|i| window[start % BLOCK + i]);
        let quotes = u8x32::load_array(simd, block(0)).simd_eq(b'"').to_bitmask();
        let mut start = 0;
        // Each quote ends one piece and begins the next.
        for quote in ones(quotes & ((1 << size) - 1)) {
            push_start(block(start), quote + 1 - start, out);
            start = quote;
        }
        push_start(block(start), size - start, out);
        done += BLOCK;
    }
    out.push(b'"');
}

/// The shortest text that reads back as `number`.
#[inline(always)]
fn float(number: f64, out: &mut Vec<u8>) -> Result<(), Problem> {
    // No two decimals of 15 digits share a double, so one that reads back is the shortest.
    let millionths = (number * 1e6 + 0.5_f64.copysign(number)) as i64;
    if number.abs() < 1e9 && millionths as f64 / 1e6 == number {
        decimal(millionths.into(), 6, out);
        return Ok(());
    }
    serde_json::to_writer(out, &number).map_err(|_| "is not a number")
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
#[inline(always)]
fn whole(kind: Kind, number: i128, out: &mut Vec<u8>) -> Result<(), Problem> {
    let fits = |number: &i64| kind == Kind::Long || i32::try_from(*number).is_ok();
    let number = i64::try_from(number).ok().filter(fits).ok_or("is too large for the field")?;
    decimal(number.into(), 0, out);
    Ok(())
}

#[inline(always)]
fn decimal(number: i128, scale: i8, out: &mut Vec<u8>) {
    push_start(*b"-", usize::from(number < 0), out);
    match (u64::try_from(number.unsigned_abs()), scale) {
        (Ok(number), 0) => push_whole(number, out),
        (Ok(number), 1..=8) => {
            let (one, rest) = (POWERS_OF_TEN[scale as usize], POWERS_OF_TEN[8 - scale as usize]);
            push_whole(number / one, out);
            push_fraction(number % one * rest, out);
        }
        _ => long_decimal(number.unsigned_abs(), scale, out),
    }
}

fn long_decimal(number: u128, scale: i8, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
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

/// The calendar is Neri and Schneider's, which needs no branch and no table.
#[inline(always)]
fn date(days: i64, out: &mut Vec<u8>) -> Result<(), Problem> {
    if !DAYS.contains(&days) {
        return Err("is outside the years 1700 to 4000, which Salesforce stores");
    }
    let quarters = 4 * (days + DAYS_BEFORE_1970) as u32 + 3;
    let (century, quarters) = (quarters / 146_097, (quarters % 146_097) | 3);
    let (year, day_of_year) = (100 * century + quarters / 1461, quarters % 1461 / 4);
    let months = 2141 * day_of_year + 197_913;
    let (month, day) = (months >> 16, (months & 0xFFFF) / 2141 + 1);
    // January and February are the months 13 and 14 of the year before.
    let into_next_year = u32::from(month > 12) * (10_000 - 1200);
    let [a, b, c, d, e, f, g, h] =
        padded((year * 10_000 + month * 100 + day + into_next_year).into());
    out.extend_from_slice(&[a, b, c, d, b'-', e, f, b'-', g, h]);
    Ok(())
}

#[inline(always)]
fn time(seconds: i64, nanos: u32, out: &mut Vec<u8>) -> Result<(), Problem> {
    if !(0..DAY_SECONDS).contains(&seconds) || nanos >= 1_000_000_000 {
        return Err("is not a time of day");
    }
    if !nanos.is_multiple_of(1_000_000) {
        return Err(TOO_FINE);
    }
    let (seconds, millis) = (seconds as u32, nanos / 1_000_000);
    let clock = seconds / 3600 * 10_000 + seconds / 60 % 60 * 100 + seconds % 60;
    let [a, b, c, d, e, f, g, h] = padded((clock * 100 + millis / 10).into());
    let last = b'0' + (millis % 10) as u8;
    out.extend_from_slice(&[a, b, b':', c, d, b':', e, f, b'.', g, h, last, b'Z']);
    Ok(())
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    fn spelled(kind: Kind, value: Value<'_>) -> Result<String, Problem> {
        let mut out = Vec::new();
        dispatch!(Level::new(), simd => spell(simd, kind, value, &mut out))
            .map(|()| String::from_utf8(out).unwrap())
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
    fn random_numbers_read_back_as_they_were() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let (digits, scale) = (rng.i128(..) >> rng.u32(8..128), rng.i8(0..12));
            let mut long = if digits < 0 { b"-".to_vec() } else { Vec::new() };
            long_decimal(digits.unsigned_abs(), scale, &mut long);
            assert_eq!(
                spelled(Kind::Number, Value::Decimal(digits, scale)).unwrap().as_bytes(),
                long
            );

            let float = digits as f64 / 10_f64.powi(scale.into());
            let text = spelled(Kind::Number, Value::Float(float)).unwrap();
            assert_eq!(text.parse(), Ok(float));
            assert!(text.len() <= serde_json::to_string(&float).unwrap().len().max(9), "{text}");
        }
    }

    #[test]
    fn instants_of_every_year_are_spelled_as_chrono_does() {
        let mut rng = fastrand::Rng::with_seed(2);
        // The calendar repeats after 400 years.
        for day in DAYS.take(146_097).chain(DAYS.step_by(97)) {
            let (seconds, nanos) =
                (day * DAY_SECONDS + rng.i64(0..DAY_SECONDS), rng.u32(..1000) * 1_000_000);
            let instant = chrono::DateTime::from_timestamp(seconds, nanos).unwrap();
            let expected = instant.to_rfc3339_opts(chrono::SecondsFormat::Millis, true);
            assert_eq!(spelled(Kind::DateTime, Value::Instant(seconds, nanos)), Ok(expected));
        }
    }

    #[test]
    fn quotes_are_doubled_whatever_follows_the_text_in_its_column() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..5_000 {
            let mut random = |most| -> String {
                (0..rng.usize(..most))
                    .map(|_| rng.choice("\"#!,é¢aaaaaa\n".chars().collect::<Vec<_>>()).unwrap())
                    .collect()
            };
            let (text, next) = (random(90), random(20));
            let column = text.clone() + &next;
            let expected = format!("\"{}\"", text.replace('"', "\"\""));
            assert_eq!(spelled(Kind::Text, Value::Text(&text, column.as_bytes())), Ok(expected));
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
            assert_eq!(spelled(kind, Value::text(typed)).as_deref(), Ok(sent), "{typed}");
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
            let problem = spelled(kind, Value::text(typed)).unwrap_err();
            assert!(problem.contains(cause), "{typed}: {problem}");
        }
    }
}
