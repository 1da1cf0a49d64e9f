//! What became of every row.

use std::{
    fmt,
    sync::{Arc, Mutex},
};

use arrow_array::{
    ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray,
    builder::{ListBuilder, StringBuilder},
};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use sf_soql::Id;
use sf_transport::write::{Operation, RowError};

use crate::{
    Api, Error, Result, WriteOptions,
    rows::Rows,
    spool::{Spool, lock},
};

const BATCH_ROWS: usize = 8192;

/// What became of one row.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Outcome {
    /// Salesforce saved or deleted the record.
    Written {
        /// The record's Id. It may be `None` if `return_ids` is off, and then so is `created`.
        id: Option<Id>,
        /// Whether the record is new. `None` if an upsert had to be repeated, and the first try may
        /// have created it.
        created: Option<bool>,
    },
    /// Salesforce refused the row, or we did before sending it.
    Refused(Box<RowError>),
    /// Salesforce did nothing with the row. It is safe to send it again.
    #[default]
    NotSent,
    /// The row may or may not have been written. The error, if any, refused a second try.
    Unknown(Option<Box<RowError>>),
}

impl Outcome {
    /// `written`, `refused`, `not_sent` or `unknown`.
    pub fn status(&self) -> &'static str {
        match self {
            Self::Written { .. } => "written",
            Self::Refused(_) => "refused",
            Self::NotSent => "not_sent",
            Self::Unknown(_) => "unknown",
        }
    }

    /// The Id of a written record.
    pub fn id(&self) -> Option<&Id> {
        match self {
            Self::Written { id, .. } => id.as_ref(),
            _ => None,
        }
    }

    /// Whether a written record is new.
    pub fn created(&self) -> Option<bool> {
        match self {
            Self::Written { created, .. } => *created,
            _ => None,
        }
    }

    /// Why the row was refused.
    pub fn error(&self) -> Option<&RowError> {
        match self {
            Self::Refused(error) | Self::Unknown(Some(error)) => Some(error),
            _ => None,
        }
    }

    pub(crate) fn written(id: &[u8], created: Option<bool>) -> Self {
        Self::Written { id: str::from_utf8(id).ok().and_then(|id| id.parse().ok()), created }
    }

    pub(crate) fn refused_by_bulk(error: &str) -> Self {
        Self::Refused(Box::new(RowError::from_bulk(error)))
    }
}

/// An outcome, with the input row that it belongs to.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RowOutcome {
    /// The row's position in the input, from 1.
    pub row: u64,
    /// The row's Id or external id, if it has one and was read before the write stopped.
    pub key: Option<String>,
    /// What became of it.
    pub outcome: Outcome,
}

/// A Bulk job that a write has opened.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Job {
    /// Its Id, which [`job_outcomes`](crate::job_outcomes) takes.
    pub id: String,
    /// [`Api::Bulk`] or [`Api::Bulk1`].
    pub api: Api,
}

/// How far a write has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The input rows read so far.
    pub read: u64,
    /// Those of them that Salesforce has processed, or that will not be sent.
    pub done: u64,
}

/// The account of one write. `written`, `refused`, `not_sent` and `unknown` add up to `rows`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Report {
    /// The object.
    pub object: String,
    /// The operation.
    pub operation: Operation,
    /// The API that carried the rows, or would have. Single rows may have gone by REST all the
    /// same.
    pub api: Api,
    /// The option of that name.
    pub reference_name: Option<String>,
    /// Whether it was a dry run, which leaves every acceptable row as not sent.
    pub dry_run: bool,
    /// The input rows.
    pub rows: u64,
    /// The rows that were saved or deleted.
    pub written: u64,
    /// The written rows that are known to be new records.
    pub created: u64,
    /// The rows that were refused.
    pub refused: u64,
    /// The rows that Salesforce did nothing with.
    pub not_sent: u64,
    /// The rows that may or may not have been written.
    pub unknown: u64,
    /// The cells of an update or upsert that cleared their field, or in a dry run would.
    pub cells_cleared: u64,
    /// The API calls that carried the rows. In a dry run, the least that would be needed.
    pub calls: u64,
    /// The Bulk jobs, in the order of their opening.
    pub jobs: Vec<Job>,
    pub(crate) outcomes: Arc<Mutex<Spool>>,
}

impl Report {
    pub(crate) fn new(object: &str, operation: Operation, options: &WriteOptions) -> Self {
        Self {
            object: object.to_owned(),
            operation,
            api: options.api,
            reference_name: options.reference_name.clone(),
            dry_run: options.dry_run,
            rows: 0,
            written: 0,
            created: 0,
            refused: 0,
            not_sent: 0,
            unknown: 0,
            cells_cleared: 0,
            calls: 0,
            jobs: Vec::new(),
            outcomes: Arc::default(),
        }
    }

    /// Every row's outcome, in input order. It fails only if a temporary file cannot be read.
    pub fn outcomes(&self) -> impl Iterator<Item = Result<RowOutcome>> + Send + 'static + use<> {
        let spool = self.outcomes.clone();
        let mut run = Some(Rows::default());
        (0..self.rows).map(move |position| {
            if run.as_ref().is_some_and(|run| position >= run.before + run.rows.len() as u64) {
                run = lock(&spool).next(position)?;
            }
            // Rows that follow a stop are only counted.
            let kept = run
                .as_ref()
                .and_then(|run| Some((run, position.checked_sub(run.before)? as usize)));
            Ok(RowOutcome {
                row: position + 1,
                key: kept.and_then(|(run, index)| run.key(index)),
                outcome: kept
                    .map(|(run, index)| run.rows[index].outcome.clone())
                    .unwrap_or_default(),
            })
        })
    }

    /// The schema of [`outcome_batches`](Self::outcome_batches).
    pub fn outcome_schema() -> SchemaRef {
        let text = |name| Field::new(name, DataType::Utf8, true);
        Arc::new(Schema::new(vec![
            Field::new("input_row", DataType::Int64, true),
            text("key"),
            text("status"),
            text("id"),
            Field::new("created", DataType::Boolean, true),
            text("error_code"),
            text("error_message"),
            Field::new_list("error_fields", text("item"), true),
            text("reference_name"),
        ]))
    }

    /// [`outcomes`](Self::outcomes) as record batches.
    pub fn outcome_batches(
        &self,
    ) -> impl Iterator<Item = Result<RecordBatch>> + Send + 'static + use<> {
        let (mut outcomes, label) = (self.outcomes(), self.reference_name.clone());
        std::iter::from_fn(move || {
            match outcomes.by_ref().take(BATCH_ROWS).collect::<Result<Vec<_>>>() {
                Ok(rows) if rows.is_empty() => None,
                rows => Some(rows.and_then(|rows| batch(&rows, label.as_deref()))),
            }
        })
    }

    pub(crate) fn count(&mut self, rows: &Rows) {
        for row in &rows.rows {
            match row.outcome {
                Outcome::Written { .. } => self.written += 1,
                Outcome::Refused(_) => self.refused += 1,
                Outcome::Unknown(_) => self.unknown += 1,
                Outcome::NotSent => {}
            }
            self.created += u64::from(row.outcome.created() == Some(true));
            if matches!(row.outcome, Outcome::Written { .. }) || self.dry_run && row.is_unsent() {
                self.cells_cleared += u64::from(row.cleared);
            }
        }
    }
}

fn batch(rows: &[RowOutcome], label: Option<&str>) -> Result<RecordBatch> {
    fn text<'a>(
        rows: &'a [RowOutcome],
        cell: impl Fn(&'a RowOutcome) -> Option<&'a str>,
    ) -> ArrayRef {
        Arc::new(rows.iter().map(cell).collect::<StringArray>())
    }

    let mut fields = ListBuilder::new(StringBuilder::new());
    fields.extend(rows.iter().map(|row| Some(row.outcome.error()?.fields.iter().map(Some))));
    let columns: Vec<ArrayRef> = vec![
        Arc::new(rows.iter().map(|row| row.row as i64).collect::<Int64Array>()),
        text(rows, |row| row.key.as_deref()),
        text(rows, |row| Some(row.outcome.status())),
        text(rows, |row| row.outcome.id().map(Id::as_str)),
        Arc::new(rows.iter().map(|row| row.outcome.created()).collect::<BooleanArray>()),
        text(rows, |row| Some(&row.outcome.error()?.code)),
        text(rows, |row| Some(&row.outcome.error()?.message)),
        Arc::new(fields.finish()),
        text(rows, |_| label),
    ];
    RecordBatch::try_new(Report::outcome_schema(), columns)
        .map_err(|error| Error::Input(error.into()))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            object, rows, written, refused, not_sent, unknown, cells_cleared, calls, ..
        } = self;
        write!(
            f,
            "{} of {rows} {object} row{}",
            self.operation,
            if *rows == 1 { "" } else { "s" }
        )?;
        if let Some(label) = &self.reference_name {
            write!(f, " for {label}")?;
        }
        if self.dry_run {
            return write!(
                f,
                " (dry run: {not_sent} would be sent in at least {calls} calls and clear \
                 {cells_cleared} cells, {refused} refused)"
            );
        }
        write!(
            f,
            " ({written} written, {refused} refused, {not_sent} not sent, {unknown} unknown"
        )?;
        for (index, job) in self.jobs.iter().enumerate() {
            write!(f, "{} {}", if index == 0 { "; Bulk job" } else { "," }, job.id)?;
        }
        f.write_str(")")
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} over {}", self.api)
    }
}
