use std::sync::{
    Mutex, MutexGuard, PoisonError,
    atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};

use crate::{
    Credentials, Logged, Org,
    api::{Cursors, QueryJobs, Sessions, WriteJobs},
    faults::Faults,
    http::PageCache,
    org::{HOME_INSTANCE, Id, Indexes},
};

/// A mutex that outlives a panic in a test's closure.
#[derive(Default)]
pub(crate) struct Shared<T>(Mutex<T>);

impl<T> Shared<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The server's time: the machine's plus an offset, until it is stopped.
#[derive(Default)]
pub(crate) struct Clock {
    pub(crate) stopped: Option<DateTime<Utc>>,
    pub(crate) offset: TimeDelta,
}

/// Everything that requests and the [`Emulator`](crate::Emulator) handle share.
pub(crate) struct State {
    pub(crate) url: String,
    pub(crate) credentials: Credentials,
    pub(crate) org: Shared<Org>,
    pub(crate) clock: Shared<Clock>,
    /// When each transaction that is still open began.
    pub(crate) transactions: Shared<Vec<DateTime<Utc>>>,
    pub(crate) sessions: Shared<Sessions>,
    pub(crate) cursors: Shared<Cursors>,
    pub(crate) query_jobs: Shared<QueryJobs>,
    pub(crate) write_jobs: Shared<WriteJobs>,
    pub(crate) indexes: Shared<Indexes>,
    pub(crate) faults: Shared<Faults>,
    pub(crate) log: Shared<Vec<Logged>>,
    pub(crate) pages: Shared<PageCache>,
    pub(crate) api_usage: AtomicU64,
    pub(crate) in_flight: AtomicUsize,
    pub(crate) peak_in_flight: AtomicUsize,
    pub(crate) open_connections: AtomicUsize,
    serial: AtomicU64,
}

impl State {
    pub(crate) fn new(url: String, credentials: Credentials, org: Org) -> Self {
        Self {
            url,
            sessions: Shared::new(Sessions::new(&credentials)),
            credentials,
            org: Shared::new(org),
            clock: Shared::default(),
            transactions: Shared::default(),
            cursors: Shared::default(),
            query_jobs: Shared::default(),
            write_jobs: Shared::default(),
            indexes: Shared::default(),
            faults: Shared::default(),
            log: Shared::default(),
            pages: Shared::default(),
            api_usage: AtomicU64::default(),
            in_flight: AtomicUsize::default(),
            peak_in_flight: AtomicUsize::default(),
            open_connections: AtomicUsize::default(),
            serial: AtomicU64::default(),
        }
    }

    pub(crate) fn now(&self) -> DateTime<Utc> {
        let clock = self.clock.lock();
        (clock.stopped.unwrap_or_else(Utc::now) + clock.offset).trunc_subsecs(0)
    }

    /// The org as it is now. Later changes do not reach it.
    pub(crate) fn snapshot(&self) -> Org {
        let org = self.org.lock();
        Org { now: self.now(), ..org.clone() }
    }

    /// Changes the org at once, stamping changes with `stamp` or else the present time.
    pub(crate) fn edit_at<T>(
        &self,
        stamp: Option<DateTime<Utc>>,
        change: impl FnOnce(&mut Org) -> T,
    ) -> T {
        let mut org = self.org.lock();
        org.now = stamp.map_or_else(|| self.now(), |stamp| stamp.trunc_subsecs(0));
        org.revision += 1;
        change(&mut org)
    }

    pub(crate) fn edit<T>(&self, change: impl FnOnce(&mut Org) -> T) -> T {
        self.edit_at(None, change)
    }

    /// A new Id for something that is not a row, such as a job or a cursor.
    pub(crate) fn new_id(&self, prefix: &str) -> String {
        Id::new(prefix, HOME_INSTANCE, self.serial.fetch_add(1, Relaxed) + 1).to_string()
    }
}
