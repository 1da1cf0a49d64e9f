//! The arguments of one call.

use std::collections::HashSet;
use std::num::NonZero;
use std::time::Duration;

use sf_sync::SyncOptions;

use crate::bridge::side::ffi::{
    SchemaFacts, has_temporary_table, interval_micros, resolve_schema, split_name,
};
use crate::error::Result;
use crate::function::{Arguments, Kind};
use crate::session::Session;

pub struct Request {
    pub objects: Objects,
    pub schema: SchemaFacts,
    /// The table of a single object. Other tables are named after their objects.
    pub table: Option<String>,
    pub options: SyncOptions,
    /// `None` leaves each table as it is.
    pub keep_deleted: Option<bool>,
    pub dry_run: bool,
}

pub enum Objects {
    /// Its failure fails the statement.
    One(String),
    Listed(Vec<String>),
    AllBut(Vec<String>),
}

impl Request {
    pub fn new(session: &Session, arguments: &Arguments) -> Result<Self> {
        let objects = objects(arguments)?;
        let mut path = arguments.optional("target").map(split_name).transpose()?;
        if path.as_ref().is_some_and(|path| path.is_empty() || path.iter().any(String::is_empty)) {
            return Err(arguments.invalid("target must be a name"));
        }
        let table = path.as_mut().filter(|_| matches!(objects, Objects::One(_))).and_then(Vec::pop);
        let path = path.unwrap_or_default();
        if path.len() > 2 {
            return Err(arguments.invalid(
                "target names [database.][schema.]table for one object, \
                 and [database.]schema for several",
            ));
        }
        let schema = resolve_schema(session.host, &path)?;
        let is_shadowed = match &objects {
            Objects::One(object) if path.is_empty() => {
                has_temporary_table(session.host, table.as_ref().unwrap_or(object))?
            }
            _ => false,
        };
        let dry_run = flag(arguments, "dry_run")?;
        let problem = match () {
            () if schema.is_temporary || is_shadowed => "is temporary",
            () if !schema.is_native => "is not in a DuckDB database",
            () if schema.is_read_only && !dry_run => "is in a read-only database",
            () => {
                let (options, keep_deleted) =
                    (options(arguments)?, arguments.parsed("keep_deleted")?);
                return Ok(Self { objects, schema, table, options, keep_deleted, dry_run });
            }
        };
        Err(arguments.invalid(format!(
            "the target {problem}; name an ordinary table or schema of a writable DuckDB database"
        )))
    }
}

fn objects(arguments: &Arguments) -> Result<Objects> {
    let mut names = arguments.names("objects").unwrap_or_default();
    let exclude = arguments.names("exclude");
    if names == ["*"] {
        return Ok(Objects::AllBut(exclude.unwrap_or_default()));
    }
    if exclude.is_some() {
        return Err(arguments.invalid("exclude goes with '*' only"));
    }
    let is_list = arguments.kind("objects") == Some(Kind::List);
    if !is_list && names.len() <= 1 {
        return names.pop().map(Objects::One).ok_or_else(|| arguments.invalid("name an object"));
    }
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.to_lowercase()));
    Ok(Objects::Listed(names))
}

fn options(arguments: &Arguments) -> Result<SyncOptions> {
    let text =
        |name| arguments.optional(name).filter(|text| !text.trim().is_empty()).map(Into::into);
    let raw_filter: Option<String> = text("filter");
    raw_filter.as_deref().map(sf_soql::parse_condition).transpose()?;
    let period = |name, default| match arguments.optional(name) {
        None => Ok(default),
        Some(text) if text.trim().eq_ignore_ascii_case("never") => Ok(None),
        Some(_) => duration(arguments, name),
    };
    let usual = SyncOptions::default();
    Ok(SyncOptions {
        columns: arguments.names("columns"),
        filter: None,
        raw_filter,
        cursor: text("cursor"),
        start: arguments.instant("start")?,
        through: text("through"),
        overlap: duration(arguments, "overlap")?.unwrap_or(usual.overlap),
        compare_every: period("compare_every", usual.compare_every)?,
        refresh_every: period("refresh_every", usual.refresh_every)?,
        refresh_columns: arguments.names("refresh_columns").unwrap_or_default(),
        full: flag(arguments, "full")?,
        compare: flag(arguments, "compare")?,
        refresh: flag(arguments, "refresh")?,
        allow_mass_delete: flag(arguments, "allow_mass_delete")?,
        window_rows: arguments.parsed("window_rows")?.map_or(usual.window_rows, NonZero::get),
        parallel_windows: arguments
            .parsed("parallel_windows")?
            .map_or(usual.parallel_windows, NonZero::get),
    })
}

fn flag(arguments: &Arguments, name: &str) -> Result<bool> {
    Ok(arguments.parsed(name)?.unwrap_or(false))
}

/// An INTERVAL, or text that DuckDB reads as one. A bare number would leave its unit to a guess.
fn duration(arguments: &Arguments, name: &str) -> Result<Option<Duration>> {
    let Some(text) = arguments.optional(name) else { return Ok(None) };
    let lacks_unit = text.trim().parse::<f64>().is_ok_and(|number| number != 0.0);
    let micros = interval_micros(text).ok().filter(|_| !lacks_unit);
    match micros.and_then(|micros| u64::try_from(micros).ok()) {
        Some(micros) => Ok(Some(Duration::from_micros(micros))),
        None => {
            Err(arguments.invalid(format!("{name} must be a length of time, such as '10 minutes'")))
        }
    }
}
