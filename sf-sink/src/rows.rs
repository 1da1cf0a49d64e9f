//! Consecutive input rows on their way through a write.

use std::ops::Range;

use bytes::Bytes;

use crate::{Outcome, line::Cell};

#[derive(Debug, Clone, Default)]
pub(crate) struct Row {
    /// Which of the texts has its line.
    pub(crate) text: u32,
    /// Where its line is in that text. A refused row has only the cells before the one at fault.
    pub(crate) line: Range<usize>,
    /// How much of the line is its key. Zero if it has none.
    pub(crate) key_length: u32,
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
    /// Their lines, where the encoder or the temporary file has left them.
    pub(crate) texts: Vec<Bytes>,
    pub(crate) rows: Vec<Row>,
}

impl Rows {
    pub(crate) fn line(&self, index: usize) -> &[u8] {
        let row = &self.rows[index];
        &self.texts[row.text as usize][row.line.clone()]
    }

    /// Adds a row whose line is in `text`.
    pub(crate) fn push(&mut self, text: &Bytes, row: Row) {
        if self.texts.last().is_none_or(|last| !std::ptr::eq(&last[..], &text[..])) {
            self.texts.push(text.clone());
        }
        self.rows.push(Row { text: self.texts.len() as u32 - 1, ..row });
    }

    /// About the memory that they take.
    pub(crate) fn size(&self) -> usize {
        self.rows.iter().map(|row| size_of::<Row>() + row.size()).sum()
    }

    /// The position in the input, from 1.
    pub(crate) fn number(&self, index: usize) -> u64 {
        self.before + index as u64 + 1
    }

    /// A row's key as its line has it.
    pub(crate) fn key_cell(&self, index: usize) -> &[u8] {
        &self.line(index)[..self.rows[index].key_length as usize]
    }

    /// The text of a row's key, if it has one.
    pub(crate) fn key(&self, index: usize) -> Option<String> {
        let key = self.key_cell(index);
        (!key.is_empty()).then(|| Cell::whole(key).text().into_owned())
    }

    /// The lines of the chosen rows, in as few pieces as they allow without a copy.
    pub(crate) fn lines(&self, chosen: impl IntoIterator<Item = usize>) -> Vec<Bytes> {
        let mut spans: Vec<(u32, Range<usize>)> = Vec::new();
        for row in chosen.into_iter().map(|index| &self.rows[index]) {
            match spans.last_mut() {
                Some((text, span)) if (*text, span.end) == (row.text, row.line.start) => {
                    span.end = row.line.end;
                }
                _ => spans.push((row.text, row.line.clone())),
            }
        }
        spans.into_iter().map(|(text, span)| self.texts[text as usize].slice(span)).collect()
    }

    /// The chosen rows as CSV under `header`.
    pub(crate) fn csv(&self, header: &[u8], chosen: &[usize]) -> Vec<Bytes> {
        let mut csv = self.lines(chosen.iter().copied());
        csv.insert(0, Bytes::copy_from_slice(header));
        csv
    }

    pub(crate) fn settle(&mut self, chosen: &[usize], outcome: &Outcome) {
        chosen.iter().for_each(|index| self.rows[*index].outcome = outcome.clone());
    }

    /// What a report needs of the rows, in runs that fit the processor's cache.
    pub(crate) fn only_keys(&self) -> impl Iterator<Item = Self> {
        const RUN_ROWS: usize = 1024;
        self.rows.chunks(RUN_ROWS).zip((0..).step_by(RUN_ROWS)).map(|(rows, first)| {
            let mut keys = Vec::new();
            let only_key = |(row, index): (&Row, usize)| {
                let start = keys.len();
                keys.extend_from_slice(self.key_cell(index));
                let (line, outcome) = (start..keys.len(), row.outcome.clone());
                Row {
                    line,
                    outcome,
                    key_length: row.key_length,
                    cleared: row.cleared,
                    ..Row::default()
                }
            };
            let rows = rows.iter().zip(first..).map(only_key).collect();
            Self { before: self.before + first as u64, texts: vec![keys.into()], rows }
        })
    }
}
