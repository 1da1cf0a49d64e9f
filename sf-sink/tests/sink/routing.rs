//! Which API carries the rows, and in what portions.

use sf_emulator::Route;
use sf_sink::Api;

use crate::support::*;

#[tokio::test]
async fn auto_picks_by_size_key_and_concurrency() {
    let upsert = "operation=upsert external_id=Key__c";
    for (options, rows, api) in [
        (upsert, keyed(2000, &[]), Api::Rest),
        (upsert, keyed(2001, &[]), Api::Bulk),
        ("operation=insert", keyed(2001, &[]), Api::Bulk),
        ("operation=insert", named(2001, &[]), Api::Bulk1),
        ("operation=insert concurrency=serial", keyed(3, &[]), Api::Bulk1),
    ] {
        let org = Org::start();
        let report = org.write(ITEM, options, rows).await.unwrap();
        assert_eq!((report.api, report.written), (api, report.rows), "{options}");
        org.assert_agrees_with(&report).await;
        assert_eq!(org.count(Route::Save), if api == Api::Rest { 10 } else { 0 });
        for job in org.write_jobs() {
            assert_eq!(job.state, if job.classic { "Closed" } else { "JobComplete" });
            assert_eq!(job.concurrency == "Serial", options.contains("serial"));
        }
    }
}

#[tokio::test]
async fn an_object_that_bulk_refuses_goes_over_rest_unless_bulk_was_chosen() {
    for rows in [keyed(2100, &[]), named(2100, &[])] {
        let org = Org::start();
        org.edit(|org| org.alter(ITEM, |item| item.bulk = false)).unwrap();
        let error = org.write(ITEM, "operation=insert api=bulk1", rows.clone()).await.unwrap_err();
        assert!(error.to_string().contains("not supported by the Bulk API"), "{error}");
        assert_eq!(error.report().unwrap().not_sent, 2100);
        let report = org.write(ITEM, "operation=insert", rows).await.unwrap();
        assert_eq!((report.api, report.written), (Api::Rest, 2100));
        org.assert_agrees_with(&report).await;
    }
}

#[tokio::test]
async fn a_hard_delete_never_becomes_a_soft_one() {
    let org = Org::start();
    org.configure(|switches| switches.hard_delete_allowed = false);
    let id = org.insert(ITEM, sf_emulator::json!({})).unwrap();
    let error =
        org.write(ITEM, "operation=hard_delete", batch([("Id", text([id]))])).await.unwrap_err();
    assert_eq!((error.report().unwrap().not_sent, org.items()), (1, 1));
}

#[tokio::test]
async fn bulk1_batches_keep_to_their_limits_and_a_bulk2_job_ignores_them() {
    let org = Org::start();
    org.upsert("api=bulk1 max_records_per_batch=40", keyed(100, &[])).await.unwrap();
    org.upsert("api=bulk max_records_per_batch=40", keyed(100, &[])).await.unwrap();
    let mut uploads: Vec<_> = org.write_jobs().into_iter().map(|job| job.uploads).collect();
    uploads[0].sort();
    assert_eq!(uploads, [vec![20, 40, 40], vec![100]]);

    org.clear_log();
    let report = org.upsert("api=bulk1 max_bytes_per_batch=300", keyed(100, &[])).await.unwrap();
    let sizes: Vec<_> = org
        .requests()
        .iter()
        .filter(|r| r.route == Route::BatchAdd)
        .map(|r| r.body.len())
        .collect();
    assert!(sizes.iter().all(|size| *size <= 300) && sizes.len() == 6, "{sizes:?}");
    assert_eq!(report.written, 100);
}

#[tokio::test]
async fn a_bulk2_job_is_filled_to_its_upload_limit_and_no_further() {
    let org = Org::start();
    org.configure(|switches| (switches.discard_ingest, switches.gzip) = (true, false));
    let long = "x".repeat(125_000);
    let part = |from: usize| {
        let keys = text((from..from + 81).map(|row| format!("K{row}")));
        batch([("Key__c", keys), ("Name", text([&long; 81]))])
    };
    let sink = org.sink(ITEM, "").upsert("Key__c");
    let report = sink.write_batches((0..10).map(|index| part(index * 81))).await.unwrap();
    let mut uploads: Vec<_> = org.write_jobs().into_iter().flat_map(|job| job.uploads).collect();
    uploads.sort();
    assert_eq!((report.written, uploads), (810, vec![11, 799]));
}

#[tokio::test]
async fn serial_writes_have_one_request_under_way() {
    for api in ["rest", "bulk1"] {
        let org = Org::start();
        let options = format!("api={api} concurrency=serial max_records_per_batch=200");
        assert_eq!(org.upsert(&options, keyed(700, &[])).await.unwrap().written, 700);
        assert_eq!(org.peak_in_flight(), 1);
    }
}

#[tokio::test]
async fn an_empty_input_costs_no_write_call() {
    let org = Org::start();
    for api in APIS {
        assert_eq!(org.upsert(&format!("api={api}"), keyed(0, &[])).await.unwrap().rows, 0);
    }
    assert_eq!(org.sink(ITEM, "operation=insert").write_batches([]).await.unwrap().rows, 0);
    assert_eq!(org.api_calls(), 1);
}
