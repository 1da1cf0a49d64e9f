use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Formula, Value};
use crate::{Error, Result, patch::patched};

/// The `type` of a field in a describe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names are Salesforce's")]
pub enum Kind {
    Id,
    Reference,
    String,
    TextArea,
    Email,
    Phone,
    Url,
    Picklist,
    MultiPicklist,
    Combobox,
    EncryptedString,
    Boolean,
    Int,
    Long,
    Double,
    Currency,
    Percent,
    Date,
    DateTime,
    Time,
    Base64,
    Address,
    Location,
    #[serde(rename = "anyType")]
    AnyType,
    ComplexValue,
}

impl Kind {
    /// Whether the field holds one piece of text, and so takes `LIKE`.
    pub(crate) fn is_text(self) -> bool {
        use Kind::*;
        matches!(self, String | TextArea | Email | Phone | Url | Picklist | Combobox)
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Long | Self::Double | Self::Currency | Self::Percent)
    }

    pub(crate) fn is_id(self) -> bool {
        matches!(self, Self::Id | Self::Reference)
    }

    pub(crate) fn is_compound(self) -> bool {
        matches!(self, Self::Address | Self::Location)
    }
}

/// A field of an [`Object`](super::Object). The members mean what they mean in a describe.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[allow(missing_docs, reason = "the names are Salesforce's")]
pub struct Field {
    pub name: String,
    pub label: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub length: u32,
    pub precision: u32,
    pub scale: u32,
    pub digits: u32,
    pub filterable: bool,
    pub sortable: bool,
    pub groupable: bool,
    pub aggregatable: bool,
    pub nillable: bool,
    pub createable: bool,
    pub updateable: bool,
    pub defaulted_on_create: bool,
    pub unique: bool,
    pub case_sensitive: bool,
    pub external_id: bool,
    pub id_lookup: bool,
    pub encrypted: bool,
    pub calculated: bool,
    pub auto_number: bool,
    pub high_scale_number: bool,
    pub restricted_picklist: bool,
    /// The values in the order that the admin set up, which is their sort order.
    pub picklist_values: Vec<String>,
    pub reference_to: Vec<String>,
    pub relationship_name: Option<String>,
    /// The name under which the parent lists its children.
    pub child_relationship_name: Option<String>,
    pub cascade_delete: bool,
    pub compound_field_name: Option<String>,
    /// How the value is computed on each read. It need not be marked as `calculated`.
    pub formula: Option<Formula>,
    /// Where rows keep the value. A slot is never reused, so open cursors survive schema changes.
    #[serde(skip)]
    pub(crate) slot: usize,
}

impl Field {
    /// An optional, writable field with the sizes and flags that are usual for its type.
    pub fn new(name: &str, kind: Kind) -> Self {
        use Kind::*;
        let opaque = matches!(kind, Base64 | EncryptedString | AnyType | ComplexValue);
        let ordered = !opaque && !kind.is_compound() && kind != MultiPicklist;
        let decimal = matches!(kind, Double | Currency | Percent);
        Self {
            name: name.to_owned(),
            label: label_of(name),
            kind,
            length: match kind {
                Id | Reference => 18,
                MultiPicklist => 4099,
                EncryptedString => 175,
                Email => 80,
                Phone => 40,
                _ if kind.is_text() => 255,
                _ => 0,
            },
            precision: if decimal { 18 } else { 0 },
            scale: if decimal { 2 } else { 0 },
            digits: match kind {
                Int => 9,
                Long => 18,
                _ => 0,
            },
            filterable: !opaque && kind != Location,
            sortable: ordered,
            groupable: ordered && !decimal && !matches!(kind, DateTime | Time),
            aggregatable: ordered && !matches!(kind, Boolean | Time),
            nillable: !matches!(kind, Id | Boolean),
            createable: kind != Id && !kind.is_compound(),
            updateable: kind != Id && !kind.is_compound(),
            defaulted_on_create: matches!(kind, Id | Boolean),
            unique: false,
            case_sensitive: false,
            external_id: false,
            id_lookup: kind == Id,
            encrypted: false,
            calculated: false,
            auto_number: false,
            high_scale_number: false,
            restricted_picklist: false,
            picklist_values: Vec::new(),
            reference_to: Vec::new(),
            relationship_name: None,
            child_relationship_name: None,
            cascade_delete: false,
            compound_field_name: None,
            formula: None,
            slot: 0,
        }
    }

    /// A text field of up to 255 characters.
    pub fn text(name: &str) -> Self {
        Self::new(name, Kind::String)
    }

    /// A long text area, which cannot be filtered, sorted or aggregated.
    pub fn long_text(name: &str) -> Self {
        Self::new(name, Kind::TextArea).with(|field| {
            field.length = 131_072;
            (field.filterable, field.sortable) = (false, false);
            (field.groupable, field.aggregatable) = (false, false);
        })
    }

    /// An unrestricted picklist.
    pub fn picklist<'a>(name: &str, values: impl IntoIterator<Item = &'a str>) -> Self {
        let picklist_values = values.into_iter().map(str::to_owned).collect();
        Self { picklist_values, ..Self::new(name, Kind::Picklist) }
    }

    /// A lookup, polymorphic if it has several targets. `AccountId` gets the relationship name
    /// `Account`, and `Owner__c` gets `Owner__r`.
    pub fn reference<'a>(name: &str, targets: impl IntoIterator<Item = &'a str>) -> Self {
        let relationship_name = match name.strip_suffix("__c") {
            Some(stem) => Some(format!("{stem}__r")),
            None => name.strip_suffix("Id").map(str::to_owned),
        };
        let reference_to = targets.into_iter().map(str::to_owned).collect();
        Self { reference_to, relationship_name, ..Self::new(name, Kind::Reference) }
    }

    /// Changes any member.
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Sets the declared precision and scale.
    pub fn sized(self, precision: u32, scale: u32) -> Self {
        Self { precision, scale, ..self }
    }

    /// Makes the field mandatory.
    pub fn required(self) -> Self {
        Self { nillable: false, ..self }
    }

    /// Makes the field one that only Salesforce sets.
    pub fn read_only(self) -> Self {
        Self { createable: false, updateable: false, ..self }
    }

    /// Makes a picklist restricted.
    pub fn restricted(self) -> Self {
        Self { restricted_picklist: true, ..self }
    }

    /// Makes the field a unique external id, usable as an upsert key.
    pub fn external_id(self) -> Self {
        Self { external_id: true, id_lookup: true, unique: true, ..self }
    }

    /// Names the relationship from the parent to the rows that have this lookup.
    pub fn children(self, name: &str) -> Self {
        Self { child_relationship_name: Some(name.to_owned()), ..self }
    }

    /// Makes the field a formula.
    pub fn formula(self, formula: Formula) -> Self {
        Self { formula: Some(formula), calculated: true, groupable: false, ..self.read_only() }
    }

    /// Reads `{"name": .., "type": .., ..}`; members left out take the defaults of the type.
    pub(crate) fn from_json(json: &Json) -> Result<Self> {
        let name = String::deserialize(&json["name"])?;
        let base = match Kind::deserialize(&json["type"])? {
            Kind::Reference => Self::reference(&name, []),
            Kind::TextArea if json["length"].as_u64() > Some(255) => Self::long_text(&name),
            kind => Self::new(&name, kind),
        };
        let formula = Option::<Formula>::deserialize(&json["formula"])?;
        patched(&formula.into_iter().fold(base, Self::formula), json)
    }

    pub(crate) fn is_custom(&self) -> bool {
        self.name.contains("__")
    }

    pub(crate) fn is_polymorphic(&self) -> bool {
        self.reference_to.len() > 1
    }

    pub(crate) fn is_long_text(&self) -> bool {
        self.kind == Kind::TextArea && self.length > 255
    }

    /// The value that this field stores for a piece of JSON.
    pub(crate) fn value_of(&self, json: &Json) -> Result<Value> {
        Value::from_json(self.kind, json).ok_or_else(|| {
            let code =
                if self.kind.is_id() { "MALFORMED_ID" } else { "INVALID_TYPE_ON_FIELD_IN_RECORD" };
            Error::bad_request(code, format!("{}: value not of required type: {json}", self.label))
        })
    }
}

/// `Annual_Fee__c` and `AnnualFee` are both labelled "Annual Fee".
pub(super) fn label_of(name: &str) -> String {
    let stem = name.rsplit_once("__").map_or(name, |(stem, _)| stem);
    let mut label = String::new();
    for letter in stem.replace("__", "_").chars() {
        if letter.is_uppercase() && label.ends_with(char::is_lowercase) {
            label.push(' ');
        }
        label.push(if letter == '_' { ' ' } else { letter });
    }
    label
}
