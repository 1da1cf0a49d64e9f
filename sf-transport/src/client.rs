//! The handle on one org, and its views for single statements.

use std::{
    fmt,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use chrono::{DateTime, Utc};
use secrecy::SecretString;
use sf_auth::{Session, TokenSource, Tokens};
use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;

use crate::{
    ApiUsage, ApiVersion, Call, Error, Policy, Result, Verdict,
    instance::{Instance, lock},
    proxy,
    renewal::SessionHistory,
    trust,
};

/// The path that lists API versions. It alone costs no API call.
pub(crate) const VERSIONS_PATH: &str = "/services/data/";
/// How long we go on with cleaning up that nobody waits for.
pub(crate) const CLEANUP_TIME: Duration = Duration::from_secs(10);

/// What is fixed for the life of a [`Client`].
#[derive(Debug, Clone)]
pub struct ClientOptions {
    /// The API version of every call.
    pub api_version: ApiVersion,
    /// How long to wait for a connection.
    pub connect_timeout: Duration,
    /// A proxy for all requests. Without one, `HTTPS_PROXY` and its kin apply to https.
    pub proxy_url: Option<SecretString>,
    /// Requests in flight to this org at once, counted across the process. At most 100.
    pub max_in_flight: u32,
    /// Refuses any org but the one with this Id.
    pub org_id: Option<String>,
    /// Whether calls that change the org's data are allowed.
    pub allow_writes: bool,
}

impl Default for ClientOptions {
    fn default() -> Self {
        Self {
            api_version: ApiVersion::default(),
            connect_timeout: Duration::from_secs(10),
            proxy_url: None,
            max_in_flight: 10,
            org_id: None,
            allow_writes: false,
        }
    }
}

/// A handle on one org. Clones share connections, tokens and counters.
///
/// Calls need a Tokio runtime. The first one logs in.
#[derive(Clone)]
pub struct Client {
    pub(crate) shared: Arc<Shared>,
    policy: Arc<Policy>,
    pub(crate) meter: Arc<Meter>,
}

pub(crate) struct Shared {
    pub(crate) http: reqwest::Client,
    pub(crate) tokens: Tokens,
    pub(crate) options: ClientOptions,
    pub(crate) instance: OnceLock<Arc<Instance>>,
    pub(crate) clock: Mutex<Option<(DateTime<Utc>, Instant)>>,
    pub(crate) sessions: Mutex<SessionHistory>,
    pub(crate) cleanup: TaskTracker,
    /// Where the first call ran, for cleaning up after values dropped outside a runtime.
    runtime: OnceLock<Handle>,
}

/// The counters of one view. What it counts, the views that it came from count too.
#[derive(Default)]
pub(crate) struct Meter {
    parent: Option<Arc<Meter>>,
    pub(crate) calls: AtomicU64,
    pub(crate) metered_calls: AtomicU64,
    pub(crate) polls: AtomicU64,
    pub(crate) verdict: Mutex<Option<Verdict>>,
}

impl Meter {
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Meter> {
        std::iter::successors(Some(self), |meter| meter.parent.as_deref())
    }

    /// The outermost statement that this view belongs to, which owns the call budget.
    pub(crate) fn statement(&self) -> Option<&Meter> {
        self.lineage().filter(|meter| meter.parent.is_some()).last()
    }
}

impl Client {
    /// Makes a client. Nothing is sent yet.
    pub fn new(source: Arc<dyn TokenSource>, options: ClientOptions) -> Result<Self> {
        if !(1..=100).contains(&options.max_in_flight) {
            return Err(Error::Invalid("max_in_flight must be between 1 and 100".into()));
        }
        let http = http_client(&options)?;
        let mut tokens = Tokens::new(source, http.clone());
        if let Some(org_id) = &options.org_id {
            tokens = tokens.only_for_org(org_id)?;
        }
        let shared = Shared {
            http,
            tokens,
            options,
            instance: OnceLock::new(),
            clock: Mutex::default(),
            sessions: Mutex::default(),
            cleanup: TaskTracker::new(),
            runtime: OnceLock::new(),
        };
        shared.cleanup.close();
        Ok(Self { shared: Arc::new(shared), policy: Arc::default(), meter: Arc::default() })
    }

    /// The same client, counters included, under another policy.
    pub fn with_policy(&self, policy: Policy) -> Self {
        Self { policy: Arc::new(policy), ..self.clone() }
    }

    /// A view for one statement, with counters of its own and a call budget.
    ///
    /// A view made from such a view counts its own calls, and draws on the outer one's budget. So
    /// the scans of one sync or SQL statement share a budget. Outside a statement only Bulk jobs
    /// and [`admit`](Self::admit) are governed.
    pub fn for_statement(&self, policy: Policy) -> Self {
        let meter = Meter { parent: Some(self.meter.clone()), ..Meter::default() };
        Self { meter: Arc::new(meter), ..self.with_policy(policy) }
    }

    /// This view's policy.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The API version in use.
    pub fn api_version(&self) -> ApiVersion {
        self.shared.options.api_version
    }

    /// Requests that may be in flight at once.
    pub fn max_in_flight(&self) -> usize {
        self.shared.options.max_in_flight as usize
    }

    /// Fails unless the client was made with [`ClientOptions::allow_writes`].
    pub fn require_writes(&self) -> Result<()> {
        if self.shared.options.allow_writes { Ok(()) } else { Err(Error::WritesDisabled) }
    }

    /// Logs in, unless that has happened. The session names the org and its URL.
    pub async fn login(&self) -> Result<Arc<Session>> {
        let mut retry = self.retry();
        loop {
            match self.shared.tokens.current().await {
                Ok(session) => {
                    self.instance(&session);
                    return Ok(session);
                }
                Err(error) => retry.after(error.into()).await?,
            }
        }
    }

    /// API calls made through this view, retries included.
    pub fn calls(&self) -> u64 {
        self.meter.calls.load(Relaxed)
    }

    /// Bulk status polls made through this view.
    pub fn polls(&self) -> u64 {
        self.meter.polls.load(Relaxed)
    }

    /// The org's API usage, as of the latest reply.
    pub fn api_usage(&self) -> Option<ApiUsage> {
        lock(&self.shared.instance.get()?.ledger).reported()
    }

    /// Salesforce's time, reckoned from the latest reply. It is never ahead of Salesforce.
    pub fn server_time(&self) -> Option<DateTime<Utc>> {
        let (time, seen) = (*lock(&self.shared.clock))?;
        time.checked_add_signed(chrono::TimeDelta::from_std(seen.elapsed()).ok()?)
    }

    /// Asks Salesforce for its time, which costs no API call.
    pub async fn fetch_server_time(&self) -> Result<DateTime<Utc>> {
        self.send(Call::get(VERSIONS_PATH)).await?;
        self.server_time().ok_or_else(|| Error::malformed(VERSIONS_PATH, "has no Date header"))
    }

    /// Runs `work`, such as aborting a job, in the background for up to ten seconds. It may be
    /// called from `Drop` on any thread.
    pub fn clean_up(&self, work: impl Future<Output = ()> + Send + 'static) {
        let current = Handle::try_current().ok();
        if let Some(runtime) = current.as_ref().or(self.shared.runtime.get()) {
            let work = async move { tokio::time::timeout(CLEANUP_TIME, work).await };
            self.shared.cleanup.spawn_on(work, runtime);
        }
    }

    /// Waits until the jobs of dropped reads have been aborted, and a login under way has stored
    /// its token. Call it before the process exits.
    pub async fn settle(&self) {
        self.shared.cleanup.wait().await;
        tokio::time::timeout(CLEANUP_TIME, self.shared.tokens.settle()).await.ok();
    }

    pub(crate) fn instance(&self, session: &Session) -> &Arc<Instance> {
        self.shared.runtime.get_or_init(Handle::current);
        self.shared.instance.get_or_init(|| Instance::at(session.instance_url()))
    }

    /// This view with at most `attempts` tries, for calls that we can do without.
    pub(crate) fn impatient(&self, attempts: u32) -> Self {
        let max_attempts = self.policy.max_attempts.min(attempts);
        self.with_policy(Policy { max_attempts, ..self.policy().clone() })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("options", &self.shared.options)
            .field("policy", &self.policy)
            .finish_non_exhaustive()
    }
}

fn http_client(options: &ClientOptions) -> Result<reqwest::Client> {
    let unusable = |cause: &dyn fmt::Display| Error::Invalid(format!("cannot set up TLS: {cause}"));
    let mut builder = reqwest::Client::builder()
        .tls_backend_preconfigured(trust::tls().map_err(|error| unusable(&error))?)
        .user_agent(concat!("salesforce-arrow/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        // `Body` inflates, in far larger pieces.
        .no_gzip()
        .connect_timeout(options.connect_timeout)
        // A write on a connection that the server is just closing has an unknown outcome.
        .pool_idle_timeout(Duration::from_secs(30));
    builder = match &options.proxy_url {
        Some(proxy_url) => builder.proxy(proxy::named(proxy_url)?),
        None => proxy::from_variables(builder),
    };
    builder.build().map_err(|error| unusable(&sf_auth::NetworkError::from(error)))
}
