//! Compiles the C++ adaptor, and links it with a static DuckDB.
//!
//! `cargo xtask` names that DuckDB in `DUCKDB_LIB_DIR` and `DUCKDB_SOURCE_DIR`. Without them no C++
//! is compiled, which is all that `cargo clippy` and `cargo doc` need.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, thread};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PRECOMPILED: &str = "duckdb_api.hpp";
const THIRD_PARTY_HEADERS: [&str; 5] =
    ["concurrentqueue", "fast_float", "fmt/include", "re2", "utf8proc/include"];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=cpp");
    println!("cargo::rerun-if-changed=src/bridge");
    let (Some(library), Some(source)) = (folder("DUCKDB_LIB_DIR"), folder("DUCKDB_SOURCE_DIR"))
    else {
        return Ok(());
    };
    let out = PathBuf::from(env::var("OUT_DIR")?);

    let mut bridges = Vec::new();
    for file in files(Path::new("src/bridge"), "rs")? {
        if fs::read_to_string(&file)?.contains("#[cxx::bridge") {
            bridges.push(file);
        }
    }
    let generated: Vec<_> = cxx_build::bridges(&bridges).get_files().map(Path::to_owned).collect();

    let mut compiler = cc::Build::new();
    // The host has its own copy of DuckDB, built with NDEBUG, and the layouts must agree.
    compiler.cpp(true).std("c++17").define("NDEBUG", None).warnings(true).extra_warnings(false);
    compiler.flag_if_supported("-fvisibility=hidden");
    // The first folder holds the precompiled header, which GCC takes in place of the text.
    compiler.include(&out).include("cpp").include(out.join("cxxbridge/include"));
    compiler.include(out.join("cxxbridge/crate"));
    let third_party = THIRD_PARTY_HEADERS.map(|name| source.join("third_party").join(name));
    for headers in third_party.iter().chain([&source.join("src/include")]) {
        if compiler.get_compiler().is_like_msvc() {
            compiler.include(headers);
        } else {
            compiler.flag("-isystem").flag(headers);
        }
    }

    let mut headers = files(Path::new("cpp"), "hpp")?;
    headers.extend(files(&out.join("cxxbridge/include"), "h")?);
    let headers_changed = headers.iter().filter_map(|header| modified(header)).max();
    let precompiled = precompile(&compiler, &out)?;

    // `cc` would compile every unit every time.
    let mut stale = Vec::new();
    let mut objects = Vec::new();
    for unit in files(Path::new("cpp"), "cpp")?.into_iter().chain(generated.iter().cloned()) {
        let relative = unit.strip_prefix(&out).unwrap_or(&unit).to_string_lossy();
        let object = out.join(relative.replace(['/', '\\'], "_") + ".o");
        if modified(&object) < modified(&unit).max(headers_changed) {
            stale.push((unit, object.clone()));
        }
        objects.push(object);
    }
    let compile = |(unit, object): &(PathBuf, PathBuf)| -> Result<()> {
        let mut compiler = compiler.clone();
        if precompiled && !generated.contains(unit) {
            compiler.flag("-include").flag(out.join(PRECOMPILED));
        }
        let built = compiler.file(unit).try_compile_intermediates()?;
        Ok(built.iter().try_for_each(|built| fs::rename(built, object))?)
    };
    let share = stale.len().div_ceil(env::var("NUM_JOBS")?.parse()?).max(1);
    let failures: usize = thread::scope(|scope| {
        let count_failures = |units: &[_]| units.iter().filter(|it| compile(it).is_err()).count();
        let workers: Vec<_> =
            stale.chunks(share).map(|units| scope.spawn(move || count_failures(units))).collect();
        workers.into_iter().map(|worker| worker.join().unwrap_or(1)).sum()
    });
    if failures > 0 {
        return Err(format!("{failures} C++ units did not compile").into());
    }
    compiler.objects(objects).try_compile("adaptor")?;

    println!("cargo::rustc-link-search=native={}", library.display());
    println!("cargo::rustc-link-lib=static:-bundle=duckdb");
    Ok(())
}

/// Whether this compiler has a precompiled header to use.
fn precompile(compiler: &cc::Build, out: &Path) -> Result<bool> {
    let tool = compiler.try_get_compiler()?;
    if !tool.is_like_gnu() || tool.is_like_clang() {
        return Ok(false);
    }
    let header = Path::new("cpp").join(PRECOMPILED);
    let compiled = out.join(format!("{PRECOMPILED}.gch"));
    if modified(&compiled) < modified(&header) {
        let partial = out.join("partial.gch");
        let mut command = tool.to_command();
        if !command
            .args(["-x", "c++-header"])
            .arg(&header)
            .arg("-o")
            .arg(&partial)
            .status()?
            .success()
        {
            return Err("DuckDB's headers did not compile".into());
        }
        fs::copy(&header, out.join(PRECOMPILED))?;
        fs::rename(partial, compiled)?;
    }
    Ok(true)
}

fn folder(variable: &str) -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed={variable}");
    env::var_os(variable).map(PathBuf::from)
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path, extension)?);
        } else if path.extension().is_some_and(|it| it == extension) {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
