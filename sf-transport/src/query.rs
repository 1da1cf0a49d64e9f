//! The REST query API.

use std::collections::HashSet;

use bytes::Bytes;
use futures::Stream;
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

use crate::{
    Call, Client, Error, Reply, Result, call::parse_json, checked_name,
    composite::composite_resource,
};

/// The longest query that Salesforce accepts.
pub const MAX_SOQL_CHARS: usize = 100_000;
/// Salesforce allows 16,384 bytes for the URL and the headers together, and tokens can be long.
const MAX_LINK_BYTES: usize = 14_000;
const MAX_PAGES: usize = 1_000_000;

/// The endpoint that runs a query.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum QueryApi {
    /// Live rows.
    #[default]
    Query,
    /// Deleted and archived rows as well.
    QueryAll,
    /// The Tooling API's objects.
    Tooling,
}

impl QueryApi {
    /// [`QueryAll`](Self::QueryAll) if `include_deleted`, else [`Query`](Self::Query).
    pub fn including_deleted(include_deleted: bool) -> Self {
        if include_deleted { Self::QueryAll } else { Self::Query }
    }

    pub(crate) fn resource(self) -> &'static str {
        match self {
            Self::Query => "query",
            Self::QueryAll => "queryAll",
            Self::Tooling => "tooling/query",
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    total_size: i64,
    done: bool,
    next_records_url: Option<String>,
    records: Vec<T>,
}

impl Client {
    /// The first page of a query, as JSON. A query too long for a URL is sent in a request body.
    pub async fn query(&self, soql: &str, api: QueryApi) -> Result<Bytes> {
        let call = self.query_call(soql, api)?;
        if call.link().len() <= MAX_LINK_BYTES {
            match self.send_with(call.clone(), whole_page).await {
                Err(error) if matches!(error.status(), Some(414 | 431)) => {}
                outcome => return outcome,
            }
        }
        let mut pages = self.composite(composite_resource(api), &[call]).await?;
        pages.pop().unwrap_or(Err(Error::Interrupted))
    }

    /// The page at a `nextRecordsUrl`, as JSON. See [`Error::is_dead_cursor`].
    pub async fn next_page(&self, next_records_url: &str) -> Result<Bytes> {
        let mut call = Call::get(next_records_url).metered();
        call.reads_cursor = true;
        self.send_with(call, whole_page).await
    }

    /// Runs a `SELECT COUNT() ...` query.
    pub async fn count(&self, soql: &str, api: QueryApi) -> Result<u64> {
        let path = self.api_version().rest(api.resource());
        let page: Page<IgnoredAny> = parse_json(&path, &self.query(soql, api).await?)?;
        page.total_size.try_into().map_err(|_| Error::malformed(path, "gives no count"))
    }

    /// The records of a query, a page at a time and each parsed by serde. A page is fetched when it
    /// is asked for. This suits small results; `sf-scan` reads large ones far faster.
    pub fn query_records<T: DeserializeOwned + Send + 'static>(
        &self,
        soql: &str,
        api: QueryApi,
    ) -> impl Stream<Item = Result<Vec<T>>> + Send + use<T> {
        let (client, soql) = (self.clone(), soql.to_owned());
        async_stream::try_stream! {
            let path = client.api_version().rest(api.resource());
            let mut body = client.query(&soql, api).await?;
            let mut cursors = HashSet::new();
            loop {
                let page: Page<T> = parse_json(&path, &body)?;
                yield page.records;
                if page.done {
                    break;
                }
                let next = page.next_records_url.ok_or_else(|| {
                    Error::malformed(&path, "is unfinished but names no next page")
                })?;
                if !cursors.insert(next.clone()) || cursors.len() >= MAX_PAGES {
                    Err(Error::malformed(&path, "repeats a page cursor or never ends"))?;
                }
                body = client.next_page(&next).await?;
            }
        }
    }

    /// Salesforce's cached estimate of an object's live rows, if it keeps one.
    pub async fn record_count(&self, object: &str) -> Result<Option<u64>> {
        #[derive(Deserialize)]
        struct Counts {
            #[serde(rename = "sObjects")]
            objects: Vec<Count>,
        }
        #[derive(Deserialize)]
        struct Count {
            name: String,
            count: u64,
        }
        let call = Call::get(self.api_version().rest("limits/recordCount"))
            .param("sObjects", checked_name("object name", object)?);
        let counts: Counts = self.impatient(2).send_json(call).await?;
        Ok(counts.objects.iter().find(|c| c.name.eq_ignore_ascii_case(object)).map(|c| c.count))
    }

    pub(crate) fn query_call(&self, soql: &str, api: QueryApi) -> Result<Call> {
        check_length(soql)?;
        Ok(Call::get(self.api_version().rest(api.resource()))
            .param("q", soql)
            .carrying(soql)
            .metered())
    }
}

pub(crate) fn check_length(soql: &str) -> Result<()> {
    match soql.chars().count() {
        0..=MAX_SOQL_CHARS => Ok(()),
        length => Err(Error::Invalid(format!(
            "the query has {length} characters and Salesforce allows {MAX_SOQL_CHARS}; select \
             fewer fields or shorten the filter"
        ))),
    }
}

/// Passes a page unless it is cut short.
///
/// Parsing it here would double the cost of a read. A page that has one list of records and ends by
/// closing a list is taken as whole; the decoder has the last word.
fn whole_page(reply: Reply) -> Result<Bytes> {
    let mut tail = reply.body.iter().rev().filter(|byte| !byte.is_ascii_whitespace());
    let closed = (tail.next(), tail.next()) == (Some(&b'}'), Some(&b']'));
    if !closed || memchr::memmem::find_iter(&reply.body, b"\"records\"").count() != 1 {
        reply.json::<Page<IgnoredAny>>()?;
    }
    Ok(reply.body)
}
