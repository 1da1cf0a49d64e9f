//! Reads numbers, dates and flags from text, as people and spreadsheets spell them.

use chrono::{FixedOffset, NaiveDate, NaiveTime, Timelike};
use sf_soql::Decimal;

use super::{Kind, Problem, source::Value};

/// The spellings that can be read only one way.
const DATES: [&str; 9] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%Y%m%d",
];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

/// The value that `text` stands for in a field of this kind.
pub(super) fn parse(kind: Kind, text: &str) -> Result<Value<'static>, Problem> {
    let text = text.trim();
    match kind {
        Kind::Bool => parse_flag(text).map(Value::Bool).ok_or("is neither true nor false"),
        Kind::Date | Kind::DateTime => instant(text, kind),
        Kind::Time => {
            let time = time(text.trim_end_matches('Z')).ok_or("is not a time such as 17:05:00")?;
            Ok(Value::Time(time.num_seconds_from_midnight().into(), time.nanosecond()))
        }
        _ => number(text),
    }
}

pub(crate) fn parse_flag(text: &str) -> Option<bool> {
    let is = |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let on = is(["true", "t", "yes", "y", "on", "1"]);
    (on || is(["false", "f", "no", "n", "off", "0"])).then_some(on)
}

fn number(text: &str) -> Result<Value<'static>, Problem> {
    const NOT_A_NUMBER: Problem = "is not a plain number such as -1234.5";
    let exact = |text: &str| {
        let number: Decimal = text.parse().ok()?;
        Some(Value::Decimal(number.unscaled, number.scale.try_into().ok()?))
    };
    if let Some(number) = exact(text) {
        return Ok(number);
    }
    if text.contains(['e', 'E']) {
        return text.parse().map(Value::Float).map_err(|_| NOT_A_NUMBER);
    }
    let is_mark = |c: char| matches!(c, ',' | '.' | '\'' | '\u{2019}') || c.is_whitespace();
    // Accounts and ledgers write -5 as (5) or 5-.
    let bracketed = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    let negative = text.strip_prefix(['-', '\u{2212}']).or(text.strip_suffix('-')).or(bracketed);
    let (sign, digits) = negative.map_or(("", text), |digits| ("-", digits));
    let marks: Vec<char> = digits.chars().filter(|c| is_mark(*c)).collect();
    let mut groups: Vec<&str> = digits.split(is_mark).collect();
    let are_thousands = |groups: &[&str]| {
        groups.split_first().is_some_and(|(first, rest)| {
            matches!(first.len(), 1..=3)
                && !first.starts_with('0')
                && rest.iter().all(|g| g.len() == 3)
        })
    };
    let fraction = match marks.as_slice() {
        [','] if are_thousands(&groups) => {
            return Err(
                "has a comma that may mark thousands or decimals; write it as 1234 or 1.234",
            );
        }
        [others @ .., last @ (',' | '.')] if !others.contains(last) => groups.pop(),
        _ => None,
    };
    let marks_agree = marks[..groups.len() - 1].windows(2).all(|pair| pair[0] == pair[1]);
    if groups.len() > 1 && !(marks_agree && are_thousands(&groups)) {
        return Err(NOT_A_NUMBER);
    }
    exact(&format!("{sign}{}.{}", groups.concat(), fraction.unwrap_or_default()))
        .ok_or(NOT_A_NUMBER)
}

fn instant(text: &str, kind: Kind) -> Result<Value<'static>, Problem> {
    const NOT_A_TIME: Problem = "is not a date and time such as 2024-03-09T17:05:00Z";
    let clock = text.split_once(':').and_then(|(before, _)| before.rfind([' ', 'T']));
    let (day, clock) = text.split_at(clock.unwrap_or(text.len()));
    let day = date(day.trim_end_matches([',', ' ']))?;
    let clock = clock.trim_start_matches([' ', 'T']).trim_end_matches("UTC").trim_end_matches('Z');
    let (clock, zone) = clock.split_at(clock.find(['+', '-']).unwrap_or(clock.len()));
    let offset = match zone.len() {
        0 => Ok(0),
        3 => format!("{zone}00").parse::<FixedOffset>().map(|zone| zone.local_minus_utc()),
        _ => zone.parse::<FixedOffset>().map(|zone| zone.local_minus_utc()),
    };
    let offset = offset.map_err(|_| NOT_A_TIME)?;
    let clock =
        if clock.is_empty() { NaiveTime::MIN } else { time(clock.trim()).ok_or(NOT_A_TIME)? };
    // A date keeps its day in any zone.
    let offset = if kind == Kind::Date { 0 } else { i64::from(offset) };
    Ok(Value::Instant(day.and_time(clock).and_utc().timestamp() - offset, clock.nanosecond()))
}

fn date(text: &str) -> Result<NaiveDate, Problem> {
    let is_year = |digits: &str| digits.len() == 4 || digits.len() == 8;
    let has_year = text.split(|c: char| !c.is_ascii_digit()).any(is_year);
    let known = || DATES.iter().find_map(|format| NaiveDate::parse_from_str(text, format).ok());
    has_year.then(known).flatten().ok_or_else(|| {
        let parts: Vec<&str> = text.split(['/', '-']).collect();
        match parts.as_slice() {
            [first, second, _] if first.len() <= 2 && second.len() <= 2 => {
                "is a date that may have the day or the month first; write it as YYYY-MM-DD"
            }
            _ => "is not a date with a four-digit year, such as 2024-03-09",
        }
    })
}

fn time(text: &str) -> Option<NaiveTime> {
    TIMES.iter().find_map(|format| NaiveTime::parse_from_str(text, format).ok())
}
