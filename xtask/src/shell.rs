//! The official DuckDB CLI, with the emulator's demo org attached.

use anyhow::Result;

use crate::emulator::Emulator;
use crate::extension::{self, Profile};
use crate::support::run;
use crate::tools::Tools;

pub fn open(profile: Profile, arguments: &[String]) -> Result<()> {
    let extension = extension::build(profile, &["sf-emulator"])?;
    let tools = Tools::install()?;

    let emulator = Emulator::start(profile)?;
    let setup = format!(
        "LOAD '{}'; ATTACH 'salesforce://demo' AS sf (TYPE salesforce, auth_source 'env');",
        extension.display().to_string().replace('\'', "''"),
    );
    eprintln!("The demo org is attached as sf. Try: SHOW TABLES FROM sf;");
    // Ctrl-C is for the CLI's query, so this process must catch it rather than end.
    let runtime = tokio::runtime::Runtime::new()?;
    runtime.spawn(tokio::signal::ctrl_c());
    let mut duckdb = tools.command("duckdb");
    // The user's own variables could name another org.
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("SF_"))
    {
        duckdb.env_remove(name);
    }
    run(duckdb.envs(&emulator.variables).args(["-unsigned", "-cmd", &setup]).args(arguments))
}
