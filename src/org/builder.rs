//! Gathers options, and checks them all at once.

use std::{collections::HashMap, sync::Arc, time::Duration};

use sf_auth::TokenSource;
use sf_metadata::Metadata;
use sf_transport::{Client, ClientOptions};

use super::{
    ConfigError, ConnectionOption, Org,
    credentials::{AuthSource, Flow, missing_credentials},
    options::Values,
};
use crate::{Settings, settings::parse_flag};

/// Builds an [`Org`]. Mistakes surface in [`build`](Self::build).
///
/// Environment variables fill in for options that are not given, but only after [`env`](Self::env), or
/// when `auth_source` is given and is not `options`.
#[derive(Debug, Default, Clone)]
#[must_use = "call `build`"]
pub struct OrgBuilder {
    values: Values,
    reads_variables: bool,
    variables: Option<Values>,
    source: Option<Arc<dyn TokenSource>>,
    label: Option<String>,
    settings: Settings,
    error: Option<ConfigError>,
}

impl OrgBuilder {
    /// Takes options that are not given from the `SF_*` environment variables.
    pub fn env(self) -> Self {
        Self { reads_variables: true, ..self }
    }

    /// Reads these `SF_*` variables, wherever the process's own would be read.
    pub fn variables(
        self,
        variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Self {
        let variables: HashMap<String, String> = variables
            .into_iter()
            .map(|(name, value)| (name.as_ref().into(), value.as_ref().into()))
            .collect();
        Self { variables: Some(read_variables(|name| variables.get(name).cloned())), ..self }
    }

    /// Logs in through `source`, in place of any credentials among the options.
    pub fn auth(self, source: impl TokenSource) -> Self {
        Self { source: Some(Arc::new(source)), ..self }
    }

    /// Sets one of [`ConnectionOption::ALL`].
    pub fn option(mut self, name: &str, value: impl AsRef<str>) -> Self {
        match ConnectionOption::named(name) {
            Ok(option) => self.values.set(option, value.as_ref()),
            Err(error) => self.error = self.error.or(Some(error)),
        }
        self
    }

    /// Sets several options.
    pub fn options(
        self,
        options: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Self {
        options
            .into_iter()
            .fold(self, |builder, (name, value)| builder.option(name.as_ref(), value))
    }

    /// Allows inserts, updates and deletes.
    pub fn allow_writes(self, allow: bool) -> Self {
        self.option("allow_writes", allow.to_string())
    }

    /// What the user calls this org. `sf_cli` takes it as the alias unless `target_org` is given, so that
    /// a connection named for a sandbox never reaches the CLI's default org.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Replaces all settings.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Sets one of [`Setting::ALL`](crate::Setting::ALL), such as `sf_retry_max`.
    pub fn setting(mut self, name: &str, value: impl AsRef<str>) -> Self {
        self.error = self.error.or(self.settings.set(name, value.as_ref()).err());
        self
    }

    /// Checks the options. It reads a key file if one is named, and sends nothing.
    pub fn build(mut self) -> Result<Org, ConfigError> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let (values, flow) = self.merge()?;
        let source = match (self.source, flow) {
            (Some(source), _) => source,
            (None, Some(flow)) => flow.token_source(&values, self.label.as_deref())?,
            (None, None) => return Err(missing_credentials(&values)),
        };
        let mut metadata = Metadata::new(Client::new(source, client_options(&values)?)?);
        if let Some(seconds) = values.number("metadata_max_age_s", 0..=u32::MAX)? {
            metadata = metadata.with_max_age(Duration::from_secs(seconds.into()));
        }
        let org = Org { metadata, settings: Arc::default(), pinned: pinned(&values)?.into() };
        Ok(org.with_settings(self.settings))
    }

    /// The options with the variables filled in, and the flow that they ask for.
    fn merge(&mut self) -> Result<(Values, Option<Flow>), ConfigError> {
        let mut values = std::mem::take(&mut self.values);
        let asked = AuthSource::of(&values)?;
        let mut variables = Values::default();
        if asked.map_or(self.reads_variables, |source| source != AuthSource::Options) {
            variables = self
                .variables
                .take()
                .unwrap_or_else(|| read_variables(|name| std::env::var(name).ok()));
        }
        // A key or an org that was given must not lose to a variable that says it another way.
        for (given, variable) in
            [(values.has("private_key_file"), "private_key"), (self.label.is_some(), "target_org")]
        {
            if given && asked != Some(AuthSource::Env) {
                variables.set(ConnectionOption::named(variable)?, "");
            }
        }
        let named =
            [asked, AuthSource::of(&variables)?].into_iter().find_map(|source| match source {
                Some(AuthSource::Flow(flow)) => Some(flow),
                _ => None,
            });
        // In SQL, a secret without a refresh token is an omission rather than a wish to be another user.
        let suggested = |values: &Values| {
            Flow::suggested_by(values)
                .filter(|flow| *flow != Flow::ClientCredentials || self.reads_variables)
        };
        let given = suggested(&values).filter(|flow| *flow != Flow::ClientCredentials);
        values.fill_from(variables);
        let flow = named.or(given).or_else(|| suggested(&values));
        Ok((values, flow))
    }
}

fn read_variables(read: impl Fn(&str) -> Option<String>) -> Values {
    let mut values = Values::default();
    for option in ConnectionOption::ALL {
        values.set(option, &option.variable.and_then(&read).unwrap_or_default());
    }
    values
}

fn client_options(values: &Values) -> Result<ClientOptions, ConfigError> {
    let defaults = ClientOptions::default();
    let connect_timeout = values.number("connect_timeout_s", 1..=3600)?;
    let allow_writes = values.get("allow_writes").map(|text| parse_flag("allow_writes", text));
    Ok(ClientOptions {
        api_version: values.get("api_version").map_or(Ok(defaults.api_version), str::parse)?,
        connect_timeout: connect_timeout
            .map_or(defaults.connect_timeout, |s| Duration::from_secs(s.into())),
        proxy_url: values.get("proxy_url").map(Into::into),
        max_in_flight: values.number("max_in_flight", 1..=100)?.unwrap_or(defaults.max_in_flight),
        org_id: values.get("org_id").map(Into::into),
        allow_writes: allow_writes.transpose()?.unwrap_or_default(),
    })
}

fn pinned(values: &Values) -> Result<Vec<(&'static str, String)>, ConfigError> {
    // The setting is clamped, and the option is not.
    values.number("bulk_chunks", 1..=8)?;
    let mut pinned = Vec::new();
    for option in ConnectionOption::ALL {
        if let (Some(setting), Some(value)) = (option.setting, values.get(option.name)) {
            (Settings::default().set(setting, value))
                .map_err(|error| ConfigError(error.0.replace(setting, option.name)))?;
            pinned.push((setting, value.to_owned()));
        }
    }
    Ok(pinned)
}
