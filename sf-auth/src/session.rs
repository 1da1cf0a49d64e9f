//! What a login yields, and the trait of everything that can log in.

use std::fmt::Debug;

use futures::future::BoxFuture;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::{Result, endpoint::secure_origin};

/// A way to obtain access tokens. Implement it to take them from a vault or a broker.
///
/// Its `Debug` output must hold no secret.
pub trait TokenSource: Debug + Send + Sync + 'static {
    /// Obtains a token. It is called once at first, and once more each time a token is rejected;
    /// never twice at once, and never cancelled.
    fn login<'a>(&'a self, http: &'a reqwest::Client) -> BoxFuture<'a, Result<Session>>;
}

/// An access token and the org that it opens.
#[derive(Debug, Clone)]
pub struct Session {
    access_token: SecretString,
    instance_url: Url,
    org_id: Option<String>,
}

impl Session {
    /// `instance_url` must be https, or on a loopback address.
    pub fn new(access_token: impl Into<SecretString>, instance_url: &str) -> Result<Self> {
        let access_token = access_token.into();
        // An opaque token begins with its org's Id.
        let prefix = access_token.expose_secret().split_once('!').map(|(prefix, _)| prefix);
        let org_id = prefix.filter(|prefix| is_org_id(prefix)).map(Into::into);
        Ok(Self {
            access_token,
            instance_url: secure_origin("instance_url", instance_url)?,
            org_id,
        })
    }

    /// Names the org. Text that is not an org's Id is ignored.
    pub fn with_org_id(mut self, org_id: &str) -> Self {
        if is_org_id(org_id) {
            self.org_id = Some(org_id.to_owned());
        }
        self
    }

    /// The token.
    pub fn access_token(&self) -> &SecretString {
        &self.access_token
    }

    /// Where API calls go.
    pub fn instance_url(&self) -> &Url {
        &self.instance_url
    }

    /// The org's Id, of 15 or 18 characters, if the source gave it.
    pub fn org_id(&self) -> Option<&str> {
        self.org_id.as_deref()
    }
}

pub(crate) fn is_org_id(text: &str) -> bool {
    matches!(text.len(), 15 | 18)
        && text.starts_with("00D")
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}
