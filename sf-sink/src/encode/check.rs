//! What a dry run can tell of a value from the describe. A real write leaves this to Salesforce,
//! whose triggers may still mend the row.

use sf_metadata::Field;
use sf_soql::FieldType;
use sf_transport::write::Operation;

use super::{Kind, refusal, trimmed};
use crate::{
    layout::{Column, Layout},
    line::{Cell, cells},
    rows::Rows,
};

pub(super) fn check_values(layout: &Layout, rows: &mut Rows) {
    for row in rows.rows.iter_mut().filter(|row| row.is_unsent()) {
        let mut cells =
            layout.columns.iter().zip(cells(&rows.texts[row.text as usize][row.line.clone()]));
        let fault = cells.find_map(|(column, cell)| {
            let field = column.field.as_deref().filter(|_| !column.is_parent)?;
            fault(layout, column, field, cell)
                .map(|(code, problem)| refusal(code, column, &problem))
        });
        if let Some(refused) = fault {
            row.outcome = refused;
        }
    }
}

/// The code that Salesforce would give, and why.
fn fault(
    layout: &Layout,
    column: &Column,
    field: &Field,
    cell: Cell<'_>,
) -> Option<(&'static str, String)> {
    if cell.clears() || cell.is_empty() {
        let missing = match layout.operation {
            Operation::Insert => Layout::is_required(&layout.object, field),
            _ => cell.clears() && !field.nillable,
        };
        return missing
            .then(|| ("REQUIRED_FIELD_MISSING", "is missing, and the field is required".into()));
    }
    let text = cell.text();
    let text = str::from_utf8(trimmed(text.as_bytes())).unwrap_or_default();
    if column.kind.is_numeric() {
        let digits = if field.digits > 0 { field.digits } else { field.precision - field.scale };
        let too_large =
            digits > 0 && text.parse::<f64>().ok()?.abs() > 10_f64.powi(digits as i32) - 0.5;
        let problem = || format!("has more than {digits} digits before the point");
        return too_large.then(|| ("NUMBER_OUTSIDE_VALID_RANGE", problem()));
    }
    if column.kind != Kind::Text {
        return None;
    }
    if field.length > 0 && text.chars().count() as i64 > field.length {
        return Some(("STRING_TOO_LONG", format!("is longer than {} characters", field.length)));
    }
    let is_choice = |text: &str| {
        let text = text.trim().to_lowercase();
        field
            .picklist_values
            .iter()
            .any(|choice| choice.active && choice.value.to_lowercase() == text)
    };
    let allowed = match field.field_type() {
        _ if !field.restricted_picklist => true,
        FieldType::Multipicklist => text.split(';').all(is_choice),
        _ => is_choice(text),
    };
    let problem = "is not among the picklist's active values";
    (!allowed).then(|| ("INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST", problem.into()))
}
