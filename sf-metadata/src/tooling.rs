//! Fields from the Tooling API's `FieldDefinition`, for many objects in one query.

use std::{collections::HashMap, sync::Arc};

use futures::TryStreamExt;
use serde::Deserialize;
use sf_transport::{QueryApi, checked_name};

use crate::{
    Describe, Field, Metadata, Result,
    cache::{Entry, is_refusal, key},
};

const OBJECTS_PER_QUERY: usize = 100;
const SELECT: &str = "SELECT EntityDefinition.QualifiedApiName, QualifiedApiName, Label, DataType, \
    ValueTypeId, Length, Precision, Scale, IsNillable, IsCalculated, IsApiFilterable, IsApiSortable, \
    IsApiGroupable, ReferenceTo, RelationshipName FROM FieldDefinition";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Definition {
    entity_definition: Entity,
    qualified_api_name: String,
    label: Option<String>,
    /// As Setup words it, such as `Text(40) (Unique Case Sensitive)`.
    data_type: Option<String>,
    value_type_id: Option<String>,
    length: Option<i64>,
    precision: Option<i64>,
    scale: Option<i64>,
    is_nillable: Option<bool>,
    is_calculated: Option<bool>,
    is_api_filterable: Option<bool>,
    is_api_sortable: Option<bool>,
    is_api_groupable: Option<bool>,
    reference_to: Option<Targets>,
    relationship_name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entity {
    qualified_api_name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Targets {
    reference_to: Option<Vec<String>>,
}

impl Metadata {
    /// `None` if unknown or stale, and `Some(None)` if the object must be described instead.
    pub(crate) fn definition(&self, object: &str) -> Option<Option<Arc<Describe>>> {
        self.store()
            .tooling
            .get(&key(object))
            .filter(|entry| self.is_fresh(entry))
            .map(|entry| entry.value.clone())
    }

    pub(crate) async fn load_definitions(&self, objects: &[&str]) -> Result<()> {
        let missing: Vec<&str> =
            objects.iter().copied().filter(|name| self.definition(name).is_none()).collect();
        for objects in missing.chunks(OBJECTS_PER_QUERY) {
            let mut found = assemble(self.query_definitions(objects).await?);
            let entries = objects.iter().map(|name| {
                (key(name), Entry::new(found.remove(&key(name)).flatten().map(Arc::new), None))
            });
            self.store().tooling.extend(entries);
        }
        Ok(())
    }

    /// Gives nothing when the Tooling API is closed to this user, which leaves every object to describe.
    async fn query_definitions(&self, objects: &[&str]) -> Result<Vec<Definition>> {
        let names: Vec<&str> = objects
            .iter()
            .map(|name| checked_name("object name", name))
            .collect::<Result<_, _>>()?;
        let soql = format!(
            "{SELECT} WHERE EntityDefinition.QualifiedApiName IN ('{}')",
            names.join("', '")
        );
        match self.client().query_records(&soql, QueryApi::Tooling).try_concat().await {
            Err(error) if is_refusal(&error) => {
                tracing::debug!(%error, "describing instead of using the Tooling API");
                Ok(Vec::new())
            }
            outcome => Ok(outcome?),
        }
    }
}

/// The objects by key. One field that cannot be typed makes its whole object `None`.
fn assemble(definitions: Vec<Definition>) -> HashMap<String, Option<Describe>> {
    let mut objects = HashMap::new();
    for definition in definitions {
        let name = definition.entity_definition.qualified_api_name.clone();
        let object = objects.entry(key(&name)).or_insert_with(|| {
            Some(Describe { label: name.clone(), name, queryable: true, ..Describe::default() })
        });
        match (object.as_mut(), definition.into_field()) {
            (Some(describe), Some(field)) => describe.fields.push(field.into()),
            _ => *object = None,
        }
    }
    objects
}

impl Definition {
    fn into_field(self) -> Option<Field> {
        let type_name = self.type_name().filter(|_| self.is_calculated != Some(true))?;
        let wording = self.data_type.unwrap_or_default();
        let case_sensitive = wording.contains("Unique Case Sensitive");
        Some(Field {
            label: self.label.unwrap_or_else(|| self.qualified_api_name.clone()),
            name: self.qualified_api_name,
            type_name: type_name.into(),
            length: self.length.unwrap_or_default(),
            precision: self.precision.unwrap_or_default(),
            scale: self.scale.unwrap_or_default(),
            nillable: self.is_nillable.unwrap_or(true),
            filterable: self.is_api_filterable.unwrap_or_default(),
            sortable: self.is_api_sortable.unwrap_or_default(),
            groupable: self.is_api_groupable.unwrap_or_default(),
            unique: case_sensitive,
            case_sensitive,
            reference_to: self
                .reference_to
                .and_then(|targets| targets.reference_to)
                .unwrap_or_default(),
            relationship_name: self.relationship_name,
            ..Field::default()
        })
    }

    /// The describe type, where the wording settles it.
    fn type_name(&self) -> Option<&'static str> {
        let wording = self.data_type.as_deref()?;
        Some(match wording.split('(').next()?.trim() {
            _ if self.qualified_api_name == "Id" => "id",
            "Lookup" | "Master-Detail" | "Hierarchy" | "Record Type" => "reference",
            "Text" if wording.contains("Encrypted") => "encryptedstring",
            "Text" | "Auto Number" => "string",
            "Text Area" | "Long Text Area" | "Rich Text Area" => "textarea",
            "Email" => "email",
            "Phone" | "Fax" => "phone",
            "URL" => "url",
            "Picklist" if wording.contains("Multi-Select") => "multipicklist",
            "Picklist" => "picklist",
            "Checkbox" => "boolean",
            "Date" => "date",
            "Date/Time" => "datetime",
            "Time" => "time",
            "Number" => match self.value_type_id.as_deref() {
                Some("integer" | "int") => "int",
                Some("long") => "long",
                _ => "double",
            },
            "Currency" => "currency",
            "Percent" => "percent",
            _ => return None,
        })
    }
}
