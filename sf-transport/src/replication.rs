//! The log of deleted rows.

use std::collections::HashSet;

use chrono::{DateTime, DurationRound, SecondsFormat, TimeDelta, Utc};
use serde::Deserialize;

use crate::{Call, Client, Result, checked_name};

/// Salesforce drops the seconds, and wants a window of more than a minute.
const MIN_WINDOW: TimeDelta = TimeDelta::minutes(2);

/// What getDeleted knows of a window of time.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Deletions {
    /// The rows, each once.
    pub deleted_records: Vec<DeletedRecord>,
    /// Deletions before this have been purged from the log.
    pub earliest_date_available: Option<DateTime<Utc>>,
    /// The answer is complete up to here. Start the next window from it.
    pub latest_date_covered: Option<DateTime<Utc>>,
}

/// A deleted row.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DeletedRecord {
    /// Its Id.
    pub id: String,
    /// When it was deleted.
    pub deleted_date: DateTime<Utc>,
}

impl Client {
    /// The rows of `object` deleted from `start` to `end`, by getDeleted.
    ///
    /// Salesforce works in whole minutes, so rows just outside the window can be among them. A
    /// window that is too short starts earlier, and one with more rows than a call may return is
    /// split.
    pub async fn deleted(
        &self,
        object: &str,
        start: DateTime<Utc>,
        end: DateTime<Utc>,
    ) -> Result<Deletions> {
        let path = self
            .api_version()
            .rest(&format!("sobjects/{}/deleted/", checked_name("object name", object)?));
        let minute =
            |time: DateTime<Utc>| time.duration_trunc(TimeDelta::minutes(1)).unwrap_or(time);
        let text = |time: DateTime<Utc>| time.to_rfc3339_opts(SecondsFormat::Secs, false);
        let latest_start = minute(end).checked_sub_signed(MIN_WINDOW).unwrap_or(start);
        let mut windows = vec![(minute(start).min(latest_start), end)];
        let (mut all, mut seen) = (Deletions::default(), HashSet::new());
        // Coverage stops at the first window that a running transaction holds back.
        let mut held_back = false;
        while let Some((start, end)) = windows.pop() {
            let call =
                Call::get(&path).param("start", &text(start)).param("end", &text(end)).metered();
            match self.send_json::<Deletions>(call).await {
                Ok(part) => {
                    all.deleted_records.extend(
                        part.deleted_records.into_iter().filter(|row| seen.insert(row.id.clone())),
                    );
                    all.earliest_date_available =
                        all.earliest_date_available.max(part.earliest_date_available);
                    if !held_back {
                        all.latest_date_covered = part.latest_date_covered;
                        held_back =
                            part.latest_date_covered.is_none_or(|covered| covered < minute(end));
                    }
                }
                Err(error)
                    if error.code() == Some("EXCEEDED_ID_LIMIT")
                        && end - start >= MIN_WINDOW * 2 =>
                {
                    let middle = minute(start + (end - start) / 2);
                    windows.extend([(middle, end), (start, middle)]);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(all)
    }
}
