//! Each sample runs in a process of its own, whose `SF_*` variables name a fresh emulator.

use std::process::Command;

use sf_emulator::Emulator;

fn run(sample: &str) {
    let (emulator, folder) = (Emulator::start().unwrap(), tempfile::tempdir().unwrap());
    let output = Command::new(env!("CARGO_BIN_EXE_doc-samples"))
        .arg(sample)
        .current_dir(&folder)
        .env_clear()
        .env("HOME", folder.path())
        .envs(emulator.env())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

macro_rules! tests {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            run(stringify!($name));
        }
    )*};
}

include!(concat!(env!("OUT_DIR"), "/tests.rs"));
