//! The options of an ATTACH, completed from a secret.

use salesforce_arrow::ConnectionOption;

use crate::bridge::ffi::{Named, OptionSpec, StoredSecret};
use crate::error::{Error, Result};
use crate::session::Session;

pub const SCHEME: &str = "salesforce://";
/// What DuckDB calls a secret that was created without a name.
const UNNAMED: &str = "__default_salesforce";
/// A label with one of these words is not meant for production, which an unnamed secret may be.
const NOT_PRODUCTION: [&str; 8] =
    ["sandbox", "sbx", "scratch", "test", "dev", "qa", "uat", "staging"];
/// Options that say who logs in or where. With one of these, no secret is chosen by the label.
const IDENTIFYING: [&str; 9] = [
    "auth_source",
    "login_url",
    "instance_url",
    "client_id",
    "refresh_token",
    "access_token",
    "sfdx_auth_url",
    "username",
    "target_org",
];

pub fn specs() -> Vec<OptionSpec> {
    let spec = |it: &ConnectionOption| OptionSpec { name: it.name.to_owned(), secret: it.secret };
    ConnectionOption::ALL.iter().map(spec).collect()
}

/// The secret's options, then those given, which win.
pub fn complete(
    session: &Session,
    label: &str,
    given: Vec<Named>,
) -> Result<Vec<(String, String)>> {
    if let Some(null) = given.iter().find(|option| option.value.is_null()) {
        return Err(Error::binder(format!("the option {} cannot be NULL", null.name)));
    }
    let (named, given): (Vec<_>, Vec<_>) = given.into_iter().partition(|it| it.name == "secret");
    let secret = match named.first() {
        Some(name) => Some(by_name(session.host.secrets()?, &name.value.text)?),
        None if given.iter().any(|option| IDENTIFYING.contains(&option.name.as_str())) => None,
        None => by_label(session.host.secrets()?, label)?,
    };
    let options = secret.into_iter().flat_map(|secret| secret.options).chain(given);
    Ok(options.map(|option| (option.name, option.value.text)).collect())
}

fn by_name(mut secrets: Vec<StoredSecret>, name: &str) -> Result<StoredSecret> {
    secrets.retain(|secret| secret.name.eq_ignore_ascii_case(name));
    only(secrets)?
        .ok_or_else(|| Error::binder(format!("there is no salesforce secret named {name}")))
}

/// A label must be a secret's whole name or scope. DuckDB's own choice, the longest prefix or else
/// any secret, could send a sandbox's label to production.
fn by_label(mut secrets: Vec<StoredSecret>, label: &str) -> Result<Option<StoredSecret>> {
    let is_label =
        |text: &str| text.strip_prefix(SCHEME).unwrap_or(text).eq_ignore_ascii_case(label);
    let lowercase = label.to_ascii_lowercase();
    let takes_unnamed =
        secrets.len() == 1 && !NOT_PRODUCTION.iter().any(|word| lowercase.contains(word));
    let known = names(&secrets);
    secrets.retain(|secret| match secret.scopes.as_slice() {
        [] => is_label(&secret.name) || takes_unnamed && secret.name == UNNAMED,
        scopes => scopes.iter().any(|scope| is_label(scope)),
    });
    match only(secrets)? {
        None if !known.is_empty() => Err(Error::binder(format!(
            "no secret has the name or scope of {SCHEME}{label}; choose one of {known} with the \
             option SECRET, or give the credentials as options"
        ))),
        chosen => Ok(chosen),
    }
}

fn only(mut secrets: Vec<StoredSecret>) -> Result<Option<StoredSecret>> {
    if secrets.len() > 1 {
        return Err(Error::binder(format!(
            "the choice of secret is ambiguous between {}; name one with the option SECRET, or \
             drop the others",
            names(&secrets)
        )));
    }
    Ok(secrets.pop())
}

fn names(secrets: &[StoredSecret]) -> String {
    let mut names: Vec<_> = secrets.iter().map(|secret| secret.name.as_str()).collect();
    names.sort_unstable();
    names.join(", ")
}
