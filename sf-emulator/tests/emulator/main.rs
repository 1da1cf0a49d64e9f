//! The emulator against Salesforce's documented and recorded behaviour.

mod bulk;
mod changes;
mod generated;
mod logins;
mod recorded;
mod remote;
mod rest;
mod soql;

use reqwest::{Method, RequestBuilder};
use serde_json::Value as Json;
use sf_emulator::Emulator;

/// An emulator, and a bare HTTP client with a session.
struct Api {
    emulator: Emulator,
    http: reqwest::Client,
    token: String,
}

impl Api {
    fn start() -> Self {
        let emulator = Emulator::start().unwrap();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { token: emulator.access_token(), emulator, http }
    }

    /// A path without a leading slash is relative to the API version.
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let base = if path.starts_with('/') { "" } else { "/services/data/v66.0/" };
        self.http
            .request(method, format!("{}{base}{path}", self.emulator.url()))
            .bearer_auth(&self.token)
    }

    async fn get(&self, path: &str) -> (u16, Json) {
        answer(self.request(Method::GET, path)).await
    }

    async fn post(&self, path: &str, body: Json) -> (u16, Json) {
        answer(self.request(Method::POST, path).json(&body)).await
    }

    async fn query(&self, soql: &str) -> (u16, Json) {
        answer(self.request(Method::GET, "query").query(&[("q", soql)])).await
    }

    /// The path of a finished Bulk job.
    async fn job(&self, soql: &str) -> String {
        let (_, job) = self
            .post("jobs/query", sf_emulator::json!({ "operation": "query", "query": soql }))
            .await;
        let path = format!("jobs/query/{}", text(&job["id"]));
        assert_eq!(self.get(&path).await.1["state"], "JobComplete");
        path
    }
}

async fn answer(request: RequestBuilder) -> (u16, Json) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap()
}

/// One member of each record, as text.
fn each(records: &[Json], key: &str) -> Vec<String> {
    let show = |value: &Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    records.iter().map(|record| show(&record[key])).collect()
}

fn refusal((status, body): &(u16, Json)) -> (u16, &str) {
    (*status, body[0]["errorCode"].as_str().unwrap_or_default())
}
