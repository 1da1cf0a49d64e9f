//! Names, types, order and limits.

use arrow_schema::{DataType, TimeUnit};
use salesforce_arrow::scan::Column;
use salesforce_arrow::{Order, Transport, col};
use sf_emulator::{Emulator, Field, IdLayout, Kind, Object, json};

use crate::support::{THING, connect, failure, numbers_scan, read, things};

#[tokio::test]
async fn every_type_reads_the_same_over_rest_and_bulk() {
    let emulator = Emulator::start().unwrap();
    let cases = [
        (Kind::String, json!("a \"b\",\nc é"), DataType::Utf8, "a \"b\",\nc é"),
        (Kind::Boolean, json!(true), DataType::Boolean, "true"),
        (Kind::Int, json!(-7), DataType::Int64, "-7"),
        (Kind::Double, json!(123456789.5), DataType::Float64, "123456789.5"),
        (Kind::Currency, json!(42500000.1234565), DataType::Decimal128(38, 6), "42500000.123457"),
        (Kind::Date, json!("1999-12-31"), DataType::Date32, "1999-12-31"),
        (
            Kind::Time,
            json!("17:05:00.250Z"),
            DataType::Time64(TimeUnit::Microsecond),
            "17:05:00.250",
        ),
        (
            Kind::DateTime,
            json!("2024-03-09T19:05:00+02:00"),
            DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            "2024-03-09T17:05:00",
        ),
    ];
    let names: Vec<_> = (0..cases.len()).map(|index| format!("F{index}__c")).collect();
    let fields = names.iter().zip(&cases).map(|(name, case)| Field::new(name, case.0));
    emulator.define(Object::new(THING).fields(fields)).unwrap();
    emulator
        .insert(THING, names.iter().cloned().zip(cases.iter().map(|case| case.1.clone())).collect())
        .unwrap();
    emulator.insert(THING, json!({})).unwrap();

    let org = connect(&emulator, &[]);
    for transport in [Transport::Rest, Transport::Bulk] {
        let scan = org.scan(THING).columns(&names).transport(transport);
        let schema = scan.clone().plan().await.unwrap().schema();
        assert!(
            schema.fields().iter().zip(&cases).all(|(field, case)| *field.data_type() == case.2)
        );
        let full = cases.iter().map(|case| case.3).collect::<Vec<_>>().join("|");
        assert_eq!(read(scan).await.sorted(), ["NULL|false|NULL|NULL|NULL|NULL|NULL|NULL", &full]);
    }
}

#[tokio::test]
async fn the_demo_objects_read_the_same_over_rest_and_bulk() {
    let emulator = Emulator::start().unwrap();
    let org = connect(&emulator, &[]);
    for object in [
        "Account",
        "Contact",
        "Opportunity",
        "Task",
        "User",
        "Attachment",
        "AllTypes__c",
        "Wide__c",
    ] {
        let rest = read(org.scan(object).transport(Transport::Rest)).await.sorted();
        assert_eq!(rest.len(), emulator.query(&format!("SELECT Id FROM {object}")).unwrap().len());
        assert!(!rest.is_empty(), "{object}");
        assert_eq!(
            rest,
            read(org.scan(object).transport(Transport::Bulk)).await.sorted(),
            "{object}"
        );
    }
}

#[tokio::test]
async fn names_ignore_case_and_a_wrong_one_suggests_the_nearest() {
    let emulator = Emulator::start().unwrap();
    let org = connect(&emulator, &[]);
    let plan = org.scan("contact").columns(["lastname", "ACCOUNT.name"]).plan().await.unwrap();
    assert_eq!(plan.explain().fields, ["LastName", "Account.Name"]);
    assert_eq!(plan.schema().field(1).name(), "Account.Name");

    assert!(failure(org.scan("Contatc")).await.contains("did you mean Contact?"));
    assert!(failure(org.scan("Contact").columns(["Emial"])).await.contains("did you mean Email?"));
    assert!(
        failure(org.scan("Contact").filter(col("Acount.Name").is_null()))
            .await
            .contains("did you mean Account?")
    );
    assert!(
        failure(org.scan("Account").columns(["BillingAddress"]))
            .await
            .contains("name its components")
    );
    assert!(
        failure(org.scan("Contact").columns(["Id FROM User--"]))
            .await
            .contains("is not an API name")
    );
}

#[tokio::test]
async fn a_plan_can_be_printed_before_any_query_is_sent() {
    let emulator = things(10, IdLayout::Sequential);
    let scan =
        numbers_scan(&emulator, &[]).await.filter(col("N__c").eq(3).and(col("Code__c").gt("a")));
    assert_eq!(
        scan.limit(5).plan().await.unwrap().to_string(),
        "Read Thing__c
  SOQL: SELECT N__c, Code__c, Id FROM Thing__c WHERE N__c = 3 ORDER BY Id
  Transport: auto (REST unless there are more than 50000 rows)
  Filter: N__c = 3: pushed
  Filter: Code__c > 'a': local (Salesforce orders text and picklists differently)
  Limit: local (a filter is checked locally)"
    );
    assert_eq!(emulator.api_calls(), 0);
}

#[tokio::test]
async fn a_limit_and_an_order_that_can_be_pushed_take_one_call() {
    let emulator = things(5000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[]).await;
    let outcome =
        read(scan.filter(col("N__c").lt(4000)).order_by(Order::desc("N__c")).limit(3)).await;
    assert_eq!(outcome.numbers(), [3999, 3998, 3997]);
    assert_eq!((emulator.api_calls(), emulator.rows_moved(), outcome.progress.calls), (1, 3, 1));
}

#[tokio::test]
async fn a_limit_under_a_local_filter_ends_the_read_early() {
    let emulator = things(5000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[("sf_auto_bulk_threshold", "100")]).await;
    let outcome = read(scan.filter(col("Code__c").gt("Z")).limit(150)).await;
    assert!(outcome.numbers().iter().all(|n| n % 2 == 0) && outcome.rows.len() == 150);
    assert_eq!(emulator.api_calls(), 2);
}

#[tokio::test]
async fn a_limit_that_is_slow_to_fill_moves_to_bulk() {
    let emulator = things(5000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[("sf_auto_bulk_threshold", "100")]).await;
    let outcome = read(scan.filter(col("Code__c").between("code2400", "code2400")).limit(1)).await;
    assert_eq!((outcome.numbers(), outcome.progress.transport), (vec![4800], Transport::Bulk));
}

#[tokio::test]
async fn text_is_ordered_by_its_bytes_and_nulls_come_last() {
    let emulator = things(1000, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[]).await;
    assert_eq!(
        read(scan.clone().order_by(Order::asc("Code__c")).limit(3)).await.numbers(),
        [1, 3, 21]
    );
    for settings in
        [[("sf_pushdown", "true")], [("sf_pushdown", "false")], [("sf_force_transport", "bulk")]]
    {
        let scan = numbers_scan(&emulator, &settings).await;
        let ordered =
            read(scan.order_by(Order::desc("Third__c")).order_by(Order::asc("N__c"))).await;
        let expected: Vec<_> =
            [1, 0, 2].into_iter().flat_map(|start| (start..1000).step_by(3)).collect();
        assert_eq!(ordered.numbers(), expected);
    }
}

#[tokio::test]
async fn deleted_rows_come_only_when_asked_for() {
    let emulator = things(0, IdLayout::Sequential);
    emulator.insert(THING, json!({"N__c": 0})).unwrap();
    emulator.delete(&emulator.insert(THING, json!({"N__c": 1})).unwrap()).unwrap();
    for transport in [Transport::Rest, Transport::Bulk] {
        let scan = numbers_scan(&emulator, &[]).await.transport(transport);
        read(scan.clone()).await.assert_each_once([0]);
        read(scan.include_deleted(true)).await.assert_each_once([0, 1]);
    }
}

#[tokio::test]
async fn an_absent_parent_is_null_in_every_form() {
    let emulator = Emulator::start().unwrap();
    emulator
        .define(
            Object::bare("Home__c")
                .fields([Field::text("Town__c"), Field::new("Big__c", Kind::Boolean)]),
        )
        .unwrap();
    emulator.define(Object::new(THING).field(Field::reference("Home__c", ["Home__c"]))).unwrap();
    let home = emulator.insert("Home__c", json!({"Town__c": "Oslo", "Big__c": false})).unwrap();
    emulator.insert(THING, json!({"Home__c": home})).unwrap();
    emulator.insert(THING, json!({})).unwrap();
    emulator.configure(|switches| {
        (switches.csv_absent_boolean_is_false, switches.absent_parent_is_null) = (true, false)
    });

    let org = connect(&emulator, &[]);
    for transport in [Transport::Rest, Transport::Bulk] {
        let columns = [Column::from("Home__r.Big__c"), Column::from("home__r").only(["town__c"])];
        let scan = org.scan(THING).columns(columns).transport(transport);
        let housed = "false|{Id: NULL, Town__c: Oslo, Big__c: NULL}";
        assert_eq!(read(scan.clone()).await.sorted(), ["NULL|NULL", housed]);
        assert_eq!(read(scan.clone().filter(col("Home__r.Big__c").eq(false))).await.rows, [housed]);
        assert_eq!(read(scan.filter(col("Home__r").is_null())).await.rows, ["NULL|NULL"]);
    }
}

#[tokio::test]
async fn a_field_that_vanished_is_reported_and_the_next_read_works() {
    let emulator = things(3, IdLayout::Sequential);
    let org = connect(&emulator, &[]);
    let stale = org.scan(THING).plan().await.unwrap();
    emulator.edit(|org| org.remove_field(THING, "Code__c")).unwrap();
    let error = crate::support::run(stale).await.err().unwrap().to_string();
    assert!(error.contains("changed after the read was planned"), "{error}");
    assert_eq!(read(org.scan(THING)).await.rows.len(), 3);
}
