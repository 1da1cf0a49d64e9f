//! Discovery, and objects that are not like the others.

use salesforce_arrow::sync::{Error, Mode, SyncOptions, run_all};
use serde_json::json;
use sf_emulator::{Field, Formula, Generated, Kind, Object, Visibility};

use crate::support::{DAY, Replica, THING, World, thing};

fn demanding(name: &str, lookup: &str, parent: &str) -> Object {
    let object = Object::new(name).field(Field::reference(lookup, [parent]));
    object.with(|it| it.required_filter = vec!["Id".into(), lookup.into()])
}

#[tokio::test]
async fn discovery_gives_each_queryable_object_its_key_cursor_and_formulas() {
    let stamped = |name, stamps: &[&str]| {
        Object::bare(name).fields(stamps.iter().map(|stamp| Field::new(stamp, Kind::DateTime)))
    };
    let world = World::new([
        thing().field(Field::text("Copy__c").formula(Formula::Copy("Name".into()))),
        stamped("Edited", &["CreatedDate", "LastModifiedDate"]),
        stamped("Created", &["LoginTime", "CreatedDate"]),
        stamped("LoginHistory", &["LoginTime"]),
        stamped("Setting__mdt", &[]),
        stamped("Archive__b", &["CreatedDate"]),
        Object::new("Unqueryable").with(|it| it.queryable = false),
    ]);
    let mut sources = world.org.discover().await.unwrap();
    sources.sort_by(|a, b| a.object.cmp(&b.object));
    let found: Vec<_> =
        sources.iter().map(|it| (it.object.as_str(), it.key, it.cursor.as_deref())).collect();
    let expected = [
        ("Archive__b", None, None),
        ("Created", Some("Id"), Some("CreatedDate")),
        ("Edited", Some("Id"), Some("LastModifiedDate")),
        ("LoginHistory", Some("Id"), Some("LoginTime")),
        ("Setting__mdt", Some("Id"), None),
        (THING, Some("Id"), Some("SystemModstamp")),
    ];
    assert_eq!(found, expected);
    assert_eq!(sources[5].formulas, ["Copy__c"]);
    assert_eq!(world.emulator.api_calls(), 2);
}

#[tokio::test]
async fn data_objects_leave_out_shares_feeds_setup_and_what_is_excluded() {
    let names =
        ["Account", "AccountShare", "AccountFeed", "Thing__Share", "Setting__mdt", "Log_A__c"];
    let links = demanding("ContentDocumentLink", "ContentDocumentId", "Account");
    let world = World::new(names.map(Object::new).into_iter().chain([thing(), links]));
    let objects = async |exclude: &str| world.org.data_objects(&[exclude.to_owned()]).await;
    assert_eq!(objects("log_*").await.unwrap(), ["Account", THING]);
    assert_eq!(objects("thing__c").await.unwrap(), ["Account", "Log_A__c"]);
    assert!(objects("Acount").await.unwrap_err().to_string().contains("did you mean Account"));
}

#[tokio::test]
async fn an_object_without_a_cursor_is_read_whole_on_every_run() {
    let world = World::with_rows(Object::bare(THING).field(Field::new("Size__c", Kind::Int)), 4);
    let mut copy = world.copy().await;
    let ids = world.ids("Id != null");
    world.emulator.update(&ids[0], json!({"Size__c": 99})).unwrap();
    world.emulator.delete(&ids[1]).unwrap();

    assert_eq!(copy.sync(world.sync()).await.begin.unwrap().mode, Mode::Full);
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn one_run_makes_a_half_loaded_object_without_a_cursor_exact() {
    let world = World::with_rows(Object::bare(THING).field(Field::new("Size__c", Kind::Int)), 30);
    let sync = || world.sync_with(|it| (it.window_rows, it.parallel_windows) = (10, 1));
    let mut copy = Replica::default();
    copy.sync_until(sync(), |copy| copy.rows.len() > 15).await;
    let ids = world.ids("Id != null");
    world.emulator.update(&ids[0], json!({"Size__c": 99})).unwrap();
    world.emulator.delete(&ids[1]).unwrap();

    copy.sync(sync()).await;
    copy.assert_mirrors(&world);
}

#[tokio::test]
async fn an_object_without_a_key_does_not_lose_over_a_tenth_of_its_rows_unasked() {
    let world = World::new([Object::bare("Archive__b").field(Field::text("Name"))]);
    world.emulator.generate("Archive__b", Generated::rows(100)).unwrap();
    let sync = world.org.sync("Archive__b");
    let mut copy = Replica::default();
    copy.sync(sync.clone()).await;
    for id in copy.rows.keys().take(11) {
        world.emulator.edit(|org| org.set_visibility(id, Visibility::Hidden)).unwrap();
    }
    world.emulator.advance(DAY);

    let mut refused = copy.clone();
    let error = refused.try_sync(sync.clone()).await.unwrap_err();
    assert!(matches!(error, Error::MassDelete { gone: 11, rows: 100, .. }), "{error}");
    assert_eq!(refused.state, copy.state);
    copy.sync(sync.options(SyncOptions { allow_mass_delete: true, ..Default::default() })).await;
    assert_eq!(copy.rows.len(), 89);
}

#[tokio::test]
async fn an_object_without_a_key_is_replaced_on_every_run() {
    let world = World::new([Object::bare("Archive__b").field(Field::text("Name"))]);
    let sync = world.org.sync("Archive__b");
    let first = world.emulator.insert("Archive__b", json!({"Name": "first"})).unwrap();
    let mut copy = Replica::default();
    copy.sync(sync.clone()).await;
    world.emulator.delete(&first).unwrap();
    world.emulator.insert("Archive__b", json!({"Name": "second"})).unwrap();

    assert!(!copy.sync(sync).await.begin.unwrap().keyed);
    assert_eq!(copy.rows.values().map(|row| &row["Name"]).collect::<Vec<_>>(), ["second"]);
}

#[tokio::test]
async fn document_links_are_read_through_their_documents() {
    const LINK: &str = "ContentDocumentLink";
    let links = demanding(LINK, "ContentDocumentId", "ContentDocument");
    let world =
        World::new([Object::new("ContentDocument"), links.with(|it| it.replicateable = false)]);
    let link = || {
        let document = world.emulator.insert("ContentDocument", json!({})).unwrap();
        world.emulator.insert(LINK, json!({"ContentDocumentId": document})).unwrap()
    };
    let mut ids: Vec<_> = (0..9).map(|_| link()).collect();
    let options = SyncOptions { window_rows: 4, ..Default::default() };
    let sync = world.org.sync(LINK).options(options);
    let mut copy = Replica::default();
    assert_eq!(copy.sync(sync.clone()).await.upserted, 9);

    ids.push(link());
    world.emulator.delete(&ids.remove(0)).unwrap();
    copy.sync(sync.clone()).await;
    assert_eq!(copy.rows.keys().cloned().collect::<Vec<_>>(), ids);

    let purged = ids.remove(0);
    world.emulator.edit(|org| org.purge(&purged)).unwrap();
    world.emulator.advance(8 * DAY);
    copy.sync(sync).await;
    assert_eq!(copy.rows.keys().cloned().collect::<Vec<_>>(), ids);
}

#[tokio::test]
async fn an_object_that_demands_a_filter_is_named_and_the_others_go_on() {
    let world = World::new([thing(), demanding("Picky", "ThingId", THING)]);
    let parent = world.insert(json!({}));
    let child = world.emulator.insert("Picky", json!({"ThingId": parent})).unwrap();
    let syncs = ["Picky", "Missing", THING].map(|name| world.org.sync(name));
    let mut outcomes = Vec::new();
    for events in run_all(syncs.clone()).await {
        let mut copy = Replica::default();
        outcomes.push((copy.follow(events).await, copy.state.is_some()));
    }
    let [(Err(picky), false), (Err(_), false), (Ok(run), true)] = outcomes.as_slice() else {
        panic!("{outcomes:?}")
    };
    assert!(matches!(picky, Error::NeedsFilter { object, .. } if object == "Picky"), "{picky}");
    assert_eq!(run.upserted, 1);

    let [picky, ..] = syncs;
    let filtered = picky.clone().filter(salesforce_arrow::col("ThingId").eq(&parent));
    let through =
        picky.options(SyncOptions { through: Some("thingid".into()), ..Default::default() });
    let mut copies = [filtered, through].map(|sync| (sync, Replica::default()));
    for (sync, copy) in &mut copies {
        assert_eq!(copy.sync(sync.clone()).await.upserted, 1);
    }
    world.emulator.update(&child, json!({"ThingId": world.insert(json!({}))})).unwrap();
    for ((sync, copy), rows) in copies.iter_mut().zip([0, 1]) {
        copy.sync(sync.clone()).await;
        assert_eq!(copy.rows.len(), rows);
    }
}
