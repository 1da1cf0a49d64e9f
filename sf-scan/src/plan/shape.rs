//! Builds the caller's columns from the flat ones that were fetched.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StructArray, new_null_array};
use arrow_schema::{ArrowError, DataType, Fields};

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
        // A search of the schema for each of hundreds of columns would cost as much as decoding.
        let names = fetched.schema_ref().fields().iter().map(|field| field.name().as_str());
        let columns = names.zip(fetched.columns()).collect();
        outputs.iter().map(|output| output.build(fetched, &columns)).collect()
    }

    fn build(
        &self,
        fetched: &RecordBatch,
        columns: &HashMap<&str, &ArrayRef>,
    ) -> Result<ArrayRef, ArrowError> {
        let column = |path: &str| {
            let missing = || ArrowError::SchemaError(format!("{path} was not fetched"));
            columns.get(path).copied().ok_or_else(missing)
        };
        Ok(match self {
            Self::Leaf(path) => column(path)?.clone(),
            Self::Unfetched(data_type) => new_null_array(data_type, fetched.num_rows()),
            Self::Parent { id, fields, members } => {
                let members = members.iter().map(|member| member.build(fetched, columns));
                let (members, present) = (members.collect::<Result<_, _>>()?, column(id)?.nulls());
                Arc::new(StructArray::try_new(fields.clone(), members, present.cloned())?)
            }
        })
    }
}
