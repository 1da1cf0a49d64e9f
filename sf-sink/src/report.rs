//! The account of a write.

use std::{fmt, sync::Arc};

use sf_soql::Id;
use sf_transport::write::{Operation, RowError};

use crate::{Api, Outcomes, Result, WriteOptions, outcomes::Ledger, rows::Rows};

/// What became of one row.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Outcome {
    /// Salesforce saved or deleted the record.
    Written {
        /// The record's Id. `None`, with `created`, from [`Report::outcomes_without_ids`], or if the
        /// results of a job that wrote every row do not tell this row from another.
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
        Self::Written { id: Id::from_bytes(id), created }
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
    pub(crate) ledger: Arc<Ledger>,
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
            refused: 0,
            not_sent: 0,
            unknown: 0,
            cells_cleared: 0,
            calls: 0,
            jobs: Vec::new(),
            ledger: Arc::default(),
        }
    }

    /// Every row's outcome, with the Ids of the written ones.
    ///
    /// The first time, this takes one call and a download for each Bulk 2.0 job that wrote all of its
    /// rows by an external id. Salesforce keeps those results for seven days. After an error it may be called again.
    pub async fn outcomes(&self) -> Result<Outcomes> {
        self.ledger.fetch_ids().await?;
        Ok(Outcomes::new(self, true))
    }

    /// Every row's outcome, without a call. Written rows have neither `id` nor `created`.
    pub fn outcomes_without_ids(&self) -> Outcomes {
        Outcomes::new(self, false)
    }

    /// How many written rows are known to be new records. For an upsert this costs what
    /// [`outcomes`](Self::outcomes) does.
    pub async fn created(&self) -> Result<u64> {
        match self.operation {
            Operation::Insert => Ok(self.written),
            Operation::Upsert => self.outcomes().await?.try_fold(0, |count, row| {
                Ok(count + u64::from(row?.outcome.created() == Some(true)))
            }),
            _ => Ok(0),
        }
    }

    pub(crate) fn count(&mut self, rows: &Rows) {
        for row in &rows.rows {
            match row.outcome {
                Outcome::Written { .. } => self.written += 1,
                Outcome::Refused(_) => self.refused += 1,
                Outcome::Unknown(_) => self.unknown += 1,
                Outcome::NotSent => {}
            }
            if matches!(row.outcome, Outcome::Written { .. }) || self.dry_run && row.is_unsent() {
                self.cells_cleared += u64::from(row.cleared);
            }
        }
    }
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
