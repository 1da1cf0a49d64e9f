//! Gets every row of one SOQL query exactly once, over REST or Bulk.

mod bulk;
mod children;
mod download;
mod pages;
mod position;
pub(crate) mod ranges;
mod rest;
pub(crate) mod tasks;
mod wide;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt};
use sf_soql::Path;
use sf_soql::ast::{Item, Query};
use sf_transport::{Client, QueryApi};

pub(crate) use self::download::results;
pub(crate) use self::pages::Pages;
use self::ranges::IdRange;
use crate::{ReadOptions, Result, Stats, Transport};

pub(crate) type BatchStream = BoxStream<'static, Result<RecordBatch>>;

/// The most rows in a REST page.
pub(crate) const PAGE_ROWS: u64 = 2000;

/// What all the queries of one running plan share.
#[derive(Debug)]
pub(crate) struct Context {
    pub client: Client,
    pub object: String,
    pub options: ReadOptions,
    pub stats: Stats,
    /// Cleared for the rest of the read once the org objects to a guessed page.
    guess_pages: AtomicBool,
}

impl Context {
    pub fn new(client: Client, object: &str, options: ReadOptions, stats: Stats) -> Arc<Self> {
        let guess_pages = AtomicBool::new(options.parallel_pages);
        Arc::new(Self { client, object: object.to_owned(), options, stats, guess_pages })
    }

    /// Runs a `SELECT COUNT()` that is the read's answer.
    pub async fn count(&self, soql: &str) -> Result<u64> {
        self.stats.sent(soql);
        let rows = self.client.count(soql, self.api()).await?;
        self.stats.expect(rows);
        Ok(rows)
    }

    pub fn api(&self) -> QueryApi {
        QueryApi::including_deleted(self.options.include_deleted)
    }
}

/// One query, and what may be done to it in order to finish it.
#[derive(Debug, Clone)]
pub(crate) struct Read {
    pub query: Query,
    pub schema: SchemaRef,
    pub range: IdRange,
    pub transport: Transport,
    /// Whether the query may be cut into Id ranges, and its select list changed.
    pub divisible: bool,
    /// Whether a filter of the user's keeps it from being a read of the whole object.
    pub narrowed: bool,
    /// Whether a limit that is applied locally may end it long before its last row.
    pub may_stop_early: bool,
    /// How many requests it may have in flight.
    pub lanes: usize,
}

impl Read {
    pub fn rows(self, cx: &Arc<Context>) -> BatchStream {
        let cx = cx.clone();
        match self.transport {
            Transport::Bulk => {
                async move { bulk::start(&cx, &self).await }.try_flatten_stream().boxed()
            }
            Transport::Rest | Transport::Auto => rest::read(cx, self, 0),
        }
    }

    /// The first query that is sent.
    pub fn soql(&self) -> Query {
        let mut query = self.query.clone().and(self.range.conditions());
        if self.goes_by_id() {
            query.order_by = vec![ranges::by_id(false)];
        }
        query
    }

    /// Whether rows come in Id order, so that the last Id tells how far the read has come. A read
    /// of one page is spared the sort.
    fn goes_by_id(&self) -> bool {
        self.transport != Transport::Bulk
            && self.divisible
            && self.query.order_by.is_empty()
            && self.query.limit.is_none_or(|limit| limit > PAGE_ROWS)
    }
}

/// The select list for a schema whose names are field paths.
pub(crate) fn select_list(schema: &Schema) -> Result<Vec<Item>> {
    schema.fields().iter().map(|field| Ok(Path::parse(field.name())?.into())).collect()
}
