//! A read cut up for other processes.

use salesforce_arrow::{Partition, col};
use sf_emulator::{IdLayout, json};

use crate::support::{THING, connect, numbers_scan, run, things};

#[tokio::test]
async fn partitions_are_balanced_and_give_every_row_once_in_another_process() {
    for ids in [IdLayout::Sequential, IdLayout::Clustered] {
        let emulator = things(4000, ids);
        let plan =
            numbers_scan(&emulator, &[]).await.filter(col("N__c").ge(1000)).plan().await.unwrap();
        let message = serde_json::to_string(&plan.partitions(5).await.unwrap()).unwrap();
        assert!(emulator.api_calls() <= if ids == IdLayout::Sequential { 1 } else { 21 });
        emulator.insert(THING, json!({"N__c": 4000})).unwrap();

        let (worker, mut numbers) = (connect(&emulator, &[]), Vec::new());
        for partition in serde_json::from_str::<Vec<Partition>>(&message).unwrap() {
            let share =
                run(partition.plan(worker.metadata()).await.unwrap()).await.unwrap().numbers();
            assert!((400..800).contains(&share.len()), "{}", share.len());
            numbers.extend(share);
        }
        numbers.sort_unstable();
        assert_eq!(numbers, Vec::from_iter(1000..=4000));
    }
}

#[tokio::test]
async fn an_empty_or_limited_read_stays_whole() {
    let emulator = things(100, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[]).await;
    for scan in [scan.clone().limit(50), scan.filter(col("N__c").lt(0))] {
        assert_eq!(scan.plan().await.unwrap().partitions(4).await.unwrap().len(), 1);
    }
}

#[tokio::test]
async fn a_partition_of_another_format_is_refused() {
    let emulator = things(1, IdLayout::Sequential);
    let plan = numbers_scan(&emulator, &[]).await.plan().await.unwrap();
    let mut stored = serde_json::to_value(&plan.partitions(1).await.unwrap()[0]).unwrap();
    stored["version"] = json!(2);
    let partition: Partition = serde_json::from_value(stored).unwrap();
    let error = partition.plan(connect(&emulator, &[]).metadata()).await.unwrap_err();
    assert!(error.to_string().contains("format version 2"));
}
