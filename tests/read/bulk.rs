//! Bulk jobs, and the choice between Bulk and REST.

use futures::TryStreamExt;
use salesforce_arrow::{Transport, col};
use sf_emulator::{Fault, IdLayout, ResultPages, Route, Rule};

use crate::support::{connect, eventually, failure, numbers_scan, read, run, things};

const BULK: [(&str, &str); 1] = [("sf_force_transport", "bulk")];
const LOW_THRESHOLD: [(&str, &str); 1] = [("sf_auto_bulk_threshold", "1000")];

#[tokio::test]
async fn a_small_read_costs_one_call() {
    let emulator = things(150, IdLayout::Sequential);
    read(numbers_scan(&emulator, &[]).await).await.assert_each_once(0..150);
    assert_eq!(emulator.api_calls(), 1);
}

#[tokio::test]
async fn a_large_read_moves_to_bulk_in_a_job_that_holds_every_row() {
    let emulator = things(3000, IdLayout::Clustered);
    let outcome = read(numbers_scan(&emulator, &LOW_THRESHOLD).await).await;
    outcome.assert_each_once(0..3000);
    assert_eq!((outcome.progress.transport, outcome.progress.jobs.len()), (Transport::Bulk, 1));
    assert_eq!((emulator.rows_moved(), emulator.count(Route::QueryMore)), (3200, 0));

    let resumed = connect(&emulator, &[]).resume_job(&outcome.progress.jobs[0]).await.unwrap();
    assert_eq!(run(resumed).await.unwrap().rows.len(), 3000);
}

#[tokio::test]
async fn auto_goes_on_over_rest_when_bulk_refuses() {
    let emulator = things(3000, IdLayout::Sequential);
    emulator.configure(|switches| switches.bulk_allowed = false);
    let scan = numbers_scan(&emulator, &LOW_THRESHOLD).await;
    let outcome = read(scan.clone()).await;
    outcome.assert_each_once(0..3000);
    assert_eq!((outcome.progress.transport, emulator.rows_moved()), (Transport::Rest, 3000));
    assert!(outcome.progress.transport_reason.starts_with("auto: Bulk refused"));
    assert!(failure(scan.transport(Transport::Bulk)).await.contains("HTTP 403"));
}

#[tokio::test]
async fn every_shape_of_result_list_gives_each_page_once() {
    let emulator = things(3000, IdLayout::Sequential);
    for shape in [
        ResultPages::Live,
        ResultPages::Documented,
        ResultPages::DocumentedSingular,
        ResultPages::Refused,
    ] {
        emulator.configure(|switches| {
            (switches.result_pages, switches.bulk_chunk_rows) = (shape, Some(250))
        });
        read(numbers_scan(&emulator, &BULK).await).await.assert_each_once(0..3000);
        assert_eq!(emulator.count(Route::JobResults), 12);
    }
}

#[tokio::test]
async fn chunks_are_balanced_on_sequential_and_on_clustered_ids() {
    for ids in [IdLayout::Sequential, IdLayout::Clustered] {
        let emulator = things(4000, ids);
        let outcome =
            read(numbers_scan(&emulator, &[BULK[0], ("sf_bulk_chunks", "4")]).await).await;
        outcome.assert_each_once(0..4000);
        let pages =
            emulator.requests().into_iter().filter(|request| request.route == Route::JobResults);
        let rows: Vec<_> = pages.map(|page| page.rows).collect();
        assert!(rows.len() == 4 && rows.iter().all(|rows| (700..1300).contains(rows)), "{rows:?}");
    }
}

#[tokio::test]
async fn dropping_the_stream_aborts_its_unfinished_jobs() {
    let emulator = things(1000, IdLayout::Sequential);
    emulator.configure(|switches| switches.job_polls = u32::MAX);
    let settings = [BULK[0], ("sf_bulk_chunks", "2"), ("sf_bulk_poll_budget", "1000000")];
    let mut batches = numbers_scan(&emulator, &settings).await.stream().await.unwrap();
    let stats = batches.stats();
    let reader = tokio::spawn(async move { batches.try_next().await.map(drop) });
    eventually("two jobs start", || stats.get().jobs.len() == 2).await;
    reader.abort();
    eventually("both are aborted", || emulator.jobs().iter().all(|job| job.state == "Aborted"))
        .await;
}

#[tokio::test]
async fn a_failed_download_names_a_job_that_can_be_resumed() {
    let emulator = things(500, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &BULK).await;
    emulator.inject(Rule::new(Fault::status(404, "NOT_FOUND")).on(Route::JobResults));
    let error = failure(scan).await;
    let job = emulator.jobs()[0].id.clone();
    assert!(error.contains(&job) && error.contains("can be resumed"), "{error}");

    let plan = connect(&emulator, &[]).resume_job(&job).await.unwrap();
    assert!(plan.schema().field(0).data_type().is_integer());
    run(plan).await.unwrap().assert_each_once(0..500);
    assert_eq!(emulator.jobs().len(), 1);
}

#[tokio::test]
async fn only_a_filter_that_narrows_satisfies_require_predicate() {
    let emulator = things(3000, IdLayout::Sequential);
    let scan =
        numbers_scan(&emulator, &[LOW_THRESHOLD[0], ("sf_bulk_require_predicate", "true")]).await;
    for refused in
        [scan.clone(), scan.clone().transport(Transport::Bulk).filter(col("Code__c").ne("x"))]
    {
        assert!(failure(refused).await.contains("sf_bulk_require_predicate"));
    }
    assert!(emulator.jobs().is_empty());
    read(scan.filter(col("N__c").ge(1000))).await.assert_each_once(1000..3000);
}
