//! REST query pages.

mod cursor;
mod envelope;
mod shape;
mod tree;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use self::cursor::Cursor;
pub use self::envelope::Envelope;
use self::shape::Walker;
use self::tree::{Layout, Node};
use super::cell::block_rows;
use super::{DecodeError, column};

/// The most rows that Salesforce puts in a page, and so the most to make room for in advance.
const USUAL_PAGE_ROWS: usize = 2000;

/// Decodes whole REST pages. One decoder serves any number of pages, from any number of threads.
///
/// Keys match field names in any order and letter case. A missing key is null, and keys that the
/// schema lacks are passed over.
///
/// - A dotted name such as `Account.Owner.Name` reads through parents, and is null if one is null.
/// - A `Struct` is a parent record.
/// - A `List<Struct>` is a child subquery. A record without children has an empty list.
/// - A `Utf8` column takes any value: numbers, booleans, objects and arrays as their JSON text.
#[derive(Debug, Clone)]
pub struct JsonDecoder {
    object: String,
    schema: SchemaRef,
    layout: Layout,
}

/// One decoded REST page.
#[derive(Debug, Clone, PartialEq)]
pub struct JsonPage {
    /// The page's records.
    pub batch: RecordBatch,
    /// What the page says about its query.
    pub envelope: Envelope,
    /// The lists of children that continue on another page, in the order in which they end.
    pub incomplete: Vec<IncompleteChildren>,
}

/// A list of children of which a page holds only the first part.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IncompleteChildren {
    /// The index of the list's column; for a nested list, followed by its field index at each level.
    pub column: Vec<usize>,
    /// The list's index in its array: the batch's row, or for a nested list the index among all
    /// items of the list around it.
    pub row: usize,
    /// The path of the page with the next children.
    pub next_records_url: String,
}

impl JsonDecoder {
    /// A decoder for pages of this schema. `object` is for error messages.
    pub fn new(object: &str, schema: SchemaRef) -> Result<Self, DecodeError> {
        let layout = Layout::new(schema.fields()).map_err(|error| error.of_object(object))?;
        Node::all(&layout.places).map_err(|error| error.of_object(object))?;
        Ok(Self { object: object.to_owned(), schema, layout })
    }

    /// Decodes one page.
    pub fn decode(&self, body: &[u8]) -> Result<JsonPage, DecodeError> {
        self.page(body).map_err(|error| error.of_object(&self.object))
    }

    fn page(&self, body: &[u8]) -> Result<JsonPage, DecodeError> {
        let mut nodes = Node::all(&self.layout.places)?;
        let mut walker = Walker::new(&self.layout.shapes, self.layout.tables.clone());
        let block_rows = block_rows(walker.tables[Layout::ROOT].width);
        let mut rows = 0;
        let mut cursor = Cursor::new(body)?;
        let envelope = envelope::read(&mut cursor, |cursor| {
            walker.record(cursor, Layout::ROOT).map_err(|error| error.at_index(rows as u64))?;
            rows += 1;
            if rows % block_rows == 0 {
                convert(body, &mut walker, &mut nodes)?;
            }
            if rows == block_rows {
                let to_come = ((body.len() - cursor.at) / (cursor.at / rows)).min(USUAL_PAGE_ROWS);
                nodes.iter_mut().for_each(|node| node.reserve(to_come + to_come / 16));
            }
            Ok(())
        })?;
        cursor.end()?;
        convert(body, &mut walker, &mut nodes)?;
        let arrays = nodes.iter_mut().map(|node| node.finish(rows)).collect::<Result<_, _>>()?;
        let batch = column::batch(&self.schema, arrays, rows)?;
        Ok(JsonPage { batch, envelope, incomplete: walker.incomplete })
    }
}

/// Moves the noted cells into the arrays.
fn convert(
    body: &[u8],
    walker: &mut Walker<'_>,
    nodes: &mut [Node<'_>],
) -> Result<(), DecodeError> {
    nodes.iter_mut().try_for_each(|node| node.extend(body, &walker.tables))?;
    walker.tables.iter_mut().for_each(|table| table.cells.clear());
    Ok(())
}
