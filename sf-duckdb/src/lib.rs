//! The DuckDB extension that attaches a Salesforce org.
//!
//! ```sql
//! ATTACH 'salesforce://production' AS sf (TYPE salesforce, auth_source 'env');
//! SELECT Name FROM sf.Account ORDER BY CreatedDate DESC LIMIT 10;
//! ```
//!
//! It translates and decides nothing. The C++ in `cpp/` adapts DuckDB's classes; the Rust here
//! turns SQL's arguments and expressions into calls on the library crates. Rows cross as Arrow C
//! data. Build it with `cargo xtask extension`.

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod attach;
mod bridge;
mod credentials;
mod error;
mod function;
mod functions;
mod reader;
mod runtime;
mod scan;
mod session;
mod settings;
mod source;
mod write;
