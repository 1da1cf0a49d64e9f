//! sObject Collections, and single rows.

use std::time::Duration;

use serde_json::{Value as Json, json};

use super::{Assign, CHUNK_ROWS, field_target, json_rows, parts, plan, with_locks};
use crate::{
    Error, Kind, Org, Result,
    http::{Reply, Request},
    org::{Id, Operation, Record, Refusal, Value, Verdict, Write},
    state::State,
};

const MAX_JSON_BYTES: usize = 52_428_800;
const MAX_RUNS: usize = 10;

/// Consecutive records of one object.
type Run = (Write, Vec<Result<Record, Refusal>>);

fn assign(request: &Request) -> Assign<'_> {
    match request.header("sforce-auto-assign") {
        Some(flag) if flag.eq_ignore_ascii_case("false") => Assign::None,
        Some(id) if !id.eq_ignore_ascii_case("true") => Assign::Rule(id),
        _ => Assign::Active,
    }
}

fn body(request: &Request) -> Result<Json> {
    if request.body.len() > MAX_JSON_BYTES {
        return Err(Error::bad_request(
            "EXCEEDED_MAX_SIZE_REQUEST",
            "Maximum size of request reached",
        ));
    }
    request.json()
}

fn wan_time(rows: usize) -> Duration {
    Duration::from_millis(100 + 2 * rows as u64)
}

pub(super) fn collection(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let (object, key) = (request.segment(2), request.segment(3));
    let (operation, asked) = match request.method.as_str() {
        "DELETE" => (Operation::Delete, deletion(org, request)),
        "POST" => (Operation::Insert, body(request)?),
        _ if key.is_empty() => (Operation::Update, body(request)?),
        _ => (Operation::Upsert, body(request)?),
    };
    let records = asked["records"].as_array().filter(|records| !records.is_empty());
    let records = records.ok_or_else(|| {
        Error::bad_request("REQUIRED_FIELD_MISSING", "At least 1 record is required")
    })?;
    let mut runs: Vec<Run> = Vec::new();
    for record in records {
        let named = record["attributes"]["type"]
            .as_str()
            .filter(|name| object.is_empty() || name.eq_ignore_ascii_case(object));
        let named = named.ok_or_else(|| {
            Error::bad_request("INVALID_TYPE", "Must send a concrete entity type.")
        })?;
        let table = org.position(named)?;
        if runs.last().is_none_or(|(write, _)| write.table != table) {
            runs.push((
                plan(state, org, named, operation, Some(key), assign(request))?,
                Vec::new(),
            ));
        }
        if let Some((write, run)) = runs.last_mut() {
            run.push(json_rows::record(org, write, record)?);
        }
    }
    if records.len() > CHUNK_ROWS || runs.len() > MAX_RUNS && operation != Operation::Delete {
        return Err(Error::bad_request(
            "EXCEEDED_ID_LIMIT",
            "record limit reached. cannot submit more than 200 records into this call",
        ));
    }
    let verdicts = save_runs(state, request, runs, asked["allOrNone"] == true);
    let results = verdicts.iter().map(|verdict| json_rows::result(operation, verdict));
    Ok(Reply { work: wan_time(records.len()), ..Reply::json(200, &results.collect()) })
}

/// A delete in the shape of the other calls. Its Ids can be of any object.
fn deletion(org: &Org, request: &Request) -> Json {
    let record = |id: &str| {
        let owner = org.tables.iter().find(|table| id.starts_with(&table.object.key_prefix));
        let object = owner.or(org.tables.first()).map(|table| &table.object.name);
        json!({ "attributes": { "type": object }, "Id": id })
    };
    let ids = request.parameter("ids").unwrap_or_default();
    let records: Json = ids.split_terminator(',').map(record).collect();
    json!({
        "allOrNone": request.parameter("allOrNone").is_some_and(|flag| flag == "true"),
        "records": records,
    })
}

fn save_runs(state: &State, request: &Request, runs: Vec<Run>, all_or_none: bool) -> Vec<Verdict> {
    state.edit(|org| {
        let (before, mut indexes) = (all_or_none.then(|| org.clone()), state.indexes.lock());
        let save = |(write, records): Run| {
            org.save(&mut indexes, &write, with_locks(request.fault.as_ref(), records))
        };
        let mut verdicts: Vec<Verdict> = runs.into_iter().flat_map(save).collect();
        if let Some(before) = before.filter(|_| verdicts.iter().any(Result::is_err)) {
            *org = before;
            indexes.forget();
            let message = "Record rolled back because not all records were valid and the request \
                was using AllOrNone header";
            let undone = Box::new(Refusal::new("ALL_OR_NONE_OPERATION_ROLLED_BACK", message));
            verdicts
                .iter_mut()
                .filter(|verdict| verdict.is_ok())
                .for_each(|verdict| *verdict = Err(undone.clone()));
        }
        verdicts
    })
}

pub(super) fn single(state: &State, org: &Org, request: &Request) -> Result<Reply> {
    let (object, second, third) = (request.segment(1), request.segment(2), request.segment(3));
    let (operation, key, key_value) = match request.method.as_str() {
        "POST" => (Operation::Insert, "Id", ""),
        "DELETE" => (Operation::Delete, "Id", second),
        _ if third.is_empty() => (Operation::Update, "Id", second),
        _ => (Operation::Upsert, second, third),
    };
    let write =
        plan(state, org, object, operation, Some(key), assign(request)).map_err(|error| {
            if error.code == "INVALID_TYPE" { Error::not_found() } else { error }
        })?;
    let (mut json, file) = match parts(request)?.as_deref() {
        Some([json, file]) if file.has_file_name => (
            serde_json::from_slice(&json.content)?,
            Some((file.name.clone(), file.content.clone())),
        ),
        Some(_) => {
            return Err(Error::bad_request(
                "INVALID_MULTIPART_REQUEST",
                "Expected a JSON part, then a binary part with a filename",
            ));
        }
        None if operation == Operation::Delete => (json!({}), None),
        None => (body(request)?, None),
    };
    if let Some(members) = json.as_object_mut().filter(|_| operation != Operation::Insert) {
        if members.keys().any(|name| name.eq_ignore_ascii_case(key)) {
            return Err(Error::invalid_field(format!(
                "The {key} field should not be specified in the sobject data."
            )));
        }
        let value = percent_encoding::percent_decode_str(key_value).decode_utf8_lossy();
        if key == "Id" && Id::parse(&value).is_none() {
            return Err(Error::not_found());
        }
        members.insert(key.to_owned(), value.into());
    }
    let mut record = json_rows::record(org, &write, &json)?;
    if let (Ok(record), Some((field, content))) = (&mut record, file) {
        let target = field_target(&org.tables[write.table].object, &field)
            .filter(|(_, kind)| *kind == Kind::Base64);
        let (target, _) =
            target.ok_or_else(|| Error::invalid_field(format!("{field} is not a blob field")))?;
        record.push((target, Value::Blob(content)));
    }
    let verdict = save_runs(state, request, vec![(write, vec![record])], false).remove(0);
    let reply = match &verdict {
        Ok(_) if matches!(operation, Operation::Update | Operation::Delete) => Reply::empty(204),
        Ok(saved) => Reply::json(
            if saved.created { 201 } else { 200 },
            &json_rows::result(operation, &verdict),
        ),
        Err(refusal) if refusal.status_code == "DUPLICATE_EXTERNAL_ID" => {
            Reply::json(300, &json!([]))
        }
        Err(refusal) => {
            let status = if refusal.status_code == "ENTITY_IS_DELETED" { 404 } else { 400 };
            let error = json!({
                "message": refusal.message,
                "errorCode": refusal.status_code,
                "fields": refusal.fields,
            });
            Reply::json(status, &json!([error]))
        }
    };
    Ok(Reply { work: wan_time(1), ..reply })
}
