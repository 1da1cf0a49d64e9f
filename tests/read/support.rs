use std::time::Duration;

use arrow_array::{Array, RecordBatch};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, TimeUnit};
use futures::TryStreamExt;
use salesforce_arrow::scan::{Error, Progress};
use salesforce_arrow::{Org, Plan, Scan};
use sf_emulator::{Emulator, Field, Generated, IdLayout, Kind, Object, json};

pub const THING: &str = "Thing__c";

pub fn connect(emulator: &Emulator, settings: &[(&str, &str)]) -> Org {
    let quick = [("sf_retry_backoff_ms", "1"), ("sf_bulk_poll_interval_ms", "1")];
    let builder = Org::builder().options(emulator.options());
    quick
        .iter()
        .chain(settings)
        .fold(builder, |org, (name, value)| org.setting(name, value))
        .build()
        .unwrap()
}

/// An org in which row `n` of `Thing__c` has `N__c = n`, and pages hold 200 rows.
pub fn things(rows: u64, ids: IdLayout) -> Emulator {
    let emulator = Emulator::start().unwrap();
    let fields =
        [Field::new("N__c", Kind::Int), Field::new("Third__c", Kind::Int), Field::text("Code__c")];
    emulator.define(Object::new(THING).fields(fields)).unwrap();
    let rows = Generated::rows(rows)
        .ids(ids)
        .compute("N__c", |n| json!(n))
        .cycle("Third__c", [json!(0), json!(1), json!(null)])
        .compute("Code__c", |n| json!(format!("{}{}", ["code", "CODE"][n as usize % 2], n / 2)));
    emulator.generate(THING, rows).unwrap();
    emulator.configure(|switches| switches.page_size = 200);
    emulator
}

/// `N__c` of every thing, with the login and the describe already made and out of the log.
pub async fn numbers_scan(emulator: &Emulator, settings: &[(&str, &str)]) -> Scan {
    let org = connect(emulator, settings);
    org.metadata().describe(THING).await.unwrap();
    emulator.clear_log();
    org.scan(THING).columns(["N__c"])
}

pub struct Outcome {
    /// Each row as its cells joined by `|`.
    pub rows: Vec<String>,
    pub progress: Progress,
}

impl Outcome {
    pub fn numbers(&self) -> Vec<u64> {
        self.rows.iter().map(|row| row.parse().unwrap()).collect()
    }

    pub fn sorted(mut self) -> Vec<String> {
        self.rows.sort();
        self.rows
    }

    #[track_caller]
    pub fn assert_each_once(&self, expected: impl IntoIterator<Item = u64>) {
        let mut numbers = self.numbers();
        numbers.sort_unstable();
        assert_eq!(numbers, Vec::from_iter(expected));
    }
}

pub async fn run(plan: Plan) -> Result<Outcome, Error> {
    let batches = plan.stream();
    let stats = batches.stats();
    let batches: Vec<_> = batches.try_collect().await?;
    assert!(batches.iter().all(|batch| batch.schema() == plan.schema()));
    Ok(Outcome { rows: batches.iter().flat_map(rows).collect(), progress: stats.get() })
}

pub async fn read(scan: Scan) -> Outcome {
    run(scan.plan().await.unwrap()).await.unwrap()
}

pub async fn failure(scan: Scan) -> String {
    let outcome = async { run(scan.plan().await?).await }.await;
    outcome.err().expect("the read should fail").to_string()
}

fn rows(batch: &RecordBatch) -> Vec<String> {
    let column = |array: &dyn Array| {
        // Showing a named zone needs a zone database.
        let plain = if matches!(array.data_type(), DataType::Timestamp(..)) {
            &DataType::Int64
        } else {
            array.data_type()
        };
        let mut shown = arrow_cast::cast(array, plain).unwrap();
        if plain != array.data_type() {
            shown = arrow_cast::cast(&shown, &DataType::Timestamp(TimeUnit::Microsecond, None))
                .unwrap();
        }
        let formatter =
            ArrayFormatter::try_new(&shown, &FormatOptions::new().with_null("NULL")).unwrap();
        (0..shown.len()).map(|row| formatter.value(row).to_string()).collect::<Vec<_>>()
    };
    let columns: Vec<_> = batch.columns().iter().map(|array| column(array)).collect();
    (0..batch.num_rows())
        .map(|row| columns.iter().map(|cells| cells[row].as_str()).collect::<Vec<_>>().join("|"))
        .collect()
}

pub async fn eventually(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("never happened: {what}");
}
