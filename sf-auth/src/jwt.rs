//! The JWT bearer flow.

use std::{fmt, path::Path};

use futures::future::BoxFuture;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::json;

use crate::{Error, LoginUrl, Result, Session, TokenSource, endpoint::exchange};

const LIFETIME_SECONDS: u64 = 300;
const REMEDY: &str = "pre-authorise the user for the app, and check that the key matches the app's \
    certificate; a wrong login_url or jwt_audience gives this too, and a sandbox's audience is \
    https://test.salesforce.com";

/// Logs in as a pre-authorised user by signing with the key of the app's certificate.
pub struct Jwt {
    login_url: LoginUrl,
    audience: String,
    client_id: String,
    username: String,
    key: EncodingKey,
}

impl Jwt {
    /// `key_pem` is an unencrypted RSA key, as PKCS#1 or PKCS#8.
    ///
    /// The audience is `login_url`, unless that is a My Domain: Salesforce then expects its
    /// production or sandbox login host.
    pub fn new(
        login_url: LoginUrl,
        client_id: impl Into<String>,
        username: impl Into<String>,
        key_pem: &[u8],
    ) -> Result<Self> {
        if String::from_utf8_lossy(key_pem).contains("ENCRYPTED") {
            return Err(Error::Invalid(
                "the private key is encrypted; decrypt it with \
                 `openssl pkey -in old.key -out new.key`"
                    .into(),
            ));
        }
        let key = EncodingKey::from_rsa_pem(key_pem).map_err(|_| unusable_key())?;
        let audience = default_audience(&login_url).to_string();
        let jwt = Self {
            login_url,
            audience,
            client_id: client_id.into(),
            username: username.into(),
            key,
        };
        jwt.assertion()?;
        Ok(jwt)
    }

    /// Like [`new`](Self::new), with the key read from a file.
    pub fn from_key_file(
        login_url: LoginUrl,
        client_id: impl Into<String>,
        username: impl Into<String>,
        key_file: &Path,
    ) -> Result<Self> {
        let name = key_file.to_string_lossy();
        if name.contains("-----") || name.len() > 1024 {
            return Err(Error::Invalid(
                "private_key_file takes a path; give the key itself as private_key".into(),
            ));
        }
        let key = std::fs::read(key_file).map_err(|error| {
            Error::Invalid(format!("cannot read the private key file {name}: {error}"))
        })?;
        Self::new(login_url, client_id, username, &key)
    }

    /// Sets the `aud` claim apart from the host that the request goes to.
    pub fn audience(self, audience: impl Into<String>) -> Self {
        Self { audience: audience.into(), ..self }
    }

    fn assertion(&self) -> Result<String> {
        let expires = jsonwebtoken::get_current_timestamp() + LIFETIME_SECONDS;
        let claims = json!({
            "iss": self.client_id,
            "sub": self.username,
            "aud": self.audience,
            "exp": expires,
        });
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &self.key)
            .map_err(|_| unusable_key())
    }
}

fn unusable_key() -> Error {
    Error::Invalid(
        "the private key is not an RSA key of at least 2048 bits in PEM form (PKCS#1 or PKCS#8)"
            .into(),
    )
}

fn default_audience(login_url: &LoginUrl) -> LoginUrl {
    match login_url.to_string().strip_suffix(".my.salesforce.com") {
        Some(name) if name.contains("--") || name.ends_with(".scratch") => LoginUrl::sandbox(),
        Some(_) => LoginUrl::production(),
        None => login_url.clone(),
    }
}

impl fmt::Debug for Jwt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Jwt")
            .field("login_url", &self.login_url)
            .field("audience", &self.audience)
            .field("username", &self.username)
            .finish_non_exhaustive()
    }
}

impl TokenSource for Jwt {
    fn login<'a>(&'a self, http: &'a reqwest::Client) -> BoxFuture<'a, Result<Session>> {
        Box::pin(async move {
            let form = [
                ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
                ("assertion", &self.assertion()?),
            ];
            exchange(http, &self.login_url, &form, REMEDY).await?.session
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_my_domain_has_the_generic_login_host_as_audience() {
        let audience = |url: &str| default_audience(&url.parse().unwrap()).to_string();
        assert_eq!(audience("https://acme.my.salesforce.com"), "https://login.salesforce.com");
        assert_eq!(
            audience("https://acme--uat.sandbox.my.salesforce.com/"),
            "https://test.salesforce.com"
        );
        assert_eq!(audience("https://acme.example.com/portal"), "https://acme.example.com/portal");
    }
}
