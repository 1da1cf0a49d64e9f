//! The `extract` example, run as its users run it.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output};

use parquet::file::reader::{FileReader, SerializedFileReader};
use sf_emulator::{Emulator, Fault, IdLayout, Route, Rule};

use crate::support::{THING, things};

/// Runs an example in `folder`, against the emulator alone.
pub fn run(example: &str, arguments: &[&str], emulator: &Emulator, folder: &Path) -> Output {
    // Cargo builds the examples beside the folder of the tests.
    let tests = std::env::current_exe().unwrap();
    let mut command =
        Command::new(tests.parent().unwrap().with_file_name("examples").join(example));
    command
        .args(arguments)
        .current_dir(folder)
        .env_clear()
        .env("HOME", folder)
        .envs(emulator.env());
    command.output().expect("build the example first: cargo build --examples")
}

fn extract(emulator: &Emulator, folder: &Path) -> Output {
    run("extract", &[THING, "things.parquet"], emulator, folder)
}

#[test]
fn extract_writes_every_row_and_reports_its_calls() {
    let (emulator, folder) = (things(450, IdLayout::Sequential), tempfile::tempdir().unwrap());
    let printed = String::from_utf8(extract(&emulator, folder.path()).stdout).unwrap();
    assert!(printed.contains("rows per second") && printed.contains("4 API calls"), "{printed}");
    let file = SerializedFileReader::new(File::open(folder.path().join("things.parquet")).unwrap())
        .unwrap();
    assert_eq!(file.metadata().file_metadata().num_rows(), 450);
}

#[test]
fn a_failed_extract_leaves_the_earlier_file_and_nothing_else() {
    let (emulator, folder) = (things(450, IdLayout::Sequential), tempfile::tempdir().unwrap());
    let path = folder.path().join("things.parquet");
    fs::write(&path, "earlier").unwrap();
    emulator.inject(Rule::new(Fault::status(404, "NOT_FOUND")).on(Route::QueryMore).always());
    assert!(!extract(&emulator, folder.path()).status.success());
    assert_eq!(fs::read_to_string(path).unwrap(), "earlier");
    let is_ours = |entry: &fs::DirEntry| entry.file_type().unwrap().is_file();
    assert_eq!(fs::read_dir(&folder).unwrap().flatten().filter(is_ours).count(), 1);
}
