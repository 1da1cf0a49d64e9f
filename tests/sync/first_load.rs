//! The first load: all history, in windows, and resumable.

use salesforce_arrow::sync::Mode;
use salesforce_arrow::{ReadOptions, Transport};
use serde_json::json;
use sf_emulator::{Generated, IdLayout};

use crate::support::{Replica, THING, World, thing};

fn with_rows_of(years: [i32; 3]) -> World {
    let world = World::new([thing()]);
    for year in years {
        world.insert(
            json!({"Name": year.to_string(), "SystemModstamp": format!("{year}-06-01T00:00:00Z")}),
        );
    }
    world
}

#[tokio::test]
async fn the_first_load_copies_rows_of_any_age() {
    let world = with_rows_of([2009, 2018, 2024]);
    let copy = world.copy().await;
    assert_eq!(copy.rows.len(), 3);
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn a_start_date_leaves_out_older_rows_and_an_earlier_one_brings_them_in() {
    let world = with_rows_of([2009, 2018, 2024]);
    let from = |year: i32| world.sync().start(format!("{year}-01-01T00:00:00Z").parse().unwrap());
    let mut copy = Replica::default();
    copy.sync(from(2020)).await;
    copy.sync(
        world.sync_with(|it| it.compare = true).start("2020-01-01T00:00:00Z".parse().unwrap()),
    )
    .await;
    assert_eq!(copy.rows.len(), 1);
    copy.sync(from(2010)).await;
    assert_eq!(copy.rows.len(), 2);
}

#[tokio::test]
async fn a_stopped_load_goes_on_with_its_unfinished_windows_and_catches_up() {
    for transport in [Transport::Rest, Transport::Bulk] {
        let world = World::new([thing()]);
        world.emulator.generate(THING, Generated::rows(1000).ids(IdLayout::Clustered)).unwrap();
        let read = ReadOptions { transport, ..ReadOptions::default() };
        let sync = || world.sync_with(|it| it.window_rows = 100).read_options(read.clone());
        let mut copy = Replica::default();
        copy.sync_until(sync(), |copy| copy.rows.len() > 800).await;
        assert_eq!(copy.state.as_ref().unwrap().cursor(), None);
        let copied: Vec<_> = copy.rows.keys().cloned().collect();
        world.emulator.update(&copied[0], json!({"Name": "changed meanwhile"})).unwrap();
        world.emulator.edit(|org| org.purge(&copied[1])).unwrap();

        let run = copy.sync(sync()).await;
        assert_eq!((run.begin.unwrap().mode, run.compared), (Mode::Resumed, false));
        assert!(run.upserted < 700, "{transport} read {} rows again", run.upserted);
        copy.assert_mirrors(&world);
    }
}

#[tokio::test]
async fn windows_shrink_until_salesforce_stops_timing_out() {
    let world = World::with_things(3500);
    world.emulator.configure(|it| it.query_timeout_rows = Some(100));
    let copy = world.copy().await;
    world.emulator.configure(|it| it.query_timeout_rows = None);
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn a_load_larger_than_the_call_budget_finishes_over_several_runs() {
    let mut world = World::with_things(600);
    world.emulator.configure(|it| it.page_size = 20);
    world.set("sf_quota_call_budget", "16");
    let mut copy = Replica::default();
    copy.sync_on_a_budget(world.sync_with(|it| it.window_rows = 100)).await;
    copy.assert_mirrors(&world);
}
