//! Tests of the syntax and of the planner, through the public API.

mod planner;
mod syntax;
mod values;

/// The same cases on every run.
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
