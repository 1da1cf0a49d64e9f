//! Reads Bulk 2.0 results, which come in any order, and ties them to rows by what they echo.

use std::sync::Arc;

use futures::TryStreamExt;
use indexmap::{IndexMap, map::Entry};
use sf_transport::{
    ByteStream, Error, JobState, Result,
    write::{IngestJob, IngestResults},
};

use crate::{
    Outcome,
    identity::{ByDigest, Digest, Digester},
    layout::Layout,
    line::{Cell, Lines, cells},
    rows::Rows,
};

pub(crate) const FILES: [IngestResults; 3] =
    [IngestResults::Successful, IngestResults::Failed, IngestResults::Unprocessed];

/// One result file.
pub(crate) struct Echoes {
    job: String,
    body: ByteStream,
    lines: Option<Lines>,
    parser: Parser,
}

impl Echoes {
    pub(crate) async fn open(job: &IngestJob, file: IngestResults) -> Result<Self> {
        let (body, lines) = (job.results(file).await?, Some(Lines::default()));
        Ok(Self { job: job.id().to_owned(), body, lines, parser: Parser::new(file) })
    }

    /// Hands the next few rows to `each`. Returns whether there may be more.
    pub(crate) async fn read(&mut self, mut each: impl FnMut(Echo<'_>)) -> Result<bool> {
        let piece = self.body.try_next().await?;
        let each = |line: &[u8]| self.parser.line(line).into_iter().for_each(&mut each);
        let read = match piece {
            Some(piece) => self.lines.as_mut().and_then(|lines| lines.push(&piece, each)),
            None => self.lines.take().and_then(|lines| lines.finish(each)),
        };
        if read.is_none() || self.parser.is_foreign {
            let results = format!("the results of Bulk job {}", self.job);
            return Err(Error::malformed(results, "is cut short, or is not a result file"));
        }
        Ok(self.lines.is_some())
    }

    /// The rows read so far.
    pub(crate) fn rows(&self) -> u64 {
        self.parser.rows
    }
}

/// Fails if the files of a completed job, with `listed` rows in all, must have ended early.
pub(crate) fn check_listed(job: &IngestJob, listed: u64) -> Result<()> {
    if job.state() == JobState::JobComplete && listed < job.processed() {
        let problem = format!("lists {listed} of {} processed rows", job.processed());
        return Err(Error::malformed(format!("the results of Bulk job {}", job.id()), problem));
    }
    Ok(())
}

struct Parser {
    file: IngestResults,
    names: Option<Arc<[String]>>,
    /// Whether the header is not that of a result file.
    is_foreign: bool,
    rows: u64,
}

impl Parser {
    fn new(file: IngestResults) -> Self {
        Self { file, names: None, is_foreign: false, rows: 0 }
    }

    fn line<'a>(&'a mut self, line: &'a [u8]) -> Option<Echo<'a>> {
        if self.names.is_none() {
            self.names = Some(cells(line).map(|cell| cell.text().into_owned()).collect());
            self.is_foreign = self.lacks_verdict();
            return None;
        }
        if self.is_foreign || line.trim_ascii().is_empty() {
            return None;
        }
        self.rows += 1;
        Some(Echo { file: self.file, names: self.names.as_ref()?, line })
    }

    fn lacks_verdict(&self) -> bool {
        let verdict = match self.file {
            IngestResults::Successful => "sf__Created",
            IngestResults::Failed => "sf__Error",
            IngestResults::Unprocessed => return false,
        };
        self.names.as_ref().is_some_and(|names| !names.iter().take(2).any(|name| name == verdict))
    }
}

/// One row of a result file.
pub(crate) struct Echo<'a> {
    file: IngestResults,
    pub(crate) names: &'a Arc<[String]>,
    pub(crate) line: &'a [u8],
}

impl Echo<'_> {
    /// How many columns come before the uploaded ones.
    pub(crate) fn verdict_columns(&self) -> usize {
        if self.file == IngestResults::Unprocessed { 0 } else { 2 }
    }

    pub(crate) fn outcome(&self) -> Outcome {
        if self.file == IngestResults::Unprocessed {
            return Outcome::NotSent;
        }
        let mut cells = cells(self.line);
        let (Some(mut id), Some(mut verdict)) = (cells.next(), cells.next()) else {
            return Outcome::Unknown(None);
        };
        if self.names.first().is_some_and(|name| name != "sf__Id") {
            (id, verdict) = (verdict, id);
        }
        match self.file {
            IngestResults::Failed => Outcome::refused_by_bulk(&verdict.text()),
            _ => Outcome::written(id.raw, Some(verdict.raw.eq_ignore_ascii_case(b"true"))),
        }
    }
}

/// Marks the end of a chain, and a group whose rows cannot be told apart.
const NONE: u32 = u32::MAX;

/// The rows of one digest. Rows that were sent alike stand for each other, so they take their
/// results in turn.
struct Group {
    first: u32,
    waiting: u32,
}

/// Digests are made first and looked up after: in a loop that does nothing else, the table's cache
/// misses overlap.
pub(super) struct Matcher<'a> {
    layout: &'a Layout,
    digester: Digester,
    groups: IndexMap<Digest, Group, ByDigest>,
    /// The place of the latest result's group.
    latest: usize,
    /// For each row, the next of its group.
    next: Vec<u32>,
    unmatched: usize,
    /// Results that are not yet assigned to their rows.
    noted: Vec<(Digest, Outcome)>,
    /// The header of the file being read, and where it has each of our columns.
    places: (Arc<[String]>, Vec<Option<usize>>),
}

impl<'a> Matcher<'a> {
    pub(super) fn new(layout: &'a Layout, parcel: &Rows, chosen: &[usize]) -> Self {
        let mut matcher = Self {
            layout,
            digester: Digester::default(),
            groups: IndexMap::with_capacity_and_hasher(chosen.len(), Default::default()),
            latest: 0,
            next: vec![NONE; parcel.rows.len()],
            unmatched: chosen.len(),
            noted: Vec::new(),
            places: Default::default(),
        };
        let digest = |index: &usize| {
            let line = parcel.line(*index);
            let all = || cells(line).map(Some).collect();
            Some((*index, matcher.digester.row(layout, cells(line).next(), all)?))
        };
        let digests: Vec<_> = chosen.iter().filter_map(digest).collect();
        for (index, digest) in digests.into_iter().rev() {
            match matcher.groups.entry(digest) {
                Entry::Vacant(group) => {
                    group.insert(Group { first: index as u32, waiting: index as u32 });
                }
                Entry::Occupied(mut group) => {
                    let group = group.get_mut();
                    let alike = group.first != NONE
                        && parcel.line(group.first as usize) == parcel.line(index);
                    matcher.next[index] = group.first;
                    group.first = if alike { index as u32 } else { NONE };
                    group.waiting = group.first;
                }
            }
        }
        matcher
    }

    pub(super) fn is_done(&self) -> bool {
        self.unmatched == 0
    }

    pub(super) fn note(&mut self, echo: Echo<'_>) {
        if !Arc::ptr_eq(&self.places.0, echo.names) {
            let place =
                |name: &str| echo.names.iter().position(|known| known.eq_ignore_ascii_case(name));
            self.places =
                (echo.names.clone(), self.layout.columns.iter().map(|c| place(&c.name)).collect());
        }
        let places = &self.places.1;
        let first = places.first().and_then(|place| cells(echo.line).nth((*place)?));
        let all = || {
            let cells: Vec<Cell<'_>> = cells(echo.line).collect();
            places.iter().map(|place| cells.get((*place)?).copied()).collect()
        };
        let digest = self.digester.row(self.layout, first, all);
        self.noted.extend(digest.map(|digest| (digest, echo.outcome())));
    }

    pub(super) fn assign(&mut self, parcel: &mut Rows) {
        for (digest, outcome) in self.noted.drain(..) {
            // Results mostly come in runs, and a neighbour is in the cache while the table is not.
            let neighbour =
                [self.latest + 1, self.latest.wrapping_sub(1)].into_iter().find(|place| {
                    self.groups.get_index(*place).is_some_and(|(known, _)| *known == digest)
                });
            let Some(place) = neighbour.or_else(|| self.groups.get_index_of(&digest)) else {
                continue;
            };
            self.latest = place;
            let group = &mut self.groups[place];
            if group.waiting != NONE {
                parcel.rows[group.waiting as usize].outcome = outcome;
                group.waiting = self.next[group.waiting as usize];
                self.unmatched -= 1;
                continue;
            }
            // More results than rows: one of them belongs elsewhere, and we cannot tell which.
            while group.first != NONE {
                parcel.rows[group.first as usize].outcome = Outcome::Unknown(None);
                group.first = self.next[group.first as usize];
            }
        }
    }
}
