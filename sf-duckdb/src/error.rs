//! The library's errors as DuckDB's exceptions.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};
use sf_scan::decode::DecodeErrorKind;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// DuckDB's exception types, by their names there. None of these invalidates the database.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Class {
    Binder,
    Catalog,
    #[serde(rename = "INTERRUPT")]
    Interrupt,
    #[serde(rename = "IO")]
    Io,
    #[serde(rename = "Not implemented")]
    NotImplemented,
    Permission,
    #[serde(rename = "TransactionContext")]
    Transaction,
    #[serde(rename = "Invalid Input", other)]
    InvalidInput,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Error {
    #[serde(rename = "exception_type")]
    pub class: Class,
    #[serde(rename = "exception_message")]
    pub message: String,
}

impl Error {
    pub fn new(class: Class, message: impl fmt::Display) -> Self {
        Self { class, message: message.to_string() }
    }

    /// The statement cannot work as it is written.
    pub fn binder(message: impl fmt::Display) -> Self {
        Self::new(Class::Binder, message)
    }

    /// Salesforce refused, or could not be reached.
    pub fn io(message: impl fmt::Display) -> Self {
        Self::new(Class::Io, message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// An error on its way to C++. Its text is the JSON from which DuckDB rebuilds an exception.
pub struct Exception(Error);

pub type Thrown<T> = Result<T, Exception>;

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(&self.0).unwrap_or_default())
    }
}

/// Runs work for C++, to which a panic must not unwind.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Thrown<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let bug = || Error::io("the Salesforce extension hit a bug; please report the panic above");
    outcome.unwrap_or_else(|_| Err(bug())).map_err(Exception)
}

impl From<cxx::Exception> for Error {
    fn from(exception: cxx::Exception) -> Self {
        serde_json::from_str(exception.what()).unwrap_or_else(|_| Self::io(exception.what()))
    }
}

impl From<arrow_schema::ArrowError> for Error {
    fn from(error: arrow_schema::ArrowError) -> Self {
        Self::new(Class::InvalidInput, error)
    }
}

impl From<salesforce_arrow::ConfigError> for Error {
    fn from(error: salesforce_arrow::ConfigError) -> Self {
        Self::binder(error)
    }
}

impl From<sf_soql::Error> for Error {
    fn from(error: sf_soql::Error) -> Self {
        Self::binder(error)
    }
}

impl From<sf_transport::Error> for Error {
    fn from(error: sf_transport::Error) -> Self {
        match error {
            sf_transport::Error::Invalid(_) => Self::binder(error),
            sf_transport::Error::WritesDisabled => Self::new(Class::NotImplemented, error),
            _ => Self::io(error),
        }
    }
}

impl From<sf_metadata::Error> for Error {
    fn from(error: sf_metadata::Error) -> Self {
        match error {
            sf_metadata::Error::Transport(error) => error.into(),
            sf_metadata::Error::UnknownObject { .. } => Self::io(error),
            _ => Self::binder(error),
        }
    }
}

impl From<sf_scan::Error> for Error {
    fn from(error: sf_scan::Error) -> Self {
        use sf_scan::Error::*;
        fn is_bad_cell(error: &sf_scan::Error) -> bool {
            matches!(error, Decode(it) if it.kind() == DecodeErrorKind::Cell)
        }
        match error {
            Metadata(error) => error.into(),
            Transport(error) => error.into(),
            Soql(_) | Invalid(_) | PredicateRequired { .. } => Self::binder(error),
            _ if is_bad_cell(&error) => Self::new(Class::InvalidInput, error),
            FileTooLarge { .. } | Arrow(_) => Self::new(Class::InvalidInput, error),
            Results { ref source, .. } if is_bad_cell(source.as_ref()) => {
                Self::new(Class::InvalidInput, error)
            }
            _ => Self::io(error),
        }
    }
}
