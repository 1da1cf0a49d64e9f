use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use sf_emulator::json;

use crate::{Api, refusal};

#[tokio::test]
async fn objects_rows_switches_and_faults_are_set_over_http() {
    let api = Api::start();
    let command = async |name: &str, body| {
        let (status, reply) = api.post(&format!("/emulator/{name}"), body).await;
        assert_eq!(status, 200, "{reply}");
        reply
    };
    command(
        "define",
        json!({
            "name": "Ship__c",
            "bulk": false,
            "fields": [{ "name": "Crew__c", "type": "int" }],
        }),
    )
    .await;
    command("generate", json!({ "object": "Ship__c", "rows": 4, "cycle": { "Crew__c": [1, 2] } }))
        .await;
    let ids = command(
        "insert",
        json!({ "object": "Ship__c", "rows": [{ "Crew__c": 2 }, { "Crew__c": 2 }] }),
    )
    .await;
    command("delete", json!({ "id": ids[0] })).await;
    command("switches", json!({ "page_size": 1 })).await;
    command("inject", json!({ "fault": "concurrent_limit", "on": "query", "skip": 1 })).await;

    let soql = "SELECT Id FROM Ship__c WHERE Crew__c = 2";
    assert_eq!(api.query(soql).await.1["totalSize"], 3);
    assert_eq!(refusal(&api.query(soql).await), (403, "REQUEST_LIMIT_EXCEEDED"));
    let stats = command("stats", json!({})).await;
    assert_eq!((&stats["routes"], &stats["rows_moved"]), (&json!({ "query": 2 }), &json!(1)));
    assert_eq!(api.post("/emulator/switches", json!({ "page_sise": 1 })).await.0, 400);
}

#[tokio::test]
async fn the_binary_prints_its_url_and_serves_tls_under_the_authority_that_it_writes() {
    let folder = tempfile::tempdir().unwrap();
    let authority = folder.path().join("authority.pem");
    let mut command = Command::new(env!("CARGO_BIN_EXE_sf-emulator"));
    command.env("TMPDIR", folder.path()).arg("--tls").arg(&authority).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let url = BufReader::new(server.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let trusted = reqwest::Certificate::from_pem(&std::fs::read(authority).unwrap()).unwrap();
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([trusted]).build().unwrap();
    let reply = http.get(format!("{url}/services/data/")).send().await;
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(reply.unwrap().status(), 200);
}
