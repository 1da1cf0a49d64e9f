//! `salesforce_query_explain`.

use std::collections::BTreeSet;

use arrow_schema::DataType::{Boolean, Utf8};
use serde_json::json;
use sf_scan::{Explain, Pushdown};
use sf_soql::Reason;

use crate::error::{Class, Result};
use crate::function::Function;
use crate::scan::last::LastScan;
use crate::session::Session;
use crate::source::{Row, Source, text_list};

pub const QUERY_EXPLAIN: Function = Function {
    name: "salesforce_query_explain",
    description: "One row for each field, filter and step of this connection's last scan, with \
                  the reason for whatever was not pushed.",
    example: "SELECT field_name, role, reason, guidance FROM salesforce_query_explain()",
    required: &[],
    optional: &[],
    named: &[],
    bind: |_, _| {
        let columns = [
            ("object_name", Utf8),
            ("field_name", Utf8),
            ("role", Utf8),
            ("resolved", Boolean),
            ("filterable", Boolean),
            ("sortable", Boolean),
            ("relationship_name", Utf8),
            ("reference_to", text_list()),
            ("pushed", Boolean),
            ("residual", Boolean),
            ("reason", Utf8),
            ("guidance", Utf8),
        ];
        Ok(Source::listing(&columns, rows))
    },
};

struct Step {
    role: &'static str,
    field: Option<String>,
    pushed: bool,
    residual: bool,
    reason: String,
    guidance: String,
}

impl Step {
    fn sent(role: &'static str, field: Option<&str>, reason: &str, guidance: &str) -> Self {
        let (field, reason, guidance) = (field.map(Into::into), reason.into(), guidance.into());
        Self { role, field, pushed: true, residual: false, reason, guidance }
    }

    /// A step as a whole, such as the limit, whose reason is `limit_pushdown` or
    /// `limit_not_pushed`.
    fn whole(role: &'static str, pushed: bool, guidance: String) -> Self {
        let reason = format!("{role}_{}", if pushed { "pushdown" } else { "not_pushed" });
        Self { role, field: None, pushed, residual: !pushed, reason, guidance }
    }
}

fn rows(session: &Session) -> Result<Vec<Row>> {
    let Some(last) = session.recall::<LastScan>()? else { return Ok(Vec::new()) };
    let scan = last.stats.get();
    let transport = format!("transport_{}", scan.transport);
    let mut steps = field_steps(&last, &scan.explain);
    steps.extend(whole_steps(&last, &scan.explain));
    steps.push(Step::sent("transport", None, &transport, &scan.transport_reason));
    Ok(steps.into_iter().map(|step| row(session, &last, &scan.explain.object, step)).collect())
}

fn field_steps(last: &LastScan, plan: &Explain) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut parents = BTreeSet::new();
    for field in &plan.fields {
        match field.split_once('.') {
            Some((parent, _)) => _ = parents.insert(parent),
            None => steps.push(Step::sent("projection", Some(field), "projected", "selected")),
        }
    }
    steps.extend(plan.filters.iter().map(|filter| Step {
        role: "filter",
        field: filter.column.as_ref().or(last.filter_fields.get(&filter.filter)).cloned(),
        pushed: filter.pushdown.is_sent(),
        residual: filter.pushdown != Pushdown::Exact,
        reason: filter_reason(filter.pushdown).into(),
        guidance: format!("{}: {}", filter.filter, filter.pushdown),
    }));
    steps.extend(parents.into_iter().map(|parent| {
        let guidance = "only the members that the query uses are fetched";
        Step::sent("relationship", Some(parent), "relationship_traversed", guidance)
    }));
    steps
}

fn filter_reason(pushdown: Pushdown) -> &'static str {
    match pushdown {
        Pushdown::Exact | Pushdown::Superset(_) => "pushed_to_soql",
        Pushdown::Local(Reason::NotFilterable) => "not_filterable",
        Pushdown::Local(Reason::ComplexExpression) => "complex_expression",
        Pushdown::Local(_) => "unsupported_operator",
    }
}

fn whole_steps(last: &LastScan, plan: &Explain) -> Vec<Step> {
    let mut steps = Vec::new();
    let planned = [("order", plan.order), ("limit", plan.limit), ("aggregate", plan.aggregate)];
    for (role, pushdown) in planned {
        let kept = last.kept_by_duckdb.iter().find(|(label, _)| label.eq_ignore_ascii_case(role));
        match (kept, pushdown) {
            (Some((_, why)), _) => steps.push(Step::whole(role, false, why.clone())),
            (None, Some(Pushdown::Exact)) if role == "aggregate" && !last.counts_rows() => {
                steps.extend(last.aggregates.iter().map(|aggregate| {
                    Step::sent(role, aggregate.column(), "aggregate_pushdown", "pushed")
                }));
            }
            (None, Some(pushdown)) if role != "aggregate" => {
                steps.push(Step::whole(role, pushdown.is_sent(), pushdown.to_string()));
            }
            (None, _) => {}
        }
    }
    steps.push(match plan.aggregate.filter(|_| last.counts_rows()) {
        Some(pushdown) => Step::whole("count", pushdown.is_sent(), pushdown.to_string()),
        None => Step { residual: false, ..Step::whole("count", false, "no plain count".into()) },
    });
    steps
}

fn row(session: &Session, last: &LastScan, object: &str, step: Step) -> Row {
    let metadata = &last.metadata;
    let found = step.field.as_ref().map(|name| {
        session.block_on(async {
            let describe = metadata.describe_with(object, &last.options.schema).await?;
            Result::<_>::Ok(match step.role {
                "relationship" => describe.require_parent(name)?.clone(),
                _ => metadata.resolve_in(&describe, &name.parse()?).await?.field,
            })
        })
    });
    let reason = match &found {
        Some(Err(error)) if error.class == Class::Binder => "unresolved_field",
        Some(Err(_)) => "metadata_unavailable",
        _ => &step.reason,
    };
    let field = found.and_then(Result::ok);
    let field = field.as_deref();
    json!([
        object,
        step.field,
        step.role,
        field.is_some(),
        field.map(|field| field.filterable),
        field.map(|field| field.sortable),
        field.and_then(|field| field.relationship_name.as_ref()),
        field.map_or(&[][..], |field| &field.reference_to),
        step.pushed,
        step.residual,
        reason,
        step.guidance,
    ])
}
