//! What a test can do to a running emulator, and what it can ask.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::Value as Json;

use crate::{
    Chaos, Generated, JobSummary, Logged, Object, Org, Result, Route, Rule, Switches,
    WriteJobSummary,
    state::{Clock, State},
};

/// The controls of an [`Emulator`](crate::Emulator), which dereferences to them.
#[derive(Clone)]
pub struct Controls {
    pub(crate) state: Arc<State>,
}

/// A transaction that has begun, and whose changes are not visible yet.
#[derive(Debug)]
#[must_use = "getDeleted and getUpdated are held back until it commits"]
pub struct Transaction {
    pub(crate) began: DateTime<Utc>,
}

/// Data and schema.
impl Controls {
    /// Changes the org in one step, with one timestamp. The closure must not call the emulator.
    pub fn edit<T>(&self, change: impl FnOnce(&mut Org) -> T) -> T {
        self.state.edit(change)
    }

    /// The same, with changes stamped at another time than the present.
    pub fn edit_at<T>(&self, stamp: DateTime<Utc>, change: impl FnOnce(&mut Org) -> T) -> T {
        self.state.edit_at(Some(stamp), change)
    }

    /// Begins a long transaction. `latestDateCovered` stays here until it commits.
    pub fn begin(&self) -> Transaction {
        let began = self.now();
        self.state.transactions.lock().push(began);
        Transaction { began }
    }

    /// Makes changes appear now, stamped with the time at which the transaction began.
    pub fn commit<T>(&self, transaction: Transaction, change: impl FnOnce(&mut Org) -> T) -> T {
        let result = self.edit_at(transaction.began, change);
        let mut open = self.state.transactions.lock();
        if let Some(position) = open.iter().position(|began| *began == transaction.began) {
            open.remove(position);
        }
        result
    }

    /// A snapshot of the org.
    pub fn org(&self) -> Org {
        self.state.snapshot()
    }

    /// See [`Org::define`].
    pub fn define(&self, object: Object) -> Result<()> {
        self.edit(|org| org.define(object))
    }

    /// See [`Org::generate`].
    pub fn generate(&self, object: &str, rows: Generated) -> Result<()> {
        self.edit(|org| org.generate(object, rows))
    }

    /// See [`Org::insert`].
    pub fn insert(&self, object: &str, values: Json) -> Result<String> {
        self.edit(|org| org.insert(object, values))
    }

    /// See [`Org::update`].
    pub fn update(&self, id: &str, values: Json) -> Result<()> {
        self.edit(|org| org.update(id, values))
    }

    /// See [`Org::delete`].
    pub fn delete(&self, id: &str) -> Result<()> {
        self.edit(|org| org.delete(id))
    }

    /// See [`Org::query`]. It is not logged and meets no fault.
    pub fn query(&self, soql: &str) -> Result<Vec<Json>> {
        self.org().query(soql)
    }

    /// See [`Org::query_all`].
    pub fn query_all(&self, soql: &str) -> Result<Vec<Json>> {
        self.org().query_all(soql)
    }
}

/// Time, switches and faults.
impl Controls {
    /// The server's time, in whole seconds.
    pub fn now(&self) -> DateTime<Utc> {
        self.state.now()
    }

    /// Stops the server's clock at this time. Only [`advance`](Self::advance) moves it then.
    pub fn set_time(&self, time: DateTime<Utc>) {
        *self.state.clock.lock() = Clock { stopped: Some(time), offset: TimeDelta::zero() };
    }

    /// Moves the server's clock on. Sessions, cursors, jobs and the recycle bin age with it, and a
    /// step of a day or more resets the API usage.
    pub fn advance(&self, time: Duration) {
        let time = TimeDelta::from_std(time).unwrap_or(TimeDelta::MAX).min(TimeDelta::days(36_500));
        self.state.clock.lock().offset += time;
        self.edit(Org::empty_old_bin);
        if time >= TimeDelta::days(1) {
            self.set_api_usage(0);
        }
    }

    /// Changes switches, from the next request on.
    pub fn configure(&self, change: impl FnOnce(&mut Switches)) {
        let mut org = self.state.org.lock();
        let before = Arc::clone(&org.switches);
        change(Arc::make_mut(&mut org.switches));
        // Cached pages outlive a change of pace.
        if *org.switches != (Switches { wan: org.switches.wan, ..Switches::clone(&before) }) {
            org.revision += 1;
            self.state.pages.lock().clear();
        }
    }

    /// Sets how many of the day's API calls have been used.
    pub fn set_api_usage(&self, used: u64) {
        self.state.api_usage.store(used, Relaxed);
    }

    /// Ends every session.
    pub fn expire_sessions(&self) {
        self.state.sessions.lock().end_all();
    }

    /// Revokes the refresh token and ends every session.
    pub fn revoke_tokens(&self) {
        self.state.sessions.lock().revoke();
    }

    /// Adds a fault rule. Of the rules that match a request, the earliest wins.
    pub fn inject(&self, rule: Rule) {
        self.state.faults.lock().rules.push(rule);
    }

    /// Injects random faults into the requests that no rule matches.
    pub fn chaos(&self, chaos: Chaos) {
        self.state.faults.lock().chaos = Some(chaos);
    }

    /// Removes all rules and the chaos.
    pub fn clear_faults(&self) {
        *self.state.faults.lock() = Default::default();
    }
}

/// The log.
impl Controls {
    /// The requests so far, in the order answered.
    pub fn requests(&self) -> Vec<Logged> {
        self.state.log.lock().clone()
    }

    /// How many requests were of this kind.
    pub fn count(&self, route: Route) -> usize {
        self.state.log.lock().iter().filter(|request| request.route == route).count()
    }

    /// How many requests there were, logins and version lists aside.
    pub fn api_calls(&self) -> usize {
        self.state.log.lock().iter().filter(|request| request.route.is_api_call()).count()
    }

    /// How many records the replies held.
    pub fn rows_moved(&self) -> u64 {
        self.state.log.lock().iter().map(|request| request.rows).sum()
    }

    /// The queries that were started.
    pub fn soql(&self) -> Vec<String> {
        self.state.log.lock().iter().filter_map(|request| request.soql.clone()).collect()
    }

    /// The most requests that were ever running at once.
    pub fn peak_in_flight(&self) -> usize {
        self.state.peak_in_flight.load(Relaxed)
    }

    /// Forgets the requests so far, and their peak.
    pub fn clear_log(&self) {
        self.state.log.lock().clear();
        self.state.peak_in_flight.store(0, Relaxed);
    }

    /// Forgets every Bulk job that writes, with its uploads and the batches that it used up.
    pub fn clear_write_jobs(&self) {
        *self.state.write_jobs.lock() = Default::default();
    }

    /// How many connections are open now.
    pub fn open_connections(&self) -> usize {
        self.state.open_connections.load(Relaxed)
    }

    /// How many of the day's API calls have been used.
    pub fn api_usage(&self) -> u64 {
        self.state.api_usage.load(Relaxed)
    }

    /// Every Bulk query job, oldest first.
    pub fn jobs(&self) -> Vec<JobSummary> {
        self.state.query_jobs.lock().summaries()
    }

    /// Every Bulk job that writes, oldest first.
    pub fn write_jobs(&self) -> Vec<WriteJobSummary> {
        self.state.write_jobs.lock().summaries()
    }
}
