//! A report's filters, as a SOQL condition.

use crate::{Error, Kind, Org, Report, ReportFilter, Result, query};

const MAX_FILTERS: usize = 20;

fn invalid(message: String) -> Error {
    Error::bad_request("BAD_REQUEST", message)
}

pub(super) fn condition(org: &Org, report: &Report) -> Result<String> {
    if report.filters.len() > MAX_FILTERS {
        return Err(invalid("A report can have at most 20 custom field filters.".into()));
    }
    let parts =
        report.filters.iter().map(|filter| one(org, report, filter)).collect::<Result<Vec<_>>>()?;
    let Some(logic) = &report.boolean_filter else {
        return Ok([parts, vec!["Id != null".to_owned()]].concat().join(" AND "));
    };
    let spaced = logic.replace('(', " ( ").replace(')', " ) ");
    let words = spaced.split_whitespace().map(|word| match word.parse::<usize>() {
        Ok(number) => parts.get(number.wrapping_sub(1)).map(String::as_str),
        Err(_) => ["AND", "OR", "NOT", "(", ")"]
            .into_iter()
            .find(|known| known.eq_ignore_ascii_case(word)),
    });
    let words = words.collect::<Option<Vec<_>>>();
    Ok(words.ok_or_else(|| invalid(format!("The filter logic {logic} is not valid.")))?.join(" "))
}

fn one(org: &Org, report: &Report, filter: &ReportFilter) -> Result<String> {
    let mut known = [&report.columns, &report.other_columns, &report.down, &report.across]
        .into_iter()
        .flatten();
    let column = known.find(|column| column.token == filter.column);
    let path =
        &column.ok_or_else(|| invalid(format!("The column {} is not valid.", filter.column)))?.path;
    let kind = query::column(org, &report.object, path)?.kind();
    let quoted = |value: &str| value.replace('\\', "\\\\").replace('\'', "\\'");
    let alternative = |value: &str| {
        let pattern = quoted(value).replace('%', "\\%").replace('_', "\\_");
        let literal = match kind {
            _ if value.is_empty() => "null".to_owned(),
            Kind::DateTime if value.len() == "2024-03-09".len() => format!("{value}T00:00:00Z"),
            _ if kind.is_text() || kind.is_id() || kind == Kind::MultiPicklist => {
                format!("'{}'", quoted(value))
            }
            _ => value.to_owned(),
        };
        Ok(match filter.operator.as_str() {
            "equals" | "notEqual" => format!("{path} = {literal}"),
            "lessThan" => format!("{path} < {literal}"),
            "greaterThan" => format!("{path} > {literal}"),
            "lessOrEqual" => format!("{path} <= {literal}"),
            "greaterOrEqual" => format!("{path} >= {literal}"),
            "contains" | "notContain" => format!("{path} LIKE '%{pattern}%'"),
            "startsWith" => format!("{path} LIKE '{pattern}%'"),
            "includes" | "excludes" => format!("{path} INCLUDES ({literal})"),
            other => return Err(invalid(format!("The operator {other} is not valid."))),
        })
    };
    let any = filter
        .value
        .split(',')
        .map(|value| alternative(value.trim()))
        .collect::<Result<Vec<_>>>()?
        .join(" OR ");
    let negated = matches!(filter.operator.as_str(), "notEqual" | "notContain" | "excludes");
    Ok(if negated { format!("(NOT ({any}))") } else { format!("({any})") })
}
