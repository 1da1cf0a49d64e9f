//! Columns that hold files, each of which costs a call.

use serde_json::json;
use sf_emulator::{Field, Generated, Kind, Route, blob};

use crate::support::{MINUTE, Replica, THING, World, thing};

fn with_files() -> World {
    World::new([thing().field(Field::new("Body__c", Kind::Base64))])
}

#[tokio::test]
async fn files_are_copied_only_when_named() {
    let world = with_files();
    let id = world.insert(json!({"Body__c": blob(b"\x01\xff")}));
    assert!(!world.copy().await.columns.contains(&"Body__c".to_owned()));

    let mut copy = Replica::default();
    copy.sync(world.sync().columns(["Body__c"])).await;
    assert_eq!(copy.rows[&id]["Body__c"], "01ff");
}

#[tokio::test]
async fn a_deleted_row_leaves_and_its_file_is_not_asked_for() {
    let world = with_files();
    world.emulator.edit(|org| org.alter(THING, |it| it.replicateable = false)).unwrap();
    let [kept, first, second] = [(); 3].map(|()| world.insert(json!({"Body__c": blob(b"\x01")})));
    world.emulator.advance(60 * MINUTE);
    let mut copy = world.copy().await;

    // First beside the backfill of the column, and then in an ordinary run.
    for deleted in [first, second] {
        world.emulator.delete(&deleted).unwrap();
        copy.sync(world.sync().columns(["Body__c"])).await;
        assert!(!copy.rows.contains_key(&deleted));
    }
    assert_eq!(copy.rows[&kept]["Body__c"], "01");
    assert_eq!(world.emulator.count(Route::Blob), 2);
}

#[tokio::test]
async fn more_files_than_the_call_budget_arrive_over_several_runs() {
    let mut world = with_files();
    world.emulator.generate(THING, Generated::rows(600).cycle("Body__c", [blob(b"a")])).unwrap();
    world.set("sf_quota_call_budget", "400");

    let mut copy = Replica::default();
    copy.sync_on_a_budget(world.sync().columns(["Body__c"])).await;
    assert_eq!(copy.rows.values().filter(|row| row["Body__c"] == "61").count(), 600);
}
