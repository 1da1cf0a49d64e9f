//! Changed rows arrive, whenever they commit.

use salesforce_arrow::sync::{Event, Mode};
use serde_json::json;

use crate::support::{DAY, MINUTE, THING, World, thing};

#[tokio::test]
async fn a_row_that_commits_behind_the_cursor_arrives_through_the_overlap() {
    let world = World::with_rows(thing().with(|it| it.replicateable = false), 5);
    let transaction = world.emulator.begin();
    world.emulator.advance(9 * MINUTE);
    world.insert(json!({"Name": "later, and seen first"}));
    let mut copy = world.copy().await;
    world.emulator.commit(transaction, |org| org.insert(THING, json!({"Name": "late"}))).unwrap();
    world.emulator.advance(DAY);

    let run = copy.sync(world.sync()).await;
    assert_eq!((run.begin.unwrap().mode, run.compared), (Mode::Incremental, false));
    assert_eq!(copy.rows.len(), 7);
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn a_transaction_longer_than_the_overlap_holds_the_cursor_back() {
    let world = World::with_things(5);
    let mut copy = world.copy().await;
    let transaction = world.emulator.begin();
    for _ in 0..3 {
        world.emulator.advance(20 * MINUTE);
        copy.sync(world.sync()).await;
    }
    world.emulator.commit(transaction, |org| org.insert(THING, json!({"Name": "late"}))).unwrap();

    assert!(!copy.sync(world.sync()).await.compared);
    assert_eq!(copy.rows.len(), 6);
}

#[tokio::test]
async fn rows_that_share_a_timestamp_all_arrive_after_a_stop_among_them() {
    let world = World::with_things(50);
    let mut copy = world.copy().await;
    world.emulator.advance(DAY);
    world
        .emulator
        .edit(|org| org.update_where(THING, "Size__c < 40", json!({"Name": "x"})))
        .unwrap();
    world.emulator.advance(DAY);
    world.emulator.configure(|it| it.page_size = 5);

    let sync = || world.sync_with(|it| (it.window_rows, it.parallel_windows) = (10, 1));
    let updated =
        |copy: &crate::support::Replica| copy.rows.values().filter(|it| it["Name"] == "x").count();
    copy.sync_until(sync(), |copy| updated(copy) > 20).await;
    let run = copy.sync(sync()).await;
    assert_eq!(run.begin.unwrap().mode, Mode::Resumed);
    assert!(run.upserted <= 20, "finished windows were read again: {}", run.upserted);
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn time_comes_from_the_server_however_far_behind_it_is() {
    let world = World::with_things(3);
    world.emulator.set_time("2025-02-03T04:05:06Z".parse().unwrap());
    let mut copy = world.copy().await;
    world.emulator.advance(MINUTE);
    world.insert(json!({"Name": "new"}));

    let run = copy.sync(world.sync()).await;
    assert_eq!(
        (run.upserted, run.cursor.unwrap().date_naive().to_string()),
        (1, "2025-02-03".into())
    );
}

#[tokio::test]
async fn a_quiet_run_still_ends_with_a_checkpoint() {
    let world = World::with_things(3);
    let copy = world.copy().await;
    world.emulator.advance(DAY);

    let events: Vec<_> =
        futures::TryStreamExt::try_collect(copy.start(world.sync())).await.unwrap();
    let [Event::Begin(_), Event::Checkpoint(state)] = events.as_slice() else {
        panic!("{events:?}")
    };
    assert!(state.cursor() > copy.state.unwrap().cursor());
}

#[tokio::test]
async fn a_mass_update_larger_than_the_call_budget_arrives_over_several_runs() {
    let mut world = World::with_things(600);
    let mut copy = world.copy().await;
    let rename = json!({"Name": "x"});
    world.emulator.edit(|org| org.update_where(THING, "Size__c >= 0", rename)).unwrap();
    world.emulator.advance(60 * MINUTE);
    world.emulator.configure(|it| it.page_size = 20);
    world.set("sf_quota_call_budget", "16");

    copy.sync_on_a_budget(world.sync_with(|it| it.window_rows = 100)).await;
    copy.assert_mirrors(&world);
}
