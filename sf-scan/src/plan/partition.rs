//! Pieces of a read that other processes can run.

use serde::{Deserialize, Serialize};
use sf_metadata::Metadata;

use super::{Plan, Work};
use crate::fetch::ranges::{self, IdRange};
use crate::scan::Request;
use crate::{Error, Result, Scan};

const FORMAT_VERSION: u32 = 1;

/// A share of a plan's rows. It holds the request and a range of Ids, and no credentials.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Partition {
    version: u32,
    request: Request,
}

impl Plan {
    /// Cuts the read into at most `count` partitions of about equal size, which between them give
    /// every row once. Measuring them takes up to four API calls each, and one call in all where
    /// Ids are sequential. A read with an order, a limit or aggregates stays whole.
    pub async fn partitions(&self, count: usize) -> Result<Vec<Partition>> {
        let Work::Scan(source, steps) = &self.work else {
            return Err(Error::Invalid(
                "raw SOQL and finished jobs cannot be partitioned; use a scan".into(),
            ));
        };
        let mut request = source.request.clone();
        // A field added meanwhile must not give one partition another schema.
        request.columns.get_or_insert_with(|| {
            self.schema.fields().iter().map(|field| field.name().into()).collect()
        });
        let is_whole =
            request.limit.is_some() || !request.order.is_empty() || request.grouping.is_some();
        let ranges = match steps.reads.as_slice() {
            [(read, _)] if read.divisible && !is_whole => {
                ranges::balanced(&self.context(), &read.query, read.range, count).await?
            }
            _ => vec![request.range],
        };
        let partition = |range| Partition {
            version: FORMAT_VERSION,
            request: Request { range, ..request.clone() },
        };
        Ok(ranges.into_iter().map(partition).collect())
    }

    /// Ranges for [`Scan::id_range`] that hold about `rows` of this read's rows each, and between
    /// them every Id. A read that fits in one costs one API call.
    pub async fn id_ranges(&self, rows: u64) -> Result<Vec<IdRange>> {
        if let Work::Scan(_, steps) = &self.work
            && let [(read, _)] = steps.reads.as_slice()
            && read.divisible
        {
            return ranges::sized(&self.context(), &read.query, read.range, rows).await;
        }
        Ok(vec![IdRange::default()])
    }
}

impl Partition {
    /// Plans this share against the org that it was cut from.
    pub async fn plan(self, metadata: &Metadata) -> Result<Plan> {
        if self.version != FORMAT_VERSION {
            let version = self.version;
            return Err(Error::Invalid(format!(
                "this partition has format version {version}; run it with the release that made it"
            )));
        }
        Scan { metadata: metadata.clone(), request: self.request }.plan().await
    }
}
