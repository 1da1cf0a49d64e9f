//! The emulator as a child process, which ends when this is dropped.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::extension::Profile;

/// What the refresh-token flow needs.
const LOGIN: [&str; 4] = ["SF_LOGIN_URL", "SF_CLIENT_ID", "SF_REFRESH_TOKEN", "SF_TOKEN_FILE"];

pub struct Emulator {
    process: Child,
    /// The environment variables that log in to it.
    pub variables: HashMap<String, String>,
    /// Being killed, it cannot remove its own temporary files.
    _scratch: TempDir,
}

impl Emulator {
    pub fn start(profile: Profile) -> Result<Self> {
        let _scratch = tempfile::tempdir()?;
        let mut command = Command::new(profile.emulator());
        command.env("TMPDIR", _scratch.path());
        // In a group of its own, it outlives a Ctrl-C that is meant for a query.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut this = Self {
            process: command.stdout(Stdio::piped()).spawn()?,
            variables: HashMap::new(),
            _scratch,
        };
        let mut lines = BufReader::new(this.process.stdout.take().context("no output")?).lines();
        while !LOGIN.iter().all(|name| this.variables.contains_key(*name)) {
            if let Some((name, value)) =
                lines.next().context("the emulator did not start")??.split_once('=')
            {
                this.variables.insert(name.to_owned(), value.to_owned());
            }
        }
        Ok(this)
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
