//! A table that is merged in memory and written whole. That suits up to a few million rows; beyond
//! that, apply the same events to a database or a table format.

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch, new_null_array};
use arrow_schema::{FieldRef, Schema};
use arrow_select::interleave::interleave;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use salesforce_arrow::sync::{Begin, KEY, retired_name};

const BATCH_ROWS: usize = 65_536;

/// A batch, and a row in it.
type Place = (usize, usize);

#[derive(Default)]
pub struct Table {
    fields: Vec<FieldRef>,
    /// Every batch that was read or received, each with only some of the columns.
    batches: Vec<RecordBatch>,
    /// For each Id, the places that hold its values. Later ones win.
    rows: BTreeMap<String, Vec<Place>>,
    is_keyless: bool,
    is_changed: bool,
}

impl Table {
    pub fn read(file: File) -> Result<Self> {
        let reader = ParquetRecordBatchReaderBuilder::try_new(file)?.with_batch_size(BATCH_ROWS);
        let mut table = Self { fields: reader.schema().fields().to_vec(), ..Self::default() };
        for batch in reader.build()? {
            table.put(batch?, true);
        }
        Ok(Self { is_changed: false, ..table })
    }

    pub fn write(&mut self, file: &File) -> Result<()> {
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let mut writer = ArrowWriter::try_new(file, self.schema(), Some(properties))?;
        for batch in self.batches() {
            writer.write(&batch?)?;
        }
        writer.close()?;
        self.is_changed = false;
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// Moves retyped columns aside and adds new ones. No column is ever dropped.
    pub fn reshape(&mut self, begin: &Begin) -> Result<()> {
        self.is_keyless = !begin.keyed;
        for name in &begin.retyped {
            let aside = retired_name(name, |name| self.has(name));
            let rename = |field: &FieldRef| match field.name() == name {
                true => Arc::new(field.as_ref().clone().with_name(&aside)),
                false => field.clone(),
            };
            self.fields = self.fields.iter().map(rename).collect();
            for batch in &mut self.batches {
                let fields: Vec<_> = batch.schema_ref().fields().iter().map(rename).collect();
                *batch =
                    RecordBatch::try_new(Arc::new(Schema::new(fields)), batch.columns().to_vec())?;
            }
        }
        for field in begin.schema.fields() {
            if !self.has(field.name()) {
                self.fields.push(field.clone());
                self.is_changed = true;
            }
        }
        Ok(())
    }

    /// Lays the batch's columns over the rows with its Ids. With `insert`, it adds the other rows.
    pub fn put(&mut self, batch: RecordBatch, insert: bool) {
        let ids = batch
            .column_by_name(KEY)
            .filter(|_| !self.is_keyless)
            .map(|ids| ids.as_string::<i32>());
        for row in 0..batch.num_rows() {
            let id =
                ids.map_or_else(|| self.rows.len().to_string(), |ids| ids.value(row).to_owned());
            if insert || self.rows.contains_key(&id) {
                self.rows.entry(id).or_default().push((self.batches.len(), row));
                self.is_changed = true;
            }
        }
        self.batches.push(batch);
    }

    pub fn remove(&mut self, id: &str) {
        self.is_changed |= self.rows.remove(id).is_some();
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.is_changed = true;
    }

    /// The current rows, in Id order.
    pub fn batches(&self) -> impl Iterator<Item = Result<RecordBatch>> {
        let mut rows = self.rows.values();
        std::iter::from_fn(move || {
            let rows: Vec<_> = rows.by_ref().take(BATCH_ROWS).collect();
            (!rows.is_empty()).then(|| {
                let columns = self.fields.iter().map(|field| self.column(field, &rows));
                Ok(RecordBatch::try_new(self.schema(), columns.collect::<Result<_>>()?)?)
            })
        })
    }

    fn column(&self, field: &FieldRef, rows: &[&Vec<Place>]) -> Result<ArrayRef> {
        let null = new_null_array(field.data_type(), 1);
        let held: Vec<_> =
            self.batches.iter().map(|batch| batch.column_by_name(field.name())).collect();
        let latest = |places: &&Vec<Place>| {
            places
                .iter()
                .rfind(|(batch, _)| held[*batch].is_some())
                .map_or((held.len(), 0), |place| *place)
        };
        let sources: Vec<_> =
            held.iter().chain([&None]).map(|column| column.unwrap_or(&null).as_ref()).collect();
        Ok(interleave(&sources, &rows.iter().map(latest).collect::<Vec<_>>())?)
    }

    fn has(&self, name: &str) -> bool {
        self.fields.iter().any(|field| field.name() == name)
    }

    fn schema(&self) -> Arc<Schema> {
        Arc::new(Schema::new(self.fields.clone()))
    }
}
