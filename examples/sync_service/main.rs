//! Keeps a Parquet file of each object up to date, with a state file beside it. It may be killed at
//! any moment.
//!
//! ```text
//! cargo run --release --example sync_service                             # a demo org on loopback
//! cargo run --release --example sync_service -- copy 300 Account Contact # the org that SF_* names
//! ```
//!
//! The number is the seconds between runs. With 0 it runs once.

mod table;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures::TryStreamExt;
use salesforce_arrow::Org;
use salesforce_arrow::sync::{Event, Events, State, Summary};
use serde_json::json;
use sf_emulator::Emulator;

use crate::table::Table;

const USAGE: &str = "usage: sync_service [<folder> <seconds between runs> <Object>...]";

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (folder, seconds, objects) = match arguments.as_slice() {
        [] => return demo().await,
        [folder, seconds, objects @ ..] if !objects.is_empty() => (folder, seconds, objects),
        _ => bail!(USAGE),
    };
    let pause = Duration::from_secs(seconds.parse().context(USAGE)?);
    let org = Org::from_env()?;
    let serve = async {
        loop {
            let failures = sync_each(&org, Path::new(folder), objects).await;
            if pause.is_zero() {
                ensure!(failures == 0, "{failures} of {} objects failed", objects.len());
                return Ok(());
            }
            tokio::time::sleep(pause).await;
        }
    };
    let outcome = tokio::select! {
        outcome = serve => outcome,
        stopped = tokio::signal::ctrl_c() => Ok(stopped?),
    };
    // A run that was cut short is still aborting its Bulk jobs.
    org.client().settle().await;
    outcome
}

async fn demo() -> Result<()> {
    let (emulator, folder) = (Emulator::start()?, tempfile::tempdir()?);
    let org = Org::builder().options(emulator.options()).build()?;
    let sync = async || sync_each(&org, folder.path(), &["Account".into()]).await;
    let mut failures = sync().await;
    let id = emulator.insert("Account", json!({"Name": "Short-lived"}))?;
    failures += sync().await;
    emulator.delete(&id)?;
    failures += sync().await;
    ensure!(failures == 0, "the demo failed");
    Ok(())
}

/// Returns how many objects failed. One failure does not stop the others.
async fn sync_each(org: &Org, folder: &Path, objects: &[String]) -> usize {
    let mut failures = 0;
    for object in objects {
        match sync(org, folder, object).await {
            Ok((Summary { upserted, calls, .. }, rows)) => {
                println!("{object}: {rows} rows, {upserted} of them read, {calls} API calls")
            }
            Err(error) => {
                eprintln!("{object}: {error}");
                failures += 1;
            }
        }
    }
    failures
}

async fn sync(org: &Org, folder: &Path, object: &str) -> Result<(Summary, usize)> {
    let name = salesforce_arrow::soql::Name::parse(object)?;
    fs::create_dir_all(folder)?;
    let stem = folder.join(name.as_str());
    let lock = File::create(stem.with_extension("lock"))?;
    lock.try_lock().context("another process is syncing it into this folder")?;
    let mut copy = Files::open(&stem)?;
    let mut events = org.sync(object).resume(copy.state.take()).run();
    copy.follow(&mut events).await?;
    Ok((events.summary(), copy.table.len()))
}

struct Files {
    table_path: PathBuf,
    state_path: PathBuf,
    table: Table,
    state: Option<State>,
}

impl Files {
    fn open(stem: &Path) -> Result<Self> {
        let (table_path, state_path) =
            (stem.with_extension("parquet"), stem.with_extension("state.json"));
        let (mut table, mut state) = (Table::default(), None);
        // Without its table a state means nothing, and the object is loaded again.
        if table_path.exists() {
            table = Table::read(File::open(&table_path)?)?;
            if state_path.exists() {
                state = Some(serde_json::from_slice(&fs::read(&state_path)?)?);
            }
            ensure!(
                state.is_some() || table.len() == 0,
                "{} has no state file; move it away",
                table_path.display()
            );
        } else if state_path.exists() {
            fs::remove_file(&state_path)?;
        }
        Ok(Self { table_path, state_path, table, state })
    }

    async fn follow(&mut self, events: &mut Events) -> Result<()> {
        let Self { table, table_path, state_path, .. } = self;
        while let Some(event) = events.try_next().await? {
            match event {
                Event::Begin(begin) => table.reshape(&begin)?,
                Event::Upsert { rows, .. } => table.put(rows, true),
                Event::Update(rows) => table.put(rows, false),
                Event::Delete(ids) => ids.iter().for_each(|id| table.remove(id.as_str())),
                Event::Clear => table.clear(),
                Event::Inventory(mut inventory) => {
                    table.batches().try_for_each(|rows| anyhow::Ok(inventory.add(&rows?)?))?;
                    inventory.finish();
                }
                // Rows first: after a kill between the two, their events merely come again.
                Event::Checkpoint(state) => {
                    if table.is_changed() {
                        replace(table_path, |file| table.write(file))?;
                    }
                    replace(state_path, |file| Ok(serde_json::to_writer(file, &state)?))?;
                }
            }
        }
        Ok(())
    }
}

/// Readers, and a later run, see the old file or the new one and never a part.
fn replace(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let partial = path.with_extension("partial");
    let file = File::create(&partial)?;
    write(&file)?;
    file.sync_all()?;
    fs::rename(partial, path)?;
    // Or a power cut could keep the new state and lose the new rows.
    #[cfg(unix)]
    File::open(std::path::absolute(path)?.with_file_name(""))?.sync_all()?;
    Ok(())
}
