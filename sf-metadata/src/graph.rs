//! The relationships around an object, as a list of edges.

use std::sync::Arc;

use crate::{Describe, Error, Metadata, Result, SchemaSource};

/// The deepest graph that is walked.
pub const MAX_GRAPH_DEPTH: u8 = 4;
/// The most edges that a graph may have. User alone has hundreds of children.
pub const MAX_GRAPH_EDGES: usize = 200_000;

/// Which way relationships are followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// To the objects that this one refers to.
    Parent,
    /// To the objects that refer to this one.
    Child,
}

impl Direction {
    /// `parent` or `child`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Parent => "parent",
            Self::Child => "child",
        }
    }
}

/// Whether an edge leads on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum EdgeStatus {
    /// It leads to one queryable object.
    Resolved,
    /// It can lead to several objects.
    Polymorphic,
    /// It leads to its own object.
    SelfReference,
    /// It leads to an object earlier on its path.
    Cyclic,
    /// Its target cannot be queried.
    NotQueryable,
    /// This user may not describe its target.
    NotDescribable,
    /// A child relationship that no subquery can name.
    UnnamedChild,
}

impl EdgeStatus {
    /// The status's name in SQL results.
    pub fn as_str(self) -> &'static str {
        self.words().0
    }

    /// What it means for someone who would follow the edge.
    pub fn caveat(self) -> Option<&'static str> {
        self.words().1
    }

    fn words(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Resolved => ("resolved", None),
            Self::Polymorphic => (
                "polymorphic",
                Some("polymorphic: only the target's Name fields and Type can be read"),
            ),
            Self::SelfReference => {
                ("self_reference", Some("leads to the same object; not followed further"))
            }
            Self::Cyclic => {
                ("cyclic", Some("leads to an object already on this path; not followed further"))
            }
            Self::NotQueryable => ("not_queryable", Some("the target cannot be queried")),
            Self::NotDescribable => {
                ("not_describable", Some("this user cannot describe the target"))
            }
            Self::UnnamedChild => (
                "unnamed_child",
                Some("has no relationship name, so no subquery can use it; join on the field"),
            ),
        }
    }
}

/// One relationship at one path from the root.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edge {
    /// The object that it starts from.
    pub source_object: String,
    /// Its name. A child relationship may have none.
    pub relationship_name: Option<String>,
    /// The dotted path from the root. An unnamed child stands in it by its object.
    pub path: String,
    /// 1 for an edge of the root.
    pub depth: u8,
    /// The object that it leads to, unless there are several or it cannot be described.
    pub target_object: Option<String>,
    /// A parent's possible targets, or a child's reference field.
    pub reference_to: Vec<String>,
    /// Which way it goes.
    pub direction: Direction,
    /// Whether it leads on.
    pub status: EdgeStatus,
}

/// An object reached, with the way there.
struct Stop {
    object: Arc<Describe>,
    path: Option<String>,
    visited: Vec<String>,
}

impl Metadata {
    /// The edges within `max_depth` steps of `object`, nearest first. Each path keeps to one direction.
    ///
    /// The list of objects says which targets are queryable, so only those that are followed further are
    /// described.
    pub async fn relationship_graph(
        &self,
        object: &str,
        max_depth: u8,
        directions: &[Direction],
    ) -> Result<Vec<Edge>> {
        let root = self.describe(object).await?;
        let objects = self.objects().await?;
        let queryable =
            objects.iter().map(|known| (known.name.as_str(), known.queryable)).collect();
        let max_depth = max_depth.clamp(1, MAX_GRAPH_DEPTH);
        let mut edges = Vec::new();
        for &direction in directions {
            let mut stops =
                vec![Stop { object: root.clone(), path: None, visited: vec![root.name.clone()] }];
            for depth in 1..=max_depth {
                let mut onward = Vec::new();
                for stop in &stops {
                    for edge in stop.edges(direction, depth, &queryable) {
                        if depth < max_depth && edge.status == EdgeStatus::Resolved {
                            onward.push((edges.len(), stop));
                        }
                        edges.push(edge);
                    }
                    if edges.len() > MAX_GRAPH_EDGES {
                        return Err(Error::GraphTooLarge(root.name.clone()));
                    }
                }
                stops = self.follow(&mut edges, &onward).await?;
            }
        }
        edges.sort_by_key(|edge| edge.depth);
        Ok(edges)
    }

    async fn follow(&self, edges: &mut [Edge], onward: &[(usize, &Stop)]) -> Result<Vec<Stop>> {
        let targets: Vec<&str> =
            onward.iter().filter_map(|(index, _)| edges[*index].target_object.as_deref()).collect();
        self.prefetch(&targets, SchemaSource::Describe).await?;
        let mut stops = Vec::new();
        for (index, from) in onward {
            let edge = &mut edges[*index];
            match self.try_describe(edge.target_object.as_deref().unwrap_or_default()).await? {
                Some(object) => {
                    let visited = from.visited.iter().chain([&object.name]).cloned().collect();
                    stops.push(Stop { object, path: Some(edge.path.clone()), visited });
                }
                None => (edge.status, edge.target_object) = (EdgeStatus::NotDescribable, None),
            }
        }
        Ok(stops)
    }
}

impl Stop {
    fn edges(
        &self,
        direction: Direction,
        depth: u8,
        queryable: &std::collections::HashMap<&str, bool>,
    ) -> Vec<Edge> {
        let edge = |name: &Option<String>, targets: &[String], reference_to: Vec<String>| {
            let status = match targets {
                _ if name.is_none() => EdgeStatus::UnnamedChild,
                [target] if *target == self.object.name => EdgeStatus::SelfReference,
                [target] if self.visited.contains(target) => EdgeStatus::Cyclic,
                [target] => match queryable.get(target.as_str()) {
                    Some(true) => EdgeStatus::Resolved,
                    Some(false) => EdgeStatus::NotQueryable,
                    None => EdgeStatus::NotDescribable,
                },
                _ => EdgeStatus::Polymorphic,
            };
            let has_target =
                !matches!(status, EdgeStatus::Polymorphic | EdgeStatus::NotDescribable);
            let step = name.as_ref().or(targets.first()).cloned().unwrap_or_default();
            Edge {
                source_object: self.object.name.clone(),
                relationship_name: name.clone(),
                path: self
                    .path
                    .as_ref()
                    .map_or_else(|| step.clone(), |path| format!("{path}.{step}")),
                depth,
                target_object: targets.first().filter(|_| has_target).cloned(),
                reference_to,
                direction,
                status,
            }
        };
        match direction {
            Direction::Parent => (self.object.fields.iter())
                .filter(|field| field.relationship_name.is_some() && !field.reference_to.is_empty())
                .map(|field| {
                    edge(&field.relationship_name, &field.reference_to, field.reference_to.clone())
                })
                .collect(),
            Direction::Child => (self.object.child_relationships.iter())
                .map(|child| {
                    edge(
                        &child.relationship_name,
                        std::slice::from_ref(&child.child_object),
                        vec![child.field.clone()],
                    )
                })
                .collect(),
        }
    }
}
