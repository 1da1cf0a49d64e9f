//! Tells rows apart as Salesforce does, however it respells their values.

use std::{
    collections::HashSet,
    hash::{BuildHasherDefault, Hasher},
};

use chrono::{DateTime, NaiveTime, Timelike, Utc};
use sf_soql::FieldType;
use twox_hash::XxHash3_128;

use crate::{
    encode::{Kind, refusal, trimmed},
    error::code,
    layout::{Column, Layout},
    line::{CLEAR, Cell},
    rows::{Row, Rows},
};

/// A hash under the write's random seed. Two rows share one by chance less often than memory fails.
pub(crate) type Digest = u128;
pub(crate) type ByDigest = BuildHasherDefault<Unchanged>;

/// A digest needs no more hashing.
#[derive(Default)]
pub(crate) struct Unchanged(u64);

impl Hasher for Unchanged {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.first_chunk().map_or(self.0, |word| u64::from_ne_bytes(*word));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[derive(Default)]
pub(crate) struct Digester {
    spelling: Vec<u8>,
}

impl Digester {
    /// The digest of the row's key, if it has one.
    fn key(&mut self, layout: &Layout, cell: Cell<'_>) -> Option<Digest> {
        let column = layout.columns.first().filter(|_| layout.keyed)?;
        self.spelling.clear();
        if !cell.clears() {
            self.respell(column, trimmed(cell.raw));
        }
        (!self.spelling.is_empty()).then(|| self.finish(layout))
    }

    /// The digest of a row that Bulk carries: of its key or, failing that, of all its cells.
    pub(crate) fn row<'a>(
        &mut self,
        layout: &Layout,
        first: Option<Cell<'a>>,
        all: impl FnOnce() -> Vec<Option<Cell<'a>>>,
    ) -> Option<Digest> {
        let first = first?;
        // Only REST carries the text `#N/A`, so here it is a null even in quotes.
        if let Some(key) = self.key(layout, first).filter(|_| first.raw != CLEAR) {
            return Some(key);
        }
        self.spelling.clear();
        for (column, cell) in layout.columns.iter().zip(all()) {
            let text = trimmed(cell?.raw);
            self.respell(column, if text == CLEAR { b"" } else { text });
            self.spelling.push(0xFF);
        }
        Some(self.finish(layout))
    }

    fn finish(&self, layout: &Layout) -> Digest {
        XxHash3_128::oneshot_with_seed(layout.seed, &self.spelling)
    }

    /// Appends one spelling for all that mean the same value.
    fn respell(&mut self, column: &Column, raw: &[u8]) {
        let text = || str::from_utf8(raw).ok();
        let number = match column.kind {
            Kind::Id => return self.spelling.extend_from_slice(raw.get(..15).unwrap_or(raw)),
            Kind::Bool | Kind::Text if ignores_case(column) => {
                if raw.is_ascii() {
                    self.spelling.extend(raw.iter().map(u8::to_ascii_lowercase));
                } else {
                    self.spelling.extend(String::from_utf8_lossy(raw).to_lowercase().bytes());
                }
                return;
            }
            Kind::Int | Kind::Long | Kind::Number => text().and_then(number),
            Kind::DateTime => {
                text().and_then(|text| Some(text.parse::<DateTime<Utc>>().ok()?.timestamp().into()))
            }
            Kind::Time => text().and_then(|text| {
                let time: NaiveTime = text.trim_end_matches('Z').parse().ok()?;
                Some(
                    i128::from(time.num_seconds_from_midnight()) << 32
                        | i128::from(time.nanosecond()),
                )
            }),
            _ => None,
        };
        match number {
            Some(number) => {
                self.spelling.extend_from_slice(itoa::Buffer::new().format(number).as_bytes())
            }
            None => self.spelling.extend_from_slice(raw),
        }
    }
}

fn ignores_case(column: &Column) -> bool {
    column.kind == Kind::Bool
        || column.field.as_ref().is_some_and(|field| {
            field.unique && !field.case_sensitive || field.field_type() == FieldType::Email
        })
}

/// A whole number is itself, even where a double would blur it. Any other is its double's bits.
fn number(text: &str) -> Option<i128> {
    if let Ok(whole) = text.strip_suffix(".0").unwrap_or(text).parse() {
        return Some(whole);
    }
    let number: f64 = text.parse().ok()?;
    Some(if number.fract() == 0.0 {
        number as i128
    } else {
        1 << 126 | i128::from(number.to_bits())
    })
}

/// Rows that are still to be checked for repeated keys.
pub(crate) struct Encoded {
    rows: Rows,
    /// Of the rows that may be sent, with their indexes.
    keys: Vec<(usize, Digest)>,
}

impl Encoded {
    pub(crate) fn new(layout: &Layout, rows: Rows) -> Self {
        let mut digester = Digester::default();
        let key = |(index, row): (usize, &Row)| {
            let cell = Cell::whole(rows.key_cell(index));
            Some((index, digester.key(layout, cell).filter(|_| row.is_unsent())?))
        };
        let mut keys = Vec::with_capacity(rows.rows.len());
        keys.extend(rows.rows.iter().enumerate().filter_map(key));
        Self { rows, keys }
    }
}

/// The keys that a write has met.
#[derive(Default)]
pub(crate) struct Keys(HashSet<Digest, ByDigest>);

impl Keys {
    /// Refuses each row whose key an earlier row has, since parallel batches would race.
    pub(crate) fn refuse_repeats(&mut self, layout: &Layout, encoded: Encoded) -> Rows {
        let Encoded { mut rows, keys } = encoded;
        // In a loop that does nothing else, the table's cache misses overlap.
        for (index, _) in keys.into_iter().filter(|(_, key)| !self.0.insert(*key)) {
            let problem = "is the key of an earlier row too";
            rows.rows[index].outcome = refusal(code::REPEATED_KEY, &layout.columns[0], problem);
        }
        rows
    }
}
