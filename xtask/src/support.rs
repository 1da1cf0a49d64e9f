//! Folders and child processes.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

/// The checkout.
pub fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

pub fn target_dir() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// A folder in the user's cache, which outlives checkouts. Only one process holds it at a time.
pub struct CacheFolder {
    pub path: PathBuf,
    _lock: File,
}

impl CacheFolder {
    /// Opens the folder for this name and for everything that its content depends on.
    pub fn open(name: &str, depends_on: &str) -> Result<Self> {
        let digest = Sha256::digest(depends_on);
        let key: String = digest.iter().take(4).map(|byte| format!("{byte:02x}")).collect();
        let cache = dirs::cache_dir().context("this user has no cache folder")?;
        let path = cache.join("salesforce-arrow").join(format!("{name}-{key}"));
        fs::create_dir_all(&path).with_context(|| format!("creating {}", path.display()))?;
        let lock = File::create(path.join("lock"))?;
        if lock.try_lock().is_err() {
            eprintln!("Waiting for another process that is using {}", path.display());
            lock.lock()?;
        }
        Ok(Self { path, _lock: lock })
    }
}

/// Cargo, in the checkout.
pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // Some build scripts watch the variables that `cargo run` sets, and would run again.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command.current_dir(root());
    command
}

pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("starting {program}"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(())
}

/// Runs a command and gives what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("starting {program}"))?;
    ensure!(output.status.success(), "{program} failed ({})", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
