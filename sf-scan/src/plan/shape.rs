//! Builds the caller's columns from the flat ones that were fetched.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StructArray, new_null_array};
use arrow_schema::{ArrowError, DataType, Fields};

use crate::local;

pub(crate) enum Output {
    /// The fetched column of this path.
    Leaf(String),
    /// A struct, which is null where the column `id` is.
    Parent { id: String, fields: Fields, members: Vec<Output> },
    /// A member that nobody asked for.
    Unfetched(DataType),
}

impl Output {
    pub fn build_all(outputs: &[Self], fetched: &RecordBatch) -> Result<Vec<ArrayRef>, ArrowError> {
        outputs.iter().map(|output| output.build(fetched)).collect()
    }

    fn build(&self, fetched: &RecordBatch) -> Result<ArrayRef, ArrowError> {
        Ok(match self {
            Self::Leaf(path) => local::column(fetched, path)?.clone(),
            Self::Unfetched(data_type) => new_null_array(data_type, fetched.num_rows()),
            Self::Parent { id, fields, members } => {
                let present = local::column(fetched, id)?.nulls().cloned();
                Arc::new(StructArray::try_new(
                    fields.clone(),
                    Self::build_all(members, fetched)?,
                    present,
                )?)
            }
        })
    }
}
