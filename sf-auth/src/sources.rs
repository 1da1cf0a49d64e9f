//! The sources that need no state of their own.

use futures::{FutureExt, future::BoxFuture};
use secrecy::{ExposeSecret, SecretString};

use crate::{
    LoginUrl, Result, Session, TokenSource,
    endpoint::{exchange, exposed},
};

/// A ready access token. It cannot be renewed.
#[derive(Debug)]
pub struct AccessToken(Session);

impl AccessToken {
    /// Takes a token and the URL of the org that it belongs to.
    pub fn new(token: impl Into<SecretString>, instance_url: &str) -> Result<Self> {
        Session::new(token, instance_url).map(Self)
    }
}

impl TokenSource for AccessToken {
    fn login<'a>(&'a self, _: &'a reqwest::Client) -> BoxFuture<'a, Result<Session>> {
        std::future::ready(Ok(self.0.clone())).boxed()
    }
}

/// The client credentials flow, which acts as the app's "Run As" user.
#[derive(Debug)]
pub struct ClientCredentials {
    login_url: LoginUrl,
    client_id: String,
    client_secret: SecretString,
}

impl ClientCredentials {
    /// `login_url` must be the org's My Domain.
    pub fn new(
        login_url: LoginUrl,
        client_id: impl Into<String>,
        client_secret: impl Into<SecretString>,
    ) -> Self {
        Self { login_url, client_id: client_id.into(), client_secret: client_secret.into() }
    }
}

impl TokenSource for ClientCredentials {
    fn login<'a>(&'a self, http: &'a reqwest::Client) -> BoxFuture<'a, Result<Session>> {
        const REMEDY: &str =
            "enable the client credentials flow on the app and choose its Run As user";
        Box::pin(async move {
            let form = [
                ("grant_type", "client_credentials"),
                ("client_id", &self.client_id),
                ("client_secret", self.client_secret.expose_secret()),
            ];
            exchange(http, &self.login_url, &form, REMEDY).await?.session
        })
    }
}

/// The username and password flow, which Salesforce is retiring and newer orgs block.
#[derive(Debug)]
pub struct Password {
    login_url: LoginUrl,
    client_id: String,
    client_secret: Option<SecretString>,
    username: String,
    password: SecretString,
}

impl Password {
    /// Logs in as `username` through the app `client_id`.
    pub fn new(
        login_url: LoginUrl,
        client_id: impl Into<String>,
        username: impl Into<String>,
        password: impl Into<SecretString>,
    ) -> Self {
        let (client_id, username) = (client_id.into(), username.into());
        Self { login_url, client_id, client_secret: None, username, password: password.into() }
    }

    /// Sets the app's consumer secret.
    pub fn client_secret(self, secret: impl Into<SecretString>) -> Self {
        Self { client_secret: Some(secret.into()), ..self }
    }

    /// Appends the user's security token to the password, unless that already ends with it.
    pub fn security_token(self, token: impl Into<SecretString>) -> Self {
        let token = token.into();
        let (password, token) = (self.password.expose_secret(), token.expose_secret());
        let password = format!("{}{token}", password.strip_suffix(token).unwrap_or(password));
        Self { password: password.into(), ..self }
    }
}

impl TokenSource for Password {
    fn login<'a>(&'a self, http: &'a reqwest::Client) -> BoxFuture<'a, Result<Session>> {
        const REMEDY: &str = "check username, password and security_token; orgs made since 2023 \
            block this flow, so prefer client_credentials or jwt";
        Box::pin(async move {
            let form = [
                ("grant_type", "password"),
                ("client_id", &self.client_id),
                ("client_secret", exposed(&self.client_secret)),
                ("username", &self.username),
                ("password", self.password.expose_secret()),
            ];
            exchange(http, &self.login_url, &form, REMEDY).await?.session
        })
    }
}
