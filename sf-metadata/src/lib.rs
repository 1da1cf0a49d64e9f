//! Salesforce describes, their cache and their Arrow types.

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
