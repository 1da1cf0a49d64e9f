//! The one Tokio runtime that serves every database in the process.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

use crate::error::{Error, Result};

/// How long one of DuckDB's threads waits before it looks for an interrupt.
pub const PATIENCE: Duration = Duration::from_millis(50);

pub fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
        Builder::new_multi_thread().thread_name("salesforce").enable_all().build()
    });
    RUNTIME
        .as_ref()
        .map_err(|error| Error::io(format!("starting the extension's threads: {error}")))
}
