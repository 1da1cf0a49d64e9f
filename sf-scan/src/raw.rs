//! Runs SOQL as the user wrote it, with SOQL's meaning, and types its result from the describes.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields, Schema};
use futures::StreamExt;
use futures::future::BoxFuture;
use sf_metadata::{Describe, Metadata, SchemaOptions};
use sf_soql::ast::{Expr, Function, Item, Query, TypeOf};
use sf_soql::{FieldType, Path};

use crate::fetch::Read;
use crate::files::{self, FileColumn};
use crate::{Error, Explain, Plan, ReadOptions, Result, Transport, local};

/// Plans a SOQL query, which always runs over REST.
///
/// A parent's field is a column named by its path. A child subquery is a list of structs, complete
/// however many pages it takes. Aggregates without an alias are named `expr0`, `expr1` and so on.
pub async fn soql(metadata: &Metadata, text: &str, options: ReadOptions) -> Result<Plan> {
    let mut query = sf_soql::parse(text)?;
    let describe = metadata.describe(query.from.as_str()).await?;
    let mut explain = Explain {
        object: describe.name.clone(),
        condition: query.filter.as_ref().map(ToString::to_string).unwrap_or_default(),
        slices: 1,
        transport: Transport::Rest,
        transport_reason: "raw SOQL".into(),
        total_fields: describe.columns().count(),
        ..Explain::default()
    };
    if matches!(query.select.as_slice(), [Item::Expr(Expr::Call(Function::Count, arguments), _)] if arguments.is_empty())
    {
        return Ok(count(metadata, options, explain, query.to_string()));
    }
    // With an OFFSET, Salesforce sends one page and calls the result complete.
    let skip = query.offset.take().unwrap_or(0);
    let limit = query.limit.unwrap_or(u64::MAX);
    query.limit = query.limit.map(|limit| limit.saturating_add(skip));

    let mut typer = Typer { metadata, options: &options.schema, files: Vec::new() };
    let columns = typer.columns(&describe, &mut query, true).await?;
    let files = typer.files;
    let schema = Arc::new(Schema::new(
        columns.iter().map(|column| column.field.clone()).collect::<Fields>(),
    ));
    (explain.soql, explain.fields) =
        (query.to_string(), columns.iter().map(|column| column.field.name().clone()).collect());
    let read = Read {
        query,
        schema: Arc::new(Schema::new(columns.iter().map(Typed::as_sent).collect::<Fields>())),
        range: Default::default(),
        transport: Transport::Rest,
        divisible: false,
        narrowed: true,
        may_stop_early: false,
        lanes: metadata.client().max_in_flight(),
    };
    Ok(Plan::fixed(metadata, options, schema.clone(), explain, move |cx| {
        let rows = files::attach(
            &cx,
            local::window(read.clone().rows(&cx), skip, limit),
            &files,
            skip == 0,
        );
        let schema = schema.clone();
        rows.map(move |batch| {
            batch.and_then(|batch| {
                Ok(local::batch(&schema, batch.columns().to_vec(), batch.num_rows())?)
            })
        })
        .boxed()
    }))
}

/// `SELECT COUNT()` answers with a size and no records.
fn count(metadata: &Metadata, options: ReadOptions, explain: Explain, soql: String) -> Plan {
    let schema = Arc::new(Schema::new([Arc::new(Field::new("expr0", DataType::Int64, true))]));
    Plan::fixed(
        metadata,
        options,
        schema.clone(),
        Explain { soql: soql.clone(), ..explain },
        move |cx| {
            let (soql, schema) = (soql.clone(), schema.clone());
            futures::stream::once(
                async move { local::count_batch(&schema, cx.count(&soql).await?) },
            )
            .boxed()
        },
    )
}

/// A column of the result, and the key under which Salesforce sends it.
struct Typed {
    key: String,
    field: Field,
}

impl Typed {
    fn new(name: &str, field: Field) -> Self {
        Self { key: name.to_owned(), field: field.with_name(name) }
    }

    /// A file comes as a link.
    fn as_sent(&self) -> Field {
        let is_file = *self.field.data_type() == DataType::Binary;
        Field::new(
            &self.key,
            if is_file { DataType::Utf8 } else { self.field.data_type().clone() },
            true,
        )
    }
}

struct Typer<'a> {
    metadata: &'a Metadata,
    options: &'a SchemaOptions,
    files: Vec<FileColumn>,
}

impl Typer<'_> {
    /// Also gives an alias to each grouped field, since the key of a parent's field is not documented.
    fn columns<'a>(
        &'a mut self,
        object: &'a Arc<Describe>,
        query: &'a mut Query,
        is_outermost: bool,
    ) -> BoxFuture<'a, Result<Vec<Typed>>> {
        Box::pin(async move {
            let prefixes = [query.alias.as_ref().map_or("", |alias| alias.as_str()), &object.name]
                .map(str::to_owned);
            let local = |path: &Path| without_prefix(path, &prefixes, object);
            let (mut columns, mut unnamed) = (Vec::<Typed>::new(), 0);
            for (place, item) in query.select.iter_mut().enumerate() {
                match item {
                    Item::Expr(Expr::Call(function, which), _)
                        if function.name().eq_ignore_ascii_case("FIELDS") =>
                    {
                        let is = |word| matches!(which.as_slice(), [Expr::Field(which)] if which.is(word));
                        let chosen = object
                            .columns()
                            .filter(|field| !is(if field.custom { "STANDARD" } else { "CUSTOM" }));
                        let chosen = chosen.filter(|field| field.field_type() != FieldType::Base64);
                        columns.extend(
                            chosen.map(|field| {
                                Typed::new(&field.name, field.arrow_field(self.options))
                            }),
                        );
                    }
                    Item::Expr(expr, alias) => {
                        let (field, path) = self.expr(object, expr, &local, is_outermost).await?;
                        let name =
                            alias.as_ref().map(ToString::to_string).or(path).unwrap_or_else(|| {
                                unnamed += 1;
                                format!("expr{}", unnamed - 1)
                            });
                        let mut column = Typed::new(&name, field);
                        if alias.is_none() && !query.group_by.is_empty() && name.contains('.') {
                            column.key = format!("grouped{place}");
                            *alias = Some(column.key.parse()?);
                        }
                        columns.push(column);
                    }
                    Item::Subquery(subquery) => {
                        let child = object.require_child(subquery.from.leaf())?;
                        let describe = self.metadata.describe(&child.child_object).await?;
                        let members: Fields = self
                            .columns(&describe, subquery, false)
                            .await?
                            .into_iter()
                            .map(|it| it.field)
                            .collect();
                        let list = DataType::new_list(DataType::Struct(members), true);
                        columns.push(Typed::new(
                            child.relationship_name.as_deref().unwrap_or_default(),
                            Field::new("", list, true),
                        ));
                    }
                    Item::TypeOf(type_of) => {
                        for column in self.type_of(object, &local(&type_of.parent), type_of).await?
                        {
                            if columns.iter().all(|known| known.key != column.key) {
                                columns.push(column);
                            }
                        }
                    }
                }
            }
            Ok(columns)
        })
    }

    /// The expression's type, and its path if Salesforce names it by that.
    async fn expr(
        &mut self,
        object: &Arc<Describe>,
        expr: &Expr,
        local: &(impl Fn(&Path) -> Path + Sync),
        is_outermost: bool,
    ) -> Result<(Field, Option<String>)> {
        let of_type = |data_type| Field::new("", data_type, true);
        let (function, argument) = match expr {
            Expr::Call(function, arguments) => {
                (function.name().to_ascii_uppercase(), arguments.first())
            }
            _ => (String::new(), Some(expr)),
        };
        let mut inner = argument;
        while let Some(Expr::Call(_, arguments)) = inner {
            inner = arguments.first();
        }
        let Some(Expr::Field(path)) = inner else {
            return Err(Error::Invalid(format!("{function} needs a field as its argument")));
        };
        let resolved = self.metadata.resolve_in(object, &local(path)).await?;
        let (field, path) = (resolved.field.arrow_field(self.options), resolved.path.to_string());
        let wraps_aggregate = argument.is_some_and(Expr::is_aggregate);
        Ok(match function.as_str() {
            "" if *field.data_type() != DataType::Binary => (field, Some(path)),
            "" if is_outermost => {
                self.files.push(FileColumn::new(
                    Arc::new(field.clone().with_name(&path)),
                    &resolved,
                    path.clone(),
                )?);
                (field, Some(path))
            }
            "" => {
                return Err(Error::Invalid(format!(
                    "the file {path} cannot be read in a child subquery; query {} itself",
                    object.name
                )));
            }
            "CONVERTCURRENCY" => (field, Some(path)),
            "TOLABEL" | "FORMAT" => {
                (of_type(DataType::Utf8), Some(path).filter(|_| !wraps_aggregate))
            }
            "MIN" | "MAX" | "SUM" => (of_type(field.data_type().clone()), None),
            "AVG" | "DISTANCE" => (of_type(DataType::Float64), None),
            "DAY_ONLY" => (of_type(DataType::Date32), None),
            // The counts, GROUPING, and the parts of dates.
            _ => (of_type(DataType::Int64), None),
        })
    }

    /// One column for each field of any branch.
    async fn type_of(
        &self,
        object: &Arc<Describe>,
        parent: &Path,
        type_of: &TypeOf,
    ) -> Result<Vec<Typed>> {
        let parent = self.metadata.resolve_parent(object, parent).await?;
        let mut branches = Vec::new();
        for (name, fields) in &type_of.when {
            branches.push((self.metadata.describe(name.as_str()).await?, fields));
        }
        branches.push((parent.object, &type_of.otherwise));
        let mut columns = Vec::new();
        for (describe, fields) in branches {
            for path in fields {
                let resolved = self.metadata.resolve_in(&describe, path).await?;
                columns.push(Typed::new(
                    parent.path.join(&resolved.path).as_str(),
                    resolved.field.arrow_field(self.options),
                ));
            }
        }
        Ok(columns)
    }
}

/// A path may start with the name or the alias of its own object.
fn without_prefix(path: &Path, prefixes: &[String], object: &Describe) -> Path {
    let is_prefix = |head: &str| {
        object.parent(head).is_none()
            && prefixes.iter().any(|prefix| prefix.eq_ignore_ascii_case(head))
    };
    let rest = path.as_str().split_once('.').filter(|(head, _)| is_prefix(head));
    rest.and_then(|(_, rest)| rest.parse().ok()).unwrap_or_else(|| path.clone())
}
