//! One try of one request.

use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use chrono::DateTime;
use reqwest::{
    RequestBuilder, Response, StatusCode,
    header::{ACCEPT_ENCODING, CONTENT_LENGTH, HeaderMap, HeaderValue},
};
use secrecy::ExposeSecret;
use sf_auth::{NetworkError, Session};
use tokio::sync::{Notify, OwnedSemaphorePermit};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::{
    ApiError, ApiUsage, Call, Client, Error, Reply, Result,
    body::Body,
    call::header,
    client::VERSIONS_PATH,
    instance::{Instance, lock},
    refusal::is_cut_short,
};

const MAX_ERROR_BYTES: usize = 1 << 20;
const UPLOAD_PIECE_BYTES: usize = 256 << 10;

/// A successful reply whose body is still to be read.
pub(crate) struct Opened {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Body,
    pub(crate) slot: OwnedSemaphorePermit,
}

impl Opened {
    pub(crate) async fn into_reply(mut self, limit: usize) -> Result<Reply> {
        let body = self.body.whole(limit).await?;
        drop(self.slot);
        Ok(Reply {
            path: self.body.path,
            status: self.status,
            headers: self.headers,
            body,
            repeated: false,
        })
    }
}

/// Runs `work` as a task of its own, which is aborted when this future is dropped.
///
/// Whatever holds or awaits a request slot runs this way. A future that its owner stops polling, as
/// a slow consumer does, would otherwise keep the slot from every other read.
pub(crate) async fn detached<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Result<T> {
    AbortOnDropHandle::new(tokio::spawn(work.in_current_span())).await.map_err(|error| match error
        .try_into_panic()
    {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => Error::Interrupted,
    })
}

impl Client {
    /// Sends `call` once and waits for the headers. `used` is set to the session that carried it.
    pub(crate) async fn attempt(
        &self,
        call: &Call,
        used: &mut Option<Arc<Session>>,
    ) -> Result<Opened> {
        let instance = self.instance(&*self.shared.tokens.current().await?);
        let slot = instance.slot(self.shared.options.max_in_flight).await?;
        // The token may have been replaced while we waited.
        let session = used.insert(self.shared.tokens.current().await?);
        let progress = Arc::new(Notify::new());
        let request = self.request(call, session, &progress)?;
        let unanswered =
            (call.link() != VERSIONS_PATH).then(|| self.charge(call, instance)).transpose()?;

        let sent = Instant::now();
        let timeout = self.policy().read_timeout;
        let path = call.path();
        let response = send(request, &progress, timeout)
            .instrument(tracing::debug_span!("request", method = %call.method, path))
            .await
            .map_err(|cause| Error::Network { path: path.to_owned(), cause })?;
        let (status, headers) = (response.status(), response.headers().clone());
        let elapsed = sent.elapsed();
        tracing::debug!(method = %call.method, path, status = status.as_u16(), ?elapsed, "reply");
        self.observe(&headers, instance, sent);
        drop(unanswered);

        let mut body = Body::new(response, path, timeout);
        if status.is_success() || status == StatusCode::NOT_MODIFIED {
            if call.link() != VERSIONS_PATH {
                lock(&self.shared.sessions).accept(session);
            }
            return Ok(Opened { status: status.as_u16(), headers, body, slot });
        }
        // Without its code a 400 or 403 cannot be told from a passing fault or a dead cursor.
        let needs_code = matches!(status.as_u16(), 400 | 403);
        let body = match body.whole(MAX_ERROR_BYTES).await {
            Ok(body) if needs_code && is_cut_short(header(&headers, "content-type"), &body) => {
                return Err(Error::malformed(path, format!("is cut short (HTTP {status})")));
            }
            Ok(body) => body,
            Err(error @ (Error::Network { .. } | Error::Malformed { .. })) if needs_code => {
                return Err(error);
            }
            Err(_) => Bytes::new(),
        };
        let body =
            String::from_utf8_lossy(&body).replace(session.access_token().expose_secret(), "***");
        let mut error =
            ApiError::parse(path, status.as_u16(), body.as_bytes(), call.soql.as_deref());
        error.retry_after =
            header(&headers, "retry-after").and_then(|s| s.parse().ok()).map(Duration::from_secs);
        Err(error.into())
    }

    fn request(
        &self,
        call: &Call,
        session: &Session,
        progress: &Arc<Notify>,
    ) -> Result<reqwest::RequestBuilder> {
        let url = call.url(session.instance_url())?;
        let token = session.access_token().expose_secret();
        let (name, credential) = if url.path().starts_with("/services/async/") {
            ("x-sfdc-session", token.to_owned())
        } else {
            ("authorization", format!("Bearer {token}"))
        };
        let mut credential = header_value(name, &credential)?;
        credential.set_sensitive(true);
        let mut request = self.shared.http.request(call.method.clone(), url);
        request = request.header(name, credential).header(ACCEPT_ENCODING, "gzip");
        for (name, value) in &call.headers {
            request = request.header(*name, header_value(name, value)?);
        }
        Ok(match &call.body[..] {
            [] => request,
            [body] if body.len() <= UPLOAD_PIECE_BYTES => request.body(body.clone()),
            pieces => request
                .header(CONTENT_LENGTH, pieces.iter().map(Bytes::len).sum::<usize>())
                .body(watched(pieces.to_vec(), progress.clone())),
        })
    }

    fn observe(&self, headers: &HeaderMap, instance: &Instance, sent: Instant) {
        if let Some(usage) = header(headers, "sforce-limit-info").and_then(ApiUsage::parse) {
            lock(&instance.ledger).report(usage, sent);
        }
        if let Some(time) =
            header(headers, "date").and_then(|date| DateTime::parse_from_rfc2822(date).ok())
        {
            *lock(&self.shared.clock) = Some((time.to_utc(), Instant::now()));
        }
    }
}

fn header_value(name: &str, value: &str) -> Result<HeaderValue> {
    HeaderValue::from_str(value)
        .map_err(|_| Error::Invalid(format!("the {name} header cannot hold control characters")))
}

/// A body that reports each piece taken from it, so that a long upload is not taken for a stall.
fn watched(body: Vec<Bytes>, progress: Arc<Notify>) -> reqwest::Body {
    let mut short = body.into_iter().flat_map(|mut rest| {
        std::iter::from_fn(move || {
            (!rest.is_empty()).then(|| rest.split_to(rest.len().min(UPLOAD_PIECE_BYTES)))
        })
    });
    let pieces = std::iter::from_fn(move || {
        progress.notify_one();
        short.next().map(Ok::<_, Infallible>)
    });
    reqwest::Body::wrap_stream(futures::stream::iter(pieces))
}

async fn send(
    request: RequestBuilder,
    progress: &Notify,
    timeout: Duration,
) -> Result<Response, NetworkError> {
    let mut response = std::pin::pin!(request.send());
    loop {
        tokio::select! {
            biased;
            response = &mut response => return Ok(response?),
            () = progress.notified() => {}
            () = tokio::time::sleep(timeout) => return Err(NetworkError::Stalled(timeout)),
        }
    }
}
