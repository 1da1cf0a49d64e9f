//! What an attached org says of its objects and fields.

use arrow_schema::DataType::{self, Boolean, Int32, Utf8};
use serde_json::json;
use sf_metadata::{Describe, Direction, Edge};
use sf_soql::Name;

use crate::error::Result;
use crate::function::{Arguments, CATALOG, Function, Kind, OBJECT};
use crate::session::Session;
use crate::source::{Row, Source, text_list};

pub const OBJECTS: Function = Function {
    name: "salesforce_metadata_objects",
    description: "Every object that the user can see, queryable or not.",
    example: "SELECT object_name FROM salesforce_metadata_objects('sf') WHERE queryable",
    required: &[CATALOG],
    optional: &[],
    named: &[],
    bind: |session, arguments| {
        let org = session.org(arguments.text("catalog")?)?;
        Ok(Source::listing(&[("object_name", Utf8), ("queryable", Boolean)], move |session| {
            let objects = session.block_on(org.metadata().objects())?;
            Ok(objects.iter().map(|object| json!([object.name, object.queryable])).collect())
        }))
    },
};

pub const FIELDS: Function = Function {
    name: "salesforce_metadata_fields",
    description: "An object's fields, with their relationships and picklist values.",
    example: "SELECT field_name, type FROM salesforce_metadata_fields('sf', 'Account')",
    required: &[CATALOG, OBJECT],
    bind: |session, arguments| {
        let columns = [
            ("object_name", Utf8),
            ("field_name", Utf8),
            ("type", Utf8),
            ("filterable", Boolean),
            ("sortable", Boolean),
            ("relationship_name", Utf8),
            ("reference_to", text_list()),
            ("picklist_values", text_list()),
        ];
        of_describe(session, arguments, &columns, |object| {
            let rows = object.fields.iter().map(|it| {
                let values: Vec<_> =
                    it.picklist_values.iter().map(|choice| &choice.value).collect();
                json!([
                    object.name,
                    it.name,
                    it.type_name,
                    it.filterable,
                    it.sortable,
                    it.relationship_name,
                    it.reference_to,
                    values
                ])
            });
            Ok(rows.collect())
        })
    },
    ..OBJECTS
};

pub const PICKLIST_VALUES: Function = Function {
    name: "salesforce_picklist_values",
    description: "The values of a picklist field, inactive ones included.",
    example: "SELECT value, label FROM salesforce_picklist_values('sf', 'Opportunity', \
              'StageName')",
    required: &[CATALOG, OBJECT, ("field", Kind::Text)],
    bind: |session, arguments| {
        let field = arguments.text("field")?.to_owned();
        let columns =
            [("value", Utf8), ("label", Utf8), ("active", Boolean), ("is_default", Boolean)];
        of_describe(session, arguments, &columns, move |object| {
            let choices = object.require_field(&field)?.picklist_values.iter();
            Ok(choices.map(|it| json!([it.value, it.label, it.active, it.is_default])).collect())
        })
    },
    ..OBJECTS
};

pub const RECORD_TYPES: Function = Function {
    name: "salesforce_record_types",
    description: "An object's record types.",
    example: "SELECT developer_name, record_type_id FROM salesforce_record_types('sf', 'Account')",
    required: &[CATALOG, OBJECT],
    bind: |session, arguments| {
        let columns = [
            ("developer_name", Utf8),
            ("label", Utf8),
            ("record_type_id", Utf8),
            ("active", Boolean),
            ("is_default", Boolean),
        ];
        of_describe(session, arguments, &columns, |object| {
            let types = object.record_types.iter();
            Ok(types
                .map(|it| json!([it.developer_name, it.label, it.id, it.active, it.is_default]))
                .collect())
        })
    },
    ..OBJECTS
};

pub const REFRESH: Function = Function {
    name: "salesforce_refresh_metadata",
    description: "Forgets the cached fields of one object, or of all. It makes no request.",
    example: "SELECT * FROM salesforce_refresh_metadata('sf', 'Account')",
    optional: &[OBJECT],
    bind: |session, arguments| {
        let catalog = arguments.text("catalog")?.to_owned();
        let org = session.org(&catalog)?;
        let object = arguments.optional("object").map(Name::parse).transpose()?;
        Ok(Source::listing(&[("catalog", Utf8), ("scope", Utf8), ("object", Utf8)], move |_| {
            match &object {
                Some(object) => org.metadata().refresh(object.as_str()),
                None => org.metadata().refresh_all(),
            }
            Ok(vec![json!([catalog, if object.is_some() { "object" } else { "global" }, object])])
        }))
    },
    ..OBJECTS
};

pub const RELATIONSHIP_GRAPH: Function = Function {
    name: "salesforce_relationship_graph",
    description: "The relationships within a few steps of an object, one row for each.",
    example: "SELECT path, status FROM salesforce_relationship_graph('sf', 'Contact', 2, direction \
              := 'both')",
    required: &[CATALOG, OBJECT],
    optional: &[("max_depth", Kind::Integer)],
    named: &[("include_children", Kind::Boolean), ("direction", Kind::Text)],
    bind: graph,
};

fn of_describe(
    session: &Session,
    arguments: &Arguments,
    columns: &[(&str, DataType)],
    rows: impl Fn(&Describe) -> Result<Vec<Row>> + Send + Sync + 'static,
) -> Result<Source> {
    let org = session.org(arguments.text("catalog")?)?;
    let object = Name::parse(arguments.text("object")?)?;
    Ok(Source::listing(columns, move |session| {
        rows(&*session.block_on(org.metadata().describe(object.as_str()))?)
    }))
}

fn graph(session: &Session, arguments: &Arguments) -> Result<Source> {
    let org = session.org(arguments.text("catalog")?)?;
    let object = Name::parse(arguments.text("object")?)?;
    let depth = arguments.parsed::<i64>("max_depth")?.unwrap_or(1).clamp(0, u8::MAX.into()) as u8;
    let usual = if arguments.parsed("include_children")? == Some(true) { "both" } else { "parent" };
    let directions: &[Direction] =
        match arguments.optional("direction").unwrap_or(usual).to_ascii_lowercase().as_str() {
            "parent" => &[Direction::Parent],
            "child" => &[Direction::Child],
            "both" => &[Direction::Parent, Direction::Child],
            _ => return Err(arguments.invalid("direction must be parent, child or both")),
        };
    let columns = [
        ("source_object", Utf8),
        ("relationship_name", Utf8),
        ("path", Utf8),
        ("depth_level", Int32),
        ("target_object", Utf8),
        ("reference_to", text_list()),
        ("direction", Utf8),
        ("relationship_type", Utf8),
        ("status", Utf8),
        ("caveat", Utf8),
    ];
    Ok(Source::listing(&columns, move |session| {
        let edges = session.block_on(org.metadata().relationship_graph(
            object.as_str(),
            depth,
            directions,
        ))?;
        Ok(edges.iter().map(edge_row).collect())
    }))
}

fn edge_row(edge: &Edge) -> Row {
    json!([
        edge.source_object,
        edge.relationship_name,
        edge.path,
        edge.depth,
        edge.target_object,
        edge.reference_to,
        edge.direction.as_str(),
        if edge.direction == Direction::Parent { "reference" } else { "childRelationship" },
        edge.status.as_str(),
        edge.status.caveat(),
    ])
}
