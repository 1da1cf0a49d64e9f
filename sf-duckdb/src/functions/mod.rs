//! The SQL functions. To add one, declare a [`Function`] in a file of its own and list it here.

mod cost;
mod explain;
mod last;
mod relationships;
mod scan;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use crate::error::{Error, Result};
use crate::function::Function;

pub const ALL: &[Function] = &[
    cost::QUERY_COST,
    explain::QUERY_EXPLAIN,
    last::LAST_QUOTA,
    last::LAST_SCAN_PAGES,
    last::LAST_SOQL,
    last::LAST_TRANSPORT,
    relationships::RELATIONSHIPS,
    scan::SCAN,
];

pub fn named(name: &str) -> Result<&'static Function> {
    let found = ALL.iter().find(|function| function.name.eq_ignore_ascii_case(name));
    found.ok_or_else(|| Error::binder(format!("there is no function named {name}")))
}

/// `sf_url_encode`.
pub fn url_encode(text: &[u8]) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    percent_encode(text, RESERVED).to_string()
}
