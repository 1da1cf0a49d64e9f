//! What the write jobs of both Bulk APIs have in common.

use std::{collections::BTreeMap, ops::Range, sync::Arc, time::Instant};

use bytes::Bytes;
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{Assign, csv_rows::Csv, json_rows, plan, save, with_locks};
use crate::{
    Error, Fault, Org, Result,
    http::Request,
    org::{Id, Operation, Record, Refusal, Saved, Verdict, Write, rest_datetime},
    state::State,
    wan::SharedWorker,
};

pub(super) const BATCH_ROWS: usize = 10_000;
const WAN_ROWS_PER_SECOND: f64 = 20_000.0;

/// A Bulk job that writes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WriteJobSummary {
    /// Its Id.
    pub id: String,
    /// Whether it is a Bulk 1.0 job.
    pub classic: bool,
    /// Its state, as its API names it.
    pub state: &'static str,
    /// `Parallel` or `Serial`.
    pub concurrency: String,
    /// The rows of each upload.
    pub uploads: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct WriteJobs {
    pub(super) jobs: BTreeMap<String, Job>,
    pub(super) day: Day,
}

/// What all jobs share.
#[derive(Default)]
pub(super) struct Day {
    worker: SharedWorker,
    /// When each batch ran.
    batches: Vec<DateTime<Utc>>,
    /// Numbers the rows that are not stored.
    discarded: u64,
}

pub(super) struct Job {
    /// The answer to its creation, which later answers add to.
    pub(super) info: Json,
    pub(super) classic: bool,
    pub(super) write: Write,
    pub(super) state: &'static str,
    /// A Bulk 2.0 job has at most one.
    pub(super) uploads: Vec<Upload>,
}

pub(super) enum Content {
    Csv(Arc<Csv>),
    Json(Vec<Json>),
}

pub(super) struct Upload {
    pub(super) id: String,
    pub(super) raw: Bytes,
    pub(super) content: Content,
    /// Of the first rows.
    pub(super) verdicts: Vec<Verdict>,
    pub(super) polls: u32,
    /// Why the other rows will never be processed.
    pub(super) failure: Option<String>,
    /// The fault that it met on arrival, if that works on its rows.
    pub(super) locks: Option<Fault>,
    /// Whether clients have been shown its end.
    pub(super) ended: bool,
}

impl WriteJobs {
    pub(crate) fn summaries(&self) -> Vec<WriteJobSummary> {
        let summary = |(id, job): (&String, &Job)| WriteJobSummary {
            id: id.clone(),
            classic: job.classic,
            state: job.state,
            concurrency: job.info["concurrencyMode"].as_str().unwrap_or_default().to_owned(),
            uploads: job.uploads.iter().map(Upload::len).collect(),
        };
        self.jobs.iter().map(summary).collect()
    }

    pub(crate) fn batches_today(&self, org: &Org) -> u64 {
        self.day.batches_today(org)
    }
}

impl Day {
    fn batches_today(&self, org: &Org) -> u64 {
        self.batches.iter().filter(|ran| org.now - **ran < TimeDelta::days(1)).count() as u64
    }

    /// Counts a batch, unless the day's are used up.
    pub(super) fn take_batch(&mut self, org: &Org) -> bool {
        let allowed = self.batches_today(org) < org.switches.daily_bulk_batches;
        self.batches.extend(allowed.then_some(org.now));
        allowed
    }

    pub(super) fn schedule(&mut self, org: &Org, upload: &Upload) {
        if org.switches.wan {
            self.worker.add(&upload.id, Instant::now(), upload.len() as f64 / WAN_ROWS_PER_SECOND);
        }
    }

    pub(super) fn cancel(&mut self, upload: &Upload) {
        self.worker.cancel(&upload.id, Instant::now());
    }

    /// Counts a poll, and says whether it finds the upload ended.
    pub(super) fn is_due(&mut self, org: &Org, upload: &mut Upload) -> bool {
        upload.polls += 1;
        upload.polls > org.switches.job_polls && self.worker.is_done(&upload.id, Instant::now())
    }

    /// Processes the upload's rows up to `end`.
    pub(super) fn process(
        &mut self,
        state: &State,
        write: &Write,
        upload: &mut Upload,
        end: usize,
    ) {
        let rows = upload.verdicts.len()..end.min(upload.len());
        if rows.is_empty() || upload.failure.is_some() {
            return;
        }
        let org = state.snapshot();
        if org.switches.discard_ingest {
            let prefix = &org.tables[write.table].object.key_prefix;
            let serials = self.discarded..self.discarded + rows.len() as u64;
            self.discarded = serials.end;
            upload
                .verdicts
                .extend(serials.map(|serial| {
                    Ok(Saved { id: Id::new(prefix, b"Dc0", serial), created: true })
                }));
            return;
        }
        let records = upload.records(&org, write, rows);
        // A snapshot that is alive makes the next change copy its table.
        drop(org);
        match records {
            Ok(records) => upload.verdicts.extend(save(
                state,
                write,
                with_locks(upload.locks.as_ref(), records),
            )),
            Err(problem) => upload.failure = Some(format!("InvalidBatch : {problem}")),
        }
    }
}

impl Upload {
    pub(super) fn new(id: String, raw: Bytes, content: Content) -> Self {
        Self {
            id,
            raw,
            content,
            verdicts: Vec::new(),
            polls: 0,
            failure: None,
            locks: None,
            ended: false,
        }
    }

    pub(super) fn len(&self) -> usize {
        match &self.content {
            Content::Csv(csv) => csv.len(),
            Content::Json(records) => records.len(),
        }
    }

    pub(super) fn refused(&self) -> usize {
        self.verdicts.iter().filter(|verdict| verdict.is_err()).count()
    }

    fn records(
        &self,
        org: &Org,
        write: &Write,
        rows: Range<usize>,
    ) -> Result<Vec<Result<Record, Refusal>>, String> {
        match &self.content {
            Content::Csv(csv) => csv.records(org, write, rows),
            Content::Json(records) => records[rows]
                .iter()
                .map(|json| json_rows::record(org, write, json).map_err(|error| error.message))
                .collect(),
        }
    }
}

impl Job {
    /// Checks a request for a job. The errors have the codes of Bulk 2.0.
    pub(super) fn open(
        state: &State,
        org: &Org,
        request: &Request,
        asked: &Json,
        classic: bool,
    ) -> Result<(String, Self)> {
        let invalid = |message: &str| Error::bad_request("INVALIDJOB", message);
        let operation = Operation::deserialize(&asked["operation"])
            .map_err(|_| invalid("Invalid operation"))?;
        if !org.switches.bulk_allowed
            || operation == Operation::HardDelete && !org.switches.hard_delete_allowed
        {
            return Err(Error::bad_request(
                "FEATURENOTENABLED",
                "The Bulk API, or its hard delete, is not enabled for this user",
            ));
        }
        let name = asked["object"].as_str().unwrap_or_default();
        let object = org
            .object(name)
            .map_err(|_| invalid(&format!("InvalidJob : Unable to find object: {name}")))?;
        if !object.bulk {
            return Err(Error::bad_request(
                "INVALIDENTITY",
                format!("Entity '{}' is not supported by the Bulk API.", object.name),
            ));
        }
        let assign = asked["assignmentRuleId"].as_str().map_or(Assign::None, Assign::Rule);
        let write =
            plan(state, org, name, operation, asked["externalIdFieldName"].as_str(), assign);
        let write = write.map_err(|error| invalid(&error.message))?;
        let id = state.new_id("750");
        let mut info = json!({
            "id": id,
            "operation": operation,
            "object": object.name,
            "createdById": state.credentials.user_id,
            "createdDate": rest_datetime(org.now),
            "systemModstamp": rest_datetime(org.now),
            "state": "Open",
            "concurrencyMode":
                asked["concurrencyMode"].as_str().filter(|_| classic).unwrap_or("Parallel"),
            "contentType": asked["contentType"].as_str().unwrap_or("CSV"),
            "apiVersion": request.version(),
        });
        if let Some(key) = &write.key {
            info["externalIdFieldName"] = key.name.as_str().into();
        }
        Ok((id, Self { info, classic, write, state: "Open", uploads: Vec::new() }))
    }

    /// Its description, with its present state and these members.
    pub(super) fn described(&self, more: Json) -> Json {
        let mut info = self.info.clone();
        info["state"] = self.state.into();
        more.as_object().into_iter().flatten().for_each(|(name, value)| info[name] = value.clone());
        info
    }
}

/// The members that count an upload's rows, or those of all uploads of a job.
pub(super) fn counts(processed: usize, failed: usize) -> Json {
    json!({
        "numberRecordsProcessed": processed,
        "numberRecordsFailed": failed,
        "totalProcessingTime": 0,
        "apiActiveProcessingTime": 0,
        "apexProcessingTime": 0,
    })
}
