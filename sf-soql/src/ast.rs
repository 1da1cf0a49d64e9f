//! The syntax tree of SOQL. Every node renders with `Display`, and parsing the result gives the
//! same tree. Nodes have SOQL's meaning; for SQL's, see [`Predicate`](crate::Predicate).

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveTime};
use serde::{Deserialize, Serialize};

pub use crate::{Decimal, Name, Op, Path, Pattern, PatternPart};

/// A `SELECT` statement or subquery.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Query {
    /// What is selected.
    pub select: Vec<Item>,
    /// The object or, in a child subquery, the relationship.
    pub from: Path,
    /// Another name for `from`, which paths may start with.
    pub alias: Option<Name>,
    /// `USING SCOPE`.
    pub scope: Option<Name>,
    /// `WHERE`.
    pub filter: Option<Condition>,
    /// `WITH`, as in `WITH SECURITY_ENFORCED`.
    pub with: Option<Name>,
    /// `GROUP BY`. `ROLLUP` and `CUBE` are calls.
    pub group_by: Vec<Expr>,
    /// `HAVING`.
    pub having: Option<Condition>,
    /// `ORDER BY`.
    pub order_by: Vec<Sort>,
    /// `LIMIT`.
    pub limit: Option<u64>,
    /// `OFFSET`.
    pub offset: Option<u64>,
}

impl Query {
    /// `SELECT select FROM from`.
    pub fn new(select: impl IntoIterator<Item = Item>, from: Path) -> Self {
        Self {
            select: select.into_iter().collect(),
            from,
            alias: None,
            scope: None,
            filter: None,
            with: None,
            group_by: Vec::new(),
            having: None,
            order_by: Vec::new(),
            limit: None,
            offset: None,
        }
    }

    /// Narrows the query by one more condition.
    pub fn and(mut self, condition: impl IntoIterator<Item = Condition>) -> Self {
        self.filter = Condition::all(self.filter.take().into_iter().chain(condition));
        self
    }
}

/// One entry of a select list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Item {
    /// A field or call, with its alias if it has one.
    Expr(Expr, Option<Name>),
    /// A child subquery.
    Subquery(Box<Query>),
    /// Fields of a polymorphic parent, chosen by its type.
    TypeOf(TypeOf),
}

impl From<Expr> for Item {
    fn from(expr: Expr) -> Self {
        Self::Expr(expr, None)
    }
}

impl From<Path> for Item {
    fn from(path: Path) -> Self {
        Expr::Field(path).into()
    }
}

/// `TYPEOF parent WHEN object THEN fields … ELSE fields END`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TypeOf {
    /// The polymorphic relationship.
    pub parent: Path,
    /// The fields for each object.
    pub when: Vec<(Name, Vec<Path>)>,
    /// The fields for any other object.
    pub otherwise: Vec<Path>,
}

/// A field, or a call such as `COUNT()`, `FIELDS(ALL)` or `CALENDAR_YEAR(CloseDate)`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    /// A field of the object or of a parent.
    Field(Path),
    /// A function and its arguments.
    Call(Function, Vec<Expr>),
    /// A constant, valid only as an argument.
    Literal(Literal),
}

impl Expr {
    /// Whether this is a call of an aggregate function.
    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Call(function, _) if !matches!(function, Function::Other(_)))
    }
}

/// An aggregate function, or any other by name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant is the SOQL function of that name")]
pub enum Function {
    Count,
    CountDistinct,
    Min,
    Max,
    Sum,
    Avg,
    Other(Name),
}

impl Function {
    /// The function of this name, in any letter case.
    pub fn named(name: Name) -> Self {
        [Self::Count, Self::CountDistinct, Self::Min, Self::Max, Self::Sum, Self::Avg]
            .into_iter()
            .find(|aggregate| name.is(aggregate.name()))
            .unwrap_or(Self::Other(name))
    }

    /// The name as rendered.
    pub fn name(&self) -> &str {
        match self {
            Self::Count => "COUNT",
            Self::CountDistinct => "COUNT_DISTINCT",
            Self::Min => "MIN",
            Self::Max => "MAX",
            Self::Sum => "SUM",
            Self::Avg => "AVG",
            Self::Other(name) => name.as_str(),
        }
    }
}

/// A `WHERE` or `HAVING` condition.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the members read as the syntax does")]
pub enum Condition {
    /// Two or more conditions joined by `AND`.
    And(Vec<Condition>),
    /// Two or more conditions joined by `OR`.
    Or(Vec<Condition>),
    /// `NOT`.
    Not(Box<Condition>),
    /// `expr op value`.
    Compare { expr: Expr, op: Op, value: Literal },
    /// `expr LIKE pattern`.
    Like { expr: Expr, pattern: Pattern },
    /// `expr IN (values)`, or `NOT IN` when negated.
    In { expr: Expr, negated: bool, values: Vec<Literal> },
    /// A semi-join, or an anti-join when negated.
    InQuery { expr: Expr, negated: bool, query: Box<Query> },
    /// `expr INCLUDES (values)`, or `EXCLUDES` when negated.
    Includes { expr: Expr, negated: bool, values: Vec<Literal> },
}

impl Condition {
    /// `field op value`.
    pub fn compare(field: &Path, op: Op, value: Literal) -> Self {
        Self::Compare { expr: Expr::Field(field.clone()), op, value }
    }

    /// The conditions joined by `AND`, or `None` if there are none.
    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Option<Self> {
        let flatten =
            |condition| if let Self::And(parts) = condition { parts } else { vec![condition] };
        Self::joined(conditions.into_iter().flat_map(flatten).collect(), Self::And)
    }

    /// The conditions joined by `OR`, or `None` if there are none.
    pub fn any(conditions: impl IntoIterator<Item = Self>) -> Option<Self> {
        let flatten =
            |condition| if let Self::Or(parts) = condition { parts } else { vec![condition] };
        Self::joined(conditions.into_iter().flat_map(flatten).collect(), Self::Or)
    }

    fn joined(mut parts: Vec<Self>, join: fn(Vec<Self>) -> Self) -> Option<Self> {
        if parts.len() > 1 { Some(join(parts)) } else { parts.pop() }
    }
}

/// A constant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Literal {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number without an exponent.
    Number(Decimal),
    /// Text, unescaped.
    Text(String),
    /// `2024-03-09`.
    Date(NaiveDate),
    /// `2024-03-09T17:05:00Z`.
    DateTime(DateTime<FixedOffset>),
    /// `17:05:00.000Z`.
    Time(NaiveTime),
    /// A relative date such as `TODAY` or `LAST_N_DAYS:7`.
    Relative(Name, Option<u32>),
    /// An amount in a currency, such as `USD5000`.
    Currency(Name, Decimal),
}

/// One key of `ORDER BY`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sort {
    /// What is sorted.
    pub expr: Expr,
    /// `DESC`.
    pub descending: bool,
    /// `NULLS FIRST` or `NULLS LAST`, if stated.
    pub nulls_first: Option<bool>,
}
