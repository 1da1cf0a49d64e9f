//! Serves the demo org on loopback until it is stopped.

use std::{io, path::PathBuf};

use clap::Parser;
use sf_emulator::Emulator;

/// A Salesforce org on loopback. Prints its URL, then the SF_* variables that log in to it.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The port; by default a free one
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// Serve HTTPS, and write the certificate that clients must trust to this file
    #[arg(long, value_name = "FILE")]
    tls: Option<PathBuf>,
    /// The rows of Mixed__c
    #[arg(long, value_name = "ROWS")]
    mixed_rows: Option<u64>,
    /// Take as long as the wide-area profile says
    #[arg(long)]
    wan: bool,
    /// Keep rendered pages, for benchmarks
    #[arg(long)]
    cache_pages: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> io::Result<()> {
    let arguments = Arguments::parse();
    let mut builder = Emulator::builder().port(arguments.port).configure(|switches| {
        (switches.wan, switches.cache_pages) = (arguments.wan, arguments.cache_pages);
    });
    if let Some(rows) = arguments.mixed_rows {
        builder = builder.mixed_rows(rows);
    }
    if arguments.tls.is_some() {
        builder = builder.tls();
    }
    let emulator = builder.start()?;
    if let Some((file, certificate)) = arguments.tls.zip(emulator.certificate()) {
        std::fs::write(file, certificate)?;
    }
    let variables: String =
        emulator.env().iter().map(|(name, value)| format!("{name}={value}\n")).collect();
    io::Write::write_all(&mut io::stdout(), format!("{}\n{variables}", emulator.url()).as_bytes())?;
    tokio::signal::ctrl_c().await
}
