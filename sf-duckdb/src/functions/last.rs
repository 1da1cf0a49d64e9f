//! Single facts about the connection's last scan.

use arrow_schema::DataType::{self, Boolean, Int64, Utf8};
use serde_json::json;
use sf_scan::Progress;

use crate::error::Result;
use crate::function::Function;
use crate::scan::last::LastScan;
use crate::source::{Row, Source};

pub const LAST_SOQL: Function = Function {
    name: "salesforce_last_soql",
    description: "The SOQL of this connection's last scan.",
    example: "SELECT soql FROM salesforce_last_soql()",
    required: &[],
    optional: &[],
    named: &[],
    bind: |_, _| one_row(&[("soql", Utf8)], json!([""]), |_, scan| json!([soql(scan)])),
};

pub const LAST_TRANSPORT: Function = Function {
    name: "salesforce_last_transport",
    description: "Whether this connection's last scan used REST or Bulk, and why.",
    example: "SELECT transport, reason FROM salesforce_last_transport()",
    bind: |_, _| {
        let columns = [("transport", Utf8), ("est_rows", Int64), ("reason", Utf8)];
        one_row(&columns, json!(["", null, ""]), |_, scan| {
            json!([scan.transport, scan.expected_rows, scan.transport_reason])
        })
    },
    ..LAST_SOQL
};

pub const LAST_SCAN_PAGES: Function = Function {
    name: "salesforce_last_scan_pages",
    description: "How many pages this connection's last scan fetched.",
    example: "SELECT pages FROM salesforce_last_scan_pages()",
    bind: |_, _| one_row(&[("pages", Int64)], json!([0]), |_, scan| json!([scan.pages])),
    ..LAST_SOQL
};

pub const LAST_QUOTA: Function = Function {
    name: "salesforce_last_quota",
    description: "The quota governor's decision on this connection's last scan.",
    example: "SELECT remaining, allowed, reason FROM salesforce_last_quota()",
    bind: |_, _| {
        let columns = [
            ("limit_name", Utf8),
            ("max", Int64),
            ("remaining", Int64),
            ("threshold", Int64),
            ("allowed", Boolean),
            ("reason", Utf8),
        ];
        let unasked = || json!(["", null, null, null, true, "the governor was not consulted"]);
        one_row(&columns, unasked(), move |_, scan| {
            scan.quota.as_ref().map_or_else(unasked, |it| {
                let limit = it.limit.map_or("", |limit| limit.name());
                json!([limit, it.max, it.remaining, it.threshold, it.allowed, it.reason])
            })
        })
    },
    ..LAST_SOQL
};

/// The latest query sent, or the one planned if none was.
pub fn soql(scan: &Progress) -> &str {
    scan.soql.as_ref().unwrap_or(&scan.explain.soql)
}

pub fn one_row(
    columns: &[(&str, DataType)],
    before_any_scan: Row,
    row: impl Fn(&LastScan, &Progress) -> Row + Send + Sync + 'static,
) -> Result<Source> {
    Ok(Source::listing(columns, move |session| {
        let last = session.recall::<LastScan>()?;
        Ok(vec![last.map_or_else(|| before_any_scan.clone(), |it| row(&it, &it.stats.get()))])
    }))
}
