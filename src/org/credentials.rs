//! From options to the source of tokens that they describe.

use std::sync::Arc;

use sf_auth::{
    AccessToken, ClientCredentials, FileStore, Jwt, LoginUrl, Password, RefreshToken, SfCli,
    TokenSource,
};

use super::{
    ConfigError,
    options::{Values, mention},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    RefreshToken,
    SfdxUrl,
    Jwt,
    Password,
    AccessToken,
    ClientCredentials,
    SfCli,
}

/// Each flow with its `auth_source` name and the options that give it away, in order of precedence.
const FLOWS: [(Flow, &str, &[&str]); 7] = [
    (Flow::RefreshToken, "refresh_token", &["refresh_token"]),
    (Flow::SfdxUrl, "sfdx_url", &["sfdx_auth_url"]),
    (Flow::Jwt, "jwt", &["private_key_file", "private_key"]),
    (Flow::Password, "password", &["password"]),
    (Flow::AccessToken, "access_token", &["access_token"]),
    (Flow::ClientCredentials, "client_credentials", &["client_secret"]),
    (Flow::SfCli, "sf_cli", &["target_org"]),
];

/// What `auth_source` can say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum AuthSource {
    Options,
    Env,
    Flow(Flow),
}

impl AuthSource {
    pub(super) fn of(values: &Values) -> Result<Option<Self>, ConfigError> {
        let flows = FLOWS.map(|(flow, name, _)| (name, Self::Flow(flow)));
        let known = || [("options", Self::Options), ("env", Self::Env)].into_iter().chain(flows);
        let parse = |text: &str| {
            known()
                .find(|(name, _)| name.eq_ignore_ascii_case(text))
                .map(|(_, source)| source)
                .ok_or_else(|| {
                    let names: Vec<_> = known().map(|(name, _)| name).collect();
                    ConfigError(format!("auth_source must be one of {}", names.join(", ")))
                })
        };
        values.get("auth_source").map(parse).transpose()
    }
}

impl Flow {
    /// The first flow whose telltale option is set.
    pub(super) fn suggested_by(values: &Values) -> Option<Self> {
        FLOWS
            .iter()
            .find(|(_, _, signs)| signs.iter().any(|sign| values.has(sign)))
            .map(|(flow, ..)| *flow)
    }

    pub(super) fn token_source(
        self,
        values: &Values,
        label: Option<&str>,
    ) -> Result<Arc<dyn TokenSource>, ConfigError> {
        let login_url =
            values.get("login_url").map_or_else(|| Ok(LoginUrl::production()), str::parse);
        let client_secret = values.get("client_secret").unwrap_or_default();
        let stored = |source: RefreshToken| match values.get("token_file") {
            Some(path) => source.store(FileStore::new(path)),
            None => source,
        };
        Ok(match self {
            Self::RefreshToken => {
                let source = RefreshToken::new(
                    login_url?,
                    values.require("client_id")?,
                    values.require("refresh_token")?,
                );
                Arc::new(stored(source.client_secret(client_secret)))
            }
            Self::SfdxUrl => {
                Arc::new(stored(RefreshToken::from_sfdx_url(values.require("sfdx_auth_url")?)?))
            }
            Self::Jwt => {
                let (client_id, username) =
                    (values.require("client_id")?, values.require("username")?);
                let jwt = match values.get("private_key") {
                    Some(key) => Jwt::new(login_url?, client_id, username, key.as_bytes())?,
                    None => Jwt::from_key_file(
                        login_url?,
                        client_id,
                        username,
                        values.require("private_key_file")?.as_ref(),
                    )?,
                };
                Arc::new(values.get("jwt_audience").into_iter().fold(jwt, Jwt::audience))
            }
            Self::Password => {
                let (client_id, username) =
                    (values.require("client_id")?, values.require("username")?);
                let source =
                    Password::new(login_url?, client_id, username, values.require("password")?);
                Arc::new(
                    source
                        .client_secret(client_secret)
                        .security_token(values.get("security_token").unwrap_or_default()),
                )
            }
            Self::AccessToken => Arc::new(AccessToken::new(
                values.require("access_token")?,
                values.require("instance_url")?,
            )?),
            Self::ClientCredentials => {
                let (client_id, client_secret) =
                    (values.require("client_id")?, values.require("client_secret")?);
                // Salesforce's generic login hosts refuse this flow.
                values.require("login_url")?;
                Arc::new(ClientCredentials::new(login_url?, client_id, client_secret))
            }
            Self::SfCli => Arc::new(
                values.get("target_org").or(label).map_or_else(SfCli::default_org, SfCli::new),
            ),
        })
    }
}

pub(super) fn missing_credentials(values: &Values) -> ConfigError {
    let missing = ["client_id", "refresh_token"].into_iter().filter(|name| !values.has(name));
    ConfigError(format!(
        "missing {}; or set auth_source to client_credentials, jwt, sf_cli, sfdx_url, password or access_token",
        missing.map(mention).collect::<Vec<_>>().join(" and ")
    ))
}
