//! Changes to rows.

use std::sync::Arc;

use chrono::TimeDelta;
use serde_json::Value as Json;

use super::{HOME_INSTANCE, Id, Kind, Life, Org, Value, Visibility, table::Stored};
use crate::{Error, Result, query};

const BIN_DAYS: i64 = 15;

/// New values, each with the slot of its field.
pub(crate) type Cells = Vec<(usize, Value)>;

impl Org {
    /// Adds a row, given as a JSON object, and returns its Id.
    pub fn insert(&mut self, object: &str, values: Json) -> Result<String> {
        let position = self.position(object)?;
        let cells = self.cells(position, &values)?;
        Ok(self.insert_cells(position, cells).to_string())
    }

    /// Changes fields of a row and moves its `LastModifiedDate` and `SystemModstamp`.
    pub fn update(&mut self, id: &str, values: Json) -> Result<()> {
        let (position, id) = self.existing(id)?;
        let cells = self.cells(position, &values)?;
        self.update_cells(position, id, cells);
        Ok(())
    }

    /// Changes fields of a row and moves no stamp, as the backfill of a new field does.
    pub fn update_silently(&mut self, id: &str, values: Json) -> Result<()> {
        let (position, id) = self.existing(id)?;
        let cells = self.cells(position, &values)?;
        self.write(position, id, &[], cells);
        Ok(())
    }

    /// Updates every row that matches a SOQL condition, all with one stamp. Returns their Ids.
    pub fn update_where(
        &mut self,
        object: &str,
        condition: &str,
        values: Json,
    ) -> Result<Vec<String>> {
        let position = self.position(object)?;
        let cells = self.cells(position, &values)?;
        let ids = query::matching_ids(self, object, condition)?;
        for id in &ids {
            self.update_cells(position, *id, cells.clone());
        }
        Ok(ids.iter().map(Id::to_string).collect())
    }

    /// Moves a row to the recycle bin, or purges it if its object has none. Children whose lookup
    /// has `cascade_delete` go with it.
    pub fn delete(&mut self, id: &str) -> Result<()> {
        let (position, id) = self.existing(id)?;
        if self.life(id) != Some(Life::Live) {
            return Err(entity_is_deleted());
        }
        let (now, stamped) = (self.now, self.switches.delete_moves_modstamp);
        let table = self.table_mut(position);
        let binned = table.object.recycle_bin && table.object.find("IsDeleted").is_some();
        if table.object.delete_log {
            table.deletions.push((id, now));
        }
        self.set_life(position, id, if binned { Life::Binned(now) } else { Life::Purged }, stamped);
        for child in self.cascading_children(position, id) {
            if self.life(child) == Some(Life::Live) {
                self.delete(child.as_str())?;
            }
        }
        Ok(())
    }

    /// Removes a row for good, deleting it first if it is live.
    pub fn purge(&mut self, id: &str) -> Result<()> {
        let (position, id) = self.existing(id)?;
        if self.life(id) == Some(Life::Live) {
            self.delete(id.as_str())?;
        }
        self.set_life(position, id, Life::Purged, false);
        Ok(())
    }

    /// Brings a row back from the recycle bin.
    pub fn undelete(&mut self, id: &str) -> Result<()> {
        let (position, id) = self.existing(id)?;
        if self.life(id) == Some(Life::Live) {
            return Err(Error::bad_request("UNDELETE_FAILED", "Entity is not in the recycle bin"));
        }
        self.table_mut(position).deletions.retain(|(deleted, _)| *deleted != id);
        self.set_life(position, id, Life::Live, self.switches.undelete_moves_modstamp);
        Ok(())
    }

    /// Hides a row from the user or shows it again. No stamp moves.
    pub fn set_visibility(&mut self, id: &str, visibility: Visibility) -> Result<()> {
        let (position, id) = self.existing(id)?;
        if let Some(row) = self.table_mut(position).row_mut(id) {
            row.visibility = visibility;
        }
        Ok(())
    }

    /// Purges the rows that have been in the recycle bin for 15 days.
    pub(crate) fn empty_old_bin(&mut self) {
        let oldest = self.now - TimeDelta::days(BIN_DAYS);
        for (position, table) in Arc::clone(&self.tables).iter().enumerate() {
            for row in table.stored.values() {
                if matches!(row.life, Life::Binned(since) if since < oldest) {
                    self.set_life(position, row.id, Life::Purged, false);
                }
            }
        }
    }

    pub(crate) fn insert_cells(&mut self, position: usize, mut cells: Cells) -> Id {
        let table = self.table_mut(position);
        let id_slot = table.object.fields.iter().find(|f| f.kind == Kind::Id).map(|f| f.slot);
        let given = cells.iter().find(|(slot, _)| Some(*slot) == id_slot);
        let id = given.and_then(|(_, value)| value.as_id());
        table.last_serial += u64::from(id.is_none());
        let id = id.unwrap_or(Id::new(&table.object.key_prefix, HOME_INSTANCE, table.last_serial));
        cells.extend(id_slot.map(|slot| (slot, Value::Id(id))));
        let values = vec![Value::Null; table.slots];
        let row = Stored { id, values, life: Life::Live, visibility: Visibility::Visible };
        table.stored.insert(id, Arc::new(row));
        self.write(position, id, &["CreatedDate", "LastModifiedDate", "SystemModstamp"], cells);
        id
    }

    pub(crate) fn update_cells(&mut self, position: usize, id: Id, cells: Cells) {
        self.write(position, id, &["LastModifiedDate", "SystemModstamp"], cells);
    }

    fn write(&mut self, position: usize, id: Id, stamps: &[&str], cells: Cells) {
        let now = self.now;
        let table = self.table_mut(position);
        for stamp in stamps {
            table.set(id, stamp, Value::DateTime(now));
        }
        if let Some(row) = table.row_mut(id) {
            for (slot, value) in cells {
                row.set(slot, value);
            }
        }
    }

    fn cells(&self, position: usize, values: &Json) -> Result<Cells> {
        let object = &self.tables[position].object;
        let values = values.as_object().ok_or_else(|| {
            Error::bad_request(
                "JSON_PARSER_ERROR",
                "a row is a JSON object of field names and values",
            )
        })?;
        let cell = |(name, json): (&String, &Json)| {
            let field = object.require(name)?;
            Ok((field.slot, field.value_of(json)?))
        };
        values.iter().map(cell).collect()
    }

    fn existing(&self, id: &str) -> Result<(usize, Id)> {
        let malformed = || Error::bad_request("MALFORMED_ID", format!("malformed id {id}"));
        let id = Id::parse(id).ok_or_else(malformed)?;
        let (position, row) = self.locate(id).ok_or_else(Error::not_found)?;
        if row.life() == Life::Purged { Err(entity_is_deleted()) } else { Ok((position, id)) }
    }

    fn life(&self, id: Id) -> Option<Life> {
        self.locate(id).map(|(_, row)| row.life())
    }

    fn set_life(&mut self, position: usize, id: Id, life: Life, stamped: bool) {
        let table = self.table_mut(position);
        table.set(id, "IsDeleted", Value::Bool(life != Life::Live));
        if let Some(row) = table.row_mut(id) {
            row.life = life;
        }
        if stamped {
            self.update_cells(position, id, Vec::new());
        }
    }

    fn cascading_children(&self, position: usize, parent: Id) -> Vec<Id> {
        let lookups = self.lookups_to(&self.tables[position].object.name);
        let mut children = Vec::new();
        for (child, lookup) in lookups.filter(|(_, lookup)| lookup.cascade_delete) {
            let rows = self.tables[child].stored.values();
            let own = rows.filter(|row| row.values.get(lookup.slot) == Some(&Value::Id(parent)));
            children.extend(own.map(|row| row.id));
        }
        children
    }
}

fn entity_is_deleted() -> Error {
    Error::new(404, "ENTITY_IS_DELETED", "entity is deleted")
}
