//! A Salesforce org on loopback, for tests and demos.
//!
//! The emulator is a real HTTP server. It logs clients in, evaluates SOQL as Salesforce does,
//! refuses what Salesforce refuses, records every request and injects faults.
//!
//! ```
//! use sf_emulator::{Emulator, Fault, Field, Kind, Object, Route, Rule, json};
//!
//! let emulator = Emulator::start()?;
//! emulator.define(Object::new("Ship__c").field(Field::new("Crew__c", Kind::Int)))?;
//! emulator.insert("Ship__c", json!({ "Name": "Beagle", "Crew__c": 74 }))?;
//!
//! // SOQL ignores letter case.
//! let ships = emulator.query("SELECT Crew__c FROM Ship__c WHERE Name = 'BEAGLE'")?;
//! assert_eq!(ships[0]["Crew__c"], 74);
//!
//! // A client that is given `emulator.options()` now finds its first cursor dead.
//! emulator.inject(Rule::new(Fault::KillCursor).on(Route::QueryMore));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![recursion_limit = "256"]

mod api;
mod controls;
mod demo;
mod emulator;
mod error;
mod faults;
mod http;
mod log;
mod org;
mod patch;
mod query;
mod remote;
mod route;
mod state;
mod switches;
mod wan;

pub use api::{Credentials, WriteJobSummary};
pub use controls::{Controls, Transaction};
pub use emulator::{Builder, Emulator};
pub use error::{Error, Result};
pub use faults::{Chaos, Fault, Rule};
pub use log::{JobSummary, Logged};
pub use org::{
    AssignmentRule, Field, Formula, Generated, IdLayout, Kind, Object, Org, Report, ReportColumn,
    ReportFilter, ValidationRule, Visibility, blob,
};
pub use route::Route;
pub use serde_json::json;
pub use switches::{ResultPages, Switches};
