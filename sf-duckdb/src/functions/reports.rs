//! Saved reports.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray};
use arrow_schema::DataType::{self, Boolean, Float64, Int64, Utf8};
use arrow_schema::{Field, Fields, Schema, SchemaRef};
use serde_json::json;
use sf_scan::report::{MAX_REPORT_ROWS, Report, ReportOptions, ReportRows, Translation};

use crate::error::Result;
use crate::function::{Arguments, CATALOG, Function, Kind, Parameter};
use crate::reader::Rows;
use crate::session::Session;
use crate::source::{Row, Source, text_list};

const REPORT_ID: Parameter = ("report_id", Kind::Text);

/// They follow the report's own columns. Selecting the first accepts a result that was cut.
const STATUS_COLUMNS: [(&str, DataType); 4] = [
    ("__sf_report_truncated", Boolean),
    ("__sf_report_all_data", Boolean),
    ("__sf_report_max_rows", Int64),
    ("__sf_report_guidance", Utf8),
];

pub const REPORTS: Function = Function {
    name: "salesforce_reports",
    description: "Every saved report that the user can see.",
    example: "SELECT Id, Name, Format FROM salesforce_reports('sf')",
    required: &[CATALOG],
    optional: &[],
    named: &[],
    bind: |session, arguments| {
        let org = session.org(arguments.text("catalog")?)?;
        let columns =
            ["Id", "Name", "DeveloperName", "FolderName", "Format"].map(|name| (name, Utf8));
        Ok(Source::listing(&columns, move |session| {
            let reports = session.block_on(Report::list(org.client()))?;
            Ok(reports
                .iter()
                .map(|it| json!([it.id, it.name, it.developer_name, it.folder_name, it.format]))
                .collect())
        }))
    },
};

pub const REPORT: Function = Function {
    name: "salesforce_report",
    description: "Runs a tabular, summary or matrix report. A result that Salesforce cut at 2000 \
                  rows is an error, unless the query selects __sf_report_truncated or \
                  allow_truncated is true.",
    example: "SELECT * FROM salesforce_report('sf', '00O000000000001EAA', typed := true)",
    required: &[CATALOG, REPORT_ID],
    optional: &[],
    named: &[("typed", Kind::Boolean), ("allow_truncated", Kind::Boolean)],
    bind: report,
};

pub const REPORT_SOQL: Function = Function {
    name: "salesforce_report_soql",
    description: "The SOQL that gives a tabular report's rows, or what keeps it from being \
                  translated.",
    example: "SELECT soql, caveats FROM salesforce_report_soql('sf', '00O000000000001EAA')",
    required: &[CATALOG, REPORT_ID],
    optional: &[],
    named: &[],
    bind: report_soql,
};

fn report(session: &Session, arguments: &Arguments) -> Result<Source> {
    let org = session.org(arguments.text("catalog")?)?;
    let options = ReportOptions {
        typed: arguments.parsed("typed")?.unwrap_or(false),
        allow_truncated: arguments.parsed("allow_truncated")?.unwrap_or(false),
        schema: org.settings().read.schema.clone(),
    };
    let report =
        Arc::new(session.block_on(Report::describe(org.client(), arguments.text("report_id")?))?);
    let own = report.schema(&options)?;
    let status = STATUS_COLUMNS.map(|(name, kind)| Arc::new(Field::new(name, kind, true)));
    let schema =
        Arc::new(Schema::new(own.fields().iter().cloned().chain(status).collect::<Fields>()));
    Ok(Source::new(schema.clone(), move |_, selected| {
        let allow_truncated = options.allow_truncated || selected.contains(&own.fields().len());
        let options = ReportOptions { allow_truncated, ..options.clone() };
        let (org, report, schema) = (org.clone(), report.clone(), schema.clone());
        Ok(Rows::once(
            async move { with_status(schema, report.run(org.client(), &options).await?) },
        ))
    }))
}

fn with_status(schema: SchemaRef, result: ReportRows) -> Result<RecordBatch> {
    let rows = result.batch.num_rows();
    let guidance = match result.truncated {
        true => {
            "Salesforce cut this report at 2000 rows; narrow it, or read its object (see \
             salesforce_report_soql)"
        }
        false => "complete; a report gives at most 2000 rows",
    };
    let status: [ArrayRef; 4] = [
        Arc::new(BooleanArray::from(vec![result.truncated; rows])),
        Arc::new(BooleanArray::from(vec![result.all_data; rows])),
        Arc::new(Int64Array::from_value(MAX_REPORT_ROWS as i64, rows)),
        Arc::new(StringArray::from(vec![guidance; rows])),
    ];
    Ok(RecordBatch::try_new(schema, [result.batch.columns(), &status].concat())?)
}

fn report_soql(session: &Session, arguments: &Arguments) -> Result<Source> {
    let org = session.org(arguments.text("catalog")?)?;
    let id = arguments.text("report_id")?.to_owned();
    let filter = ["field", "op", "value"].map(|name| Arc::new(Field::new(name, Utf8, true)));
    let columns = [
        ("report_id", Utf8),
        ("report_name", Utf8),
        ("report_type", Utf8),
        ("base_object", Utf8),
        ("columns", text_list()),
        ("filters", DataType::new_list(DataType::Struct(filter.into()), true)),
        ("soql", Utf8),
        ("translatable", Boolean),
        ("caveats", Utf8),
        ("base_object_resolved_by", Utf8),
        ("translation_status", Utf8),
        ("blocked_by", Utf8),
        ("unresolved_columns", text_list()),
        ("unresolved_filters", text_list()),
        ("confidence", Float64),
    ];
    Ok(Source::listing(&columns, move |session| {
        let report = session.block_on(Report::describe(org.client(), &id))?;
        Ok(vec![translation_row(&report, &session.block_on(report.translate(org.metadata()))?)])
    }))
}

fn translation_row(report: &Report, translation: &Translation) -> Row {
    let filters: Vec<_> =
        report.filters().iter().map(|it| json!([it.column, it.operator, it.value])).collect();
    let (base, is_full) = (translation.base.as_ref(), translation.soql.is_some());
    json!([
        report.id(),
        report.name(),
        report.report_type(),
        base.map(|(object, _)| object),
        report.columns(),
        filters,
        translation.soql,
        is_full,
        translation.caveats.join("; "),
        base.map_or("unresolved", |(_, source)| source.as_str()),
        if is_full { "full" } else { "none" },
        translation.blocked_by.map_or("none", |blocker| blocker.as_str()),
        translation.unresolved_columns,
        translation.unresolved_filters,
        f64::from(u8::from(is_full)),
    ])
}
