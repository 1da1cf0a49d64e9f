//! The functions that take credentials in place of an attached org.

use arrow_schema::DataType::{self, Boolean, Int64, Utf8};
use salesforce_arrow::Org;
use serde_json::json;
use sf_scan::ReadOptions;
use sf_soql::{FieldType, Name};

use crate::error::Result;
use crate::function::{Arguments, Function, Kind, OBJECT, Parameter};
use crate::session::Session;
use crate::source::Source;

const CREDENTIALS: &[Parameter] = &[
    ("client_id", Kind::Text),
    ("client_secret", Kind::Text),
    ("refresh_token", Kind::Text),
    ("login_url", Kind::Text),
    ("api_version", Kind::Text),
    ("token_file", Kind::Text),
];

pub const QUERY: Function = Function {
    name: "salesforce_query",
    description: "Runs SOQL without an ATTACH, and streams each record as JSON.",
    example: "SELECT record_json FROM salesforce_query('SELECT Id FROM Account', client_id := \
              '...', refresh_token := '...')",
    required: &[("soql", Kind::Text)],
    optional: &[],
    named: CREDENTIALS,
    bind: |session, arguments| {
        let org = connect(session, arguments, QUERY.name)?;
        let plan =
            sf_scan::json_records(org.metadata(), arguments.text("soql")?, ReadOptions::default());
        Ok(Source::of_plan(org, plan))
    },
};

pub const DESCRIBE: Function = Function {
    name: "salesforce_describe",
    description: "An object's fields with their Salesforce and DuckDB types, without an ATTACH.",
    example: "SELECT * FROM salesforce_describe('Account', client_id := '...', refresh_token := \
              '...')",
    required: &[OBJECT],
    optional: &[],
    named: CREDENTIALS,
    bind: describe,
};

fn connect(session: &Session, arguments: &Arguments, function: &str) -> Result<Org> {
    session.require_external_access(function)?;
    arguments.text("client_id")?;
    arguments.text("refresh_token")?;
    let given = CREDENTIALS.iter().filter_map(|(name, _)| Some((name, arguments.optional(name)?)));
    Ok(Org::builder().options(given).settings(session.settings()?).build()?)
}

fn describe(session: &Session, arguments: &Arguments) -> Result<Source> {
    let org = connect(session, arguments, DESCRIBE.name)?;
    let object = Name::parse(arguments.text("object")?)?;
    let columns = [
        ("name", Utf8),
        ("sf_type", Utf8),
        ("duckdb_type", Utf8),
        ("nullable", Boolean),
        ("length", Int64),
        ("precision", Int64),
        ("scale", Int64),
        ("filterable", Boolean),
        ("sortable", Boolean),
        ("unknown_type", Boolean),
    ];
    Ok(Source::listing(&columns, move |session| {
        let describe = session.block_on(org.metadata().describe(object.as_str()))?;
        let settings = org.settings();
        let rows = describe.fields.iter().map(|field| {
            json!([
                field.name,
                field.type_name,
                sql_type(&field.arrow_type(&settings.read.schema), settings.timestamptz),
                field.nillable,
                field.length,
                field.precision,
                field.scale,
                field.filterable,
                field.sortable,
                field.field_type() == FieldType::Unknown,
            ])
        });
        Ok(rows.collect())
    }))
}

fn sql_type(arrow: &DataType, timestamptz: bool) -> String {
    String::from(match arrow {
        DataType::Decimal128(precision, scale) => return format!("DECIMAL({precision},{scale})"),
        Boolean => "BOOLEAN",
        Int64 => "BIGINT",
        DataType::Float64 => "DOUBLE",
        DataType::Date32 => "DATE",
        DataType::Time64(_) => "TIME",
        DataType::Timestamp(..) if timestamptz => "TIMESTAMP WITH TIME ZONE",
        DataType::Timestamp(..) => "TIMESTAMP",
        DataType::Binary => "BLOB",
        _ => "VARCHAR",
    })
}
