//! Bulk 1.0 jobs that write, in XML and in JSON.

use std::{
    collections::{BTreeMap, HashMap},
    io::{Cursor, Read},
    sync::Arc,
};

use bytes::Bytes;
use serde_json::{Value as Json, json};

use super::{
    csv_rows::{Csv, error_text, quote},
    jobs::{BATCH_ROWS, Content, Day, Job, Upload, WriteJobs, counts},
    json_rows,
};
use crate::{
    Error, Fault, Org, Result,
    http::{Reply, Request},
    org::Operation,
    state::State,
};

const NAMESPACE: &str = "http://www.force.com/2009/06/asyncapi/dataload";
const MAX_BATCH_BYTES: usize = 10_000_000;
const MAX_ZIP_FILES: usize = 1000;
const MAX_UNZIPPED_BYTES: u64 = 20_000_000;
const LEFT_OUT: &str = "The job was aborted";
/// The order in which the schema has the elements of a job.
const JOB_ELEMENTS: [&str; 7] = [
    "operation",
    "object",
    "state",
    "externalIdFieldName",
    "concurrencyMode",
    "contentType",
    "assignmentRuleId",
];
/// Bulk 1.0's own spelling of the codes that it shares with the other APIs.
const CODES: [(&str, &str); 7] = [
    ("INVALID_SESSION_ID", "InvalidSessionId"),
    ("INVALIDJOB", "InvalidJob"),
    ("INVALIDENTITY", "InvalidEntity"),
    ("FEATURENOTENABLED", "FeatureNotEnabled"),
    ("JSON_PARSER_ERROR", "ClientInputError"),
    ("NOT_FOUND", "InvalidUrl"),
    ("UNSUPPORTED_API_VERSION", "InvalidUrl"),
];

fn speaks_json(request: &Request) -> bool {
    request.header("content-type").is_some_and(|kind| kind.contains("json"))
}

fn elements(members: &Json) -> String {
    let element = |(name, value): (&String, &Json)| {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), |text| quick_xml::escape::escape(text).into_owned());
        format!("\n <{name}>{text}</{name}>")
    };
    members
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null())
        .map(element)
        .collect()
}

fn xml(status: u16, root: &str, content: &str) -> Reply {
    let text = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\
         <{root}\n   xmlns=\"{NAMESPACE}\">{content}\n</{root}>"
    );
    Reply::bytes(status, "application/xml", text)
}

fn reply(status: u16, as_json: bool, root: &str, members: &Json) -> Reply {
    if as_json { Reply::json(status, members) } else { xml(status, root, &elements(members)) }
}

/// A refusal in the form of Bulk 1.0, where even a dead session is a 400.
pub(crate) fn as_bulk1_error(request: &Request, error: Error) -> Reply {
    let own = CODES.iter().find(|(code, _)| *code == error.code).map(|(_, own)| *own);
    let members =
        json!({ "exceptionCode": own.unwrap_or(&error.code), "exceptionMessage": error.message });
    reply(if own.is_some() { 400 } else { error.status }, speaks_json(request), "error", &members)
}

fn asked(request: &Request) -> Result<Json> {
    if speaks_json(request) {
        return request.json();
    }
    let text = String::from_utf8_lossy(&request.body);
    let places = JOB_ELEMENTS.iter().filter_map(|name| text.find(&format!("<{name}>")));
    let members = quick_xml::de::from_str::<BTreeMap<String, String>>(&text).ok();
    let members = members.filter(|_| text.contains(NAMESPACE) && places.is_sorted());
    Ok(json!(members.ok_or_else(|| Error::bad_request("InvalidXML", "Unable to parse Job"))?))
}

fn find<'a>(jobs: &'a mut WriteJobs, request: &Request) -> Result<(&'a mut Job, &'a mut Day)> {
    let id = request.segment(1);
    let job = jobs.jobs.get_mut(id).filter(|job| job.classic);
    Ok((
        job.ok_or_else(|| Error::bad_request("InvalidJob", format!("Invalid job id: {id}")))?,
        &mut jobs.day,
    ))
}

fn is_json(job: &Job) -> bool {
    job.info["contentType"] == "JSON"
}

fn job_info(status: u16, as_json: bool, job: &Job) -> Reply {
    let ended = || job.uploads.iter().filter(|batch| batch.ended);
    let mut info = job.described(counts(
        ended().map(|batch| batch.verdicts.len()).sum(),
        ended().map(Upload::refused).sum(),
    ));
    for wanted in ["Queued", "InProgress", "Completed", "Failed"] {
        info[format!("numberBatches{wanted}")] =
            job.uploads.iter().filter(|batch| batch_state(batch) == wanted).count().into();
    }
    info["numberBatchesTotal"] = job.uploads.len().into();
    info["numberRetries"] = 0.into();
    reply(status, as_json, "jobInfo", &info)
}

fn batch_state(batch: &Upload) -> &'static str {
    match batch.failure.as_deref() {
        _ if !batch.ended && batch.polls == 0 => "Queued",
        _ if !batch.ended => "InProgress",
        Some(LEFT_OUT) => "NotProcessed",
        Some(_) => "Failed",
        None => "Completed",
    }
}

fn batch_info(job: &Job, batch: &Upload) -> Json {
    let mut info =
        if batch.ended { counts(batch.verdicts.len(), batch.refused()) } else { counts(0, 0) };
    info["id"] = batch.id.as_str().into();
    info["jobId"] = job.info["id"].clone();
    info["state"] = batch_state(batch).into();
    info["stateMessage"] = json!(batch.failure.as_ref().filter(|_| batch.ended));
    info["createdDate"] = job.info["createdDate"].clone();
    info["systemModstamp"] = job.info["systemModstamp"].clone();
    info
}

pub(super) fn create(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let (id, job) = Job::open(state, org, request, &asked(request)?, true)?;
    let known = |member: &str, words: &[&str]| words.iter().any(|word| job.info[member] == *word);
    if !known("contentType", &["CSV", "JSON", "ZIP_CSV"])
        || !known("concurrencyMode", &["Parallel", "Serial"])
    {
        return Err(Error::bad_request("InvalidJob", "Invalid contentType or concurrencyMode"));
    }
    let reply = job_info(201, speaks_json(request), &job);
    state.write_jobs.lock().jobs.insert(id, job);
    Ok(reply)
}

pub(super) fn set_state(state: &State, request: &Request) -> Result<Reply> {
    let mut jobs = state.write_jobs.lock();
    let (job, day) = find(&mut jobs, request)?;
    job.state = match (asked(request)?["state"].as_str(), job.state) {
        (Some("Closed"), "Open") => "Closed",
        (Some("Aborted"), "Open" | "Closed") => "Aborted",
        (_, present) => {
            return Err(Error::bad_request(
                "InvalidJobState",
                format!("A job in state {present} cannot take that state"),
            ));
        }
    };
    for batch in job.uploads.iter_mut().filter(|batch| job.state == "Aborted" && !batch.ended) {
        day.cancel(batch);
        if batch.verdicts.is_empty() {
            (batch.failure, batch.ended) = (Some(LEFT_OUT.to_owned()), true);
        }
    }
    Ok(job_info(200, speaks_json(request), job))
}

pub(super) fn add(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let mut jobs = state.write_jobs.lock();
    let (job, day) = find(&mut jobs, request)?;
    let zipped = job.info["contentType"] == "ZIP_CSV";
    let wanted = if zipped {
        "zip/csv"
    } else if is_json(job) {
        "application/json"
    } else {
        "text/csv"
    };
    if job.state != "Open" {
        return Err(Error::bad_request(
            "InvalidJobState",
            "Failed to create batch, since the Job is not Open",
        ));
    }
    if !request.header("content-type").is_some_and(|kind| kind.starts_with(wanted)) {
        return Err(Error::bad_request("InvalidBatch", "Wrong content-type for batch"));
    }
    if request.body.len() > MAX_BATCH_BYTES {
        return Err(Error::bad_request(
            "ClientInputError",
            "Failed to read request. Exceeded max size limit of 10000000",
        ));
    }
    if !day.take_batch(org) {
        return Err(Error::bad_request("ExceededQuota", "ApiBatchItems Limit exceeded."));
    }
    let csv = |text, files| Content::Csv(Arc::new(Csv::new(text, b',', files)));
    let content = match wanted {
        "zip/csv" => unzip(&request.body).map(|(text, files)| csv(text, Some(files))),
        "text/csv" => Some(csv(request.body.clone(), None)),
        _ => serde_json::from_slice(&request.body).ok().map(Content::Json),
    };
    let mut batch = Upload::new(
        state.new_id("751"),
        request.body.clone(),
        content.unwrap_or(Content::Json(Vec::new())),
    );
    if !(1..=BATCH_ROWS).contains(&batch.len()) {
        batch.failure = Some(
            "InvalidBatch : A batch must be readable, and hold from 1 to 10000 records".to_owned(),
        );
    }
    batch.locks = request.fault.clone();
    day.schedule(org, &batch);
    let rows = batch.len();
    if let Some(Fault::FailJob(message)) = &request.fault {
        day.process(state, &job.write, &mut batch, rows / 2);
        batch.failure = Some(message.clone());
    } else if org.switches.job_polls == 0 {
        day.process(state, &job.write, &mut batch, rows);
    }
    let reply = reply(201, is_json(job), "batchInfo", &batch_info(job, &batch));
    job.uploads.push(batch);
    Ok(reply)
}

/// `request.txt` and the other files, unless the zip is past a limit.
fn unzip(zip: &[u8]) -> Option<(Bytes, HashMap<String, Bytes>)> {
    let mut zip =
        zip::ZipArchive::new(Cursor::new(zip)).ok().filter(|zip| zip.len() <= MAX_ZIP_FILES)?;
    let (mut files, mut left) = (HashMap::new(), MAX_UNZIPPED_BYTES);
    for index in 0..zip.len() {
        let (file, mut content) = (zip.by_index(index).ok()?, Vec::new());
        let name = String::from_utf8_lossy(file.name_raw()).into_owned();
        left = left.checked_sub(file.take(left + 1).read_to_end(&mut content).ok()? as u64)?;
        files.insert(name, Bytes::from(content));
    }
    Some((files.remove("request.txt")?, files))
}

/// The job, its list of batches, or one batch.
pub(super) fn status(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let mut jobs = state.write_jobs.lock();
    let (job, day) = find(&mut jobs, request)?;
    for batch in job.uploads.iter_mut().filter(|batch| !batch.ended) {
        if day.is_due(org, batch) {
            day.process(state, &job.write, batch, usize::MAX);
            batch.ended = true;
        }
    }
    let listed = job.uploads.iter().map(|batch| batch_info(job, batch));
    Ok(match (request.segment(2), request.segment(3)) {
        ("", _) => job_info(200, is_json(job), job),
        (_, "") if is_json(job) => {
            Reply::json(200, &json!({ "batchInfo": listed.collect::<Json>() }))
        }
        (_, "") => {
            let batches: String = listed
                .map(|info| format!("\n <batchInfo>{}\n </batchInfo>", elements(&info)))
                .collect();
            xml(200, "batchInfoList", &batches)
        }
        _ => reply(200, is_json(job), "batchInfo", &batch_info(job, named_batch(job, request)?)),
    })
}

fn named_batch<'a>(job: &'a Job, request: &Request) -> Result<&'a Upload> {
    let batch = job.uploads.iter().find(|batch| batch.id == request.segment(3));
    batch.ok_or_else(|| Error::bad_request("InvalidBatch", "Unable to find batch for id"))
}

/// A batch's results, or the batch as it was uploaded.
pub(super) fn results(state: &State, request: &Request) -> Result<Reply> {
    let mut jobs = state.write_jobs.lock();
    let (job, _) = find(&mut jobs, request)?;
    let batch = named_batch(job, request)?;
    if request.segment(4) == "request" {
        return Ok(Reply::bytes(200, "application/octet-stream", batch.raw.clone()));
    }
    if batch_state(batch) != "Completed" {
        return Err(Error::bad_request("InvalidBatch", "Records not processed"));
    }
    let reply = if is_json(job) {
        let result = |verdict| {
            let mut result = json_rows::result(Operation::Upsert, verdict);
            result["id"] = result["id"].clone();
            result
        };
        Reply::json(200, &batch.verdicts.iter().map(result).collect())
    } else {
        let mut csv = b"\"Id\",\"Success\",\"Created\",\"Error\"\n".to_vec();
        for verdict in &batch.verdicts {
            let (saved, error) =
                (verdict.as_ref().ok(), verdict.as_ref().err().map(|refusal| error_text(refusal)));
            let (id, created) =
                saved.map_or(("", false), |saved| (saved.id.as_str(), saved.created));
            csv.extend(format!("\"{id}\",\"{}\",\"{created}\",", saved.is_some()).bytes());
            quote(&error.unwrap_or_default(), &mut csv);
            csv.push(b'\n');
        }
        Reply::bytes(200, "text/csv", csv)
    };
    Ok(Reply { download: true, rows: batch.verdicts.len() as u64, ..reply })
}
