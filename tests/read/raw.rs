//! SOQL as the user wrote it.

use sf_emulator::{Emulator, Field, IdLayout, Kind, Object, json};

use crate::support::{THING, connect, run, things};

/// The columns with their types, and the rows.
async fn query(emulator: &Emulator, soql: &str) -> (Vec<String>, Vec<String>) {
    let plan = connect(emulator, &[]).soql(soql).await.unwrap();
    let columns = plan
        .schema()
        .fields()
        .iter()
        .map(|field| format!("{} {}", field.name(), field.data_type()))
        .collect();
    (columns, run(plan).await.unwrap().rows)
}

/// Things 0 to 2 have that many times three parts, and each part has as many bits as its number.
fn family() -> Emulator {
    let emulator = things(0, IdLayout::Sequential);
    for (child, parent, children) in
        [("Part__c", THING, "Parts__r"), ("Bit__c", "Part__c", "Bits__r")]
    {
        let fields =
            [Field::new("N__c", Kind::Int), Field::reference("Of__c", [parent]).children(children)];
        emulator.define(Object::new(child).fields(fields)).unwrap();
    }
    for n in 0..3 {
        let thing = emulator.insert(THING, json!({"N__c": n})).unwrap();
        for n in 0..n * 3 {
            let part = emulator.insert("Part__c", json!({"N__c": n, "Of__c": thing})).unwrap();
            for n in 0..n {
                emulator.insert("Bit__c", json!({"N__c": n, "Of__c": part})).unwrap();
            }
        }
    }
    emulator
}

#[tokio::test]
async fn lists_of_children_are_complete_across_their_own_pages() {
    let emulator = family();
    let soql = "SELECT N__c, (SELECT N__c, (SELECT N__c FROM Bits__r ORDER BY N__c) FROM Parts__r ORDER BY N__c DESC) \
                FROM Thing__c ORDER BY N__c";
    let (_, whole) = query(&emulator, soql).await;
    assert_eq!(
        whole[..2],
        [
            "0|[]",
            "1|[{N__c: 2, Bits__r: [{N__c: 0}, {N__c: 1}]}, {N__c: 1, Bits__r: [{N__c: 0}]}, {N__c: 0, Bits__r: []}]"
        ]
    );
    emulator.configure(|switches| switches.child_page_size = 2);
    emulator.clear_log();
    assert_eq!(query(&emulator, soql).await.1, whole);
    assert!(emulator.count(sf_emulator::Route::QueryMore) > 3);
}

#[tokio::test]
async fn aggregates_and_parents_are_typed_and_named() {
    let emulator = family();
    for keep_path in [false, true] {
        emulator.configure(|switches| switches.group_keys_keep_path = keep_path);
        let soql = "select of__r.n__c, count(Id), avg(N__c) mean, max(N__c) from part__c group by of__r.n__c order by of__r.n__c";
        let (columns, rows) = query(&emulator, soql).await;
        assert_eq!(columns, ["Of__r.N__c Int64", "expr0 Int64", "mean Float64", "expr1 Int64"]);
        assert_eq!(rows, ["1|3|1.0|2", "2|6|2.5|5"]);
    }
    assert_eq!(query(&emulator, "SELECT COUNT() FROM Part__c").await.1, ["9"]);
    assert_eq!(
        query(&emulator, "SELECT p.Of__r.N__c FROM Part__c p WHERE p.N__c = 5").await.1,
        ["2"]
    );
}

#[tokio::test]
async fn an_offset_does_not_cut_the_result_to_one_page() {
    let emulator = things(1000, IdLayout::Sequential);
    let (_, rows) =
        query(&emulator, "SELECT N__c FROM Thing__c ORDER BY N__c LIMIT 600 OFFSET 250").await;
    assert_eq!(rows, Vec::from_iter((250..850).map(|n| n.to_string())));
}

#[tokio::test]
async fn typeof_gives_a_column_for_each_field_of_any_branch() {
    let emulator = Emulator::start().unwrap();
    let lead = emulator.insert("Lead", json!({"LastName": "Ng", "Company": "Initech"})).unwrap();
    let task = emulator.insert("Task", json!({"WhoId": lead})).unwrap();
    let soql = format!(
        "SELECT TYPEOF Who WHEN Lead THEN LastName, Company WHEN Contact THEN LastName, Email END FROM Task WHERE Id = '{task}'"
    );
    let (columns, rows) = query(&emulator, &soql).await;
    assert_eq!(columns, ["Who.LastName Utf8", "Who.Company Utf8", "Who.Email Utf8"]);
    assert_eq!(rows, ["Ng|Initech|NULL"]);
}
