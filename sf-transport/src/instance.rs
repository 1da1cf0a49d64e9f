//! What every client of one org shares across the process: request slots and API usage.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    time::{Duration, Instant},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use url::Url;

use crate::{Error, Result, governor::CachedLimits};

/// A request takes `CAPACITY / limit` permits, so clients with different limits share one queue.
const CAPACITY: u32 = 1 << 24;
/// How long the limit stays halved after Salesforce complains of too many requests at once.
const SLOWDOWN: Duration = Duration::from_secs(30);

/// The org's API calls in the last 24 hours, by all of its users.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ApiUsage {
    /// Calls made.
    pub used: u64,
    /// Calls allowed.
    pub max: u64,
}

impl ApiUsage {
    /// Calls left.
    pub fn remaining(self) -> u64 {
        self.max.saturating_sub(self.used)
    }

    /// Reads a `Sforce-Limit-Info` header.
    pub(crate) fn parse(header: &str) -> Option<Self> {
        let usage =
            header.split([';', ',']).find_map(|pair| pair.trim().strip_prefix("api-usage="))?;
        let (used, max) = usage.split_once('/')?;
        Some(Self { used: used.parse().ok()?, max: max.parse().ok()? })
    }
}

pub(crate) struct Instance {
    slots: Arc<Semaphore>,
    slowed_at: Mutex<Option<Instant>>,
    pub(crate) ledger: Mutex<Ledger>,
    pub(crate) limits: tokio::sync::Mutex<Option<CachedLimits>>,
}

#[derive(Default)]
pub(crate) struct Ledger {
    reported: Option<(ApiUsage, Instant)>,
    /// Calls that are on their way, and so missing from the reported figure.
    pub(crate) unanswered: u64,
}

impl Ledger {
    pub(crate) fn reported(&self) -> Option<ApiUsage> {
        self.reported.map(|(usage, _)| usage)
    }

    pub(crate) fn expected(&self) -> Option<ApiUsage> {
        let usage = self.reported()?;
        Some(ApiUsage { used: usage.used.saturating_add(self.unanswered), ..usage })
    }

    /// Usage does fall as old calls expire, but of two overlapping calls the higher figure is the
    /// later.
    pub(crate) fn report(&mut self, usage: ApiUsage, sent: Instant) {
        let overtaken =
            self.reported.is_some_and(|(known, at)| sent < at && usage.used < known.used);
        if !overtaken {
            self.reported = Some((usage, Instant::now()));
        }
    }
}

impl Instance {
    pub(crate) fn at(url: &Url) -> Arc<Self> {
        static INSTANCES: Mutex<BTreeMap<String, Weak<Instance>>> = Mutex::new(BTreeMap::new());
        let origin = url.origin().ascii_serialization();
        let mut instances = lock(&INSTANCES);
        instances.retain(|_, instance| instance.strong_count() > 0);
        instances.get(&origin).and_then(Weak::upgrade).unwrap_or_else(|| {
            let instance = Arc::new(Self {
                slots: Arc::new(Semaphore::new(CAPACITY as usize)),
                slowed_at: Mutex::default(),
                ledger: Mutex::default(),
                limits: tokio::sync::Mutex::default(),
            });
            instances.insert(origin, Arc::downgrade(&instance));
            instance
        })
    }

    /// Waits in turn for one of `limit` slots.
    pub(crate) async fn slot(&self, limit: u32) -> Result<OwnedSemaphorePermit> {
        let slowed = lock(&self.slowed_at).is_some_and(|at| at.elapsed() < SLOWDOWN);
        let limit = if slowed { limit / 2 } else { limit };
        let permits = CAPACITY / limit.max(1);
        self.slots.clone().acquire_many_owned(permits).await.map_err(|_| Error::Interrupted)
    }

    pub(crate) fn slow_down(&self) {
        *lock(&self.slowed_at) = Some(Instant::now());
    }
}

/// None of our locks guards state that a panic could leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
