//! Other hosts, certificates and proxies. Every server here is one of the test's own, on loopback.

use std::sync::{Arc, Mutex};

use salesforce_arrow::Org;
use sf_emulator::{Emulator, Fault, IdLayout, ResultPages, Route, Rule};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::process::Command;

use crate::support::{THING, connect, failure, numbers_scan, read, run, things};
use crate::{BULK, REST, assert_mentions};

/// The ways to write a link to `other` so that it looks local.
fn disguises(own: &Emulator, other: &Emulator) -> [String; 4] {
    let host = other.url().trim_start_matches("http://");
    [
        other.url().to_owned(),
        format!("//{host}"),
        format!("{}@{host}", own.url()),
        format!("/\\\\{host}"),
    ]
}

fn rewrite(from: &str, to: String, route: Route) -> Rule {
    Rule::new(Fault::Rewrite { from: from.to_owned(), to }).on(route).always()
}

#[tokio::test]
async fn a_page_or_file_on_another_host_gets_no_request() {
    let (emulator, other) = (things(600, IdLayout::Sequential), Emulator::start().unwrap());
    let org = connect(&emulator, &[REST]);
    for prefix in disguises(&emulator, &other) {
        emulator.clear_faults();
        emulator.inject(rewrite(
            "\"/services/data",
            format!("\"{prefix}/services/data"),
            Route::Query,
        ));
        failure(org.scan(THING)).await;
        // A scan builds the path of a file itself, and raw SOQL follows the one in the reply.
        let files = org.soql("SELECT Body FROM Attachment").await.unwrap();
        assert!(run(files).await.is_err());
    }
    assert_eq!((other.requests().len(), other.open_connections()), (0, 0));
}

#[tokio::test]
async fn a_result_link_to_another_host_gets_no_request_and_the_rows_come_by_locator() {
    let (emulator, other) = (things(3000, IdLayout::Sequential), Emulator::start().unwrap());
    emulator.configure(|org| {
        (org.bulk_chunk_rows, org.result_pages) = (Some(400), ResultPages::Documented)
    });
    for prefix in disguises(&emulator, &other) {
        emulator.clear_faults();
        emulator.inject(rewrite(
            "\"/services/data",
            format!("\"{prefix}/services/data"),
            Route::JobResultPages,
        ));
        let outcome = run(numbers_scan(&emulator, &[BULK]).await.plan().await.unwrap()).await;
        outcome.unwrap().assert_each_once(0..3000);
    }
    assert_eq!((other.requests().len(), other.open_connections()), (0, 0));
}

#[tokio::test]
async fn no_request_follows_a_redirect() {
    let other = Emulator::start().unwrap();
    for route in [Route::Token, Route::Describe, Route::Query, Route::QueryMore, Route::Blob] {
        let emulator = Emulator::start().unwrap();
        emulator.configure(|org| org.page_size = 1);
        emulator.inject(Rule::new(Fault::redirect(307, other.url())).on(route).always());
        assert_mentions(
            &failure(connect(&emulator, &[]).scan("Attachment").columns(["Body"])).await,
            &["307"],
        );
    }
    assert_eq!((other.requests().len(), other.open_connections()), (0, 0));
}

#[tokio::test]
async fn an_untrusted_certificate_is_refused_before_anything_is_sent() {
    let emulator = Emulator::builder().tls().start().unwrap();
    assert_mentions(
        &failure(connect(&emulator, &[]).scan("User")).await,
        &["certificate", "SSL_CERT_FILE"],
    );
    assert!(emulator.requests().is_empty());
}

/// Reads the users with the emulator's variables, its authority as the trust store, and these.
async fn read_in_a_new_process(emulator: &Emulator, variables: &[(&str, &str)]) {
    let authority = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env_clear().envs(emulator.env()).envs(variables.iter().copied()).env(CHILD, "1");
    if let Some(certificate) = emulator.certificate() {
        std::fs::write(&authority, certificate).unwrap();
        command.env("SSL_CERT_FILE", authority.path());
    }
    let output = command
        .args(["--exact", "trust::an_org_from_the_environment_reads_the_users"])
        .output()
        .await
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert_eq!(emulator.count(Route::Query), 1);
}

const CHILD: &str = "SF_TEST_CHILD";

/// The tests below run this one again, in a process whose variables they choose.
#[tokio::test]
async fn an_org_from_the_environment_reads_the_users() {
    let emulator = std::env::var_os(CHILD).is_none().then(|| Emulator::start().unwrap());
    let org = match &emulator {
        Some(emulator) => Org::builder().variables(emulator.env()).env().build(),
        None => Org::from_env(),
    };
    assert_eq!(read(org.unwrap().scan("User")).await.rows.len(), 3);
}

#[tokio::test]
async fn ssl_cert_file_admits_a_private_authority() {
    read_in_a_new_process(&Emulator::builder().tls().start().unwrap(), &[]).await;
}

/// A proxy that tunnels to the emulator alone. Returns its address and the heads of its requests.
async fn proxy_to(emulator: &Emulator) -> (String, Arc<Mutex<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, heads) =
        (listener.local_addr().unwrap().to_string(), Arc::<Mutex<String>>::default());
    let (target, seen) = (emulator.url().replace("https://", ""), heads.clone());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (mut client, mut head) = (BufReader::new(client), String::new());
            while !head.ends_with("\r\n\r\n") && client.read_line(&mut head).await.unwrap() > 0 {}
            seen.lock().unwrap().push_str(&head);
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            let mut server = TcpStream::connect(&target).await.unwrap();
            tokio::spawn(
                async move { tokio::io::copy_bidirectional(&mut client, &mut server).await },
            );
        }
    });
    (address, heads)
}

#[tokio::test]
async fn a_proxy_by_option_or_variable_carries_tls_and_sees_no_token() {
    for variable in ["SF_PROXY_URL", "HTTPS_PROXY", "all_proxy"] {
        let emulator = Emulator::builder().tls().start().unwrap();
        let (address, heads) = proxy_to(&emulator).await;
        read_in_a_new_process(&emulator, &[(variable, &format!("http://user:pass@{address}"))])
            .await;

        let heads = heads.lock().unwrap();
        assert_mentions(
            &heads,
            &[&emulator.url().replace("https://", "CONNECT "), "Basic dXNlcjpwYXNz"],
        );
        assert!(!heads.contains("S3CR3T"), "{heads}");
    }
}

#[tokio::test]
async fn the_environments_proxy_is_handed_no_credential_as_clear_text() {
    let proxy = Emulator::start().unwrap();
    for variable in ["HTTP_PROXY", "all_proxy"] {
        read_in_a_new_process(&Emulator::start().unwrap(), &[(variable, proxy.url())]).await;
    }
    assert!(proxy.requests().is_empty());
}
