use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use fastrand::Rng;
use salesforce_arrow::{Operation, Org, Outcome};
use sf_emulator::{Emulator, Fault, Field, Generated, Kind, Object};

use super::{each_seed, faults_met, transient, vary};

const ITEM: &str = "Item__c";
/// The org refuses the rows whose index this divides.
const REFUSED_EVERY: i64 = 53;

/// The sizes that the org holds under each key.
fn held(emulator: &Emulator) -> HashMap<String, Vec<i64>> {
    let mut held = HashMap::<_, Vec<_>>::new();
    for row in emulator.query("SELECT Name, Size__c FROM Item__c").unwrap() {
        held.entry(row["Name"].as_str().unwrap().to_owned())
            .or_default()
            .push(row["Size__c"].as_i64().unwrap());
    }
    held
}

/// One write of a random kind, whose account of each row must agree with the org.
async fn schedule(mut rng: Rng) -> usize {
    let (rows, operation) = (
        rng.i64(1..450),
        [Operation::Insert, Operation::Upsert, Operation::Update, Operation::Delete]
            [rng.usize(..4)],
    );
    let existing = match operation {
        Operation::Insert => 0,
        Operation::Upsert => rows / 2,
        _ => rows,
    };
    let emulator = Emulator::start().unwrap();
    let fields = [Field::text("Key__c").external_id(), Field::new("Size__c", Kind::Int)];
    emulator
        .define(Object::new(ITEM).fields(fields).refusing("Size__c < 0", "Too small.", "Size__c"))
        .unwrap();
    emulator.generate(ITEM, Generated::rows(existing as u64).cycle("Size__c", [0])).unwrap();
    vary(&emulator, &mut rng);

    let key = |index: i64| format!("R-{index:08}");
    let size = |index: i64| if index % REFUSED_EVERY == 0 { -1 } else { index };
    let keys: ArrayRef = Arc::new(StringArray::from_iter_values((0..rows).map(key)));
    let sizes: ArrayRef = Arc::new(Int64Array::from_iter_values((0..rows).map(size)));
    let records = emulator.query("SELECT Id FROM Item__c ORDER BY Id").unwrap();
    let ids: ArrayRef =
        Arc::new(StringArray::from_iter(records.iter().map(|row| row["Id"].as_str())));
    let columns = match operation {
        Operation::Update => vec![("Id", ids), ("Size__c", sizes)],
        Operation::Delete => vec![("Id", ids)],
        _ => vec![("Name", keys.clone()), ("Key__c", keys), ("Size__c", sizes)],
    };

    let org = Org::builder().options(emulator.options()).allow_writes(true);
    let org = org
        .setting("sf_retry_backoff_ms", "1")
        .setting("sf_bulk_poll_interval_ms", "1")
        .build()
        .unwrap();
    let api = ["rest", "bulk", "bulk1"][rng.usize(..3)];
    let sink = if operation == Operation::Upsert {
        org.sink(ITEM).upsert("Key__c")
    } else {
        org.sink(ITEM).operation(operation)
    };
    let options = [("api", api), ("on_error", "skip"), ("max_records_per_batch", "120")];
    let sink = options.iter().fold(sink, |sink, (name, value)| sink.option(name, value).unwrap());
    let lasting = [Fault::FailJob("Timeout".into()), Fault::AbortJob, Fault::DailyLimit];
    let more = [Fault::Truncate(0.5), Fault::TruncateAtRow(0.5), Fault::LockRows(7)];
    let drawn = if rng.bool() { &lasting[..] } else { &[] };
    emulator.chaos(transient(&mut rng, [&more, drawn].concat()));

    let ended = sink.write_batches([RecordBatch::try_from_iter(columns).unwrap()]).await;
    let (faults, held) = (faults_met(&emulator, 1), held(&emulator));
    let context = format!(
        "{operation:?} over {api}: {:?} after {faults:?}",
        ended.as_ref().err().map(ToString::to_string)
    );
    // Only an insert may not be repeated when its answer is lost.
    let excused =
        operation == Operation::Insert || faults.iter().any(|fault| lasting.contains(fault));

    let report = ended.as_ref().map_or_else(|error| error.report(), Some);
    let mut outcomes = Vec::new();
    if let Some(report) = report {
        // The Ids are fetched under the same faults, and only a lasting one may withhold them.
        let rows = report.outcomes().await.unwrap_or_else(|error| {
            assert!(!drawn.is_empty(), "{error}: {context}");
            report.outcomes_without_ids()
        });
        outcomes.extend(rows.map(|row| row.unwrap().outcome));
    }
    for index in 0..rows {
        let before = Vec::from_iter((index < existing).then_some(0));
        let after = Vec::from_iter((operation != Operation::Delete).then_some(size(index)));
        let now = held.get(&key(index)).cloned().unwrap_or_default();
        let outcome = outcomes.get(index as usize);
        let is_written = matches!(outcome, Some(Outcome::Written { .. }));
        assert!(is_written || excused || size(index) < 0, "row {index} is {outcome:?}: {context}");
        let is_true = match outcome {
            Some(Outcome::Written { .. }) => now == after,
            Some(Outcome::Unknown(_)) => ended.is_err() && (now == before || now == after),
            Some(Outcome::Refused { .. }) => now == before,
            _ => ended.is_err() && now == before,
        };
        assert!(is_true, "row {index} is {outcome:?} and holds {now:?}: {context}");
    }
    faults.len()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_accounts_truly_for_every_row_and_repeats_no_insert() {
    each_seed(schedule).await;
}
