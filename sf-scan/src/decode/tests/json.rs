use super::*;
use crate::decode::{DecodeErrorKind, Envelope, MAX_NESTING};

const FAMILY: &str = r#"{"totalSize":3,"done":false,"nextRecordsUrl":"\/next","records":[
  {"Name":"a","Contacts":null},
  {"Name":"b","Contacts":{"totalSize":9,"done":false,"nextRecordsUrl":"/contacts","records":[
    {"Age":-1.5e1,"Cases":{"totalSize":1,"done":true,"records":[{"Open":true}]}},
    {"Age":2,"Cases":{"records":[{"Open":false}],"done":false,"totalSize":5,"nextRecordsUrl":"/cases"}}]}},
  {"Name":"\u00e9\ud83d\ude00\n\"\\","Extra":[1,{"x":"]"}]}]}"#;

fn family() -> SchemaRef {
    let cases = children("Cases", [field("Open", DataType::Boolean)]);
    schema([text("Name"), children("Contacts", [field("Age", DataType::Int64), cases])])
}

#[test]
fn children_nest_and_report_where_they_continue() {
    let page = json(&family(), FAMILY).unwrap();
    let contacts = "b|[{Age: -15, Cases: [{Open: true}]}, {Age: 2, Cases: [{Open: false}]}]";
    assert_eq!(rows(&page.batch), ["a|[]", contacts, "é😀\n\"\\|[]"]);
    let incomplete = page.incomplete.iter();
    let incomplete = incomplete.map(|list| (&list.column[..], list.row, &*list.next_records_url));
    assert_eq!(
        incomplete.collect::<Vec<_>>(),
        [(&[1, 1][..], 1, "/cases"), (&[1], 1, "/contacts")]
    );
}

#[test]
fn every_cut_body_is_truncated() {
    let decoder = JsonDecoder::new("Thing", family()).unwrap();
    for body in (0..FAMILY.len()).map(|end| &FAMILY.as_bytes()[..end]) {
        assert_eq!(decoder.decode(body).unwrap_err().kind(), DecodeErrorKind::Truncated);
    }
}

#[test]
fn other_bodies_are_malformed() {
    let whole = [r#"<html>"#, r#"[{"errorCode":"X"}]"#, r#"{"totalSize":1,"records":[]}"#];
    let records = [
        r#"{"Name":"a",}"#,
        r#"{"Name":a}"#,
        r#"{"Name":1.}"#,
        r#"{"Name":nul}"#,
        r#"{"Name":"a"}{}"#,
        r#"1"#,
        r#"]} {"a":["#,
        r#"{"Contacts":{"totalSize":2,"done":false,"records":[]}}"#,
    ];
    for body in whole.map(Vec::from).into_iter().chain(records.map(page)) {
        let error = json(&family(), &body).unwrap_err();
        assert_eq!(error.kind(), DecodeErrorKind::Malformed, "{}", body.escape_ascii());
    }
}

#[test]
fn parents_are_paths_or_structs_and_may_be_null() {
    let account = parent("Account", [text("Name"), parent("Owner", [text("Name")])]);
    let schema = schema([text("account.owner.name"), account]);
    let records = r#"{"Account":{"Name":"a","Owner":{"Name":"o"}}},
        {"Account":{"Owner":null,"Name":"b"}}, {"Account":null}, {}"#;
    assert_eq!(
        rows(&json(&schema, page(records)).unwrap().batch),
        ["o|{Name: a, Owner: {Name: o}}", "NULL|{Name: b, Owner: NULL}", "NULL|NULL", "NULL|NULL"]
    );
}

#[test]
fn text_columns_take_any_value() {
    let records = r#"{"V":1.0E7},{"V":true},{"V":{"city":"a\"b"}},{"V":[1]},{"V":""},{"V":"null"}"#;
    assert_eq!(
        rows(&json(&schema([text("V")]), page(records)).unwrap().batch),
        ["1.0E7", "true", r#"{"city":"a\"b"}"#, "[1]", "NULL", "null"]
    );
}

#[test]
fn long_keys_that_differ_late_are_told_apart() {
    for stem in ["A_field_of_20_bytes_", "A_field_whose_name_is_forty_bytes_long__"] {
        let schema = schema([text(&format!("{stem}1")), text(&format!("{stem}2"))]);
        let records = format!(r#"{{"{stem}1":"a"}},{{"{stem}2":"b"}}"#);
        assert_eq!(rows(&json(&schema, page(records)).unwrap().batch), ["a|NULL", "NULL|b"]);
    }
}

#[test]
fn typed_values_may_be_escaped() {
    let body = page(r#"{"At":"2024-03-09T17:05:00.000\u002B0100"}"#);
    let batch = json(&schema([field("At", timestamp())]), body).unwrap().batch;
    assert_eq!(rows(&batch), ["2024-03-09T16:05:00Z"]);
}

#[test]
fn a_schema_without_fields_counts_rows() {
    assert_eq!(json(&schema([]), FAMILY).unwrap().batch.num_rows(), 3);
}

#[test]
fn a_bad_cell_names_its_path_and_the_row_of_the_page() {
    let list = |records: &str| String::from_utf8(page(records)).unwrap();
    let good = format!(r#"{{"Contacts":{}}},"#, list(r#"{"Age":1},{"Age":2}"#)).repeat(3000);
    let bad_child = format!(r#"{{"Cases":{}}}"#, list(r#"{"Open":"secret"}"#));
    let bad_children = format!(r#"{{"Contacts":{}}}"#, list(&bad_child));
    for (record, problem) in [
        (bad_children.as_bytes(), "Contacts.Cases.Open: expected true or false"),
        (br#"{"Contacts":"secret"}"#, "Contacts: expected an object or null"),
        (br#"{"Name":"\ud83d alone"}"#, "Name: expected text in UTF-8"),
        (b"{\"Name\":\"caf\xe9\"}", "Name: expected text in UTF-8"),
    ] {
        let error = json(&family(), page([good.as_bytes(), record, b",{}"].concat())).unwrap_err();
        assert_eq!(error.kind(), DecodeErrorKind::Cell);
        assert_eq!(error.to_string(), format!("decoding Thing, row 3001, field {problem}"));
    }
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| page(format!(r#"{{"Name":{}{}}}"#, "[".repeat(depth), "]".repeat(depth)));
    assert!(json(&family(), nested(MAX_NESTING - 3)).is_ok());
    assert_eq!(json(&family(), nested(1_000_000)).unwrap_err().kind(), DecodeErrorKind::Limit);
}

#[test]
fn empty_records_cannot_claim_unlimited_memory() {
    let wide = schema((0..1000).map(|index| text(&format!("F{index}"))));
    let empty = |records| page(vec!["{}"; records].join(","));
    assert_eq!(json(&wide, empty(2000)).unwrap().batch.num_rows(), 2000);
    assert_eq!(json(&wide, empty(20_000)).unwrap_err().kind(), DecodeErrorKind::Limit);
}

#[test]
fn the_envelope_is_read_wherever_it_stands() {
    let expected = Envelope { total_size: 3, done: false, next_records_url: Some("/next".into()) };
    assert_eq!(json(&family(), FAMILY).unwrap().envelope, expected);
    let last =
        br#"{"done":false,"records":[{"done":true}],"totalSize":3,"nextRecordsUrl":"/next"}"#;
    assert_eq!(json(&family(), last).unwrap().envelope, expected);
}
