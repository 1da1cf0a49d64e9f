//! What a running read has done so far.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sf_transport::{Client, Verdict};

use crate::{Explain, Transport};

/// A live view of one read. It stays valid after the stream has ended or been dropped.
#[derive(Debug, Clone)]
pub struct Stats {
    client: Client,
    progress: Arc<Mutex<Progress>>,
}

/// The state of a read at one moment.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Progress {
    /// The plan in force, which is a plainer one if Salesforce refused the first.
    pub explain: Arc<Explain>,
    /// `Rest` or `Bulk`.
    pub transport: Transport,
    /// Why.
    pub transport_reason: String,
    /// The latest query sent for rows or aggregates.
    pub soql: Option<String>,
    /// The rows that Salesforce says match, once it has said so.
    pub expected_rows: Option<u64>,
    /// The rows received from Salesforce.
    pub rows_fetched: u64,
    /// The rows given to the caller.
    pub rows_emitted: u64,
    /// REST pages and Bulk result pages received.
    pub pages: u64,
    /// API calls made, retries and polls included.
    pub calls: u64,
    /// Bulk status polls made.
    pub polls: u64,
    /// The Ids of the Bulk jobs started.
    pub jobs: Vec<String>,
    /// The quota governor's latest decision.
    pub quota: Option<Verdict>,
    /// What had to be worked around, such as a dead cursor or a timeout.
    pub notes: Vec<&'static str>,
}

impl Progress {
    /// How much has been received, from 0 to 1, if the total is known.
    pub fn fraction(&self) -> Option<f64> {
        self.expected_rows.map(|total| (self.rows_fetched as f64 / total.max(1) as f64).min(1.0))
    }
}

impl Stats {
    pub(crate) fn new(client: Client, explain: Arc<Explain>) -> Self {
        let progress = Progress {
            transport: explain.first_transport(),
            transport_reason: explain.transport_reason.clone(),
            explain,
            soql: None,
            expected_rows: None,
            rows_fetched: 0,
            rows_emitted: 0,
            pages: 0,
            calls: 0,
            polls: 0,
            jobs: Vec::new(),
            quota: None,
            notes: Vec::new(),
        };
        Self { client, progress: Arc::new(Mutex::new(progress)) }
    }

    /// The state of the read now.
    pub fn get(&self) -> Progress {
        Progress {
            calls: self.client.calls(),
            polls: self.client.polls(),
            quota: self.client.last_verdict(),
            ..self.lock().clone()
        }
    }

    /// [`Progress::fraction`], cheap enough to ask for every batch.
    pub fn fraction(&self) -> Option<f64> {
        self.lock().fraction()
    }

    pub(crate) fn replanned(&self, explain: Arc<Explain>, why: &'static str) {
        self.note(why);
        self.choose(explain.first_transport(), explain.transport_reason.clone());
        let mut progress = self.lock();
        (progress.explain, progress.expected_rows, progress.rows_fetched) = (explain, None, 0);
    }

    pub(crate) fn choose(&self, transport: Transport, reason: String) {
        tracing::debug!(%transport, reason, "chose a transport");
        let mut progress = self.lock();
        (progress.transport, progress.transport_reason) = (transport, reason);
    }

    pub(crate) fn sent(&self, soql: &str) {
        self.lock().soql = Some(soql.to_owned());
    }

    pub(crate) fn expect(&self, rows: u64) {
        let mut progress = self.lock();
        progress.expected_rows = Some(rows.saturating_add(progress.expected_rows.unwrap_or(0)));
    }

    pub(crate) fn fetched(&self, pages: u64, rows: usize) {
        let mut progress = self.lock();
        progress.pages += pages;
        progress.rows_fetched += rows as u64;
    }

    pub(crate) fn emitted(&self, rows: usize) {
        self.lock().rows_emitted += rows as u64;
    }

    pub(crate) fn started_job(&self, id: &str) {
        tracing::debug!(job = id, "started a Bulk job");
        self.lock().jobs.push(id.to_owned());
    }

    pub(crate) fn note(&self, note: &'static str) {
        tracing::info!("{note}");
        let notes = &mut self.lock().notes;
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
