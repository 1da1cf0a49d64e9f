//! Builds the README's sample as a newcomer would, outside the checkout, and runs it.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;

use crate::emulator::Emulator;
use crate::extension::Profile;
use crate::support::{cargo, output, root, run, target_dir};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LIBRARIES: [&str; 8] = [
    "salesforce-arrow",
    "sf-auth",
    "sf-metadata",
    "sf-scan",
    "sf-sink",
    "sf-soql",
    "sf-sync",
    "sf-transport",
];

/// Once from this repository's last commit, and once from the crates as they would be published.
pub fn check() -> Result<()> {
    if !Profile::Debug.emulator().exists() {
        run(cargo().args(["build", "--package=sf-emulator"]))?;
    }
    let emulator = Emulator::start(Profile::Debug)?;
    let scratch = tempfile::tempdir()?;
    let url = format!("file://{}", root().display());
    run_sample(&scratch.path().join("from-git"), &format!("{{ git = {url:?} }}"), "", &emulator)?;

    run(cargo()
        .args(["package", "--no-verify", "--allow-dirty"])
        .args(LIBRARIES.map(|name| format!("--package={name}"))))?;
    let mut patches = String::from("[patch.crates-io]\n");
    for name in LIBRARIES {
        let package = File::open(target_dir().join(format!("package/{name}-{VERSION}.crate")))?;
        tar::Archive::new(GzDecoder::new(package)).unpack(scratch.path())?;
        patches += &format!("{name} = {{ path = \"../{name}-{VERSION}\" }}\n");
    }
    run_sample(&scratch.path().join("from-packages"), &format!("{VERSION:?}"), &patches, &emulator)
}

fn run_sample(project: &Path, dependency: &str, patches: &str, emulator: &Emulator) -> Result<()> {
    let readme = fs::read_to_string(root().join("README.md"))?;
    let sample = readme.split_once("```rust\n").and_then(|(_, rest)| rest.split("```").next());
    let sample = sample.context("the README has no Rust sample")?;
    let main = format!(
        "#[tokio::main]\nasync fn main() -> Result<(), Box<dyn std::error::Error>> {{\n{sample}Ok(())\n}}"
    );
    let manifest = format!(
        r#"package = {{ name = "newcomer", edition = "2024" }}
        profile.dev.debug = false
        [dependencies]
        salesforce-arrow = {dependency}
        futures = "0.3"
        tokio = {{ version = "1", features = ["macros", "rt-multi-thread"] }}
        {patches}"#
    );
    fs::create_dir_all(project.join("src"))?;
    fs::write(project.join("src/main.rs"), main)?;
    fs::write(project.join("Cargo.toml"), manifest)?;
    // With our versions, most of what the tests have compiled serves again.
    fs::copy(root().join("Cargo.lock"), project.join("Cargo.lock"))?;

    run(cargo().current_dir(project).env("CARGO_TARGET_DIR", target_dir()).arg("build"))?;
    let locked = fs::read_to_string(project.join("Cargo.lock"))?;
    ensure!(
        !locked.contains("duckdb") && !locked.contains("sf-emulator"),
        "the library brings in DuckDB or the emulator"
    );

    let mut program = std::process::Command::new(Profile::Debug.folder().join("newcomer"));
    let printed = output(program.env_clear().envs(&emulator.variables))?;
    ensure!(printed.contains(" rows"), "the sample read nothing");
    Ok(())
}
