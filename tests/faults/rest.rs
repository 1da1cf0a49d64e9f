use salesforce_arrow::col;
use salesforce_arrow::scan::report::{Report, ReportOptions};
use sf_emulator::{Emulator, Fault, IdLayout, Route, Rule};

use crate::support::{connect, failure, numbers_scan, read, things};
use crate::{BULK, REST, assert_mentions};

#[tokio::test]
async fn an_object_that_demands_a_filter_is_named_and_reads_with_one() {
    let emulator = Emulator::start().unwrap();
    let account = &emulator.query("SELECT Id FROM Account LIMIT 1").unwrap()[0]["Id"];
    for transport in [REST, BULK] {
        let links = || connect(&emulator, &[transport]).scan("ContentDocumentLink");
        assert_mentions(&failure(links()).await, &["ContentDocumentLink", "filter"]);
        let filtered = links().filter(col("LinkedEntityId").eq(account.as_str().unwrap()));
        assert_eq!(read(filtered).await.rows.len(), 1);
    }
}

#[tokio::test]
async fn an_object_too_wide_for_a_url_is_read_whole() {
    let emulator = Emulator::start().unwrap();
    let rows = read(connect(&emulator, &[REST]).scan("Wide__c")).await.sorted();
    assert_eq!(rows.iter().map(|row| row.split('|').count()).collect::<Vec<_>>(), [700; 5]);
    assert!(emulator.requests().iter().all(|request| request.status == 200));
    assert_eq!(rows, read(connect(&emulator, &[BULK]).scan("Wide__c")).await.sorted());
}

#[tokio::test]
async fn an_html_error_page_is_reported_with_its_status() {
    let emulator = things(10, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[REST]).await;
    emulator.inject(Rule::new(Fault::Html(414)).always());
    let message = failure(scan).await;
    assert!(message.contains("HTTP 414") && !message.contains('<'), "{message}");
}

#[tokio::test]
async fn a_cursor_that_dies_part_way_is_neither_retried_nor_taken_for_the_end() {
    for fault in [Fault::KillCursor, Fault::ExpireSessionAndCursors] {
        let emulator = things(600, IdLayout::Clustered);
        let scan = numbers_scan(&emulator, &[REST, ("sf_parallel_pages", "false")]).await;
        emulator.inject(Rule::new(fault.clone()).on(Route::QueryMore));

        read(scan).await.assert_each_once(0..600);
        let refused = emulator.requests().iter().filter(|request| request.status != 200).count();
        assert_eq!(refused, if fault == Fault::KillCursor { 1 } else { 2 });
        assert_eq!(emulator.rows_moved(), 600);
    }
}

#[tokio::test]
async fn a_dead_cursor_is_recognised_although_its_refusal_is_cut_short() {
    for cut in [Fault::Truncate(0.0), Fault::Truncate(0.5), Fault::TruncateGzip(0.5)] {
        let emulator = things(600, IdLayout::Sequential);
        // The guessed page finds the cursor dead, and so does the page that was named.
        let scan = numbers_scan(&emulator, &[REST]).await;
        for fault in [Fault::KillCursor, cut] {
            emulator.inject(Rule::new(fault).containing("-200"));
        }
        read(scan).await.assert_each_once(0..600);
    }
}

#[tokio::test]
async fn a_file_that_is_cut_before_its_first_byte_is_not_taken_for_empty() {
    let emulator = Emulator::start().unwrap();
    let org = connect(&emulator, &[]);
    let files = async || read(org.scan("Attachment").columns(["Id", "Body"])).await.sorted();
    let whole = files().await;
    let (id, _) = whole[0].split_once('|').unwrap();
    emulator.inject(Rule::new(Fault::TruncateGzip(0.0)).on(Route::Blob).containing(id).times(2));
    assert_eq!(files().await, whole);
}

#[tokio::test]
async fn quotes_and_backslashes_are_escaped_the_soql_way() {
    let emulator = Emulator::start().unwrap();
    let name = r"Baker's \ Sons";
    let scan =
        connect(&emulator, &[]).scan("Account").columns(["Name"]).filter(col("Name").eq(name));
    assert_eq!(read(scan).await.rows, [name]);
    assert_mentions(&emulator.soql().concat(), &[r"Name = 'Baker\'s \\ Sons'"]);
}

#[tokio::test]
async fn too_many_requests_at_once_are_waited_out() {
    let emulator = things(1000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[REST]).await;
    emulator.inject(Rule::new(Fault::ConcurrentLimit).on(Route::QueryMore).times(3));
    read(scan).await.assert_each_once(0..1000);
    assert_eq!(emulator.count(Route::QueryMore), 4 + 3);
}

#[tokio::test]
async fn a_spent_daily_allowance_stops_the_read_at_once_and_calls_it_incomplete() {
    let emulator = things(1000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[("sf_parallel_pages", "false")]).await;
    emulator.inject(Rule::new(Fault::DailyLimit).on(Route::QueryMore).always());
    assert_mentions(&failure(scan).await, &["REQUEST_LIMIT_EXCEEDED", "incomplete"]);
    assert_eq!(emulator.api_calls(), 2);
}

#[tokio::test]
async fn a_stalled_page_is_given_up_and_asked_for_again() {
    for stall in [Fault::Stall(600_000), Fault::StallBody(600_000)] {
        let emulator = things(600, IdLayout::Sequential);
        let scan = numbers_scan(&emulator, &[REST, ("sf_timeout_read_s", "1")]).await;
        emulator.inject(Rule::new(stall).on(Route::QueryMore));
        read(scan).await.assert_each_once(0..600);
    }
}

#[tokio::test]
async fn an_outage_that_outlasts_the_retries_names_the_settings() {
    let emulator = things(10, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[("sf_retry_max", "4")]).await;
    emulator.inject(Rule::new(Fault::Html(503)).always());
    assert_mentions(&failure(scan).await, &["HTTP 503", "4 attempts", "sf_retry_max"]);
    assert_eq!(emulator.api_calls(), 4);
}

#[tokio::test]
async fn a_report_cut_at_2000_rows_is_never_presented_as_whole() {
    let emulator = Emulator::start().unwrap();
    let org = connect(&emulator, &[]);
    let id = &emulator.query("SELECT Id FROM Report WHERE Name = 'All Readings'").unwrap()[0]["Id"];
    let report = Report::describe(org.client(), id.as_str().unwrap()).await.unwrap();
    let refusal = report.run(org.client(), &ReportOptions::default()).await.err().unwrap();
    assert_mentions(&refusal.to_string(), &["2000 rows", "allow_truncated"]);
}
