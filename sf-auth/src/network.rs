//! Failed connections, sorted by what can be done about them.

use std::{error::Error, time::Duration};

/// Why an HTTP exchange failed. It holds no URL, since URLs carry queries and proxy passwords.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NetworkError {
    /// No connection was made, so nothing was sent.
    #[error("cannot connect: {0}; check the host name, and proxy_url or HTTPS_PROXY")]
    Unreachable(String),
    /// The server's certificate was refused, so nothing was sent.
    #[error(
        "{0}; if a proxy or private authority signed it, point SSL_CERT_FILE at that authority's \
         certificate"
    )]
    Certificate(String),
    /// The connection broke.
    #[error("the connection broke: {0}")]
    Broken(String),
    /// No byte moved for this long.
    #[error("timed out: nothing was received for {0:?}")]
    Stalled(Duration),
}

impl NetworkError {
    /// Whether the server may have received the request.
    pub fn may_have_arrived(&self) -> bool {
        matches!(self, Self::Broken(_) | Self::Stalled(_))
    }
}

impl From<reqwest::Error> for NetworkError {
    fn from(error: reqwest::Error) -> Self {
        let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
        let cause = root.map_or_else(|| "no cause was given".into(), ToString::to_string);
        match error.is_connect() {
            // The TLS error's type is hidden behind layers of `io::Error`.
            true if cause.contains("certificate") => Self::Certificate(cause),
            true => Self::Unreachable(cause),
            false => Self::Broken(cause),
        }
    }
}
