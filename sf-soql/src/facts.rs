//! What the planner needs to know of a field's describe.

use serde::{Deserialize, Serialize};

/// A field's `type` in a describe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "each variant is the Salesforce type of that name")]
pub enum FieldType {
    Id,
    Reference,
    String,
    Textarea,
    Email,
    Phone,
    Url,
    Picklist,
    Multipicklist,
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
    /// Any type not listed here. It is read as text.
    #[serde(other)]
    Unknown,
}

impl FieldType {
    /// The type of this describe name.
    pub fn named(name: &str) -> Self {
        let name = serde::de::value::StrDeserializer::<serde::de::value::Error>::new(name);
        Self::deserialize(name).unwrap_or(Self::Unknown)
    }

    /// Whether the field only groups other fields.
    pub fn is_compound(self) -> bool {
        matches!(self, Self::Address | Self::Location)
    }

    /// Whether values are record Ids.
    pub fn is_id(self) -> bool {
        matches!(self, Self::Id | Self::Reference)
    }

    /// Whether values are free text, which SOQL compares without case and can match with LIKE.
    pub(crate) fn is_free_text(self) -> bool {
        matches!(self, Self::String | Self::Textarea | Self::Email | Self::Phone | Self::Url)
    }

    /// Whether Salesforce stores more digits than a read returns.
    pub(crate) fn is_rounded(self) -> bool {
        matches!(self, Self::Double | Self::Currency | Self::Percent)
    }
}

/// The parts of a field's describe that decide what can be pushed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldFacts {
    /// `type`.
    pub field_type: FieldType,
    /// `filterable`.
    pub filterable: bool,
    /// `sortable`.
    pub sortable: bool,
    /// `groupable`.
    pub groupable: bool,
    /// `aggregatable`.
    pub aggregatable: bool,
    /// `nillable`.
    pub nillable: bool,
    /// Both `unique` and `caseSensitive`, the only case in which SOQL heeds letter case.
    pub case_sensitive: bool,
    /// `encrypted`.
    pub encrypted: bool,
    /// `calculated`.
    pub calculated: bool,
    /// The declared `scale`.
    pub scale: u8,
    /// Every value of a restricted picklist, inactive ones included. `None` for other fields.
    pub restricted_values: Option<Vec<String>>,
}

impl FieldFacts {
    /// An ordinary, nillable field that allows everything.
    pub fn new(field_type: FieldType) -> Self {
        Self {
            field_type,
            filterable: true,
            sortable: true,
            groupable: true,
            aggregatable: true,
            nillable: true,
            case_sensitive: false,
            encrypted: false,
            calculated: false,
            scale: 0,
            restricted_values: None,
        }
    }
}
