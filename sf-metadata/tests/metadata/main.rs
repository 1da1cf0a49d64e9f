//! Describes from the emulator, and recorded ones.

mod cache;
mod recorded;
mod relationships;
mod types;

use std::sync::Arc;

use arrow_schema::{DataType, Fields};
use sf_emulator::Emulator;
use sf_metadata::{Metadata, SchemaOptions};
use sf_transport::{Client, ClientOptions};

fn connect(emulator: &Emulator) -> Metadata {
    let token = sf_auth::AccessToken::new(emulator.access_token(), emulator.url()).unwrap();
    Metadata::new(Client::new(Arc::new(token), ClientOptions::default()).unwrap())
}

fn parents(parent_depth: u8) -> SchemaOptions {
    SchemaOptions { parents: true, parent_depth, ..SchemaOptions::default() }
}

/// The type at a dotted path through structs.
fn type_at<'a>(fields: &'a Fields, path: &str) -> Option<&'a DataType> {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    match fields.find(name)?.1.data_type() {
        found if rest.is_empty() => Some(found),
        DataType::Struct(members) => type_at(members, rest),
        _ => None,
    }
}
