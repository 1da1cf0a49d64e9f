//! What became of the rows of a write.

use std::sync::Arc;

use arrow_schema::DataType::{Boolean, Int64, Utf8};
use arrow_schema::{Field, Schema};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use sf_sink::{JobRow, Outcomes, Report};

use crate::error::Result;
use crate::function::{Arguments, CATALOG, Function, Kind};
use crate::reader::Rows;
use crate::session::Session;
use crate::source::{Row, Source, schema_of, text_list, to_batch};
use crate::write::{Ended, LastWrites};

const JOB_BATCH_ROWS: usize = 2048;

// The last write is taken at binding, so that a statement can send its failed rows again.
pub const WRITE_RESULTS: Function = Function {
    name: "salesforce_write_results",
    description: "What became of each row of this connection's last write, also after it failed.",
    example: "SELECT * FROM salesforce_write_results('sf') WHERE status <> 'written'",
    required: &[CATALOG],
    optional: &[],
    named: &[],
    bind: |session, arguments| {
        let report = LastWrites::get(session, arguments.text("catalog")?)?.and_then(|it| it.report);
        Ok(Source::new(Outcomes::schema(), move |session, selected| {
            let outcomes = match &report {
                Some(report) if uses(&Outcomes::schema(), selected, &["id", "created"]) => {
                    Some(session.block_on(report.outcomes())?)
                }
                report => report.as_ref().map(Report::outcomes_without_ids),
            };
            Ok(Rows::new(stream::iter(outcomes.into_iter().flat_map(Outcomes::batches))))
        }))
    },
};

pub const LAST_WRITE: Function = Function {
    name: "salesforce_last_write",
    description: "The totals, API and Bulk jobs of this connection's last write or dry run.",
    example: "SELECT written, refused, calls FROM salesforce_last_write('sf')",
    bind: last_write,
    ..WRITE_RESULTS
};

pub const JOB_RESULTS: Function = Function {
    name: "salesforce_job_results",
    description: "Each row of a Bulk write job with its outcome, whichever process started it.",
    example: "SELECT status, sent['Name'] FROM salesforce_job_results('sf', '750xx0000000001AAA')",
    required: &[CATALOG, ("job_id", Kind::Text)],
    bind: job_results,
    ..WRITE_RESULTS
};

/// Ids may cost calls, which only a query that uses them should spend.
fn uses(schema: &Schema, selected: &[usize], names: &[&str]) -> bool {
    names.iter().any(|name| schema.index_of(name).is_ok_and(|index| selected.contains(&index)))
}

fn last_write(session: &Session, arguments: &Arguments) -> Result<Source> {
    let ended = LastWrites::get(session, arguments.text("catalog")?)?;
    let schema = schema_of(&[
        ("object", Utf8),
        ("operation", Utf8),
        ("api", Utf8),
        ("dry_run", Boolean),
        ("input_rows", Int64),
        ("written", Int64),
        ("created", Int64),
        ("refused", Int64),
        ("not_sent", Int64),
        ("unknown", Int64),
        ("cells_cleared", Int64),
        ("calls", Int64),
        ("job_ids", text_list()),
        ("reference_name", Utf8),
        ("error", Utf8),
    ]);
    Ok(Source::new(schema.clone(), move |session, selected| {
        let mut rows = Vec::new();
        if let Some(Ended { report: Some(it), error }) = &ended {
            let created =
                uses(&schema, selected, &["created"]).then(|| session.block_on(it.created()));
            let jobs: Vec<_> = it.jobs.iter().map(|job| &job.id).collect();
            rows.push(json!([
                it.object,
                it.operation.to_string(),
                it.api.to_string(),
                it.dry_run,
                it.rows,
                it.written,
                created.transpose()?,
                it.refused,
                it.not_sent,
                it.unknown,
                it.cells_cleared,
                it.calls,
                jobs,
                it.reference_name,
                error.as_ref().map(|error| &error.message)
            ]));
        }
        Ok(Rows::once(std::future::ready(to_batch(schema.clone(), &rows))))
    }))
}

fn job_results(session: &Session, arguments: &Arguments) -> Result<Source> {
    let org = session.org(arguments.text("catalog")?)?;
    let job_id = arguments.text("job_id")?.to_owned();
    let text = |name, nullable| Field::new(name, Utf8, nullable);
    let sent =
        Field::new_map("sent", "entries", text("key", false), text("value", true), false, true);
    let schema = Arc::new(Schema::new(vec![
        sent,
        text("status", true),
        text("id", true),
        Field::new("created", Boolean, true),
        text("error_code", true),
        text("error_message", true),
        Field::new("error_fields", text_list(), true),
    ]));
    Ok(Source::new(schema.clone(), move |_, _| {
        let (rows, schema) = (org.job_outcomes(&job_id).map_ok(job_row), schema.clone());
        Ok(Rows::new(rows.chunks(JOB_BATCH_ROWS).map(move |rows| {
            to_batch(schema.clone(), &rows.into_iter().collect::<Result<Vec<_>, _>>()?)
        })))
    }))
}

fn job_row(row: JobRow) -> Row {
    let sent: Row = row.columns.iter().cloned().zip(row.values).collect();
    let (outcome, error) = (&row.outcome, row.outcome.error());
    json!([
        sent,
        outcome.status(),
        outcome.id(),
        outcome.created(),
        error.map(|it| &it.code),
        error.map(|it| &it.message),
        error.map(|it| &it.fields)
    ])
}
