//! The SOQL that gives a report's rows, where there certainly is one.

use std::collections::BTreeSet;

use sf_metadata::{Describe, Field, Metadata};
use sf_soql::ast::{Condition, Expr, Item, Literal, Query};
use sf_soql::{FieldType, Id, Op, Path, Pattern};

use super::tokens::{self, Token};
use super::{Report, ReportFilter};
use crate::Result;

/// A report as SOQL, or why it is not.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Translation {
    /// The query, if everything translated. It has no limit of 2,000 rows.
    pub soql: Option<String>,
    /// The object that the report lists, and how we know.
    pub base: Option<(String, BaseSource)>,
    /// The first thing that stands in the way.
    pub blocked_by: Option<Blocker>,
    /// Everything that stands in the way, and how the query may differ from the report.
    pub caveats: Vec<String>,
    /// Column tokens that match no field.
    pub unresolved_columns: Vec<String>,
    /// Filter tokens that match no field.
    pub unresolved_filters: Vec<String>,
}

/// How a report's object was found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BaseSource {
    /// The report type is `CustomEntity$<object>`.
    CustomEntitySuffix,
    /// The report type is one that we know.
    BuiltinReportTypeMap,
    /// Every column of the report type belongs to the object.
    ReportTypeMetadata,
    /// The column tokens begin with its name, which proves too little to translate.
    ColumnPrefixHint,
}

impl BaseSource {
    /// Its name in SQL results.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::CustomEntitySuffix => "custom_entity_suffix",
            Self::BuiltinReportTypeMap => "builtin_report_type_map",
            Self::ReportTypeMetadata => "report_type_metadata",
            Self::ColumnPrefixHint => "column_prefix_hint",
        }
    }
}

/// What keeps a report from being translated, in order of precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Blocker {
    /// It is not tabular, or has a row limit.
    ReportShape,
    /// It has a cross filter.
    CrossFilter,
    /// Its object is not certain.
    BaseObject,
    /// A column matches no field.
    ProjectedField,
    /// A column or filter goes through a relationship that we cannot follow.
    Relationship,
    /// A filter matches no field, or is one of the report's standard filters.
    FilterField,
    /// SOQL cannot filter on a field.
    Filterability,
    /// A filter's operator is not covered.
    Operator,
    /// A filter's value is not covered.
    Literal,
    /// The filters are combined by more than AND.
    BooleanFilter,
}

impl Blocker {
    /// Its name in SQL results.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ReportShape => "report_shape",
            Self::CrossFilter => "cross_filter",
            Self::BaseObject => "base_object",
            Self::ProjectedField => "projected_field",
            Self::Relationship => "relationship",
            Self::FilterField => "filter_field",
            Self::Filterability => "filterability",
            Self::Operator => "operator",
            Self::Literal => "literal",
            Self::BooleanFilter => "boolean_filter",
        }
    }

    fn explain_for(self, token: &str) -> String {
        let problem = match self {
            Self::Relationship => "is not one step through a relationship with one target",
            Self::Filterability => "cannot be filtered in SOQL",
            Self::Operator => "is filtered with an operator that is not translated",
            Self::Literal => "is compared with a value that is not plain text or a number",
            _ => "matches no field",
        };
        format!("{token} {problem}")
    }
}

impl Report {
    /// Translates a tabular report on one object and its direct parents, whose filters are ANDed
    /// comparisons of text or numbers. Anything else gives no SOQL rather than SOQL that is nearly
    /// right.
    pub async fn translate(&self, metadata: &Metadata) -> Result<Translation> {
        let mut translation = Translation::default();
        translation.check_shape(self);
        let base = tokens::base_object(self, metadata).await?;
        translation.base = base.as_ref().map(|(object, source)| (object.name.clone(), *source));
        match base {
            Some((object, source)) if source != BaseSource::ColumnPrefixHint => {
                translation.write(self, metadata, &object).await?
            }
            _ => translation
                .block(Blocker::BaseObject, "the report type does not say which object it lists"),
        }
        Ok(translation)
    }
}

impl Translation {
    fn block(&mut self, blocker: Blocker, caveat: impl Into<String>) {
        self.blocked_by = Some(self.blocked_by.map_or(blocker, |earlier| earlier.min(blocker)));
        self.caveats.push(caveat.into());
    }

    fn check_shape(&mut self, report: &Report) {
        let saved = &report.saved;
        let is_tabular =
            saved.report_format.eq_ignore_ascii_case("TABULAR") && !saved.detail_columns.is_empty();
        let dates = saved.standard_date_filter.as_ref().is_some_and(|filter| {
            filter.start_date.is_some()
                || filter.end_date.is_some()
                || filter.duration_value.as_ref().is_some_and(|it| it != "CUSTOM")
        });
        let is_everything = |value: &String| {
            ["all", "everything", "organization", ">0", ""].contains(&value.as_str())
        };
        let standard =
            saved.standard_filters.iter().flatten().filter_map(|filter| filter.value.as_ref());
        let is_narrowed = !standard.chain(&saved.scope).all(is_everything);
        let logic = saved.report_boolean_filter.as_deref().filter(|logic| !logic.trim().is_empty());
        let checks = [
            (!is_tabular, Blocker::ReportShape, "only tabular reports are translated"),
            (saved.top_rows.is_some(), Blocker::ReportShape, "the report has a row limit"),
            (
                saved.cross_filters.iter().flatten().count() > 0,
                Blocker::CrossFilter,
                "the report has cross filters",
            ),
            (
                dates,
                Blocker::FilterField,
                "the report's standard date filter is not translated; set it to all time",
            ),
            (
                is_narrowed,
                Blocker::FilterField,
                "the report shows only some records, such as the user's own; set it to show all",
            ),
            (
                logic.is_some_and(|logic| !ands_all(logic, report.filters().len())),
                Blocker::BooleanFilter,
                "the filter logic is more than AND",
            ),
        ];
        for (_, blocker, caveat) in checks.into_iter().filter(|(applies, ..)| *applies) {
            self.block(blocker, caveat);
        }
    }

    async fn write(
        &mut self,
        report: &Report,
        metadata: &Metadata,
        object: &Describe,
    ) -> Result<()> {
        let mut select: Vec<Item> = Vec::new();
        for token in report.columns() {
            match self.resolve(metadata, object, token, Blocker::ProjectedField).await? {
                Some((path, _)) if select.contains(&path.clone().into()) => {}
                Some((path, _)) => select.push(path.into()),
                None => self.unresolved_columns.push(token.clone()),
            }
        }
        let mut conditions = Vec::new();
        for filter in report.filters() {
            let found =
                self.resolve(metadata, object, &filter.column, Blocker::FilterField).await?;
            match found.map(|(path, field)| condition(&path, &field, filter)) {
                Some(Ok(condition)) => conditions.push(condition),
                Some(Err(blocker)) => self.block(blocker, blocker.explain_for(&filter.column)),
                None => self.unresolved_filters.push(filter.column.clone()),
            }
        }
        if self.blocked_by.is_none() {
            self.soql =
                Some(Query::new(select, Path::parse(&object.name)?).and(conditions).to_string());
            self.caveats.push(
                "the query gives Ids and API values where the report shows names and labels".into(),
            );
            if report.report_type() == "ContactList" {
                self.caveats.push("the report leaves out contacts that have no account".into());
            }
        }
        Ok(())
    }

    async fn resolve(
        &mut self,
        metadata: &Metadata,
        object: &Describe,
        token: &str,
        if_unknown: Blocker,
    ) -> Result<Option<(Path, std::sync::Arc<Field>)>> {
        let blocker = match tokens::resolve(metadata, object, token).await? {
            Token::Field(path, field) => return Ok(Some((path, field))),
            Token::Unknown => if_unknown,
            Token::BadRelationship => Blocker::Relationship,
        };
        self.block(blocker, blocker.explain_for(token));
        Ok(None)
    }
}

/// Whether logic such as `(1 AND 2) AND 3` requires every one of the filters and nothing else.
fn ands_all(logic: &str, filters: usize) -> bool {
    let words = logic
        .split(['(', ')', ' '])
        .filter(|word| !word.is_empty() && !word.eq_ignore_ascii_case("AND"));
    let numbers: Result<BTreeSet<usize>, _> = words.map(str::parse).collect();
    numbers.is_ok_and(|numbers| numbers.into_iter().eq(1..=filters))
}

fn condition(path: &Path, field: &Field, filter: &ReportFilter) -> Result<Condition, Blocker> {
    use FieldType::{
        Combobox, Currency, Double, Email, Int, Long, Percent, Phone, Picklist, Textarea, Url,
    };
    if !field.facts().filterable {
        return Err(Blocker::Filterability);
    }
    let kind = field.field_type();
    let is_free_text = matches!(kind, FieldType::String | Textarea | Email | Phone | Url);
    let is_number = matches!(kind, Int | Long | Double | Currency | Percent);
    let op = match filter.operator.as_str() {
        "equals" => Some(Op::Eq),
        "notEqual" => Some(Op::Ne),
        "lessThan" if kind != Picklist => Some(Op::Lt),
        "greaterThan" if kind != Picklist => Some(Op::Gt),
        "contains" if !is_number && !kind.is_id() => None,
        _ => return Err(Blocker::Operator),
    };
    let value = filter.value.as_deref().unwrap_or_default();
    // Quotes group words in a report's value, and a comma in a number may be a separator of either
    // kind.
    if value.contains('"')
        || is_number && value.contains(',')
        || filter.kind.as_deref() == Some("fieldToField")
    {
        return Err(Blocker::Literal);
    }
    let literal = |text: &str| match text {
        _ if !(is_free_text
            || is_number
            || matches!(kind, Picklist | Combobox | FieldType::Id)) =>
        {
            None
        }
        "" => matches!(op, Some(Op::Eq | Op::Ne)).then_some(Literal::Null),
        _ if is_number => text.parse().ok().map(Literal::Number),
        _ if kind.is_id() && Id::parse(text).is_err() => None,
        _ => Some(Literal::Text(text.to_owned())),
    };
    let alternative = |text: &str| {
        let value = literal(text)?;
        Some(match op {
            Some(op) => Condition::compare(path, op, value),
            None => Condition::Like {
                expr: Expr::Field(path.clone()),
                pattern: Pattern::text(text).open_start().open_end(),
            },
        })
    };
    let parts: Option<Vec<Condition>> = value.split(',').map(str::trim).map(alternative).collect();
    let joined = parts.and_then(|parts| match op {
        Some(Op::Lt | Op::Gt) if parts.len() > 1 => None,
        Some(Op::Ne) => Condition::all(parts),
        _ => Condition::any(parts),
    });
    joined.ok_or(Blocker::Literal)
}
