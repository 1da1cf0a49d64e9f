//! The way of the rows: fetched, checked, sorted, limited, given their files, and shaped.

use std::sync::Arc;

use arrow_array::{BooleanArray, RecordBatch};
use arrow_select::nullif::nullif;
use async_stream::try_stream;
use futures::{StreamExt, TryStreamExt, future, stream};

use crate::fetch::{BatchStream, Context, Read, tasks};
use crate::local::filter::Filter;
use crate::local::sort::Sorter;
use crate::plan::shape::Output;
use crate::plan::source::Source;
use crate::plan::steps::Steps;
use crate::{Result, files, local};

pub(super) fn run(cx: Arc<Context>, source: Arc<Source>, steps: Arc<Steps>) -> BatchStream {
    let mut rows = checked(&cx, &source, &steps);
    if !steps.sort.is_empty() {
        rows = sorted(rows, Sorter::new(steps.sort.clone(), steps.limit));
    }
    if let Some(limit) = steps.limit {
        rows = local::window(rows, 0, limit);
    }
    let all_are_wanted = steps.exact && steps.sort.is_empty() && source.request.limit.is_none();
    let rows = files::attach(&cx, rows, &source.files, all_are_wanted);
    let shape = move |batch: RecordBatch| {
        Ok(local::batch(
            &source.schema,
            Output::build_all(&source.outputs, &batch)?,
            batch.num_rows(),
        )?)
    };
    rows.map(move |batch| shape(batch?)).boxed()
}

/// The fetched rows that pass the filters.
pub(super) fn checked(cx: &Arc<Context>, source: &Source, steps: &Arc<Steps>) -> BatchStream {
    let slices = steps.reads.len();
    // Requests sent ahead are wasted if a limit ends the read first.
    let may_end_early = steps
        .reads
        .iter()
        .any(|(read, _)| read.may_stop_early || read.query.limit.is_some() && slices > 1);
    let (lanes, at_once) = (
        cx.client.max_in_flight(),
        if may_end_early { 1 } else { slices.min(cx.client.max_in_flight()) },
    );
    if slices > 1
        && !may_end_early
        && let Err(refused) =
            cx.client.admit(&format!("reading {} in slices", cx.object), slices as u64)
    {
        return stream::once(future::err(refused.into())).boxed();
    }
    let filter =
        Arc::new(Filter::new(source.filters.iter().chain(&source.keys).filter(|_| steps.recheck)));
    let (cx, steps) = (cx.clone(), steps.clone());
    let parts = stream::iter(0..slices).map(move |slice| {
        let (read, claim) = &steps.reads[slice];
        let (claim, filter) = (Filter::new(claim), filter.clone());
        let rows = Read { lanes: lanes / at_once, ..read.clone() }.rows(&cx);
        Ok(rows
            .map(move |batch| Ok(filter.apply(claim.apply(without_orphaned_booleans(batch?)?)?)?))
            .boxed())
    });
    tasks::merge(parts, at_once)
}

/// Bulk may write `false` for a boolean of a parent that does not exist.
fn without_orphaned_booleans(batch: RecordBatch) -> Result<RecordBatch> {
    let mut columns = batch.columns().to_vec();
    for (field, column) in batch.schema_ref().fields().iter().zip(&mut columns) {
        if let Some(id) = Source::presence_column(field)
            && let Some(present) = local::column(&batch, &id)?.nulls()
        {
            *column = nullif(column, &BooleanArray::new(!present.inner(), None))?;
        }
    }
    Ok(local::batch(batch.schema_ref(), columns, batch.num_rows())?)
}

fn sorted(mut rows: BatchStream, mut sorter: Sorter) -> BatchStream {
    Box::pin(try_stream! {
        while let Some(batch) = rows.try_next().await? {
            sorter = tasks::compute(move || sorter.push(batch).map(|()| sorter)).await?;
        }
        if let Some(batch) = tasks::compute(move || Ok(sorter.take_sorted()?)).await? {
            yield batch;
        }
    })
}
