//! SQL on the second connection: transactions, quoting, and statements that are fed Arrow batches.

use std::sync::{Arc, Mutex};

use arrow_array::cast::AsArray;
use arrow_schema::{DataType, SchemaRef};

use crate::bridge::side::SideConnection;
use crate::error::{Error, Result};
use crate::function::{Arguments, Function};
use crate::reader::Rows;
use crate::session::{Session, lock};
use crate::source::Source;

/// Only the second connection knows this function.
pub const INCOMING: Function = Function {
    name: "salesforce_incoming",
    description: "The rows that a sync is storing.",
    example: "",
    required: &[],
    optional: &[],
    named: &[],
    bind: bind_incoming,
};

struct Incoming {
    schema: SchemaRef,
    rows: Mutex<Option<Rows>>,
}

fn bind_incoming(session: &Session, _: &Arguments) -> Result<Source> {
    let nothing = || Error::io("no rows are waiting to be stored");
    let incoming = session.recall::<Incoming>()?.ok_or_else(nothing)?;
    Ok(Source::new(incoming.schema.clone(), move |_, _| {
        lock(&incoming.rows).take().ok_or_else(nothing)
    }))
}

pub struct Database {
    pub connection: SideConnection,
    in_transaction: bool,
}

impl Database {
    pub fn open(session: &Session) -> Result<Self> {
        let mut connection = SideConnection::open(session.host, INCOMING.name)?;
        // Then each batch's own schema says which of its datetimes have a zone.
        connection.set("sf_datetime_type", "timestamptz")?;
        // Windows arrive in no order, and keeping it costs a second copy of the rows. Under
        // `lock_configuration` this fails, and the sync is merely slower.
        connection.run("SET SESSION preserve_insertion_order = false").ok();
        Ok(Self { connection, in_transaction: false })
    }

    /// A small result as text.
    pub fn query(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        let mut rows = Vec::new();
        for batch in self.connection.run(sql)? {
            let columns =
                batch.columns().iter().map(|column| arrow_cast::cast(column, &DataType::Utf8));
            let columns = columns.collect::<Result<Vec<_>, _>>()?;
            let row = |row| {
                columns.iter().map(move |column| column.as_string::<i32>().value(row).to_owned())
            };
            rows.extend((0..batch.num_rows()).map(|index| row(index).collect()));
        }
        Ok(rows)
    }

    /// The number that a query gives, or the rows that a statement changed.
    pub fn count(&mut self, sql: &str) -> Result<u64> {
        let rows = self.query(sql)?;
        Ok(rows.iter().flatten().next().and_then(|count| count.parse().ok()).unwrap_or(0))
    }

    /// Runs a statement in the open transaction, which it begins if need be. Gives the rows
    /// changed.
    pub fn write(&mut self, sql: &str) -> Result<u64> {
        if !self.in_transaction {
            self.connection.run("BEGIN")?;
            self.in_transaction = true;
        }
        self.count(sql)
    }

    pub fn commit(&mut self) -> Result<()> {
        self.end_transaction("COMMIT")
    }

    pub fn roll_back(&mut self) -> Result<()> {
        self.end_transaction("ROLLBACK")
    }

    /// Offers rows to the next statement. Returns the SQL by which it reads them.
    pub fn offer(&mut self, schema: SchemaRef, rows: Rows) -> Result<String> {
        let incoming = Incoming { schema, rows: Mutex::new(Some(rows)) };
        Session::new(self.connection.host()).remember(incoming)?;
        Ok(format!("temp.main.{}()", INCOMING.name))
    }

    fn end_transaction(&mut self, sql: &str) -> Result<()> {
        // Rows that a failed statement left unread would keep their sync alive.
        self.offer(
            Arc::new(arrow_schema::Schema::empty()),
            Rows::new::<Error>(futures::stream::empty()),
        )?;
        if std::mem::take(&mut self.in_transaction) {
            self.connection.run(sql)?;
        }
        Ok(())
    }
}

pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn literal(text: &str) -> String {
    sf_soql::Value::from(text).to_string()
}
