//! The Tooling API's view of the schema, as an org of its own that ordinary queries read.

use serde_json::json;

use super::describe::soap_type;
use crate::{Error, Field, Kind, Object, Org, Result, http::Request, query};

/// `EntityDefinition`, and `FieldDefinition` for the objects that the query mentions.
pub(super) fn catalog(org: &Org, request: &Request) -> Result<Org> {
    let soql = request.soql.as_deref().unwrap_or_default();
    if query::parse(soql)?.from.is("FieldDefinition") && !soql.to_lowercase().contains(" where ") {
        return Err(Error::malformed(
            "FieldDefinition: a filter on a reified column is required [EntityDefinitionId, \
             DurableId]",
        ));
    }
    let names = ["DurableId", "QualifiedApiName", "Label"].map(Field::text);
    let restricted = |name| {
        Object::bare(name)
            .fields(names.clone())
            .with(|object| (object.aggregates, object.disjunctions) = (false, false))
    };
    let flags = [
        "IsNillable",
        "IsCalculated",
        "IsCompound",
        "IsIndexed",
        "IsApiFilterable",
        "IsApiSortable",
        "IsApiGroupable",
    ];
    let mut catalog = Org {
        switches: org.switches.clone(),
        now: org.now,
        revision: org.revision,
        ..Org::empty()
    };
    catalog.define(
        restricted("EntityDefinition")
            .field(Field::text("KeyPrefix"))
            .with(|entity| entity.cursors = false),
    )?;
    catalog.define(
        restricted("FieldDefinition")
            .fields(
                ["EntityDefinitionId", "DataType", "ValueTypeId", "RelationshipName"]
                    .map(Field::text),
            )
            .fields(["Length", "Precision", "Scale"].map(|name| Field::new(name, Kind::Int)))
            .fields(flags.map(|name| Field::new(name, Kind::Boolean)))
            .field(Field::new("ReferenceTo", Kind::ComplexValue))
            .field(
                Field::reference("Entity", ["EntityDefinition"])
                    .with(|entity| entity.relationship_name = Some("EntityDefinition".into())),
            ),
    )?;
    let mentioned = soql.to_lowercase();
    for object in org.tables.iter().map(|table| &table.object) {
        let row = json!({
            "DurableId": object.name,
            "QualifiedApiName": object.name,
            "Label": object.label,
            "KeyPrefix": object.key_prefix,
        });
        let entity = catalog.insert("EntityDefinition", row)?;
        if !mentioned.contains(&object.name.to_lowercase()) {
            continue;
        }
        // Components of compound fields are listed in EntityParticle only.
        for field in object.fields.iter().filter(|field| field.compound_field_name.is_none()) {
            let row = json!({
                "Entity": entity,
                "EntityDefinitionId": object.name,
                "DurableId": format!("{}.{}", object.name, field.name),
                "QualifiedApiName": field.name,
                "Label": field.label,
                "DataType": data_type(field),
                "ValueTypeId": soap_type(field.kind)[4..].to_lowercase(),
                "Length": field.length,
                "Precision": field.precision.max(field.digits),
                "Scale": field.scale,
                "IsNillable": field.nillable,
                "IsCalculated": field.calculated,
                "IsCompound": field.kind.is_compound(),
                "IsIndexed": field.kind.is_id() || field.external_id,
                "IsApiFilterable": field.filterable,
                "IsApiSortable": field.sortable,
                "IsApiGroupable": field.groupable,
                "ReferenceTo": {
                    "referenceTo": Some(&field.reference_to).filter(|targets| !targets.is_empty()),
                },
                "RelationshipName": field.relationship_name,
            });
            catalog.insert("FieldDefinition", row)?;
        }
    }
    Ok(catalog)
}

/// The type as Setup words it.
fn data_type(field: &Field) -> String {
    let Field { length, scale, .. } = field;
    let whole = field.precision.max(field.digits).saturating_sub(*scale);
    let text = match field.kind {
        _ if field.auto_number => "Auto Number".to_owned(),
        Kind::Id | Kind::Reference => format!("Lookup({})", field.reference_to.join(",")),
        Kind::TextArea if field.is_long_text() => format!("Long Text Area({length})"),
        Kind::TextArea => format!("Text Area({length})"),
        Kind::String | Kind::Combobox => format!("Text({length})"),
        Kind::EncryptedString => format!("Text (Encrypted)({length})"),
        Kind::Url => format!("URL({length})"),
        Kind::MultiPicklist => "Picklist (Multi-Select)".to_owned(),
        Kind::Boolean => "Checkbox".to_owned(),
        Kind::Int | Kind::Long | Kind::Double => format!("Number({whole}, {scale})"),
        Kind::Currency | Kind::Percent => format!("{:?}({whole}, {scale})", field.kind),
        Kind::DateTime => "Date/Time".to_owned(),
        Kind::Location => "Geolocation".to_owned(),
        other => format!("{other:?}"),
    };
    if field.calculated {
        format!("Formula ({})", text.split('(').next().unwrap_or_default())
    } else if field.unique && field.case_sensitive {
        format!("{text} (Unique Case Sensitive)")
    } else {
        text
    }
}
