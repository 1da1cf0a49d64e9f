//! Groups and aggregates rows, or merges the partial results that Salesforce computed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, Int64Type};
use arrow_array::{
    Array, ArrayRef, ArrowNativeTypeOp, ArrowPrimitiveType, Int64Array, PrimitiveArray,
    RecordBatch, new_null_array,
};
use arrow_row::{OwnedRow, RowConverter, SortField};
use arrow_schema::{ArrowError, DataType, SchemaRef};
use sf_soql::Aggregate;

type Result<T> = std::result::Result<T, ArrowError>;

/// One aggregate's running value for every group.
trait Accumulator: Send {
    /// `groups` gives each row's group; there are `count` groups so far.
    fn update(&mut self, values: &ArrayRef, groups: &[usize], count: usize) -> Result<()>;
    fn finish(&mut self, count: usize) -> Result<ArrayRef>;
}

pub(crate) struct Aggregator {
    schema: SchemaRef,
    keys: Vec<String>,
    encoder: RowConverter,
    groups: HashMap<Box<[u8]>, usize>,
    /// With the column that each reads; `None` for `count(*)`.
    accumulators: Vec<(Option<String>, Box<dyn Accumulator>)>,
}

impl Aggregator {
    /// Aggregates rows of the schema `rows`. `schema` has the keys, then the aggregates.
    pub fn of_rows(
        schema: SchemaRef,
        keys: &[String],
        aggregates: &[Aggregate],
        rows: &SchemaRef,
    ) -> Result<Self> {
        let accumulator = |aggregate: &Aggregate| {
            let input = || {
                Ok::<_, ArrowError>(
                    rows.field_with_name(aggregate.column().unwrap_or_default())?.data_type(),
                )
            };
            let accumulator: Box<dyn Accumulator> = match aggregate {
                Aggregate::CountAll | Aggregate::Count(_) => Box::new(Count::default()),
                Aggregate::CountDistinct(_) => {
                    Box::new(Distinct { encoder: encoder([input()?])?, seen: Vec::new() })
                }
                _ => combiner(aggregate, input()?)?,
            };
            Ok((aggregate.column().map(str::to_owned), accumulator))
        };
        Self::new(schema, keys.to_vec(), aggregates.iter().map(accumulator).collect::<Result<_>>()?)
    }

    /// Merges batches that have `schema` already, each holding the aggregates of different rows.
    pub fn of_partials(schema: SchemaRef, aggregates: &[Aggregate]) -> Result<Self> {
        let (keys, values) = schema.fields().split_at(schema.fields().len() - aggregates.len());
        let accumulators = aggregates.iter().zip(values).map(|(aggregate, field)| {
            Ok((Some(field.name().clone()), combiner(aggregate, field.data_type())?))
        });
        let accumulators = accumulators.collect::<Result<_>>()?;
        let keys = keys.iter().map(|key| key.name().clone()).collect();
        Self::new(schema, keys, accumulators)
    }

    fn new(
        schema: SchemaRef,
        keys: Vec<String>,
        accumulators: Vec<(Option<String>, Box<dyn Accumulator>)>,
    ) -> Result<Self> {
        let encoder = encoder(schema.fields().iter().take(keys.len()).map(|key| key.data_type()))?;
        Ok(Self { schema, keys, encoder, groups: HashMap::new(), accumulators })
    }

    pub fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut groups = vec![0; batch.num_rows()];
        if !self.keys.is_empty() {
            let keys = self.keys.iter().map(|key| super::column(batch, key).cloned());
            let keys = self.encoder.convert_columns(&keys.collect::<Result<Vec<_>>>()?)?;
            for (group, key) in groups.iter_mut().zip(&keys) {
                let next = self.groups.len();
                *group = match self.groups.get(key.data()) {
                    Some(known) => *known,
                    None => *self.groups.entry(key.data().into()).or_insert(next),
                };
            }
        }
        let count = self.group_count();
        let every_row: ArrayRef = Arc::new(Int64Array::from_value(0, batch.num_rows()));
        self.accumulators.iter_mut().try_for_each(|(column, accumulator)| {
            let values =
                column.as_ref().map_or(Ok(&every_row), |name| super::column(batch, name))?;
            accumulator.update(values, &groups, count)
        })
    }

    pub fn finish(mut self) -> Result<RecordBatch> {
        let count = self.group_count();
        let mut keys: Vec<_> = self.groups.iter().collect();
        keys.sort_unstable_by_key(|(_, group)| **group);
        let parser = self.encoder.parser();
        let mut columns =
            self.encoder.convert_rows(keys.iter().map(|(key, _)| parser.parse(key)))?;
        for (_, accumulator) in &mut self.accumulators {
            columns.push(accumulator.finish(count)?);
        }
        super::batch(&self.schema, columns, count)
    }

    /// Without keys there is one group, even of no rows.
    fn group_count(&self) -> usize {
        if self.keys.is_empty() { 1 } else { self.groups.len() }
    }
}

fn encoder<'a>(types: impl IntoIterator<Item = &'a DataType>) -> Result<RowConverter> {
    RowConverter::new(types.into_iter().cloned().map(SortField::new).collect())
}

/// The accumulator that combines values of the aggregate's own result type.
fn combiner(aggregate: &Aggregate, data_type: &DataType) -> Result<Box<dyn Accumulator>> {
    fn sum<T: ArrowPrimitiveType>(
        data_type: &DataType,
        start: Option<T::Native>,
    ) -> Box<dyn Accumulator> {
        Box::new(Sum::<T> { data_type: data_type.clone(), start, sums: Vec::new() })
    }
    Ok(match (aggregate, data_type) {
        (Aggregate::Min(_) | Aggregate::Max(_), _) => Box::new(Extreme {
            greatest: matches!(aggregate, Aggregate::Max(_)),
            encoder: encoder([data_type])?,
            data_type: data_type.clone(),
            best: Vec::new(),
        }),
        (Aggregate::Sum(_), DataType::Float64) => sum::<Float64Type>(data_type, None),
        (Aggregate::Sum(_), DataType::Decimal128(..)) => sum::<Decimal128Type>(data_type, None),
        (Aggregate::Sum(_), _) => sum::<Int64Type>(data_type, None),
        _ => sum::<Int64Type>(data_type, Some(0)),
    })
}

/// The rows that have a value, each with its group.
fn present<'a>(
    values: &'a ArrayRef,
    groups: &'a [usize],
) -> impl Iterator<Item = (usize, usize)> + 'a {
    groups.iter().copied().enumerate().filter(|(row, _)| values.is_valid(*row))
}

#[derive(Default)]
struct Count(Vec<i64>);

impl Accumulator for Count {
    fn update(&mut self, values: &ArrayRef, groups: &[usize], count: usize) -> Result<()> {
        self.0.resize(count, 0);
        present(values, groups).for_each(|(_, group)| self.0[group] += 1);
        Ok(())
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        self.0.resize(count, 0);
        Ok(Arc::new(Int64Array::from(std::mem::take(&mut self.0))))
    }
}

struct Distinct {
    encoder: RowConverter,
    seen: Vec<HashSet<Box<[u8]>>>,
}

impl Accumulator for Distinct {
    fn update(&mut self, values: &ArrayRef, groups: &[usize], count: usize) -> Result<()> {
        self.seen.resize_with(count, HashSet::new);
        let encoded = self.encoder.convert_columns(std::slice::from_ref(values))?;
        for (row, group) in present(values, groups) {
            self.seen[group].insert(encoded.row(row).data().into());
        }
        Ok(())
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        self.seen.resize_with(count, HashSet::new);
        Ok(Arc::new(Int64Array::from_iter_values(self.seen.iter().map(|seen| seen.len() as i64))))
    }
}

struct Extreme {
    greatest: bool,
    encoder: RowConverter,
    data_type: DataType,
    best: Vec<Option<OwnedRow>>,
}

impl Accumulator for Extreme {
    fn update(&mut self, values: &ArrayRef, groups: &[usize], count: usize) -> Result<()> {
        self.best.resize(count, None);
        let encoded = self.encoder.convert_columns(std::slice::from_ref(values))?;
        for (row, group) in present(values, groups) {
            let value = encoded.row(row);
            let beats = |best: &OwnedRow| {
                if self.greatest { value > best.row() } else { value < best.row() }
            };
            if self.best[group].as_ref().is_none_or(beats) {
                self.best[group] = Some(value.owned());
            }
        }
        Ok(())
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        self.best.resize(count, None);
        let null = self.encoder.convert_columns(&[new_null_array(&self.data_type, 1)])?;
        let rows = self.best.iter().map(|best| best.as_ref().map_or(null.row(0), OwnedRow::row));
        Ok(self.encoder.convert_rows(rows)?.swap_remove(0))
    }
}

struct Sum<T: ArrowPrimitiveType> {
    data_type: DataType,
    /// The result for a group without values.
    start: Option<T::Native>,
    sums: Vec<Option<T::Native>>,
}

impl<T: ArrowPrimitiveType> Accumulator for Sum<T> {
    fn update(&mut self, values: &ArrayRef, groups: &[usize], count: usize) -> Result<()> {
        self.sums.resize(count, self.start);
        let numbers = values
            .as_primitive_opt::<T>()
            .ok_or_else(|| ArrowError::InvalidArgumentError("only numbers can be summed".into()))?;
        for (row, group) in present(values, groups) {
            let sum = self.sums[group].unwrap_or_default().add_checked(numbers.value(row));
            // Arrow's own message would show the values.
            self.sums[group] =
                Some(sum.map_err(|_| ArrowError::ArithmeticOverflow("in a sum".into()))?);
        }
        Ok(())
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        self.sums.resize(count, self.start);
        let sums: PrimitiveArray<T> = self.sums.iter().copied().collect();
        Ok(Arc::new(sums.with_data_type(self.data_type.clone())))
    }
}
