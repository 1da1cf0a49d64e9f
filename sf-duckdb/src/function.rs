//! How a table function is declared, and the arguments that it is called with.

use std::str::FromStr;

use chrono::{DateTime, Utc};

pub use crate::bridge::ffi::Kind;
use crate::bridge::ffi::{FunctionSpec, Named, ParameterSpec, Scalar};
use crate::error::{Error, Result};
use crate::session::Session;
use crate::source::Source;

/// A name in lower case, and `Text`, `Integer`, `Double`, `Boolean`, `List` or `Any`.
pub type Parameter = (&'static str, Kind);

/// The alias of an attached org, which most functions take first.
pub const CATALOG: Parameter = ("catalog", Kind::Text);
pub const OBJECT: Parameter = ("object", Kind::Text);

pub struct Function {
    pub name: &'static str,
    pub description: &'static str,
    pub example: &'static str,
    pub required: &'static [Parameter],
    /// Further positional parameters, which may be left off from the end.
    pub optional: &'static [Parameter],
    pub named: &'static [Parameter],
    /// Checks the arguments and settles the columns. It also runs for EXPLAIN, DESCRIBE and
    /// PREPARE, so work with effects belongs in the source that it returns.
    pub bind: fn(&Session, &Arguments) -> Result<Source>,
}

impl Function {
    pub fn spec(&self) -> FunctionSpec {
        let spec = |&(name, kind): &Parameter| ParameterSpec { name: name.to_owned(), kind };
        FunctionSpec {
            name: self.name.to_owned(),
            description: self.description.to_owned(),
            example: self.example.to_owned(),
            positional: self.required.iter().chain(self.optional).map(spec).collect(),
            required: self.required.len(),
            named: self.named.iter().map(spec).collect(),
        }
    }
}

/// The positional and named arguments of one call, by parameter name. None is or holds NULL.
pub struct Arguments {
    function: &'static str,
    given: Vec<Named>,
}

impl Arguments {
    pub fn new(function: &Function, given: Vec<Named>) -> Result<Self> {
        let has_null = |value: &Scalar| value.is_null() || value.items.iter().any(Scalar::is_null);
        match given.iter().find(|argument| has_null(&argument.value)) {
            Some(null) => {
                Err(Error::binder(format!("{}: {} cannot be NULL", function.name, null.name)))
            }
            None => Ok(Self { function: function.name, given }),
        }
    }

    /// A Binder error that names the function.
    pub fn invalid(&self, problem: impl std::fmt::Display) -> Error {
        Error::binder(format!("{}: {problem}", self.function))
    }

    /// An argument that must be there.
    pub fn text(&self, name: &str) -> Result<&str> {
        self.optional(name).ok_or_else(|| self.invalid(format!("{name} is required")))
    }

    /// An argument of any type but a list, as DuckDB prints it.
    pub fn optional(&self, name: &str) -> Option<&str> {
        self.value(name).map(|value| value.text.as_str())
    }

    /// An argument read as a number, a boolean or one of the library's options.
    pub fn parsed<T: FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<Option<T>> {
        let parsed = self.optional(name).map(str::parse).transpose();
        parsed.map_err(|error| self.invalid(format!("{name}: {error}")))
    }

    /// Text, a DATE, a TIMESTAMP or a TIMESTAMPTZ. Without a zone it is UTC.
    pub fn instant(&self, name: &str) -> Result<Option<DateTime<Utc>>> {
        let parse = |text: &str| arrow_cast::parse::string_to_datetime(&Utc, text.trim());
        self.optional(name).map(parse).transpose().map_err(|_| {
            self.invalid(format!(
                "{name} must be a time such as 2026-01-31 or 2026-01-31T09:00:00Z"
            ))
        })
    }

    /// A list of names, or text with commas between them.
    pub fn names(&self, name: &str) -> Option<Vec<String>> {
        let value = self.value(name)?;
        let names = value.items.iter().chain([value]).flat_map(|item| item.text.split(','));
        Some(names.map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect())
    }

    /// The type of an argument that may have any.
    pub fn kind(&self, name: &str) -> Option<Kind> {
        self.value(name).map(|value| value.kind)
    }

    fn value(&self, name: &str) -> Option<&Scalar> {
        self.given.iter().find(|argument| argument.name == name).map(|argument| &argument.value)
    }
}
