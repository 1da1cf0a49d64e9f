//! Ties a schema's fields to the slots that a walk fills, and builds their arrays.

use std::mem;
use std::sync::Arc;

use arrow_array::{ArrayRef, ListArray, StructArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, FieldRef, Fields};

use super::super::column::{Column, Validity, refused, unsupported};
use super::super::{DecodeError, DecodeErrorKind, MAX_NESTING};
use super::cursor::{Result, too_deep};
use super::shape::{Member, Nested, Shape, Table};

/// Where each key of a page goes.
#[derive(Debug, Clone)]
pub(super) struct Layout {
    pub shapes: Vec<Shape>,
    pub tables: Vec<Table>,
    pub places: Vec<Place>,
}

/// Where one field's cells are noted.
#[derive(Debug, Clone)]
pub(super) struct Place {
    field: FieldRef,
    table: usize,
    slot: usize,
    /// The fields of a struct, or of a list's items.
    inner: Vec<Place>,
}

impl Layout {
    /// The shape and the table of the page's own records.
    pub(super) const ROOT: usize = 0;

    pub(super) fn new(fields: &Fields) -> Result<Self> {
        let (shapes, tables) = (vec![Shape::new(Self::ROOT)], vec![Table::new(Vec::new())]);
        let mut layout = Self { shapes, tables, places: Vec::new() };
        layout.places = layout.place_all(fields, Self::ROOT, &[])?;
        Ok(layout)
    }

    fn place_all(&mut self, fields: &Fields, shape: usize, column: &[usize]) -> Result<Vec<Place>> {
        if column.len() > MAX_NESTING {
            return Err(too_deep());
        }
        // Every record has this object, and a known shape is quicker to pass than an unknown one.
        self.parent(shape, "attributes")?;
        let place = |(index, field)| self.place(field, shape, &[column, &[index]].concat());
        fields.iter().enumerate().map(place).collect()
    }

    fn place(&mut self, field: &FieldRef, mut shape: usize, column: &[usize]) -> Result<Place> {
        let mut names = field.name().split('.');
        let name = names.next_back().unwrap_or_default();
        for parent in names {
            shape = self.parent(shape, parent)?;
            self.parent(shape, "attributes")?;
        }
        let inner = match field.data_type() {
            DataType::Struct(fields) => {
                let parent = self.parent(shape, name)?;
                self.place_all(fields, parent, column)?
            }
            DataType::List(item) => {
                let children = self.children(shape, name, column)?;
                self.place_all(item_fields(field, item)?, children, column)?
            }
            _ if matches!(self.member(shape, name).nested, Nested::Children(_)) => {
                return Err(ambiguous(name));
            }
            _ => Vec::new(),
        };
        let slot = self.member(shape, name).slot;
        Ok(Place { field: field.clone(), table: self.shapes[shape].table, slot, inner })
    }

    fn member(&mut self, shape: usize, name: &str) -> &mut Member {
        let shape = &mut self.shapes[shape];
        shape.member(name, &mut self.tables[shape.table])
    }

    /// The shape of the parent `name`, which shares its owner's table.
    fn parent(&mut self, owner: usize, name: &str) -> Result<usize> {
        let shape = self.shapes.len();
        match self.member(owner, name).nested {
            Nested::Parent(shape) => return Ok(shape),
            Nested::Children(_) => return Err(ambiguous(name)),
            Nested::Nothing => self.member(owner, name).nested = Nested::Parent(shape),
        }
        self.shapes.push(Shape::new(self.shapes[owner].table));
        Ok(shape)
    }

    /// The shape of the children `name`, which get a table of their own.
    fn children(&mut self, owner: usize, name: &str, column: &[usize]) -> Result<usize> {
        let (shape, members) = (self.shapes.len(), self.shapes[owner].members.len());
        self.member(owner, name).nested = Nested::Children(shape);
        if self.shapes[owner].members.len() == members {
            return Err(ambiguous(name));
        }
        self.shapes.push(Shape::new(self.tables.len()));
        self.tables.push(Table::new(column.to_vec()));
        Ok(shape)
    }
}

fn ambiguous(name: &str) -> DecodeError {
    let problem = "a list of children shares its name with another field";
    DecodeError::new(DecodeErrorKind::Schema, problem).in_field(name)
}

fn item_fields<'a>(list: &Field, item: &'a Field) -> Result<&'a Fields> {
    match item.data_type() {
        DataType::Struct(fields) => Ok(fields),
        _ => Err(unsupported(list)),
    }
}

/// The array of one field, under construction.
pub(super) struct Node<'a> {
    place: &'a Place,
    builder: Builder<'a>,
    inner: Vec<Node<'a>>,
}

enum Builder<'a> {
    Leaf(Column),
    Struct(&'a Fields, Validity),
    List(&'a FieldRef, Vec<i32>),
}

impl<'a> Node<'a> {
    pub(super) fn all(places: &'a [Place]) -> Result<Vec<Self>> {
        places.iter().map(Self::new).collect()
    }

    fn new(place: &'a Place) -> Result<Self> {
        let builder = match place.field.data_type() {
            DataType::Struct(fields) => Builder::Struct(fields, Validity::new()),
            DataType::List(item) => Builder::List(item, vec![0]),
            _ => Builder::Leaf(Column::new(&place.field)?),
        };
        Ok(Self { place, builder, inner: Self::all(&place.inner)? })
    }

    /// Appends the rows that are noted in `tables`.
    pub(super) fn extend(&mut self, input: &[u8], tables: &[Table]) -> Result<()> {
        let (block, slot) = (tables[self.place.table].block(input), self.place.slot);
        match &mut self.builder {
            Builder::Leaf(column) => {
                return column.extend(block, slot).map_err(|cell| self.locate(cell.into()));
            }
            Builder::Struct(_, validity) => block.words().for_each(|word| {
                validity.append(word, slot);
            }),
            Builder::List(_, offsets) => {
                let mut end = offsets.last().copied().unwrap_or_default();
                offsets.extend(block.column(slot).map(|list| {
                    end += list.len() as i32;
                    end
                }));
            }
        }
        let result = self.inner.iter_mut().try_for_each(|node| node.extend(input, tables));
        result.map_err(|error| self.locate(error))
    }

    /// Makes room for `rows` more rows.
    pub(super) fn reserve(&mut self, rows: usize) {
        match &mut self.builder {
            Builder::Leaf(column) => column.reserve(rows),
            Builder::Struct(..) => self.inner.iter_mut().for_each(|node| node.reserve(rows)),
            Builder::List(_, offsets) => offsets.reserve(rows),
        }
    }

    pub(super) fn finish(&mut self, rows: usize) -> Result<ArrayRef> {
        self.build(rows).map_err(|error| self.locate(error))
    }

    fn build(&mut self, rows: usize) -> Result<ArrayRef> {
        let mut structs = |fields: &Fields, nulls: Option<NullBuffer>, rows| {
            let arrays = self.inner.iter_mut().map(|node| node.finish(rows));
            let arrays = arrays.collect::<Result<_>>()?;
            let array = StructArray::try_new_with_length(fields.clone(), arrays, nulls, rows);
            Result::<ArrayRef>::Ok(Arc::new(array.map_err(refused)?))
        };
        match &mut self.builder {
            Builder::Leaf(column) => Ok(column.finish()?),
            Builder::Struct(fields, validity) => structs(fields, validity.finish(), rows),
            Builder::List(item, offsets) => {
                let children = offsets.last().copied().unwrap_or_default() as usize;
                let items = structs(item_fields(&self.place.field, item)?, None, children)?;
                let offsets = OffsetBuffer::new(mem::take(offsets).into());
                Ok(Arc::new(
                    ListArray::try_new(item.clone(), offsets, items, None).map_err(refused)?,
                ))
            }
        }
    }

    /// Names this field in `error`, and turns a child's row into its parent's.
    fn locate(&self, mut error: DecodeError) -> DecodeError {
        if let (Builder::List(_, offsets), Some(row)) = (&self.builder, error.row()) {
            let parents = offsets.partition_point(|&start| (start as u64) < row);
            error = error.at_index(parents.saturating_sub(1) as u64);
        }
        error.in_field(self.place.field.name())
    }
}
