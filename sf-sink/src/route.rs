//! Picks the API, and cuts the input into parcels of its size.

use bytes::Bytes;
use sf_transport::write::{MAX_COLLECTION_ROWS, Operation};

use crate::{
    Api, Concurrency,
    layout::Layout,
    rows::{Row, Rows},
};

/// Up to ten REST calls are quicker than any job, and cost no Bulk batch.
pub(crate) const SMALL_ROWS: u64 = 2000;
const SMALL_BYTES: u64 = 50_000_000;
/// Well inside the 37.5 MB that a JSON body may hold. A larger file goes by multipart upload.
const REST_BYTES: usize = 10_000_000;
/// Salesforce takes 150 MB after base64.
pub(crate) const JOB_BYTES: usize = 100_000_000;
/// Bounds what is kept beside the text when rows are narrow.
const PARCEL_ROWS: usize = 500_000;
/// A zip holds 1,000 files, `request.txt` among them.
const ZIP_FILES: usize = 999;
/// What a zip spends on an entry beyond its content, with room to spare.
const ZIP_ENTRY_BYTES: usize = 160;
/// Salesforce cuts a Bulk 2.0 job into batches of this size.
pub(crate) const BATCH_ROWS: u64 = 10_000;

/// What one call, batch or job may hold.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Capacity {
    rows: usize,
    bytes: usize,
    /// What a row with a file takes beyond its own bytes.
    per_file: usize,
    is_bulk: bool,
}

impl Capacity {
    pub(crate) fn of(api: Api, layout: &Layout) -> Self {
        let (options, header) = (&layout.options, layout.header.len());
        let (rows, bytes, per_file) = match api {
            Api::Rest | Api::Auto => (MAX_COLLECTION_ROWS, REST_BYTES, 0),
            Api::Bulk => (PARCEL_ROWS, JOB_BYTES - header.min(JOB_BYTES), 0),
            Api::Bulk1 => {
                let zipped = layout.file_column().is_some();
                let (rows, extra) =
                    if zipped { (ZIP_FILES, ZIP_ENTRY_BYTES) } else { (usize::MAX, 0) };
                let bytes = options.max_bytes_per_batch.saturating_sub(header + extra);
                (options.max_records_per_batch.min(rows), bytes, extra)
            }
        };
        Self { rows, bytes, per_file, is_bulk: matches!(api, Api::Bulk | Api::Bulk1) }
    }

    fn size(&self, row: &Row) -> usize {
        row.size() + if row.file.is_some() { self.per_file } else { 0 }
    }

    /// Whether the row can go with others. If not, it goes by REST, or alone.
    pub(crate) fn takes(&self, row: &Row) -> bool {
        self.size(row) <= self.bytes && !(self.is_bulk && row.rest_only)
    }

    /// Cuts the chosen rows into loads. A row that is too large is a load by itself.
    pub(crate) fn cut(&self, rows: &Rows, chosen: &[usize]) -> Vec<Vec<usize>> {
        let (mut loads, mut load) = (Vec::<Vec<usize>>::new(), Load::default());
        for index in chosen {
            let size = self.size(&rows.rows[*index]);
            match loads.last_mut() {
                Some(last) if load.has_room(self, size) => last.push(*index),
                _ => {
                    loads.push(vec![*index]);
                    load = Load::default();
                }
            }
            load.add(size);
        }
        loads
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Load {
    rows: usize,
    bytes: usize,
}

impl Load {
    fn has_room(&self, capacity: &Capacity, size: usize) -> bool {
        self.rows < capacity.rows && self.bytes + size <= capacity.bytes
    }

    fn add(&mut self, size: usize) {
        (self.rows, self.bytes) = (self.rows + 1, self.bytes + size);
    }
}

/// Gathers consecutive rows into parcels that fill one call, batch or job.
#[derive(Default)]
pub(crate) struct Packer {
    parcel: Rows,
    load: Load,
    /// The bytes of rows that are refused or go another way.
    aside: usize,
}

impl Packer {
    /// Adds the row, whose line is in `text`, unless the parcel is full.
    pub(crate) fn add(&mut self, capacity: &Capacity, text: &Bytes, row: &mut Row) -> bool {
        let rows = self.parcel.rows.len();
        let (size, counts) = (capacity.size(row), row.is_unsent() && capacity.takes(row));
        let fits = match counts {
            true => self.load.has_room(capacity, size),
            false => self.aside + size <= REST_BYTES,
        };
        if !(rows == 0 || fits && rows < PARCEL_ROWS) {
            return false;
        }
        if counts {
            self.load.add(size)
        } else {
            self.aside += size
        }
        self.parcel.push(text, std::mem::take(row));
        true
    }

    /// The parcel so far. The packer starts on the next.
    pub(crate) fn take(&mut self) -> Rows {
        let parcel = std::mem::take(self).parcel;
        self.parcel.before = parcel.before + parcel.rows.len() as u64;
        parcel
    }
}

/// The size of the rows that are to be sent.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) rows: u64,
    bytes: u64,
    without_key: u64,
    rest_only: u64,
    /// Rows too large for any call but their own.
    large: u64,
    large_bytes: u64,
}

impl Tally {
    pub(crate) fn add(&mut self, layout: &Layout, rows: &Rows) {
        let needs_keys = layout.keyed && layout.operation == Operation::Insert;
        for row in rows.rows.iter().filter(|row| row.is_unsent()) {
            let (size, large) = (row.size() as u64, row.size() > REST_BYTES);
            self.rows += 1;
            self.bytes += size;
            self.without_key += u64::from(needs_keys && row.key_length == 0);
            self.rest_only += u64::from(row.rest_only && !large);
            self.large += u64::from(large);
            self.large_bytes += if large { size } else { 0 };
        }
    }

    pub(crate) fn is_small(&self) -> bool {
        self.rows <= SMALL_ROWS && self.bytes <= SMALL_BYTES
    }

    /// The API for these rows. Unless they are few, they need only be the first of the input.
    pub(crate) fn api(&self, layout: &Layout) -> Api {
        match layout.options.api {
            Api::Auto if layout.options.concurrency == Concurrency::Serial => Api::Bulk1,
            Api::Auto if self.is_small() && layout.operation != Operation::HardDelete => Api::Rest,
            Api::Auto
                if !layout.keyed || self.without_key > 0 || layout.file_column().is_some() =>
            {
                Api::Bulk1
            }
            Api::Auto => Api::Bulk,
            chosen => chosen,
        }
    }

    /// The least API calls and Bulk batches that these rows take.
    pub(crate) fn cost(&self, api: Api, layout: &Layout) -> (u64, u64) {
        let capacity = Capacity::of(api, layout);
        let aside = if capacity.is_bulk { self.rest_only } else { 0 };
        let rows = self.rows - self.large - aside;
        let by_bytes = (self.bytes - self.large_bytes).div_ceil(capacity.bytes.max(1) as u64);
        let loads = rows.div_ceil(capacity.rows as u64).max(by_bytes).min(rows);
        let others = self.large + aside.div_ceil(MAX_COLLECTION_ROWS as u64);
        match api {
            _ if loads == 0 => (others, 0),
            Api::Rest | Api::Auto => (others + loads, 0),
            // The limits; then for each job create, upload, close and poll.
            Api::Bulk => (others + 1 + 4 * loads, rows.div_ceil(BATCH_ROWS).max(loads)),
            // The limits, create, a poll and close; and for each batch upload and results.
            Api::Bulk1 => (others + 4 + 2 * loads, loads),
        }
    }
}
