//! How far a REST read has come, so that a new query can go on where a dead cursor stopped.

use std::collections::HashSet;

use arrow_array::cast::AsArray;
use arrow_array::{BooleanArray, RecordBatch};
use arrow_select::filter::filter_record_batch;
use sf_soql::Id;

use super::Read;
use crate::Result;

/// About 40 MB of Ids.
const MAX_REMEMBERED_IDS: usize = 1_000_000;

pub(super) struct Position {
    trail: Trail,
    delivered: u64,
}

enum Trail {
    /// Rows come in Id order, and this is the last one.
    After(Option<Id>),
    /// Rows come in another order, so the query must run again without the rows already given.
    Seen {
        earlier: HashSet<Id>,
        current: HashSet<Id>,
    },
    Lost,
}

impl Position {
    pub fn new(read: &Read) -> Self {
        let trail = if read.goes_by_id() {
            Trail::After(read.range.after)
        } else {
            Trail::Seen { earlier: HashSet::new(), current: HashSet::new() }
        };
        Self { trail, delivered: 0 }
    }

    pub fn delivered(&self) -> u64 {
        self.delivered
    }

    /// Notes a page, and returns those of its rows that are new.
    pub fn advance(&mut self, mut batch: RecordBatch) -> Result<RecordBatch> {
        let column = batch.column_by_name("Id").and_then(|ids| ids.as_string_opt::<i32>());
        let ids: Option<Vec<Id>> =
            column.and_then(|ids| ids.iter().map(|id| id?.parse().ok()).collect());
        match (&mut self.trail, ids) {
            (Trail::After(last), Some(ids))
                if last.iter().chain(&ids).is_sorted_by(|a, b| a < b) =>
            {
                *last = ids.last().copied().or(*last);
            }
            (Trail::Seen { earlier, current }, Some(ids)) => {
                let is_new: BooleanArray =
                    ids.iter().map(|id| Some(!earlier.contains(id))).collect();
                batch = filter_record_batch(&batch, &is_new)?;
                let is_unique = ids
                    .into_iter()
                    .all(|id| current.len() > MAX_REMEMBERED_IDS || current.insert(id));
                if earlier.is_empty() && !is_unique {
                    self.trail = Trail::Lost;
                }
            }
            _ => self.trail = Trail::Lost,
        }
        self.delivered += batch.num_rows() as u64;
        Ok(batch)
    }

    /// A read of exactly the rows not given yet, if one can be written.
    pub fn remainder(&self, read: &Read) -> Option<Read> {
        let mut rest = read.clone();
        match self.trail {
            _ if self.delivered == 0 => {}
            Trail::After(last) => rest.range.after = last,
            Trail::Seen { .. } | Trail::Lost => return None,
        }
        Some(rest)
    }

    /// The read with which to start again, if `advance` can then tell the new rows.
    pub fn restart(&mut self, read: &Read) -> Option<Read> {
        if let Trail::Seen { earlier, current } = &mut self.trail {
            earlier.extend(current.drain());
            return (earlier.len() <= MAX_REMEMBERED_IDS).then(|| read.clone());
        }
        self.remainder(read)
    }
}
