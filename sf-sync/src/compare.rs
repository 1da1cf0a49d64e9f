//! Compares the copy's Ids with the org's, which finds what neither the cursor nor the delete log
//! shows: rows purged without a trace, hidden, shown again, or restored.

use futures::TryStreamExt;
use sf_scan::IdRange;
use sf_soql::Id;

use crate::events::Outlet;
use crate::inventory::{Version, versions};
use crate::reader::{Reader, collect_ids, rows};
use crate::run::Run;
use crate::state::Work;
use crate::{Error, Event, Inventory, KEY, Result};

/// A copy of fewer rows may lose any share of them.
const SIZEABLE_COPY: usize = 100;
/// Ids are so much smaller than rows that a window holds this many times more.
const IDS_PER_WINDOW_ROW: u64 = 4;
/// The most Ids asked for in one scan, which can then still send them as a filter.
const IDS_PER_SCAN: usize = 200_000;

#[derive(Default)]
struct Differences {
    copied_rows: usize,
    /// In the org, and missing from the copy or stale there.
    wanted: Vec<Id>,
    /// In the copy only.
    surplus: Vec<Id>,
}

pub(crate) async fn run(run: &Run, out: &mut Outlet) -> Result<()> {
    let reader = &*run.reader;
    let windows = if run.measures(&Work::AllRows) && reader.source.through.is_none() {
        let size = reader.options.window_rows.saturating_mul(IDS_PER_WINDOW_ROW);
        reader.all().plan().await?.id_ranges(size).await?
    } else {
        vec![IdRange::default()]
    };
    let mut differences = Differences::default();
    for window in windows {
        let (inventory, mut answer) = Inventory::new(window, reader.source.cursor.clone());
        out.send(Event::Inventory(inventory)).await;
        let copied = answer.try_recv().ok().flatten().ok_or(Error::InventoryUnanswered)?;
        differences.add(reader, window, copied).await?;
    }
    let Differences { copied_rows, wanted, surplus } = differences;
    tracing::info!(copied_rows, wanted = wanted.len(), surplus = surplus.len(), "compared Ids");
    for ids in wanted.chunks(reader.window_rows(&Work::AllRows).min(IDS_PER_SCAN as u64) as usize) {
        let scan = reader.live().keys(KEY, ids.iter().copied());
        let mut batches = rows(reader.with_columns(scan, &reader.source.schema)).await?;
        while let Some(batch) = batches.try_next().await? {
            for event in reader.events(&batch, false)? {
                out.send(event).await;
            }
        }
        // The comparison stays due, and after a stop has fewer rows to fetch.
        run.checkpoint(out).await;
    }
    check_loss(reader, unexplained(reader, &surplus, copied_rows).await?, copied_rows)?;
    if !surplus.is_empty() {
        out.send(Event::Delete(surplus)).await;
    }
    Ok(())
}

impl Differences {
    async fn add(
        &mut self,
        reader: &Reader,
        window: IdRange,
        mut copied: Vec<Version>,
    ) -> Result<()> {
        copied.sort_unstable();
        copied.dedup_by_key(|(id, _)| *id);
        let mut listed = vec![false; copied.len()];
        let cursor = reader.source.cursor.as_deref();
        let scan = reader.live().columns([KEY].into_iter().chain(cursor));
        let mut batches = rows(reader.bounds(window).await?.apply(scan)).await?;
        while let Some(batch) = batches.try_next().await? {
            for (id, stamp) in versions(&batch, cursor)? {
                let place = copied.binary_search_by_key(&id, |(id, _)| *id).ok();
                place.inspect(|place| listed[*place] = true);
                if place.is_none_or(|place| copied[place].1.is_some_and(|ours| Some(ours) != stamp))
                {
                    self.wanted.push(id);
                }
            }
        }
        self.copied_rows += copied.len();
        let unlisted = copied.into_iter().zip(listed).filter(|(_, listed)| !listed);
        self.surplus.extend(unlisted.map(|((id, _), _)| id));
        Ok(())
    }
}

/// How many surplus rows may only be hidden, counted until they are few enough. Those that
/// Salesforce shows in the recycle bin or outside the filter are known to have left.
async fn unexplained(reader: &Reader, surplus: &[Id], copied_rows: usize) -> Result<usize> {
    let mut gone = surplus.len();
    for ids in surplus.chunks(IDS_PER_SCAN) {
        if !is_mass_delete(reader, gone, copied_rows) {
            break;
        }
        match count_departed(reader, ids).await {
            Ok(departed) => gone -= departed,
            Err(error) if error.is_refusal() => break,
            Err(error) => return Err(error),
        }
    }
    Ok(gone)
}

/// Being shown is not enough: a user who may no longer list files can still read each by its Id.
async fn count_departed(reader: &Reader, ids: &[Id]) -> Result<usize> {
    let shown: Vec<_> =
        collect_ids(rows(reader.all().keys(KEY, ids.iter().copied())).await?).await?;
    let belonging: Vec<_> =
        collect_ids(rows(reader.live().keys(KEY, shown.iter().copied())).await?).await?;
    Ok(shown.len().saturating_sub(belonging.len()))
}

fn is_mass_delete(reader: &Reader, gone: usize, rows: usize) -> bool {
    !reader.options.allow_mass_delete && rows >= SIZEABLE_COPY && gone > rows / 10
}

/// Fails if a copy of `rows` rows may not lose `gone` of them without a record of their deletion.
pub(crate) fn check_loss(reader: &Reader, gone: usize, rows: usize) -> Result<()> {
    if is_mass_delete(reader, gone, rows) {
        return Err(Error::MassDelete { object: reader.source.object.clone(), gone, rows });
    }
    Ok(())
}
