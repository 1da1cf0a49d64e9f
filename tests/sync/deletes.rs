//! Every way for a row to leave the org, or to come back.

use futures::TryStreamExt;
use salesforce_arrow::sync::{Error, Event};
use serde_json::json;
use sf_emulator::{Fault, Field, Kind, Route, Rule, Visibility};

use crate::support::{DAY, MINUTE, Replica, THING, World, thing};

fn hide(world: &World, condition: &str, visibility: Visibility) -> Vec<String> {
    let ids = world.ids(condition);
    for id in &ids {
        world.emulator.edit(|org| org.set_visibility(id, visibility)).unwrap();
    }
    ids
}

#[tokio::test]
async fn soft_deleted_and_purged_rows_leave_and_archived_rows_stay() {
    let world = World::with_rows(thing().field(Field::new("IsArchived", Kind::Boolean)), 4);
    let mut copy = world.copy().await;
    let ids = world.ids("Id != null");
    world.emulator.delete(&ids[1]).unwrap();
    world.emulator.edit(|org| org.purge(&ids[2])).unwrap();
    world.emulator.update(&ids[3], json!({"IsArchived": true})).unwrap();

    assert!(!copy.sync(world.sync()).await.compared);
    assert_eq!(copy.rows.keys().collect::<Vec<_>>(), [&ids[0], &ids[3]]);
    assert_eq!(copy.rows[&ids[3]]["IsArchived"], true);
    assert_eq!(world.copy().await.rows, copy.rows);
}

#[tokio::test]
async fn a_delete_is_found_by_either_the_log_or_the_flag() {
    let without_flag = thing().without("IsDeleted");
    let without_log = thing().with(|it| it.replicateable = false);
    for (object, moves_stamp) in [(without_flag, true), (without_log, true), (thing(), false)] {
        let world = World::with_rows(object, 3);
        world.emulator.configure(|it| it.delete_moves_modstamp = moves_stamp);
        let mut copy = world.copy().await;
        world.emulator.delete(&world.ids("Size__c = 1")[0]).unwrap();
        assert!(!copy.sync(world.sync()).await.compared);
        assert_eq!(copy.rows.len(), 2);
    }
}

#[tokio::test]
async fn an_undeleted_row_returns_at_once_or_with_the_next_comparison() {
    for moves_stamp in [true, false] {
        let world = World::with_things(3);
        world.emulator.configure(|it| it.undelete_moves_modstamp = moves_stamp);
        let mut copy = world.copy().await;
        let id = &world.ids("Size__c = 1")[0];
        world.emulator.delete(id).unwrap();
        world.emulator.advance(60 * MINUTE);
        copy.sync(world.sync()).await;
        assert_eq!(copy.rows.len(), 2);
        world.emulator.edit(|org| org.undelete(id)).unwrap();
        copy.sync(world.sync_with(|it| it.compare = !moves_stamp)).await;
        copy.assert_mirrors(&world);
    }
}

#[tokio::test]
async fn a_purge_that_the_log_misses_is_found_by_the_weekly_comparison() {
    let world = World::with_rows(thing().with(|it| it.delete_log = false), 5);
    let mut copy = world.copy().await;
    let id = &world.ids("Size__c = 2")[0];
    world.emulator.edit(|org| org.purge(id)).unwrap();
    for (days, compared) in [(6, false), (1, true), (1, false)] {
        world.emulator.advance(days * DAY);
        assert_eq!(copy.sync(world.sync()).await.compared, compared);
    }
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn a_pause_longer_than_the_log_forces_a_comparison_even_if_the_run_is_stopped() {
    let world = World::with_things(5);
    world.emulator.configure(|it| it.old_deletions_refused = true);
    let sync = || world.sync_with(|it| it.compare_every = None);
    let mut copy = world.copy().await;
    world.emulator.delete(&world.ids("Size__c = 2")[0]).unwrap();
    world.emulator.advance(20 * DAY);

    let before = copy.state.clone();
    copy.sync_until(sync(), |copy| copy.state != before).await;
    assert_eq!(copy.rows.len(), 5);
    copy.sync(sync()).await;
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn a_comparison_repairs_a_row_that_changed_while_it_was_hidden() {
    let world = World::with_things(5);
    let mut copy = world.copy().await;
    let id = &hide(&world, "Size__c = 3", Visibility::Hidden)[0];
    world.emulator.update(id, json!({"Name": "unseen"})).unwrap();
    world.emulator.advance(DAY);
    copy.sync(world.sync()).await;
    world.emulator.edit(|org| org.set_visibility(id, Visibility::Visible)).unwrap();

    assert_eq!(copy.sync(world.sync_with(|it| it.compare = true)).await.upserted, 1);
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn losing_sight_of_over_a_tenth_of_the_rows_stops_the_sync_until_it_is_allowed() {
    let world = World::with_things(200);
    let mut copy = world.copy().await;
    hide(&world, "Size__c < 21", Visibility::Hidden);
    world.emulator.advance(8 * DAY);
    world.insert(json!({"Name": "still arrives"}));

    // Small windows, since the share is that of the whole copy.
    for _ in 0..2 {
        let error = copy.try_sync(world.sync_with(|it| it.window_rows = 10)).await.unwrap_err();
        assert!(matches!(error, Error::MassDelete { gone: 21, rows: 201, .. }), "{error}");
        assert!(error.to_string().contains("allow_mass_delete"));
        assert_eq!(copy.rows.len(), 201);
    }
    copy.sync(world.sync_with(|it| it.allow_mass_delete = true)).await;
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn a_tenth_of_the_rows_may_vanish_and_any_number_may_go_to_the_bin() {
    let world = World::with_rows(thing().with(|it| it.delete_log = false), 200);
    world.emulator.configure(|it| it.delete_moves_modstamp = false);
    let mut copy = world.copy().await;
    hide(&world, "Size__c < 20", Visibility::Hidden);
    world.ids("Size__c >= 100").iter().for_each(|id| world.emulator.delete(id).unwrap());

    copy.sync(world.sync_with(|it| it.compare = true)).await;
    assert_eq!(copy.rows.len(), 80);
}

#[tokio::test]
async fn an_ignored_inventory_is_an_error_rather_than_an_empty_copy() {
    let world = World::with_things(3);
    let events = world.copy().await.start(world.sync_with(|it| it.compare = true));
    let error = events.try_collect::<Vec<_>>().await.unwrap_err();
    assert!(matches!(error, Error::InventoryUnanswered), "{error}");
}

#[tokio::test]
async fn a_delete_log_too_long_to_fetch_gives_way_to_a_comparison() {
    let world = World::with_things(10);
    let mut copy = world.copy().await;
    world.emulator.configure(|it| it.replication_id_limit = 2);
    let ids = world.ids("Size__c < 5");
    world.emulator.edit(|org| ids.iter().try_for_each(|id| org.purge(id))).unwrap();

    assert!(copy.sync(world.sync()).await.compared);
    copy.assert_holds(&world, THING, "Size__c >= 5");
}

#[tokio::test]
async fn a_purge_is_found_though_the_delete_log_timed_out_or_was_refused_meanwhile() {
    for fault in [Fault::status(400, "QUERY_TIMEOUT"), Fault::status(403, "INSUFFICIENT_ACCESS")] {
        let world = World::with_things(3);
        let mut copy = world.copy().await;
        let id = &world.ids("Size__c = 1")[0];
        world.emulator.edit(|org| org.purge(id)).unwrap();
        world.emulator.advance(60 * MINUTE);
        world.emulator.inject(Rule::new(fault).on(Route::Deleted));

        copy.sync(world.sync()).await;
        copy.sync(world.sync()).await;
        copy.assert_mirrors(&world);
        assert!(!copy.sync(world.sync()).await.compared);
    }
}

#[tokio::test]
async fn a_comparison_that_was_asked_for_is_still_owed_after_a_stop() {
    let world = World::with_things(5);
    let mut copy = world.copy().await;
    copy.rows.pop_first();
    world.emulator.advance(MINUTE);
    let before = copy.state.clone();
    copy.sync_until(world.sync_with(|it| it.compare = true), |copy| copy.state != before).await;
    assert_eq!(copy.rows.len(), 4);

    copy.sync(world.sync()).await;
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn rows_that_only_a_query_by_id_still_shows_count_as_lost_access() {
    let world = World::with_things(200);
    let mut copy = world.copy().await;
    hide(&world, "Size__c < 150", Visibility::OnlyById);

    let error = copy.try_sync(world.sync_with(|it| it.compare = true)).await.unwrap_err();
    assert!(matches!(error, Error::MassDelete { gone: 150, rows: 200, .. }), "{error}");
    assert_eq!(copy.rows.len(), 200);
}

#[tokio::test]
async fn missing_rows_are_fetched_and_checkpointed_even_while_a_mass_delete_is_refused() {
    let world = World::with_things(200);
    let mut copy = world.copy().await;
    copy.rows.pop_last();
    hide(&world, "Size__c < 50", Visibility::Hidden);

    let mut events = copy.start(world.sync_with(|it| it.compare = true));
    let mut committed = Replica::default();
    while let Ok(event) = events.try_next().await {
        let event = event.expect("the run should fail");
        let is_checkpoint = matches!(event, Event::Checkpoint(_));
        copy.apply(event);
        if is_checkpoint {
            committed = copy.clone();
        }
    }
    assert_eq!(committed.rows.len(), 200);
}
