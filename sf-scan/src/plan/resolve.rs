//! Looks up the names of a request.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Fields, Schema};
use futures::future::BoxFuture;
use sf_metadata::{Describe, Metadata, Resolved};
use sf_soql::{
    Aggregate, FieldType, Id, Order, Path, Predicate, Table, Value, col, parse_condition,
};

use super::shape::Output;
use super::source::Source;
use crate::files::FileColumn;
use crate::scan::{Column, Grouping, Request};
use crate::{Error, Result};

struct Resolver<'a> {
    metadata: &'a Metadata,
    request: &'a Request,
    describe: Arc<Describe>,
    source: Source,
}

pub(crate) async fn resolve(metadata: &Metadata, request: Request) -> Result<Source> {
    let describe = metadata.describe_with(request.object.trim(), &request.options.schema).await?;
    let source = Source {
        request: Request::default(),
        object: describe.name.parse()?,
        objects: BTreeSet::from([describe.name.clone()]),
        total_fields: describe.columns().count(),
        table: Table::new(&describe.name),
        leaves: HashMap::new(),
        projected: Vec::new(),
        fetched: Vec::new(),
        files: Vec::new(),
        outputs: Vec::new(),
        schema: Arc::new(Schema::empty()),
        filters: Vec::new(),
        keys: Vec::new(),
        raw_filters: request
            .raw_filters
            .iter()
            .map(|text| parse_condition(text))
            .collect::<Result<_, _>>()?,
        order: Vec::new(),
        grouping: None,
    };
    let mut resolver = Resolver { metadata, request: &request, describe, source };
    resolver.steps().await?;
    let fields = match &request.grouping {
        Some(grouping) => resolver.grouping(grouping).await?,
        None => resolver.columns().await?,
    };
    let source = Source { schema: Arc::new(Schema::new(fields)), ..resolver.source };
    let source = Source { request, ..source };
    if source.has_unknown_filter() && (!source.request.hints || source.grouping.is_some()) {
        return Err(Error::Invalid(
            "a filter holds Predicate::Unknown, which only an engine can apply".into(),
        ));
    }
    Ok(source)
}

impl Resolver<'_> {
    /// The filters, keys and order.
    async fn steps(&mut self) -> Result<()> {
        // Some field must be selected even to count rows.
        let any = self.describe.field("Id").or(self.describe.columns().next()).cloned();
        if let Some(field) = any {
            self.field(&field.name).await?;
        }
        for filter in &self.request.filters {
            for name in filter.columns().collect::<BTreeSet<_>>() {
                self.tested(name).await?;
            }
            self.source.filters.push(self.source.table.bind(filter)?);
        }
        for (name, keys) in &self.request.keys {
            let field = self.field(name).await?.field;
            let holds_only_ids = field.field_type().is_id() && field.length <= 18;
            let can_match = |key: &&Value| match key {
                Value::Null => false,
                Value::Text(text) if holds_only_ids => text.len() == 18 && Id::is_well_formed(text),
                Value::Text(text) => !text.is_empty(),
                _ => true,
            };
            let keys = Predicate::In(col(name), keys.iter().filter(can_match).cloned().collect());
            self.source.keys.push(self.source.table.bind(&keys)?);
        }
        for key in &self.request.order {
            let column = self.value(&key.column).await?.name().clone();
            if self.source.order.iter().all(|earlier| earlier.column != column) {
                self.source.order.push(Order { column, ..key.clone() });
            }
        }
        Ok(())
    }

    async fn columns(&mut self) -> Result<Vec<FieldRef>> {
        let columns = match &self.request.columns {
            Some(columns) => columns.clone(),
            None => {
                let all = self
                    .metadata
                    .table_schema(&self.describe.name, &self.request.options.schema)
                    .await?
                    .schema;
                all.fields()
                    .iter()
                    .filter(|field| *field.data_type() != DataType::Binary)
                    .map(|field| field.name().into())
                    .collect()
            }
        };
        let mut fields = Vec::new();
        for Column { name, members } in columns {
            let path = Path::parse(name.trim())?;
            let field = match self.parent_struct(&path).await? {
                Some(parent) => parent,
                None => self.arrow_field(&self.metadata.resolve_in(&self.describe, &path).await?),
            };
            let members = members
                .map(|members| {
                    members.iter().map(|member| Path::parse(member)).collect::<Result<Vec<_>, _>>()
                })
                .transpose()?;
            let output = self.output(field.name().parse()?, &field, members).await?;
            self.source.outputs.push(output);
            fields.push(field);
        }
        Ok(fields)
    }

    /// Arranges for a field or a struct to be fetched: all of it, or only the members `wanted`.
    fn output<'a>(
        &'a mut self,
        path: Path,
        field: &'a Field,
        wanted: Option<Vec<Path>>,
    ) -> BoxFuture<'a, Result<Output>> {
        Box::pin(async move {
            let DataType::Struct(fields) = field.data_type() else { return self.leaf(&path).await };
            let head = |member: &Path| member.segments().next().unwrap_or_default().to_owned();
            let is_member = |member: &&Path| {
                fields.iter().any(|field| field.name().eq_ignore_ascii_case(&head(member)))
            };
            if let Some(unknown) = wanted.iter().flatten().find(|member| !is_member(member)) {
                return Err(Error::Invalid(format!("the struct {path} has no member {unknown}")));
            }
            let id = self.fetch(path.join(&Path::id()).as_str()).await?.name().clone();
            let mut members = Vec::new();
            for member in fields {
                let name = Path::parse(member.name())?;
                let asked = wanted.as_ref().map(|wanted| {
                    wanted.iter().filter(|it| name.is(&head(it))).collect::<Vec<_>>()
                });
                let within = |asked: Vec<&Path>| {
                    asked.iter().map(|it| it.as_str().split_once('.')?.1.parse().ok()).collect()
                };
                members.push(match asked {
                    Some(asked) if asked.is_empty() => {
                        Output::Unfetched(member.data_type().clone())
                    }
                    asked => self.output(path.join(&name), member, asked.and_then(within)).await?,
                });
            }
            Ok(Output::Parent { id, fields: fields.clone(), members })
        })
    }

    async fn leaf(&mut self, path: &Path) -> Result<Output> {
        let resolved = self.field(path.as_str()).await?;
        let name = resolved.path.to_string();
        if resolved.field.field_type() != FieldType::Base64 {
            self.source.fetched.push(name.clone());
        } else if self.source.files.iter().all(|file| *file.output.name() != name) {
            let id =
                resolved.path.parent().map_or_else(Path::id, |parent| parent.join(&Path::id()));
            let key = self.fetch(id.as_str()).await?.name().clone();
            self.source.files.push(FileColumn::new(self.arrow_field(&resolved), &resolved, key)?);
        }
        self.source.projected.push(name.clone());
        Ok(Output::Leaf(name))
    }

    /// The struct for a path that ends in a relationship.
    async fn parent_struct(&mut self, path: &Path) -> Result<Option<FieldRef>> {
        let Some(parent) = self.parent(path).await? else { return Ok(None) };
        let options = &self.request.options.schema;
        let table = self.metadata.table_schema(&self.describe.name, options).await?;
        let nested = parent.path.segments().try_fold(table.schema.fields(), |fields, name| {
            match fields.find(name)?.1.data_type() {
                DataType::Struct(members) => Some(members),
                _ => None,
            }
        });
        let members = nested.cloned().unwrap_or_else(|| {
            let members =
                parent.object.columns().filter(|field| field.field_type() != FieldType::Base64);
            members.map(|field| field.arrow_field(options)).collect::<Fields>()
        });
        Ok(Some(Arc::new(Field::new(parent.path.as_str(), DataType::Struct(members), true))))
    }

    async fn parent(&mut self, path: &Path) -> Result<Option<sf_metadata::ResolvedParent>> {
        let holder = match path.parent() {
            Some(above) => self.metadata.resolve_parent(&self.describe, &above).await?.object,
            None => self.describe.clone(),
        };
        if holder.field(path.leaf()).is_some() || holder.parent(path.leaf()).is_none() {
            return Ok(None);
        }
        Ok(Some(self.metadata.resolve_parent(&self.describe, path).await?))
    }

    /// A name in a filter. A parent is tested by its Id.
    async fn tested(&mut self, name: &str) -> Result<()> {
        let path = Path::parse(name)?;
        let path = if self.parent(&path).await?.is_some() { path.join(&Path::id()) } else { path };
        self.field(path.as_str()).await?;
        let column = self.source.table.column(path.as_str())?.clone();
        self.source.table.add_as(name, column);
        Ok(())
    }

    async fn grouping(&mut self, asked: &Grouping) -> Result<Vec<FieldRef>> {
        if self.request.limit.is_some()
            || !self.request.order.is_empty()
            || asked.keys.len() + asked.aggregates.len() == 0
        {
            return Err(Error::Invalid(
                "an aggregate read needs a key or an aggregate, and takes no order or limit".into(),
            ));
        }
        let (mut fields, mut grouping) = (Vec::new(), asked.clone());
        for key in &mut grouping.keys {
            let field = self.fetch(key).await?;
            key.clone_from(field.name());
            fields.push(field);
        }
        for aggregate in &mut grouping.aggregates {
            let (is_sum, mut data_type) = (matches!(aggregate, Aggregate::Sum(_)), DataType::Int64);
            match aggregate {
                Aggregate::CountAll => {}
                Aggregate::Count(column) | Aggregate::CountDistinct(column) => {
                    *column = self.fetch(column).await?.name().clone()
                }
                Aggregate::Min(column) | Aggregate::Max(column) | Aggregate::Sum(column) => {
                    let field = self.fetch(column).await?;
                    (*column, data_type) = (field.name().clone(), field.data_type().clone());
                }
            }
            if is_sum && !data_type.is_numeric() {
                return Err(Error::Invalid(format!("{aggregate} needs a number field")));
            }
            fields.push(Arc::new(Field::new(aggregate.to_string(), data_type, true)));
        }
        self.source.projected = self.source.fetched.clone();
        self.source.grouping = Some(grouping);
        Ok(fields)
    }

    /// A value that every plan fetches.
    async fn fetch(&mut self, name: &str) -> Result<FieldRef> {
        let field = self.value(name).await?;
        self.source.fetched.push(field.name().clone());
        Ok(field)
    }

    /// A field that is not a file.
    async fn value(&mut self, name: &str) -> Result<FieldRef> {
        let path = self.field(name).await?.path;
        let file = || Error::Invalid(format!("{path} is a file, which can only be selected"));
        self.source.leaves.get(path.as_str()).cloned().ok_or_else(file)
    }

    /// Makes a field known to the planner.
    async fn field(&mut self, name: &str) -> Result<Resolved> {
        let resolved = self.metadata.resolve_in(&self.describe, &Path::parse(name)?).await?;
        if resolved.field.field_type().is_compound() {
            let path = resolved.path;
            return Err(Error::Invalid(format!(
                "{path} is a compound field; name its components, such as its city or latitude"
            )));
        }
        self.register(&resolved);
        if let Some(id) = Source::presence_column(&self.arrow_field(&resolved)) {
            let id = self.metadata.resolve_in(&self.describe, &id.parse()?).await?;
            self.register(&id);
        }
        Ok(resolved)
    }

    fn register(&mut self, resolved: &Resolved) {
        let field = self.arrow_field(resolved);
        let mut column = sf_soql::Column::new(resolved.path.clone(), resolved.field.facts());
        column.multi_currency =
            resolved.object.is_multi_currency() || self.describe.is_multi_currency();
        if let DataType::Decimal128(_, scale) = field.data_type() {
            column.read_scale = scale.unsigned_abs();
        }
        self.source.table.add(column);
        self.source.objects.insert(resolved.object.name.clone());
        if *field.data_type() != DataType::Binary {
            self.source.leaves.insert(field.name().clone(), field);
        }
    }

    fn arrow_field(&self, resolved: &Resolved) -> FieldRef {
        Arc::new(
            resolved
                .field
                .arrow_field(&self.request.options.schema)
                .with_name(resolved.path.as_str()),
        )
    }
}
