//! Salesforce's types as Arrow's.

use std::collections::HashMap;

use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType, TimeUnit};
use serde::{Deserialize, Serialize};
use sf_soql::FieldType;

use crate::Field;

/// The key of Arrow field metadata that holds the Salesforce type.
pub const TYPE_KEY: &str = "salesforce.type";
/// The key of Arrow field metadata that holds the field's label.
pub const LABEL_KEY: &str = "salesforce.label";

/// Decimals that a high-scale field keeps, whatever it declares.
const HIGH_SCALE: u8 = 8;

/// Where an object's fields are read from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SchemaSource {
    /// The object's describe.
    #[default]
    Describe,
    /// The Tooling API's `FieldDefinition`, which covers 100 objects in a query and gives no parent
    /// structs. An object that it cannot type in full is described instead.
    Tooling,
}

/// How an object becomes an Arrow schema.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SchemaOptions {
    /// Where the fields are read from.
    pub source: SchemaSource,
    /// Whether each parent relationship adds a struct column.
    pub parents: bool,
    /// How deep those structs nest, from 1 to 5.
    pub parent_depth: u8,
    /// The least scale of currency and percent columns, since orgs store more decimals than a field
    /// declares. 0 gives the declared scale.
    pub min_decimal_scale: u8,
}

impl Default for SchemaOptions {
    fn default() -> Self {
        Self {
            source: SchemaSource::Describe,
            parents: false,
            parent_depth: 1,
            min_decimal_scale: 6,
        }
    }
}

impl Field {
    /// The Arrow type of the field's values. Unknown and compound types are text.
    pub fn arrow_type(&self, options: &SchemaOptions) -> DataType {
        match self.field_type() {
            FieldType::Boolean => DataType::Boolean,
            FieldType::Int | FieldType::Long => DataType::Int64,
            FieldType::Double => DataType::Float64,
            FieldType::Currency | FieldType::Percent => {
                let stored = if self.high_scale_number { HIGH_SCALE } else { 0 };
                let scale =
                    self.declared_scale().max(stored).max(options.min_decimal_scale.min(18));
                DataType::Decimal128(DECIMAL128_MAX_PRECISION, scale as i8)
            }
            FieldType::Date => DataType::Date32,
            FieldType::Time => DataType::Time64(TimeUnit::Microsecond),
            FieldType::DateTime => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            FieldType::Base64 => DataType::Binary,
            _ => DataType::Utf8,
        }
    }

    /// The field as a column. It is nullable whatever the describe says, and its metadata carries the
    /// Salesforce type and label.
    pub fn arrow_field(&self, options: &SchemaOptions) -> arrow_schema::Field {
        let metadata = HashMap::from([
            (TYPE_KEY.to_owned(), self.exact_type_name().to_owned()),
            (LABEL_KEY.to_owned(), self.label.clone()),
        ]);
        arrow_schema::Field::new(&self.name, self.arrow_type(options), true).with_metadata(metadata)
    }
}
