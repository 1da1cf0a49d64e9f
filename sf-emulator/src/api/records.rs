//! Single records and their files.

use crate::{
    Error, Org, Result,
    http::{Reply, Request},
    org::{Id, Row, Value},
};

const PIECE_BYTES: usize = 256 << 10;

fn named_row<'a>(org: &'a Org, request: &Request) -> Result<Row<'a>> {
    let row = org
        .find(request.segment(1))
        .zip(Id::parse(request.segment(2)))
        .and_then(|(table, id)| table.row(id));
    row.filter(|row| row.is_readable()).ok_or_else(Error::not_found)
}

pub(super) fn record(org: &Org, request: &Request) -> Result<Reply> {
    let row = named_row(org, request)?;
    let fields = request.parameter("fields").unwrap_or_else(|| "FIELDS(ALL)".to_owned());
    let soql =
        format!("SELECT {fields} FROM {} WHERE Id = '{}' LIMIT 1", row.table.object.name, row.id());
    let record = org.query_all(&soql)?.pop().ok_or_else(Error::not_found)?;
    Ok(Reply { rows: 1, ..Reply::json(200, &record) })
}

pub(super) fn blob(org: &Org, request: &Request) -> Result<Reply> {
    let row = named_row(org, request)?;
    let field = row.table.object.find(request.segment(3)).ok_or_else(Error::not_found)?;
    let Value::Blob(bytes) = org.value(row, field).into_owned() else {
        return Err(Error::not_found());
    };
    let pieces = (0..bytes.len())
        .step_by(PIECE_BYTES)
        .map(move |start| bytes.slice(start..bytes.len().min(start + PIECE_BYTES)));
    Ok(Reply { download: true, ..Reply::streamed(200, "application/octetstream", pieces) })
}
