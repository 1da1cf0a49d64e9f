//! A report's columns: their names, their types, and which part of a cell each takes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields, Schema, SchemaRef};

use super::definition::{ColumnInfo, Grouping};
use super::{Report, ReportOptions};
use crate::{Error, Result};

/// Groups by these have a date as their value. Others, such as "month in year", have not.
const DATED_GRANULARITIES: [&str; 6] = ["none", "day", "week", "month", "quarter", "year"];

pub(super) struct Layout {
    pub columns: Vec<Column>,
    /// Whether rows are detail rows, rather than the totals of groups.
    pub detailed: bool,
}

pub(super) struct Column {
    pub field: Field,
    pub take: Take,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Take {
    /// The display text, in which null is `-`.
    Display,
    /// The label unless the cell is null. The value of a name is its record's Id.
    Label,
    Value,
}

impl Layout {
    pub fn of(report: &Report, options: &ReportOptions) -> Result<Self> {
        let (saved, info) = (&report.saved, &report.info);
        if !["TABULAR", "SUMMARY", "MATRIX"]
            .contains(&saved.report_format.to_ascii_uppercase().as_str())
        {
            return Err(Error::Invalid(format!(
                "report {} is a joined report, which has no single table of rows; save each block \
                 as a report of its own",
                report.id()
            )));
        }
        let groupings: Vec<&Grouping> =
            saved.groupings_down.iter().chain(&saved.groupings_across).collect();
        let detailed = !saved.detail_columns.is_empty()
            && (groupings.is_empty() || saved.has_detail_rows != Some(false));
        let mut builder = Builder { options, names: HashSet::new(), columns: Vec::new() };
        for grouping in groupings {
            let granularity =
                grouping.date_granularity.as_deref().unwrap_or("none").to_ascii_lowercase();
            let instead =
                (!DATED_GRANULARITIES.contains(&granularity.as_str())).then_some("string");
            builder.add(&grouping.name, &info.grouping_column_info, instead);
        }
        if detailed {
            saved
                .detail_columns
                .iter()
                .for_each(|token| builder.add(token, &info.detail_column_info, None));
        } else {
            for token in &saved.aggregates {
                let is_whole = info
                    .aggregate_column_info
                    .get(token)
                    .is_some_and(|it| it.data_type.as_deref() == Some("int"));
                builder.add(
                    token,
                    &info.aggregate_column_info,
                    (is_whole && token.starts_with("a!")).then_some("double"),
                );
            }
        }
        Ok(Self { columns: builder.columns, detailed })
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(
            self.columns.iter().map(|column| column.field.clone()).collect::<Fields>(),
        ))
    }
}

struct Builder<'a> {
    options: &'a ReportOptions,
    /// In lower case, since SQL engines ignore it.
    names: HashSet<String>,
    columns: Vec<Column>,
}

impl Builder<'_> {
    /// `instead` replaces the declared type.
    fn add(&mut self, token: &str, infos: &HashMap<String, ColumnInfo>, instead: Option<&str>) {
        let info = infos.get(token);
        let label = info
            .and_then(|info| info.label.as_deref())
            .filter(|label| !label.is_empty())
            .unwrap_or(token);
        let candidates =
            (1..).map(|n| if n == 1 { label.to_owned() } else { format!("{label}_{n}") });
        let name = candidates
            .into_iter()
            .find(|name| self.names.insert(name.to_lowercase()))
            .unwrap_or_default();
        let declared =
            instead.or(info.and_then(|info| info.data_type.as_deref())).unwrap_or("string");
        let (data_type, take) = match declared {
            _ if !self.options.typed => (DataType::Utf8, Take::Display),
            "string" | "text" | "html" | "base64" => (DataType::Utf8, Take::Label),
            _ => {
                // A report declares no scale.
                let mut field = sf_metadata::Field::default();
                (field.type_name, field.scale) = (declared.replace("number", "double"), 6);
                (field.arrow_type(&self.options.schema), Take::Value)
            }
        };
        self.columns.push(Column { field: Field::new(name, data_type, true), take });
    }
}
