use sf_emulator::{Field, Generated, IdLayout, Kind, Object, Org, json};

use crate::each;

fn org_of(rows: Generated) -> Org {
    let mut org = Org::empty();
    org.define(Object::new("Row__c").field(Field::new("N__c", Kind::Int))).unwrap();
    org.generate("Row__c", rows.compute("N__c", |index| json!(index))).unwrap();
    org
}

#[test]
fn a_billion_rows_answer_ranges_ends_and_counts_without_being_visited() {
    let mut org = org_of(Generated::rows(1_000_000_000).ids(IdLayout::Clustered));
    let last = org.query("SELECT Id, N__c FROM Row__c ORDER BY Id DESC LIMIT 3").unwrap();
    assert_eq!(each(&last, "N__c"), ["999999999", "999999998", "999999997"]);
    let ids = each(&last, "Id");
    org.delete(&ids[1]).unwrap();
    assert_eq!(org.query("SELECT COUNT() FROM Row__c").unwrap()[0]["count"], 999_999_999);
    assert_eq!(each(&org.query("SELECT MAX(Id) FROM Row__c").unwrap(), "expr0"), ids[..1]);
    for condition in [format!("Id >= '{}'", ids[2]), format!("Id IN ('{}')", ids.join("','"))] {
        let rows = org.query(&format!("SELECT N__c FROM Row__c WHERE {condition}")).unwrap();
        assert_eq!(each(&rows, "N__c"), ["999999997", "999999999"]);
    }
}

#[test]
fn generated_rows_answer_as_the_same_rows_in_memory_do() {
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let layout = [IdLayout::Sequential, IdLayout::Clustered][seed as usize % 2];
        let stamps =
            "2023-12-31T23:59:50Z".parse().unwrap().."2024-01-01T00:00:10Z".parse().unwrap();
        let mut generated = org_of(Generated::rows(60).ids(layout).stamps(stamps));
        let mut stored = org_of(Generated::rows(0));
        let rows = generated.query("SELECT Id, N__c, SystemModstamp FROM Row__c").unwrap();
        for mut row in rows.clone() {
            row.as_object_mut().unwrap().remove("attributes");
            stored.insert("Row__c", row).unwrap();
        }
        let (ids, stamps) = (each(&rows, "Id"), each(&rows, "SystemModstamp"));
        for _ in 0..seed {
            let (id, change) = (&ids[rng.usize(..60)], rng.u8(..4));
            let [first, second] = [&mut generated, &mut stored].map(|org| match change {
                0 => org.delete(id),
                1 => org.purge(id),
                2 => org.insert("Row__c", json!({ "N__c": 7 })).map(drop),
                _ => org.update(id, json!({ "N__c": 30 })),
            });
            assert_eq!(first, second);
        }
        for _ in 0..40 {
            let mut comparison = || {
                let (op, row) =
                    (["=", "!=", "<", "<=", ">", ">="][rng.usize(..6)], rng.usize(..60));
                match rng.u8(..6) {
                    0 => format!("N__c {op} {row}"),
                    1 => format!("IsDeleted = {}", row % 2 == 0),
                    2 | 3 => format!("Id {op} '{}'", ids[row]),
                    _ => format!("SystemModstamp {op} {}", stamps[row].replace(".000+0000", "Z")),
                }
            };
            let filter = format!("{} OR ({} AND {})", comparison(), comparison(), comparison());
            let tails = [
                "",
                "LIMIT 4",
                "ORDER BY Id DESC LIMIT 3",
                "ORDER BY SystemModstamp, Id LIMIT 5 OFFSET 2",
                "ORDER BY SystemModstamp DESC, Id DESC",
            ];
            let rows =
                format!("SELECT Id, N__c FROM Row__c WHERE {filter} {}", tails[rng.usize(..5)]);
            for soql in [
                rows,
                format!(
                    "SELECT COUNT(Id), MIN(Id), MAX(SystemModstamp) FROM Row__c WHERE {filter}"
                ),
            ] {
                assert_eq!(
                    generated.query_all(&soql).unwrap(),
                    stored.query_all(&soql).unwrap(),
                    "seed {seed}: {soql}"
                );
            }
        }
    }
}
