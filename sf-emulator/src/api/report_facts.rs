//! The groupings, rows and totals of a report run.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json, json};

use crate::{
    Kind, Org, Report, ReportColumn, Result,
    org::{Row, Value},
    query::{self, Column},
};

const MAX_ROWS: usize = 2000;

/// The members of a run's result that hold data, and the number of detail rows among them.
pub(super) fn run(
    org: &Org,
    report: &Report,
    condition: &str,
    details: bool,
) -> Result<(Json, u64)> {
    let bind = |column: &ReportColumn| query::column(org, &report.object, &column.path);
    let bind_all = |columns: &[ReportColumn]| columns.iter().map(bind).collect::<Result<Vec<_>>>();
    let (shown, down, across) =
        (bind_all(&report.columns)?, bind_all(&report.down)?, bind_all(&report.across)?);
    let totals =
        report.aggregates.iter().map(|name| Ok((name.as_str(), bind(report.aggregate(name)?.1)?)));
    let totals = totals.collect::<Result<Vec<_>>>()?;
    let order: String =
        down.iter().chain(&across).map(|column| format!("{}, ", column.path)).collect();
    let found = query::rows(
        org,
        &format!("SELECT Id FROM {} WHERE {condition} ORDER BY {order}Id", report.object),
    )?;

    let (mut down_tree, mut across_tree) = (Vec::new(), Vec::new());
    let mut facts = BTreeMap::<String, Fact<'_>>::from([("T!T".to_owned(), Fact::default())]);
    let mut listed = 0;
    for row in found.current(org, 0..u64::MAX) {
        let (downs, acrosses) =
            (keys(org, row, &down, &mut down_tree), keys(org, row, &across, &mut across_tree));
        let mut deepest = String::new();
        for key in downs
            .iter()
            .flat_map(|down| acrosses.iter().map(move |across| format!("{down}!{across}")))
        {
            facts.entry(key.clone()).or_default().covered.push(row);
            deepest = key;
        }
        if details && listed < MAX_ROWS {
            let cells: Json = shown.iter().map(|column| cell(org, row, column)).collect();
            facts.entry(deepest).or_default().rows.push(json!({ "dataCells": cells }));
            listed += 1;
        }
    }
    let fact_map = facts.into_iter().map(|(key, fact)| {
        let count = json!({ "label": fact.covered.len().to_string(), "value": fact.covered.len() });
        let aggregates = totals
            .iter()
            .map(|(name, column)| total(org, name, column, &fact.covered))
            .chain([count]);
        let mut entry = json!({ "aggregates": aggregates.collect::<Json>() });
        if details {
            entry["rows"] = fact.rows.into();
        }
        (key, entry)
    });
    let result = json!({
        "allData": found.selection.len() <= MAX_ROWS as u64,
        "hasDetailRows": details,
        "factMap": fact_map.collect::<Map<_, _>>(),
        "groupingsDown": { "groupings": down_tree },
        "groupingsAcross": { "groupings": across_tree },
    });
    Ok((result, listed as u64))
}

#[derive(Default)]
struct Fact<'a> {
    covered: Vec<Row<'a>>,
    rows: Vec<Json>,
}

/// The keys of a row on one axis, from `T` to the deepest. Adds its groups to the tree.
fn keys(org: &Org, row: Row<'_>, levels: &[Column], mut tree: &mut Vec<Json>) -> Vec<String> {
    let (mut keys, mut key) = (vec!["T".to_owned()], String::new());
    for column in levels {
        let mut group = cell(org, row, column);
        let position =
            tree.iter().position(|known| known["value"] == group["value"]).unwrap_or(tree.len());
        key = if key.is_empty() { position.to_string() } else { format!("{key}_{position}") };
        keys.push(key.clone());
        if position == tree.len() {
            (group["key"], group["groupings"]) = (key.as_str().into(), json!([]));
            tree.push(group);
        }
        let Some(deeper) = tree[position]["groupings"].as_array_mut() else { break };
        tree = deeper;
    }
    keys
}

fn cell(org: &Org, row: Row<'_>, column: &Column) -> Json {
    let value = column.value(org, row);
    let raw = match column.holder(org, row) {
        _ if value.is_null() => Json::Null,
        // A name links to its record, so its value is the Id.
        Some(holder) if column.field.name == "Name" => holder.id().as_str().into(),
        _ if column.kind() == Kind::Currency => {
            json!({ "amount": value.to_json(), "currency": null })
        }
        _ => match &*value {
            Value::DateTime(instant) => instant.format("%Y-%m-%dT%H:%M:%SZ").to_string().into(),
            other => other.to_json(),
        },
    };
    json!({ "label": label(&value, column.kind()), "value": raw })
}

fn total(org: &Org, name: &str, column: &Column, rows: &[Row<'_>]) -> Json {
    let numbers: Vec<f64> =
        rows.iter().filter_map(|row| column.value(org, *row).as_f64()).collect();
    let sum = numbers.iter().fold(0.0, |sum, number| sum + number);
    let total = match name.as_bytes().first() {
        Some(b's') => Some(sum),
        Some(b'a') => (!numbers.is_empty()).then(|| sum / numbers.len() as f64),
        Some(b'm') => numbers.into_iter().reduce(f64::min),
        _ => numbers.into_iter().reduce(f64::max),
    };
    json!({
        "label": label(&total.map_or(Value::Null, Value::Number), column.kind()),
        "value": total,
    })
}

/// A value as a user in the United States sees it.
fn label(value: &Value, kind: Kind) -> String {
    match (value, kind) {
        (Value::Null, _) => "-".to_owned(),
        (Value::Date(date), _) => date.format("%-m/%-d/%Y").to_string(),
        (Value::DateTime(instant), _) => instant.format("%-m/%-d/%Y, %-I:%M %p").to_string(),
        (Value::Number(amount), Kind::Currency) => {
            format!("${}", with_commas(&format!("{amount:.2}")))
        }
        (Value::Number(percent), Kind::Percent) => format!("{percent}%"),
        (Value::Number(number), _) => with_commas(&format!("{number:.2}")),
        (Value::Int(number), _) => with_commas(&number.to_string()),
        _ => value.to_text().replace('\n', "<br>"),
    }
}

fn with_commas(number: &str) -> String {
    let mut text = number.to_owned();
    let (first, point) =
        (usize::from(number.starts_with('-')), number.find('.').unwrap_or(number.len()));
    (first + 1..point)
        .rev()
        .filter(|place| (point - place) % 3 == 0)
        .for_each(|place| text.insert(place, ','));
    text
}
