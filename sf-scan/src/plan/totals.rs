//! The aggregate query that stands in for a read of the rows.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{BooleanArray, RecordBatch};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use arrow_select::nullif::nullif;
use sf_soql::ast::{Expr, Function, Item, Name, Query};
use sf_soql::{Aggregate, Reason};

use super::source::Source;
use super::steps::Level;
use crate::fetch::Read;
use crate::fetch::ranges::IdRange;
use crate::{ReadOptions, Result, Transport, local};

pub(crate) enum Totals {
    /// `SELECT COUNT()`, which more objects accept than any other aggregate.
    RowCount,
    Grouped(Grouped),
}

#[derive(Default)]
pub(crate) struct Grouped {
    group_by: Vec<Expr>,
    /// What is selected, without repeats, and the field that each is decoded into.
    selected: Vec<(Expr, Field)>,
    /// For each output column its place in `selected`, and for a sum that of its count.
    outputs: Vec<(usize, Option<usize>)>,
}

impl Totals {
    /// `None` if the caller wants rows, and otherwise the query or the reason against it.
    pub(super) fn new(
        source: &Source,
        level: Level,
        exact: bool,
        slices: usize,
    ) -> Option<Result<Self, Reason>> {
        let counts_rows = match &source.grouping {
            Some(grouping) => {
                grouping.keys.is_empty()
                    && grouping.aggregates.iter().all(|it| *it == Aggregate::CountAll)
            }
            None if source.schema.fields().is_empty() && source.request.limit.is_none() => true,
            None => return None,
        };
        let options = &source.request.options;
        Some(level.allows(source, Level::Everything).and_then(|()| match () {
            () if !exact => Err(Reason::LocalFilter),
            () if counts_rows && options.transport == Transport::Bulk => Err(Reason::ForcedBulk),
            () if counts_rows => {
                source.table.aggregate(&Aggregate::CountAll).map(|_| Self::RowCount)
            }
            () if !options.aggregate_pushdown => Err(Reason::Disabled),
            () if slices > 1 && !source.has_mergeable_totals() => Err(Reason::ParallelParts),
            () => Grouped::new(source).map(Self::Grouped),
        }))
    }

    pub fn query(&self, read: &Read, range: IdRange) -> Query {
        let (select, group_by) = match self {
            Self::RowCount => (vec![Expr::Call(Function::Count, Vec::new()).into()], Vec::new()),
            Self::Grouped(grouped) => {
                let item = |(expr, field): &(Expr, Field)| {
                    Item::Expr(expr.clone(), Name::parse(field.name()).ok())
                };
                (grouped.selected.iter().map(item).collect(), grouped.group_by.clone())
            }
        };
        Query { select, group_by, ..read.query.clone() }.and(range.conditions())
    }

    pub(super) fn transport_reason(&self, options: &ReadOptions) -> String {
        match (self, options.transport) {
            (Self::RowCount, Transport::Auto) => "auto: count pushdown",
            (Self::RowCount, _) => "count pushdown",
            (Self::Grouped(_), _) => "aggregate pushdown",
        }
        .into()
    }
}

impl Grouped {
    fn new(source: &Source) -> Result<Self, Reason> {
        let mut this = Self::default();
        let mut fields = source.schema.fields().iter().map(|field| field.data_type());
        for (key, data_type) in source.grouping.iter().flat_map(|it| &it.keys).zip(&mut fields) {
            let key = source.table.group_key(key)?;
            let place = this.select(&key, data_type);
            this.outputs.push((place, None));
            if !this.group_by.contains(&key) {
                this.group_by.push(key);
            }
        }
        for (aggregate, data_type) in
            source.grouping.iter().flat_map(|it| &it.aggregates).zip(fields)
        {
            let place = this.select(&source.table.aggregate(aggregate)?, data_type);
            // It is not documented whether the sum of no values is null or zero.
            let count = match aggregate {
                Aggregate::Sum(column) => Some(this.select(
                    &source.table.aggregate(&Aggregate::Count(column.clone()))?,
                    &DataType::Int64,
                )),
                _ => None,
            };
            this.outputs.push((place, count));
        }
        Ok(this)
    }

    fn select(&mut self, expr: &Expr, data_type: &DataType) -> usize {
        self.selected.iter().position(|(known, _)| known == expr).unwrap_or_else(|| {
            let place = self.selected.len();
            self.selected
                .push((expr.clone(), Field::new(format!("a{place}"), data_type.clone(), true)));
            place
        })
    }

    pub fn reply_schema(&self) -> SchemaRef {
        Arc::new(Schema::new(
            self.selected.iter().map(|(_, field)| field.clone()).collect::<Vec<_>>(),
        ))
    }

    /// A reply's rows in the output's schema.
    pub fn arrange(&self, reply: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
        let column = |(place, count): &(usize, Option<usize>)| match count {
            None => Ok(reply.column(*place).clone()),
            Some(count) => {
                let is_empty = BooleanArray::from_unary(
                    reply.column(*count).as_primitive::<Int64Type>(),
                    |count| count == 0,
                );
                nullif(reply.column(*place), &is_empty)
            }
        };
        Ok(local::batch(
            schema,
            self.outputs.iter().map(column).collect::<Result<_, _>>()?,
            reply.num_rows(),
        )?)
    }
}
