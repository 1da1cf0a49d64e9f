//! REST queries and their cursors.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use bytes::Bytes;
use chrono::TimeDelta;
use serde_json::json;

use crate::{
    Error, Fault, Kind, Org, Result, Route,
    http::{JSON, Reply, Request},
    query::{self, Answer, JsonWriter, Rows},
    state::State,
    wan,
};

const CURSOR_DAYS: i64 = 2;
/// The emulator forgets the oldest cursors beyond this many, so that its memory stays bounded.
const MAX_CURSORS: usize = 4096;

#[derive(Default)]
pub(crate) struct Cursors {
    /// In the order opened, which is that of their ids.
    open: std::collections::BTreeMap<String, Cursor>,
    /// With the page cache on: the cursor that each query has already opened.
    reusable: HashMap<String, String>,
}

#[derive(Clone)]
struct Cursor {
    rows: Rows,
    /// The org when the query ran.
    org: Org,
    /// Whether it reads a snapshot whatever the switches say, as Tooling queries do.
    frozen: bool,
    page_size: u64,
    session: String,
    tied_to_session: bool,
    offsets_given: HashSet<u64>,
}

impl Cursors {
    pub(crate) fn tie_to_sessions(&mut self) {
        self.open.values_mut().for_each(|cursor| cursor.tied_to_session = true);
    }

    fn add(&mut self, id: &str, cursor: Cursor) {
        self.open.insert(id.to_owned(), cursor);
        if self.open.len() > MAX_CURSORS {
            self.open.pop_first();
        }
    }
}

fn invalid_locator() -> Error {
    Error::bad_request("INVALID_QUERY_LOCATOR", "invalid query locator")
}

pub(super) fn first_page(state: &Arc<State>, org: &Org, request: &Request) -> Result<Reply> {
    let soql = request
        .soql
        .as_deref()
        .ok_or_else(|| Error::malformed("A query string has to be specified"))?;
    let query = query::parse(soql)?;
    if request.fault == Some(Fault::QueryTimeout) {
        return Err(Error::query_timeout());
    }
    let all_rows = request.segment(0) == "queryAll";
    let mut rows = match query::run(org, &query, all_rows, org.switches.query_timeout_rows)
        .map_err(|error| error.pointing_into(soql))?
    {
        Answer::Rows(rows) => rows,
        Answer::Count(count) => {
            let reply =
                Reply::json(200, &json!({ "totalSize": count, "done": true, "records": [] }));
            return Ok(Reply { work: wan::rest_page(0), ..reply });
        }
        Answer::Groups(groups) => {
            let mut body = Vec::new();
            JsonWriter { org, base: "", child_page: 0, open_cursor: &|_| String::new() }
                .groups(&groups, &mut body);
            let rows = groups.rows.len() as u64;
            return Ok(Reply {
                rows,
                work: wan::rest_page(rows * query.select.len() as u64),
                ..Reply::bytes(200, JSON, body)
            });
        }
    };
    let page_size = page_size(org, request, &rows);
    if query.offset.is_some() {
        rows.selection = Arc::new(rows.selection.slice(0..page_size));
    }
    let object = &org.tables[rows.table].object;
    if !object.cursors && rows.selection.len() > page_size {
        let message = format!(
            "{} does not support queryMore(), use LIMIT to restrict the results to a single batch",
            object.name
        );
        return Err(Error::bad_request("EXCEEDED_ID_LIMIT", message));
    }
    let mut id = state.new_id(&org.switches.cursor_prefix);
    if org.switches.cache_pages {
        let key = format!("{} {all_rows} {soql}", org.revision);
        id = state.cursors.lock().reusable.entry(key).or_insert(id).clone();
    }
    let cursor = Cursor {
        rows,
        org: org.clone(),
        frozen: request.route == Route::Tooling,
        page_size,
        session: request.session().to_owned(),
        tied_to_session: false,
        offsets_given: HashSet::new(),
    };
    Ok(page(state, org.clone(), request, id, cursor, 0))
}

fn page_size(org: &Org, request: &Request, rows: &Rows) -> u64 {
    let switches = &org.switches;
    let fields = || rows.shape.columns().map(|column| &column.field);
    let asked = request
        .header("sforce-query-options")
        .and_then(|options| options.trim().strip_prefix("batchSize=")?.parse().ok());
    let long_texts = fields().filter(|field| field.is_custom() && field.is_long_text()).count();
    let limits = [
        asked.filter(|_| switches.honour_batch_size).map(|size: usize| size.clamp(200, 2000)),
        (switches.long_text_shrinks_pages && long_texts >= 2).then_some(200),
        (switches.one_blob_per_page && fields().any(|field| field.kind == Kind::Base64))
            .then_some(1),
    ];
    limits.into_iter().flatten().fold(switches.page_size, usize::min).max(1) as u64
}

pub(super) fn next_page(state: &Arc<State>, org: &Org, request: &Request) -> Result<Reply> {
    let path = request.path();
    let (id, offset) =
        path.last().and_then(|locator| locator.split_once('-')).ok_or_else(invalid_locator)?;
    let offset: u64 = offset.parse().map_err(|_| invalid_locator())?;
    if request.fault == Some(Fault::KillCursor) {
        state.cursors.lock().open.remove(id);
    }
    let cursor = state.cursors.lock().open.get(id).cloned().ok_or_else(invalid_locator)?;
    if cursor.session != request.session()
        && (cursor.tied_to_session || org.switches.cursors_die_with_session)
    {
        return Err(Error::invalid_session());
    }
    let known = org.switches.computed_offsets || cursor.offsets_given.contains(&offset);
    if !known
        || offset > cursor.rows.selection.len()
        || org.now - cursor.org.now > TimeDelta::days(CURSOR_DAYS)
    {
        return Err(invalid_locator());
    }
    match request.fault {
        Some(Fault::QueryTimeout) => return Err(Error::query_timeout()),
        Some(Fault::DeleteRows(count)) if !cursor.frozen => state.edit(|org| {
            let doomed: Vec<_> =
                cursor.rows.current(org, offset..offset + count).map(|row| row.id()).collect();
            doomed.iter().for_each(|id| drop(org.delete(id.as_str())));
        }),
        _ => {}
    }
    let org = if org.switches.cursors_show_changes && !cursor.frozen {
        state.snapshot()
    } else {
        cursor.org.clone()
    };
    Ok(page(state, org, request, id.to_owned(), cursor, offset))
}

fn page(
    state: &Arc<State>,
    org: Org,
    request: &Request,
    id: String,
    cursor: Cursor,
    start: u64,
) -> Reply {
    let size = match request.fault {
        Some(Fault::ShrinkPage(rows)) if org.tables[cursor.rows.table].object.cursors => {
            rows.min(cursor.page_size)
        }
        _ => cursor.page_size,
    };
    let child_page = org.switches.child_page_size.max(1) as u64;
    let (end, records) = extent(&org, &cursor.rows, start, size, child_page);
    if end < cursor.rows.selection.len() {
        let mut cursors = state.cursors.lock();
        if start == 0 && request.route != Route::QueryMore {
            cursors.add(&id, cursor.clone());
        }
        if let Some(open) = cursors.open.get_mut(&id).filter(|_| !org.switches.computed_offsets) {
            open.offsets_given.insert(end);
        }
    }
    let work = wan::rest_page(records * cursor.rows.shape.columns().count() as u64);
    let (state, base) = (Arc::clone(state), request.base());
    let cacheable = org.switches.cache_pages && !cursor.rows.shape.has_children();
    let cache_key = cacheable.then(|| format!("{} {base} {id} {start} {end}", org.revision));
    let render = move || {
        let url =
            |id: &str| format!("{base}{}/query/{id}", if cursor.frozen { "/tooling" } else { "" });
        let open_cursor = |rows| {
            let id = state.new_id(&org.switches.cursor_prefix);
            state
                .cursors
                .lock()
                .add(&id, Cursor { rows, offsets_given: [child_page].into(), ..cursor.clone() });
            url(&id)
        };
        let mut body = Vec::new();
        JsonWriter { org: &org, base: &base, child_page, open_cursor: &open_cursor }.page(
            &cursor.rows,
            start..end,
            &url(&id),
            &mut body,
        );
        Bytes::from(body)
    };
    Reply {
        rows: records,
        work,
        cache_key,
        ..Reply::streamed(200, JSON, std::iter::once_with(render))
    }
}

/// Where a page ends, and how many records it holds. Child rows count towards its size.
fn extent(org: &Org, rows: &Rows, start: u64, size: u64, child_page: u64) -> (u64, u64) {
    let last = rows.selection.len().min(start + size);
    if !rows.shape.has_children() {
        return (last, rows.current(org, start..last).count() as u64);
    }
    let (mut end, mut records) = (start, 0);
    while end < last && records < size {
        records += rows
            .current(org, end..end + 1)
            .map(|row| 1 + rows.shape.child_rows(row.id(), child_page))
            .sum::<u64>();
        end += 1;
    }
    (end, records)
}
