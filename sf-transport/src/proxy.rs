//! Which proxy carries the requests.

use reqwest::{ClientBuilder, NoProxy, Proxy};
use secrecy::{ExposeSecret, SecretString};

use crate::{Error, Result};

/// The proxy that the user named, for every request.
pub(crate) fn named(proxy_url: &SecretString) -> Result<Proxy> {
    url::Url::parse(proxy_url.expose_secret())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .and_then(|url| Proxy::all(url).ok())
        .ok_or_else(|| {
            Error::Invalid("proxy_url must look like http://[user:password@]host:port".into())
        })
}

/// The environment's proxy, for https only. Plain http goes to loopback, so a proxy could not reach
/// the server, and would be handed the credentials as clear text.
pub(crate) fn from_variables(builder: ClientBuilder) -> ClientBuilder {
    if variable_for("HTTP_PROXY").is_none() {
        return builder;
    }
    match variable_for("HTTPS_PROXY").and_then(|url| Proxy::https(url).ok()) {
        Some(proxy) => builder.proxy(proxy.no_proxy(NoProxy::from_env())),
        None => builder.no_proxy(),
    }
}

fn variable_for(name: &str) -> Option<String> {
    [name, &name.to_lowercase(), "ALL_PROXY", "all_proxy"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}
