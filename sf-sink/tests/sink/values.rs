//! The outcome in the org is the same whichever API is used.

use arrow_array::{types::Int8Type, *};
use serde_json::Value::Null;
use sf_emulator::{AssignmentRule, Route, json};

use crate::support::*;

#[tokio::test]
async fn null_clears_a_field_unless_nulls_are_ignored() {
    for api in APIS {
        for (nulls, renewal, cleared) in [("clear", Null, 1), ("ignore", json!("2024-03-01"), 0)] {
            let org = Org::start();
            let id = org.insert(ITEM, json!({"Renewal__c": "2024-03-01"})).unwrap();
            let rows =
                batch([("Id", text([id])), ("Renewal__c", array(Date32Array::from(vec![None])))]);
            let report = org
                .write(ITEM, &format!("operation=update api={api} nulls={nulls}"), rows)
                .await
                .unwrap();
            assert_eq!(org.values("Renewal__c", ITEM), [renewal], "{api}");
            assert_eq!(report.cells_cleared, cleared);
        }
    }
}

#[tokio::test]
async fn blank_text_clears_and_a_null_unchecks() {
    for api in APIS {
        let org = Org::start();
        let id = org.insert("AllTypes__c", json!({"Text__c": "x", "Checkbox__c": true})).unwrap();
        let unknown = array(BooleanArray::from(vec![None]));
        let rows =
            batch([("Id", text([&id])), ("Text__c", text(["  "])), ("Checkbox__c", unknown)]);
        org.write("AllTypes__c", &format!("operation=update api={api}"), rows).await.unwrap();
        let from = format!("AllTypes__c WHERE Id = '{id}'");
        assert_eq!(
            [org.values("Text__c", &from), org.values("Checkbox__c", &from)],
            [[Null], [json!(false)]]
        );
    }
}

#[tokio::test]
async fn the_text_that_means_null_to_bulk_is_written_as_text() {
    for api in APIS {
        let org = Org::start();
        let rows = batch([
            ("Key__c", text(["a", "b", "#N/A"])),
            ("Name", text(["plain", " #N/A", "key"])),
        ]);
        assert_eq!(org.upsert(&format!("api={api}"), rows).await.unwrap().written, 3);
        assert_eq!(
            org.values("Name", "Item__c ORDER BY Key__c"),
            ["key", "plain", "#N/A"],
            "{api}"
        );
        assert_eq!(org.count(Route::Save), 1);
    }
}

#[tokio::test]
async fn a_cell_too_long_for_bulk_stays_out_of_its_batch() {
    for (api, upload) in [("bulk", Route::IngestUpload), ("bulk1", Route::BatchAdd)] {
        let org = Org::start();
        let rows = batch([("Name", text(["short".to_owned(), "x".repeat(131_073)]))]);
        let options = format!("operation=insert on_error=skip api={api}");
        let report = org.write(ITEM, &options, rows).await.unwrap();
        assert_eq!(summary(&report), ["written", "STRING_TOO_LONG"]);
        let sent = org.requests().into_iter().find(|request| request.route == upload).unwrap();
        assert_eq!(sent.body, "Name\n\"short\"\n");
    }
}

#[tokio::test]
async fn keys_are_sent_as_they_are_stored() {
    let org = Org::start();
    let rows = batch([("Key__c", text([" a\t"])), ("Account__r.External_Id__c", text(["A-1 "]))]);
    org.upsert("api=bulk", rows).await.unwrap();
    let sent = org.requests().into_iter().find(|request| request.route == Route::IngestUpload);
    assert_eq!(sent.unwrap().body.lines().last(), Some(r#""a",,"A-1""#));
}

#[tokio::test]
async fn line_endings_are_as_the_job_declares_and_breaks_in_cells_stay() {
    let org = Org::start();
    let names = ["one\r\ntwo", "three\nfour"];
    org.upsert("api=bulk", batch([("Key__c", text(["a", "b"])), ("Name", text(names))]))
        .await
        .unwrap();
    let body =
        |route| org.requests().into_iter().find(|request| request.route == route).unwrap().body;
    assert!(body(Route::IngestCreate).contains(r#""lineEnding":"LF""#));
    assert_eq!(
        body(Route::IngestUpload),
        "Key__c,Name\n\"a\",\"one\r\ntwo\"\n\"b\",\"three\nfour\"\n"
    );
    assert_eq!(org.values("Name", "Item__c ORDER BY Key__c"), names);
}

#[tokio::test]
async fn a_row_with_nothing_to_send_is_still_a_row() {
    for api in APIS {
        let org = Org::start();
        let rows = batch([("Name", nullable([None, Some("x"), None]))]);
        let report = org
            .write(ITEM, &format!("operation=insert nulls=ignore api={api}"), rows)
            .await
            .unwrap();
        assert_eq!((report.written, org.items()), (3, 3), "{api}");
    }
}

#[tokio::test]
async fn other_arrow_layouts_and_zones_convert_without_loss() {
    for api in APIS {
        let org = Org::start();
        let colours: DictionaryArray<Int8Type> = ["Red"].into_iter().collect();
        let rows = batch([
            (" code__C ", array(UInt64Array::from(vec![u64::MAX]))),
            ("Picklist__c", array(colours)),
            ("Text__c", array(StringViewArray::from(vec!["view"]))),
            ("Double__c", array(Float32Array::from(vec![0.1]))),
            ("Int__c", array(Float64Array::from(vec![12.0]))),
            ("Currency__c", text(["1.234,50"])),
            ("Date__c", array(Date64Array::from(vec![86_400_000]))),
            ("DateTime__c", array(TimestampSecondArray::from(vec![3600]).with_timezone("+09:00"))),
            ("Time__c", array(Time32SecondArray::from(vec![61]))),
            ("Email__c", array(NullArray::new(1))),
        ]);
        org.write("AllTypes__c", &format!("operation=insert api={api}"), rows).await.unwrap();
        for (field, value) in [
            ("Picklist__c", json!("Red")),
            ("Text__c", json!("view")),
            ("Double__c", json!(0.1)),
            ("Int__c", json!(12)),
            ("Currency__c", json!(1234.5)),
            ("Date__c", json!("1970-01-02")),
            ("DateTime__c", json!("1970-01-01T01:00:00.000+0000")),
            ("Time__c", json!("00:01:01.000Z")),
        ] {
            assert_eq!(
                org.values(field, "AllTypes__c WHERE Code__c = '18446744073709551615'"),
                [value],
                "{api}"
            );
        }
    }
}

#[tokio::test]
async fn a_value_that_would_lose_something_refuses_only_its_row() {
    let org = Org::start();
    let rows = batch([("Size__c", array(Float64Array::from(vec![1.0, 1.5, f64::NAN, 3e9])))]);
    let report = org.write(ITEM, "operation=insert on_error=skip", rows).await.unwrap();
    assert_eq!(summary(&report), ["written", "INVALID_VALUE", "INVALID_VALUE", "INVALID_VALUE"]);
    assert_eq!(outcomes(&report).await[1].error().unwrap().fields, ["Size__c"]);
    assert_eq!(org.values("Size__c", ITEM), [1]);
}

#[tokio::test]
async fn a_parent_is_named_by_external_id_and_a_null_unlinks_it() {
    for api in APIS {
        let org = Org::start();
        let acme = org.values("Id", "Account WHERE External_Id__c = 'A-1'").remove(0);
        org.insert(ITEM, json!({"Key__c": "b", "Account__c": acme})).unwrap();
        let parents = nullable([Some("A-1"), None, Some("missing")]);
        let rows =
            batch([("Key__c", text(["a", "b", "c"])), ("account__r.external_id__c", parents)]);
        let report = org.upsert(&format!("api={api} on_error=skip"), rows).await.unwrap();
        assert_eq!(summary(&report), ["written", "written", "INVALID_FIELD"], "{api}");
        assert_eq!(org.values("Account__c", "Item__c ORDER BY Key__c"), [acme, Null], "{api}");
    }
}

#[tokio::test]
async fn a_polymorphic_parent_is_named_with_its_type() {
    for api in APIS {
        let org = Org::start();
        let lead = org.insert("Lead", json!({"Email": "who@example.com"})).unwrap();
        let rows =
            batch([("Subject", text(["Ring"])), ("Lead:Who.Email", text(["who@example.com"]))]);
        org.write("Task", &format!("operation=insert api={api}"), rows).await.unwrap();
        assert_eq!(org.values("WhoId", "Task WHERE Subject = 'Ring'"), [json!(lead)], "{api}");
    }
}

#[tokio::test]
async fn assignment_rules_run_only_when_asked() {
    const RULE: &str = "01Q000000000001";
    for api in APIS {
        let org = Org::start();
        let owner_id =
            org.values("Id", "User WHERE Alias = 'bjorn'")[0].as_str().unwrap().to_owned();
        let rule = AssignmentRule { id: RULE.into(), owner_id: owner_id.clone() };
        org.edit(|org| org.alter("Case", |case| case.assignment_rule = Some(rule))).unwrap();
        for (subject, option, owner) in
            [("Off", "", &org.credentials().user_id), ("On", RULE, &owner_id)]
        {
            let rows = batch([("Subject", text([subject])), ("OwnerId", nullable([None]))]);
            org.write(
                "Case",
                &format!("operation=insert api={api} assignment_rule_id={option}"),
                rows,
            )
            .await
            .unwrap();
            assert_eq!(
                org.values("OwnerId", &format!("Case WHERE Subject = '{subject}'")),
                [json!(owner)],
                "{api}"
            );
        }
    }
}

#[tokio::test]
async fn deletes_reach_only_the_named_object() {
    for options in ["delete api=rest", "delete api=bulk", "delete api=bulk1", "hard_delete"] {
        let org = Org::start();
        let item = org.insert(ITEM, json!({})).unwrap();
        let contact = org.insert("Contact", json!({"LastName": "Bystander"})).unwrap();
        let rows = batch([("Name", text(["not", "sent"])), ("ID", text([&item[..15], &contact]))]);
        let report =
            org.write(ITEM, &format!("on_error=skip operation={options}"), rows).await.unwrap();
        assert_eq!(summary(&report), ["written", "INVALID_VALUE"], "{options}");
        assert_eq!(org.values("Id", "Contact WHERE LastName = 'Bystander'").len(), 1);
        let binned = org.query_all("SELECT Id FROM Item__c").unwrap().len();
        assert_eq!((org.items(), binned), (0, usize::from(options != "hard_delete")));
    }
}
