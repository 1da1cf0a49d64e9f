//! The official DuckDB builds and the linters, in a Python environment of their own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::support::{CacheFolder, cargo, output, root, run, target_dir};

pub struct Tools {
    programs: PathBuf,
}

impl Tools {
    /// Installs them, unless this machine has them already.
    pub fn install() -> Result<Self> {
        Self::from_requirements("sf-duckdb/tests/requirements.txt")
    }

    /// The same for the packages that another file of the checkout lists.
    pub fn from_requirements(file: &str) -> Result<Self> {
        let requirements = root().join(file);
        let cache = CacheFolder::open("python", &fs::read_to_string(&requirements)?)?;
        let tools =
            Self { programs: cache.path.join(if cfg!(windows) { "Scripts" } else { "bin" }) };
        let done = cache.path.join("installed");
        if !done.exists() {
            eprintln!("Installing the packages of {file} into {}", cache.path.display());
            let python = if cfg!(windows) { "python" } else { "python3" };
            run(Command::new(python).args(["-m", "venv"]).arg(&cache.path))?;
            let pip = [
                "-m",
                "pip",
                "install",
                "--quiet",
                "--disable-pip-version-check",
                "--no-compile",
                "-r",
            ];
            run(tools.command("python").args(pip).arg(requirements))?;
            fs::write(done, "")?;
        }
        Ok(tools)
    }

    /// One of the installed programs, to run in the checkout.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.current_dir(root());
        command
    }
}

/// Installs what a folder of the SQL tests needs from npm, and gives the folder in which Node.js
/// finds it.
pub fn node_modules(folder: &str) -> Result<PathBuf> {
    let manifest =
        fs::read_to_string(root().join(format!("sf-duckdb/tests/{folder}/package.json")))?;
    let cache = CacheFolder::open(folder, &manifest)?;
    let done = cache.path.join("installed");
    if !done.exists() {
        fs::write(cache.path.join("package.json"), manifest)?;
        let install = ["install", "--silent", "--ignore-scripts", "--no-audit"];
        run(Command::new("npm").current_dir(&cache.path).args(install))?;
        fs::write(done, "")?;
    }
    Ok(cache.path.join("node_modules"))
}

pub fn lint() -> Result<()> {
    let tools = Tools::install()?;
    for manifest in WORKSPACES {
        run(cargo().args(["fmt", "--all", "--check", "--manifest-path", manifest]))?;
    }
    run(tools.command("clang-format").args(["--dry-run", "--Werror"]).args(files(&CPP)?))?;
    run(tools.command("ruff").args(["format", "--check"]))?;
    run(tools.command("ruff").arg("check"))?;
    run(tools.command("mypy").args(files(&["*.py", ":!*/test_*.py"])?))?;
    WORKSPACES.iter().try_for_each(|manifest| {
        let mut clippy = cargo();
        clippy.args(["clippy", "--workspace", "--all-targets", "--manifest-path", manifest]);
        run(clippy.arg("--target-dir").arg(target_dir()).args(["--", "-D", "warnings"]))
    })
}

pub fn format() -> Result<()> {
    let tools = Tools::install()?;
    run(tools.command("clang-format").arg("-i").args(files(&CPP)?))?;
    run(tools.command("ruff").args(["check", "--fix-only", "--select=I"]))?;
    run(tools.command("ruff").arg("format"))
}

const WORKSPACES: [&str; 3] = ["Cargo.toml", "fuzz/Cargo.toml", "bench/force/Cargo.toml"];
const CPP: [&str; 2] = ["*.cpp", "*.hpp"];

/// The project's files that match these git patterns.
fn files(patterns: &[&str]) -> Result<Vec<String>> {
    let mut git = Command::new("git");
    git.current_dir(root()).args(["ls-files", "--cached", "--others", "--exclude-standard"]);
    let listed = output(git.args(patterns))?;
    Ok(listed.lines().filter(|file| root().join(file).exists()).map(str::to_owned).collect())
}
