//! Filters with SQL's meaning: letter case counts, and a comparison with NULL is unknown.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Pattern, PatternPart, Value};

/// A filter on rows. Build one from [`col`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Predicate {
    /// All of them; true when empty.
    And(Vec<Predicate>),
    /// Any of them; false when empty.
    Or(Vec<Predicate>),
    /// The opposite. Unknown stays unknown.
    Not(Box<Predicate>),
    /// `term op value`.
    Compare(Term, Op, Value),
    /// `term IN (values)`. Unknown when the term is NULL, even if the list is empty.
    In(Term, Vec<Value>),
    /// `term IS NULL`.
    IsNull(Term),
    /// `term LIKE pattern`.
    Like(Term, Pattern),
    /// A condition that an engine could not translate, and checks itself. The text is only shown.
    Unknown(String),
}

/// A comparison operator.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the usual six")]
pub enum Op {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Op {
    /// The operator that is true where this one is false.
    pub fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
        }
    }

    /// Whether operands that order this way satisfy the operator.
    pub fn accepts(self, ordering: Ordering) -> bool {
        match self {
            Self::Eq => ordering.is_eq(),
            Self::Ne => ordering.is_ne(),
            Self::Lt => ordering.is_lt(),
            Self::Le => ordering.is_le(),
            Self::Gt => ordering.is_gt(),
            Self::Ge => ordering.is_ge(),
        }
    }
}

/// A column, perhaps passed through a function.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Term {
    /// A field name or a dotted parent path.
    pub column: String,
    /// The function around it.
    pub transform: Option<Transform>,
}

/// A function of one column that the planner can see through.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Transform {
    /// Text in lower case.
    Lower,
    /// The UTC day of a datetime.
    Date,
    /// The UTC year of a date or datetime.
    Year,
}

impl Transform {
    /// One character in lower case, as DuckDB's `lower` maps it.
    pub fn lower(char: char) -> char {
        char.to_lowercase().next().unwrap_or(char)
    }
}

/// Names a field, or a parent's field such as `Account.Name`, in any letter case.
pub fn col(name: impl Into<String>) -> Term {
    Term { column: name.into(), transform: None }
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $method:ident => $op:ident),*) => {$(
        $(#[$doc])*
        pub fn $method(self, value: impl Into<Value>) -> Predicate {
            Predicate::Compare(self, Op::$op, value.into())
        }
    )*};
}

impl Term {
    comparisons! {
        /// `=`.
        eq => Eq,
        /// `<>`.
        ne => Ne,
        /// `<`.
        lt => Lt,
        /// `<=`.
        le => Le,
        /// `>`.
        gt => Gt,
        /// `>=`.
        ge => Ge
    }

    /// `lower(column)`.
    pub fn lower(self) -> Self {
        Self { transform: Some(Transform::Lower), ..self }
    }

    /// `column::DATE`, in UTC.
    pub fn date(self) -> Self {
        Self { transform: Some(Transform::Date), ..self }
    }

    /// `year(column)`, in UTC.
    pub fn year(self) -> Self {
        Self { transform: Some(Transform::Year), ..self }
    }

    /// `BETWEEN`, both ends included.
    pub fn between(self, low: impl Into<Value>, high: impl Into<Value>) -> Predicate {
        self.clone().ge(low).and(self.le(high))
    }

    /// `IN`. A list of any length works.
    pub fn is_in(self, values: impl IntoIterator<Item = impl Into<Value>>) -> Predicate {
        Predicate::In(self, values.into_iter().map(Into::into).collect())
    }

    /// `IS NULL`.
    pub fn is_null(self) -> Predicate {
        Predicate::IsNull(self)
    }

    /// `IS NOT NULL`.
    pub fn is_not_null(self) -> Predicate {
        !self.is_null()
    }

    /// `IS DISTINCT FROM`: like `<>`, but NULL counts as a value.
    pub fn is_distinct_from(self, value: impl Into<Value>) -> Predicate {
        match value.into() {
            Value::Null => self.is_not_null(),
            value => self.clone().ne(value).or(self.is_null()),
        }
    }

    /// `LIKE`, with `%` and `_` as wildcards.
    pub fn like(self, pattern: &str) -> Predicate {
        Predicate::Like(self, Pattern::like(pattern))
    }

    /// `ILIKE`: `LIKE` in any letter case.
    pub fn ilike(self, pattern: &str) -> Predicate {
        self.matches_ignoring_case(Pattern::like(pattern))
    }

    /// `ILIKE` with a ready pattern.
    pub fn matches_ignoring_case(self, mut pattern: Pattern) -> Predicate {
        for part in &mut pattern.0 {
            if let PatternPart::Char(char) = part {
                *char = Transform::lower(*char);
            }
        }
        Predicate::Like(self.lower(), pattern)
    }

    /// Starts with this text, in which `%` and `_` are ordinary characters.
    pub fn starts_with(self, text: &str) -> Predicate {
        Predicate::Like(self, Pattern::text(text).open_end())
    }

    /// Ends with this text.
    pub fn ends_with(self, text: &str) -> Predicate {
        Predicate::Like(self, Pattern::text(text).open_start())
    }

    /// Contains this text.
    pub fn contains(self, text: &str) -> Predicate {
        Predicate::Like(self, Pattern::text(text).open_start().open_end())
    }
}

impl Predicate {
    /// Both.
    pub fn and(self, other: Self) -> Self {
        let mut parts = if let Self::And(parts) = self { parts } else { vec![self] };
        parts.push(other);
        Self::And(parts)
    }

    /// Either.
    pub fn or(self, other: Self) -> Self {
        let mut parts = if let Self::Or(parts) = self { parts } else { vec![self] };
        parts.push(other);
        Self::Or(parts)
    }

    /// The parts that must all hold.
    pub fn into_conjuncts(self) -> Vec<Self> {
        let (mut conjuncts, mut pending) = (Vec::new(), vec![self]);
        while let Some(next) = pending.pop() {
            match next {
                Self::And(parts) => pending.extend(parts.into_iter().rev()),
                other => conjuncts.push(other),
            }
        }
        conjuncts
    }

    /// Every node of the tree, this one first.
    pub fn nodes(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            match node {
                Self::And(parts) | Self::Or(parts) => pending.extend(parts.iter().rev()),
                Self::Not(inner) => pending.push(inner),
                _ => {}
            }
            Some(node)
        })
    }

    /// The columns named, with repeats.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.nodes().filter_map(|node| match node {
            Self::Compare(term, ..)
            | Self::In(term, _)
            | Self::IsNull(term)
            | Self::Like(term, _) => Some(term.column.as_str()),
            _ => None,
        })
    }
}

impl std::ops::Not for Predicate {
    type Output = Self;

    fn not(self) -> Self {
        if let Self::Not(inner) = self { *inner } else { Self::Not(Box::new(self)) }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.transform {
            None => f.write_str(&self.column),
            Some(Transform::Lower) => write!(f, "lower({})", self.column),
            Some(Transform::Date) => write!(f, "{}::DATE", self.column),
            Some(Transform::Year) => write!(f, "year({})", self.column),
        }
    }
}

/// For people to read: close to SQL, with long lists cut short.
impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_VALUES: usize = 10;
        fn joined(items: &[impl ToString], separator: &str) -> String {
            items.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
        }
        match self {
            Self::And(parts) if parts.is_empty() => f.write_str("true"),
            Self::Or(parts) if parts.is_empty() => f.write_str("false"),
            Self::And(parts) => write!(f, "({})", joined(parts, " AND ")),
            Self::Or(parts) => write!(f, "({})", joined(parts, " OR ")),
            Self::Not(inner) => match &**inner {
                Self::IsNull(term) => write!(f, "{term} IS NOT NULL"),
                inner => write!(f, "NOT {inner}"),
            },
            Self::Compare(term, op, value) => write!(f, "{term} {op} {value}"),
            Self::In(term, values) if values.len() > SHOWN_VALUES => {
                write!(f, "{term} IN ({} values)", values.len())
            }
            Self::In(term, values) => write!(f, "{term} IN ({})", joined(values, ", ")),
            Self::IsNull(term) => write!(f, "{term} IS NULL"),
            Self::Like(term, pattern) => write!(f, "{term} LIKE {pattern}"),
            Self::Unknown(text) => f.write_str(text),
        }
    }
}
