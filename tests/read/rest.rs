//! REST paging, and what happens when it goes wrong.

use futures::TryStreamExt;
use salesforce_arrow::{Order, Transport, col};
use sf_emulator::{Fault, IdLayout, Route, Rule};

use crate::support::{THING, connect, failure, numbers_scan, read, things};

const REST: [(&str, &str); 1] = [("sf_force_transport", "rest")];

fn dead_cursor() -> Rule {
    Rule::new(Fault::status(400, "INVALID_QUERY_LOCATOR")).on(Route::QueryMore)
}

#[tokio::test]
async fn pages_are_fetched_in_parallel_with_no_extra_call() {
    let emulator = things(2500, IdLayout::Sequential);
    emulator.configure(|switches| switches.wan = true);
    let outcome = read(numbers_scan(&emulator, &[]).await).await;
    assert_eq!(outcome.numbers(), Vec::from_iter(0..2500));
    assert_eq!((emulator.api_calls(), outcome.progress.pages), (13, 13));
    assert_eq!((outcome.progress.expected_rows, outcome.progress.rows_emitted), (Some(2500), 2500));
    assert!((2..=10).contains(&emulator.peak_in_flight()));
}

#[tokio::test]
async fn an_org_that_refuses_guessed_pages_is_read_in_sequence() {
    let emulator = things(2500, IdLayout::Sequential);
    emulator.configure(|switches| switches.computed_offsets = false);
    read(numbers_scan(&emulator, &[]).await).await.assert_each_once(0..2500);

    read(numbers_scan(&emulator, &[("sf_parallel_pages", "false")]).await)
        .await
        .assert_each_once(0..2500);
    assert!(emulator.requests().iter().all(|request| request.status == 200));
    assert_eq!(emulator.api_calls(), 13);
}

#[tokio::test]
async fn pages_that_change_size_lose_and_repeat_nothing() {
    let emulator = things(6000, IdLayout::Sequential);
    let mut batches = numbers_scan(&emulator, &[]).await.stream().await.unwrap();
    let mut numbers = Vec::new();
    for size in [200, 200, 130, 200, 70, 70, 250].into_iter().cycle() {
        emulator.configure(|switches| switches.page_size = size);
        let Some(batch) = batches.try_next().await.unwrap() else { break };
        numbers.extend_from_slice(
            arrow_array::cast::as_primitive_array::<arrow_array::types::Int64Type>(batch.column(0))
                .values(),
        );
    }
    assert_eq!(numbers, Vec::from_iter(0..6000));
}

#[tokio::test]
async fn a_dead_cursor_is_followed_by_a_query_after_the_last_id() {
    let emulator = things(1000, IdLayout::Clustered);
    let scan = numbers_scan(&emulator, &[("sf_parallel_pages", "false")]).await;
    emulator.inject(dead_cursor().skip(1));
    read(scan).await.assert_each_once(0..1000);
    assert!(emulator.soql()[1].contains("WHERE Id > '"));
    assert_eq!(emulator.rows_moved(), 1000);
}

#[tokio::test]
async fn an_ordered_read_outlives_its_cursor() {
    let emulator = things(1000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[("sf_parallel_pages", "false")]).await;
    emulator.inject(dead_cursor().skip(1));
    assert_eq!(
        read(scan.order_by(Order::desc("N__c"))).await.numbers(),
        Vec::from_iter((0..1000).rev())
    );
    assert_eq!(emulator.count(Route::Query), 2);
}

#[tokio::test]
async fn a_query_that_has_answered_before_outlives_a_timeout() {
    let emulator = things(1000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[("sf_parallel_pages", "false")]).await;
    emulator.inject(dead_cursor());
    emulator.inject(Rule::new(Fault::QueryTimeout).on(Route::Query).skip(1));
    assert_eq!(read(scan.limit(585)).await.numbers(), Vec::from_iter(0..585));
}

#[tokio::test]
async fn a_timeout_while_cutting_ranges_does_not_end_the_read() {
    let emulator = things(1000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &REST).await;
    emulator.inject(Rule::new(Fault::QueryTimeout).times(2));
    read(scan).await.assert_each_once(0..1000);
}

#[tokio::test]
async fn a_range_that_is_too_small_to_cut_is_asked_for_again() {
    for rows in [1, 2] {
        let emulator = things(rows, IdLayout::Clustered);
        let scan = numbers_scan(&emulator, &REST).await;
        let timeout = Rule::new(Fault::QueryTimeout).on(Route::Query).containing("N__c");
        emulator.inject(timeout.times(2));
        read(scan).await.assert_each_once(0..rows);
    }
}

#[tokio::test]
async fn cursors_that_give_nothing_new_end_in_an_error() {
    let emulator = things(1000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[]).await;
    emulator.inject(dead_cursor().always());
    assert!(failure(scan.order_by(Order::desc("N__c"))).await.contains("INVALID_QUERY_LOCATOR"));
}

#[tokio::test]
async fn a_query_that_times_out_is_cut_into_ranges() {
    for (ids, transport) in [
        (IdLayout::Sequential, Transport::Rest),
        (IdLayout::Clustered, Transport::Rest),
        (IdLayout::Clustered, Transport::Bulk),
        (IdLayout::Sequential, Transport::Auto),
    ] {
        let emulator = things(3500, ids);
        emulator.configure(|switches| switches.query_timeout_rows = Some(1000));
        read(numbers_scan(&emulator, &[]).await.transport(transport))
            .await
            .assert_each_once(0..3500);
    }
}

#[tokio::test]
async fn an_ordered_query_that_times_out_is_sorted_locally() {
    let emulator = things(3500, IdLayout::Sequential);
    emulator.configure(|switches| switches.query_timeout_rows = Some(1000));
    let ordered = read(numbers_scan(&emulator, &REST).await.order_by(Order::desc("N__c"))).await;
    assert_eq!(ordered.numbers(), Vec::from_iter((0..3500).rev()));
}

#[tokio::test]
async fn an_org_that_always_times_out_gets_a_bounded_number_of_queries() {
    let emulator = things(100_000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &REST).await;
    emulator.inject(
        Rule::new(Fault::status(400, "QUERY_TIMEOUT")).on(Route::Query).containing("N__c").always(),
    );
    assert!(failure(scan).await.contains("QUERY_TIMEOUT"));
    assert!(emulator.api_calls() < 20);
}

#[tokio::test]
async fn fields_that_are_too_complicated_together_are_read_in_groups() {
    let emulator = things(450, IdLayout::Sequential);
    let scan = connect(&emulator, &[]).scan(THING).filter(col("N__c").ge(20));
    let whole = read(scan.clone()).await.rows;
    emulator.configure(|switches| switches.max_fields = Some(3));
    let grouped = read(scan).await;
    assert_eq!((grouped.rows, grouped.progress.notes.len()), (whole, 1));
}
