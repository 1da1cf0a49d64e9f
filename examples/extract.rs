//! Reads one object into a Parquet file.
//!
//! ```text
//! cargo run --release --example extract                            # a demo org on loopback
//! cargo run --release --example extract -- Account account.parquet # the org that SF_* names
//! ```

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use futures::TryStreamExt;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use salesforce_arrow::Org;
use sf_emulator::Emulator;
use tempfile::NamedTempFile;

const DEMO_OBJECT: &str = "Mixed__c";
const DEMO_ROWS: u64 = 1_000_000;
/// The writer holds a row group in memory.
const ROW_GROUP_BYTES: usize = 32 << 20;

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (org, object, path, _emulator) = match arguments.as_slice() {
        [] => {
            let emulator = Emulator::builder().mixed_rows(DEMO_ROWS).start()?;
            let org = Org::builder().options(emulator.options()).build()?;
            (org, DEMO_OBJECT, PathBuf::from("demo.parquet"), Some(emulator))
        }
        [object, path] => (Org::from_env()?, object.as_str(), PathBuf::from(path), None),
        _ => bail!("usage: extract [<Object> <file.parquet>]"),
    };

    let started = Instant::now();
    let outcome = tokio::select! {
        rows = extract(&org, object, &path) => rows,
        _ = tokio::signal::ctrl_c() => Err(anyhow::anyhow!("interrupted")),
    };
    let seconds = started.elapsed().as_secs_f64();
    // A read that was cut short is still aborting its Bulk jobs.
    org.client().settle().await;

    let rows = outcome.with_context(|| format!("{} was not written", path.display()))?;
    println!(
        "{} rows of {object} in {seconds:.1} s, written to {}",
        HumanCount(rows),
        path.display()
    );
    println!("{} rows per second", HumanCount((rows as f64 / seconds) as u64));
    println!("{} API calls", org.client().calls());
    Ok(())
}

async fn extract(org: &Org, object: &str, path: &Path) -> Result<u64> {
    let mut batches = org.scan(object).stream().await?;
    let stats = batches.stats();

    // The file gets its name only once it is complete.
    let folder = std::path::absolute(path)?.with_file_name("");
    let file = NamedTempFile::with_suffix_in(".partial", folder)?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = ArrowWriter::try_new(file, batches.schema(), Some(properties))?;

    let style =
        ProgressStyle::with_template("{spinner} {wide_bar} {human_pos}/{human_len} rows {msg}")?;
    let bar = ProgressBar::no_length().with_style(style);
    bar.enable_steady_tick(Duration::from_millis(100));
    while let Some(batch) = batches.try_next().await? {
        writer.write(&batch)?;
        if writer.in_progress_size() > ROW_GROUP_BYTES {
            writer.flush()?;
        }
        let progress = stats.get();
        bar.set_length(progress.expected_rows.unwrap_or(progress.rows_emitted));
        bar.set_position(progress.rows_emitted);
        bar.set_message(format!("over {}", progress.transport));
    }
    bar.finish_and_clear();

    let file = writer.into_inner()?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(stats.get().rows_emitted)
}
