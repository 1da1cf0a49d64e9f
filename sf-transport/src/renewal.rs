//! Decides whether a 401 is worth a new login.

use std::sync::{Arc, Weak};

use sf_auth::Session;

use crate::{Call, Client, Error, attempt::detached, instance::lock};

/// How often one call may be rejected again after its first renewal.
const MAX_FURTHER_REJECTIONS: u32 = 5;

/// What all calls of a client have learnt about its sessions.
#[derive(Default)]
pub(crate) struct SessionHistory {
    /// The latest session that Salesforce accepted.
    accepted: Weak<Session>,
    /// Whether there has been more than one.
    replaced: bool,
}

impl SessionHistory {
    pub(crate) fn accept(&mut self, session: &Arc<Session>) {
        self.accepted = Arc::downgrade(session);
    }
}

/// The 401s that one call has met.
#[derive(Debug, Default)]
pub(crate) struct Renewal {
    /// Whether the latest failure was a rejected token that has been renewed.
    renewed: bool,
    further_rejections: u32,
}

impl Renewal {
    /// After a failure of another kind, a 401 is news again.
    pub(crate) fn start_over(&mut self) {
        self.renewed = false;
    }

    /// Renews the token if that can help. Returns whether the call should be sent again.
    pub(crate) async fn after_rejection(
        &mut self,
        client: &Client,
        call: &Call,
        rejected: &Arc<Session>,
    ) -> bool {
        let tokens = &client.shared.tokens;
        let (has_worked, replaced) = {
            let history = lock(&client.shared.sessions);
            (history.accepted.as_ptr() == Arc::as_ptr(rejected), history.replaced)
        };
        let again = std::mem::replace(&mut self.renewed, true);
        self.further_rejections += u32::from(again);
        if self.further_rejections > MAX_FURTHER_REJECTIONS {
            return false;
        }
        // A refresh can end the previous token, so a 401 for one that is already replaced says
        // nothing.
        if !tokens.is_current(rejected) {
            return true;
        }
        let hopeless = match (call.reads_cursor, again) {
            (true, true) => true,
            // Logging in for a cursor that died with an earlier session would kill those of other
            // reads.
            (true, false) => replaced && is_alive(client, rejected).await,
            // A new session that has worked in the meantime has really ended too.
            (false, again) => again && !has_worked,
        };
        if !hopeless {
            lock(&client.shared.sessions).replaced = true;
            tokens.reject(rejected);
        }
        !hopeless
    }
}

/// Asks for the list of resources. If the session has ended, that costs no API call.
async fn is_alive(client: &Client, session: &Arc<Session>) -> bool {
    let (client, session) = (client.clone(), session.clone());
    let probe = async move {
        let (call, mut used) = (Call::get(client.api_version().rest("")), None);
        let answered = client.attempt(&call, &mut used).await.is_ok();
        answered && used.is_some_and(|used| Arc::ptr_eq(&used, &session))
    };
    detached(probe).await.unwrap_or(false)
}

pub(crate) fn is_expired_token(error: &Error) -> bool {
    error.api().is_some_and(|api| {
        (api.status == 401 || api.code.as_deref() == Some("InvalidSessionId"))
            && !api.message.contains("not valid for use with the REST API")
    })
}
