//! The pace at which a Bulk job is polled.

use std::{
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use crate::{Client, Error, Result};

const MAX_INTERVAL: Duration = Duration::from_secs(60);

/// Paces the polls of one job and holds them to the poll budget.
///
/// Each wait is a tenth of the job's age, so its end is noticed at most a tenth late, and a job of
/// two hours takes under 200 polls.
#[derive(Debug)]
pub struct Poller {
    client: Client,
    job_id: String,
    started: Instant,
    polls: u64,
}

impl Client {
    /// A poller for a job that has just started.
    pub fn poller(&self, job_id: &str) -> Poller {
        Poller {
            client: self.clone(),
            job_id: job_id.to_owned(),
            started: Instant::now(),
            polls: 0,
        }
    }
}

impl Poller {
    /// Waits until the next poll is due, or fails if the budget is spent.
    pub async fn wait(&mut self) -> Result<()> {
        let policy = self.client.policy();
        if self.polls >= policy.poll_budget {
            return Err(Error::PollBudget { id: self.job_id.clone(), polls: self.polls });
        }
        tokio::time::sleep(interval(self.started.elapsed(), policy.poll_interval)).await;
        self.polls += 1;
        for meter in self.client.meter.lineage() {
            meter.polls.fetch_add(1, Relaxed);
        }
        Ok(())
    }

    pub(crate) fn has_polled(&self) -> bool {
        self.polls > 0
    }
}

fn interval(age: Duration, shortest: Duration) -> Duration {
    (age / 10).min(MAX_INTERVAL).max(shortest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Policy;

    #[test]
    fn jobs_of_any_length_are_noticed_soon_and_cheaply() {
        for (seconds, most_polls) in [(2.4, 10), (30.0, 40), (7200.0, 200)] {
            let length = Duration::from_secs_f64(seconds);
            let (mut age, mut polls) = (Duration::ZERO, 0);
            while age < length {
                age += interval(age, Policy::default().poll_interval);
                polls += 1;
            }
            assert!(polls <= most_polls, "{polls} polls for {seconds} s");
            assert!(age <= length.mul_f64(1.1), "{age:?} for {seconds} s");
        }
    }
}
