//! Builds everything that the benchmarks run, and starts their harness.

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::extension::{self, Profile};
use crate::support::{cargo, output, root, run, target_dir};
use crate::tools::Tools;

pub fn all(arguments: &[String]) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the benchmarks read /proc, so they need Linux");
    let python = Tools::from_requirements("bench/requirements.txt")?;
    let built = |name: &str| Profile::Release.folder().join(format!("{name}{EXE_SUFFIX}"));
    let programs = [
        ("extension", extension::build(Profile::Release, &["sf-bench"])?),
        ("library", built("bench-library")),
        ("emulator", built("bench-emulator")),
        ("decode", build_criterion("decode")?),
        ("planning", build_criterion("planning")?),
        ("force", build_force()?),
    ];
    let mut harness = python.command("python");
    harness.env("PYTHONPATH", root().join("bench")).args(["-m", "runner"]);
    for (name, path) in programs {
        harness.arg(format!("--{name}")).arg(path);
    }
    if let Err(error) = install_jsforce() {
        eprintln!("Leaving jsforce out. It needs npm and Node.js 22 or later: {error:#}");
        harness.arg("--without=jsforce");
    }
    run(harness.args(arguments))
}

fn install_jsforce() -> Result<()> {
    let mut npm = Command::new("npm");
    npm.current_dir(root().join("bench/jsforce"));
    npm.args([
        "install",
        "--engine-strict",
        "--no-save",
        "--no-audit",
        "--no-fund",
        "--loglevel=silent",
    ]);
    output(&mut npm).map(drop)
}

fn build_criterion(name: &str) -> Result<PathBuf> {
    let arguments = ["bench", "--package=salesforce-arrow", "--no-run", "--bench", name];
    let messages = output(cargo().args(arguments).arg("--message-format=json-render-diagnostics"))?;
    let mut messages = messages.lines().filter_map(|line| line.parse::<Value>().ok());
    let path = messages.find_map(|message| message["executable"].as_str().map(PathBuf::from));
    path.with_context(|| format!("cargo built no benchmark called {name}"))
}

fn build_force() -> Result<PathBuf> {
    let folder = target_dir().join("force");
    let arguments = ["build", "--release", "--manifest-path=bench/force/Cargo.toml"];
    run(cargo().args(arguments).arg("--target-dir").arg(&folder))?;
    Ok(folder.join(format!("release/force-contender{EXE_SUFFIX}")))
}
