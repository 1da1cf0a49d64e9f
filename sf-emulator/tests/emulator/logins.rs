use std::time::Duration;

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::Value as Json;
use sf_emulator::json;

use crate::{Api, answer, refusal, text};

async fn login(api: &Api, form: &[(&str, &str)]) -> Json {
    let client = [("client_id", api.emulator.credentials().client_id.as_str())];
    let url = format!("{}/services/oauth2/token", api.emulator.url());
    answer(api.http.post(url).form(&[form, &client].concat())).await.1
}

#[tokio::test]
async fn replaying_a_rotated_token_revokes_its_successor_and_the_sessions() {
    let mut api = Api::start();
    api.emulator.configure(|org| org.rotate_refresh_tokens = true);
    let refresh = async |api: &Api, token: &str| {
        login(api, &[("grant_type", "refresh_token"), ("refresh_token", token)]).await
    };
    let first = api.emulator.credentials().refresh_token.clone();
    let granted = refresh(&api, &first).await;
    api.token = text(&granted["access_token"]).to_owned();
    assert_eq!(api.get("limits").await.0, 200);

    assert_eq!(refresh(&api, &first).await["error"], "invalid_grant");
    assert_eq!(refresh(&api, text(&granted["refresh_token"])).await["error"], "invalid_grant");
    assert_eq!(refusal(&api.get("limits").await), (401, "INVALID_SESSION_ID"));
}

#[tokio::test]
async fn an_assertion_needs_the_right_signature_audience_user_and_time() {
    let api = Api::start();
    let (known, now) = (api.emulator.credentials(), jsonwebtoken::get_current_timestamp());
    let key =
        EncodingKey::from_rsa_pem(api.emulator.jwt_private_key().unwrap().as_bytes()).unwrap();
    let signed = |claim: &str, value: Json| {
        let mut claims = json!({
            "iss": known.client_id,
            "sub": known.username,
            "aud": api.emulator.url(),
            "exp": now + 180,
        });
        claims[claim] = value;
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key).unwrap()
    };
    let (valid, other) = (signed("jti", json!("1")), signed("jti", json!("2")));
    let forged =
        format!("{}.{}", valid.rsplit_once('.').unwrap().0, other.rsplit_once('.').unwrap().1);
    let cases = [
        (valid, Json::Null),
        (forged, json!("invalid assertion")),
        (signed("aud", json!("elsewhere")), json!("Audience validation failed")),
        (signed("sub", json!("eve@example.com")), json!("user hasn't approved this consumer")),
        (signed("exp", json!(now - 600)), json!("expired authorization code")),
    ];
    for (assertion, description) in cases {
        let reply = login(
            &api,
            &[
                ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
                ("assertion", &assertion),
            ],
        )
        .await;
        assert_eq!(reply["error_description"], description);
    }
}

#[tokio::test]
async fn a_password_needs_its_security_token() {
    let api = Api::start();
    let known = api.emulator.credentials();
    for (password, accepted) in [
        (known.password.clone(), false),
        (format!("{}{}", known.password, known.security_token), true),
    ] {
        let form = [
            ("grant_type", "password"),
            ("client_secret", &known.client_secret),
            ("username", &known.username),
            ("password", &password),
        ];
        assert_eq!(login(&api, &form).await["access_token"].is_string(), accepted);
    }
}

#[tokio::test]
async fn a_session_is_extended_by_use_and_ends_when_idle() {
    let api = Api::start();
    for (minutes, status) in [(100, 200), (100, 200), (121, 401)] {
        api.emulator.advance(Duration::from_secs(minutes * 60));
        assert_eq!(api.get("limits").await.0, status);
    }
}
