//! Changes to objects and fields.

use std::sync::Arc;

use chrono::TimeDelta;

use super::{Field, Generated, Id, Kind, Object, Org, Table, Value, generated::Series};
use crate::{Error, Result};

impl Org {
    /// Adds an object without rows.
    pub fn define(&mut self, mut object: Object) -> Result<()> {
        if self.find(&object.name).is_some() {
            return Err(duplicate(&object.name));
        }
        if object.key_prefix.is_empty() {
            let serial = Id::new("", b"000", self.tables.len() as u64);
            object.key_prefix = format!("a{}", &serial.as_str()[13..15]);
        }
        let prefix = &object.key_prefix;
        if prefix.len() != 3 || !prefix.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Err(Error::invalid_field("a key prefix is three letters or digits"));
        }
        let table = Table::new(object, self.now);
        Arc::make_mut(&mut self.tables).push(Arc::new(table));
        Ok(())
    }

    /// Replaces all rows of an object with generated ones.
    pub fn generate(&mut self, object: &str, rows: Generated) -> Result<()> {
        let position = self.position(object)?;
        let table = &self.tables[position];
        let generator = rows.build(self, &table.object, table.slots)?;
        let table = self.table_mut(position);
        table.generator = Some(Arc::new(generator));
        table.stored.clear();
        Ok(())
    }

    /// Changes the flags of an object or of its fields. Use the methods below to add, remove or
    /// retype a field.
    pub fn alter(&mut self, object: &str, change: impl FnOnce(&mut Object)) -> Result<()> {
        change(&mut self.schema_mut(object)?.object);
        Ok(())
    }

    /// Adds a field, which is null in every row.
    pub fn add_field(&mut self, object: &str, field: Field) -> Result<()> {
        if self.object(object)?.find(&field.name).is_some() {
            return Err(duplicate(&field.name));
        }
        let table = self.schema_mut(object)?;
        table.object.fields.push(Field { slot: table.slots, ..field });
        table.slots += 1;
        Ok(())
    }

    /// Removes a field, as deleting it or taking away access to it does.
    pub fn remove_field(&mut self, object: &str, field: &str) -> Result<()> {
        let slot = self.object(object)?.require(field)?.slot;
        self.schema_mut(object)?.object.fields.retain(|field| field.slot != slot);
        Ok(())
    }

    /// Replaces the field of the same name. Values that do not fit the new type become null, and
    /// no stamp moves.
    pub fn retype_field(&mut self, object: &str, field: Field) -> Result<()> {
        let old = self.object(object)?.require(&field.name)?.slot;
        let table = self.schema_mut(object)?;
        let (new, kind) = (table.slots, field.kind);
        table.slots += 1;
        for row in table.stored.values_mut().map(Arc::make_mut) {
            row.set(new, row.values.get(old).map(|value| convert(value, kind)).unwrap_or_default());
        }
        if let Some(generator) = &mut table.generator {
            let before = Arc::clone(generator);
            let series = &mut Arc::make_mut(generator).series;
            series.resize(new, Series::Cycle(Arc::new([])));
            series.push(Series::Computed(Arc::new(move |row| {
                convert(&before.value(old, row), kind)
            })));
        }
        if let Some(place) = table.object.fields.iter_mut().find(|field| field.slot == old) {
            *place = Field { slot: new, ..field };
        }
        Ok(())
    }

    /// HTTP dates have whole seconds, so a change is dated after every `Date` sent before it.
    fn schema_mut(&mut self, object: &str) -> Result<&mut Table> {
        let now = self.now;
        let table = self.table_mut(self.position(object)?);
        table.schema_changed = table.schema_changed.max(now) + TimeDelta::seconds(1);
        Ok(table)
    }
}

fn convert(value: &Value, kind: Kind) -> Value {
    Value::parse(kind, &value.to_text()).unwrap_or_default()
}

fn duplicate(name: &str) -> Error {
    Error::bad_request("DUPLICATE_DEVELOPER_NAME", format!("{name} already exists"))
}
