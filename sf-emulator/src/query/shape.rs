//! The select list of a query that returns rows.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, OnceLock},
};

use sf_soql::ast::{Expr, Function, Item, Path, Query, TypeOf};

use super::{
    column::{Column, Scope},
    filter::too_complicated,
    order::Order,
    selection::Selection,
};
use crate::{Error, Field, Result, org::Id};

const MAX_PARENT_RELATIONSHIPS: usize = 55;
const MAX_SUBQUERIES: usize = 20;
const MAX_SUBQUERY_DEPTH: usize = 4;

/// What a record of the result holds.
#[derive(Default)]
pub(crate) struct Shape {
    /// The members of the JSON record, nested as REST nests them.
    pub(super) members: Vec<(String, Member)>,
    /// The same fields, flat and in the order selected, as Bulk lists them.
    pub(super) cells: Vec<Arc<Cell>>,
}

pub(super) enum Member {
    Cell(Arc<Cell>),
    Parent(Field, Shape),
    /// The shape for each type of a polymorphic parent, and for any other.
    TypeOf(Field, HashMap<String, Shape>, Option<Shape>),
    Children(Children),
}

pub(super) struct Cell {
    pub(super) column: Column,
    /// The values that a generated column draws from, rendered once.
    pub(super) rendered: OnceLock<Vec<Box<[u8]>>>,
}

pub(super) struct Children {
    pub(super) table: usize,
    pub(super) shape: Arc<Shape>,
    pub(super) by_parent: HashMap<Id, Arc<Selection>>,
}

impl Shape {
    pub(super) fn bind(
        scope: Scope<'_>,
        query: &Query,
        all_rows: bool,
        depth: usize,
    ) -> Result<Self> {
        let mut shape = Self::default();
        for item in &query.select {
            match item {
                Item::Expr(Expr::Call(Function::Other(name), which), None) if name.is("FIELDS") => {
                    for field in field_group(scope, which, query.limit)? {
                        shape.add(scope.path(&field)?, None);
                    }
                }
                Item::Expr(Expr::Field(_), Some(_)) => {
                    return Err(Error::malformed("only aggregate expressions use field aliasing"));
                }
                Item::Expr(expr, alias) => {
                    let column = scope.column(expr)?;
                    if column.is_date_function() {
                        return Err(Error::malformed(format!(
                            "Field must be grouped or aggregated: {expr}"
                        )));
                    }
                    shape.add(column, alias.as_ref().map(|alias| alias.as_str()));
                }
                Item::Subquery(child) => {
                    shape.members.push(children(scope, child, all_rows, depth)?)
                }
                Item::TypeOf(choice) => shape.add_type_of(scope, choice)?,
            }
        }
        shape.check_keys()?;
        let subqueries =
            query.select.iter().filter(|item| matches!(item, Item::Subquery(_))).count();
        if shape.parents() > MAX_PARENT_RELATIONSHIPS || subqueries > MAX_SUBQUERIES {
            return Err(Error::malformed("too many relationships in one query"));
        }
        if scope.org.switches.max_fields.is_some_and(|most| shape.cells.len() > most) {
            return Err(too_complicated());
        }
        Ok(shape)
    }

    /// The selected fields, in order.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &Column> {
        self.cells.iter().map(|cell| &cell.column)
    }

    /// The child rows that come with a parent on its page.
    pub(crate) fn child_rows(&self, parent: Id, most_each: u64) -> u64 {
        let lists = self.members.iter().filter_map(|(_, member)| match member {
            Member::Children(children) => children.by_parent.get(&parent),
            _ => None,
        });
        lists.map(|rows| rows.len().min(most_each)).sum()
    }

    pub(crate) fn has_children(&self) -> bool {
        self.members.iter().any(|(_, member)| matches!(member, Member::Children(_)))
    }

    fn add(&mut self, column: Column, alias: Option<&str>) {
        let key = alias.unwrap_or(&column.field.name).to_owned();
        let cell = Arc::new(Cell { column, rendered: OnceLock::new() });
        self.cells.push(Arc::clone(&cell));
        self.place(&cell.column.hops, key, Member::Cell(Arc::clone(&cell)));
    }

    fn place(&mut self, hops: &[Field], key: String, member: Member) {
        let Some((hop, rest)) = hops.split_first() else { return self.members.push((key, member)) };
        let existing = self.members.iter_mut().find_map(|(_, member)| match member {
            Member::Parent(lookup, shape) if lookup.slot == hop.slot => Some(shape),
            _ => None,
        });
        if let Some(shape) = existing {
            return shape.place(rest, key, member);
        }
        let mut shape = Self::default();
        shape.place(rest, key, member);
        self.members.push((
            hop.relationship_name.clone().unwrap_or_default(),
            Member::Parent(hop.clone(), shape),
        ));
    }

    fn add_type_of(&mut self, scope: Scope<'_>, choice: &TypeOf) -> Result<()> {
        let (mut hops, any) = scope.parents(Some(&choice.parent))?;
        let lookup = hops.pop().filter(Field::is_polymorphic);
        let lookup = lookup.ok_or_else(|| {
            Error::invalid_field("TYPEOF operand must be a polymorphic relationship")
        })?;
        let shape_of = |object, paths: &[Path], through: Option<&Field>| {
            let mut shape = Self::default();
            for path in paths {
                let mut column = Scope { object, alias: None, ..scope }.path(path)?;
                match through {
                    Some(lookup) => {
                        column.hops = vec![lookup.clone()];
                        let key = column.field.name.clone();
                        shape.members.push((
                            key,
                            Member::Cell(Arc::new(Cell { column, rendered: OnceLock::new() })),
                        ));
                    }
                    None => shape.add(column, None),
                }
            }
            Ok::<_, Error>(shape)
        };
        let mut by_type = HashMap::new();
        for (name, paths) in &choice.when {
            let object = scope.org.object(name.as_str())?;
            by_type.insert(object.name.clone(), shape_of(object, paths, None)?);
        }
        let otherwise = Some(shape_of(any, &choice.otherwise, Some(&lookup))?)
            .filter(|shape| !shape.members.is_empty());
        let key = lookup.relationship_name.clone().unwrap_or_default();
        self.place(&hops, key, Member::TypeOf(lookup, by_type, otherwise));
        Ok(())
    }

    fn nested(&self) -> impl Iterator<Item = &Self> {
        self.members.iter().filter_map(|(_, member)| {
            if let Member::Parent(_, shape) = member { Some(shape) } else { None }
        })
    }

    fn parents(&self) -> usize {
        self.nested().map(|shape| 1 + shape.parents()).sum()
    }

    fn check_keys(&self) -> Result<()> {
        let mut seen = HashSet::new();
        match self.members.iter().find(|(key, _)| !seen.insert(key)) {
            Some((key, _)) => Err(Error::invalid_field(format!("duplicate field selected: {key}"))),
            None => self.nested().try_for_each(Self::check_keys),
        }
    }
}

fn field_group(scope: Scope<'_>, which: &[Expr], limit: Option<u64>) -> Result<Vec<Path>> {
    let custom = match which {
        [Expr::Field(group)] if group.is("STANDARD") => Some(false),
        [Expr::Field(group)] if group.is("CUSTOM") => Some(true),
        [Expr::Field(group)] if group.is("ALL") => None,
        _ => return Err(Error::malformed("FIELDS takes ALL, CUSTOM or STANDARD")),
    };
    if custom != Some(false) && limit.is_none_or(|limit| limit > 200) {
        return Err(Error::malformed("The SOQL FIELDS function must have a LIMIT of at most 200"));
    }
    let fields = scope
        .object
        .fields
        .iter()
        .filter(|field| custom.is_none_or(|custom| field.is_custom() == custom));
    Ok(fields.filter_map(|field| field.name.parse().ok()).collect())
}

fn children(
    parent: Scope<'_>,
    query: &Query,
    all_rows: bool,
    depth: usize,
) -> Result<(String, Member)> {
    let (org, wanted) = (parent.org, query.from.leaf());
    if depth >= MAX_SUBQUERY_DEPTH {
        return Err(Error::malformed(
            "SOQL statements cannot query aggregate relationships more than 5 levels away from \
             the root",
        ));
    }
    let relationship = org.lookups_to(&parent.object.name).find_map(|(position, lookup)| {
        let name = lookup
            .child_relationship_name
            .as_ref()
            .filter(|name| name.eq_ignore_ascii_case(wanted))?;
        Some((position, lookup, name.clone()))
    });
    let (position, lookup, name) = relationship.ok_or_else(|| {
        Error::bad_request(
            "INVALID_TYPE",
            format!("Didn't understand relationship '{wanted}' in FROM part of query call."),
        )
    })?;
    let table = &org.tables[position];
    let scope = Scope {
        org,
        object: &table.object,
        alias: query.alias.as_ref().map(|alias| alias.as_str()),
    };
    let shape = Arc::new(Shape::bind(scope, query, all_rows, depth + 1)?);
    let rows = scope.matching(query.filter.as_ref(), all_rows, u64::MAX)?;
    let rows = Order::bind(scope, &query.order_by)?.sort(org, table, rows, u64::MAX);
    let mut by_parent = HashMap::<Id, Arc<Selection>>::new();
    for place in rows.places(0..rows.len()) {
        if let Some(parent) = place.row(table).and_then(|row| row.stored(lookup.slot).as_id()) {
            let list = Arc::make_mut(by_parent.entry(parent).or_default());
            list.push(place, (list.len() < query.limit.unwrap_or(u64::MAX)).into());
        }
    }
    Ok((name, Member::Children(Children { table: position, shape, by_parent })))
}
