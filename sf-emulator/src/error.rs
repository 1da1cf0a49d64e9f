use serde_json::{Value as Json, json};

/// A refusal, in the form that Salesforce gives it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct Error {
    /// The HTTP status.
    pub status: u16,
    /// The `errorCode`.
    pub code: String,
    /// The text for people.
    pub message: String,
}

/// The result of anything that the org can refuse.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(status: u16, code: &str, message: impl Into<String>) -> Self {
        Self { status, code: code.to_owned(), message: message.into() }
    }

    pub(crate) fn bad_request(code: &str, message: impl Into<String>) -> Self {
        Self::new(400, code, message)
    }

    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        Self::bad_request("MALFORMED_QUERY", message)
    }

    pub(crate) fn invalid_field(message: impl Into<String>) -> Self {
        Self::bad_request("INVALID_FIELD", message)
    }

    pub(crate) fn not_found() -> Self {
        Self::new(404, "NOT_FOUND", "The requested resource does not exist")
    }

    pub(crate) fn invalid_session() -> Self {
        Self::new(401, "INVALID_SESSION_ID", "Session expired or invalid")
    }

    pub(crate) fn daily_limit() -> Self {
        Self::new(403, "REQUEST_LIMIT_EXCEEDED", "TotalRequests Limit exceeded.")
    }

    pub(crate) fn concurrent_limit() -> Self {
        Self::new(403, "REQUEST_LIMIT_EXCEEDED", "ConcurrentPerOrgLongTxn Limit exceeded.")
    }

    pub(crate) fn query_timeout() -> Self {
        Self::bad_request("QUERY_TIMEOUT", "Your query request was running for too long.")
    }

    /// Salesforce puts an excerpt of the query, literals and all, before a message that quotes a
    /// name.
    pub(crate) fn pointing_into(self, soql: &str) -> Self {
        const CONTEXT: usize = 30;
        let name = self.message.split(" '").nth(1).and_then(|rest| rest.split('\'').next());
        let Some((name, start)) = name.and_then(|name| Some((name, soql.rfind(name)?))) else {
            return self;
        };
        let (from, to) = (start.saturating_sub(CONTEXT), start + name.len() + CONTEXT);
        let (from, to) = (soql.floor_char_boundary(from), soql.floor_char_boundary(to));
        let (excerpt, indent, column) = (&soql[from..to], " ".repeat(start - from), start + 1);
        let message =
            format!("\n{excerpt}\n{indent}^\nERROR at Row:1:Column:{column}\n{}", self.message);
        Self { message, ..self }
    }

    pub(crate) fn body(&self) -> Json {
        json!([{ "message": self.message, "errorCode": self.code }])
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::bad_request("JSON_PARSER_ERROR", error.to_string())
    }
}
