//! Turns each `rust` block of the README and the manual into a function.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../../README.md");
    println!("cargo::rerun-if-changed=..");
    let mut pages = vec![PathBuf::from("../../README.md")];
    for entry in fs::read_dir("..")? {
        pages.extend(Some(entry?.path()).filter(|path| path.extension() == Some("md".as_ref())));
    }

    let (mut samples, mut tests) = (String::from("samples! {\n"), String::from("tests! {\n"));
    for page in pages {
        let stem = page.file_stem().ok_or("a page has no name")?.to_string_lossy().to_lowercase();
        for (index, block) in fs::read_to_string(&page)?.split("```rust\n").skip(1).enumerate() {
            let (code, _) = block.split_once("```").ok_or("a code block is not closed")?;
            let name = format!("{}_{}", stem.replace('-', "_"), index + 1);
            writeln!(samples, "{name} {{\n{code}}}")?;
            writeln!(tests, "{name}")?;
        }
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("samples.rs"), samples + "}")?;
    fs::write(out.join("tests.rs"), tests + "}")?;
    Ok(())
}
