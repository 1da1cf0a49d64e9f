//! Aggregates give the same answer from Salesforce and from the rows.

use salesforce_arrow::{Aggregate, Scan, col};
use sf_emulator::{Fault, IdLayout, Route, Rule};

use crate::support::{numbers_scan, read, things};

fn by_third(scan: Scan) -> Scan {
    let of = |aggregate: fn(String) -> Aggregate, column: &str| aggregate(column.into());
    let aggregates = [
        Aggregate::CountAll,
        of(Aggregate::Count, "Id"),
        of(Aggregate::Min, "n__c"),
        of(Aggregate::Max, "N__c"),
        of(Aggregate::Sum, "Third__c"),
    ];
    scan.aggregate(["Third__c"], aggregates)
}

const BY_THIRD: [&str; 3] =
    ["0|1000|1000|0|2997|0", "1|1000|1000|1|2998|1000", "NULL|1000|1000|2|2999|NULL"];

#[tokio::test]
async fn groups_take_one_call_and_match_the_local_answer() {
    let emulator = things(3000, IdLayout::Sequential);
    emulator.configure(|switches| switches.empty_sum_is_null = false);
    assert_eq!(read(by_third(numbers_scan(&emulator, &[]).await)).await.sorted(), BY_THIRD);
    assert_eq!((emulator.api_calls(), emulator.rows_moved()), (1, 3));

    let local = numbers_scan(&emulator, &[("sf_aggregate_pushdown", "false")]).await;
    assert_eq!(read(by_third(local)).await.sorted(), BY_THIRD);
    assert_eq!(emulator.rows_moved(), 3000);
}

#[tokio::test]
async fn rows_without_columns_are_counted_in_one_call() {
    let emulator = things(3000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[]).await.filter(col("Third__c").ne(0));
    assert_eq!(read(scan.clone().columns([""; 0])).await.rows.len(), 1000);
    assert_eq!(read(scan.aggregate([""; 0], [Aggregate::CountAll])).await.rows, ["1000"]);
    assert_eq!((emulator.api_calls(), emulator.rows_moved()), (2, 0));
}

#[tokio::test]
async fn text_is_counted_and_compared_with_its_case() {
    let emulator = things(30, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[]).await;
    let aggregates = [Aggregate::CountDistinct("Code__c".into()), Aggregate::Max("Code__c".into())];
    assert_eq!(read(scan.clone().aggregate([""; 0], aggregates)).await.rows, ["30|code9"]);
    assert_eq!(
        read(scan.filter(col("Code__c").eq("code1")).aggregate([""; 0], [Aggregate::CountAll]))
            .await
            .rows,
        ["1"]
    );
}

#[tokio::test]
async fn no_rows_give_one_row_of_zero_and_nulls() {
    let emulator = things(10, IdLayout::Sequential);
    for (pushdown, nothing) in
        [("true", col("N__c").lt(0)), ("false", col("N__c").lt(0)), ("true", col("N__c").eq(0.5))]
    {
        let scan = numbers_scan(&emulator, &[("sf_pushdown", pushdown)]).await.filter(nothing);
        let aggregates =
            [Aggregate::CountAll, Aggregate::Sum("N__c".into()), Aggregate::Min("N__c".into())];
        assert_eq!(read(scan.clone().aggregate([""; 0], aggregates)).await.rows, ["0|NULL|NULL"]);
        assert!(read(by_third(scan)).await.rows.is_empty());
    }
}

#[tokio::test]
async fn more_groups_than_salesforce_allows_are_computed_from_the_rows() {
    let emulator = things(2100, IdLayout::Sequential);
    let outcome = read(numbers_scan(&emulator, &[]).await.aggregate(["N__c"], [])).await;
    outcome.assert_each_once(0..2100);
    assert_eq!(outcome.progress.notes, ["Salesforce refused an aggregate, and the rows were read"]);
}

#[tokio::test]
async fn an_aggregate_that_times_out_is_added_up_from_ranges() {
    let emulator = things(3000, IdLayout::Clustered);
    emulator.configure(|switches| switches.query_timeout_rows = Some(900));
    let scan = numbers_scan(&emulator, &[]).await;
    assert_eq!(read(by_third(scan.clone())).await.sorted(), BY_THIRD);
    assert_eq!(read(scan.aggregate([""; 0], [Aggregate::CountAll])).await.rows, ["3000"]);
    assert!(emulator.rows_moved() < 100);
}

#[tokio::test]
async fn a_refused_count_is_answered_from_the_rows() {
    let emulator = things(300, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[]).await;
    emulator.inject(
        Rule::new(Fault::status(400, "MALFORMED_QUERY"))
            .on(Route::Query)
            .containing("COUNT")
            .always(),
    );
    assert_eq!(read(scan.clone().columns([""; 0])).await.rows.len(), 300);
    assert_eq!(read(scan.aggregate([""; 0], [Aggregate::CountAll])).await.rows, ["300"]);
}
