//! What is written reads back equal, whichever API carried it.

use arrow_array::*;
use fastrand::Rng;
use futures::TryStreamExt;
use sf_scan::Scan;
use sf_soql::Order;

use crate::support::*;

const ROWS: usize = 60;
const PIECES: [&str; 16] = [
    "a", "Z", ",", "\"", "\"\"", "\n", "\r\n", "\r", " ", "#N/A", "null", "é", "日本", "😀", "\\",
    "'",
];

/// Salesforce trims text, so none begins or ends with white space.
fn awkward_text(rng: &mut Rng) -> Option<String> {
    let text: String = (0..rng.usize(1..6)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect();
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn column<T, A: FromIterator<Option<T>>>(
    rng: &mut Rng,
    value: impl Fn(&mut Rng) -> Option<T>,
) -> A {
    (0..ROWS).map(|_| (rng.u8(..5) > 0).then(|| value(rng)).flatten()).collect()
}

fn rows(seed: u64, account: &str) -> RecordBatch {
    let rng = &mut Rng::with_seed(seed);
    let money: Decimal128Array =
        column(rng, |rng| Some(rng.i128(-(10_i128.pow(14))..10_i128.pow(14))));
    let instants: TimestampMicrosecondArray =
        column(rng, |rng| Some(rng.i64(-8_000_000_000..60_000_000_000) * 1_000_000));
    batch([
        (
            "Code__c",
            text((0..ROWS).map(|index| format!("T{index:03}, \"{}\"", PIECES[index % 16].trim()))),
        ),
        ("Text__c", array(column::<_, StringArray>(rng, awkward_text))),
        (
            "LongText__c",
            array(column::<_, StringArray>(rng, |rng| {
                Some(awkward_text(rng)?.repeat(rng.usize(1..300)))
            })),
        ),
        ("Checkbox__c", array((0..ROWS).map(|_| Some(rng.bool())).collect::<BooleanArray>())),
        (
            "Int__c",
            array(column::<_, Int64Array>(rng, |rng| Some(rng.i64(-999_999_999..=999_999_999)))),
        ),
        (
            "Long__c",
            array(column::<_, Int64Array>(rng, |rng| {
                Some(rng.i64(-(10_i64.pow(17))..10_i64.pow(17)))
            })),
        ),
        (
            "Double__c",
            array(column::<_, Float64Array>(rng, |rng| {
                Some((rng.f64() - 0.5) * 10_f64.powi(rng.i32(-12..15)))
            })),
        ),
        ("Currency__c", array(money.with_precision_and_scale(38, 6).unwrap())),
        ("Date__c", array(column::<_, Date32Array>(rng, |rng| Some(rng.i32(-98_615..741_807))))),
        ("DateTime__c", array(instants.with_timezone("UTC"))),
        (
            "Time__c",
            array(column::<_, Time64MicrosecondArray>(rng, |rng| {
                Some(rng.i64(0..86_400_000) * 1000)
            })),
        ),
        ("Account__c", array(column::<_, StringArray>(rng, |_| Some(account)))),
    ])
}

async fn assert_reads_back(org: &Org, written: &RecordBatch, context: &str) {
    let schema = written.schema();
    let names: Vec<&str> = schema.fields().iter().map(|field| field.name().as_str()).collect();
    let scan = Scan::new(&org.metadata, "AllTypes__c").columns(names.clone());
    let plan = scan
        .raw_filter("Code__c LIKE 'T%,%'")
        .order_by(Order::asc("Code__c"))
        .plan()
        .await
        .unwrap();
    let read: Vec<RecordBatch> = plan.stream().try_collect().await.unwrap();
    assert_eq!(read.len(), 1, "{context}");
    for name in names {
        assert_eq!(&read[0][name], &written[name], "{name}, {context}");
    }
}

#[tokio::test]
async fn random_rows_read_back_equal_through_every_api() {
    for seed in 0..4 {
        for api in APIS {
            let org = Org::start();
            let account = org.values("Id", "Account")[0].as_str().unwrap().to_owned();
            let steps =
                ["operation=insert", "operation=upsert external_id=Code__c", "operation=update"];
            let mut ids = Vec::new();
            for (step, operation) in steps.into_iter().enumerate() {
                let mut rows = rows(seed * 3 + step as u64, &account);
                if step == 2 {
                    let schema = rows.schema();
                    let columns = schema
                        .fields()
                        .iter()
                        .map(|field| (field.name().as_str(), rows[field.name()].clone()));
                    rows = RecordBatch::try_from_iter(columns.chain([("Id", text(&ids))])).unwrap();
                }
                let options = format!("{operation} api={api} max_records_per_batch=25");
                let report = org.write("AllTypes__c", &options, rows.clone()).await.unwrap();
                assert_eq!(
                    report.created().await.unwrap(),
                    if step == 0 { ROWS as u64 } else { 0 }
                );
                ids = outcomes(&report)
                    .await
                    .iter()
                    .map(|outcome| outcome.id().unwrap().to_string())
                    .collect();
                assert_reads_back(&org, &rows, &format!("seed {seed}, {options}")).await;
            }
        }
    }
}
