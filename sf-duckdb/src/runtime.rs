//! The one Tokio runtime that serves every database in the process.

use std::sync::Mutex;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

use crate::error::{Error, Result};
use crate::session::lock;

/// How long one of DuckDB's threads waits before it looks for an interrupt.
pub const PATIENCE: Duration = Duration::from_millis(50);

pub fn runtime() -> Result<&'static Runtime> {
    // A forked child, as of Python's `multiprocessing`, inherits the runtime but not its threads.
    static STARTED: Mutex<Option<(u32, &Runtime)>> = Mutex::new(None);
    let mut started = lock(&STARTED);
    let process = std::process::id();
    if let Some((_, runtime)) = started.filter(|(owner, _)| *owner == process) {
        return Ok(runtime);
    }
    let runtime = (Builder::new_multi_thread().thread_name("salesforce").enable_all().build())
        .map_err(|error| Error::io(format!("starting the extension's threads: {error}")))?;
    Ok(started.insert((process, Box::leak(Box::new(runtime)))).1)
}
