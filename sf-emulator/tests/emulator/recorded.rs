//! The emulator's replies have the members, of the same JSON types, that real orgs sent.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use sf_emulator::json;

use crate::{Api, answer, each};

/// Members whose keys are data, so that only their values have a shape.
const MAPS: [&str; 5] =
    ["factMap", "detailColumnInfo", "groupingColumnInfo", "aggregateColumnInfo", "urls"];

/// Every path in a document, and every path with the type of its value unless that is null.
fn shape(json: &Json, path: &str, found: &mut BTreeSet<String>) {
    let kind = match json {
        Json::Null => "",
        Json::Bool(_) => ": boolean",
        Json::Number(_) => ": number",
        Json::String(_) => ": string",
        Json::Array(items) => {
            items.iter().for_each(|item| shape(item, &format!("{path}[]"), found));
            ": array"
        }
        Json::Object(members) => {
            let is_map = MAPS.iter().any(|map| path.ends_with(map));
            members.iter().for_each(|(key, value)| {
                shape(value, &format!("{path}.{}", if is_map { "*" } else { key }), found)
            });
            ": object"
        }
    };
    found.extend([path.to_owned(), format!("{path}{kind}")]);
}

fn recorded(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/{name}", std::env::var("SF_RECORDED_DIR").unwrap())).unwrap()
}

/// Checks that the replies together have all that a recording has, but for the `excused` members.
#[track_caller]
fn assert_like(name: &str, replies: &[Json], excused: &[&str]) {
    let (mut real, mut ours) = Default::default();
    shape(&serde_json::from_slice(&recorded(name)).unwrap(), "", &mut real);
    replies.iter().for_each(|reply| shape(reply, "", &mut ours));
    let missing: Vec<_> = real
        .difference(&ours)
        .filter(|path| !excused.iter().any(|part| path.contains(part)))
        .collect();
    assert!(missing.is_empty(), "{name} also has {missing:#?}");
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn describes_have_the_recorded_shape() {
    let api = Api::start();
    assert_like("describe-global/scratch-org.json", &[api.get("sobjects").await.1], &[]);
    let mut describes = Vec::new();
    for object in ["Account", "Task", "AllTypes__c"] {
        describes.push(api.get(&format!("sobjects/{object}/describe")).await.1);
    }
    // The emulator has no page layouts, list scopes, dependent picklists or help texts.
    let excused = [
        "Scopes[]",
        "Overrides[]",
        "LayoutInfos[]",
        "validFor:",
        "defaultValue: string",
        "controllerName:",
        "inlineHelpText:",
    ];
    assert_like("describe/lead.json", &describes, &excused);
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn query_pages_and_errors_have_the_recorded_shape() {
    let api = Api::start();
    api.emulator.configure(|org| org.page_size = 11);
    let cases = [
        ("query/account-names.json", "SELECT Name FROM Account"),
        ("query/parent.json", "SELECT Name, Owner.Name FROM Account"),
        (
            "query/child-subquery.json",
            "SELECT Account.Name, (SELECT Contact.FirstName, Contact.LastName FROM \
             Account.Contacts) FROM Account",
        ),
        ("query/content-version-blob.json", "SELECT VersionData FROM ContentVersion"),
        ("query/aggregate-count-id.json", "SELECT COUNT(Id) FROM Account"),
        ("query/count.json", "SELECT COUNT() FROM Account"),
        ("query/empty.json", "SELECT Id FROM Account LIMIT 0"),
        ("errors/malformed-query.json", "SELEKT Name FROM Account"),
        ("errors/invalid-field-in-query.json", "SELECT Bacon__c FROM Account LIMIT 2"),
        ("errors/invalid-type.json", "SELECT Xyzzy FROM Xyzzy"),
    ];
    for (name, soql) in cases {
        let (status, reply) = api.query(soql).await;
        assert_eq!(status == 400, name.starts_with("errors"));
        assert_like(name, &[reply], &[]);
    }
    assert_like(
        "query/paged-1.json",
        &[api.query("SELECT Name FROM Account").await.1],
        &["RANDOM"],
    );
    assert_like(
        "query/lead-address.json",
        &[api.query("SELECT Address, City, FirstName FROM Lead").await.1],
        &["nextRecordsUrl", "CleanStatus", "state:", "postalCode:"],
    );
    let typed = "SELECT Id, Subject, TYPEOF Who WHEN Contact THEN LastName, Email WHEN Lead THEN \
        LastName, Company END, TYPEOF What WHEN Account THEN Name, Phone ELSE Id END FROM Task";
    assert_like(
        "query/typeof-null-parent.json",
        &[api.query(typed).await.1],
        &["Duration", "ActivityDateTime", "AccountNumber", "Description"],
    );
    for (name, soql) in [cases[8], cases[9]] {
        assert_eq!(
            api.query(soql).await.1,
            serde_json::from_slice::<Json>(&recorded(name)).unwrap()
        );
    }
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn jobs_limits_logins_and_replication_have_the_recorded_shape() {
    let api = Api::start();
    let soql = "SELECT Name, Type, Industry FROM Account";
    assert_like(
        "bulk2-query/job-created.json",
        &[api.post("jobs/query", json!({ "operation": "query", "query": soql })).await.1],
        &[],
    );
    let job = api.job(soql).await;
    assert_like("bulk2-query/job-complete.json", &[api.get(&job).await.1], &[]);
    let csv = api
        .request(reqwest::Method::GET, &format!("{job}/results"))
        .send()
        .await
        .unwrap()
        .text()
        .await
        .unwrap();
    assert!(
        recorded("bulk2-query/results-page-1.csv")
            .starts_with(csv.split_inclusive('\n').next().unwrap().as_bytes())
    );

    assert_like(
        "limits/record-count.json",
        &[api.get("limits/recordCount?sObjects=Account").await.1],
        &[],
    );
    let part = |url: &str| {
        json!({
            "method": "GET",
            "url": format!("/services/data/v66.0/query?q=select+count()+from+{url}"),
            "referenceId": url,
        })
    };
    assert_like(
        "query/count-in-composite.json",
        &[api
            .post("composite", json!({ "compositeRequest": [part("Account"), part("XYZZY")] }))
            .await
            .1],
        &[],
    );

    let known = api.emulator.credentials();
    for (name, token) in [
        ("oauth/token.json", known.refresh_token.as_str()),
        ("oauth/error-expired-refresh-token.json", "old"),
    ] {
        let form = [
            ("grant_type", "refresh_token"),
            ("client_id", &known.client_id),
            ("refresh_token", token),
        ];
        assert_like(
            name,
            &[answer(api.request(reqwest::Method::POST, "/services/oauth2/token").form(&form))
                .await
                .1],
            &[],
        );
    }

    let ids = [(); 2].map(|()| api.emulator.insert("Lead", json!({})).unwrap());
    api.emulator.delete(&ids[0]).unwrap();
    let [start, end] = [-5, 5]
        .map(|minutes| (api.emulator.now() + chrono::TimeDelta::minutes(minutes)).format("%FT%TZ"));
    for kind in ["deleted", "updated"] {
        assert_like(
            &format!("replication/get-{kind}.json"),
            &[api.get(&format!("sobjects/Lead/{kind}/?start={start}&end={end}")).await.1],
            &[],
        );
    }
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn reports_have_the_recorded_shape() {
    let api = Api::start();
    let mut runs = Vec::new();
    for id in each(
        &api.emulator.query("SELECT Id FROM Report WHERE Name != 'All Readings'").unwrap(),
        "Id",
    ) {
        runs.push(api.get(&format!("analytics/reports/{id}?includeDetails=true")).await.1);
    }
    for format in ["tabular", "summary", "matrix"] {
        // No demo report has two levels of groupings.
        assert_like(&format!("report/{format}.json"), &runs, &["groupings[].groupings[]"]);
    }
}
