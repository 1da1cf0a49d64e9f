//! Orders rows that Salesforce would order differently.

use arrow_array::RecordBatch;
use arrow_ord::sort::{SortColumn, lexsort_to_indices};
use arrow_schema::{ArrowError, SortOptions};
use arrow_select::concat::concat_batches;
use arrow_select::take::take_record_batch;
use sf_soql::Order;

use crate::Error;

/// Sorting copies the rows twice, and the three together must keep a read under 256 MiB.
pub(crate) const MAX_SORT_BYTES: usize = 64 << 20;

/// Holds the rows to sort. With a limit it holds only the best so far.
pub(crate) struct Sorter {
    order: Vec<Order>,
    limit: Option<usize>,
    held: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
}

impl Sorter {
    pub fn new(order: Vec<Order>, limit: Option<u64>) -> Self {
        let limit = limit.and_then(|limit| limit.try_into().ok());
        Self { order, limit, held: Vec::new(), rows: 0, bytes: 0 }
    }

    pub fn push(&mut self, batch: RecordBatch) -> Result<(), Error> {
        self.hold(batch);
        let is_full = |this: &Self| this.bytes > MAX_SORT_BYTES;
        let can_shrink = |limit| self.rows / 2 > limit || is_full(self) && self.rows > limit;
        if self.limit.is_some_and(can_shrink)
            && let Some(best) = self.take_sorted()?
        {
            self.hold(best);
        }
        if is_full(self) { Err(Error::SortTooLarge) } else { Ok(()) }
    }

    pub fn take_sorted(&mut self) -> Result<Option<RecordBatch>, ArrowError> {
        let Some(first) = self.held.first() else { return Ok(None) };
        let all = concat_batches(first.schema_ref(), &self.held)?;
        (self.held, self.rows, self.bytes) = (Vec::new(), 0, 0);
        let key = |order: &Order| {
            let options =
                SortOptions { descending: order.descending, nulls_first: order.nulls_first };
            Ok(SortColumn {
                values: super::column(&all, &order.column)?.clone(),
                options: Some(options),
            })
        };
        let keys = self.order.iter().map(key).collect::<Result<Vec<_>, ArrowError>>()?;
        take_record_batch(&all, &lexsort_to_indices(&keys, self.limit)?).map(Some)
    }

    fn hold(&mut self, batch: RecordBatch) {
        self.rows += batch.num_rows();
        self.bytes += batch.get_array_memory_size();
        self.held.push(batch);
    }
}
