//! The contents of base64 fields, which Salesforce serves one call at a time.

use std::sync::Arc;

use arrow_array::builder::BinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, FieldRef, Schema};
use async_stream::try_stream;
use base64::Engine;
use futures::{StreamExt, TryStreamExt, stream};
use sf_metadata::{Metadata, Resolved, SchemaOptions};
use sf_soql::ast::{Condition, Literal, Query};
use sf_soql::{FieldType, Id, Op, Path};
use sf_transport::{ByteStream, Client};

use crate::fetch::{BatchStream, Context, Pages, tasks};
use crate::{Error, Explain, Plan, ReadOptions, Result, Transport, local};

/// The largest file that is read as a cell. [`open_file`] streams files of any size.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// How much of a file is downloaded before its turn.
const READ_AHEAD_BYTES: usize = 4 << 20;
/// A batch ends with the row that brings it to either of these.
const BATCH_BYTES: usize = 8 << 20;
const BATCH_ROWS: usize = 128;

/// A column of files to add to the fetched rows.
#[derive(Debug, Clone)]
pub(crate) struct FileColumn {
    pub output: FieldRef,
    /// The object and the field that hold the file.
    object: Path,
    field: Path,
    /// The fetched column that leads to it: its record's Id, or the base64 field itself.
    pub key: String,
}

impl FileColumn {
    pub fn new(output: FieldRef, file: &Resolved, key: String) -> Result<Self> {
        Ok(Self { output, object: file.object.name.parse()?, field: file.field.name.parse()?, key })
    }

    async fn of(metadata: &Metadata, object: &str, field: &str) -> Result<Self> {
        let file = metadata.resolve(object, &field.parse()?).await?;
        if file.field.field_type() != FieldType::Base64 || !file.references.is_empty() {
            let object = &file.object.name;
            return Err(Error::Invalid(format!("{object}.{} is not a base64 field", file.path)));
        }
        Self::new(Arc::new(file.field.arrow_field(&SchemaOptions::default())), &file, "Id".into())
    }
}

/// Streams one record's file, such as the `VersionData` of a ContentVersion, whatever its size.
pub async fn open_file(
    metadata: &Metadata,
    object: &str,
    id: &str,
    field: &str,
) -> Result<ByteStream> {
    let column = FileColumn::of(metadata, object, field).await?;
    let link = link(metadata.client(), &column.object, id.parse()?, &column.field);
    Ok(metadata.client().download(&link).await?)
}

/// Plans the download of these records' files, as one binary column in the order of `ids`.
pub async fn files(metadata: &Metadata, object: &str, field: &str, ids: Vec<Id>) -> Result<Plan> {
    let column = FileColumn::of(metadata, object, field).await?;
    let ids: ArrayRef = Arc::new(StringArray::from_iter_values(ids.iter().map(Id::as_str)));
    let records = RecordBatch::try_from_iter([(&column.key, ids)])?;
    let schema = Arc::new(Schema::new([column.output.clone()]));
    let explain = Explain {
        object: column.object.to_string(),
        transport: Transport::Rest,
        fields: vec![column.field.to_string()],
        ..Explain::default()
    };
    Ok(Plan::fixed(metadata, ReadOptions::default(), schema, explain, move |cx| {
        let records = stream::iter([Ok(records.clone())]).boxed();
        let with_files = attach(&cx, records, std::slice::from_ref(&column), false);
        with_files.map(|batch| Ok(batch?.project(&[1])?)).boxed()
    }))
}

fn link(client: &Client, object: &Path, id: Id, field: &Path) -> String {
    client.api_version().rest(&format!("sobjects/{object}/{id}/{field}"))
}

/// Adds the files to the rows. If `all_are_wanted`, the quota is checked for the whole read at once.
pub(crate) fn attach(
    cx: &Arc<Context>,
    mut rows: BatchStream,
    columns: &[FileColumn],
    all_are_wanted: bool,
) -> BatchStream {
    if columns.is_empty() {
        return rows;
    }
    let (cx, columns): (_, Arc<[FileColumn]>) = (cx.clone(), columns.into());
    Box::pin(try_stream! {
        let mut done = 0;
        while let Some(batch) = rows.try_next().await? {
            let keys = columns.iter().map(|column| Ok(local::column(&batch, &column.key)?.as_string::<i32>().clone()));
            let keys = keys.collect::<Result<Vec<_>>>()?;
            let later = cx.stats.get().expected_rows.filter(|_| all_are_wanted).unwrap_or(0).saturating_sub(done + batch.num_rows() as u64);
            let calls = keys.iter().map(|keys| (keys.len() - keys.null_count()) as u64 + later).sum();
            cx.client.admit(&format!("downloading the files of {}", cx.object), calls)?;
            done += batch.num_rows() as u64;

            let cells = (0..batch.num_rows()).flat_map(|row| (0..columns.len()).map(move |column| (row, column)));
            let mut downloads = stream::iter(cells)
                .map(|(row, column)| {
                    let key = keys[column].is_valid(row).then(|| keys[column].value(row).to_owned());
                    tasks::spawn(begin(cx.clone(), columns[column].clone(), key))
                })
                .buffered(cx.client.max_in_flight());
            let mut builders: Vec<_> = columns.iter().map(|_| BinaryBuilder::new()).collect();
            let mut start = 0;
            for end in 1..=batch.num_rows() {
                for (builder, column) in builders.iter_mut().zip(columns.iter()) {
                    let file = downloads.next().await.transpose()?.transpose()?.flatten();
                    match file {
                        Some(file) => builder.append_value(file.finish(column).await?),
                        None => builder.append_null(),
                    }
                }
                let bytes: usize = builders.iter().map(|builder| builder.values_slice().len()).sum();
                if bytes >= BATCH_BYTES || end - start == BATCH_ROWS || end == batch.num_rows() {
                    yield with_files(&batch.slice(start, end - start), &columns, &mut builders)?;
                    start = end;
                }
            }
        }
    })
}

/// A file column takes the place of a fetched column of the same name, or goes last.
fn with_files(
    rows: &RecordBatch,
    columns: &[FileColumn],
    files: &mut [BinaryBuilder],
) -> Result<RecordBatch> {
    let (mut fields, mut arrays) = (rows.schema_ref().fields().to_vec(), rows.columns().to_vec());
    for (column, files) in columns.iter().zip(files) {
        let (field, array): (_, ArrayRef) = (column.output.clone(), Arc::new(files.finish()));
        match fields.iter().position(|fetched| fetched.name() == field.name()) {
            Some(place) => (fields[place], arrays[place]) = (field, array),
            None => {
                fields.push(field);
                arrays.push(array);
            }
        }
    }
    Ok(local::batch(&Arc::new(Schema::new(fields)), arrays, rows.num_rows())?)
}

struct Download {
    link: String,
    bytes: Vec<u8>,
    rest: Option<ByteStream>,
}

impl Download {
    async fn open(client: &Client, link: String) -> Result<Self> {
        let mut download =
            Self { rest: Some(client.download(&link).await?), link, bytes: Vec::new() };
        download.read_past(READ_AHEAD_BYTES).await?;
        Ok(download)
    }

    async fn read_past(&mut self, bytes: usize) -> Result<()> {
        while let Some(rest) = self.rest.as_mut().filter(|_| self.bytes.len() <= bytes) {
            match rest.try_next().await? {
                Some(piece) => self.bytes.extend_from_slice(&piece),
                None => self.rest = None,
            }
        }
        Ok(())
    }

    async fn finish(mut self, column: &FileColumn) -> Result<Vec<u8>> {
        self.read_past(MAX_FILE_BYTES).await?;
        if self.bytes.len() <= MAX_FILE_BYTES {
            return Ok(self.bytes);
        }
        let id = self.link.rsplit('/').nth(1).unwrap_or_default().to_owned();
        Err(Error::FileTooLarge {
            object: column.object.to_string(),
            field: column.field.to_string(),
            id,
        })
    }
}

async fn begin(
    cx: Arc<Context>,
    column: FileColumn,
    key: Option<String>,
) -> Result<Option<Download>> {
    let Some(key) = key else { return Ok(None) };
    if column.key == *column.output.name() {
        return from_cell(&cx, &column, key).await.map(Some);
    }
    // Selecting a base64 field can shrink pages to one row, so the link is built rather than read.
    let id = key.parse()?;
    match Download::open(&cx.client, link(&cx.client, &column.object, id, &column.field)).await {
        Ok(file) if !file.bytes.is_empty() => return Ok(Some(file)),
        Err(error) if !error.is_refusal() => return Err(error),
        _ => {}
    }
    // Only a query tells a null from an empty file, or gives a value that is stored inline.
    let by_id = Condition::compare(&Path::id(), Op::Eq, Literal::Text(key));
    let query = Query::new([column.field.clone().into()], column.object.clone()).and([by_id]);
    let schema =
        Arc::new(Schema::new([Arc::new(Field::new(column.field.as_str(), DataType::Utf8, true))]));
    let rows = Pages::all(&cx, &query, &schema).await?;
    let cell =
        rows.iter().find_map(|rows| rows.column(0).as_string::<i32>().iter().flatten().next());
    match cell.map(str::to_owned) {
        Some(cell) => from_cell(&cx, &column, cell).await.map(Some),
        None => Ok(None),
    }
}

/// A query gives a link to the file, or the file itself as base64 text.
async fn from_cell(cx: &Context, column: &FileColumn, cell: String) -> Result<Download> {
    if cell.starts_with("/services/") || cell.contains("://") {
        return Download::open(&cx.client, cell).await;
    }
    let bytes = base64::engine::general_purpose::STANDARD.decode(&cell).map_err(|_| {
        let place = format!("{}.{}", column.object, column.field);
        sf_transport::Error::malformed(place, "holds neither a link to the file nor base64")
    })?;
    Ok(Download { link: String::new(), bytes, rest: None })
}
