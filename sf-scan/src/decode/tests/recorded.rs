//! Responses from real orgs.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

use super::*;

fn path(name: &str) -> PathBuf {
    PathBuf::from(env::var_os("SF_RECORDED_DIR").unwrap()).join(name)
}

fn query(name: &str, fields: impl IntoIterator<Item = Field>) -> Vec<String> {
    let body = fs::read(path(&format!("query/{name}.json"))).unwrap();
    rows(&json(&schema(fields), body).unwrap().batch)
}

#[test]
#[ignore = "needs SF_RECORDED_DIR"]
fn every_query_page_reads_as_serde_json_reads_it() {
    let mut pages = 0;
    for entry in fs::read_dir(path("query")).unwrap() {
        let body = fs::read(entry.unwrap().path()).unwrap();
        let expected: Value = serde_json::from_slice(&body).unwrap();
        let Some(records) = expected["records"].as_array() else { continue };
        pages += 1;

        let envelope = json(&schema([text("Id")]), &body).unwrap().envelope;
        assert_eq!(expected["totalSize"], envelope.total_size);
        assert_eq!(expected["done"], envelope.done);
        assert_eq!(expected["nextRecordsUrl"].as_str(), envelope.next_records_url.as_deref());

        for name in records.iter().take(1).flat_map(|record| record.as_object().unwrap().keys()) {
            let cells = rows(&json(&schema([text(name)]), &body).unwrap().batch);
            assert_eq!(cells.len(), records.len());
            for (cell, record) in cells.iter().zip(records) {
                match &record[name] {
                    Value::Null => assert_eq!(cell, "NULL"),
                    Value::String(text) => assert_eq!(cell, text),
                    other => assert_eq!(&cell.parse::<Value>().unwrap(), other),
                }
            }
        }
    }
    assert!(pages >= 14);
}

#[test]
#[ignore = "needs SF_RECORDED_DIR"]
fn query_pages_give_typed_values() {
    assert_eq!(query("parent", [text("Name"), text("Owner.Name")]), ["TestAccount5|Sample Owner"]);
    let sums = query("aggregate-group-by", [field("expr0", DataType::Int64)]);
    assert_eq!(sums, ["300", "100", "400"]);
    let events = [text("What.Name"), field("ActivityDateTime", timestamp())];
    let events = query("typeof-null-parent", events);
    assert_eq!(events[0], "NULL|2024-11-07T07:00:00Z");
    assert_eq!(events[2], "Sample Account|3156-11-12T13:00:00Z");
    let contacts = query("child-subquery", [children("Contacts", [text("FirstName")])]);
    assert_eq!(contacts[2], "[{FirstName: Tom}, {FirstName: Liz}]");
    assert_eq!(query("child-subquery-null", [children("Opportunities", [text("Name")])])[0], "[]");
}

#[test]
#[ignore = "needs SF_RECORDED_DIR"]
fn bulk_pages_add_up_to_the_single_page() {
    let schema = schema([text("Name"), text("Type"), text("Industry")]);
    let read = |name| {
        let body = fs::read(path(&format!("bulk2-query/results-{name}.csv"))).unwrap();
        rows(&csv(&schema, body).unwrap())
    };
    let whole = read("single-page");
    assert_eq!(whole.len(), 13);
    assert_eq!(whole[0], "Beispielaccount für Ansprüche|NULL|NULL");
    assert_eq!(whole[9], "United Oil & Gas, UK|Customer - Direct|Energy");
    assert_eq!([read("page-1"), read("page-2")].concat(), whole);
}
