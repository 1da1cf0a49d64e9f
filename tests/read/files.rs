//! The contents of base64 fields.

use futures::TryStreamExt;
use salesforce_arrow::scan::MAX_FILE_BYTES;
use salesforce_arrow::{Order, Transport, col};
use sf_emulator::{Emulator, Field, Kind, Object, Route, json};

use crate::support::{THING, connect, failure, read, run};

/// Files `a` to `d`: two bytes each, but `c` has none.
fn files() -> Emulator {
    let emulator = Emulator::start().unwrap();
    emulator.define(Object::new(THING).field(Field::new("Body__c", Kind::Base64))).unwrap();
    for (name, body) in [("a", Some("AAE=")), ("b", Some("/v8=")), ("c", None), ("d", Some("AgM="))]
    {
        emulator.insert(THING, json!({"Name": name, "Body__c": body})).unwrap();
    }
    emulator
}

#[tokio::test]
async fn files_are_read_only_when_named() {
    let emulator = files();
    let org = connect(&emulator, &[]);
    assert!(org.scan(THING).plan().await.unwrap().schema().index_of("Body__c").is_err());
    for inline in [false, true] {
        emulator.configure(|switches| {
            (switches.inline_blobs, switches.one_blob_per_page) = (inline, true)
        });
        let expected = ["0001|a", "feff|b", "NULL|c", "0203|d"];
        assert_eq!(read(org.scan(THING).columns(["body__c", "Name"])).await.rows, expected);
        let raw = org.soql("SELECT Body__c, Name FROM Thing__c ORDER BY Name").await.unwrap();
        assert_eq!(run(raw).await.unwrap().rows, expected);
    }
    let over_bulk = org.scan(THING).columns(["Body__c"]).transport(Transport::Bulk);
    assert!(failure(over_bulk).await.contains("base64 field Body__c"));
}

#[tokio::test]
async fn only_rows_that_pass_the_filter_and_the_limit_are_downloaded() {
    let emulator = files();
    let scan = connect(&emulator, &[]).scan(THING).columns(["Body__c"]);
    let scan = scan.filter(col("Name").lt("c")).order_by(Order::desc("Name")).limit(1);
    assert_eq!(read(scan.clone()).await.rows, ["feff"]);
    assert_eq!(read(scan.as_hints()).await.rows, ["feff"]);
    assert_eq!(emulator.count(Route::Blob), 2);
}

#[tokio::test]
async fn a_large_file_is_refused_as_a_cell_and_offered_as_a_stream() {
    let emulator = files();
    let triples = MAX_FILE_BYTES / 3 + 1;
    let id = emulator.insert(THING, json!({"Body__c": "AAAA".repeat(triples)})).unwrap();
    let org = connect(&emulator, &[]);
    let error = failure(org.scan(THING).columns(["Body__c"])).await;
    assert!(error.contains(&id) && error.contains("open_file"), "{error}");

    let file = org.open_file("thing__c", &id, "body__c").await.unwrap();
    assert_eq!(
        file.try_fold(0, async |sum, bytes| Ok(sum + bytes.len())).await.unwrap(),
        triples * 3
    );
}
