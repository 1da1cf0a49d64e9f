//! Writes by the logged-in user, with the checks that Salesforce makes whichever API is used.

mod checks;
mod index;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

pub(crate) use index::Indexes;

use super::{Field, Id, Kind, Life, Org, Value, rows::Cells};
use crate::query;

/// Refuses the writes of rows that would match a SOQL condition.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ValidationRule {
    /// What must not hold, such as `Amount < 0`.
    pub condition: String,
    /// The text of the refusal.
    pub message: String,
    /// The field that the refusal points at.
    #[serde(default)]
    pub field: Option<String>,
}

/// Gives written rows another owner. REST runs it unless told not to, and Bulk only when told to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AssignmentRule {
    /// The Id by which a client asks for the rule.
    pub id: String,
    /// The owner that it assigns.
    pub owner_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Operation {
    Insert,
    Update,
    Upsert,
    Delete,
    HardDelete,
}

/// What a call or a job does with its records.
#[derive(Clone, Debug)]
pub(crate) struct Write {
    pub(crate) table: usize,
    pub(crate) operation: Operation,
    /// The field that an upsert matches on.
    pub(crate) key: Option<Field>,
    /// Who owns new rows.
    pub(crate) user: Option<Id>,
    /// The owner that an assignment rule gives to every row.
    pub(crate) assignee: Option<Id>,
}

/// Where a value goes. Fields are named by their position in the object.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Target {
    Field(usize),
    /// The value is the key of a parent in `table`, whose Id goes into `lookup`.
    Parent {
        lookup: usize,
        table: usize,
        key: usize,
    },
}

pub(crate) type Record = Vec<(Target, Value)>;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Refusal {
    pub(crate) status_code: &'static str,
    pub(crate) message: String,
    pub(crate) fields: Vec<String>,
}

impl Refusal {
    pub(crate) fn new(status_code: &'static str, message: impl Into<String>) -> Self {
        Self { status_code, message: message.into(), fields: Vec::new() }
    }

    pub(crate) fn on(self, field: &Field) -> Self {
        Self { fields: vec![field.name.clone()], ..self }
    }

    pub(crate) fn locked() -> Self {
        let message = "unable to obtain exclusive access to this record or 1 records";
        Self::new("UNABLE_TO_LOCK_ROW", message)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Saved {
    pub(crate) id: Id,
    pub(crate) created: bool,
}

pub(crate) type Verdict = Result<Saved, Box<Refusal>>;

impl Org {
    /// Saves the records of one call or chunk. Each stands or falls alone.
    pub(crate) fn save(
        &mut self,
        indexes: &mut Indexes,
        write: &Write,
        records: Vec<Result<Record, Refusal>>,
    ) -> Vec<Verdict> {
        indexes.follow(self);
        let mut uses = HashMap::<String, usize>::new();
        let keys: Vec<_> =
            records.iter().map(|record| self.key_of(write, record.as_ref().ok()?)).collect();
        keys.iter().flatten().for_each(|key| *uses.entry(key.clone()).or_default() += 1);
        let (mut verdicts, mut earlier) = (Vec::new(), Vec::new());
        for (record, key) in records.into_iter().zip(keys) {
            let record = match key {
                Some(key) if uses[&key] > 1 => Err(Refusal::new(
                    "DUPLICATE_VALUE",
                    format!("Duplicate external id specified: {key}"),
                )),
                _ => record,
            };
            let verdict = record.and_then(|record| {
                let id = self.addressee(indexes, write, &record)?;
                let before = id.and_then(|id| self.tables[write.table].stored.get(&id).cloned());
                let saved = self.save_one(indexes, write, id, record)?;
                earlier.push((verdicts.len(), saved.id, before));
                Ok(saved)
            });
            verdicts.push(verdict.map_err(Box::new));
        }
        for (refused, refusal) in self.broken_rules(write, earlier.iter().map(|(_, id, _)| *id)) {
            for (place, id, before) in
                earlier.iter().rev().filter(|(_, id, _)| refused.contains(id))
            {
                let stored = &mut self.table_mut(write.table).stored;
                match before {
                    Some(row) => stored.insert(*id, row.clone()),
                    None => stored.remove(id),
                };
                verdicts[*place] = Err(Box::new(refusal.clone()));
            }
        }
        verdicts
    }

    fn given<'a>(
        &self,
        write: &Write,
        record: &'a Record,
        is: impl Fn(&Field) -> bool,
    ) -> Option<&'a Value> {
        let fields = &self.tables[write.table].object.fields;
        let own = |(target, _): &&(Target, Value)| match target {
            Target::Field(field) => is(&fields[*field]),
            _ => false,
        };
        record.iter().find(own).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    /// An upsert's key, in the form in which keys are compared.
    fn key_of(&self, write: &Write, record: &Record) -> Option<String> {
        let key = write.key.as_ref()?;
        Some(index::spelled(key, self.given(write, record, |field| field.slot == key.slot)?))
    }

    /// The row that a record changes. `None` if it makes a new one.
    fn addressee(
        &self,
        indexes: &mut Indexes,
        write: &Write,
        record: &Record,
    ) -> Result<Option<Id>, Refusal> {
        let id = self.given(write, record, |field| field.kind == Kind::Id).and_then(Value::as_id);
        let key = write.key.as_ref().filter(|key| key.kind != Kind::Id);
        let id = match (write.operation, id, key) {
            (Operation::Insert, Some(_), _) | (_, Some(_), Some(_)) => {
                let refusal = Refusal::new(
                    "INVALID_FIELD_FOR_INSERT_UPDATE",
                    "cannot specify Id in this call",
                );
                return Err(Refusal { fields: vec!["Id".into()], ..refusal });
            }
            (_, None, Some(key)) => {
                let missing =
                    || Refusal::new("MISSING_ARGUMENT", format!("{} not specified", key.name));
                let value = self
                    .given(write, record, |field| field.slot == key.slot)
                    .ok_or_else(missing)?;
                return match indexes.find(self, write.table, key, value).as_slice() {
                    found @ ([] | [_]) => Ok(found.first().copied()),
                    _ => {
                        let message = format!(
                            "{}: more than one record found for external id field",
                            key.label
                        );
                        Err(Refusal::new("DUPLICATE_EXTERNAL_ID", message).on(key))
                    }
                };
            }
            (Operation::Insert | Operation::Upsert, None, _) => return Ok(None),
            (_, None, _) => {
                return Err(Refusal::new("MISSING_ARGUMENT", "Id not specified in an update call"));
            }
            (_, Some(id), _) => id,
        };
        match self.locate(id) {
            Some((table, _)) if table != write.table => {
                Err(Refusal::new("INVALID_ID_FIELD", "invalid record id"))
            }
            Some((_, row)) if row.is_readable() => Ok(Some(id)),
            Some((_, row)) if row.life() != Life::Live => {
                Err(Refusal::new("ENTITY_IS_DELETED", "entity is deleted"))
            }
            _ => Err(Refusal::new("INVALID_CROSS_REFERENCE_KEY", "invalid cross reference id")),
        }
    }

    fn save_one(
        &mut self,
        indexes: &mut Indexes,
        write: &Write,
        id: Option<Id>,
        record: Record,
    ) -> Result<Saved, Refusal> {
        let object = &self.tables[write.table].object;
        let deletes = matches!(write.operation, Operation::Delete | Operation::HardDelete);
        let allowed = if deletes {
            object.deletable
        } else if id.is_some() {
            object.updateable
        } else {
            object.createable
        };
        if !allowed {
            let message = format!("entity type cannot be written: {}", object.label);
            return Err(Refusal::new("CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY", message));
        }
        if let Some(id) = id.filter(|_| deletes) {
            let hard = write.operation == Operation::HardDelete;
            let deleted = if hard { self.purge(id.as_str()) } else { self.delete(id.as_str()) };
            deleted.map_err(|error| Refusal::new("ENTITY_IS_DELETED", error.message))?;
            return Ok(Saved { id, created: false });
        }
        let cells: Cells = self.checked_cells(indexes, write, id, record)?;
        let saved = match id {
            Some(id) => {
                self.update_cells(write.table, id, cells);
                Saved { id, created: false }
            }
            None => Saved { id: self.insert_cells(write.table, cells), created: true },
        };
        indexes.note(self, write.table, saved.id);
        Ok(saved)
    }

    /// For each validation rule, which of the rows just saved break it.
    fn broken_rules(
        &self,
        write: &Write,
        saved: impl Iterator<Item = Id>,
    ) -> Vec<(HashSet<Id>, Refusal)> {
        let object = &self.tables[write.table].object;
        if object.validation_rules.is_empty() {
            return Vec::new();
        }
        let ids = saved.map(|id| format!("'{id}'")).collect::<Vec<_>>().join(",");
        let broken = |rule: &ValidationRule| {
            let condition = format!("Id IN ({ids}) AND ({})", rule.condition);
            let refused = query::matching_ids(self, &object.name, &condition).unwrap_or_default();
            let refusal = Refusal::new("FIELD_CUSTOM_VALIDATION_EXCEPTION", &rule.message);
            (
                refused.into_iter().collect(),
                Refusal { fields: rule.field.iter().cloned().collect(), ..refusal },
            )
        };
        object.validation_rules.iter().rev().map(broken).collect()
    }
}
