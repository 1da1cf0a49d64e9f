use std::time::Duration;

use chrono::{DateTime, Utc};
use sf_soql::Predicate;

const DAY: Duration = Duration::from_secs(24 * 3600);

/// What a sync copies, and how. Field names may be in any letter case.
#[derive(Debug, Clone, PartialEq)]
pub struct SyncOptions {
    /// The fields to copy, which may be parents' fields such as `Account.Name`. The Id and the
    /// cursor are always copied. `None` means every field but files.
    pub columns: Option<Vec<String>>,
    /// Keeps the rows for which this is true, with SQL's meaning.
    pub filter: Option<Predicate>,
    /// Keeps the rows that match this SOQL condition.
    pub raw_filter: Option<String>,
    /// The datetime field that moves when a row changes, in place of the usual one.
    pub cursor: Option<String>,
    /// Leaves out rows whose cursor is earlier. An object without a cursor is copied whole.
    pub start: Option<DateTime<Utc>>,
    /// For an object that demands a filter: the lookup field through whose parents it is read.
    pub through: Option<String>,
    /// How far each run reaches back behind the previous one, for transactions that commit late.
    pub overlap: Duration,
    /// How often the copy's Ids are compared with the org's. With `None` that happens only on
    /// request, and when the delete log has a gap.
    pub compare_every: Option<Duration>,
    /// How often formula columns are read again. With `None`, only on request.
    pub refresh_every: Option<Duration>,
    /// More columns that change without moving the cursor, to be refreshed with the formulas.
    pub refresh_columns: Vec<String>,
    /// Reads every row again in this run.
    pub full: bool,
    /// Compares Ids in this run.
    pub compare: bool,
    /// Refreshes formula columns in this run.
    pub refresh: bool,
    /// Lets over a tenth of a copy of 100 rows or more go without a record of their deletion.
    pub allow_mass_delete: bool,
    /// About how many rows a window of a large read holds. A checkpoint follows each.
    pub window_rows: u64,
    /// How many windows are read at once.
    pub parallel_windows: usize,
}

impl Default for SyncOptions {
    fn default() -> Self {
        Self {
            columns: None,
            filter: None,
            raw_filter: None,
            cursor: None,
            start: None,
            through: None,
            overlap: Duration::from_secs(600),
            compare_every: Some(7 * DAY),
            refresh_every: Some(DAY),
            refresh_columns: Vec::new(),
            full: false,
            compare: false,
            refresh: false,
            allow_mass_delete: false,
            window_rows: 250_000,
            parallel_windows: 4,
        }
    }
}

impl SyncOptions {
    pub(crate) fn is_filtered(&self) -> bool {
        self.filter.is_some() || self.raw_filter.is_some()
    }
}
