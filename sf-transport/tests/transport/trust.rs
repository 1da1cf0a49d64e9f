//! Tokens go to the org alone, text stays in its place, and errors repeat nothing private.

use proptest::prelude::*;
use sf_transport::{ApiError, ClientOptions, Error, QueryApi};

use crate::scripted::{EMPTY_PAGE, JOB_ID, Scripted, TOKEN, answer, refusal};

#[tokio::test]
async fn a_link_to_another_host_gets_no_request() {
    let other = Scripted::start([answer(200, EMPTY_PAGE)]).await;
    let org = Scripted::start([answer(200, EMPTY_PAGE)]).await;
    let (client, host, own) =
        (org.client(), &other.url["http://".len()..], &org.url["http://".len()..]);
    let path = "/services/data/v66.0/query/a-1";
    let links = [
        format!("http://{host}{path}"),
        format!("//{host}{path}"),
        format!("\\\\{host}{path}"),
        format!("/\t/{host}{path}"),
        format!("http://{own}@{host}{path}"),
        format!("@{host}{path}"),
        "/services/data/../../secur/logout.jsp".to_owned(),
    ];
    for link in links {
        assert!(matches!(client.next_page(&link).await, Err(Error::ForeignLink { .. })), "{link}");
        assert!(matches!(client.download(&link).await, Err(Error::ForeignLink { .. })), "{link}");
    }
    assert_eq!((other.requests().len(), org.requests().len()), (0, 0));
    client.next_page(&format!("{}{path}", org.url)).await.unwrap();
}

#[tokio::test]
async fn a_result_link_to_another_host_gets_no_request() {
    let other = Scripted::start([answer(200, "Id\n")]).await;
    let org = Scripted::start([
        answer(200, format!(r#"{{"id":"{JOB_ID}","state":"JobComplete"}}"#)),
        answer(
            200,
            format!(
                r#"{{"resultChunks":[{{"resultLink":"{}/services/data/x"}}],"done":true}}"#,
                other.url
            ),
        ),
    ])
    .await;
    let client = org.client();
    let links = client.query_job(JOB_ID).await.unwrap().result_pages().await.unwrap();
    assert!(matches!(client.open_results(&links[0]).await, Err(Error::ForeignLink { .. })));
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn a_redirect_is_not_followed_by_a_call_or_a_login() {
    let other = Scripted::start([answer(200, EMPTY_PAGE)]).await;
    let org = Scripted::start([
        answer(307, "").header("Location", &format!("{}/services/data/x", other.url))
    ])
    .await;
    assert_eq!(org.client().query("q", QueryApi::Query).await.unwrap_err().status(), Some(307));
    let source = sf_auth::ClientCredentials::new(org.url.parse().unwrap(), "id", "secret");
    let client =
        sf_transport::Client::new(std::sync::Arc::new(source), ClientOptions::default()).unwrap();
    assert!(client.login().await.unwrap_err().to_string().contains("HTTP 307"));
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn names_and_ids_cannot_leave_their_place_in_a_url() {
    let server = Scripted::start([answer(200, "{}")]).await;
    let (client, now) = (server.client(), chrono::Utc::now());
    for name in [
        "",
        "..",
        "../limits",
        "Account/001",
        "A?x=1",
        "A#",
        "A%2F",
        "A B",
        "Ä",
        "750000000000001AA/",
    ] {
        let outcomes = [
            client.describe::<()>(name, None).await.err(),
            client.record_count(name).await.err(),
            client.deleted(name, now, now).await.err(),
            client.query_job(name).await.err(),
            client.run_report::<()>(name).await.err(),
        ];
        assert!(outcomes.iter().all(|error| matches!(error, Some(Error::Invalid(_)))), "{name:?}");
    }
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn any_query_arrives_as_the_one_parameter_that_it_is() {
    let server = Scripted::start([answer(200, EMPTY_PAGE)]).await;
    let (client, mut random) = (server.client(), fastrand::Rng::with_seed(7));
    let alphabet: Vec<char> = "a &=?#%+/\\'\"\r\n\0é😀@{}".chars().collect();
    for round in 0..100 {
        let soql: String = (0..12).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
        client.query(&soql, QueryApi::Query).await.unwrap();
        let url = url::Url::parse(&format!("{}{}", server.url, server.targets()[round])).unwrap();
        assert_eq!(url.query_pairs().collect::<Vec<_>>(), [("q".into(), soql.into())]);
    }
}

#[tokio::test]
async fn errors_repeat_neither_literals_nor_the_token() {
    let soql = "SELECT Id FROM Account WHERE Id = 'marker-literal'";
    let message = format!(
        "\n{soql}\n ^\nERROR at Row:1:Column:30\ninvalid ID field: marker-literal for {TOKEN}"
    );
    let failed = serde_json::json!({
        "id": JOB_ID,
        "state": "Failed",
        "errorMessage": message.replace(TOKEN, ""),
    });
    for failure in [
        refusal(400, "INVALID_QUERY_FILTER_OPERATOR", &message),
        answer(500, message.clone()),
        answer(200, format!("[{message:?}]")),
    ] {
        let client = Scripted::start([failure]).await;
        let error = client.client().query(soql, QueryApi::Query).await.unwrap_err();
        assert!(
            !format!("{error} {error:?} {:?}", client.client()).contains("marker"),
            "{error:?}"
        );
    }
    let server = Scripted::start([answer(200, "{}"), answer(200, failed.to_string())]).await;
    let mut job = server.client().create_query_job(soql, QueryApi::Query).await.unwrap();
    let error = job.wait().await.unwrap_err();
    assert!(error.to_string().contains("invalid ID field") && error.to_string().contains(JOB_ID));
    assert!(!format!("{error:?} {job:?}").contains("marker"), "{error:?}");
}

#[tokio::test]
async fn a_proxy_carries_the_requests_and_its_password_stays_out_of_errors() {
    let org = Scripted::start([answer(500, "")]).await;
    let proxy = Scripted::start([answer(200, EMPTY_PAGE), answer(407, "")]).await;
    let proxy_url = Some(proxy.url.replace("://", "://user:marker-password@").into());
    let client = org.client_with(ClientOptions { proxy_url, ..ClientOptions::default() });
    client.query("q", QueryApi::Query).await.unwrap();
    assert!(
        proxy.targets()[0].starts_with(&org.url)
            && proxy.requests()[0].contains("proxy-authorization: Basic")
    );
    let error = client.query("q", QueryApi::Query).await.unwrap_err();
    assert!(!format!("{error} {error:?} {client:?}").contains("marker"));
    assert!(org.requests().is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_literal_that_salesforce_quotes_is_hidden(noise in "[a-z' \\\\%é.()-]{0,12}") {
        let literal = format!("mark{noise}er");
        let escaped = literal.replace('\\', "\\\\").replace('\'', "\\'");
        let soql = format!("SELECT Id FROM A WHERE B = '{escaped}'");
        let message = format!("bad value: {literal} in {soql}");
        let body = serde_json::json!([{"errorCode": "X", "message": message}]);
        let error = ApiError::parse("/", 400, body.to_string().as_bytes(), Some(&soql));
        prop_assert_eq!(error.message, "bad value: *** in SELECT Id FROM A WHERE B = '***'");
    }
}
