use sf_soql::{
    Aggregate, Column, Error, FieldFacts, FieldType, Order, Predicate, Reason, Table, Value,
    Verdict, col,
};

fn table_of(object: &str) -> Table {
    use FieldType::*;
    let plain = FieldFacts::new;
    let stages = Some(vec!["Open".to_owned(), "Won".to_owned()]);
    let clashing = Some(vec!["a".to_owned(), "A".to_owned()]);
    let mut table = Table::new(object);
    for (name, facts) in [
        ("Id", FieldFacts { nillable: false, ..plain(Id) }),
        ("AccountId", plain(Reference)),
        ("Name", plain(String)),
        ("Key", FieldFacts { case_sensitive: true, ..plain(String) }),
        ("Notes", FieldFacts { filterable: false, ..plain(Textarea) }),
        ("Stage", FieldFacts { restricted_values: stages, ..plain(Picklist) }),
        ("Grade", FieldFacts { restricted_values: clashing, ..plain(Picklist) }),
        ("Tags", plain(Multipicklist)),
        ("Done", FieldFacts { nillable: false, ..plain(Boolean) }),
        ("Account.Done", FieldFacts { nillable: false, ..plain(Boolean) }),
        ("Seats", plain(Int)),
        ("Rank__c", FieldFacts { nillable: false, ..plain(Int) }),
        ("Ratio", plain(Double)),
        ("Amount", plain(Currency)),
        ("Margin", FieldFacts { calculated: true, ..plain(Currency) }),
        ("Due", plain(Date)),
        ("Created", FieldFacts { nillable: false, ..plain(DateTime) }),
    ] {
        table.add(Column::new(name.parse().unwrap(), facts));
    }
    table
}

fn judged(object: &str, predicate: &Predicate) -> String {
    let table = table_of(object);
    match table.verdict(&table.bind(predicate).unwrap()) {
        Verdict::Constant(value) => value.to_string(),
        Verdict::Exact(condition) => format!("exact {condition}"),
        Verdict::Superset(condition, _) => format!("superset {condition}"),
        Verdict::Local(reason) => format!("local {reason:?}"),
    }
}

#[track_caller]
fn check(cases: &[(Predicate, &str)]) {
    for (predicate, expected) in cases {
        assert_eq!(judged("Deal__c", predicate), *expected, "{predicate}");
    }
}

#[test]
fn text_is_never_exact_unless_salesforce_tells_cases_apart() {
    check(&[
        (col("name").eq("Baker's \\ Sons"), r"superset Name = 'Baker\'s \\ Sons'"),
        (col("Name").ne("a"), "superset Name != null"),
        (!col("Name").is_in(["a", "b"]), "superset Name != null"),
        (!col("Name").like("a%"), "superset Name != null"),
        (col("Name").lt("m"), "local Collation"),
        (col("Name").eq(""), "local UnsafeText"),
        (col("Name").is_in(["a", "b "]), "local UnsafeText"),
        (col("Name").contains("5%"), r"superset Name LIKE '%5\%%'"),
        (col("Name").is_null(), "exact Name = null"),
        (col("Notes").eq("a"), "local NotFilterable"),
        (col("Key").ne("a"), "exact Key != 'a' AND Key != null"),
        (col("Stage").eq("Won"), "exact Stage = 'Won'"),
        (col("Stage").eq("won"), "superset Stage = 'won'"),
        (col("Grade").eq("a"), "superset Grade = 'a'"),
        (col("Stage").like("W%"), "local PicklistLabels"),
        (col("Tags").eq("a"), "local UnsupportedOperator"),
    ]);
}

#[test]
fn case_insensitive_tests_cover_every_spelling_that_sql_folds() {
    check(&[
        (col("Name").ilike("AC%"), "superset Name LIKE 'ac%'"),
        (col("Name").lower().eq("izmo"), "superset Name IN ('izmo', 'İzmo')"),
        (col("Name").lower().eq("café"), "superset Name LIKE 'caf_%'"),
        (col("Key").lower().eq("a"), "local CaseSensitive"),
    ]);
}

#[test]
fn negation_moves_to_the_leaves_and_nulls_are_written_out() {
    check(&[
        (col("Seats").ne(5), "exact Seats != 5 AND Seats != null"),
        (!col("Seats").is_in([1, 2]), "exact Seats NOT IN (1, 2) AND Seats != null"),
        (!col("Seats").is_in([Some(1), None]), "false"),
        (col("Seats").eq(Value::Null), "false"),
        (!col("Seats").ne(5).or(col("Name").ne("a")), "superset Seats = 5 AND Name = 'a'"),
        (col("Seats").is_distinct_from(5), "exact (Seats != 5 AND Seats != null) OR Seats = null"),
        (col("Seats").eq(1).or(col("Notes").eq("a")), "local NotFilterable"),
        (col("Seats").eq(1).and(Predicate::Unknown("f(x)".into())), "superset Seats = 1"),
        (!col("Seats").eq(1).and(Predicate::Unknown("f(x)".into())), "local ComplexExpression"),
    ]);
}

#[test]
fn a_required_custom_field_may_be_null_in_older_rows() {
    check(&[(col("Rank__c").ne(5), "exact Rank__c != 5 AND Rank__c != null")]);
    let sorts = table_of("Deal__c").sorts(&[Order::asc("Rank__c")]).unwrap();
    assert_eq!(sorts[0].to_string(), "Rank__c NULLS LAST");
    // A big object takes no `!=`, and its index fields always have values.
    assert_eq!(judged("Log__b", &col("Rank__c").lt(5)), "exact Rank__c < 5");
}

#[test]
fn booleans_are_never_compared_with_null() {
    check(&[
        (!col("Done").eq(true), "exact Done = false"),
        (col("Done").is_not_null(), "local BooleanNull"),
        (col("Account.Done").is_null(), "local BooleanNull"),
        (col("Done").is_distinct_from(true), "superset Done = false"),
        (col("Account.Done").eq(true), "exact Account.Done = true"),
        (col("Account.Done").eq(false), "superset Account.Done = false AND Account.Id != null"),
    ]);
}

#[test]
fn numbers_are_widened_by_what_a_read_rounds_away() {
    check(&[
        (col("Seats").lt(2.5), "exact Seats <= 2 AND Seats != null"),
        (col("Seats").eq(2.5), "false"),
        (col("Seats").ge(1e-300), "exact Seats > 0 AND Seats != null"),
        (col("Seats").eq(-0.0), "exact Seats = 0"),
        (col("Seats").gt(3_000_000_000_i64), "local OutOfRange"),
        (col("Amount").gt(1000), "superset Amount > 1000"),
        (col("Amount").eq(1200), "superset Amount > 1199.999999 AND Amount < 1200.000001"),
        (col("Margin").le(-7), "superset Margin < -6"),
        (col("Ratio").ge(1e-9), "superset Ratio > 0"),
        (col("Ratio").lt(1e20), "local OutOfRange"),
        (col("Ratio").lt(f64::NAN), "local OutOfRange"),
    ]);
}

#[test]
fn datetimes_are_sent_as_whole_seconds_rounded_outwards() {
    let window = "exact Created >= 2024-03-09T00:00:00Z AND Created < 2024-03-10T00:00:00Z";
    check(&[
        (col("Created").date().eq("2024-03-09"), window),
        (col("Created").ge("2024-03-09 17:05:00.9"), "superset Created >= 2024-03-09T17:05:00Z"),
        (col("Created").le("2024-03-09T19:05:00+02:00"), "superset Created < 2024-03-09T17:05:01Z"),
        (col("Created").ge("1969-01-01"), "local OutOfRange"),
        (col("Due").year().gt(2024), "exact Due >= 2025-01-01 AND Due != null"),
        (col("Due").ge("2024-03-09T00:00:01Z"), "exact Due > 2024-03-09 AND Due != null"),
        (col("Due").lt("9999-12-31"), "local OutOfRange"),
    ]);
}

#[test]
fn short_ids_are_widened_and_malformed_ones_refused() {
    check(&[
        (col("Id").eq("001D000000IRFma"), "exact Id = '001D000000IRFmaIAH'"),
        (col("Id").eq("001d000000irfmaiah"), "local InvalidId"),
        (col("AccountId").eq("none"), "local InvalidId"),
        (col("Id").like("001%"), "local UnsupportedOperator"),
    ]);
    let refused = table_of("Deal__c").bind(&col("Id").is_in(["nope"]));
    assert!(matches!(refused, Err(Error::Mismatch { column, .. }) if column == "Id"));
}

#[test]
fn a_constant_of_the_wrong_type_is_refused_without_being_shown() {
    let error = table_of("Deal__c").bind(&col("Due").eq("03/09/2024")).unwrap_err();
    assert_eq!(error.to_string(), "cannot filter on Due: expected a date such as 2024-03-09");
}

#[test]
fn special_objects_get_only_what_they_accept() {
    let either = col("Seats").eq(1).or(col("Name").eq("a"));
    assert_eq!(judged("Rule__mdt", &either), "local RestrictedObject");
    assert_eq!(judged("Order__x", &col("Name").like("a%")), "local RestrictedObject");
    assert_eq!(judged("EntityDefinition", &col("Seats").ne(1)), "local RestrictedObject");
    assert!(!table_of("EntityDefinition").honours_limit());
    assert_eq!(table_of("Log__b").aggregate(&Aggregate::CountAll), Err(Reason::RestrictedObject));
}

#[test]
fn an_order_is_sent_only_where_both_languages_agree() {
    let table = table_of("Deal__c");
    let sent = |order: &[Order]| {
        table.sorts(order).map(|sorts| sorts.iter().map(ToString::to_string).collect::<Vec<_>>())
    };
    let both = sent(&[Order::desc("created"), Order::asc("Amount")]);
    assert_eq!(both.unwrap(), ["Created DESC", "Amount NULLS LAST"]);
    assert_eq!(sent(&[Order::asc("Name")]), Err(Reason::Collation));
    assert_eq!(sent(&[Order::asc("AccountId")]), Err(Reason::NullOrder));
    assert_eq!(sent(&[Order::asc("Amount"), Order::asc("Id")]), Err(Reason::Rounding));
}

#[test]
fn an_aggregate_is_sent_only_where_both_languages_agree() {
    let table = table_of("Deal__c");
    let sent = |aggregate| table.aggregate(&aggregate).map(|expr| expr.to_string());
    assert_eq!(sent(Aggregate::Sum("seats".into())).unwrap(), "SUM(Seats)");
    assert_eq!(sent(Aggregate::Max("Amount".into())).unwrap(), "MAX(Amount)");
    assert_eq!(sent(Aggregate::Sum("Amount".into())), Err(Reason::InexactSum));
    assert_eq!(sent(Aggregate::Min("Name".into())), Err(Reason::Collation));
    assert_eq!(sent(Aggregate::Count("Done".into())), Err(Reason::NotAggregatable));
    assert_eq!(sent(Aggregate::CountDistinct("Name".into())), Err(Reason::IgnoresCase));
    assert!(table.group_key("Stage").is_ok());
    assert_eq!(table.group_key("Grade"), Err(Reason::IgnoresCase));
}
