//! Salesforce describes, their cache and their Arrow types.
//!
//! ```
//! use sf_metadata::{Metadata, SchemaOptions};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let emulator = sf_emulator::Emulator::start()?;
//! # let source = sf_auth::AccessToken::new(emulator.access_token(), emulator.url())?;
//! # let client = sf_transport::Client::new(std::sync::Arc::new(source), Default::default())?;
//! let metadata = Metadata::new(client);
//!
//! let contact = metadata.table_schema("contact", &SchemaOptions::default()).await?;
//! assert!(contact.schema.column_with_name("Email").is_some());
//!
//! let owner = metadata.resolve("Contact", &"account.owner.name".parse()?).await?;
//! assert_eq!(owner.path.as_str(), "Account.Owner.Name");
//! # Ok(())
//! # }
//! ```

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cache;
mod describe;
mod error;
mod graph;
mod parents;
mod resolve;
mod schema;
mod tooling;

pub use cache::Metadata;
pub use describe::{ChildRelationship, Describe, Field, ObjectSummary, PicklistValue, RecordType};
pub use error::{Error, Result};
pub use graph::{Direction, Edge, EdgeStatus, MAX_GRAPH_DEPTH, MAX_GRAPH_EDGES};
pub use parents::{Expansion, MAX_PARENT_MEMBERS, ParentOutcome, SkipReason, TableSchema};
pub use resolve::{MAX_PARENT_DEPTH, Resolved, ResolvedParent};
pub use schema::{LABEL_KEY, SchemaOptions, SchemaSource, TYPE_KEY};
