//! What a sync tells the keeper of a copy to do.

use std::fmt;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use sf_soql::Id;

use crate::{Inventory, State};

/// One step of a sync. Apply each before taking the next.
///
/// Events after the last stored checkpoint come again when the sync resumes, and applying them
/// twice does no harm.
#[derive(Debug)]
pub enum Event {
    /// Opens every run with the columns that it will give.
    Begin(Begin),
    /// Rows to insert, or to write over the rows with their Ids. A stored column that the batch
    /// lacks keeps its value.
    Upsert {
        /// The rows, each once, with the run's schema.
        rows: RecordBatch,
        /// Whether the copy cannot hold any of them yet, so that appending is enough.
        new: bool,
    },
    /// `Id`, then new values for some columns. Pass over the Ids that the copy lacks.
    Update(RecordBatch),
    /// Rows to remove. Pass over the Ids that the copy lacks.
    Delete(Vec<Id>),
    /// Remove every row. Only an object without a key, which is replaced on every run, gives this.
    /// Keep the old rows until the checkpoint, since the run can still fail.
    Clear,
    /// Asks which rows the copy holds. Finish it before taking the next event.
    Inventory(Inventory),
    /// Store this once every earlier event is safely stored, or together with them.
    Checkpoint(State),
}

/// How a run brings the copy up to date.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// It fills an empty copy.
    Initial,
    /// It finishes the work of an earlier run, then reads what changed.
    Resumed,
    /// It reads what changed.
    Incremental,
    /// It reads every row again.
    Full,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Initial => "initial",
            Self::Resumed => "resumed",
            Self::Incremental => "incremental",
            Self::Full => "full",
        })
    }
}

/// The shape of a run, and how it differs from that of the previous one.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Begin {
    /// The object, in the org's spelling.
    pub object: String,
    /// What the run will do.
    pub mode: Mode,
    /// The schema of its upserts.
    pub schema: SchemaRef,
    /// Whether `Id` identifies a row.
    pub keyed: bool,
    /// Columns that the previous run did not give. The run fills them in for every row.
    pub added: Vec<String>,
    /// Columns that are no longer given. Keep what they hold.
    pub vanished: Vec<String>,
    /// Columns whose type changed. Move the stored column aside, for instance to its
    /// [`retired_name`], and add an empty one, which the run fills in.
    pub retyped: Vec<String>,
}

/// The name under which to keep the old values of a retyped column: `Size__c__old`, or the first of
/// `Size__c__old2` and so on that is not taken.
pub fn retired_name(column: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = format!("{column}__old");
    for number in 2.. {
        if !is_taken(&name) {
            break;
        }
        name = format!("{column}__old{number}");
    }
    name
}
