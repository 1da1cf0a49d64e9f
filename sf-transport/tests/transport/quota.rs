//! The governor, in an org that allows 15,000 calls a day and so holds back 1,500.

use futures::future::join_all;
use sf_emulator::{Emulator, Route};
use sf_transport::{Client, Error, Policy, QueryApi, QuotaLimit, QuotaPolicy, Result};

use crate::scripted::quick;
use crate::{READING_ROWS, READINGS, connect, count_users, read_all};

const RESERVE: u64 = 1500;

fn org_with(remaining: u64) -> Emulator {
    let emulator = Emulator::start().unwrap();
    emulator.configure(|it| {
        (it.daily_api_limit, it.page_size, it.limit_info_per_app) = (15_000, 200, true)
    });
    emulator.set_api_usage(15_000 - remaining);
    emulator
}

fn statement(client: &Client, quota: QuotaPolicy) -> Client {
    client.for_statement(Policy { quota, ..quick() })
}

fn refusal<T>(outcome: Result<T>) -> Option<QuotaLimit> {
    match outcome {
        Err(Error::Quota(verdict)) => verdict.limit,
        other => panic!("expected a refusal, got {:?}", other.err()),
    }
}

async fn start_job(client: &Client) -> Result<()> {
    client.create_query_job("SELECT Id FROM User", QueryApi::Query).await?.wait().await.map(drop)
}

#[tokio::test]
async fn a_long_read_stops_at_the_reserve_without_asking_for_the_limits() {
    let emulator = org_with(RESERVE + 15);
    let client = statement(&connect(&emulator), QuotaPolicy::default());
    let error = read_all(&client, READINGS).await.unwrap_err();
    assert!(error.to_string().contains("sf_quota_reserve_pct"), "{error}");
    assert_eq!((15_000 - emulator.api_usage(), emulator.count(Route::Limits)), (RESERVE, 0));
    let verdict = client.last_verdict().unwrap();
    assert_eq!(
        (verdict.allowed, verdict.max, verdict.threshold),
        (false, Some(15_000), Some(RESERVE))
    );
}

#[tokio::test]
async fn parallel_calls_do_not_overshoot_the_reserve() {
    let emulator = org_with(RESERVE + 40);
    let client = statement(&connect(&emulator), QuotaPolicy::default());
    let outcomes = join_all((0..100).map(|_| count_users(&client))).await;
    assert!((30..=40).contains(&outcomes.iter().flatten().count()));
    assert!(15_000 - emulator.api_usage() >= RESERVE);
}

#[tokio::test]
async fn small_statements_run_inside_the_reserve() {
    let emulator = org_with(100);
    let client = connect(&emulator);
    for _ in 0..4 {
        let rows = read_all(
            &statement(&client, QuotaPolicy::default()),
            "SELECT Id FROM Reading__c LIMIT 900",
        )
        .await;
        assert_eq!(rows.unwrap().len(), 900);
    }
    assert_eq!(client.calls(), 20);
}

#[tokio::test]
async fn the_governor_can_be_switched_off_or_left_to_watch() {
    for (enabled, enforce) in [(false, true), (true, false)] {
        let emulator = org_with(100);
        let client = statement(
            &connect(&emulator),
            QuotaPolicy { enabled, enforce, ..QuotaPolicy::default() },
        );
        assert_eq!(read_all(&client, READINGS).await.unwrap().len(), READING_ROWS);
        start_job(&client).await.unwrap();
        assert_eq!(
            (client.last_verdict().unwrap().allowed, emulator.count(Route::Limits)),
            (!enabled, enabled.into())
        );
    }
}

#[tokio::test]
async fn an_estimate_is_held_to_a_tenth_of_the_daily_maximum() {
    let emulator = org_with(15_000);
    let client = statement(&connect(&emulator), QuotaPolicy::default());
    count_users(&client).await.unwrap();
    client.admit("reading", 1499).unwrap();
    let error = client.admit("reading Task", 1500).unwrap_err();
    assert!(
        error.to_string().contains("reading Task")
            && error.to_string().contains("sf_quota_call_budget"),
        "{error}"
    );
}

#[tokio::test]
async fn views_within_a_statement_share_its_budget() {
    let emulator = org_with(15_000);
    let quota = QuotaPolicy { call_budget: Some(30), ..QuotaPolicy::default() };
    let outer = statement(&connect(&emulator), quota.clone());
    let (first, second) = (statement(&outer, quota.clone()), statement(&outer, quota));
    read_all(&first, READINGS).await.unwrap();
    assert_eq!(refusal(read_all(&second, READINGS).await), Some(QuotaLimit::CallBudget));
    assert_eq!((first.calls(), second.calls(), outer.calls()), (27, 3, 30));
}

#[tokio::test]
async fn bulk_jobs_share_one_look_at_the_limits_unless_caching_is_off() {
    let emulator = org_with(15_000);
    let client = connect(&emulator);
    assert!(join_all((0..4).map(|_| start_job(&client))).await.iter().all(Result::is_ok));
    assert_eq!(emulator.count(Route::Limits), 1);
    start_job(&statement(
        &client,
        QuotaPolicy { cache: std::time::Duration::ZERO, ..QuotaPolicy::default() },
    ))
    .await
    .unwrap();
    assert_eq!(emulator.count(Route::Limits), 2);
}

#[tokio::test]
async fn a_bulk_job_needs_calls_above_the_reserve_and_a_job_left() {
    for (remaining, jobs, limits_allowed, limit) in [
        (RESERVE, 10, true, QuotaLimit::DailyCalls),
        (RESERVE, 10, false, QuotaLimit::DailyCalls),
        (15_000, 0, true, QuotaLimit::BulkQueryJobs),
    ] {
        let emulator = org_with(remaining);
        emulator.configure(|it| (it.daily_query_jobs, it.limits_allowed) = (jobs, limits_allowed));
        assert_eq!(refusal(start_job(&connect(&emulator)).await), Some(limit));
        assert!(emulator.jobs().is_empty());
    }
}

#[tokio::test]
async fn unreadable_limits_stop_a_job_only_when_failing_closed() {
    let emulator = org_with(15_000);
    emulator.configure(|switches| switches.limits_allowed = false);
    let client = connect(&emulator);
    start_job(&client).await.unwrap();
    let closed = statement(&client, QuotaPolicy { fail_open: false, ..QuotaPolicy::default() });
    assert!(start_job(&closed).await.unwrap_err().to_string().contains("sf_quota_fail_open"));
    assert_eq!(emulator.count(Route::Limits), 1);
}
