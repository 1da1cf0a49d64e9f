//! The scans of a sync, and the events that their rows become.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{BooleanArray, RecordBatch};
use arrow_schema::{DataType, Schema, SchemaRef};
use arrow_select::filter::filter_record_batch;
use async_stream::try_stream;
use chrono::{DateTime, Utc};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use sf_metadata::Metadata;
use sf_scan::{IdRange, ReadOptions, Scan, Transport};
use sf_soql::{FieldType, Id, Predicate, col};

use crate::inventory::ids;
use crate::state::Work;
use crate::{Error, Event, KEY, Result, Source, SyncOptions};

const IS_DELETED: &str = "IsDeleted";
/// Each file costs a call, and a window has to fit in one run's call budget.
const FILES_PER_WINDOW: u64 = 500;

type Rows = BoxStream<'static, Result<RecordBatch>>;

pub(crate) struct Reader {
    pub metadata: Metadata,
    pub source: Source,
    pub options: SyncOptions,
    pub read: ReadOptions,
}

/// How one window is read.
#[derive(Clone, Copy)]
pub(crate) struct Manner {
    /// Whether the copy is known to lack the rows.
    pub new: bool,
    /// Whether the window's size is unknown, so that its first page must tell.
    pub unmeasured: bool,
}

pub(crate) enum Step {
    Apply(Event),
    /// An unmeasured window holds too many rows. None was given.
    TooLarge,
    /// Salesforce refused to list the changed rows without the filter.
    LeaversUnknown,
    Finished(IdRange),
}

/// The rows of a window.
pub(crate) enum Bounds {
    Ids(IdRange),
    Parents(Predicate),
}

impl Bounds {
    pub fn apply(&self, scan: Scan) -> Scan {
        match self {
            Self::Ids(range) => scan.id_range(*range),
            Self::Parents(parents) => scan.filter(parents.clone()),
        }
    }
}

impl Reader {
    /// Every row of `object` that the user can see, deleted and archived ones too.
    fn all_of(&self, object: &str) -> Scan {
        Scan::new(&self.metadata, object).options(self.read.clone()).columns([KEY])
    }

    pub fn all(&self) -> Scan {
        self.all_of(&self.source.object)
    }

    /// The rows that pass the user's conditions, deleted ones too.
    pub fn matching(&self) -> Scan {
        let scan = self.options.filter.iter().cloned().fold(self.all(), Scan::filter);
        let scan = self.options.raw_filter.iter().fold(scan, Scan::raw_filter);
        self.options.start.into_iter().fold(scan, |scan, start| self.changed_since(scan, start))
    }

    /// The rows that belong in the copy.
    pub fn live(&self) -> Scan {
        let is_live = self.deleted_flag().map(|flag| col(flag).eq(false));
        is_live.into_iter().fold(self.matching(), Scan::filter)
    }

    /// The rows that a pass reads.
    pub fn rows_of(&self, work: &Work) -> Scan {
        // Salesforce refuses the file of a deleted row. And a condition of ours must not pass for
        // the one that `bulk_require_predicate` asks of the user.
        let is_live_only = self.file_columns(work) > 0
            || *work == Work::AllRows && !self.read.bulk_require_predicate;
        let scan = if is_live_only { self.live() } else { self.matching() };
        match work {
            Work::RowsSince(since) => self.changed_since(scan, *since),
            Work::AllRows | Work::Columns(_) => scan,
        }
    }

    /// Whether a pass can miss changed rows, which must then leave the copy.
    pub fn has_leavers(&self, work: &Work) -> bool {
        matches!(work, Work::RowsSince(_))
            && (self.options.is_filtered() || self.file_columns(work) > 0)
    }

    pub fn file_columns(&self, work: &Work) -> u64 {
        let schema = self.schema_of(work);
        schema.fields().iter().filter(|field| *field.data_type() == DataType::Binary).count() as u64
    }

    /// About how many rows each window of a pass holds.
    pub fn window_rows(&self, work: &Work) -> u64 {
        match self.file_columns(work) {
            0 => self.options.window_rows,
            files => self.options.window_rows.min(FILES_PER_WINDOW.div_ceil(files)),
        }
    }

    /// The rows whose Ids are cut into a pass's windows.
    pub fn extent_of(&self, work: &Work) -> Scan {
        match (&self.source.through, work) {
            (Some((_, parent)), _) => self.all_of(parent),
            (None, Work::RowsSince(since)) => self.changed_since(self.all(), *since),
            (None, _) => self.rows_of(work),
        }
    }

    pub async fn bounds(&self, window: IdRange) -> Result<Bounds> {
        let Some((lookup, parent)) = &self.source.through else { return Ok(Bounds::Ids(window)) };
        let parents: Vec<_> =
            collect_ids(rows(self.all_of(parent).id_range(window)).await?).await?;
        Ok(Bounds::Parents(col(lookup).is_in(parents)))
    }

    /// The events of one window of a pass, then `Finished`.
    pub fn window(
        self: Arc<Self>,
        work: Work,
        window: IdRange,
        manner: Manner,
    ) -> BoxStream<'static, Result<Step>> {
        Box::pin(try_stream! {
            let bounds = self.bounds(window).await?;
            let most_rows = manner.unmeasured.then(|| self.window_rows(&work));
            // The changed Ids are listed first, so that one which the read then misses is sure not
            // to belong.
            let mut leavers = HashSet::new();
            if let Work::RowsSince(since) = work && self.has_leavers(&work) {
                let changed = bounds.apply(self.changed_since(self.all(), since));
                match self.open(changed, most_rows).await {
                    Ok(Some(changed)) => leavers = collect_ids(changed).await?,
                    Ok(None) => {
                        yield Step::TooLarge;
                        return;
                    }
                    Err(error) if error.is_refusal() => yield Step::LeaversUnknown,
                    Err(error) => Err(error)?,
                }
            }
            let schema = self.schema_of(&work);
            let scan = bounds.apply(self.rows_of(&work));
            let scan = match work {
                Work::Columns(_) => scan.columns(names(&schema)),
                Work::AllRows | Work::RowsSince(_) => self.with_columns(scan, &schema),
            };
            let Some(mut rows) = self.open(scan, most_rows).await? else {
                yield Step::TooLarge;
                return;
            };
            while let Some(batch) = rows.try_next().await? {
                if !leavers.is_empty() {
                    for id in ids(&batch)? {
                        leavers.remove(&id);
                    }
                }
                if matches!(work, Work::Columns(_)) {
                    yield Step::Apply(Event::Update(project(&batch, &schema)?));
                    continue;
                }
                for event in self.events(&batch, manner.new)? {
                    yield Step::Apply(event);
                }
            }
            if !leavers.is_empty() {
                yield Step::Apply(Event::Delete(leavers.into_iter().collect()));
            }
            yield Step::Finished(window);
        })
    }

    /// Selects the columns of `schema`, and the one that tells deleted rows.
    pub fn with_columns(&self, scan: Scan, schema: &Schema) -> Scan {
        let flag = self.deleted_flag().filter(|flag| schema.index_of(flag).is_err());
        scan.columns(names(schema).chain(flag))
    }

    /// A delete of the batch's deleted rows, and an upsert of the others.
    pub fn events(&self, batch: &RecordBatch, new: bool) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        let mut rows = project(batch, &self.source.schema)?;
        let flags =
            self.deleted_flag().and_then(|flag| batch.column_by_name(flag)?.as_boolean_opt());
        if let Some(deleted) = flags.filter(|flags| flags.true_count() > 0) {
            if !new {
                events.push(Event::Delete(ids(&filter_record_batch(&rows, deleted)?)?));
            }
            let live: BooleanArray = deleted.iter().map(|flag| Some(flag != Some(true))).collect();
            rows = filter_record_batch(&rows, &live)?;
        }
        events.extend((rows.num_rows() > 0).then_some(Event::Upsert { rows, new }));
        Ok(events)
    }

    fn schema_of(&self, work: &Work) -> SchemaRef {
        let schema = &self.source.schema;
        let Work::Columns(names) = work else { return schema.clone() };
        let names =
            [KEY].into_iter().chain(names.iter().map(String::as_str).filter(|it| *it != KEY));
        let fields = names.filter_map(|name| Some(schema.fields().find(name)?.1.clone()));
        Arc::new(Schema::new(fields.collect::<Vec<_>>()))
    }

    fn changed_since(&self, scan: Scan, since: DateTime<Utc>) -> Scan {
        self.source.cursor.iter().fold(scan, |scan, cursor| scan.filter(col(cursor).ge(since)))
    }

    fn deleted_flag(&self) -> Option<&str> {
        let field = self.source.describe.field(IS_DELETED)?;
        (field.field_type() == FieldType::Boolean).then_some(field.name.as_str())
    }

    /// `None` if an unmeasured window turns out to hold more than `most_rows`.
    async fn open(&self, mut scan: Scan, most_rows: Option<u64>) -> Result<Option<Rows>> {
        // A Bulk job costs several calls even when nothing has changed.
        if most_rows.is_some() && self.read.transport == Transport::Bulk {
            scan = scan.transport(Transport::Auto);
        }
        let mut batches = scan.stream().await?;
        let first = batches.try_next().await;
        // The size comes before any error, since the quota may refuse the whole and admit a window.
        if most_rows.is_some() && batches.stats().get().expected_rows > most_rows {
            return Ok(None);
        }
        Ok(Some(stream::iter(first?.map(Ok)).chain(batches).map_err(Error::from).boxed()))
    }
}

fn names(schema: &Schema) -> impl Iterator<Item = &str> {
    schema.fields().iter().map(|field| field.name().as_str())
}

pub(crate) async fn rows(scan: Scan) -> Result<Rows> {
    Ok(scan.stream().await?.map_err(Error::from).boxed())
}

pub(crate) async fn collect_ids<Ids: Default + Extend<Id>>(mut rows: Rows) -> Result<Ids> {
    let mut all = Ids::default();
    while let Some(batch) = rows.try_next().await? {
        all.extend(ids(&batch)?);
    }
    Ok(all)
}

/// The leading columns of the batch, which fails if a field changed its type during the run.
fn project(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let columns = batch.columns().iter().take(schema.fields().len()).cloned().collect();
    Ok(RecordBatch::try_new(schema.clone(), columns)?)
}
