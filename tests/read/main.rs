//! Reads through `Org`, over real sockets to the emulator.

mod aggregates;
mod bulk;
mod example;
mod files;
mod filters;
mod partitions;
mod raw;
mod rest;
mod scan;
mod support;
mod sync_service;
