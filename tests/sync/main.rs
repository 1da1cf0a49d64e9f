//! Syncs through `Org` against the emulator, over real sockets.

mod changes;
mod costs;
mod definition;
mod deletes;
mod files;
mod first_load;
mod objects;
mod schema;
mod simulation;
mod support;
