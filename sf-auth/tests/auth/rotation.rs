use futures::future::try_join_all;
use sf_auth::{Error, FileStore};
use sf_emulator::{Emulator, Fault, Route, Rule};

use crate::{assert_no_secret, refresh_token, tokens};

fn rotating() -> Emulator {
    Emulator::builder().configure(|switches| switches.rotate_refresh_tokens = true).start().unwrap()
}

#[tokio::test]
async fn later_runs_log_in_with_the_original_token_even_at_once() {
    let emulator = rotating();
    tokens(refresh_token(&emulator)).current().await.unwrap();
    let runs: Vec<_> = (0..6).map(|_| tokens(refresh_token(&emulator))).collect();
    try_join_all(runs.iter().map(|run| run.current())).await.unwrap();

    let stored = std::fs::read_to_string(emulator.token_file()).unwrap();
    assert!(
        stored.contains(r#""version": 1"#)
            && !stored.contains(&emulator.credentials().refresh_token)
    );
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(emulator.token_file().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[tokio::test]
async fn a_token_that_is_not_rotated_is_not_stored() {
    let emulator = Emulator::start().unwrap();
    tokens(refresh_token(&emulator)).current().await.unwrap();
    assert!(!emulator.token_file().exists());
}

#[tokio::test]
async fn a_caller_that_gives_up_does_not_lose_the_rotated_token() {
    let emulator = rotating();
    emulator.inject(Rule::new(Fault::Stall(100)).on(Route::Token));
    let impatient = tokens(refresh_token(&emulator));
    assert!(futures::poll!(Box::pin(impatient.current())).is_pending());
    drop(impatient);
    tokens(refresh_token(&emulator)).current().await.unwrap();
    tokens(refresh_token(&emulator)).current().await.unwrap();
    assert_eq!(emulator.count(Route::Token), 3);
}

#[tokio::test]
async fn a_store_that_cannot_be_written_matters_only_when_the_token_rotates() {
    let (emulator, not_a_folder) =
        (Emulator::start().unwrap(), tempfile::NamedTempFile::new().unwrap());
    let run = || {
        tokens(
            refresh_token(&emulator).store(FileStore::new(not_a_folder.path().join("tokens.json"))),
        )
    };
    run().current().await.unwrap();
    emulator.configure(|switches| switches.rotate_refresh_tokens = true);
    let message = run().current().await.unwrap_err().to_string();
    assert!(
        message.contains("could not be stored") && message.contains("SF_TOKEN_FILE"),
        "{message}"
    );
    assert_no_secret(&emulator, &message);
}

#[tokio::test]
async fn a_file_that_is_not_understood_stops_the_login_and_is_left_alone() {
    let emulator = rotating();
    let file = tempfile::tempdir().unwrap();
    let file = file.path().join("tokens.json");
    for (content, problem) in [(r#"{"version": 2}"#, "format 2"), ("{\"tok", "damaged")] {
        std::fs::write(&file, content).unwrap();
        let error = tokens(refresh_token(&emulator).store(FileStore::new(&file)))
            .current()
            .await
            .unwrap_err();
        assert!(error.to_string().contains(problem), "{error}");
        assert_eq!(std::fs::read_to_string(&file).unwrap(), content);
    }
    assert_eq!(emulator.count(Route::Token), 0);
}

#[tokio::test]
async fn a_lost_refresh_is_worth_repeating_only_if_the_app_is_known_not_to_rotate() {
    let emulator = Emulator::start().unwrap();
    let lose_one = || emulator.inject(Rule::new(Fault::LoseReply).on(Route::Token));
    lose_one();
    let error = tokens(refresh_token(&emulator)).current().await.unwrap_err();
    assert!(matches!(error, Error::RefreshInDoubt(_)) && !error.is_transient(), "{error}");

    let tokens = tokens(refresh_token(&emulator));
    tokens.reject(&tokens.current().await.unwrap());
    lose_one();
    assert!(tokens.current().await.unwrap_err().is_transient());
    tokens.current().await.unwrap();
}
