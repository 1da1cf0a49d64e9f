//! Logins, renewals, TLS and the limit on requests in flight.

use futures::future::try_join_all;
use sf_emulator::{Emulator, Fault, Route, Rule};
use sf_transport::{ClientOptions, Error};

use crate::{READINGS, connect, connect_with, count_users, read_all};

#[tokio::test]
async fn many_requests_with_an_expired_token_cause_one_login() {
    let emulator = Emulator::start().unwrap();
    emulator.configure(|it| (it.rotate_refresh_tokens, it.refresh_ends_sessions) = (true, true));
    let client = connect(&emulator);
    client.login().await.unwrap();
    emulator.expire_sessions();
    assert_eq!(try_join_all((0..30).map(|_| count_users(&client))).await.unwrap(), [3; 30]);
    assert_eq!(emulator.count(Route::Token), 2);
}

#[tokio::test]
async fn a_cursor_that_died_with_its_session_is_told_apart_after_one_renewal() {
    let emulator = Emulator::start().unwrap();
    emulator.inject(Rule::new(Fault::ExpireSessionAndCursors).on(Route::QueryMore));
    let error = read_all(&connect(&emulator), READINGS).await.unwrap_err();
    assert!(error.is_dead_cursor(), "{error}");
    assert_eq!((emulator.count(Route::Token), emulator.count(Route::QueryMore)), (2, 2));
}

#[tokio::test]
async fn a_revoked_token_fails_without_a_loop_of_logins() {
    let emulator = Emulator::start().unwrap();
    let client = connect(&emulator);
    client.login().await.unwrap();
    emulator.revoke_tokens();
    let error = count_users(&client).await.unwrap_err();
    assert!(
        matches!(error, Error::Auth(_)) && error.to_string().contains("authorise the app again"),
        "{error}"
    );
    assert_eq!(emulator.count(Route::Token), 2);
}

#[tokio::test]
async fn a_login_outlasts_an_outage() {
    let emulator = Emulator::start().unwrap();
    emulator.inject(Rule::new(Fault::Html(503)).on(Route::Token).times(5));
    assert_eq!(count_users(&connect(&emulator)).await.unwrap(), 3);
}

#[tokio::test]
async fn the_limit_on_requests_in_flight_holds_across_clients_of_one_org() {
    for max_in_flight in [3, 10] {
        let emulator = Emulator::start().unwrap();
        emulator.inject(Rule::new(Fault::Stall(20)).on(Route::Query).always());
        let options = ClientOptions { max_in_flight, ..ClientOptions::default() };
        let clients = [(); 3].map(|()| connect_with(&emulator, options.clone()));
        try_join_all(clients.iter().map(|client| client.login())).await.unwrap();
        emulator.clear_log();
        try_join_all(clients.iter().cycle().take(60).map(count_users)).await.unwrap();
        assert!(
            (2..=max_in_flight as usize).contains(&emulator.peak_in_flight()),
            "{}",
            emulator.peak_in_flight()
        );
    }
}

#[tokio::test]
async fn the_servers_clock_is_read_without_an_api_call() {
    let emulator = Emulator::start().unwrap();
    let then: chrono::DateTime<chrono::Utc> = "2031-05-06T07:08:09Z".parse().unwrap();
    emulator.set_time(then);
    let client = connect(&emulator);
    assert!((0..600).contains(&(client.fetch_server_time().await.unwrap() - then).num_seconds()));
    assert_eq!((client.calls(), emulator.api_calls()), (0, 0));
}

#[tokio::test]
async fn an_untrusted_certificate_is_refused_at_once_with_the_remedy() {
    let emulator = Emulator::builder().tls().start().unwrap();
    let error = connect(&emulator).login().await.unwrap_err();
    assert!(
        matches!(error, Error::Auth(_)) && error.to_string().contains("SSL_CERT_FILE"),
        "{error}"
    );
    assert!(emulator.requests().is_empty());
}

/// The variable must be set before the client is made, so the test runs itself as the client.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn ssl_cert_file_admits_a_private_authority() {
    if let (Ok(url), Ok(token)) = (std::env::var("TEST_TLS_URL"), std::env::var("TEST_TLS_TOKEN")) {
        let source = std::sync::Arc::new(sf_auth::AccessToken::new(token, &url).unwrap());
        count_users(&sf_transport::Client::new(source, ClientOptions::default()).unwrap())
            .await
            .unwrap();
        return;
    }
    let emulator = Emulator::builder().tls().start().unwrap();
    let authority = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&authority, emulator.certificate().unwrap()).unwrap();
    let mut client = std::process::Command::new(std::env::current_exe().unwrap());
    client.arg("ssl_cert_file_admits").env("SSL_CERT_FILE", authority.path());
    let output = client
        .env("TEST_TLS_URL", emulator.url())
        .env("TEST_TLS_TOKEN", emulator.access_token())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert_eq!(emulator.count(Route::Query), 1);
}
