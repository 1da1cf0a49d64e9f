//! Turns the tree into text. All escaping of SOQL happens here.

use std::fmt::{self, Display, Formatter, Write};

use chrono::SecondsFormat;

use crate::ast::{Condition, Expr, Item, Literal, Query, Sort, TypeOf};
use crate::{Op, Pattern, PatternPart};

struct List<'a, T>(&'a [T]);

impl<T: Display> Display for List<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, item)| {
            f.write_str(if index == 0 { "" } else { ", " })?;
            item.fmt(f)
        })
    }
}

fn clause(f: &mut Formatter<'_>, keyword: &str, body: Option<impl Display>) -> fmt::Result {
    body.map_or(Ok(()), |body| write!(f, "{keyword}{body}"))
}

fn non_empty<T>(items: &[T]) -> Option<List<'_, T>> {
    (!items.is_empty()).then_some(List(items))
}

impl Display for Query {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "SELECT {} FROM {}", List(&self.select), self.from)?;
        clause(f, " ", self.alias.as_ref())?;
        clause(f, " USING SCOPE ", self.scope.as_ref())?;
        clause(f, " WHERE ", self.filter.as_ref())?;
        clause(f, " WITH ", self.with.as_ref())?;
        clause(f, " GROUP BY ", non_empty(&self.group_by))?;
        clause(f, " HAVING ", self.having.as_ref())?;
        clause(f, " ORDER BY ", non_empty(&self.order_by))?;
        clause(f, " LIMIT ", self.limit)?;
        clause(f, " OFFSET ", self.offset)
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Expr(expr, alias) => {
                expr.fmt(f)?;
                clause(f, " ", alias.as_ref())
            }
            Self::Subquery(query) => write!(f, "({query})"),
            Self::TypeOf(TypeOf { parent, when, otherwise }) => {
                write!(f, "TYPEOF {parent}")?;
                for (object, fields) in when {
                    write!(f, " WHEN {object} THEN {}", List(fields))?;
                }
                clause(f, " ELSE ", non_empty(otherwise))?;
                f.write_str(" END")
            }
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(path) => path.fmt(f),
            Self::Call(function, arguments) => {
                write!(f, "{}({})", function.name(), List(arguments))
            }
            Self::Literal(literal) => literal.fmt(f),
        }
    }
}

impl Display for Sort {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.expr, if self.descending { " DESC" } else { "" })?;
        clause(f, " NULLS ", self.nulls_first.map(|first| if first { "FIRST" } else { "LAST" }))
    }
}

/// A condition as the operand of `AND`, `OR` or `NOT`, where SOQL has no precedence rules.
struct Operand<'a>(&'a Condition);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Condition::And(_) | Condition::Or(_) => write!(f, "({})", self.0),
            other => other.fmt(f),
        }
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut join = |parts: &[Self], word| {
            parts.iter().enumerate().try_for_each(|(index, part)| {
                write!(f, "{}{}", if index == 0 { "" } else { word }, Operand(part))
            })
        };
        let in_word = |negated: &bool| if *negated { "NOT IN" } else { "IN" };
        match self {
            Self::And(parts) => join(parts, " AND "),
            Self::Or(parts) => join(parts, " OR "),
            Self::Not(inner) => write!(f, "(NOT {})", Operand(inner)),
            Self::Compare { expr, op, value } => write!(f, "{expr} {op} {value}"),
            Self::Like { expr, pattern } => write!(f, "{expr} LIKE {pattern}"),
            Self::In { expr, negated, values } => {
                write!(f, "{expr} {} ({})", in_word(negated), List(values))
            }
            Self::InQuery { expr, negated, query } => {
                write!(f, "{expr} {} ({query})", in_word(negated))
            }
            Self::Includes { expr, negated, values } => {
                let word = if *negated { "EXCLUDES" } else { "INCLUDES" };
                write!(f, "{expr} {word} ({})", List(values))
            }
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Eq => "=",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
        })
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => {
                f.write_char('\'')?;
                if text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                    f.write_str(text)?;
                } else {
                    text.chars().try_for_each(|char| escape(f, char))?;
                }
                f.write_char('\'')
            }
            Self::Date(date) => date.fmt(f),
            Self::DateTime(time) => f.write_str(&time.to_rfc3339_opts(SecondsFormat::AutoSi, true)),
            Self::Time(time) => time.format("%H:%M:%S%.3fZ").fmt(f),
            Self::Relative(name, count) => {
                name.fmt(f)?;
                clause(f, ":", *count)
            }
            Self::Currency(code, amount) => write!(f, "{code}{amount}"),
        }
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('\'')?;
        self.0.iter().try_for_each(|part| match part {
            PatternPart::Any => f.write_char('%'),
            PatternPart::One => f.write_char('_'),
            PatternPart::Char(wildcard @ ('%' | '_')) => write!(f, "\\{wildcard}"),
            PatternPart::Char(char) => escape(f, *char),
        })?;
        f.write_char('\'')
    }
}

fn escape(f: &mut Formatter<'_>, char: char) -> fmt::Result {
    match char {
        '\'' | '\\' => write!(f, "\\{char}"),
        '\n' => f.write_str("\\n"),
        '\r' => f.write_str("\\r"),
        '\t' => f.write_str("\\t"),
        control if control.is_control() => write!(f, "\\u{:04X}", u32::from(control)),
        char => f.write_char(char),
    }
}
