//! Serves the object of one benchmark, and takes the harness's commands a line at a time.

use std::{env, io, time::Duration};

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use serde::Deserialize;
use serde_json::Value;
use sf_emulator::{Emulator, Field, Generated, Kind, Object, Org, Report, ReportColumn, json};

const THING: &str = "Thing__c";

/// `None` is a lookup.
const MIX: [Option<Kind>; 12] = [
    Some(Kind::String),
    Some(Kind::Currency),
    None,
    Some(Kind::Boolean),
    Some(Kind::Date),
    Some(Kind::TextArea),
    Some(Kind::Int),
    Some(Kind::DateTime),
    Some(Kind::Email),
    Some(Kind::Double),
    Some(Kind::String),
    Some(Kind::Currency),
];

#[derive(Deserialize)]
struct Setup {
    shape: String,
    rows: u64,
    /// Whether the object starts empty, and has only fields that the harness can fill.
    written: bool,
    /// Whether such an object has an external id.
    keyed: bool,
    gzip: bool,
    cache_pages: bool,
}

fn main() -> Result<()> {
    let setup = env::args().nth(1).context("run this through `cargo xtask bench`")?;
    let setup: Setup = serde_json::from_str(&setup)?;
    let (org, object, columns) = org(&setup)?;
    let emulator = Emulator::builder().org(org).start()?;
    emulator.configure(|switches| {
        switches.gzip = setup.gzip;
        switches.cache_pages = setup.cache_pages;
    });
    let credentials = emulator.credentials();
    let facts = json!({
        "url": emulator.url(),
        "client_id": credentials.client_id,
        "client_secret": credentials.client_secret,
        "object": object,
        "columns": columns,
    });
    println!("{facts}");
    if setup.shape == "deleted" {
        emulator.edit(|org| {
            let ids = org.update_where(THING, "Name != null", json!({}))?;
            ids.iter().try_for_each(|id| org.delete(id))
        })?;
    }
    for (number, command) in io::stdin().lines().enumerate() {
        match command?.as_str() {
            "uploaded" => {
                let jobs = emulator.write_jobs();
                println!("{}", jobs.iter().flat_map(|job| &job.uploads).sum::<usize>());
                continue;
            }
            // The minutes keep each change out of the next one's overlap.
            "change rows" => {
                emulator.advance(Duration::from_mins(20));
                let change = json!({ "Field6__c": number });
                emulator.edit(|org| org.update_where(THING, "Name LIKE '%00'", change))?;
                emulator.advance(Duration::from_mins(20));
            }
            "count" => {}
            "wan" => emulator.configure(|switches| switches.wan = true),
            "no delay" => emulator.configure(|switches| switches.wan = false),
            command @ ("keep rows" | "discard rows") => {
                emulator.configure(|switches| switches.discard_ingest = command == "discard rows");
                emulator.generate(&object, Generated::rows(0))?;
                emulator.clear_write_jobs();
            }
            other => bail!("unknown command {other}"),
        }
        println!("{}", emulator.requests().len());
        emulator.clear_log();
    }
    Ok(())
}

type Columns = Vec<(String, Kind)>;

/// The org, the object to use, and the columns to read or write.
fn org(setup: &Setup) -> Result<(Org, String, Columns)> {
    let mut org = Org::empty();
    org.define(Object::new("Parent__c").fields(mixed(2)))?;
    org.generate("Parent__c", Generated::rows(1000))?;

    let mut rows = Generated::rows(setup.rows);
    let description = Field::long_text("Description__c");
    let object = match setup.shape.as_str() {
        "mixed" if setup.written => Object::bare(THING).fields(mixed(32)),
        "mixed" | "crowded" | "deleted" | "objects" => {
            Object::new(THING).fields(mixed(23)).field(description)
        }
        "narrow" => Object::bare(THING).fields(mixed(2)),
        "wide" => Object::new(THING).fields(mixed(694)),
        "parent" => Object::bare(THING).fields(mixed(3)),
        "sparse" => {
            // Checkboxes are never null.
            let fields: Vec<_> = mixed(108).filter(|field| field.kind != Kind::Boolean).collect();
            for (index, field) in fields.iter().enumerate() {
                rows = rows.cycle(&field.name, mostly_null(field.kind, index as u64));
            }
            Object::bare(THING).fields(fields)
        }
        "text" => {
            rows = rows.cycle(&description.name, (0..2048).map(awkward_text));
            Object::bare(THING).fields(mixed(1)).field(description)
        }
        "files" => {
            let file = Field::new("VersionData", Kind::Base64).required();
            Object::bare("ContentVersion").field(file.with(|field| field.length = 100_000))
        }
        other => bail!("unknown shape {other}"),
    };

    let object = if setup.written { writable(object, setup.keyed) } else { object };

    let name = object.name.clone();
    let fields = object.fields.iter().filter(|field| !setup.written || field.name != "Id");
    let mut columns: Vec<_> = fields.map(|field| (field.name.clone(), field.kind)).collect();
    if setup.shape == "parent" {
        let members = org.object("Parent__c")?.fields.iter();
        columns.extend(members.map(|field| (format!("Field2__r.{}", field.name), field.kind)));
    }
    org.define(object)?;
    if !setup.written {
        org.generate(&name, rows)?;
    }
    let others = match setup.shape.as_str() {
        "crowded" => 2000,
        "objects" => setup.rows,
        _ => 0,
    };
    (0..others).try_for_each(|index| org.define(Object::new(&format!("Other{index}__c"))))?;
    if setup.shape == "mixed" {
        let column = |(name, _): &(String, Kind)| ReportColumn::new(name, name, name);
        let (object, columns) = (name.clone(), columns.iter().map(column).collect());
        org.add_report(Report { name: name.clone(), object, columns, ..Report::default() })?;
    }
    Ok((org, name, columns))
}

/// The object with a key, and with those of its fields that take any value of their type.
fn writable(object: Object, keyed: bool) -> Object {
    let is_free = |field: &Field| field.name.ends_with("__c") && field.kind != Kind::Reference;
    let fields = object.fields.into_iter().filter(is_free).map(|field| match field.kind {
        Kind::Email => Field::text(&field.name),
        _ => field,
    });
    let key = Field::text("Key__c");
    Object::bare(THING).field(if keyed { key.external_id() } else { key }).fields(fields)
}

fn mixed(count: usize) -> impl Iterator<Item = Field> {
    MIX.into_iter().cycle().take(count).enumerate().map(|(index, kind)| {
        let name = format!("Field{index}__c");
        kind.map_or_else(|| Field::reference(&name, ["Parent__c"]), |kind| Field::new(&name, kind))
    })
}

/// Values of which one in twenty is set.
fn mostly_null(kind: Kind, seed: u64) -> impl Iterator<Item = Value> {
    let value = match kind {
        Kind::Reference => Value::Null,
        Kind::Int | Kind::Double | Kind::Currency => json!(1250),
        Kind::Date => json!("2024-03-09"),
        Kind::DateTime => json!("2024-03-09T17:05:00.000Z"),
        _ => json!("someone@example.com"),
    };
    let mut rng = Rng::with_seed(seed);
    (0..1000 + seed).map(move |_| if rng.u8(..20) == 0 { value.clone() } else { Value::Null })
}

/// About 2 KB, mostly outside ASCII, with quotes and line breaks.
fn awkward_text(seed: u64) -> String {
    let words =
        ["Überprüfung", "契約の更新", "\"urgent\"", "année", "договор", "call,", "a\nb", "👍"];
    let mut rng = Rng::with_seed(seed);
    (0..rng.usize(1..400)).map(|_| words[rng.usize(..words.len())]).collect::<Vec<_>>().join(" ")
}
