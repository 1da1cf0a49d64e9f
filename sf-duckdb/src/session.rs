//! The connection that a statement runs on.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use salesforce_arrow::{Org, Settings};
use tokio::time::timeout;

use crate::bridge::ffi::Host;
use crate::error::{Class, Error, Result};
use crate::runtime::{PATIENCE, runtime};
use crate::settings;

/// What a connection remembers.
#[derive(Default)]
pub struct ConnectionState {
    /// One value of each type.
    values: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
    /// The running statement's view of each attached org that it has used.
    orgs: Mutex<HashMap<u64, Org>>,
}

impl ConnectionState {
    pub fn end_statement(&self) {
        lock(&self.orgs).clear();
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Valid for one call from C++, on DuckDB's thread.
pub struct Session<'a> {
    pub host: &'a Host,
}

impl<'a> Session<'a> {
    pub fn new(host: &'a Host) -> Self {
        Self { host }
    }

    /// The org attached under this alias, with this connection's settings.
    pub fn org(&self, alias: &str) -> Result<Org> {
        self.host.catalog(alias)?.org(self)
    }

    /// A view of the org with this `id`, under the connection's settings. All that one statement
    /// does shares it, and so its call budget.
    pub fn statement_view(&self, id: u64, org: &Org) -> Result<Org> {
        Ok(match lock(&self.host.state()?.orgs).entry(id) {
            Entry::Occupied(view) => view.get().clone(),
            Entry::Vacant(place) => {
                place.insert(org.with_settings(self.settings()?).for_statement()).clone()
            }
        })
    }

    /// The values of the `sf_*` settings.
    pub fn settings(&self) -> Result<Settings> {
        settings::current(self.host)
    }

    /// Waits for `work`, or drops it when the query is interrupted.
    pub fn block_on<T, E: Into<Error>>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        runtime()?.block_on(async {
            let mut work = pin!(work);
            loop {
                match timeout(PATIENCE, &mut work).await {
                    Ok(outcome) => return outcome.map_err(Into::into),
                    Err(_) => self.host.check_interrupt()?,
                }
            }
        })
    }

    /// Fails under `enable_external_access = false`.
    pub fn require_external_access(&self, task: &str) -> Result<()> {
        if self.host.allows_external_access()? {
            return Ok(());
        }
        let message = format!("{task} is disabled by the setting enable_external_access");
        Err(Error::new(Class::Permission, message))
    }

    /// Keeps a value until the connection closes, or another of its type replaces it.
    pub fn remember<T: Any + Send + Sync>(&self, value: T) -> Result<()> {
        let mut values = lock(&self.host.state()?.values);
        values.insert(TypeId::of::<T>(), Arc::new(value));
        Ok(())
    }

    pub fn recall<T: Any + Send + Sync>(&self) -> Result<Option<Arc<T>>> {
        let values = lock(&self.host.state()?.values);
        Ok(values.get(&TypeId::of::<T>()).and_then(|value| value.clone().downcast().ok()))
    }
}
