use reqwest::Method;
use sf_emulator::{Fault, Route, Rule, json};

use crate::{Api, each, refusal, text};

#[tokio::test]
async fn a_cursor_keeps_its_total_and_skips_rows_that_are_deleted_meanwhile() {
    let api = Api::start();
    api.emulator.inject(Rule::new(Fault::DeleteRows(10)));
    let (_, mut page) = api.query("SELECT Id FROM Reading__c").await;
    let mut sizes = Vec::new();
    loop {
        sizes
            .push((page["records"].as_array().unwrap().len(), page["totalSize"].as_u64().unwrap()));
        let Some(next) = page["nextRecordsUrl"].as_str() else { break };
        page = api.get(next).await.1;
    }
    assert_eq!(sizes, [(2000, 5300), (1990, 5300), (1300, 5300)]);
    assert_eq!((api.emulator.rows_moved(), api.emulator.count(Route::QueryMore)), (5290, 2));
}

#[tokio::test]
async fn computed_offsets_work_unless_they_are_switched_off() {
    let api = Api::start();
    let (_, page) = api.query("SELECT Sequence__c FROM Reading__c").await;
    let at = |offset| text(&page["nextRecordsUrl"]).replace("-2000", offset);
    assert_eq!(api.get(&at("-5299")).await.1["records"][0]["Sequence__c"], 5299);
    assert_eq!(refusal(&api.get(&at("-5301")).await), (400, "INVALID_QUERY_LOCATOR"));
    api.emulator.configure(|org| org.computed_offsets = false);
    assert_eq!(refusal(&api.get(&at("-5299")).await), (400, "INVALID_QUERY_LOCATOR"));
}

#[tokio::test]
async fn a_long_child_list_has_a_cursor_of_its_own() {
    let api = Api::start();
    api.emulator.configure(|org| org.child_page_size = 1);
    let (_, page) = api.query("SELECT (SELECT LastName FROM Contacts) FROM Account LIMIT 1").await;
    let (_, rest) = api.get(text(&page["records"][0]["Contacts"]["nextRecordsUrl"])).await;
    assert_eq!(
        (each(rest["records"].as_array().unwrap(), "LastName"), &rest["done"]),
        (vec!["Turing".into()], &json!(true))
    );
}

#[tokio::test]
async fn a_query_too_long_for_a_url_fits_in_a_composite_request_for_one_call() {
    let api = Api::start();
    let url = format!("/services/data/v66.0/query?q=SELECT+Id+FROM+User{}", "+".repeat(17_000));
    assert_eq!(api.get(&url).await.0, 414);
    let part = |id| json!({ "method": "GET", "url": url, "referenceId": id });
    let (_, reply) =
        api.post("composite", json!({ "compositeRequest": [part("a"), part("b")] })).await;
    assert_eq!(reply["compositeResponse"][1]["body"]["totalSize"], 3);
    assert_eq!(api.emulator.api_usage(), 1);
}

#[tokio::test]
async fn replies_tell_the_usage_until_the_daily_limit_refuses_them() {
    let api = Api::start();
    api.emulator.configure(|org| org.daily_api_limit = 1);
    let reply = api.request(Method::GET, "limits").send().await.unwrap();
    assert_eq!(reply.headers()["sforce-limit-info"], "api-usage=1/1");
    assert_eq!(refusal(&api.get("limits").await), (403, "REQUEST_LIMIT_EXCEEDED"));
    assert_eq!(api.get("/services/data/").await.1[35]["label"], "Spring '26");
}

#[tokio::test]
async fn a_file_field_is_a_path_to_the_bytes() {
    let api = Api::start();
    let (_, page) = api.query("SELECT Body FROM Attachment WHERE Name = 'bytes.bin'").await;
    let file = api.request(Method::GET, text(&page["records"][0]["Body"])).send().await.unwrap();
    assert_eq!(file.bytes().await.unwrap(), &b"\x00\xff\xfe\x80\n\""[..]);
}

#[tokio::test]
async fn faults_break_the_connection_or_only_the_content() {
    let api = Api::start();
    let fetch = async |fault| {
        api.emulator.inject(Rule::new(fault));
        api.request(Method::GET, "limits").send().await?.text().await
    };
    let whole = fetch(Fault::Stall(1)).await.unwrap();
    assert_eq!(fetch(Fault::Truncate(0.5)).await.unwrap().len(), whole.len() / 2);
    for fault in [Fault::Reset, Fault::LoseReply, Fault::Cut(0.5), Fault::TruncateGzip(0.5)] {
        assert!(fetch(fault.clone()).await.is_err(), "{fault:?}");
    }
}

#[tokio::test]
async fn a_report_is_cut_at_2000_rows_and_takes_posted_filters() {
    let api = Api::start();
    let id = each(
        &api.emulator.query("SELECT Id FROM Report WHERE Name = 'All Readings'").unwrap(),
        "Id",
    )
    .concat();
    let path = format!("analytics/reports/{id}?includeDetails=true");
    let filter =
        json!({ "column": "Reading__c.Sequence__c", "operator": "lessThan", "value": "10" });
    let narrowed =
        api.post(&path, json!({ "reportMetadata": { "reportFilters": [filter] } })).await;
    for ((_, run), rows, count) in [(api.get(&path).await, 2000, 5300), (narrowed, 10, 10)] {
        let facts = &run["factMap"]["T!T"];
        assert_eq!(
            (facts["rows"].as_array().unwrap().len(), &facts["aggregates"][0]["value"]),
            (rows, &json!(count))
        );
        assert_eq!(run["allData"], rows == count);
    }
}
