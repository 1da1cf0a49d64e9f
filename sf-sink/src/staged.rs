//! A write that takes its whole input before it sends any.

use std::{fmt, io, sync::Arc};

use arrow_array::RecordBatch;
use async_stream::try_stream;
use sf_transport::Client;

use crate::{
    Error, Report, Result,
    encode::{ENCODERS, check_columns, encode, slices},
    identity::{Encoded, Keys},
    layout::Layout,
    route::{JOB_BYTES, Tally},
    rows::Rows,
    run::{Run, Watch, first_refusal},
    spool::Spool,
    workers::Workers,
};

/// Fewer cells are encoded sooner than a thread starts.
const CELLS_WORTH_A_THREAD: usize = 4096;

/// Rows that are checked and encoded, and wait in memory or in a temporary file to be sent.
/// Dropping it sends nothing.
pub struct Staged {
    client: Client,
    layout: Arc<Layout>,
    watch: Watch,
    /// The first job's worth of rows, which sending would hold in memory anyway.
    first: Vec<Rows>,
    spool: Spool,
    keys: Keys,
    tally: Tally,
    rows: u64,
    bytes: usize,
    refusal: Option<Error>,
    /// The latest slices, in input order.
    encoding: Workers<Result<Encoded>>,
    /// Whether rows were lost to an error, so that the others must not be sent.
    broken: bool,
}

impl Staged {
    pub(crate) fn new(client: Client, layout: Arc<Layout>, watch: Watch) -> Self {
        let (first, spool, keys, tally, rows, bytes, refusal, encoding, broken) =
            Default::default();
        Self {
            client,
            layout,
            watch,
            first,
            spool,
            keys,
            tally,
            rows,
            bytes,
            refusal,
            encoding,
            broken,
        }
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
        let started = self.encoding.run(move || encode(&layout, &slice, before));
        started.map_err(|error| Error::Input(error.into()))?;
        self.finish_all_but(2 * ENCODERS)
    }

    fn finish_all_but(&mut self, running: usize) -> Result<()> {
        while let Some(rows) = self.encoding.oldest_beyond(running) {
            self.keep(rows?)?;
        }
        Ok(())
    }

    fn keep(&mut self, rows: Encoded) -> Result<()> {
        let rows = self.keys.refuse_repeats(&self.layout, rows);
        self.tally.add(&self.layout, &rows);
        self.refusal = self.refusal.take().or_else(|| first_refusal(&self.layout, &rows, true));
        self.bytes = self.bytes.saturating_add(rows.size());
        if self.bytes <= JOB_BYTES {
            self.first.push(rows);
        } else {
            self.spool.put(&rows)?;
        }
        Ok(())
    }

    /// Sends the rows, if the quota governor allows all of them. It ends as
    /// [`Sink::write`](crate::Sink::write) does.
    pub async fn send(mut self) -> Result<Report> {
        if self.broken {
            return Err(Error::Input("some of its rows could not be staged".into()));
        }
        self.finish_all_but(0)?;
        let Self {
            client,
            layout,
            watch,
            first,
            mut spool,
            tally,
            rows,
            refusal,
            keys,
            encoding,
            ..
        } = self;
        drop((keys, encoding));
        let run = Run::new(&client, layout, watch, Some(tally));
        run.advance(rows, 0);
        if let Some(refusal) = refusal {
            run.stop(refusal);
        }
        // The file is read on a thread of its own, a little ahead.
        let (sender, mut runs) = tokio::sync::mpsc::channel(ENCODERS);
        let reader = tokio::task::spawn_blocking(move || {
            let mut before = 0;
            while let Some(rows) = spool.next(before)? {
                before = rows.before + 1;
                if sender.blocking_send(rows).is_err() {
                    break;
                }
            }
            Ok::<_, io::Error>(())
        });
        run.drive(try_stream! {
            for rows in first {
                yield rows;
            }
            while let Some(rows) = runs.recv().await {
                yield rows;
            }
            reader.await.map_err(io::Error::other)??;
        })
        .await
    }
}

impl fmt::Debug for Staged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Staged").field("rows", &self.rows).finish_non_exhaustive()
    }
}
