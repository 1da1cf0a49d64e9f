//! Runs a planned scan, and plans it again when Salesforce refuses what was sent.

mod rows;
mod totals;

use std::sync::Arc;

use async_stream::try_stream;
use futures::TryStreamExt;
use sf_metadata::Metadata;

use crate::fetch::{BatchStream, Context, ranges};
use crate::plan::resolve::resolve;
use crate::plan::source::Source;
use crate::plan::steps::{Level, Steps};
use crate::{Error, Pushdown, Result};

/// Keys that fit in this many slices are sent without asking how large the object is.
const SLICES_WORTH_NO_COUNT: usize = 2;

pub(crate) fn with_fallbacks(
    cx: Arc<Context>,
    metadata: &Metadata,
    source: Arc<Source>,
    steps: Arc<Steps>,
) -> BatchStream {
    let mut attempt = Attempt {
        metadata: metadata.using(cx.client.clone()),
        cx,
        source,
        steps,
        send_keys: true,
        refreshed: false,
    };
    Box::pin(try_stream! {
        attempt.weigh_keys().await?;
        let mut first_refusal = None;
        let (first, rest) = loop {
            let mut batches = attempt.start();
            match batches.try_next().await {
                Ok(first) => break (first, batches),
                Err(error) if attempt.might_cure(&error) => {
                    drop(batches);
                    let again = attempt.fall_back(&error).await?;
                    let refusal = first_refusal.take().unwrap_or(error);
                    first_refusal = Some(if again { Ok(refusal) } else { Err(refusal) }?);
                }
                Err(error) => Err(error)?,
            }
        };
        if let Some(first) = first {
            yield first;
            for await batch in rest {
                yield batch?;
            }
        }
    })
}

struct Attempt {
    cx: Arc<Context>,
    metadata: Metadata,
    source: Arc<Source>,
    steps: Arc<Steps>,
    send_keys: bool,
    refreshed: bool,
}

impl Attempt {
    fn start(&self) -> BatchStream {
        let (cx, source, steps) = (self.cx.clone(), self.source.clone(), self.steps.clone());
        if steps.totals.is_some() || source.grouping.is_some() {
            totals::run(cx, source, steps)
        } else {
            rows::run(cx, source, steps)
        }
    }

    /// Keeps the join keys back if the object is not much larger than their list.
    async fn weigh_keys(&mut self) -> Result<()> {
        let Some((keys, query)) = self
            .steps
            .sliced_keys
            .as_ref()
            .filter(|_| self.steps.reads.len() > SLICES_WORTH_NO_COUNT)
        else {
            return Ok(());
        };
        let count = ranges::count(query, self.source.request.range);
        match self.cx.client.count(&count, self.cx.api()).await.map_err(Error::from) {
            Ok(rows) if rows <= 2 * *keys as u64 => {
                self.send_keys = false;
                self.adopt(
                    Steps::new(&self.source, self.steps.level, false)?,
                    "the join keys were kept local, since a full read is cheaper",
                );
                Ok(())
            }
            Err(error) if !error.is_refusal() => Err(error),
            _ => Ok(()),
        }
    }

    fn might_cure(&self, error: &Error) -> bool {
        error.objects_to_query()
            || error.is_timeout() && self.steps.explain.order == Some(Pushdown::Exact)
    }

    /// Moves to the next plan that sends a different query, if there is one.
    async fn fall_back(&mut self, error: &Error) -> Result<bool> {
        if error.suggests_stale_describe() && !std::mem::replace(&mut self.refreshed, true) {
            self.source.objects.iter().for_each(|object| self.metadata.refresh(object));
            let fresh = resolve(&self.metadata, self.source.request.clone()).await?;
            if fresh.schema.fields() != self.source.schema.fields() {
                return Err(Error::SchemaChanged { object: self.cx.object.clone() });
            }
            self.source = Arc::new(fresh);
        }
        let levels = [Level::Everything, Level::Filters, Level::SimpleFilters, Level::Nothing];
        for level in levels.into_iter().filter(|level| *level >= self.steps.level) {
            let steps = Steps::new(&self.source, level, self.send_keys)?;
            let row_query = |steps: &Steps| steps.reads.first().map(|(read, _)| read.soql());
            if row_query(&steps) != row_query(&self.steps) {
                self.adopt(steps, "Salesforce refused a query, and a plainer one was sent");
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn adopt(&mut self, steps: Steps, why: &'static str) {
        self.cx.stats.replanned(steps.explain.clone(), why);
        self.steps = Arc::new(steps);
    }
}
