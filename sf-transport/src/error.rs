//! What can go wrong between us and the org.

use std::fmt;

use crate::{JobState, Verdict};

/// The result of a call to Salesforce.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed call. No variant holds a secret, a SOQL literal or a URL's query string.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Logging in failed.
    #[error(transparent)]
    Auth(#[from] sf_auth::Error),
    /// Salesforce answered with an error.
    #[error("{0}")]
    Api(Box<ApiError>),
    /// The connection failed, broke or stalled.
    #[error("{path}: {cause}{}", timeout_hint(.cause))]
    Network {
        /// The request's path.
        path: String,
        /// What happened to the connection.
        cause: sf_auth::NetworkError,
    },
    /// The reply is cut short or is not what the API promises.
    #[error("{path}: Salesforce's reply {problem}")]
    Malformed {
        /// The request's path.
        path: String,
        /// Completes the sentence "the reply ...".
        problem: String,
    },
    /// A passing fault outlasted the retry policy.
    #[error(
        "{last} (gave up after {attempts} attempts; sf_retry_max and sf_retry_backoff_ms set how \
         long to keep trying)"
    )]
    GaveUp {
        /// How many tries were made.
        attempts: u32,
        /// Why the last one failed.
        last: Box<Error>,
    },
    /// A write was sent, and Salesforce may or may not have carried it out.
    #[error(
        "{0}; the write may or may not have been applied, so check the org before repeating it"
    )]
    UnknownOutcome(Box<Error>),
    /// The reply is larger than we accept.
    #[error(
        "{path}: the reply is larger than the limit of {limit} bytes; for a query, select fewer \
         long text fields or read over Bulk"
    )]
    TooLarge {
        /// The request's path.
        path: String,
        /// The limit, in inflated bytes.
        limit: u64,
    },
    /// A download broke, and its second copy did not begin as the first did.
    #[error("{path}: the download broke, and its content had changed when it was fetched again")]
    Changed {
        /// The request's path.
        path: String,
    },
    /// A link in a reply leads outside the org's API. Nothing was sent there.
    #[error("refusing to follow a link that leads outside the API of {instance}")]
    ForeignLink {
        /// The org's own origin.
        instance: String,
    },
    /// The quota governor refused the work.
    #[error("{}", .0.reason)]
    Quota(Box<Verdict>),
    /// A Bulk job failed or was aborted.
    #[error("Bulk job {id} ended as {state:?}: {message}")]
    JobEnded {
        /// The job's Id.
        id: String,
        /// Its final state.
        state: JobState,
        /// Salesforce's explanation.
        message: String,
    },
    /// A Bulk job outlasted the poll budget.
    #[error(
        "Bulk job {id} had not finished after {polls} polls; raise sf_bulk_poll_budget or narrow \
         the job"
    )]
    PollBudget {
        /// The job's Id.
        id: String,
        /// How many polls were made.
        polls: u64,
    },
    /// A write was asked of a read-only client.
    #[error(
        "this org is read-only; connect with the option allow_writes set to true to write to it"
    )]
    WritesDisabled,
    /// An argument or option is not valid. Nothing was sent.
    #[error("{0}")]
    Invalid(String),
    /// The runtime shut down under the request.
    #[error("the request was interrupted because the async runtime is shutting down")]
    Interrupted,
}

fn timeout_hint(cause: &sf_auth::NetworkError) -> &'static str {
    match cause {
        sf_auth::NetworkError::Stalled(_) => "; sf_timeout_read_s sets how long to wait",
        _ => "",
    }
}

impl Error {
    /// An error for a reply that the caller found wanting. [`Retry`](crate::Retry) treats it as
    /// passing.
    pub fn malformed(path: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Malformed { path: path.into(), problem: problem.into() }
    }

    /// Salesforce's own error, if it gave one.
    pub fn api(&self) -> Option<&ApiError> {
        match self {
            Self::Api(error) => Some(error),
            Self::GaveUp { last: error, .. } | Self::UnknownOutcome(error) => error.api(),
            _ => None,
        }
    }

    /// Salesforce's `errorCode`, such as `QUERY_TIMEOUT`.
    pub fn code(&self) -> Option<&str> {
        self.api()?.code.as_deref()
    }

    /// The HTTP status of Salesforce's error.
    pub fn status(&self) -> Option<u16> {
        self.api().map(|error| error.status)
    }

    /// Whether the org's daily API allowance is spent, so that no other call would work either.
    pub fn is_daily_limit(&self) -> bool {
        self.api().is_some_and(ApiError::is_daily_limit)
    }

    /// For an error from [`Client::next_page`](crate::Client::next_page): whether the cursor has
    /// expired or died with its session, so that only a new query can go on.
    pub fn is_dead_cursor(&self) -> bool {
        // A 401 whose body was cut has no code.
        self.status() == Some(401)
            || matches!(self.code(), Some("INVALID_QUERY_LOCATOR" | "INVALID_SESSION_ID"))
    }

    /// Whether a write may have been carried out in spite of this error.
    pub fn is_unknown_outcome(&self) -> bool {
        matches!(self, Self::UnknownOutcome(_))
    }
}

/// An error reply from Salesforce.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ApiError {
    /// The request's path.
    pub path: String,
    /// The HTTP status.
    pub status: u16,
    /// `errorCode`, or Bulk 1.0's `exceptionCode`. Errors from Salesforce's edge have none.
    pub code: Option<String>,
    /// Salesforce's message, less anything that it quotes from the query.
    pub message: String,
    pub(crate) retry_after: Option<std::time::Duration>,
}

impl ApiError {
    /// Too many requests at once. Only the message tells this from the daily limit.
    pub(crate) fn is_concurrency_limit(&self) -> bool {
        let message = self.message.to_lowercase();
        let says = |sign: &str| message.contains(sign);
        self.status == 403
            && (says("concurrent")
                || self.path.contains("/analytics/") && (says("at a time") || says("at once")))
    }

    fn is_daily_limit(&self) -> bool {
        self.code.as_deref() == Some("REQUEST_LIMIT_EXCEEDED")
            && self.status != 429
            && !self.is_concurrency_limit()
    }

    fn remedy(&self) -> Option<&'static str> {
        Some(match (self.code.as_deref().unwrap_or_default(), self.status) {
            _ if self.is_concurrency_limit() => {
                "the org is running too many long requests; lower max_in_flight or try later"
            }
            (_, 429) => "Salesforce is limiting the request rate; lower max_in_flight or try later",
            ("REQUEST_LIMIT_EXCEEDED", _) => {
                "the org's API allowance is spent and the result is incomplete; wait for the \
                 allowance to recover"
            }
            ("INVALID_SESSION_ID" | "InvalidSessionId", _) => {
                "logging in again did not help; replace access_token if you gave one, or else \
                 check that the app has the `api` scope, and its IP and session policies"
            }
            ("QUERY_TIMEOUT", _) => {
                "filter on an indexed field such as CreatedDate, or read over Bulk"
            }
            ("OPERATION_TOO_LARGE", _) => "narrow the filter, or read over Bulk",
            ("INVALID_FIELD", _) => {
                "check the field's API name and the user's field-level security, then refresh the \
                 metadata"
            }
            ("INVALID_TYPE", _) => "check the object's API name and that the user may read it",
            ("API_DISABLED_FOR_ORG" | "API_CURRENTLY_DISABLED", _) => {
                "the org and the user both need API access"
            }
            ("TXN_SECURITY_METERING_ERROR", _) => {
                "a transaction security policy blocked the request; ask the org's administrator"
            }
            (_, 301..=308) => "redirects are not followed; use the org's current My Domain URL",
            (_, 410) => "this API version is retired; raise api_version",
            (_, 420) => "Salesforce has no route to this host; the org may have been deleted",
            _ => return None,
        })
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: HTTP {}", self.path, self.status)?;
        if let Some(code) = &self.code {
            write!(f, " {code}")?;
        }
        if !self.message.is_empty() {
            write!(f, ": {}", self.message)?;
        }
        self.remedy().map_or(Ok(()), |remedy| write!(f, " ({remedy})"))
    }
}

impl From<ApiError> for Error {
    fn from(error: ApiError) -> Self {
        Self::Api(Box::new(error))
    }
}
