//! The object around a list of records, at the top of a page and around each list of children.

use super::super::cell::{Cell, Syntax};
use super::super::escapes::unescape;
use super::super::values;
use super::cursor::{Cursor, Result, malformed};

/// What a REST page says about its query.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Envelope {
    /// The rows that the whole query matched when it started.
    pub total_size: u64,
    /// Whether this is the last page.
    pub done: bool,
    /// The path of the next page.
    pub next_records_url: Option<String>,
}

/// Reads an envelope, calling `record` at the start of each record.
pub(super) fn read<'a>(
    cursor: &mut Cursor<'a>,
    mut record: impl FnMut(&mut Cursor<'a>) -> Result<()>,
) -> Result<Envelope> {
    let (mut total_size, mut done, mut next_records_url) = (None, None, None);
    let mut has_records = false;
    let input = cursor.input;
    cursor.object(|cursor, key| {
        match key {
            b"totalSize" => total_size = values::integer(cursor.value()?.bytes(input)),
            b"done" => done = values::boolean(cursor.value()?.bytes(input)),
            b"nextRecordsUrl" => next_records_url = url(input, cursor.value()?),
            b"records" => {
                has_records = true;
                cursor.array(&mut record)?;
            }
            _ => drop(cursor.value()?),
        }
        Ok(())
    })?;
    match (total_size.and_then(|size| u64::try_from(size).ok()), done, has_records) {
        (Some(total_size), Some(done), true) => Ok(Envelope { total_size, done, next_records_url }),
        _ => Err(malformed("a query result lacks totalSize, done or records")),
    }
}

fn url(input: &[u8], cell: Cell) -> Option<String> {
    let mut bytes = Vec::new();
    unescape(Syntax::Json, input, cell, &mut bytes)?;
    String::from_utf8(bytes).ok().filter(|url| !url.is_empty())
}
