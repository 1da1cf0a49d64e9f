//! Finds the cells of records in any form of CSV, one cell at a time.

use memchr::{memchr, memchr2};

use super::super::cell::Cell;
use super::super::{DecodeError, DecodeErrorKind, MAX_RECORD_BYTES};
use super::{Wanted, record_too_large};

/// Salesforce selects under a thousand fields, and some more through parents.
const MAX_COLUMNS: usize = 1 << 16;

/// Appends the cells of the whole records from `at`, and returns where they end.
pub(super) fn block(
    input: &[u8],
    mut at: usize,
    Wanted { width, rows, until }: Wanted,
    cells: &mut Vec<Cell>,
) -> Result<usize, DecodeError> {
    for row in 0..rows {
        let place = |error: DecodeError| error.at_index(row as u64);
        let Some(end) = record(input, at, width, cells).map_err(place)? else {
            cells.truncate(row * width);
            break;
        };
        if cells.len() != (row + 1) * width {
            return Err(place(malformed(format!("the record has under {width} cells"))));
        }
        if end - at > MAX_RECORD_BYTES {
            return Err(place(record_too_large()));
        }
        at = end;
        if at >= until {
            break;
        }
    }
    Ok(at)
}

/// Appends the cells of the record at `at` and returns where the next one starts. If the input
/// ends first, that is `None`, and the cells so far stay appended.
fn record(
    input: &[u8],
    mut at: usize,
    max_cells: usize,
    cells: &mut Vec<Cell>,
) -> Result<Option<usize>, DecodeError> {
    for _ in 0..max_cells {
        let found = if input.get(at) == Some(&b'"') { quoted(input, at) } else { bare(input, at) };
        let Some((cell, end)) = found else { return Ok(None) };
        cells.push(cell);
        match input[end..] {
            [b',', ..] => at = end + 1,
            [b'\n', ..] => return Ok(Some(end + 1)),
            [b'\r', b'\n', ..] => return Ok(Some(end + 2)),
            [] | [b'\r'] => return Ok(None),
            _ => return Err(malformed("text follows a cell's closing quote")),
        }
    }
    Err(malformed(format!("the record has more than {max_cells} cells")))
}

fn quoted(input: &[u8], open: usize) -> Option<(Cell, usize)> {
    let next_quote = |from: usize| Some(from + memchr(b'"', &input[from..])?);
    let mut close = next_quote(open + 1)?;
    let mut escaped = false;
    while input.get(close + 1) == Some(&b'"') {
        escaped = true;
        close = next_quote(close + 2)?;
    }
    Some((Cell::new(open + 1..close, escaped), close + 1))
}

fn bare(input: &[u8], start: usize) -> Option<(Cell, usize)> {
    let end = start + memchr2(b',', b'\n', &input[start..])?;
    let before_crlf = input[start..=end].ends_with(b"\r\n");
    Some((Cell::new(start..end - usize::from(before_crlf), false), end))
}

/// The names in the first record and where it ends, once it is whole.
pub(super) fn header(input: &[u8]) -> Result<Option<(Vec<String>, usize)>, DecodeError> {
    let mut cells = Vec::new();
    let Some(end) = record(input, 0, MAX_COLUMNS, &mut cells)? else { return Ok(None) };
    let name = |cell: &Cell| match str::from_utf8(cell.bytes(input)) {
        Ok(name) if !name.is_empty() && name.chars().all(is_name_character) => Ok(name.to_owned()),
        _ => Err(malformed("the body does not start with a CSV header of field names")),
    };
    Ok(Some((cells.iter().map(name).collect::<Result<_, _>>()?, end)))
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.')
}

fn malformed(problem: impl Into<String>) -> DecodeError {
    DecodeError::new(DecodeErrorKind::Malformed, problem)
}
