//! `salesforce_sync`: keeps local tables equal to Salesforce objects.
//!
//! The statement waits while a thread of its own applies each object's events on a second
//! connection, where it can commit at every checkpoint.

mod database;
mod job;
mod ledger;
mod report;
mod request;
mod target;

use std::sync::Arc;

pub use self::database::INCOMING;
use self::request::Request;
use crate::bridge::side::ffi::is_in_transaction;
use crate::error::{Class, Error, Result};
use crate::function::{Arguments, CATALOG, Function, Kind};
use crate::session::Session;
use crate::source::Source;

pub const SYNC: Function = Function {
    name: "salesforce_sync",
    description: "Creates or updates a local copy of an object, of a list of objects, or with '*' \
                  of all that hold business data, reading only what changed.",
    example: "CALL salesforce_sync('sf', 'Account', target := 'account')",
    required: &[CATALOG, ("objects", Kind::Any)],
    optional: &[],
    named: &[
        ("target", Kind::Text),
        ("exclude", Kind::Any),
        ("columns", Kind::Any),
        ("filter", Kind::Text),
        ("cursor", Kind::Text),
        ("start", Kind::Any),
        ("through", Kind::Text),
        ("keep_deleted", Kind::Boolean),
        ("allow_mass_delete", Kind::Boolean),
        ("dry_run", Kind::Boolean),
        ("full", Kind::Boolean),
        ("compare", Kind::Boolean),
        ("refresh", Kind::Boolean),
        ("overlap", Kind::Any),
        ("compare_every", Kind::Any),
        ("refresh_every", Kind::Any),
        ("refresh_columns", Kind::Any),
        ("window_rows", Kind::Integer),
        ("parallel_windows", Kind::Integer),
    ],
    bind,
};

fn bind(session: &Session, arguments: &Arguments) -> Result<Source> {
    let org = session.org(arguments.text("catalog")?)?;
    let request = Arc::new(Request::new(session, arguments)?);
    Ok(Source::new(report::schema(), move |session, _| {
        if is_in_transaction(session.host)? {
            let message = "salesforce_sync commits as it goes, so it cannot run inside a \
                           transaction; COMMIT or ROLLBACK first";
            return Err(Error::new(Class::Transaction, message));
        }
        job::start(session, org.clone(), request.clone())
    }))
}

impl From<sf_sync::Error> for Error {
    fn from(error: sf_sync::Error) -> Self {
        match error {
            sf_sync::Error::Read(error) => error.into(),
            sf_sync::Error::Invalid(_) => Self::binder(error),
            sf_sync::Error::ForeignState { .. } => Self::new(Class::Catalog, error),
            _ => Self::io(error),
        }
    }
}
