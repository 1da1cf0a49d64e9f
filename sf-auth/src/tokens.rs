//! The current session, shared by every request.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use tracing::Instrument;

use crate::{Error, Result, Session, TokenSource, session::is_org_id};

/// How long a refusal is repeated to callers, so that a crowd of them cannot lock the user out.
const REFUSAL_MEMORY: Duration = Duration::from_secs(5);

type Login = Shared<BoxFuture<'static, (Result<Arc<Session>>, Instant)>>;

/// Logs in when needed, once however many callers are waiting.
pub struct Tokens {
    source: Arc<dyn TokenSource>,
    http: reqwest::Client,
    /// The org asked for, or else the first one reached. Every later login must reach it too.
    org_id: Arc<Mutex<Option<String>>>,
    login: Mutex<Option<Login>>,
}

impl Tokens {
    /// Logs in through `http`, which must not follow redirects.
    pub fn new(source: Arc<dyn TokenSource>, http: reqwest::Client) -> Self {
        Self { source, http, org_id: Arc::default(), login: Mutex::default() }
    }

    /// Refuses any org but this one.
    pub fn only_for_org(self, org_id: &str) -> Result<Self> {
        if !is_org_id(org_id) {
            return Err(Error::Invalid(
                "org_id must be 15 or 18 letters and digits, beginning with 00D".into(),
            ));
        }
        *lock(&self.org_id) = Some(org_id.to_owned());
        Ok(self)
    }

    /// The session in use, logging in first if there is none.
    pub async fn current(&self) -> Result<Arc<Session>> {
        let login = {
            let mut login = lock(&self.login);
            login.take_if(|login| match login.peek() {
                Some((Err(error), at)) => error.is_transient() || at.elapsed() > REFUSAL_MEMORY,
                _ => false,
            });
            login.get_or_insert_with(|| self.start_login()).clone()
        };
        login.await.0
    }

    /// Whether `session` is still the one in use.
    pub fn is_current(&self, session: &Arc<Session>) -> bool {
        lock(&self.login).as_ref().is_some_and(|login| gave(login, session))
    }

    /// Reports that Salesforce rejected `session`. If it is still the one in use, the next caller
    /// logs in.
    pub fn reject(&self, session: &Arc<Session>) {
        lock(&self.login).take_if(|login| gave(login, session));
    }

    /// Waits for a login that is under way. A process that ends sooner may lose a rotated token.
    pub async fn settle(&self) {
        let login = lock(&self.login).clone();
        if let Some(login) = login {
            drop(login.await);
        }
    }

    /// The login is a task of its own, since one that is cancelled midway could lose a rotated
    /// token.
    fn start_login(&self) -> Login {
        let (source, http, org_id) = (self.source.clone(), self.http.clone(), self.org_id.clone());
        let login = async move {
            let session = source.login(&http).await?;
            check_org(&mut lock(&org_id), &session)?;
            tracing::debug!(instance = %session.instance_url(), "logged in");
            Ok(Arc::new(session))
        };
        let task = tokio::spawn(login.instrument(tracing::debug_span!("login")));
        let interrupted = |_| Err(Error::Source("the login was interrupted".into()));
        task.map(move |outcome| (outcome.unwrap_or_else(interrupted), Instant::now()))
            .boxed()
            .shared()
    }
}

impl std::fmt::Debug for Tokens {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tokens").field("source", &self.source).finish_non_exhaustive()
    }
}

fn gave(login: &Login, session: &Arc<Session>) -> bool {
    matches!(login.peek(), Some((Ok(current), _)) if Arc::ptr_eq(current, session))
}

/// The first 15 characters identify an org; the other three are a checksum.
fn check_org(required: &mut Option<String>, session: &Session) -> Result<()> {
    match (required.as_deref(), session.org_id()) {
        (None, found) => *required = found.map(Into::into),
        (Some(expected), Some(found)) if expected.get(..15) == found.get(..15) => {}
        (Some(expected), found) => {
            let found = found
                .map_or_else(|| "an org that they do not name".into(), |id| format!("org {id}"));
            return Err(Error::WrongOrg { expected: expected.to_owned(), found });
        }
    }
    Ok(())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
