//! Bulk 2.0 query jobs, from creation to deletion.

use std::{collections::BTreeMap, time::Instant};

use chrono::TimeDelta;
use serde_json::{Value as Json, json};
use sf_soql::ast::{Expr, Item, Query};

use crate::{
    Error, Fault, JobSummary, Kind, Org, Result,
    http::{Reply, Request},
    org::rest_datetime,
    query::{self, Answer, CsvWriter, Rows},
    state::State,
    wan::{self, SharedWorker},
};

const RESULT_DAYS: i64 = 7;
const SAMPLED_ROWS: u64 = 200;
const TIMED_OUT: &str = "QUERY_TIMEOUT: Your query request was running for too long.";

#[derive(Default)]
pub(crate) struct QueryJobs {
    jobs: BTreeMap<String, Job>,
    worker: SharedWorker,
    /// With `cache_pages`, the measured row size of each result.
    row_bytes: BTreeMap<String, f64>,
}

struct Job {
    /// The answer to its creation, which later answers add to.
    info: Json,
    created: chrono::DateTime<chrono::Utc>,
    soql: String,
    state: &'static str,
    polls: u32,
    /// How the job is going to end.
    outcome: Outcome,
    deleted: bool,
}

enum Outcome {
    Complete(Box<Results>),
    Failed(String),
    Aborted,
}

/// The snapshot that a job has taken.
#[derive(Clone)]
pub(super) struct Results {
    pub(super) org: Org,
    pub(super) rows: Rows,
    pub(super) csv: CsvWriter,
    pub(super) row_bytes: f64,
    /// Equal for jobs with equal results.
    pub(super) identity: String,
}

impl QueryJobs {
    pub(crate) fn summaries(&self) -> Vec<JobSummary> {
        let summary = |(id, job): (&String, &Job)| JobSummary {
            id: id.clone(),
            soql: job.soql.clone(),
            state: job.state,
            deleted: job.deleted,
        };
        self.jobs.iter().map(summary).collect()
    }

    pub(super) fn started_today(&self, org: &Org) -> u64 {
        self.jobs.values().filter(|job| org.now - job.created < TimeDelta::days(1)).count() as u64
    }

    fn find(&mut self, org: &Org, request: &Request) -> Result<&mut Job> {
        let kept =
            |job: &&mut Job| !job.deleted && org.now - job.created <= TimeDelta::days(RESULT_DAYS);
        self.jobs.get_mut(request.segment(2)).filter(kept).ok_or_else(Error::not_found)
    }

    /// The results of the finished job that a request names.
    pub(super) fn results(&mut self, org: &Org, request: &Request) -> Result<Results> {
        let job = self.find(org, request)?;
        match &job.outcome {
            _ if job.info["apiVersion"] != request.version() => Err(Error::new(
                409,
                "API_ERROR",
                "Results must be fetched with the API version that created the job",
            )),
            Outcome::Complete(results) if job.state == "JobComplete" => Ok(Results::clone(results)),
            _ => Err(Error::bad_request(
                "INVALIDJOBSTATE",
                format!("Job is in state {}, and has no results", job.state),
            )),
        }
    }
}

impl Job {
    fn is_running(&self) -> bool {
        matches!(self.state, "UploadComplete" | "InProgress")
    }

    fn suffer(&mut self, fault: Option<&Fault>) {
        match fault.filter(|_| self.is_running()) {
            Some(Fault::FailJob(message)) => self.outcome = Outcome::Failed(message.clone()),
            Some(Fault::QueryTimeout) => self.outcome = Outcome::Failed(TIMED_OUT.to_owned()),
            Some(Fault::AbortJob) => self.outcome = Outcome::Aborted,
            _ => {}
        }
    }
}

pub(super) fn create(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    if !org.switches.bulk_allowed {
        return Err(Error::new(
            403,
            "API_DISABLED_FOR_ORG",
            "The Bulk API is not enabled for this user",
        ));
    }
    let asked = request.json()?;
    let text = |key: &str, default| asked[key].as_str().unwrap_or(default);
    let (operation, soql) = (text("operation", ""), text("query", ""));
    let (delimiter, line_ending) = (text("columnDelimiter", "COMMA"), text("lineEnding", "LF"));
    let csv =
        csv_writer(delimiter, line_ending).filter(|_| matches!(operation, "query" | "queryAll"));
    let csv = csv.ok_or_else(|| {
        Error::bad_request("INVALIDJOB", "Invalid operation, columnDelimiter or lineEnding")
    })?;
    let query = query::parse(soql).map_err(as_bulk_error)?;
    let object = org.object(query.from.as_str()).map_err(as_bulk_error)?;
    if !object.bulk && object.queryable {
        return Err(Error::bad_request(
            "INVALIDENTITY",
            format!("Entity '{}' is not supported by the Bulk API.", object.name),
        ));
    }
    let outcome = match snapshot(org, &query, operation == "queryAll") {
        Ok(rows) => {
            let identity = format!("{} {csv:?} {operation} {soql}", org.revision);
            let row_bytes = state.query_jobs.lock().row_bytes(org, &rows, csv, &identity);
            let org = org.clone();
            Outcome::Complete(Box::new(Results { org, rows, csv, row_bytes, identity }))
        }
        Err(error) if error == Error::query_timeout() => Outcome::Failed(TIMED_OUT.to_owned()),
        Err(error) => return Err(as_bulk_error(error)),
    };
    let mut jobs = state.query_jobs.lock();
    let (started, most) = (jobs.started_today(org), org.switches.daily_query_jobs);
    if started >= most {
        let message =
            format!("Max bulk v2 query jobs ({most}) per 24 hrs has been reached ({started})");
        return Err(Error::bad_request("LIMIT_EXCEEDED", message));
    }
    let id = state.new_id("750");
    if let (Outcome::Complete(results), true) = (&outcome, org.switches.wan) {
        let bytes = results.row_bytes * results.rows.selection.len() as f64;
        jobs.worker.add(&id, Instant::now(), bytes / wan::QUERY_JOB_BYTES_PER_SECOND);
    }
    let info = json!({
        "id": id,
        "operation": operation,
        "object": object.name,
        "createdById": state.credentials.user_id,
        "createdDate": rest_datetime(org.now),
        "systemModstamp": rest_datetime(org.now),
        "state": "UploadComplete",
        "concurrencyMode": "Parallel",
        "contentType": "CSV",
        "apiVersion": request.version(),
        "lineEnding": line_ending,
        "columnDelimiter": delimiter,
    });
    let reply = Reply::json(200, &info);
    let mut job = Job {
        info,
        created: org.now,
        soql: soql.to_owned(),
        state: "UploadComplete",
        polls: 0,
        outcome,
        deleted: false,
    };
    job.suffer(request.fault.as_ref());
    jobs.jobs.insert(id, job);
    Ok(reply)
}

/// The CSV format with these names for its delimiter and line ending.
pub(super) fn csv_writer(delimiter: &str, line_ending: &str) -> Option<CsvWriter> {
    let delimiters = [
        ("COMMA", b','),
        ("TAB", b'\t'),
        ("PIPE", b'|'),
        ("SEMICOLON", b';'),
        ("CARET", b'^'),
        ("BACKQUOTE", b'`'),
    ];
    let (_, delimiter) = delimiters.into_iter().find(|(name, _)| *name == delimiter)?;
    let (_, line_ending) =
        [("LF", "\n"), ("CRLF", "\r\n")].into_iter().find(|(name, _)| *name == line_ending)?;
    Some(CsvWriter { delimiter, line_ending: line_ending.as_bytes() })
}

/// Bulk reports every fault of a query under one code.
fn as_bulk_error(error: Error) -> Error {
    Error::bad_request("API_ERROR", error.message)
}

fn snapshot(org: &Org, query: &Query, all_rows: bool) -> Result<Rows> {
    let refuse = |what: &str| {
        Err(Error::malformed(format!(
            "{what} not supported in Bulk V2 Query with CSV content type"
        )))
    };
    for item in &query.select {
        match item {
            Item::Subquery(_) => return refuse("Aggregate Relationships"),
            Item::TypeOf(_) => return refuse("TYPEOF"),
            Item::Expr(Expr::Call(function, _), _)
                if function.name().eq_ignore_ascii_case("FIELDS") =>
            {
                return refuse("FIELDS");
            }
            Item::Expr(..) => {}
        }
    }
    if query.offset.is_some() {
        return refuse("OFFSET");
    }
    if query::is_aggregate(query) {
        return refuse("Aggregate queries");
    }
    let Answer::Rows(rows) = query::run(org, query, all_rows, org.switches.query_timeout_rows)?
    else {
        return refuse("This query");
    };
    if rows.shape.columns().any(|column| column.field.kind.is_compound()) {
        return Err(Error::malformed("Selecting compound data not supported in Bulk Query"));
    }
    if rows.shape.columns().any(|column| column.field.kind == Kind::Base64) {
        return refuse("Blob field");
    }
    Ok(rows)
}

impl QueryJobs {
    /// The mean size of a row as CSV, by a sample.
    fn row_bytes(&mut self, org: &Org, rows: &Rows, csv: CsvWriter, identity: &str) -> f64 {
        let measure = || {
            let total = rows.selection.len();
            let sampled = total.min(SAMPLED_ROWS);
            let mut sample = Vec::new();
            for offset in (0..sampled).map(|step| step * total / sampled) {
                csv.rows(org, rows, offset..offset + 1, &mut sample);
            }
            (sample.len() as f64 / sampled.max(1) as f64).max(1.0)
        };
        if !org.switches.cache_pages {
            return measure();
        }
        *self.row_bytes.entry(identity.to_owned()).or_insert_with(measure)
    }
}

pub(super) fn status(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let mut jobs = state.query_jobs.lock();
    let worked_off = jobs.worker.is_done(request.segment(2), Instant::now());
    let job = jobs.find(org, request)?;
    job.suffer(request.fault.as_ref());
    if job.is_running() {
        job.polls += 1;
        job.state = match job.outcome {
            _ if job.polls <= org.switches.job_polls || !worked_off => "InProgress",
            Outcome::Complete(_) => "JobComplete",
            Outcome::Failed(_) => "Failed",
            Outcome::Aborted => "Aborted",
        };
    }
    let mut info = job.info.clone();
    info["state"] = job.state.into();
    info["jobType"] = "V2Query".into();
    info["retries"] = 0.into();
    info["totalProcessingTime"] = 0.into();
    info["isPkChunkingSupported"] = true.into();
    match (&job.outcome, job.state) {
        (Outcome::Complete(_), "JobComplete") if !org.switches.job_reports_row_count => {}
        (Outcome::Complete(results), "JobComplete") => {
            info["numberRecordsProcessed"] = results.rows.selection.len().into()
        }
        (Outcome::Failed(message), "Failed") => info["errorMessage"] = message.as_str().into(),
        _ => info["numberRecordsProcessed"] = 0.into(),
    }
    Ok(Reply::json(200, &info))
}

pub(super) fn abort(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let mut jobs = state.query_jobs.lock();
    let job = jobs.find(org, request)?;
    if request.json()?["state"] != "Aborted" || !job.is_running() {
        return Err(Error::bad_request(
            "INVALIDJOBSTATE",
            "Aborting already Completed Job not allowed",
        ));
    }
    (job.state, job.outcome) = ("Aborted", Outcome::Aborted);
    job.info["state"] = job.state.into();
    let reply = Reply::json(200, &job.info);
    jobs.worker.cancel(request.segment(2), Instant::now());
    Ok(reply)
}

pub(super) fn delete(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let mut jobs = state.query_jobs.lock();
    let job = jobs.find(org, request)?;
    if job.is_running() {
        return Err(Error::bad_request(
            "API_ERROR",
            "Error encountered when deleting the job because the job is not terminated",
        ));
    }
    (job.deleted, job.outcome) = (true, Outcome::Aborted);
    Ok(Reply::empty(204))
}
