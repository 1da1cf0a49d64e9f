use std::process::Command;

use serde_json::json;
use sf_auth::{ExposeSecret, Result, Session, SfCli};

use crate::tokens;

const TOKEN: &str = "00D000000000001!marker";

/// Logs in through a stand-in for `sf` that runs `script`. Also gives the arguments of each run.
async fn login(source: SfCli, script: &str) -> (Result<Session>, String) {
    let folder = tempfile::tempdir().unwrap();
    let (draft, program, log) =
        (folder.path().join("draft"), folder.path().join("sf"), folder.path().join("log"));
    std::fs::write(
        &draft,
        format!("#!/bin/sh\nprintf '[%s]' \"$@\" >> '{}'\n{script}\n", log.display()),
    )
    .unwrap();
    // A program that this process wrote could still be open in a child that another test forked.
    assert!(Command::new("install").args([&draft, &program]).status().unwrap().success());
    let session = tokens(source.program(program)).current().await;
    (session.map(|session| (*session).clone()), std::fs::read_to_string(log).unwrap())
}

fn display(token: &str) -> String {
    let org = json!({
        "id": "00D000000000001EAA",
        "accessToken": token,
        "instanceUrl": "http://127.0.0.1:1/",
    });
    format!("echo '{}'", json!({"status": 0, "result": org, "warnings": []}))
}

#[tokio::test]
async fn an_alias_is_enough_and_stays_one_argument() {
    let (session, arguments) = login(SfCli::new("--my org; x"), &display(TOKEN)).await;
    assert_eq!(session.unwrap().access_token().expose_secret(), TOKEN);
    assert_eq!(arguments, "[org][display][--target-org=--my org; x][--json]");
}

#[tokio::test]
async fn a_cli_that_hides_the_token_is_asked_for_it() {
    let shown = json!({"status": 0, "result": {"accessToken": TOKEN}});
    let script = format!(
        "if [ $2 = display ]; then {}; else echo '{shown}'; fi",
        display("[REDACTED] Use another command")
    );
    let (session, arguments) = login(SfCli::default_org(), &script).await;
    assert_eq!(session.unwrap().access_token().expose_secret(), TOKEN);
    assert_eq!(arguments, "[org][display][--json][org][auth][show-access-token][--json]");
}

#[tokio::test]
async fn a_failure_says_how_to_log_in_and_repeats_no_output() {
    let refusal = json!({"status": 1, "name": "NamedOrgNotFoundError", "message": TOKEN});
    for (script, cause) in [
        (format!("echo '{refusal}'; exit 1"), "NamedOrgNotFoundError"),
        (format!("echo '{TOKEN}'; exit 3"), "3"),
    ] {
        let message = login(SfCli::new("work"), &script).await.0.unwrap_err().to_string();
        assert!(
            message.contains("sf org login web --alias work") && message.contains(cause),
            "{message}"
        );
        assert!(!message.contains("marker"), "{message}");
    }
}

#[tokio::test]
async fn a_missing_cli_is_named() {
    let error = tokens(SfCli::new("work").program("/nonexistent/sf")).current().await.unwrap_err();
    assert!(error.to_string().contains("install the Salesforce CLI"), "{error}");
}
