//! Requests and replies, as the handlers see them.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use serde_json::Value as Json;

use crate::{Error, Fault, Result, Route};

#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) route: Route,
    pub(crate) method: String,
    /// The path and query string, as sent.
    pub(crate) target: String,
    /// With names in lower case.
    pub(crate) headers: BTreeMap<String, String>,
    /// Already inflated.
    pub(crate) body: Bytes,
    /// The query that the request starts.
    pub(crate) soql: Option<String>,
    /// The injected fault, for those that only a handler can carry out.
    pub(crate) fault: Option<Fault>,
}

impl Request {
    pub(crate) fn new(
        method: &str,
        target: &str,
        headers: BTreeMap<String, String>,
        body: Bytes,
    ) -> Self {
        let (method, target) = (method.to_owned(), target.to_owned());
        let mut request =
            Self { route: Route::Unknown, method, target, headers, body, soql: None, fault: None };
        request.route = Route::of(&request.method, &request.path());
        request.soql = match request.route {
            Route::Query | Route::Tooling => request.parameter("q"),
            Route::JobCreate => {
                request.json().ok().and_then(|job| Some(job["query"].as_str()?.to_owned()))
            }
            Route::Composite => {
                crate::api::subrequests(&request).into_iter().flatten().find_map(|part| part.soql)
            }
            _ => None,
        };
        request
    }

    pub(crate) fn path(&self) -> Vec<&str> {
        let path = self.target.split_once('?').map_or(&*self.target, |(path, _)| path);
        path.split('/').filter(|segment| !segment.is_empty()).collect()
    }

    /// A segment of the path after `/services/data/<version>`, or `""`.
    pub(crate) fn segment(&self, position: usize) -> &str {
        self.path().get(3 + position).copied().unwrap_or_default()
    }

    /// Such as `/services/data/v66.0`.
    pub(crate) fn base(&self) -> String {
        format!("/services/data/v{:.1}", self.version())
    }

    /// The API version in the path, or 0.
    pub(crate) fn version(&self) -> f64 {
        let number =
            self.path().get(2).and_then(|version| version.trim_start_matches('v').parse().ok());
        number.unwrap_or_default()
    }

    pub(crate) fn parameter(&self, name: &str) -> Option<String> {
        form_value(self.target.split_once('?')?.1.as_bytes(), name)
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// The access token, or `""`.
    pub(crate) fn session(&self) -> &str {
        let bearer = self.header("authorization").and_then(|value| Some(value.split_once(' ')?.1));
        bearer.or(self.header("x-sfdc-session")).unwrap_or_default()
    }

    pub(crate) fn json(&self) -> Result<Json> {
        Ok(serde_json::from_slice(&self.body)?)
    }
}

pub(crate) fn form_value(form: &[u8], name: &str) -> Option<String> {
    url::form_urlencoded::parse(form)
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into_owned())
}

/// A body that is rendered piece by piece, as it is sent.
pub(crate) type Pieces = Box<dyn Iterator<Item = Bytes> + Send>;

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Pieces,
    /// The records in the body, for the log.
    pub(crate) rows: u64,
    /// What the wide-area profile adds to the round trip.
    pub(crate) work: Duration,
    /// Whether the wide-area profile limits the rate of the body.
    pub(crate) download: bool,
    /// Replies with the same key have the same body.
    pub(crate) cache_key: Option<String>,
}

impl Reply {
    pub(crate) fn empty(status: u16) -> Self {
        let body = Box::new(std::iter::empty());
        Self {
            status,
            headers: Vec::new(),
            body,
            rows: 0,
            work: Duration::ZERO,
            download: false,
            cache_key: None,
        }
    }

    pub(crate) fn streamed(
        status: u16,
        content_type: &str,
        body: impl Iterator<Item = Bytes> + Send + 'static,
    ) -> Self {
        Self { body: Box::new(body), ..Self::empty(status) }.header("content-type", content_type)
    }

    pub(crate) fn bytes(status: u16, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self::streamed(status, content_type, std::iter::once(body.into()))
    }

    pub(crate) fn json(status: u16, body: &Json) -> Self {
        Self::bytes(status, JSON, body.to_string())
    }

    pub(crate) fn html(status: u16, reason: &str) -> Self {
        let page = format!("<h1>Bad Message {status}</h1><pre>reason: {reason}</pre>");
        Self::bytes(status, "text/html;charset=iso-8859-1", page)
    }

    pub(crate) fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    /// Takes the whole body out.
    pub(crate) fn take_body(&mut self) -> Vec<u8> {
        self.body.by_ref().collect::<Vec<_>>().concat()
    }
}

pub(crate) const JSON: &str = "application/json;charset=UTF-8";

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        let reply = Self::json(error.status, &error.body());
        if error.status == 401 { reply.header("www-authenticate", "Token") } else { reply }
    }
}
