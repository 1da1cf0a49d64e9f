//! From a report's own names to objects and fields.

use std::collections::BTreeSet;
use std::sync::Arc;

use sf_metadata::{Describe, Field, Metadata};
use sf_soql::{Name, Path};

use super::{BaseSource, Report};
use crate::Result;

const REPORT_TYPES: [(&str, &str); 4] = [
    ("AccountList", "Account"),
    ("ContactList", "Contact"),
    ("OpportunityList", "Opportunity"),
    ("Opportunity", "Opportunity"),
];

/// Tokens that do not spell their field, by object.
const FIXED_TOKENS: [(&str, &str, &str); 19] = [
    ("Account", "ADDRESS1_STREET", "BillingStreet"),
    ("Account", "ADDRESS1_CITY", "BillingCity"),
    ("Account", "ADDRESS1_STATE", "BillingState"),
    ("Account", "ADDRESS1_ZIP", "BillingPostalCode"),
    ("Account", "ADDRESS1_COUNTRY", "BillingCountry"),
    ("Account", "SALES", "AnnualRevenue"),
    ("Contact", "ADDRESS2_STREET", "MailingStreet"),
    ("Contact", "ADDRESS2_CITY", "MailingCity"),
    ("Contact", "ADDRESS2_STATE", "MailingState"),
    ("Contact", "ADDRESS2_ZIP", "MailingPostalCode"),
    ("Contact", "ADDRESS2_COUNTRY", "MailingCountry"),
    ("Contact", "ADDRESS2_COUNTRY_CODE", "MailingCountryCode"),
    ("Contact", "PHONE1", "Phone"),
    ("Contact", "PHONE2", "Fax"),
    ("Contact", "PHONE3", "MobilePhone"),
    ("Contact", "CONTACT_ID", "Id"),
    ("Opportunity", "OPPORTUNITY_NAME", "Name"),
    ("Opportunity", "OPPORTUNITY_ID", "Id"),
    ("User", "CELL", "MobilePhone"),
];

/// What a column token stands for.
pub(super) enum Token {
    Field(Path, Arc<Field>),
    Unknown,
    /// It goes through a relationship that is unknown, polymorphic or more than one step long.
    BadRelationship,
}

/// The queryable object that the report lists, and how we know.
pub(super) async fn base_object(
    report: &Report,
    metadata: &Metadata,
) -> Result<Option<(Arc<Describe>, BaseSource)>> {
    let report_type = report.report_type();
    let offered = report.type_info.iter().flat_map(|info| info.columns());
    let candidates = [
        (report_type.strip_prefix("CustomEntity$"), BaseSource::CustomEntitySuffix),
        (
            REPORT_TYPES.iter().find(|(name, _)| *name == report_type).map(|it| it.1),
            BaseSource::BuiltinReportTypeMap,
        ),
        (
            only_prefix(offered.filter_map(|(_, column)| column.entity_column_name.as_ref())),
            BaseSource::ReportTypeMetadata,
        ),
        (
            only_prefix(
                report.columns().iter().chain(report.filters().iter().map(|it| &it.column)),
            ),
            BaseSource::ColumnPrefixHint,
        ),
    ];
    for (name, source) in candidates {
        if let Some(name) = name.filter(|name| Name::parse(name).is_ok())
            && let Some(object) =
                metadata.try_describe(name).await?.filter(|object| object.queryable)
        {
            return Ok(Some((object, source)));
        }
    }
    Ok(None)
}

/// What stands before the dot, if all dotted names agree on it.
fn only_prefix<'a>(names: impl Iterator<Item = &'a String>) -> Option<&'a str> {
    let mut prefixes: BTreeSet<&str> =
        names.filter_map(|name| Some(name.split_once('.')?.0)).collect();
    prefixes.pop_first().filter(|_| prefixes.is_empty())
}

pub(super) async fn resolve(metadata: &Metadata, base: &Describe, token: &str) -> Result<Token> {
    let own = token.split_once('.').filter(|(prefix, _)| prefix.eq_ignore_ascii_case(&base.name));
    let token = own.map_or(token, |(_, rest)| rest);
    let Some((relationship, leaf)) = token.split_once('.') else {
        return Ok(field(base, token, ""));
    };
    let reference =
        base.parent(relationship).or_else(|| base.parent(&relationship.replace('_', "")));
    let Some(reference) =
        reference.filter(|reference| !reference.is_polymorphic() && !leaf.contains('.'))
    else {
        return Ok(Token::BadRelationship);
    };
    let prefix = format!("{}.", reference.relationship_name.as_deref().unwrap_or_default());
    Ok(match reference.parent_object() {
        Some(parent) => metadata
            .try_describe(parent)
            .await?
            .map_or(Token::BadRelationship, |parent| field(&parent, leaf, &prefix)),
        None => Token::BadRelationship,
    })
}

fn field(object: &Describe, token: &str, prefix: &str) -> Token {
    let fixed = FIXED_TOKENS
        .iter()
        .find(|(name, fixed, _)| *name == object.name && fixed.eq_ignore_ascii_case(token));
    let field = match fixed {
        Some((_, _, name)) => object.field(name),
        None => object.field(token).or_else(|| object.field(&token.replace('_', ""))),
    };
    let found = field.and_then(|field| {
        Some((Path::parse(&format!("{prefix}{}", field.name)).ok()?, field.clone()))
    });
    found.map_or(Token::Unknown, |(path, field)| Token::Field(path, field))
}
