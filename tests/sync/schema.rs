//! Fields that come, go, change type, or change value without a trace.

use salesforce_arrow::sync::{Mode, SyncOptions};
use serde_json::json;
use sf_emulator::{Field, Formula, Kind, Object};

use crate::support::{DAY, MINUTE, Replica, THING, World, thing};

#[tokio::test]
async fn a_new_field_is_filled_in_for_rows_that_did_not_change() {
    let world = World::with_things(5);
    world.emulator.configure(|it| it.describe_notices_changes = false);
    let mut copy = world.copy().await;
    let id = &world.ids("Size__c = 1")[0];
    world.emulator.edit(|org| org.add_field(THING, Field::text("Tier__c"))).unwrap();
    world.emulator.edit(|org| org.update_silently(id, json!({"Tier__c": "Gold"}))).unwrap();

    let run = copy.sync(world.sync()).await;
    assert_eq!(
        (run.begin.unwrap().added, run.updated, run.upserted),
        (vec!["Tier__c".into()], 5, 0)
    );
    assert_eq!(copy.rows[id]["Tier__c"], "Gold");
    assert_eq!(copy.sync(world.sync()).await.updated, 0);
}

#[tokio::test]
async fn a_vanished_field_is_reported_keeps_its_values_and_is_filled_in_if_it_returns() {
    for columns in [None, Some(vec!["name".to_owned(), "size__c".to_owned()])] {
        let world = World::with_things(3);
        let sync = || world.sync_with(|it| it.columns = columns.clone());
        let mut copy = Replica::default();
        copy.sync(sync()).await;
        let id = &world.ids("Size__c = 2")[0];
        world.emulator.edit(|org| org.remove_field(THING, "Size__c")).unwrap();
        world.emulator.update(id, json!({"Name": "changed"})).unwrap();

        assert_eq!(copy.sync(sync()).await.begin.unwrap().vanished, ["Size__c"]);
        assert_eq!(copy.sync(sync()).await.begin.unwrap().vanished, [""; 0]);
        assert_eq!(
            (&copy.rows[id]["Name"], &copy.rows[id]["Size__c"]),
            (&json!("changed"), &json!(2))
        );

        world.emulator.edit(|org| org.add_field(THING, Field::new("Size__c", Kind::Int))).unwrap();
        assert_eq!(copy.sync(sync()).await.begin.unwrap().added, ["Size__c"]);
        copy.assert_mirrors(&world);
    }
}

#[tokio::test]
async fn a_retyped_field_is_read_again_and_its_old_values_are_kept_aside() {
    let world = World::with_things(3);
    let mut copy = world.copy().await;
    let id = &world.ids("Size__c = 2")[0];
    world.emulator.edit(|org| org.retype_field(THING, Field::new("Size__c", Kind::Date))).unwrap();

    assert_eq!(copy.sync(world.sync()).await.begin.unwrap().retyped, ["Size__c"]);
    assert_eq!(copy.rows[id]["Size__c__old"], 2);
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn a_field_that_returns_with_another_type_and_letter_case_counts_as_retyped() {
    let world = World::with_things(3);
    let mut copy = world.copy().await;
    world.emulator.edit(|org| org.remove_field(THING, "Size__c")).unwrap();
    world.emulator.edit(|org| org.add_field(THING, Field::text("SIZE__c"))).unwrap();

    assert_eq!(copy.sync(world.sync()).await.begin.unwrap().retyped, ["SIZE__c"]);
}

/// One thing, whose formula `Owner__c` shows the name of its parent.
fn with_formula() -> (World, String, String) {
    let formula = Field::text("Owner__c").formula(Formula::Copy("Parent__r.Name".into()));
    let thing = thing().field(Field::reference("Parent__c", ["Parent__c"])).field(formula);
    let world = World::new([Object::new("Parent__c"), thing]);
    let parent = world.emulator.insert("Parent__c", json!({"Name": "Before"})).unwrap();
    let id = world.insert(json!({"Parent__c": parent}));
    world.emulator.advance(60 * MINUTE);
    (world, parent, id)
}

#[tokio::test]
async fn formulas_are_refreshed_daily_by_reading_only_them() {
    let (world, parent, id) = with_formula();
    let mut copy = world.copy().await;
    world.emulator.update(&parent, json!({"Name": "After"})).unwrap();
    world.emulator.advance(DAY / 2);
    copy.sync(world.sync()).await;
    assert_eq!(copy.rows[&id]["Owner__c"], "Before");

    world.emulator.advance(DAY / 2);
    let run = copy.sync(world.sync()).await;
    assert_eq!((run.begin.unwrap().mode, run.updated, run.upserted), (Mode::Incremental, 1, 0));
    assert_eq!(copy.rows[&id]["Owner__c"], "After");
    assert!(world.emulator.soql().last().unwrap().starts_with("SELECT Id, Owner__c FROM"));
}

#[tokio::test]
async fn a_refresh_on_request_covers_parent_fields_and_the_columns_that_the_user_adds() {
    let (world, parent, id) = with_formula();
    let options = SyncOptions {
        columns: Some(vec!["parent__r.name".into()]),
        refresh_columns: vec!["Size__c".into()],
        refresh: true,
        ..SyncOptions::default()
    };
    let mut copy = Replica::default();
    copy.sync(world.sync().options(options.clone())).await;
    world.emulator.update(&parent, json!({"Name": "After"})).unwrap();
    world.emulator.edit(|org| org.update_silently(&id, json!({"Size__c": 7}))).unwrap();

    copy.sync(world.sync().options(options)).await;
    assert_eq!(copy.columns, ["Id", "Parent__r.Name", "SystemModstamp", "Size__c"]);
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn a_row_that_a_formula_takes_out_of_the_filter_leaves_within_a_day() {
    let (world, parent, _) = with_formula();
    let sync = || world.sync_with(|it| it.raw_filter = Some("Owner__c = 'Before'".into()));
    let mut copy = Replica::default();
    assert_eq!(copy.sync(sync()).await.upserted, 1);
    world.emulator.update(&parent, json!({"Name": "After"})).unwrap();
    world.emulator.advance(DAY);

    copy.sync(sync()).await;
    assert_eq!(copy.rows.len(), 0);
}
