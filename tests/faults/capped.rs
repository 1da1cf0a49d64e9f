//! Replies without an end, read under the default limits by a process that the kernel ends if it
//! takes too much memory or time.

use salesforce_arrow::Org;
use sf_emulator::{Emulator, Fault, Route, Rule};
use tokio::process::Command;

use crate::assert_mentions;
use crate::support::failure;

/// 512 MiB of data, and two minutes on a processor.
const CAPS: &str = "ulimit -d 524288 && ulimit -t 120";
const TEST: &str = "capped::a_reply_without_an_end_is_refused_within_the_caps";
/// Tells the capped process its transport, object and column.
const READ: &str = "SF_TEST_READ";

async fn failure_under_caps(emulator: &Emulator, read: &str) -> String {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(format!(r#"{CAPS} && exec "$0" --exact --nocapture {TEST}"#));
    command.arg(std::env::current_exe().unwrap()).envs(emulator.env()).env(READ, read);
    let output = command.output().await.unwrap();
    assert!(output.status.success(), "{read}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

async fn print_failure(read: &str) {
    let [transport, object, column] = read.split(' ').collect::<Vec<_>>().try_into().unwrap();
    let org = Org::builder().env().option("transport", transport);
    let org = org.setting("sf_retry_backoff_ms", "1").setting("sf_bulk_poll_interval_ms", "1");
    println!("{}", failure(org.build().unwrap().scan(object).columns([column])).await);
}

#[tokio::test]
async fn a_reply_without_an_end_is_refused_within_the_caps() {
    if let Ok(read) = std::env::var(READ) {
        return print_failure(&read).await;
    }
    let too_large = "larger than the limit of 134217728 bytes";
    let cases = [
        ("rest User Id", Route::Token, r#"{"access_token":""#, "x", "no token"),
        ("rest Nothing__c Id", Route::Describe, r#"[{"message":""#, "x", "HTTP 404"),
        ("rest User Id", Route::Describe, r#"{"fields":["#, " ", too_large),
        ("rest User Id", Route::Query, r#"{"records":"#, "[", too_large),
        ("bulk User Id", Route::JobResults, "", "x", "over 64 MiB"),
        ("bulk User Id", Route::JobResults, "\"Id\"\n\"", "x", "over 64 MiB"),
        ("bulk User Id", Route::JobResults, "\"Id\"\n", "\"\",", "more than 1 cells"),
        ("bulk User Id", Route::JobResults, "\"Id\"\n", "\"x\"\n", "rows and sent"),
        ("rest Attachment Body", Route::Blob, "", "x", "over 64 MiB"),
    ];
    for (read, route, start, repeated, expected) in cases {
        let emulator = Emulator::start().unwrap();
        let endless = Fault::Endless { start: start.into(), repeated: repeated.into() };
        emulator.inject(Rule::new(endless).on(route).always());
        assert_mentions(&failure_under_caps(&emulator, read).await, &[expected]);
    }
}
