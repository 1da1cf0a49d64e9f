//! Queries, describes, files and deletions.

use chrono::TimeDelta;
use futures::TryStreamExt;
use serde_json::{Value, json};
use sf_emulator::{Emulator, Route};
use sf_transport::{Described, Error, MAX_SOQL_CHARS, QueryApi};

use crate::{READING_ROWS, READINGS, connect, read_all};

#[tokio::test]
async fn pages_are_followed_to_the_end_and_counted_as_the_org_counts_them() {
    let emulator = Emulator::start().unwrap();
    let client = connect(&emulator);
    assert_eq!(read_all(&client, READINGS).await.unwrap().len(), READING_ROWS);
    assert_eq!((client.calls(), client.api_usage().unwrap().used), (3, emulator.api_usage()));
}

#[tokio::test]
async fn query_all_adds_deleted_rows() {
    let emulator = Emulator::start().unwrap();
    let client = connect(&emulator);
    let count = async |api| client.count("SELECT COUNT() FROM Account", api).await.unwrap();
    assert_eq!((count(QueryApi::Query).await, count(QueryApi::QueryAll).await), (12, 13));
}

#[tokio::test]
async fn a_query_too_long_for_a_url_costs_one_call_and_pages_on() {
    let emulator = Emulator::start().unwrap();
    let client = connect(&emulator);
    let long = format!("{READINGS} WHERE Name NOT IN ('{0}a', '{0}b', '{0}c')", "é".repeat(3000));
    assert_eq!(read_all(&client, &long).await.unwrap().len(), READING_ROWS);
    assert_eq!((emulator.count(Route::Composite), client.calls()), (1, 3));
    let too_long = client.query(&" ".repeat(MAX_SOQL_CHARS + 1), QueryApi::Query).await;
    assert!(matches!(too_long, Err(Error::Invalid(_))));
}

#[tokio::test]
async fn five_queries_share_one_call_and_fail_apart() {
    let emulator = Emulator::start().unwrap();
    let queries =
        ["User", "Nothing", "Lead", "Case", "Account"].map(|name| format!("SELECT Id FROM {name}"));
    let pages = connect(&emulator).query_many(&queries, QueryApi::Query).await.unwrap();
    let size = |page: &bytes::Bytes| {
        serde_json::from_slice::<Value>(page).unwrap()["totalSize"].as_u64().unwrap()
    };
    let sizes: Vec<_> =
        pages.iter().map(|page| page.as_ref().map(size).map_err(Error::code)).collect();
    assert_eq!(sizes, [Ok(3), Err(Some("INVALID_TYPE")), Ok(3), Ok(3), Ok(12)]);
    assert_eq!(emulator.api_calls(), 1);
}

#[tokio::test]
async fn a_describe_is_revalidated_by_its_date() {
    let emulator = Emulator::start().unwrap();
    let client = connect(&emulator);
    let Described::Fresh { as_of, .. } = client.describe::<Value>("User", None).await.unwrap()
    else {
        panic!()
    };
    assert!(matches!(
        client.describe::<Value>("User", as_of.as_deref()).await.unwrap(),
        Described::Unchanged
    ));
}

#[tokio::test]
async fn a_file_is_downloaded_by_the_link_that_a_query_gives() {
    let emulator = Emulator::start().unwrap();
    let client = connect(&emulator);
    let rows =
        read_all(&client, "SELECT Body FROM Attachment WHERE Name = 'hello.txt'").await.unwrap();
    let file = client.download(rows[0]["Body"].as_str().unwrap()).await.unwrap();
    assert_eq!(file.map_ok(Vec::from).try_concat().await.unwrap(), b"Hello, world!");
}

#[tokio::test]
async fn a_window_with_too_many_deletions_is_split_and_a_running_transaction_holds_it_back() {
    let emulator = Emulator::start().unwrap();
    emulator.configure(|switches| switches.replication_id_limit = 2);
    let start = "2031-01-01T00:00:00Z".parse().unwrap();
    let (mut deleted, mut running) = (Vec::new(), None);
    for step in 0..9 {
        emulator.set_time(start + TimeDelta::minutes(10 * step));
        running = running.or((step == 2).then(|| emulator.begin()));
        deleted.push(emulator.insert("Account", json!({"Name": "x"})).unwrap());
        emulator.delete(&deleted[step as usize]).unwrap();
    }
    let log = connect(&emulator).deleted("Account", start, emulator.now()).await.unwrap();
    assert_eq!(log.deleted_records.into_iter().map(|row| row.id).collect::<Vec<_>>(), deleted);
    assert_eq!(log.latest_date_covered, Some(start + TimeDelta::minutes(20)));
}
