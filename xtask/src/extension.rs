//! Builds the loadable extension: the shared library, and the footer by which DuckDB knows it.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use crate::duckdb;
use crate::support::{cargo, root, run, target_dir};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    Debug,
    Release,
}

impl Profile {
    pub fn new(debug: bool) -> Self {
        if debug { Self::Debug } else { Self::Release }
    }

    /// Where cargo puts what it builds.
    pub fn folder(self) -> PathBuf {
        target_dir().join(if self == Self::Debug { "debug" } else { "release" })
    }

    /// The emulator's program, once it is built.
    pub fn emulator(self) -> PathBuf {
        self.folder().join(format!("sf-emulator{}", std::env::consts::EXE_SUFFIX))
    }
}

/// Builds the extension together with these other packages, and gives its path.
pub fn build(profile: Profile, also: &[&str]) -> Result<PathBuf> {
    let mut command = cargo();
    command.envs(duckdb::environment()?).args(["build", "--package=sf-duckdb"]);
    command.args(also.iter().map(|package| format!("--package={package}")));
    run(command.args((profile == Profile::Release).then_some("--release")))?;
    package(profile)
}

/// Makes the extension of the library that cargo has built.
pub fn package(profile: Profile) -> Result<PathBuf> {
    let folder = if profile == Profile::Release { root().join("dist") } else { profile.folder() };
    fs::create_dir_all(&folder)?;
    let library = profile.folder().join(format!("{DLL_PREFIX}sf_duckdb{DLL_SUFFIX}"));
    // A process that has the old file loaded would crash if it were overwritten in place.
    let partial = folder.join("salesforce.partial");
    let mut file = File::create(&partial)?;
    io::copy(&mut File::open(library)?, &mut file)?;
    file.write_all(&footer())?;
    let path = folder.join("salesforce.duckdb_extension");
    fs::rename(partial, &path)?;
    Ok(path)
}

/// Eight fields of 32 bytes, last first, then room for a signature.
fn footer() -> Vec<u8> {
    let os = if OS == "macos" { "osx" } else { OS };
    let platform = format!("{os}_{}", if ARCH == "aarch64" { "arm64" } else { "amd64" });
    let duckdb = format!("v{}", duckdb::VERSION);
    let fields = ["4", &platform, &duckdb, env!("CARGO_PKG_VERSION"), "CPP", "", "", ""];
    let padded: String = fields.iter().rev().map(|field| format!("{field:\0<32}")).collect();
    format!("{padded:\0<512}").into_bytes()
}
