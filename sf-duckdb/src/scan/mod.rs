//! The scan of one object: what DuckDB asks for, as a [`Scan`] of the library.

pub mod last;
mod translate;

use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields, Schema, SchemaRef};
use salesforce_arrow::Org;
use sf_metadata::{TYPE_KEY, TableSchema};
use sf_scan::{Column, Plan, Pushdown, ReadOptions, Scan};
use sf_soql::{Aggregate, FieldFacts, FieldType, Op, Predicate, Reason};

use self::last::LastScan;
use self::translate::Translator;
use crate::bridge::ffi::{AggregateVerdict, Member, Named, Node, Request};
use crate::error::{Error, Result};
use crate::reader::{Reader, Rows};
use crate::session::Session;

/// An object, bound with the settings and parameters of one statement.
pub struct ObjectScan {
    org: Org,
    name: String,
    schema: SchemaRef,
    pub options: ReadOptions,
    pub raw_filter: Option<String>,
}

impl ObjectScan {
    pub fn new(org: Org, table: &TableSchema) -> Self {
        let (name, schema) = (table.describe.name.clone(), table.schema.clone());
        Self { options: org.settings().read.clone(), org, name, schema, raw_filter: None }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn holds_ids(&self, path: &str) -> bool {
        self.field_type(path).is_some_and(FieldType::is_id)
    }

    /// The text that a literal stands for beside this field.
    pub fn widen_id(&self, path: &str, text: &str, in_range: bool) -> Result<String> {
        let Some(field_type) = self.field_type(path).filter(|it| it.is_id()) else {
            return Ok(text.to_owned());
        };
        let column = sf_soql::Column::new(path.parse()?, FieldFacts::new(field_type));
        let widened = column.widen_id(text, if in_range { Op::Ge } else { Op::Eq })?;
        Ok(widened.map_or_else(|| text.to_owned(), String::from))
    }

    pub fn judge_aggregate(
        &self,
        session: &Session,
        request: &Request,
    ) -> Result<AggregateVerdict> {
        let pushdown = match grouping(request) {
            None => Pushdown::Local(Reason::ComplexExpression),
            Some(_) if self.has_unknown_filter(request) => Pushdown::Local(Reason::LocalFilter),
            Some(_) => {
                let plan = self.plan(session, request)?;
                plan.explain().aggregate.unwrap_or(Pushdown::Local(Reason::ComplexExpression))
            }
        };
        Ok(AggregateVerdict { pushed: pushdown == Pushdown::Exact, reason: pushdown.to_string() })
    }

    /// The lines that EXPLAIN shows.
    pub fn explain(
        &self,
        session: &Session,
        request: &Request,
        record: bool,
    ) -> Result<Vec<Named>> {
        let plan = self.plan(session, request)?;
        if record {
            // A stream does nothing until it is polled.
            session.remember(self.last(request, plan.stream().stats()))?;
        }
        let mut lines = vec![Named::text("Object", &self.name)];
        let kept = kept_by_duckdb(request);
        let planned = plan.explain().lines().into_iter();
        let planned = planned.filter(|(label, _)| kept.iter().all(|(step, _)| step != label));
        for (label, text) in planned.chain(kept.iter().cloned()) {
            match lines.last_mut().filter(|line| line.name == label) {
                Some(line) => line.value.text += &format!("\n{text}"),
                None => lines.push(Named::text(label, text)),
            }
        }
        Ok(lines)
    }

    pub fn start(&self, session: &Session, request: &Request) -> Result<Reader> {
        let plan = self.plan(session, request)?;
        let batches = plan.stream();
        session.remember(self.last(request, batches.stats()))?;
        Ok(Reader::new(plan.schema(), Rows::of_read(batches)))
    }

    /// Whether DuckDB drops rows by a filter or an order that the library cannot apply.
    pub fn leaves_rows_to_engine(&self, request: &Request) -> bool {
        self.has_unknown_filter(request)
            || request.order.iter().any(|key| translate::order(key).is_none())
    }

    /// One column, with the file of each record in turn.
    pub fn read_files(&self, session: &Session, field: &str, ids: Vec<String>) -> Result<Reader> {
        let ids = ids.iter().map(|id| id.parse()).collect::<Result<_, _>>()?;
        let plan = session.block_on(sf_scan::files(self.org.metadata(), &self.name, field, ids))?;
        Ok(Reader::new(plan.schema(), Rows::of_read(plan.stream())))
    }

    fn has_unknown_filter(&self, request: &Request) -> bool {
        let is_unknown = |node: &Predicate| matches!(node, Predicate::Unknown(_));
        self.filters(request).any(|filter| filter.nodes().any(is_unknown))
    }

    fn last(&self, request: &Request, stats: sf_scan::Stats) -> LastScan {
        let with_field =
            |node: &Node| Some((node.sql.clone(), translate::sole_field(node)?.to_owned()));
        LastScan {
            aggregates: grouping(request).map(|(_, aggregates)| aggregates).unwrap_or_default(),
            options: self.options.clone(),
            filter_fields: request.filters.iter().filter_map(with_field).collect(),
            kept_by_duckdb: kept_by_duckdb(request),
            ..LastScan::new(&self.org, stats)
        }
    }

    fn plan(&self, session: &Session, request: &Request) -> Result<Plan> {
        let scan = Scan::new(self.org.metadata(), &self.name).options(self.options.clone());
        let mut scan = self.filters(request).fold(scan, Scan::filter);
        if let Some(condition) = &self.raw_filter {
            scan = scan.raw_filter(condition);
        }
        if let Some((keys, aggregates)) = grouping(request) {
            return session.block_on(scan.aggregate(keys, aggregates).plan());
        }
        let columns = request.columns.iter().map(|member| self.column(member));
        scan = scan.as_hints().columns(columns.collect::<Result<Vec<_>>>()?);
        for keys in &request.keys {
            if let Some(values) =
                keys.value.items.iter().map(translate::value).collect::<Option<Vec<_>>>()
            {
                scan = scan.keys(&keys.name, values);
            }
        }
        let order: Option<Vec<_>> = request.order.iter().map(translate::order).collect();
        if let Some(order) = order.filter(|_| request.limited) {
            scan = order.into_iter().fold(scan, Scan::order_by).limit(request.limit);
        }
        session.block_on(scan.plan())
    }

    fn filters<'a>(&'a self, request: &'a Request) -> impl Iterator<Item = Predicate> + 'a {
        // Id literals that the query wrote are widened by now. Any other text beside an Id came
        // from data, so it means only itself.
        let reads_as_written = |path: &str, op: Op, text: &str| {
            self.widen_id(path, text, !matches!(op, Op::Eq | Op::Ne)).is_ok_and(|read| read == text)
        };
        let filters = request.filters.iter();
        filters.map(move |node| Translator { reads_as_written: &reads_as_written }.predicate(node))
    }

    fn column(&self, member: &Member) -> Result<Column> {
        let field = at(self.schema.fields(), member)?;
        let mut paths = Vec::new();
        used_paths(field, member, "", &mut paths)?;
        Ok(match paths.as_slice() {
            [path] if member.extracted || member.only.is_empty() => Column::from(path),
            _ => {
                let members = paths.iter().filter_map(|path| Some(path.split_once('.')?.1));
                Column::from(field.name()).only(members)
            }
        })
    }

    fn field_type(&self, path: &str) -> Option<FieldType> {
        let mut names = path.split('.');
        let mut field = self.schema.fields().find(names.next()?)?.1;
        for name in names {
            field = members(field)?.find(name)?.1;
        }
        field.metadata().get(TYPE_KEY).map(|name| FieldType::named(name))
    }
}

/// The group keys and aggregates, if there are some and all can be translated.
fn grouping(request: &Request) -> Option<(Vec<&str>, Vec<Aggregate>)> {
    if request.groups.is_empty() && request.aggregates.is_empty() {
        return None;
    }
    let keys = request.groups.iter().map(translate::field).collect::<Option<_>>()?;
    Some((keys, request.aggregates.iter().map(translate::aggregate).collect::<Option<_>>()?))
}

/// The steps that the planner was not offered, each with its label and the reason.
fn kept_by_duckdb(request: &Request) -> Vec<(&'static str, String)> {
    let mut kept = Vec::new();
    if request.order.iter().any(|key| translate::order(key).is_none()) {
        kept.push(("Order", Pushdown::Local(Reason::ComplexExpression).to_string()));
        kept.push(("Limit", Pushdown::Local(Reason::LocalOrder).to_string()));
    }
    if !request.local_aggregate.is_empty() {
        kept.push(("Aggregate", request.local_aggregate.clone()));
    }
    kept
}

fn members(field: &Field) -> Option<&Fields> {
    if let DataType::Struct(members) = field.data_type() { Some(members) } else { None }
}

fn at<'a>(fields: &'a Fields, member: &Member) -> Result<&'a Arc<Field>> {
    fields.get(member.index).ok_or_else(|| Error::binder("a column is not in the object's schema"))
}

/// Adds the dotted path of each part of `field` that is used whole.
fn used_paths(field: &Field, member: &Member, prefix: &str, paths: &mut Vec<String>) -> Result<()> {
    let path = format!("{prefix}{}", field.name());
    let Some(fields) = members(field).filter(|_| !member.only.is_empty()) else {
        paths.push(path);
        return Ok(());
    };
    let mut used = member.only.iter();
    used.try_for_each(|inner| used_paths(at(fields, inner)?, inner, &format!("{path}."), paths))
}
