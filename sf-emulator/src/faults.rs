//! Faults, and the rules that say which requests meet them.

use serde::{Deserialize, Serialize};

use crate::{Route, http::Request};

/// A new session that ends before it has ever worked is not a passing fault, so chaos spares it for
/// this many requests.
const SESSION_GRACE: u32 = 30;

/// Something that goes wrong with one request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant explains its members")]
pub enum Fault {
    /// A Salesforce error with this status, `errorCode` and message. Nothing is done.
    Error { status: u16, code: String, message: String },
    /// An HTML error page with this status, as the edge sends. Nothing is done.
    Html(u16),
    /// Exactly this reply. Nothing is done.
    Reply {
        status: u16,
        #[serde(default)]
        headers: Vec<(String, String)>,
        #[serde(default)]
        body: String,
    },
    /// The real reply, with every `from` in its body and headers replaced by `to`.
    Rewrite { from: String, to: String },
    /// 403 for too many requests at once.
    ConcurrentLimit,
    /// 403 for the daily limit.
    DailyLimit,
    /// All sessions end just before the request.
    ExpireSession,
    /// All sessions end, and the cursors that they opened answer 401 from then on.
    ExpireSessionAndCursors,
    /// The cursor that the request reads is gone for good.
    KillCursor,
    /// The connection drops before anything is done.
    Reset,
    /// The request is carried out, and then the connection drops.
    LoseReply,
    /// The reply waits this many milliseconds.
    Stall(u64),
    /// The body stops halfway for this many milliseconds.
    StallBody(u64),
    /// The connection drops after this fraction of the body.
    Cut(f64),
    /// The body ends after this fraction, as if it were whole.
    Truncate(f64),
    /// The same, but at the end of a CSV row.
    TruncateAtRow(f64),
    /// The same, but in the middle of the gzip stream. A reply that is not compressed is cut.
    TruncateGzip(f64),
    /// The body is `start`, and then `repeated` for ever.
    Endless { start: String, repeated: String },
    /// A REST page has at most this many rows.
    ShrinkPage(u64),
    /// This many rows of a later REST page are deleted just before it is read.
    DeleteRows(u64),
    /// The query, or the job, times out.
    QueryTimeout,
    /// The job that the request starts or polls fails with this message. A write job that meets it
    /// on closing, or a batch on being added, first saves half of its rows.
    FailJob(String),
    /// Someone else aborts the Bulk 2.0 job that the request starts or polls, likewise.
    AbortJob,
    /// The first row that the request writes, and every so manyth after it, fails on a lock.
    LockRows(usize),
}

impl Fault {
    /// A Salesforce error with this status and `errorCode`.
    pub fn status(status: u16, code: &str) -> Self {
        Self::Error { status, code: code.to_owned(), message: "The request failed.".to_owned() }
    }

    /// A reply with this status and body.
    pub fn reply(status: u16, body: &str) -> Self {
        Self::Reply { status, headers: Vec::new(), body: body.to_owned() }
    }

    /// A redirect to this URL.
    pub fn redirect(status: u16, location: &str) -> Self {
        Self::Reply {
            status,
            headers: vec![("location".into(), location.into())],
            body: String::new(),
        }
    }

    pub(crate) fn ends_sessions(&self) -> bool {
        matches!(self, Self::ExpireSession | Self::ExpireSessionAndCursors)
    }

    /// Whether the fault can happen to this kind of request.
    fn fits(&self, route: Route) -> bool {
        use Route::*;
        match self {
            Self::KillCursor | Self::DeleteRows(_) => route == QueryMore,
            Self::ShrinkPage(_) => matches!(route, Query | QueryMore),
            Self::QueryTimeout => matches!(route, Query | QueryMore | Composite | JobCreate),
            Self::FailJob(_) if route == BatchAdd => true,
            Self::FailJob(_) | Self::AbortJob => {
                matches!(route, JobCreate | JobStatus | IngestState | IngestStatus)
            }
            Self::LockRows(_) => matches!(route, Save | SaveRecord | IngestState | BatchAdd),
            Self::ConcurrentLimit
            | Self::DailyLimit
            | Self::ExpireSession
            | Self::ExpireSessionAndCursors => route.is_api_call(),
            _ => true,
        }
    }
}

/// A fault, and the requests that meet it: by default the next one that it can happen to, logins
/// aside.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    fault: Fault,
    on: Option<Route>,
    containing: Option<String>,
    #[serde(default)]
    skip: u64,
    #[serde(default = "once")]
    times: u64,
}

fn once() -> u64 {
    1
}

impl Rule {
    /// Injects this fault once.
    pub fn new(fault: Fault) -> Self {
        Self { fault, on: None, containing: None, skip: 0, times: once() }
    }

    /// Matches only this kind of request.
    pub fn on(self, route: Route) -> Self {
        Self { on: Some(route), ..self }
    }

    /// Matches only requests with this text in their path or SOQL.
    pub fn containing(self, text: &str) -> Self {
        Self { containing: Some(text.to_owned()), ..self }
    }

    /// Lets this many matching requests pass first.
    pub fn skip(self, skip: u64) -> Self {
        Self { skip, ..self }
    }

    /// Injects the fault this many times.
    pub fn times(self, times: u64) -> Self {
        Self { times, ..self }
    }

    /// Injects the fault until the faults are cleared.
    pub fn always(self) -> Self {
        self.times(u64::MAX)
    }

    fn matches(&self, request: &Request) -> bool {
        let has = |text: &String| {
            request.target.contains(text)
                || request.soql.as_ref().is_some_and(|soql| soql.contains(text))
        };
        self.times > 0
            && self.fault.fits(request.route)
            && self.on.map_or(request.route != Route::Token, |route| route == request.route)
            && self.containing.as_ref().is_none_or(has)
    }
}

/// Random faults from a seed. Logins are spared.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Chaos {
    /// The same seed gives the same faults to the same sequence of requests.
    pub seed: u64,
    /// The chance that a request meets a fault.
    pub rate: f64,
    /// The calm returns after this many faults.
    pub limit: u64,
    /// What is drawn from. The fractions of cut bodies are drawn too.
    pub faults: Vec<Fault>,
    /// The kinds of request that are exposed, or all if this is empty.
    pub routes: Vec<Route>,
}

impl Chaos {
    /// Up to 8 transient faults that lose no data, at a chance of a quarter per request.
    pub fn new(seed: u64) -> Self {
        use Fault::*;
        let faults = vec![
            Fault::reply(429, ""),
            Fault::status(500, "UNKNOWN_EXCEPTION"),
            Fault::status(503, "SERVER_UNAVAILABLE"),
            Html(502),
            ConcurrentLimit,
            ExpireSession,
            ExpireSessionAndCursors,
            KillCursor,
            Reset,
            LoseReply,
            Stall(20),
            StallBody(20),
            Cut(0.5),
            TruncateGzip(0.5),
            ShrinkPage(37),
        ];
        Self { seed, rate: 0.25, limit: 8, faults, routes: Vec::new() }
    }
}

impl Default for Chaos {
    fn default() -> Self {
        Self::new(0)
    }
}

/// The rules and the chaos in force.
#[derive(Default)]
pub(crate) struct Faults {
    pub(crate) rules: Vec<Rule>,
    pub(crate) chaos: Option<Chaos>,
    /// The requests that must pass before chaos ends a session again.
    session_grace: u32,
}

impl Faults {
    pub(crate) fn draw(&mut self, request: &Request) -> Option<Fault> {
        let mut drawn = None;
        for rule in self.rules.iter_mut().filter(|rule| rule.matches(request)) {
            if rule.skip > 0 {
                rule.skip -= 1;
            } else if drawn.is_none() {
                rule.times -= 1;
                drawn = Some(rule.fault.clone());
            }
        }
        self.session_grace = self.session_grace.saturating_sub(1);
        drawn.or_else(|| {
            let fault = self.chaos.as_mut()?.draw(request.route, self.session_grace == 0)?;
            if fault.ends_sessions() {
                self.session_grace = SESSION_GRACE;
            }
            Some(fault)
        })
    }
}

impl Chaos {
    fn draw(&mut self, route: Route, sessions_may_end: bool) -> Option<Fault> {
        let exposed = if self.routes.is_empty() {
            route != Route::Token
        } else {
            self.routes.contains(&route)
        };
        let mut rng = fastrand::Rng::with_seed(self.seed);
        self.seed = rng.u64(..);
        if !exposed || self.limit == 0 || rng.f64() >= self.rate {
            return None;
        }
        let fitting: Vec<_> = self
            .faults
            .iter()
            .filter(|fault| fault.fits(route) && (sessions_may_end || !fault.ends_sessions()))
            .collect();
        let mut fault = rng.choice(fitting)?.clone();
        if let Fault::Cut(part)
        | Fault::Truncate(part)
        | Fault::TruncateAtRow(part)
        | Fault::TruncateGzip(part) = &mut fault
        {
            *part = rng.f64();
        }
        self.limit -= 1;
        Some(fault)
    }
}
