use std::fmt;

use super::cell::BadCell;

/// Why a result could not be decoded. It never holds a cell's value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(Box<Details>);

/// The kinds of [`DecodeError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecodeErrorKind {
    /// The body ended early. Fetching it again may help.
    Truncated,
    /// The body is not a query result, or not well formed.
    Malformed,
    /// The CSV header does not fit the schema.
    Header,
    /// A cell does not fit its column.
    Cell,
    /// The body is past a limit of size or nesting.
    Limit,
    /// The schema has a type that cannot be decoded.
    Schema,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    kind: DecodeErrorKind,
    object: Option<String>,
    row: Option<u64>,
    field: Option<String>,
    problem: String,
}

impl DecodeError {
    /// What went wrong.
    pub fn kind(&self) -> DecodeErrorKind {
        self.0.kind
    }

    /// The field at fault, as a dotted path.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// The row at fault, counted from 1 within its page.
    pub fn row(&self) -> Option<u64> {
        self.0.row
    }

    /// Counts the row from the start of a read in which `rows` came before this page.
    #[must_use]
    pub fn after_rows(mut self, rows: u64) -> Self {
        self.0.row = self.0.row.map(|row| row.saturating_add(rows));
        self
    }

    #[cold]
    pub(super) fn new(kind: DecodeErrorKind, problem: impl Into<String>) -> Self {
        let problem = problem.into();
        Self(Box::new(Details { kind, object: None, row: None, field: None, problem }))
    }

    pub(super) fn of_object(mut self, object: &str) -> Self {
        self.0.object = Some(object.to_owned());
        self
    }

    /// Places the error in the row with this index, replacing the index of a child row.
    pub(super) fn at_index(mut self, index: u64) -> Self {
        self.0.row = Some(index + 1);
        self
    }

    /// Names the field, or the parent of the field that is already named.
    pub(super) fn in_field(mut self, name: &str) -> Self {
        self.0.field = Some(match &self.0.field {
            Some(inner) => format!("{name}.{inner}"),
            None => name.to_owned(),
        });
        self
    }
}

impl From<BadCell> for DecodeError {
    fn from(cell: BadCell) -> Self {
        match cell {
            BadCell::Expected(what, index) => {
                Self::new(DecodeErrorKind::Cell, format!("expected {what}")).at_index(index as u64)
            }
            BadCell::TooLarge(index) => {
                let limit = super::MAX_CELL_BYTES >> 20;
                Self::new(DecodeErrorKind::Limit, format!("the value is over {limit} MiB"))
                    .at_index(index as u64)
            }
        }
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "decoding {}", self.object.as_deref().unwrap_or("a query result"))?;
        if let Some(row) = self.row {
            write!(f, ", row {row}")?;
        }
        if let Some(field) = &self.field {
            write!(f, ", field {field}")?;
        }
        write!(f, ": {}", self.problem)
    }
}
