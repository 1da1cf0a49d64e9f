//! Every row gets its own outcome.

use std::sync::{Arc, Mutex};

use arrow_array::{Float64Array, TimestampMillisecondArray, cast::AsArray};
use futures::TryStreamExt;
use sf_emulator::{Fault, Field, Kind, Route, Rule, json};
use sf_sink::{Error, JobRow, Outcome, job_outcomes};

use crate::support::*;

const INVALID: &str = "FIELD_CUSTOM_VALIDATION_EXCEPTION";

#[tokio::test]
async fn results_in_another_order_are_tied_to_their_rows() {
    for api in APIS {
        let org = Org::start();
        org.insert(ITEM, json!({"Key__c": "k2"})).unwrap();
        let report = org
            .upsert(&format!("api={api} on_error=skip reference_name=nightly"), keyed(3, &[1]))
            .await
            .unwrap();
        assert_eq!(summary(&report), ["written", INVALID, "written"], "{api}");
        org.assert_agrees_with(&report).await;
        let rows = outcomes(&report).await;
        assert_eq!([rows[0].created(), rows[2].created()], [Some(true), Some(false)]);
        let error = rows[1].error().unwrap();
        assert_eq!(
            (&*error.message, &*error.fields),
            ("Sizes are not negative.", &["Size__c".to_owned()][..])
        );

        let table = report.outcomes_without_ids().batches().next().unwrap().unwrap();
        assert_eq!(table["key"].as_string::<i32>().value(1), "K1");
        assert_eq!(table["reference_name"].as_string::<i32>().value(2), "nightly");
    }
}

#[tokio::test]
async fn a_job_that_wrote_every_row_is_asked_for_its_ids_once_and_only_on_demand() {
    let org = Org::start();
    org.insert(ITEM, json!({"Key__c": "k2"})).unwrap();
    let report = org.upsert("api=bulk", keyed(2500, &[])).await.unwrap();
    assert_eq!(summary(&report), ["written"; 2500]);
    assert_eq!((org.items(), org.count(Route::IngestResults)), (2500, 0));

    org.assert_agrees_with(&report.clone()).await;
    assert_eq!(report.created().await.unwrap(), 2499);
    assert_eq!(org.count(Route::IngestResults), 1);
    assert!(report.outcomes_without_ids().all(|row| row.unwrap().outcome.id().is_none()));
}

#[tokio::test]
async fn rows_that_name_their_ids_need_no_results() {
    let org = Org::start();
    let id = org.insert(ITEM, json!({"Name": "Old"})).unwrap();
    for operation in ["update", "upsert external_id=Id", "delete"] {
        let rows = batch([("Id", text([&id[..15]])), ("Name", text(["New"]))]);
        let report =
            org.write(ITEM, &format!("api=bulk operation={operation}"), rows).await.unwrap();
        let written = Outcome::Written { id: Some(id.parse().unwrap()), created: Some(false) };
        assert_eq!(outcomes(&report).await, [written], "{operation}");
    }
    assert_eq!((org.items(), org.count(Route::IngestResults)), (0, 0));
}

#[tokio::test]
async fn ids_that_cannot_be_fetched_are_an_error_and_can_be_asked_for_again() {
    let org = Org::start();
    // One row is refused here and one goes by REST, so the job has a part of the rows.
    let rows = batch([
        ("Key__c", text(["K0", "K0", "K2", "K3"])),
        ("Name", text(["N0", "N1", "N2", "N3"])),
        ("Note__c", text(["a", "b", "#N/A", "d"])),
    ]);
    org.edit(|org| org.add_field(ITEM, Field::text("Note__c"))).unwrap();
    let report = org.upsert("api=bulk on_error=skip", rows).await.unwrap();
    org.inject(Rule::new(Fault::TruncateAtRow(0.8)).on(Route::IngestResults).always());
    let error = report.outcomes().await.unwrap_err();
    assert!(error.to_string().contains("lists 1 of 2 processed rows"), "{error}");
    assert_eq!(summary(&report), ["written", "REPEATED_KEY", "written", "written"]);

    org.clear_faults();
    org.assert_agrees_with(&report).await;
}

#[tokio::test]
async fn numeric_keys_match_their_respelled_echoes() {
    let org = Org::start();
    org.edit(|org| org.add_field(ITEM, Field::new("Number__c", Kind::Double).external_id()))
        .unwrap();
    let rows = batch([
        ("Number__c", text(["640", "12345678", "0.0001"])),
        ("Name", text(["N0", "N1", "N2"])),
    ]);
    let report =
        org.write(ITEM, "operation=upsert external_id=Number__c api=bulk", rows).await.unwrap();
    assert_eq!(report.written, 3);
    org.assert_agrees_with(&report).await;
}

#[tokio::test]
async fn bulk2_rows_without_a_key_match_by_all_their_cells() {
    let org = Org::start();
    let rows = batch([
        ("Double__c", array(Float64Array::from(vec![Some(1e7), Some(1e7), None, Some(2.0)]))),
        ("Text__c", text(["twin", "twin", " c ", "d\"\n"])),
    ]);
    let report = org.write("AllTypes__c", "operation=insert api=bulk", rows).await.unwrap();
    let ids: Vec<_> =
        outcomes(&report).await.iter().map(|outcome| *outcome.id().unwrap()).collect();
    assert_ne!(ids[0], ids[1]);
    for (id, text) in ids.iter().zip(["twin", "twin", "c", "d\""]) {
        assert_eq!(org.values("Text__c", &format!("AllTypes__c WHERE Id = '{id}'")), [text]);
    }
}

#[tokio::test]
async fn rows_whose_echoes_cannot_be_told_apart_are_unknown() {
    let org = Org::start();
    let rows =
        batch([("DateTime__c", array(TimestampMillisecondArray::from(vec![1001, 1002, 5000])))]);
    let error = org.write("AllTypes__c", "operation=insert api=bulk", rows).await.unwrap_err();
    assert!(matches!(error.reason(), Error::Unaccounted), "{error}");
    assert_eq!(summary(error.report().unwrap()), ["unknown", "unknown", "written"]);
}

#[tokio::test]
async fn an_echo_that_names_another_row_gives_neither_an_outcome() {
    let confusion = Fault::Rewrite { from: "K1".into(), to: "K0".into() };
    let org = Org::start();
    org.inject(Rule::new(confusion.clone()).on(Route::IngestResults));
    let error = org.upsert("api=bulk on_error=skip", keyed(4, &[3])).await.unwrap_err();
    assert_eq!(summary(error.report().unwrap()), ["unknown", "unknown", "written", INVALID]);

    // Where the job's totals show that both were written, only their Ids are in doubt.
    let org = Org::start();
    org.inject(Rule::new(confusion).on(Route::IngestResults));
    let rows = outcomes(&org.upsert("api=bulk", keyed(3, &[])).await.unwrap()).await;
    let known: Vec<_> = rows.iter().map(|row| (row.status(), row.id().is_some())).collect();
    assert_eq!(known, [("written", false), ("written", false), ("written", true)]);
}

#[tokio::test]
async fn failed_and_aborted_jobs_account_for_every_row() {
    for (fault, cause) in [
        (Fault::FailJob("Too many retries".into()), "Too many retries"),
        (Fault::AbortJob, "Aborted"),
    ] {
        let org = Org::start();
        org.inject(Rule::new(fault).on(Route::IngestState));
        let error = org.upsert("api=bulk on_error=skip", keyed(6, &[1])).await.unwrap_err();
        let report = error.report().unwrap();
        assert_eq!(
            summary(report),
            ["written", INVALID, "written", "not_sent", "not_sent", "not_sent"]
        );
        assert!(
            error.to_string().contains(cause) && error.to_string().contains(&report.jobs[0].id),
            "{error}"
        );
        org.assert_agrees_with(report).await;
    }
}

#[tokio::test]
async fn the_rows_of_a_failed_bulk1_batch_are_unknown() {
    let org = Org::start();
    org.inject(Rule::new(Fault::FailJob("Timeout".into())).on(Route::BatchAdd).skip(1));
    let error =
        org.upsert("concurrency=serial max_records_per_batch=4", keyed(12, &[])).await.unwrap_err();
    assert_eq!((totals(error.report().unwrap()), org.items()), ([4, 0, 4, 4], 6));
}

#[tokio::test]
async fn locked_rows_are_sent_again() {
    for (api, rows) in [("rest", 30), ("bulk", 30), ("bulk1", 30), ("bulk", 4100)] {
        let org = Org::start();
        org.inject(Rule::new(Fault::LockRows(2)).times(3));
        let report = org
            .write(ITEM, &format!("operation=insert api={api}"), named(rows, &[]))
            .await
            .unwrap();
        assert_eq!(report.written, rows as u64, "{api}");
        org.assert_agrees_with(&report).await;
    }
}

#[tokio::test]
async fn a_row_that_stays_locked_is_refused_in_the_end() {
    let org = Org::start();
    org.inject(Rule::new(Fault::LockRows(100)).always());
    let error = org.upsert("", keyed(2, &[])).await.unwrap_err();
    assert_eq!(summary(error.report().unwrap()), ["UNABLE_TO_LOCK_ROW", "written"]);
    assert_eq!(org.count(Route::Save), 10);
}

#[tokio::test]
async fn job_ids_come_before_the_upload_and_let_another_client_fetch_the_outcomes() {
    for api in ["bulk", "bulk1"] {
        let org = Arc::new(Org::start());
        let announced = Arc::new(Mutex::new(Vec::new()));
        let (seen, emulator) = (announced.clone(), org.clone());
        let sink = org.sink(ITEM, &format!("api={api} on_error=skip")).upsert("Key__c").on_job(
            move |job| {
                let uploads = emulator.count(Route::IngestUpload) + emulator.count(Route::BatchAdd);
                seen.lock().unwrap().push((job.id.clone(), uploads));
            },
        );
        let report = sink.write_batches([keyed(3, &[1])]).await.unwrap();
        assert_eq!(*announced.lock().unwrap(), [(report.jobs[0].id.clone(), 0)]);

        let later = connect(&org, false);
        let mut rows: Vec<JobRow> =
            job_outcomes(later.client(), &report.jobs[0].id).try_collect().await.unwrap();
        rows.sort_by(|a, b| a.values.cmp(&b.values));
        assert_eq!((&*rows[1].columns[0], &*rows[1].values[0]), ("Key__c", "K1"));
        assert_eq!(
            rows.into_iter().map(|row| row.outcome).collect::<Vec<_>>(),
            outcomes(&report).await
        );
    }
}

#[tokio::test]
async fn progress_rises_to_the_number_of_rows() {
    let org = Org::start();
    org.configure(|switches| switches.job_polls = 3);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let sink = org
        .sink(ITEM, "api=bulk")
        .upsert("Key__c")
        .on_progress(move |at| log.lock().unwrap().push((at.read, at.done)));
    sink.write_batches([keyed(8, &[])]).await.unwrap();
    let mut seen = seen.lock().unwrap().clone();
    seen.dedup();
    assert_eq!(seen, [(8, 0), (8, 2), (8, 4), (8, 6), (8, 8)]);
}

#[tokio::test]
async fn an_error_message_quotes_no_value() {
    let org = Org::start();
    let error = org
        .write(ITEM, "operation=insert", batch([("Name", text(["secret".repeat(50)]))]))
        .await
        .unwrap_err();
    assert!(error.to_string().contains("row 1 was refused: STRING_TOO_LONG in Name"), "{error}");
    assert!(!error.to_string().contains("secret"));
    assert!(outcomes(error.report().unwrap()).await[0].error().unwrap().message.contains("secret"));
}
