//! The one loop that decides whether a failed request is sent again.

use std::time::Duration;

use serde::de::DeserializeOwned;
use sf_auth::NetworkError;

use crate::{
    ApiError, Call, Client, Error, Replay, Reply, Result,
    attempt::{Opened, detached},
    call::UNEXPECTED_SHAPE,
    renewal::{Renewal, is_expired_token},
};

/// A host that has never answered is more likely misspelt than down.
const FIRST_CONTACT_ATTEMPTS: u32 = 3;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(120);

/// What is left of the retry policy for one piece of work.
///
/// A caller that finds a fault in a reply, such as a result page with too few rows, spends it with
/// [`after`](Self::after) and then fetches the reply again.
#[derive(Debug)]
pub struct Retry {
    client: Client,
    failures: u32,
    renewal: Renewal,
    /// Whether some try may have been carried out although it failed.
    in_doubt: bool,
}

impl Retry {
    /// Waits before the next try, or fails if `error` is permanent or the tries are used up.
    pub async fn after(&mut self, error: Error) -> Result<()> {
        let policy = self.client.policy();
        let allowed = self.attempts_for(&error).min(policy.max_attempts);
        self.failures += 1;
        self.renewal.start_over();
        if self.failures >= allowed {
            let attempts = self.failures;
            return Err(if allowed > 1 {
                Error::GaveUp { attempts, last: error.into() }
            } else {
                error
            });
        }
        let api = error.api();
        if let Some(instance) = self.client.shared.instance.get()
            && api.is_some_and(ApiError::is_concurrency_limit)
        {
            instance.slow_down();
        }
        let backoff = policy.backoff.saturating_mul(self.failures);
        let jittered = backoff.saturating_add((backoff / 4).mul_f64(fastrand::f64()));
        let asked = api.and_then(|api| api.retry_after).unwrap_or_default();
        let wait = jittered.max(asked.min(MAX_RETRY_AFTER));
        tracing::debug!(%error, attempt = self.failures, ?wait, "retrying");
        tokio::time::sleep(wait).await;
        Ok(())
    }

    pub(crate) fn could_cure(&self, error: &Error) -> bool {
        is_expired_token(error) || self.attempts_for(error) > 1
    }

    /// The error table: how many tries in all each kind of failure deserves.
    fn attempts_for(&self, error: &Error) -> u32 {
        const ALL: u32 = u32::MAX;
        match error {
            Error::Auth(sf_auth::Error::Network {
                cause: NetworkError::Unreachable(_), ..
            }) if self.client.shared.instance.get().is_none() => FIRST_CONTACT_ATTEMPTS,
            Error::Auth(error) if error.is_transient() => ALL,
            Error::Network { cause: NetworkError::Certificate(_), .. } => 1,
            Error::Malformed { problem, .. } if problem.starts_with(UNEXPECTED_SHAPE) => 3,
            Error::Network { .. } | Error::Malformed { .. } => ALL,
            Error::Api(api) => match (api.code.as_deref().unwrap_or_default(), api.status) {
                _ if api.is_concurrency_limit() => ALL,
                ("QUERY_TIMEOUT" | "OPERATION_TOO_LARGE" | "QUERY_TOO_COMPLICATED", _) => 1,
                ("UNABLE_TO_LOCK_ROW" | "TOO_MANY_APEX_REQUESTS", _) => ALL,
                ("TXN_SECURITY_METERING_ERROR", _) => 2,
                (_, 420) => 3,
                ("", 406) | (_, 408 | 429 | 500 | 502..=504) => ALL,
                _ => 1,
            },
            _ => 1,
        }
    }

    /// Tries `call` until `finish` accepts a reply.
    pub(crate) async fn run<T, U, Read>(
        &mut self,
        call: &Call,
        read: impl Fn(Opened) -> Read + Clone + Send + Sync + 'static,
        finish: impl Fn(U, bool) -> Result<T>,
    ) -> Result<T>
    where
        Read: Future<Output = Result<U>> + Send,
        U: Send + 'static,
    {
        if call.replay != Replay::Safe {
            self.client.require_writes()?;
        }
        let error = loop {
            let (client, sent, read) = (self.client.clone(), call.clone(), read.clone());
            let (session, outcome) = detached(async move {
                let mut session = None;
                let outcome =
                    async { read(client.attempt(&sent, &mut session).await?).await }.await;
                (session, outcome)
            })
            .await
            .unwrap_or_else(|error| (None, Err(error)));
            let error = match outcome.and_then(|reply| finish(reply, self.in_doubt)) {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            if let Some(session) = session.filter(|_| is_expired_token(&error)) {
                if self.renewal.after_rejection(&self.client, call, &session).await {
                    continue;
                }
                break error;
            }
            self.in_doubt |= may_have_been_carried_out(&error);
            if self.in_doubt && call.replay == Replay::OnlyIfUnsent {
                break error;
            }
            if let Err(error) = self.after(error).await {
                break error;
            }
        };
        let unknown = self.in_doubt && call.replay != Replay::Safe;
        Err(if unknown { Error::UnknownOutcome(error.into()) } else { error })
    }
}

fn may_have_been_carried_out(error: &Error) -> bool {
    match error {
        Error::Network { cause, .. } => cause.may_have_arrived(),
        Error::Api(api) => api.status >= 500 || api.status == 406,
        Error::Malformed { .. } | Error::TooLarge { .. } | Error::Interrupted => true,
        _ => false,
    }
}

impl Client {
    /// A fresh allowance of tries under this view's policy.
    pub fn retry(&self) -> Retry {
        Retry { client: self.clone(), failures: 0, renewal: Renewal::default(), in_doubt: false }
    }

    /// Sends `call`, renewing the token and retrying as far as the policy and its [`Replay`] allow.
    pub async fn send(&self, call: Call) -> Result<Reply> {
        self.send_with(call, Ok).await
    }

    /// Like [`send`](Self::send), for a JSON reply. One that does not parse counts as lost.
    pub async fn send_json<T: DeserializeOwned>(&self, call: Call) -> Result<T> {
        self.send_with(call, |reply| reply.json()).await
    }

    /// Like [`send`](Self::send), with the errors of `parse` going through the retry loop too.
    pub async fn send_with<T>(&self, call: Call, parse: impl Fn(Reply) -> Result<T>) -> Result<T> {
        let limit = self.policy().max_reply_bytes;
        let read = move |opened: Opened| opened.into_reply(limit);
        self.retry().run(&call, read, |reply, repeated| parse(Reply { repeated, ..reply })).await
    }
}
