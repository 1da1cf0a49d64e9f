//! How the keeper of a copy tells a sync which rows it holds.

use std::fmt;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::TimestampMicrosecondType;
use arrow_cast::cast;
use arrow_schema::{DataType, TimeUnit};
use futures::channel::oneshot;
use sf_scan::IdRange;
use sf_soql::Id;

use crate::{Error, KEY, Result};

/// A row's Id, and its cursor in microseconds if that is known.
pub(crate) type Version = (Id, Option<i64>);

/// A request for the rows of the copy, which the sync compares with those of the org.
pub struct Inventory {
    range: IdRange,
    cursor: Option<String>,
    rows: Vec<Version>,
    reply: oneshot::Sender<Vec<Version>>,
}

impl Inventory {
    pub(crate) fn new(
        range: IdRange,
        cursor: Option<String>,
    ) -> (Self, oneshot::Receiver<Vec<Version>>) {
        let (reply, answer) = oneshot::channel();
        (Self { range, cursor, rows: Vec::new(), reply }, answer)
    }

    /// The Ids asked for, which order byte by byte. Rows outside the range are passed over, so a
    /// copy that cannot select by it may add every row.
    pub fn range(&self) -> IdRange {
        self.range
    }

    /// The columns asked for: `Id`, then the cursor if there is one. With the cursor, the sync also
    /// repairs rows that changed while the user could not see them.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        [KEY].into_iter().chain(self.cursor.as_deref())
    }

    /// Adds rows of the copy. Only `Id` is required, and other columns are passed over.
    pub fn add(&mut self, rows: &RecordBatch) -> Result<()> {
        let versions = versions(rows, self.cursor.as_deref())?;
        self.rows.extend(versions.into_iter().filter(|(id, _)| self.range.contains(*id)));
        Ok(())
    }

    /// Declares that every row in the range has been added.
    pub fn finish(self) {
        // The sync may have been dropped meanwhile.
        self.reply.send(self.rows).ok();
    }
}

impl fmt::Debug for Inventory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inventory").field("range", &self.range).finish_non_exhaustive()
    }
}

pub(crate) fn ids(rows: &RecordBatch) -> Result<Vec<Id>> {
    let column = cast(rows.column(rows.schema_ref().index_of(KEY)?), &DataType::Utf8)?;
    let parse = |text: Option<&str>| {
        let id = Id::parse(text.unwrap_or_default());
        id.map_err(|_| Error::ForeignRow)
    };
    column.as_string::<i32>().iter().map(parse).collect()
}

pub(crate) fn versions(rows: &RecordBatch, cursor: Option<&str>) -> Result<Vec<Version>> {
    let ids = ids(rows)?.into_iter();
    let Some(stamps) = cursor.and_then(|cursor| rows.column_by_name(cursor)) else {
        return Ok(ids.map(|id| (id, None)).collect());
    };
    let stamps = cast(stamps, &DataType::Timestamp(TimeUnit::Microsecond, None))?;
    let stamps = stamps.as_primitive::<TimestampMicrosecondType>().iter();
    // A null is a known value, unlike a missing column.
    Ok(ids.zip(stamps.map(|stamp| Some(stamp.unwrap_or(i64::MIN)))).collect())
}
