//! What is checked before anything is sent.

use arrow_array::BooleanArray;
use sf_emulator::{Route, json};
use sf_sink::{Error, Operation, Sink, WriteOption, WriteOptions};

use crate::support::*;

#[tokio::test]
async fn a_client_that_may_not_write_makes_no_request() {
    let org = Org::start();
    let sink = Sink::new(&connect(&org, false), ITEM).operation(Operation::Insert);
    let error = sink.write_batches([named(1, &[])]).await.unwrap_err();
    assert!(error.to_string().contains("allow_writes"), "{error}");
    assert_eq!(org.requests().len(), 0);
}

#[tokio::test]
async fn all_problems_with_the_columns_are_reported_at_once() {
    let org = Org::start();
    let one = || text(["x"]);
    let rows = batch([
        ("Nme", one()),
        ("IsWon", one()),
        ("CloseDate", array(BooleanArray::from(vec![true]))),
        ("Amount", one()),
        ("amount ", one()),
        ("Account.Name", one()),
    ]);
    let Err(Error::Columns { problems, .. }) =
        org.write("Opportunity", "operation=insert", rows).await
    else {
        panic!()
    };
    let expected = [
        "did you mean Name?",
        "IsWon is read-only",
        "CloseDate takes a date",
        "more than one column sets amount",
        "Account.Name cannot name a parent",
        "Name is required",
        "StageName is required",
    ];
    assert_eq!(problems.len(), expected.len(), "{problems:?}");
    problems
        .iter()
        .zip(expected)
        .for_each(|(found, text)| assert!(found.contains(text), "{found}"));
    assert_eq!(org.api_calls(), org.count(Route::Describe));
}

#[tokio::test]
async fn options_and_keys_that_cannot_work_are_named() {
    let org = Org::start();
    for (object, options, cause) in [
        (ITEM, "", "operation is required"),
        (ITEM, "operation=upsert", "needs external_id"),
        (ITEM, "operation=insert external_id=Key__c", "only to operation upsert"),
        (ITEM, "operation=hard_delete api=rest", "REST cannot hard_delete"),
        (ITEM, "operation=insert api=bulk concurrency=serial", "no serial mode"),
        (ITEM, "operation=update", "the key Id has no column"),
        (ITEM, "operation=upsert external_id=Size__c", "Size__c is not an external-id field"),
        ("AccountHistory", "operation=insert", "may not insert"),
        ("Nothing__c", "operation=insert", "no object named Nothing__c"),
    ] {
        let error = org.write(object, options, named(1, &[])).await.unwrap_err();
        assert!(error.to_string().contains(cause), "{options}: {error}");
    }
    assert_eq!(org.items(), 0);
}

#[test]
fn options_go_by_name_and_refuse_what_is_out_of_range() {
    let mut options = WriteOptions::default();
    for option in WriteOption::ALL {
        option.set(&mut options, &option.get(&WriteOptions::default())).unwrap();
    }
    for (name, value, cause) in [
        ("max_records_per_batch", "10001", "from 1 to 10000"),
        ("max_bytes_per_batch", "10000001", "from 1 to 10000000"),
        ("max_bytes_per_batch", "0", "from 1 to"),
        ("on_error", "ignore", "fail or skip"),
        ("on_eror", "skip", "did you mean on_error?"),
    ] {
        let error = options.set(name, value).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert_eq!(options, WriteOptions::default());
    options.set("OPERATION", " hardDelete ").unwrap();
    assert_eq!(options.operation, Some(Operation::HardDelete));
}

#[tokio::test]
async fn without_validation_salesforce_judges_the_columns() {
    for api in APIS {
        let org = Org::start();
        let options = format!("operation=insert validate=false api={api}");
        let error =
            org.write(ITEM, &options, batch([("Colour__c", text(["red"]))])).await.unwrap_err();
        assert!(error.to_string().contains("Colour__c"), "{error}");
        assert_eq!(totals(error.report().unwrap()), [0, 0, 1, 0], "{api}");
        let error =
            org.write(ITEM, &options, batch([("Name\"\n,x", text(["red"]))])).await.unwrap_err();
        assert!(matches!(error, Error::Columns { .. }));
    }
}

#[tokio::test]
async fn null_and_repeated_keys_are_refused() {
    for api in APIS {
        let org = Org::start();
        let first = batch([
            ("Key__c", nullable([Some("a"), None, Some(" ")])),
            ("Name", text(["1", "2", "3"])),
        ]);
        let second =
            batch([("Key__c", nullable([Some("A "), Some("b")])), ("Name", text(["4", "5"]))]);
        let sink = org.sink(ITEM, &format!("api={api} on_error=skip")).upsert("key__c");
        let report = sink.write_batches([first, second]).await.unwrap();
        assert_eq!(
            summary(&report),
            ["written", "MISSING_KEY", "MISSING_KEY", "REPEATED_KEY", "written"]
        );
        assert_eq!(org.values("Name", "Item__c ORDER BY Name"), ["1", "5"]);
    }
}

#[tokio::test]
async fn keys_differ_by_case_only_where_the_field_says_so() {
    let org = Org::start();
    let options = "operation=upsert external_id=Code__c api=bulk";
    let report =
        org.write("AllTypes__c", options, batch([("Code__c", text(["k", "K"]))])).await.unwrap();
    assert_eq!(report.created().await.unwrap(), 2);
    let id = org.insert(ITEM, json!({})).unwrap();
    let rows = batch([("Id", text([&id, &id[..15]])), ("Name", text(["a", "b"]))]);
    let report = org.write(ITEM, "operation=update on_error=skip", rows).await.unwrap();
    assert_eq!(summary(&report), ["written", "REPEATED_KEY"]);
}

#[tokio::test]
async fn a_dry_run_checks_values_and_counts_without_writing() {
    let org = Org::start();
    let long = "x".repeat(256);
    let rows = batch([
        ("External_Id__c", text(["A-1", "A-2", "A-3", "A-4", "A-5"])),
        ("Name", nullable([Some("fine"), Some(&long), None, Some("d"), Some("e")])),
        ("Rating", nullable([None, None, None, Some("Tepid"), Some("hot")])),
        ("NumberOfEmployees", nullable([None, None, None, None, Some("100000000")])),
    ]);
    let sink = Sink::new(&connect(&org, false), "Account").upsert("External_Id__c");
    let error = sink.option("dry_run", "true").unwrap().write_batches([rows]).await.unwrap_err();
    let report = error.report().unwrap();
    let codes = [
        "STRING_TOO_LONG",
        "REQUIRED_FIELD_MISSING",
        "INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST",
        "NUMBER_OUTSIDE_VALID_RANGE",
    ];
    assert_eq!(summary(report), [&["not_sent"][..], &codes].concat());
    assert_eq!((report.calls, report.cells_cleared), (1, 2));
    assert_eq!(org.api_calls(), org.count(Route::Describe));
}

#[tokio::test]
async fn a_dry_run_counts_the_calls_that_the_write_then_makes() {
    for api in APIS {
        let org = Org::start();
        let options = format!("api={api} max_records_per_batch=1000");
        let rehearsed =
            org.upsert(&format!("{options} dry_run=true"), keyed(450, &[])).await.unwrap();
        assert_eq!(org.items(), 0);
        assert_eq!(
            rehearsed.calls,
            org.upsert(&options, keyed(450, &[])).await.unwrap().calls,
            "{api}"
        );
    }
}
