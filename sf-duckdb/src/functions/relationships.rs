//! `salesforce_relationships`.

use arrow_schema::DataType::{Int64, Utf8};
use serde_json::json;
use sf_metadata::{Expansion, ParentOutcome, SchemaSource};

use crate::attach::LastSchema;
use crate::function::Function;
use crate::source::{Row, Source};

pub const RELATIONSHIPS: Function = Function {
    name: "salesforce_relationships",
    description: "Which parents became STRUCT columns of the object that this connection used \
                  last.",
    example: "SELECT relationship_name, status, reason FROM salesforce_relationships()",
    required: &[],
    optional: &[],
    named: &[],
    bind: |_, _| {
        let columns = [
            ("row_type", Utf8),
            ("object", Utf8),
            ("relationships_mode", Utf8),
            ("relationship_depth", Int64),
            ("relationship_name", Utf8),
            ("parent_object", Utf8),
            ("depth_level", Int64),
            ("status", Utf8),
            ("reason", Utf8),
            ("field_count", Int64),
            ("expanded_count", Int64),
            ("skipped_count", Int64),
            ("note", Utf8),
        ];
        Ok(Source::listing(&columns, |session| {
            let last = session.recall::<LastSchema>()?;
            let options = match &last {
                Some(last) => last.options.clone(),
                None => session.settings()?.read.schema,
            };
            let object = last.as_ref().map(|last| last.table.describe.name.as_str());
            let parents = last.as_ref().map_or(&[][..], |last| &last.table.expansions);
            let is_expanded =
                |it: &&Expansion| matches!(it.outcome, ParentOutcome::Expanded { .. });
            let expanded = parents.iter().filter(is_expanded).count();
            let (mode, note) = match (options.parents, options.source) {
                (false, _) => {
                    ("off", "SET sf_relationships = 'parent' adds parents as STRUCT columns")
                }
                (true, SchemaSource::Tooling) => {
                    ("parent", "the tooling schema source has no parents")
                }
                (true, _) => ("parent", "only the members that a query uses are fetched"),
            };
            let (depth, skipped) = (options.parent_depth, parents.len() - expanded);
            let config = json!([
                "config", object, mode, depth, null, null, null, null, null, null, expanded,
                skipped, note
            ]);
            Ok([config].into_iter().chain(parents.iter().map(|it| row(object, it))).collect())
        }))
    },
};

fn row(object: Option<&str>, parent: &Expansion) -> Row {
    let (status, reason, fields) = match parent.outcome {
        ParentOutcome::Expanded { fields } => ("expanded", None, Some(fields)),
        ParentOutcome::Skipped(reason) => ("skipped", Some(reason.as_str()), None),
    };
    let Expansion { name, parent_object, depth, path, .. } = parent;
    let note = (*depth > 1).then_some(path);
    json!([
        "relationship",
        object,
        null,
        null,
        name,
        parent_object,
        depth,
        status,
        reason,
        fields,
        null,
        null,
        note
    ])
}
