//! `/composite` and `/composite/batch`.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::{
    Error, Result, Route,
    http::{JSON, Reply, Request},
    state::State,
};

const MAX_SUBREQUESTS: usize = 25;
const MAX_QUERIES: usize = 5;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    #[serde(alias = "batchRequests")]
    composite_request: Vec<Part>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part {
    method: String,
    url: String,
    #[serde(default)]
    reference_id: String,
    #[serde(default)]
    http_headers: BTreeMap<String, String>,
    #[serde(alias = "richInput")]
    body: Option<Json>,
}

fn parts(request: &Request) -> Result<Vec<Part>> {
    Ok(serde_json::from_slice::<Envelope>(&request.body)?.composite_request)
}

/// The requests inside a composite request. They share its session and its fault.
pub(crate) fn subrequests(outer: &Request) -> Result<Vec<Request>> {
    let request = |part: Part| {
        let mut headers: BTreeMap<_, _> = part
            .http_headers
            .into_iter()
            .map(|(name, value)| (name.to_lowercase(), value))
            .collect();
        headers.insert("authorization".to_owned(), format!("Bearer {}", outer.session()));
        let url = if part.url.starts_with("/services") {
            part.url
        } else {
            format!("/services/data/{}", part.url)
        };
        let body = part.body.map(|body| body.to_string()).unwrap_or_default();
        Request {
            fault: outer.fault.clone(),
            ..Request::new(&part.method, &url, headers, body.into())
        }
    };
    Ok(parts(outer)?.into_iter().map(request).collect())
}

pub(super) fn run(state: &Arc<State>, outer: &Request) -> Result<Reply> {
    let (parts, requests) = (parts(outer)?, subrequests(outer)?);
    let batch = outer.segment(1) == "batch";
    let queries = requests
        .iter()
        .filter(|request| matches!(request.route, Route::Query | Route::QueryMore))
        .count();
    if requests.len() > MAX_SUBREQUESTS || !batch && queries > MAX_QUERIES {
        return Err(Error::bad_request(
            "LIMIT_EXCEEDED",
            "A composite request can hold 25 subrequests, of which 5 can be queries",
        ));
    }
    let well_named = |part: &Part| {
        !part.reference_id.is_empty()
            && part.reference_id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    if !batch && !parts.iter().all(well_named) {
        return Err(Error::bad_request(
            "JSON_PARSER_ERROR",
            "Provided referenceId must start with a letter or a number, and it can contain only \
             letters, numbers, and underscores",
        ));
    }
    if batch {
        state.api_usage.fetch_add(requests.len().saturating_sub(1) as u64, Relaxed);
    }
    let (mut results, mut rows, mut work, mut failed) = (Vec::new(), 0, Duration::ZERO, false);
    for (part, request) in parts.iter().zip(&requests) {
        let mut reply = match request.route {
            Route::Blob | Route::Composite | Route::JobResults | Route::Token => {
                Error::not_found().into()
            }
            _ => super::handle(state, &state.snapshot(), request).unwrap_or_else(Reply::from),
        };
        (rows, work, failed) =
            (rows + reply.rows, work + reply.work, failed || reply.status >= 400);
        // Bodies pass as text, so that numbers keep their spelling.
        let body = String::from_utf8_lossy(&reply.take_body()).into_owned();
        let (body, status) = (if body.is_empty() { "null" } else { &body }, reply.status);
        results.push(if batch {
            format!(r#"{{"statusCode":{status},"result":{body}}}"#)
        } else {
            let id = json!(part.reference_id);
            let rest = format!(r#""httpStatusCode":{status},"referenceId":{id}"#);
            format!(r#"{{"body":{body},"httpHeaders":{{}},{rest}}}"#)
        });
    }
    let results = results.join(",");
    let body = if batch {
        format!(r#"{{"hasErrors":{failed},"results":[{results}]}}"#)
    } else {
        format!(r#"{{"compositeResponse":[{results}]}}"#)
    };
    Ok(Reply { rows, work, ..Reply::bytes(200, JSON, body) })
}
