//! One request, described apart from the session that will carry it, and its reply.

use std::{fmt, str::FromStr, sync::Arc};

use bytes::Bytes;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use reqwest::{Method, header::HeaderMap};
use serde::de::DeserializeOwned;
use url::Url;

use crate::{Error, Result};

/// A version of the Salesforce API, such as `v66.0`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ApiVersion(pub(crate) u16, pub(crate) u8);

impl ApiVersion {
    /// The number before the dot.
    pub fn major(self) -> u16 {
        self.0
    }

    /// `/services/data/v66.0/<resource>`.
    pub fn rest(self, resource: &str) -> String {
        format!("/services/data/{self}/{resource}")
    }

    /// `/services/async/66.0/<resource>`, where Bulk API 1.0 lives.
    pub fn bulk1(self, resource: &str) -> String {
        format!("/services/async/{}.{}/{resource}", self.0, self.1)
    }
}

impl Default for ApiVersion {
    fn default() -> Self {
        Self(66, 0)
    }
}

impl fmt::Display for ApiVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}.{}", self.0, self.1)
    }
}

impl FromStr for ApiVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = text.trim().trim_start_matches(['v', 'V']);
        let (major, minor) = number.split_once('.').unwrap_or((number, "0"));
        match (major.parse(), minor.parse()) {
            (Ok(major @ 1..), Ok(minor @ 0..=9)) => Ok(Self(major, minor)),
            _ => Err(Error::Invalid("api_version must look like v66.0 or 66.0".into())),
        }
    }
}

/// What may be done when a request was sent and no clear answer came back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Replay {
    /// It changes none of the org's data: send it again.
    Safe,
    /// A write that has the same effect twice: send it again. If no try succeeds, the error is
    /// [`Error::UnknownOutcome`].
    Idempotent,
    /// A write that must not happen twice: fail with [`Error::UnknownOutcome`]. It is still sent
    /// again when it certainly was not carried out, as after a 401.
    OnlyIfUnsent,
}

/// A request for [`Client::send`](crate::Client::send).
#[derive(Clone)]
pub struct Call {
    pub(crate) method: Method,
    link: String,
    pub(crate) headers: Vec<(&'static str, String)>,
    /// In pieces, or none.
    pub(crate) body: Vec<Bytes>,
    pub(crate) replay: Replay,
    pub(crate) metered: bool,
    /// Whether it reads a query cursor, which may belong to an earlier session.
    pub(crate) reads_cursor: bool,
    pub(crate) soql: Option<Arc<str>>,
}

impl Call {
    /// A request for `link`: a path from [`ApiVersion`], or a link that Salesforce gave.
    ///
    /// Any `replay` but [`Replay::Safe`] makes it a write, which the client must allow.
    pub fn new(method: Method, link: impl Into<String>, replay: Replay) -> Self {
        Self {
            method,
            link: link.into(),
            headers: Vec::new(),
            body: Vec::new(),
            replay,
            metered: false,
            reads_cursor: false,
            soql: None,
        }
    }

    /// A read of `link`.
    pub fn get(link: impl Into<String>) -> Self {
        Self::new(Method::GET, link, Replay::Safe)
    }

    /// Adds a parameter to the query string, encoding its value.
    pub fn param(mut self, name: &str, value: &str) -> Self {
        self.link.push(if self.link.contains('?') { '&' } else { '?' });
        self.link +=
            &url::form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish();
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Sets the body.
    pub fn body(self, content_type: &str, body: impl Into<Bytes>) -> Self {
        self.body_in_pieces(content_type, vec![body.into()])
    }

    pub(crate) fn body_in_pieces(mut self, content_type: &str, pieces: Vec<Bytes>) -> Self {
        self.body = pieces;
        self.header("content-type", content_type)
    }

    /// Sets a JSON body.
    pub fn json(self, body: &serde_json::Value) -> Self {
        self.body("application/json", body.to_string())
    }

    /// Puts the call under the quota governor, as one of many that a long read or write makes.
    pub fn metered(mut self) -> Self {
        self.metered = true;
        self
    }

    /// Names the query whose literals must stay out of error messages.
    pub(crate) fn carrying(mut self, soql: &str) -> Self {
        self.soql = Some(soql.into());
        self
    }

    pub(crate) fn link(&self) -> &str {
        &self.link
    }

    /// The link without its query string, which may hold literals.
    pub(crate) fn path(&self) -> &str {
        self.link.split('?').next().unwrap_or_default()
    }

    /// The only way from a link to a URL, so that no request leaves the org's API.
    pub(crate) fn url(&self, instance: &Url) -> Result<Url> {
        let url = instance.join(&self.link).ok().filter(|url| {
            url.origin() == instance.origin()
                && url.username().is_empty()
                && url.password().is_none()
                && ["/services/data/", "/services/async/"]
                    .iter()
                    .any(|api| url.path().starts_with(api))
        });
        url.ok_or_else(|| Error::ForeignLink { instance: instance.origin().ascii_serialization() })
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path())
    }
}

/// A successful reply, whole and inflated.
#[non_exhaustive]
pub struct Reply {
    /// The request's path.
    pub path: String,
    /// The HTTP status: 2xx, or 304.
    pub status: u16,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Bytes,
    /// Whether an earlier try of this call may have been carried out as well.
    pub repeated: bool,
}

impl Reply {
    /// The body as JSON. The error gives a position and never a value.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        parse_json(&self.path, &self.body)
    }
}

/// JSON that is whole but not what we expect, which seldom changes on another try.
pub(crate) const UNEXPECTED_SHAPE: &str = "has an unexpected shape";

pub(crate) fn parse_json<'a, T: serde::Deserialize<'a>>(path: &str, body: &'a [u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| {
        let problem = match error.classify() {
            serde_json::error::Category::Eof => "is cut short",
            serde_json::error::Category::Data => UNEXPECTED_SHAPE,
            _ => "is not JSON",
        };
        Error::malformed(
            path,
            format!("{problem} (line {}, column {})", error.line(), error.column()),
        )
    })
}

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Passes `name` if it can stand in a URL's path as it is: an API name or an Id.
///
/// `what` names the argument in the error, as in "object name".
pub fn checked_name<'a>(what: &str, name: &'a str) -> Result<&'a str> {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if plain && (1..=255).contains(&name.len()) {
        return Ok(name);
    }
    Err(Error::Invalid(format!("invalid {what}: expected only letters, digits and underscores")))
}

/// Percent-encodes everything but the characters that RFC 3986 leaves unreserved.
pub fn url_encode(text: &[u8]) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    percent_encode(text, RESERVED).to_string()
}
