//! A plan in terms that a person or an engine can read.

use std::fmt;

use sf_soql::{Reason, Verdict};

use crate::Transport;

/// What a plan sends to Salesforce, what it does locally, and why.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explain {
    /// The object, in the describe's spelling.
    pub object: String,
    /// The first query. It is empty if no row can match, so that nothing is sent.
    pub soql: String,
    /// The `WHERE` condition of that query, or nothing.
    pub condition: String,
    /// How many queries a long list of values was sliced into; otherwise 1.
    pub slices: usize,
    /// `Auto` if the size of the result will decide.
    pub transport: Transport,
    /// Why.
    pub transport_reason: String,
    /// The fields that are fetched for the output.
    pub fields: Vec<String>,
    /// How many fields the object has, compound ones aside.
    pub total_fields: usize,
    /// One entry for each filter, raw filter and list of keys.
    pub filters: Vec<FilterExplain>,
    /// The order, if one was asked for.
    pub order: Option<Pushdown>,
    /// The limit, if one was asked for.
    pub limit: Option<Pushdown>,
    /// The aggregates, if some were asked for or the rows are only counted.
    pub aggregate: Option<Pushdown>,
}

/// What becomes of one filter.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FilterExplain {
    /// The filter, close to SQL.
    pub filter: String,
    /// Its column, if it tests only one and has no `OR`.
    pub column: Option<String>,
    /// How much of it Salesforce evaluates.
    pub pushdown: Pushdown,
}

/// How much of a step Salesforce does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pushdown {
    /// All of it.
    Exact,
    /// It keeps too many rows, which are checked again.
    Superset(Reason),
    /// None of it.
    Local(Reason),
}

impl Pushdown {
    /// Why it is not exact.
    pub fn reason(self) -> Option<Reason> {
        match self {
            Self::Exact => None,
            Self::Superset(reason) | Self::Local(reason) => Some(reason),
        }
    }

    /// Whether anything is sent.
    pub fn is_sent(self) -> bool {
        !matches!(self, Self::Local(_))
    }

    pub(super) fn of<T>(outcome: &Result<T, Reason>) -> Self {
        outcome.as_ref().map_or_else(|reason| Self::Local(*reason), |_| Self::Exact)
    }
}

impl From<&Verdict> for Pushdown {
    fn from(verdict: &Verdict) -> Self {
        match verdict {
            Verdict::Constant(_) | Verdict::Exact(_) => Self::Exact,
            Verdict::Superset(_, reason) => Self::Superset(*reason),
            Verdict::Local(reason) => Self::Local(*reason),
        }
    }
}

impl Explain {
    /// The API of the first request.
    pub fn first_transport(&self) -> Transport {
        if self.transport == Transport::Bulk { Transport::Bulk } else { Transport::Rest }
    }

    /// The plan as labelled lines.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let soql = match self.slices {
            0 => "none, since no row can match".to_owned(),
            1 => self.soql.clone(),
            slices => {
                format!("{} ... ({slices} slices)", self.soql.chars().take(300).collect::<String>())
            }
        };
        let reason = self.transport_reason.trim_start_matches("auto: ");
        let mut lines =
            vec![("SOQL", soql), ("Transport", format!("{} ({reason})", self.transport))];
        lines.extend(
            self.filters.iter().map(|it| ("Filter", format!("{}: {}", it.filter, it.pushdown))),
        );
        let steps = [("Order", self.order), ("Limit", self.limit), ("Aggregate", self.aggregate)];
        lines
            .extend(steps.into_iter().filter_map(|(label, step)| Some((label, step?.to_string()))));
        lines
    }
}

impl fmt::Display for Pushdown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact => f.write_str("pushed"),
            Self::Superset(reason) => write!(f, "pushed and checked locally ({reason})"),
            Self::Local(reason) => write!(f, "local ({reason})"),
        }
    }
}

impl fmt::Display for Explain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Read {}", self.object)?;
        self.lines().iter().try_for_each(|(label, text)| write!(f, "\n  {label}: {text}"))
    }
}
