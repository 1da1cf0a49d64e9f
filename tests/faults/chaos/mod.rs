//! Seeded schedules of random faults. `SF_CHAOS_SCHEDULES` sets how many each test runs, and
//! `SF_CHAOS_SEED` the first seed.

mod reads;
mod syncs;
mod writes;

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use fastrand::Rng;
use futures::{FutureExt, StreamExt, stream};
use sf_emulator::{Chaos, Emulator, Fault, ResultPages, Route};

const QUICK_SCHEDULES: u64 = 60;
const AT_ONCE: usize = 6;
const HANG: Duration = Duration::from_secs(300);

/// Runs a schedule for each seed, going on past those that fail. Each returns the faults that it
/// met.
async fn each_seed<Run: Future<Output = usize>>(schedule: impl Fn(Rng) -> Run) {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, count) =
        (number("SF_CHAOS_SEED", 0), number("SF_CHAOS_SCHEDULES", QUICK_SCHEDULES));
    let runs = stream::iter(first..first + count).map(|seed| {
        let run = AssertUnwindSafe(tokio::time::timeout(HANG, schedule(Rng::with_seed(seed))));
        run.catch_unwind().map(move |outcome| {
            let problem = match outcome {
                Ok(Ok(faults)) => return Ok(faults),
                Ok(Err(_)) => "hangs",
                Err(_) => "failed",
            };
            println!("the schedule of seed {seed} {problem}");
            Err(seed)
        })
    });
    let outcomes: Vec<_> = runs.buffer_unordered(AT_ONCE).collect().await;
    let faults: usize = outcomes.iter().flatten().sum();
    let failed: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.err()).collect();
    println!("{count} schedules met {faults} faults");
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    assert!(count < QUICK_SCHEDULES || faults as u64 > count / 2);
}

/// Draws a way for the org to behave, wherever that is uncertain.
fn vary(emulator: &Emulator, rng: &mut Rng) {
    emulator.configure(|org| {
        (org.rotate_refresh_tokens, org.refresh_ends_sessions) = (rng.bool(), rng.bool());
        (org.computed_offsets, org.cursors_show_changes) = (rng.u8(..4) > 0, rng.u8(..4) > 0);
        (org.cursors_die_with_session, org.shuffle_rows) = (rng.bool(), rng.bool());
        (org.gzip, org.job_reports_row_count, org.limits_allowed) =
            (rng.bool(), rng.bool(), rng.bool());
        (org.job_polls, org.bulk_chunk_rows, org.page_size) =
            (rng.u32(..3), Some(rng.u64(50..400)), rng.usize(40..200));
        org.result_pages =
            [ResultPages::Live, ResultPages::Documented, ResultPages::Refused][rng.usize(..3)];
    });
}

/// Faults that pass, few enough for the default number of tries, and `more`.
fn transient(rng: &mut Rng, more: impl IntoIterator<Item = Fault>) -> Chaos {
    let mut chaos = Chaos { rate: 0.1 + rng.f64() * 0.4, limit: 5, ..Chaos::new(rng.u64(..)) };
    chaos.faults.extend(more);
    chaos
}

/// Faults that last, each with the words by which an error names it.
fn lasting_faults() -> [(Fault, &'static str); 4] {
    [
        (Fault::DailyLimit, "allowance is spent"),
        (Fault::AbortJob, "Aborted"),
        (Fault::FailJob("The job ran out of retries".into()), "ran out of retries"),
        (Fault::status(403, "API_CURRENTLY_DISABLED"), "need API access"),
    ]
}

/// The faults that were injected. Checks that logins did not outnumber the expired sessions.
fn faults_met(emulator: &Emulator, runs: usize) -> Vec<Fault> {
    let faults: Vec<_> =
        emulator.requests().into_iter().filter_map(|request| request.fault).collect();
    let expiries = faults
        .iter()
        .filter(|fault| matches!(fault, Fault::ExpireSession | Fault::ExpireSessionAndCursors));
    // A cursor that died with its session looks like one more expired token.
    let allowed = runs + 2 * expiries.count();
    assert!(
        emulator.count(Route::Token) <= allowed,
        "{} logins for {faults:?}",
        emulator.count(Route::Token)
    );
    faults
}
