//! Borrows the session of someone who is logged in to Salesforce's `sf` CLI.

use std::{ffi::OsString, process::Stdio, time::Duration};

use futures::future::BoxFuture;
use serde::Deserialize;

use crate::{Error, Result, Session, TokenSource};

const TIMEOUT: Duration = Duration::from_secs(120);

/// Takes access tokens from `sf org display --json`. The CLI keeps and renews the credentials.
#[derive(Debug, Clone)]
pub struct SfCli {
    program: OsString,
    org: Option<String>,
}

#[derive(Deserialize)]
struct Output {
    result: Option<Org>,
    name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Org {
    id: Option<String>,
    access_token: Option<String>,
    instance_url: Option<String>,
}

impl SfCli {
    /// Uses the org with this alias or username.
    pub fn new(org: impl Into<String>) -> Self {
        Self { org: Some(org.into()), ..Self::default_org() }
    }

    /// Uses the CLI's default org.
    pub fn default_org() -> Self {
        Self { program: if cfg!(windows) { "sf.cmd" } else { "sf" }.into(), org: None }
    }

    /// Runs this program in place of the `sf` on the `PATH`.
    pub fn program(self, program: impl Into<OsString>) -> Self {
        Self { program: program.into(), ..self }
    }

    async fn session(&self) -> Result<Session> {
        let org = self.run(&["org", "display"]).await?;
        // Newer CLIs put a notice where the token was, and have a command of its own for it.
        let token = match org.access_token.filter(|token| is_token(token)) {
            Some(token) => Some(token),
            None => self.run(&["org", "auth", "show-access-token"]).await?.access_token,
        };
        match (token.filter(|token| is_token(token)), org.instance_url) {
            (Some(token), Some(url)) => {
                Ok(Session::new(token, &url)?.with_org_id(&org.id.unwrap_or_default()))
            }
            _ => Err(self.no_session("it gave no access token")),
        }
    }

    /// Nothing that the CLI prints is repeated but its error's name, since the rest can hold a
    /// token.
    async fn run(&self, command: &[&str]) -> Result<Org> {
        let mut sf = tokio::process::Command::new(&self.program);
        sf.args(command)
            .args(self.org.iter().map(|org| format!("--target-org={org}")))
            .arg("--json");
        sf.env("FORCE_COLOR", "0").env("NO_COLOR", "1").stdin(Stdio::null()).kill_on_drop(true);
        let output = tokio::time::timeout(TIMEOUT, sf.output())
            .await
            .map_err(|_| self.no_session("it did not answer"))?;
        let output = output.map_err(|error| {
            let program = self.program.display();
            Error::Source(format!(
                "cannot run `{program}`: {error}; install the Salesforce CLI, or choose another \
                 auth_source"
            ))
        })?;
        match serde_json::from_slice(&output.stdout) {
            Ok(Output { result: Some(org), .. }) if output.status.success() => Ok(org),
            Ok(Output { name: Some(name), .. }) if name.chars().all(char::is_alphabetic) => {
                Err(self.no_session(&name))
            }
            _ => Err(self.no_session(&output.status.to_string())),
        }
    }

    fn no_session(&self, cause: &str) -> Error {
        let (org, flag) = match &self.org {
            Some(org) => (org.as_str(), format!("--alias {org}")),
            None => ("a default org", "--set-default".into()),
        };
        Error::Source(format!(
            "the Salesforce CLI has no session for {org} ({cause}); run `sf org login web {flag}`"
        ))
    }
}

fn is_token(text: &str) -> bool {
    !text.is_empty() && !text.starts_with('[') && !text.contains(char::is_whitespace)
}

impl TokenSource for SfCli {
    fn login<'a>(&'a self, _: &'a reqwest::Client) -> BoxFuture<'a, Result<Session>> {
        Box::pin(self.session())
    }
}
