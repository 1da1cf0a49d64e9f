//! Replies recorded from real orgs.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use sf_auth::{ClientCredentials, ExposeSecret};
use sf_transport::{ApiError, Client, ClientOptions, JobState, QueryApi};

use crate::scripted::{Scripted, answer};

fn recorded(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/{name}", std::env::var("SF_RECORDED_DIR").unwrap())).unwrap()
}

async fn serving(names: &[&str]) -> Scripted {
    Scripted::start(names.iter().map(|name| answer(200, recorded(name)))).await
}

async fn login(status: u16, name: &str) -> sf_transport::Result<Arc<sf_auth::Session>> {
    let server = Scripted::start([answer(status, recorded(name))]).await;
    let source = ClientCredentials::new(server.url.parse().unwrap(), "id", "secret");
    let outcome = Client::new(Arc::new(source), ClientOptions::default()).unwrap().login().await;
    assert_eq!(server.requests().len(), 1);
    outcome
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn a_token_reply_names_the_instance_and_the_org() {
    let session = login(200, "oauth/token.json").await.unwrap();
    assert_eq!(session.instance_url().as_str(), "https://instance.example.com/");
    assert_eq!(session.org_id(), Some("00D000000000001EAA"));
    assert_eq!(session.access_token().expose_secret(), "REDACTED");
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn refused_logins_give_salesforces_reason_and_are_not_repeated() {
    for (name, reason) in [
        ("expired-refresh-token", "invalid_grant: expired access/refresh token"),
        ("not-approved", "hasn't approved this consumer"),
        ("bad-password", "authentication failure"),
        ("wrong-domain", "set login_url to the org's My Domain"),
    ] {
        let error = login(400, &format!("oauth/error-{name}.json")).await.unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
#[ignore = "needs SF_RECORDED_DIR"]
fn errors_give_their_code_and_explanation_without_the_query() {
    for (name, code, start) in [
        ("errors/entity-is-deleted.json", "ENTITY_IS_DELETED", "entity is deleted"),
        (
            "errors/invalid-field-in-query.json",
            "INVALID_FIELD",
            "No such column 'Bacon__c' on entity 'Account'.",
        ),
        ("errors/invalid-field-in-write.json", "INVALID_FIELD", "No such column 'FavoritePet__c'"),
        ("errors/invalid-session.json", "INVALID_SESSION_ID", "Session expired"),
        ("errors/invalid-type.json", "INVALID_TYPE", "sObject type 'Xyzzy' is not supported."),
        ("errors/malformed-query.json", "MALFORMED_QUERY", "unexpected token: SELEKT"),
        ("errors/not-found.json", "NOT_FOUND", "The requested resource"),
        (
            "errors/required-field-missing.json",
            "REQUIRED_FIELD_MISSING",
            "Required fields are missing",
        ),
        (
            "errors/restricted-picklist.json",
            "INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST",
            "Rating: bad value",
        ),
        ("bulk1/error-invalid-session.xml", "InvalidSessionId", "Invalid session id"),
    ] {
        let error = ApiError::parse("/", 400, &recorded(name), None);
        assert_eq!(error.code.as_deref(), Some(code));
        assert!(error.message.starts_with(start), "{error}");
    }
    let too_long = ApiError::parse("/", 414, &recorded("errors/uri-too-long.html"), None);
    assert_eq!((too_long.code, too_long.message.as_str()), (None, "URI Too Long"));
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn limits_and_counts_have_their_figures() {
    let names = [
        "limits/limits.json",
        "limits/record-count.json",
        "limits/record-count-unknown-object.json",
        "query/count.json",
    ];
    let server = serving(&names).await;
    let client = server.client();
    let daily = client.limits().await.unwrap()["DailyApiRequests"];
    assert_eq!((daily.max, daily.remaining), (15_000, 14_998));
    assert_eq!(client.record_count("account").await.unwrap(), Some(1));
    assert_eq!(client.record_count("Nothing").await.unwrap(), None);
    let expected: serde_json::Value =
        serde_json::from_slice(&recorded("query/count.json")).unwrap();
    assert_eq!(client.count("q", QueryApi::Query).await.unwrap(), expected["totalSize"]);
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn each_part_of_a_composite_reply_fails_on_its_own() {
    let reply = String::from_utf8(recorded("query/count-in-composite.json")).unwrap();
    let server = Scripted::start([answer(
        200,
        reply.replace("refAccount", "part0").replace("refXYZZY", "part1"),
    )])
    .await;
    let pages = server.client().query_many(&["a", "b"], QueryApi::Query).await.unwrap();
    let first: serde_json::Value = serde_json::from_slice(pages[0].as_ref().unwrap()).unwrap();
    assert_eq!(first["totalSize"], 17);
    assert_eq!(pages[1].as_ref().unwrap_err().code(), Some("INVALID_TYPE"));
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn a_job_is_read_under_the_version_that_made_it() {
    let names = [
        "limits/limits.json",
        "bulk2-query/job-created.json",
        "bulk2-query/job-complete.json",
        "bulk2-query/results-page-1.csv",
    ];
    let server = serving(&names).await;
    let client = server.client();
    let mut job = client.create_query_job("q", QueryApi::Query).await.unwrap();
    assert_eq!(job.info().state, JobState::UploadComplete);
    let info = job.wait().await.unwrap();
    assert_eq!(
        (info.number_records_processed, info.object.as_deref()),
        (Some(13), Some("Account"))
    );
    client.open_results(&job.first_page()).await.unwrap();
    assert_eq!(server.targets()[3], "/services/data/v53.0/jobs/query/7507Q000009f8jvQAA/results");
}

#[tokio::test]
#[ignore = "needs SF_RECORDED_DIR"]
async fn deletions_have_their_times() {
    let time = |text: &str| text.parse::<DateTime<Utc>>().unwrap();
    let server = serving(&["replication/get-deleted.json"]).await;
    let log = server
        .client()
        .deleted("A__c", time("2013-05-05T00:00:00Z"), time("2013-05-10T00:00:00Z"))
        .await
        .unwrap();
    assert_eq!(log.deleted_records[0].id, "a00D0000008pQRAIA2");
    assert_eq!(log.deleted_records[0].deleted_date, time("2013-05-07T22:07:19Z"));
    assert_eq!(log.earliest_date_available, Some(time("2013-05-03T15:57:00Z")));
    assert_eq!(log.latest_date_covered, Some(time("2013-05-08T21:20:00Z")));
}
