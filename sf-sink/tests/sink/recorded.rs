//! Write results that real orgs gave, served in place of the emulator's.

use sf_emulator::{Fault, Route, Rule};

use crate::support::*;

fn serve(org: &Org, route: Route, path: &str, file: &str) {
    let body =
        std::fs::read_to_string(format!("{}/{file}", std::env::var("SF_RECORDED_DIR").unwrap()));
    org.inject(Rule::new(Fault::reply(200, &body.unwrap())).on(route).containing(path).always());
}

async fn ids(report: &sf_sink::Report) -> Vec<String> {
    outcomes(report).await.iter().map(|outcome| outcome.id().unwrap().to_string()).collect()
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn collections_results_are_read() {
    let org = Org::start();
    serve(&org, Route::Save, "Key__c", "collections/upsert.json");
    let report = org.upsert("", keyed(16, &[])).await.unwrap();
    assert_eq!(
        (report.created().await.unwrap(), &*ids(&report).await[15]),
        (16, "0035500001H9ka9AAB")
    );

    serve(&org, Route::Save, "", "collections/insert.json");
    let report = org.write(ITEM, "operation=insert", named(6, &[])).await.unwrap();
    assert_eq!(
        (report.created().await.unwrap(), &*ids(&report).await[0]),
        (6, "001Da00000xnAkBIAU")
    );

    org.clear_faults();
    serve(&org, Route::Save, "", "collections/insert-all-or-none.json");
    let report = org.write(ITEM, "operation=insert on_error=skip", named(2, &[])).await.unwrap();
    assert_eq!(summary(&report), ["REQUIRED_FIELD_MISSING", "ALL_OR_NONE_OPERATION_ROLLED_BACK"]);
    assert_eq!(outcomes(&report).await[0].error().unwrap().fields, ["LastName"]);
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn bulk2_results_are_matched_by_their_echoes() {
    let rows = || batch([("Name", text(["Universal Containers", "Salesforce.com"]))]);
    let options = "operation=insert api=bulk on_error=skip";
    let org = Org::start();
    serve(&org, Route::IngestResults, "successful", "bulk2-ingest/successful-results.csv");
    let report = org.write("Account", options, rows()).await.unwrap();
    assert_eq!(ids(&report).await, ["0011v00001rlVAMAA2", "0011v00001rlVALAA2"]);

    org.clear_faults();
    serve(
        &org,
        Route::IngestResults,
        "successful",
        "bulk2-ingest/job-failed-successful-results.csv",
    );
    serve(&org, Route::IngestResults, "failed", "bulk2-ingest/failed-results.csv");
    let report = org.write("Account", options, rows()).await.unwrap();
    let error = outcomes(&report).await[1].error().unwrap().clone();
    assert_eq!(
        (report.refused, &*error.message, &*error.fields[0]),
        (2, "Type must contain a value.", "Type")
    );

    org.clear_faults();
    serve(
        &org,
        Route::IngestResults,
        "successful",
        "bulk2-ingest/job-failed-successful-results.csv",
    );
    serve(&org, Route::IngestResults, "failed", "bulk2-ingest/upsert-partial-failure.csv");
    let rows = batch([("External_Id__c", text(["external-id-3"]))]);
    let report = org
        .write(
            "Opportunity",
            "operation=upsert external_id=External_Id__c api=bulk on_error=skip",
            rows,
        )
        .await
        .unwrap();
    let error = outcomes(&report).await[0].error().unwrap().clone();
    assert!(error.message.ends_with("xsd:date") && error.fields == ["CloseDate"], "{error:?}");
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn the_rows_of_a_failed_job_are_not_sent() {
    let org = Org::start();
    serve(&org, Route::IngestStatus, "", "bulk2-ingest/job-failed.json");
    serve(
        &org,
        Route::IngestResults,
        "successful",
        "bulk2-ingest/job-failed-successful-results.csv",
    );
    serve(&org, Route::IngestResults, "failed", "bulk2-ingest/job-failed-failed-results.csv");
    serve(&org, Route::IngestResults, "unprocessed", "bulk2-ingest/job-failed-unprocessed.csv");
    let rows = batch([("Name", text(["Foo", "Bar"])), ("Employees", text(["12", "1138"]))]);
    let error =
        org.write("Account", "operation=insert api=bulk validate=false", rows).await.unwrap_err();
    assert!(error.to_string().contains("Field name not found : Employees"), "{error}");
    assert_eq!(totals(error.report().unwrap()), [0, 0, 2, 0]);
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn bulk1_replies_are_read() {
    let org = Org::start();
    serve(&org, Route::BatchJobCreate, "", "bulk1/query-job-created.xml");
    serve(&org, Route::BatchAdd, "", "bulk1/query-batch-queued.xml");
    serve(&org, Route::BatchStatus, "", "bulk1/query-batch-list.xml");
    serve(&org, Route::BatchResults, "", "bulk1/upsert-result.csv");
    serve(&org, Route::BatchJobState, "", "bulk1/query-job-closed.xml");
    let report = org.upsert("api=bulk1", keyed(16, &[])).await.unwrap();
    assert_eq!(
        (report.created().await.unwrap(), &*ids(&report).await[15]),
        (16, "003P000001avB5VIAU")
    );
    assert_eq!(report.jobs[0].id, "75054000007qs3pAAA");
}
