//! Keeps our work out of the org's reserve of API calls, and each statement within its budget.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Instant,
};

use serde::Deserialize;

use crate::{
    ApiUsage, Call, Client, Error, Result,
    attempt::detached,
    instance::{Instance, lock},
};

/// A statement of up to this many calls is small, and may run inside the reserve.
const SMALL_STATEMENT_CALLS: u64 = 10;
const DAILY_CALLS: &str = "DailyApiRequests";

/// One entry of `/limits`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Limit {
    /// The allowance.
    pub max: i64,
    /// What is left of it. Paid orgs may overshoot, which makes this negative.
    pub remaining: i64,
}

/// What the governor weighs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum QuotaLimit {
    /// The org's API calls in 24 hours.
    DailyCalls,
    /// The org's Bulk query jobs in 24 hours. REST may still be used when these run out.
    BulkQueryJobs,
    /// The org's Bulk write batches in 24 hours.
    BulkBatches,
    /// The calls of one statement.
    CallBudget,
}

impl QuotaLimit {
    /// Salesforce's name for the limit, or that of our setting.
    pub fn name(self) -> &'static str {
        match self {
            Self::DailyCalls => DAILY_CALLS,
            Self::BulkQueryJobs => "DailyBulkV2QueryJobs",
            Self::BulkBatches => "DailyBulkApiBatches",
            Self::CallBudget => "sf_quota_call_budget",
        }
    }
}

/// A decision of the governor.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The limit that decided, if any was known.
    pub limit: Option<QuotaLimit>,
    /// The org's daily maximum of API calls.
    pub max: Option<u64>,
    /// The calls left of it.
    pub remaining: Option<u64>,
    /// The calls held back.
    pub threshold: Option<u64>,
    /// Whether the work fits. With [`enforce`](crate::QuotaPolicy::enforce) off it goes ahead
    /// anyway.
    pub allowed: bool,
    /// Why, and which setting changes it.
    pub reason: String,
}

pub(crate) struct CachedLimits {
    at: Instant,
    limits: Result<Arc<HashMap<String, Limit>>>,
}

/// A call on its way, which the org's reported usage does not include yet.
pub(crate) struct Unanswered<'a>(&'a Instance);

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        lock(&self.0.ledger).unanswered -= 1;
    }
}

impl Client {
    /// The org's limits by name. It needs the permission "View Setup and Configuration".
    pub async fn limits(&self) -> Result<HashMap<String, Limit>> {
        self.send_json(Call::get(self.api_version().rest("limits"))).await
    }

    /// The governor's latest decision in this view.
    pub fn last_verdict(&self) -> Option<Verdict> {
        lock(&self.meter.verdict).clone()
    }

    /// Checks that about `calls` more calls fit in the statement's budget and outside the org's
    /// reserve. It costs no call. `work` names the job in a refusal, as in "reading Task over
    /// REST".
    pub fn admit(&self, work: &str, calls: u64) -> Result<()> {
        self.admit_given(work, calls, self.api_usage())
    }

    /// Checks with `/limits` that a Bulk job may start, which draws on `jobs`.
    ///
    /// Where `/limits` is refused, the usage that comes with every reply stands in for it.
    pub async fn admit_bulk_job(&self, jobs: QuotaLimit) -> Result<()> {
        let quota = &self.policy().quota;
        if !quota.enabled {
            return self.decide(self.verdict(
                None,
                None,
                true,
                "the quota governor is disabled".into(),
            ));
        }
        let limits = match self.cached_limits().await {
            Ok(limits) => limits,
            Err(error @ Error::Auth(_)) => return Err(error),
            Err(error) if error.is_daily_limit() => return Err(error),
            Err(_) if quota.fail_open => Arc::default(),
            Err(error) => {
                let reason = format!(
                    "quota: the org's limits are unavailable and sf_quota_fail_open is false: \
                     {error}"
                );
                return self.decide(self.verdict(None, None, false, reason));
            }
        };
        let listed = limits.get(DAILY_CALLS).map(|limit| {
            let max = limit.max.max(0) as u64;
            ApiUsage { max, used: max.saturating_sub(limit.remaining.max(0) as u64) }
        });
        // `/limits` lags by up to five minutes.
        let usage =
            listed.into_iter().chain(self.api_usage()).min_by_key(|usage| usage.remaining());
        let verdict = self.weigh_reserve("a Bulk job", 1, usage);
        if verdict.allowed && limits.get(jobs.name()).is_some_and(|limit| limit.remaining <= 0) {
            let reason =
                format!("quota: the org has used up its {}; use REST, or wait", jobs.name());
            return self.decide(self.verdict(Some(jobs), usage, false, reason));
        }
        self.decide(verdict)
    }

    /// Counts a call that is about to be sent, unless the governor refuses it.
    pub(crate) fn charge<'a>(&self, call: &Call, instance: &'a Instance) -> Result<Unanswered<'a>> {
        let mut ledger = lock(&instance.ledger);
        if call.metered && self.meter.statement().is_some() {
            self.admit_given("going on", 1, ledger.expected())?;
        }
        for meter in self.meter.lineage() {
            meter.calls.fetch_add(1, Relaxed);
            meter.metered_calls.fetch_add(call.metered.into(), Relaxed);
        }
        ledger.unanswered += 1;
        Ok(Unanswered(instance))
    }

    fn admit_given(&self, work: &str, calls: u64, usage: Option<ApiUsage>) -> Result<()> {
        let quota = &self.policy().quota;
        if !quota.enabled {
            return Ok(());
        }
        let (spent, metered) = self.meter.statement().map_or((0, 0), |statement| {
            (statement.calls.load(Relaxed), statement.metered_calls.load(Relaxed))
        });
        let small = metered.saturating_add(calls) <= SMALL_STATEMENT_CALLS;
        let default_budget = usage.filter(|_| !small).map(|usage| usage.max / 10);
        if let Some(budget) = quota.call_budget.or(default_budget)
            && spent.saturating_add(calls) > budget
        {
            let reason = format!(
                "quota: {work} would take about {calls} more API calls after {spent}, and one \
                 statement may make {budget}; narrow it, use Bulk, or raise sf_quota_call_budget"
            );
            return self.decide(self.verdict(Some(QuotaLimit::CallBudget), usage, false, reason));
        }
        if small { Ok(()) } else { self.decide(self.weigh_reserve(work, calls, usage)) }
    }

    fn weigh_reserve(&self, work: &str, calls: u64, usage: Option<ApiUsage>) -> Verdict {
        let Some(known) = usage else {
            return self.verdict(
                None,
                None,
                true,
                "the org's limits are unavailable; failing open".into(),
            );
        };
        let (remaining, reserve) = (known.remaining(), self.policy().quota.reserve(known.max));
        let allowed = remaining >= reserve.saturating_add(calls);
        let reason = if allowed {
            format!("{remaining} API calls remain, above the reserve of {reserve}")
        } else {
            format!(
                "quota: {work} would eat into the org's reserve: {remaining} of {} daily API \
                 calls remain and {reserve} are held back; wait, or lower sf_quota_reserve_pct \
                 and sf_quota_min_remaining",
                known.max
            )
        };
        self.verdict(Some(QuotaLimit::DailyCalls), usage, allowed, reason)
    }

    pub(crate) fn verdict(
        &self,
        limit: Option<QuotaLimit>,
        usage: Option<ApiUsage>,
        allowed: bool,
        reason: String,
    ) -> Verdict {
        Verdict {
            limit,
            max: usage.map(|usage| usage.max),
            remaining: usage.map(ApiUsage::remaining),
            threshold: usage.map(|usage| self.policy().quota.reserve(usage.max)),
            allowed,
            reason,
        }
    }

    pub(crate) fn decide(&self, verdict: Verdict) -> Result<()> {
        for meter in self.meter.lineage() {
            *lock(&meter.verdict) = Some(verdict.clone());
        }
        if verdict.allowed || !self.policy().quota.enforce {
            Ok(())
        } else {
            Err(Error::Quota(verdict.into()))
        }
    }

    /// A refusal is remembered too, so that a user without the permission pays for it once.
    pub(crate) async fn cached_limits(&self) -> Result<Arc<HashMap<String, Limit>>> {
        let client = self.impatient(2);
        let instance = self.instance(&*self.login().await?).clone();
        detached(async move {
            let mut cached = instance.limits.lock().await;
            if let Some(known) =
                cached.as_ref().filter(|known| known.at.elapsed() < client.policy().quota.cache)
            {
                return known.limits.clone();
            }
            let limits = client.limits().await.map(Arc::new);
            let lasting = limits
                .as_ref()
                .err()
                .is_none_or(|error| matches!(error, Error::Api(_)) && !error.is_daily_limit());
            *cached = lasting.then(|| CachedLimits { at: Instant::now(), limits: limits.clone() });
            limits
        })
        .await?
    }
}
