//! The Ids of deleted rows.

use std::str::FromStr;

use arrow_array::cast::AsArray;
use chrono::{DateTime, DurationRound, TimeDelta, Utc};
use futures::TryStreamExt;
use sf_metadata::{Describe, Metadata};
use sf_soql::col;

use crate::{Error, ReadOptions, Result, Scan};

/// How long the recycle bin and the log of deletions keep a row.
const RETENTION: TimeDelta = TimeDelta::days(15);
const DEFAULT_WINDOW: TimeDelta = TimeDelta::minutes(15);

/// Where deletions are read from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeletedSource {
    /// The log of deletions, which also has rows that bypassed or left the recycle bin.
    GetDeleted,
    /// The recycle bin.
    QueryAll,
}

impl DeletedSource {
    /// `getDeleted` or `queryAll`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::GetDeleted => "getDeleted",
            Self::QueryAll => "queryAll",
        }
    }
}

impl FromStr for DeletedSource {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        ([Self::GetDeleted, Self::QueryAll].into_iter())
            .find(|source| source.as_str().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| Error::Invalid("expected getDeleted or queryAll".into()))
    }
}

/// Asks for the rows deleted in a window of time, both ends included.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct DeletedQuery {
    /// The start. By default, 15 minutes before the end.
    pub since: Option<DateTime<Utc>>,
    /// The end. By default, now by Salesforce's clock.
    pub until: Option<DateTime<Utc>>,
    /// By default the log is used, or the recycle bin where the log cannot serve, and a start older
    /// than Salesforce keeps is an error. A named source gives whatever it still has.
    pub source: Option<DeletedSource>,
}

/// The answer to a [`DeletedQuery`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeletedIds {
    /// Where the rows came from.
    pub source: DeletedSource,
    /// Each Id once, with the time of its deletion if the log gave it.
    pub rows: Vec<(String, Option<DateTime<Utc>>)>,
    /// From the log: the answer is complete up to here, so start the next window from it.
    pub latest_date_covered: Option<DateTime<Utc>>,
}

impl DeletedQuery {
    /// Checks what can be checked without a call.
    pub fn check(&self) -> Result<()> {
        match (self.since, self.until) {
            (Some(since), Some(until)) if since >= until => {
                Err(Error::Invalid("since must be before until".into()))
            }
            _ => Ok(()),
        }
    }

    /// Lists the deleted rows of `object`. `options` apply to a read of the recycle bin.
    pub async fn run(
        &self,
        metadata: &Metadata,
        object: &str,
        options: ReadOptions,
    ) -> Result<DeletedIds> {
        self.check()?;
        let describe = metadata.describe(object).await?;
        let now = metadata.client().fetch_server_time().await?;
        // Salesforce's clock is read in whole seconds.
        let until = self.until.unwrap_or(now + TimeDelta::seconds(1));
        let since = self.since.or(until.checked_sub_signed(DEFAULT_WINDOW)).unwrap_or(until);
        Self { since: Some(since), until: Some(until), ..*self }.check()?;
        let window = Window { metadata, object: &describe, since, until, now };
        match self.source {
            Some(DeletedSource::GetDeleted) => return Ok(window.log().await?.0),
            Some(DeletedSource::QueryAll) => return window.bin(options).await,
            None => {}
        }
        if since < now - RETENTION {
            return Err(Error::Invalid(format!(
                "Salesforce keeps deletions for {} days, so those since {since} cannot all be listed; \
                 compare the Ids with a full read, or name a source to take what is left",
                RETENTION.num_days()
            )));
        }
        if describe.replicateable {
            match window.log().await {
                Ok((found, earliest)) if earliest.is_none_or(|earliest| earliest <= since) => {
                    return Ok(found);
                }
                Err(error) if !error.is_refusal() => return Err(error),
                _ => {}
            }
        }
        window.bin(options).await
    }
}

struct Window<'a> {
    metadata: &'a Metadata,
    object: &'a Describe,
    since: DateTime<Utc>,
    until: DateTime<Utc>,
    now: DateTime<Utc>,
}

impl Window<'_> {
    /// The log's rows, and the time before which it has been purged.
    async fn log(&self) -> Result<(DeletedIds, Option<DateTime<Utc>>)> {
        // Salesforce drops the seconds, which would cut off the last minute.
        let end = self.until.min(self.now);
        let end = end.duration_round_up(TimeDelta::minutes(1)).unwrap_or(end);
        let log = self.metadata.client().deleted(&self.object.name, self.since, end).await?;
        // Asked for one history object, Salesforce lists the deletions of others too.
        let prefix = self.object.key_prefix.as_deref().unwrap_or_default();
        let rows = (log.deleted_records.into_iter())
            .filter(|row| {
                row.id.starts_with(prefix) && (self.since..=self.until).contains(&row.deleted_date)
            })
            .map(|row| (row.id, Some(row.deleted_date)))
            .collect();
        let latest_date_covered =
            log.latest_date_covered.map(|covered| covered.min(self.until).min(self.now));
        Ok((
            DeletedIds { source: DeletedSource::GetDeleted, rows, latest_date_covered },
            log.earliest_date_available,
        ))
    }

    async fn bin(&self, options: ReadOptions) -> Result<DeletedIds> {
        let has = |name: &&str| self.object.field(name).is_some();
        let Some(stamp) = ["SystemModstamp", "LastModifiedDate"]
            .into_iter()
            .find(has)
            .filter(|_| has(&"IsDeleted"))
        else {
            let name = &self.object.name;
            return Err(Error::Invalid(format!(
                "the deleted rows of {name} in this window cannot be listed, as it has no recycle bin; compare the Ids with a full read"
            )));
        };
        let scan = Scan::new(self.metadata, &self.object.name)
            .options(options)
            .include_deleted(true)
            .columns(["Id"]);
        let scan = scan
            .filter(col("IsDeleted").eq(true))
            .filter(col(stamp).ge(self.since))
            .filter(col(stamp).le(self.until));
        let (mut batches, mut rows) = (scan.stream().await?, Vec::new());
        while let Some(batch) = batches.try_next().await? {
            rows.extend(
                batch.column(0).as_string::<i32>().iter().flatten().map(|id| (id.to_owned(), None)),
            );
        }
        Ok(DeletedIds { source: DeletedSource::QueryAll, rows, latest_date_covered: None })
    }
}
