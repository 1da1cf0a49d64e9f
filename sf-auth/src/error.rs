//! Why a login failed, and what to change.

use crate::NetworkError;

/// The result of logging in.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed login. No variant holds a secret.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A credential or option is missing or malformed. Nothing was sent.
    #[error("{0}")]
    Invalid(String),
    /// The login host refused the credentials.
    #[error("login at {host} was refused: {code}: {description} ({remedy})")]
    Refused {
        /// The login host.
        host: String,
        /// OAuth's `error`, such as `invalid_grant`.
        code: String,
        /// OAuth's `error_description`.
        description: String,
        /// What to change.
        remedy: &'static str,
    },
    /// The login host could not be reached, or the connection failed.
    #[error("login at {host}: {cause}")]
    Network {
        /// The login host.
        host: String,
        /// What happened to the connection.
        cause: NetworkError,
    },
    /// The login host's answer is neither a token nor an OAuth error.
    #[error(
        "login at {host} gave HTTP {status} and no token; check that login_url is the org's My \
         Domain or login host"
    )]
    NoToken {
        /// The login host.
        host: String,
        /// The HTTP status.
        status: u16,
    },
    /// A refresh got no clear answer, and repeating it could revoke the app's access.
    #[error(
        "{0}; it was not repeated, as Salesforce may have rotated the refresh token. Try again, \
         and authorise the app anew if the token is refused"
    )]
    RefreshInDoubt(Box<Error>),
    /// The credentials belong to another org than the one required.
    #[error("these credentials are for {found}, not for org {expected}; check them and org_id")]
    WrongOrg {
        /// The org required.
        expected: String,
        /// The org reached.
        found: String,
    },
    /// A rotated refresh token could not be read or stored.
    #[error("{0}")]
    Store(String),
    /// A source outside this crate failed: Salesforce's CLI, or the user's own.
    #[error("{0}")]
    Source(String),
}

impl Error {
    /// Whether the same login may work a little later.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Network { cause, .. } => !matches!(cause, NetworkError::Certificate(_)),
            Self::NoToken { status, .. } => {
                matches!(status, 200 | 406 | 408 | 420 | 429 | 500 | 502..=504)
            }
            _ => false,
        }
    }

    /// Whether the login host may have issued a token that never reached us.
    pub(crate) fn may_have_issued(&self) -> bool {
        match self {
            Self::Network { cause, .. } => cause.may_have_arrived(),
            Self::NoToken { status, .. } => matches!(status, 200 | 500 | 502 | 504),
            _ => false,
        }
    }
}
