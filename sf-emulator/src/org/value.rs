use std::{io::Write, sync::Arc};

use base64::{Engine, engine::general_purpose::STANDARD};
use bytes::Bytes;
use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, SubsecRound, Timelike, Utc};
use serde_json::Value as Json;

use super::{Id, Kind};

/// The content of a file field, for use in a row given as JSON.
pub fn blob(bytes: impl AsRef<[u8]>) -> Json {
    STANDARD.encode(bytes).into()
}

/// One stored cell.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Number(f64),
    Text(Arc<str>),
    Id(Id),
    Date(NaiveDate),
    DateTime(DateTime<Utc>),
    Time(NaiveTime),
    Blob(Bytes),
    /// An address, a location or another structure.
    Compound(Arc<Json>),
}

/// REST and Bulk spell the zone of a datetime differently.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Rest,
    Bulk,
}

impl Value {
    /// Text as Salesforce stores it: trimmed, and null when empty.
    pub(crate) fn text(text: &str) -> Self {
        match text.trim_ascii() {
            "" => Self::Null,
            text => Self::Text(text.into()),
        }
    }

    /// Reads a JSON value, or its text form, as a value of this kind.
    pub(crate) fn from_json(kind: Kind, json: &Json) -> Option<Self> {
        match (kind, json) {
            (_, Json::Null) => Some(Self::Null),
            (_, Json::String(text)) => Self::parse(kind, text),
            (Kind::AnyType, Json::Bool(flag)) => Some(Self::Bool(*flag)),
            (Kind::AnyType, Json::Number(number)) => number.as_f64().map(Self::Number),
            (Kind::ComplexValue, _) => Some(Self::Compound(Arc::new(json.clone()))),
            (_, Json::Array(_) | Json::Object(_)) => None,
            _ => Self::parse(kind, &json.to_string()),
        }
    }

    /// Reads the text form of a value of this kind.
    pub(crate) fn parse(kind: Kind, text: &str) -> Option<Self> {
        if text.is_empty() {
            return Some(Self::Null);
        }
        Some(match kind {
            Kind::Id | Kind::Reference => Self::Id(Id::parse(text)?),
            Kind::Boolean => Self::Bool(text.to_ascii_lowercase().parse().ok()?),
            Kind::Int | Kind::Long => {
                Self::Int(text.strip_suffix(".0").unwrap_or(text).parse().ok()?)
            }
            Kind::Double | Kind::Currency | Kind::Percent => {
                Self::Number(text.parse().ok().filter(|number: &f64| number.is_finite())?)
            }
            Kind::Date => Self::Date(text.parse().ok()?),
            Kind::DateTime => Self::DateTime(text.parse::<DateTime<Utc>>().ok()?.trunc_subsecs(0)),
            Kind::Time => {
                Self::Time(text.trim_end_matches('Z').parse::<NaiveTime>().ok()?.trunc_subsecs(3))
            }
            Kind::Base64 => Self::Blob(STANDARD.decode(text).ok()?.into()),
            Kind::Address | Kind::Location => return None,
            _ => Self::text(text),
        })
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(crate) fn as_id(&self) -> Option<Id> {
        if let Self::Id(id) = self { Some(*id) } else { None }
    }

    pub(crate) fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    /// Appends the bare text of the value: no quotes, no escapes, nothing for null.
    pub(crate) fn write_text(&self, dialect: Dialect, out: &mut Vec<u8>) {
        match self {
            Self::Null => {}
            Self::Bool(flag) => out.extend_from_slice(if *flag { b"true" } else { b"false" }),
            Self::Int(number) => {
                out.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes());
            }
            Self::Number(number) => write_java_double(*number, out),
            Self::Text(text) => out.extend_from_slice(text.as_bytes()),
            Self::Id(id) => out.extend_from_slice(id.as_str().as_bytes()),
            Self::Date(date) => write_date(*date, out),
            Self::DateTime(instant) => {
                let instant = instant.naive_utc();
                write_date(instant.date(), out);
                out.push(b'T');
                write_time(instant.time(), out);
                out.extend_from_slice(if dialect == Dialect::Rest { b"+0000" } else { b"Z" });
            }
            Self::Time(time) => {
                write_time(*time, out);
                out.push(b'Z');
            }
            Self::Blob(bytes) => out.extend_from_slice(STANDARD.encode(bytes).as_bytes()),
            Self::Compound(json) => out.extend_from_slice(json.to_string().as_bytes()),
        }
    }

    /// The bare text of the value, as REST spells it.
    pub(crate) fn to_text(&self) -> String {
        let mut out = Vec::new();
        self.write_text(Dialect::Rest, &mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    pub(crate) fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Int(number) => (*number).into(),
            Self::Number(number) => (*number).into(),
            Self::Compound(json) => Json::clone(json),
            _ => self.to_text().into(),
        }
    }
}

/// A datetime as REST spells it.
pub(crate) fn rest_datetime(instant: DateTime<Utc>) -> String {
    Value::DateTime(instant).to_text()
}

/// Salesforce prints numbers with Java's `Double.toString`.
fn write_java_double(number: f64, out: &mut Vec<u8>) {
    if number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
        let _ = write!(out, "{number:?}");
        return;
    }
    let text = format!("{number:E}");
    let text = if text.contains('.') { text } else { text.replace('E', ".0E") };
    out.extend_from_slice(text.as_bytes());
}

fn digit(number: u32) -> u8 {
    b'0' + (number % 10) as u8
}

#[rustfmt::skip]
fn write_date(date: NaiveDate, out: &mut Vec<u8>) {
    let (year, month, day) = (date.year().unsigned_abs(), date.month(), date.day());
    out.extend_from_slice(&[
        digit(year / 1000), digit(year / 100), digit(year / 10), digit(year), b'-',
        digit(month / 10), digit(month), b'-',
        digit(day / 10), digit(day),
    ]);
}

#[rustfmt::skip]
fn write_time(time: NaiveTime, out: &mut Vec<u8>) {
    let (hour, minute, second) = (time.hour(), time.minute(), time.second());
    let milli = time.nanosecond() / 1_000_000;
    out.extend_from_slice(&[
        digit(hour / 10), digit(hour), b':',
        digit(minute / 10), digit(minute), b':',
        digit(second / 10), digit(second), b'.',
        digit(milli / 100), digit(milli / 10), digit(milli),
    ]);
}

#[cfg(test)]
mod tests {
    use super::Value;

    #[test]
    fn numbers_are_spelled_as_java_spells_them() {
        let spelled = [123.0, 9_999_999.0, 1e7, 12_345_678.0, 1e-4, -0.5, 0.1 + 0.2]
            .map(|number| Value::Number(number).to_text());
        let java =
            ["123.0", "9999999.0", "1.0E7", "1.2345678E7", "1.0E-4", "-0.5", "0.30000000000000004"];
        assert_eq!(spelled, java);
    }
}
