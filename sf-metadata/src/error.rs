//! Names that lead nowhere, and calls that fail.

use crate::MAX_PARENT_DEPTH;

/// The result of a metadata look-up.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed look-up.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The call to Salesforce failed.
    #[error(transparent)]
    Transport(#[from] sf_transport::Error),
    /// The org has no such object, or hides it from this user.
    #[error("no object named {name} is visible to this user{} ({cause})", suggest(.nearest))]
    UnknownObject {
        /// The name asked for.
        name: String,
        /// The name that was probably meant.
        nearest: Option<String>,
        /// Salesforce's answer.
        cause: Box<sf_transport::Error>,
    },
    /// The object has no such field, or hides it from this user.
    #[error("{object} has no field named {name} that this user can see{}", suggest(.nearest))]
    UnknownField {
        /// The object.
        object: String,
        /// The name asked for.
        name: String,
        /// The name that was probably meant.
        nearest: Option<String>,
    },
    /// The object has no such relationship.
    #[error("{object} has no relationship named {name}{}", suggest(.nearest))]
    UnknownRelationship {
        /// The object.
        object: String,
        /// The name asked for.
        name: String,
        /// The name that was probably meant.
        nearest: Option<String>,
    },
    /// A path passes more parents than Salesforce allows.
    #[error("{0} passes more than {MAX_PARENT_DEPTH} parents, which is as far as Salesforce goes")]
    TooDeep(String),
    /// A relationship graph has more edges than we list.
    #[error("the relationship graph of {0} has more than {max} edges; lower max_depth", max = crate::MAX_GRAPH_EDGES)]
    GraphTooLarge(String),
}

fn suggest(nearest: &Option<String>) -> String {
    nearest.as_ref().map(|name| format!("; did you mean {name}?")).unwrap_or_default()
}
