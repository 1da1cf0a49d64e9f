//! Follows dotted paths through parent relationships.

use std::sync::Arc;

use sf_soql::Path;

use crate::{Describe, Error, Field, Metadata, Result, describe::NAME_OBJECT};

/// The most parents that Salesforce lets a path pass.
pub const MAX_PARENT_DEPTH: u8 = 5;

/// Where a field path leads.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Resolved {
    /// The path in the org's own spelling.
    pub path: Path,
    /// The field at its end.
    pub field: Arc<Field>,
    /// The object that has the field: `Name` behind a polymorphic reference.
    pub object: Arc<Describe>,
    /// The reference fields passed on the way, outermost first.
    pub references: Vec<Arc<Field>>,
}

/// Where a path of relationships leads.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ResolvedParent {
    /// The path in the org's own spelling.
    pub path: Path,
    /// The object at its end: `Name` behind a polymorphic reference.
    pub object: Arc<Describe>,
    /// The reference fields passed on the way, outermost first.
    pub references: Vec<Arc<Field>>,
}

impl Metadata {
    /// Finds the field at `path` from `object`, such as `account.owner.name` from Contact.
    pub async fn resolve(&self, object: &str, path: &Path) -> Result<Resolved> {
        self.resolve_in(&self.describe(object).await?, path).await
    }

    /// Like [`resolve`](Self::resolve), from a describe in hand.
    pub async fn resolve_in(&self, object: &Arc<Describe>, path: &Path) -> Result<Resolved> {
        let (object, references) = match path.parent() {
            Some(parent) => self.walk(object, &parent).await?,
            None => (object.clone(), Vec::new()),
        };
        let field = object.require_field(path.leaf())?.clone();
        Ok(Resolved {
            path: respell(path, &references, Some(&field.name)),
            field,
            object,
            references,
        })
    }

    /// Finds the parent at `path` from `object`, such as `Account.Owner` from Contact.
    pub async fn resolve_parent(
        &self,
        object: &Arc<Describe>,
        path: &Path,
    ) -> Result<ResolvedParent> {
        let (object, references) = self.walk(object, path).await?;
        Ok(ResolvedParent { path: respell(path, &references, None), object, references })
    }

    async fn walk(
        &self,
        from: &Arc<Describe>,
        path: &Path,
    ) -> Result<(Arc<Describe>, Vec<Arc<Field>>)> {
        if path.segments().count() > MAX_PARENT_DEPTH.into() {
            return Err(Error::TooDeep(path.to_string()));
        }
        let (mut object, mut references) = (from.clone(), Vec::new());
        for name in path.segments() {
            let reference = object.require_parent(name)?.clone();
            let target = reference.parent_object().unwrap_or(NAME_OBJECT);
            object = match self.describe_parent(target).await? {
                Some(parent) => parent,
                None => self.describe(target).await?,
            };
            references.push(reference);
        }
        Ok((object, references))
    }
}

fn respell(path: &Path, references: &[Arc<Field>], leaf: Option<&str>) -> Path {
    let parents = references.iter().filter_map(|reference| reference.relationship_name.as_deref());
    Path::parse(&parents.chain(leaf).collect::<Vec<_>>().join(".")).unwrap_or_else(|_| path.clone())
}

/// What every polymorphic parent offers, for a user who may not describe `Name`.
pub(crate) fn least_name_object() -> Arc<Describe> {
    let field = |name: &str, type_name: &str| {
        let (name, label, type_name) = (name.into(), name.into(), type_name.into());
        Arc::new(Field { name, label, type_name, nillable: true, ..Field::default() })
    };
    let fields = vec![field("Id", "id"), field("Name", "string"), field("Type", "picklist")];
    Arc::new(Describe { name: NAME_OBJECT.into(), fields, ..Describe::default() })
}
