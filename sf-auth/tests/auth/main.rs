//! Logins against the emulator.

#[cfg(unix)]
mod cli;
mod flows;
mod rotation;

use std::sync::Arc;

use sf_auth::{FileStore, LoginUrl, RefreshToken, TokenSource, Tokens};
use sf_emulator::Emulator;

fn tokens(source: impl TokenSource) -> Tokens {
    Tokens::new(Arc::new(source), reqwest::Client::new())
}

fn login_url(emulator: &Emulator) -> LoginUrl {
    emulator.url().parse().unwrap()
}

/// A source as a new process would make it, from the original token.
fn refresh_token(emulator: &Emulator) -> RefreshToken {
    let credentials = emulator.credentials();
    RefreshToken::new(
        login_url(emulator),
        &credentials.client_id,
        credentials.refresh_token.as_str(),
    )
    .store(FileStore::new(emulator.token_file()))
}

fn assert_no_secret(emulator: &Emulator, text: &str) {
    assert!(!emulator.secrets().iter().any(|secret| text.contains(secret)), "{text}");
}
