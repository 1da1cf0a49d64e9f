//! Bulk 2.0 ingest jobs.

use std::sync::Arc;

use bytes::Bytes;
use serde_json::{Value as Json, json};

use super::{
    CHUNK_ROWS,
    csv_rows::{Csv, error_text, quote},
    jobs::{BATCH_ROWS, Content, Day, Job, Upload, WriteJobs, counts},
    parts,
};
use crate::{
    Error, Fault, Kind, Org, Result,
    api::bulk_query::csv_writer,
    http::{Reply, Request},
    org::Verdict,
    query::CsvWriter,
    state::State,
};

/// 150 MB once it is base64.
const MAX_UPLOAD_BYTES: usize = 112_500_000;
const OVER_QUOTA: &str = "ApiBatchItems Limit exceeded.";

fn find<'a>(jobs: &'a mut WriteJobs, request: &Request) -> Result<(&'a mut Job, &'a mut Day)> {
    let job =
        jobs.jobs.get_mut(request.segment(2)).filter(|job| !job.classic && job.state != "Deleted");
    Ok((job.ok_or_else(Error::not_found)?, &mut jobs.day))
}

fn format(info: &Json) -> Result<CsvWriter> {
    let text = |key: &str| info[key].as_str().unwrap_or_default();
    let format = csv_writer(text("columnDelimiter"), text("lineEnding"))
        .filter(|_| info["contentType"] == "CSV");
    format.ok_or_else(|| {
        Error::bad_request("INVALIDJOB", "Invalid contentType, columnDelimiter or lineEnding")
    })
}

fn wrong_state(message: &str) -> Error {
    Error::bad_request("INVALIDJOBSTATE", message)
}

fn is_running(job: &Job) -> bool {
    matches!(job.state, "UploadComplete" | "InProgress")
}

pub(super) fn create(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let parts = parts(request)?;
    let part =
        |name: &str| Some(parts.as_ref()?.iter().find(|part| part.name == name)?.content.clone());
    let asked: Json = serde_json::from_slice(&part("job").unwrap_or(request.body.clone()))?;
    let (id, mut job) = Job::open(state, org, request, &asked, false)?;
    job.info["lineEnding"] = asked["lineEnding"].as_str().unwrap_or("LF").into();
    job.info["columnDelimiter"] = asked["columnDelimiter"].as_str().unwrap_or("COMMA").into();
    format(&job.info)?;
    let mut jobs = state.write_jobs.lock();
    if let Some(content) = part("content") {
        accept(&mut job, &id, content)?;
        close(state, org, &mut jobs.day, &mut job, None)?;
    }
    let content_url = format!("{}/jobs/ingest/{id}/batches", &request.base()[1..]);
    let reply = Reply::json(200, &job.described(json!({ "contentUrl": content_url })));
    jobs.jobs.insert(id, job);
    Ok(reply)
}

pub(super) fn upload(state: &State, request: &Request) -> Result<Reply> {
    if !request.header("content-type").is_some_and(|kind| kind.starts_with("text/csv")) {
        return Err(Error::new(
            415,
            "UNSUPPORTED_MEDIA_TYPE",
            "MediaType is not supported by this resource",
        ));
    }
    let mut jobs = state.write_jobs.lock();
    accept(find(&mut jobs, request)?.0, request.segment(2), request.body.clone())?;
    Ok(Reply::empty(201))
}

fn accept(job: &mut Job, id: &str, text: Bytes) -> Result<()> {
    if job.state != "Open" {
        return Err(wrong_state("The job is not open"));
    }
    if !job.uploads.is_empty() {
        return Err(wrong_state(&format!(
            "Found multiple contents for job: <{id}>, please 'Close' / 'Abort' / 'Delete' the \
             current Job"
        )));
    }
    if text.len() > MAX_UPLOAD_BYTES {
        return Err(Error::bad_request("CLIENTINPUTERROR", "Exceeded max size limit of 150000000"));
    }
    let csv = Csv::new(text.clone(), format(&job.info)?.delimiter, None);
    job.uploads.push(Upload::new(id.to_owned(), text, Content::Csv(Arc::new(csv))));
    Ok(())
}

pub(super) fn set_state(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let mut jobs = state.write_jobs.lock();
    let (job, day) = find(&mut jobs, request)?;
    let mut info = job.info.clone();
    info["state"] = request.json()?["state"].clone();
    match info["state"].as_str() {
        Some("UploadComplete") if job.state == "Open" => {
            close(state, org, day, job, request.fault.as_ref())?
        }
        Some("Aborted") if job.state == "Open" || is_running(job) => {
            job.state = "Aborted";
            job.uploads.iter().for_each(|upload| day.cancel(upload));
        }
        _ => {
            return Err(wrong_state(&format!(
                "A job in state {} cannot take that state",
                job.state
            )));
        }
    }
    info.as_object_mut().into_iter().for_each(|info| {
        info.retain(|name, _| !matches!(name.as_str(), "lineEnding" | "columnDelimiter"))
    });
    Ok(Reply::json(200, &info))
}

/// Unless polls are to find it in progress, the job does its work here, whether or not anyone
/// polls.
fn close(
    state: &State,
    org: &Org,
    day: &mut Day,
    job: &mut Job,
    fault: Option<&Fault>,
) -> Result<()> {
    let line_ending = format(&job.info)?.line_ending;
    let upload =
        job.uploads.first_mut().ok_or_else(|| wrong_state("No content found for the job"))?;
    job.state = "UploadComplete";
    upload.locks = fault.cloned();
    day.schedule(org, upload);
    if matches!(&upload.content, Content::Csv(csv) if csv.contradicts(line_ending)) {
        let declared = job.info["lineEnding"].as_str().unwrap_or_default();
        upload.failure = Some(format!(
            "ClientInputError : LineEnding is invalid on user data. Current LineEnding setting is \
             {declared}"
        ));
    }
    let rows = upload.len();
    if matches!(fault, Some(Fault::FailJob(_) | Fault::AbortJob)) {
        work(state, org, day, job, rows / 2);
        suffer(job, fault);
    } else if org.switches.job_polls == 0 {
        work(state, org, day, job, rows);
    }
    Ok(())
}

/// Processes rows up to `end`, a batch at a time.
fn work(state: &State, org: &Org, day: &mut Day, job: &mut Job, end: usize) {
    let Some(upload) = job.uploads.first_mut() else { return };
    while upload.failure.is_none() && upload.verdicts.len() < end.min(upload.len()) {
        let done = upload.verdicts.len();
        if done % BATCH_ROWS == 0 && !day.take_batch(org) {
            upload.failure = Some(OVER_QUOTA.to_owned());
        }
        day.process(state, &job.write, upload, end.min((done / BATCH_ROWS + 1) * BATCH_ROWS));
    }
}

fn suffer(job: &mut Job, fault: Option<&Fault>) {
    match (fault, job.uploads.first_mut()) {
        (Some(Fault::FailJob(message)), Some(upload)) => upload.failure = Some(message.clone()),
        (Some(Fault::AbortJob), _) => job.state = "Aborted",
        _ => {}
    }
}

pub(super) fn status(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let mut jobs = state.write_jobs.lock();
    let (job, day) = find(&mut jobs, request)?;
    if is_running(job) {
        suffer(job, request.fault.as_ref());
    }
    if is_running(job) {
        let upload = &mut job.uploads[0];
        let due = day.is_due(org, upload);
        // Each poll that finds the job in progress finds an equal share more of it done.
        let shares = org.switches.job_polls as usize + 1;
        let end = upload.len() * (upload.polls as usize).min(shares) / shares;
        work(state, org, day, job, end);
        job.state = match job.uploads[0].failure {
            Some(_) => "Failed",
            None if due => "JobComplete",
            None => "InProgress",
        };
    }
    let upload = job.uploads.first();
    let mut info = job.described(
        upload.map_or(counts(0, 0), |upload| counts(upload.verdicts.len(), upload.refused())),
    );
    info["jobType"] = "V2Ingest".into();
    info["retries"] = 0.into();
    if let Some(failure) =
        upload.and_then(|upload| upload.failure.as_deref()).filter(|_| job.state == "Failed")
    {
        info["errorMessage"] = failure.into();
    }
    Ok(Reply::json(200, &info))
}

pub(super) fn delete(state: &State, request: &Request) -> Result<Reply> {
    let mut jobs = state.write_jobs.lock();
    let (job, _) = find(&mut jobs, request)?;
    if job.state == "Open" || job.state == "InProgress" {
        return Err(Error::bad_request(
            "API_ERROR",
            "Error encountered when deleting the job because the job is not terminated",
        ));
    }
    (job.state, job.uploads) = ("Deleted", Vec::new());
    Ok(Reply::empty(204))
}

pub(super) fn results(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let mut jobs = state.write_jobs.lock();
    let (job, _) = find(&mut jobs, request)?;
    if job.state == "Open" || is_running(job) {
        return Err(wrong_state(&format!("Job is in state {}, and has no results", job.state)));
    }
    let format = format(&job.info)?;
    let Some(upload @ Upload { content: Content::Csv(csv), .. }) = job.uploads.first() else {
        return Ok(Reply::bytes(200, "text/csv", ""));
    };
    let (csv, processed) = (Arc::clone(csv), upload.verdicts.len());
    let (successful, title) = match request.segment(3).to_lowercase().as_str() {
        "successfulresults" => (true, "sf__Created"),
        "failedresults" => (false, "sf__Error"),
        "unprocessedrecords" => {
            // Rows beyond the daily limit are listed nowhere.
            let listed = if upload.failure.as_deref() == Some(OVER_QUOTA) { 0 } else { csv.len() };
            let lines: Vec<&[u8]> = [csv.header()]
                .into_iter()
                .chain((processed..listed).map(|row| csv.line(row)))
                .collect();
            return Ok(Reply::bytes(200, "text/csv", lines.join(format.line_ending)));
        }
        _ => return Err(Error::not_found()),
    };
    let mut header = Vec::new();
    verdict_cells(["sf__Id", title], format, &mut header);
    header.extend([csv.header(), format.line_ending].concat());
    let kinds: Option<Vec<Kind>> = csv
        .columns(org, &job.write)
        .ok()
        .map(|columns| columns.into_iter().map(|(.., kind)| kind).collect());
    let kinds = kinds.filter(|_| !org.switches.discard_ingest);
    let verdicts: Vec<Verdict> = upload.verdicts.clone();
    let rows = verdicts.iter().filter(|verdict| verdict.is_ok() == successful).count();
    // Last row first, which no client can take for input order.
    let chunks =
        (0..if rows > 0 { processed } else { 0 }).step_by(CHUNK_ROWS).rev().map(move |start| {
            let chunk = start..processed.min(start + CHUNK_ROWS);
            let echoes =
                kinds.as_ref().map(|kinds| csv.echoes(kinds, chunk.clone())).unwrap_or_default();
            let mut out = Vec::with_capacity(chunk.len() * (csv.line(start).len() + 64));
            for row in chunk.rev().filter(|row| verdicts[*row].is_ok() == successful) {
                match &verdicts[row] {
                    Ok(saved) => verdict_cells(
                        [saved.id.as_str(), if saved.created { "true" } else { "false" }],
                        format,
                        &mut out,
                    ),
                    Err(refusal) => verdict_cells(["", &error_text(refusal)], format, &mut out),
                }
                out.extend_from_slice(echoes.get(row - start).map_or(csv.line(row), Vec::as_slice));
                out.extend_from_slice(format.line_ending);
            }
            Bytes::from(out)
        });
    let body = std::iter::once(header.into()).chain(chunks);
    Ok(Reply { download: true, rows: rows as u64, ..Reply::streamed(200, "text/csv", body) })
}

fn verdict_cells(cells: [&str; 2], format: CsvWriter, out: &mut Vec<u8>) {
    for cell in cells {
        quote(cell, out);
        out.push(format.delimiter);
    }
}
