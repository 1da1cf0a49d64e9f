//! What a caller asks to read.

use serde::{Deserialize, Serialize};
use sf_metadata::Metadata;
use sf_soql::{Aggregate, Order, Predicate, Value};

use crate::fetch::ranges::IdRange;
use crate::{Batches, Plan, ReadOptions, Result, Transport};

/// A read of one object, with SQL's meaning. Names may be in any letter case.
#[derive(Debug, Clone)]
#[must_use = "a scan does nothing until it is planned"]
pub struct Scan {
    pub(crate) metadata: Metadata,
    pub(crate) request: Request,
}

/// A field, a parent's field such as `Account.Name`, or a whole parent such as `Account`, which
/// is read as a struct.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub(crate) name: String,
    pub(crate) members: Option<Vec<String>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub object: String,
    pub options: ReadOptions,
    pub columns: Option<Vec<Column>>,
    pub filters: Vec<Predicate>,
    pub raw_filters: Vec<String>,
    pub keys: Vec<(String, Vec<Value>)>,
    pub order: Vec<Order>,
    pub limit: Option<u64>,
    pub hints: bool,
    pub grouping: Option<Grouping>,
    pub range: IdRange,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Grouping {
    pub keys: Vec<String>,
    pub aggregates: Vec<Aggregate>,
}

impl Column {
    /// Fetches only these members of a parent, such as `Name` or `Owner.Alias`. The struct keeps its
    /// type, and its other members are null.
    #[must_use]
    pub fn only(self, members: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { members: Some(members.into_iter().map(Into::into).collect()), ..self }
    }
}

impl<T: Into<String>> From<T> for Column {
    fn from(name: T) -> Self {
        Self { name: name.into(), members: None }
    }
}

impl Scan {
    /// Reads every row, with every field but files and compound fields.
    pub fn new(metadata: &Metadata, object: impl Into<String>) -> Self {
        Self {
            metadata: metadata.clone(),
            request: Request { object: object.into(), ..Request::default() },
        }
    }

    /// Replaces all options.
    pub fn options(mut self, options: ReadOptions) -> Self {
        self.request.options = options;
        self
    }

    /// Chooses the API.
    pub fn transport(mut self, transport: Transport) -> Self {
        self.request.options.transport = transport;
        self
    }

    /// Adds deleted and archived rows.
    pub fn include_deleted(mut self, include: bool) -> Self {
        self.request.options.include_deleted = include;
        self
    }

    /// Reads these columns, in this order. With none, batches only count rows.
    pub fn columns(mut self, columns: impl IntoIterator<Item = impl Into<Column>>) -> Self {
        self.request.columns = Some(columns.into_iter().map(Into::into).collect());
        self
    }

    /// Keeps the rows for which this, and every other filter, is true.
    pub fn filter(mut self, predicate: Predicate) -> Self {
        self.request.filters.extend(predicate.into_conjuncts());
        self
    }

    /// Adds one SOQL condition. It has SOQL's meaning, and is always sent.
    pub fn raw_filter(mut self, condition: impl Into<String>) -> Self {
        self.request.raw_filters.push(condition.into());
        self
    }

    /// Keeps the rows that can join with these keys. Unlike an `IN` filter, the keys are taken as
    /// plain data, so that one that is not an 18-character Id matches no Id; and they are sent only
    /// while that is cheaper than reading every row.
    pub fn keys(
        mut self,
        column: impl Into<String>,
        keys: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        self.request.keys.push((column.into(), keys.into_iter().map(Into::into).collect()));
        self
    }

    /// Keeps the rows whose Ids lie in a range from [`Plan::id_ranges`].
    pub fn id_range(mut self, range: IdRange) -> Self {
        self.request.range = range;
        self
    }

    /// Adds a sort key. Without one, the order of rows is not defined.
    pub fn order_by(mut self, order: Order) -> Self {
        self.request.order.push(order);
        self
    }

    /// Stops after this many rows.
    pub fn limit(mut self, rows: u64) -> Self {
        self.request.limit = Some(rows);
        self
    }

    /// For query engines: the filters, keys, order and limit only reduce what is read, and the engine
    /// applies them all again. Filters may then hold [`Predicate::Unknown`].
    pub fn as_hints(mut self) -> Self {
        self.request.hints = true;
        self
    }

    /// Gives one row for each group instead of the rows: the keys, then the aggregates. Salesforce
    /// computes them where that gives the same answer.
    pub fn aggregate(
        mut self,
        group_by: impl IntoIterator<Item = impl Into<String>>,
        aggregates: impl IntoIterator<Item = Aggregate>,
    ) -> Self {
        let keys = group_by.into_iter().map(Into::into).collect();
        self.request.grouping =
            Some(Grouping { keys, aggregates: aggregates.into_iter().collect() });
        self
    }

    /// Checks the names and decides what to send. It describes objects, and runs no query.
    pub async fn plan(self) -> Result<Plan> {
        Plan::of_scan(self).await
    }

    /// Plans the read and returns its rows.
    pub async fn stream(self) -> Result<Batches> {
        Ok(self.plan().await?.stream())
    }
}
