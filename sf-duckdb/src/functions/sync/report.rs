//! The row that a call returns for each object.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use chrono::{DateTime, Utc};
use serde_json::json;
use sf_sync::{Begin, Mode};

use crate::error::Error;
use crate::source::{Row, text_list};

#[derive(Default)]
pub struct Report {
    pub object: String,
    pub mode: Option<Mode>,
    pub changes: Changes,
    pub calls: u64,
    pub cursor: Option<DateTime<Utc>>,
    pub error: Option<Error>,
    pub target: Option<String>,
    pub notes: Vec<String>,
}

/// Rows of the table that changed.
#[derive(Default, Clone, Copy)]
pub struct Changes {
    pub upserted: u64,
    pub deleted: u64,
    pub refreshed: u64,
}

pub fn schema() -> SchemaRef {
    let columns = [
        ("object", DataType::Utf8),
        ("mode", DataType::Utf8),
        ("rows_upserted", DataType::Int64),
        ("rows_deleted", DataType::Int64),
        ("api_calls", DataType::Int64),
        ("cursor", DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into()))),
        ("error", DataType::Utf8),
        ("rows_refreshed", DataType::Int64),
        ("target", DataType::Utf8),
        ("notes", text_list()),
    ];
    Arc::new(Schema::new(columns.map(|(name, kind)| Arc::new(Field::new(name, kind, true)))))
}

impl Report {
    pub fn new(object: &str) -> Self {
        Self { object: object.to_owned(), ..Self::default() }
    }

    pub fn begin(&mut self, begin: &Begin) {
        (self.object, self.mode) = (begin.object.clone(), Some(begin.mode));
        let changes = [
            (&begin.added, "is new"),
            (&begin.vanished, "is no longer synced"),
            (&begin.retyped, "changed its type"),
        ];
        for (columns, what) in changes {
            self.notes.extend(columns.iter().map(|column| format!("{column} {what}")));
        }
    }

    pub fn row(&self) -> Row {
        let Self { object, calls, cursor, target, notes, .. } = self;
        let Changes { upserted, deleted, refreshed } = self.changes;
        let mode = self.mode.map(|mode| mode.to_string());
        let error = self.error.as_ref().map(Error::to_string);
        json!([object, mode, upserted, deleted, calls, cursor, error, refreshed, target, notes])
    }
}
