//! A row as one line of Bulk CSV, from which its JSON is made too, so that the APIs cannot differ.
//!
//! An empty cell leaves its field alone and a bare `#N/A` clears it. Text is quoted, so the text
//! `#N/A` can be told apart here, though not by Salesforce.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD};
use memchr::{memchr, memchr_iter};

use crate::{encode::Kind, layout::Layout};

pub(crate) const CLEAR: &[u8] = b"#N/A";

/// One cell of a line of ours or of Salesforce's.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cell<'a> {
    /// Without the outer quotes. Inner ones are still doubled.
    pub(crate) raw: &'a [u8],
    quoted: bool,
}

impl<'a> Cell<'a> {
    pub(crate) fn is_empty(self) -> bool {
        self.raw.is_empty()
    }

    pub(crate) fn clears(self) -> bool {
        !self.quoted && self.raw == CLEAR
    }

    pub(crate) fn text(self) -> Cow<'a, str> {
        let text = String::from_utf8_lossy(self.raw);
        if self.quoted && self.raw.contains(&b'"') {
            text.replace("\"\"", "\"").into()
        } else {
            text
        }
    }
}

/// The cells of one line, with or without its ending.
pub(crate) fn cells(line: &[u8]) -> impl Iterator<Item = Cell<'_>> {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    let mut rest = Some(line.strip_suffix(b"\r").unwrap_or(line));
    std::iter::from_fn(move || {
        let text = rest?;
        let (cell, after) = match text.strip_prefix(b"\"") {
            Some(inner) => {
                let (raw, after) = inner.split_at(closing_quote(inner));
                (Cell { raw, quoted: true }, after.get(1..).unwrap_or_default())
            }
            None => {
                let (raw, after) = text.split_at(memchr(b',', text).unwrap_or(text.len()));
                (Cell { raw, quoted: false }, after)
            }
        };
        rest = after.strip_prefix(b",");
        Some(cell)
    })
}

fn closing_quote(text: &[u8]) -> usize {
    let mut from = 0;
    while let Some(quote) = text.get(from..).and_then(|rest| memchr(b'"', rest)) {
        if text.get(from + quote + 1) != Some(&b'"') {
            return from + quote;
        }
        from += quote + 2;
    }
    text.len()
}

/// Cuts CSV that arrives in pieces into lines, without looking at their cells.
#[derive(Default)]
pub(crate) struct Lines {
    unfinished: Vec<u8>,
    in_quotes: bool,
}

impl Lines {
    /// Far above the 400,000 characters of Salesforce's longest record.
    const MAX_LINE_BYTES: usize = 16 << 20;

    /// Hands each line that `piece` completes to `each`. `None` if a line is too long.
    pub(crate) fn push(&mut self, piece: &[u8], mut each: impl FnMut(&[u8])) -> Option<()> {
        let (mut start, mut scanned) = (0, 0);
        for end in memchr_iter(b'\n', piece) {
            self.pass(&piece[scanned..end]);
            scanned = end;
            if self.in_quotes {
                continue;
            }
            if self.unfinished.is_empty() {
                each(&piece[start..end]);
            } else {
                self.unfinished.extend_from_slice(&piece[start..end]);
                each(&self.unfinished);
                self.unfinished.clear();
            }
            start = end + 1;
        }
        self.pass(&piece[scanned..]);
        self.unfinished.extend_from_slice(&piece[start..]);
        (self.unfinished.len() <= Self::MAX_LINE_BYTES).then_some(())
    }

    /// Hands over a last line that has no ending. `None` if the text stops inside a cell.
    pub(crate) fn finish(self, mut each: impl FnMut(&[u8])) -> Option<()> {
        if !self.in_quotes && !self.unfinished.is_empty() {
            each(&self.unfinished);
        }
        (!self.in_quotes).then_some(())
    }

    /// All lines of a whole text.
    pub(crate) fn each(text: &[u8], mut each: impl FnMut(&[u8])) -> Option<()> {
        let mut lines = Self::default();
        lines.push(text, &mut each)?;
        lines.finish(each)
    }

    fn pass(&mut self, text: &[u8]) {
        self.in_quotes ^= memchr_iter(b'"', text).count() % 2 == 1;
    }
}

/// The row as a JSON record. With `skip_key` and no `file`, it is the first part of a multipart
/// upload.
pub(crate) fn json(layout: &Layout, line: &[u8], file: Option<&[u8]>, skip_key: bool) -> Vec<u8> {
    let mut out = format!(r#"{{"attributes":{{"type":"{}"}}"#, layout.object.name).into_bytes();
    for (column, cell) in layout.columns.iter().zip(cells(line)).skip(skip_key.into()) {
        if cell.is_empty() || column.kind == Kind::File && file.is_none() && !cell.clears() {
            continue;
        }
        out.push(b',');
        out.extend_from_slice(column.json.0.as_bytes());
        match column.kind {
            _ if cell.clears() => out.extend_from_slice(b"null"),
            kind if kind.is_numeric() || kind == Kind::Bool => out.extend_from_slice(cell.raw),
            Kind::File => {
                let base64 = STANDARD.encode(file.unwrap_or_default());
                out.extend_from_slice(format!("\"{base64}\"").as_bytes());
            }
            // Writing to memory cannot fail.
            _ => drop(serde_json::to_writer(&mut out, &cell.text())),
        }
        out.extend_from_slice(column.json.1.as_bytes());
    }
    out.push(b'}');
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_and_cells_are_the_same_wherever_the_text_is_cut() {
        let text = b"\"a\",b\r\n\"x\"\"\n,\"\"\",\n,\"\"\n\"\"\"\",last";
        for size in 1..=text.len() {
            let mut found: Vec<Vec<String>> = Vec::new();
            let mut keep = |line: &[u8]| found.push(cells(line).map(|c| c.text().into()).collect());
            let mut lines = Lines::default();
            text.chunks(size).try_for_each(|piece| lines.push(piece, &mut keep)).unwrap();
            lines.finish(keep).unwrap();
            assert_eq!(found, [["a", "b"], ["x\"\n,\"", ""], ["", ""], ["\"", "last"]]);
        }
    }

    #[test]
    fn text_that_stops_inside_a_cell_gives_no_last_line() {
        let mut count = 0;
        assert_eq!(Lines::each(b"a\n\"K1", |_| count += 1), None);
        assert_eq!(count, 1);
    }
}
