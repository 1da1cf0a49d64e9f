//! Translates a predicate into a condition that keeps at least the rows for which it is true.
//!
//! Negation travels down to the leaves as a flag, because the opposite of a superset loses rows.

use super::{Column, Reason, Table};
use crate::ast::{Condition, Expr, Literal};
use crate::{FieldType, Op, Predicate, Term, Value};

/// What Salesforce can do of a predicate.
#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// The predicate holds for every row, or for none.
    Constant(bool),
    /// The condition keeps the same rows. Only this permits a pushed limit or aggregate.
    Exact(Condition),
    /// The condition keeps more rows, so the predicate must be checked again.
    Superset(Condition, Reason),
    /// Nothing can be sent.
    Local(Reason),
}

impl Verdict {
    /// The condition to send.
    pub fn condition(&self) -> Option<&Condition> {
        match self {
            Self::Exact(condition) | Self::Superset(condition, _) => Some(condition),
            Self::Constant(_) | Self::Local(_) => None,
        }
    }

    /// Why the verdict is not exact.
    pub fn reason(&self) -> Option<Reason> {
        match self {
            Self::Superset(_, reason) | Self::Local(reason) => Some(*reason),
            Self::Constant(_) | Self::Exact(_) => None,
        }
    }

    /// The same condition, no longer trusted to be exact.
    pub(super) fn inexact(self, reason: Reason) -> Self {
        if let Self::Exact(condition) = self { Self::Superset(condition, reason) } else { self }
    }

    pub(super) fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let (mut conditions, mut reason) = (Vec::new(), None);
        for part in parts {
            reason = reason.or(part.reason());
            match part {
                Self::Constant(false) => return part,
                Self::Constant(true) | Self::Local(_) => {}
                Self::Exact(condition) | Self::Superset(condition, _) => conditions.push(condition),
            }
        }
        Self::of(Condition::all(conditions), reason, true)
    }

    pub(super) fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let (mut conditions, mut reason) = (Vec::new(), None);
        for part in parts {
            reason = reason.or(part.reason());
            match part {
                Self::Constant(true) | Self::Local(_) => return part,
                Self::Constant(false) => {}
                Self::Exact(condition) | Self::Superset(condition, _) => conditions.push(condition),
            }
        }
        conditions.dedup();
        Self::of(Condition::any(conditions), reason, false)
    }

    fn of(condition: Option<Condition>, reason: Option<Reason>, when_empty: bool) -> Self {
        match (condition, reason) {
            (Some(condition), None) => Self::Exact(condition),
            (Some(condition), Some(reason)) => Self::Superset(condition, reason),
            (None, Some(reason)) => Self::Local(reason),
            (None, None) => Self::Constant(when_empty),
        }
    }
}

impl Table {
    /// Judges a predicate that [`Table::bind`] returned.
    pub fn verdict(&self, predicate: &Predicate) -> Verdict {
        self.judge(predicate, false)
    }

    fn judge(&self, predicate: &Predicate, negated: bool) -> Verdict {
        let verdict = match predicate {
            Predicate::And(parts) | Predicate::Or(parts) => {
                let verdicts = parts.iter().map(|part| self.judge(part, negated));
                let needs_all = matches!(predicate, Predicate::And(_)) != negated;
                if needs_all { Verdict::all(verdicts) } else { Verdict::any(verdicts) }
            }
            Predicate::Not(inner) => return self.judge(inner, !negated),
            Predicate::Unknown(_) => Verdict::Local(Reason::ComplexExpression),
            Predicate::Compare(_, _, Value::Null) => Verdict::Constant(false),
            Predicate::In(_, values) if negated && values.contains(&Value::Null) => {
                Verdict::Constant(false)
            }
            Predicate::IsNull(term) => self.leaf(term, |column| column.null_test(negated)),
            Predicate::Compare(term, op, value) => {
                let op = if negated { op.negated() } else { *op };
                self.leaf(term, |column| match op {
                    Op::Eq | Op::Ne => self.membership(column, term, &[value], op == Op::Ne),
                    _ if term.transform.is_some() => Verdict::Local(Reason::Collation),
                    _ => column.bound(op, value),
                })
            }
            Predicate::In(term, values) => {
                let values: Vec<_> = values.iter().filter(|it| **it != Value::Null).collect();
                self.leaf(term, |column| self.membership(column, term, &values, negated))
            }
            Predicate::Like(term, _) if negated => {
                self.leaf(term, |column| column.has_some_value(Reason::IgnoresCase))
            }
            Predicate::Like(term, pattern) => {
                self.leaf(term, |column| self.like(column, term, pattern))
            }
        };
        match verdict.condition() {
            Some(condition) if !self.kind.accepts(condition) => {
                Verdict::Local(Reason::RestrictedObject)
            }
            _ => verdict,
        }
    }

    fn leaf(&self, term: &Term, translate: impl FnOnce(&Column) -> Verdict) -> Verdict {
        let Ok(column) = self.column(&term.column) else {
            return Verdict::Local(Reason::ComplexExpression);
        };
        match column.field_type() {
            FieldType::EncryptedString => Verdict::Local(Reason::Encrypted),
            // Addresses claim to be filterable, and are not.
            kind if kind.is_compound() || !column.facts.filterable => {
                Verdict::Local(Reason::NotFilterable)
            }
            FieldType::AnyType | FieldType::Unknown => Verdict::Local(Reason::UnsupportedOperator),
            _ if column.facts.calculated => translate(column).inexact(Reason::Formula),
            _ if column.facts.encrypted => translate(column).inexact(Reason::Encrypted),
            _ => translate(column),
        }
    }

    /// `IN` or `NOT IN` over constants that are not NULL.
    fn membership(
        &self,
        column: &Column,
        term: &Term,
        values: &[&Value],
        negated: bool,
    ) -> Verdict {
        let texts = || {
            values.iter().filter_map(|it| {
                if let Value::Text(text) = it { Some(text.as_str()) } else { None }
            })
        };
        match values.first() {
            None if negated => column.null_test(true),
            None => Verdict::Constant(false),
            Some(Value::Bool(_)) => {
                let wanted = |it: &bool| values.contains(&&Value::Bool(*it)) != negated;
                Verdict::any([true, false].into_iter().filter(wanted).map(|it| column.is(it)))
            }
            Some(Value::Text(_)) if term.transform.is_some() && negated => {
                column.has_some_value(Reason::IgnoresCase)
            }
            Some(Value::Text(_)) if term.transform.is_some() => self.lower_is_in(column, texts()),
            Some(Value::Text(_)) => column.text_is_in(&texts().collect::<Vec<_>>(), negated),
            Some(_) => column.ordered_is_in(values, negated),
        }
    }
}

impl Column {
    pub(super) fn compared(&self, op: Op, value: Literal) -> Verdict {
        Verdict::Exact(Condition::compare(&self.path, op, value))
    }

    /// Writes the null case out, since sources differ on whether `!=` and `<` keep nulls.
    pub(super) fn without_nulls(&self, verdict: Verdict) -> Verdict {
        if self.is_nullable() && matches!(verdict, Verdict::Exact(_)) {
            Verdict::all([verdict, self.compared(Op::Ne, Literal::Null)])
        } else {
            verdict
        }
    }

    pub(super) fn listed(&self, mut values: Vec<Literal>, negated: bool) -> Verdict {
        let verdict = match (values.pop(), values.is_empty()) {
            (None, _) => Verdict::Constant(negated),
            (Some(only), true) => self.compared(if negated { Op::Ne } else { Op::Eq }, only),
            (Some(last), false) => {
                values.push(last);
                Verdict::Exact(Condition::In {
                    expr: Expr::Field(self.path.clone()),
                    negated,
                    values,
                })
            }
        };
        if negated { self.without_nulls(verdict) } else { verdict }
    }

    /// All that can be sent of a test that is never true for NULL.
    pub(super) fn has_some_value(&self, reason: Reason) -> Verdict {
        if self.is_nullable() {
            self.compared(Op::Ne, Literal::Null).inexact(reason)
        } else {
            Verdict::Local(reason)
        }
    }

    fn null_test(&self, negated: bool) -> Verdict {
        let test = self.compared(if negated { Op::Ne } else { Op::Eq }, Literal::Null);
        match self.field_type() {
            FieldType::Boolean if negated || self.is_of_parent() || self.facts.calculated => {
                Verdict::Local(Reason::BooleanNull)
            }
            FieldType::Boolean => self.is(false).inexact(Reason::BooleanNull),
            _ if self.facts.calculated => Verdict::Local(Reason::Formula),
            _ if self.is_of_parent() && !negated => test.inexact(Reason::AbsentParent),
            _ => test,
        }
    }

    fn is(&self, value: bool) -> Verdict {
        let test = self.compared(Op::Eq, Literal::Bool(value));
        match self.path.parent() {
            Some(parent) if !value => {
                let exists =
                    Condition::compare(&parent.join(&crate::Path::id()), Op::Ne, Literal::Null);
                Verdict::all([test, Verdict::Superset(exists, Reason::AbsentParent)])
            }
            _ => test,
        }
    }
}
