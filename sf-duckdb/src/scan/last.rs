//! The connection's last scan, which the diagnostics describe.

use std::collections::HashMap;

use salesforce_arrow::Org;
use sf_metadata::Metadata;
use sf_scan::{ReadOptions, Stats};
use sf_soql::Aggregate;

pub struct LastScan {
    pub metadata: Metadata,
    pub options: ReadOptions,
    pub stats: Stats,
    pub aggregates: Vec<Aggregate>,
    /// Steps that never reached the planner: the label that EXPLAIN gives each, and the reason.
    pub kept_by_duckdb: Vec<(&'static str, String)>,
    /// The field of each filter that has one, by the filter's SQL.
    pub filter_fields: HashMap<String, String>,
}

impl LastScan {
    pub fn new(org: &Org, stats: Stats) -> Self {
        let (metadata, options) = (org.metadata().clone(), org.settings().read.clone());
        Self {
            metadata,
            options,
            stats,
            aggregates: Vec::new(),
            kept_by_duckdb: Vec::new(),
            filter_fields: HashMap::new(),
        }
    }

    /// Whether it needs only the number of rows.
    pub fn counts_rows(&self) -> bool {
        self.stats.get().explain.fields.is_empty()
            && self.aggregates.iter().all(|aggregate| *aggregate == Aggregate::CountAll)
    }
}
