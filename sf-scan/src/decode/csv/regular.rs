//! Finds the cells of records in Salesforce's own form, 64 bytes at a time: each cell is quoted
//! or empty, and each record ends in a line feed.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::super::MAX_RECORD_BYTES;
use super::super::cell::Cell;
use super::super::search::{WINDOW, before_first, matches, window};
use super::Wanted;

/// Buffers that are kept between blocks.
#[derive(Default)]
pub(super) struct Scanner {
    /// Where each cell starts, its opening quote included, and where the next would.
    starts: Vec<u32>,
    /// The indexes of the cells that hold a doubled quote.
    escaped: Vec<u32>,
}

impl Scanner {
    /// Appends the cells of the whole, regular records from `at`, and returns where they end.
    pub(super) fn records(
        &mut self,
        input: &[u8],
        at: usize,
        wanted: Wanted,
        cells: &mut Vec<Cell>,
    ) -> usize {
        dispatch!(Level::new(), simd => self.scan(simd, input, at, wanted, cells))
    }

    #[inline(always)]
    fn scan<S: Simd>(
        &mut self,
        simd: S,
        input: &[u8],
        at: usize,
        wanted: Wanted,
        cells: &mut Vec<Cell>,
    ) -> usize {
        let count = self.find_starts(simd, input, at, wanted) * wanted.width;
        let cell =
            |&[start, next]: &[u32; 2]| Cell::plain(start + 1, (next - start).saturating_sub(3));
        cells.extend(self.starts[..=count].array_windows().map(cell));
        for &index in &self.escaped {
            if let Some(cell) = cells.get_mut(index as usize) {
                cell.mark_escaped();
            }
        }
        self.starts[count] as usize
    }

    /// Fills both buffers, and returns how many records they cover in full.
    #[inline(always)]
    fn find_starts<S: Simd>(
        &mut self,
        simd: S,
        input: &[u8],
        mut at: usize,
        wanted: Wanted,
    ) -> usize {
        self.escaped.clear();
        self.starts.resize(wanted.rows * wanted.width + WINDOW + 8, 0);
        let starts = &mut self.starts[..];
        starts[0] = at as u32;
        let (mut rows, mut cells, mut record_start) = (0, 0, at);
        // What the previous window ended in: all bits for an open quote, the lowest for any quote.
        let (mut in_quotes, mut after_quote) = (0, 0);
        while at < input.len() && cells < (rows + 1) * wanted.width {
            let bytes = window(simd, input, at);
            let (quotes, line_feeds) = (matches(bytes, b'"'), matches(bytes, b'\n'));
            let quoted = prefix_xor(quotes) ^ in_quotes;
            let outside = !(quoted | quotes);
            let irregular = outside & !(line_feeds | matches(bytes, b','));
            let separators = outside & before_first(irregular);
            let cells_before =
                |bits| cells + (separators & before_first(bits)).count_ones() as usize;

            let mut doubled = quotes & quoted & (quotes << 1 | after_quote);
            while doubled != 0 {
                self.escaped.push(cells_before(doubled) as u32);
                doubled &= doubled - 1;
            }
            write_positions(separators, at as u32 + 1, &mut starts[cells + 1..]);

            let mut record_ends = separators & line_feeds;
            while record_ends != 0 {
                let end = at + record_ends.trailing_zeros() as usize + 1;
                let fits = cells_before(record_ends) + 1 == (rows + 1) * wanted.width;
                if !fits || end - record_start > MAX_RECORD_BYTES {
                    return rows;
                }
                rows += 1;
                if rows == wanted.rows || end >= wanted.until {
                    return rows;
                }
                record_start = end;
                record_ends &= record_ends - 1;
            }
            if irregular != 0 {
                break;
            }
            cells += separators.count_ones() as usize;
            (in_quotes, after_quote) = ((quoted >> 63).wrapping_neg(), quotes >> 63);
            at += WINDOW;
        }
        rows
    }
}

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
fn prefix_xor(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}

/// Writes `base` plus the index of each set bit. It writes eight at a time, spare ones too,
/// because their number cannot be predicted.
#[inline(always)]
fn write_positions(mut bits: u64, base: u32, out: &mut [u32]) {
    for group in out.as_chunks_mut::<8>().0 {
        for position in group {
            *position = base + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
}
