//! The results of a Bulk 2.0 query job.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use bytes::Bytes;
use serde_json::{Value as Json, json};

use super::bulk_query::Results;
use crate::{
    Error, Org, Result, ResultPages,
    http::{Reply, Request},
    state::State,
};

const LINKS_PER_LIST: usize = 5;
const PIECE_BYTES: f64 = 256e3;

impl Results {
    fn chunk_rows(&self) -> u64 {
        let switches = &self.org.switches;
        switches
            .bulk_chunk_rows
            .unwrap_or((switches.bulk_chunk_bytes as f64 / self.row_bytes) as u64)
            .max(1)
    }

    fn locator(&self, offset: u64) -> String {
        URL_SAFE_NO_PAD.encode(format!("{offset}:{}:0", offset / self.chunk_rows()))
    }

    /// The row at which a request starts.
    fn offset(&self, request: &Request) -> Result<u64> {
        let Some(locator) = request.parameter("locator").filter(|locator| !locator.is_empty())
        else {
            return Ok(0);
        };
        let text =
            URL_SAFE_NO_PAD.decode(locator).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let offset = text.and_then(|text| text.split(':').next()?.parse().ok());
        offset
            .filter(|offset| *offset <= self.rows.selection.len())
            .ok_or_else(|| Error::bad_request("API_ERROR", "Invalid locator"))
    }
}

pub(super) fn list(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let shape = org.switches.result_pages;
    if shape == ResultPages::Refused || request.version() < 58.0 {
        return Err(Error::not_found());
    }
    let results = state.query_jobs.lock().results(org, request)?;
    let (base, job) = (request.base(), format!("/jobs/query/{}", request.segment(2)));
    let mut starts = (results.offset(request)?..results.rows.selection.len().max(1))
        .step_by(results.chunk_rows() as usize);
    let links = starts
        .by_ref()
        .take(LINKS_PER_LIST)
        .map(|start| format!("{job}/results?locator={}", results.locator(start)));
    let links: Vec<_> = links.collect();
    let more = starts
        .next()
        .map(|start| format!("{base}{job}/resultPages?locator={}", results.locator(start)));
    let mut body = json!({ "done": more.is_none() });
    if shape == ResultPages::Live {
        body["resultChunks"] =
            links.iter().map(|link| json!({ "resultLink": link })).collect::<Json>();
    } else {
        body["resultPages"] = links
            .iter()
            .map(|link| json!({ "resultUrl": format!("{base}{link}") }))
            .collect::<Json>();
    }
    body[if shape == ResultPages::DocumentedSingular {
        "nextRecordUrl"
    } else {
        "nextRecordsUrl"
    }] = more.into();
    Ok(Reply::json(200, &body))
}

pub(super) fn download(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let results = state.query_jobs.lock().results(org, request)?;
    let (start, total, chunk) =
        (results.offset(request)?, results.rows.selection.len(), results.chunk_rows());
    let asked = request
        .parameter("maxRecords")
        .and_then(|count| count.parse::<u64>().ok())
        .filter(|count| *count > 0);
    let end =
        asked.map_or((start / chunk + 1) * chunk, |count| start.saturating_add(count)).min(total);
    let locator = if end < total { results.locator(end) } else { "null".to_owned() };
    let cache_key = org.switches.cache_pages.then(|| format!("{} {start} {end}", results.identity));

    let mut header = Vec::new();
    if total > 0 || org.switches.csv_header_when_empty {
        results.csv.header(&results.rows, &mut header);
    }
    let piece_rows = (PIECE_BYTES / results.row_bytes).max(1.0) as u64;
    let pieces = (start..end).step_by(piece_rows as usize).map(move |first| {
        let last = end.min(first + piece_rows);
        let mut piece =
            Vec::with_capacity(((last - first) as f64 * results.row_bytes * 1.1) as usize);
        results.csv.rows(&results.org, &results.rows, first..last, &mut piece);
        Bytes::from(piece)
    });
    let reply = Reply::streamed(200, "text/csv", std::iter::once(header.into()).chain(pieces))
        .header("sforce-locator", locator)
        .header("sforce-numberofrecords", end - start);
    Ok(Reply { rows: end - start, download: true, cache_key, ..reply })
}
