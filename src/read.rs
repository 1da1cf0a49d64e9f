//! Reading through an [`Org`].

use sf_scan::{Plan, Result, Scan};
use sf_transport::ByteStream;

use crate::Org;

impl Org {
    /// Starts a read of one object, under this handle's settings.
    pub fn scan(&self, object: impl Into<String>) -> Scan {
        Scan::new(self.metadata(), object).options(self.settings().read.clone())
    }

    /// Plans a query written in SOQL, with typed columns. See [`sf_scan::soql`].
    pub async fn soql(&self, soql: &str) -> Result<Plan> {
        sf_scan::soql(self.metadata(), soql, self.settings().read.clone()).await
    }

    /// Plans a typed read of a Bulk query job's result. See [`sf_scan::resume_job`].
    pub async fn resume_job(&self, job_id: &str) -> Result<Plan> {
        sf_scan::resume_job(self.metadata(), job_id, Some(&self.settings().read.schema)).await
    }

    /// Streams one record's file, such as the `VersionData` of a ContentVersion, whatever its size.
    pub async fn open_file(&self, object: &str, id: &str, field: &str) -> Result<ByteStream> {
        sf_scan::open_file(self.metadata(), object, id, field).await
    }
}
