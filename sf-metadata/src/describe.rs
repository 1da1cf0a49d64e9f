//! What Salesforce says of its objects and fields.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use sf_soql::{FieldFacts, FieldType, nearest};

use crate::{Error, Result};

/// An object as the org's list of objects gives it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each member is the describe's key of that name")]
pub struct ObjectSummary {
    pub name: String,
    #[serde(default)]
    pub label: String,
    pub key_prefix: Option<String>,
    #[serde(default)]
    pub custom: bool,
    #[serde(default)]
    pub queryable: bool,
    #[serde(default)]
    pub replicateable: bool,
    #[serde(default)]
    pub custom_setting: bool,
    #[serde(default)]
    pub layoutable: bool,
    #[serde(default)]
    pub triggerable: bool,
}

/// An object with its fields, as this user sees it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each member is the describe's key of that name")]
pub struct Describe {
    pub name: String,
    pub label: String,
    pub key_prefix: Option<String>,
    pub custom: bool,
    pub custom_setting: bool,
    pub queryable: bool,
    pub retrieveable: bool,
    pub replicateable: bool,
    pub createable: bool,
    pub updateable: bool,
    pub deletable: bool,
    pub undeletable: bool,
    pub fields: Vec<Arc<Field>>,
    #[serde(deserialize_with = "or_default")]
    pub child_relationships: Vec<ChildRelationship>,
    #[serde(rename = "recordTypeInfos", deserialize_with = "or_default")]
    pub record_types: Vec<RecordType>,
}

/// A field of an object.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each member is the describe's key of that name")]
pub struct Field {
    pub name: String,
    #[serde(deserialize_with = "or_default")]
    pub label: String,
    /// `type`, as Salesforce spells it. See [`field_type`](Self::field_type).
    #[serde(rename = "type")]
    pub type_name: String,
    pub extra_type_info: Option<String>,
    pub custom: bool,
    pub length: i64,
    pub precision: i64,
    pub scale: i64,
    pub digits: i64,
    pub high_scale_number: bool,
    pub nillable: bool,
    pub filterable: bool,
    pub sortable: bool,
    pub groupable: bool,
    pub aggregatable: bool,
    pub case_sensitive: bool,
    pub unique: bool,
    pub external_id: bool,
    pub id_lookup: bool,
    pub name_field: bool,
    pub encrypted: bool,
    pub createable: bool,
    pub updateable: bool,
    pub defaulted_on_create: bool,
    pub auto_number: bool,
    pub calculated: bool,
    pub calculated_formula: Option<String>,
    pub compound_field_name: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub reference_to: Vec<String>,
    pub relationship_name: Option<String>,
    /// Set on the reference to the master of a master-detail relationship.
    pub relationship_order: Option<i64>,
    pub cascade_delete: bool,
    pub name_pointing: bool,
    pub polymorphic_foreign_key: bool,
    pub restricted_picklist: bool,
    #[serde(deserialize_with = "or_default")]
    pub picklist_values: Vec<PicklistValue>,
}

/// One choice of a picklist.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PicklistValue {
    /// What queries return.
    #[serde(deserialize_with = "or_default")]
    pub value: String,
    /// What users see.
    pub label: Option<String>,
    /// Whether it can still be chosen.
    pub active: bool,
    /// Whether new records get it.
    #[serde(rename = "defaultValue")]
    pub is_default: bool,
}

/// A record type of an object.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct RecordType {
    /// Its API name.
    pub developer_name: Option<String>,
    /// What users see.
    #[serde(rename = "name")]
    pub label: String,
    /// The value of `RecordTypeId`.
    #[serde(rename = "recordTypeId")]
    pub id: Option<String>,
    /// Whether it can still be chosen.
    pub active: bool,
    /// Whether this user's new records get it.
    #[serde(rename = "defaultRecordTypeMapping")]
    pub is_default: bool,
}

/// A reference from another object to this one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct ChildRelationship {
    /// The object that refers to this one.
    #[serde(rename = "childSObject")]
    pub child_object: String,
    /// Its reference field.
    #[serde(deserialize_with = "or_default")]
    pub field: String,
    /// The name for a child subquery, if it has one.
    pub relationship_name: Option<String>,
    /// Whether deleting a record deletes these children.
    pub cascade_delete: bool,
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

impl Describe {
    /// The field of this name, in any letter case.
    pub fn field(&self, name: &str) -> Option<&Arc<Field>> {
        self.fields.iter().find(|field| field.name.eq_ignore_ascii_case(name))
    }

    /// Like [`field`](Self::field), with an error that suggests the nearest name.
    pub fn require_field(&self, name: &str) -> Result<&Arc<Field>> {
        self.field(name).ok_or_else(|| Error::UnknownField {
            object: self.name.clone(),
            name: name.to_owned(),
            nearest: nearest(name, self.fields.iter().map(|field| field.name.as_str()))
                .map(Into::into),
        })
    }

    /// The fields that are columns: all but addresses and locations, whose components stand for them.
    pub fn columns(&self) -> impl Iterator<Item = &Arc<Field>> {
        self.fields.iter().filter(|field| !field.field_type().is_compound())
    }

    /// The reference field behind the parent relationship of this name, in any letter case.
    pub fn parent(&self, name: &str) -> Option<&Arc<Field>> {
        self.fields.iter().find(|field| is_named(&field.relationship_name, name))
    }

    /// Like [`parent`](Self::parent), with an error that suggests the nearest name.
    pub fn require_parent(&self, name: &str) -> Result<&Arc<Field>> {
        let names = self.fields.iter().map(|field| &field.relationship_name);
        self.parent(name).ok_or_else(|| self.unknown_relationship(name, names))
    }

    /// The child relationship of this name, in any letter case.
    pub fn require_child(&self, name: &str) -> Result<&ChildRelationship> {
        let children = || self.child_relationships.iter();
        (children().find(|child| is_named(&child.relationship_name, name))).ok_or_else(|| {
            self.unknown_relationship(name, children().map(|child| &child.relationship_name))
        })
    }

    /// Whether amounts are in each row's own currency.
    pub fn is_multi_currency(&self) -> bool {
        self.field("CurrencyIsoCode").is_some()
    }

    fn unknown_relationship<'a>(
        &self,
        name: &str,
        known: impl Iterator<Item = &'a Option<String>>,
    ) -> Error {
        Error::UnknownRelationship {
            object: self.name.clone(),
            name: name.to_owned(),
            nearest: nearest(name, known.filter_map(Option::as_deref)).map(Into::into),
        }
    }
}

fn is_named(relationship: &Option<String>, name: &str) -> bool {
    relationship.as_ref().is_some_and(|known| known.eq_ignore_ascii_case(name))
}

impl Field {
    /// The field's type.
    pub fn field_type(&self) -> FieldType {
        FieldType::named(self.exact_type_name())
    }

    /// `type`, but for a lookup that holds another system's keys, which must not be taken for Ids.
    pub(crate) fn exact_type_name(&self) -> &str {
        match self.extra_type_info.as_deref() {
            Some(lookup @ ("externallookup" | "indirectlookup")) => lookup,
            _ => &self.type_name,
        }
    }

    /// Whether a query sees the parent only as the `Name` pseudo-object. That holds for every
    /// reference with several targets, and for a few with one, such as `Task.OwnerId`.
    pub fn is_polymorphic(&self) -> bool {
        self.reference_to.len() > 1 || self.name_pointing
    }

    /// The object whose fields a path through this reference can name.
    pub fn parent_object(&self) -> Option<&str> {
        if self.is_polymorphic() {
            Some(NAME_OBJECT)
        } else {
            self.reference_to.first().map(String::as_str)
        }
    }

    /// What the pushdown planner needs to know.
    pub fn facts(&self) -> FieldFacts {
        let values = || self.picklist_values.iter().map(|choice| choice.value.clone()).collect();
        let field_type = self.field_type();
        FieldFacts {
            field_type,
            filterable: self.filterable && !field_type.is_compound(),
            sortable: self.sortable,
            groupable: self.groupable,
            aggregatable: self.aggregatable,
            nillable: self.nillable,
            case_sensitive: self.unique && self.case_sensitive,
            encrypted: self.encrypted,
            calculated: self.calculated,
            scale: self.declared_scale(),
            restricted_values: (self.restricted_picklist && field_type == FieldType::Picklist)
                .then(values),
        }
    }

    /// `scale`, within the 18 digits that Salesforce allows.
    pub(crate) fn declared_scale(&self) -> u8 {
        self.scale.clamp(0, 18) as u8
    }
}

/// The pseudo-object that stands for a polymorphic parent.
pub(crate) const NAME_OBJECT: &str = "Name";
