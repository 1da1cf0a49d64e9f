//! Rows as REST's JSON and Bulk's CSV.

use std::{io::Write, ops::Range, sync::Arc};

use super::{
    Rows,
    aggregate::Groups,
    shape::{Cell, Children, Member, Shape},
};
use crate::{
    Kind, Org,
    org::{Dialect, Row, Source, Value},
};

impl Cell {
    /// The rendered value of a generated row, when there are enough rows to render each value once.
    fn prepared(
        &self,
        row: Row<'_>,
        result_rows: u64,
        render: impl Fn(&Value, &mut Vec<u8>),
    ) -> Option<&[u8]> {
        let Source::Generated(generator, index) = row.source else { return None };
        let (values, draw) = generator.drawn(self.column.own_slot()?, index)?;
        if result_rows < values.len() as u64 || self.column.field.kind == Kind::Base64 {
            return None;
        }
        let rendered = self.rendered.get_or_init(|| {
            let unticked = Value::Bool(false);
            let checkbox = self.column.field.kind == Kind::Boolean;
            let each = values.iter().map(|value| {
                let mut out = Vec::new();
                render(if checkbox && value.is_null() { &unticked } else { value }, &mut out);
                out.into()
            });
            each.collect()
        });
        rendered.get(draw).map(|bytes| &**bytes)
    }
}

fn write_bare(org: &Org, value: &Value, dialect: Dialect, out: &mut Vec<u8>) {
    value.write_text(dialect, out);
    if org.switches.ints_as_doubles && matches!(value, Value::Int(_)) {
        out.extend_from_slice(b".0");
    }
}

fn write_json(org: &Org, value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Bool(_) | Value::Int(_) | Value::Number(_) | Value::Compound(_) => {
            write_bare(org, value, Dialect::Rest, out)
        }
        Value::Text(text) => drop(serde_json::to_writer(out, &**text)),
        _ => {
            out.push(b'"');
            value.write_text(Dialect::Rest, out);
            out.push(b'"');
        }
    }
}

fn write_all(out: &mut Vec<u8>, parts: &[&str]) {
    for part in parts {
        out.extend_from_slice(part.as_bytes());
    }
}

/// Writes query results as REST does.
pub(crate) struct JsonWriter<'a> {
    pub(crate) org: &'a Org,
    /// Such as `/services/data/v66.0`.
    pub(crate) base: &'a str,
    /// The most child rows to write for one parent.
    pub(crate) child_page: u64,
    /// Opens a cursor for the rest of a child list, and returns its URL without the offset.
    pub(crate) open_cursor: &'a dyn Fn(Rows) -> String,
}

impl JsonWriter<'_> {
    /// One page. `cursor` is the URL of further pages, without the offset.
    pub(crate) fn page(&self, rows: &Rows, offsets: Range<u64>, cursor: &str, out: &mut Vec<u8>) {
        let (total, end) = (rows.selection.len(), offsets.end);
        let _ = write!(out, r#"{{"totalSize":{total},"done":{},"#, end >= total);
        if end < total {
            let _ = write!(out, r#""nextRecordsUrl":"{cursor}-{end}","#);
        }
        out.extend_from_slice(br#""records":["#);
        for (position, row) in rows.current(self.org, offsets).enumerate() {
            if position > 0 {
                out.push(b',');
            }
            self.record(&rows.shape, row, &row.table.object.name, total, out);
        }
        out.extend_from_slice(b"]}");
    }

    pub(crate) fn groups(&self, groups: &Groups, out: &mut Vec<u8>) {
        let _ = write!(out, r#"{{"totalSize":{},"done":true,"records":["#, groups.rows.len());
        for (position, group) in groups.rows.iter().enumerate() {
            write_all(
                out,
                &[
                    if position > 0 { "," } else { "" },
                    r#"{"attributes":{"type":"AggregateResult"}"#,
                ],
            );
            for (key, value) in groups.keys.iter().zip(group) {
                write_all(out, &[",\"", key, "\":"]);
                write_json(self.org, value, out);
            }
            out.push(b'}');
        }
        out.extend_from_slice(b"]}");
    }

    pub(crate) fn record(
        &self,
        shape: &Shape,
        row: Row<'_>,
        kind: &str,
        result_rows: u64,
        out: &mut Vec<u8>,
    ) {
        let id = row.id();
        let url = [self.base, "/sobjects/", &row.table.object.name, "/", id.as_str()];
        write_all(out, &[r#"{"attributes":{"type":""#, kind, r#"","url":""#]);
        write_all(out, &url);
        out.extend_from_slice(b"\"}");
        for (key, member) in &shape.members {
            write_all(out, &[",\"", key, "\":"]);
            match member {
                Member::Cell(cell) => {
                    let render =
                        |value: &Value, out: &mut Vec<u8>| write_json(self.org, value, out);
                    if let Some(bytes) = cell.prepared(row, result_rows, render) {
                        out.extend_from_slice(bytes);
                        continue;
                    }
                    match &*cell.column.value_in(self.org, row) {
                        Value::Blob(_) if !self.org.switches.inline_blobs => {
                            write_all(
                                out,
                                &["\"", &url.concat(), "/", &cell.column.field.name, "\""],
                            );
                        }
                        value => render(value, out),
                    }
                }
                Member::Parent(lookup, shape) => match self.org.parent(row, lookup) {
                    Some(parent) if lookup.is_polymorphic() => {
                        self.record(shape, parent, "Name", 0, out)
                    }
                    Some(parent) => self.record(shape, parent, &parent.table.object.name, 0, out),
                    None => self.absent(shape, out),
                },
                Member::TypeOf(lookup, by_type, otherwise) => {
                    let chosen = self.org.parent(row, lookup).and_then(|parent| {
                        Some((
                            parent,
                            by_type.get(&parent.table.object.name).or(otherwise.as_ref())?,
                        ))
                    });
                    match chosen {
                        Some((parent, shape)) => {
                            self.record(shape, parent, &parent.table.object.name, 0, out)
                        }
                        None => out.extend_from_slice(b"null"),
                    }
                }
                Member::Children(children) => self.children(children, row, out),
            }
        }
        out.push(b'}');
    }

    fn absent(&self, shape: &Shape, out: &mut Vec<u8>) {
        if self.org.switches.absent_parent_is_null {
            return out.extend_from_slice(b"null");
        }
        for (position, (key, _)) in shape.members.iter().enumerate() {
            write_all(out, &[if position == 0 { "{\"" } else { ",\"" }, key, "\":null"]);
        }
        out.push(b'}');
    }

    fn children(&self, children: &Children, parent: Row<'_>, out: &mut Vec<u8>) {
        let selection = children.by_parent.get(&parent.id()).cloned().unwrap_or_default();
        if selection.len() == 0 && self.org.switches.no_children_is_null {
            return out.extend_from_slice(b"null");
        }
        let rows = Rows {
            table: children.table,
            shape: Arc::clone(&children.shape),
            selection,
            all_rows: true,
        };
        let more = rows.selection.len() > self.child_page;
        let cursor = if more { (self.open_cursor)(rows.clone()) } else { String::new() };
        self.page(&rows, 0..self.child_page, &cursor, out);
    }
}

/// Writes query results as Bulk 2.0 does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CsvWriter {
    pub(crate) delimiter: u8,
    pub(crate) line_ending: &'static [u8],
}

impl CsvWriter {
    pub(crate) fn header(self, rows: &Rows, out: &mut Vec<u8>) {
        for column in rows.shape.columns() {
            write_all(out, &["\"", &column.path, "\""]);
            out.push(self.delimiter);
        }
        self.end_line(out);
    }

    pub(crate) fn rows(self, org: &Org, rows: &Rows, offsets: Range<u64>, out: &mut Vec<u8>) {
        let render = |value: &Value, out: &mut Vec<u8>| write_csv(org, value, out);
        for row in rows.current(org, offsets) {
            for cell in &rows.shape.cells {
                match cell.prepared(row, rows.selection.len(), render) {
                    Some(bytes) => out.extend_from_slice(bytes),
                    None if org.switches.csv_absent_boolean_is_false => {
                        render(&cell.column.compared(org, row), out)
                    }
                    None => render(&cell.column.value(org, row), out),
                }
                out.push(self.delimiter);
            }
            self.end_line(out);
        }
    }

    fn end_line(self, out: &mut Vec<u8>) {
        out.pop();
        out.extend_from_slice(self.line_ending);
    }
}

fn write_csv(org: &Org, value: &Value, out: &mut Vec<u8>) {
    if value.is_null() && !org.switches.csv_quotes_nulls {
        return;
    }
    out.push(b'"');
    match value {
        Value::Text(text) if text.contains('"') => {
            out.extend_from_slice(text.replace('"', "\"\"").as_bytes())
        }
        Value::Compound(_) => {
            out.extend_from_slice(value.to_text().replace('"', "\"\"").as_bytes())
        }
        _ => write_bare(org, value, Dialect::Bulk, out),
    }
    out.push(b'"');
}
