//! The Reports API. The shape of its replies is the caller's: `sf-scan` has the types.

use serde::de::DeserializeOwned;

use crate::{Call, Client, Result, checked_name};

impl Client {
    /// A report's definition, without running it.
    pub async fn describe_report<T: DeserializeOwned>(&self, id: &str) -> Result<T> {
        self.send_json(Call::get(self.report_path(id)? + "/describe")).await
    }

    /// Runs a report, with its detail rows. It counts against the org's 500 runs an hour.
    pub async fn run_report<T: DeserializeOwned>(&self, id: &str) -> Result<T> {
        self.send_json(Call::get(self.report_path(id)?).param("includeDetails", "true")).await
    }

    fn report_path(&self, id: &str) -> Result<String> {
        Ok(self
            .api_version()
            .rest(&format!("analytics/reports/{}", checked_name("report id", id)?)))
    }
}
