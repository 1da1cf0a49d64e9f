//! Why a write did not start, or did not finish.

use sf_transport::write::RowError;

use crate::Report;

/// The result of a write.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed write. Rows may have been written only if it is [`Incomplete`](Self::Incomplete).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option is unknown, malformed, missing or at odds with another.
    #[error("{0}")]
    Option(String),
    /// The input's columns do not fit the object.
    #[error("cannot write these columns to {object}: {}", problems.join("; "))]
    Columns {
        /// The object.
        object: String,
        /// Everything that is wrong.
        problems: Vec<String>,
    },
    /// The object could not be described.
    #[error(transparent)]
    Metadata(#[from] sf_metadata::Error),
    /// A call failed, a job failed, or the quota governor refused.
    #[error(transparent)]
    Transport(#[from] sf_transport::Error),
    /// The input stream gave an error, or batches of different schemas.
    #[error("the input failed: {0}")]
    Input(Box<dyn std::error::Error + Send + Sync>),
    /// A temporary file could not be written or read.
    #[error("cannot use a temporary file; check the space in TMPDIR: {0}")]
    Spill(#[from] std::io::Error),
    /// A row was refused while `on_error` was `fail`.
    #[error(
        "row {row} was refused: {} (on_error 'skip' goes on past such rows)",
        without_values(error)
    )]
    Refused {
        /// Its position in the input, from 1.
        row: u64,
        /// Why.
        error: RowError,
    },
    /// Salesforce's answers leave the outcome of some rows open.
    #[error(
        "Salesforce's answers do not show what became of some rows; check them in the org before \
         sending them again"
    )]
    Unaccounted,
    /// The caller cancelled the write.
    #[error("the write was cancelled")]
    Cancelled,
    /// The write began, and not every row was dealt with as asked.
    #[error("{report}: {cause}")]
    Incomplete {
        /// What became of each row.
        report: Box<Report>,
        /// What stopped the write.
        cause: Box<Error>,
    },
}

impl Error {
    /// What became of each row, if the write had begun.
    pub fn report(&self) -> Option<&Report> {
        match self {
            Self::Incomplete { report, .. } => Some(report),
            _ => None,
        }
    }

    /// What stopped the write, whether or not it had begun.
    pub fn reason(&self) -> &Self {
        match self {
            Self::Incomplete { cause, .. } => cause,
            other => other,
        }
    }
}

/// Our own codes for rows that were never sent. Their messages quote no value.
pub(crate) mod code {
    pub(crate) const INVALID_VALUE: &str = "INVALID_VALUE";
    pub(crate) const MISSING_KEY: &str = "MISSING_KEY";
    pub(crate) const REPEATED_KEY: &str = "REPEATED_KEY";
}

/// Most of Salesforce's messages quote the value at fault, so they stay in the row's outcome.
fn without_values(error: &RowError) -> RowError {
    const QUOTE_NOTHING: [&str; 5] = [
        code::INVALID_VALUE,
        code::MISSING_KEY,
        code::REPEATED_KEY,
        "REQUIRED_FIELD_MISSING",
        "FIELD_CUSTOM_VALIDATION_EXCEPTION",
    ];
    let mut error = error.clone();
    if !QUOTE_NOTHING.contains(&error.code.as_str()) {
        error.message.clear();
    }
    error
}
