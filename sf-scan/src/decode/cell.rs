//! Where cells lie in the input: what the tokenisers hand to the columns.

use std::ops::Range;

/// How many cells are noted before they are converted. Their bytes should still be in cache.
const BLOCK_CELLS: usize = 4096;

/// Wide rows fill a block at once, yet each column needs enough rows to repay its setup.
const MIN_BLOCK_ROWS: usize = 32;

/// How many rows of `width` cells make a block.
pub(super) fn block_rows(width: usize) -> usize {
    (BLOCK_CELLS / width.max(1)).max(MIN_BLOCK_ROWS)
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
}

impl<'a> Block<'a> {
    pub(super) fn rows(self) -> usize {
        self.cells.len() / self.width
    }

    /// The cell at `slot` of each row.
    #[inline(always)]
    pub(super) fn column(self, slot: usize) -> impl ExactSizeIterator<Item = Cell> + 'a {
        self.cells.chunks_exact(self.width).map(move |row| row[slot])
    }

    /// The rows in groups of 64, one for each bit of a word.
    pub(super) fn words(self) -> impl Iterator<Item = Self> {
        self.cells.chunks(self.width * 64).map(move |cells| Self { cells, ..self })
    }

    /// One bit for each of at most 64 rows, set where the cell at `slot` is not null.
    #[inline(always)]
    pub(super) fn present(self, slot: usize) -> u64 {
        let bits = self.column(slot).enumerate();
        bits.fold(0, |word, (row, cell)| word | u64::from(!cell.is_null()) << row)
    }
}

/// A cell that its column refused, with its index in the column.
#[derive(Debug, Clone, Copy)]
pub(super) enum BadCell {
    Expected(&'static str, usize),
    TooLarge(usize),
}
