//! `WHERE` and `HAVING`, with SOQL's two-valued logic.

use std::collections::HashSet;

use sf_soql::ast::{Condition, Expr, Literal, Op, PatternPart, Query};

use super::{
    column::Column,
    key::{Key, fold},
    literal::{self, bad_operator},
};
use crate::{Error, Kind, Org, Result, Switches};

/// A condition on operands of type `T`: columns of a row, or results of a group.
pub(super) enum Filter<T> {
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Box<Self>),
    Test(T, Test),
}

pub(super) enum Test {
    Compare(Op, Key),
    In(HashSet<Key>),
    Like(Vec<PatternPart>),
    /// Holds if all values of any one set are chosen.
    Includes(Vec<Vec<String>>),
}

/// Resolves the left-hand sides of a condition.
pub(super) trait Operands<T> {
    /// The operand, the column behind it and the type of its values. `converted` asks for an
    /// amount in the org's own currency.
    fn operand(&mut self, expr: &Expr, converted: bool) -> Result<(T, Column, Kind)>;

    /// The Ids that the subquery of a semi-join selects.
    fn semi_join(&mut self, column: &Column, query: &Query) -> Result<HashSet<Key>>;
}

impl<T: Clone> Filter<T> {
    pub(super) fn bind(
        org: &Org,
        condition: &Condition,
        operands: &mut impl Operands<T>,
    ) -> Result<Self> {
        let mut each = |parts: &[Condition]| -> Result<Vec<Self>> {
            parts.iter().map(|part| Self::bind(org, part, operands)).collect()
        };
        match condition {
            Condition::And(parts) => Ok(Self::All(each(parts)?)),
            Condition::Or(parts) => Ok(Self::Any(each(parts)?)),
            Condition::Not(inner) => Ok(Self::bind(org, inner, operands)?.negated(true)),
            Condition::Compare { expr, op, value } => {
                let operand = operands.operand(expr, matches!(value, Literal::Currency(..)))?;
                Self::comparison(org, operand, *op, value)
            }
            Condition::Like { expr, pattern } => {
                let (operand, column, kind) = operands.operand(expr, false)?;
                if !kind.is_text() || column.field.encrypted {
                    return Err(bad_operator(format!("invalid operator on field {}", column.path)));
                }
                literal::check_length(pattern.0.len())?;
                let folded = pattern.0.iter().map(|part| match part {
                    PatternPart::Char(letter) => {
                        let folded = fold(&letter.to_string(), &column.field, &org.switches);
                        PatternPart::Char(folded.chars().next().unwrap_or(*letter))
                    }
                    wildcard => *wildcard,
                });
                Ok(Self::Test(operand, Test::Like(folded.collect())))
            }
            Condition::In { expr, negated, values } => {
                let (operand, column, kind) = operands.operand(expr, false)?;
                let keys = values.iter().map(|value| literal::key(org, &column, kind, value));
                let mut keys = keys.collect::<Result<HashSet<_>>>()?;
                if !org.switches.null_in_list_matches {
                    keys.remove(&Key::Null);
                }
                Ok(Self::Test(operand, Test::In(keys)).negated(*negated))
            }
            Condition::InQuery { expr, negated, query } => {
                let (operand, column, _) = operands.operand(expr, false)?;
                let keys = operands.semi_join(&column, query)?;
                Ok(Self::Test(operand, Test::In(keys)).negated(*negated))
            }
            Condition::Includes { expr, negated, values } => {
                let (operand, column, kind) = operands.operand(expr, false)?;
                let set = |value| match literal::key(org, &column, kind, value)? {
                    Key::Text(text) if kind == Kind::MultiPicklist => {
                        Ok(text.split(';').map(str::to_owned).collect())
                    }
                    _ => Err(bad_operator(
                        "includes or excludes operator only valid on multipicklist field".into(),
                    )),
                };
                let sets = values.iter().map(set).collect::<Result<_>>()?;
                Ok(Self::Test(operand, Test::Includes(sets)).negated(*negated))
            }
        }
    }

    fn comparison(
        org: &Org,
        (operand, column, kind): (T, Column, Kind),
        op: Op,
        value: &Literal,
    ) -> Result<Self> {
        let test = |op, key: &Key| Self::Test(operand.clone(), Test::Compare(op, key.clone()));
        if let Literal::Relative(name, count) = value {
            let span = literal::span(org, &column, name.as_str(), *count)?;
            let within = || Self::All(vec![test(Op::Ge, &span.start), test(Op::Lt, &span.end)]);
            return Ok(match op {
                Op::Eq | Op::Ne => within().negated(op == Op::Ne),
                Op::Lt | Op::Ge => test(op, &span.start),
                Op::Le => test(Op::Lt, &span.end),
                Op::Gt => test(Op::Ge, &span.end),
            });
        }
        let key = literal::key(org, &column, kind, value)?;
        let unordered =
            matches!(kind, Kind::Boolean | Kind::MultiPicklist) || column.field.encrypted;
        if !matches!(op, Op::Eq | Op::Ne) && (unordered || *value == Literal::Null) {
            return Err(bad_operator(format!("invalid operator on field {}", column.path)));
        }
        Ok(test(op, &key))
    }

    fn negated(self, negated: bool) -> Self {
        if negated { Self::Not(Box::new(self)) } else { self }
    }

    pub(super) fn holds(&self, switches: &Switches, key_of: &impl Fn(&T) -> Key) -> bool {
        self.truth(switches, key_of) == Some(true)
    }

    /// Unknown arises only under the switch that gives negations SQL's meaning.
    fn truth(&self, switches: &Switches, key_of: &impl Fn(&T) -> Key) -> Option<bool> {
        let (parts, decisive) = match self {
            Self::All(parts) => (parts, false),
            Self::Any(parts) => (parts, true),
            Self::Not(inner) => return inner.truth(switches, key_of).map(|truth| !truth),
            Self::Test(operand, test) => return test.truth(switches, &key_of(operand)),
        };
        let mut result = Some(!decisive);
        for part in parts {
            match part.truth(switches, key_of) {
                Some(truth) if truth == decisive => return Some(decisive),
                Some(_) => {}
                None => result = None,
            }
        }
        result
    }

    /// The parts that must all hold.
    pub(super) fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::All(parts) => parts.iter().flat_map(Self::conjuncts).collect(),
            other => vec![other],
        }
    }
}

impl Test {
    fn truth(&self, switches: &Switches, key: &Key) -> Option<bool> {
        match (self, key) {
            (Self::Compare(op @ (Op::Eq | Op::Ne), Key::Null), _) => {
                Some((*key == Key::Null) == (*op == Op::Eq))
            }
            (Self::In(keys), _) if keys.contains(key) => Some(true),
            (Self::Compare(Op::Lt | Op::Le, _), Key::Null) if switches.less_than_keeps_nulls => {
                Some(true)
            }
            (_, Key::Null) => {
                switches.negations_keep_nulls.then_some(matches!(self, Self::Compare(Op::Ne, _)))
            }
            (Self::Compare(op, bound), _) => Some(match op {
                Op::Eq => key == bound,
                Op::Ne => key != bound,
                Op::Lt => key < bound,
                Op::Le => key <= bound,
                Op::Gt => key > bound,
                Op::Ge => key >= bound,
            }),
            (Self::Like(pattern), Key::Text(text)) => Some(like(pattern, text)),
            (Self::Includes(sets), Key::Text(text)) => {
                let chosen = |value: &String| text.split(';').any(|choice| choice == value);
                Some(sets.iter().any(|set| set.iter().all(chosen)))
            }
            _ => Some(false),
        }
    }
}

fn like(pattern: &[PatternPart], text: &str) -> bool {
    let letters: Vec<char> = text.chars().collect();
    // Whether the pattern so far matches the first n letters.
    let mut matched = vec![false; letters.len() + 1];
    matched[0] = true;
    for part in pattern {
        if *part == PatternPart::Any {
            (1..matched.len()).for_each(|n| matched[n] |= matched[n - 1]);
            continue;
        }
        for (n, letter) in letters.iter().enumerate().rev() {
            matched[n + 1] =
                matched[n] && (*part == PatternPart::One || *part == PatternPart::Char(*letter));
        }
        matched[0] = false;
    }
    matched[letters.len()]
}

/// Every comparison of a condition, and whether it stands under `OR` or `NOT`.
pub(super) fn leaves(condition: &Condition, nested: bool) -> Vec<(&Condition, &Expr, bool)> {
    match condition {
        Condition::And(parts) => parts.iter().flat_map(|part| leaves(part, nested)).collect(),
        Condition::Or(parts) => parts.iter().flat_map(|part| leaves(part, true)).collect(),
        Condition::Not(inner) => leaves(inner, true),
        Condition::Compare { expr, .. }
        | Condition::Like { expr, .. }
        | Condition::In { expr, .. }
        | Condition::InQuery { expr, .. }
        | Condition::Includes { expr, .. } => vec![(condition, expr, nested)],
    }
}

pub(super) fn too_complicated() -> Error {
    Error::bad_request(
        "QUERY_TOO_COMPLICATED",
        "Query is either selecting too many fields or the filter conditions are too complicated.",
    )
}
