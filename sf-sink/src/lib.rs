//! Writes Arrow record batches to Salesforce, and accounts for every row.

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod encode;
mod error;
mod identity;
mod layout;
mod line;
mod options;
mod recover;
mod report;
mod route;
mod rows;
mod run;
mod send;
mod sink;
mod spool;
mod staged;

pub use error::{Error, Result};
pub use options::{Api, Concurrency, Nulls, OnError, WriteOption, WriteOptions};
pub use recover::{JobRow, job_outcomes};
pub use report::{Job, Outcome, Progress, Report, RowOutcome};
pub use sf_transport::write::{Operation, RowError};
pub use sink::Sink;
pub use staged::Staged;
pub use tokio_util::sync::CancellationToken;
