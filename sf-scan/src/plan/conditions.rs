//! Fits the filters of a read into `WHERE` clauses of a length that Salesforce accepts.

use sf_soql::ast::{Condition, Literal};
use sf_soql::{Op, Predicate, Reason, Table, Term, Value, Verdict};

use super::source::Source;
use super::steps::Level;
use super::{FilterExplain, Pushdown};
use crate::fetch::PAGE_ROWS;

/// The length of a list of Ids that fills one page.
const SLICE_CHARS: usize = PAGE_ROWS as usize * "'001000000000001AAA', ".len() + 20;
/// More join keys than this many slices hold cost more calls than any full read.
const MAX_KEY_SLICES: usize = 250;

/// The queries' conditions. Each row that passes the filters is in exactly one part.
pub(super) struct Conditions {
    /// What all parts have in common.
    pub shared: Vec<Condition>,
    /// None if no row can match.
    pub parts: Vec<Part>,
    pub explained: Vec<FilterExplain>,
    /// Whether they do more than leave out nulls for a test that is local.
    pub narrow: bool,
    /// Whether every filter is sent closely enough that few rows are dropped locally.
    pub are_close: bool,
    /// How many join keys the parts carry, if keys are what was sliced.
    pub sliced_keys: Option<usize>,
}

#[derive(Default)]
pub(super) struct Part {
    pub condition: Option<Condition>,
    /// The slice's own values. SOQL can match a row in two slices, such as by `a` and by `A`.
    pub claim: Option<Predicate>,
}

impl Conditions {
    /// `room` is how many characters they may take.
    pub fn new(source: &Source, level: Level, send_keys: bool, mut room: usize) -> Self {
        let filters: Vec<_> = source.filters.iter().chain(&source.keys).collect();
        let is_keys = |index| index >= source.filters.len();
        let mut verdicts: Vec<_> =
            filters.iter().map(|filter| level.verdict(source, filter)).collect();
        let lengths: Vec<_> =
            verdicts.iter().map(|verdict| verdict.condition().map_or(0, length)).collect();
        for (index, verdict) in verdicts.iter_mut().enumerate().filter(|(index, _)| is_keys(*index))
        {
            if !send_keys || lengths[index] > MAX_KEY_SLICES * SLICE_CHARS {
                *verdict = Verdict::Local(Reason::FullReadIsCheaper);
            }
        }

        let mut shared = source.raw_filters.clone();
        room = room.saturating_sub(shared.iter().map(length).sum());
        let mut shortest_first: Vec<_> =
            (0..filters.len()).filter(|index| verdicts[*index].condition().is_some()).collect();
        shortest_first.sort_by_key(|index| lengths[*index]);
        let (mut parts, mut sliced, mut sliced_keys) = (vec![Part::default()], None, None);
        for index in shortest_first {
            match filters[index] {
                Predicate::In(term, values)
                    if lengths[index] > SLICE_CHARS.min(room)
                        && sliced.is_none()
                        && room >= SLICE_CHARS / 4 =>
                {
                    let chars = SLICE_CHARS.min(room);
                    parts = slices(
                        &source.table,
                        term,
                        values,
                        values.len() * chars / lengths[index],
                        room,
                    );
                    room -= parts
                        .iter()
                        .filter_map(|part| part.condition.as_ref())
                        .map(length)
                        .max()
                        .unwrap_or(0)
                        .min(room);
                    (sliced, sliced_keys) = (Some(index), is_keys(index).then_some(values.len()));
                }
                _ if lengths[index] <= room => room -= lengths[index],
                _ => verdicts[index] = Verdict::Local(Reason::TooLong),
            }
        }
        if verdicts.contains(&Verdict::Constant(false)) {
            parts.clear();
        }

        let whole = verdicts.iter().enumerate().filter(|(index, _)| Some(*index) != sliced);
        shared.extend(whole.filter_map(|(_, verdict)| verdict.condition().cloned()));
        let raw = source.raw_filters.iter().map(|raw| FilterExplain {
            filter: raw.to_string(),
            column: None,
            pushdown: Pushdown::Exact,
        });
        Self {
            shared,
            parts,
            explained: filters
                .iter()
                .zip(&verdicts)
                .map(|(filter, verdict)| explain(filter, verdict))
                .chain(raw)
                .collect(),
            narrow: !source.raw_filters.is_empty() || verdicts.iter().any(narrows),
            are_close: verdicts
                .iter()
                .all(|verdict| verdict.reason().is_none() || narrows(verdict)),
            sliced_keys,
        }
    }

    pub fn are_exact(&self) -> bool {
        self.parts.is_empty()
            || self.explained.iter().all(|filter| filter.pushdown == Pushdown::Exact)
    }
}

/// With its parentheses and the `AND` before it.
fn length(condition: &Condition) -> usize {
    condition.to_string().len() + " AND ()".len()
}

fn narrows(verdict: &Verdict) -> bool {
    match verdict {
        Verdict::Superset(Condition::Compare { op: Op::Ne, value: Literal::Null, .. }, _) => false,
        verdict => verdict.condition().is_some(),
    }
}

fn explain(filter: &Predicate, verdict: &Verdict) -> FilterExplain {
    let has_or =
        filter.nodes().any(|node| matches!(node, Predicate::Or(_) | Predicate::Unknown(_)));
    let column = filter
        .columns()
        .next()
        .filter(|first| !has_or && filter.columns().all(|other| other == *first));
    FilterExplain {
        filter: filter.to_string(),
        column: column.map(str::to_owned),
        pushdown: verdict.into(),
    }
}

fn slices(
    table: &Table,
    term: &Term,
    values: &[Value],
    size: usize,
    max_chars: usize,
) -> Vec<Part> {
    let mut values: Vec<_> = values.iter().filter(|value| **value != Value::Null).collect();
    values.sort_by(|left, right| left.order(right));
    values.dedup();
    let mut pending: Vec<_> = values.chunks(size.max(1)).rev().collect();
    let mut parts = Vec::new();
    while let Some(values) = pending.pop() {
        let claim = Predicate::In(term.clone(), values.iter().copied().cloned().collect());
        let condition = table.verdict(&claim).condition().cloned();
        if values.len() > 1
            && condition.as_ref().is_some_and(|condition| length(condition) > max_chars)
        {
            let (first, second) = values.split_at(values.len() / 2);
            pending.extend([second, first]);
        } else {
            parts.push(Part { condition, claim: Some(claim) });
        }
    }
    parts
}
