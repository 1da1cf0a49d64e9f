//! An object and a sync's options, looked up in the describe.

use std::sync::Arc;

use arrow_schema::{Schema, SchemaRef};
use sf_metadata::{Describe, Field, Metadata, SchemaOptions};
use sf_soql::ast::{Condition, Expr, Literal};
use sf_soql::{FieldType, Path, Table};
use sha2::{Digest, Sha256};

use crate::{Error, KEY, Result, State, SyncOptions};

const CURSORS: [&str; 4] = ["SystemModstamp", "LastModifiedDate", "CreatedDate", "LoginTime"];

/// Objects that demand a filter which a lookup field can satisfy, each with that field.
pub(crate) const READ_THROUGH: [(&str, &str); 5] = [
    ("CollaborationGroupRecord", "CollaborationGroupId"),
    ("ContentDocumentLink", "ContentDocumentId"),
    ("ContentFolderItem", "ParentContentFolderId"),
    ("ContentFolderMember", "ParentContentFolderId"),
    ("IdeaComment", "IdeaId"),
];

/// An object as a stream that can be synced.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Source {
    /// Its name, in the org's spelling.
    pub object: String,
    /// The columns that are copied.
    pub schema: SchemaRef,
    /// The column that identifies a row. Big objects, external objects and the views of the org's
    /// schema have none, and are replaced on every run.
    pub key: Option<&'static str>,
    /// The column that moves when a row changes. An object without one is read whole on every run.
    pub cursor: Option<String>,
    /// The columns that can change without moving the cursor, and are refreshed by a pass of their
    /// own.
    pub formulas: Vec<String>,
    /// For an object that demands a filter: the lookup field and the object through whose Ids it is
    /// read.
    pub through: Option<(String, String)>,
    pub(crate) describe: Arc<Describe>,
    /// Whether rows can enter or leave the filter without moving the cursor.
    pub(crate) filter_drifts: bool,
    pub(crate) definition: String,
}

impl Source {
    /// A chosen column that `state` knows may have vanished; any other must exist.
    pub(crate) async fn resolve(
        metadata: &Metadata,
        describe: Arc<Describe>,
        options: &SyncOptions,
        types: &SchemaOptions,
        state: Option<&State>,
    ) -> Result<Self> {
        let object = describe.name.clone();
        if !describe.queryable {
            return Err(Error::Invalid(format!(
                "{object} cannot be queried, so it cannot be synced"
            )));
        }
        let key = has_key(&describe).then_some(KEY);
        let cursor = cursor(&describe, options.cursor.as_deref())?.filter(|_| key.is_some());
        let look_up = |names| look_up(metadata, &describe, names, state);

        let mut columns: Vec<_> = match &options.columns {
            Some(names) => look_up(names).await?,
            None => {
                let fields = describe.columns().filter(|it| it.field_type() != FieldType::Base64);
                fields.map(|field| (field.name.clone(), field.clone())).collect()
            }
        };
        let has = |columns: &[(String, _)], name: &str| columns.iter().any(|(it, _)| it == name);
        if let Some(id) = describe.field(KEY).filter(|_| !has(&columns, KEY)) {
            columns.insert(0, (id.name.clone(), id.clone()));
        }
        let unmarked = look_up(&options.refresh_columns).await?;
        let stamp = cursor.iter().map(|field| (field.name.clone(), field.clone()));
        for (name, field) in stamp.chain(unmarked.iter().cloned()) {
            if !has(&columns, &name) {
                columns.push((name, field));
            }
        }

        let is_computed = |name: &str| {
            let mut unmarked = unmarked.iter().map(|(name, _)| name);
            describe.field(name).is_none_or(|field| field.calculated)
                || unmarked.any(|unmarked| unmarked.eq_ignore_ascii_case(name))
        };
        let raw_filter = options.raw_filter.as_deref().map(sf_soql::parse_condition).transpose()?;
        let filter_drifts = raw_filter.as_ref().is_some_and(|raw| drifts(raw, &is_computed))
            || options.filter.iter().flat_map(|filter| filter.columns()).any(is_computed);
        let names = columns.iter().map(|(name, _)| name);
        let formulas = names.filter(|name| *name != KEY && is_computed(name)).cloned().collect();

        let cursor = cursor.map(|field| field.name.clone());
        let through = through(&describe, options.through.as_deref())?;
        let start = options.start.filter(|_| cursor.is_some());
        let raw_filter = raw_filter.map(|raw| raw.to_string());
        let definition = serde_json::json!([cursor, start, options.filter, raw_filter, through]);
        let digest = Sha256::digest(definition.to_string());
        let fields = columns.iter().map(|(name, field)| field.arrow_field(types).with_name(name));
        Ok(Self {
            object,
            schema: Arc::new(Schema::new(fields.collect::<Vec<_>>())),
            key,
            cursor,
            formulas,
            through,
            filter_drifts,
            definition: digest.iter().take(16).map(|byte| format!("{byte:02x}")).collect(),
            describe,
        })
    }
}

/// Each named column once, in the org's spelling.
async fn look_up(
    metadata: &Metadata,
    describe: &Arc<Describe>,
    names: &[String],
    state: Option<&State>,
) -> Result<Vec<(String, Arc<Field>)>> {
    use sf_metadata::Error::{UnknownField, UnknownRelationship};
    let mut columns = Vec::new();
    for name in names.iter().map(|name| name.trim()) {
        let found = match metadata.resolve_in(describe, &Path::parse(name)?).await {
            Err(UnknownField { .. } | UnknownRelationship { .. })
                if state.is_some_and(|state| state.has_column(name)) =>
            {
                continue;
            }
            found => found?,
        };
        let path = found.path.to_string();
        if found.field.field_type().is_compound() {
            return Err(Error::Invalid(format!("{path} is a compound field; name its components")));
        }
        if columns.iter().all(|(known, _)| *known != path) {
            columns.push((path, found.field));
        }
    }
    Ok(columns)
}

fn has_key(describe: &Describe) -> bool {
    let is_schema_view = !Table::new(&describe.name).honours_limit();
    let has_borrowed_ids = describe.name.ends_with("__b") || describe.name.ends_with("__x");
    describe.field(KEY).is_some() && !is_schema_view && !has_borrowed_ids
}

fn cursor(describe: &Describe, chosen: Option<&str>) -> Result<Option<Arc<Field>>> {
    let fits = |field: &Field| field.field_type() == FieldType::DateTime && field.filterable;
    let Some(chosen) = chosen else {
        let mut usual = CURSORS.iter().filter_map(|name| describe.field(name));
        return Ok(usual.find(|field| fits(field)).cloned());
    };
    match describe.require_field(chosen.trim())? {
        field if fits(field) => Ok(Some(field.clone())),
        field => Err(Error::Invalid(format!(
            "{}.{} cannot be the cursor; choose a datetime field that can be filtered on",
            describe.name, field.name
        ))),
    }
}

fn through(describe: &Describe, chosen: Option<&str>) -> Result<Option<(String, String)>> {
    let usual = READ_THROUGH.iter().find(|(object, _)| *object == describe.name);
    let Some(name) = chosen.or(usual.map(|(_, field)| *field)) else { return Ok(None) };
    let field = describe.require_field(name.trim())?;
    match field.reference_to.as_slice() {
        [parent] => Ok(Some((field.name.clone(), parent.clone()))),
        _ => Err(Error::Invalid(format!(
            "{} cannot be read through {}; choose a lookup to one object",
            describe.name, field.name
        ))),
    }
}

/// Whether a condition depends on more than the row's own stored values.
fn drifts(condition: &Condition, is_computed: &impl Fn(&str) -> bool) -> bool {
    let is_relative = |value: &Literal| matches!(value, Literal::Relative(..));
    let varies = |expr: &Expr| !matches!(expr, Expr::Field(path) if !is_computed(path.as_str()));
    match condition {
        Condition::And(parts) | Condition::Or(parts) => {
            parts.iter().any(|part| drifts(part, is_computed))
        }
        Condition::Not(inner) => drifts(inner, is_computed),
        Condition::Compare { expr, value, .. } => varies(expr) || is_relative(value),
        Condition::In { expr, values, .. } => varies(expr) || values.iter().any(is_relative),
        Condition::Like { expr, .. } | Condition::Includes { expr, .. } => varies(expr),
        Condition::InQuery { .. } => true,
    }
}
