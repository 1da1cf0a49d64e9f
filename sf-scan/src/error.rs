use arrow_schema::ArrowError;
use sf_transport::{JobState, QuotaLimit};

use crate::decode::{DecodeError, DecodeErrorKind};
use crate::local::sort::MAX_SORT_BYTES;

/// The result of planning or running a read.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a read could not be planned or finished. No variant holds a cell's value or a SOQL literal.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An object or field is unknown, or could not be described.
    #[error(transparent)]
    Metadata(#[from] sf_metadata::Error),
    /// A filter or raw SOQL is not valid.
    #[error(transparent)]
    Soql(#[from] sf_soql::Error),
    /// The read was asked for in a way that cannot work. Nothing was read.
    #[error("{0}")]
    Invalid(String),
    /// A Bulk read would have covered a whole object, which the options forbid.
    #[error(
        "a Bulk read of {object} needs a filter that Salesforce can apply, since \
         sf_bulk_require_predicate is on"
    )]
    PredicateRequired {
        /// The object.
        object: String,
    },
    /// A call to Salesforce failed.
    #[error(transparent)]
    Transport(#[from] sf_transport::Error),
    /// A reply could not be decoded.
    #[error(transparent)]
    Decode(#[from] DecodeError),
    /// The job finished, and reading its result failed.
    #[error(
        "Bulk job {job} is complete and can be resumed by its id{}, but reading it failed: {source}",
        other_jobs(others)
    )]
    Results {
        /// The job's Id.
        job: String,
        /// The read's other jobs, without which its rows are incomplete.
        others: Vec<String>,
        /// What went wrong.
        source: Box<Error>,
    },
    /// A Bulk result does not hold the rows that its job reported.
    #[error("Salesforce reported {expected} rows and sent {received}; run the read again")]
    RowCount {
        /// The job's own count.
        expected: u64,
        /// The rows in its pages.
        received: u64,
    },
    /// Salesforce's pages go round in a circle.
    #[error("Salesforce repeated a page cursor or sent a million pages; run the read again")]
    EndlessPaging,
    /// A page is not the last, yet names no next one.
    #[error("Salesforce left a result unfinished without naming its next page; run the read again")]
    MissingPage,
    /// Pages that were fetched in parallel did not follow each other.
    #[error("Salesforce sent pages out of order; turn sf_parallel_pages off")]
    PagesOutOfOrder,
    /// The object's fields changed between planning and reading.
    #[error("the fields of {object} changed after the read was planned; run it again")]
    SchemaChanged {
        /// The object.
        object: String,
    },
    /// A file is too large to be a cell.
    #[error(
        "{object}.{field} of record {id} is over {} MiB; filter it out, and read it with \
         `open_file`",
        crate::MAX_FILE_BYTES >> 20
    )]
    FileTooLarge {
        /// The object that holds the file.
        object: String,
        /// Its base64 field.
        field: String,
        /// The record's Id.
        id: String,
    },
    /// There are too many rows to sort locally.
    #[error(
        "this order must be applied locally, which is limited to {} MiB of rows; add a limit, \
         or order by an Id, number or date",
        MAX_SORT_BYTES >> 20
    )]
    SortTooLarge,
    /// Salesforce left rows out of a report's result.
    #[error(
        "Salesforce cut report {id} at {} rows, and has no next page; narrow the report, query its \
         object instead, or set allow_truncated",
        crate::report::MAX_REPORT_ROWS
    )]
    ReportTruncated {
        /// The report's Id.
        id: String,
    },
    /// Arrow refused a computation.
    #[error(transparent)]
    Arrow(#[from] ArrowError),
    /// A background task stopped, as happens when the runtime shuts down.
    #[error("the read was interrupted: {0}")]
    Task(#[from] tokio::task::JoinError),
}

fn other_jobs(ids: &[String]) -> String {
    match ids {
        [] => String::new(),
        _ => format!(" (the read's other jobs: {})", ids.join(", ")),
    }
}

impl Error {
    /// The failed call behind this error, if there is one.
    pub fn transport(&self) -> Option<&sf_transport::Error> {
        match self {
            Self::Transport(error) => Some(error),
            Self::Results { source, .. } => source.transport(),
            _ => None,
        }
    }

    /// Salesforce's `errorCode`, such as `MALFORMED_QUERY`.
    pub fn code(&self) -> Option<&str> {
        self.transport()?.code()
    }

    /// Whether Salesforce gave up on a query because it covers too many rows.
    pub fn is_timeout(&self) -> bool {
        self.says(&["QUERY_TIMEOUT", "OPERATION_TOO_LARGE", "timed out"])
    }

    /// Whether Salesforce turned this one request down, so that a different one may work.
    pub fn is_refusal(&self) -> bool {
        let is_about_request = |error: &sf_transport::Error| {
            matches!(error, sf_transport::Error::Api(api) if matches!(api.status, 400 | 403 | 404))
                && !error.is_daily_limit()
                && error.code() != Some("API_CURRENTLY_DISABLED")
        };
        self.is_timeout()
            || self.is_too_complicated()
            || matches!(self, Self::Transport(error) if is_about_request(error))
    }

    pub(crate) fn is_too_complicated(&self) -> bool {
        self.says(&["QUERY_TOO_COMPLICATED"])
    }

    /// Bulk gives one code for whatever is wrong with a query.
    pub(crate) fn suggests_stale_describe(&self) -> bool {
        self.says(&["INVALID_FIELD", "INVALID_TYPE", "INVALID_QUERY_FILTER_OPERATOR", "API_ERROR"])
    }

    /// Whether Salesforce objects to the text of a query, so that a plainer one may work.
    pub(crate) fn objects_to_query(&self) -> bool {
        // Bulk reports every fault of a query under one code.
        let refuses_job = |api: &sf_transport::ApiError| {
            api.path.ends_with("/jobs/query") && api.code.as_deref() == Some("API_ERROR")
        };
        self.transport().and_then(sf_transport::Error::api).is_some_and(refuses_job)
            || self.suggests_stale_describe()
            || self.is_too_complicated()
            || self.says(&["MALFORMED_QUERY", "NUMBER_OUTSIDE_VALID_RANGE"])
    }

    pub(crate) fn ends_cursor(&self) -> bool {
        matches!(self, Self::PagesOutOfOrder)
            || self.is_timeout()
            || self.transport().is_some_and(sf_transport::Error::is_dead_cursor)
    }

    /// For an error of a Bulk job: whether REST may still give the rows. A job that someone aborted
    /// was meant to stop.
    pub(crate) fn leaves_rest_open(&self) -> bool {
        match self.transport() {
            Some(sf_transport::Error::JobEnded { state, .. }) => *state == JobState::Failed,
            Some(sf_transport::Error::Quota(verdict)) => {
                verdict.limit == Some(QuotaLimit::BulkQueryJobs)
            }
            _ => self.is_refusal(),
        }
    }

    /// A body that was cut or is not a result at all, as an error that the retry policy will retry.
    pub(crate) fn if_damaged(error: DecodeError) -> Result<sf_transport::Error> {
        match error.kind() {
            DecodeErrorKind::Truncated | DecodeErrorKind::Malformed => {
                Ok(sf_transport::Error::malformed("a result page", format!("is damaged: {error}")))
            }
            _ => Err(error.into()),
        }
    }

    /// A failed job gives its code only inside its message.
    fn says(&self, signs: &[&str]) -> bool {
        match self {
            Self::Transport(sf_transport::Error::JobEnded { message, .. }) => {
                signs.iter().any(|sign| message.contains(sign))
            }
            Self::Transport(error) => error.code().is_some_and(|code| signs.contains(&code)),
            _ => false,
        }
    }
}
