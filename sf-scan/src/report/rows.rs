//! Flattens a report's fact map into rows.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Fields, Schema};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::columns::{Column, Layout, Take};
use super::definition::Saved;
use super::{MAX_REPORT_ROWS, Report, ReportRows};
use crate::decode::JsonDecoder;
use crate::{Error, Result, local};

/// The reply to running a report.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Run {
    all_data: Option<bool>,
    has_exceeded_tabular_row_limit: Option<bool>,
    has_detail_rows: Option<bool>,
    /// Keyed `<down>!<across>`, where each side is `T` for the total or a path such as `0_2`.
    fact_map: HashMap<String, Fact>,
    groupings_down: Option<Group>,
    groupings_across: Option<Group>,
    report_metadata: Saved,
}

#[derive(Deserialize)]
struct Fact {
    #[serde(default)]
    aggregates: Vec<Cell>,
    rows: Option<Vec<Row>>,
}

#[derive(Deserialize)]
struct Row {
    #[serde(rename = "dataCells")]
    cells: Vec<Cell>,
}

/// The value stays JSON text, so that amounts keep their digits.
#[derive(Deserialize)]
struct Cell {
    label: Option<String>,
    value: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Group {
    key: Option<String>,
    label: Option<String>,
    value: Option<Box<RawValue>>,
    #[serde(default)]
    groupings: Vec<Group>,
}

/// A label and a value.
type Content<'a> = (Option<&'a str>, Option<&'a RawValue>);

/// The innermost groups of one side by key, each with its place in the report and the groups around
/// it.
type Side<'a> = HashMap<&'a str, (usize, Vec<Content<'a>>)>;

impl Cell {
    fn content(&self) -> Content<'_> {
        (self.label.as_deref(), self.value.as_deref())
    }
}

impl Run {
    pub fn rows(&self, report: &Report, layout: &Layout) -> Result<ReportRows> {
        let (ran, saved) = (&self.report_metadata, &report.saved);
        let is_same = (&ran.detail_columns, &ran.groupings_down, &ran.groupings_across)
            == (&saved.detail_columns, &saved.groupings_down, &saved.groupings_across)
            && if layout.detailed {
                self.has_detail_rows != Some(false)
            } else {
                ran.aggregates == saved.aggregates
            };
        if !is_same {
            return Err(Error::SchemaChanged { object: format!("report {}", report.id()) });
        }
        let rows = self.flatten(layout.detailed);
        let rows = rows
            .filter(|rows| rows.iter().all(|row| row.len() == layout.columns.len()))
            .ok_or_else(|| {
                sf_transport::Error::malformed(
                    format!("report {}", report.id()),
                    "has rows that fit neither its groups nor its columns",
                )
            })?;
        let truncated = self.has_exceeded_tabular_row_limit == Some(true)
            || self.all_data.map_or(rows.len() >= MAX_REPORT_ROWS, |all| !all);
        Ok(ReportRows {
            batch: to_batch(report, layout, &rows)?,
            truncated,
            all_data: self.all_data,
        })
    }

    /// `None` if some rows belong to no group.
    fn flatten(&self, detailed: bool) -> Option<Vec<Vec<Content<'_>>>> {
        let saved = &self.report_metadata;
        let down = side(self.groupings_down.as_ref(), saved.groupings_down.len());
        let across = side(self.groupings_across.as_ref(), saved.groupings_across.len());
        let row_count = saved.aggregates.iter().position(|name| name == "RowCount");
        let mut placed = BTreeMap::new();
        for (key, fact) in &self.fact_map {
            let details = fact.rows.as_deref().unwrap_or_default();
            let (down_key, across_key) = key.split_once('!')?;
            let (Some(down), Some(across)) = (down.get(down_key), across.get(across_key)) else {
                // A total, which has no rows of its own.
                if details.is_empty() { continue } else { return None }
            };
            let count = row_count.and_then(|index| fact.aggregates.get(index)?.value.as_deref());
            let cells: Vec<&Vec<Cell>> = match count {
                _ if detailed => details.iter().map(|row| &row.cells).collect(),
                Some(count) if count.get() == "0" => Vec::new(),
                _ => vec![&fact.aggregates],
            };
            let groups = || down.1.iter().chain(&across.1).copied();
            let rows = cells
                .into_iter()
                .map(|cells| groups().chain(cells.iter().map(Cell::content)).collect());
            placed.insert((down.0, across.0), rows.collect::<Vec<_>>());
        }
        Some(placed.into_values().flatten().collect())
    }
}

fn side(root: Option<&Group>, depth: usize) -> Side<'_> {
    let mut level = vec![(root, "T", Vec::new())];
    for _ in 0..depth {
        let mut inner = Vec::new();
        for (outer, _, around) in &level {
            for group in outer.iter().flat_map(|outer| &outer.groupings) {
                let content = (group.label.as_deref(), group.value.as_deref());
                let contents = around.iter().copied().chain([content]).collect();
                inner.push((Some(group), group.key.as_deref().unwrap_or_default(), contents));
            }
        }
        level = inner;
    }
    level
        .into_iter()
        .enumerate()
        .map(|(place, (_, key, contents))| (key, (place, contents)))
        .collect()
}

/// Writes the rows as a query page, so that values are parsed exactly as in a scan.
fn to_batch(report: &Report, layout: &Layout, rows: &[Vec<Content>]) -> Result<RecordBatch> {
    let plain = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let keyed = |(index, column): (usize, &Column)| {
        column.field.clone().with_name(format!("{}_{index}", plain(column.field.name())))
    };
    let fields: Fields = layout.columns.iter().enumerate().map(keyed).collect();
    let record = |row: &Vec<Content>| {
        let cells = fields.iter().zip(&layout.columns).zip(row);
        let members: Vec<_> = cells
            .map(|((key, column), cell)| format!("\"{}\":{}", key.name(), json(column, *cell)))
            .collect();
        format!("{{{}}}", members.join(","))
    };
    let records: Vec<String> = rows.iter().map(record).collect();
    let page =
        format!(r#"{{"totalSize":{},"done":true,"records":[{}]}}"#, rows.len(), records.join(","));
    let decoder =
        JsonDecoder::new(&format!("report {}", report.id()), Arc::new(Schema::new(fields)))?;
    let batch = decoder.decode(page.as_bytes())?.batch;
    Ok(local::batch(&layout.schema(), batch.columns().to_vec(), rows.len())?)
}

fn json<'a>(column: &Column, (label, value): Content<'a>) -> Cow<'a, str> {
    #[derive(Deserialize)]
    struct Money<'a> {
        #[serde(borrow)]
        amount: &'a RawValue,
    }
    match (column.take, value.map(RawValue::get)) {
        (Take::Display, _) | (Take::Label, Some(_)) => {
            serde_json::Value::from(label).to_string().into()
        }
        (_, None | Some("\"\"")) => "null".into(),
        (Take::Value, Some(text)) => match column.field.data_type() {
            // A datetime column can hold a bare date.
            DataType::Timestamp(..) if !text.contains(':') => {
                format!("{}T00:00:00Z\"", text.trim_end_matches('"')).into()
            }
            _ if text.starts_with('{') => {
                serde_json::from_str(text).map_or(text, |money: Money| money.amount.get()).into()
            }
            _ => text.into(),
        },
    }
}

#[cfg(test)]
mod tests {
    use arrow_cast::display::array_value_to_string;

    use super::*;
    use crate::report::ReportOptions;

    fn table(json: &str, typed: bool) -> (Vec<String>, Vec<Vec<String>>) {
        let report: Report = serde_json::from_str(json).unwrap();
        let layout =
            Layout::of(&report, &ReportOptions { typed, ..ReportOptions::default() }).unwrap();
        let batch =
            serde_json::from_str::<Run>(json).unwrap().rows(&report, &layout).unwrap().batch;
        // Showing a named time zone needs a zone database.
        let zoneless = DataType::Timestamp(arrow_schema::TimeUnit::Microsecond, None);
        let shown = |column: &arrow_array::ArrayRef, index| match column.data_type() {
            DataType::Timestamp(..) => {
                array_value_to_string(&arrow_cast::cast(column, &zoneless).unwrap(), index)
            }
            _ => array_value_to_string(column, index),
        };
        let row =
            |index| batch.columns().iter().map(|column| shown(column, index).unwrap()).collect();
        (
            batch.schema().fields().iter().map(|field| field.name().clone()).collect(),
            (0..batch.num_rows()).map(row).collect(),
        )
    }

    fn recorded(name: &str) -> String {
        let folder = std::env::var("SF_RECORDED_DIR").unwrap();
        std::fs::read_to_string(format!("{folder}/report/{name}.json")).unwrap()
    }

    #[test]
    fn a_report_that_hides_its_details_gives_the_totals_of_its_groups() {
        let json = r#"{"allData": true, "hasDetailRows": false,
            "reportMetadata": {"reportFormat": "SUMMARY", "hasDetailRows": false,
                "detailColumns": ["N"], "groupingsDown": [{"name": "G"}],
                "aggregates": ["a!N", "RowCount"]},
            "reportExtendedMetadata": {
                "groupingColumnInfo": {"G": {"label": "Size", "dataType": "picklist"}},
                "aggregateColumnInfo": {"a!N": {"label": "size", "dataType": "int"},
                    "RowCount": {"label": "Rows", "dataType": "int"}}},
            "groupingsDown": {"groupings": [{"key": "0", "label": "-", "value": null},
                {"key": "1", "label": "Big", "value": "L"}]},
            "factMap": {"T!T": {"aggregates": [{"value": 2}, {"value": 3}]},
                "1!T": {"aggregates": [{"value": 2.5}, {"value": 2}]},
                "0!T": {"aggregates": [{"value": 1}, {"value": 1}]}}}"#;
        let (names, rows) = table(json, true);
        assert_eq!(names, ["Size", "size_2", "Rows"]);
        assert_eq!(rows, [["", "1.0", "1"], ["L", "2.5", "2"]]);
    }

    #[test]
    #[ignore = "needs SF_RECORDED_DIR"]
    fn a_recorded_tabular_report_has_names_rather_than_ids() {
        let (names, shown) = table(&recorded("tabular"), false);
        assert_eq!((names.len(), shown.len()), (15, 20));
        assert_eq!(names[..3], ["Salutation", "First Name", "Last Name"]);
        assert_eq!([&shown[0][1], &shown[0][5]], ["Edna", "-"]);
        let typed = table(&recorded("tabular"), true).1;
        assert_eq!([&typed[0][1], &typed[0][5]], ["Edna", ""]);
    }

    #[test]
    #[ignore = "needs SF_RECORDED_DIR"]
    fn a_recorded_summary_report_has_its_group_on_every_row() {
        let (names, rows) = table(&recorded("summary"), true);
        assert_eq!((names[0].as_str(), rows.len()), ("Type", 13));
        assert!(rows[..8].iter().all(|row| row[0] == "Customer - Direct"));
        assert_eq!(
            [&rows[8][0], &rows[8][2], &rows[8][7]],
            ["Customer - Channel", "Dickenson plc", "50000000.000000"]
        );
        assert!(rows[8][6].starts_with("2016-01-16T00:00:00"));
    }

    #[test]
    #[ignore = "needs SF_RECORDED_DIR"]
    fn the_rows_of_a_recorded_matrix_report_add_up_to_its_total() {
        let (names, rows) = table(&recorded("matrix"), true);
        assert_eq!(
            names[..5],
            ["Type", "Account Name", "Close Date", "Opportunity Name", "Amount"]
        );
        assert_eq!(rows.iter().map(|row| row[4].parse::<f64>().unwrap()).sum::<f64>(), 3_645_000.0);
        let row = rows.iter().find(|row| row[3] == "United Oil Emergency Generators").unwrap();
        assert_eq!(
            row[..3],
            ["Existing Customer - Upgrade", "United Oil & Gas Corp.", "2013-12-01"]
        );
    }
}
