//! The `sync_service` example, run as its users run it.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use arrow_cast::display::array_value_to_string;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use serde_json::json;
use sf_emulator::{Emulator, Field, Kind, Object, Org, Visibility};

use crate::example::run;

/// The file's rows, each as these columns joined by commas.
fn stored(folder: &Path, columns: &[&str]) -> Vec<String> {
    let file = File::open(folder.join("Item__c.parquet")).unwrap();
    let mut rows = Vec::new();
    for batch in ParquetRecordBatchReader::try_new(file, 100).unwrap().map(Result::unwrap) {
        let cell = |column: &str, row| array_value_to_string(&batch[column], row).unwrap();
        let cells = |row| columns.iter().map(|column| cell(column, row)).collect::<Vec<_>>();
        rows.extend((0..batch.num_rows()).map(|row| cells(row).join(",")));
    }
    rows
}

#[test]
fn the_parquet_file_follows_rows_and_fields_even_from_an_older_state() {
    let (emulator, folder) =
        (Emulator::builder().org(Org::empty()).start().unwrap(), tempfile::tempdir().unwrap());
    emulator.define(Object::new("Item__c").field(Field::new("Size__c", Kind::Int))).unwrap();
    let insert =
        |name: &str| emulator.insert("Item__c", json!({"Name": name, "Size__c": 1})).unwrap();
    let [changed, deleted, hidden, _] = ["a", "b", "c", "d"].map(insert);
    let sync = |objects: &[&str]| {
        let arguments = [&[".", "0"], objects].concat();
        run("sync_service", &arguments, &emulator, folder.path()).status.success()
    };
    assert!(!sync(&["Missing__c", "Item__c"]));
    assert_eq!(stored(folder.path(), &["Name"]), ["a", "b", "c", "d"]);
    let state_path = folder.path().join("Item__c.state.json");
    let first_state = fs::read(&state_path).unwrap();

    emulator.edit(|org| org.retype_field("Item__c", Field::text("Size__c"))).unwrap();
    emulator.update(&changed, json!({"Name": "A", "Size__c": "large"})).unwrap();
    emulator.delete(&deleted).unwrap();
    emulator.edit(|org| org.set_visibility(&hidden, Visibility::Hidden)).unwrap();
    emulator.advance(Duration::from_secs(8 * 24 * 3600));
    insert("e");
    for _ in 0..2 {
        fs::write(&state_path, &first_state).unwrap();
        assert!(sync(&["Item__c"]));
        let rows = stored(folder.path(), &["Name", "Size__c", "Size__c__old"]);
        assert_eq!(rows, ["A,large,1", "d,1,1", "e,1,"]);
    }
}
