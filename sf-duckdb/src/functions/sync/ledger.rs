//! The state of each synced table, kept in the table's own database so that the two commit
//! together.
//!
//! A table is tied to its row by an id in its comment. The tie survives a rename, and dies with the
//! table.

use sf_sync::State;

use super::database::{Database, identifier, literal};
use crate::bridge::side::ffi::SchemaFacts;
use crate::error::{Class, Error, Result};

const SCHEMA: &str = "_salesforce_sync";
const TABLE: &str = "state";
/// It may stand anywhere in the comment, and the id follows it.
const MARK: &str = "Kept by salesforce_sync, id ";
const UUID_LENGTH: usize = 36;

/// One table's row.
pub struct Entry {
    ledger: String,
    id: String,
    /// Rises with every checkpoint, so that two syncs of one table notice each other.
    revision: u64,
    /// The table's live rows at the latest checkpoint.
    pub rows: u64,
}

impl Entry {
    /// The entry and state of the existing table with this comment.
    pub fn find(
        db: &mut Database,
        schema: &SchemaFacts,
        table: &str,
        comment: &str,
    ) -> Result<(Self, State)> {
        let refuse = |problem: &str| Error::new(Class::Catalog, format!("{table} {problem}"));
        let Some(id) = id_in(comment) else {
            return Err(refuse(&format!(
                "exists and was not created by salesforce_sync, or its comment no longer says \
                 \"{MARK}...\" with the id in {SCHEMA}.{TABLE}; choose another target"
            )));
        };
        let ledger = format!("{}.{TABLE}", ledger_schema(schema));
        let place = SchemaFacts { schema: SCHEMA.into(), ..schema.clone() };
        let select =
            format!("SELECT revision, row_count, state FROM {ledger} WHERE id = {}", literal(id));
        let rows = if db.connection.table(&place, TABLE)?.exists {
            db.query(&select)?
        } else {
            Vec::new()
        };
        let Some([revision, rows, state]) = rows.first().map(Vec::as_slice) else {
            return Err(refuse(&format!(
                "has lost its row in {SCHEMA}.{TABLE}; drop it to load it again"
            )));
        };
        let state = serde_json::from_str(state)
            .map_err(|error| refuse(&format!("has a state that cannot be read: {error}")))?;
        let number = |text: &str| text.parse().unwrap_or(0);
        Ok((
            Self { ledger, id: id.to_owned(), revision: number(revision), rows: number(rows) },
            state,
        ))
    }

    /// Marks a table that was just created as ours.
    pub fn create(
        db: &mut Database,
        schema: &SchemaFacts,
        table: &str,
        object: &str,
    ) -> Result<Self> {
        let id = db.query("SELECT uuid()::VARCHAR")?.concat().concat();
        let ledger = format!("{}.{TABLE}", ledger_schema(schema));
        db.write(&format!("COMMENT ON TABLE {table} IS {}", literal(&format!("{MARK}{id}"))))?;
        db.write(&format!("CREATE SCHEMA IF NOT EXISTS {}", ledger_schema(schema)))?;
        db.write(&format!(
            "CREATE TABLE IF NOT EXISTS {ledger} (id VARCHAR, object VARCHAR, revision BIGINT, \
             row_count BIGINT, cursor TIMESTAMP, state VARCHAR)"
        ))?;
        db.write(&format!(
            "INSERT INTO {ledger} (id, object, revision) VALUES ({}, {}, 0)",
            literal(&id),
            literal(object)
        ))?;
        Ok(Self { ledger, id, revision: 0, rows: 0 })
    }

    /// Whether a table with this comment is the entry's own.
    pub fn is_named_in(&self, comment: &str) -> bool {
        id_in(comment) == Some(&self.id)
    }

    /// Writes the state into the open transaction.
    pub fn save(&mut self, db: &mut Database, state: &State, rows: u64) -> Result<()> {
        let Self { ledger, id, revision, .. } = self;
        let cursor =
            state.cursor().map_or("NULL".into(), |time| literal(&time.naive_utc().to_string()));
        let state = literal(&serde_json::to_string(state).map_err(Error::io)?);
        let changed = db.write(&format!(
            "UPDATE {ledger} SET revision = revision + 1, row_count = {rows}, cursor = {cursor}, \
             state = {state} WHERE id = {} AND revision = {revision}",
            literal(id)
        ))?;
        if changed != 1 {
            let message =
                "another salesforce_sync wrote to this table meanwhile; run one at a time";
            return Err(Error::new(Class::Transaction, message));
        }
        (self.revision, self.rows) = (self.revision + 1, rows);
        Ok(())
    }
}

fn id_in(comment: &str) -> Option<&str> {
    comment.split_once(MARK)?.1.get(..UUID_LENGTH)
}

fn ledger_schema(schema: &SchemaFacts) -> String {
    format!("{}.{SCHEMA}", identifier(&schema.catalog))
}
