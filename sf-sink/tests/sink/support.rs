use std::{ops::Deref, sync::Arc, time::Duration};

use arrow_array::{Array, ArrayRef, Int64Array, RecordBatch, StringArray};
use serde_json::Value as Json;
use sf_auth::ClientCredentials;
use sf_emulator::{Emulator, Field, Kind, Object};
use sf_metadata::Metadata;
use sf_sink::{Error, Outcome, Report, Sink};
use sf_transport::{Client, ClientOptions, Policy};

pub const APIS: [&str; 3] = ["rest", "bulk", "bulk1"];
pub const ITEM: &str = "Item__c";

/// The demo org with `Item__c`, which refuses a negative `Size__c`, and a client that may write.
pub struct Org {
    emulator: Emulator,
    pub metadata: Metadata,
}

impl Deref for Org {
    type Target = Emulator;

    fn deref(&self) -> &Emulator {
        &self.emulator
    }
}

impl Org {
    pub fn start() -> Self {
        let emulator = Emulator::start().unwrap();
        emulator.define(item(ITEM)).unwrap();
        Self { metadata: connect(&emulator, true), emulator }
    }

    /// A write with options such as `operation=insert api=rest`.
    pub fn sink(&self, object: &str, options: &str) -> Sink {
        options.split_whitespace().fold(Sink::new(&self.metadata, object), |sink, option| {
            let (name, value) = option.split_once('=').unwrap();
            sink.option(name, value).unwrap()
        })
    }

    pub async fn write(
        &self,
        object: &str,
        options: &str,
        rows: RecordBatch,
    ) -> Result<Report, Error> {
        self.sink(object, options).write_batches([rows]).await
    }

    pub async fn upsert(&self, options: &str, rows: RecordBatch) -> Result<Report, Error> {
        self.sink(ITEM, options).upsert("Key__c").write_batches([rows]).await
    }

    /// One field of the records that follow `FROM`.
    pub fn values(&self, field: &str, from: &str) -> Vec<Json> {
        let records = self.query(&format!("SELECT {field} FROM {from}")).unwrap();
        records.iter().map(|record| record[field].clone()).collect()
    }

    pub fn items(&self) -> usize {
        self.values("Id", ITEM).len()
    }

    /// Checks that the org holds just what the report says of rows made by [`named`] or [`keyed`].
    pub async fn assert_agrees_with(&self, report: &Report) {
        let mut held = vec![Vec::new(); report.rows as usize];
        for record in self.query("SELECT Id, Name FROM Item__c").unwrap() {
            let index: usize = record["Name"].as_str().unwrap()[1..].parse().unwrap();
            held[index].push(record["Id"].as_str().unwrap().to_owned());
        }
        for (index, (outcome, ids)) in outcomes(report).await.iter().zip(held).enumerate() {
            match outcome {
                Outcome::Written { id, .. } => {
                    assert_eq!(ids, [id.unwrap().as_str()], "row {index}")
                }
                Outcome::Unknown(_) => assert!(ids.len() <= 1, "row {index} was written twice"),
                _ => assert_eq!(ids, [""; 0], "row {index} is {outcome:?}"),
            }
        }
    }
}

pub fn item(name: &str) -> Object {
    let fields = [
        Field::text("Key__c").external_id(),
        Field::new("Size__c", Kind::Int),
        Field::new("Renewal__c", Kind::Date),
        Field::reference("Account__c", ["Account"]),
    ];
    Object::new(name).fields(fields).refusing("Size__c < 0", "Sizes are not negative.", "Size__c")
}

pub fn connect(emulator: &Emulator, allow_writes: bool) -> Metadata {
    let app = emulator.credentials();
    let login = ClientCredentials::new(
        emulator.url().parse().unwrap(),
        &app.client_id,
        &*app.client_secret,
    );
    let options = ClientOptions { allow_writes, ..ClientOptions::default() };
    let quick = Duration::from_millis(1);
    let policy = Policy { backoff: quick, poll_interval: quick, ..Policy::default() };
    Metadata::new(Client::new(Arc::new(login), options).unwrap().with_policy(policy))
}

pub fn array(values: impl Array + 'static) -> ArrayRef {
    Arc::new(values)
}

pub fn text<S: AsRef<str>>(values: impl IntoIterator<Item = S>) -> ArrayRef {
    array(values.into_iter().map(Some).collect::<StringArray>())
}

pub fn nullable<const N: usize>(values: [Option<&str>; N]) -> ArrayRef {
    array(StringArray::from(values.to_vec()))
}

pub fn batch<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter(columns).unwrap()
}

fn numbered(prefix: &str, rows: usize) -> ArrayRef {
    text((0..rows).map(|index| format!("{prefix}{index}")))
}

fn sizes(rows: usize, refused: &[usize]) -> ArrayRef {
    array(
        (0..rows)
            .map(|index| if refused.contains(&index) { -1 } else { index as i64 })
            .collect::<Int64Array>(),
    )
}

/// Items named N0, N1 and so on. The org refuses those at the given indexes.
pub fn named(rows: usize, refused: &[usize]) -> RecordBatch {
    batch([("Name", numbered("N", rows)), ("Size__c", sizes(rows, refused))])
}

/// The same with the keys K0, K1 and so on.
pub fn keyed(rows: usize, refused: &[usize]) -> RecordBatch {
    batch([
        ("Name", numbered("N", rows)),
        ("Size__c", sizes(rows, refused)),
        ("Key__c", numbered("K", rows)),
    ])
}

pub async fn outcomes(report: &Report) -> Vec<Outcome> {
    let rows: Vec<_> = report.outcomes().await.unwrap().map(Result::unwrap).collect();
    assert!(rows.iter().map(|row| row.row).eq(1..=report.rows));
    rows.into_iter().map(|row| row.outcome).collect()
}

/// Each row's error code, or else its status.
pub fn summary(report: &Report) -> Vec<String> {
    let word = |outcome: &Outcome| {
        outcome.error().map_or(outcome.status(), |error| &error.code).to_owned()
    };
    report.outcomes_without_ids().map(|row| word(&row.unwrap().outcome)).collect()
}

/// Written, refused, not sent and unknown.
pub fn totals(report: &Report) -> [u64; 4] {
    [report.written, report.refused, report.not_sent, report.unknown]
}
