//! The wide-area profile: a fixed model of how long a real org takes.

use std::time::{Duration, Instant};

pub(crate) const REQUEST: Duration = Duration::from_millis(40);
pub(crate) const NEW_CONNECTION: Duration = Duration::from_millis(80);
pub(crate) const JOB_START: Duration = Duration::from_millis(2400);
pub(crate) const QUERY_JOB_BYTES_PER_SECOND: f64 = 32e6;
pub(crate) const DOWNLOAD_BYTES_PER_SECOND: f64 = 26e6;

pub(crate) fn rest_page(cells: u64) -> Duration {
    Duration::from_millis(150) + Duration::from_micros(5 * cells)
}

/// One worker whose time is divided evenly among the jobs that are running.
#[derive(Default)]
pub(crate) struct SharedWorker {
    /// Up to when the work has been accounted for.
    until: Option<Instant>,
    /// Each unfinished job's Id, start, and the seconds that it would still take alone.
    jobs: Vec<(String, Instant, f64)>,
}

impl SharedWorker {
    /// Adds a job that starts after [`JOB_START`] and would take `seconds` alone.
    pub(crate) fn add(&mut self, id: &str, now: Instant, seconds: f64) {
        self.advance(now);
        self.jobs.push((id.to_owned(), now + JOB_START, seconds));
    }

    pub(crate) fn cancel(&mut self, id: &str, now: Instant) {
        self.advance(now);
        self.jobs.retain(|(job, ..)| job != id);
    }

    pub(crate) fn is_done(&mut self, id: &str, now: Instant) -> bool {
        self.advance(now);
        self.jobs.iter().all(|(job, ..)| job != id)
    }

    fn advance(&mut self, now: Instant) {
        let mut at = self.until.unwrap_or(now);
        while at < now {
            let (running, waiting): (Vec<_>, Vec<_>) =
                self.jobs.iter_mut().partition(|job| job.1 <= at);
            let share = running.len() as f64;
            let finishes = running.iter().map(|job| at + Duration::from_secs_f64(job.2 * share));
            let next = finishes.chain(waiting.iter().map(|job| job.1)).fold(now, Instant::min);
            running.into_iter().for_each(|job| job.2 -= (next - at).as_secs_f64() / share);
            at = next;
            self.jobs.retain(|(_, start, left)| *start > at || *left > 1e-6);
        }
        self.until = Some(at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_that_run_together_share_the_rate() {
        let (mut worker, start) = (SharedWorker::default(), Instant::now());
        let after = |seconds| start + JOB_START + Duration::from_secs_f64(seconds);
        worker.add("short", start, 1.0);
        worker.add("long", start, 3.0);
        assert!(!worker.is_done("short", after(1.9)));
        assert!(worker.is_done("short", after(2.1)));
        assert!(!worker.is_done("long", after(3.9)));
        assert!(worker.is_done("long", after(4.1)));
    }
}
