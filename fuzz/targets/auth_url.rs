//! Wherever an auth URL goes wrong, its token shows in no message. Nothing is sent.

#![no_main]

const TOKEN: &str = "5Aep.never.shown";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (before, after) = text.split_once('*').unwrap_or((text, ""));
    // After an `@` the token would be part of the host, which is no secret.
    if before.contains('@') || text.contains(TOKEN) {
        return;
    }
    let shown = match sf_auth::RefreshToken::from_sfdx_url(&format!("{before}:{TOKEN}@{after}")) {
        Ok(source) => format!("{source:?}"),
        Err(error) => format!("{error} {error:?}"),
    };
    assert!(!shown.contains(TOKEN));
});
