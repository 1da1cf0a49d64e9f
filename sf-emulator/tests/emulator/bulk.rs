use reqwest::Method;
use sf_emulator::{Generated, json};

use crate::{Api, answer, refusal, text};

/// A page's CSV and its locator.
async fn page(api: &Api, path: &str) -> (String, String) {
    let reply = api.request(Method::GET, path).send().await.unwrap();
    let locator = reply.headers()["sforce-locator"].to_str().unwrap().to_owned();
    (reply.text().await.unwrap(), locator)
}

#[tokio::test]
async fn every_cell_is_quoted_and_results_are_a_snapshot() {
    let api = Api::start();
    let job = api
        .job(
            "SELECT LongText__c, Currency__c, DateTime__c, Account__r.Active__c \
             FROM AllTypes__c LIMIT 2",
        )
        .await;
    api.emulator
        .edit(|org| org.update_where("AllTypes__c", "Id != null", json!({ "Currency__c": 1 })))
        .unwrap();
    let csv = r#""LongText__c","Currency__c","DateTime__c","Account__r.Active__c"
"first
second, with ""quotes""","950.5","2024-03-09T17:05:00.000Z","true"
"","","",""
"#;
    assert_eq!(page(&api, &format!("{job}/results")).await, (csv.to_owned(), "null".to_owned()));
}

#[tokio::test]
async fn listed_chunks_and_locators_give_the_same_pages_with_or_without_the_cache() {
    let api = Api::start();
    let mut reads = Vec::new();
    for cached in [false, true, true] {
        api.emulator.configure(|org| (org.bulk_chunk_rows, org.cache_pages) = (Some(15), cached));
        let job = api.job("SELECT Id, Notes__c FROM Mixed__c").await;
        let (mut next, mut pages) = (Some(format!("{job}/resultPages")), Vec::new());
        while let Some(path) = next {
            let (_, list) = api.get(&path).await;
            for chunk in list["resultChunks"].as_array().unwrap() {
                let link = &text(&chunk["resultLink"])[1..];
                assert!(
                    pages.last().is_none_or(|(_, locator)| link.ends_with(String::as_str(locator)))
                );
                pages.push(page(&api, link).await);
            }
            next = list["nextRecordsUrl"].as_str().map(str::to_owned);
        }
        reads.push(pages);
    }
    assert_eq!(reads[0].len(), 7);
    assert!(reads[0] == reads[1] && reads[1] == reads[2]);
}

#[tokio::test]
async fn bulk_refuses_what_csv_cannot_hold() {
    let api = Api::start();
    let refused = [
        ("BillingAddress FROM Account", "API_ERROR"),
        ("Body FROM Attachment", "API_ERROR"),
        ("(SELECT Id FROM Contacts) FROM Account", "API_ERROR"),
        ("COUNT(Id) FROM Account", "API_ERROR"),
        ("Id FROM Account OFFSET 1", "API_ERROR"),
        ("Id FROM ContentDocumentLink", "API_ERROR"),
        ("Id FROM CaseStatus", "INVALIDENTITY"),
    ];
    for (soql, code) in refused {
        let reply = api
            .post("jobs/query", json!({ "operation": "query", "query": format!("SELECT {soql}") }))
            .await;
        assert_eq!(refusal(&reply), (400, code), "{soql}");
    }
}

#[tokio::test]
async fn a_finished_job_keeps_its_version_and_can_be_deleted_but_not_aborted() {
    let api = Api::start();
    let job = api.job("SELECT Id FROM User").await;
    assert_eq!(api.get(&format!("/services/data/v60.0/{job}/results")).await.0, 409);
    let abort = api.request(Method::PATCH, &job).json(&json!({ "state": "Aborted" }));
    assert_eq!(refusal(&answer(abort).await), (400, "INVALIDJOBSTATE"));
    assert_eq!(answer(api.request(Method::DELETE, &job)).await.0, 204);
    assert_eq!(refusal(&api.get(&job).await), (404, "NOT_FOUND"));
}

#[tokio::test]
async fn the_benchmark_object_has_30_columns_of_about_485_bytes_a_fifth_of_them_null() {
    let api = Api::start();
    api.emulator.generate("Mixed__c", Generated::rows(3000)).unwrap();
    let org = api.emulator.org();
    let fields: Vec<_> =
        org.object("Mixed__c").unwrap().fields.iter().map(|field| field.name.as_str()).collect();
    let job = api.job(&format!("SELECT {} FROM Mixed__c", fields.join(","))).await;
    let (csv, _) = page(&api, &format!("{job}/results")).await;
    let records = csv::Reader::from_reader(csv.as_bytes()).into_records();
    let nulls: usize =
        records.map(|record| record.unwrap().iter().filter(|cell| cell.is_empty()).count()).sum();
    let (bytes, null_percent) = (csv.len() / 3000, nulls / 900);
    assert!(
        fields.len() == 30 && (475..495).contains(&bytes) && (18..22).contains(&null_percent),
        "{bytes} bytes, {null_percent}% null"
    );
}
