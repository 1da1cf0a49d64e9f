//! From a request to the queries that answer it.

mod conditions;
mod explain;
mod partition;
pub(crate) mod resolve;
pub(crate) mod shape;
pub(crate) mod source;
pub(crate) mod steps;
pub(crate) mod totals;
mod window;

use std::fmt;
use std::sync::Arc;

use arrow_schema::SchemaRef;
use sf_metadata::Metadata;

pub use self::explain::{Explain, FilterExplain, Pushdown};
pub use self::partition::Partition;
use self::source::Source;
use self::steps::{Level, Steps};
use crate::fetch::{BatchStream, Context};
use crate::{Batches, ReadOptions, Result, Scan, Stats, run};

/// A read that is ready to run, any number of times. `Display` shows what it will do.
#[derive(Clone)]
pub struct Plan {
    metadata: Metadata,
    options: ReadOptions,
    schema: SchemaRef,
    explain: Arc<Explain>,
    work: Work,
}

#[derive(Clone)]
enum Work {
    Scan(Arc<Source>, Arc<Steps>),
    /// Rows that need no planning: raw SOQL, or the result of a finished job.
    Fixed(Arc<dyn Fn(Arc<Context>) -> BatchStream + Send + Sync>),
}

impl Plan {
    pub(crate) async fn of_scan(Scan { metadata, request }: Scan) -> Result<Self> {
        let source = Arc::new(resolve::resolve(&metadata, request).await?);
        let steps = Arc::new(Steps::new(&source, Level::Everything, true)?);
        Ok(Self {
            metadata,
            options: source.request.options.clone(),
            schema: source.schema.clone(),
            explain: steps.explain.clone(),
            work: Work::Scan(source, steps),
        })
    }

    pub(crate) fn fixed(
        metadata: &Metadata,
        options: ReadOptions,
        schema: SchemaRef,
        explain: Explain,
        rows: impl Fn(Arc<Context>) -> BatchStream + Send + Sync + 'static,
    ) -> Self {
        Self {
            metadata: metadata.clone(),
            options,
            schema,
            explain: Arc::new(explain),
            work: Work::Fixed(Arc::new(rows)),
        }
    }

    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// What is sent, what is done locally, and why.
    pub fn explain(&self) -> &Explain {
        &self.explain
    }

    /// Runs the read as the stream is polled.
    pub fn stream(&self) -> Batches {
        let cx = self.context();
        let stats = cx.stats.clone();
        let span = tracing::info_span!("scan", object = %self.explain.object);
        let rows = match &self.work {
            Work::Scan(source, steps) => {
                run::with_fallbacks(cx, &self.metadata, source.clone(), steps.clone())
            }
            Work::Fixed(rows) => rows(cx),
        };
        Batches::new(self.schema(), stats, span, rows)
    }

    fn context(&self) -> Arc<Context> {
        let client = self.metadata.client();
        let client = client.for_statement(client.policy().clone());
        let stats = Stats::new(client.clone(), self.explain.clone());
        Context::new(client, &self.explain.object, self.options.clone(), stats)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.explain.fmt(f)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("explain", &self.explain).finish_non_exhaustive()
    }
}
