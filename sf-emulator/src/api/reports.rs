//! The reports API: the list, describes and synchronous runs.

use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use super::{report_facts, report_filters};
use crate::{
    Error, Kind, Org, Report, ReportColumn, ReportFilter, Result,
    http::{Reply, Request},
    org::Id,
    query,
};

const RECENTLY_VIEWED: usize = 200;

pub(super) fn handle(org: &Org, request: &Request) -> Result<Reply> {
    let url = |id: &Id| format!("{}/analytics/reports/{id}", request.base());
    let links = |id| {
        json!({
            "describeUrl": format!("{}/describe", url(id)),
            "instancesUrl": format!("{}/instances", url(id)),
        })
    };
    if request.segment(2).is_empty() {
        let entries = org.reports.iter().take(RECENTLY_VIEWED).map(|(id, report)| {
            merged(links(id), json!({ "id": id.as_str(), "name": report.name, "url": url(id) }))
        });
        return Ok(Reply::json(200, &entries.collect()));
    }
    let wanted = Id::parse(request.segment(2));
    let (id, saved) =
        org.reports.iter().find(|(id, _)| Some(*id) == wanted).ok_or_else(Error::not_found)?;
    match request.segment(3) {
        "describe" => {
            let columns =
                [&saved.columns[..], &saved.other_columns, &saved.down, &saved.across].concat();
            let category = json!({
                "label": org.object(&saved.object)?.label,
                "columns": column_info(org, saved, &columns)?,
            });
            let types = json!({ "reportTypeMetadata": { "categories": [category] } });
            Ok(Reply::json(200, &merged(metadata(org, id, saved)?, types)))
        }
        "" => {
            let report = with_posted_filters(org, saved, request)?;
            let details = request.parameter("includeDetails").is_some_and(|flag| flag == "true");
            let (facts, rows) = report_facts::run(
                org,
                &report,
                &report_filters::condition(org, &report)?,
                details,
            )?;
            let attributes = merged(
                links(id),
                json!({ "type": "Report", "reportId": id.as_str(), "reportName": report.name }),
            );
            let body = merged(
                merged(metadata(org, id, &report)?, facts),
                json!({ "attributes": attributes }),
            );
            Ok(Reply { rows, ..Reply::json(200, &body) })
        }
        _ => Err(Error::not_found()),
    }
}

fn merged(mut base: Json, more: Json) -> Json {
    if let (Some(base), Json::Object(more)) = (base.as_object_mut(), more) {
        base.extend(more);
    }
    base
}

fn with_posted_filters(org: &Org, saved: &Report, request: &Request) -> Result<Report> {
    let mut report = saved.clone();
    if request.body.is_empty() {
        return Ok(report);
    }
    let posted = &request.json()?["reportMetadata"];
    if let Some(filters) = Option::<Vec<ReportFilter>>::deserialize(&posted["reportFilters"])? {
        let kept = if org.switches.report_filters_replace { Vec::new() } else { report.filters };
        report.filters = [filters, kept].concat();
    }
    if let Some(logic) = posted.get("reportBooleanFilter") {
        report.boolean_filter = logic.as_str().map(str::to_owned);
    }
    Ok(report)
}

fn metadata(org: &Org, id: &Id, report: &Report) -> Result<Json> {
    let grouping = |column: &ReportColumn| {
        json!({
            "name": column.token,
            "sortOrder": "Asc",
            "dateGranularity": "None",
        })
    };
    let mut aggregates = Map::new();
    for name in &report.aggregates {
        let (verb, column) = report.aggregate(name)?;
        let info = json!({
            "label": format!("{verb} {}", column.label),
            "dataType": data_type(org, report, column)?,
        });
        aggregates.insert(name.clone(), info);
    }
    aggregates.insert("RowCount".into(), json!({ "label": "Record Count", "dataType": "int" }));
    for info in aggregates.values_mut() {
        *info = merged(
            info.take(),
            json!({ "downGroupingContext": null, "acrossGroupingContext": null }),
        );
    }
    let mut groupings = column_info(org, report, &[&report.down[..], &report.across].concat())?;
    for (level, column) in report.down.iter().enumerate().chain(report.across.iter().enumerate()) {
        groupings[&column.token]["groupingLevel"] = level.into();
    }
    Ok(json!({
        "reportMetadata": {
            "id": id.as_str(),
            "name": report.name,
            "developerName": report.developer_name(),
            "currency": null,
            "reportFormat": report.format().to_uppercase(),
            "reportType": {
                "type": report.report_type,
                "label": format!("{}s", org.object(&report.object)?.label),
            },
            "detailColumns": report.columns.iter().map(|column| &column.token).collect::<Vec<_>>(),
            "aggregates":
                Vec::from_iter(report.aggregates.iter().map(String::as_str).chain(["RowCount"])),
            "groupingsDown": report.down.iter().map(grouping).collect::<Json>(),
            "groupingsAcross": report.across.iter().map(grouping).collect::<Json>(),
            "reportFilters": report.filters,
            "reportBooleanFilter": report.boolean_filter,
        },
        "reportExtendedMetadata": {
            "detailColumnInfo": column_info(org, report, &report.columns)?,
            "aggregateColumnInfo": aggregates,
            "groupingColumnInfo": groupings,
        },
    }))
}

fn column_info(org: &Org, report: &Report, columns: &[ReportColumn]) -> Result<Json> {
    let entry = |column: &ReportColumn| {
        Ok((
            column.token.clone(),
            json!({ "label": column.label, "dataType": data_type(org, report, column)? }),
        ))
    };
    columns.iter().map(entry).collect::<Result<Map<_, _>>>().map(Json::Object)
}

fn data_type(org: &Org, report: &Report, column: &ReportColumn) -> Result<Json> {
    Ok(match query::column(org, &report.object, &column.path)?.kind() {
        Kind::Long => json!(Kind::Double),
        kind => json!(kind),
    })
}

impl Report {
    /// The words and the column of an aggregate such as `s!AMOUNT`.
    pub(super) fn aggregate(&self, name: &str) -> Result<(&'static str, &ReportColumn)> {
        let verbs = [("s!", "Sum of"), ("a!", "Average"), ("m!", "Smallest"), ("x!", "Largest")];
        let found = verbs.into_iter().find_map(|(prefix, verb)| {
            let token = name.strip_prefix(prefix)?;
            Some((
                verb,
                self.columns
                    .iter()
                    .chain(&self.other_columns)
                    .find(|column| column.token == token)?,
            ))
        });
        found.ok_or_else(|| {
            Error::bad_request("BAD_REQUEST", format!("The aggregate {name} is not valid."))
        })
    }
}
