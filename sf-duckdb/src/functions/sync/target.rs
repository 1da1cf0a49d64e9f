//! One local table, and the SQL for each event of its sync.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef};
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use sf_soql::Id;
use sf_sync::{Begin, Inventory, KEY, State, retired_name};

use super::database::{Database, identifier, literal};
use super::ledger::Entry;
use super::request::Request;
use crate::bridge::side::ffi::{ColumnFacts, SchemaFacts};
use crate::error::{Class, Error, Result};
use crate::reader::Rows;

/// No Salesforce field begins with an underscore.
const DELETED: &str = "_deleted";

pub type Batches = BoxStream<'static, RecordBatch>;

pub struct Target {
    schema: SchemaFacts,
    name: String,
    is_named_after_object: bool,
    /// Whether new datetime columns are TIMESTAMPTZ.
    zoned: bool,
    keep_deleted: Option<bool>,
    columns: Vec<ColumnFacts>,
    /// The columns that no sync has filled.
    users_columns: Vec<String>,
    /// `None` until the table exists.
    entry: Option<Entry>,
}

impl Target {
    /// The table for `object` with its state, if it is absent or ours. Nothing is written.
    pub fn open(
        db: &mut Database,
        request: &Request,
        object: &str,
        zoned: bool,
    ) -> Result<(Self, Option<State>)> {
        let name = request.table.as_deref().unwrap_or(object);
        let facts = db.connection.table(&request.schema, name)?;
        let mut target = Self {
            schema: request.schema.clone(),
            name: name.to_owned(),
            is_named_after_object: request.table.is_none(),
            zoned,
            keep_deleted: request.keep_deleted,
            columns: facts.columns,
            users_columns: Vec::new(),
            entry: None,
        };
        if !facts.exists {
            return Ok((target, None));
        }
        let (entry, mut state) = Entry::find(db, &target.schema, &target.label(), &facts.comment)?;
        state.retain_columns(|name| target.column(name).is_some());
        let names = target.columns.iter().map(|column| column.name.clone());
        target.users_columns = names.filter(|name| !state.has_column(name)).collect();
        target.entry = Some(entry);
        Ok((target, Some(state)))
    }

    /// The table's name for people.
    pub fn label(&self) -> String {
        format!("{}.{}.{}", self.schema.catalog, self.schema.schema, self.name)
    }

    /// Whether someone else has added or removed rows since the last checkpoint.
    pub fn was_edited(&self, db: &mut Database) -> Result<bool> {
        self.entry.as_ref().map_or(Ok(false), |entry| Ok(entry.rows != self.count_rows(db)?))
    }

    /// Creates the table, or gives it the run's columns. Returns a note for each column moved
    /// aside.
    pub fn shape(&mut self, db: &mut Database, begin: &Begin) -> Result<Vec<String>> {
        let notes =
            if self.entry.is_some() { self.alter(db, begin)? } else { self.create(db, begin)? };
        if self.keep_deleted == Some(true) && self.column(DELETED).is_none() {
            db.write(&format!(
                "ALTER TABLE {} ADD COLUMN {DELETED} BOOLEAN DEFAULT false",
                self.sql()
            ))?;
        }
        self.columns = db.connection.table(&self.schema, &self.name)?.columns;
        Ok(notes)
    }

    pub fn append(&self, db: &mut Database, schema: &Schema, rows: Batches) -> Result<u64> {
        let incoming = self.offer(db, schema, rows)?;
        db.write(&format!("INSERT INTO {} BY NAME SELECT * FROM {incoming}", self.sql()))
    }

    /// Writes the rows that are new or differ. With `insert` false, only those that differ.
    pub fn merge(
        &self,
        db: &mut Database,
        schema: &Schema,
        rows: Batches,
        insert: bool,
    ) -> Result<u64> {
        let incoming = self.offer(db, schema, rows)?;
        let names: Vec<_> = schema.fields().iter().map(|field| identifier(field.name())).collect();
        let (mut differences, mut assignments) = (Vec::new(), Vec::new());
        for (field, name) in
            schema.fields().iter().zip(&names).filter(|(field, _)| field.name() != KEY)
        {
            // A default collation must not hide a change of letter case.
            let exactly = if *field.data_type() == DataType::Utf8 { " COLLATE C" } else { "" };
            differences
                .push(format!("stored.{name}{exactly} IS DISTINCT FROM fresh.{name}{exactly}"));
            assignments.push(format!("{name} = fresh.{name}"));
        }
        if insert && self.column(DELETED).is_some() {
            differences.push(format!("stored.{DELETED}"));
            assignments.push(format!("{DELETED} = false"));
        }
        let update = match assignments.is_empty() {
            true => "THEN DO NOTHING".to_owned(),
            false => format!(
                "AND ({}) THEN UPDATE SET {}",
                differences.join(" OR "),
                assignments.join(", ")
            ),
        };
        let insert = if insert { "WHEN NOT MATCHED THEN INSERT BY NAME" } else { "" };
        // A row that moves to another parent during a read through parents can come twice.
        db.write(&format!(
            "MERGE INTO {} AS stored \
             USING (SELECT DISTINCT ON ({KEY}) * FROM {incoming}) AS fresh \
             ON stored.{KEY} = fresh.{KEY} WHEN MATCHED {update} {insert}",
            self.sql()
        ))
    }

    pub fn delete(&self, db: &mut Database, ids: &[Id]) -> Result<u64> {
        if ids.is_empty() {
            return Ok(0);
        }
        let ids: ArrayRef = Arc::new(StringArray::from_iter_values(ids.iter().map(Id::as_str)));
        let batch = RecordBatch::try_from_iter([(KEY, ids)])?;
        let incoming = self.offer(db, &batch.schema(), stream::iter([batch]).boxed())?;
        let remove = match self.column(DELETED) {
            Some(_) => format!("UPDATE {} SET {DELETED} = true", self.sql()),
            None => format!("DELETE FROM {}", self.sql()),
        };
        db.write(&format!("{remove} WHERE {} AND {KEY} IN (FROM {incoming})", self.is_live()))
    }

    pub fn clear(&self, db: &mut Database) -> Result<u64> {
        db.write(&format!("DELETE FROM {}", self.sql()))
    }

    pub fn list(&self, db: &mut Database, mut inventory: Inventory) -> Result<()> {
        let range = inventory.range();
        let bound = |(op, id): (&str, Option<Id>)| {
            Some(format!(" AND {KEY} COLLATE C {op} {}", literal(id?.as_str())))
        };
        let bounds: String =
            [(">", range.after), ("<=", range.until)].into_iter().filter_map(bound).collect();
        let columns = inventory.columns().map(identifier).collect::<Vec<_>>().join(", ");
        let select =
            format!("SELECT {columns} FROM {} WHERE {}{bounds}", self.sql(), self.is_live());
        db.connection.run(&select)?.iter().try_for_each(|rows| inventory.add(rows))?;
        inventory.finish();
        Ok(())
    }

    /// Commits the state together with everything written since the previous checkpoint.
    pub fn checkpoint(&mut self, db: &mut Database, state: &State) -> Result<()> {
        let rows = self.count_rows(db)?;
        self.entry.as_mut().map(|entry| entry.save(db, state, rows)).transpose()?;
        let comment = db.connection.table(&self.schema, &self.name)?.comment;
        if !self.entry.as_ref().is_some_and(|entry| entry.is_named_in(&comment)) {
            let message = format!("{} was replaced during its sync; run it again", self.label());
            return Err(Error::new(Class::Transaction, message));
        }
        db.commit()
    }

    fn create(&mut self, db: &mut Database, begin: &Begin) -> Result<Vec<String>> {
        if self.is_named_after_object {
            self.name.clone_from(&begin.object);
        }
        let columns = self.definitions(db, &begin.schema)?.join(", ");
        db.write(&format!("CREATE SCHEMA IF NOT EXISTS {}", self.schema_sql()))?;
        db.write(&format!("CREATE TABLE {} ({columns})", self.sql()))?;
        self.entry = Some(Entry::create(db, &self.schema, &self.sql(), &begin.object)?);
        Ok(Vec::new())
    }

    fn alter(&mut self, db: &mut Database, begin: &Begin) -> Result<Vec<String>> {
        let table = self.sql();
        if begin.keyed && self.column(KEY).is_none() {
            let message =
                format!("{} has lost its {KEY} column; drop it to load it again", self.label());
            return Err(Error::new(Class::Catalog, message));
        }
        // DuckDB cannot alter a table after changing its rows in the same transaction.
        if self.keep_deleted == Some(false) && self.column(DELETED).is_some() {
            db.write(&format!("DELETE FROM {table} WHERE {DELETED}"))?;
            db.commit()?;
            db.write(&format!("ALTER TABLE {table} DROP COLUMN {DELETED}"))?;
        }
        let mut notes = Vec::new();
        let is_taken =
            |name: &&String| self.users_columns.iter().any(|own| own.eq_ignore_ascii_case(name));
        for name in begin.retyped.iter().chain(begin.added.iter().filter(is_taken)) {
            let aside = retired_name(name, |name| self.column(name).is_some());
            db.write(&format!(
                "ALTER TABLE {table} RENAME COLUMN {} TO {}",
                identifier(name),
                identifier(&aside)
            ))?;
            self.columns.retain(|column| !column.name.eq_ignore_ascii_case(name));
            notes.push(format!("the old values of {name} are in {aside}"));
        }
        let missing =
            begin.schema.fields().iter().filter(|field| self.column(field.name()).is_none());
        let missing = Schema::new(missing.cloned().collect::<Vec<_>>());
        if !missing.fields().is_empty() {
            for column in self.definitions(db, &missing)? {
                db.write(&format!("ALTER TABLE {table} ADD COLUMN {column}"))?;
            }
        }
        Ok(notes)
    }

    /// Each column's name and SQL type.
    fn definitions(&self, db: &mut Database, schema: &Schema) -> Result<Vec<String>> {
        let incoming = self.offer(db, schema, stream::empty().boxed())?;
        let described = db.query(&format!("DESCRIBE FROM {incoming}"))?;
        let columns = described.iter().filter_map(|column| column.first_chunk());
        Ok(columns.map(|[name, kind]| format!("{} {kind}", identifier(name))).collect())
    }

    /// Datetimes take the type of their stored columns, since a cast would apply the local time
    /// zone.
    fn offer(&self, db: &mut Database, schema: &Schema, rows: Batches) -> Result<String> {
        let as_stored = |field: &FieldRef| match field.data_type() {
            DataType::Timestamp(unit, _)
                if !self.column(field.name()).map_or(self.zoned, |it| it.is_zoned) =>
            {
                Field::new(field.name(), DataType::Timestamp(*unit, None), true).into()
            }
            _ => field.clone(),
        };
        let schema =
            Arc::new(Schema::new(schema.fields().iter().map(as_stored).collect::<Vec<_>>()));
        db.offer(schema.clone(), Rows::new(rows.map(move |batch| cast(&batch, &schema))))
    }

    fn count_rows(&self, db: &mut Database) -> Result<u64> {
        db.count(&format!("SELECT count(*) FROM {} WHERE {}", self.sql(), self.is_live()))
    }

    fn is_live(&self) -> String {
        self.column(DELETED).map_or("true".into(), |_| format!("NOT {DELETED}"))
    }

    fn column(&self, name: &str) -> Option<&ColumnFacts> {
        self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name))
    }

    fn schema_sql(&self) -> String {
        format!("{}.{}", identifier(&self.schema.catalog), identifier(&self.schema.schema))
    }

    fn sql(&self) -> String {
        format!("{}.{}", self.schema_sql(), identifier(&self.name))
    }
}

fn cast(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let columns = batch.columns().iter().zip(schema.fields());
    let columns = columns.map(|(column, field)| arrow_cast::cast(column, field.data_type()));
    Ok(RecordBatch::try_new(schema.clone(), columns.collect::<Result<_, _>>()?)?)
}
