//! The static DuckDB that the extension links, compiled once per machine.
//!
//! The official CLI exports no C++ symbols, so an extension must bring its own copy.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, thread};

use anyhow::{Context, Result, anyhow};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Deserialize;

use crate::support::{CacheFolder, cargo, output, run};

/// The only DuckDB that can load our build.
pub const VERSION: &str = "2.0.1";
/// The release of `libduckdb-sys` that ships the sources of that version.
const SOURCE_CRATE_VERSION: &str = "1.20001.0";
const FLAGS: [&str; 8] = [
    "-std=c++17",
    "-O2",
    "-fPIC",
    "-DNDEBUG",
    "-w",
    "-ffunction-sections",
    "-fdata-sections",
    "-fvisibility=hidden",
];
const LIBRARY: &str = "libduckdb.a";

#[derive(Deserialize)]
struct Manifest {
    base: Sources,
}

#[derive(Deserialize)]
struct Sources {
    cpp_files: Vec<String>,
    include_dirs: Vec<String>,
}

/// The variables that tell sf-duckdb's build script where DuckDB is. Compiles it if need be.
pub fn environment() -> Result<[(&'static str, PathBuf); 2]> {
    let key = format!("{} {} {}", SOURCE_CRATE_VERSION, env::consts::ARCH, FLAGS.join(" "));
    let cache = CacheFolder::open(&format!("duckdb-{VERSION}"), &key)?;
    let source = cache.path.join("duckdb");
    if !source.exists() {
        fetch(&source)?;
    }
    let library = match env::var_os("DUCKDB_LIB_DIR") {
        Some(ready) => std::path::absolute(ready)?,
        None => {
            if !cache.path.join(LIBRARY).exists() {
                compile(&cache.path)?;
            }
            cache.path
        }
    };
    Ok([("DUCKDB_LIB_DIR", library), ("DUCKDB_SOURCE_DIR", source)])
}

/// Has cargo download the crate, from whichever registry or mirror it is set up for.
fn fetch(source: &Path) -> Result<()> {
    eprintln!("Fetching the sources of DuckDB {VERSION}");
    let scratch = tempfile::tempdir_in(source.with_file_name(""))?;
    let manifest = scratch.path().join("Cargo.toml");
    let project = format!(
        "[package]\nname = 'fetch'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]\n\
         [dependencies]\nlibduckdb-sys = {{ version = '={SOURCE_CRATE_VERSION}', default-features = false }}\n"
    );
    fs::write(&manifest, project)?;
    let listed =
        output(cargo().args(["metadata", "--format-version=1", "--manifest-path"]).arg(manifest))?;
    let listed: serde_json::Value = serde_json::from_str(&listed)?;
    let mut packages = listed["packages"].as_array().into_iter().flatten();
    let found = packages
        .find(|package| package["name"] == "libduckdb-sys")
        .and_then(|package| package["manifest_path"].as_str())
        .context("cargo did not fetch libduckdb-sys")?;
    let archive = File::open(Path::new(found).with_file_name("duckdb.tar.gz"))?;
    tar::Archive::new(flate2::read::GzDecoder::new(archive)).unpack(scratch.path())?;
    Ok(fs::rename(scratch.path().join("duckdb"), source)?)
}

fn compile(folder: &Path) -> Result<()> {
    let Manifest { base } =
        serde_json::from_slice(&fs::read(folder.join("duckdb/manifest.json"))?)?;
    // That unit would register our copy's built-in extensions as soon as we are loaded.
    let units =
        base.cpp_files.iter().filter(|unit| !unit.contains("static_extension_autoregister"));
    let object = |unit: &str| Path::new("obj").join(unit.replace('/', "_") + ".o");
    let objects: Vec<_> = units.clone().map(|unit| object(unit)).collect();
    let missing: Vec<_> = units.filter(|unit| !folder.join(object(unit)).exists()).collect();

    eprintln!(
        "Compiling DuckDB {VERSION} into {}.\nThis first build is long, about 80 minutes divided \
         by the number of cores. It happens once per machine, and resumes if it is interrupted.",
        folder.display()
    );
    fs::create_dir_all(folder.join("obj"))?;
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} units, {elapsed}")?;
    let progress = ProgressBar::new(objects.len() as u64).with_style(style);
    progress.set_position((objects.len() - missing.len()) as u64);

    let compile_unit = |unit: &str| -> Result<()> {
        let partial = object(unit).with_extension("partial");
        let includes = base.include_dirs.iter().map(|headers| format!("-Iduckdb/{headers}"));
        let mut command = tool("CXX", "c++", folder);
        run(command
            .args(FLAGS)
            .arg("-Iduckdb")
            .args(includes)
            .args(["-c", unit, "-o"])
            .arg(&partial))?;
        fs::rename(folder.join(partial), folder.join(object(unit)))?;
        progress.inc(1);
        if progress.is_hidden() {
            eprintln!("[{}/{}] {unit}", progress.position(), objects.len());
        }
        Ok(())
    };
    let queue = Mutex::new(missing);
    let next = || queue.lock().ok()?.pop();
    thread::scope(|scope| -> Result<()> {
        let workers: Vec<_> = (0..thread::available_parallelism()?.get())
            .map(|_| {
                scope.spawn(|| std::iter::from_fn(next).try_for_each(|unit| compile_unit(unit)))
            })
            .collect();
        workers
            .into_iter()
            .try_for_each(|it| it.join().map_err(|_| anyhow!("a worker panicked"))?)
    })?;
    progress.finish();

    let scratch = tempfile::tempdir_in(folder)?;
    let partial = scratch.path().join(LIBRARY);
    run(tool("AR", "ar", folder).arg("rcs").arg(&partial).args(objects))?;
    Ok(fs::rename(partial, folder.join(LIBRARY))?)
}

fn tool(variable: &str, default: &str, folder: &Path) -> Command {
    let mut command =
        Command::new(env::var_os(variable).unwrap_or_else(|| OsString::from(default)));
    command.current_dir(folder);
    command
}
