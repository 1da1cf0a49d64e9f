//! CSV as spreadsheets save it. Every cell is read as text, which the sink converts by its field.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use arrow_array::{ArrayRef, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use csv::{Position, ReaderBuilder, StringRecord};
use salesforce_arrow::metadata::Describe;

use crate::notation::{Content, Notation};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How far down the header may be, below a title or notes.
const HEADER_ROWS: usize = 20;
const BATCH_ROWS: usize = 4096;
/// How Salesforce's own tools spell a null.
const NULL: &str = "#N/A";
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

pub struct CsvFile {
    path: PathBuf,
    pub delimiter: u8,
    /// The records up to and including the header.
    skipped: usize,
    /// A column without a name must be empty.
    columns: Vec<Column>,
    notation: Notation,
}

struct Column {
    name: String,
    content: Content,
}

/// The last record is a blank one of ours, unless a quote that is never closed has swallowed it.
fn records(
    path: &Path,
    delimiter: u8,
) -> Result<impl Iterator<Item = Result<StringRecord>> + use<>> {
    let text = File::open(path)?.chain(&b"\n "[..]);
    let reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text);
    Ok(reader.into_records().map(|record| {
        record.map_err(|error| match error.kind() {
            csv::ErrorKind::Utf8 { pos, .. } => {
                let line = pos.as_ref().map_or(0, Position::line);
                anyhow!("line {line} is not UTF-8; save the file as \"CSV UTF-8\"")
            }
            _ => error.into(),
        })
    }))
}

impl CsvFile {
    /// Finds the header: the first row that names the most fields, under any delimiter.
    pub fn open(path: &Path, object: &Describe, notation: Notation) -> Result<Self> {
        let is_known = |name: &str| {
            let parent = name.split_once('.').and_then(|(parent, _)| parent.rsplit(':').next());
            parent.map_or(object.field(name), |parent| object.parent(parent)).is_some()
        };
        let (mut best, mut most) = (None, 0);
        for delimiter in DELIMITERS {
            for (index, names) in records(path, delimiter)?.take(HEADER_ROWS).enumerate() {
                let names = names?;
                let known = names.iter().filter(|name| is_known(name.trim())).count();
                if known > most {
                    (best, most) = (Some((delimiter, index + 1, names)), known);
                }
            }
        }
        let (delimiter, skipped, names) = best.with_context(|| {
            format!(
                "none of its first {HEADER_ROWS} rows is a header with the API name of a field of \
                 {}",
                object.name
            )
        })?;
        let column = |name: &str| {
            let field_type = object.field(name).map(|field| field.field_type());
            Column { name: name.to_owned(), content: Content::of(field_type) }
        };
        let columns = names.iter().map(str::trim).map(column).collect();
        Self { path: path.to_owned(), delimiter, skipped, columns, notation }.surveyed()
    }

    /// Reads the file once, for its notation and for faults that show only at its end.
    fn surveyed(mut self) -> Result<Self> {
        let (mut last_row, mut ends_blank) = (None, true);
        for record in records(&self.path, self.delimiter)?.skip(self.skipped) {
            let record = record?;
            for (column, cell) in self.columns.iter().zip(&record) {
                self.notation.observe(column.content, cell);
            }
            ends_blank = is_blank(&record);
            last_row = if ends_blank { last_row } else { Some(record) };
        }
        match last_row {
            Some(row) if !ends_blank => {
                bail!("line {} opens a quote that never closes", line(&row))
            }
            Some(row) if self.is_total(&row) => bail!(
                "line {} looks like a row of totals; delete it, or move it up if it is a record",
                line(&row)
            ),
            _ => Ok(self),
        }
    }

    /// A word such as `Total`, and then only numbers.
    fn is_total(&self, row: &StringRecord) -> bool {
        let mut filled = row.iter().zip(&self.columns).filter(|(cell, _)| !cell.trim().is_empty());
        let word = filled.next().map(|(cell, _)| cell.trim_matches([' ', ':']).to_lowercase());
        word.is_some_and(|word| TOTALS.contains(&&*word))
            && filled.all(|(_, column)| column.content.is_number())
    }

    /// Files that were joined end to end repeat their header.
    fn is_header(&self, row: &StringRecord) -> bool {
        let names = row.iter().map(|cell| cell.trim_start_matches('\u{feff}').trim());
        names.eq(self.columns.iter().map(|column| &column.name))
    }

    fn named(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns.iter().enumerate().filter(|(_, column)| !column.name.is_empty())
    }

    pub fn schema(&self) -> SchemaRef {
        let field = |(_, column): (_, &Column)| Field::new(&column.name, DataType::Utf8, true);
        Arc::new(Schema::new(self.named().map(field).collect::<Vec<_>>()))
    }

    pub fn batches(&self) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        let mut rows = records(&self.path, self.delimiter)?
            .skip(self.skipped)
            .filter(|row| !row.as_ref().is_ok_and(|row| is_blank(row) || self.is_header(row)))
            .map(|row| self.checked(row?));
        Ok(std::iter::from_fn(move || {
            match rows.by_ref().take(BATCH_ROWS).collect::<Result<Vec<_>>>() {
                Ok(rows) if rows.is_empty() => None,
                rows => Some(rows.and_then(|rows| self.batch(&rows))),
            }
        }))
    }

    fn checked(&self, row: StringRecord) -> Result<StringRecord> {
        let line = line(&row);
        // Padding a short row with nulls would clear fields.
        if let Some((_, missing)) = self.named().find(|(index, _)| *index >= row.len()) {
            bail!("line {line} ends before the column {}", missing.name);
        }
        let is_stray = |(index, cell): (usize, &str)| {
            !cell.trim().is_empty() && self.columns.get(index).is_none_or(|it| it.name.is_empty())
        };
        if let Some(index) = row.iter().enumerate().position(is_stray) {
            let number = index + 1;
            bail!("line {line} has a value in column {number}, which has no name in the header");
        }
        Ok(row)
    }

    fn batch(&self, rows: &[StringRecord]) -> Result<RecordBatch> {
        let column = |(index, column): (usize, &Column)| -> Result<ArrayRef> {
            let cells = rows.iter().map(|row| {
                let cell = row.get(index).filter(|cell| !matches!(cell.trim(), "" | NULL));
                cell.map(|cell| self.notation.settle(column.content, cell, self.delimiter))
                    .transpose()
                    .map_err(|problem| anyhow!("line {}, {}: {problem}", line(row), column.name))
            });
            Ok(Arc::new(cells.collect::<Result<StringArray>>()?))
        };
        Ok(RecordBatch::try_new(self.schema(), self.named().map(column).collect::<Result<_>>()?)?)
    }
}

fn line(record: &StringRecord) -> u64 {
    record.position().map_or(0, Position::line)
}

fn is_blank(record: &StringRecord) -> bool {
    record.as_slice().trim().is_empty()
}
