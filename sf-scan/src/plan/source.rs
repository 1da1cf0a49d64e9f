//! A request with its names looked up in the org's describes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef};
use sf_soql::ast::Condition;
use sf_soql::{Aggregate, Order, Path, Predicate, Table};

use super::shape::Output;
use crate::files::FileColumn;
use crate::scan::{Grouping, Request};

pub(crate) struct Source {
    pub request: Request,
    pub object: Path,
    /// Every object whose describe was used.
    pub objects: BTreeSet<String>,
    pub total_fields: usize,
    pub table: Table,
    /// Every field that may be fetched, by its path.
    pub leaves: HashMap<String, FieldRef>,
    /// The paths of the fields that the caller asked for.
    pub projected: Vec<String>,
    /// The paths that are fetched whatever the plan.
    pub fetched: Vec<String>,
    pub files: Vec<FileColumn>,
    pub outputs: Vec<Output>,
    pub schema: SchemaRef,
    pub filters: Vec<Predicate>,
    pub keys: Vec<Predicate>,
    pub raw_filters: Vec<Condition>,
    pub order: Vec<Order>,
    pub grouping: Option<Grouping>,
}

impl Source {
    /// Whether the filters must be applied here. An engine's hints are applied too when that
    /// saves downloading files, and when the engine never sees the rows.
    pub fn applies_filters(&self) -> bool {
        !self.request.hints || !self.files.is_empty() || self.grouping.is_some()
    }

    pub fn has_unknown_filter(&self) -> bool {
        self.filters
            .iter()
            .flat_map(Predicate::nodes)
            .any(|node| matches!(node, Predicate::Unknown(_)))
    }

    /// Whether the aggregates of disjoint sets of rows can be combined.
    pub fn has_mergeable_totals(&self) -> bool {
        !self
            .grouping
            .iter()
            .flat_map(|it| &it.aggregates)
            .any(|it| matches!(it, Aggregate::CountDistinct(_)))
    }

    /// For a parent's boolean, the column that tells whether the parent exists.
    pub fn presence_column(field: &Field) -> Option<String> {
        let (parent, _) =
            field.name().rsplit_once('.').filter(|_| *field.data_type() == DataType::Boolean)?;
        Some(format!("{parent}.Id"))
    }

    /// The flat columns to fetch: those of the output, then `also`. The Id lets a REST read resume.
    pub fn fetch_schema<'a>(
        &'a self,
        also: impl IntoIterator<Item = &'a str>,
        with_id: bool,
    ) -> SchemaRef {
        let paths = self.fetched.iter().map(String::as_str).chain(also);
        let paths = paths.chain((with_id && self.table.has_id_ranges()).then_some("Id"));
        let mut fields: Vec<_> = paths.filter_map(|path| self.leaves.get(path)).collect();
        let presences: Vec<_> = fields
            .iter()
            .filter_map(|field| self.leaves.get(&Self::presence_column(field)?))
            .collect();
        fields.extend(presences);
        if fields.is_empty() {
            fields.extend(
                self.leaves
                    .get("Id")
                    .or_else(|| self.leaves.values().min_by_key(|field| field.name())),
            );
        }
        let mut seen = HashSet::new();
        fields.retain(|field| seen.insert(field.name()));
        Arc::new(Schema::new(fields.into_iter().cloned().collect::<Vec<_>>()))
    }
}
