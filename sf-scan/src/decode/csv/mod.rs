//! Bulk result pages.

mod records;
mod regular;

use std::collections::HashMap;
use std::{fmt, mem};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::cell::{Block, Cell, Syntax, block_rows};
use super::column::{self, Column};
use super::{DecodeError, DecodeErrorKind, MAX_PAGE_BYTES, MAX_RECORD_BYTES};

/// How much of a push is taken in at a time, so that it is decoded while still in cache.
const INTAKE_BYTES: usize = 256 << 10;

/// The most rows to make room for in advance.
const MAX_RESERVED_ROWS: usize = 1 << 16;

/// The most bytes that are held back to gather a full block of wide rows.
const MAX_HELD_BYTES: usize = 1 << 20;

/// How a [`CsvDecoder`] cuts its page into batches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CsvOptions {
    /// The most rows in a batch.
    pub batch_rows: usize,
    /// A batch ends with the row that brings it to this many bytes of CSV.
    pub batch_bytes: usize,
    /// Rows to pass over at the start: those that an earlier, cut download delivered.
    pub skip_rows: u64,
}

impl Default for CsvOptions {
    fn default() -> Self {
        Self { batch_rows: 8192, batch_bytes: 4 << 20, skip_rows: 0 }
    }
}

/// The column names of a Bulk result that starts with `prefix`, or `None` if more bytes are needed.
pub fn csv_header(prefix: &[u8]) -> Result<Option<Vec<String>>, DecodeError> {
    match records::header(&prefix[..prefix.len().min(MAX_RECORD_BYTES)])? {
        None if prefix.len() > MAX_RECORD_BYTES => Err(record_too_large()),
        header => Ok(header.map(|(names, _)| names)),
    }
}

/// Decodes one Bulk result page from bytes that may be cut anywhere.
///
/// The header must name every field of the schema, in any order and letter case; other columns
/// are passed over. After an error, every later call returns that error.
pub struct CsvDecoder {
    object: String,
    schema: SchemaRef,
    options: CsvOptions,
    columns: Vec<Column>,
    header: Option<Header>,
    /// Bytes that are not decoded yet. They start on a record boundary.
    pending: Vec<u8>,
    /// How large `pending` must be to be worth decoding.
    decode_at: usize,
    /// The size of a record in the latest block.
    row_bytes: usize,
    scanner: regular::Scanner,
    cells: Vec<Cell>,
    /// Records read, skipped ones included.
    rows: u64,
    /// The rows and CSV bytes of the batch being built.
    batch_rows: usize,
    batch_bytes: usize,
    delivered: u64,
    failure: Option<DecodeError>,
}

struct Header {
    width: usize,
    /// Each field's position in a record.
    slots: Vec<usize>,
}

/// The records to find for one block.
#[derive(Clone, Copy)]
struct Wanted {
    width: usize,
    rows: usize,
    /// The block ends early with the record that reaches this position.
    until: usize,
}

impl CsvDecoder {
    /// A decoder for one page. `object` is for error messages.
    pub fn new(object: &str, schema: SchemaRef, options: CsvOptions) -> Result<Self, DecodeError> {
        let columns = schema.fields().iter().map(|field| Column::new(field));
        let columns = columns.collect::<Result<_, _>>().map_err(|error| error.of_object(object))?;
        Ok(Self {
            object: object.to_owned(),
            schema,
            options: CsvOptions {
                batch_rows: options.batch_rows.max(1),
                batch_bytes: options.batch_bytes.clamp(1, MAX_PAGE_BYTES),
                ..options
            },
            columns,
            header: None,
            pending: Vec::new(),
            decode_at: 0,
            row_bytes: 0,
            scanner: regular::Scanner::default(),
            cells: Vec::new(),
            rows: 0,
            batch_rows: 0,
            batch_bytes: 0,
            delivered: options.skip_rows,
            failure: None,
        })
    }

    /// Takes the next bytes of the body and returns the batches that they complete.
    pub fn push(&mut self, bytes: &[u8]) -> Result<Vec<RecordBatch>, DecodeError> {
        self.run(|this, batches| {
            for piece in bytes.chunks(INTAKE_BYTES) {
                this.pending.extend_from_slice(piece);
                if this.pending.len() >= this.decode_at {
                    this.decode_pending(batches)?;
                }
            }
            Ok(())
        })
    }

    /// Ends the body and returns the last batches. A body that stops inside a record is
    /// [`DecodeErrorKind::Truncated`]; one cut between records shows only in [`Self::rows`].
    pub fn finish(&mut self) -> Result<Vec<RecordBatch>, DecodeError> {
        self.run(|this, batches| {
            this.decode_pending(batches)?;
            if !this.pending.is_empty() {
                let problem = "the body ends in the middle of a record";
                return Err(
                    DecodeError::new(DecodeErrorKind::Truncated, problem).at_index(this.rows)
                );
            }
            if this.batch_rows > 0 {
                batches.push(this.take_batch()?);
            }
            Ok(())
        })
    }

    /// The records read so far, skipped ones included: after [`Self::finish`], the page's count.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The rows skipped or returned in batches: the `skip_rows` with which to read the page again.
    pub fn delivered_rows(&self) -> u64 {
        self.delivered
    }

    fn run(
        &mut self,
        step: impl FnOnce(&mut Self, &mut Vec<RecordBatch>) -> Result<(), DecodeError>,
    ) -> Result<Vec<RecordBatch>, DecodeError> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let mut batches = Vec::new();
        if let Err(error) = step(self, &mut batches) {
            return Err(self.failure.insert(error.of_object(&self.object)).clone());
        }
        self.delivered += batches.iter().map(|batch| batch.num_rows() as u64).sum::<u64>();
        Ok(batches)
    }

    fn decode_pending(&mut self, batches: &mut Vec<RecordBatch>) -> Result<(), DecodeError> {
        let mut pending = mem::take(&mut self.pending);
        let used = self.decode(&pending, batches)?;
        pending.drain(..used);
        if pending.len() > MAX_RECORD_BYTES {
            return Err(record_too_large().at_index(self.rows));
        }
        let rows = block_rows(self.columns.len()).min(self.options.batch_rows - self.batch_rows);
        let block_bytes = (self.row_bytes * rows).min(MAX_HELD_BYTES).min(self.options.batch_bytes);
        // A long record is tried again only once it has doubled, to keep the work linear.
        self.decode_at = (pending.len() * 2).clamp(block_bytes, MAX_RECORD_BYTES + 1);
        self.pending = pending;
        Ok(())
    }

    /// Decodes the whole records of `input` and returns their length.
    fn decode(
        &mut self,
        input: &[u8],
        batches: &mut Vec<RecordBatch>,
    ) -> Result<usize, DecodeError> {
        let (header, mut at) = match self.header.take() {
            Some(header) => (header, 0),
            None => match records::header(input)? {
                Some((names, end)) => (Header::new(&names, &self.schema)?, end),
                None => return Ok(0),
            },
        };
        loop {
            let to_skip = self.options.skip_rows.saturating_sub(self.rows);
            let rows = match to_skip {
                0 => self.options.batch_rows - self.batch_rows,
                _ => usize::try_from(to_skip).unwrap_or(usize::MAX),
            };
            let wanted = Wanted {
                width: header.width,
                rows: rows.min(block_rows(header.width)),
                until: at + (self.options.batch_bytes - self.batch_bytes),
            };
            self.cells.clear();
            let end = match self.scanner.records(input, at, wanted, &mut self.cells) {
                end if end > at => end,
                _ => records::block(input, at, wanted, &mut self.cells)
                    .map_err(|error| error.after_rows(self.rows))?,
            };
            if end == at {
                break;
            }
            let found = self.cells.len() / header.width;
            self.row_bytes = (end - at) / found;
            if to_skip == 0 {
                self.append(input, &header, end - at)?;
            }
            self.rows += found as u64;
            at = end;
            if self.batch_rows == self.options.batch_rows
                || self.batch_bytes >= self.options.batch_bytes
            {
                batches.push(self.take_batch()?);
            }
        }
        self.header = Some(header);
        Ok(at)
    }

    /// Converts the noted cells, which cover `bytes` of the input.
    fn append(&mut self, input: &[u8], header: &Header, bytes: usize) -> Result<(), DecodeError> {
        let block = Block::new(input, Syntax::Csv, &self.cells, header.width);
        let earlier = self.rows - self.batch_rows as u64;
        let fields = self.schema.fields().iter().zip(&header.slots);
        for (column, (field, &slot)) in self.columns.iter_mut().zip(fields) {
            column.extend(block, slot).map_err(|cell| {
                DecodeError::from(cell).in_field(field.name()).after_rows(earlier)
            })?;
        }
        // The first block shows what a batch will need, unless the page may end with it.
        if self.batch_rows == 0 && (self.rows > 0 || block.rows == block_rows(header.width)) {
            let rows = self.options.batch_rows.min(self.options.batch_bytes / self.row_bytes + 1);
            let to_come = rows.min(MAX_RESERVED_ROWS).saturating_sub(block.rows);
            self.columns.iter_mut().for_each(|column| column.reserve(to_come + to_come / 16));
        }
        self.batch_rows += block.rows;
        self.batch_bytes += bytes;
        Ok(())
    }

    fn take_batch(&mut self) -> Result<RecordBatch, DecodeError> {
        let rows = mem::take(&mut self.batch_rows);
        self.batch_bytes = 0;
        let earlier = self.rows - rows as u64;
        let arrays = self.columns.iter_mut().zip(self.schema.fields()).map(|(column, field)| {
            column
                .finish()
                .map_err(|cell| DecodeError::from(cell).in_field(field.name()).after_rows(earlier))
        });
        column::batch(&self.schema, arrays.collect::<Result<_, _>>()?, rows)
    }
}

impl fmt::Debug for CsvDecoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("CsvDecoder");
        fields.field("object", &self.object).field("rows", &self.rows).finish_non_exhaustive()
    }
}

impl Header {
    fn new(names: &[String], schema: &SchemaRef) -> Result<Self, DecodeError> {
        let unfit =
            |problem, name| DecodeError::new(DecodeErrorKind::Header, problem).in_field(name);
        let mut positions = HashMap::with_capacity(names.len());
        for (position, name) in names.iter().enumerate() {
            if positions.insert(name.to_ascii_lowercase(), position).is_some() {
                return Err(unfit("the CSV header names this column twice", name));
            }
        }
        let slots = schema.fields().iter().map(|field| {
            let position = positions.get(&field.name().to_ascii_lowercase());
            position.copied().ok_or_else(|| unfit("the CSV header lacks this column", field.name()))
        });
        Ok(Self { width: names.len(), slots: slots.collect::<Result<_, _>>()? })
    }
}

fn record_too_large() -> DecodeError {
    let limit = MAX_RECORD_BYTES >> 20;
    DecodeError::new(DecodeErrorKind::Limit, format!("the record is over {limit} MiB"))
}
