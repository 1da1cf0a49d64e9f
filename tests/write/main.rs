//! Writes through the `Org` handle, and the `load` example as its users run it.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray, cast::AsArray};
use parquet::arrow::{ArrowWriter, arrow_reader::ParquetRecordBatchReaderBuilder};
use parquet::{basic::Compression, file::properties::WriterProperties};
use salesforce_arrow::{Operation, Org, sink::Api};
use serde_json::{Value, json};
use sf_emulator::{Emulator, Fault, Route, Rule};

const CLEAN: &str = "External_Id__c,Name,StageName,CloseDate,Amount\n\
                     L-1,\"Café, \"\"large\"\"\",Prospecting,2024-03-09,1234.5\n\
                     L-2,Small,Negotiation,2024-12-31,\n";

const UPSERT: &str = "operation=upsert external_id=External_Id__c";

/// Upserts a file into Opportunity. Returns whether that succeeded, and all that was printed.
fn load(emulator: &Emulator, path: &Path) -> (bool, String) {
    load_with(emulator, path, UPSERT)
}

fn load_with(emulator: &Emulator, path: &Path, options: &str) -> (bool, String) {
    // Cargo builds the examples beside the folder of the tests.
    let tests = std::env::current_exe().unwrap();
    let mut command = Command::new(tests.parent().unwrap().with_file_name("examples").join("load"));
    command.arg("Opportunity").arg(path).args(options.split_whitespace());
    command.env_clear().env("HOME", path.with_file_name("")).envs(emulator.env());
    let output = command.output().expect("build the example first: cargo build --examples");
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn load_text(emulator: &Emulator, text: &[u8], options: &str) -> (bool, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("deals.csv"), text).unwrap();
    load_with(emulator, &folder.path().join("deals.csv"), &format!("{UPSERT} {options}"))
}

fn loaded(emulator: &Emulator) -> Value {
    let soql = "SELECT Name, CloseDate, Amount FROM Opportunity WHERE External_Id__c LIKE 'L-%' \
                ORDER BY External_Id__c";
    let row = |record: &Value| json!([record["Name"], record["CloseDate"], record["Amount"]]);
    emulator.query(soql).unwrap().iter().map(row).collect()
}

#[test]
fn a_csv_file_loads_the_same_however_it_was_saved() {
    let spreadsheet = "\u{feff}sep=;\r\nDeals; spring\r\n\r\n\
                       ;external_id__c; NAME ;StageName;CloseDate;Amount;\r\n\
                       ;L-1;\"Café, \"\"large\"\"\";Prospecting;09.03.2024;1.234,50;\r\n;;;;;;\r\n\
                       ;L-2;Small;Negotiation;31-Dec-2024;#N/A";
    let day_first = CLEAN.replace("2024-03-09", "09/03/2024").replace("2024-12-31", "31/12/2024");
    let month_first =
        CLEAN.replace("2024-03-09", "3/9/2024 0:00").replace("2024-12-31", "12-31-2024");
    let joined = CLEAN.replace("L-2", &format!("{}\nL-2", CLEAN.lines().next().unwrap()));
    for text in [CLEAN, spreadsheet, &day_first, &month_first, &joined] {
        let emulator = Emulator::start().unwrap();
        let (succeeded, printed) = load_text(&emulator, text.as_bytes(), "");
        assert!(succeeded && printed.contains("2 written"), "{printed}");
        let expected =
            json!([["Café, \"large\"", "2024-03-09", 1234.5], ["Small", "2024-12-31", null]]);
        assert_eq!(loaded(&emulator), expected);
    }
}

#[test]
fn a_file_that_cannot_be_read_for_certain_writes_nothing_and_names_the_cause() {
    let emulator = Emulator::start().unwrap();
    let after_clean = |more: &[u8]| [CLEAN.as_bytes(), more].concat();
    for (text, cause) in [
        (after_clean(b"L-3,Short\n"), "line 4 ends before the column StageName"),
        (after_clean(b"L-3,Long,Prospecting,2024-01-01,1,234\n"), "line 4 has a value in column 6"),
        (after_clean(b"L-3,Caf\xE9,Prospecting,2024-01-01,1\n"), "line 4 is not UTF-8"),
        (b"External_Id__c;Amount\nL-1;1.234\n".to_vec(), "line 2, Amount: the mark may be"),
        (b"External_Id__c\tAmount\nL-1\t1.234\n".to_vec(), "add decimal=point"),
        (b"External_Id__c;Amount\nL-1;1.234\nL-2;1.5\nL-3;1,5".to_vec(), "speak for both"),
        (after_clean(b"L-3,Open,Prospecting,01/02/2024,1\n"), "line 4, CloseDate: the day or"),
        (b"External_Id__c,Amount\nL-1,1.234\nL-2,\"1,5\"".to_vec(), "add decimal=point"),
        (after_clean(b"Total,,,,1234.5\n"), "line 4 looks like a row of totals"),
        (b"External_Id__c,Name\nL-1,\"Big\nL-2,Lost\n".to_vec(), "line 2 opens a quote"),
        (b"L-1,No header\n".to_vec(), "is a header"),
        (b"External_Id__c,Amuont\nL-1,1\n".to_vec(), "did you mean Amount?"),
    ] {
        let (succeeded, printed) = load_text(&emulator, &text, "");
        assert!(!succeeded && printed.contains(cause), "{printed}");
    }
    assert_eq!(emulator.count(Route::Save), 0);
}

#[test]
fn refused_rows_are_saved_and_can_be_loaded_once_mended() {
    let (emulator, folder) = (Emulator::start().unwrap(), tempfile::tempdir().unwrap());
    let (input, refused) =
        (folder.path().join("deals.csv"), folder.path().join("deals.refused.csv"));
    fs::write(&input, CLEAN.replace("2024-12-31", "01/02/24")).unwrap();
    let (succeeded, printed) = load(&emulator, &input);
    assert!(!succeeded && printed.contains("1 written, 1 refused"), "{printed}");

    let saved = fs::read_to_string(&refused).unwrap();
    assert!(
        saved.contains("\nL-2,Small,Negotiation,01/02/24,,2,refused,INVALID_VALUE in CloseDate"),
        "{saved}"
    );
    assert!(saved.contains("day or the month first") && !saved.contains("L-1"), "{saved}");
    fs::write(&refused, saved.replace("01/02/24", "2024-02-01")).unwrap();
    assert!(load(&emulator, &input).1.contains("deals.refused-2.csv"));
    assert!(load(&emulator, &refused).0);
    assert_eq!(loaded(&emulator)[1][1], "2024-02-01");
}

#[test]
fn an_ambiguous_cell_follows_the_rest_of_the_file_or_an_option() {
    let emulator = Emulator::start().unwrap();
    assert!(load_text(&emulator, CLEAN.as_bytes(), "").0);
    for (cells, other_amount, options, date, amount) in [
        ("01/02/2024;1,234", "", "dates=dmy decimal=comma", "2024-02-01", 1.234),
        ("01/02/2024;1,234", "", "dates=mdy decimal=point", "2024-01-02", 1234.0),
        ("1.2.2024;1.234", "0,5", "", "2024-02-01", 1234.0),
        ("1.2.2024;(1.234)", "1,000,000", "dates=mdy", "2024-01-02", -1.234),
    ] {
        let text = format!(
            "External_Id__c;CloseDate;Amount;Probability\nL-1;{cells};12 %\n\
             L-2;2024-01-01;{other_amount};5"
        );
        let (succeeded, printed) = load_text(&emulator, text.as_bytes(), options);
        assert!(succeeded, "{printed}");
        assert_eq!(loaded(&emulator)[0], json!(["Café, \"large\"", date, amount]), "{cells}");
    }
}

#[test]
fn rows_of_unknown_outcome_are_not_inserted_again_unseen() {
    let (emulator, folder) = (Emulator::start().unwrap(), tempfile::tempdir().unwrap());
    let input = folder.path().join("deals.csv");
    fs::write(&input, "Name,StageName,CloseDate\nOnce,Prospecting,2024-03-09\n").unwrap();
    emulator.inject(Rule::new(Fault::LoseReply).on(Route::Save));
    assert!(load_with(&emulator, &input, "operation=insert").1.contains("1 unknown"));

    let (succeeded, printed) =
        load_with(&emulator, &input.with_extension("refused.csv"), "operation=insert");
    assert!(!succeeded && printed.contains("may have been inserted already"), "{printed}");
    assert_eq!(emulator.query("SELECT Id FROM Opportunity WHERE Name = 'Once'").unwrap().len(), 1);
}

#[test]
fn a_parquet_file_keeps_its_types_and_so_do_its_refused_rows() {
    let (emulator, folder) = (Emulator::start().unwrap(), tempfile::tempdir().unwrap());
    let known = json!({"External_Id__c": "L-1", "Name": "Known"});
    emulator.insert("Opportunity", known).unwrap();
    let rows = RecordBatch::try_from_iter([
        ("External_Id__c", Arc::new(StringArray::from(vec!["L-1", "L-2"])) as ArrayRef),
        ("Amount", Arc::new(Int64Array::from(vec![5, 6]))),
    ])
    .unwrap();
    let input = folder.path().join("deals.parquet");
    // As Polars writes it.
    let zstd = WriterProperties::builder().set_compression(Compression::ZSTD(Default::default()));
    let file = File::create(&input).unwrap();
    let mut writer = ArrowWriter::try_new(file, rows.schema(), Some(zstd.build())).unwrap();
    writer.write(&rows).unwrap();
    writer.close().unwrap();

    assert!(!load(&emulator, &input).0);
    assert_eq!(loaded(&emulator), json!([["Known", null, 5.0]]));
    let saved = File::open(folder.path().join("deals.refused.parquet")).unwrap();
    let saved = ParquetRecordBatchReaderBuilder::try_new(saved)
        .unwrap()
        .build()
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(&saved["Amount"], &rows["Amount"].slice(1, 1));
    assert!(saved["sf__Error"].as_string::<i32>().value(0).starts_with("REQUIRED_FIELD_MISSING"));
}

#[tokio::test]
async fn a_scan_feeds_a_sink_that_starts_from_the_settings() {
    let emulator = Emulator::start().unwrap();
    let builder = Org::builder().options(emulator.options()).allow_writes(true);
    let org = builder.setting("sf_write_api", "bulk1").build().unwrap();
    let ids = org.scan("Mixed__c").columns(["Id"]).stream().await.unwrap();
    let deleting = tokio::spawn(org.sink("Mixed__c").operation(Operation::Delete).write(ids));
    let report = deleting.await.unwrap().unwrap();
    assert_eq!((report.api, report.written), (Api::Bulk1, 100));
    assert_eq!(emulator.query("SELECT Id FROM Mixed__c").unwrap().len(), 0);
}
