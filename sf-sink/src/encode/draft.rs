//! One row while its cells are being encoded.

use base64::{Engine, engine::general_purpose::STANDARD_PAD_INDIFFERENT};
use bytes::Bytes;
use fearless_simd::Simd;
use sf_transport::write::Operation;

use super::{Kind, Problem, digits::push_whole, refusal, source::Value, spell::spell, trimmed};
use crate::{
    error::code,
    layout::{Absent, Column, Layout},
    line::{CLEAR, cells},
    rows::Row,
};

/// Bulk's limits in characters. A row that passes one could fail its whole batch.
const MAX_BULK_LINE_BYTES: usize = 400_000;
const MAX_BULK_CELL_BYTES: usize = 131_072;
/// Four bytes for each character of the longest text field.
const MAX_TEXT_BYTES: usize = 4 * 131_072;
const MAX_FILE_BYTES: usize = 2 << 30;
const NO_KEY: Problem = "is missing, and it is the row's key";

/// Adding a cell returns `false` if that refuses the row, which then takes no more.
#[derive(Default)]
pub(super) struct Draft {
    /// The cells so far, each with a comma.
    text: Vec<u8>,
    row: Row,
}

impl Draft {
    #[inline(always)]
    pub(super) fn null(&mut self, column: &Column) -> bool {
        let start = self.text.len();
        let added = self.absent(column.null);
        self.end_cell(column, start, added)
    }

    /// `binary` gives the row's position in the input and, for [`Value::Binary`], its content.
    #[inline(always)]
    pub(super) fn value(
        &mut self,
        simd: impl Simd,
        column: &Column,
        value: Value<'_>,
        binary: impl Fn() -> (u64, Bytes),
    ) -> bool {
        let start = self.text.len();
        let added = self.cell(simd, column, value, binary);
        self.end_cell(column, start, added)
    }

    /// Moves the line to the end of `text`, and leaves the draft empty.
    pub(super) fn finish(&mut self, layout: &Layout, text: &mut Vec<u8>) -> Row {
        let (mut row, start) = (std::mem::take(&mut self.row), text.len());
        let line = match &self.text[..] {
            // A line with nothing on it would not count as a row.
            b"," => b"\"\"",
            all => all.strip_suffix(b",").unwrap_or(all),
        };
        text.extend_from_slice(line);
        text.push(b'\n');
        row.line = start..text.len();
        row.rest_only |= row.line.len() > MAX_BULK_LINE_BYTES;
        if layout.operation == Operation::Insert {
            row.cleared = 0;
        } else if row.is_unsent() && is_foreign(layout, line) {
            let problem = "is the Id of another object's record";
            row.outcome = refusal(code::INVALID_VALUE, &layout.columns[0], problem);
        }
        if layout.keyed
            && let Some(key) = cells(line).next()
        {
            row.key_length = if key.is_empty() || key.clears() { 0 } else { key.length() as u32 };
        }
        self.text.clear();
        row
    }

    #[inline(always)]
    fn end_cell(&mut self, column: &Column, start: usize, added: Result<(), Problem>) -> bool {
        match added {
            Ok(()) => self.text.push(b','),
            Err(problem) => self.refuse(column, start, problem),
        }
        added.is_ok()
    }

    #[cold]
    fn refuse(&mut self, column: &Column, start: usize, problem: Problem) {
        self.text.truncate(start);
        let code = if problem == NO_KEY { code::MISSING_KEY } else { code::INVALID_VALUE };
        self.row.outcome = refusal(code, column, problem);
    }

    #[inline(always)]
    fn cell(
        &mut self,
        simd: impl Simd,
        column: &Column,
        mut value: Value<'_>,
        binary: impl Fn() -> (u64, Bytes),
    ) -> Result<(), Problem> {
        match value {
            Value::Text(text, _) => match trimmed(text.as_bytes()) {
                [] => return self.absent(column.blank),
                _ if column.only_nulls => return Ok(()),
                base64 if column.kind == Kind::File => {
                    return self.file(binary().0, decode(base64)?);
                }
                _ if text.len() > MAX_TEXT_BYTES => return Err("is longer than any field"),
                stored => {
                    // Bulk has no way to say the text that means null.
                    let means_null = stored[0] == CLEAR[0] && stored.eq_ignore_ascii_case(CLEAR);
                    self.row.rest_only |= means_null || text.len() > MAX_BULK_CELL_BYTES;
                    // A padded key might miss the stored one, and make a second record.
                    if stored.len() < text.len() && column.is_matched() {
                        value = Value::text(text.trim_matches(|c| c <= ' '));
                    }
                }
            },
            Value::Binary => {
                return match binary() {
                    (_, content) if content.is_empty() => self.absent(column.null),
                    _ if column.only_nulls => Ok(()),
                    (number, content) => self.file(number, content),
                };
            }
            _ if column.only_nulls => return Ok(()),
            _ => {}
        }
        spell(simd, column.kind, value, &mut self.text)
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
    fn file(&mut self, number: u64, content: Bytes) -> Result<(), Problem> {
        if content.len() > MAX_FILE_BYTES {
            return Err("is larger than the 2 GB that Salesforce takes");
        }
        self.text.push(b'#');
        push_whole(number, &mut self.text);
        self.row.file = Some(Box::new(content));
        Ok(())
    }
}

/// REST would delete a record of any object.
fn is_foreign(layout: &Layout, line: &[u8]) -> bool {
    let prefix = layout.object.key_prefix.as_ref().filter(|_| layout.is_keyed_by_id());
    prefix.is_some_and(|prefix| !line.starts_with(prefix.as_bytes()))
}

fn decode(base64: &[u8]) -> Result<Bytes, Problem> {
    let unwrapped: Vec<u8> =
        base64.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    STANDARD_PAD_INDIFFERENT.decode(unwrapped).map(Bytes::from).map_err(|_| "is not base64")
}
