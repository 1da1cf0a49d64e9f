//! Describes recorded from real orgs.

use arrow_schema::DataType;
use serde_json::Value;
use sf_metadata::{Describe, ObjectSummary, SchemaOptions};
use sf_soql::FieldType;

fn recorded(name: &str) -> Value {
    let folder = std::env::var("SF_RECORDED_DIR").unwrap();
    serde_json::from_slice(&std::fs::read(format!("{folder}/{name}.json")).unwrap()).unwrap()
}

fn describe(name: &str) -> Describe {
    serde_json::from_value(recorded(&format!("describe/{name}"))).unwrap()
}

/// Every key that we keep has the value that Salesforce sent, and no flag is spelt so that it is never read.
fn assert_kept(kept: &Value, sent: &Value, newest: bool, key: &str) {
    match kept {
        Value::Object(members) => members.iter().for_each(|(key, member)| match sent.get(key) {
            Some(sent) => assert_kept(member, sent, newest, key),
            None => assert!(!newest, "{key} is not in the describe"),
        }),
        Value::Array(items) => {
            assert_eq!(items.len(), sent.as_array().map_or(0, Vec::len), "{key}");
            items
                .iter()
                .zip(0..)
                .for_each(|(item, index)| assert_kept(item, &sent[index], newest, key));
        }
        _ => assert_eq!(kept, sent, "{key}"),
    }
}

#[test]
#[ignore = "needs SF_RECORDED_DIR"]
fn every_recorded_describe_keeps_its_values_and_has_known_types() {
    let names = "account account-person-accounts attachment case contact custom-many-types event lead opportunity task user";
    let plain = names.split(' ').map(|name| (name, recorded(&format!("describe/{name}"))));
    let in_composite =
        recorded("describe/custom-in-composite")["compositeResponse"][0]["body"].take();
    for (name, sent) in plain.chain([("in composite", in_composite)]) {
        let describe: Describe = serde_json::from_value(sent.clone()).unwrap();
        assert_kept(&serde_json::to_value(&describe).unwrap(), &sent, name == "task", name);
        assert!(
            describe.fields.iter().all(|field| field.field_type() != FieldType::Unknown),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs SF_RECORDED_DIR"]
fn recorded_fields_have_the_right_types_and_facts() {
    let (account, task, options) =
        (describe("account"), describe("task"), SchemaOptions::default());
    let arrow = |object: &Describe, name| object.field(name).unwrap().arrow_type(&options);
    assert_eq!(arrow(&describe("opportunity"), "Amount"), DataType::Decimal128(38, 6));
    assert_eq!(arrow(&describe("attachment"), "Body"), DataType::Binary);
    assert_eq!(
        [arrow(&account, "NumberOfEmployees"), arrow(&account, "BillingLatitude")],
        [DataType::Int64, DataType::Float64]
    );
    assert!(
        account.columns().any(|field| field.name == "Name")
            && account.columns().all(|field| field.name != "BillingAddress")
    );
    assert!(!account.field("BillingAddress").unwrap().facts().filterable);
    let parents =
        ["Who", "Owner", "Account"].map(|name| task.parent(name).unwrap().parent_object().unwrap());
    assert_eq!(parents, ["Name", "Name", "Account"]);
    assert_eq!(task.record_types[0].developer_name.as_deref(), Some("Master"));
}

#[test]
#[ignore = "needs SF_RECORDED_DIR"]
fn the_recorded_list_of_objects_keeps_its_values() {
    let sent = recorded("describe-global/scratch-org")["sobjects"].take();
    let objects: Vec<ObjectSummary> = serde_json::from_value(sent.clone()).unwrap();
    assert_kept(&serde_json::to_value(&objects).unwrap(), &sent, true, "sobjects");
    assert!(objects.iter().any(|object| object.name == "Name" && !object.queryable));
}
