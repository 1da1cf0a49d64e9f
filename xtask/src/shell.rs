//! The official DuckDB CLI, with the emulator's demo org attached.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

use crate::extension::{self, Profile};
use crate::support::run;
use crate::tools::Tools;

/// The options to log in with, in the order in which the emulator prints their variables.
const LOGIN: [(&str, &str); 3] = [
    ("client_id", "SF_CLIENT_ID"),
    ("refresh_token", "SF_REFRESH_TOKEN"),
    ("token_file", "SF_TOKEN_FILE"),
];

struct Emulator(Child);

impl Drop for Emulator {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn open(profile: Profile, arguments: &[String]) -> Result<()> {
    let extension = extension::build(profile, &["sf-emulator"])?;
    let tools = Tools::install()?;

    // Being killed, the emulator cannot remove its own temporary files.
    let scratch = tempfile::tempdir()?;
    let mut command = Command::new(profile.emulator());
    command.env("TMPDIR", scratch.path());
    // In a group of its own, it outlives a Ctrl-C that is meant for a query.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut emulator = Emulator(command.stdout(Stdio::piped()).spawn()?);
    let mut lines = BufReader::new(emulator.0.stdout.take().context("no output")?).lines();
    let url = lines.next().context("the emulator did not start")??;
    let mut credentials = Vec::new();
    for (option, variable) in LOGIN {
        let prefix = format!("{variable}=");
        let value = lines.find_map(|line| Some(line.ok()?.strip_prefix(&prefix)?.to_owned()));
        credentials.push(format!("{option} '{}'", value.context("the emulator gave no login")?));
    }

    let setup = format!(
        "LOAD '{}'; ATTACH 'salesforce://demo' AS sf (TYPE salesforce, login_url '{url}', {});",
        extension.display().to_string().replace('\'', "''"),
        credentials.join(", ")
    );
    eprintln!("The demo org at {url} is attached as sf. Try: SHOW TABLES FROM sf;");
    // Ctrl-C is for the CLI's query, so this process must catch it rather than end.
    let runtime = tokio::runtime::Runtime::new()?;
    runtime.spawn(tokio::signal::ctrl_c());
    run(tools.command("duckdb").args(["-unsigned", "-cmd", &setup]).args(arguments))
}
