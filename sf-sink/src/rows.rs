//! Consecutive input rows on their way through a write.

use std::ops::Range;

use bytes::Bytes;

use crate::{Outcome, line::cells};

#[derive(Debug, Clone, Default)]
pub(crate) struct Row {
    /// Where its line is in the text. A refused row has only the cells before the one at fault.
    pub(crate) line: Range<usize>,
    pub(crate) file: Option<Box<Bytes>>,
    /// Whether Bulk would change or refuse one of its values.
    pub(crate) rest_only: bool,
    /// How many fields it clears.
    pub(crate) cleared: u16,
    pub(crate) outcome: Outcome,
}

impl Row {
    pub(crate) fn is_unsent(&self) -> bool {
        matches!(self.outcome, Outcome::NotSent)
    }

    pub(crate) fn file(&self) -> Option<&[u8]> {
        self.file.as_deref().map(|file| &file[..])
    }

    /// The bytes of its line and its file.
    pub(crate) fn size(&self) -> usize {
        self.line.len() + self.file().map_or(0, <[u8]>::len)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Rows {
    /// How many input rows come before these.
    pub(crate) before: u64,
    /// Their lines. It may begin with the CSV header.
    pub(crate) text: Bytes,
    pub(crate) rows: Vec<Row>,
}

impl Rows {
    pub(crate) fn line(&self, index: usize) -> &[u8] {
        &self.text[self.rows[index].line.clone()]
    }

    /// The position in the input, from 1.
    pub(crate) fn number(&self, index: usize) -> u64 {
        self.before + index as u64 + 1
    }

    /// The text of a row's first cell, which is its key if the rows have one.
    pub(crate) fn key(&self, index: usize) -> Option<String> {
        let cell = cells(self.line(index)).next().filter(|cell| !cell.is_empty() && !cell.clears());
        cell.map(|cell| cell.text().into_owned())
    }

    /// The chosen rows as CSV under `header`.
    pub(crate) fn csv(&self, header: &[u8], chosen: &[usize]) -> Bytes {
        let size =
            header.len() + chosen.iter().map(|index| self.rows[*index].line.len()).sum::<usize>();
        if chosen.len() == self.rows.len() && size == self.text.len() {
            return self.text.clone();
        }
        let mut csv = Vec::with_capacity(size);
        csv.extend_from_slice(header);
        chosen.iter().for_each(|index| csv.extend_from_slice(self.line(*index)));
        csv.into()
    }

    pub(crate) fn settle(&mut self, chosen: &[usize], outcome: &Outcome) {
        chosen.iter().for_each(|index| self.rows[*index].outcome = outcome.clone());
    }

    /// Drops all that a report does not need.
    pub(crate) fn keep_only_keys(&mut self, keyed: bool) {
        let mut keys = Vec::new();
        for row in &mut self.rows {
            let line = &self.text[row.line.clone()];
            let key = cells(line).next().filter(|_| keyed);
            let quotes = if line.starts_with(b"\"") { 2 } else { 0 };
            let start = keys.len();
            keys.extend_from_slice(&line[..key.map_or(0, |cell| cell.raw.len() + quotes)]);
            (row.line, row.file) = (start..keys.len(), None);
        }
        self.text = keys.into();
    }
}
