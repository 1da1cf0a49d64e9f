//! INSERT, UPDATE, DELETE and COPY: which of them may run, and with which options.

mod writer;

use sf_sink::{Operation, Sink};

pub use writer::{Ended, LastWrites, Sender, Writer};

use crate::bridge::write::ffi::{Verb, WriteStatement};
use crate::error::{Class, Error, Result};
use crate::session::Session;

/// The write that `statement` stands for, unless it is refused. It makes no call.
pub fn sink(session: &Session, statement: &WriteStatement) -> Result<Sink> {
    let WriteStatement { catalog, object, verb, .. } = statement;
    let org = session.org(catalog)?;
    let mut options = org.settings().write.clone();
    let implied = match (*verb, options.operation) {
        // A setting left over from a DELETE must not make a COPY delete.
        (Verb::Copy, _) => None,
        (Verb::Insert, set @ Some(Operation::Upsert)) => set,
        (Verb::Delete, set @ Some(Operation::HardDelete)) => set,
        (Verb::Update, _) => Some(Operation::Update),
        (Verb::Delete, _) => Some(Operation::Delete),
        _ => Some(Operation::Insert),
    };
    let key = options.external_id.take();
    options.operation = implied;
    for option in &statement.options {
        options.set(&option.name, &option.value)?;
    }
    if options.operation == Some(Operation::Upsert) {
        options.external_id = options.external_id.or(key);
    }
    if statement.read_only {
        let message = format!("{catalog} is attached READ_ONLY; attach it without that to write");
        return Err(Error::new(Class::NotImplemented, message));
    }
    let sink = org.sink(object).options(options);
    sink.check()?;
    refusal(statement).map_or(Ok(sink), Err)
}

fn refusal(statement: &WriteStatement) -> Option<Error> {
    let WriteStatement { catalog, object, verb, .. } = statement;
    let (class, message) = if *verb == Verb::Merge {
        let message = format!(
            "MERGE and ON CONFLICT cannot write to Salesforce; upsert with COPY (SELECT ...) TO \
             '{catalog}.{object}' (FORMAT salesforce, operation 'upsert', external_id '<field>')"
        );
        (Class::NotImplemented, message)
    } else if *verb == Verb::CopyFrom {
        let message = format!(
            "COPY FROM would round the file's values to fit the columns; use COPY (FROM '<file>') \
             TO '{catalog}.{object}' (FORMAT salesforce, operation 'insert')"
        );
        (Class::NotImplemented, message)
    } else if statement.in_transaction {
        let message = "Salesforce cannot roll back, so a write cannot be part of a transaction; \
                       end the transaction first";
        (Class::Transaction, message.to_owned())
    } else if statement.nested {
        let message = format!(
            "a write to Salesforce must be a statement of its own, without RETURNING; \
             salesforce_write_results('{catalog}') then gives each row's Id"
        );
        (Class::NotImplemented, message)
    } else if statement.unconditional && matches!(*verb, Verb::Update | Verb::Delete) {
        let message = format!(
            "this would change every record of {object}, and cannot be rolled back; add a WHERE \
             clause, such as WHERE true if you mean all of them"
        );
        (Class::Binder, message)
    } else {
        return None;
    };
    Some(Error::new(class, message))
}

impl From<sf_sink::Error> for Error {
    fn from(error: sf_sink::Error) -> Self {
        use sf_sink::Error::*;
        match error {
            Option(_) | Columns { .. } => Self::binder(error),
            Metadata(error) => error.into(),
            Transport(error) => error.into(),
            _ if matches!(error.reason(), Refused { .. }) => Self::new(Class::InvalidInput, error),
            _ => Self::io(error),
        }
    }
}
