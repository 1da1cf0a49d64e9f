//! Whatever a user passes stays in its place in the SOQL, the URL and the body.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use salesforce_arrow::scan::report::Report;
use salesforce_arrow::soql::ast::{Condition, Expr};
use salesforce_arrow::{Org, col, soql};
use sf_emulator::{Emulator, IdLayout, Route, json};

use crate::support::{THING, connect, read, run, things};
use crate::{BULK, REST};

const PIECES: [&str; 32] = [
    "'",
    "\\",
    "\"",
    "%",
    "_",
    "\n",
    "\r",
    "\0",
    " ",
    "(",
    ")",
    ",",
    "/",
    "..",
    "?",
    "#",
    "&q=",
    "+",
    "%27",
    "%2F",
    ";",
    "é",
    "😀",
    "\u{2028}",
    "\\u0027",
    " OR ",
    " LIMIT 1",
    "Id != null",
    "N__c = 1",
    "Name",
    "a",
    "--",
];

fn awkward_texts(seed: u64, count: usize) -> impl Iterator<Item = String> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count)
        .map(move |_| (0..rng.usize(1..6)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect())
}

#[tokio::test]
async fn any_text_in_a_filter_finds_exactly_the_rows_that_hold_it() {
    let emulator = things(0, IdLayout::Sequential);
    let texts: Vec<_> = awkward_texts(1, 60).map(|text| format!("<{text}>")).collect();
    for (number, text) in texts.iter().enumerate() {
        emulator.insert(THING, json!({ "N__c": number, "Code__c": text })).unwrap();
    }
    for transport in [REST, BULK] {
        let org = connect(&emulator, &[transport]);
        for text in &texts {
            let holding = |holds: &dyn Fn(&String) -> bool| {
                (0..)
                    .zip(&texts)
                    .filter(|(_, other)| holds(other))
                    .map(|(number, _)| number)
                    .collect::<Vec<u64>>()
            };
            let matching =
                async |filter| read(org.scan(THING).columns(["N__c"]).filter(filter)).await;
            matching(col("Code__c").eq(text.as_str()))
                .await
                .assert_each_once(holding(&|other| other == text));
            let part = &text[1..text.len() - 1];
            matching(col("Code__c").contains(part))
                .await
                .assert_each_once(holding(&|other| other.contains(part)));
        }
    }
    assert!(emulator.requests().iter().all(|request| request.status < 300));
}

#[tokio::test]
async fn a_raw_filter_is_one_condition_or_is_refused_unsent() {
    let emulator = things(30, IdLayout::Sequential);
    let org = connect(&emulator, &[REST]);
    let escapes = [
        "N__c = 1) OR (N__c > 1",
        "N__c > 1 LIMIT 1",
        "N__c > 1 OR Id != null",
        "N__c > 1 ORDER BY Id",
        "Name = 'a\\'",
    ];
    let mut sent = 0;
    for raw in awkward_texts(2, 300).chain(escapes.map(str::to_owned)) {
        emulator.clear_log();
        let scan = org
            .scan(THING)
            .columns(["N__c"])
            .filter(col("Third__c").eq(0))
            .raw_filter(raw.as_str());
        let Ok(plan) = scan.plan().await else {
            assert_eq!(emulator.soql(), [""; 0]);
            continue;
        };
        drop(run(plan).await);
        let query = soql::parse(&emulator.soql()[0]).unwrap();
        let Some(Condition::And(parts)) = query.filter else {
            panic!("{raw:?} replaced the filter")
        };
        let is_typed = |part: &Condition| match part {
            Condition::Compare { expr: Expr::Field(path), .. } => path.is("Third__c"),
            _ => false,
        };
        assert!(parts.iter().any(is_typed) && query.limit.is_none(), "{raw:?} left its place");
        sent += 1;
    }
    assert!(sent > 0);
}

#[tokio::test]
async fn no_name_or_id_reaches_another_resource() {
    let emulator = Emulator::start().unwrap();
    let org = connect(&emulator, &[]);
    let attachment =
        emulator.query("SELECT Id FROM Attachment").unwrap()[0]["Id"].as_str().unwrap().to_owned();
    for text in awkward_texts(3, 150)
        .filter(|text| !text.chars().all(|c| c.is_ascii_alphanumeric() || c.is_whitespace()))
    {
        let after = |valid: &str| format!("{valid}{text}");
        assert!(org.scan(after("Account")).stream().await.is_err(), "{text:?}");
        assert!(org.scan("Account").columns([after("Name")]).stream().await.is_err(), "{text:?}");
        assert!(
            org.scan("Account").filter(col(after("Name")).eq("x")).stream().await.is_err(),
            "{text:?}"
        );
        assert!(org.resume_job(&after("750xX0000000001")).await.is_err(), "{text:?}");
        assert!(
            org.open_file("Attachment", &after(&attachment), "Body").await.is_err(),
            "{text:?}"
        );
        assert!(
            org.open_file("Attachment", &attachment, &after("Body")).await.is_err(),
            "{text:?}"
        );
        assert!(
            Report::describe(org.client(), &after("00OxX0000000001")).await.is_err(),
            "{text:?}"
        );
    }
    for request in emulator.requests() {
        let harmless =
            matches!(request.route, Route::Token | Route::Describe | Route::DescribeGlobal);
        assert!(
            harmless && !request.path.contains(['?', '%']),
            "{} {}",
            request.method,
            request.path
        );
    }
}

#[tokio::test]
async fn no_name_reaches_the_xml_json_or_csv_header_of_a_write() {
    let emulator = Emulator::start().unwrap();
    let org = Org::builder().options(emulator.options()).allow_writes(true).build().unwrap();
    let write = async |api, object: &str, key: &str, column: &str| {
        let cell = || Arc::new(StringArray::from(vec!["x"])) as ArrayRef;
        let rows = RecordBatch::try_from_iter([(key, cell()), (column, cell())]).unwrap();
        let sink = org.sink(object).upsert(key).option("api", api)?.option("validate", "false")?;
        sink.write_batches([rows]).await
    };
    let (object, key, column) = ("Account", "External_Id__c", "Name");
    let markup = ["</object><object>Lead", "&amp;", "]]>", "\"}, {\""].map(str::to_owned);
    let texts = awkward_texts(4, 40).chain(markup);
    for text in texts.filter(|text| text.chars().any(|c| "'\"\\<&>,/?#;()".contains(c))) {
        let after = |valid: &str| format!("{valid}{text}");
        for api in ["rest", "bulk", "bulk1"] {
            assert!(write(api, &after(object), key, column).await.is_err(), "{text:?}");
            assert!(write(api, object, &after(key), column).await.is_err(), "{text:?}");
            assert!(write(api, object, key, &after(column)).await.is_err(), "{text:?}");
        }
    }
    for request in emulator.requests() {
        let reads = matches!(request.route, Route::Token | Route::Describe | Route::DescribeGlobal);
        assert!(reads, "{} {}", request.method, request.path);
    }
    assert_eq!(write("rest", object, key, column).await.unwrap().written, 1);
}
