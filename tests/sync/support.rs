//! An org with one object, and a copy in memory that follows a sync's events.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type, TimestampMicrosecondType};
use arrow_array::{Array, ArrayRef, RecordBatch, StringArray, TimestampMicrosecondArray};
use arrow_schema::DataType;
use chrono::DateTime;
use futures::TryStreamExt;
use salesforce_arrow::Org;
use salesforce_arrow::sync::{
    Event, Events, Inventory, ObjectSync, State, Summary, SyncOptions, retired_name,
};
use serde_json::{Value, json};
use sf_emulator::{Emulator, Field, Generated, Kind, Object};

pub const THING: &str = "Thing__c";
pub const MINUTE: Duration = Duration::from_secs(60);
pub const DAY: Duration = Duration::from_secs(24 * 3600);

pub type Row = BTreeMap<String, Value>;

pub struct World {
    pub emulator: Emulator,
    pub org: Org,
}

pub fn thing() -> Object {
    Object::new(THING).field(Field::new("Size__c", Kind::Int))
}

impl World {
    pub fn new(objects: impl IntoIterator<Item = Object>) -> Self {
        let mut org = sf_emulator::Org::empty();
        objects.into_iter().for_each(|object| org.define(object).unwrap());
        Self::around(Emulator::builder().org(org).start().unwrap())
    }

    /// `Thing__c` with this many old rows, whose sizes count up from 0.
    pub fn with_things(rows: u64) -> Self {
        Self::with_rows(thing(), rows)
    }

    pub fn with_rows(object: Object, rows: u64) -> Self {
        let world = Self::new([object]);
        let rows = Generated::rows(rows).compute("Size__c", |row| json!(row));
        world.emulator.generate(THING, rows).unwrap();
        world
    }

    pub fn around(emulator: Emulator) -> Self {
        let builder = Org::builder().options(emulator.options());
        let quick = builder.setting("sf_retry_backoff_ms", "1");
        Self { org: quick.setting("sf_bulk_poll_interval_ms", "1").build().unwrap(), emulator }
    }

    pub fn set(&mut self, setting: &str, value: &str) {
        let mut settings = self.org.settings().clone();
        settings.set(setting, value).unwrap();
        self.org = self.org.with_settings(settings);
    }

    pub fn sync(&self) -> ObjectSync {
        self.org.sync(THING)
    }

    pub fn sync_with(&self, change: impl FnOnce(&mut SyncOptions)) -> ObjectSync {
        let mut options = SyncOptions::default();
        change(&mut options);
        self.sync().options(options)
    }

    pub fn insert(&self, values: Value) -> String {
        self.emulator.insert(THING, values).unwrap()
    }

    /// The Ids of the live rows that match a SOQL condition.
    pub fn ids(&self, condition: &str) -> Vec<String> {
        let soql = format!("SELECT Id FROM {THING} WHERE {condition} ORDER BY Id");
        let rows = self.emulator.query(&soql).unwrap();
        rows.iter().map(|row| row["Id"].as_str().unwrap().to_owned()).collect()
    }

    /// A copy that one sync has filled.
    pub async fn copy(&self) -> Replica {
        let mut copy = Replica::default();
        copy.sync(self.sync()).await;
        copy
    }
}

#[derive(Clone, Default)]
pub struct Replica {
    pub rows: BTreeMap<String, Row>,
    /// Those of the latest run.
    pub columns: Vec<String>,
    pub state: Option<State>,
}

impl Replica {
    pub async fn sync(&mut self, sync: ObjectSync) -> Summary {
        self.try_sync(sync).await.unwrap()
    }

    pub async fn try_sync(&mut self, sync: ObjectSync) -> salesforce_arrow::sync::Result<Summary> {
        self.follow(self.start(sync)).await
    }

    pub fn start(&self, sync: ObjectSync) -> Events {
        sync.resume(self.state.clone()).run()
    }

    pub async fn follow(&mut self, mut events: Events) -> salesforce_arrow::sync::Result<Summary> {
        while let Some(event) = events.try_next().await? {
            self.apply(event);
        }
        Ok(events.summary())
    }

    /// Stops the run at the first event after which `is_enough`.
    pub async fn sync_until(&mut self, sync: ObjectSync, is_enough: impl Fn(&Self) -> bool) {
        let mut events = self.start(sync);
        while !is_enough(self) {
            self.apply(events.try_next().await.unwrap().expect("the run ended first"));
        }
    }

    /// Runs the sync again whenever its calls run out, which they must.
    pub async fn sync_on_a_budget(&mut self, sync: ObjectSync) {
        let mut refusals = 0;
        while let Err(error) = self.try_sync(sync.clone()).await {
            assert!(error.to_string().contains("sf_quota_call_budget"), "{error}");
            refusals += 1;
            assert!(refusals < 10, "no progress");
        }
        assert!(refusals > 0);
    }

    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Begin(begin) => {
                self.columns = begin.schema.fields().iter().map(|it| it.name().clone()).collect();
                for row in self.rows.values_mut() {
                    for column in &begin.retyped {
                        let aside = retired_name(column, |name| row.contains_key(name));
                        let old = row.remove(column).unwrap_or_default();
                        row.insert(aside, old);
                    }
                }
            }
            Event::Upsert { rows, new } => {
                for row in to_rows(&rows) {
                    let key = row.get("Id").map_or(self.rows.len().to_string(), text);
                    assert!(!new || !self.rows.contains_key(&key), "{key} is not new");
                    self.rows.entry(key).or_default().extend(row);
                }
            }
            Event::Update(rows) => {
                for row in to_rows(&rows) {
                    if let Some(stored) = self.rows.get_mut(&text(&row["Id"])) {
                        stored.extend(row);
                    }
                }
            }
            Event::Delete(ids) => ids.iter().for_each(|id| drop(self.rows.remove(id.as_str()))),
            Event::Clear => self.rows.clear(),
            Event::Inventory(inventory) => self.list(inventory),
            Event::Checkpoint(state) => {
                let stored = serde_json::to_string(&state).unwrap();
                self.state = Some(serde_json::from_str(&stored).unwrap());
            }
        }
    }

    fn list(&self, mut inventory: Inventory) {
        let ids: ArrayRef = Arc::new(StringArray::from_iter_values(self.rows.keys()));
        let mut columns = vec![("Id".to_owned(), ids)];
        if let Some(cursor) = inventory.columns().nth(1) {
            let stamp = |row: &Row| {
                let stamp = DateTime::parse_from_str(row.get(cursor)?.as_str()?, STAMP);
                Some(stamp.unwrap().timestamp_micros())
            };
            let stamps: TimestampMicrosecondArray = self.rows.values().map(stamp).collect();
            columns.push((cursor.to_owned(), Arc::new(stamps)));
        }
        inventory.add(&RecordBatch::try_from_iter(columns).unwrap()).unwrap();
        inventory.finish();
    }

    #[track_caller]
    pub fn assert_mirrors(&self, world: &World) {
        self.assert_holds(world, THING, "Id != null");
    }

    /// The copy has exactly the rows that match a SOQL condition and are not deleted, with their
    /// current values.
    #[track_caller]
    pub fn assert_holds(&self, world: &World, object: &str, condition: &str) {
        let soql = format!("SELECT {} FROM {object} WHERE {condition}", self.columns.join(","));
        let records = world.emulator.query_all(&soql).unwrap();
        let deleted = format!("SELECT Id FROM {object} WHERE IsDeleted = true AND ({condition})");
        let deleted = world.emulator.query_all(&deleted).unwrap_or_default();
        let live = records.iter().filter(|it| deleted.iter().all(|gone| gone["Id"] != it["Id"]));
        let expected: BTreeMap<_, _> = live.map(|record| (text(&record["Id"]), record)).collect();
        let missing: Vec<_> = expected.keys().filter(|id| !self.rows.contains_key(*id)).collect();
        let surplus: Vec<_> = self.rows.keys().filter(|id| !expected.contains_key(*id)).collect();
        assert!(
            missing.is_empty() && surplus.is_empty(),
            "missing {missing:?}, surplus {surplus:?}"
        );
        for (id, record) in expected {
            for column in &self.columns {
                let theirs = column.split('.').fold(record, |value, name| &value[name]);
                let ours = self.rows[&id].get(column).unwrap_or(&Value::Null);
                assert_eq!(ours, theirs, "{column} of {id}");
            }
        }
    }
}

const STAMP: &str = "%Y-%m-%dT%H:%M:%S%.3f%z";

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

fn to_rows(batch: &RecordBatch) -> impl Iterator<Item = Row> {
    (0..batch.num_rows()).map(|row| {
        let columns = batch.schema_ref().fields().iter().zip(batch.columns());
        columns.map(|(field, column)| (field.name().clone(), to_json(column, row))).collect()
    })
}

/// A cell as Salesforce's JSON has it.
fn to_json(column: &ArrayRef, row: usize) -> Value {
    match column.data_type() {
        _ if column.is_null(row) => Value::Null,
        DataType::Boolean => json!(column.as_boolean().value(row)),
        DataType::Int64 => json!(column.as_primitive::<Int64Type>().value(row)),
        DataType::Float64 => json!(column.as_primitive::<Float64Type>().value(row)),
        DataType::Timestamp(..) => {
            let micros = column.as_primitive::<TimestampMicrosecondType>().value(row);
            json!(DateTime::from_timestamp_micros(micros).unwrap().format(STAMP).to_string())
        }
        _ => json!(arrow_cast::display::array_value_to_string(column, row).unwrap()),
    }
}
