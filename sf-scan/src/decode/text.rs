//! Text columns, and the escapes of both formats.

use std::mem;
use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};

use super::MAX_CELL_BYTES;
use super::cell::{BadCell, Block, Syntax};
use super::column::Values;
use super::search::find;

const VALID_TEXT: &str = "text in UTF-8";

/// Text up to this long is copied as a fixed size and then cut, which needs no call or branch.
const SHORT: usize = 32;

pub(super) struct Text {
    offsets: Vec<i32>,
    bytes: Vec<u8>,
}

impl Default for Text {
    fn default() -> Self {
        Self { offsets: vec![0], bytes: Vec::new() }
    }
}

impl Values for Text {
    fn extend(&mut self, block: Block<'_>, slot: usize, _present: u64) -> Result<(), BadCell> {
        let first = self.offsets.len();
        self.offsets.resize(first + block.rows(), 0);
        // A local vector's length can stay in a register.
        let mut bytes = mem::take(&mut self.bytes);
        let ends = self.offsets[first..].iter_mut();
        for (row, (cell, end)) in block.column(slot).zip(ends).enumerate() {
            let window = block.input.get(cell.start()..).and_then(<[u8]>::first_chunk::<SHORT>);
            match window {
                Some(window) if cell.is_plain_within(SHORT) => {
                    let len = bytes.len() + cell.len();
                    bytes.extend_from_slice(window);
                    bytes.truncate(len);
                }
                _ if cell.len() > MAX_CELL_BYTES => return Err(BadCell::TooLarge(first - 1 + row)),
                _ if cell.is_escaped() => {
                    unescape(block.syntax, cell.bytes(block.input), &mut bytes)
                        .ok_or(BadCell::Expected(VALID_TEXT, first - 1 + row))?;
                }
                _ => bytes.extend_from_slice(cell.bytes(block.input)),
            }
            *end = bytes.len() as i32;
        }
        self.bytes = bytes;
        Ok(())
    }

    fn reserve(&mut self, rows: usize) {
        let bytes_per_row = self.bytes.len().div_ceil(self.offsets.len());
        self.bytes.reserve(rows * bytes_per_row);
        self.offsets.reserve(rows);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, BadCell> {
        let Self { offsets, bytes } = mem::take(self);
        let (offsets, bytes) = (OffsetBuffer::new(offsets.into()), bytes.into());
        match StringArray::try_new(offsets.clone(), arrow_buffer::Buffer::clone(&bytes), nulls) {
            Ok(array) => Ok(Arc::new(array)),
            Err(_) => {
                let valid = |ends: &&[i32]| {
                    str::from_utf8(&bytes[ends[0] as usize..ends[1] as usize]).is_ok()
                };
                Err(BadCell::Expected(VALID_TEXT, offsets.windows(2).take_while(valid).count()))
            }
        }
    }
}

/// Appends `text` to `out` with its escapes resolved. `None` means that one is not valid.
pub(super) fn unescape(syntax: Syntax, text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let mark = match syntax {
        Syntax::Csv => b'"',
        Syntax::Json => b'\\',
    };
    let mut rest = text;
    while let Some(at) = find(rest, 0, mark, mark) {
        out.extend_from_slice(&rest[..at]);
        let (&code, after) = rest[at + 1..].split_first()?;
        rest = after;
        match code {
            b'"' | b'\\' | b'/' => out.push(code),
            b'n' => out.push(b'\n'),
            b'r' => out.push(b'\r'),
            b't' => out.push(b'\t'),
            b'b' => out.push(0x08),
            b'f' => out.push(0x0c),
            b'u' => {
                let character = unicode_escape(&mut rest)?;
                out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
            _ => return None,
        }
    }
    out.extend_from_slice(rest);
    Some(())
}

/// Reads what follows `\u`, with the second half of a surrogate pair.
fn unicode_escape(rest: &mut &[u8]) -> Option<char> {
    let first = code_unit(rest)?;
    char::from_u32(first.into()).or_else(|| {
        *rest = rest.strip_prefix(b"\\u")?;
        char::decode_utf16([first, code_unit(rest)?]).next()?.ok()
    })
}

fn code_unit(rest: &mut &[u8]) -> Option<u16> {
    let mut digits = rest.split_off(..4)?.iter();
    digits.try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}
