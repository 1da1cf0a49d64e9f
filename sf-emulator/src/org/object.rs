use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{AssignmentRule, Field, Kind, ValidationRule, field::label_of};
use crate::{Error, Result, patch::patched};

/// The definition of an sObject, and the ways in which Salesforce restricts it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Object {
    /// The API name.
    pub name: String,
    /// The name for people.
    pub label: String,
    /// The first three characters of its Ids. The org picks them if this is empty.
    pub key_prefix: String,
    /// The fields, in describe order.
    pub fields: Vec<Field>,
    /// The names of the record types besides Master.
    pub record_types: Vec<String>,
    /// Whether it is a custom setting.
    pub custom_setting: bool,
    /// Whether it can be queried at all.
    pub queryable: bool,
    /// Whether rows can be created.
    pub createable: bool,
    /// Whether rows can be updated.
    pub updateable: bool,
    /// Whether rows can be deleted.
    pub deletable: bool,
    /// Whether getDeleted and getUpdated accept it.
    pub replicateable: bool,
    /// Whether the Bulk API accepts it.
    pub bulk: bool,
    /// Whether aggregate functions work on it.
    pub aggregates: bool,
    /// Whether a result may be longer than one page.
    pub cursors: bool,
    /// Whether `OR` may join conditions on different fields.
    pub disjunctions: bool,
    /// Whether deleted rows wait in the recycle bin. That also takes an `IsDeleted` field.
    pub recycle_bin: bool,
    /// Whether getDeleted reports its deletions.
    pub delete_log: bool,
    /// If not empty, a query must compare one of these fields with `=` or `IN`.
    pub required_filter: Vec<String>,
    /// The rules that a client's writes must pass.
    pub validation_rules: Vec<ValidationRule>,
    /// The object's active assignment rule.
    pub assignment_rule: Option<AssignmentRule>,
}

impl Object {
    /// An object with `Id`, `IsDeleted`, `Name`, `CreatedDate`, `LastModifiedDate` and
    /// `SystemModstamp`.
    pub fn new(name: &str) -> Self {
        let system = |name, kind| {
            Field::new(name, kind).read_only().required().with(|f| f.defaulted_on_create = true)
        };
        Self::bare(name).fields([
            system("IsDeleted", Kind::Boolean),
            Field::text("Name"),
            system("CreatedDate", Kind::DateTime),
            system("LastModifiedDate", Kind::DateTime),
            system("SystemModstamp", Kind::DateTime),
        ])
    }

    /// An object with `Id` alone.
    pub fn bare(name: &str) -> Self {
        let metadata = name.ends_with("__mdt");
        Self {
            name: name.to_owned(),
            label: label_of(name),
            key_prefix: String::new(),
            fields: vec![Field::new("Id", Kind::Id)],
            record_types: Vec::new(),
            custom_setting: false,
            queryable: true,
            createable: !metadata,
            updateable: !metadata,
            deletable: !metadata,
            replicateable: !metadata,
            bulk: true,
            aggregates: !metadata && !name.ends_with("__x"),
            cursors: !metadata,
            disjunctions: !metadata,
            recycle_bin: true,
            delete_log: true,
            required_filter: Vec::new(),
            validation_rules: Vec::new(),
            assignment_rule: None,
        }
    }

    /// Adds a field, or replaces the one with its name.
    pub fn field(mut self, field: Field) -> Self {
        match self.fields.iter_mut().find(|old| old.name.eq_ignore_ascii_case(&field.name)) {
            Some(old) => *old = field,
            None => self.fields.push(field),
        }
        self
    }

    /// Adds or replaces several fields.
    pub fn fields(self, fields: impl IntoIterator<Item = Field>) -> Self {
        fields.into_iter().fold(self, Self::field)
    }

    /// Adds the compound field `<prefix>Address` and its components.
    pub fn address(self, prefix: &str) -> Self {
        let compound = format!("{prefix}Address");
        let parts = ADDRESS_PARTS
            .map(|(part, kind)| component(&format!("{prefix}{part}"), kind, &compound));
        self.fields(parts).field(Field::new(&compound, Kind::Address))
    }

    /// Adds the compound field `<stem>__c` with `<stem>__Latitude__s` and `<stem>__Longitude__s`.
    pub fn location(self, stem: &str) -> Self {
        let compound = format!("{stem}__c");
        let parts = ["Latitude", "Longitude"]
            .map(|part| component(&format!("{stem}__{part}__s"), Kind::Double, &compound));
        self.fields(parts).field(Field::new(&compound, Kind::Location))
    }

    /// Leaves a field out.
    pub fn without(mut self, name: &str) -> Self {
        self.fields.retain(|field| !field.name.eq_ignore_ascii_case(name));
        self
    }

    /// Sets the key prefix.
    pub fn prefix(self, key_prefix: &str) -> Self {
        Self { key_prefix: key_prefix.to_owned(), ..self }
    }

    /// Makes the object one that only Salesforce writes.
    pub fn read_only(self) -> Self {
        Self { createable: false, updateable: false, deletable: false, ..self }
    }

    /// Adds a validation rule that refuses rows for which a SOQL condition holds.
    pub fn refusing(mut self, condition: &str, message: &str, field: &str) -> Self {
        let (condition, message) = (condition.to_owned(), message.to_owned());
        self.validation_rules.push(ValidationRule {
            condition,
            message,
            field: Some(field.into()),
        });
        self
    }

    /// Changes any member.
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Reads `{"name": .., "fields": [..], "without": [..], ..}` on top of [`Object::new`].
    pub(crate) fn from_json(json: &Json) -> Result<Self> {
        let mut members = serde_json::Map::deserialize(json)?;
        let mut list =
            |key| serde_json::from_value::<Option<Vec<Json>>>(members.remove(key).into());
        let (fields, without) = (list("fields")?, list("without")?);
        let base = Self::new(&String::deserialize(&json["name"])?);
        let mut object = patched(&base, &members.into())?;
        for field in fields.iter().flatten() {
            object = object.field(Field::from_json(field)?);
        }
        Ok(without.iter().flatten().filter_map(Json::as_str).fold(object, Self::without))
    }

    pub(crate) fn is_custom(&self) -> bool {
        self.name.contains("__")
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name.eq_ignore_ascii_case(name))
    }

    pub(crate) fn require(&self, name: &str) -> Result<&Field> {
        self.find(name).ok_or_else(|| {
            Error::invalid_field(format!(
                "No such column '{name}' on entity '{}'. If you are attempting to use a custom \
                 field, be sure to append the '__c' after the custom field name. Please reference \
                 your WSDL or the describe call for the appropriate names.",
                self.name
            ))
        })
    }

    /// The reference field behind a parent relationship.
    pub(crate) fn lookup(&self, relationship: &str) -> Option<&Field> {
        self.fields.iter().find(|field| {
            field.relationship_name.as_ref().is_some_and(|r| r.eq_ignore_ascii_case(relationship))
        })
    }

    /// The components of a compound field, each with its key in the compound's JSON.
    pub(crate) fn components(&self, compound: &Field) -> impl Iterator<Item = (String, &Field)> {
        let own = |field: &&Field| field.compound_field_name.as_ref() == Some(&compound.name);
        self.fields.iter().filter(own).filter_map(|field| {
            let stem = field.name.trim_end_matches("__s");
            let (part, _) = ADDRESS_PARTS.iter().find(|(part, _)| stem.ends_with(part))?;
            Some((part[..1].to_lowercase() + &part[1..], field))
        })
    }
}

const ADDRESS_PARTS: [(&str, Kind); 8] = [
    ("Street", Kind::TextArea),
    ("City", Kind::String),
    ("State", Kind::String),
    ("PostalCode", Kind::String),
    ("Country", Kind::String),
    ("Latitude", Kind::Double),
    ("Longitude", Kind::Double),
    ("GeocodeAccuracy", Kind::Picklist),
];

fn component(name: &str, kind: Kind, compound: &str) -> Field {
    let field = Field::new(name, kind).with(|f| f.compound_field_name = Some(compound.to_owned()));
    if kind == Kind::Double { field.sized(18, 15) } else { field }
}
