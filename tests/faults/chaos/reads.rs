use std::collections::BTreeSet;

use fastrand::Rng;
use salesforce_arrow::{Order, col};
use sf_emulator::{Emulator, Fault, Generated, IdLayout};

use super::{each_seed, faults_met, lasting_faults, transient, vary};
use crate::assert_mentions;
use crate::support::{THING, connect, read, run, things};

fn live_numbers(emulator: &Emulator, condition: &str) -> BTreeSet<u64> {
    let rows = emulator.query(&format!("SELECT N__c FROM {THING} WHERE {condition}")).unwrap();
    rows.iter().map(|row| row["N__c"].as_u64().unwrap()).collect()
}

/// One read of a random shape. It may fail only if it meets one of the `lasting` faults.
async fn schedule(mut rng: Rng, lasting: &[(Fault, &str)]) -> usize {
    let emulator =
        things(rng.u64(..900), [IdLayout::Sequential, IdLayout::Clustered][rng.usize(..2)]);
    vary(&emulator, &mut rng);
    let (transport, chunks) = (["auto", "rest", "bulk"][rng.usize(..3)], rng.u8(1..4).to_string());
    let parallel = (rng.u8(..4) > 0).to_string();
    let settings = [
        ("sf_force_transport", transport),
        ("sf_bulk_chunks", &chunks),
        ("sf_parallel_pages", &parallel),
        ("sf_auto_bulk_threshold", "400"),
    ];
    let mut scan = connect(&emulator, &settings).scan(THING).columns([
        "N__c",
        "Code__c",
        "Name",
        "CreatedDate",
        "Third__c",
    ]);
    let (filtered, ordered, limit) =
        (rng.u8(..3) == 0, rng.u8(..4) == 0, (rng.u8(..4) == 0).then(|| rng.u64(1..600)));
    if filtered {
        scan = scan.filter(col("Third__c").is_not_null());
    }
    if ordered {
        scan = scan.order_by(Order::desc("N__c"));
    }
    if let Some(limit) = limit {
        scan = scan.limit(limit);
    }
    let condition = if filtered { "Third__c != null" } else { "Id != null" };
    let before = live_numbers(&emulator, condition);
    let more = [
        Fault::Truncate(0.5),
        Fault::TruncateAtRow(0.5),
        Fault::DeleteRows(3),
        Fault::QueryTimeout,
    ];
    emulator.chaos(transient(
        &mut rng,
        more.into_iter().chain(lasting.iter().map(|(fault, _)| fault.clone())),
    ));

    let outcome = async { run(scan.plan().await?).await }.await;
    let faults = faults_met(&emulator, 1);
    let context = format!("{settings:?} ordered={ordered} limit={limit:?} {faults:?}");
    let rows = match outcome {
        Ok(outcome) => outcome.rows,
        Err(error) => {
            let explains = |(fault, words): &(Fault, &str)| {
                faults.contains(fault) && error.to_string().contains(words)
            };
            assert!(lasting.iter().any(explains), "{error}\n{context}");
            return faults.len();
        }
    };
    let numbers: Vec<u64> =
        rows.iter().map(|row| row.split('|').next().unwrap().parse().unwrap()).collect();
    for (row, number) in rows.iter().zip(&numbers) {
        assert_mentions(row, &[&format!("{}|R-{number:08}|", number / 2)]);
    }
    let seen = BTreeSet::from_iter(numbers.iter().copied());
    assert!(seen.len() == numbers.len() && seen.is_subset(&before), "a row came twice: {context}");
    assert!(!ordered || numbers.is_sorted_by(|a, b| a > b), "out of order: {context}");
    // Rows that were deleted during the read may or may not be among them.
    let surviving = live_numbers(&emulator, condition);
    match limit.map(|limit| limit as usize) {
        None => assert!(seen.is_superset(&surviving), "rows are missing: {context}"),
        Some(limit) => {
            let least = limit.min(before.len()).saturating_sub(before.len() - surviving.len());
            assert!((least..=limit).contains(&seen.len()), "{} rows: {context}", seen.len());
            let skipped = seen
                .first()
                .and_then(|last| surviving.range(last..).find(|number| !seen.contains(number)));
            assert!(!ordered || skipped.is_none(), "row {skipped:?} was skipped: {context}");
        }
    }
    faults.len()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_read_outlasts_passing_faults_with_every_row_once() {
    each_seed(|rng| schedule(rng, &[])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_read_that_meets_a_lasting_fault_is_whole_or_names_it() {
    let lasting = lasting_faults();
    each_seed(|rng| schedule(rng, &lasting)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn files_arrive_whole_through_passing_faults() {
    each_seed(async |mut rng: Rng| {
        let emulator = Emulator::start().unwrap();
        emulator.generate("Attachment", Generated::rows(rng.u64(1..25))).unwrap();
        vary(&emulator, &mut rng);
        emulator.configure(|org| {
            (org.one_blob_per_page, org.inline_blobs) = (rng.bool(), rng.u8(..4) == 0)
        });
        let org = connect(&emulator, &[]);
        let files = async || read(org.scan("Attachment").columns(["Id", "Body"])).await.sorted();
        let calm = files().await;
        emulator.chaos(transient(&mut rng, []));
        assert_eq!(files().await, calm);
        faults_met(&emulator, 1).len()
    })
    .await;
}
