//! Reads an object whose fields, with their formulas expanded, are too much for one query: first
//! the Ids, then the fields for each page of Ids, in as many groups as Salesforce needs.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, BooleanArray, RecordBatch, StringArray, UInt32Array, new_null_array};
use arrow_schema::{FieldRef, Schema, SchemaRef};
use arrow_select::concat::concat_batches;
use arrow_select::filter::filter_record_batch;
use arrow_select::take::take;
use async_stream::try_stream;
use sf_soql::Path;
use sf_soql::ast::{Condition, Expr, Literal, Query};

use super::{BatchStream, Context, Pages, Read, rest, select_list};
use crate::{Result, Transport, local};

pub(super) fn read(cx: &Arc<Context>, read: Read) -> Result<BatchStream> {
    cx.stats.note("the fields were too complicated for one query, and were read in groups");
    let id = Arc::new(read.schema.field_with_name("Id")?.clone());
    let others: Vec<_> =
        read.schema.fields().iter().filter(|field| **field != id).cloned().collect();
    let mut ids = Read {
        schema: Arc::new(Schema::new([id.clone()])),
        transport: Transport::Rest,
        ..read.clone()
    };
    ids.query.select = select_list(&ids.schema)?;
    let pages = rest::read(cx.clone(), ids, 0);
    let mut groups =
        Groups { cx: cx.clone(), object: read.query.from, id, groups: halves(others).collect() };
    Ok(Box::pin(try_stream! {
        for await page in pages {
            let page = page?;
            if page.num_rows() > 0 {
                yield groups.fill(page.column(0), &read.schema).await?;
            }
        }
    }))
}

struct Groups {
    cx: Arc<Context>,
    object: Path,
    id: FieldRef,
    groups: VecDeque<Vec<FieldRef>>,
}

impl Groups {
    /// The whole rows for these Ids, less any that were deleted meanwhile.
    async fn fill(&mut self, ids: &ArrayRef, schema: &SchemaRef) -> Result<RecordBatch> {
        let wanted = ids.as_string::<i32>();
        let mut columns = HashMap::from([(self.id.name().clone(), ids.clone())]);
        let mut exists = vec![true; wanted.iter().len()];
        let mut pending = std::mem::take(&mut self.groups);
        while let Some(group) = pending.pop_front() {
            let rows = match self.fetch(wanted, &group).await {
                Err(error) if error.is_too_complicated() && group.len() > 1 => {
                    pending.extend(halves(group));
                    continue;
                }
                rows => rows?,
            };
            let found: HashMap<_, _> =
                rows.column(0).as_string::<i32>().iter().zip(0_u32..).collect();
            let places: UInt32Array = wanted.iter().map(|id| found.get(&id).copied()).collect();
            exists.iter_mut().zip(&places).for_each(|(exists, place)| *exists &= place.is_some());
            for (field, values) in group.iter().zip(&rows.columns()[1..]) {
                columns.insert(field.name().clone(), take(values, &places, None)?);
            }
            self.groups.push_back(group);
        }
        let column = |field: &FieldRef| {
            columns
                .remove(field.name())
                .unwrap_or_else(|| new_null_array(field.data_type(), exists.len()))
        };
        let whole =
            local::batch(schema, schema.fields().iter().map(column).collect(), exists.len())?;
        Ok(filter_record_batch(&whole, &BooleanArray::from(exists))?)
    }

    async fn fetch(&self, ids: &StringArray, group: &[FieldRef]) -> Result<RecordBatch> {
        let schema = Arc::new(Schema::new([std::slice::from_ref(&self.id), group].concat()));
        let values = ids.iter().flatten().map(|id| Literal::Text(id.to_owned())).collect();
        let listed = Condition::In { expr: Expr::Field(Path::id()), negated: false, values };
        let query = Query::new(select_list(&schema)?, self.object.clone()).and([listed]);
        Ok(concat_batches(&schema, &Pages::all(&self.cx, &query, &schema).await?)?)
    }
}

fn halves(mut fields: Vec<FieldRef>) -> impl Iterator<Item = Vec<FieldRef>> {
    let second = fields.split_off(fields.len() / 2);
    [fields, second].into_iter().filter(|half| !half.is_empty())
}
