//! The pages of one REST cursor, in order.
//!
//! A page's link ends in a row offset, so later links can be guessed and fetched in parallel. That
//! is undocumented, so a guess is used only if Salesforce then names exactly that link. A wrong
//! guess costs a call, never a row.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use sf_soql::ast::Query;

use super::tasks::{self, Task};
use super::{Context, PAGE_ROWS, children};
use crate::decode::{Envelope, JsonDecoder};
use crate::{Error, Result};

const MAX_PAGES: usize = 1_000_000;
/// The JSON that may be on its way at once.
const READ_AHEAD_BYTES: usize = 48 << 20;
/// A smaller page is decoded sooner than another thread wakes.
const BYTES_WORTH_A_THREAD: usize = 64 << 10;
/// After this many changes of page size, guessing costs more than it gains.
const MAX_SURPRISES: u32 = 3;

pub(super) struct Page {
    pub batch: RecordBatch,
    pub envelope: Envelope,
    bytes: usize,
}

pub(crate) struct Pages {
    source: Source,
    /// The rows that matched when the query started. Fewer may come, if some are deleted meanwhile.
    pub total: u64,
    first: Option<RecordBatch>,
    next: Option<String>,
    followed: HashSet<String>,
    guesses: VecDeque<(u64, Task<Page>)>,
    /// How far the latest page moved the offset.
    step: u64,
    /// Whether the page before it moved as far.
    steady: bool,
    surprises: u32,
    lanes: usize,
}

impl Pages {
    pub async fn open(
        cx: &Arc<Context>,
        query: &Query,
        schema: &SchemaRef,
        lanes: usize,
    ) -> Result<Self> {
        let source = Source::new(cx, schema)?;
        let soql: Arc<str> = query.to_string().into();
        cx.stats.sent(&soql);
        let Page { batch, envelope, bytes } = source.fetch(Address::Query(soql)).await?;
        let next = next_link(&envelope)?;
        Ok(Self {
            source,
            total: envelope.total_size,
            step: next
                .as_deref()
                .and_then(split)
                .map_or(batch.num_rows() as u64, |(_, offset)| offset),
            first: Some(batch),
            next,
            followed: HashSet::new(),
            guesses: VecDeque::new(),
            steady: true,
            surprises: 0,
            lanes: lanes.min(READ_AHEAD_BYTES / bytes.max(1)),
        })
    }

    /// Every page of a query that is known to be small.
    pub async fn all(
        cx: &Arc<Context>,
        query: &Query,
        schema: &SchemaRef,
    ) -> Result<Vec<RecordBatch>> {
        let (mut pages, mut batches) = (Self::open(cx, query, schema, 1).await?, Vec::new());
        while let Some(batch) = pages.next().await? {
            batches.push(batch);
        }
        Ok(batches)
    }

    /// How many more calls the rest should take, judging by the first page.
    pub fn calls_left(&self) -> u64 {
        let step = if self.step == 0 { PAGE_ROWS } else { self.step };
        if self.next.is_some() { self.total.saturating_sub(step).div_ceil(step).max(1) } else { 0 }
    }

    pub fn is_finished(&self) -> bool {
        self.next.is_none()
    }

    pub async fn next(&mut self) -> Result<Option<RecordBatch>> {
        if let Some(first) = self.first.take() {
            return Ok(Some(first));
        }
        let Some(link) = self.next.take() else { return Ok(None) };
        if !self.followed.insert(link.clone()) || self.followed.len() >= MAX_PAGES {
            return Err(Error::EndlessPaging);
        }
        let start = split(&link).map(|(_, start)| start);
        let page = match self.guess_for(&link) {
            None => self.source.fetch(Address::Link(link)).await?,
            Some(guess) => match guess.await? {
                Err(error) if error.is_refusal() => {
                    self.stop_guessing();
                    self.source.fetch(Address::Link(link)).await?
                }
                page => page?,
            },
        };
        self.next = next_link(&page.envelope)?;
        self.note_step(start)?;
        Ok(Some(page.batch))
    }

    /// Tops up the guesses, and takes out the one for `link`.
    fn guess_for(&mut self, link: &str) -> Option<Task<Page>> {
        let (cursor, start) = split(link)?;
        self.guesses.retain(|(offset, _)| *offset >= start);
        let is_on_track = self.guesses.front().is_none_or(|(offset, _)| *offset == start);
        if self.steady
            && is_on_track
            && self.step > 0
            && self.lanes > 1
            && self.source.cx.guess_pages.load(Relaxed)
        {
            let mut offset =
                self.guesses.back().map_or(start, |(last, _)| last.saturating_add(self.step));
            while self.guesses.len() < self.lanes && offset < self.total {
                let (source, link) = (self.source.clone(), format!("{cursor}-{offset}"));
                let page = async move { source.fetch(Address::Link(link)).await };
                self.guesses.push_back((offset, tasks::spawn(page)));
                offset = offset.saturating_add(self.step);
            }
        }
        self.guesses.pop_front_if(|(offset, _)| *offset == start).map(|(_, guess)| guess)
    }

    fn note_step(&mut self, start: Option<u64>) -> Result<()> {
        let end = self.next.as_deref().map_or(Some(self.total), |next| Some(split(next)?.1));
        let Some((start, end)) = start.zip(end) else {
            self.guesses.clear();
            return Ok(());
        };
        let step = end.saturating_sub(start);
        if !self.guesses.is_empty() && self.next.is_some() && !(1..=PAGE_ROWS).contains(&step) {
            // The org is not serving pages by their offsets, so no guessed page can be trusted.
            self.stop_guessing();
            return Err(Error::PagesOutOfOrder);
        }
        self.surprises += u32::from(self.steady && step != self.step && self.next.is_some());
        (self.steady, self.step) = (step == self.step, step);
        if self.surprises >= MAX_SURPRISES {
            self.lanes = 1;
        }
        Ok(())
    }

    fn stop_guessing(&mut self) {
        self.guesses.clear();
        self.source.cx.guess_pages.store(false, Relaxed);
    }
}

fn split(link: &str) -> Option<(&str, u64)> {
    let (cursor, offset) = link.rsplit_once('-')?;
    Some((cursor, offset.parse().ok().filter(|parsed: &u64| parsed.to_string() == offset)?))
}

/// Only `done` ends a query: pages can be short or empty.
pub(super) fn next_link(envelope: &Envelope) -> Result<Option<String>> {
    if envelope.done {
        return Ok(None);
    }
    envelope.next_records_url.clone().map(Some).ok_or(Error::MissingPage)
}

pub(super) enum Address {
    Query(Arc<str>),
    Link(String),
}

/// Fetches and decodes single pages of one schema.
#[derive(Clone)]
pub(super) struct Source {
    cx: Arc<Context>,
    decoder: Arc<JsonDecoder>,
}

impl Source {
    pub fn new(cx: &Arc<Context>, schema: &SchemaRef) -> Result<Self> {
        Ok(Self {
            cx: cx.clone(),
            decoder: Arc::new(JsonDecoder::new(&cx.object, schema.clone())?),
        })
    }

    pub async fn fetch(&self, address: Address) -> Result<Page> {
        let client = &self.cx.client;
        let mut retry = client.retry();
        loop {
            let (body, rows_before) = match &address {
                Address::Query(soql) => (client.query(soql, self.cx.api()).await?, 0),
                Address::Link(link) => {
                    (client.next_page(link).await?, split(link).map_or(0, |(_, start)| start))
                }
            };
            let (decoder, bytes) = (self.decoder.clone(), body.len());
            let decoded = match bytes {
                ..BYTES_WORTH_A_THREAD => decoder.decode(&body),
                _ => tasks::compute(move || Ok(decoder.decode(&body))).await?,
            };
            match decoded {
                Ok(page) => {
                    self.cx.stats.fetched(1, page.batch.num_rows());
                    let batch = children::complete(&self.cx, page.batch, page.incomplete).await?;
                    return Ok(Page { batch, envelope: page.envelope, bytes });
                }
                Err(error) => {
                    retry.after(Error::if_damaged(error.after_rows(rows_before))?).await?
                }
            }
        }
    }
}
