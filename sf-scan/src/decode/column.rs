//! Builds one Arrow array from cells, with a parser picked by its type.

use std::mem;
use std::sync::Arc;

use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, Time64MicrosecondType,
    TimestampMicrosecondType,
};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, RecordBatch, RecordBatchOptions,
};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use arrow_schema::{ArrowError, DataType, Field, SchemaRef, TimeUnit};

use super::cell::{BadCell, Block, Cell};
use super::escapes::unescape;
use super::text::Text;
use super::{DecodeError, DecodeErrorKind, MAX_CELL_BYTES, values};

/// The values of one column, without its nulls.
pub(super) trait Values: Send {
    /// Appends the cell at `slot` of at most 64 rows. `present` marks those that are not null.
    fn extend(&mut self, block: Block<'_>, slot: usize, present: u64) -> Result<(), BadCell>;

    /// Makes room for `rows` more rows like those so far.
    fn reserve(&mut self, rows: usize);

    /// Takes the array and starts a new one.
    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, BadCell>;
}

/// Which rows of a column are not null.
pub(super) struct Validity(BooleanBufferBuilder);

impl Validity {
    pub(super) fn new() -> Self {
        Self(BooleanBufferBuilder::new(0))
    }

    /// Appends at most 64 rows and returns their bits.
    pub(super) fn append(&mut self, block: Block<'_>, slot: usize) -> u64 {
        let present = block.present(slot);
        self.0.append_word(present, block.rows);
        present
    }

    pub(super) fn finish(&mut self) -> Option<NullBuffer> {
        Some(NullBuffer::new(self.0.finish())).filter(|nulls| nulls.null_count() > 0)
    }
}

/// A column of any type that a single cell can hold.
pub(super) struct Column {
    values: Box<dyn Values>,
    validity: Validity,
}

impl Column {
    pub(super) fn new(field: &Field) -> Result<Self, DecodeError> {
        let data_type = field.data_type();
        let values: Box<dyn Values> = match *data_type {
            DataType::Utf8 => Box::new(Text::default()),
            DataType::Boolean => Box::new(Booleans(BooleanBufferBuilder::new(0))),
            DataType::Int64 => {
                parsed::<Int64Type>(data_type, "a whole number within 64 bits", values::integer)
            }
            DataType::Float64 => parsed::<Float64Type>(data_type, "a number", values::float),
            DataType::Decimal128(precision, scale) => {
                let parse = move |text: &[u8]| values::decimal(text, precision, scale);
                parsed::<Decimal128Type>(data_type, "a number that fits the decimal type", parse)
            }
            DataType::Date32 => {
                parsed::<Date32Type>(data_type, "a date as YYYY-MM-DD", values::date)
            }
            DataType::Time64(TimeUnit::Microsecond) => {
                parsed::<Time64MicrosecondType>(data_type, "a time as HH:MM:SS.sssZ", values::time)
            }
            DataType::Timestamp(TimeUnit::Microsecond, _) => {
                let expected = "a datetime as YYYY-MM-DDTHH:MM:SS.sss with Z or an offset";
                parsed::<TimestampMicrosecondType>(data_type, expected, values::timestamp)
            }
            _ => return Err(unsupported(field)),
        };
        Ok(Self { values, validity: Validity::new() })
    }

    /// Appends the cell at `slot` of each row.
    pub(super) fn extend(&mut self, block: Block<'_>, slot: usize) -> Result<(), BadCell> {
        block.words().try_for_each(|word| {
            let present = self.validity.append(word, slot);
            self.values.extend(word, slot, present)
        })
    }

    pub(super) fn reserve(&mut self, rows: usize) {
        self.validity.0.reserve(rows);
        self.values.reserve(rows);
    }

    pub(super) fn finish(&mut self) -> Result<ArrayRef, BadCell> {
        self.values.finish(self.validity.finish())
    }
}

pub(super) fn unsupported(field: &Field) -> DecodeError {
    let problem = format!("this format cannot be decoded as {}", field.data_type());
    DecodeError::new(DecodeErrorKind::Schema, problem).in_field(field.name())
}

/// Arrow refuses an array only where the schema forbids the nulls that came.
pub(super) fn refused(error: ArrowError) -> DecodeError {
    DecodeError::new(DecodeErrorKind::Schema, error.to_string())
}

pub(super) fn batch(
    schema: &SchemaRef,
    columns: Vec<ArrayRef>,
    rows: usize,
) -> Result<RecordBatch, DecodeError> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(schema.clone(), columns, &options).map_err(refused)
}

/// Parses the cells that `present` marks and gives each to `store` with its row. Skipping nulls
/// by their bits spares a branch that cannot be predicted.
#[inline(always)]
fn parse_present<T>(
    (block, slot, mut present): (Block<'_>, usize, u64),
    (expected, first_row): (&'static str, usize),
    parse: impl Fn(&[u8]) -> Option<T>,
    mut store: impl FnMut(usize, T),
) -> Result<(), BadCell> {
    let mut unescaped = Vec::new();
    while present != 0 {
        let row = present.trailing_zeros() as usize;
        present &= present - 1;
        let cell = block.cells[row * block.width + slot];
        let text = if cell.is_plain_within(MAX_CELL_BYTES) {
            cell.bytes(block.input)
        } else {
            unusual_text(block, cell, &mut unescaped).ok_or(BadCell::TooLarge(first_row + row))?
        };
        store(row, parse(text).ok_or(BadCell::Expected(expected, first_row + row))?);
    }
    Ok(())
}

/// The text of a cell that is escaped, or `None` if it is too large.
#[cold]
fn unusual_text<'a>(block: Block<'a>, cell: Cell, scratch: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    let text = Some(cell.bytes(block.input)).filter(|text| text.len() <= MAX_CELL_BYTES)?;
    scratch.clear();
    // No parser accepts the backslash of a broken escape.
    Some(unescape(block.syntax, block.input, cell, scratch).map_or(text, |()| scratch))
}

struct Parsed<T: ArrowPrimitiveType, F> {
    values: Vec<T::Native>,
    data_type: DataType,
    expected: &'static str,
    parse: F,
}

fn parsed<T: ArrowPrimitiveType>(
    data_type: &DataType,
    expected: &'static str,
    parse: impl Fn(&[u8]) -> Option<T::Native> + Copy + Send + 'static,
) -> Box<dyn Values> {
    Box::new(Parsed::<T, _> { values: Vec::new(), data_type: data_type.clone(), expected, parse })
}

impl<T, F> Values for Parsed<T, F>
where
    T: ArrowPrimitiveType,
    F: Fn(&[u8]) -> Option<T::Native> + Copy + Send,
{
    fn extend(&mut self, block: Block<'_>, slot: usize, present: u64) -> Result<(), BadCell> {
        let first = self.values.len();
        self.values.resize(first + block.rows, T::Native::default());
        let values = &mut self.values[first..];
        let store = |row: usize, value| values[row] = value;
        parse_present((block, slot, present), (self.expected, first), self.parse, store)
    }

    fn reserve(&mut self, rows: usize) {
        self.values.reserve(rows);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, BadCell> {
        let array = PrimitiveArray::<T>::new(mem::take(&mut self.values).into(), nulls);
        Ok(Arc::new(array.with_data_type(self.data_type.clone())))
    }
}

struct Booleans(BooleanBufferBuilder);

impl Values for Booleans {
    fn extend(&mut self, block: Block<'_>, slot: usize, present: u64) -> Result<(), BadCell> {
        let mut word = 0;
        let store = |row: usize, value| word |= u64::from(value) << row;
        let refusal = ("true or false", self.0.len());
        parse_present((block, slot, present), refusal, values::boolean, store)?;
        self.0.append_word(word, block.rows);
        Ok(())
    }

    fn reserve(&mut self, rows: usize) {
        self.0.reserve(rows);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, BadCell> {
        Ok(Arc::new(BooleanArray::new(self.0.finish(), nulls)))
    }
}
