//! Runs the tests.

use std::env;
use std::path::Path;

use anyhow::Result;

use crate::duckdb;
use crate::extension::{self, Profile};
use crate::support::{cargo, root, run};
use crate::tools::{Tools, node_modules};

/// One selection for building and testing, so that features unify once and nothing is built twice.
const WORKSPACE: [&str; 2] = ["--workspace", "--exclude=xtask"];

pub fn everything() -> Result<()> {
    let duckdb = duckdb::environment()?;
    let targets = ["--lib", "--bins", "--tests"];
    run(cargo().envs(duckdb.clone()).arg("build").args(WORKSPACE).args(targets))?;
    let extension = extension::package(Profile::Debug)?;

    let mut command = cargo();
    command.envs(duckdb).args(["test", "--no-fail-fast"]).args(WORKSPACE);
    if env::var_os("SF_RECORDED_DIR").is_some() {
        command.args(["--", "--include-ignored"]);
    }
    let crates = run(&mut command);
    pytest(&extension, &[]).and(crates)
}

pub fn sql(arguments: &[String]) -> Result<()> {
    pytest(&extension::build(Profile::Debug, &["sf-emulator"])?, arguments)
}

fn pytest(extension: &Path, arguments: &[String]) -> Result<()> {
    let tools = Tools::install()?;
    let mut command = tools.command("python");
    command.current_dir(root().join("sf-duckdb/tests")).args(["-m", "pytest"]).args(arguments);
    command.env("TEST_EXTENSION", extension).env("TEST_EMULATOR", Profile::Debug.emulator());
    // dbt's requirements conflict with the linters'.
    let dbt = Tools::from_requirements("examples/dbt/requirements.txt")?.command("dbt");
    command.env("TEST_DBT", dbt.get_program());
    let packages = [node_modules("soql-parser")?, node_modules("outside")?];
    run(command.env("NODE_PATH", env::join_paths(packages)?))
}
