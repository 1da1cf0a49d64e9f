//! Saved reports: their rows, and the SOQL that stands for them.

mod columns;
mod definition;
mod rows;
mod tokens;
mod translate;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use futures::TryStreamExt;
use serde::Deserialize;
use sf_transport::{Client, QueryApi};

use self::columns::Layout;
pub use self::definition::{Report, ReportFilter};
use self::rows::Run;
pub use self::translate::{BaseSource, Blocker, Translation};
use crate::{Error, Result};

/// The most detail rows that Salesforce returns for a report. There is no next page.
pub const MAX_REPORT_ROWS: usize = 2000;

/// How a report's rows are given.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ReportOptions {
    /// Gives typed values in place of display text.
    pub typed: bool,
    /// Accepts a result that Salesforce cut at [`MAX_REPORT_ROWS`], which is otherwise an error.
    pub allow_truncated: bool,
    /// The scale of typed currency and percent columns follows these.
    pub schema: sf_metadata::SchemaOptions,
}

/// The result of running a report.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ReportRows {
    /// The rows, in the report's order.
    pub batch: RecordBatch,
    /// Whether rows are missing.
    pub truncated: bool,
    /// Salesforce's `allData`, if it gave it.
    pub all_data: Option<bool>,
}

/// A report as the org lists it.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct ReportSummary {
    /// Its Id.
    pub id: String,
    /// Its title.
    pub name: Option<String>,
    /// Its API name.
    pub developer_name: Option<String>,
    /// The folder that it is in.
    pub folder_name: Option<String>,
    /// `Tabular`, `Summary`, `Matrix` or `MultiBlock`.
    pub format: Option<String>,
}

impl Report {
    /// Every report that this user can see.
    pub async fn list(client: &Client) -> Result<Vec<ReportSummary>> {
        const SOQL: &str = "SELECT Id, Name, DeveloperName, FolderName, Format FROM Report";
        Ok(client.query_records(SOQL, QueryApi::Query).try_concat().await?)
    }

    /// Fetches a report's definition, without running it.
    pub async fn describe(client: &Client, id: &str) -> Result<Self> {
        let id = id.trim();
        if !sf_soql::Id::is_well_formed(id) {
            return Err(Error::Invalid(
                "invalid report id: expected 15 or 18 letters and digits".into(),
            ));
        }
        Ok(client.describe_report::<Self>(id).await?.with_id(id))
    }

    /// The columns, named by their labels: the groupings, then the detail columns. A grouped report
    /// that hides its details has its aggregates instead, with a row for each innermost group.
    pub fn schema(&self, options: &ReportOptions) -> Result<SchemaRef> {
        Ok(Layout::of(self, options)?.schema())
    }

    /// Runs the report, which counts against the org's 500 runs an hour.
    pub async fn run(&self, client: &Client, options: &ReportOptions) -> Result<ReportRows> {
        let layout = Layout::of(self, options)?;
        let rows = client.run_report::<Run>(self.id()).await?.rows(self, &layout)?;
        if rows.truncated && !options.allow_truncated {
            return Err(Error::ReportTruncated { id: self.id().to_owned() });
        }
        Ok(rows)
    }
}
