//! Writes through real sockets to the emulator.

mod accounting;
mod columns;
mod files;
mod lost;
mod quota;
mod recorded;
mod round_trip;
mod routing;
mod stopping;
mod support;
mod values;
