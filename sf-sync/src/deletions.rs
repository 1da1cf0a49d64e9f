//! Salesforce's log of deleted rows, and how far it can be trusted.

use chrono::{DateTime, TimeDelta, Utc};
use sf_soql::Id;
use sf_transport::Client;

use crate::{Result, Source};

/// The log reaches back 15 days. A day is kept in hand.
const REACH: TimeDelta = TimeDelta::days(14);

#[derive(Default)]
pub(crate) struct Log {
    pub ids: Vec<Id>,
    /// Every transaction that began before this has ended.
    pub covered: Option<DateTime<Utc>>,
    /// Whether deletions since the previous run may be missing from it.
    pub has_gap: bool,
}

pub(crate) fn is_out_of_reach(since: DateTime<Utc>, now: DateTime<Utc>) -> bool {
    now - since > REACH
}

/// The deletions from `since` on, for a copy that was last synced at `previous`.
pub(crate) async fn read(
    client: &Client,
    source: &Source,
    since: DateTime<Utc>,
    previous: DateTime<Utc>,
    now: DateTime<Utc>,
) -> Result<Log> {
    let has_gap = is_out_of_reach(previous, now);
    if !source.describe.replicateable {
        return Ok(Log { has_gap, ..Log::default() });
    }
    // The log drops the seconds of its end, so only an end in the future shows the current minute.
    // Salesforce does not promise to accept one.
    let until = |end| client.deleted(&source.object, since.max(now - REACH), end);
    let log = match until(now + TimeDelta::minutes(2)).await {
        Err(error) if error.code() == Some("INVALID_REPLICATION_DATE") => until(now).await,
        log => log,
    };
    let log = match log {
        Ok(log) => log,
        Err(error) => {
            let error = sf_scan::Error::from(error);
            let is_cut = error.is_timeout()
                || matches!(error.code(), Some("INVALID_REPLICATION_DATE" | "EXCEEDED_ID_LIMIT"));
            tracing::info!(%error, "the delete log is unavailable");
            let without = Log { has_gap: has_gap || is_cut, ..Log::default() };
            return if error.is_refusal() { Ok(without) } else { Err(error.into()) };
        }
    };
    // The log rounds its start down. A row deleted before `since` may have been restored before it
    // too, and then no read would bring it back.
    let rows = log.deleted_records.iter().filter(|row| row.deleted_date >= since);
    Ok(Log {
        ids: rows.map(|row| Id::parse(&row.id)).collect::<Result<_, _>>()?,
        covered: log.latest_date_covered.filter(|covered| now - *covered <= REACH * 2),
        has_gap: has_gap || log.earliest_date_available.is_some_and(|earliest| earliest > previous),
    })
}
