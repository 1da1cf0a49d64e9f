//! Random tables, written by other libraries, read back the same from both formats.

use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Decimal128Array, Float64Array, Int64Array, StringArray,
    TimestampMicrosecondArray,
};
use proptest::collection::vec;
use proptest::option::of;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

/// 1700 to 4000, the years that Salesforce stores.
const DAYS: std::ops::Range<i32> = -98_615..741_442;

fn columns(rows: usize) -> impl Strategy<Value = Vec<ArrayRef>> {
    let text = "[a-c\",\n\r\\\\/\0é😀 ]{1,150}";
    let millis = i64::from(DAYS.start) * 86_400_000..i64::from(DAYS.end) * 86_400_000;
    let decimals = (any::<i64>(), 0..19_u32).prop_map(|(n, zeros)| n as i128 * 10_i128.pow(zeros));
    (
        vec(of(text), rows),
        vec(of(any::<bool>()), rows),
        vec(of(any::<i64>()), rows),
        vec(of(proptest::num::f64::NORMAL), rows),
        vec(of(decimals), rows),
        vec(of(DAYS), rows),
        vec(of(millis.prop_map(|millis| millis * 1000)), rows),
    )
        .prop_map(|(text, flags, integers, doubles, decimals, days, instants)| {
            vec![
                Arc::new(StringArray::from(text)) as ArrayRef,
                Arc::new(BooleanArray::from(flags)),
                Arc::new(Int64Array::from(integers)),
                Arc::new(Float64Array::from(doubles)),
                Arc::new(Decimal128Array::from(decimals).with_precision_and_scale(38, 6).unwrap()),
                Arc::new(Date32Array::from(days)),
                Arc::new(TimestampMicrosecondArray::from(instants).with_timezone("+00:00")),
            ]
        })
}

fn table() -> impl Strategy<Value = RecordBatch> {
    (0..150_usize).prop_flat_map(columns).prop_map(|columns| {
        let named = columns.into_iter().enumerate();
        let named = named.map(|(index, column)| (format!("C{index}"), column, true));
        RecordBatch::try_from_iter_with_nullable(named).unwrap()
    })
}

fn cells(table: &RecordBatch, row: usize) -> impl Iterator<Item = String> {
    table.columns().iter().map(move |column| {
        ArrayFormatter::try_new(column, &FormatOptions::new()).unwrap().value(row).to_string()
    })
}

fn write_csv(table: &RecordBatch) -> Vec<u8> {
    let mut body = "C0,C1,C2,C3,C4,C5,C6\n".to_owned();
    for row in 0..table.num_rows() {
        let quoted = cells(table, row).map(|cell| format!("\"{}\"", cell.replace('"', "\"\"")));
        body += &(quoted.collect::<Vec<_>>().join(",") + "\n");
    }
    body.into_bytes()
}

fn write_json(table: &RecordBatch, pretty: bool) -> Vec<u8> {
    let record = |row| {
        let members = cells(table, row).enumerate().filter_map(|(index, cell)| {
            let value = match index {
                _ if cell.is_empty() && row % 3 == 0 => return None,
                _ if cell.is_empty() => Value::Null,
                1..=3 => cell.parse().unwrap(),
                _ => Value::String(cell),
            };
            Some((format!("C{index}"), value))
        });
        Value::Object(members.collect())
    };
    let records: Vec<_> = (0..table.num_rows()).map(record).collect();
    let page = json!({"totalSize": records.len(), "done": true, "records": records});
    if pretty { format!("{page:#}") } else { page.to_string() }.into_bytes()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn both_formats_give_back_the_table(
        table in table(),
        pretty: bool,
        piece in 1..3000_usize,
        batch_rows in 1..200_usize,
    ) {
        let schema = table.schema();
        prop_assert_eq!(&json(&schema, write_json(&table, pretty)).unwrap().batch, &table);
        let options = CsvOptions { batch_rows, ..CsvOptions::default() };
        let batches = csv_in_pieces(&schema, options, write_csv(&table).chunks(piece)).unwrap();
        prop_assert_eq!(&concat_batches(&schema, &batches).unwrap(), &table);
    }

    /// Line ends with a carriage return take the general path; those without, the quick one.
    #[test]
    fn both_csv_paths_agree(
        records in vec(vec("(\"(a{0,70}|\"\"|,|\n){0,6}\")?|b", 3), 0..200),
        piece in 1..3000_usize,
    ) {
        let schema = schema([text("A"), text("B"), text("C")]);
        let read = |line_end: &str| {
            let lines = records.iter().map(|cells| cells.join(",") + line_end);
            let body = format!("A,B,C\n{}", lines.collect::<String>());
            let options = CsvOptions { batch_rows: 3, ..CsvOptions::default() };
            csv_in_pieces(&schema, options, body.as_bytes().chunks(piece)).unwrap()
        };
        prop_assert_eq!(read("\n"), read("\r\n"));
    }

    #[test]
    fn a_damaged_body_gives_an_error_or_valid_arrays(
        table in table(),
        damage in vec((any::<prop::sample::Index>(), prop::sample::select(b"\"\\,\n{}[]:e-\xff")), 8),
    ) {
        let (schema, table) = (table.schema(), table.slice(0, table.num_rows().min(4)));
        for (place, byte) in damage {
            let damaged = |mut body: Vec<u8>| {
                *place.get_mut(&mut body) = byte;
                body
            };
            let from_json = json(&schema, damaged(write_json(&table, false))).map(|page| page.batch);
            for batch in from_json.into_iter().chain(csv(&schema, damaged(write_csv(&table)))) {
                for column in batch.columns() {
                    prop_assert!(column.to_data().validate_full().is_ok());
                }
            }
        }
    }
}
