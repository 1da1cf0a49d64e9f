use std::time::Duration;

use sf_emulator::{Field, Kind, Visibility, json};

use crate::{Api, each, refusal};

const HOUR: Duration = Duration::from_secs(3600);

fn at_noon() -> Api {
    let mut api = Api::start();
    api.emulator.set_time("2026-01-01T12:00:00Z".parse().unwrap());
    api.emulator.configure(|org| org.session_seconds = u32::MAX);
    api.token = api.emulator.access_token();
    api
}

#[test]
fn a_formula_changes_without_moving_the_stamp() {
    let emulator = at_noon().emulator;
    let contact = || {
        emulator
            .query("SELECT Account_Name__c, SystemModstamp FROM Contact LIMIT 1")
            .unwrap()
            .remove(0)
    };
    let before = contact();
    let renamed = emulator
        .edit(|org| org.update_where("Account", "Name = 'Acme'", json!({ "Name": "Apex" })))
        .unwrap();
    assert_eq!(renamed.len(), 2);
    assert_eq!(
        (&contact()["Account_Name__c"], &contact()["SystemModstamp"]),
        (&json!("Apex"), &before["SystemModstamp"])
    );
}

#[test]
fn rows_move_through_the_recycle_bin() {
    let emulator = at_noon().emulator;
    let id = emulator.insert("Account", json!({ "Name": " padded " })).unwrap();
    let deleted = || {
        each(
            &emulator.query_all("SELECT IsDeleted FROM Account WHERE Name = 'padded'").unwrap(),
            "IsDeleted",
        )
        .concat()
    };
    emulator.delete(&id).unwrap();
    assert_eq!(deleted(), "true");
    emulator.edit(|org| org.undelete(&id)).unwrap();
    assert_eq!(deleted(), "false");
    emulator.edit(|org| org.set_visibility(&id, Visibility::Hidden)).unwrap();
    assert_eq!(deleted(), "");
    emulator.edit(|org| org.set_visibility(&id, Visibility::Visible).and(org.delete(&id))).unwrap();
    emulator.advance(HOUR * 24 * 16);
    assert_eq!(deleted(), "");
}

#[tokio::test]
async fn an_open_transaction_holds_replication_back_and_commits_into_the_past() {
    let api = at_noon();
    let window = "?start=2026-01-01T11:00:00Z&end=2026-01-01T13:00:30Z";
    let transaction = api.emulator.begin();
    api.emulator.advance(HOUR);
    let doomed = api.emulator.insert("Lead", json!({})).unwrap();
    api.emulator.delete(&doomed).unwrap();
    let (_, deleted) = api.get(&format!("sobjects/Lead/deleted/{window}")).await;
    assert_eq!(
        deleted["deletedRecords"],
        json!([{ "id": doomed, "deletedDate": "2026-01-01T13:00:00.000+0000" }])
    );
    assert_eq!(deleted["latestDateCovered"], "2026-01-01T12:00:00.000+0000");

    let late = api.emulator.commit(transaction, |org| org.insert("Lead", json!({}))).unwrap();
    let (_, updated) = api.get(&format!("sobjects/Lead/updated/{window}")).await;
    assert_eq!(
        updated,
        json!({ "ids": [late], "latestDateCovered": "2026-01-01T13:00:00.000+0000" })
    );
    api.emulator.advance(HOUR * 24 * 31);
    assert_eq!(
        refusal(&api.get(&format!("sobjects/Lead/deleted/{window}")).await),
        (400, "INVALID_REPLICATION_DATE")
    );
}

#[tokio::test]
async fn a_describe_is_unmodified_until_a_field_changes() {
    let api = at_noon();
    let status = async || {
        let request = api.request(reqwest::Method::GET, "sobjects/Reading__c/describe");
        request
            .header("if-modified-since", "Thu, 01 Jan 2026 12:00:00 GMT")
            .send()
            .await
            .unwrap()
            .status()
    };
    assert_eq!(status().await, 304);
    api.emulator.edit(|org| org.retype_field("Reading__c", Field::text("Sequence__c"))).unwrap();
    assert_eq!(status().await, 200);

    api.emulator
        .edit(|org| {
            org.remove_field("Reading__c", "Value__c")
                .and(org.add_field("Reading__c", Field::new("Value__c", Kind::Boolean)))
        })
        .unwrap();
    let row = &api
        .emulator
        .query("SELECT Sequence__c, Value__c FROM Reading__c LIMIT 1 OFFSET 7")
        .unwrap()[0];
    assert_eq!((&row["Sequence__c"], &row["Value__c"]), (&json!("7"), &json!(false)));
}
