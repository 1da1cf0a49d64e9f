//! The object around a list of records, at the top of a page and around each list of children.

use std::ops::ControlFlow;

use super::super::cell::{Cell, Syntax};
use super::super::escapes::unescape;
use super::super::{DecodeError, DecodeErrorKind, values};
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

/// A REST page with its records left as JSON text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RawPage<'a> {
    /// What the page says about its query.
    pub envelope: Envelope,
    /// Each record as it was sent, `attributes` included.
    pub records: Vec<&'a str>,
}

/// Reads a page's envelope and stops there. Salesforce sends it before the records, so this
/// usually reads a hundred bytes; it does not show that the rest of the body is whole.
pub fn envelope(body: &[u8]) -> Result<Envelope> {
    read(&mut Cursor::new(body)?, Extent::EnvelopeOnly, |cursor| cursor.value().map(drop))
}

/// Splits a page into its records without decoding them.
pub fn raw_records(body: &[u8]) -> Result<RawPage<'_>> {
    let mut records = Vec::new();
    let mut cursor = Cursor::new(body)?;
    let envelope = read(&mut cursor, Extent::Whole, |cursor| {
        if cursor.peek()? != b'{' {
            return Err(malformed("a record is not a JSON object"));
        }
        let text = simdutf8::basic::from_utf8(cursor.value()?.bytes(body)).map_err(|_| {
            DecodeError::new(DecodeErrorKind::Cell, "expected text in UTF-8")
                .at_index(records.len() as u64)
        })?;
        records.push(text);
        Ok(())
    })?;
    cursor.end()?;
    Ok(RawPage { envelope, records })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Whole,
    EnvelopeOnly,
}

/// Reads an envelope, calling `record` at the start of each record.
pub(super) fn read<'a>(
    cursor: &mut Cursor<'a>,
    extent: Extent,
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
                let known = total_size.is_some()
                    && done.is_some_and(|done| done || next_records_url.is_some());
                if known && extent == Extent::EnvelopeOnly {
                    return Ok(ControlFlow::Break(()));
                }
                cursor.array(&mut record)?;
            }
            _ => drop(cursor.value()?),
        }
        Ok(ControlFlow::Continue(()))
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
