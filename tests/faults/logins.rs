use futures::TryStreamExt;
use futures::future::join_all;
use salesforce_arrow::Org;
use sf_emulator::{Emulator, Fault, IdLayout, Route, Rule};

use crate::support::{connect, failure, numbers_scan, read, things};
use crate::{BULK, REST, assert_mentions};

fn rotating() -> Emulator {
    let emulator = Emulator::start().unwrap();
    emulator.configure(|org| (org.rotate_refresh_tokens, org.refresh_ends_sessions) = (true, true));
    emulator
}

async fn users(org: &Org) -> usize {
    read(org.scan("User").columns(["Id"])).await.rows.len()
}

#[tokio::test]
async fn a_token_that_expires_between_result_pages_costs_one_login_and_no_second_job() {
    let emulator = things(3000, IdLayout::Sequential);
    emulator.configure(|org| org.bulk_chunk_rows = Some(1000));
    let scan = numbers_scan(&emulator, &[BULK]).await;
    emulator.inject(Rule::new(Fault::ExpireSession).on(Route::JobResults).skip(1));

    read(scan).await.assert_each_once(0..3000);
    assert_eq!((emulator.count(Route::Token), emulator.jobs().len()), (1, 1));
}

#[tokio::test]
async fn a_rotated_refresh_token_lets_the_next_run_log_in() {
    let emulator = rotating();
    for _run in 0..3 {
        assert_eq!(users(&connect(&emulator, &[])).await, 3);
    }
    assert_eq!(emulator.count(Route::Token), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn runs_that_start_together_never_replay_a_rotated_token() {
    let emulator = rotating();
    emulator.configure(|org| org.refresh_ends_sessions = false);
    let orgs: Vec<_> = (0..6).map(|_| connect(&emulator, &[])).collect();
    assert_eq!(join_all(orgs.iter().map(users)).await, [3; 6]);
    let logins = emulator.requests().into_iter().filter(|request| request.route == Route::Token);
    assert!(logins.into_iter().all(|login| login.status == 200));
}

#[tokio::test(flavor = "multi_thread")]
async fn many_reads_that_find_the_session_expired_share_one_login() {
    let emulator = rotating();
    let org = connect(&emulator, &[]);
    users(&org).await;
    emulator.expire_sessions();
    emulator.clear_log();
    assert_eq!(join_all((0..20).map(|_| users(&org))).await, [3; 20]);
    assert_eq!(emulator.count(Route::Token), 1);
}

#[tokio::test]
async fn reads_whose_cursors_die_with_the_session_do_not_take_turns_at_logging_in() {
    let emulator = things(2000, IdLayout::Sequential);
    emulator.configure(|org| org.cursors_die_with_session = true);
    let scan = numbers_scan(&emulator, &[REST, ("sf_parallel_pages", "false")]).await;
    let plan = scan.plan().await.unwrap();
    let (mut reads, mut rows) = ([plan.stream(), plan.stream()], [0, 0]);
    for page in 0..10 {
        for (read, rows) in reads.iter_mut().zip(&mut rows) {
            *rows += read.try_next().await.unwrap().unwrap().num_rows();
        }
        if page == 0 {
            emulator.expire_sessions();
        }
    }
    assert_eq!((rows, emulator.count(Route::Token)), ([2000; 2], 1));
}

#[tokio::test]
async fn a_refresh_whose_answer_is_lost_is_not_replayed() {
    let emulator = rotating();
    emulator.inject(Rule::new(Fault::LoseReply).on(Route::Token));
    failure(connect(&emulator, &[]).scan("User")).await;
    assert_eq!(emulator.count(Route::Token), 1);
}

#[tokio::test]
async fn settling_stores_the_token_of_a_refresh_that_nobody_waits_for() {
    let emulator = rotating();
    let org = connect(&emulator, &[]);
    assert!(futures::poll!(Box::pin(org.client().login())).is_pending());
    org.client().settle().await;
    assert!(emulator.token_file().exists());
}

#[tokio::test]
async fn an_access_token_that_has_expired_is_named() {
    let emulator = Emulator::start().unwrap();
    let options = [("access_token", &*emulator.access_token()), ("instance_url", emulator.url())];
    let org = Org::builder().options(options).build().unwrap();
    emulator.expire_sessions();
    assert_mentions(&failure(org.scan("User")).await, &["replace access_token"]);
}

#[tokio::test]
async fn a_token_revoked_during_a_read_ends_it_after_one_login() {
    let emulator = things(1000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[REST]).await;
    emulator.revoke_tokens();
    assert_mentions(&failure(scan).await, &["invalid_grant", "expired access/refresh token"]);
    assert_eq!(emulator.count(Route::Token), 1);
}

#[tokio::test]
async fn a_session_that_no_login_cures_does_not_loop() {
    let emulator = things(1000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[]).await;
    emulator.inject(Rule::new(Fault::ExpireSession).always());
    assert_mentions(&failure(scan).await, &["INVALID_SESSION_ID", "logging in again did not help"]);
    assert_eq!(emulator.count(Route::Token), 1);
}

#[tokio::test]
async fn the_jwt_audience_is_set_apart_from_the_login_host() {
    // The audience is only a claim: every request goes to the emulator.
    let audience = "https://test.salesforce.com";
    let emulator = Emulator::start().unwrap();
    emulator.configure(|org| org.jwt_audience = Some(audience.to_owned()));
    let jwt = |audience: &str| {
        let (known, key) = (emulator.credentials(), emulator.jwt_private_key().unwrap());
        let options = [
            ("login_url", emulator.url()),
            ("client_id", &known.client_id),
            ("username", &known.username),
            ("private_key", &key),
            ("jwt_audience", audience),
        ];
        Org::builder().options(options).build().unwrap()
    };
    assert_eq!(users(&jwt(audience)).await, 3);
    assert_mentions(
        &failure(jwt(emulator.url()).scan("User")).await,
        &["Audience validation failed", "jwt_audience"],
    );
}

#[tokio::test]
async fn client_credentials_on_a_generic_host_point_to_my_domain() {
    let emulator = Emulator::start().unwrap();
    emulator.configure(|org| org.my_domain = false);
    let options = emulator.options().into_iter().filter(|(name, _)| *name != "refresh_token");
    let org = Org::builder()
        .options(options)
        .option("auth_source", "client_credentials")
        .build()
        .unwrap();
    assert_mentions(
        &failure(org.scan("User")).await,
        &["not supported on this domain", "My Domain"],
    );
}
