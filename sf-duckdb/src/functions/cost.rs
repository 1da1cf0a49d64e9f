//! `salesforce_query_cost`.

use arrow_schema::DataType::{Boolean, Int64, Utf8};
use serde_json::json;
use sf_scan::{Progress, Pushdown, Transport};

use super::last::{one_row, soql};
use crate::function::Function;
use crate::scan::last::LastScan;
use crate::source::Row;

pub const QUERY_COST: Function = Function {
    name: "salesforce_query_cost",
    description: "What this connection's last scan pushed and what it cost. After a query with \
                  LIMIT 0, what it would push.",
    example: "SELECT soql, residual_filters, guidance FROM salesforce_query_cost()",
    required: &[],
    optional: &[],
    named: &[],
    bind: |_, _| {
        let columns = [
            ("object", Utf8),
            ("soql", Utf8),
            ("transport", Utf8),
            ("est_rows", Int64),
            ("transport_reason", Utf8),
            ("projected_fields", Int64),
            ("total_fields", Int64),
            ("pushed_filters", Int64),
            ("residual_filters", Int64),
            ("where_pushed", Utf8),
            ("pages_fetched", Int64),
            ("rows_emitted", Int64),
            ("bulk", Boolean),
            ("count_pushdown", Boolean),
            ("bulk_chunks", Int64),
            ("query_mode", Utf8),
            ("quota_remaining", Int64),
            ("quota_allowed", Boolean),
            ("guidance", Utf8),
            ("bulk_polls", Int64),
        ];
        one_row(&columns, vec![Row::Null; columns.len()].into(), row)
    },
};

fn row(last: &LastScan, scan: &Progress) -> Row {
    let (plan, options) = (&scan.explain, &last.options);
    let exact = plan.filters.iter().filter(|filter| filter.pushdown == Pushdown::Exact).count();
    let is_bulk = scan.transport == Transport::Bulk;
    let quota = scan.quota.as_ref().filter(|verdict| verdict.remaining.is_some());
    json!([
        plan.object,
        soql(scan),
        scan.transport,
        scan.expected_rows,
        scan.transport_reason,
        plan.fields.len(),
        plan.total_fields,
        exact,
        plan.filters.len() - exact,
        plan.condition,
        scan.pages,
        scan.rows_emitted,
        is_bulk,
        last.counts_rows() && plan.aggregate == Some(Pushdown::Exact),
        scan.jobs.len().max(1),
        if options.include_deleted { "queryAll" } else { "query" },
        quota.and_then(|verdict| verdict.remaining),
        quota.map(|verdict| verdict.allowed),
        guidance(scan),
        is_bulk.then_some(scan.polls),
    ])
}

fn guidance(scan: &Progress) -> String {
    let filters = &scan.explain.filters;
    let filtering = if filters.is_empty() {
        "no filter: a full remote scan"
    } else if filters.iter().all(|filter| filter.pushdown == Pushdown::Exact) {
        "filtering is server-side"
    } else if filters.iter().any(|filter| filter.pushdown.is_sent()) {
        "filtering is server-side in part; salesforce_query_explain() says what is checked locally"
    } else {
        "filtering follows a full remote scan; salesforce_query_explain() says why"
    };
    let mut notes = vec![filtering.to_owned(), format!("API calls: {}", scan.calls)];
    notes.extend((!scan.jobs.is_empty()).then(|| format!("Bulk jobs: {}", scan.jobs.join(", "))));
    notes.extend(scan.notes.iter().map(|note| (*note).to_owned()));
    notes.join("; ")
}
