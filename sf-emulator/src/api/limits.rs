//! `/limits` and the record counts.

use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value as Json, json};

use crate::{
    Error, Org, Result,
    http::{Reply, Request},
    query,
    state::State,
};

fn check_allowed(org: &Org) -> Result<()> {
    let refusal = || Error::new(403, "API_DISABLED_FOR_ORG", "limits resource is not enabled");
    org.switches.limits_allowed.then_some(()).ok_or_else(refusal)
}

pub(super) fn limits(state: &State, org: &Org) -> Result<Reply> {
    check_allowed(org)?;
    let limit =
        |most: u64, used: u64| json!({ "Max": most, "Remaining": most.saturating_sub(used) });
    let limits = json!({
        "ConcurrentSyncReportRuns": limit(20, 0),
        "DailyApiRequests": limit(org.switches.daily_api_limit, state.api_usage.load(Relaxed)),
        "DailyBulkApiBatches":
            limit(org.switches.daily_bulk_batches, state.write_jobs.lock().batches_today(org)),
        "DailyBulkV2QueryFileStorageMB": limit(976_562, 0),
        "DailyBulkV2QueryJobs":
            limit(org.switches.daily_query_jobs, state.query_jobs.lock().started_today(org)),
        "HourlySyncReportRuns": limit(500, 0),
    });
    Ok(Reply::json(200, &limits))
}

pub(super) fn record_counts(org: &Org, request: &Request) -> Result<Reply> {
    check_allowed(org)?;
    let names = request.parameter("sObjects");
    let asked = |name: &str| {
        names
            .as_ref()
            .is_none_or(|names| names.split(',').any(|asked| asked.eq_ignore_ascii_case(name)))
    };
    let counted =
        |name: &str| !["History", "Share", "Feed"].iter().any(|suffix| name.ends_with(suffix));
    let names = org
        .tables
        .iter()
        .map(|table| &table.object.name)
        .filter(|name| asked(name) && counted(name));
    let counts = names.filter_map(|name| {
        let rows = query::rows(org, &format!("SELECT Id FROM {name}")).ok()?.selection.len();
        Some(json!({
            "count": (rows as f64 * org.switches.record_count_factor) as u64,
            "name": name,
        }))
    });
    Ok(Reply::json(200, &json!({ "sObjects": counts.collect::<Json>() })))
}
