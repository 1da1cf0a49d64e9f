//! What one statement may spend: tries, time and API calls.

use std::time::Duration;

/// Retries, timeouts and budgets.
///
/// The defaults outlast a one-minute outage, Salesforce's own two-minute query limit and a
/// two-hour Bulk job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Policy {
    /// Tries per request, the first included.
    pub max_attempts: u32,
    /// The wait after try N is N times this, plus up to a quarter more at random.
    pub backoff: Duration,
    /// How long a transfer may go without moving a byte.
    pub read_timeout: Duration,
    /// Status polls per Bulk job before giving up.
    pub poll_budget: u64,
    /// The shortest wait between polls. It grows to a tenth of the job's age.
    pub poll_interval: Duration,
    /// The largest reply, once inflated, that is held in memory whole.
    pub max_reply_bytes: usize,
    /// How the org's daily API allowance is protected.
    pub quota: QuotaPolicy,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            max_attempts: 10,
            backoff: Duration::from_millis(1500),
            read_timeout: Duration::from_secs(150),
            poll_budget: 600,
            poll_interval: Duration::from_millis(250),
            max_reply_bytes: 128 << 20,
            quota: QuotaPolicy::default(),
        }
    }
}

/// How much of the org's daily API allowance a statement may use.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct QuotaPolicy {
    /// Whether the governor runs at all.
    pub enabled: bool,
    /// With `false`, a refusal is recorded and the work goes ahead.
    pub enforce: bool,
    /// Whether a Bulk job may start when `/limits` cannot be read.
    pub fail_open: bool,
    /// Percent of the daily maximum that is held back.
    pub reserve_percent: u64,
    /// Number of calls that is held back, if that is more.
    pub min_remaining: u64,
    /// How long an answer from `/limits` is reused.
    pub cache: Duration,
    /// Calls that one statement may make. `None` means a tenth of the daily maximum.
    pub call_budget: Option<u64>,
}

impl Default for QuotaPolicy {
    fn default() -> Self {
        Self {
            enabled: true,
            enforce: true,
            fail_open: true,
            reserve_percent: 10,
            min_remaining: 1000,
            cache: Duration::from_secs(60),
            call_budget: None,
        }
    }
}

impl QuotaPolicy {
    pub(crate) fn reserve(&self, daily_max: u64) -> u64 {
        self.min_remaining.max(daily_max.saturating_mul(self.reserve_percent) / 100)
    }
}
