//! What a sync remembers between runs.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use arrow_schema::{Field, Schema};
use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use sf_metadata::TYPE_KEY;
use sf_scan::IdRange;
use sf_transport::Client;

use crate::{Error, Result};

const FORMAT_VERSION: u32 = 1;

/// Where a sync stands. Store it with serde. It holds no credentials and no field values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct State {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    org: Origin,
    object: String,
    /// A digest of everything that decides which rows belong in the copy.
    pub(crate) definition: String,
    /// The type of each column that is synced.
    columns: BTreeMap<String, String>,
    /// The same for columns that the copy holds from earlier runs.
    former_columns: BTreeMap<String, String>,
    /// Once the pending passes are done, the copy has every change committed before this.
    pub(crate) as_of: DateTime<Utc>,
    /// The start of the oldest transaction that was running then. `None` if no delete log said.
    pub(crate) covered: Option<DateTime<Utc>>,
    pub(crate) pending: Vec<Pass>,
    /// `None` while a comparison is owed.
    pub(crate) compared_at: Option<DateTime<Utc>>,
    pub(crate) refreshed_at: DateTime<Utc>,
    /// Whether the object may fill more than one window.
    pub(crate) large: bool,
    /// The rows of a copy without a key, against which its replacement is weighed.
    pub(crate) keyless_rows: usize,
}

/// A read that the copy is owed. Every read gives current values, so it may be done at any later
/// time, and more than once.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pass {
    pub work: Work,
    /// The windows still to read. Empty until the pass has been cut.
    pub windows: Vec<IdRange>,
    /// Set once calls have run out, since windows that share them may all end unfinished.
    pub one_at_a_time: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Work {
    AllRows,
    RowsSince(DateTime<Utc>),
    Columns(Vec<String>),
}

/// How the columns of a run differ from those of the previous one.
#[derive(Default)]
pub(crate) struct ColumnChanges {
    pub added: Vec<String>,
    pub vanished: Vec<String>,
    pub retyped: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// The first 15 characters of the org's Id. A bare access token may not tell it.
    id: Option<String>,
    url: String,
}

impl Origin {
    pub async fn of(client: &Client) -> Result<Self> {
        let session = client.login().await?;
        let id = session.org_id().map(|id| id.chars().take(15).collect());
        Ok(Self { id, url: session.instance_url().to_string() })
    }

    /// An org can move to another domain, and a refreshed sandbox is a new org at the same one.
    fn is(&self, other: &Self) -> bool {
        match (&self.id, &other.id) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.url == other.url,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the org {}", self.id.as_ref().unwrap_or(&self.url))
    }
}

impl State {
    /// The object that it belongs to.
    pub fn object(&self) -> &str {
        &self.object
    }

    /// Whether no read is left half done.
    pub fn is_complete(&self) -> bool {
        self.pending.is_empty()
    }

    /// The time, on Salesforce's clock, that the copy is up to date with. `None` part-way through a
    /// read of rows.
    pub fn cursor(&self) -> Option<DateTime<Utc>> {
        self.pending.iter().all(|pass| matches!(pass.work, Work::Columns(_))).then_some(self.as_of)
    }

    /// Whether any run has given this column, in any letter case.
    pub fn has_column(&self, column: &str) -> bool {
        let mut names = self.columns.keys().chain(self.former_columns.keys());
        names.any(|name| name.eq_ignore_ascii_case(column))
    }

    /// Forgets the columns that the copy has lost, so that the next run adds and fills them again.
    pub fn retain_columns(&mut self, is_stored: impl Fn(&str) -> bool) {
        self.columns.retain(|name, _| is_stored(name));
        self.former_columns.retain(|name, _| is_stored(name));
    }

    pub(crate) fn new(org: Origin, object: &str, now: DateTime<Utc>) -> Self {
        Self {
            version: FORMAT_VERSION,
            org,
            object: object.to_owned(),
            definition: String::new(),
            columns: BTreeMap::new(),
            former_columns: BTreeMap::new(),
            as_of: now,
            covered: None,
            pending: Vec::new(),
            compared_at: Some(now),
            refreshed_at: now,
            large: true,
            keyless_rows: 0,
        }
    }

    /// Fails unless the state belongs to this org and object.
    pub(crate) fn claim(&mut self, org: &Origin, object: &str) -> Result<()> {
        let (theirs, ours) = if !self.org.is(org) {
            (self.org.to_string(), org.to_string())
        } else if !self.object.eq_ignore_ascii_case(object) {
            (self.object.clone(), object.to_owned())
        } else {
            self.org = Origin { id: org.id.clone().or(self.org.id.take()), url: org.url.clone() };
            return Ok(());
        };
        Err(Error::ForeignState { theirs, ours })
    }

    pub(crate) fn adopt_columns(&mut self, schema: &Schema) -> ColumnChanges {
        let mut changes = ColumnChanges::default();
        let mut previous = std::mem::take(&mut self.columns);
        for field in schema.fields() {
            let (name, kind) = (field.name().clone(), type_of(field));
            match (take(&mut previous, &name), take(&mut self.former_columns, &name)) {
                (Some((_, old)), _) | (None, Some((_, old))) if old != kind => {
                    changes.retyped.push(name.clone());
                }
                (Some((spelling, _)), _) if spelling == name => {}
                _ => changes.added.push(name.clone()),
            }
            self.columns.insert(name, kind);
        }
        changes.vanished = previous.keys().cloned().collect();
        self.former_columns.extend(previous);
        changes
    }

    pub(crate) fn owe(&mut self, work: Work) {
        self.pending.push(Pass { work, windows: Vec::new(), one_at_a_time: false });
    }

    /// The earliest cursor value that a change not yet in the copy can have.
    pub(crate) fn since(&self, overlap: Duration) -> DateTime<Utc> {
        let overlap = TimeDelta::from_std(overlap).unwrap_or(TimeDelta::MAX);
        let overlapped = self.as_of.checked_sub_signed(overlap).unwrap_or_default();
        let since = self.covered.map_or(overlapped, |covered| covered.min(overlapped));
        // SOQL and the delete log count in whole seconds.
        since.max(DateTime::UNIX_EPOCH).trunc_subsecs(0)
    }
}

/// Names that differ only in letter case are one field to Salesforce, and one column to SQL.
fn take(columns: &mut BTreeMap<String, String>, name: &str) -> Option<(String, String)> {
    let spelling = columns.keys().find(|known| known.eq_ignore_ascii_case(name))?.clone();
    columns.remove_entry(&spelling)
}

/// Both types count, since Salesforce can lose values in a conversion that Arrow does not see.
fn type_of(field: &Field) -> String {
    let salesforce = field.metadata().get(TYPE_KEY).map_or("", String::as_str);
    match field.data_type() {
        arrow_schema::DataType::Decimal128(_, scale) => format!("{salesforce}({scale})"),
        _ => salesforce.to_owned(),
    }
}

fn known_version<'de, D: Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
    match u32::deserialize(from)? {
        FORMAT_VERSION => Ok(FORMAT_VERSION),
        other => Err(D::Error::custom(format!(
            "this sync state has format version {other}, and this release reads version \
             {FORMAT_VERSION}; use the release that wrote it"
        ))),
    }
}
