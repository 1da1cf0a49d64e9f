//! The three APIs that write rows, and what they share.

mod allowance;
mod batches;
mod collections;
mod ingest;

use serde::{Deserialize, Serialize};

pub use allowance::BatchAllowance;
pub use batches::{BatchInfo, BatchJob, BatchState};
pub use collections::{FileUpload, MAX_COLLECTION_ROWS, SaveResult, Saved};
pub use ingest::{IngestJob, IngestResults};

use crate::{ApiError, Error, Result, Retry, checked_name};

const LOCK_ERROR: &str = "UNABLE_TO_LOCK_ROW";

/// What a write does with each row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// Creates a record.
    Insert,
    /// Changes the record with the row's Id.
    Update,
    /// Changes the record with the row's key, or creates it.
    Upsert,
    /// Moves the record with the row's Id to the recycle bin.
    Delete,
    /// Deletes the record with the row's Id for good. Only the Bulk APIs can.
    HardDelete,
}

impl Operation {
    /// Whether it deletes, for good or not.
    pub fn deletes(self) -> bool {
        matches!(self, Self::Delete | Self::HardDelete)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Insert => "insert",
            Self::Update => "update",
            Self::Upsert => "upsert",
            Self::Delete => "delete",
            Self::HardDelete => "hard_delete",
        }
    }

    fn bulk_name(self) -> &'static str {
        if self == Self::HardDelete { "hardDelete" } else { self.name() }
    }
}

impl std::fmt::Display for Operation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// The object and operation of a write. Its names are safe in a URL, a header and XML.
#[derive(Debug, Clone)]
pub struct WriteTarget {
    object: String,
    operation: Operation,
    external_id: Option<String>,
    assignment_rule: Option<String>,
}

impl WriteTarget {
    /// An upsert needs `external_id`. Without an `assignment_rule` Id, no assignment rule runs.
    pub fn new(
        object: &str,
        operation: Operation,
        external_id: Option<&str>,
        assignment_rule: Option<&str>,
    ) -> Result<Self> {
        if (operation == Operation::Upsert) != external_id.is_some() {
            return Err(Error::Invalid(
                "an upsert, and only an upsert, takes an external id".into(),
            ));
        }
        let checked = |what, name| checked_name(what, name).map(str::to_owned);
        Ok(Self {
            object: checked("object name", object)?,
            operation,
            external_id: external_id.map(|name| checked("field name", name)).transpose()?,
            assignment_rule: assignment_rule
                .map(|id| checked("assignment rule", id))
                .transpose()?,
        })
    }
}

/// Why one row was refused.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowError {
    /// Salesforce's status code, such as `REQUIRED_FIELD_MISSING`.
    #[serde(rename = "statusCode", alias = "errorCode")]
    pub code: String,
    /// The explanation. Salesforce's own may quote the row's values.
    #[serde(default)]
    pub message: String,
    /// The fields at fault.
    #[serde(default)]
    pub fields: Vec<String>,
}

impl RowError {
    /// Reads the `CODE:message:field,field --` of a Bulk result.
    pub fn from_bulk(text: &str) -> Self {
        let is_name = |name: &str| checked_name("name", name).is_ok();
        let (code, rest) =
            text.split_once(':').filter(|(code, _)| is_name(code)).unwrap_or(("", text));
        let listed = rest.strip_suffix("--").and_then(|rest| rest.rsplit_once(':'));
        let names = |list: &str| -> Vec<String> {
            list.split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_owned).collect()
        };
        let (message, fields) = listed
            .map(|(message, list)| (message, names(list)))
            .filter(|(_, fields)| fields.iter().all(|field| is_name(field)))
            .unwrap_or((rest, Vec::new()));
        Self { code: code.to_owned(), message: message.to_owned(), fields }
    }

    /// Whether the row was not written only because Salesforce was busy, and may be sent again.
    pub fn is_passing(&self) -> bool {
        matches!(self.code.as_str(), LOCK_ERROR | "TOO_MANY_APEX_REQUESTS")
    }
}

/// The code, the fields and the message, which may quote the row's values.
impl std::fmt::Display for RowError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.code)?;
        if !self.fields.is_empty() {
            write!(f, " in {}", self.fields.join(", "))?;
        }
        if self.message.is_empty() { Ok(()) } else { write!(f, ": {}", self.message) }
    }
}

impl Retry {
    /// Waits before rows that [passing](RowError::is_passing) errors refused are sent again.
    /// Returns `false` if the tries are used up.
    pub async fn after_locked_rows(&mut self) -> bool {
        let (path, message, code) = (String::new(), String::new(), Some(LOCK_ERROR.to_owned()));
        let locked = ApiError { path, status: 400, code, message, retry_after: None };
        self.after(locked.into()).await.is_ok()
    }
}

impl Error {
    /// For an error from creating a write job: whether Bulk is closed to this object, user or org,
    /// so that only REST can carry the rows.
    pub fn is_bulk_refusal(&self) -> bool {
        const CODES: [&str; 6] = [
            "INVALIDENTITY",
            "FEATURENOTENABLED",
            "FEATURE_NOT_ENABLED",
            "EXCEEDEDQUOTA",
            "LIMIT_EXCEEDED",
            "API_ERROR",
        ];
        match self {
            Self::Quota(verdict) => verdict.limit == Some(crate::QuotaLimit::BulkBatches),
            Self::Api(api) if api.status == 403 => !self.is_daily_limit(),
            _ => self.code().is_some_and(|code| CODES.iter().any(|c| c.eq_ignore_ascii_case(code))),
        }
    }

    /// Takes the doubt out of an error from a step that writes no row by itself.
    fn without_doubt(self) -> Self {
        match self {
            Self::UnknownOutcome(cause) => *cause,
            error => error,
        }
    }

    fn is_wrong_job_state(&self) -> bool {
        self.code().is_some_and(|code| code.eq_ignore_ascii_case("InvalidJobState"))
    }
}

#[cfg(test)]
mod tests {
    use super::RowError;

    #[test]
    fn bulk_errors_are_split_into_code_message_and_fields() {
        for (text, code, message, fields) in [
            ("A_B:Too long: really:Name,Site --", "A_B", "Too long: really", vec!["Name", "Site"]),
            (
                "ENTITY_IS_DELETED:entity is deleted:--",
                "ENTITY_IS_DELETED",
                "entity is deleted",
                vec![],
            ),
            ("CODE:no list here", "CODE", "no list here", vec![]),
            ("not coded: at all", "", "not coded: at all", vec![]),
        ] {
            let error = RowError::from_bulk(text);
            assert_eq!((error.code.as_str(), error.message.as_str()), (code, message));
            assert_eq!(error.fields, fields);
        }
    }
}
