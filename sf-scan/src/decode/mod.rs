//! Turns Salesforce's query results into Arrow: bytes in, columns out, no I/O.
//!
//! [`CsvDecoder`] reads a Bulk result page as it arrives and [`JsonDecoder`] reads a whole REST
//! page. Both are driven by an Arrow schema alone and share their value parsers, so they agree.
//!
//! ```
//! use std::sync::Arc;
//! use arrow_schema::{DataType, Field, Schema};
//! use sf_scan::decode::{CsvDecoder, CsvOptions, JsonDecoder};
//!
//! let schema = Arc::new(Schema::new(vec![Field::new("Account.Name", DataType::Utf8, true)]));
//!
//! let body = br#"{"totalSize":1,"done":true,"records":[{"Account":{"Name":"Acme"}}]}"#;
//! let page = JsonDecoder::new("Contact", schema.clone())?.decode(body)?;
//!
//! let mut csv = CsvDecoder::new("Contact", schema, CsvOptions::default())?;
//! let mut batches = csv.push(b"\"Account.Name\"\n\"Ac")?;
//! batches.extend(csv.push(b"me\"\n")?);
//! batches.extend(csv.finish()?);
//!
//! assert_eq!(batches, [page.batch]);
//! # Ok::<(), sf_scan::decode::DecodeError>(())
//! ```
//!
//! Columns may be `Utf8`, `Boolean`, `Int64`, `Float64`, `Decimal128`, `Date32`, and `Time64` or
//! `Timestamp` in microseconds; JSON adds `Struct` and `List<Struct>`. Empty text is null. A cell
//! that does not fit its column is an error, never a null.
//!
//! Each decoder first notes where the cells of a few hundred rows lie, then converts those rows a
//! column at a time while their bytes are still in the processor's cache.

mod cell;
mod column;
mod csv;
mod error;
mod escapes;
mod json;
mod search;
#[cfg(test)]
mod tests;
mod text;
mod values;

pub use csv::{CsvDecoder, CsvOptions, csv_header};
pub use error::{DecodeError, DecodeErrorKind};
pub use json::{Envelope, IncompleteChildren, JsonDecoder, JsonPage};

/// The largest cell that is decoded, in bytes as sent.
pub const MAX_CELL_BYTES: usize = 32 << 20;

/// The largest CSV record that is decoded, in bytes.
pub const MAX_RECORD_BYTES: usize = 64 << 20;

/// The largest JSON page that is decoded, in bytes.
pub const MAX_PAGE_BYTES: usize = 1 << 30;

/// The most cells that the records of a JSON page may stand for, absent ones included.
pub const MAX_PAGE_CELLS: usize = 1 << 24;

/// How deep JSON objects and arrays may nest.
pub const MAX_NESTING: usize = 64;
