//! Calls made and rows moved.

use futures::TryStreamExt;
use salesforce_arrow::col;
use salesforce_arrow::sync::{Mode, ObjectSync, run_all};
use salesforce_arrow::{ReadOptions, Transport};
use serde_json::json;
use sf_emulator::Generated;

use crate::support::{MINUTE, Replica, THING, World, thing};

async fn calls_when_unchanged(world: &World, sync: ObjectSync) -> u64 {
    let mut copy = Replica::default();
    copy.sync(sync.clone()).await;
    world.emulator.advance(60 * MINUTE);
    let before = world.emulator.api_calls();
    let run = copy.sync(sync).await;
    assert_eq!(run.calls, (world.emulator.api_calls() - before) as u64);
    run.calls
}

#[tokio::test]
async fn an_unchanged_object_costs_three_calls_and_four_with_a_filter() {
    let world = World::with_things(20);
    let bulk = ReadOptions { transport: Transport::Bulk, ..ReadOptions::default() };
    assert_eq!(calls_when_unchanged(&world, world.sync()).await, 3);
    assert_eq!(calls_when_unchanged(&world, world.sync().read_options(bulk)).await, 3);
    assert_eq!(calls_when_unchanged(&world, world.sync().filter(col("Size__c").gt(5))).await, 4);
}

#[tokio::test]
async fn a_small_object_without_a_cursor_costs_three_calls() {
    let stampless =
        thing().without("SystemModstamp").without("LastModifiedDate").without("CreatedDate");
    let world = World::with_rows(stampless, 20);
    assert_eq!(calls_when_unchanged(&world, world.sync()).await, 3);
}

#[tokio::test]
async fn rows_that_the_overlap_has_passed_are_not_read_again() {
    let world = World::with_things(30);
    let mut copy = world.copy().await;
    world
        .emulator
        .edit(|org| org.update_where(THING, "Size__c >= 0", json!({"Name": "x"})))
        .unwrap();
    world.emulator.advance(11 * MINUTE);
    assert_eq!(copy.sync(world.sync()).await.upserted, 30);
    assert_eq!(copy.sync(world.sync()).await.upserted, 0);
}

#[tokio::test]
async fn a_hundred_changes_among_two_million_rows_move_a_hundred_rows() {
    let world = World::with_things(100);
    let mut copy = world.copy().await;
    // The state does not depend on the size of the copy, so the old rows need not be loaded.
    world.emulator.generate(THING, Generated::rows(2_000_000)).unwrap();
    world.emulator.advance(60 * MINUTE);
    for id in copy.rows.keys() {
        world.emulator.update(id, json!({"Name": "changed"})).unwrap();
    }
    world.emulator.clear_log();

    let run = copy.sync(world.sync()).await;
    assert_eq!((run.upserted, run.calls, world.emulator.rows_moved()), (100, 3, 100));
}

#[tokio::test]
async fn an_estimate_matches_the_run_and_reads_no_rows() {
    let world = World::with_things(5000);
    let mut copy = Replica::default();
    for (mode, rows) in [(Mode::Initial, 5000), (Mode::Incremental, 0)] {
        world.emulator.clear_log();
        let estimate = world.sync().resume(copy.state.clone()).estimate().await.unwrap();
        assert_eq!(
            (estimate.begin.mode, estimate.rows, world.emulator.rows_moved()),
            (mode, rows, 0)
        );
        assert_eq!(estimate.calls, copy.sync(world.sync()).await.calls);
    }
}

#[tokio::test]
async fn several_objects_share_their_describe_call() {
    let names = ["A__c", "B__c", "C__c"];
    let world = World::new(names.map(sf_emulator::Object::new));
    let syncs = names.map(|name| world.org.sync(name));
    for events in run_all(syncs).await {
        events.try_for_each(async |_| Ok(())).await.unwrap();
    }
    assert_eq!(world.emulator.api_calls(), 1 + 3 * 3);
}
