//! Salesforce OAuth flows, token caching and refresh-token storage.

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cli;
mod endpoint;
mod error;
mod jwt;
mod network;
mod refresh;
mod session;
mod sources;
mod store;
mod tokens;

pub use cli::SfCli;
pub use endpoint::LoginUrl;
pub use error::{Error, Result};
pub use jwt::Jwt;
pub use network::NetworkError;
pub use refresh::RefreshToken;
pub use secrecy::{ExposeSecret, SecretString};
pub use session::{Session, TokenSource};
pub use sources::{AccessToken, ClientCredentials, Password};
pub use store::{FileStore, MemoryStore, TokenLease, TokenStore};
pub use tokens::Tokens;
