//! Values reduced to the form in which SOQL compares them.

use std::cmp::Ordering;

use chrono::{Datelike, Timelike};

use crate::{
    Field, Kind, Switches,
    org::{Id, Value},
};

/// Two values are equal, or in order, for SOQL if their keys are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Key {
    Null,
    /// A place on a line. A literal between two storable values is just below or above one.
    Point(i64, Ordering),
    Id(Id),
    Text(String),
}

impl Key {
    pub(super) fn at(point: i64) -> Self {
        Self::Point(point, Ordering::Equal)
    }

    pub(super) fn of(value: &Value, field: &Field, switches: &Switches) -> Self {
        match value {
            Value::Null | Value::Blob(_) | Value::Compound(_) => Self::Null,
            Value::Bool(flag) => Self::at((*flag).into()),
            Value::Int(number) => Self::at(*number),
            Value::Number(number) => Self::at(rank(*number)),
            Value::Text(text) => Self::Text(fold(text, field, switches)),
            Value::Id(id) => Self::Id(*id),
            Value::Date(date) => Self::at(date.num_days_from_ce().into()),
            Value::DateTime(instant) => Self::at(instant.timestamp()),
            Value::Time(time) => Self::at(
                i64::from(time.num_seconds_from_midnight()) * 1000
                    + i64::from(time.nanosecond() / 1_000_000),
            ),
        }
    }

    /// The key for `ORDER BY`, `MIN` and `MAX`, which follow a picklist's own order.
    pub(super) fn sorted(value: &Value, field: &Field, switches: &Switches) -> Self {
        let place = match value {
            Value::Text(text) if field.kind == Kind::Picklist => {
                field.picklist_values.iter().position(|listed| **listed == **text)
            }
            _ => None,
        };
        place.map_or_else(|| Self::of(value, field, switches), |place| Self::at(place as i64))
    }
}

/// An integer that is ordered as the number is.
pub(super) fn rank(number: f64) -> i64 {
    let magnitude = number.abs().to_bits().cast_signed();
    if number < 0.0 { -magnitude } else { magnitude }
}

/// Text with the differences removed that comparisons ignore.
pub(super) fn fold(text: &str, field: &Field, switches: &Switches) -> String {
    if field.unique && field.case_sensitive {
        text.to_owned()
    } else if text.is_ascii() || !switches.fold_non_ascii {
        text.to_ascii_uppercase()
    } else {
        let plain = |letter| if switches.ignore_accents { unaccented(letter) } else { letter };
        text.chars().map(capital).map(plain).collect()
    }
}

/// Keeps letters such as ß, whose capital is two letters, so that `_` still matches them.
fn capital(letter: char) -> char {
    let mut capitals = letter.to_uppercase();
    if capitals.len() == 1 { capitals.next().unwrap_or(letter) } else { letter }
}

fn unaccented(capital: char) -> char {
    match capital {
        'À'..='Å' => 'A',
        'Ç' => 'C',
        'È'..='Ë' => 'E',
        'Ì'..='Ï' => 'I',
        'Ñ' => 'N',
        'Ò'..='Ö' => 'O',
        'Ù'..='Ü' => 'U',
        other => other,
    }
}
