//! Walks records and notes the cells that the schema asks for.

use std::collections::HashMap;

use super::super::cell::{Block, Cell, Syntax};
use super::super::escapes::unescape;
use super::super::{DecodeError, DecodeErrorKind, MAX_PAGE_CELLS};
use super::IncompleteChildren;
use super::cursor::{Cursor, Result, malformed};
use super::envelope;

/// How many keys of one object are remembered for the next.
const MAX_STEPS: usize = 4096;

/// The noted cells of the page's own records, or of one child relationship's.
#[derive(Debug, Clone)]
pub(super) struct Table {
    /// Cells in a row. The first takes the values that nobody asked for.
    pub width: usize,
    pub cells: Vec<Cell>,
    /// Rows so far in the page, converted ones included.
    pub rows: usize,
    /// The field indexes that lead to this list.
    pub column: Vec<usize>,
}

impl Table {
    const UNUSED_SLOT: usize = 0;

    pub(super) fn new(column: Vec<usize>) -> Self {
        Self { width: 1, cells: Vec::new(), rows: 0, column }
    }

    pub(super) fn block<'a>(&'a self, input: &'a [u8]) -> Block<'a> {
        Block::new(input, Syntax::Json, &self.cells, self.width)
    }
}

/// The keys of interest in one kind of object: a record, or one of its parents.
#[derive(Debug, Clone, Default)]
pub(super) struct Shape {
    /// The table that takes the cells.
    pub table: usize,
    pub members: Vec<Member>,
    by_lowercase_name: HashMap<Vec<u8>, usize>,
}

#[derive(Debug, Clone)]
pub(super) struct Member {
    pub name: String,
    pub slot: usize,
    pub nested: Nested,
}

/// What a member holds. Shapes are named by their index.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Nested {
    Nothing,
    Parent(usize),
    /// The member's cell has the length of the list.
    Children(usize),
}

impl Shape {
    pub(super) fn new(table: usize) -> Self {
        Self { table, ..Self::default() }
    }

    /// The member of this name, which gets a slot in `table` if it is new.
    pub(super) fn member(&mut self, name: &str, table: &mut Table) -> &mut Member {
        let key = name.to_ascii_lowercase().into_bytes();
        let index = *self.by_lowercase_name.entry(key).or_insert(self.members.len());
        if index == self.members.len() {
            let slot = table.width;
            table.width += 1;
            self.members.push(Member { name: name.to_owned(), slot, nested: Nested::Nothing });
        }
        &mut self.members[index]
    }
}

/// The text that led up to one value of the previous object: comma, key, colon and white space.
/// Records repeat it, so one comparison usually replaces reading and looking up a key.
#[derive(Clone, Copy)]
struct Step<'a> {
    lead: &'a [u8],
    /// The first 16 bytes of `lead` as a number, and which of its bits count.
    head: u128,
    head_mask: u128,
    slot: usize,
    nested: Nested,
}

impl<'a> Step<'a> {
    fn new(lead: &'a [u8], member: Option<&Member>) -> Self {
        let (mut head, mut mask) = ([0; 16], [0; 16]);
        let len = lead.len().min(16);
        head[..len].copy_from_slice(&lead[..len]);
        mask[..len].fill(0xff);
        Self {
            lead,
            head: u128::from_le_bytes(head),
            head_mask: u128::from_le_bytes(mask),
            slot: member.map_or(Table::UNUSED_SLOT, |member| member.slot),
            nested: member.map_or(Nested::Nothing, |member| member.nested),
        }
    }

    #[inline(always)]
    fn leads(&self, rest: &[u8]) -> bool {
        let Some(head) = rest.first_chunk() else { return false };
        u128::from_le_bytes(*head) & self.head_mask == self.head
            && match self.lead.len() {
                ..=16 => true,
                len @ ..=32 => {
                    rest.get(..len).and_then(<[u8]>::last_chunk::<16>) == self.lead.last_chunk()
                }
                _ => rest.starts_with(self.lead),
            }
    }
}

/// The state of one page's walk.
pub(super) struct Walker<'a> {
    shapes: &'a [Shape],
    /// For each shape, the steps of its latest object.
    steps: Vec<Vec<Step<'a>>>,
    key: Vec<u8>,
    /// The cells of all tables so far. An empty record takes three bytes and a whole row.
    cells: usize,
    pub tables: Vec<Table>,
    pub incomplete: Vec<IncompleteChildren>,
}

impl<'a> Walker<'a> {
    pub(super) fn new(shapes: &'a [Shape], tables: Vec<Table>) -> Self {
        let steps = vec![Vec::new(); shapes.len()];
        Self { shapes, steps, key: Vec::new(), cells: 0, tables, incomplete: Vec::new() }
    }

    /// Reads one record into a new row of its shape's table.
    pub(super) fn record(&mut self, cursor: &mut Cursor<'a>, shape: usize) -> Result<()> {
        let index = self.shapes[shape].table;
        let table = &mut self.tables[index];
        table.rows += 1;
        self.cells += table.width;
        if self.cells > MAX_PAGE_CELLS {
            let problem = format!("the page has over {MAX_PAGE_CELLS} cells");
            return Err(DecodeError::new(DecodeErrorKind::Limit, problem));
        }
        let mut cells = std::mem::take(&mut table.cells);
        let start = cells.len();
        cells.resize(start + table.width, Cell::default());
        self.object(cursor, shape, &mut cells[start..])?;
        self.tables[index].cells = cells;
        Ok(())
    }

    fn object(&mut self, cursor: &mut Cursor<'a>, shape: usize, row: &mut [Cell]) -> Result<()> {
        cursor.open(b'{')?;
        let mut steps = std::mem::take(&mut self.steps[shape]);
        for position in 0.. {
            let (slot, nested) = match steps.get(position) {
                Some(step) if step.leads(&cursor.input[cursor.at..]) => {
                    cursor.at += step.lead.len();
                    (step.slot, step.nested)
                }
                _ => {
                    let start = cursor.at;
                    if !cursor.more(position == 0, b'}')? {
                        break;
                    }
                    let step = self.new_step(cursor, shape, start)?;
                    match steps.get_mut(position) {
                        Some(old) => *old = step,
                        None if position < MAX_STEPS => steps.push(step),
                        None => {}
                    }
                    (step.slot, step.nested)
                }
            };
            row[slot] = match nested {
                Nested::Nothing => cursor.value()?,
                _ => self.nested(cursor, shape, (slot, nested), row)?,
            };
        }
        self.steps[shape] = steps;
        Ok(())
    }

    #[cold]
    fn new_step(
        &mut self,
        cursor: &mut Cursor<'a>,
        shape: usize,
        start: usize,
    ) -> Result<Step<'a>> {
        self.key.clear();
        unescape(Syntax::Json, cursor.input, cursor.key()?, &mut self.key)
            .ok_or_else(|| malformed("a key has a broken escape"))?;
        self.key.make_ascii_lowercase();
        cursor.peek()?;
        let shape = &self.shapes[shape];
        let member = shape.by_lowercase_name.get(&self.key).map(|&index| &shape.members[index]);
        Ok(Step::new(&cursor.input[start..cursor.at], member))
    }

    #[inline(never)]
    fn nested(
        &mut self,
        cursor: &mut Cursor<'a>,
        owner: usize,
        (slot, nested): (usize, Nested),
        row: &mut [Cell],
    ) -> Result<Cell> {
        let first = cursor.peek()?;
        let start = cursor.at;
        let cell = match nested {
            _ if !row[slot].is_null() => Err(malformed("the record has this key twice")),
            Nested::Parent(shape) if first == b'{' => {
                self.object(cursor, shape, row).map(|()| Cell::new(start..cursor.at, false))
            }
            Nested::Children(shape) if first == b'{' => self.children(cursor, owner, shape),
            _ => cursor.value().and_then(|cell| match first {
                b'n' => Ok(cell),
                _ => Err(DecodeError::new(DecodeErrorKind::Cell, "expected an object or null")),
            }),
        };
        cell.map_err(|error| {
            match self.shapes[owner].members.iter().find(|member| member.slot == slot) {
                Some(member) => error.in_field(&member.name),
                None => error,
            }
        })
    }

    fn children(&mut self, cursor: &mut Cursor<'a>, owner: usize, shape: usize) -> Result<Cell> {
        let mut count = 0;
        let envelope = envelope::read(cursor, |cursor| {
            count += 1;
            self.record(cursor, shape)
        })?;
        if !envelope.done {
            self.incomplete.push(IncompleteChildren {
                column: self.tables[self.shapes[shape].table].column.clone(),
                row: self.tables[self.shapes[owner].table].rows - 1,
                next_records_url: envelope
                    .next_records_url
                    .ok_or_else(|| malformed("an incomplete list has no nextRecordsUrl"))?,
            });
        }
        Ok(Cell::new(0..count, false))
    }
}
