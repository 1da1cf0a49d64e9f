//! The client against the emulator, and against scripted replies that no healthy org would send.

mod bodies;
mod bulk;
mod quota;
mod recorded;
mod replay;
mod rest;
mod scripted;
mod sessions;
mod trust;

use std::sync::Arc;

use sf_auth::{FileStore, RefreshToken};
use sf_emulator::Emulator;
use sf_transport::{Client, ClientOptions, QueryApi, Result};

const READINGS: &str = "SELECT Id FROM Reading__c";
const READING_ROWS: usize = 5300;

fn connect_with(emulator: &Emulator, options: ClientOptions) -> Client {
    let it = emulator.credentials();
    let source = RefreshToken::new(
        emulator.url().parse().unwrap(),
        &it.client_id,
        it.refresh_token.as_str(),
    );
    let source = source.store(FileStore::new(emulator.token_file()));
    Client::new(Arc::new(source), options).unwrap().with_policy(scripted::quick())
}

fn connect(emulator: &Emulator) -> Client {
    connect_with(emulator, ClientOptions::default())
}

async fn count_users(client: &Client) -> Result<u64> {
    client.count("SELECT COUNT() FROM User", QueryApi::Query).await
}

async fn read_all(client: &Client, soql: &str) -> Result<Vec<serde_json::Value>> {
    futures::TryStreamExt::try_concat(client.query_records(soql, QueryApi::Query)).await
}
