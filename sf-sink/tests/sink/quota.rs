//! Writes obey the governor.

use sf_emulator::Route;
use sf_sink::Api;

use crate::support::*;

#[tokio::test]
async fn a_staged_write_that_would_eat_the_reserve_does_not_start() {
    let org = Org::start();
    org.set_api_usage(899_990);
    let rows = keyed(4000, &[]);
    let mut staged =
        org.sink(ITEM, "api=rest").upsert("Key__c").stage(rows.schema()).await.unwrap();
    staged.push(rows).unwrap();
    let error = staged.send().await.unwrap_err();
    assert!(error.to_string().contains("reserve"), "{error}");
    assert_eq!(org.count(Route::Save), 0);
}

#[tokio::test]
async fn a_streamed_write_stops_at_the_reserve() {
    let bulk1 = "concurrency=serial max_records_per_batch=5";
    // The polls and results of a batch that is under way are not held back.
    for (options, rows, most) in [("api=rest", 6000, 900_000), (bulk1, 200, 900_003)] {
        let org = Org::start();
        org.set_api_usage(if options == bulk1 { 899_950 } else { 899_985 });
        let error = org.upsert(options, keyed(rows, &[])).await.unwrap_err();
        assert!(error.to_string().contains("reserve"), "{error}");
        assert!(org.api_usage() <= most);
        org.assert_agrees_with(error.report().unwrap()).await;
    }
}

#[tokio::test]
async fn no_batch_is_sent_beyond_the_daily_limit() {
    for (options, rows, written) in
        [("api=bulk1 max_records_per_batch=10 concurrency=serial", 30, 10), ("api=bulk", 10_001, 0)]
    {
        let org = Org::start();
        org.configure(|switches| switches.daily_bulk_batches = 1);
        let error = org.upsert(options, keyed(rows, &[])).await.unwrap_err();
        assert!(error.to_string().contains("DailyBulkApiBatches"), "{error}");
        assert_eq!(totals(error.report().unwrap()), [written, 0, rows as u64 - written, 0]);
    }
}

#[tokio::test]
async fn auto_takes_rest_when_the_batches_are_used_up() {
    let org = Org::start();
    org.configure(|switches| switches.daily_bulk_batches = 0);
    let report = org.upsert("", keyed(2100, &[])).await.unwrap();
    assert_eq!((report.api, report.written, org.write_jobs().len()), (Api::Rest, 2100, 0));
}

#[tokio::test]
async fn rows_that_salesforce_lists_nowhere_are_unknown() {
    let org = Org::start();
    org.configure(|switches| (switches.daily_bulk_batches, switches.limits_allowed) = (0, false));
    let error = org.upsert("api=bulk", keyed(3, &[])).await.unwrap_err();
    assert_eq!(totals(error.report().unwrap()), [0, 0, 0, 3]);
}
