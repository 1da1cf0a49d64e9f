//! getDeleted and getUpdated.

use std::ops::RangeInclusive;

use chrono::{DateTime, DurationRound, TimeDelta, Utc};
use serde_json::{Value as Json, json};

use crate::{
    Error, Org, Result,
    http::{Reply, Request},
    org::{Table, rest_datetime},
    query,
    state::State,
};

const DELETE_LOG: TimeDelta = TimeDelta::days(15);
const OLDEST_START: TimeDelta = TimeDelta::days(30);
const MINUTE: TimeDelta = TimeDelta::minutes(1);

fn invalid_date(message: &str) -> Error {
    Error::bad_request("INVALID_REPLICATION_DATE", message)
}

fn whole_minute(instant: DateTime<Utc>) -> DateTime<Utc> {
    instant.duration_trunc(MINUTE).unwrap_or(instant)
}

/// The object and the window that a request names.
fn window<'a>(
    org: &'a Org,
    request: &Request,
) -> Result<(&'a Table, RangeInclusive<DateTime<Utc>>)> {
    let table = org.find(request.segment(1)).ok_or_else(Error::not_found)?;
    if !table.object.replicateable {
        return Err(Error::bad_request(
            "INVALID_TYPE_FOR_OPERATION",
            format!("entity type {} is not replicable", table.object.name),
        ));
    }
    let instant = |name| {
        let instant = request.parameter(name).and_then(|text| text.parse().ok());
        instant
            .map(whole_minute)
            .ok_or_else(|| invalid_date(&format!("{name} is not a valid date")))
    };
    let (start, end) = (instant("start")?, instant("end")?);
    if start >= end {
        return Err(invalid_date("startDate must be at least one minute before endDate"));
    }
    if start < org.now - OLDEST_START {
        return Err(invalid_date("startDate cannot be more than 30 days ago"));
    }
    Ok((table, start..=end))
}

/// The end of the window, held back by any transaction that is still open.
fn covered(state: &State, org: &Org, end: DateTime<Utc>) -> String {
    rest_datetime(whole_minute(
        state.transactions.lock().iter().copied().fold(end.min(org.now), DateTime::min),
    ))
}

fn within_limit(org: &Org, entries: Vec<Json>) -> Result<Vec<Json>> {
    if entries.len() > org.switches.replication_id_limit {
        return Err(Error::bad_request(
            "EXCEEDED_ID_LIMIT",
            "too many ids in the requested time range",
        ));
    }
    Ok(entries)
}

pub(super) fn deleted(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let (table, window) = window(org, request)?;
    let earliest = whole_minute(org.now - DELETE_LOG);
    if org.switches.old_deletions_refused && *window.start() < earliest {
        return Err(invalid_date("startDate before org replication enabled date"));
    }
    let logged = table.deletions.iter().filter(|(_, at)| window.contains(at) && *at >= earliest);
    let records = within_limit(
        org,
        logged
            .map(|(id, at)| json!({ "id": id.as_str(), "deletedDate": rest_datetime(*at) }))
            .collect(),
    )?;
    let body = json!({
        "deletedRecords": records,
        "earliestDateAvailable": rest_datetime(earliest),
        "latestDateCovered": covered(state, org, *window.end()),
    });
    Ok(Reply::json(200, &body))
}

pub(super) fn updated(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let (table, window) = window(org, request)?;
    let stamp = if table.object.find("SystemModstamp").is_some() {
        "SystemModstamp"
    } else {
        "CreatedDate"
    };
    let [start, end] =
        [window.start(), window.end()].map(|instant| instant.format("%Y-%m-%dT%H:%M:%SZ"));
    let ids = query::matching_ids(
        org,
        &table.object.name,
        &format!("{stamp} >= {start} AND {stamp} <= {end}"),
    )?;
    let ids = within_limit(org, ids.iter().map(|id| id.as_str().into()).collect())?;
    Ok(Reply::json(
        200,
        &json!({ "ids": ids, "latestDateCovered": covered(state, org, *window.end()) }),
    ))
}
