//! Refusals, input errors and cancellation end a write, and leave a true account.

use std::time::Duration;

use arrow_array::RecordBatch;
use futures::{StreamExt, stream};
use sf_emulator::Route;
use sf_sink::{CancellationToken, Error};

use crate::support::*;

async fn until(condition: impl Fn() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.unwrap();
}

#[tokio::test]
async fn a_refused_row_stops_the_sending_and_the_error_says_what_was_written() {
    for api in ["rest", "bulk1"] {
        let org = Org::start();
        let options = format!("api={api} concurrency=serial max_records_per_batch=200");
        let error = org.upsert(&options, keyed(20_000, &[250])).await.unwrap_err();
        let message = error.to_string();
        assert!(message.contains("399 written, 1 refused, 19600 not sent"), "{message}");
        assert!(
            message.contains("row 251 was refused") && message.contains("not negative"),
            "{message}"
        );
        org.assert_agrees_with(error.report().unwrap()).await;
    }
}

#[tokio::test]
async fn a_small_write_with_a_value_that_we_refuse_sends_nothing() {
    let org = Org::start();
    let rows =
        batch([("Size__c", text((0..1000).map(|row| if row == 999 { "many" } else { "1" })))]);
    let error = org.write(ITEM, "operation=insert", rows).await.unwrap_err();
    assert_eq!((totals(error.report().unwrap()), org.items()), ([0, 1, 999, 0], 0));
}

#[tokio::test]
async fn sending_overlaps_reading_and_an_input_error_keeps_the_account() {
    let org = Org::start();
    let failure = stream::once(async {
        until(|| org.items() > 0).await;
        Err::<RecordBatch, _>("the disk is gone")
    });
    let input = stream::iter([Ok(keyed(2500, &[]))]).chain(failure);
    let error = org.sink(ITEM, "api=rest").upsert("Key__c").write(input).await.unwrap_err();
    assert!(error.to_string().contains("the disk is gone"), "{error}");
    let report = error.report().unwrap();
    assert!(report.written > 0 && report.rows == 2500);
    org.assert_agrees_with(report).await;
}

#[tokio::test]
async fn the_input_waits_while_salesforce_works() {
    let org = Org::start();
    org.configure(|switches| switches.job_polls = 499);
    let (token, rows) = (CancellationToken::new(), named(1000, &[]));
    let endless = stream::repeat_with(|| Ok::<_, String>(rows.clone()));
    let sink = org.sink(ITEM, "operation=insert max_records_per_batch=100");
    let cancel = async {
        until(|| org.count(Route::BatchStatus) > 20).await;
        token.cancel();
    };
    let error = tokio::join!(sink.cancel_on(token.clone()).write(endless), cancel).0.unwrap_err();
    // Three batches choose the API, and the encoders are up to four ahead.
    assert!((3000..=7000).contains(&error.report().unwrap().rows), "{error}");
}

#[tokio::test]
async fn batches_of_another_shape_are_an_error() {
    let org = Org::start();
    let error = org
        .sink(ITEM, "operation=insert")
        .write_batches([named(1, &[]), keyed(1, &[])])
        .await
        .unwrap_err();
    assert!(matches!(error.reason(), Error::Input(_)), "{error}");
    assert_eq!((error.report().unwrap().not_sent, org.items()), (2, 0));
}

#[tokio::test]
async fn rows_after_a_batch_of_another_shape_keep_their_positions() {
    let org = Org::start();
    let rows = keyed(3, &[]);
    let batches = [rows.slice(0, 1), named(1, &[]), rows.slice(2, 1)];
    let error = org.sink(ITEM, "").upsert("Key__c").write_batches(batches).await.unwrap_err();
    let keys: Vec<_> =
        error.report().unwrap().outcomes().await.unwrap().map(|row| row.unwrap().key).collect();
    assert_eq!(keys, [Some("K0".to_owned()), None, None]);
}

#[tokio::test]
async fn a_cancelled_write_aborts_its_job_and_reports_what_was_written() {
    for (api, poll) in [("bulk", Route::IngestStatus), ("bulk1", Route::BatchStatus)] {
        let org = Org::start();
        org.configure(|switches| switches.job_polls = 499);
        let token = CancellationToken::new();
        let write = org.sink(ITEM, &format!("api={api}")).upsert("Key__c").cancel_on(token.clone());
        let cancel = async {
            until(|| org.count(poll) > 0).await;
            token.cancel();
        };
        let error = tokio::join!(write.write_batches([keyed(1000, &[])]), cancel).0.unwrap_err();
        assert!(matches!(error.reason(), Error::Cancelled), "{error}");
        let report = error.report().unwrap();
        assert_eq!((report.written > 0, report.unknown), (api == "bulk", 0));
        assert!(report.not_sent > 0);
        org.assert_agrees_with(report).await;
        assert_eq!(org.write_jobs()[0].state, "Aborted");
    }
}

#[tokio::test]
async fn a_dropped_write_aborts_its_job() {
    for (api, poll) in [("bulk", Route::IngestStatus), ("bulk1", Route::BatchStatus)] {
        let org = Org::start();
        org.configure(|switches| switches.job_polls = 499);
        let options = format!("api={api}");
        tokio::select! {
            ended = org.upsert(&options, keyed(10, &[])) => panic!("{ended:?}"),
            () = until(|| org.count(poll) > 0) => {}
        }
        until(|| org.write_jobs()[0].state == "Aborted").await;
    }
}

#[tokio::test]
async fn a_staged_write_sends_nothing_until_it_has_all_rows() {
    let org = Org::start();
    let long = "x".repeat(100_000);
    let rows = |from: usize| {
        batch([
            ("Name", text((from..from + 50).map(|row| format!("R{row}")))),
            ("Description", text([&long; 50])),
        ])
    };
    let mut staged = org.sink("Account", "operation=insert").stage(rows(0).schema()).await.unwrap();
    (0..3).for_each(|part| staged.push(rows(part * 50)).unwrap());
    assert_eq!(org.api_calls(), 1);
    let report = staged.send().await.unwrap();
    let last = *outcomes(&report).await[149].id().unwrap();
    assert_eq!(
        org.values("Description", &format!("Account WHERE Id = '{last}' AND Name = 'R149'")),
        [long]
    );
}

#[tokio::test]
async fn staged_rows_are_the_same_from_memory_and_from_the_file() {
    let org = Org::start();
    let (long, count) = ("x".repeat(100_000), 1100);
    // The last row repeats the first one's key, and those past the thousandth wait in the file.
    let keys = text((0..count).map(|row| format!("K{}", row % (count - 1))));
    let notes = text((0..count).map(|row| format!("{row}{long}")));
    let rows = batch([
        ("External_Id__c", keys),
        ("Name", text(vec!["Long"; count])),
        ("Description", notes),
    ]);
    let sink = org.sink("Account", "on_error=skip api=bulk").upsert("External_Id__c");
    let mut staged = sink.stage(rows.schema()).await.unwrap();
    (0..count).step_by(50).for_each(|first| staged.push(rows.slice(first, 50)).unwrap());
    let report = staged.send().await.unwrap();

    assert_eq!((totals(&report), report.jobs.len()), ([1099, 1, 0, 0], 2));
    let outcomes: Vec<_> = report.outcomes().await.unwrap().map(Result::unwrap).collect();
    assert_eq!(outcomes[1099].outcome.error().unwrap().code, "REPEATED_KEY");
    assert_eq!(org.count(Route::IngestResults), 2);
    for row in [0, 998, 999, 1000, 1098] {
        let (id, key) = (outcomes[row].outcome.id().unwrap(), outcomes[row].key.as_ref().unwrap());
        let record = format!("Account WHERE Id = '{id}' AND External_Id__c = '{key}'");
        assert!(org.values("Description", &record) == [format!("{row}{long}")], "row {row}");
    }
}

#[tokio::test]
async fn a_staged_write_with_a_late_bad_row_sends_nothing() {
    let org = Org::start();
    let mut staged =
        org.sink(ITEM, "api=rest").upsert("Key__c").stage(keyed(1, &[]).schema()).await.unwrap();
    staged.push(keyed(9000, &[])).unwrap();
    staged.push(keyed(1, &[])).unwrap();
    let error = staged.send().await.unwrap_err();
    assert!(error.to_string().contains("row 9001 was refused: REPEATED_KEY"), "{error}");
    assert_eq!((totals(error.report().unwrap()), org.items()), ([0, 1, 9000, 0], 0));
}
