use std::sync::Arc;

use proptest::prelude::*;
use sf_auth::{
    AccessToken, ClientCredentials, Error, Jwt, LoginUrl, MemoryStore, Password, RefreshToken,
    TokenSource, Tokens,
};
use sf_emulator::{Emulator, Fault, Route, Rule};

use crate::{assert_no_secret, login_url, refresh_token, tokens};

fn jwt(emulator: &Emulator, key: &str) -> Result<Jwt, Error> {
    let it = emulator.credentials();
    Jwt::new(login_url(emulator), &it.client_id, &it.username, key.as_bytes())
}

fn password(emulator: &Emulator, password: &str) -> Password {
    let it = emulator.credentials();
    Password::new(login_url(emulator), &it.client_id, &it.username, password)
        .client_secret(it.client_secret.as_str())
        .security_token(it.security_token.as_str())
}

/// The PKCS#1 key inside a PKCS#8 one, which wraps it in 26 bytes.
fn as_pkcs1(pkcs8: &str) -> String {
    use base64::prelude::*;
    let der = BASE64_STANDARD
        .decode(pkcs8.lines().filter(|line| !line.starts_with('-')).collect::<String>())
        .unwrap();
    format!(
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----\n",
        BASE64_STANDARD.encode(&der[26..])
    )
}

#[tokio::test]
async fn every_source_logs_in_and_shows_no_secret() {
    let emulator = Emulator::start().unwrap();
    let (it, key) = (emulator.credentials(), emulator.jwt_private_key().unwrap());
    let sources: [Arc<dyn TokenSource>; 9] = [
        Arc::new(refresh_token(&emulator)),
        Arc::new(refresh_token(&emulator).client_secret(it.client_secret.as_str())),
        Arc::new(
            RefreshToken::from_sfdx_url(&emulator.auth_url())
                .unwrap()
                .store(MemoryStore::default()),
        ),
        Arc::new(jwt(&emulator, &key).unwrap()),
        Arc::new(jwt(&emulator, &as_pkcs1(&key)).unwrap()),
        Arc::new(ClientCredentials::new(
            login_url(&emulator),
            &it.client_id,
            it.client_secret.as_str(),
        )),
        Arc::new(password(&emulator, &it.password)),
        Arc::new(password(&emulator, &format!("{}{}", it.password, it.security_token))),
        Arc::new(AccessToken::new(emulator.access_token(), emulator.url()).unwrap()),
    ];
    for source in sources {
        let tokens =
            Tokens::new(source, reqwest::Client::new()).only_for_org(&it.org_id[..15]).unwrap();
        let session = tokens.current().await.unwrap_or_else(|error| panic!("{tokens:?}: {error}"));
        assert_eq!(session.instance_url().origin().ascii_serialization(), emulator.url());
        assert_no_secret(&emulator, &format!("{tokens:?} {session:?}"));
    }
    assert!(!emulator.requests()[0].body.contains("client_secret"));
}

#[tokio::test]
async fn the_jwt_audience_is_set_apart_from_the_host() {
    let emulator = Emulator::start().unwrap();
    emulator
        .configure(|switches| switches.jwt_audience = Some("https://test.salesforce.com".into()));
    let source = || jwt(&emulator, &emulator.jwt_private_key().unwrap()).unwrap();
    assert!(tokens(source()).current().await.unwrap_err().to_string().contains("jwt_audience"));
    tokens(source().audience("https://test.salesforce.com")).current().await.unwrap();
}

#[test]
fn a_key_that_cannot_sign_is_refused_without_being_shown() {
    let emulator = Emulator::start().unwrap();
    let pem = |kind: &str| format!("-----BEGIN {kind}-----\nbWFya2Vy\n-----END {kind}-----\n");
    for (key, problem) in [
        ("bWFya2Vy".into(), "PEM"),
        (pem("RSA PRIVATE KEY"), "PEM"),
        (pem("ENCRYPTED PRIVATE KEY"), "encrypted"),
    ] {
        let message = jwt(&emulator, &key).unwrap_err().to_string();
        assert!(message.contains(problem) && !message.contains("bWFya2Vy"), "{message}");
    }
    let pasted =
        Jwt::from_key_file(login_url(&emulator), "id", "user", pem("PRIVATE KEY").as_ref());
    assert!(!pasted.unwrap_err().to_string().contains("bWFya2Vy"));
}

#[tokio::test]
async fn a_crowd_of_rejections_causes_one_login() {
    let emulator = Emulator::start().unwrap();
    let tokens = tokens(refresh_token(&emulator));
    let rejected = tokens.current().await.unwrap();
    let renew = async || {
        tokens.reject(&rejected);
        tokens.current().await.unwrap()
    };
    let sessions = futures::future::join_all((0..20).map(|_| renew())).await;
    assert!(Arc::ptr_eq(&renew().await, &sessions[0]) && !Arc::ptr_eq(&rejected, &sessions[0]));
    assert_eq!(emulator.count(Route::Token), 2);
}

#[tokio::test]
async fn a_wrong_password_is_tried_once_however_many_callers_wait() {
    let emulator = Emulator::start().unwrap();
    let tokens = tokens(password(&emulator, "wrong"));
    let outcomes = futures::future::join_all((0..20).map(|_| tokens.current())).await;
    assert!(outcomes.iter().all(
        |outcome| matches!(outcome, Err(error @ Error::Refused { .. }) if !error.is_transient())
    ));
    assert_eq!(emulator.count(Route::Token), 1);
}

#[tokio::test]
async fn a_refusal_that_echoes_a_secret_is_masked() {
    let emulator = Emulator::start().unwrap();
    let echo = serde_json::json!({
        "error": "invalid_grant",
        "error_description": emulator.credentials().refresh_token,
    });
    emulator.inject(Rule::new(Fault::reply(400, &echo.to_string())).on(Route::Token));
    assert_no_secret(
        &emulator,
        &format!("{:?}", tokens(refresh_token(&emulator)).current().await.unwrap_err()),
    );
}

#[tokio::test]
async fn another_org_is_refused_at_first_and_on_renewal() {
    let emulator = Emulator::start().unwrap();
    let pinned = tokens(refresh_token(&emulator)).only_for_org("00D000000000999").unwrap();
    assert!(matches!(pinned.current().await, Err(Error::WrongOrg { .. })));

    let tokens = tokens(refresh_token(&emulator));
    tokens.reject(&tokens.current().await.unwrap());
    let moved = Fault::Rewrite {
        from: emulator.credentials().org_id[..15].into(),
        to: "00D000000000999".into(),
    };
    emulator.inject(Rule::new(moved).on(Route::Token));
    assert!(matches!(tokens.current().await, Err(Error::WrongOrg { .. })));
}

#[test]
fn a_login_url_is_https_or_loopback_and_may_end_in_the_token_path() {
    let parse = |text: &str| text.parse::<LoginUrl>().map(|url| url.to_string()).ok();
    assert_eq!(
        parse("https://Acme.example.com/services/oauth2/token").unwrap(),
        "https://acme.example.com"
    );
    assert_eq!(parse("http://[::1]:8/").unwrap(), "http://[::1]:8");
    for bad in [
        "",
        "acme.example.com",
        "http://acme.example.com",
        "http://localhost.example.com",
        "https://a:b@example.com",
        "ftp://localhost",
    ] {
        assert_eq!(parse(bad), None, "{bad}");
        assert!(AccessToken::new("token", bad).is_err(), "{bad}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_auth_url_never_shows_its_token(noise in "[a:@/=. é%-]{0,3}", place in 0..50_usize) {
        let mut url = String::from("force://app:hush:hush@acme.example.com:8443");
        url.insert_str(place.min(url.len()), &noise);
        let outcome = RefreshToken::from_sfdx_url(&url);
        prop_assert!(outcome.is_ok() || !noise.is_empty());
        let shown = format!("{outcome:?}");
        prop_assert!(!shown.contains("hush"), "{}", shown);
    }
}
