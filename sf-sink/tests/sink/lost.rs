//! A lost reply never causes a duplicate, and never a wrong account.

use futures::TryStreamExt;
use sf_emulator::{Chaos, Fault, Route, Rule, json};
use sf_sink::{Report, job_outcomes};

use crate::support::*;

#[tokio::test]
async fn a_rest_insert_is_not_repeated() {
    for (fault, written) in [(Fault::LoseReply, 200), (Fault::Cut(0.5), 200), (Fault::Html(502), 0)]
    {
        let org = Org::start();
        org.inject(Rule::new(fault).on(Route::Save));
        let error = org
            .write(ITEM, "operation=insert api=rest concurrency=serial", named(300, &[]))
            .await
            .unwrap_err();
        assert!(error.to_string().contains("may or may not"), "{error}");
        assert_eq!((totals(error.report().unwrap()), org.items()), ([0, 0, 100, 200], written));
    }
}

#[tokio::test]
async fn an_insert_that_was_certainly_refused_is_repeated() {
    for fault in [Fault::ExpireSession, Fault::ConcurrentLimit] {
        for (api, route) in
            [("rest", Route::Save), ("bulk", Route::IngestUpload), ("bulk1", Route::BatchAdd)]
        {
            let org = Org::start();
            org.inject(Rule::new(fault.clone()).on(route));
            let report = org
                .write(ITEM, &format!("operation=insert api={api}"), named(3, &[]))
                .await
                .unwrap();
            org.assert_agrees_with(&report).await;
            assert_eq!(org.count(route), 2);
        }
    }
}

#[tokio::test]
async fn bulk_inserts_survive_a_lost_request_or_reply_at_every_step() {
    use Route::*;
    let bulk = [IngestCreate, IngestUpload, IngestState, IngestStatus, IngestResults]
        .map(|route| ("bulk", route));
    let bulk1 = [BatchJobCreate, BatchAdd, BatchStatus, BatchResults, BatchJobState]
        .map(|route| ("bulk1", route));
    for (api, route) in bulk.into_iter().chain(bulk1) {
        for fault in [Fault::LoseReply, Fault::Reset] {
            let org = Org::start();
            org.inject(Rule::new(fault.clone()).on(route));
            let options = format!("operation=insert api={api} max_records_per_batch=4");
            let report = org.write(ITEM, &options, named(10, &[])).await.unwrap();
            assert_eq!(report.written, 10, "{fault:?} on {route:?}");
            org.assert_agrees_with(&report).await;
            assert!(org.requests().iter().any(|request| request.fault.is_some()));
        }
    }
}

#[tokio::test]
async fn a_batch_that_cannot_be_looked_for_is_unknown() {
    let org = Org::start();
    org.inject(Rule::new(Fault::LoseReply).on(Route::BatchAdd));
    org.inject(Rule::new(Fault::reply(200, "<html></html>")).on(Route::BatchStatus).always());
    let error = org.write(ITEM, "operation=insert api=bulk1", named(3, &[])).await.unwrap_err();
    assert_eq!((totals(error.report().unwrap()), org.items()), ([0, 0, 0, 3], 3));
}

#[tokio::test]
async fn results_that_end_early_are_fetched_again() {
    for (api, route) in [("bulk", Route::IngestResults), ("bulk1", Route::BatchResults)] {
        for fault in
            [Fault::TruncateAtRow(0.5), Fault::Truncate(0.61), Fault::reply(200, "<html>\n</html>")]
        {
            let org = Org::start();
            org.inject(Rule::new(fault).on(route));
            org.assert_agrees_with(
                &org.upsert(&format!("api={api}"), keyed(30, &[])).await.unwrap(),
            )
            .await;
        }
    }
}

#[tokio::test]
async fn a_repeated_upsert_does_not_claim_to_know_what_it_created() {
    let org = Org::start();
    org.inject(Rule::new(Fault::LoseReply).on(Route::Save));
    let report = org.upsert("", keyed(1, &[])).await.unwrap();
    org.assert_agrees_with(&report).await;
    assert_eq!(outcomes(&report).await[0].created(), None);
}

#[tokio::test]
async fn a_row_that_is_locked_after_a_lost_reply_is_never_called_refused() {
    for (locks, status) in [(1, "written"), (u64::MAX, "unknown")] {
        let org = Org::start();
        org.inject(Rule::new(Fault::LoseReply).on(Route::Save));
        org.inject(Rule::new(Fault::LockRows(1)).times(locks));
        let ended = org.upsert("on_error=skip", keyed(1, &[])).await;
        let outcome =
            &outcomes(ended.as_ref().unwrap_or_else(|error| error.report().unwrap())).await[0];
        assert_eq!((outcome.status(), outcome.created(), org.items()), (status, None, 1));
    }
}

#[tokio::test]
async fn a_row_refused_after_a_lost_reply_stops_the_sending_too() {
    let org = Org::start();
    org.inject(Rule::new(Fault::LoseReply).on(Route::Save));
    let error = org.upsert("api=rest concurrency=serial", keyed(300, &[5])).await.unwrap_err();
    assert_eq!((totals(error.report().unwrap()), org.items()), ([199, 0, 100, 1], 199));
}

#[tokio::test]
async fn the_outcomes_of_an_earlier_job_never_end_quietly_short() {
    let org = Org::start();
    let report = org.upsert("api=bulk", keyed(30, &[])).await.unwrap();
    org.inject(Rule::new(Fault::TruncateAtRow(0.5)).on(Route::IngestResults));
    let rows = job_outcomes(org.metadata.client(), &report.jobs[0].id);
    let error = rows.try_collect::<Vec<_>>().await.unwrap_err();
    assert!(error.to_string().contains("of 30 processed rows"), "{error}");
}

#[tokio::test]
async fn a_repeated_delete_counts_the_first_one() {
    let org = Org::start();
    let id = org.insert(ITEM, json!({})).unwrap();
    org.inject(Rule::new(Fault::LoseReply).on(Route::Save));
    let report = org.write(ITEM, "operation=delete", batch([("Id", text([&id]))])).await.unwrap();
    assert_eq!(outcomes(&report).await[0].id().unwrap().as_str(), id);
}

#[tokio::test]
async fn under_random_faults_the_account_is_true() {
    for seed in 0..24 {
        let org = Org::start();
        let mut chaos = Chaos::new(seed);
        chaos.faults.extend([
            Fault::LockRows(3),
            Fault::FailJob("Timeout".into()),
            Fault::AbortJob,
            Fault::TruncateAtRow(0.5),
        ]);
        org.chaos(chaos);
        let (operation, rows) = match seed % 2 {
            0 => ("insert", named(450, &[7, 300])),
            _ => ("upsert external_id=Key__c", keyed(450, &[7, 300])),
        };
        let api = APIS[seed as usize % 3];
        let options =
            format!("on_error=skip api={api} max_records_per_batch=100 operation={operation}");
        let ended = org.write(ITEM, &options, rows).await;
        let report: &Report = ended.as_ref().unwrap_or_else(|error| error.report().unwrap());
        assert_eq!(ended.is_ok(), totals(report) == [448, 2, 0, 0], "seed {seed}: {ended:?}");
        org.assert_agrees_with(report).await;
    }
}
