//! What a table or a table function is bound to: columns, and a way to get the rows.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_json::{ReaderBuilder, StructMode};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use salesforce_arrow::Org;
use sf_scan::Plan;

use crate::bridge::ffi::Request;
use crate::error::{Error, Result};
use crate::reader::{Reader, Rows};
use crate::scan::ObjectScan;
use crate::scan::last::LastScan;
use crate::session::Session;

/// One row of a small result: `json!([name, 3, true, ["a", "b"]])`. A struct is a list too.
pub type Row = serde_json::Value;

type Run = dyn Fn(&Session, &[usize]) -> Result<Rows> + Send + Sync;

pub enum Source {
    /// A Salesforce object, into which the optimizer pushes what it can.
    Object(Box<ObjectScan>),
    Function {
        schema: SchemaRef,
        run: Box<Run>,
    },
}

impl Source {
    /// `run` is called once per execution, with the positions of the columns that the query uses.
    /// Its batches have every column of `schema`.
    pub fn new(
        schema: SchemaRef,
        run: impl Fn(&Session, &[usize]) -> Result<Rows> + Send + Sync + 'static,
    ) -> Self {
        Self::Function { schema, run: Box::new(run) }
    }

    pub fn of_object(scan: ObjectScan) -> Self {
        Self::Object(Box::new(scan))
    }

    /// The rows of a plan that is ready. Each run becomes the connection's last scan.
    pub fn of_plan(org: Org, plan: Plan) -> Self {
        Self::new(plan.schema(), move |session, _| {
            let batches = plan.stream();
            session.remember(LastScan::new(&org, batches.stats()))?;
            Ok(Rows::of_read(batches))
        })
    }

    /// A small result that `rows` makes at each execution.
    pub fn listing(
        columns: &[(&str, DataType)],
        rows: impl Fn(&Session) -> Result<Vec<Row>> + Send + Sync + 'static,
    ) -> Self {
        let schema = schema_of(columns);
        Self::new(schema.clone(), move |session, _| {
            let batch = to_batch(schema.clone(), &rows(session)?);
            Ok(Rows::once(std::future::ready(batch)))
        })
    }

    pub fn schema(&self) -> &Schema {
        match self {
            Self::Object(scan) => scan.schema(),
            Self::Function { schema, .. } => schema,
        }
    }

    pub fn start(&self, session: &Session, request: &Request) -> Result<Reader> {
        match self {
            Self::Object(scan) => scan.start(session, request),
            Self::Function { schema, run } => {
                let selected: Vec<_> = request.columns.iter().map(|column| column.index).collect();
                let schema = Arc::new(schema.project(&selected)?);
                Ok(Reader::new(schema, run(session, &selected)?.project(selected)))
            }
        }
    }

    pub fn object(&self) -> Result<&ObjectScan> {
        match self {
            Self::Object(scan) => Ok(scan),
            Self::Function { .. } => Err(Error::binder("this is not a Salesforce object")),
        }
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    pub fn object_name(&self) -> &str {
        self.object().map_or("", ObjectScan::name)
    }

    pub fn column_name(&self, index: usize) -> &str {
        self.schema().fields().get(index).map_or("", |field| field.name())
    }

    pub fn id_column(&self) -> usize {
        self.schema().index_of("Id").unwrap_or(usize::MAX)
    }

    pub fn holds_ids(&self, path: &str) -> bool {
        self.object().is_ok_and(|scan| scan.holds_ids(path))
    }
}

pub fn schema_of(columns: &[(&str, DataType)]) -> SchemaRef {
    let fields = columns.iter().map(|(name, kind)| Field::new(*name, kind.clone(), true));
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

/// `VARCHAR[]`.
pub fn text_list() -> DataType {
    DataType::new_list(DataType::Utf8, true)
}

pub fn to_batch(schema: SchemaRef, rows: &[Row]) -> Result<RecordBatch> {
    let builder = ReaderBuilder::new(schema.clone()).with_struct_mode(StructMode::ListOnly);
    let mut decoder = builder.build_decoder()?;
    decoder.serialize(rows)?;
    Ok(decoder.flush()?.unwrap_or_else(|| RecordBatch::new_empty(schema)))
}
