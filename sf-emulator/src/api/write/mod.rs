//! The APIs that write rows: REST, Bulk 2.0 and Bulk 1.0.

mod batches;
mod csv_rows;
mod ingest;
mod jobs;
mod json_rows;
mod rest;

use axum::{
    body::Body,
    extract::{DefaultBodyLimit, FromRequest, Multipart},
};
use bytes::Bytes;

pub(crate) use batches::as_bulk1_error;
pub use jobs::WriteJobSummary;
pub(crate) use jobs::WriteJobs;

use crate::{
    Error, Fault, Kind, Object, Org, Result, Route,
    http::{Reply, Request},
    org::{Id, Operation, Record, Refusal, Target, Verdict, Write},
    state::State,
};

/// Salesforce saves this many rows in one transaction.
const CHUNK_ROWS: usize = 200;

pub(super) fn handle(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    match request.route {
        Route::Save => rest::collection(state, org, request),
        Route::SaveRecord => rest::single(state, org, request),
        Route::IngestCreate => ingest::create(state, org, request),
        Route::IngestUpload => ingest::upload(state, request),
        Route::IngestState => ingest::set_state(state, org, request),
        Route::IngestStatus => ingest::status(state, org, request),
        Route::IngestResults => ingest::results(state, org, request),
        Route::IngestDelete => ingest::delete(state, request),
        Route::BatchJobCreate => batches::create(state, org, request),
        Route::BatchJobState => batches::set_state(state, request),
        Route::BatchAdd => batches::add(state, org, request),
        Route::BatchStatus => batches::status(state, org, request),
        Route::BatchResults => batches::results(state, request),
        _ => Err(Error::not_found()),
    }
}

/// Which assignment rule a client asks for.
#[derive(Clone, Copy)]
enum Assign<'a> {
    None,
    Active,
    Rule(&'a str),
}

fn plan(
    state: &State,
    org: &Org,
    object: &str,
    operation: Operation,
    key: Option<&str>,
    assign: Assign<'_>,
) -> Result<Write> {
    let table = org.position(object)?;
    let object = &org.tables[table].object;
    let key = match key.filter(|_| operation == Operation::Upsert).map(|name| object.find(name)) {
        Some(Some(key)) if key.id_lookup || key.external_id => Some(key.clone()),
        None if operation != Operation::Upsert => None,
        _ => {
            return Err(Error::new(
                404,
                "NOT_FOUND",
                "Provided external ID field does not exist or is not accessible",
            ));
        }
    };
    let rule = object.assignment_rule.as_ref();
    let rule = match assign {
        Assign::None => None,
        Assign::Active => rule,
        Assign::Rule(id) => {
            let known = rule.filter(|rule| Id::parse(&rule.id) == Id::parse(id));
            Some(known.ok_or_else(|| {
                Error::bad_request("INVALID_ASSIGNMENT_RULE", "invalid assignment rule id")
            })?)
        }
    };
    let assignee = rule.and_then(|rule| Id::parse(&rule.owner_id));
    Ok(Write { table, operation, key, user: Id::parse(&state.credentials.user_id), assignee })
}

/// The records with the lock errors of a fault among them.
fn with_locks(
    fault: Option<&Fault>,
    mut records: Vec<Result<Record, Refusal>>,
) -> Vec<Result<Record, Refusal>> {
    if let Some(Fault::LockRows(every)) = fault {
        records
            .iter_mut()
            .step_by((*every).max(1))
            .for_each(|record| *record = Err(Refusal::locked()));
    }
    records
}

fn save(state: &State, write: &Write, records: Vec<Result<Record, Refusal>>) -> Vec<Verdict> {
    let (mut records, mut verdicts) = (records.into_iter(), Vec::new());
    while records.len() > 0 {
        let chunk = records.by_ref().take(CHUNK_ROWS).collect();
        verdicts.extend(state.edit(|org| org.save(&mut state.indexes.lock(), write, chunk)));
    }
    verdicts
}

fn field_target(object: &Object, name: &str) -> Option<(Target, Kind)> {
    let field = object.fields.iter().position(|field| field.name.eq_ignore_ascii_case(name))?;
    Some((Target::Field(field), object.fields[field].kind))
}

/// A parent named by its `key`. Only a polymorphic lookup needs `parent_type`.
fn parent_target(
    org: &Org,
    object: &Object,
    relationship: &str,
    parent_type: Option<&str>,
    key: &str,
) -> Option<(Target, Kind)> {
    let field = object.lookup(relationship)?;
    let lookup = object.fields.iter().position(|other| other.slot == field.slot)?;
    let parent = match parent_type {
        Some(name) => field.reference_to.iter().find(|target| target.eq_ignore_ascii_case(name)),
        None => field.reference_to.first().filter(|_| !field.is_polymorphic()),
    };
    let table = org.position(parent?).ok()?;
    let fields = &org.tables[table].object.fields;
    let key =
        fields.iter().position(|field| field.id_lookup && field.name.eq_ignore_ascii_case(key))?;
    Some((Target::Parent { lookup, table, key }, fields[key].kind))
}

struct Part {
    name: String,
    has_file_name: bool,
    content: Bytes,
}

/// The parts of a multipart request. `None` for any other request.
fn parts(request: &Request) -> Result<Option<Vec<Part>>> {
    let Some(content_type) =
        request.header("content-type").filter(|text| text.starts_with("multipart/"))
    else {
        return Ok(None);
    };
    let read = async {
        let http = axum::extract::Request::builder().header("content-type", content_type);
        let mut http = http.body(Body::from(request.body.clone())).ok()?;
        DefaultBodyLimit::disable().apply(&mut http);
        let (mut form, mut parts) = (Multipart::from_request(http, &()).await.ok()?, Vec::new());
        while let Some(part) = form.next_field().await.ok()? {
            let (name, has_file_name) = (part.name()?.to_owned(), part.file_name().is_some());
            parts.push(Part { name, has_file_name, content: part.bytes().await.ok()? });
        }
        Some(parts)
    };
    let invalid =
        || Error::bad_request("INVALID_MULTIPART_REQUEST", "Multipart message could not be read");
    futures::executor::block_on(read).map(Some).ok_or_else(invalid)
}
