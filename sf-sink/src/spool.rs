//! Keeps rows in memory while they are few, and then in a temporary file that only we can read.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

use bytes::{Buf, BufMut, Bytes};

use crate::{
    Outcome,
    rows::{Row, Rows},
};

const MEMORY_BYTES: usize = 8 << 20;

/// None of our locks guards state that a panic could leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Debug)]
enum Place {
    Memory(Bytes),
    File(Range<u64>),
}

/// Runs of rows, put in any order and read in input order.
#[derive(Default)]
pub(crate) struct Spool {
    places: BTreeMap<u64, Place>,
    in_memory: usize,
    file: Option<File>,
}

impl Spool {
    /// After an error the rows are not held.
    pub(crate) fn put(&mut self, rows: &Rows) -> io::Result<()> {
        self.place(rows, MEMORY_BYTES)
    }

    /// For outcomes, whose loss would show written rows as not sent. If the file fails they stay in
    /// memory, and the error only warns.
    pub(crate) fn keep(&mut self, rows: &Rows) -> io::Result<()> {
        self.put(rows).or_else(|error| self.place(rows, usize::MAX).and(Err(error)))
    }

    fn place(&mut self, rows: &Rows, memory_bytes: usize) -> io::Result<()> {
        let index = index(rows)?;
        let files = rows.rows.iter().filter_map(Row::file);
        let lines = rows.lines(0..rows.rows.len());
        let lines = lines.iter().map(|lines| &lines[..]);
        let parts: Vec<&[u8]> = [&index[..]].into_iter().chain(lines).chain(files).collect();
        let size: usize = parts.iter().map(|part| part.len()).sum();
        let place = if self.in_memory + size <= memory_bytes {
            self.in_memory += size;
            Place::Memory(parts.concat().into())
        } else {
            let file = match &mut self.file {
                Some(file) => file,
                // It is created for its owner alone, and loses its name at once.
                none => none.insert(tempfile::NamedTempFile::new()?.into_file()),
            };
            let start = file.seek(SeekFrom::End(0))?;
            parts.iter().try_for_each(|part| file.write_all(part))?;
            Place::File(start..start + size as u64)
        };
        self.places.insert(rows.before, place);
        Ok(())
    }

    /// The first run that follows at least `before` rows.
    pub(crate) fn next(&mut self, before: u64) -> io::Result<Option<Rows>> {
        let Some((before, place)) = self.places.range(before..).next() else { return Ok(None) };
        let bytes = match (place, &mut self.file) {
            (Place::Memory(bytes), _) => bytes.clone(),
            (Place::File(range), Some(file)) => {
                let mut bytes = Vec::with_capacity((range.end - range.start) as usize);
                file.seek(SeekFrom::Start(range.start))?;
                file.take(range.end - range.start).read_to_end(&mut bytes)?;
                bytes.into()
            }
            (Place::File(_), None) => return Err(io::ErrorKind::NotFound.into()),
        };
        read(*before, bytes).map(Some)
    }
}

const NOT_SENT: u8 = 0;
const UNKNOWN: u8 = 1;
const REFUSED: u8 = 2;
/// The tags from here on also say whether the record was created.
const WRITTEN: u8 = 3;
const CREATED: [Option<bool>; 3] = [None, Some(false), Some(true)];

/// All that is known of the rows but their text and files, which follow it.
fn index(rows: &Rows) -> io::Result<Vec<u8>> {
    let mut out = Vec::with_capacity(rows.rows.len() * 40);
    out.put_u32_le(rows.rows.len() as u32);
    for row in &rows.rows {
        out.put_u32_le(row.line.len() as u32);
        out.put_u32_le(row.key_length);
        out.put_u32_le(row.file().map_or(0, <[u8]>::len) as u32);
        out.put_u16_le(row.cleared);
        out.put_u8(row.rest_only.into());
        let mut tagged = |tag: u8, detail: &[u8]| {
            out.put_u8(tag);
            out.put_u32_le(detail.len() as u32);
            out.put_slice(detail);
        };
        match &row.outcome {
            Outcome::NotSent => tagged(NOT_SENT, b""),
            Outcome::Unknown(error) => tagged(UNKNOWN, &serde_json::to_vec(error)?),
            Outcome::Refused(error) => tagged(REFUSED, &serde_json::to_vec(error)?),
            Outcome::Written { id, created } => {
                let created = CREATED.iter().position(|known| known == created).unwrap_or_default();
                tagged(WRITTEN + created as u8, id.as_ref().map_or(b"", |id| id.as_bytes()));
            }
        }
    }
    Ok(out)
}

fn read(before: u64, bytes: Bytes) -> io::Result<Rows> {
    fn take<'a>(rest: &mut &'a [u8], length: usize) -> io::Result<&'a [u8]> {
        rest.split_off(..length).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }

    let mut rest = &bytes[..];
    let count = rest.try_get_u32_le()? as usize;
    let (mut rows, mut files, mut end) = (Vec::with_capacity(count), Vec::new(), 0);
    for index in 0..count {
        let line = end..end + rest.try_get_u32_le()? as usize;
        end = line.end;
        let (key_length, file_size) = (rest.try_get_u32_le()?, rest.try_get_u32_le()?);
        files.extend((file_size > 0).then_some((index, file_size as usize)));
        let (cleared, rest_only) = (rest.try_get_u16_le()?, rest.try_get_u8()? == 1);
        let (tag, length) = (rest.try_get_u8()?, rest.try_get_u32_le()?);
        let detail = take(&mut rest, length as usize)?;
        let outcome = match tag {
            NOT_SENT => Outcome::NotSent,
            UNKNOWN => Outcome::Unknown(serde_json::from_slice(detail)?),
            REFUSED => Outcome::Refused(serde_json::from_slice(detail)?),
            _ => {
                Outcome::written(detail, CREATED.get(usize::from(tag - WRITTEN)).copied().flatten())
            }
        };
        rows.push(Row { text: 0, line, key_length, file: None, rest_only, cleared, outcome });
    }
    let texts = vec![bytes.slice_ref(take(&mut rest, end)?)];
    for (index, size) in files {
        rows[index].file = Some(Box::new(bytes.slice_ref(take(&mut rest, size)?)));
    }
    Ok(Rows { before, texts, rows })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn the_file_has_no_name_and_only_its_owner_can_read_it() {
        use std::os::unix::fs::MetadataExt;

        let mut spool = Spool { in_memory: MEMORY_BYTES, ..Spool::default() };
        spool.put(&Rows::default()).unwrap();
        let file = spool.file.unwrap().metadata().unwrap();
        assert_eq!((file.mode() & 0o777, file.nlink()), (0o600, 0));
    }

    #[test]
    fn outcomes_outlast_a_file_that_cannot_be_written() {
        let read_only = File::open(tempfile::NamedTempFile::new().unwrap()).unwrap();
        let mut spool =
            Spool { in_memory: MEMORY_BYTES, file: Some(read_only), ..Spool::default() };
        let outcome = Outcome::written(b"001D000000IRFmaIAH", Some(true));
        let row = Row { outcome: outcome.clone(), ..Row::default() };
        assert!(
            spool.keep(&Rows { before: 0, texts: vec![Bytes::new()], rows: vec![row] }).is_err()
        );
        assert_eq!(spool.next(0).unwrap().unwrap().rows[0].outcome, outcome);
    }
}
