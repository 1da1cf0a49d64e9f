//! The token endpoint, and the sessions that it opens.

use std::{
    collections::HashMap,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use chrono::{DateTime, TimeDelta, Utc};
use jsonwebtoken::{Algorithm, DecodingKey, Validation, errors::ErrorKind};
use rcgen::KeyPair;
use serde::Serialize;
use serde_json::json;

use crate::{
    Error, Org, Result,
    http::{Reply, Request, form_value},
    state::State,
};

/// What the org accepts at login. Every secret contains `S3CR3T`, so that leaks are easy to find.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are Salesforce's")]
pub struct Credentials {
    pub org_id: String,
    pub user_id: String,
    pub client_id: String,
    pub client_secret: String,
    /// The first refresh token, which rotation replaces.
    pub refresh_token: String,
    pub username: String,
    pub password: String,
    pub security_token: String,
}

impl Credentials {
    pub(crate) fn new(org_id: &str) -> Self {
        Self {
            org_id: org_id.to_owned(),
            user_id: crate::demo::user_id(),
            client_id: "3MVG9.emulator".to_owned(),
            client_secret: "S3CR3T.client".to_owned(),
            refresh_token: "5Aep.S3CR3T.refresh.first".to_owned(),
            username: "ada@example.com".to_owned(),
            password: "S3CR3T.password".to_owned(),
            security_token: "S3CR3Ttoken".to_owned(),
        }
    }
}

/// The key whose signatures the JWT flow accepts. Making one is slow, so a process has just one.
pub(crate) fn jwt_key() -> Result<&'static KeyPair> {
    static KEY: LazyLock<Result<KeyPair, rcgen::Error>> =
        LazyLock::new(|| KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256));
    KEY.as_ref().map_err(|error| Error::new(500, "UNKNOWN_EXCEPTION", error.to_string()))
}

pub(crate) struct Sessions {
    /// When each live access token was last used.
    last_used: HashMap<String, DateTime<Utc>>,
    /// The refresh token that works, unless it was revoked.
    refresh_token: Option<String>,
    /// Every access and refresh token so far.
    pub(crate) issued: Vec<String>,
}

impl Sessions {
    pub(crate) fn new(credentials: &Credentials) -> Self {
        let first = credentials.refresh_token.clone();
        Self { last_used: HashMap::new(), refresh_token: Some(first.clone()), issued: vec![first] }
    }

    pub(crate) fn open(&mut self, credentials: &Credentials, now: DateTime<Utc>) -> String {
        let token = self.issue(&format!("{:.15}!AQ.S3CR3T.access", credentials.org_id));
        self.last_used.insert(token.clone(), now);
        token
    }

    /// Tokens differ between the emulators of a process, so that one never accepts another's.
    fn issue(&mut self, stem: &str) -> String {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let token = format!("{stem}.{:06}", SERIAL.fetch_add(1, Relaxed));
        self.issued.push(token.clone());
        token
    }

    pub(crate) fn check(&mut self, token: &str, org: &Org) -> Result<()> {
        let timeout = TimeDelta::seconds(org.switches.session_seconds.into());
        let last_used =
            self.last_used.get_mut(token).filter(|last_used| org.now - **last_used <= timeout);
        *last_used.ok_or_else(Error::invalid_session)? = org.now;
        Ok(())
    }

    pub(crate) fn end_all(&mut self) {
        self.last_used.clear();
    }

    pub(crate) fn revoke(&mut self) {
        self.refresh_token = None;
        self.end_all();
    }

    /// Accepts a refresh token, and returns its successor if tokens rotate.
    fn exchange(&mut self, token: &str, org: &Org) -> Result<Option<String>> {
        if self.refresh_token.as_deref() != Some(token) {
            if self.issued.iter().any(|issued| issued == token) {
                self.revoke();
            }
            return Err(invalid_grant("expired access/refresh token"));
        }
        if org.switches.refresh_ends_sessions {
            self.end_all();
        }
        if !org.switches.rotate_refresh_tokens {
            return Ok(None);
        }
        self.refresh_token = Some(self.issue("5Aep.S3CR3T.refresh"));
        Ok(self.refresh_token.clone())
    }
}

fn invalid_grant(description: &str) -> Error {
    Error::bad_request("invalid_grant", description)
}

pub(super) fn token(state: &State, org: &Org, request: &Request) -> Reply {
    let refresh_token = match grant(state, org, request) {
        Ok(rotated) => rotated,
        Err(error) => {
            return Reply::json(
                error.status,
                &json!({ "error": error.code, "error_description": error.message }),
            );
        }
    };
    let credentials = &state.credentials;
    let mut body = json!({
        "access_token": state.sessions.lock().open(credentials, org.now),
        "instance_url": org.switches.instance_url.as_ref().unwrap_or(&state.url),
        "id": format!("{}/id/{}/{}", state.url, credentials.org_id, credentials.user_id),
        "token_type": "Bearer",
        "issued_at": org.now.timestamp_millis().to_string(),
        "signature": "ZW11bGF0b3I=",
    });
    if let Some(token) = refresh_token {
        body["refresh_token"] = token.into();
    }
    Reply::json(200, &body)
}

/// Checks a token request, and returns the new refresh token if there is one.
fn grant(state: &State, org: &Org, request: &Request) -> Result<Option<String>> {
    let (known, switches) = (&state.credentials, &org.switches);
    let field = |name| form_value(&request.body, name).unwrap_or_default();
    let check_client = |secret_required: bool| match field("client_secret") {
        _ if field("client_id") != known.client_id => Err(unknown_client()),
        secret if secret == known.client_secret || secret.is_empty() && !secret_required => Ok(()),
        _ => Err(Error::bad_request("invalid_client", "invalid client credentials")),
    };
    match field("grant_type").as_str() {
        "refresh_token" => {
            check_client(switches.require_client_secret)?;
            return state.sessions.lock().exchange(&field("refresh_token"), org);
        }
        "client_credentials" if !switches.my_domain => {
            return Err(invalid_grant("request not supported on this domain"));
        }
        "client_credentials" => check_client(true)?,
        "password" => {
            check_client(true)?;
            let password = format!("{}{}", known.password, known.security_token);
            if !switches.password_flow
                || field("username") != known.username
                || field("password") != password
            {
                return Err(invalid_grant("authentication failure"));
            }
        }
        "urn:ietf:params:oauth:grant-type:jwt-bearer" => {
            check_assertion(state, org, &field("assertion"))?
        }
        _ => return Err(Error::bad_request("unsupported_grant_type", "grant type not supported")),
    }
    Ok(None)
}

fn unknown_client() -> Error {
    Error::bad_request("invalid_client_id", "client identifier invalid")
}

/// Expiry goes by the machine's clock, since the client cannot know that the server's was moved.
fn check_assertion(state: &State, org: &Org, assertion: &str) -> Result<()> {
    let mut rules = Validation::new(Algorithm::RS256);
    rules.leeway = 180;
    rules.set_required_spec_claims(&["exp", "iss", "sub", "aud"]);
    rules.set_issuer(&[&state.credentials.client_id]);
    rules.sub = Some(state.credentials.username.clone());
    match &org.switches.jwt_audience {
        Some(audience) => rules.set_audience(&[audience]),
        None => rules.set_audience(&[
            "https://login.salesforce.com",
            "https://test.salesforce.com",
            &state.url,
        ]),
    }
    let key = DecodingKey::from_rsa_der(jwt_key()?.public_key_raw());
    let checked = jsonwebtoken::decode::<serde_json::Value>(assertion, &key, &rules);
    checked.map(drop).map_err(|error| match error.kind() {
        ErrorKind::InvalidAudience => invalid_grant("Audience validation failed"),
        ErrorKind::InvalidSubject => invalid_grant("user hasn't approved this consumer"),
        ErrorKind::InvalidIssuer => unknown_client(),
        ErrorKind::ExpiredSignature => invalid_grant("expired authorization code"),
        _ => invalid_grant("invalid assertion"),
    })
}
