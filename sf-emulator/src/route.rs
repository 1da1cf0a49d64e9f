use serde::{Deserialize, Serialize};

/// The kind of a request, as the log records it and as fault rules match it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// The OAuth token endpoint.
    Token,
    /// The list of API versions.
    Versions,
    /// The list of a version's resources.
    Resources,
    /// The list of objects.
    DescribeGlobal,
    /// The describe of one object.
    Describe,
    /// `/limits`.
    Limits,
    /// `/limits/recordCount`.
    RecordCount,
    /// The first page of `query` or `queryAll`.
    Query,
    /// A later page.
    QueryMore,
    /// `/composite` or `/composite/batch`.
    Composite,
    /// Creating a Bulk query job.
    JobCreate,
    /// Polling it.
    JobStatus,
    /// Listing its result chunks.
    JobResultPages,
    /// Downloading results.
    JobResults,
    /// Aborting it.
    JobAbort,
    /// Deleting it.
    JobDelete,
    /// Reading one record by Id.
    Record,
    /// Downloading a file field.
    Blob,
    /// getDeleted.
    Deleted,
    /// getUpdated.
    Updated,
    /// A Tooling API query.
    Tooling,
    /// The reports API.
    Report,
    /// An insert, update, upsert or delete by sObject Collections.
    Save,
    /// The same for one record, as JSON or with a file.
    SaveRecord,
    /// Creating a Bulk 2.0 ingest job.
    IngestCreate,
    /// Uploading its CSV.
    IngestUpload,
    /// Closing or aborting it.
    IngestState,
    /// Polling it.
    IngestStatus,
    /// Downloading one of its three result files.
    IngestResults,
    /// Deleting it.
    IngestDelete,
    /// Creating a Bulk 1.0 job.
    BatchJobCreate,
    /// Closing or aborting it.
    BatchJobState,
    /// Adding a batch to it.
    BatchAdd,
    /// Polling it or its batches.
    BatchStatus,
    /// Downloading a batch's results, or the batch itself.
    BatchResults,
    /// Anything else, which is answered with 404.
    Unknown,
}

impl Route {
    /// Classifies a request by its method and the segments of its whole path.
    pub(crate) fn of(method: &str, path: &[&str]) -> Self {
        let resource = match (method, path) {
            ("POST", ["services", "oauth2", "token"]) => return Self::Token,
            ("GET", ["services", "data"]) => return Self::Versions,
            (_, ["services", "async", _, "job", job @ ..]) => return Self::of_bulk1(method, job),
            (_, ["services", "data", _, resource @ ..]) => resource,
            _ => return Self::Unknown,
        };
        match (method, resource) {
            ("GET", []) => Self::Resources,
            ("GET", ["sobjects"]) => Self::DescribeGlobal,
            ("GET", ["sobjects", _, "describe"]) => Self::Describe,
            ("GET", ["sobjects", _, "deleted"]) => Self::Deleted,
            ("GET", ["sobjects", _, "updated"]) => Self::Updated,
            ("GET", ["sobjects", _, _]) => Self::Record,
            ("GET", ["sobjects", _, _, _]) => Self::Blob,
            ("GET", ["limits"]) => Self::Limits,
            ("GET", ["limits", "recordCount"]) => Self::RecordCount,
            ("GET", ["query" | "queryAll"]) => Self::Query,
            ("GET", ["query" | "queryAll", _] | ["tooling", "query", _]) => Self::QueryMore,
            ("GET", ["tooling", "query"]) => Self::Tooling,
            ("POST", ["composite"] | ["composite", "batch"]) => Self::Composite,
            ("POST", ["jobs", "query"]) => Self::JobCreate,
            ("GET", ["jobs", "query", _]) => Self::JobStatus,
            ("PATCH", ["jobs", "query", _]) => Self::JobAbort,
            ("DELETE", ["jobs", "query", _]) => Self::JobDelete,
            ("GET", ["jobs", "query", _, "results"]) => Self::JobResults,
            ("GET", ["jobs", "query", _, "resultPages"]) => Self::JobResultPages,
            ("GET" | "POST", ["analytics", "reports", ..]) => Self::Report,
            ("POST" | "PATCH" | "DELETE", ["composite", "sobjects"])
            | ("PATCH", ["composite", "sobjects", _, _]) => Self::Save,
            ("POST", ["sobjects", _])
            | ("PATCH" | "DELETE", ["sobjects", _, _])
            | ("PATCH", ["sobjects", _, _, _]) => Self::SaveRecord,
            ("POST", ["jobs", "ingest"]) => Self::IngestCreate,
            ("PUT", ["jobs", "ingest", _, "batches"]) => Self::IngestUpload,
            ("PATCH", ["jobs", "ingest", _]) => Self::IngestState,
            ("GET", ["jobs", "ingest", _]) => Self::IngestStatus,
            ("GET", ["jobs", "ingest", _, _]) => Self::IngestResults,
            ("DELETE", ["jobs", "ingest", _]) => Self::IngestDelete,
            _ => Self::Unknown,
        }
    }

    fn of_bulk1(method: &str, job: &[&str]) -> Self {
        match (method, job) {
            ("POST", []) => Self::BatchJobCreate,
            ("POST", [_]) => Self::BatchJobState,
            ("POST", [_, "batch"]) => Self::BatchAdd,
            ("GET", [_] | [_, "batch"] | [_, "batch", _]) => Self::BatchStatus,
            ("GET", [_, "batch", _, "result" | "request"]) => Self::BatchResults,
            _ => Self::Unknown,
        }
    }

    /// Whether the request needs a session and counts against the daily limit.
    pub(crate) fn is_api_call(self) -> bool {
        !matches!(self, Self::Token | Self::Versions)
    }
}
