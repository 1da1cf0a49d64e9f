//! A write that takes its whole input before it sends any.

use std::{
    collections::VecDeque,
    fmt,
    sync::Arc,
    thread::{self, JoinHandle},
};

use arrow_array::RecordBatch;
use futures::stream;
use sf_transport::Client;

use crate::{
    Error, Report, Result,
    encode::{ENCODERS, check_columns, encode, slices},
    identity::Keys,
    layout::Layout,
    route::Tally,
    rows::Rows,
    run::{Run, Watch, first_refusal},
    spool::Spool,
};

/// Fewer cells are encoded sooner than a thread starts.
const CELLS_WORTH_A_THREAD: usize = 4096;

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
    /// The latest slices, in input order.
    encoding: VecDeque<JoinHandle<Result<Rows>>>,
    /// Whether rows were lost to an error, so that the others must not be sent.
    broken: bool,
}

impl Staged {
    pub(crate) fn new(client: Client, layout: Arc<Layout>, watch: Watch) -> Self {
        let (spool, keys, tally, rows, refusal, encoding, broken) = Default::default();
        Self { client, layout, watch, spool, keys, tally, rows, refusal, encoding, broken }
    }

    /// Adds rows. It makes no call, and may block on its encoders and on the temporary file.
    ///
    /// A batch with other columns is refused by itself. Any other error may concern an earlier
    /// batch, and after it nothing can be sent.
    pub fn push(&mut self, batch: RecordBatch) -> Result<()> {
        check_columns(&self.layout, &batch)?;
        slices(batch).try_for_each(|slice| self.start(slice)).inspect_err(|_| self.broken = true)
    }

    fn start(&mut self, slice: RecordBatch) -> Result<()> {
        let (layout, before) = (self.layout.clone(), self.rows);
        self.rows += slice.num_rows() as u64;
        if slice.num_rows() * slice.num_columns() < CELLS_WORTH_A_THREAD {
            self.finish_all_but(0)?;
            return self.keep(encode(&layout, &slice, before)?);
        }
        let encoder = thread::Builder::new().spawn(move || encode(&layout, &slice, before));
        self.encoding.push_back(encoder.map_err(|error| Error::Input(error.into()))?);
        self.finish_all_but(ENCODERS)
    }

    fn finish_all_but(&mut self, running: usize) -> Result<()> {
        while self.encoding.len() > running
            && let Some(encoder) = self.encoding.pop_front()
        {
            self.keep(encoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)?;
        }
        Ok(())
    }

    fn keep(&mut self, mut rows: Rows) -> Result<()> {
        self.keys.refuse_repeats(&self.layout, &mut rows);
        self.spool.put(&rows)?;
        self.tally.add(&self.layout, &rows);
        self.refusal = self.refusal.take().or_else(|| first_refusal(&self.layout, &rows, true));
        Ok(())
    }

    /// Sends the rows, if the quota governor allows all of them. It ends as
    /// [`Sink::write`](crate::Sink::write) does.
    pub async fn send(mut self) -> Result<Report> {
        if self.broken {
            return Err(Error::Input("some of its rows could not be staged".into()));
        }
        self.finish_all_but(0)?;
        let Self { client, layout, watch, mut spool, tally, rows, refusal, keys, .. } = self;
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
