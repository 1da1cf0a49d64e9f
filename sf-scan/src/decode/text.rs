//! Text columns.

use std::mem;
use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::{ArrayRef, StringArray};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer};

use super::MAX_CELL_BYTES;
use super::cell::{BadCell, Block};
use super::column::Values;
use super::escapes::unescape;

const VALID_TEXT: &str = "text in UTF-8";

/// Text up to this long is copied as a fixed size and then cut, which needs no call or branch.
const SHORT: usize = 32;

/// Gathers bytes and lets Arrow check them when the array is made. Arrow's check is slow outside
/// ASCII, so a column that starts with much such text is checked here instead, as it comes.
pub(super) struct Text {
    offsets: Vec<i32>,
    bytes: Vec<u8>,
    checked: Option<StringBuilder>,
    /// Rows that have moved on to `checked`.
    checked_rows: usize,
}

impl Default for Text {
    fn default() -> Self {
        Self { offsets: vec![0], bytes: Vec::new(), checked: None, checked_rows: 0 }
    }
}

impl Text {
    fn gather(&mut self, block: Block<'_>, slot: usize) -> Result<(), BadCell> {
        let first = self.offsets.len();
        self.offsets.resize(first + block.rows, 0);
        // A local vector's length can stay in a register.
        let mut bytes = mem::take(&mut self.bytes);
        let rows = self.checked_rows + first - 1..;
        for ((cell, end), row) in block.column(slot).zip(&mut self.offsets[first..]).zip(rows) {
            match block.input.get(cell.start()..).and_then(<[u8]>::first_chunk::<SHORT>) {
                Some(window) if cell.is_plain_within(SHORT) => {
                    let len = bytes.len() + cell.len();
                    bytes.extend_from_slice(window);
                    bytes.truncate(len);
                }
                _ if cell.len() > MAX_CELL_BYTES => return Err(BadCell::TooLarge(row)),
                _ => unescape(block.syntax, block.input, cell, &mut bytes)
                    .ok_or(BadCell::Expected(VALID_TEXT, row))?,
            }
            *end = bytes.len() as i32;
        }
        self.bytes = bytes;
        Ok(())
    }

    /// Whether Arrow's check would cost more than a second copy of each cell.
    fn is_far_from_ascii(&self) -> bool {
        let sample = &self.bytes[..self.bytes.len().min(1024)];
        !sample.is_ascii()
            && sample.iter().filter(|byte| !byte.is_ascii()).count() > sample.len() / 16
    }

    fn move_to_checked(&mut self) -> Result<(), BadCell> {
        let refusal = || first_invalid(&self.offsets, &self.bytes, self.checked_rows);
        let text = simdutf8::basic::from_utf8(&self.bytes).map_err(|_| refusal())?;
        let checked = self.checked.get_or_insert_with(|| StringBuilder::with_capacity(0, 0));
        for &[start, end] in self.offsets.array_windows() {
            let value = text.get(start as usize..end as usize).ok_or_else(refusal)?;
            checked.append_option(Some(value).filter(|value| !value.is_empty()));
        }
        self.checked_rows += self.offsets.len() - 1;
        self.offsets.truncate(1);
        self.bytes.clear();
        Ok(())
    }
}

impl Values for Text {
    fn extend(&mut self, block: Block<'_>, slot: usize, present: u64) -> Result<(), BadCell> {
        let starts = self.bytes.is_empty();
        if present == 0 {
            self.offsets.resize(self.offsets.len() + block.rows, self.bytes.len() as i32);
        } else {
            self.gather(block, slot)?;
        }
        if self.checked.is_some() || (starts && self.is_far_from_ascii()) {
            self.move_to_checked()?;
        }
        Ok(())
    }

    fn reserve(&mut self, rows: usize) {
        if let Some(checked) = &mut self.checked {
            // A builder cannot be asked to grow, so it is replaced.
            let rows = self.checked_rows + rows;
            let bytes = rows * checked.values_slice().len().div_ceil(self.checked_rows);
            let so_far = mem::replace(checked, StringBuilder::with_capacity(rows, bytes)).finish();
            checked.extend(&so_far);
            return;
        }
        let bytes_per_row = self.bytes.len().div_ceil(self.offsets.len());
        self.bytes.reserve(rows * bytes_per_row);
        self.offsets.reserve(rows);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, BadCell> {
        let Self { offsets, bytes, checked, .. } = mem::take(self);
        if let Some(mut checked) = checked {
            return Ok(Arc::new(checked.finish()));
        }
        let (offsets, bytes) = (OffsetBuffer::new(offsets.into()), Buffer::from(bytes));
        match StringArray::try_new(offsets.clone(), bytes.clone(), nulls) {
            Ok(array) => Ok(Arc::new(array)),
            Err(_) => Err(first_invalid(&offsets, &bytes, 0)),
        }
    }
}

#[cold]
fn first_invalid(offsets: &[i32], bytes: &[u8], first_row: usize) -> BadCell {
    let valid =
        |&&[start, end]: &&[i32; 2]| str::from_utf8(&bytes[start as usize..end as usize]).is_ok();
    BadCell::Expected(VALID_TEXT, first_row + offsets.array_windows().take_while(valid).count())
}
