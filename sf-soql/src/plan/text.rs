//! Comparisons of text, which SOQL makes without regard to letter case.

use super::restrictions::ObjectKind;
use super::{Column, Reason, Table, Verdict};
use crate::ast::{Condition, Expr, Literal};
use crate::{FieldType, Id, Pattern, PatternPart, Term};

/// SOQL takes 4,000 characters, and cuts the text of a formula at 3,900.
const MAX_TEXT_UNITS: usize = 3_899;

/// Capitals outside ASCII whose lower case is an ASCII letter. SQL's `lower` folds them, and
/// Salesforce may not.
const FOREIGN_CAPITALS: [(char, char); 2] = [('i', '\u{130}'), ('k', '\u{212A}')];

/// Past this many such letters in a pattern, wildcards replace the list of spellings.
const MAX_RESPELLED_LETTERS: usize = 4;

/// Stored text is never empty or padded, and it is not known how SOQL reads a literal that is.
fn is_sendable(text: &str) -> bool {
    let is_padding = |char: char| char.is_whitespace() || char.is_control();
    !text.is_empty()
        && !text.starts_with(is_padding)
        && !text.ends_with(is_padding)
        && !text.contains('\0')
        && (text.len() <= MAX_TEXT_UNITS || text.encode_utf16().count() <= MAX_TEXT_UNITS)
}

impl Column {
    pub(super) fn text_is_in(&self, texts: &[&str], negated: bool) -> Verdict {
        let kind = self.field_type();
        let inexact = match kind {
            FieldType::Multipicklist => return Verdict::Local(Reason::UnsupportedOperator),
            _ if kind.is_id() => {
                if !texts.iter().all(|text| text.len() == 18 && Id::parse(text).is_ok()) {
                    return Verdict::Local(Reason::InvalidId);
                }
                None
            }
            _ if !texts.iter().all(|text| is_sendable(text)) => Some(Reason::UnsafeText),
            _ if self.facts.case_sensitive || self.lists_all(texts) => None,
            _ => Some(Reason::IgnoresCase),
        };
        let literals = || texts.iter().map(|text| Literal::Text((*text).to_owned())).collect();
        match inexact {
            None => self.listed(literals(), negated),
            Some(reason) if negated => self.has_some_value(reason),
            Some(Reason::IgnoresCase) => {
                self.listed(literals(), false).inexact(Reason::IgnoresCase)
            }
            Some(reason) => Verdict::Local(reason),
        }
    }

    fn lists_all(&self, texts: &[&str]) -> bool {
        self.distinct_picklist_values()
            .is_some_and(|values| texts.iter().all(|text| values.iter().any(|value| value == text)))
    }

    fn matching(&self, pattern: &Pattern) -> Verdict {
        if let Some(text) = pattern.as_text().filter(|_| !self.field_type().is_id()) {
            return self.text_is_in(&[&text], false);
        }
        match self.field_type() {
            _ if self.facts.encrypted => return Verdict::Local(Reason::Encrypted),
            FieldType::Picklist | FieldType::Combobox => {
                return Verdict::Local(Reason::PicklistLabels);
            }
            kind if !kind.is_free_text() => return Verdict::Local(Reason::UnsupportedOperator),
            _ => {}
        }
        let mut parts = Vec::with_capacity(pattern.0.len());
        for part in &pattern.0 {
            match part {
                // One character can be two units in Salesforce, or fold into two; and a sigma folds
                // by its place in the word.
                PatternPart::One | PatternPart::Char('Σ' | 'σ' | 'ς') => {
                    parts.extend([PatternPart::One, PatternPart::Any]);
                }
                other => parts.push(*other),
            }
        }
        if self.facts.calculated {
            parts.push(PatternPart::Any);
        }
        parts.dedup_by(|next, previous| (*next, *previous) == (PatternPart::Any, PatternPart::Any));
        let spelled =
            parts.iter().map(|part| if let PatternPart::Char(char) = part { *char } else { '%' });
        if !is_sendable(&spelled.collect::<String>()) {
            return Verdict::Local(Reason::UnsafeText);
        }
        let like =
            Condition::Like { expr: Expr::Field(self.path.clone()), pattern: Pattern(parts) };
        Verdict::Superset(like, Reason::IgnoresCase)
    }
}

impl Table {
    pub(super) fn like(&self, column: &Column, term: &Term, pattern: &Pattern) -> Verdict {
        if term.transform.is_some() {
            self.lower_matches(column, spellings(pattern))
        } else {
            column.matching(pattern)
        }
    }

    pub(super) fn lower_is_in<'a>(
        &self,
        column: &Column,
        texts: impl Iterator<Item = &'a str>,
    ) -> Verdict {
        self.lower_matches(column, texts.flat_map(|text| spellings(&Pattern::text(text))).collect())
    }

    fn lower_matches(&self, column: &Column, spellings: Vec<Pattern>) -> Verdict {
        let may_heed_case = column.facts.case_sensitive
            || column.facts.encrypted
            || column.field_type().is_id()
            || matches!(self.kind, ObjectKind::CustomMetadata | ObjectKind::External);
        if may_heed_case {
            return Verdict::Local(Reason::CaseSensitive);
        }
        let texts: Vec<_> = spellings.iter().filter_map(Pattern::as_text).collect();
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        let patterns = spellings.iter().filter(|pattern| pattern.as_text().is_none());
        let verdicts = patterns.map(|pattern| column.matching(pattern));
        Verdict::any(verdicts.chain([column.text_is_in(&texts, false)]))
            .inexact(Reason::IgnoresCase)
    }
}

/// Patterns that between them match, under any folding of ASCII letters, every text whose lower
/// case matches `lower`.
fn spellings(lower: &Pattern) -> Vec<Pattern> {
    let capital = |part: &PatternPart| {
        let pair = FOREIGN_CAPITALS.iter().find(|(small, _)| *part == PatternPart::Char(*small));
        pair.map(|(_, capital)| PatternPart::Char(*capital))
    };
    let respell = lower.0.iter().filter_map(capital).count() <= MAX_RESPELLED_LETTERS;
    let mut spellings = vec![Pattern::default()];
    for part in &lower.0 {
        let is_foreign_letter = matches!(part, PatternPart::Char(char)
            if !char.is_ascii() && (char.is_lowercase() || char.is_uppercase()));
        let choices = match capital(part) {
            Some(capital) if respell => vec![*part, capital],
            None if !is_foreign_letter => vec![*part],
            _ => vec![PatternPart::One],
        };
        let known = spellings.len();
        if choices.len() > 1 {
            spellings.extend_from_within(..);
        }
        for (group, choice) in spellings.chunks_mut(known).zip(choices) {
            group.iter_mut().for_each(|spelling| spelling.0.push(choice));
        }
    }
    spellings
}
