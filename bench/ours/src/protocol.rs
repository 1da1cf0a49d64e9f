//! What the harness and a contender written in Rust say to each other.

use std::fs::File;
use std::path::PathBuf;
use std::{env, fs, io};

use anyhow::{Context, Result};
use arrow_array::RecordBatch;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::SchemaRef;
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The work, with the `details` that only one contender reads.
#[derive(Deserialize)]
pub struct Job<T> {
    pub task: String,
    pub url: String,
    pub client_id: String,
    pub client_secret: String,
    pub object: String,
    /// A write without one is an insert.
    pub key: Option<String>,
    /// How often a REST read is made on one connection.
    pub repeats: u32,
    /// The schema of a read, or the rows of a write.
    input: PathBuf,
    /// Where to leave the result, if it is to be checked.
    output: Option<PathBuf>,
    #[serde(flatten)]
    pub details: T,
}

impl<T: DeserializeOwned> Job<T> {
    pub fn from_arguments() -> Result<Self> {
        let path = env::args().nth(1).context("run this through `cargo xtask bench`")?;
        Ok(serde_json::from_slice(&fs::read(path)?)?)
    }

    /// Loads the input, lets the harness time `work`, and leaves its result to be checked.
    pub async fn run(
        &self,
        work: impl AsyncFnOnce(SchemaRef, Vec<RecordBatch>) -> Result<Vec<RecordBatch>>,
    ) -> Result<()> {
        let input = StreamReader::try_new_buffered(File::open(&self.input)?, None)?;
        let (schema, input) = (input.schema(), input.collect::<Result<_, _>>()?);
        report("ready")?;
        let batches = work(schema, input).await?;
        report("done")?;
        if let (Some(path), Some(first)) = (&self.output, batches.first()) {
            let mut writer = StreamWriter::try_new_buffered(File::create(path)?, &first.schema())?;
            batches.iter().try_for_each(|batch| writer.write(batch))?;
            writer.finish()?;
        }
        Ok(())
    }
}

fn report(word: &str) -> io::Result<()> {
    println!("{word}");
    io::stdin().read_line(&mut String::new()).map(drop)
}
