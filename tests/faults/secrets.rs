//! Every secret of the emulator contains one marker. No failure may show it, nor a cell or literal.

use std::io::{Read, Seek};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use salesforce_arrow::{Operation, Org, OrgBuilder, col};
use sf_emulator::{Emulator, Fault, Generated, IdLayout, Route, Rule, json};
use tracing_subscriber::fmt::format::FmtSpan;

use crate::support::{THING, run, things};

const SECRET: &str = "S3CR3T";
const PRIVATE: &str = "PR1VATE";

/// What a read shows of itself: the `Debug` of its handles, and its error both ways.
async fn exposed(org: OrgBuilder, transport: &str) -> String {
    let org = org
        .setting("sf_retry_backoff_ms", "0")
        .setting("sf_retry_max", "2")
        .setting("sf_bulk_poll_interval_ms", "1");
    let mut shown = format!("{org:?}");
    let org = match org.setting("sf_force_transport", transport).build() {
        Ok(org) => org,
        Err(error) => return format!("{shown} failed: {error} {error:?}"),
    };
    let scan = org.scan(THING).filter(col("Code__c").eq(PRIVATE));
    if let Err(error) = async { run(scan.plan().await?).await }.await {
        shown += &format!(" failed: {error} {error:?}");
    }
    shown + &format!("{org:?}")
}

fn private_things() -> Emulator {
    let emulator = things(0, IdLayout::Sequential);
    emulator
        .generate(
            THING,
            Generated::rows(300).cycle("Code__c", [PRIVATE]).cycle("N__c", [7_654_321]),
        )
        .unwrap();
    emulator.configure(|org| org.rotate_refresh_tokens = true);
    emulator
}

/// Runs `work` with all tracing on, and checks both what it returns and what it traced.
/// Returns the trace.
async fn assert_discreet(work: impl Future<Output = Vec<String>>) -> String {
    // With one subscriber alone, tracing lets the threads of other tests switch events off.
    let _second = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());
    let file = Arc::new(tempfile::tempfile().unwrap());
    let tracer = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::TRACE)
        .with_span_events(FmtSpan::FULL);
    let guard = tracing::subscriber::set_default(tracer.with_writer(file.clone()).finish());
    let mut shown = work.await;
    drop(guard);
    assert!(shown.iter().filter(|text| text.contains("failed: ")).count() * 2 > shown.len());

    let mut trace = String::new();
    (&*file).rewind().and_then(|()| (&*file).read_to_string(&mut trace)).unwrap();
    assert!(trace.contains("/services/data"), "nothing was traced");
    shown.extend(trace.lines().map(str::to_owned));
    for text in shown {
        assert!(!text.contains(SECRET) && !text.contains(PRIVATE), "{text}");
    }
    trace
}

#[tokio::test]
async fn a_failed_write_shows_its_reference_name_and_no_cell() {
    let trace = assert_discreet(async {
        let (emulator, mut shown) = (private_things(), Vec::new());
        let org = Org::builder().options(emulator.options()).allow_writes(true);
        let org = org.setting("sf_retry_backoff_ms", "0").build().unwrap();
        org.metadata().describe(THING).await.unwrap();
        let page = format!("<html>{SECRET} {PRIVATE}</html>");
        emulator.inject(Rule::new(Fault::reply(502, &page)).always());
        for api in ["rest", "bulk", "bulk1"] {
            for column in ["Code__c", "N__c"] {
                let cell: ArrayRef = Arc::new(StringArray::from(vec![PRIVATE]));
                let rows = RecordBatch::try_from_iter([(column, cell)]).unwrap();
                let sink = org.sink(THING).operation(Operation::Insert).option("api", api).unwrap();
                let sink = sink.option("reference_name", "nightly").unwrap();
                let error = sink.write_batches([rows]).await.unwrap_err();
                shown.push(format!("failed: {error} {error:?}"));
            }
        }
        shown
    })
    .await;
    assert!(trace.contains("nightly"));
}

#[tokio::test]
async fn no_failed_request_shows_a_secret_a_literal_or_a_cell() {
    assert_discreet(async {
        let (emulator, mut shown) = (private_things(), Vec::new());
        let rest = [Route::Token, Route::Describe, Route::Query, Route::QueryMore]
            .map(|route| (route, "rest"));
        let bulk =
            [Route::JobCreate, Route::JobStatus, Route::JobResults].map(|route| (route, "bulk"));
        for (route, transport) in rest.into_iter().chain(bulk) {
            let echo = if route == Route::Token {
                emulator.credentials().client_secret.clone()
            } else {
                String::new()
            };
            let quoted =
                if matches!(route, Route::Query | Route::JobCreate) { PRIVATE } else { &echo };
            let faults = [
                Fault::Error {
                    status: 400,
                    code: "MALFORMED_QUERY".into(),
                    message: format!("unexpected token: '{quoted}'"),
                },
                Fault::FailJob(format!("bad value: {PRIVATE}")),
                Fault::reply(
                    200,
                    &json!({ "records": SECRET, "fields": PRIVATE, "id": [SECRET] }).to_string(),
                ),
                Fault::reply(502, &format!("<html>{SECRET} {PRIVATE}</html>")),
                Fault::Rewrite { from: "7654321".into(), to: format!("\"{PRIVATE}\"") },
                Fault::ExpireSession,
                Fault::Reset,
                Fault::Truncate(0.6),
            ];
            for fault in faults {
                emulator.configure(|org| org.rotate_refresh_tokens = route != Route::Token);
                emulator.clear_faults();
                emulator.inject(Rule::new(fault).on(route).always());
                shown.push(exposed(Org::builder().options(emulator.options()), transport).await);
            }
        }
        shown
    })
    .await;
}

#[tokio::test]
async fn no_failed_login_shows_its_credentials() {
    assert_discreet(async {
        let (emulator, mut shown) = (private_things(), Vec::new());
        let known = emulator.credentials();
        let wrong = format!("wrong.{SECRET}");
        let host = emulator.url().trim_start_matches("http://");
        let pem = format!("-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----");
        let (auth_url, broken_url) =
            (format!("force://id:{wrong}:{wrong}@{host}"), format!("force://{wrong}@{host}"));
        let (proxy, broken_proxy) =
            (format!("http://user:{wrong}@{host}"), format!("http://user:{wrong}@["));
        let with_password = format!("http://user:{wrong}@{host}");
        let logins: [&[(&str, &str)]; 11] = [
            &[("refresh_token", &wrong)],
            &[("refresh_token", &known.refresh_token), ("client_secret", &wrong)],
            &[("auth_source", "client_credentials"), ("client_secret", &wrong)],
            &[
                ("username", &known.username),
                ("password", &wrong),
                ("security_token", &wrong),
                ("client_secret", &known.client_secret),
            ],
            &[("username", &known.username), ("private_key", &pem)],
            &[("access_token", &wrong), ("instance_url", emulator.url())],
            &[("sfdx_auth_url", &auth_url)],
            &[("sfdx_auth_url", &broken_url)],
            &[("refresh_token", &wrong), ("proxy_url", &proxy)],
            &[("refresh_token", &wrong), ("proxy_url", &broken_proxy)],
            &[("refresh_token", &wrong), ("login_url", &with_password)],
        ];
        for login in logins {
            let usual = emulator
                .options()
                .into_iter()
                .filter(|(name, _)| matches!(*name, "login_url" | "client_id" | "token_file"));
            shown.push(
                exposed(Org::builder().options(usual).options(login.iter().copied()), "rest").await,
            );
        }
        shown
    })
    .await;
}
