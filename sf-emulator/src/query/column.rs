//! Field paths and date functions, resolved against the schema.

use std::{borrow::Cow, sync::LazyLock};

use chrono::{Datelike, Timelike};
use sf_soql::ast::{Expr, Function, Path};

use crate::{
    Error, Field, Kind, Object, Org, Result,
    org::{Row, Value},
};

const MAX_PARENTS: usize = 5;

/// What a polymorphic parent offers, whatever its real type.
pub(crate) static NAME_OBJECT: LazyLock<Object> = LazyLock::new(|| {
    let texts = ["Name", "FirstName", "LastName", "Title", "Alias", "Username"].map(Field::text);
    Object::bare("Name").read_only().with(|name| name.queryable = false).fields(texts).fields([
        Field::new("Type", Kind::Picklist),
        Field::new("Email", Kind::Email),
        Field::new("Phone", Kind::Phone),
        Field::new("IsActive", Kind::Boolean),
    ])
});

/// The object that a query reads, and the names by which its paths may refer to it.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) org: &'a Org,
    pub(super) object: &'a Object,
    pub(super) alias: Option<&'a str>,
}

/// A value that each row has: a field of its own or of a parent, perhaps under a function.
#[derive(Clone)]
pub(crate) struct Column {
    /// The lookups that lead to the row with the field.
    pub(super) hops: Vec<Field>,
    pub(crate) field: Field,
    /// The path in the schema's spelling.
    pub(crate) path: String,
    transform: Option<Transform>,
}

#[derive(Clone, Copy)]
enum Transform {
    DatePart(fn(chrono::NaiveDateTime) -> u32),
    DayOnly,
    ConvertCurrency,
}

impl<'a> Scope<'a> {
    pub(super) fn path(self, path: &Path) -> Result<Column> {
        let (hops, object) = self.parents(path.parent().as_ref())?;
        let field = object.require(path.leaf())?.clone();
        let names = hops.iter().filter_map(|hop| hop.relationship_name.as_deref());
        let path = names.chain([field.name.as_str()]).collect::<Vec<_>>().join(".");
        Ok(Column { hops, field, path, transform: None })
    }

    /// The lookups that a path of relationships passes, and the object that it ends at.
    pub(super) fn parents(self, path: Option<&Path>) -> Result<(Vec<Field>, &'a Object)> {
        let (mut hops, mut object) = (Vec::new(), self.object);
        for (position, name) in path.iter().flat_map(|path| path.segments()).enumerate() {
            let Some(lookup) = object.lookup(name) else {
                let own = [Some(self.object.name.as_str()), self.alias];
                if position == 0 && own.iter().flatten().any(|own| own.eq_ignore_ascii_case(name)) {
                    continue;
                }
                return Err(Error::invalid_field(format!(
                    "Didn't understand relationship '{name}' in field path. If you are attempting \
                     to use a custom relationship, be sure to append the '__r' after the custom \
                     relationship name."
                )));
            };
            object = match lookup.reference_to.as_slice() {
                [target] => self.org.object(target)?,
                _ => &NAME_OBJECT,
            };
            hops.push(lookup.clone());
        }
        if hops.len() > MAX_PARENTS {
            return Err(Error::malformed(
                "cannot query foreign key relationships more than 5 levels away from the root \
                 SObject",
            ));
        }
        Ok((hops, object))
    }

    pub(super) fn column(self, expr: &Expr) -> Result<Column> {
        match expr {
            Expr::Field(path) => self.path(path),
            Expr::Call(Function::Other(name), arguments) => match arguments.as_slice() {
                [argument] => self.column(argument)?.under(&name.as_str().to_ascii_uppercase()),
                _ => Err(Error::malformed(format!("Invalid aggregate function: {name}"))),
            },
            _ => Err(Error::malformed(format!("{expr} is not allowed here"))),
        }
    }
}

impl Column {
    fn under(mut self, function: &str) -> Result<Self> {
        use Transform::DatePart;
        let kind = self.field.kind;
        let dated = matches!(kind, Kind::Date | Kind::DateTime);
        let transform = match function {
            // The user's zone is UTC, and picklist labels equal their values.
            "CONVERTTIMEZONE" | "TOLABEL" => return Ok(self),
            "CONVERTCURRENCY" if kind == Kind::Currency => Transform::ConvertCurrency,
            "CALENDAR_YEAR" | "FISCAL_YEAR" if dated => DatePart(|at| at.year().unsigned_abs()),
            "CALENDAR_QUARTER" | "FISCAL_QUARTER" if dated => DatePart(|at| at.month0() / 3 + 1),
            "CALENDAR_MONTH" | "FISCAL_MONTH" if dated => DatePart(|at| at.month()),
            "DAY_IN_MONTH" if dated => DatePart(|at| at.day()),
            "DAY_IN_YEAR" if dated => DatePart(|at| at.ordinal()),
            "DAY_IN_WEEK" if dated => DatePart(|at| at.weekday().number_from_sunday()),
            "WEEK_IN_YEAR" if dated => DatePart(|at| at.ordinal0() / 7 + 1),
            "WEEK_IN_MONTH" if dated => DatePart(|at| at.day0() / 7 + 1),
            "HOUR_IN_DAY" if kind == Kind::DateTime => DatePart(|at| at.hour()),
            "DAY_ONLY" if kind == Kind::DateTime => Transform::DayOnly,
            _ => {
                let message = format!("field {} does not support function {function}", self.path);
                return Err(Error::invalid_field(message));
            }
        };
        if !matches!(transform, Transform::ConvertCurrency) {
            self.path = format!("{function}({})", self.path);
        }
        Ok(Self { transform: Some(transform), ..self })
    }

    /// The same amount, in the org's own currency.
    pub(super) fn converted(self) -> Self {
        let money = self.field.kind == Kind::Currency;
        Self {
            transform: if money { Some(Transform::ConvertCurrency) } else { self.transform },
            ..self
        }
    }

    pub(crate) fn kind(&self) -> Kind {
        match self.transform {
            Some(Transform::DatePart(_)) => Kind::Int,
            Some(Transform::DayOnly) => Kind::Date,
            _ => self.field.kind,
        }
    }

    pub(super) fn is_date_function(&self) -> bool {
        self.kind() != self.field.kind
    }

    /// The slot that holds the value, if it is simply stored in the row itself.
    pub(super) fn own_slot(&self) -> Option<usize> {
        let plain = self.hops.is_empty() && self.transform.is_none();
        (plain && self.field.formula.is_none() && !self.field.kind.is_compound())
            .then_some(self.field.slot)
    }

    /// The row that has the field, unless a parent on the way is absent.
    pub(crate) fn holder<'a>(&self, org: &'a Org, row: Row<'a>) -> Option<Row<'a>> {
        self.hops.iter().try_fold(row, |row, hop| org.parent(row, hop))
    }

    /// What a result shows: null if a parent on the way is absent.
    pub(crate) fn value<'a>(&self, org: &'a Org, row: Row<'a>) -> Cow<'a, Value> {
        self.holder(org, row).map(|holder| self.value_in(org, holder)).unwrap_or_default()
    }

    /// What filters see: a checkbox of an absent parent counts as false.
    pub(super) fn compared<'a>(&self, org: &'a Org, row: Row<'a>) -> Cow<'a, Value> {
        match self.value(org, row) {
            value if value.is_null() && self.field.kind == Kind::Boolean => {
                Cow::Owned(Value::Bool(false))
            }
            value => value,
        }
    }

    pub(super) fn value_in<'a>(&self, org: &'a Org, holder: Row<'a>) -> Cow<'a, Value> {
        let object = &holder.table.object;
        let value = match self.hops.last() {
            Some(hop) if hop.is_polymorphic() => match object.find(&self.field.name) {
                _ if self.field.name == "Type" => Cow::Owned(Value::text(&object.name)),
                Some(field) => org.value(holder, field),
                None => Cow::Owned(Value::Null),
            },
            _ => org.value(holder, &self.field),
        };
        let Some(transform) = self.transform else { return value };
        Cow::Owned(match (transform, &*value) {
            (Transform::DatePart(part), Value::Date(date)) => {
                Value::Int(part((*date).into()).into())
            }
            (Transform::DatePart(part), Value::DateTime(at)) => {
                Value::Int(part(at.naive_utc()).into())
            }
            (Transform::DayOnly, Value::DateTime(at)) => Value::Date(at.date_naive()),
            (Transform::ConvertCurrency, Value::Number(amount)) => {
                let code =
                    object.find("CurrencyIsoCode").map(|code| holder.stored(code.slot).to_text());
                let rate = code.and_then(|code| org.switches.currency_rates.get(&code));
                Value::Number(amount / rate.unwrap_or(&1.0))
            }
            _ => Value::Null,
        })
    }
}
