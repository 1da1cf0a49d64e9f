use std::ops::Range;

use crate::org::{Id, Row, Table};

/// Where a row is found in its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Stored(Id),
    Generated(u64),
}

impl Place {
    pub(crate) fn row(self, table: &Table) -> Option<Row<'_>> {
        match self {
            Self::Stored(id) => table.row(id),
            Self::Generated(index) => table.generated_row(index),
        }
    }

    fn after(self, steps: u64) -> Self {
        if let Self::Generated(index) = self { Self::Generated(index + steps) } else { self }
    }
}

/// The rows of a result, in order. Neighbouring generated rows take the memory of one.
#[derive(Clone, Default)]
pub(crate) struct Selection {
    /// The offset at which each run starts, and its first row.
    runs: Vec<(u64, Place)>,
    len: u64,
}

impl Selection {
    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// Appends `count` rows from `first` on. Only generated rows come in runs.
    pub(super) fn push(&mut self, first: Place, count: u64) {
        let continues =
            self.runs.last().is_some_and(|(start, place)| place.after(self.len - start) == first);
        if count > 0 && !continues {
            self.runs.push((self.len, first));
        }
        self.len += count;
    }

    pub(crate) fn places(&self, offsets: Range<u64>) -> impl Iterator<Item = Place> + '_ {
        let mut run =
            self.runs.partition_point(|(start, _)| *start <= offsets.start).saturating_sub(1);
        (offsets.start..offsets.end.min(self.len)).map(move |offset| {
            if self.runs.get(run + 1).is_some_and(|(start, _)| *start <= offset) {
                run += 1;
            }
            let (start, place) = self.runs[run];
            place.after(offset - start)
        })
    }

    pub(crate) fn rows<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = Row<'a>> {
        self.places(0..self.len).filter_map(|place| place.row(table))
    }

    /// Each run's first row and length.
    fn spans(&self) -> impl Iterator<Item = (Place, u64)> {
        let ends = self.runs.iter().skip(1).map(|(start, _)| *start).chain([self.len]);
        self.runs.iter().zip(ends).map(|((start, place), end)| (*place, end - start))
    }

    /// The rows at these offsets.
    pub(crate) fn slice(&self, offsets: Range<u64>) -> Self {
        let mut slice = Self::default();
        for ((place, count), (start, _)) in self.spans().zip(&self.runs) {
            let from = offsets.start.max(*start);
            slice.push(
                place.after(from - start),
                offsets.end.min(start + count).saturating_sub(from),
            );
        }
        slice
    }

    /// All stored rows, and `count` rows from both ends of each generated run: enough to find the
    /// first `count` rows by any columns that rise with the Id.
    pub(super) fn ends(&self, count: u64) -> Self {
        let mut ends = Self::default();
        for (place, length) in self.spans() {
            let head = length.min(count);
            let tail = (length - head).min(count);
            ends.push(place, head);
            ends.push(place.after(length - tail), tail);
        }
        ends
    }
}

impl FromIterator<Place> for Selection {
    fn from_iter<T: IntoIterator<Item = Place>>(places: T) -> Self {
        let mut selection = Self::default();
        places.into_iter().for_each(|place| selection.push(place, 1));
        selection
    }
}
