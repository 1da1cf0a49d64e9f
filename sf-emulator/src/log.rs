use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Fault, Route};

/// One request that the emulator received.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Logged {
    /// The kind of request.
    pub route: Route,
    /// The HTTP method.
    pub method: String,
    /// The path and query string, as sent.
    pub path: String,
    /// The headers, with names in lower case.
    pub headers: BTreeMap<String, String>,
    /// The first 64 KiB of the body, inflated.
    pub body: String,
    /// The query that the request starts, also inside a composite request.
    pub soql: Option<String>,
    /// The status of the reply, or 0 if the connection was dropped first.
    pub status: u16,
    /// The records in the reply, child records and groups included.
    pub rows: u64,
    /// The fault that was injected.
    pub fault: Option<Fault>,
}

/// A Bulk query job.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct JobSummary {
    /// Its Id.
    pub id: String,
    /// Its query.
    pub soql: String,
    /// `UploadComplete`, `InProgress`, `JobComplete`, `Failed` or `Aborted`.
    pub state: &'static str,
    /// Whether the client has deleted it.
    pub deleted: bool,
}
