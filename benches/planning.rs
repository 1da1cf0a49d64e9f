//! Planning large filters: binding them, judging them and writing their SOQL.

use std::hint::black_box;

use anyhow::{Context, Result};
use criterion::Criterion;
use sf_soql::{Column, FieldFacts, FieldType, Predicate, Table, col};

const FIELDS: usize = 100;

fn main() -> Result<()> {
    let mut table = Table::new("Thing__c");
    table.add(Column::new("Id".parse()?, FieldFacts::new(FieldType::Id)));
    for index in 0..FIELDS {
        let field_type = if index % 2 == 0 { FieldType::String } else { FieldType::Int };
        table.add(Column::new(format!("F{index}__c").parse()?, FieldFacts::new(field_type)));
    }
    let term = |index: usize| match col(format!("F{}__c", index % FIELDS)) {
        text if index.is_multiple_of(2) => text.eq(format!("value {index}")),
        number => number.gt(index as i64),
    };
    let pairs = (0..500).map(|pair| term(2 * pair).and(term(2 * pair + 1)));
    let terms = pairs.reduce(Predicate::or).context("no terms")?;
    let ids = col("Id").is_in((0..50_000).map(|index| format!("a00{index:012}")));

    let mut criterion = Criterion::default().configure_from_args();
    for (name, filter) in [("planning/1,000 terms", terms), ("planning/IN of 50,000", ids)] {
        plan(&table, &filter)?;
        criterion.bench_function(name, |bencher| bencher.iter(|| plan(&table, black_box(&filter))));
    }
    criterion.final_summary();
    Ok(())
}

fn plan(table: &Table, filter: &Predicate) -> Result<String> {
    let verdict = table.verdict(&table.bind(filter)?);
    Ok(verdict.condition().context("the filter was not pushed down")?.to_string())
}
