//! Who applies the order and the limit: Salesforce, this process, or an engine above it.

use sf_soql::ast::Sort;
use sf_soql::{Order, Reason};

use super::conditions::Conditions;
use super::source::Source;
use super::steps::Level;
use crate::Transport;

pub(super) struct Window {
    /// The `ORDER BY` to send, which is empty if no order was asked for.
    pub sent_order: Result<Vec<Sort>, Reason>,
    pub sent_limit: Result<Option<u64>, Reason>,
    pub local_order: Vec<Order>,
    /// Set also when the limit is sent, since each slice or range then gives that many rows.
    pub local_limit: Option<u64>,
}

impl Window {
    pub fn new(source: &Source, level: Level, conditions: &Conditions) -> Self {
        let request = &source.request;
        let can_limit = request.limit.is_some() && !source.has_unknown_filter();
        let sent_order = sent_order(source, level, conditions, can_limit);
        // An engine sorts better than we do, unless that means downloading files for nothing.
        let sorts_here =
            sent_order.is_err() && (!request.hints || can_limit && !source.files.is_empty());
        let sent_limit = level.allows(source, Level::Nothing).and_then(|()| match () {
            () if !conditions.are_exact() => Err(Reason::LocalFilter),
            () if sent_order.is_err() => Err(Reason::LocalOrder),
            () if !source.table.honours_limit() => Err(Reason::RestrictedObject),
            () => Ok(request.limit.filter(|limit| i32::try_from(*limit).is_ok())),
        });
        Self {
            local_order: if sorts_here { source.order.clone() } else { Vec::new() },
            local_limit: request.limit.filter(|_| can_limit && (sent_order.is_ok() || sorts_here)),
            sent_order,
            sent_limit,
        }
    }

    pub fn is_sent_in_order(&self) -> bool {
        self.sent_order.as_ref().is_ok_and(|sorts| !sorts.is_empty())
    }

    /// Whether the consumer may stop long before Salesforce's last row.
    pub fn may_stop_early(&self, source: &Source) -> bool {
        source.request.limit.is_some()
            && self.sent_order.is_ok()
            && !matches!(self.sent_limit, Ok(Some(_)))
    }
}

fn sent_order(
    source: &Source,
    level: Level,
    conditions: &Conditions,
    can_limit: bool,
) -> Result<Vec<Sort>, Reason> {
    let request = &source.request;
    if source.order.is_empty() {
        return Ok(Vec::new());
    }
    level.allows(source, Level::Everything)?;
    let sorts = source.table.sorts(&source.order)?;
    match () {
        () if conditions.parts.len() > 1 || request.options.transport == Transport::Bulk => {
            Err(Reason::ParallelParts)
        }
        // An ordered read cannot move to Bulk, however many pages a local filter makes it take.
        () if request.limit.is_some() && !conditions.are_close => Err(Reason::LocalFilter),
        () if request.hints && !can_limit => Err(Reason::LocalOrder),
        () => Ok(sorts),
    }
}
