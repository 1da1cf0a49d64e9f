//! Several reads for the price of one API call.

use bytes::Bytes;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{json, value::RawValue};

use crate::{ApiError, Call, Client, Error, QueryApi, Replay, Reply, Result, call::parse_json};

/// The most queries that one composite call may hold.
pub const MAX_COMPOSITE_QUERIES: usize = 5;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Composite<'a> {
    #[serde(borrow)]
    composite_response: Vec<Part<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part<'a> {
    #[serde(borrow)]
    body: &'a RawValue,
    http_status_code: u16,
    reference_id: String,
}

impl Client {
    /// The first pages of up to [`MAX_COMPOSITE_QUERIES`] queries, in order, for one API call.
    /// Salesforce runs them one after another, and each fails on its own.
    pub async fn query_many(
        &self,
        queries: &[impl AsRef<str>],
        api: QueryApi,
    ) -> Result<Vec<Result<Bytes>>> {
        if queries.len() > MAX_COMPOSITE_QUERIES {
            return Err(Error::Invalid(format!(
                "one call holds at most {MAX_COMPOSITE_QUERIES} queries"
            )));
        }
        let calls: Result<Vec<_>> =
            queries.iter().map(|soql| self.query_call(soql.as_ref(), api)).collect();
        self.composite(composite_resource(api), &calls?).await
    }

    pub(crate) async fn composite(
        &self,
        resource: &str,
        reads: &[Call],
    ) -> Result<Vec<Result<Bytes>>> {
        if reads.is_empty() {
            return Ok(Vec::new());
        }
        let parts: Vec<_> = (reads.iter().enumerate())
            .map(|(index, read)| {
                json!({
                    "method": "GET",
                    "url": read.link(),
                    "referenceId": reference(index),
                })
            })
            .collect();
        let queries: Vec<&str> = reads.iter().filter_map(|read| read.soql.as_deref()).collect();
        let mut call = Call::new(Method::POST, self.api_version().rest(resource), Replay::Safe)
            .json(&json!({"allOrNone": false, "compositeRequest": parts}))
            .carrying(&queries.join(" "));
        call.metered = reads.iter().any(|read| read.metered);
        let retry = self.retry();
        self.send_with(call, |reply| {
            let bodies = split(&reply, reads)?;
            // The outer status is 200 even when a part met a passing fault.
            match bodies
                .iter()
                .filter_map(|body| body.as_ref().err())
                .find(|error| retry.could_cure(error))
            {
                Some(error) => Err(error.clone()),
                None => Ok(bodies),
            }
        })
        .await
    }
}

pub(crate) fn composite_resource(api: QueryApi) -> &'static str {
    if api == QueryApi::Tooling { "tooling/composite" } else { "composite" }
}

fn reference(index: usize) -> String {
    format!("part{index}")
}

fn split(reply: &Reply, reads: &[Call]) -> Result<Vec<Result<Bytes>>> {
    let parts = parse_json::<Composite>(&reply.path, &reply.body)?.composite_response;
    let body_of = |(index, read): (usize, &Call)| {
        let part = (parts.iter().find(|part| part.reference_id == reference(index)))
            .ok_or_else(|| Error::malformed(&reply.path, "lacks one of its parts"))?;
        let body = part.body.get().as_bytes();
        Ok(match part.http_status_code {
            200..300 => Ok(reply.body.slice_ref(body)),
            status => Err(ApiError::parse(read.path(), status, body, read.soql.as_deref()).into()),
        })
    };
    reads.iter().enumerate().map(body_of).collect()
}
