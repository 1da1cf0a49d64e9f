//! Keeps an exact copy of a Salesforce object, reading only what changed.
//!
//! A run of an [`ObjectSync`] is a stream of [`Event`]s. Apply them to the copy in order, store the
//! [`State`] of each checkpoint, and hand the latest one to the next run. A run may be stopped at
//! any moment: resuming from any checkpoint loses nothing.
//!
//! ```
//! use futures::TryStreamExt;
//! use sf_sync::{Event, ObjectSync};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let emulator = sf_emulator::Emulator::start()?;
//! # let login = sf_auth::AccessToken::new(emulator.access_token(), &emulator.url())?;
//! # let client = sf_transport::Client::new(std::sync::Arc::new(login), Default::default())?;
//! # let metadata = sf_metadata::Metadata::new(client);
//! let mut state = None;
//! for _run in 0..2 {
//!     let mut events = ObjectSync::new(&metadata, "Account").resume(state.clone()).run();
//!     while let Some(event) = events.try_next().await? {
//!         match event {
//!             Event::Upsert { rows, .. } => println!("{} rows to store", rows.num_rows()),
//!             Event::Delete(ids) => println!("{} rows to remove", ids.len()),
//!             Event::Checkpoint(reached) => state = Some(reached),
//!             other => println!("{other:?}"),
//!         }
//!     }
//! }
//! assert!(state.is_some_and(|state| state.is_complete()));
//! # Ok(())
//! # }
//! ```

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod compare;
mod deletions;
mod discover;
mod error;
mod estimate;
mod event;
mod events;
mod inventory;
mod options;
mod reader;
mod run;
mod source;
mod state;
mod sync;

pub use discover::{data_objects, discover};
pub use error::{Error, Result};
pub use estimate::{Estimate, estimate_all};
pub use event::{Begin, Event, Mode, retired_name};
pub use events::{Events, Summary};
pub use inventory::Inventory;
pub use options::SyncOptions;
pub use source::Source;
pub use state::State;
pub use sync::{ObjectSync, run_all};

/// The column that identifies a row.
pub const KEY: &str = "Id";
