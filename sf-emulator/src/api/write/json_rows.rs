//! Records and their results as JSON.

use serde_json::{Value as Json, json};

use super::{field_target, parent_target};
use crate::{
    Error, Kind, Org, Result,
    org::{Operation, Record, Refusal, Value, Verdict, Write},
};

/// Reads a record. What does not even parse fails the whole request.
pub(super) fn record(org: &Org, write: &Write, json: &Json) -> Result<Result<Record, Refusal>> {
    let object = &org.tables[write.table].object;
    let unreadable = |problem: String| Error::bad_request("JSON_PARSER_ERROR", problem);
    let members = json.as_object().ok_or_else(|| unreadable("Expected an sObject".into()))?;
    let mut record = Record::new();
    for (name, value) in members.iter().filter(|(name, _)| *name != "attributes") {
        let parent_key = value
            .as_object()
            .and_then(|parent| parent.iter().find(|(key, _)| *key != "attributes"));
        let (found, value) = match parent_key {
            Some((key, key_value)) => (
                parent_target(org, object, name, value["attributes"]["type"].as_str(), key),
                key_value,
            ),
            None => (field_target(object, name), value),
        };
        let (target, kind) = found.ok_or_else(|| {
            Error::invalid_field(format!(
                "No such column '{name}' on sobject of type {}",
                object.name
            ))
        })?;
        let fits = |value: &Value| match value {
            Value::Int(n) if kind == Kind::Int => i32::try_from(*n).is_ok(),
            _ => true,
        };
        match Value::from_json(kind, value).filter(fits) {
            Some(value) => record.push((target, value)),
            None if kind.is_id() => {
                let refusal = Refusal::new(
                    "MALFORMED_ID",
                    format!("{name}: id value of incorrect type: {value}"),
                );
                return Ok(Err(Refusal { fields: vec![name.clone()], ..refusal }));
            }
            None => {
                return Err(unreadable(format!(
                    "Cannot deserialize instance of {kind:?} from value {value}"
                )));
            }
        }
    }
    Ok(Ok(record))
}

/// A refused row has no `id`, and only an upsert says whether it `created`.
pub(super) fn result(operation: Operation, verdict: &Verdict) -> Json {
    let mut result = match verdict {
        Ok(saved) => json!({ "id": saved.id.as_str(), "success": true, "errors": [] }),
        Err(refusal) => json!({ "success": false, "errors": [refusal] }),
    };
    if operation == Operation::Upsert {
        result["created"] = verdict.as_ref().is_ok_and(|saved| saved.created).into();
    }
    result
}
