//! Which failures are tried again, for reads and for each kind of write.

use sf_transport::{Call, ClientOptions, Error, Method, QueryApi, Replay};

use crate::scripted::{Answer, EMPTY_PAGE, Scripted, answer, hang_up, refusal};

fn write(replay: Replay) -> Call {
    Call::new(Method::POST, "/services/data/v66.0/composite/sobjects", replay)
        .body("application/json", "{}")
}

fn too_many_at_once() -> Answer {
    refusal(403, "REQUEST_LIMIT_EXCEEDED", "ConcurrentPerOrgLongTxn Limit exceeded.")
}

#[tokio::test]
async fn each_failure_of_a_read_gets_the_tries_that_it_deserves() {
    let table = [
        (hang_up(), 10),
        (answer(200, "<html>maintenance</html>"), 10),
        (answer(406, ""), 10),
        (answer(429, ""), 10),
        (answer(500, "<html>oops</html>"), 10),
        (answer(502, ""), 10),
        (refusal(503, "SERVER_UNAVAILABLE", "down"), 10),
        (answer(504, ""), 10),
        (too_many_at_once(), 10),
        (refusal(400, "UNABLE_TO_LOCK_ROW", "locked"), 10),
        (answer(420, ""), 3),
        (answer(200, "{}"), 3),
        (refusal(400, "TXN_SECURITY_METERING_ERROR", "slow policy"), 2),
        (refusal(401, "INVALID_SESSION_ID", "Session expired or invalid"), 2),
        (
            refusal(
                401,
                "INVALID_SESSION_ID",
                "This session is not valid for use with the REST API",
            ),
            1,
        ),
        (refusal(403, "REQUEST_LIMIT_EXCEEDED", "TotalRequests Limit exceeded."), 1),
        (refusal(403, "API_DISABLED_FOR_ORG", "no API"), 1),
        (refusal(400, "MALFORMED_QUERY", "bad"), 1),
        (refusal(500, "QUERY_TIMEOUT", "too slow"), 1),
        (refusal(404, "NOT_FOUND", "gone"), 1),
        (answer(410, ""), 1),
    ];
    for (failure, tries) in table {
        let server = Scripted::start([failure]).await;
        let client = server.client();
        let error = client.query("q", QueryApi::Query).await.unwrap_err();
        assert_eq!((server.requests().len(), client.calls()), (tries, tries as u64), "{error}");
    }
}

#[tokio::test]
async fn only_the_daily_limit_is_called_the_daily_limit() {
    for (failure, daily) in [
        (too_many_at_once(), false),
        (refusal(403, "REQUEST_LIMIT_EXCEEDED", "TotalRequests Limit exceeded."), true),
    ] {
        let error = Scripted::start([failure])
            .await
            .client()
            .query("q", QueryApi::Query)
            .await
            .unwrap_err();
        assert_eq!((error.code(), error.is_daily_limit()), (Some("REQUEST_LIMIT_EXCEEDED"), daily));
        assert_eq!(error.to_string().contains("incomplete"), daily, "{error}");
    }
}

#[tokio::test]
async fn a_write_whose_answer_is_lost_is_not_sent_again() {
    for lost in [
        hang_up(),
        answer(500, ""),
        answer(503, ""),
        answer(200, "[{}]").broken_after(1),
        answer(200, "[{"),
    ] {
        let server = Scripted::start([lost, answer(200, "[]")]).await;
        let outcome =
            server.client().send_json::<serde_json::Value>(write(Replay::OnlyIfUnsent)).await;
        assert!(outcome.unwrap_err().is_unknown_outcome());
        assert_eq!(server.requests().len(), 1);
    }
}

#[tokio::test]
async fn a_write_that_was_certainly_turned_away_is_sent_again() {
    for refused in
        [refusal(401, "INVALID_SESSION_ID", "expired"), too_many_at_once(), answer(429, "")]
    {
        let server = Scripted::start([refused, answer(200, "[]")]).await;
        assert!(!server.client().send(write(Replay::OnlyIfUnsent)).await.unwrap().repeated);
        assert_eq!(server.requests().len(), 2);
    }
}

#[tokio::test]
async fn an_idempotent_write_is_repeated_and_says_so() {
    let server = Scripted::start([hang_up(), answer(200, "[]")]).await;
    assert!(server.client().send(write(Replay::Idempotent)).await.unwrap().repeated);
}

#[tokio::test]
async fn a_refusal_after_a_lost_answer_leaves_the_outcome_unknown() {
    let spent = refusal(403, "REQUEST_LIMIT_EXCEEDED", "TotalRequests Limit exceeded.");
    let server = Scripted::start([hang_up(), spent]).await;
    let error = server.client().send(write(Replay::Idempotent)).await.err().unwrap();
    assert!(error.is_unknown_outcome() && error.is_daily_limit(), "{error}");
}

#[tokio::test]
async fn a_read_only_client_sends_no_write() {
    let server = Scripted::start([answer(200, "[]")]).await;
    let outcome =
        server.client_with(ClientOptions::default()).send(write(Replay::Idempotent)).await;
    assert!(matches!(outcome, Err(Error::WritesDisabled)));
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn bulk_1_gets_its_own_header_and_its_expired_session_is_renewed() {
    let expired = "<error><exceptionCode>InvalidSessionId</exceptionCode>\
        <exceptionMessage>x</exceptionMessage></error>";
    let invalid = r#"{"exceptionCode":"InvalidJob","exceptionMessage":"Invalid job id"}"#;
    let server = Scripted::start([answer(400, expired), answer(400, invalid)]).await;
    let client = server.client();
    let error = client.send(Call::get(client.api_version().bulk1("job/1"))).await.err().unwrap();
    assert_eq!(error.code(), Some("InvalidJob"));
    let request = &server.requests()[1];
    assert!(request.starts_with("GET /services/async/66.0/job/1 "));
    assert!(request.contains("x-sfdc-session: 00D") && !request.contains("authorization"));
}

#[tokio::test]
async fn a_refusal_is_asked_for_again_only_if_its_code_was_cut_off() {
    let bodies = [
        ("application/json;charset=UTF-8", r#"[{"errorCode":"NO","message":"x"}]"#),
        ("application/xml", "<error><exceptionCode>NO</exceptionCode></error>"),
    ];
    for (content_type, whole) in bodies {
        for kept in 0..whole.len() {
            let refusals = [&whole[..kept], whole]
                .map(|body| answer(403, body).header("Content-Type", content_type));
            let server = Scripted::start(refusals).await;
            let error = server.client().query("q", QueryApi::Query).await.unwrap_err();
            assert_eq!((error.code(), server.requests().len()), (Some("NO"), 2), "cut at {kept}");
        }
    }
}

#[tokio::test]
async fn a_query_refused_for_its_length_goes_through_composite_whose_parts_are_retried() {
    let composite = |status: u16, body: &str| {
        let part = format!(r#"{{"body":{body},"httpStatusCode":{status},"referenceId":"part0"}}"#);
        answer(200, format!(r#"{{"compositeResponse":[{part}]}}"#))
    };
    let unavailable = r#"[{"errorCode":"SERVER_UNAVAILABLE","message":"down"}]"#;
    let server =
        Scripted::start([answer(431, ""), composite(503, unavailable), composite(200, EMPTY_PAGE)])
            .await;
    assert_eq!(server.client().query("q", QueryApi::QueryAll).await.unwrap(), EMPTY_PAGE);
    assert!(server.requests()[2].contains(r#""url":"/services/data/v66.0/queryAll?q=q""#));
}

#[tokio::test]
async fn pages_that_go_round_in_a_circle_end_in_an_error() {
    use futures::TryStreamExt;
    let page = r#"{"totalSize":9,"done":false,
        "nextRecordsUrl":"/services/data/v66.0/query/a-1","records":[{}]}"#;
    let server = Scripted::start([answer(200, page)]).await;
    let records = server.client().query_records::<serde_json::Value>("q", QueryApi::Query);
    assert!(records.try_concat().await.unwrap_err().to_string().contains("repeats a page cursor"));
}
