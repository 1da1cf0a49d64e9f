//! The HTTP server: what happens to every request, whatever it asks for.

mod body;
mod listener;
mod message;

use std::{
    io::{self, Read},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use axum::{Router, extract::ConnectInfo, response::Response};
use futures::TryStreamExt;
use tokio::time::{Instant, sleep_until};
use tokio_rustls::TlsAcceptor;

pub(crate) use body::PageCache;
pub(crate) use listener::new_tls;
pub(crate) use message::{JSON, Pieces, Reply, Request, form_value};

use self::listener::{Listener, Peer};
use crate::{Error, Fault, Logged, Org, Result, Route, api, remote, state::State, wan};

const MAX_URI_BYTES: usize = 16_384;
const MAX_BODY_BYTES: usize = 1 << 30;
const LOGGED_BODY_BYTES: usize = 64 << 10;

pub(crate) async fn serve(
    state: Arc<State>,
    tcp: tokio::net::TcpListener,
    tls: Option<TlsAcceptor>,
) -> io::Result<()> {
    let listener = Listener { state: Arc::clone(&state), tcp, tls, handshakes: Default::default() };
    let app = Router::new().fallback(async move |ConnectInfo(peer): ConnectInfo<Peer>, request| {
        exchange(state, peer, request).await.unwrap_or_else(|_| Response::new(body::reset()))
    });
    axum::serve(listener, app.into_make_service_with_connect_info::<Peer>()).await
}

/// Counts a request as running until it is dropped.
struct InFlight(Arc<State>);

impl InFlight {
    fn begin(state: &Arc<State>) -> Self {
        state.peak_in_flight.fetch_max(state.in_flight.fetch_add(1, Relaxed) + 1, Relaxed);
        Self(Arc::clone(state))
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.0.in_flight.fetch_sub(1, Relaxed);
    }
}

/// An error drops the connection.
async fn exchange(
    state: Arc<State>,
    peer: Peer,
    request: axum::extract::Request,
) -> io::Result<Response> {
    let in_flight = InFlight::begin(&state);
    let mut request = receive(request).await?;
    let arrived = Instant::now();
    let answered = tokio::task::spawn_blocking(move || {
        let switches = state.snapshot().switches;
        let controlled = request.target.starts_with("/emulator/");
        let mut reply = if controlled {
            remote::handle(&state, &request).unwrap_or_else(Reply::from)
        } else {
            answer(&state, &mut request)
        };
        let accepts_gzip =
            request.header("accept-encoding").is_some_and(|codings| codings.contains("gzip"));
        let gzip = switches.gzip && accepts_gzip && reply.body.size_hint().1 != Some(0);
        if gzip {
            reply = reply.header("content-encoding", "gzip");
        }
        if let (Some(Fault::TruncateGzip(part)), false) = (&request.fault, gzip) {
            request.fault = Some(Fault::Cut(*part));
        }
        let frames = body::encode(&state, &mut reply, gzip, request.fault.as_ref());
        (reply, frames, request.fault, switches.wan && !controlled)
    });
    let (reply, frames, fault, slow) = answered.await?;

    let mut delay = if let Some(Fault::Stall(millis)) = fault {
        Duration::from_millis(millis)
    } else {
        Duration::ZERO
    };
    let connecting = if peer.0.is_new() { wan::NEW_CONNECTION } else { Duration::ZERO };
    if slow {
        delay += wan::REQUEST + connecting + reply.work;
    }
    if !delay.is_zero() {
        sleep_until(arrived + delay).await;
    }
    if matches!(fault, Some(Fault::Reset | Fault::LoseReply)) {
        return Err(io::ErrorKind::ConnectionReset.into());
    }
    let mut response = Response::builder().status(reply.status);
    for (name, value) in reply.headers {
        response = response.header(name, value);
    }
    response
        .body(body::send(frames, slow && reply.download, fault, in_flight))
        .map_err(io::Error::other)
}

async fn receive(request: axum::extract::Request) -> io::Result<Request> {
    let (head, body) = request.into_parts();
    // Piece by piece, so that a large upload is not held twice.
    let (mut pieces, mut body) = (body.into_data_stream(), Vec::new());
    while let Some(piece) = pieces.try_next().await.map_err(io::Error::other)? {
        if body.len() + piece.len() > MAX_BODY_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        body.extend_from_slice(&piece);
    }
    if head.headers.get("content-encoding").is_some_and(|coding| coding == "gzip") {
        let mut inflated = Vec::new();
        flate2::read::GzDecoder::new(&*body)
            .take(MAX_BODY_BYTES as u64)
            .read_to_end(&mut inflated)?;
        body = inflated;
    }
    let headers = head.headers.iter().map(|(name, value)| {
        (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
    });
    let target = head.uri.path_and_query().map_or("/", |target| target.as_str());
    Ok(Request::new(head.method.as_str(), target, headers.collect(), body.into()))
}

/// Answers and logs a request for Salesforce.
fn answer(state: &Arc<State>, request: &mut Request) -> Reply {
    request.fault = state.faults.lock().draw(request);
    let org = state.snapshot();
    let refusal = |error: Error| match request.target.starts_with("/services/async/") {
        true => api::as_bulk1_error(request, error),
        false => error.into(),
    };
    let reply = match refused_by_edge(request) {
        Some(reply) => reply,
        None => match admit(state, &org, request) {
            Ok(()) => with_usage(
                state,
                &org,
                request,
                api::handle(state, &org, request).unwrap_or_else(refusal),
            ),
            Err(error) => refusal(error),
        },
    };
    state.log.lock().push(Logged {
        route: request.route,
        method: request.method.clone(),
        path: request.target.clone(),
        headers: request.headers.clone(),
        body: String::from_utf8_lossy(&request.body[..request.body.len().min(LOGGED_BODY_BYTES)])
            .into_owned(),
        soql: request.soql.clone(),
        status: if matches!(request.fault, Some(Fault::Reset | Fault::LoseReply)) {
            0
        } else {
            reply.status
        },
        rows: reply.rows,
        fault: request.fault.clone(),
    });
    reply.header("date", org.now.format("%a, %d %b %Y %H:%M:%S GMT"))
}

/// The reply to a request that never reaches the org.
fn refused_by_edge(request: &Request) -> Option<Reply> {
    let header_bytes: usize =
        request.headers.iter().map(|(name, value)| name.len() + value.len() + 4).sum();
    Some(match &request.fault {
        _ if request.target.len() > MAX_URI_BYTES => Reply::html(414, "URI Too Long"),
        _ if request.target.len() + header_bytes > MAX_URI_BYTES => {
            Reply::html(431, "Request Header Fields Too Large")
        }
        Some(Fault::Error { status, code, message }) if request.route == Route::Token => {
            Reply::json(
                *status,
                &serde_json::json!({ "error": code, "error_description": message }),
            )
        }
        Some(Fault::Error { status, code, message }) => Error::new(*status, code, message).into(),
        Some(Fault::Html(status)) => Reply::html(*status, "We are down for maintenance."),
        Some(Fault::Reply { status, headers, body }) => {
            let typed = headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type"));
            let mut reply = Reply::bytes(*status, JSON, body.clone());
            reply.headers.retain(|_| !typed);
            reply.headers.extend(headers.iter().cloned());
            reply
        }
        Some(Fault::ConcurrentLimit) => Error::concurrent_limit().into(),
        Some(Fault::DailyLimit) => Error::daily_limit().into(),
        Some(Fault::Reset) => Reply::empty(500),
        _ => return None,
    })
}

/// Checks the session and the org's limits, and counts the call.
fn admit(state: &State, org: &Org, request: &Request) -> Result<()> {
    if !request.route.is_api_call() {
        return Ok(());
    }
    if request.fault == Some(Fault::ExpireSessionAndCursors) {
        state.cursors.lock().tie_to_sessions();
    }
    if request.fault.as_ref().is_some_and(Fault::ends_sessions) {
        state.sessions.lock().end_all();
    }
    state.sessions.lock().check(request.session(), org)?;
    if org.switches.concurrent_limit.is_some_and(|most| state.in_flight.load(Relaxed) > most) {
        return Err(Error::concurrent_limit());
    }
    if state.api_usage.load(Relaxed) >= org.switches.daily_api_limit {
        return Err(Error::daily_limit());
    }
    state.api_usage.fetch_add(1, Relaxed);
    Ok(())
}

fn with_usage(state: &State, org: &Org, request: &Request, reply: Reply) -> Reply {
    if !request.route.is_api_call() {
        return reply;
    }
    let (used, most) = (state.api_usage.load(Relaxed), org.switches.daily_api_limit);
    let per_app = if org.switches.limit_info_per_app {
        "; per-app-api-usage=17/250(appName=emulator)"
    } else {
        ""
    };
    reply.header("sforce-limit-info", format!("api-usage={used}/{most}{per_app}"))
}
