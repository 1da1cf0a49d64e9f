use sf_emulator::{Emulator, Field, Kind, Object, json};

use crate::support::{connect, read};
use crate::{BULK, REST};

/// A column's cells in Id order, which must be the same over both APIs.
async fn column(emulator: &Emulator, object: &str, field: &str) -> Vec<String> {
    let over = async |transport| {
        read(connect(emulator, &[transport]).scan(object).columns(["Id", field])).await.sorted()
    };
    let rows = over(REST).await;
    assert_eq!(rows, over(BULK).await);
    rows.iter().map(|row| row.split_once('|').unwrap().1.to_owned()).collect()
}

async fn stored(kind: Kind, values: &[f64]) -> Vec<String> {
    let emulator = Emulator::start().unwrap();
    emulator
        .define(Object::new("Cell__c").field(Field::new("Value__c", kind).sized(18, 2)))
        .unwrap();
    for value in values {
        emulator.insert("Cell__c", json!({ "Value__c": value })).unwrap();
    }
    column(&emulator, "Cell__c", "Value__c").await
}

#[tokio::test]
async fn amounts_with_an_exponent_are_read_exactly() {
    let amounts = stored(Kind::Currency, &[4.25e7, 1.23456789e8, 950.5, 1e-4, -1e16]).await;
    assert_eq!(
        amounts,
        [
            "42500000.000000",
            "123456789.000000",
            "950.500000",
            "0.000100",
            "-10000000000000000.000000"
        ]
    );
}

#[tokio::test]
async fn a_floating_point_tail_is_kept_in_a_number_and_rounded_in_an_amount() {
    assert_eq!(stored(Kind::Double, &[0.1 + 0.2]).await, ["0.30000000000000004"]);
    assert_eq!(stored(Kind::Currency, &[0.1 + 0.2, -0.000_000_5]).await, ["0.300000", "-0.000001"]);
}

#[tokio::test]
async fn history_values_of_every_type_stay_apart() {
    let values = column(&Emulator::start().unwrap(), "AccountHistory", "NewValue").await;
    assert_eq!(values, ["Won", "12.5", "true", "NULL"]);
}

#[tokio::test]
async fn no_uncertain_spelling_of_a_reply_changes_a_value() {
    let emulator = Emulator::start().unwrap();
    let rows = async |transport| {
        let org = connect(&emulator, &[transport]);
        let parents = org.scan("AllTypes__c").columns([
            "Id",
            "Account__r.Name",
            "Account__r.NumberOfEmployees",
            "Account__r.Active__c",
        ]);
        [read(org.scan("AllTypes__c")).await.sorted(), read(parents).await.sorted()]
    };
    let usual = rows(REST).await;
    emulator.configure(|org| {
        (org.ints_as_doubles, org.csv_quotes_nulls, org.absent_parent_is_null) =
            (true, false, false);
        (org.gzip, org.limit_info_per_app, org.shuffle_rows) = (false, true, true);
        (org.csv_absent_boolean_is_false, org.job_reports_row_count) = (true, false);
    });
    assert_eq!(rows(REST).await, usual);
    assert_eq!(rows(BULK).await, usual);
}
