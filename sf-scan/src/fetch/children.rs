//! Completes lists of children that continue on pages of their own.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ListArray, RecordBatch, StructArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{ArrowError, DataType, Fields, Schema};
use arrow_select::concat::concat;
use futures::future::{BoxFuture, try_join_all};

use super::Context;
use super::pages::{Address, Source, next_link};
use crate::decode::IncompleteChildren;
use crate::{Error, Result, local};

/// The children that belong at the end of one list.
struct Remainder<'a> {
    column: &'a [usize],
    row: usize,
    pages: &'a [StructArray],
}

pub(super) fn complete(
    cx: &Arc<Context>,
    batch: RecordBatch,
    lists: Vec<IncompleteChildren>,
) -> BoxFuture<'_, Result<RecordBatch>> {
    Box::pin(async move {
        if lists.is_empty() {
            return Ok(batch);
        }
        let fields = batch.schema_ref().fields();
        let pages = try_join_all(lists.iter().map(|list| remaining(cx, fields, list))).await?;
        let remainders = lists.iter().zip(&pages).map(|(list, pages)| Remainder {
            column: &list.column,
            row: list.row,
            pages,
        });
        let columns = splice(batch.columns(), &remainders.collect::<Vec<_>>())?;
        Ok(local::batch(batch.schema_ref(), columns, batch.num_rows())?)
    })
}

async fn remaining(
    cx: &Arc<Context>,
    fields: &Fields,
    list: &IncompleteChildren,
) -> Result<Vec<StructArray>> {
    let members = list.column.iter().try_fold(fields, |fields, index| {
        match fields.get(*index)?.data_type() {
            DataType::List(item) => match item.data_type() {
                DataType::Struct(members) => Some(members),
                _ => None,
            },
            _ => None,
        }
    });
    let source =
        Source::new(cx, &Arc::new(Schema::new(members.ok_or(Error::MissingPage)?.clone())))?;
    let (mut pages, mut followed, mut next) =
        (Vec::new(), HashSet::new(), Some(list.next_records_url.clone()));
    while let Some(link) = next {
        if !followed.insert(link.clone()) {
            return Err(Error::EndlessPaging);
        }
        let page = source.fetch(Address::Link(link)).await?;
        next = next_link(&page.envelope)?;
        pages.push(page.batch.into());
    }
    Ok(pages)
}

fn splice(columns: &[ArrayRef], remainders: &[Remainder<'_>]) -> Result<Vec<ArrayRef>, ArrowError> {
    let extend = |(index, column): (usize, &ArrayRef)| {
        let (own, nested): (Vec<_>, Vec<_>) = remainders
            .iter()
            .filter_map(|it| Some(Remainder { column: it.column.strip_prefix(&[index])?, ..*it }))
            .partition(|it| it.column.is_empty());
        let Some(list) = column.as_list_opt::<i32>().filter(|_| own.len() + nested.len() > 0)
        else {
            return Ok(column.clone());
        };
        let (item, offsets, items, nulls) = list.clone().into_parts();
        // Nested lists go first, since their rows are counted among the items as they are now.
        let (members, arrays, _) = items.as_struct().clone().into_parts();
        let items = StructArray::try_new(members, splice(&arrays, &nested)?, None)?;
        let (mut pieces, mut lengths, mut copied) =
            (Vec::new(), offsets.lengths().collect::<Vec<_>>(), 0);
        for remainder in own {
            let end = offsets[remainder.row + 1] as usize;
            pieces.push(items.slice(copied, end - copied));
            pieces.extend_from_slice(remainder.pages);
            lengths[remainder.row] += remainder.pages.iter().map(Array::len).sum::<usize>();
            copied = end;
        }
        pieces.push(items.slice(copied, items.len() - copied));
        let items = concat(&pieces.iter().map(|piece| piece as &dyn Array).collect::<Vec<_>>())?;
        Ok(Arc::new(ListArray::try_new(item, OffsetBuffer::from_lengths(lengths), items, nulls)?)
            as ArrayRef)
    };
    columns.iter().enumerate().map(extend).collect()
}
