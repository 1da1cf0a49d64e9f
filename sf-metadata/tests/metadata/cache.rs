use std::time::Duration;

use futures::future::try_join_all;
use sf_emulator::{Emulator, Fault, Field, Object, Route, Rule};
use sf_metadata::{SchemaOptions, SchemaSource};

use crate::connect;

#[tokio::test]
async fn the_first_use_of_an_object_is_one_call_however_many_ask() {
    let emulator = Emulator::start().unwrap();
    let (metadata, options) = (connect(&emulator), SchemaOptions::default());
    let names = ["Account", "account", "ACCOUNT"].into_iter().cycle().take(12);
    let tables =
        try_join_all(names.map(|name| metadata.table_schema(name, &options))).await.unwrap();
    assert!(tables.iter().all(|table| table.describe.name == "Account"));
    assert_eq!(emulator.api_calls(), 1);
}

#[tokio::test]
async fn wrong_names_suggest_the_nearest() {
    let emulator = Emulator::start().unwrap();
    let metadata = connect(&emulator);
    let error = metadata.describe("Acount").await.unwrap_err().to_string();
    assert!(error.contains("did you mean Account?") && error.contains("NOT_FOUND"), "{error}");
    for (path, nearest) in
        [("Emial", "Email"), ("Acount.Name", "Account"), ("Account.Nmae", "Name")]
    {
        let error =
            metadata.resolve("Contact", &path.parse().unwrap()).await.unwrap_err().to_string();
        assert!(error.ends_with(&format!("did you mean {nearest}?")), "{error}");
    }
}

#[tokio::test]
async fn an_object_made_after_a_miss_is_found_and_a_failure_is_not_remembered() {
    let emulator = Emulator::start().unwrap();
    let metadata = connect(&emulator);
    for _ in 0..3 {
        assert!(metadata.try_describe("Late__c").await.unwrap().is_none());
    }
    assert_eq!(emulator.api_calls(), 1);
    emulator.define(Object::new("Late__c")).unwrap();
    emulator.inject(Rule::new(Fault::DailyLimit));
    metadata.describe("Late__c").await.unwrap_err();
    assert_eq!(metadata.describe("Late__c").await.unwrap().name, "Late__c");
}

#[tokio::test]
async fn an_old_describe_is_revalidated_and_replaced_only_if_it_changed() {
    let emulator = Emulator::start().unwrap();
    let metadata = connect(&emulator).with_max_age(Duration::ZERO);
    let first = metadata.describe("Lead").await.unwrap();
    assert!(std::sync::Arc::ptr_eq(&first, &metadata.describe("Lead").await.unwrap()));
    emulator.advance(Duration::from_secs(5));
    emulator.edit(|org| org.add_field("Lead", Field::text("Tier__c"))).unwrap();
    assert!(metadata.describe("Lead").await.unwrap().field("tier__c").is_some());
    assert_eq!(
        emulator.requests().iter().map(|request| request.status).collect::<Vec<_>>(),
        [200, 304, 200]
    );
}

#[tokio::test]
async fn refresh_sees_changes_that_revalidation_misses() {
    let emulator = Emulator::start().unwrap();
    emulator.configure(|switches| switches.describe_notices_changes = false);
    let metadata = connect(&emulator);
    try_join_all(["Lead", "Case"].map(|name| metadata.describe(name))).await.unwrap();
    emulator.edit(|org| org.remove_field("Lead", "Company")).unwrap();
    assert!(metadata.describe("Lead").await.unwrap().field("Company").is_some());
    metadata.refresh("LEAD");
    assert!(metadata.describe("Lead").await.unwrap().field("Company").is_none());
    assert!(metadata.cached("Case").is_some());
    metadata.refresh_all();
    assert!(metadata.cached("Case").is_none());
    assert_eq!(emulator.api_calls(), 3);
}

#[tokio::test]
async fn many_objects_are_described_25_to_a_call() {
    let emulator = Emulator::start().unwrap();
    let names: Vec<String> = (0..40).map(|n| format!("Thing{n}__c")).collect();
    names[1..].iter().for_each(|name| emulator.define(Object::new(name)).unwrap());
    let metadata = connect(&emulator);
    metadata
        .prefetch(&names.iter().map(String::as_str).collect::<Vec<_>>(), SchemaSource::Describe)
        .await
        .unwrap();
    let found = try_join_all(names.iter().map(|name| metadata.try_describe(name))).await.unwrap();
    assert_eq!(
        (found.iter().flatten().count(), emulator.count(Route::Composite), emulator.api_calls()),
        (39, 2, 2)
    );
}
