//! Writes Arrow record batches to Salesforce, and accounts for every row.
//!
//! ```
//! use std::sync::Arc;
//!
//! use arrow_array::{ArrayRef, RecordBatch, StringArray};
//! use sf_sink::Sink;
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let emulator = sf_emulator::Emulator::start()?;
//! # let token = Arc::new(sf_auth::AccessToken::new(emulator.access_token(), emulator.url())?);
//! # let options = sf_transport::ClientOptions { allow_writes: true, ..Default::default() };
//! # let metadata = sf_metadata::Metadata::new(sf_transport::Client::new(token, options)?);
//! let text = |cells: [&str; 2]| Arc::new(StringArray::from(cells.to_vec())) as ArrayRef;
//! let rows = RecordBatch::try_from_iter([
//!     ("External_Id__c", text(["A-1", "A-2"])),
//!     ("Rating", text(["Warm", "Tepid"])),
//! ])?;
//!
//! let sink = Sink::new(&metadata, "Account").upsert("External_Id__c").option("on_error", "skip")?;
//! let report = sink.write_batches([rows]).await?;
//!
//! assert_eq!((report.written, report.refused), (1, 1));
//! for row in report.outcomes().await? {
//!     let row = row?;
//!     if let Some(error) = row.outcome.error() {
//!         assert_eq!((row.row, &*error.code), (2, "INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST"));
//!     }
//! }
//! # Ok(())
//! # }
//! ```
//!
//! Each row is encoded once, as a line of Bulk CSV. The lines are packed into parcels that fill one
//! call, batch or job, and a few parcels are under way while the next is filled.

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod encode;
mod error;
mod identity;
mod layout;
mod line;
mod options;
mod outcomes;
mod recover;
mod report;
mod route;
mod rows;
mod run;
mod send;
mod sink;
mod spool;
mod staged;
mod workers;

pub use error::{Error, Result};
pub use options::{Api, Concurrency, Nulls, OnError, WriteOption, WriteOptions};
pub use outcomes::Outcomes;
pub use recover::{JobRow, job_outcomes};
pub use report::{Job, Outcome, Progress, Report, RowOutcome};
pub use sf_transport::write::{Operation, RowError};
pub use sink::Sink;
pub use staged::Staged;
pub use tokio_util::sync::CancellationToken;
