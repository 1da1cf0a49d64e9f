//! The refresh token flow, with rotation.

use std::sync::Arc;

use futures::future::BoxFuture;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use tokio::sync::Mutex;

use crate::{
    Error, FileStore, LoginUrl, Result, Session, TokenSource, TokenStore,
    endpoint::{exchange, exposed},
};

const REMEDY: &str = "the refresh token has expired, was revoked or was rotated by another \
    program; authorise the app again for a new one, and check login_url";

/// Logs in with a refresh token.
///
/// When Salesforce rotates the token, its successor is stored before anything else happens, by
/// default in a [`FileStore`]. A later run that is given the original token then uses the
/// successor.
#[derive(Debug)]
pub struct RefreshToken {
    login_url: LoginUrl,
    client_id: String,
    client_secret: Option<SecretString>,
    original: SecretString,
    store: Arc<dyn TokenStore>,
    history: Mutex<History>,
}

#[derive(Debug, Default)]
struct History {
    /// A successor that the store failed to take.
    unsaved: Option<SecretString>,
    /// Whether an exchange has shown that this app's tokens are not rotated.
    reusable: bool,
}

impl RefreshToken {
    /// Logs in through the app `client_id`.
    pub fn new(
        login_url: LoginUrl,
        client_id: impl Into<String>,
        token: impl Into<SecretString>,
    ) -> Self {
        Self {
            login_url,
            client_id: client_id.into(),
            client_secret: None,
            original: token.into(),
            store: Arc::new(FileStore::default()),
            history: Mutex::default(),
        }
    }

    /// Reads an sfdx auth URL: `force://<client id>:<secret>:<refresh token>@<host>`.
    pub fn from_sfdx_url(url: &str) -> Result<Self> {
        let is_credential = |part: &str| {
            part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-=".contains(&byte))
        };
        let parse = || {
            let (credentials, host) = url.trim().strip_prefix("force://")?.split_once('@')?;
            let [client_id, secret, token] = credentials.split(':').collect::<Vec<_>>()[..] else {
                return None;
            };
            let valid = [client_id, secret, token].into_iter().all(is_credential)
                && !client_id.is_empty()
                && !token.is_empty();
            let login_url =
                if host.contains("://") { host.parse() } else { format!("https://{host}").parse() };
            // Older CLIs wrote a missing secret this way.
            let secret = if secret == "undefined" { "" } else { secret };
            Some(
                Self::new(login_url.ok().filter(|_| valid)?, client_id, token)
                    .client_secret(secret),
            )
        };
        parse().ok_or_else(|| {
            Error::Invalid(
                "malformed sfdx auth URL: expected \
                 force://<clientId>:<clientSecret>:<refreshToken>@<host>"
                    .into(),
            )
        })
    }

    /// Sets the app's consumer secret, which some apps require.
    pub fn client_secret(self, secret: impl Into<SecretString>) -> Self {
        Self { client_secret: Some(secret.into()), ..self }
    }

    /// Sets where rotated tokens are kept.
    pub fn store(self, store: impl TokenStore) -> Self {
        Self { store: Arc::new(store), ..self }
    }

    async fn refresh(&self, http: &reqwest::Client) -> Result<Session> {
        let mut history = self.history.lock().await;
        let key: String = Sha256::digest(self.original.expose_secret())
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let mut lease = self.store.lease(&key).await?;
        let token = history
            .unsaved
            .clone()
            .or_else(|| lease.current())
            .unwrap_or_else(|| self.original.clone());
        let form = [
            ("grant_type", "refresh_token"),
            ("client_id", &self.client_id),
            ("client_secret", exposed(&self.client_secret)),
            ("refresh_token", token.expose_secret()),
        ];
        let grant = match exchange(http, &self.login_url, &form, REMEDY).await {
            Err(error) if error.may_have_issued() && !history.reusable => {
                return Err(Error::RefreshInDoubt(error.into()));
            }
            outcome => outcome?,
        };
        let successor =
            grant.refresh_token.filter(|new| new.expose_secret() != token.expose_secret());
        history.reusable = successor.is_none();
        history.unsaved = successor.or(history.unsaved.take());
        if let Some(successor) = &history.unsaved {
            lease.replace(successor).await.map_err(|error| {
                Error::Store(format!(
                    "Salesforce rotated the refresh token and the new one could not be stored, \
                     so the next run could not log in: {error}"
                ))
            })?;
            history.unsaved = None;
        }
        grant.session
    }
}

impl TokenSource for RefreshToken {
    fn login<'a>(&'a self, http: &'a reqwest::Client) -> BoxFuture<'a, Result<Session>> {
        Box::pin(self.refresh(http))
    }
}
