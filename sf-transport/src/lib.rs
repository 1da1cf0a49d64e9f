//! The Salesforce APIs as typed calls, behind one retry loop and a quota governor.
//!
//! ```
//! use std::sync::Arc;
//! use sf_transport::{Client, ClientOptions, Policy, QueryApi};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let emulator = sf_emulator::Emulator::start()?;
//! # let source = sf_auth::AccessToken::new(emulator.access_token(), emulator.url())?;
//! let client = Client::new(Arc::new(source), ClientOptions::default())?;
//!
//! let statement = client.for_statement(Policy::default());
//! let users = statement.count("SELECT COUNT() FROM User", QueryApi::Query).await?;
//! assert_eq!((users, statement.calls()), (3, 1));
//! # Ok(())
//! # }
//! ```
//!
//! This crate knows URLs, statuses and JSON envelopes. It takes SOQL as text, and hands back query
//! pages, CSV and files as bytes.

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod attempt;
mod body;
mod bulk;
mod call;
mod client;
mod composite;
mod describe;
mod download;
mod error;
mod governor;
mod instance;
mod policy;
mod poll;
mod proxy;
mod query;
mod refusal;
mod renewal;
mod replication;
mod reports;
mod retry;
mod trust;
pub mod write;

pub use bulk::{JobInfo, JobState, QueryJob, ResultLink, ResultPage};
pub use call::{ApiVersion, Call, Replay, Reply, checked_name, url_encode};
pub use client::{Client, ClientOptions};
pub use composite::MAX_COMPOSITE_QUERIES;
pub use describe::Described;
pub use download::ByteStream;
pub use error::{ApiError, Error, Result};
pub use governor::{Limit, QuotaLimit, Verdict};
pub use instance::ApiUsage;
pub use policy::{Policy, QuotaPolicy};
pub use poll::Poller;
pub use query::{MAX_SOQL_CHARS, QueryApi};
pub use replication::{DeletedRecord, Deletions};
pub use reqwest::Method;
pub use retry::Retry;
