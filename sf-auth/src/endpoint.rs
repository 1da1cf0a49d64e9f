//! The OAuth token endpoint.

use std::{fmt, str::FromStr, time::Duration};

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::{Host, Url};

use crate::{Error, NetworkError, Result, Session};

const TOKEN_PATH: &str = "/services/oauth2/token";
const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REPLY_BYTES: usize = 1 << 20;
/// The form fields that may appear in an error message.
const PUBLIC_FIELDS: [&str; 3] = ["grant_type", "client_id", "username"];

/// The host that issues tokens: an org's My Domain, or Salesforce's production or sandbox login
/// host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoginUrl(String);

impl LoginUrl {
    /// `https://login.salesforce.com`.
    pub fn production() -> Self {
        Self("https://login.salesforce.com".into())
    }

    /// `https://test.salesforce.com`.
    pub fn sandbox() -> Self {
        Self("https://test.salesforce.com".into())
    }
}

impl FromStr for LoginUrl {
    type Err = Error;

    /// Takes an https URL, with or without the token path. Plain http is for loopback addresses
    /// only.
    fn from_str(text: &str) -> Result<Self> {
        let url = secure_url("login_url", text)?;
        // An Experience Cloud site has its endpoint under a prefix.
        let path = url.path().trim_end_matches('/');
        Ok(Self(url.origin().ascii_serialization() + path.strip_suffix(TOKEN_PATH).unwrap_or(path)))
    }
}

impl fmt::Display for LoginUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The error does not repeat `text`, which may be a secret given for the wrong option.
fn secure_url(option: &str, text: &str) -> Result<Url> {
    let is_loopback = |url: &Url| match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    (Url::parse(text).ok())
        .filter(|url| url.scheme() == "https" || url.scheme() == "http" && is_loopback(url))
        .filter(|url| url.username().is_empty() && url.password().is_none())
        .ok_or_else(|| {
            Error::Invalid(format!(
                "{option} must be an absolute https URL, such as https://acme.my.salesforce.com"
            ))
        })
}

pub(crate) fn secure_origin(option: &str, text: &str) -> Result<Url> {
    secure_url(option, &secure_url(option, text)?.origin().ascii_serialization())
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    Granted {
        access_token: String,
        instance_url: String,
        id: Option<String>,
        refresh_token: Option<String>,
    },
    Refused {
        error: String,
        error_description: Option<String>,
    },
}

/// A token response. The refresh token stands apart, since it must be kept even if the rest is
/// unusable.
pub(crate) struct Grant {
    pub(crate) session: Result<Session>,
    pub(crate) refresh_token: Option<SecretString>,
}

/// Posts `form`, leaving out empty fields. `bad_grant` is this flow's remedy for `invalid_grant`.
pub(crate) async fn exchange(
    http: &reqwest::Client,
    url: &LoginUrl,
    form: &[(&str, &str)],
    bad_grant: &'static str,
) -> Result<Grant> {
    let host = url.to_string();
    let form: Vec<_> = form.iter().filter(|(_, value)| !value.is_empty()).collect();
    let request =
        http.post(format!("{url}{TOKEN_PATH}")).header("accept", "application/json").form(&form);
    let (status, body) = match tokio::time::timeout(TIMEOUT, fetch(request)).await {
        Ok(Ok(reply)) => reply,
        Ok(Err(error)) => return Err(Error::Network { host, cause: error.into() }),
        Err(_) => return Err(Error::Network { host, cause: NetworkError::Stalled(TIMEOUT) }),
    };
    match serde_json::from_slice(&body) {
        Ok(Answer::Granted { access_token, instance_url, id, refresh_token }) => {
            // `id` ends in `/<org>/<user>`.
            let org_id = id.as_deref().and_then(|id| id.rsplit('/').nth(1)).unwrap_or_default();
            let session = Session::new(access_token, &instance_url)
                .map(|session| session.with_org_id(org_id));
            Ok(Grant {
                session,
                refresh_token: refresh_token.filter(|token| !token.is_empty()).map(Into::into),
            })
        }
        Ok(Answer::Refused { error, error_description }) if status < 500 && status != 429 => {
            let secrets = || form.iter().filter(|(name, _)| !PUBLIC_FIELDS.contains(name));
            let clean = |text: String| -> String {
                secrets()
                    .fold(text, |text, (_, secret)| text.replace(secret, "***"))
                    .chars()
                    .take(300)
                    .collect()
            };
            let description = error_description.unwrap_or_default();
            let remedy = remedy(&error, &description).unwrap_or(bad_grant);
            Err(Error::Refused {
                host,
                code: clean(error),
                description: clean(description),
                remedy,
            })
        }
        _ => Err(Error::NoToken { host, status }),
    }
}

async fn fetch(request: reqwest::RequestBuilder) -> reqwest::Result<(u16, Vec<u8>)> {
    let mut response = request.send().await?;
    let mut body = Vec::new();
    while body.len() <= MAX_REPLY_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok((response.status().as_u16(), body))
}

fn remedy(code: &str, description: &str) -> Option<&'static str> {
    Some(match code {
        _ if description.contains("not supported on this domain") => {
            "set login_url to the org's My Domain, such as https://acme.my.salesforce.com"
        }
        _ if description.contains("ip restricted") => {
            "allow this address in the app's IP policy or the user's profile"
        }
        "invalid_client" | "invalid_client_id" | "invalid_client_credentials" => {
            "client_id or client_secret is wrong; copy the app's consumer key and secret again"
        }
        "inactive_user" => "the user is deactivated; use another",
        "inactive_org" => "the org is locked, closed or suspended",
        "unsupported_grant_type" => {
            "enable this flow in the app's OAuth settings, and check login_url"
        }
        "rate_limit_exceeded" => {
            "this user has logged in too often; wait an hour, and reuse one connection"
        }
        _ => return None,
    })
}

pub(crate) fn exposed(secret: &Option<SecretString>) -> &str {
    secret.as_ref().map_or("", ExposeSecret::expose_secret)
}
