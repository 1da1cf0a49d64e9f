//! Reads that keep Salesforce's own spelling of values, and so need no describe.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, StringArray};
use arrow_schema::{DataType, Field, Fields, Schema};
use async_stream::try_stream;
use futures::TryStreamExt;
use serde_json::value::RawValue;
use sf_metadata::Metadata;
use sf_soql::ast::{Expr, Function, Item, Query};
use sf_soql::{Name, Path};

use crate::fetch::Read;
use crate::{Error, Explain, Plan, Pushdown, ReadOptions, Result, Transport, local};

/// Aggregates written in SOQL, with SOQL's meaning. For SQL's, see
/// [`Scan::aggregate`](crate::Scan::aggregate).
#[derive(Debug, Clone, Copy, Default)]
pub struct SoqlAggregate<'a> {
    /// The object.
    pub object: &'a str,
    /// Terms such as `SUM(Amount) total, COUNT(Id)`. Those without an alias are named `expr0`, `expr1`
    /// and so on.
    pub terms: &'a str,
    /// One condition, or nothing.
    pub filter: &'a str,
    /// Names of the object's own fields, or nothing.
    pub group_by: &'a str,
}

impl SoqlAggregate<'_> {
    /// Plans one REST query. Its columns are the group fields and then the terms, all as text.
    pub fn plan(&self, metadata: &Metadata, options: ReadOptions) -> Result<Plan> {
        let (keys, terms) = (self.keys()?, self.terms()?);
        let mut unnamed = (0..).map(|index| format!("expr{index}"));
        let name = |(_, alias): &(Expr, Option<Name>)| {
            alias.as_ref().map(Name::to_string).or_else(|| unnamed.next())
        };
        let names: Vec<String> =
            keys.iter().map(Path::to_string).chain(terms.iter().filter_map(name)).collect();
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(name.to_ascii_lowercase())) {
            return Err(Error::Invalid(format!(
                "two columns would be named {name}; give each term its own alias"
            )));
        }

        let select = keys
            .iter()
            .cloned()
            .map(Item::from)
            .chain(terms.into_iter().map(|(term, alias)| Item::Expr(term, alias)));
        let filter = Some(self.filter).filter(|text| !text.trim().is_empty());
        let mut query = Query::new(select, Name::parse(self.object)?.into())
            .and(filter.map(sf_soql::parse_condition).transpose()?);
        query.group_by = keys.into_iter().map(Expr::Field).collect();

        let schema = Arc::new(Schema::new(
            names.iter().map(|name| Field::new(name, DataType::Utf8, true)).collect::<Fields>(),
        ));
        let explain = Explain {
            object: self.object.to_owned(),
            condition: query.filter.as_ref().map(ToString::to_string).unwrap_or_default(),
            fields: names,
            aggregate: Some(Pushdown::Exact),
            ..over_rest(query.to_string(), "explicit aggregate")
        };
        let read = Read {
            query,
            schema: schema.clone(),
            range: Default::default(),
            transport: Transport::Rest,
            divisible: false,
            narrowed: true,
            may_stop_early: false,
            lanes: 1,
        };
        Ok(Plan::fixed(metadata, options, schema, explain, move |cx| read.clone().rows(&cx)))
    }

    fn keys(&self) -> Result<Vec<Path>> {
        if self.group_by.trim().is_empty() {
            return Ok(Vec::new());
        }
        let key = |name: &str| Name::parse(name.trim()).map(Path::from);
        (self.group_by.split(',').map(key).collect::<Result<_, _>>()).map_err(|_| {
            Error::Invalid("group_by takes plain field names, separated by commas".into())
        })
    }

    fn terms(&self) -> Result<Vec<(Expr, Option<Name>)>> {
        let term = |item| {
            match item {
            // `COUNT()` gives no record, and must stand alone.
            Item::Expr(Expr::Call(Function::Count, arguments), alias) if arguments.is_empty() => {
                Ok((Expr::Call(Function::Count, vec![Expr::Field(Path::id())]), alias))
            }
            Item::Expr(term, alias) if term.is_aggregate() => Ok((term, alias)),
            _ => Err(Error::Invalid(
                "each aggregate must be MIN, MAX, SUM, AVG, COUNT or COUNT_DISTINCT of a field, with an optional alias".into(),
            )),
        }
        };
        sf_soql::parse_items(self.terms)?.into_iter().map(term).collect()
    }
}

/// Plans any SOQL query over REST, a page at a time. Each row is a `record_index`, from 0, and a
/// `record_json` as Salesforce sent it.
pub fn json_records(metadata: &Metadata, soql: &str, options: ReadOptions) -> Plan {
    // With an OFFSET, Salesforce sends one page and calls the result complete.
    let (soql, object, skip) = match sf_soql::parse(soql) {
        Ok(query @ Query { offset: Some(skip), .. }) => {
            let limit = query.limit.map(|limit| limit.saturating_add(skip));
            let query = Query { offset: None, limit, ..query };
            (query.to_string(), query.from.to_string(), skip)
        }
        parsed => {
            (soql.to_owned(), parsed.map(|query| query.from.to_string()).unwrap_or_default(), 0)
        }
    };
    let columns = [("record_index", DataType::Int64), ("record_json", DataType::Utf8)];
    let schema =
        Arc::new(Schema::new(columns.map(|(name, kind)| Arc::new(Field::new(name, kind, true)))));
    let explain = Explain { object, ..over_rest(soql.clone(), "raw SOQL") };
    Plan::fixed(metadata, options, schema.clone(), explain, move |cx| {
        let (soql, schema) = (soql.clone(), schema.clone());
        let rows = Box::pin(try_stream! {
            cx.stats.sent(&soql);
            let mut pages = Box::pin(cx.client.query_records::<Box<RawValue>>(&soql, cx.api()));
            let mut first = 0_i64.saturating_sub_unsigned(skip);
            while let Some(records) = pages.try_next().await? {
                cx.stats.fetched(1, records.len());
                let end = first + records.len() as i64;
                let indexes: ArrayRef = Arc::new(Int64Array::from_iter_values(first..end));
                let texts = Arc::new(StringArray::from_iter_values(records.iter().map(|record| record.get())));
                yield local::batch(&schema, vec![indexes, texts], records.len())?;
                first = end;
            }
        });
        local::window(rows, skip, u64::MAX)
    })
}

fn over_rest(soql: String, reason: &str) -> Explain {
    Explain {
        soql,
        slices: 1,
        transport: Transport::Rest,
        transport_reason: reason.into(),
        ..Explain::default()
    }
}
