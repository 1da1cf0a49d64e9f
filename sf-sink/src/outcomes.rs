//! Each row's outcome, and the Ids that are left with Salesforce until someone asks.

use std::{
    fmt,
    ops::Range,
    sync::{Arc, Mutex},
};

use arrow_array::{
    ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray,
    builder::{ListBuilder, StringBuilder},
};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use futures::future::try_join_all;
use sf_soql::Id;
use sf_transport::{Client, write::IngestJob};

use crate::{
    Error, Outcome, Result, RowOutcome,
    layout::Layout,
    rows::Rows,
    run::JOBS_AT_ONCE,
    send::match_results,
    spool::{Spool, lock},
};

const BATCH_ROWS: usize = 8192;

/// What is known of a row whose job has said no more than that it wrote all of its rows.
pub(crate) const WRITTEN_WITHOUT_ID: Outcome = Outcome::Written { id: None, created: None };

/// A Bulk 2.0 job that wrote every row. Its results would take as long to download as its rows took
/// to upload, and tell only the Ids.
pub(crate) struct Unread {
    pub(crate) client: Client,
    pub(crate) layout: Arc<Layout>,
    pub(crate) job: IngestJob,
    /// The positions of its parcel in the input, from 0.
    pub(crate) rows: Range<u64>,
}

/// The outcomes of one write, which the clones of its report share.
#[derive(Default)]
pub(crate) struct Ledger {
    spool: Mutex<Spool>,
    pub(crate) unread: tokio::sync::Mutex<Vec<Unread>>,
}

impl Ledger {
    pub(crate) fn keep(&self, rows: &Rows) -> std::io::Result<()> {
        lock(&self.spool).keep(rows)
    }

    /// Reads the results that are still unread. After an error, another call goes on from there.
    pub(crate) async fn fetch_ids(&self) -> Result<()> {
        let mut unread = self.unread.lock().await;
        while !unread.is_empty() {
            let others = unread.len().saturating_sub(JOBS_AT_ONCE);
            try_join_all(unread[others..].iter().map(|job| self.read(job))).await?;
            unread.truncate(others);
        }
        Ok(())
    }

    /// Makes no call if the rows have their Ids by now.
    async fn read(&self, Unread { client, layout, job, rows }: &Unread) -> Result<()> {
        let mut parcel = self.load(rows)?;
        let lacks_id = |index: &usize| parcel.rows[*index].outcome == WRITTEN_WITHOUT_ID;
        let chosen: Vec<usize> = (0..parcel.rows.len()).filter(lacks_id).collect();
        match_results(client, layout, job, &mut parcel, &chosen).await?;
        // The job's totals stand, whatever its results fail to show.
        for index in chosen {
            let outcome = &mut parcel.rows[index].outcome;
            if !matches!(outcome, Outcome::Written { .. }) {
                *outcome = WRITTEN_WITHOUT_ID;
            }
        }
        // What the file does not take stays in memory.
        parcel.only_keys().for_each(|run| drop(self.keep(&run)));
        Ok(())
    }

    fn load(&self, positions: &Range<u64>) -> Result<Rows> {
        let (mut spool, mut parcel) = (lock(&self.spool), Rows::default());
        parcel.before = positions.start;
        while let next = parcel.before + parcel.rows.len() as u64
            && next < positions.end
            && let Some(run) = spool.next(next)?
        {
            for row in run.rows {
                parcel.push(&run.texts[row.text as usize], row);
            }
        }
        Ok(parcel)
    }
}

/// Every row's outcome, in input order. An item fails only if a temporary file cannot be read.
pub struct Outcomes {
    ledger: Arc<Ledger>,
    positions: Range<u64>,
    reference_name: Option<String>,
    with_ids: bool,
    /// `None` past the last rows that were kept. Rows that follow a stop are only counted.
    run: Option<Rows>,
}

impl Outcomes {
    pub(crate) fn new(report: &crate::Report, with_ids: bool) -> Self {
        let (ledger, reference_name) = (report.ledger.clone(), report.reference_name.clone());
        Self {
            ledger,
            positions: 0..report.rows,
            reference_name,
            with_ids,
            run: Some(Rows::default()),
        }
    }

    /// The schema of [`batches`](Self::batches).
    pub fn schema() -> SchemaRef {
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

    /// The outcomes as record batches.
    pub fn batches(mut self) -> impl Iterator<Item = Result<RecordBatch>> + Send + 'static {
        std::iter::from_fn(move || {
            match self.by_ref().take(BATCH_ROWS).collect::<Result<Vec<_>>>() {
                Ok(rows) if rows.is_empty() => None,
                rows => Some(rows.and_then(|rows| batch(&rows, self.reference_name.as_deref()))),
            }
        })
    }

    fn at(&mut self, position: u64) -> Result<RowOutcome> {
        if self.run.as_ref().is_some_and(|run| position >= run.before + run.rows.len() as u64) {
            self.run = lock(&self.ledger.spool).next(position)?;
        }
        let kept = self
            .run
            .as_ref()
            .and_then(|run| Some((run, position.checked_sub(run.before)? as usize)));
        let outcome = match kept.map(|(run, index)| &run.rows[index].outcome) {
            Some(Outcome::Written { .. }) if !self.with_ids => WRITTEN_WITHOUT_ID,
            outcome => outcome.cloned().unwrap_or_default(),
        };
        Ok(RowOutcome {
            row: position + 1,
            key: kept.and_then(|(run, index)| run.key(index)),
            outcome,
        })
    }
}

impl Iterator for Outcomes {
    type Item = Result<RowOutcome>;

    fn next(&mut self) -> Option<Self::Item> {
        self.positions.next().map(|position| self.at(position))
    }
}

impl fmt::Debug for Outcomes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outcomes").field("positions", &self.positions).finish_non_exhaustive()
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
    RecordBatch::try_new(Outcomes::schema(), columns).map_err(|error| Error::Input(error.into()))
}
