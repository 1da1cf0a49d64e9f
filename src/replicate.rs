//! Syncing through an [`Org`].

use sf_sync::{ObjectSync, Result, Source};

use crate::Org;

impl Org {
    /// Starts the sync of one object, under this handle's settings. See [`sf_sync`].
    pub fn sync(&self, object: impl Into<String>) -> ObjectSync {
        ObjectSync::new(self.metadata(), object).read_options(self.settings().read.clone())
    }

    /// Every object that can be synced, with its schema, key and cursor.
    pub async fn discover(&self) -> Result<Vec<Source>> {
        sf_sync::discover(self.metadata(), &self.settings().read.schema).await
    }

    /// The names of the objects that hold business data. See [`sf_sync::data_objects`].
    pub async fn data_objects(&self, exclude: &[String]) -> Result<Vec<String>> {
        sf_sync::data_objects(self.metadata(), exclude).await
    }
}
