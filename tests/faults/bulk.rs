use std::collections::HashSet;

use sf_emulator::{Emulator, Fault, Generated, IdLayout, ResultPages, Route, Rule};

use crate::support::{THING, connect, failure, numbers_scan, read, things};
use crate::{BULK, REST, assert_mentions};

#[tokio::test]
async fn every_result_page_is_read_up_to_the_word_null() {
    let emulator = things(3, IdLayout::Sequential);
    emulator
        .configure(|org| (org.bulk_chunk_rows, org.result_pages) = (Some(2), ResultPages::Refused));
    read(numbers_scan(&emulator, &[BULK]).await).await.assert_each_once(0..3);
    assert_eq!(emulator.count(Route::JobResults), 2);
}

#[tokio::test]
async fn a_result_with_fewer_rows_than_its_job_counted_is_an_error() {
    let emulator = things(3, IdLayout::Sequential);
    let (from, to) =
        (r#""numberRecordsProcessed":3"#.to_owned(), r#""numberRecordsProcessed":4"#.to_owned());
    emulator.inject(Rule::new(Fault::Rewrite { from, to }).on(Route::JobStatus));
    assert_mentions(
        &failure(numbers_scan(&emulator, &[BULK]).await).await,
        &["reported 4 rows and sent 3"],
    );
}

#[tokio::test]
async fn the_columns_do_not_depend_on_the_api_although_bulk_refuses_compound_fields() {
    let emulator = Emulator::start().unwrap();
    let accounts =
        async |transport| read(connect(&emulator, &[transport]).scan("Account")).await.sorted();
    assert_eq!(accounts(BULK).await, accounts(REST).await);
    assert_mentions(&emulator.jobs()[0].soql, &["BillingCity"]);
}

#[tokio::test]
async fn an_object_that_bulk_refuses_is_read_over_rest_unless_bulk_is_forced() {
    let emulator = things(900, IdLayout::Sequential);
    emulator.edit(|org| org.alter(THING, |thing| thing.bulk = false)).unwrap();
    read(numbers_scan(&emulator, &[("sf_auto_bulk_threshold", "300")]).await)
        .await
        .assert_each_once(0..900);
    assert_eq!(emulator.count(Route::JobCreate), 1);
    assert_mentions(
        &failure(numbers_scan(&emulator, &[BULK]).await).await,
        &["INVALIDENTITY", THING],
    );
}

#[tokio::test]
async fn a_line_break_in_a_cell_survives_a_download_that_breaks_anywhere() {
    let text = "first\nsecond, with \"quotes\"";
    let emulator = things(0, IdLayout::Sequential);
    emulator.generate(THING, Generated::rows(2).cycle("Code__c", [text])).unwrap();
    emulator.configure(|org| org.gzip = false);
    let org = connect(&emulator, &[BULK]);
    for part in (0..20).map(|step| f64::from(step) / 20.0) {
        for fault in [Fault::Cut(part), Fault::Truncate(part)] {
            emulator.inject(Rule::new(fault).on(Route::JobResults));
            assert_eq!(
                read(org.scan(THING).columns(["Code__c"])).await.rows,
                [text; 2],
                "cut at {part}"
            );
        }
    }
}

#[tokio::test]
async fn a_job_that_ends_badly_is_not_polled_on_and_is_named() {
    let failed = Fault::FailJob("InvalidBatch : Field name not found".into());
    for (fault, words) in [(Fault::AbortJob, "Aborted"), (failed, "Field name not found")] {
        let emulator = things(10, IdLayout::Sequential);
        emulator.configure(|org| org.job_polls = 1);
        emulator.inject(Rule::new(fault).on(Route::JobStatus).skip(1));
        let message = failure(numbers_scan(&emulator, &[BULK]).await).await;
        assert_mentions(&message, &[&emulator.jobs()[0].id, words]);
        assert_eq!((emulator.count(Route::JobStatus), emulator.count(Route::JobResults)), (2, 0));
    }
}

#[tokio::test]
async fn a_query_too_large_for_salesforce_is_split_and_never_repeated() {
    for ids in [IdLayout::Sequential, IdLayout::Clustered] {
        for transport in ["auto", "rest", "bulk"] {
            let emulator = things(3500, ids);
            emulator.configure(|org| org.query_timeout_rows = Some(1000));
            read(numbers_scan(&emulator, &[("sf_force_transport", transport)]).await)
                .await
                .assert_each_once(0..3500);

            let reads =
                emulator.requests().into_iter().filter(|request| request.route != Route::Composite);
            let sent: Vec<_> = reads.filter_map(|request| request.soql).collect();
            assert_eq!(sent.len(), HashSet::<&String>::from_iter(&sent).len());
            assert!(sent.len() < 60, "{} queries over {transport} for {ids:?}", sent.len());
        }
    }
}
