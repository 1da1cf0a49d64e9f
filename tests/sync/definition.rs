//! Columns, filters and cursors, and whose state it is.

use salesforce_arrow::col;
use salesforce_arrow::sync::{Error, Mode, State};
use serde_json::json;
use sf_emulator::{Emulator, Object, Org};

use crate::support::{DAY, Replica, THING, World, thing};

#[tokio::test]
async fn rows_enter_and_leave_the_filter_as_they_change() {
    let world = World::with_things(10);
    let raw = world.sync_with(|it| it.raw_filter = Some("size__c >= 5".into()));
    let mut copies =
        [raw, world.sync().filter(col("Size__c").ge(5))].map(|sync| (sync, Replica::default()));
    for (sync, copy) in &mut copies {
        assert_eq!(copy.sync(sync.clone()).await.upserted, 5);
    }
    let ids = world.ids("Id != null");
    for (row, size) in [(0, json!(50)), (8, json!(0)), (9, json!(null))] {
        world.emulator.update(&ids[row], json!({"Size__c": size})).unwrap();
    }
    for (sync, copy) in &mut copies {
        assert!(!copy.sync(sync.clone()).await.compared);
        copy.assert_holds(&world, THING, "Size__c >= 5");
    }
}

#[tokio::test]
async fn a_changed_filter_brings_in_old_rows_and_drops_any_number_of_others() {
    let world = World::with_things(300);
    let mut copy = Replica::default();
    copy.sync(world.sync().filter(col("Size__c").lt(200))).await;

    let run = copy.sync(world.sync().filter(col("Size__c").ge(150))).await;
    assert_eq!(run.begin.unwrap().mode, Mode::Full);
    copy.assert_holds(&world, THING, "Size__c >= 150");
}

#[tokio::test]
async fn a_column_chosen_later_is_filled_in() {
    let world = World::with_things(4);
    let mut copy = Replica::default();
    copy.sync(world.sync().columns(["name", "Name"])).await;
    assert_eq!(copy.columns, ["Id", "Name", "SystemModstamp"]);

    assert_eq!(copy.sync(world.sync().columns(["Name", "Size__c"])).await.updated, 4);
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn the_cursor_can_be_chosen() {
    let world = World::with_things(2);
    let mut copy = Replica::default();
    copy.sync(world.sync().cursor("createddate")).await;
    world.emulator.advance(DAY);
    world.emulator.update(&world.ids("Size__c = 0")[0], json!({"Name": "not seen"})).unwrap();
    world.insert(json!({"Name": "seen"}));
    assert_eq!(copy.sync(world.sync().cursor("CreatedDate")).await.upserted, 1);
}

#[tokio::test]
async fn bad_options_are_refused_before_any_event() {
    let world = World::with_things(1);
    let cases = [
        (world.sync().columns(["Nmae"]), "did you mean Name"),
        (world.sync().cursor("Name"), "cannot be the cursor"),
        (world.sync().filter(col("Nothing").eq(1)), "Nothing"),
        (world.sync_with(|it| it.raw_filter = Some("Size__c = 1 LIMIT 1".into())), "invalid SOQL"),
        (world.sync_with(|it| it.through = Some("Name".into())), "choose a lookup"),
        (world.sync_with(|it| it.window_rows = 0), "at least 1"),
    ];
    for (sync, hint) in cases {
        let mut copy = Replica::default();
        let error = copy.try_sync(sync).await.unwrap_err().to_string();
        assert!(error.contains(hint) && copy.columns.is_empty(), "{error}");
    }
}

#[tokio::test]
async fn the_state_of_another_org_object_or_release_is_refused() {
    let world = World::new([thing(), Object::new("Other__c")]);
    let mut copy = world.copy().await;
    let error = copy.try_sync(world.org.sync("Other__c")).await.unwrap_err();
    assert!(matches!(error, Error::ForeignState { .. }), "{error}");

    let other = Emulator::builder().org(Org::empty()).org_id("00D000000000XYZ").start().unwrap();
    other.define(thing()).unwrap();
    let error = copy.try_sync(World::around(other).sync()).await.unwrap_err();
    assert!(error.to_string().contains("not from the org 00D000000000XYZ"), "{error}");

    let mut stored = serde_json::to_value(&copy.state).unwrap();
    stored["version"] = json!(2);
    let error = serde_json::from_value::<State>(stored).unwrap_err();
    assert!(error.to_string().contains("format version 2"), "{error}");
}
