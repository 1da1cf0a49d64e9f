//! Salesforce's APIs, one to a file.

mod bulk_query;
mod bulk_results;
mod composite;
mod describe;
mod limits;
mod oauth;
mod query;
mod records;
mod replication;
mod report_facts;
mod report_filters;
mod reports;
mod tooling;
mod write;

use std::sync::Arc;

use serde_json::json;

pub(crate) use bulk_query::QueryJobs;
pub(crate) use composite::subrequests;
pub use oauth::Credentials;
pub(crate) use oauth::{Sessions, jwt_key};
pub(crate) use query::Cursors;
pub use write::WriteJobSummary;
pub(crate) use write::{WriteJobs, as_bulk1_error};

use crate::{
    Error, Org, Result, Route,
    http::{Reply, Request},
    state::State,
};

const VERSIONS: std::ops::RangeInclusive<u32> = 31..=68;

/// Answers a request that has been admitted. `org` is a snapshot from when it arrived.
pub(crate) fn handle(state: &Arc<State>, org: &Org, request: &Request) -> Result<Reply> {
    if request.route.is_api_call() {
        match request.version() as u32 {
            version if VERSIONS.contains(&version) => {}
            1..=30 => {
                return Err(Error::new(
                    410,
                    "UNSUPPORTED_API_VERSION",
                    "The requested API version has been retired",
                ));
            }
            _ => return Err(Error::not_found()),
        }
    }
    match request.route {
        Route::Token => Ok(oauth::token(state, org, request)),
        Route::Versions => Ok(versions()),
        Route::Resources => Ok(resources(request)),
        Route::DescribeGlobal => Ok(describe::global(org, request)),
        Route::Describe => describe::object(org, request),
        Route::Limits => limits::limits(state, org),
        Route::RecordCount => limits::record_counts(org, request),
        Route::Query => query::first_page(state, org, request),
        Route::QueryMore => query::next_page(state, org, request),
        Route::Composite => composite::run(state, request),
        Route::JobCreate => bulk_query::create(state, org, request),
        Route::JobStatus => bulk_query::status(state, org, request),
        Route::JobAbort => bulk_query::abort(state, org, request),
        Route::JobDelete => bulk_query::delete(state, org, request),
        Route::JobResultPages => bulk_results::list(state, org, request),
        Route::JobResults => bulk_results::download(state, org, request),
        Route::Record => records::record(org, request),
        Route::Blob => records::blob(org, request),
        Route::Deleted => replication::deleted(state, org, request),
        Route::Updated => replication::updated(state, org, request),
        Route::Tooling => query::first_page(state, &tooling::catalog(org, request)?, request),
        Route::Report => reports::handle(org, request),
        Route::Unknown => Err(Error::not_found()),
        _ => write::handle(state, org, request),
    }
}

fn resources(request: &Request) -> Reply {
    let names =
        ["analytics", "composite", "jobs", "limits", "query", "queryAll", "sobjects", "tooling"];
    Reply::json(
        200,
        &names.map(|name| (name, format!("{}/{name}", request.base()))).into_iter().collect(),
    )
}

fn versions() -> Reply {
    let versions = VERSIONS.map(|version| {
        let season = ["Spring", "Summer", "Winter"][version as usize % 3];
        json!({
            "label": format!("{season} '{}", (version + 13) / 3),
            "url": format!("/services/data/v{version}.0"),
            "version": format!("{version}.0"),
        })
    });
    Reply::json(200, &versions.collect())
}
