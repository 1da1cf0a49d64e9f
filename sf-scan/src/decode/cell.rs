//! Where cells lie in the input: what the tokenisers hand to the columns.

use std::ops::Range;

/// How many cells are noted before they are converted. Their bytes should still be in cache.
const BLOCK_CELLS: usize = 4096;

/// Columns take rows in groups of this many, one for each bit of a word.
const WORD_ROWS: usize = 64;

/// How many rows of `width` cells make a block.
pub(super) fn block_rows(width: usize) -> usize {
    (BLOCK_CELLS / width.max(1)).max(1).next_multiple_of(WORD_ROWS)
}

/// A value's place in an input of under 2 GiB, without its quotes. An empty cell is null.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Cell {
    start: u32,
    len_and_flag: u32,
}

impl Cell {
    const ESCAPED: u32 = 1 << 31;

    #[inline(always)]
    pub(super) fn new(range: Range<usize>, escaped: bool) -> Self {
        let flag = if escaped { Self::ESCAPED } else { 0 };
        Self { start: range.start as u32, len_and_flag: (range.end - range.start) as u32 | flag }
    }

    #[inline(always)]
    pub(super) fn plain(start: u32, len: u32) -> Self {
        Self { start, len_and_flag: len }
    }

    #[inline(always)]
    pub(super) fn mark_escaped(&mut self) {
        self.len_and_flag |= Self::ESCAPED;
    }

    #[inline(always)]
    pub(super) fn start(self) -> usize {
        self.start as usize
    }

    #[inline(always)]
    pub(super) fn len(self) -> usize {
        (self.len_and_flag & !Self::ESCAPED) as usize
    }

    #[inline(always)]
    pub(super) fn is_null(self) -> bool {
        self.len_and_flag == 0
    }

    #[inline(always)]
    pub(super) fn is_escaped(self) -> bool {
        self.len_and_flag & Self::ESCAPED != 0
    }

    /// Whether the value is at most `len` bytes and has no escapes.
    #[inline(always)]
    pub(super) fn is_plain_within(self, len: usize) -> bool {
        self.len_and_flag as usize <= len
    }

    #[inline(always)]
    pub(super) fn bytes(self, input: &[u8]) -> &[u8] {
        &input[self.start()..self.start() + self.len()]
    }
}

/// How text is escaped.
#[derive(Debug, Clone, Copy)]
pub(super) enum Syntax {
    Csv,
    Json,
}

/// The cells of some rows, row after row.
#[derive(Debug, Clone, Copy)]
pub(super) struct Block<'a> {
    pub input: &'a [u8],
    pub syntax: Syntax,
    pub cells: &'a [Cell],
    /// Cells in a row; never zero.
    pub width: usize,
    pub rows: usize,
}

impl<'a> Block<'a> {
    pub(super) fn new(input: &'a [u8], syntax: Syntax, cells: &'a [Cell], width: usize) -> Self {
        Self { input, syntax, cells, width, rows: cells.len() / width }
    }

    /// The cell at `slot` of each row.
    #[inline(always)]
    pub(super) fn column(self, slot: usize) -> impl DoubleEndedIterator<Item = Cell> + 'a {
        (0..self.rows).map(move |row| self.cells[row * self.width + slot])
    }

    /// The rows in groups of at most 64.
    pub(super) fn words(self) -> impl Iterator<Item = Self> {
        (0..self.rows).step_by(WORD_ROWS).map(move |first| {
            let rows = (self.rows - first).min(WORD_ROWS);
            Self { cells: &self.cells[first * self.width..], rows, ..self }
        })
    }

    /// One bit for each of at most 64 rows, set where the cell at `slot` is not null.
    #[inline(always)]
    pub(super) fn present(self, slot: usize) -> u64 {
        self.column(slot).rfold(0, |word, cell| word << 1 | u64::from(!cell.is_null()))
    }
}

/// A cell that its column refused, with its index in the column.
#[derive(Debug, Clone, Copy)]
pub(super) enum BadCell {
    Expected(&'static str, usize),
    TooLarge(usize),
}
