//! The org's daily limit on Bulk batches.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Client, QuotaLimit, Result};

/// The Bulk batches that one write may still use.
///
/// Salesforce drops the rows beyond its daily limit without listing them in any result, so a write
/// asks here before each upload.
#[derive(Debug)]
pub struct BatchAllowance {
    client: Client,
    /// What the org had left when the write began, if it would tell.
    remaining: Option<u64>,
    taken: AtomicU64,
}

impl Client {
    /// Checks that Bulk writes may start, and learns how many batches are left.
    pub async fn batch_allowance(&self) -> Result<BatchAllowance> {
        self.admit_bulk_job(QuotaLimit::BulkBatches).await?;
        let limits =
            if self.policy().quota.enabled { self.cached_limits().await.ok() } else { None };
        let limit = limits.and_then(|limits| limits.get(QuotaLimit::BulkBatches.name()).copied());
        let remaining = limit.map(|limit| limit.remaining.max(0) as u64);
        Ok(BatchAllowance { client: self.clone(), remaining, taken: AtomicU64::new(0) })
    }
}

impl BatchAllowance {
    /// Checks that `batches` more would fit.
    pub fn admit(&self, batches: u64) -> Result<()> {
        self.weigh(self.taken.load(Relaxed) + batches)
    }

    /// Counts `batches` that are about to be uploaded, unless they do not fit.
    pub fn take(&self, batches: u64) -> Result<()> {
        self.weigh(self.taken.fetch_add(batches, Relaxed) + batches)
    }

    fn weigh(&self, needed: u64) -> Result<()> {
        let Some(remaining) = self.remaining.filter(|remaining| needed > *remaining) else {
            return Ok(());
        };
        let limit = QuotaLimit::BulkBatches;
        let reason = format!(
            "quota: this write needs {needed} Bulk batches and the org has {remaining} left of \
             its {}; use REST, or wait",
            limit.name()
        );
        self.client.decide(self.client.verdict(Some(limit), self.client.api_usage(), false, reason))
    }
}
