use sf_emulator::{Emulator, Generated, IdLayout, Route};

use crate::support::{THING, connect, failure, numbers_scan, read, things};
use crate::{BULK, REST, assert_mentions};

const DAILY: u64 = 15_000;
const RESERVE: u64 = 1_500;

/// An org of 100 pages, with this many calls left above its reserve.
fn org_with_spare_calls(spare: i64) -> Emulator {
    let emulator = things(2000, IdLayout::Sequential);
    emulator.configure(|org| (org.page_size, org.daily_api_limit) = (20, DAILY));
    emulator.set_api_usage((DAILY - RESERVE).saturating_add_signed(-spare));
    emulator
}

#[tokio::test]
async fn a_long_read_that_would_eat_the_reserve_stops_after_its_first_page() {
    let emulator = org_with_spare_calls(50);
    assert_mentions(
        &failure(numbers_scan(&emulator, &[REST]).await).await,
        &["reserve", "sf_quota_reserve_pct"],
    );
    assert_eq!(emulator.api_calls(), 1);
}

#[tokio::test]
async fn a_read_stops_when_others_use_up_the_spare_calls_under_it() {
    use futures::TryStreamExt;
    let emulator = org_with_spare_calls(5000);
    let mut batches = numbers_scan(&emulator, &[REST, ("sf_parallel_pages", "false")])
        .await
        .stream()
        .await
        .unwrap();
    batches.try_next().await.unwrap();
    emulator.set_api_usage(DAILY - RESERVE - 30);

    let refusal = batches.try_collect::<Vec<_>>().await.unwrap_err();
    assert_mentions(&refusal.to_string(), &["reserve"]);
    assert_eq!(emulator.api_usage(), DAILY - RESERVE);
    assert_eq!(emulator.count(Route::Limits), 0);
}

#[tokio::test]
async fn small_reads_still_work_inside_the_reserve() {
    let emulator = org_with_spare_calls(-1000);
    let org = connect(&emulator, &[]);
    for _ in 0..12 {
        assert_eq!(read(org.scan(THING).limit(60)).await.rows.len(), 60);
    }
}

#[tokio::test]
async fn no_bulk_job_starts_inside_the_reserve_even_where_limits_cannot_be_read() {
    for limits_allowed in [true, false] {
        let emulator = org_with_spare_calls(-1);
        emulator.configure(|org| org.limits_allowed = limits_allowed);
        assert_mentions(&failure(numbers_scan(&emulator, &[BULK]).await).await, &["reserve"]);
        assert_eq!(emulator.count(Route::JobCreate), 0);
    }
}

#[tokio::test]
async fn one_statement_may_spend_a_tenth_of_the_day_unless_it_is_given_more() {
    let emulator = things(2000, IdLayout::Sequential);
    emulator.configure(|org| (org.page_size, org.daily_api_limit) = (1, DAILY));
    assert_mentions(
        &failure(numbers_scan(&emulator, &[REST]).await).await,
        &["sf_quota_call_budget", "1500"],
    );
    assert_eq!(emulator.api_calls(), 1);

    emulator.configure(|org| org.page_size = 20);
    assert_mentions(
        &failure(numbers_scan(&emulator, &[REST, ("sf_quota_call_budget", "99")]).await).await,
        &["sf_quota_call_budget"],
    );
    read(numbers_scan(&emulator, &[REST, ("sf_quota_call_budget", "100")]).await)
        .await
        .assert_each_once(0..2000);
}

#[tokio::test]
async fn a_fallback_from_bulk_is_weighed_before_it_starts() {
    let emulator = org_with_spare_calls(5000);
    emulator.configure(|org| org.bulk_allowed = false);
    let scan = numbers_scan(
        &emulator,
        &[("sf_auto_bulk_threshold", "100"), ("sf_quota_call_budget", "50")],
    )
    .await;
    assert_mentions(&failure(scan).await, &["sf_quota_call_budget"]);
    assert_eq!((emulator.count(Route::JobCreate), emulator.count(Route::QueryMore)), (1, 0));
}

#[tokio::test]
async fn a_mass_download_is_weighed_before_it_starts() {
    for (spare, budget, setting) in
        [(100, "0", "sf_quota_reserve_pct"), (5000, "100", "sf_quota_call_budget")]
    {
        let emulator = org_with_spare_calls(spare);
        emulator.generate("Attachment", Generated::rows(300)).unwrap();
        let files = connect(&emulator, &[("sf_quota_call_budget", budget)])
            .scan("Attachment")
            .columns(["Body"]);
        assert_mentions(&failure(files).await, &[setting]);
        assert_eq!(emulator.count(Route::Blob), 0);
    }
}

#[tokio::test]
async fn with_the_governor_off_a_read_may_use_the_reserve() {
    let emulator = org_with_spare_calls(0);
    read(numbers_scan(&emulator, &[REST, ("sf_quota_enabled", "false")]).await)
        .await
        .assert_each_once(0..2000);
}

#[tokio::test(flavor = "multi_thread")]
async fn all_reads_of_one_org_share_ten_request_slots() {
    use sf_emulator::{Fault, Rule};
    let emulator = things(4000, IdLayout::Sequential);
    emulator.inject(Rule::new(Fault::Stall(30)).on(Route::QueryMore).always());
    let scans = futures::future::join_all((0..3).map(|_| numbers_scan(&emulator, &[REST]))).await;
    for outcome in futures::future::join_all(scans.into_iter().map(read)).await {
        outcome.assert_each_once(0..4000);
    }
    assert!(emulator.peak_in_flight() <= 10, "{} at once", emulator.peak_in_flight());
}
