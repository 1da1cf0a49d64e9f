//! An attached org, and its objects as tables.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use salesforce_arrow::Org;
use sf_metadata::{SchemaOptions, SchemaSource, TableSchema};
use sf_soql::Name;

use crate::bridge::ffi::{Lookup, Named};
use crate::credentials::{self, SCHEME};
use crate::error::{Error, Result};
use crate::runtime::runtime;
use crate::scan::ObjectScan;
use crate::session::{Session, lock};
use crate::source::Source;

/// How long DETACH waits for unfinished jobs to be aborted.
const SETTLE_TIME: Duration = Duration::from_secs(5);

pub struct Attached {
    id: u64,
    org: Org,
    /// The objects that queries have used, so that a listing can show their columns with no call.
    used: Mutex<HashMap<String, LastSchema>>,
}

/// An object's columns, and the options that they were made with.
#[derive(Clone)]
pub struct LastSchema {
    pub table: TableSchema,
    pub options: SchemaOptions,
}

impl Attached {
    pub fn open(session: &Session, path: &str, options: Vec<Named>) -> Result<Self> {
        session.require_external_access("attaching Salesforce")?;
        // The path is not repeated, since people paste auth URLs there.
        let label = path.strip_prefix(SCHEME).filter(|label| !label.trim().is_empty());
        let label = label.ok_or_else(|| {
            Error::binder(format!("the path must be {SCHEME} and a label, such as {SCHEME}sandbox"))
        })?;
        let options = credentials::complete(session, label, options)?;
        let org =
            Org::builder().label(label).options(options).settings(session.settings()?).build()?;
        session.block_on(org.client().login())?;
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Ok(Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), org, used: Mutex::default() })
    }

    /// The org for one statement of this connection.
    pub fn org(&self, session: &Session) -> Result<Org> {
        session.statement_view(self.id, &self.org)
    }

    pub fn objects(&self, session: &Session) -> Result<Vec<String>> {
        let objects = session.block_on(self.org(session)?.metadata().objects())?;
        Ok(objects.iter().filter(|it| it.queryable).map(|it| it.name.clone()).collect())
    }

    pub fn table(&self, session: &Session, name: &str, lookup: Lookup) -> Result<Option<Source>> {
        let table = match lookup {
            Lookup::Known => self.known(session, name)?,
            Lookup::Tentative if !self.exists(session, name)? => None,
            _ => Some(self.describe(session, name)?),
        };
        let scan = |table| Ok(ObjectScan::new(self.org(session)?, &table));
        table.map(|table| scan(table).map(Source::of_object)).transpose()
    }

    /// The object's columns under the connection's settings.
    pub fn describe(&self, session: &Session, name: &str) -> Result<TableSchema> {
        Name::parse(name)?;
        let org = self.org(session)?;
        let options = org.settings().read.schema.clone();
        let table = session.block_on(org.metadata().table_schema(name, &options))?;
        if !table.describe.queryable {
            return Err(Error::binder(format!("Salesforce does not let {name} be queried")));
        }
        let last = LastSchema { table: table.clone(), options };
        let mut used = lock(&self.used);
        used.insert(table.describe.name.clone(), last.clone());
        session.remember(last)?;
        Ok(table)
    }

    fn known(&self, session: &Session, name: &str) -> Result<Option<TableSchema>> {
        let used = lock(&self.used).get(name).cloned();
        let Some(LastSchema { table, options }) = used else { return Ok(None) };
        let is_cached =
            options.source == SchemaSource::Tooling || self.org.metadata().cached(name).is_some();
        Ok((is_cached && options == session.settings()?.read.schema).then_some(table))
    }

    fn exists(&self, session: &Session, name: &str) -> Result<bool> {
        let org = self.org(session)?;
        if Name::parse(name).is_err() {
            return Ok(false);
        }
        let described = session.block_on(org.metadata().try_describe(name))?;
        Ok(described.is_some_and(|object| object.queryable))
    }
}

impl Drop for Attached {
    /// The process may be about to exit, which would leave interrupted jobs running in the org.
    fn drop(&mut self) {
        let (client, (done, settled)) = (self.org.client().clone(), mpsc::channel());
        if let Ok(runtime) = runtime() {
            runtime.spawn(async move {
                client.settle().await;
                done.send(())
            });
            settled.recv_timeout(SETTLE_TIME).ok();
        }
    }
}
