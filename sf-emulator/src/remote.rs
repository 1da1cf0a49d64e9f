//! The controls over HTTP: `/emulator/<command>`, with JSON both ways.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::{
    Controls, Error, Field, Generated, Object, Org, Result, Transaction, api,
    http::{Reply, Request},
    patch::patched,
    state::State,
};

/// The members of a command's body.
struct Arguments(Json);

impl Arguments {
    fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        T::deserialize(&self.0[name])
            .map_err(|error| Error::bad_request("JSON_PARSER_ERROR", format!("{name}: {error}")))
    }

    fn text(&self, name: &str) -> Result<String> {
        self.get(name)
    }

    fn whole<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(T::deserialize(&self.0)?)
    }
}

pub(crate) fn handle(state: &Arc<State>, request: &Request) -> Result<Reply> {
    let controls = Controls { state: Arc::clone(state) };
    let arguments = Arguments(if request.body.is_empty() { json!({}) } else { request.json()? });
    let path = request.path();
    let command = path.get(1).copied().unwrap_or_default();
    let result = match command {
        "log" => json!(controls.requests()),
        "jobs" => json!(controls.jobs()),
        "write_jobs" => json!(controls.write_jobs()),
        "stats" => stats(&controls),
        "credentials" => json!(state.credentials),
        "access_token" => json!(state.sessions.lock().open(&state.credentials, state.now())),
        "jwt_private_key" => json!(api::jwt_key()?.serialize_pem()),
        "query" => json!(controls.query(&arguments.text("soql")?)?),
        "query_all" => json!(controls.query_all(&arguments.text("soql")?)?),
        "switches" => {
            let switches = patched(&*controls.org().switches, &arguments.0)?;
            controls.configure(|current| *current = switches.clone());
            json!(switches)
        }
        "clear_log" => json!(controls.clear_log()),
        "inject" => json!(controls.inject(arguments.whole()?)),
        "chaos" => json!(controls.chaos(arguments.whole()?)),
        "clear_faults" => json!(controls.clear_faults()),
        "expire_sessions" => json!(controls.expire_sessions()),
        "revoke_tokens" => json!(controls.revoke_tokens()),
        "set_api_usage" => json!(controls.set_api_usage(arguments.get("used")?)),
        "set_time" => json!(controls.set_time(arguments.get("time")?)),
        "advance" => json!(controls.advance(Duration::from_secs(arguments.get("seconds")?))),
        "begin" => json!(controls.begin().began),
        _ => {
            let change = |org: &mut Org| edit(org, command, &arguments);
            match arguments.get::<Option<DateTime<Utc>>>("at")? {
                Some(began) => controls.commit(Transaction { began }, change)?,
                None => controls.edit(change)?,
            }
        }
    };
    Ok(Reply::json(200, &result))
}

fn stats(controls: &Controls) -> Json {
    let mut routes = BTreeMap::<_, u64>::new();
    controls
        .state
        .log
        .lock()
        .iter()
        .for_each(|request| *routes.entry(request.route).or_default() += 1);
    json!({
        "now": controls.now(),
        "api_calls": controls.api_calls(),
        "api_usage": controls.api_usage(),
        "rows_moved": controls.rows_moved(),
        "routes": routes,
        "soql": controls.soql(),
        "peak_in_flight": controls.peak_in_flight(),
        "open_connections": controls.open_connections(),
    })
}

fn edit(org: &mut Org, command: &str, arguments: &Arguments) -> Result<Json> {
    let (object, id) = (|| arguments.text("object"), || arguments.text("id"));
    let field = || Field::from_json(&arguments.0["field"]);
    Ok(match command {
        "define" => json!(org.define(Object::from_json(&arguments.0)?)?),
        "alter" => {
            let changed = patched(org.object(&object()?)?, &arguments.0["set"])?;
            json!(org.alter(&object()?, |object| *object =
                Object { fields: std::mem::take(&mut object.fields), ..changed })?)
        }
        "generate" => {
            let rows = Generated::rows(arguments.get("rows")?)
                .ids(arguments.get::<Option<_>>("ids")?.unwrap_or_default());
            let cycles: Option<BTreeMap<String, Vec<Json>>> = arguments.get("cycle")?;
            let rows = cycles
                .into_iter()
                .flatten()
                .fold(rows, |rows, (field, values)| rows.cycle(&field, values));
            json!(org.generate(&object()?, rows)?)
        }
        "add_field" => json!(org.add_field(&object()?, field()?)?),
        "retype_field" => json!(org.retype_field(&object()?, field()?)?),
        "remove_field" => json!(org.remove_field(&object()?, &arguments.text("field")?)?),
        "add_report" => json!(org.add_report(arguments.whole()?)?),
        "insert" => {
            let (object, rows) = (object()?, arguments.get::<Vec<Json>>("rows")?);
            json!(rows.into_iter().map(|row| org.insert(&object, row)).collect::<Result<Vec<_>>>()?)
        }
        "update" => json!(org.update(&id()?, arguments.get("values")?)?),
        "update_silently" => json!(org.update_silently(&id()?, arguments.get("values")?)?),
        "update_where" => json!(org.update_where(
            &object()?,
            &arguments.text("condition")?,
            arguments.get("values")?
        )?),
        "delete" => json!(org.delete(&id()?)?),
        "purge" => json!(org.purge(&id()?)?),
        "undelete" => json!(org.undelete(&id()?)?),
        "set_visibility" => json!(org.set_visibility(&id()?, arguments.get("visibility")?)?),
        _ => return Err(Error::not_found()),
    })
}
