//! Loads a CSV or Parquet file into one object, and saves the rows that were not written.
//!
//! ```text
//! cargo run --release --example load -- Contact contacts.csv operation=upsert external_id=Key__c
//! ```
//!
//! The org is the one that the `SF_*` variables name. Any option of a write can follow as
//! `name=value`; `on_error` starts as `skip`. Rows that were not written go to
//! `contacts.refused.csv`, with the reason beside each. Mend that file and load it in turn.
//!
//! `dates=dmy|mdy` and `decimal=point|comma` say how to read a CSV file that does not show it.

mod csv_file;
mod notation;
mod source;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use salesforce_arrow::sink::{CancellationToken, Outcome, Report};
use salesforce_arrow::{Operation, Org};
use tempfile::NamedTempFile;

use notation::Notation;
use source::Source;

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [object, path, options @ ..] = arguments.as_slice() else {
        bail!("usage: load <Object> <CSV or Parquet file> operation=... [option=value ...]");
    };
    let org = Org::builder().env().allow_writes(true).build()?;
    let mut sink = org.sink(object).option("on_error", "skip")?;
    let mut notation = Notation::default();
    for option in options {
        let (name, value) = option.split_once('=').context("options look like name=value")?;
        if !notation.set(name, value)? {
            sink = sink.option(name, value)?;
        }
    }
    let operation = sink.check()?;

    let (bar, cancel) = (ProgressBar::no_length(), CancellationToken::new());
    let (shown, above) = (bar.clone(), bar.clone());
    let sink = sink
        .cancel_on(cancel.clone())
        .on_job(move |job| above.suspend(|| eprintln!("Bulk job {}", job.id)))
        .on_progress(move |progress| {
            shown.set_length(progress.read);
            shown.set_position(progress.done);
        });

    // The whole file is read first, so that a fault on its last line leaves nothing half loaded.
    let path = Path::new(path);
    let reading = || format!("cannot read {}; nothing was written", path.display());
    let describe = org.metadata().describe(object).await?;
    let source = Source::open(path, &describe, notation).with_context(reading)?;
    if operation == Operation::Insert {
        source.check_safe_to_insert().with_context(reading)?;
    }
    let mut staged = sink.stage(source.schema()).await?;
    for batch in source.batches().with_context(reading)? {
        staged.push(batch.with_context(reading)?)?;
    }
    let leftovers = NamedTempFile::new_in(std::path::absolute(path)?.with_file_name(""))
        .context("cannot create a file beside the input; nothing was written")?;

    tokio::spawn(async move { tokio::signal::ctrl_c().await.map(|()| cancel.cancel()) });
    let ended = staged.send().await;
    bar.finish_and_clear();
    let report = match &ended {
        Ok(report) => Some(report),
        Err(error) => error.report(),
    };
    let mut left = 0;
    if let Some(report) = report {
        println!("{report}");
        left = report.rows - if report.dry_run { report.not_sent } else { report.written };
        if left > 0 {
            let target = unused_name(path, source.extension());
            source.save(report, |outcome| is_left(report, outcome), leftovers.as_file())?;
            leftovers.persist(&target)?;
            println!("the {left} rows that need attention are in {}", target.display());
        }
    }
    ended?;
    Ok(if left == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// An earlier file may hold the user's mending, or the only record of unknown rows.
fn unused_name(input: &Path, extension: &str) -> PathBuf {
    let (mut name, mut number) = (input.with_extension(format!("refused.{extension}")), 1);
    while name.exists() {
        number += 1;
        name = input.with_extension(format!("refused-{number}.{extension}"));
    }
    name
}

fn is_left(report: &Report, outcome: &Outcome) -> bool {
    match outcome {
        Outcome::Written { .. } => false,
        Outcome::NotSent => !report.dry_run,
        Outcome::Refused(_) | Outcome::Unknown(_) => true,
    }
}
