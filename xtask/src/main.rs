//! Project tasks, run as `cargo xtask <task>`.

mod adopt;
mod bench;
mod duckdb;
mod emulator;
mod extension;
mod shell;
mod support;
mod test;
mod tools;

use std::process::ExitCode;

use clap::Parser;

use crate::extension::Profile;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Runs every test: the Rust crates', then the extension's through the official DuckDB.
    Test,
    /// Runs the extension's tests alone.
    Sql {
        /// Passed to pytest, such as `-k attach` to run the files with that word in their name.
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Builds dist/salesforce.duckdb_extension.
    Extension {
        /// Builds without optimization, into the target folder.
        #[arg(long)]
        debug: bool,
    },
    /// Opens the official DuckDB CLI with the emulator's demo org attached as `sf`.
    Shell {
        /// Uses the extension built without optimization.
        #[arg(long)]
        debug: bool,
        /// Passed to the CLI, such as `-c "SHOW TABLES FROM sf"`.
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Times us and the peers against the emulator. `cargo xtask bench -- --help` lists the cases.
    Bench {
        /// Cases to run, such as `wan-rest` or `'shape-*'`, and options such as `--scale 0.1`.
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Builds and runs the README's sample outside the checkout, from git and from packaged crates.
    Adopt,
    /// Checks formatting and lints in Rust, C++ and Python.
    Lint,
    /// Formats the C++ and Python files.
    Format,
}

fn main() -> ExitCode {
    let outcome = run(Task::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(task: Task) -> anyhow::Result<()> {
    match task {
        Task::Test => test::everything(),
        Task::Sql { arguments } => test::sql(&arguments),
        Task::Extension { debug } => {
            println!("{}", extension::build(Profile::new(debug), &[])?.display());
            Ok(())
        }
        Task::Shell { debug, arguments } => shell::open(Profile::new(debug), &arguments),
        Task::Bench { arguments } => bench::all(&arguments),
        Task::Adopt => adopt::check(),
        Task::Lint => tools::lint(),
        Task::Format => tools::format(),
    }
}
