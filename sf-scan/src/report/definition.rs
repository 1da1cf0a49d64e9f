//! A report's definition, as the Reports API describes it.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde::de::IgnoredAny;

/// A saved report.
#[derive(Debug, Clone, Deserialize)]
pub struct Report {
    #[serde(rename = "reportMetadata")]
    pub(super) saved: Saved,
    #[serde(rename = "reportExtendedMetadata", default)]
    pub(super) info: Info,
    #[serde(rename = "reportTypeMetadata")]
    pub(super) type_info: Option<TypeInfo>,
}

/// A filter of a report.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ReportFilter {
    /// The token of its column.
    pub column: String,
    /// Such as `equals` or `greaterThan`.
    pub operator: String,
    /// Its value, in which commas separate alternatives.
    pub value: Option<String>,
    /// `fieldToField` when the value is another column.
    #[serde(rename = "filterType")]
    pub(super) kind: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Saved {
    id: Option<String>,
    name: Option<String>,
    report_type: Option<ReportType>,
    pub report_format: String,
    pub has_detail_rows: Option<bool>,
    pub detail_columns: Vec<String>,
    pub groupings_down: Vec<Grouping>,
    pub groupings_across: Vec<Grouping>,
    pub aggregates: Vec<String>,
    report_filters: Option<Vec<ReportFilter>>,
    pub report_boolean_filter: Option<String>,
    pub cross_filters: Option<Vec<IgnoredAny>>,
    pub standard_date_filter: Option<DateFilter>,
    pub standard_filters: Option<Vec<StandardFilter>>,
    pub scope: Option<String>,
    pub top_rows: Option<IgnoredAny>,
}

#[derive(Debug, Clone, Deserialize)]
struct ReportType {
    #[serde(rename = "type")]
    name: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Grouping {
    pub name: String,
    pub date_granularity: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DateFilter {
    pub start_date: Option<String>,
    pub end_date: Option<String>,
    pub duration_value: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct StandardFilter {
    pub value: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Info {
    pub detail_column_info: HashMap<String, ColumnInfo>,
    pub grouping_column_info: HashMap<String, ColumnInfo>,
    pub aggregate_column_info: HashMap<String, ColumnInfo>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ColumnInfo {
    pub label: Option<String>,
    pub data_type: Option<String>,
    /// `Object.Field`, in newer API versions.
    pub entity_column_name: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct TypeInfo {
    categories: Vec<Category>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct Category {
    columns: BTreeMap<String, ColumnInfo>,
}

impl TypeInfo {
    /// Every column that the report's type offers.
    pub fn columns(&self) -> impl Iterator<Item = (&String, &ColumnInfo)> {
        self.categories.iter().flat_map(|category| &category.columns)
    }
}

impl Report {
    /// Its Id.
    pub fn id(&self) -> &str {
        self.saved.id.as_deref().unwrap_or_default()
    }

    /// Its title.
    pub fn name(&self) -> &str {
        self.saved.name.as_deref().unwrap_or_default()
    }

    /// Its report type, such as `AccountList`.
    pub fn report_type(&self) -> &str {
        self.saved.report_type.as_ref().map_or("", |report_type| &report_type.name)
    }

    /// The tokens of its detail columns, such as `ACCOUNT.NAME`.
    pub fn columns(&self) -> &[String] {
        &self.saved.detail_columns
    }

    /// Its saved filters.
    pub fn filters(&self) -> &[ReportFilter] {
        self.saved.report_filters.as_deref().unwrap_or_default()
    }

    pub(super) fn with_id(mut self, id: &str) -> Self {
        self.saved.id = Some(id.to_owned());
        self
    }
}
