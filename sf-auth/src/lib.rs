//! Salesforce OAuth flows, token caching and refresh-token storage.
//!
//! A [`TokenSource`] knows one way to log in. [`Tokens`] shares its session among any number of
//! callers.
//!
//! ```
//! use std::sync::Arc;
//! use sf_auth::{ClientCredentials, Tokens};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let emulator = sf_emulator::Emulator::start()?;
//! # let (my_domain, app) = (emulator.url(), emulator.credentials());
//! # let (client_id, client_secret) = (app.client_id.as_str(), app.client_secret.as_str());
//! let source = ClientCredentials::new(my_domain.parse()?, client_id, client_secret);
//! let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).build()?;
//! let tokens = Tokens::new(Arc::new(source), http);
//! let session = tokens.current().await?;
//!
//! // After a 401. However many callers do this, there is one new login.
//! tokens.reject(&session);
//! assert!(!Arc::ptr_eq(&session, &tokens.current().await?));
//! # Ok(())
//! # }
//! ```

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
