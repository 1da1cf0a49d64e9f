use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sf_metadata::SchemaOptions;

use crate::Error;

/// The API that carries the rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    /// REST, moving to Bulk if the first page shows that the result is large.
    #[default]
    Auto,
    /// REST query pages.
    Rest,
    /// Bulk API 2.0 query jobs.
    Bulk,
}

impl Transport {
    /// `auto`, `rest` or `bulk`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Rest => "rest",
            Self::Bulk => "bulk",
        }
    }
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Transport {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        [Self::Auto, Self::Rest, Self::Bulk]
            .into_iter()
            .find(|transport| transport.as_str().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| {
                Error::Invalid(format!("unknown transport {text:?}: use auto, rest or bulk"))
            })
    }
}

/// How rows are read. Only `include_deleted` and `schema` change what comes back.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadOptions {
    /// The API that carries the rows.
    pub transport: Transport,
    /// `Auto` moves to Bulk for a result of more rows than this.
    pub bulk_threshold: u64,
    /// With `false`, `Auto` means REST.
    pub auto_probe: bool,
    /// How many Id ranges a Bulk read is cut into, each a job of its own.
    pub bulk_chunks: u8,
    /// Refuses a Bulk read that no filter narrows.
    pub bulk_require_predicate: bool,
    /// Fetches REST pages in parallel.
    pub parallel_pages: bool,
    /// Adds deleted and archived rows, as `queryAll` does.
    pub include_deleted: bool,
    /// With `false`, filters, order, limits and aggregates are all applied locally.
    pub pushdown: bool,
    /// With `false`, no aggregate but a plain row count is sent.
    pub aggregate_pushdown: bool,
    /// How describes become Arrow types.
    pub schema: SchemaOptions,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            transport: Transport::Auto,
            bulk_threshold: 50_000,
            auto_probe: true,
            bulk_chunks: 1,
            bulk_require_predicate: false,
            parallel_pages: true,
            include_deleted: false,
            pushdown: true,
            aggregate_pushdown: true,
            schema: SchemaOptions::default(),
        }
    }
}
