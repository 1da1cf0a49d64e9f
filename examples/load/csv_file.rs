//! CSV as spreadsheets save it. Every cell is read as text, which the sink converts by its field.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use arrow_array::{ArrayRef, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use csv::{ByteRecord, Reader, ReaderBuilder, StringRecord};
use salesforce_arrow::metadata::Describe;
use salesforce_arrow::soql::FieldType;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How far down the header may be, below a title or notes.
const HEADER_ROWS: usize = 20;
const BATCH_ROWS: usize = 4096;
/// How Salesforce's own tools spell a null.
const NULL: &str = "#N/A";

pub struct CsvFile {
    path: PathBuf,
    pub delimiter: u8,
    /// The records up to and including the header.
    skipped: usize,
    /// A column without a name must be empty.
    columns: Vec<Column>,
}

struct Column {
    name: String,
    is_number: bool,
}

fn reader(path: &Path, delimiter: u8) -> csv::Result<Reader<File>> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_path(path)
}

impl CsvFile {
    /// Finds the header: the first row that names the most fields, under any delimiter.
    pub fn open(path: &Path, object: &Describe) -> Result<Self> {
        let is_known = |name: &str| {
            let parent = name.split_once('.').and_then(|(parent, _)| parent.rsplit(':').next());
            parent.map_or(object.field(name), |parent| object.parent(parent)).is_some()
        };
        let (mut best, mut most) = (None, 0);
        for delimiter in DELIMITERS {
            for (index, record) in
                reader(path, delimiter)?.byte_records().take(HEADER_ROWS).enumerate()
            {
                let names = text(record?)?;
                let known = names.iter().filter(|name| is_known(name.trim())).count();
                if known > most {
                    (best, most) = (Some((delimiter, index + 1, names)), known);
                }
            }
        }
        let (delimiter, skipped, names) = best.with_context(|| {
            format!("none of its first {HEADER_ROWS} rows is a header with the API name of a field of {}", object.name)
        })?;
        let column = |name: &str| {
            use FieldType::*;
            let field_type = object.field(name.trim()).map(|field| field.field_type());
            let is_number = matches!(field_type, Some(Int | Long | Double | Currency | Percent));
            Column { name: name.trim().to_owned(), is_number }
        };
        Ok(Self {
            path: path.to_owned(),
            delimiter,
            skipped,
            columns: names.iter().map(column).collect(),
        })
    }

    fn named(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns.iter().enumerate().filter(|(_, column)| !column.name.is_empty())
    }

    pub fn schema(&self) -> SchemaRef {
        let field = |(_, column): (_, &Column)| Field::new(&column.name, DataType::Utf8, true);
        Arc::new(Schema::new(self.named().map(field).collect::<Vec<_>>()))
    }

    pub fn batches(&self) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        let records = reader(&self.path, self.delimiter)?.into_byte_records().skip(self.skipped);
        let is_blank = |record: &ByteRecord| record.as_slice().trim_ascii().is_empty();
        let mut rows = records
            .filter(move |record| !record.as_ref().is_ok_and(is_blank))
            .map(|record| self.row(record?));
        Ok(std::iter::from_fn(move || {
            match rows.by_ref().take(BATCH_ROWS).collect::<Result<Vec<_>>>() {
                Ok(rows) if rows.is_empty() => None,
                rows => Some(rows.and_then(|rows| self.batch(&rows))),
            }
        }))
    }

    fn row(&self, record: ByteRecord) -> Result<StringRecord> {
        let line = record.position().map_or(0, csv::Position::line);
        let row = text(record)?;
        // Padding a short row with nulls would clear fields.
        if let Some((_, missing)) = self.named().find(|(index, _)| *index >= row.len()) {
            bail!("line {line} ends before the column {}", missing.name);
        }
        for (index, cell) in
            row.iter().map(str::trim).enumerate().filter(|(_, cell)| !cell.is_empty())
        {
            let Some(column) = self.columns.get(index).filter(|column| !column.name.is_empty())
            else {
                bail!(
                    "line {line} has a value in column {}, which has no name in the header",
                    index + 1
                );
            };
            // Where cells are not split at commas, the comma is often the decimal mark.
            if column.is_number && self.delimiter == b';' && may_group_thousands(cell) {
                bail!(
                    "line {line}: the dot in {} may mark thousands or decimals; save the file without thousands separators, or with commas between the cells",
                    column.name
                );
            }
        }
        Ok(row)
    }

    fn batch(&self, rows: &[StringRecord]) -> Result<RecordBatch> {
        let column = |(index, _): (usize, _)| -> ArrayRef {
            let cells = rows
                .iter()
                .map(|row| row.get(index).filter(|cell| !matches!(cell.trim(), "" | NULL)));
            Arc::new(cells.collect::<StringArray>())
        };
        Ok(RecordBatch::try_new(self.schema(), self.named().map(column).collect())?)
    }
}

fn text(record: ByteRecord) -> Result<StringRecord> {
    let line = record.position().map_or(0, csv::Position::line);
    StringRecord::from_byte_record(record)
        .map_err(|_| anyhow!("line {line} is not UTF-8; save the file as \"CSV UTF-8\""))
}

fn may_group_thousands(number: &str) -> bool {
    number.trim_start_matches('-').split_once('.').is_some_and(|(whole, rest)| {
        matches!(whole.len(), 1..=3)
            && !whole.starts_with('0')
            && rest.len() == 3
            && !rest.contains(',')
    })
}
