//! Matches the input's columns to the object's fields, and checks them.

use std::{collections::HashSet, sync::Arc};

use arrow_schema::{Schema, SchemaRef};
use sf_metadata::{Describe, Field, Metadata};
use sf_soql::{FieldType, Name};
use sf_transport::write::{Operation, WriteTarget};

use crate::{
    Api, Error, Nulls, Result, WriteOptions,
    encode::{Class, Kind},
};

/// Fields that the describe calls required, and that Salesforce fills in all the same.
const FILLED_IN: [(&str, &str); 3] = [
    ("ContentVersion", "ContentDocumentId"),
    ("ContentVersion", "Title"),
    ("User", "CommunityNickname"),
];

/// What is sent for a cell without a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Absent {
    Keep,
    Clear,
    /// A checkbox cannot be null.
    Uncheck,
    /// The row is refused, since this is its key.
    Refuse,
}

/// A column as it is sent.
#[derive(Debug, Clone)]
pub(crate) struct Column {
    /// Its name in a CSV header.
    pub(crate) name: String,
    /// The input column that feeds it.
    pub(crate) input: usize,
    pub(crate) kind: Kind,
    pub(crate) null: Absent,
    /// Salesforce stores blank text as null, so it clears a text field even when nulls are ignored.
    pub(crate) blank: Absent,
    /// Only nulls are sent. Such a column clears the reference of a parent named by external id.
    pub(crate) only_nulls: bool,
    /// What comes before and after the value in a JSON record.
    pub(crate) json: (String, &'static str),
    /// The field, if the describe has it. For a parent it is the parent's key.
    pub(crate) field: Option<Arc<Field>>,
    pub(crate) is_parent: bool,
}

impl Column {
    /// Whether Salesforce looks a record up by it.
    pub(crate) fn is_matched(&self) -> bool {
        self.is_parent || self.null == Absent::Refuse
    }
}

/// Everything that is settled before the first row is read.
#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) object: Arc<Describe>,
    pub(crate) operation: Operation,
    pub(crate) options: WriteOptions,
    pub(crate) target: WriteTarget,
    pub(crate) schema: SchemaRef,
    pub(crate) columns: Vec<Column>,
    /// Whether the first column is a key: the Id, the upsert key, or an insert's unique external
    /// id.
    pub(crate) keyed: bool,
    /// The CSV header with its line ending.
    pub(crate) header: Vec<u8>,
    /// For the digests of its rows.
    pub(crate) seed: u64,
}

impl Layout {
    pub(crate) async fn new(
        metadata: &Metadata,
        object: &str,
        schema: SchemaRef,
        options: &WriteOptions,
    ) -> Result<Self> {
        let operation = options.check()?;
        let object = metadata.describe(object.trim()).await?;
        let mut binder = Binder {
            metadata,
            object: &object,
            operation,
            options,
            key: options.external_id.as_deref().unwrap_or("Id"),
            columns: Vec::new(),
            covered: HashSet::new(),
            problems: Vec::new(),
        };
        let keyed = binder.bind_all(&schema).await?;
        let Binder { columns, problems, .. } = binder;
        if !problems.is_empty() {
            return Err(Error::Columns { object: object.name.clone(), problems });
        }
        let key = columns.first().filter(|_| operation == Operation::Upsert);
        let rule = options.assignment_rule_id.as_ref().filter(|_| !operation.deletes());
        let target = WriteTarget::new(
            &object.name,
            operation,
            key.map(|column| column.name.as_str()),
            rule.map(|id| id.as_str()),
        )?;
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        let header = (names.join(",") + "\n").into_bytes();
        Ok(Self {
            object,
            operation,
            options: options.clone(),
            target,
            schema,
            columns,
            keyed,
            header,
            seed: fastrand::u64(..),
        })
    }

    /// Whether each row names a record that exists by its Id.
    pub(crate) fn is_keyed_by_id(&self) -> bool {
        self.operation != Operation::Insert
            && self.columns.first().is_some_and(|key| key.name == "Id")
    }

    pub(crate) fn file_column(&self) -> Option<&Column> {
        self.columns.iter().find(|column| column.kind == Kind::File)
    }

    /// Whether an insert must give this field a value.
    pub(crate) fn is_required(object: &Describe, field: &Field) -> bool {
        field.createable
            && !field.nillable
            && !field.defaulted_on_create
            && field.field_type() != FieldType::Boolean
            && !FILLED_IN.contains(&(object.name.as_str(), field.name.as_str()))
    }
}

struct Binder<'a> {
    metadata: &'a Metadata,
    object: &'a Describe,
    operation: Operation,
    options: &'a WriteOptions,
    key: &'a str,
    columns: Vec<Column>,
    /// The fields that the input sets, in lower case.
    covered: HashSet<String>,
    problems: Vec<String>,
}

impl Binder<'_> {
    /// Returns whether the rows have a key.
    async fn bind_all(&mut self, schema: &Schema) -> Result<bool> {
        for (input, column) in schema.fields().iter().enumerate() {
            let name = column.name().trim();
            let class = Class::of(column.data_type());
            let bound = match name.split_once('.') {
                _ if self.operation.deletes() && !self.is_key(name) => continue,
                Some((parent, key)) => self.bind_parent(input, parent, key, class).await?,
                None => self.bind_field(input, name, class),
            };
            match bound {
                Ok(Column { kind, name, .. }) if !class.converts_to(kind) => {
                    self.problems.push(format!(
                        "{name} takes {}, and the column's type is {}",
                        kind.description(),
                        column.data_type()
                    ))
                }
                Ok(column) => self.columns.push(column),
                Err(problem) => self.problems.push(problem),
            }
        }
        if self.options.validate {
            self.check_object();
        }
        self.check_shape();
        let key = self.columns.iter().position(|column| match self.operation {
            Operation::Insert => {
                let unique = column.field.as_ref().is_some_and(|f| f.unique && f.external_id);
                unique && !column.is_parent
            }
            _ => self.is_key(&column.name),
        });
        if let Some(key) = key {
            self.columns[..=key].rotate_right(1);
        }
        Ok(key.is_some())
    }

    fn is_key(&self, name: &str) -> bool {
        self.operation != Operation::Insert && name.eq_ignore_ascii_case(self.key)
    }

    fn bind_field(&mut self, input: usize, name: &str, class: Class) -> Result<Column, String> {
        self.cover(name)?;
        let field = match self.object.require_field(name) {
            Ok(field) => Some(field),
            Err(_) if !self.options.validate && Name::parse(name).is_ok() => None,
            Err(_) if name.is_empty() => return Err(format!("column {} has no name", input + 1)),
            Err(unknown) => return Err(unknown.to_string()),
        };
        let mut column = self.column(input, name, field, class);
        if self.is_key(name) {
            (column.null, column.blank) = (Absent::Refuse, Absent::Refuse);
        } else if let Some(field) = field {
            self.check_writable(field)?;
        }
        Ok(column)
    }

    /// `Account.Key__c`, or `Lead:Who.Email` for a parent that can be of several types.
    async fn bind_parent(
        &mut self,
        input: usize,
        parent: &str,
        key: &str,
        class: Class,
    ) -> Result<Result<Column, String>> {
        let (reference, target) = match self.reference(parent, key) {
            Ok(found) => found,
            Err(problem) => return Ok(Err(problem)),
        };
        let target = self.metadata.describe(&target).await?;
        let field = match target.require_field(key) {
            Ok(field) if !self.options.validate || field.external_id || field.id_lookup => field,
            Ok(field) => {
                let name = &field.name;
                return Ok(Err(format!(
                    "{parent}.{name} cannot name a parent: it is not an external id"
                )));
            }
            Err(unknown) => return Ok(Err(unknown.to_string())),
        };
        let link = self.column(input, &reference.name, Some(&reference), class);
        if field.name == "Id" {
            return Ok(Ok(link));
        }
        // Bulk does not promise that `#N/A` in the parent's column clears the reference.
        if link.null == Absent::Clear && self.operation != Operation::Insert {
            self.columns.push(Column { only_nulls: true, ..link });
        }
        let (relationship, target) =
            (reference.relationship_name.as_deref().unwrap_or(parent), &target.name);
        let prefix =
            if reference.reference_to.len() > 1 { format!("{target}:") } else { String::new() };
        let column = self.column(input, key, Some(field), class);
        let before =
            format!(r#""{relationship}":{{"attributes":{{"type":"{target}"}},{}"#, column.json.0);
        Ok(Ok(Column {
            name: format!("{prefix}{relationship}.{}", column.name),
            json: (before, "}"),
            null: Absent::Keep,
            blank: Absent::Keep,
            is_parent: true,
            ..column
        }))
    }

    /// The reference field behind a parent's name, and the object that it is to point at.
    fn reference(&mut self, parent: &str, key: &str) -> Result<(Arc<Field>, String), String> {
        let (wanted, name) = parent.split_once(':').map_or((None, parent), |(a, b)| (Some(a), b));
        let reference = self.object.require_parent(name).map_err(|error| error.to_string())?;
        self.cover(&reference.name)?;
        self.check_writable(reference)?;
        let target = match (wanted, reference.reference_to.as_slice()) {
            (None, [only]) => Some(only),
            (Some(wanted), all) => all.iter().find(|target| target.eq_ignore_ascii_case(wanted)),
            _ => None,
        };
        let target = target.ok_or_else(|| {
            let types = reference.reference_to.join(", ");
            format!(
                "{parent}.{key} must name the parent's type, as in Type:{name}.{key}, out of \
                 {types}"
            )
        })?;
        Ok((reference.clone(), target.clone()))
    }

    fn column(&self, input: usize, name: &str, field: Option<&Arc<Field>>, class: Class) -> Column {
        let name = field.map_or(name, |field| &field.name).to_owned();
        let described = field.map(|field| Kind::of(field.field_type()));
        let kind = described
            .filter(|kind| self.options.validate || class.converts_to(*kind))
            .unwrap_or(class.natural_kind());
        let defaulted = field.is_some_and(|field| !field.nillable && field.defaulted_on_create);
        let clear = match kind {
            Kind::Bool => Absent::Uncheck,
            _ if defaulted && self.operation == Operation::Insert => Absent::Keep,
            _ => Absent::Clear,
        };
        let null = if self.options.nulls == Nulls::Clear { clear } else { Absent::Keep };
        let blank = if kind == Kind::Text { clear } else { null };
        let json = (format!("\"{name}\":"), "");
        let field = field.cloned();
        Column { name, input, kind, null, blank, only_nulls: false, json, field, is_parent: false }
    }

    fn cover(&mut self, field: &str) -> Result<(), String> {
        if self.covered.insert(field.to_ascii_lowercase()) || field.is_empty() {
            return Ok(());
        }
        Err(format!("more than one column sets {field}"))
    }

    fn check_writable(&self, field: &Field) -> Result<(), String> {
        let writable = match self.operation {
            Operation::Insert => field.createable,
            Operation::Update => field.updateable,
            _ => field.createable || field.updateable,
        };
        if writable || !self.options.validate {
            return Ok(());
        }
        Err(format!("{} is read-only in an {}; leave it out", field.name, self.operation))
    }

    fn check_object(&mut self) {
        let (object, operation) = (self.object, self.operation);
        let allowed = match operation {
            Operation::Insert => object.createable,
            Operation::Update => object.updateable,
            Operation::Upsert => object.createable || object.updateable,
            Operation::Delete | Operation::HardDelete => object.deletable,
        };
        if !allowed {
            self.problems.insert(0, format!("this user may not {operation} its records"));
        }
        let key = object.field(self.key).filter(|_| operation == Operation::Upsert);
        if let Some(key) = key.filter(|key| !(key.external_id || key.id_lookup || key.name == "Id"))
        {
            self.problems.push(format!("{} is not an external-id field", key.name));
        }
        for field in object.fields.iter().filter(|_| operation == Operation::Insert) {
            if Layout::is_required(object, field)
                && !self.covered.contains(&field.name.to_ascii_lowercase())
            {
                self.problems.push(format!("{} is required and has no column", field.name));
            }
        }
    }

    /// Without these no request could be made, whatever `validate` says.
    fn check_shape(&mut self) {
        let files = self.columns.iter().filter(|column| column.kind == Kind::File).count();
        let problem = if self.operation != Operation::Insert
            && !self.covered.contains(&self.key.to_ascii_lowercase())
        {
            format!("the key {} has no column", self.key)
        } else if self.covered.is_empty() {
            "the input has no columns".into()
        } else if files > 1 {
            "a row can carry only one file".into()
        } else if files == 1 && self.options.api == Api::Bulk {
            "Bulk 2.0 takes no files; set api to auto, bulk1 or rest".into()
        } else {
            return;
        };
        self.problems.push(problem);
    }
}
