//! Read, sync and write Salesforce data as Arrow record batches.
//!
//! Everything starts from an [`Org`]. [`Org::from_env`] connects as the `SF_*` variables say.
//!
//! ```
//! use futures::TryStreamExt;
//! use salesforce_arrow::{Org, col};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let emulator = sf_emulator::Emulator::start()?;
//! # let options = emulator.options();
//! let org = Org::builder().options(options).build()?;
//! let scan = org.scan("Contact").columns(["Id", "Email"]).filter(col("Email").is_not_null());
//!
//! let mut batches = scan.stream().await?;
//! while let Some(batch) = batches.try_next().await? {
//!     assert_eq!(batch["Email"].null_count(), 0);
//! }
//! # Ok(())
//! # }
//! ```
//!
//! The names that most programs need are here at the top. The rest is in the modules, each of which
//! is also a crate of its own.

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod org;
mod read;
mod replicate;
mod settings;
mod write;

pub use org::{ConfigError, ConnectionOption, Org, OrgBuilder};
pub use settings::{Setting, SettingType, Settings};
pub use sf_scan::{Batches, Partition, Plan, ReadOptions, Scan, Transport};
pub use sf_sink::{Operation, Outcome, Sink, WriteOptions};
pub use sf_soql::{Aggregate, Order, Predicate, Value, col};
pub use sf_sync::{ObjectSync, SyncOptions};

pub use arrow_array;
pub use arrow_schema;
pub use sf_auth as auth;
pub use sf_metadata as metadata;
pub use sf_scan as scan;
pub use sf_sink as sink;
pub use sf_soql as soql;
pub use sf_sync as sync;
pub use sf_transport as transport;
