//! Turns record batches into [lines](crate::line), the one form that every API is fed from.

mod check;
mod digits;
mod draft;
mod kind;
mod parse;
mod source;
mod spell;

use arrow_array::RecordBatch;
use fearless_simd::{Level, Simd, dispatch};
use sf_transport::write::RowError;

use draft::Draft;
pub(crate) use kind::{Class, Kind};
pub(crate) use parse::parse_flag;
use source::Source;

use crate::{
    Error, Outcome, Result,
    identity::Encoded,
    layout::{Column, Layout},
    rows::Rows,
};

/// Completes the sentence "the value ...". It never quotes the value.
type Problem = &'static str;

/// About how many cells are encoded in one step, which then takes a millisecond.
const SLICE_CELLS: usize = 1 << 16;
const MAX_SLICE_ROWS: usize = 8192;
/// How many slices are encoded at once, on threads of their own.
pub(crate) const ENCODERS: usize = 4;
/// How many rows are filled side by side: a word of Arrow's validity bits.
const TILE_ROWS: usize = 64;

/// `batch` in pieces that are quick to encode.
pub(crate) fn slices(batch: RecordBatch) -> impl Iterator<Item = RecordBatch> {
    let (rows, columns) = (batch.num_rows(), batch.num_columns().max(1));
    let step = SLICE_CELLS.div_ceil(columns).next_power_of_two().clamp(TILE_ROWS, MAX_SLICE_ROWS);
    (0..rows).step_by(step).map(move |start| batch.slice(start, step.min(rows - start)))
}

pub(crate) fn check_columns(layout: &Layout, batch: &RecordBatch) -> Result<()> {
    let (ours, theirs) = (layout.schema.fields(), batch.schema_ref().fields());
    let alike = |(a, b): (&arrow_schema::FieldRef, &arrow_schema::FieldRef)| {
        a.name() == b.name() && a.data_type() == b.data_type()
    };
    if ours.len() != theirs.len() || !ours.iter().zip(theirs).all(alike) {
        return Err(Error::Input("a batch has other columns than the first".into()));
    }
    Ok(())
}

/// Encodes `batch`, which follows `before` other rows. A row that cannot be sent comes out refused.
pub(crate) fn encode(layout: &Layout, batch: &RecordBatch, before: u64) -> Result<Encoded> {
    check_columns(layout, batch)?;
    let sources = layout.columns.iter().map(|column| Source::new(batch.column(column.input)));
    let sources: Vec<Source> =
        sources.collect::<Result<_, _>>().map_err(|e| Error::Input(e.into()))?;
    let filled: Vec<_> = sources.iter().map(Source::filled).collect();
    let count = batch.num_rows();
    let (mut text, mut rows) = (Vec::new(), Vec::with_capacity(count));
    let mut drafts: Vec<Draft> = (0..count.min(TILE_ROWS)).map(|_| Draft::default()).collect();
    for (tile, first) in (0..count).step_by(TILE_ROWS).enumerate() {
        let drafts = &mut drafts[..TILE_ROWS.min(count - first)];
        let columns = layout.columns.iter().zip(&sources).zip(filled.iter().map(|bits| bits[tile]));
        dispatch!(Level::new(), simd => fill(simd, drafts, columns, before, first));
        rows.extend(drafts.iter_mut().map(|draft| draft.finish(layout, &mut text)));
        if tile == 0 {
            text.reserve(text.len().min(64 << 10) * (count / TILE_ROWS) * 9 / 8);
        }
    }
    text.shrink_to_fit();
    let mut rows = Rows { before, texts: vec![text.into()], rows };
    if layout.options.dry_run {
        check::check_values(layout, &mut rows);
    }
    Ok(Encoded::new(layout, rows))
}

/// Encodes the rows from `first` on into `drafts`. Column by column, a processor foresees what each
/// cell needs; row by row it cannot. With each column come the bits of its values that are not null.
#[inline(always)]
fn fill<'a, S: Simd>(
    simd: S,
    drafts: &mut [Draft],
    columns: impl Iterator<Item = ((&'a Column, &'a Source), u64)>,
    before: u64,
    first: usize,
) {
    let mut unrefused = u64::MAX >> (TILE_ROWS - drafts.len());
    for ((column, source), filled) in columns {
        let (values, nulls) = (unrefused & filled, unrefused & !filled);
        let mut note = |place: usize, taken: bool| {
            if !taken {
                unrefused &= !(1 << place);
            }
        };
        for place in ones(nulls) {
            note(place, drafts[place].null(column));
        }
        source.values(
            ones(values).map(|place| first + place),
            #[inline(always)]
            |row, value| {
                let binary = || (before + row as u64 + 1, source.file(row));
                note(row - first, drafts[row - first].value(simd, column, value, binary));
            },
        );
    }
}

/// The places of the bits that are set.
#[inline(always)]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

pub(crate) fn refusal(code: &str, column: &Column, problem: &str) -> Outcome {
    let (message, fields) = (format!("the value {problem}"), vec![column.name.clone()]);
    Outcome::Refused(Box::new(RowError { code: code.to_owned(), message, fields }))
}

/// Without the spaces and control characters that Salesforce strips from both ends.
#[inline(always)]
pub(crate) fn trimmed(mut text: &[u8]) -> &[u8] {
    while let [0..=32, rest @ ..] = text {
        text = rest;
    }
    while let [rest @ .., 0..=32] = text {
        text = rest;
    }
    text
}
