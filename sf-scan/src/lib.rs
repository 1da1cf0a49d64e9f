//! Plans Salesforce reads and runs them as streams of Arrow record batches.
//!
//! A [`Scan`] says what to read, with SQL's meaning. Its [`Plan`] knows the schema and can be
//! printed before anything is queried. [`Batches`] gives every row once, or an error.
//!
//! ```
//! use futures::TryStreamExt;
//! use sf_scan::Scan;
//! use sf_soql::col;
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let emulator = sf_emulator::Emulator::start()?;
//! # let login = sf_auth::AccessToken::new(emulator.access_token(), emulator.url())?;
//! # let client = sf_transport::Client::new(std::sync::Arc::new(login), Default::default())?;
//! # let metadata = sf_metadata::Metadata::new(client);
//! let plan = Scan::new(&metadata, "Contact")
//!     .columns(["Id", "Email", "Account.Name"])
//!     .filter(col("Email").is_not_null())
//!     .limit(3)
//!     .plan()
//!     .await?;
//! println!("{plan}");
//!
//! let batches: Vec<_> = plan.stream().try_collect().await?;
//! assert_eq!(batches[0].num_rows(), 3);
//! # Ok(())
//! # }
//! ```

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod batches;
pub mod decode;
mod deleted;
mod error;
mod fetch;
mod files;
mod local;
mod options;
mod plan;
mod raw;
pub mod report;
mod resume;
mod run;
mod scan;
mod stats;
mod untyped;

pub use batches::Batches;
pub use deleted::{DeletedIds, DeletedQuery, DeletedSource};
pub use error::{Error, Result};
pub use fetch::ranges::IdRange;
pub use files::{MAX_FILE_BYTES, files, open_file};
pub use options::{ReadOptions, Transport};
pub use plan::{Explain, FilterExplain, Partition, Plan, Pushdown};
pub use raw::soql;
pub use resume::resume_job;
pub use scan::{Column, Scan};
pub use stats::{Progress, Stats};
pub use untyped::{SoqlAggregate, json_records};
