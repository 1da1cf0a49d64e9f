//! Input past a stated limit is refused, and input just below it works.

use salesforce_arrow::scan::MAX_FILE_BYTES;
use salesforce_arrow::scan::decode::{MAX_CELL_BYTES, MAX_NESTING, MAX_RECORD_BYTES};
use salesforce_arrow::soql::{self, MAX_QUERY_CHARS};
use salesforce_arrow::{Settings, col};
use sf_emulator::{Fault, Generated, IdLayout, Route, Rule};

use crate::support::{THING, connect, failure, numbers_scan, read, things};
use crate::{BULK, REST, assert_mentions};

#[tokio::test]
async fn a_reply_nested_too_deeply_is_refused_without_a_crash() {
    let emulator = things(1, IdLayout::Sequential);
    for route in [Route::Describe, Route::Query, Route::JobStatus] {
        let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
        emulator.clear_faults();
        emulator.inject(
            Rule::new(Fault::reply(
                200,
                &format!(r#"{{"extra":{deep},"totalSize":0,"done":true,"records":[]}}"#),
            ))
            .on(route)
            .always(),
        );
        let transport = if route == Route::JobStatus { BULK } else { REST };
        let message =
            failure(connect(&emulator, &[transport, ("sf_retry_max", "2")]).scan(THING)).await;
        assert!(route != Route::Query || message.contains(&MAX_NESTING.to_string()), "{message}");
    }
}

#[tokio::test]
async fn the_longest_text_that_salesforce_stores_is_read_and_a_giant_cell_is_refused_once() {
    let emulator = things(0, IdLayout::Sequential);
    for (transport, route) in [(REST, Route::Query), (BULK, Route::JobResults)] {
        let codes = || connect(&emulator, &[transport]).scan(THING).columns(["Code__c"]);
        let longest = "😀".repeat(131_072);
        emulator.generate(THING, Generated::rows(1).cycle("Code__c", [longest.as_str()])).unwrap();
        assert!(read(codes()).await.rows == [longest]);

        emulator
            .generate(THING, Generated::rows(1).cycle("Code__c", ["x".repeat(MAX_CELL_BYTES + 1)]))
            .unwrap();
        emulator.clear_log();
        assert_mentions(&failure(codes()).await, &["Code__c", "32 MiB"]);
        assert_eq!(emulator.count(route), 1);
    }
}

#[tokio::test]
async fn a_reply_that_inflates_past_the_limit_is_refused_once() {
    let emulator = things(1, IdLayout::Sequential);
    let mut settings = Settings::default();
    settings.policy.max_reply_bytes = 1 << 20;
    emulator.inject(Rule::new(Fault::reply(200, &" ".repeat(8 << 20))).on(Route::Query).always());
    assert_mentions(
        &failure(connect(&emulator, &[]).with_settings(settings).scan(THING)).await,
        &["larger than the limit"],
    );
    assert_eq!(emulator.count(Route::Query), 1);
}

#[tokio::test]
async fn soql_that_is_too_long_or_too_deep_is_refused_unsent() {
    let emulator = things(1, IdLayout::Sequential);
    let org = connect(&emulator, &[]);
    let long =
        format!("SELECT Id FROM {THING} WHERE N__c IN (0{})", ",1".repeat(MAX_QUERY_CHARS / 2));
    let deep = format!(
        "SELECT Id FROM {THING} WHERE {}N__c = 0{}",
        "(".repeat(20_000),
        ")".repeat(20_000)
    );
    for soql in [long, deep] {
        assert_mentions(&org.soql(&soql).await.err().unwrap().to_string(), &["100"]);
    }
    assert_eq!(emulator.api_calls(), 0);
}

#[tokio::test]
async fn a_typed_filter_too_long_for_soql_still_gives_the_right_rows() {
    let emulator = things(50, IdLayout::Sequential);
    let evens = (0..30_000_i64).map(|number| number * 2);
    read(numbers_scan(&emulator, &[]).await.filter(col("N__c").is_in(evens)))
        .await
        .assert_each_once((0..50).step_by(2));
    assert!(emulator.requests().iter().all(|request| request.status == 200));
}

#[tokio::test]
async fn pages_that_never_end_are_an_error() {
    let emulator = things(600, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[REST, ("sf_parallel_pages", "false")]).await;
    emulator
        .inject(Rule::new(Fault::Rewrite { from: "-400\"".into(), to: "-200\"".into() }).always());
    assert_mentions(&failure(scan).await, &["repeated a page"]);
}

#[test]
fn the_manual_states_the_limits_and_defaults_of_the_code() {
    let policy = Settings::default().policy;
    let (tries, backoff) = (policy.max_attempts, policy.backoff);
    let stated = [
        format!("gets {tries} tries"),
        format!("N times {} s", backoff.as_secs_f64()),
        format!("at least {} s", (backoff * (1..tries).sum::<u32>()).as_secs()),
        format!("moves for {} s", policy.read_timeout.as_secs()),
        format!("after {} polls", policy.poll_budget),
        format!("JSON reply | {} MiB", policy.max_reply_bytes >> 20),
        format!("| {MAX_NESTING} levels"),
        format!("A cell | {} MiB", MAX_CELL_BYTES >> 20),
        format!("A CSV record | {} MiB", MAX_RECORD_BYTES >> 20),
        format!("A file as a cell | {} MiB", MAX_FILE_BYTES >> 20),
        format!("{},000 characters, nested {} deep", MAX_QUERY_CHARS / 1000, soql::MAX_NESTING),
    ];
    assert_mentions(include_str!("../../docs/guarantees.md"), &stated.each_ref().map(|s| &**s));
}
