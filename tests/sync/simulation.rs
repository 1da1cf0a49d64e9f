//! The org changes in every way while syncs run and are killed. After a quiet run the copy must
//! equal the org. `SF_SYNC_SEEDS=0..500` runs more seeds.

use std::time::Duration;

use fastrand::Rng;
use futures::TryStreamExt;
use salesforce_arrow::sync::{Event, ObjectSync, SyncOptions};
use salesforce_arrow::{ReadOptions, Transport};
use serde_json::json;
use sf_emulator::{Field, Kind, Org, Transaction};

use crate::support::{DAY, MINUTE, Replica, THING, World, thing};

const ROUNDS: usize = 14;
const FILTER: &str = "Size__c < 70";

struct Simulation {
    world: World,
    rng: Rng,
    /// Every Id there has been, deleted or not.
    ids: Vec<String>,
    running: Option<Transaction>,
    fields: usize,
    is_filtered: bool,
    /// Whether Salesforce leaves no trace of some changes, so that only a comparison finds them.
    is_forgetful: bool,
    copy: Replica,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let is_forgetful = seed % 3 == 2;
        let object = if rng.u8(..4) == 0 { thing().without("IsDeleted") } else { thing() };
        let world = World::with_rows(object.with(|it| it.delete_log = !is_forgetful), 80);
        world.emulator.configure(|it| {
            it.page_size = rng.usize(5..30);
            it.bulk_chunk_rows = Some(rng.u64(5..30));
            it.cursors_show_changes = rng.bool();
            it.shuffle_rows = rng.bool();
            it.old_deletions_refused = rng.bool();
            it.describe_notices_changes = rng.bool();
            it.delete_moves_modstamp = rng.bool();
            it.undelete_moves_modstamp = !is_forgetful;
        });
        let (ids, is_filtered) = (world.ids("Id != null"), rng.bool());
        Self {
            world,
            rng,
            ids,
            running: None,
            fields: 0,
            is_filtered,
            is_forgetful,
            copy: Replica::default(),
        }
    }

    fn sync(&mut self, compare: bool) -> ObjectSync {
        let options = SyncOptions {
            raw_filter: self.is_filtered.then(|| FILTER.into()),
            window_rows: self.rng.u64(10..60),
            parallel_windows: self.rng.usize(1..4),
            // The weekly comparison would hide a change that the cursor lost.
            compare_every: None,
            compare,
            allow_mass_delete: true,
            ..SyncOptions::default()
        };
        let transport =
            self.rng.choice([Transport::Auto, Transport::Rest, Transport::Bulk]).unwrap();
        let read = ReadOptions { transport, bulk_threshold: 25, ..ReadOptions::default() };
        self.world.sync().options(options).read_options(read)
    }

    fn mutate(&mut self) {
        let emulator = &self.world.emulator;
        match self.rng.u8(..20) {
            0..12 => emulator.edit(|org| change_a_row(org, &mut self.rng, &mut self.ids)),
            12 => {
                let (below, size) = (self.rng.u8(..100), self.rng.u8(..100));
                let all = |org: &mut Org| {
                    org.update_where(
                        THING,
                        &format!("Size__c < {below}"),
                        json!({"Size__c": size, "Name": size.to_string()}),
                    )
                };
                emulator.edit(all).unwrap();
            }
            13 | 14 => match self.running.take() {
                Some(transaction) => self.commit(transaction),
                None => self.running = Some(emulator.begin()),
            },
            15 if self.fields < 3 => {
                self.fields += 1;
                let (name, id) =
                    (format!("New{}__c", self.fields), self.rng.choice(&self.ids).unwrap());
                emulator.edit(|org| {
                    org.add_field(THING, Field::new(&name, Kind::Int)).unwrap();
                    org.update_silently(id, json!({name: 1})).ok();
                });
            }
            _ => emulator.advance(Duration::from_secs(self.rng.u64(..900))),
        }
    }

    fn commit(&mut self, transaction: Transaction) {
        let late =
            |org: &mut Org| (0..4).for_each(|_| change_a_row(org, &mut self.rng, &mut self.ids));
        self.world.emulator.commit(transaction, late);
    }

    fn pause(&mut self, time: Duration) {
        if let Some(transaction) = self.running.take() {
            self.commit(transaction);
        }
        self.world.emulator.advance(time);
    }

    /// A run during which the org changes, and which is killed after `events` events.
    async fn busy_run(&mut self, events: usize) {
        let sync = self.sync(false);
        let mut run = self.copy.start(sync);
        let mut committed = self.copy.clone();
        for _ in 0..events {
            let Some(event) = run.try_next().await.unwrap() else { return };
            let is_checkpoint = matches!(event, Event::Checkpoint(_));
            self.copy.apply(event);
            if is_checkpoint {
                committed = self.copy.clone();
            }
            if self.rng.u8(..3) == 0 {
                self.mutate();
            }
        }
        // A database rolls back to its checkpoint. Files keep what was written after it.
        if self.rng.bool() {
            self.copy = committed;
        }
    }

    async fn check_after_a_quiet_run(&mut self) {
        self.pause(MINUTE);
        let sync = self.sync(self.is_forgetful);
        self.copy.sync(sync).await;
        self.copy.assert_holds(
            &self.world,
            THING,
            if self.is_filtered { FILTER } else { "Id != null" },
        );
    }

    async fn run(mut self) {
        for _ in 0..ROUNDS {
            (0..self.rng.u8(..10)).for_each(|_| self.mutate());
            match self.rng.u8(..14) {
                0 => self.pause(20 * DAY),
                1 => self.is_filtered = !self.is_filtered,
                2 | 3 => self.check_after_a_quiet_run().await,
                _ => {}
            }
            let events = self.rng.usize(1..14);
            self.busy_run(events).await;
        }
        self.check_after_a_quiet_run().await;
    }
}

/// Salesforce refuses some of these, such as the update of a purged row.
fn change_a_row(org: &mut Org, rng: &mut Rng, ids: &mut Vec<String>) {
    let values = json!({"Size__c": rng.u8(..100), "Name": rng.u32(..).to_string()});
    let id = rng.choice(ids.iter()).unwrap();
    match rng.u8(..10) {
        0..2 => ids.push(org.insert(THING, values).unwrap()),
        2..5 => drop(org.update(id, values)),
        5..7 => drop(org.delete(id)),
        7 => drop(org.purge(id)),
        _ => drop(ids.iter().skip(rng.usize(..ids.len())).find(|id| org.undelete(id).is_ok())),
    }
}

#[tokio::test]
async fn the_copy_equals_the_org_after_any_changes_and_kills() {
    let seeds = std::env::var("SF_SYNC_SEEDS").unwrap_or_else(|_| "0..12".into());
    let (first, end) = seeds.split_once("..").expect("SF_SYNC_SEEDS is a range such as 0..500");
    for seed in first.parse().unwrap()..end.parse::<u64>().unwrap() {
        println!("seed {seed}");
        Simulation::new(seed).run().await;
    }
}
