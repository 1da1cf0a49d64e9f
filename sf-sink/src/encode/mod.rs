//! Turns record batches into [lines](crate::line), the one form that every API is fed from.

mod check;
mod kind;
mod parse;
mod source;
mod spell;

use arrow_array::RecordBatch;
use base64::{Engine, engine::general_purpose::STANDARD_PAD_INDIFFERENT};
use bytes::Bytes;
use sf_transport::write::{Operation, RowError};

pub(crate) use kind::{Class, Kind};
pub(crate) use parse::parse_flag;
use source::{Source, Value};

use crate::{
    Error, Outcome, Result,
    error::code,
    layout::{Absent, Column, Layout},
    line::CLEAR,
    rows::{Row, Rows},
};

/// Completes the sentence "the value ...". It never quotes the value.
type Problem = &'static str;

/// How many rows are encoded in one step.
const SLICE_ROWS: usize = 2048;
/// How many slices are encoded at once, on threads of their own.
pub(crate) const ENCODERS: usize = 4;
/// Bulk's limits in characters. A row that passes one could fail its whole batch.
const MAX_BULK_LINE_BYTES: usize = 400_000;
const MAX_BULK_CELL_BYTES: usize = 131_072;
/// Four bytes for each character of the longest text field.
const MAX_TEXT_BYTES: usize = 4 * 131_072;
const MAX_FILE_BYTES: usize = 2 << 30;

/// `batch` in pieces that are quick to encode.
pub(crate) fn slices(batch: RecordBatch) -> impl Iterator<Item = RecordBatch> {
    let rows = batch.num_rows();
    (0..rows).step_by(SLICE_ROWS).map(move |start| batch.slice(start, SLICE_ROWS.min(rows - start)))
}

pub(crate) fn check_columns(layout: &Layout, batch: &RecordBatch) -> Result<()> {
    let (ours, theirs) = (layout.schema.fields(), batch.schema_ref().fields());
    let alike = |(a, b): (&arrow_schema::FieldRef, &arrow_schema::FieldRef)| {
        a.name() == b.name() && a.data_type() == b.data_type()
    };
    if ours.len() != theirs.len() || !ours.iter().zip(theirs).all(alike) {
        return Err(Error::Input("a batch has other columns than the first".into()));
    }
    Ok(())
}

/// Encodes `batch`, which follows `before` other rows. A row that cannot be sent comes out refused.
pub(crate) fn encode(layout: &Layout, batch: &RecordBatch, before: u64) -> Result<Rows> {
    check_columns(layout, batch)?;
    let sources = layout.columns.iter().map(|column| Source::new(batch.column(column.input)));
    let sources: Vec<Source> =
        sources.collect::<Result<_, _>>().map_err(|e| Error::Input(e.into()))?;
    let mut text = Vec::with_capacity(batch.num_rows() * sources.len() * 20);
    let encode_row = |index| {
        let mut line =
            Line { text: &mut text, row: Row::default(), number: before + index as u64 + 1 };
        line.write(layout, &sources, index);
        line.row
    };
    let rows = (0..batch.num_rows()).map(encode_row).collect();
    let mut rows = Rows { before, text: text.into(), rows };
    if layout.options.dry_run {
        check::check_values(layout, &mut rows);
    }
    Ok(rows)
}

/// A row being encoded.
struct Line<'a> {
    text: &'a mut Vec<u8>,
    row: Row,
    number: u64,
}

impl Line<'_> {
    fn write(&mut self, layout: &Layout, sources: &[Source], index: usize) {
        let start = self.text.len();
        for (column, source) in layout.columns.iter().zip(sources) {
            let cell = self.text.len();
            if let Err(problem) = self.cell(column, source, index) {
                self.text.truncate(cell);
                let code = if problem == NO_KEY { code::MISSING_KEY } else { code::INVALID_VALUE };
                self.row.outcome = refusal(code, column, problem);
                break;
            }
            self.text.push(b',');
        }
        match self.text.len() - start {
            0 => {}
            // A line with nothing on it would not count as a row.
            1 => drop(self.text.splice(start.., *b"\"\"")),
            _ => drop(self.text.pop()),
        }
        self.text.push(b'\n');
        self.row.line = start..self.text.len();
        self.row.rest_only |= self.row.line.len() > MAX_BULK_LINE_BYTES;
        if layout.operation == Operation::Insert {
            self.row.cleared = 0;
        } else if self.row.is_unsent() && self.is_foreign(layout) {
            let problem = "is the Id of another object's record";
            self.row.outcome = refusal(code::INVALID_VALUE, &layout.columns[0], problem);
        }
    }

    /// REST would delete a record of any object.
    fn is_foreign(&self, layout: &Layout) -> bool {
        let prefix = layout.object.key_prefix.as_ref().filter(|_| layout.columns[0].name == "Id");
        prefix
            .is_some_and(|prefix| !self.text[self.row.line.clone()].starts_with(prefix.as_bytes()))
    }

    #[inline(always)]
    fn cell(&mut self, column: &Column, source: &Source, index: usize) -> Result<(), Problem> {
        let mut value = source.value(index);
        match value {
            Value::Null => return self.absent(column.null),
            Value::Text(text) => match trimmed(text.as_bytes()) {
                [] => return self.absent(column.blank),
                _ if column.only_nulls => return Ok(()),
                base64 if column.kind == Kind::File => return self.file(decode(base64)?),
                _ if text.len() > MAX_TEXT_BYTES => return Err("is longer than any field"),
                stored => {
                    // Bulk has no way to say the text that means null.
                    self.row.rest_only |=
                        stored.eq_ignore_ascii_case(CLEAR) || text.len() > MAX_BULK_CELL_BYTES;
                    // A padded key might miss the stored one, and make a second record.
                    if stored.len() < text.len() && column.is_matched() {
                        value = Value::Text(text.trim_matches(|c| c <= ' '));
                    }
                }
            },
            _ if column.only_nulls => return Ok(()),
            Value::Binary => return self.file(source.file(index)),
            _ => {}
        }
        spell::spell(column.kind, value, self.text)
    }

    #[inline(always)]
    fn absent(&mut self, absent: Absent) -> Result<(), Problem> {
        match absent {
            Absent::Keep => return Ok(()),
            Absent::Refuse => return Err(NO_KEY),
            Absent::Clear => self.text.extend_from_slice(CLEAR),
            Absent::Uncheck => self.text.extend_from_slice(b"false"),
        }
        self.row.cleared = self.row.cleared.saturating_add(1);
        Ok(())
    }

    /// The cell names the file as a zip batch does.
    fn file(&mut self, content: Bytes) -> Result<(), Problem> {
        if content.len() > MAX_FILE_BYTES {
            return Err("is larger than the 2 GB that Salesforce takes");
        }
        self.text.push(b'#');
        self.text.extend_from_slice(itoa::Buffer::new().format(self.number).as_bytes());
        self.row.file = Some(Box::new(content));
        Ok(())
    }
}

const NO_KEY: Problem = "is missing, and it is the row's key";

pub(crate) fn refusal(code: &str, column: &Column, problem: &str) -> Outcome {
    let (message, fields) = (format!("the value {problem}"), vec![column.name.clone()]);
    Outcome::Refused(Box::new(RowError { code: code.to_owned(), message, fields }))
}

/// Without the spaces and control characters that Salesforce strips from both ends.
#[inline(always)]
pub(crate) fn trimmed(mut text: &[u8]) -> &[u8] {
    while let [0..=32, rest @ ..] = text {
        text = rest;
    }
    while let [rest @ .., 0..=32] = text {
        text = rest;
    }
    text
}

fn decode(base64: &[u8]) -> Result<Bytes, Problem> {
    let unwrapped: Vec<u8> =
        base64.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    STANDARD_PAD_INDIFFERENT.decode(unwrapped).map(Bytes::from).map_err(|_| "is not base64")
}
