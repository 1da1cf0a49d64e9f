//! The CSV that both Bulk APIs take, and its echo in Bulk 2.0 results.

use std::{collections::HashMap, ops::Range};

use bytes::Bytes;
use csv::StringRecord;
use memchr::memchr_iter;

use super::{field_target, parent_target};
use crate::{
    Kind, Org,
    org::{Dialect, Operation, Record, Refusal, Target, Value, Write},
};

const NULL: &str = "#N/A";
const MAX_RECORD_CHARS: usize = 400_000;

pub(super) struct Csv {
    text: Bytes,
    pub(super) delimiter: u8,
    /// The header, then each record, without line endings. Empty lines are left out.
    lines: Vec<Range<usize>>,
    /// The other entries of a zip batch.
    files: Option<HashMap<String, Bytes>>,
}

impl Csv {
    pub(super) fn new(text: Bytes, delimiter: u8, files: Option<HashMap<String, Bytes>>) -> Self {
        let (mut lines, mut start, mut scanned, mut quotes) = (Vec::new(), 0, 0, 0);
        for end in memchr_iter(b'\n', &text).chain([text.len()]) {
            quotes += memchr_iter(b'"', &text[scanned..end]).count();
            scanned = end;
            if quotes % 2 == 0 || end == text.len() {
                let line = start..end - usize::from(text[start..end].ends_with(b"\r"));
                lines.extend(Some(line).filter(|line| !line.is_empty()));
                start = (end + 1).min(text.len());
            }
        }
        Self { text, delimiter, lines, files }
    }

    pub(super) fn len(&self) -> usize {
        self.lines.len().saturating_sub(1)
    }

    pub(super) fn header(&self) -> &[u8] {
        self.lines.first().map_or(&[], |line| &self.text[line.clone()])
    }

    /// A record as it was uploaded.
    pub(super) fn line(&self, row: usize) -> &[u8] {
        &self.text[self.lines[row + 1].clone()]
    }

    /// Whether the header ends otherwise than the job declares.
    pub(super) fn contradicts(&self, line_ending: &[u8]) -> bool {
        let rest = self.lines.first().map_or(&[][..], |header| &self.text[header.end..]);
        !rest.is_empty() && !rest.starts_with(line_ending)
    }

    fn parse(&self, lines: Range<usize>) -> Result<Vec<StringRecord>, String> {
        let lines = self.lines.get(lines).unwrap_or_default();
        let (Some(first), Some(last)) = (lines.first(), lines.last()) else {
            return Ok(Vec::new());
        };
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder
            .has_headers(false)
            .delimiter(self.delimiter)
            .from_reader(&self.text[first.start..last.end]);
        let records = reader.into_records().collect::<Result<Vec<_>, _>>().ok();
        records
            .filter(|records| records.len() == lines.len())
            .ok_or_else(|| "Failed to parse CSV".to_owned())
    }

    /// What the header's names stand for.
    pub(super) fn columns(
        &self,
        org: &Org,
        write: &Write,
    ) -> Result<Vec<(String, Target, Kind)>, String> {
        let object = &org.tables[write.table].object;
        let names = self.parse(0..1)?.pop().ok_or("No records to process")?;
        let deletes = matches!(write.operation, Operation::Delete | Operation::HardDelete);
        if deletes && (names.len() != 1 || !names[0].eq_ignore_ascii_case("Id")) {
            return Err("The 'delete' batch must contain only ids".into());
        }
        let column = |name: &str| {
            let found = match name.split_once('.') {
                None => field_target(object, name),
                Some((parent, key)) => {
                    let (parent_type, relationship) =
                        parent.split_once(':').map_or((None, parent), |(a, b)| (Some(a), b));
                    let needless = parent_type.is_some()
                        && object.lookup(relationship).is_some_and(|field| !field.is_polymorphic());
                    parent_target(org, object, relationship, parent_type, key).filter(|_| !needless)
                }
            };
            match found {
                Some((_, Kind::Base64)) if self.files.is_none() => Err(format!(
                    "Binary field {name} is only supported for content types ZIP_XML and ZIP_CSV"
                )),
                Some((target, kind)) => Ok((name.to_owned(), target, kind)),
                None => Err(format!("Field name not found : {name}")),
            }
        };
        names.iter().map(column).collect()
    }

    /// Reads these rows, or says why their batch is invalid.
    pub(super) fn records(
        &self,
        org: &Org,
        write: &Write,
        rows: Range<usize>,
    ) -> Result<Vec<Result<Record, Refusal>>, String> {
        let columns = self.columns(org, write)?;
        let lines = self.parse(rows.start + 1..rows.end + 1)?;
        if lines.iter().any(|cells| {
            cells.len() != columns.len() || cells.as_slice().chars().count() > MAX_RECORD_CHARS
        }) {
            return Err(
                "Failed to parse CSV. A record is too long, or has another number of columns"
                    .into(),
            );
        }
        let record = |cells: &StringRecord| {
            let filled = columns
                .iter()
                .zip(cells)
                .enumerate()
                .filter(|(_, (_, text))| !text.trim_ascii().is_empty());
            let read = |(number, ((name, target, kind), text)): (
                usize,
                (&(String, Target, Kind), &str),
            )| {
                let value = self.value(*kind, text).ok_or_else(|| {
                    let xsd = format!("{kind:?}").to_lowercase();
                    let message = format!(
                        "Failed to deserialize field at col {number}. Due to, '{text}' is \
                         not a valid value for the type xsd:{xsd}"
                    );
                    let code = if kind.is_id() { "MALFORMED_ID" } else { "INVALID_FIELD" };
                    Refusal { fields: vec![name.clone()], ..Refusal::new(code, message) }
                })?;
                Ok((*target, value))
            };
            filled.map(read).collect()
        };
        Ok(lines.iter().map(record).collect())
    }

    /// Quotes do not keep `#N/A` from meaning null.
    fn value(&self, kind: Kind, text: &str) -> Option<Value> {
        match kind {
            _ if text.trim_ascii() == NULL => Some(Value::Null),
            Kind::Base64 => {
                self.files.as_ref()?.get(text.strip_prefix('#')?).cloned().map(Value::Blob)
            }
            _ => Value::parse(kind, text),
        }
    }

    /// The rows as results show them: every cell quoted, and spelled as Salesforce has read it.
    pub(super) fn echoes(&self, kinds: &[Kind], rows: Range<usize>) -> Vec<Vec<u8>> {
        let echo = |cells: &StringRecord| {
            let mut line = Vec::new();
            for (text, kind) in cells.iter().zip(kinds) {
                let mut spelled = Vec::new();
                match self.value(*kind, text) {
                    Some(value) => value.write_text(Dialect::Rest, &mut spelled),
                    None => spelled.extend_from_slice(text.as_bytes()),
                }
                quote(&String::from_utf8_lossy(&spelled), &mut line);
                line.push(self.delimiter);
            }
            line.pop();
            line
        };
        self.parse(rows.start + 1..rows.end + 1).unwrap_or_default().iter().map(echo).collect()
    }
}

pub(super) fn quote(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    for part in text.as_bytes().split_inclusive(|byte| *byte == b'"') {
        out.extend_from_slice(part);
        out.extend(part.last().filter(|byte| **byte == b'"'));
    }
    out.push(b'"');
}

/// A refusal as Bulk spells it.
pub(super) fn error_text(refusal: &Refusal) -> String {
    let space = if refusal.fields.is_empty() { "" } else { " " };
    format!("{}:{}:{}{space}--", refusal.status_code, refusal.message, refusal.fields.join(","))
}
