//! `salesforce_deleted_ids`.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use chrono::{DateTime, Utc};
use sf_scan::{DeletedIds, DeletedQuery};
use sf_soql::Name;

use crate::error::Result;
use crate::function::{Arguments, CATALOG, Function, Kind, OBJECT};
use crate::reader::Rows;
use crate::session::Session;
use crate::source::Source;

pub const DELETED_IDS: Function = Function {
    name: "salesforce_deleted_ids",
    description: "The Ids of the rows deleted in a window of time, by default the last 15 minutes.",
    example: "SELECT id FROM salesforce_deleted_ids('sf', 'Account', since := now() - INTERVAL 1 \
              DAY)",
    required: &[CATALOG, OBJECT],
    optional: &[],
    named: &[("since", Kind::Any), ("until", Kind::Any), ("source", Kind::Text)],
    bind,
};

fn bind(session: &Session, arguments: &Arguments) -> Result<Source> {
    let org = session.org(arguments.text("catalog")?)?;
    let object = Name::parse(arguments.text("object")?)?;
    let query = DeletedQuery {
        since: arguments.instant("since")?,
        until: arguments.instant("until")?,
        source: arguments.parsed("source")?,
    };
    query.check()?;
    let columns = ["id", "deleted_date", "source", "latest_date_covered"];
    let schema =
        Arc::new(Schema::new(columns.map(|name| Arc::new(Field::new(name, DataType::Utf8, true)))));
    Ok(Source::new(schema.clone(), move |_, _| {
        let (org, object, schema) = (org.for_statement(), object.clone(), schema.clone());
        Ok(Rows::once(async move {
            let options = org.settings().read.clone();
            to_batch(schema, &query.run(org.metadata(), object.as_str(), options).await?)
        }))
    }))
}

fn to_batch(schema: SchemaRef, found: &DeletedIds) -> Result<RecordBatch> {
    let text =
        |time: Option<DateTime<Utc>>| time.map(|time| time.format("%Y-%m-%dT%H:%M:%S").to_string());
    let (rows, covered) = (|| found.rows.iter(), text(found.latest_date_covered));
    let columns: [StringArray; 4] = [
        rows().map(|(id, _)| Some(id)).collect(),
        rows().map(|(_, deleted)| text(*deleted)).collect(),
        rows().map(|_| Some(found.source.as_str())).collect(),
        rows().map(|_| covered.as_ref()).collect(),
    ];
    Ok(RecordBatch::try_new(schema, columns.map(|column| Arc::new(column) as ArrayRef).into())?)
}
