//! What Salesforce checks of each value, and what it fills in.

use super::{Indexes, Record, Refusal, Target, Write};
use crate::{
    Field, Kind, Org,
    org::{Id, Value, rows::Cells},
};

/// The fields that hold the size of an object's file.
const SIZES: [&str; 2] = ["BodyLength", "ContentSize"];

impl Org {
    /// The cells to store for the row with this Id, or for a new one.
    pub(super) fn checked_cells(
        &self,
        indexes: &mut Indexes,
        write: &Write,
        id: Option<Id>,
        record: Record,
    ) -> Result<Cells, Refusal> {
        let object = &self.tables[write.table].object;
        let mut cells = Cells::with_capacity(record.len() + 4);
        for (target, value) in record {
            let (field, value) = match target {
                Target::Field(field) => (&object.fields[field], value),
                // Nothing says that a null here clears the lookup.
                Target::Parent { .. } if value.is_null() => continue,
                Target::Parent { lookup, table, key } => {
                    (&object.fields[lookup], self.parent_by_key(indexes, table, key, &value)?)
                }
            };
            if field.kind == Kind::Id {
                continue;
            }
            if field.kind == Kind::Reference && cells.iter().any(|(slot, _)| *slot == field.slot) {
                let message = format!(
                    "Cannot specify both an external ID reference and a salesforce id, {}",
                    field.name
                );
                return Err(Refusal::new("INVALID_FIELD", message));
            }
            let is_key = write.key.as_ref().is_some_and(|key| key.slot == field.slot);
            if !(is_key || if id.is_some() { field.updateable } else { field.createable }) {
                let message = format!(
                    "Unable to create/update fields: {}. Please check the security settings of \
                     this field.",
                    field.name
                );
                return Err(Refusal::new("INVALID_FIELD_FOR_INSERT_UPDATE", message).on(field));
            }
            let value = self.checked_value(field, value).map_err(|refusal| refusal.on(field))?;
            if field.unique && !is_key && !value.is_null() {
                let others = indexes.find(self, write.table, field, &value);
                if let Some(other) = others.into_iter().find(|other| Some(*other) != id) {
                    let message = format!(
                        "duplicate value found: {} duplicates value on record with id: {other}",
                        field.name
                    );
                    return Err(Refusal::new("DUPLICATE_VALUE", message));
                }
            }
            if let Value::Blob(file) = &value {
                let size = SIZES.iter().find_map(|name| object.find(name));
                cells.extend(size.map(|size| (size.slot, Value::Int(file.len() as i64))));
            }
            cells.push((field.slot, value));
        }
        let given = |field: &Field| {
            cells.iter().find(|(slot, _)| *slot == field.slot).map(|(_, value)| value)
        };
        let lacks = |field: &&Field| match given(field) {
            Some(value) => value.is_null(),
            None => id.is_none() && field.createable && !field.defaulted_on_create,
        };
        let required =
            object.fields.iter().filter(|field| !field.nillable && field.kind != Kind::Boolean);
        let fields: Vec<String> = required.filter(lacks).map(|field| field.name.clone()).collect();
        if !fields.is_empty() {
            let message = format!("Required fields are missing: [{}]", fields.join(", "));
            return Err(Refusal { fields, ..Refusal::new("REQUIRED_FIELD_MISSING", message) });
        }
        if let Some(owner) = object.find("OwnerId") {
            let creator = write.user.filter(|_| id.is_none() && given(owner).is_none());
            cells.extend(write.assignee.or(creator).map(|user| (owner.slot, Value::Id(user))));
        }
        Ok(cells)
    }

    fn parent_by_key(
        &self,
        indexes: &mut Indexes,
        table: usize,
        key: usize,
        value: &Value,
    ) -> Result<Value, Refusal> {
        let parent = &self.tables[table].object;
        let key = &parent.fields[key];
        let problem = match indexes.find(self, table, key, value).as_slice() {
            [id] => return Ok(Value::Id(*id)),
            [] => "not found",
            _ => "is not unique",
        };
        let message = format!(
            "Foreign key external ID: {} {problem} for field {} in entity {}",
            value.to_text(),
            key.name,
            parent.name
        );
        Err(Refusal::new("INVALID_FIELD", message))
    }

    /// The value as it is stored.
    fn checked_value(&self, field: &Field, value: Value) -> Result<Value, Refusal> {
        let refuse =
            |code, problem: String| Err(Refusal::new(code, format!("{}: {problem}", field.label)));
        match &value {
            Value::Text(text)
                if text.len() > field.length as usize
                    && field.length > 0
                    && text.chars().count() > field.length as usize =>
            {
                refuse(
                    "STRING_TOO_LONG",
                    format!("data value too large: {text} (max length={})", field.length),
                )
            }
            Value::Text(text) if field.kind == Kind::Email => match text.split_once('@') {
                Some((_, host)) if host.contains('.') => Ok(Value::text(&text.to_lowercase())),
                _ => refuse("INVALID_EMAIL_ADDRESS", format!("invalid email address: {text}")),
            },
            Value::Text(text) if field.restricted_picklist && field.kind == Kind::Picklist => {
                match field.picklist_values.iter().find(|choice| choice.eq_ignore_ascii_case(text))
                {
                    Some(choice) => Ok(Value::text(choice)),
                    None => refuse(
                        "INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST",
                        format!("bad value for restricted picklist field: {text}"),
                    ),
                }
            }
            Value::Int(_) | Value::Number(_) => {
                let digits = if field.digits > 0 {
                    field.digits
                } else {
                    field.precision.saturating_sub(field.scale)
                };
                if digits > 0
                    && value
                        .as_f64()
                        .is_some_and(|number| number.abs() >= 10_f64.powi(digits as i32))
                {
                    return refuse(
                        "NUMBER_OUTSIDE_VALID_RANGE",
                        format!(
                            "value outside of valid range on numeric field: {}",
                            value.to_text()
                        ),
                    );
                }
                Ok(value)
            }
            Value::Id(id) if !field.reference_to.is_empty() => match self.locate(*id) {
                Some((_, row)) if !field.reference_to.contains(&row.table.object.name) => {
                    refuse("FIELD_INTEGRITY_EXCEPTION", format!("id value of incorrect type: {id}"))
                }
                Some((_, row)) if row.is_readable() => Ok(value),
                _ => Err(Refusal::new("INVALID_CROSS_REFERENCE_KEY", "invalid cross reference id")),
            },
            _ => Ok(value),
        }
    }
}
