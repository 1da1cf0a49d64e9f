//! A write that takes its whole input before it sends any.

use std::{fmt, sync::Arc};

use arrow_array::RecordBatch;
use futures::stream;
use sf_transport::Client;

use crate::{
    Error, Report, Result,
    encode::{encode, slices},
    identity::Keys,
    layout::Layout,
    route::Tally,
    run::{Run, Watch, first_refusal},
    spool::Spool,
};

/// Rows that are checked and encoded, and wait in memory or in a temporary file to be sent.
/// Dropping it sends nothing.
pub struct Staged {
    client: Client,
    layout: Arc<Layout>,
    watch: Watch,
    spool: Spool,
    keys: Keys,
    tally: Tally,
    rows: u64,
    refusal: Option<Error>,
}

impl Staged {
    pub(crate) fn new(client: Client, layout: Arc<Layout>, watch: Watch) -> Self {
        let (spool, keys, tally) = Default::default();
        Self { client, layout, watch, spool, keys, tally, rows: 0, refusal: None }
    }

    /// Adds rows. It makes no call, and may block on the temporary file.
    pub fn push(&mut self, batch: RecordBatch) -> Result<()> {
        for slice in slices(batch) {
            let mut rows = encode(&self.layout, &slice, self.rows)?;
            self.keys.refuse_repeats(&self.layout, &mut rows);
            self.spool.put(&rows)?;
            self.tally.add(&self.layout, &rows);
            self.refusal = self.refusal.take().or_else(|| first_refusal(&self.layout, &rows, true));
            self.rows += rows.rows.len() as u64;
        }
        Ok(())
    }

    /// Sends the rows, if the quota governor allows all of them. It ends as
    /// [`Sink::write`](crate::Sink::write) does.
    pub async fn send(self) -> Result<Report> {
        let Self { client, layout, watch, mut spool, tally, rows, refusal, keys } = self;
        drop(keys);
        let run = Run::new(&client, layout, watch, Some(tally));
        run.advance(rows, 0);
        if let Some(refusal) = refusal {
            run.stop(refusal);
        }
        let mut before = Some(0);
        let runs = std::iter::from_fn(move || {
            let next = spool.next(before.take()?).transpose()?;
            before = next.as_ref().ok().map(|rows| rows.before + 1);
            Some(next.map_err(Error::from))
        });
        run.drive(stream::iter(runs)).await
    }
}

impl fmt::Debug for Staged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Staged").field("rows", &self.rows).finish_non_exhaustive()
    }
}
