//! Filters keep SQL's meaning whatever is pushed.

use std::collections::BTreeSet;

use salesforce_arrow::{Predicate, Transport, Value, col};
use sf_emulator::{Emulator, Fault, Field, IdLayout, Kind, Object, Route, Rule, Switches, json};

use crate::support::{THING, connect, failure, numbers_scan, read, things};

const TEXTS: [&str; 12] =
    ["ab", "AB", "Ab c", "a%", "a_b", "a'\\b", "é", "É", "e", "İi", "ii", "ΟΔΟΣ"];
const AMOUNTS: [f64; 6] = [0.0, 1.5, 1.499_999_6, 1.500_000_4, -2.0, 12_345_678.9];
const STAMPS: [&str; 3] = ["2024-03-09T00:00:00Z", "2024-03-09T00:00:01Z", "2023-12-31T23:59:59Z"];

/// Rows that mix the values on which SOQL and SQL disagree. `N__c` is the row's number.
fn awkward_org() -> Emulator {
    let emulator = Emulator::start().unwrap();
    let kinds = [
        ("N__c", Kind::Int),
        ("I__c", Kind::Int),
        ("A__c", Kind::Currency),
        ("D__c", Kind::Double),
        ("W__c", Kind::DateTime),
        ("B__c", Kind::Boolean),
    ];
    emulator
        .define(
            Object::new(THING)
                .field(Field::text("T__c"))
                .fields(kinds.map(|(name, kind)| Field::new(name, kind))),
        )
        .unwrap();
    for n in 0..39 {
        let row = json!({
            "N__c": n, "T__c": TEXTS.get(n % 13), "I__c": ([-1, 0, 2].get(n % 4)), "A__c": AMOUNTS.get(n % 7),
            "D__c": AMOUNTS.get(n % 8), "W__c": STAMPS.get(n % 5), "B__c": n % 3 == 0,
        });
        emulator.insert(THING, row).unwrap();
    }
    emulator
}

#[tokio::test]
async fn filters_have_sqls_meaning() {
    let emulator = awkward_org();
    let scan = connect(&emulator, &[]).scan(THING).columns(["N__c"]).filter(col("N__c").lt(13));
    for (filter, expected) in [
        (col("T__c").eq("ab"), vec![0]),
        (col("T__c").ne("ab"), (1..12).collect()),
        (col("T__c").is_distinct_from("ab"), (1..13).collect()),
        (col("T__c").ilike("aB%"), vec![0, 1, 2]),
        (col("T__c").lower().eq("ii"), vec![9, 10]),
        (col("T__c").contains("_"), vec![4]),
        (col("T__c").eq("a'\\b"), vec![5]),
        (col("T__c").lt("a"), vec![1, 2]),
        (col("T__c").eq(""), vec![]),
        (!col("I__c").is_in([0, 2]), vec![0, 4, 8, 12]),
        (!col("I__c").is_in([Some(0), None]), vec![]),
        (col("A__c").eq(1.5), vec![1, 2, 3, 8, 9, 10]),
        (col("D__c").gt(1.5), vec![3, 5, 11]),
        (col("W__c").gt("2024-03-09 00:00:00.5"), vec![1, 6, 11]),
        (col("W__c").year().ne(2024), vec![2, 7, 12]),
    ] {
        assert_eq!(read(scan.clone().filter(filter.clone())).await.numbers(), expected, "{filter}");
    }
}

fn random_filter(rng: &mut fastrand::Rng, depth: u32) -> Predicate {
    match rng.u8(..if depth == 0 { 1 } else { 5 }) {
        2 => return random_filter(rng, depth - 1).and(random_filter(rng, depth - 1)),
        3 => return random_filter(rng, depth - 1).or(random_filter(rng, depth - 1)),
        4 => return !random_filter(rng, depth - 1),
        _ => {}
    }
    let odd_texts = ["", " ab", "a", "%", "_", "a%", "_b%", "ΟΔΟΣ%", "οδοσ"];
    let texts = || TEXTS.iter().chain(&odd_texts).map(|text| Value::from(*text)).collect();
    let numbers = || {
        AMOUNTS.iter().chain(&[2.0, -1.0, 0.5, 1e12]).map(|number| Value::from(*number)).collect()
    };
    let stamps = STAMPS
        .iter()
        .chain(&["2024-03-09T00:00:00.5Z", "1600-01-01"])
        .map(|text| Value::from(*text))
        .collect();
    let (term, mut values): (_, Vec<Value>) = match rng.u8(..8) {
        0 => (col("T__c"), texts()),
        1 => (col("T__c").lower(), texts()),
        2 => (col("I__c"), numbers()),
        3 => (col("A__c"), numbers()),
        4 => (col("D__c"), numbers()),
        5 => (col("W__c"), stamps),
        6 => (col("W__c").date(), stamps),
        _ => (col("B__c"), vec![true.into(), false.into()]),
    };
    values.push(Value::Null);
    rng.shuffle(&mut values);
    match (rng.u8(..11), values[0].clone()) {
        (0 | 1, Value::Text(pattern)) if term.column == "T__c" => term.like(&pattern),
        (0..=2, value) => term.eq(value),
        (3, value) => term.ne(value),
        (4, value) => term.lt(value),
        (5, value) => term.le(value),
        (6, value) => term.gt(value),
        (7, value) => term.ge(value),
        (8, value) => term.is_distinct_from(value),
        (9, _) => term.is_null(),
        _ => term.is_in(values.drain(..2)),
    }
}

#[tokio::test]
async fn pushdown_never_changes_the_rows_or_their_count() {
    let emulator = awkward_org();
    let (pushed, local) =
        (connect(&emulator, &[]), connect(&emulator, &[("sf_pushdown", "false")]));
    let mut rng = fastrand::Rng::with_seed(2);
    let mut sizes = BTreeSet::new();
    for _ in 0..400 {
        emulator.configure(|it: &mut Switches| {
            (it.negations_keep_nulls, it.less_than_keeps_nulls, it.empty_text_is_null) =
                (rng.bool(), rng.bool(), rng.bool());
            (it.trim_literals, it.fold_non_ascii, it.ignore_accents) =
                (rng.bool(), rng.bool(), rng.bool());
        });
        let filter = random_filter(&mut rng, 2);
        let expected = read(local.scan(THING).columns(["N__c"]).filter(filter.clone())).await.rows;
        let scan = pushed.scan(THING).filter(filter.clone());
        let outcome = read(scan.clone().columns(["N__c"])).await;
        assert_eq!((&outcome.rows, outcome.progress.notes), (&expected, vec![]), "{filter}");
        // A count is not checked again, so it shows a filter that was wrongly called exact.
        assert_eq!(read(scan.columns([""; 0])).await.rows.len(), expected.len(), "{filter}");
        sizes.insert(expected.len());
    }
    assert!(sizes.len() > 20, "the filters should select many different sets");
}

#[tokio::test]
async fn a_filter_that_no_row_can_pass_costs_no_call() {
    let emulator = things(10, IdLayout::Sequential);
    assert!(
        read(numbers_scan(&emulator, &[]).await.filter(col("N__c").is_in([0; 0])))
            .await
            .rows
            .is_empty()
    );
    assert_eq!(emulator.api_calls(), 0);
}

#[tokio::test]
async fn a_long_list_of_ids_is_sliced_and_moves_only_the_matches() {
    let emulator = things(10_000, IdLayout::Clustered);
    emulator.configure(|switches| switches.page_size = 2000);
    let scan = numbers_scan(&emulator, &[]).await;
    let ids = read(scan.clone().columns(["Id"])).await.rows;
    emulator.clear_log();
    read(scan.filter(col("Id").is_in(ids.iter().step_by(2).map(|id| &id[..15]))))
        .await
        .assert_each_once((0..10_000).step_by(2));
    assert_eq!((emulator.api_calls(), emulator.rows_moved()), (3, 5000));
}

#[tokio::test]
async fn a_row_that_two_slices_match_by_case_comes_once() {
    let emulator = things(300, IdLayout::Sequential);
    let codes = (0..6000).flat_map(|n| [format!("code{n}"), format!("CODE{n}")]);
    let outcome =
        read(numbers_scan(&emulator, &[]).await.filter(col("Code__c").is_in(codes)).as_hints())
            .await;
    assert!(outcome.progress.explain.slices > 1 && emulator.rows_moved() > 300);
    outcome.assert_each_once(0..300);
}

#[tokio::test]
async fn join_keys_are_sent_only_while_that_is_cheaper() {
    let keys = || (0..20_000).map(|n| n * 5);
    for (rows, moved) in [(100, 100), (50_000, 10_000)] {
        let emulator = things(rows, IdLayout::Sequential);
        emulator.configure(|switches| switches.page_size = 2000);
        read(numbers_scan(&emulator, &[]).await.keys("N__c", keys()))
            .await
            .assert_each_once((0..rows).step_by(5));
        assert_eq!(emulator.rows_moved(), moved);
    }
}

#[tokio::test]
async fn a_join_key_that_is_not_an_id_matches_nothing() {
    let emulator = things(5, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[]).await;
    let ids = read(scan.clone().columns(["Id"])).await.rows;
    read(scan.clone().keys("Id", ["junk", &ids[0][..15], &ids[1]])).await.assert_each_once([1]);
    assert!(failure(scan.filter(col("Id").eq("junk"))).await.contains("15 or 18 letters"));
}

#[tokio::test]
async fn a_refused_filter_is_sent_again_in_a_plainer_form() {
    let emulator = things(50, IdLayout::Sequential);
    emulator.configure(|switches| switches.max_conditions = Some(2));
    for transport in [Transport::Rest, Transport::Bulk] {
        let any = col("N__c").eq(1).or(col("N__c").eq(4)).or(col("N__c").eq(6));
        let scan = numbers_scan(&emulator, &[]).await.transport(transport);
        read(scan.filter(any).filter(col("Third__c").eq(1))).await.assert_each_once([1, 4]);
        assert_eq!(emulator.rows_moved(), 17);
    }
}

#[tokio::test]
async fn a_raw_filter_has_soqls_meaning_and_stays_one_condition() {
    let emulator = things(10, IdLayout::Sequential);
    let scan = numbers_scan(&emulator, &[]).await.filter(col("N__c").lt(5));
    read(scan.clone().raw_filter("Code__c = 'code1' OR N__c = 9")).await.assert_each_once([2, 3]);
    assert!(failure(scan.raw_filter("N__c = 1) OR (N__c != 1")).await.contains("invalid SOQL"));
}

#[tokio::test]
async fn the_key_in_an_external_lookup_is_not_taken_for_an_id() {
    let emulator = things(0, IdLayout::Sequential);
    emulator.insert(THING, json!({ "N__c": 1, "Code__c": "ORDER0000000001" })).unwrap();
    // The emulator has no external lookups, so a text field is described as one.
    let mut describe =
        serde_json::to_value(&*connect(&emulator, &[]).metadata().describe(THING).await.unwrap())
            .unwrap();
    let code = describe["fields"].as_array_mut().unwrap().last_mut().unwrap();
    assert_eq!(code["name"], "Code__c");
    (code["type"], code["extraTypeInfo"]) = (json!("reference"), json!("externallookup"));
    let reply = Fault::Reply { status: 200, headers: Vec::new(), body: describe.to_string() };
    emulator.inject(Rule::new(reply).on(Route::Describe));

    let scan = numbers_scan(&emulator, &[]).await;
    read(scan.filter(col("Code__c").eq("ORDER0000000001"))).await.assert_each_once([1]);
}
