use arrow_schema::{DataType, TimeUnit};
use sf_emulator::{Emulator, Fault, Route, Rule};
use sf_metadata::{LABEL_KEY, SchemaOptions, SchemaSource, TYPE_KEY};

use crate::{connect, type_at};

fn tooling() -> SchemaOptions {
    SchemaOptions { source: SchemaSource::Tooling, parents: true, ..SchemaOptions::default() }
}

#[tokio::test]
async fn every_type_has_its_nullable_column() {
    let emulator = Emulator::start().unwrap();
    let metadata = connect(&emulator);
    let schema =
        metadata.table_schema("AllTypes__c", &SchemaOptions::default()).await.unwrap().schema;
    for (name, expected) in [
        ("Id", Some(DataType::Utf8)),
        ("Any__c", Some(DataType::Utf8)),
        ("Checkbox__c", Some(DataType::Boolean)),
        ("Long__c", Some(DataType::Int64)),
        ("Double__c", Some(DataType::Float64)),
        ("Percent__c", Some(DataType::Decimal128(38, 6))),
        ("HighScale__c", Some(DataType::Decimal128(38, 8))),
        ("Date__c", Some(DataType::Date32)),
        ("Time__c", Some(DataType::Time64(TimeUnit::Microsecond))),
        ("DateTime__c", Some(DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())))),
        ("Location__c", None),
        ("Location__Latitude__s", Some(DataType::Float64)),
    ] {
        assert_eq!(type_at(schema.fields(), name), expected.as_ref(), "{name}");
    }
    assert!(
        schema
            .fields()
            .iter()
            .all(|field| field.is_nullable() && field.metadata().contains_key(LABEL_KEY))
    );
    assert_eq!(schema.field_with_name("Any__c").unwrap().metadata()[TYPE_KEY], "anyType");

    let declared = SchemaOptions { min_decimal_scale: 0, ..SchemaOptions::default() };
    let schema = metadata.table_schema("AllTypes__c", &declared).await.unwrap().schema;
    assert_eq!(type_at(schema.fields(), "Percent__c"), Some(&DataType::Decimal128(38, 2)));
}

#[tokio::test]
async fn the_tooling_source_types_every_object_as_its_describe_does() {
    let emulator = Emulator::start().unwrap();
    let (described, metadata) = (connect(&emulator), connect(&emulator));
    let objects = described.objects().await.unwrap();
    let names: Vec<&str> =
        objects.iter().filter(|it| it.queryable).map(|it| it.name.as_str()).collect();
    metadata.prefetch(&names, SchemaSource::Tooling).await.unwrap();
    for name in names {
        let columns = async |metadata: &sf_metadata::Metadata, options| {
            let schema = metadata.table_schema(name, &options).await.unwrap().schema;
            schema
                .fields()
                .iter()
                .map(|field| (field.name().clone(), field.data_type().clone()))
                .collect::<Vec<_>>()
        };
        assert_eq!(
            columns(&metadata, tooling()).await,
            columns(&described, SchemaOptions::default()).await
        );
    }
    assert_eq!(
        metadata.client().calls(),
        2,
        "one Tooling query, and one call to describe what it cannot type"
    );
    assert!(metadata.cached("Opportunity").is_none() && metadata.cached("Account").is_some());
}

#[tokio::test]
async fn a_closed_tooling_api_falls_back_to_describe() {
    let emulator = Emulator::start().unwrap();
    emulator
        .inject(Rule::new(Fault::status(403, "INSUFFICIENT_ACCESS")).on(Route::Tooling).always());
    let metadata = connect(&emulator);
    for _ in 0..2 {
        assert!(metadata.describe_with("Opportunity", &tooling()).await.unwrap().createable);
    }
    assert_eq!(emulator.api_calls(), 2);
}
