//! A row as one line of Bulk CSV, from which its JSON is made too, so that the APIs cannot differ.
//!
//! An empty cell leaves its field alone and a bare `#N/A` clears it. Text is quoted, so the text
//! `#N/A` can be told apart here, though not by Salesforce.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD};
use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use memchr::memchr;

use crate::{
    encode::{Kind, ones},
    layout::Layout,
};

pub(crate) const CLEAR: &[u8] = b"#N/A";

/// One cell of a line of ours or of Salesforce's.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cell<'a> {
    /// Without the outer quotes. Inner ones are still doubled.
    pub(crate) raw: &'a [u8],
    quoted: bool,
}

impl<'a> Cell<'a> {
    /// The cell that is all of `text`.
    pub(crate) fn whole(text: &'a [u8]) -> Self {
        match text {
            [b'"', raw @ .., b'"'] => Self { raw, quoted: true },
            raw => Self { raw, quoted: false },
        }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.raw.is_empty()
    }

    /// The bytes that it takes in its line.
    pub(crate) fn length(self) -> usize {
        self.raw.len() + 2 * usize::from(self.quoted)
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
        let mut start = 0;
        for end in dispatch!(Level::new(), simd => self.line_ends(simd, piece)) {
            if self.unfinished.is_empty() {
                each(&piece[start..end]);
            } else {
                self.unfinished.extend_from_slice(&piece[start..end]);
                each(&self.unfinished);
                self.unfinished.clear();
            }
            start = end + 1;
        }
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

    /// The line feeds that are not in quotes.
    #[inline(always)]
    fn line_ends<S: Simd>(&mut self, simd: S, piece: &[u8]) -> Vec<usize> {
        let (blocks, rest) = piece.as_chunks::<64>();
        let (mut last, mut ends) = ([0; 64], Vec::new());
        last[..rest.len()].copy_from_slice(rest);
        let is_odd = |bits: u64| bits.count_ones() % 2 == 1;
        for (index, block) in blocks.iter().chain([&last]).enumerate() {
            let block = u8x64::load_array_ref(simd, block);
            let quotes = block.simd_eq(b'"').to_bitmask();
            for feed in ones(block.simd_eq(b'\n').to_bitmask()) {
                if self.in_quotes == is_odd(quotes & ((1 << feed) - 1)) {
                    ends.push(index * 64 + feed);
                }
            }
            self.in_quotes ^= is_odd(quotes);
        }
        ends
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
    fn long_lines_are_found_among_quoted_line_feeds() {
        let mut rng = fastrand::Rng::with_seed(4);
        let mut line = |_| {
            let parts = (0..rng.usize(..90)).map(|_| ["\"\"", "\n", "ab", "c"][rng.usize(..4)]);
            format!("x,\"{}\"", parts.collect::<String>())
        };
        let expected: Vec<String> = (0..300).map(&mut line).collect();
        for size in [63, 64, 65, 1000, usize::MAX] {
            let (mut lines, mut found) = (Lines::default(), Vec::new());
            let mut keep = |line: &[u8]| found.push(String::from_utf8(line.to_vec()).unwrap());
            for piece in expected.join("\n").as_bytes().chunks(size) {
                lines.push(piece, &mut keep).unwrap();
            }
            lines.finish(keep).unwrap();
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn text_that_stops_inside_a_cell_gives_no_last_line() {
        let mut count = 0;
        assert_eq!(Lines::each(b"a\n\"K1", |_| count += 1), None);
        assert_eq!(count, 1);
    }
}
