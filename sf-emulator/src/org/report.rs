use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Field, Id, Object, Org};
use crate::Result;

/// A saved report. Its format follows from its groupings: none make it tabular, those down the
/// side a summary, and those across the top a matrix.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Report {
    /// The title.
    pub name: String,
    /// The object whose rows it lists.
    pub object: String,
    /// The report type, such as `AccountList` or `CustomEntity$Thing__c`.
    pub report_type: String,
    /// The detail columns.
    pub columns: Vec<ReportColumn>,
    /// Columns that are not shown, but that filters may name.
    pub other_columns: Vec<ReportColumn>,
    /// The groupings down the side.
    pub down: Vec<ReportColumn>,
    /// The groupings across the top.
    pub across: Vec<ReportColumn>,
    /// Such as `s!AMOUNT`, with `s` for sum, `a` average, `m` least and `x` greatest. `RowCount`
    /// is always added.
    pub aggregates: Vec<String>,
    /// The saved filters.
    pub filters: Vec<ReportFilter>,
    /// How the filters combine, such as `(1 OR 2) AND 3`. By default all must hold.
    pub boolean_filter: Option<String>,
}

/// A column of a [`Report`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReportColumn {
    /// The report's own name for it, such as `ACCOUNT.NAME`.
    pub token: String,
    /// The field that it shows, which may be a parent's.
    pub path: String,
    /// The heading.
    pub label: String,
}

impl ReportColumn {
    /// A column from its token, field path and heading.
    pub fn new(token: &str, path: &str, label: &str) -> Self {
        Self { token: token.to_owned(), path: path.to_owned(), label: label.to_owned() }
    }
}

/// A filter of a [`Report`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReportFilter {
    /// The token of a column.
    pub column: String,
    /// Such as `equals` or `greaterThan`.
    pub operator: String,
    /// The value. Commas separate alternatives.
    pub value: String,
}

impl ReportFilter {
    /// A filter from its column token, operator and value.
    pub fn new(column: &str, operator: &str, value: &str) -> Self {
        Self { column: column.to_owned(), operator: operator.to_owned(), value: value.to_owned() }
    }
}

impl Report {
    pub(crate) fn format(&self) -> &'static str {
        match (self.down.is_empty(), self.across.is_empty()) {
            (true, true) => "Tabular",
            (false, true) => "Summary",
            (_, false) => "Matrix",
        }
    }

    pub(crate) fn developer_name(&self) -> String {
        self.name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
    }
}

impl Org {
    /// Saves a report, lists it in the `Report` object and returns its Id.
    pub fn add_report(&mut self, report: Report) -> Result<String> {
        self.table(&report.object)?;
        if self.find("Report").is_none() {
            self.define(Object::new("Report").prefix("00O").read_only().fields([
                Field::text("DeveloperName"),
                Field::text("FolderName"),
                Field::text("Description"),
                Field::picklist("Format", ["Tabular", "Summary", "Matrix", "MultiBlock"]),
            ]))?;
        }
        let row = json!({
            "Name": report.name,
            "DeveloperName": report.developer_name(),
            "FolderName": "Public Reports",
            "Format": report.format(),
        });
        let id = self.insert("Report", row)?;
        Arc::make_mut(&mut self.reports).extend(Id::parse(&id).map(|id| (id, report)));
        Ok(id)
    }
}
