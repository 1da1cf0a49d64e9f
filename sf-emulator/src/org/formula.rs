use serde::{Deserialize, Serialize};

use super::{Org, Row, Value};

/// Stops formulas that refer to each other.
const MAX_DEPTH: u8 = 10;

/// A value that is computed on each read, and so changes without moving `SystemModstamp`.
/// Paths may lead through parents, as in `Account.Name`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Formula {
    /// The value at a path.
    Copy(String),
    /// The values at these paths that are not null, joined with spaces.
    Join(Vec<String>),
    /// The number at a path, times a factor.
    Times(String, f64),
    /// The days from the date at a path to the server's today.
    DaysSince(String),
}

impl Formula {
    pub(super) fn evaluate(&self, org: &Org, row: Row<'_>, depth: u8) -> Value {
        let at = |path: &str| value_at(org, row, path, depth).unwrap_or_default();
        match self {
            Self::Copy(path) => at(path),
            Self::Join(paths) => {
                let parts = paths.iter().map(|path| at(path)).filter(|part| !part.is_null());
                Value::text(&parts.map(|part| part.to_text()).collect::<Vec<_>>().join(" "))
            }
            Self::Times(path, factor) => {
                at(path).as_f64().map_or(Value::Null, |number| Value::Number(number * factor))
            }
            Self::DaysSince(path) => {
                let date = match at(path) {
                    Value::Date(date) => date,
                    Value::DateTime(instant) => instant.date_naive(),
                    _ => return Value::Null,
                };
                Value::Number((org.now.date_naive() - date).num_days() as f64)
            }
        }
    }

    /// The text that a describe shows.
    pub(crate) fn source(&self) -> String {
        match self {
            Self::Copy(path) => path.clone(),
            Self::Join(paths) => paths.join(" & ' ' & "),
            Self::Times(path, factor) => format!("{path} * {factor}"),
            Self::DaysSince(path) => format!("TODAY() - {path}"),
        }
    }
}

fn value_at(org: &Org, row: Row<'_>, path: &str, depth: u8) -> Option<Value> {
    let object = &row.table.object;
    match path.split_once('.') {
        Some((relationship, rest)) => {
            let parent = org.parent(row, object.lookup(relationship)?)?;
            value_at(org, parent, rest, depth)
        }
        None => {
            let field = object.find(path)?;
            match &field.formula {
                Some(formula) => (depth < MAX_DEPTH).then(|| formula.evaluate(org, row, depth + 1)),
                None => Some(row.stored(field.slot).into_owned()),
            }
        }
    }
}
