//! The SQL functions. To add one, declare a [`Function`] in a file of its own and list it here.

mod cost;
mod deleted;
mod explain;
mod last;
mod metadata;
mod relationships;
mod reports;
mod scan;
mod soql;
mod sync;
mod unattached;
mod writes;

pub use sf_transport::url_encode;

use crate::error::{Error, Result};
use crate::function::Function;

pub const ALL: &[Function] = &[
    cost::QUERY_COST,
    deleted::DELETED_IDS,
    explain::QUERY_EXPLAIN,
    last::LAST_QUOTA,
    last::LAST_SCAN_PAGES,
    last::LAST_SOQL,
    last::LAST_TRANSPORT,
    metadata::FIELDS,
    metadata::OBJECTS,
    metadata::PICKLIST_VALUES,
    metadata::RECORD_TYPES,
    metadata::REFRESH,
    metadata::RELATIONSHIP_GRAPH,
    relationships::RELATIONSHIPS,
    reports::REPORT,
    reports::REPORTS,
    reports::REPORT_SOQL,
    scan::SCAN,
    soql::AGGREGATE,
    soql::BULK_RESUME,
    soql::SOQL,
    sync::SYNC,
    unattached::DESCRIBE,
    unattached::QUERY,
    writes::JOB_RESULTS,
    writes::LAST_WRITE,
    writes::WRITE_RESULTS,
];

pub fn named(name: &str) -> Result<&'static Function> {
    let found = ALL
        .iter()
        .chain([&sync::INCOMING])
        .find(|function| function.name.eq_ignore_ascii_case(name));
    found.ok_or_else(|| Error::binder(format!("there is no function named {name}")))
}
