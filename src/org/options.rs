//! The one table of connection options, for Rust, the environment, `ATTACH` and secrets.

use std::collections::BTreeMap;

use sf_auth::{ExposeSecret, SecretString};

use super::ConfigError;

/// An option that says how to reach an org.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConnectionOption {
    /// Its name, which may be written in any letter case.
    pub name: &'static str,
    /// The environment variable that stands for it.
    pub variable: Option<&'static str>,
    /// Whether its value must be masked wherever it is shown.
    pub secret: bool,
    /// The setting that it replaces for this connection.
    pub setting: Option<&'static str>,
    /// What it means.
    pub description: &'static str,
}

const fn plain(
    name: &'static str,
    variable: &'static str,
    description: &'static str,
) -> ConnectionOption {
    ConnectionOption { variable: Some(variable), ..explicit(name, description) }
}

const fn secret(
    name: &'static str,
    variable: &'static str,
    description: &'static str,
) -> ConnectionOption {
    ConnectionOption { secret: true, ..plain(name, variable, description) }
}

const fn pinning(
    name: &'static str,
    setting: &'static str,
    description: &'static str,
) -> ConnectionOption {
    ConnectionOption { setting: Some(setting), ..explicit(name, description) }
}

const fn explicit(name: &'static str, description: &'static str) -> ConnectionOption {
    ConnectionOption { name, variable: None, secret: false, setting: None, description }
}

impl ConnectionOption {
    /// Every option.
    #[rustfmt::skip]
    pub const ALL: &[Self] = &[
        plain("auth_source", "SF_AUTH_SOURCE", "Where the credentials come from, or which flow uses them"),
        plain("login_url", "SF_LOGIN_URL", "The org's My Domain, or Salesforce's production or sandbox login host"),
        plain("client_id", "SF_CLIENT_ID", "The app's consumer key"),
        secret("client_secret", "SF_CLIENT_SECRET", "The app's consumer secret"),
        secret("refresh_token", "SF_REFRESH_TOKEN", "An OAuth refresh token"),
        secret("sfdx_auth_url", "SF_SFDX_AUTH_URL", "An auth URL from Salesforce's CLI, beginning with force://"),
        plain("username", "SF_USERNAME", "The user, for the JWT and password flows"),
        secret("password", "SF_PASSWORD", "The user's password"),
        secret("security_token", "SF_SECURITY_TOKEN", "The user's security token"),
        plain("private_key_file", "SF_JWT_KEY_FILE", "The file of the RSA key that signs the JWT"),
        secret("private_key", "SF_JWT_KEY", "That key itself, as PEM text"),
        plain("jwt_audience", "SF_JWT_AUDIENCE", "The JWT's audience, where it differs from the default"),
        secret("access_token", "SF_ACCESS_TOKEN", "A ready access token"),
        plain("instance_url", "SF_INSTANCE_URL", "The org that the access token belongs to"),
        plain("target_org", "SF_TARGET_ORG", "An org's alias or username in Salesforce's CLI"),
        plain("token_file", "SF_TOKEN_FILE", "Where rotated refresh tokens are stored"),
        plain("org_id", "SF_ORG_ID", "Refuse any org but this one"),
        plain("api_version", "SF_API_VERSION", "The API version, such as v66.0"),
        secret("proxy_url", "SF_PROXY_URL", "An HTTP proxy for all requests"),
        plain("connect_timeout_s", "SF_CONNECT_TIMEOUT_S", "Seconds to wait for a connection"),
        plain("max_in_flight", "SF_MAX_IN_FLIGHT", "Requests in flight to the org at once, across the process"),
        plain("metadata_max_age_s", "SF_METADATA_MAX_AGE_S", "Seconds before a describe is revalidated"),
        // No variable, so that no environment makes a program writable behind its back.
        explicit("allow_writes", "Allow inserts, updates and deletes"),
        pinning("query_mode", "sf_query_mode", "query or queryAll"),
        pinning("transport", "sf_force_transport", "auto, rest or bulk"),
        pinning("bulk_chunks", "sf_bulk_chunks", "Id ranges per Bulk read, from 1 to 8"),
    ];

    /// The option of this name. A wrong name suggests the nearest.
    pub fn named(name: &str) -> Result<&'static Self, ConfigError> {
        Self::ALL.iter().find(|option| option.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            ConfigError::unknown("option", name, Self::ALL.iter().map(|option| option.name))
        })
    }
}

impl ConfigError {
    pub(crate) fn unknown<'a>(
        kind: &str,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Self {
        let hint = sf_soql::nearest(name, known).map(|near| format!("; did you mean {near}?"));
        Self(format!("unknown {kind} {name}{}", hint.unwrap_or_default()))
    }
}

/// Options by name. An empty value counts as unset.
#[derive(Debug, Default, Clone)]
pub(super) struct Values(BTreeMap<&'static str, SecretString>);

impl Values {
    pub(super) fn set(&mut self, option: &ConnectionOption, value: &str) {
        // Files and `$(...)` leave line ends on values, which only a password may really have.
        let value = if option.name == "password" { value } else { value.trim() };
        match value {
            "" => self.0.remove(option.name),
            _ => self.0.insert(option.name, value.into()),
        };
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(ExposeSecret::expose_secret)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn require(&self, name: &str) -> Result<&str, ConfigError> {
        self.get(name).ok_or_else(|| ConfigError(format!("missing {}", mention(name))))
    }

    /// Takes from `other` whatever is unset here.
    pub(super) fn fill_from(&mut self, other: Self) {
        for (name, value) in other.0 {
            self.0.entry(name).or_insert(value);
        }
    }

    /// The option as a whole number within `range`.
    pub(super) fn number(
        &self,
        name: &str,
        range: std::ops::RangeInclusive<u32>,
    ) -> Result<Option<u32>, ConfigError> {
        let parse = |text: &str| {
            text.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
                ConfigError(format!(
                    "{name} must be a whole number from {} to {}",
                    range.start(),
                    range.end()
                ))
            })
        };
        self.get(name).map(parse).transpose()
    }
}

/// `option client_id (variable SF_CLIENT_ID)`.
pub(super) fn mention(name: &str) -> String {
    match ConnectionOption::named(name).ok().and_then(|option| option.variable) {
        Some(variable) => format!("option {name} (variable {variable})"),
        None => format!("option {name}"),
    }
}
