//! The handle that joins the library crates.

mod builder;
mod credentials;
mod options;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use sf_metadata::Metadata;
use sf_transport::Client;

pub use builder::OrgBuilder;
pub use options::ConnectionOption;

use crate::Settings;

/// A missing or malformed option or setting. The message names it, and never holds a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(crate) String);

impl From<sf_auth::Error> for ConfigError {
    fn from(error: sf_auth::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<sf_transport::Error> for ConfigError {
    fn from(error: sf_transport::Error) -> Self {
        Self(error.to_string())
    }
}

/// A Salesforce org. Clones share its connections, tokens and describes.
///
/// Making one sends nothing. The first call logs in, and needs a Tokio runtime.
#[derive(Debug, Clone)]
pub struct Org {
    metadata: Metadata,
    settings: Arc<Settings>,
    /// Settings that the connection's options fix, with their values.
    pinned: Arc<[(&'static str, String)]>,
}

impl Org {
    /// Connects as the `SF_*` environment variables say. See [`ConnectionOption::ALL`].
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::builder().env().build()
    }

    /// Connects with options given one by one.
    pub fn builder() -> OrgBuilder {
        OrgBuilder::default()
    }

    /// The same connection under other settings. The connection's own `transport`, `query_mode` and
    /// `bulk_chunks` options, where it has them, still win.
    pub fn with_settings(&self, mut settings: Settings) -> Self {
        for (name, value) in self.pinned.iter() {
            // The builder has checked the value.
            settings.set(name, value).ok();
        }
        let metadata = self.metadata.using(self.client().with_policy(settings.policy.clone()));
        Self { metadata, settings: settings.into(), pinned: self.pinned.clone() }
    }

    /// The same connection for one statement: all work done through it shares one call budget, and
    /// its [`client`](Self::client) counts only that work's calls.
    pub fn for_statement(&self) -> Self {
        let client = self.client().for_statement(self.settings.policy.clone());
        Self { metadata: self.metadata.using(client), ..self.clone() }
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The org's describes.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The org's APIs, its API usage and the count of our calls.
    pub fn client(&self) -> &Client {
        self.metadata.client()
    }
}
