use fastrand::Rng;
use salesforce_arrow::ObjectSync;
use sf_emulator::{Fault, Field, Kind, json};

use self::copy::{MINUTE, Replica, THING, World};
use super::{each_seed, faults_met, lasting_faults, transient, vary};

#[allow(dead_code, reason = "the sync tests use the rest")]
#[path = "../../sync/support.rs"]
mod copy;

const FILTER: &str = "Size__c != 7 AND Size__c < 250";

/// Changes rows in every way, and sometimes adds a field.
fn change(world: &World, rng: &mut Rng, round: usize) {
    let mut ids = world.ids("Id != null");
    rng.shuffle(&mut ids);
    world.emulator.edit(|org| {
        let updates = format!("Size__c < {}", rng.u32(..300));
        org.update_where(THING, &updates, json!({"Name": round.to_string()})).unwrap();
        org.insert(THING, json!({"Size__c": 1})).unwrap();
        org.update(&ids[0], json!({"Size__c": 7})).unwrap();
        org.delete(&ids[1]).unwrap();
        org.purge(&ids[2]).unwrap();
        if rng.u8(..3) == 0 {
            let name = format!("New{round}__c");
            org.add_field(THING, Field::new(&name, Kind::Int)).unwrap();
            org.update_silently(&ids[3], json!({name: 1})).unwrap();
        }
    });
    world.emulator.advance(20 * MINUTE);
}

fn sync(world: &World, rng: &mut Rng, filter: Option<&str>) -> ObjectSync {
    world.sync_with(|it| {
        it.raw_filter = filter.map(Into::into);
        (it.window_rows, it.parallel_windows) = (rng.u64(80..400), rng.usize(1..4));
        it.compare = rng.u8(..4) == 0;
    })
}

/// A first load and a later run. Either may fail only if it meets one of the `lasting` faults, and
/// then the next run must make up for it.
async fn schedule(mut rng: Rng, lasting: &[(Fault, &str)]) -> usize {
    let mut world = World::with_things(rng.u64(100..300));
    vary(&world.emulator, &mut rng);
    world.set("sf_force_transport", ["auto", "rest", "bulk"][rng.usize(..3)]);
    world.set("sf_auto_bulk_threshold", "100");
    let (filter, mut copy) = (rng.bool().then_some(FILTER), Replica::default());
    for round in 0..2 {
        let earlier = faults_met(&world.emulator, 1).len();
        let passing = [
            Fault::Truncate(0.5),
            Fault::TruncateAtRow(0.5),
            Fault::DeleteRows(3),
            Fault::QueryTimeout,
        ];
        let more = passing.into_iter().chain(lasting.iter().map(|(fault, _)| fault.clone()));
        world.emulator.chaos(transient(&mut rng, more));
        let outcome = copy.try_sync(sync(&world, &mut rng, filter)).await;
        world.emulator.clear_faults();

        let faults = faults_met(&world.emulator, 1).split_off(earlier);
        if let Err(error) = &outcome {
            let explains = |(fault, words): &(Fault, &str)| {
                faults.contains(fault) && error.to_string().contains(words)
            };
            assert!(lasting.iter().any(explains), "{error}\n{faults:?}");
        }
        // A row that is deleted during a run, or while the log is refused, may leave with the next.
        let is_behind = |fault: &Fault| {
            matches!(fault, Fault::DeleteRows(_) | Fault::Error { status: 403, .. })
        };
        if outcome.is_err() || faults.iter().any(is_behind) {
            copy.sync(sync(&world, &mut rng, filter)).await;
        }
        copy.assert_holds(&world, THING, filter.unwrap_or("Id != null"));
        change(&world, &mut rng, round);
    }
    faults_met(&world.emulator, 1).len()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sync_outlasts_passing_faults_with_an_exact_copy() {
    each_seed(|rng| schedule(rng, &[])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sync_that_meets_a_lasting_fault_names_it_and_the_next_run_makes_up_for_it() {
    let lasting = lasting_faults();
    each_seed(|rng| schedule(rng, &lasting)).await;
}
