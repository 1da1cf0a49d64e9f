//! An object's whole Arrow schema, with its parents as nested structs.
//!
//! The number of paths grows exponentially with depth, since nearly every object refers to User and
//! User to itself. So parents are added in order of likely use until [`MAX_PARENT_MEMBERS`] is reached.

use std::{collections::HashMap, sync::Arc};

use arrow_schema::{DataType, FieldRef, Fields, Schema, SchemaRef};

use crate::{
    Describe, Field, MAX_PARENT_DEPTH, Metadata, Result, SchemaOptions, SchemaSource,
    describe::NAME_OBJECT,
};

/// The most struct members that a schema has below its direct parents, which are always complete.
pub const MAX_PARENT_MEMBERS: usize = 10_000;

/// Relationships that nearly every object has and few queries follow far.
const BOOKKEEPING: [&str; 3] = ["CreatedBy", "LastModifiedBy", "MasterRecord"];

/// An object as a table.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TableSchema {
    /// The object.
    pub describe: Arc<Describe>,
    /// Its columns in describe order, then one struct per parent if those were asked for.
    pub schema: SchemaRef,
    /// What became of each reference that was considered, each parent before its own parents.
    pub expansions: Vec<Expansion>,
}

/// What became of one reference field.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Expansion {
    /// The relationship's name, or the field's if it has none.
    pub name: String,
    /// The dotted path from the table.
    pub path: String,
    /// The object behind it: `Name` for a polymorphic reference.
    pub parent_object: Option<String>,
    /// 1 for a direct parent.
    pub depth: u8,
    /// Whether it became a struct.
    pub outcome: ParentOutcome,
}

/// Whether a reference became a struct.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParentOutcome {
    /// It did.
    Expanded {
        /// The parent's own columns, not counting nested structs.
        fields: usize,
    },
    /// It did not.
    Skipped(SkipReason),
}

/// Why a reference has no struct.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SkipReason {
    /// Salesforce offers no path through it.
    NoRelationshipName,
    /// A field has the relationship's name.
    NameCollision,
    /// This user may not describe the parent.
    ParentNotDescribable,
    /// This user sees none of the parent's fields.
    NoFields,
    /// The schema has reached [`MAX_PARENT_MEMBERS`]. A dotted path still reaches the parent.
    SizeLimit,
}

impl SkipReason {
    /// The reason's name in diagnostics.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::NoRelationshipName => "no_relationship_name",
            Self::NameCollision => "name_collision",
            Self::ParentNotDescribable => "parent_not_describable",
            Self::NoFields => "no_fields",
            Self::SizeLimit => "size_limit",
        }
    }
}

/// One reference field at one path.
struct Node {
    expansion: Expansion,
    /// Lower is expanded sooner. `None` once it has been decided.
    rank: Option<u32>,
    object: Option<Arc<Describe>>,
    parents: Vec<usize>,
}

#[derive(Default)]
struct Tree {
    nodes: Vec<Node>,
    /// Each object's columns are built once and shared by all of its paths.
    columns: HashMap<String, Fields>,
}

impl Metadata {
    /// The Arrow schema of `object`. Without parents it costs one describe; parents are described 25
    /// to a call.
    pub async fn table_schema(&self, object: &str, options: &SchemaOptions) -> Result<TableSchema> {
        let describe = self.describe_with(object, options).await?;
        let mut tree = Tree::default();
        let mut roots = Vec::new();
        if options.parents && options.source == SchemaSource::Describe {
            roots = tree.add_references(&describe, None, 0);
            self.grow(&mut tree, options.parent_depth.clamp(1, MAX_PARENT_DEPTH)).await?;
        }
        let mut expansions = Vec::new();
        let schema = Schema::new(tree.fields(&describe, &roots, options, &mut expansions));
        Ok(TableSchema { describe, schema: schema.into(), expansions })
    }

    async fn grow(&self, tree: &mut Tree, max_depth: u8) -> Result<()> {
        let mut members = 0;
        while let Some(rank) = tree.nodes.iter().filter_map(|node| node.rank).min() {
            let due: Vec<usize> =
                (0..tree.nodes.len()).filter(|&i| tree.nodes[i].rank == Some(rank)).collect();
            let targets: Vec<&str> = due
                .iter()
                .filter_map(|&i| tree.nodes[i].expansion.parent_object.as_deref())
                .collect();
            self.prefetch(&targets, SchemaSource::Describe).await?;
            for index in due {
                let node = &mut tree.nodes[index];
                node.rank = None;
                let parent = match &node.expansion.parent_object {
                    Some(target) => self.describe_parent(target).await?,
                    None => None,
                };
                let Some(parent) = parent else {
                    node.expansion.outcome =
                        ParentOutcome::Skipped(SkipReason::ParentNotDescribable);
                    continue;
                };
                let (fields, depth) = (parent.columns().count(), node.expansion.depth);
                if fields == 0 {
                    node.expansion.outcome = ParentOutcome::Skipped(SkipReason::NoFields);
                    continue;
                }
                members += if depth > 1 { fields + 1 } else { 0 };
                if members > MAX_PARENT_MEMBERS {
                    return Ok(());
                }
                node.expansion.outcome = ParentOutcome::Expanded { fields };
                node.object = Some(parent.clone());
                if depth < max_depth && parent.name != NAME_OBJECT {
                    tree.nodes[index].parents = tree.add_references(&parent, Some(index), rank);
                }
            }
        }
        Ok(())
    }
}

impl Tree {
    /// Adds the references of `object`, which is reached through the node `from`.
    fn add_references(&mut self, object: &Describe, from: Option<usize>, rank: u32) -> Vec<usize> {
        let from = from.map(|index| self.nodes[index].expansion.clone());
        let first = self.nodes.len();
        let references = object.fields.iter().filter(|field| !field.reference_to.is_empty());
        self.nodes
            .extend(references.map(|reference| Node::new(object, reference, from.as_ref(), rank)));
        (first..self.nodes.len()).collect()
    }

    fn fields(
        &mut self,
        object: &Describe,
        parents: &[usize],
        options: &SchemaOptions,
        report: &mut Vec<Expansion>,
    ) -> Fields {
        let columns = (self.columns.entry(object.name.clone()))
            .or_insert_with(|| object.columns().map(|field| field.arrow_field(options)).collect());
        let mut fields: Vec<FieldRef> = columns.to_vec();
        for &index in parents {
            let node = &mut self.nodes[index];
            report.push(node.expansion.clone());
            if let Some(parent) = node.object.take() {
                let (name, above) =
                    (node.expansion.name.clone(), std::mem::take(&mut node.parents));
                let members = self.fields(&parent, &above, options, report);
                fields.push(arrow_schema::Field::new(name, DataType::Struct(members), true).into());
            }
        }
        fields.into()
    }
}

impl Node {
    fn new(object: &Describe, reference: &Arc<Field>, from: Option<&Expansion>, rank: u32) -> Self {
        let name = reference.relationship_name.as_ref().unwrap_or(&reference.name);
        let is_first_of_its_name =
            object.parent(name).is_some_and(|first| Arc::ptr_eq(first, reference));
        // Until it is expanded, a node stands as one that did not fit.
        let reason = match reference.relationship_name {
            None => SkipReason::NoRelationshipName,
            Some(_) if object.field(name).is_some() || !is_first_of_its_name => {
                SkipReason::NameCollision
            }
            Some(_) => SkipReason::SizeLimit,
        };
        let rank = from.map_or(0, |from| rank + step_cost(from, name));
        Self {
            expansion: Expansion {
                name: name.clone(),
                path: from.map_or_else(|| name.clone(), |from| format!("{}.{name}", from.path)),
                parent_object: reference.parent_object().map(Into::into),
                depth: from.map_or(1, |from| from.depth + 1),
                outcome: ParentOutcome::Skipped(reason),
            },
            rank: (reason == SkipReason::SizeLimit).then_some(rank),
            object: None,
            parents: Vec::new(),
        }
    }
}

/// Climbing a hierarchy, as in `Parent.Parent.Parent`, is cheap, and bookkeeping links are dear.
fn step_cost(from: &Expansion, name: &str) -> u32 {
    let bookkeeping =
        [from.name.as_str(), name].iter().filter(|name| BOOKKEEPING.contains(name)).count();
    let turn = if from.name == name { 1 } else { 4 };
    turn + 8 * bookkeeping as u32
}
