//! A recursive-descent parser for the read-only part of SOQL.

mod grammar;
mod literal;
mod scanner;

use crate::Error;
use crate::ast::{Condition, Item, Query};
use scanner::Scanner;

/// The longest query that Salesforce accepts.
pub const MAX_QUERY_CHARS: usize = 100_000;

/// How deep conditions, calls and subqueries may nest.
pub const MAX_NESTING: usize = 100;

/// Parses one whole query.
pub fn parse(text: &str) -> Result<Query, Error> {
    whole(text, Scanner::query)
}

/// Parses exactly one condition, as it would follow `WHERE`.
pub fn parse_condition(text: &str) -> Result<Condition, Error> {
    whole(text, Scanner::condition)
}

/// Parses exactly one select list, as it would follow `SELECT`.
pub fn parse_items(text: &str) -> Result<Vec<Item>, Error> {
    whole(text, |scanner| scanner.list(Scanner::item))
}

fn whole<'a, T>(
    text: &'a str,
    rule: impl FnOnce(&mut Scanner<'a>) -> Result<T, Error>,
) -> Result<T, Error> {
    if text.chars().nth(MAX_QUERY_CHARS).is_some() {
        return Err(Error::TooLong);
    }
    let mut scanner = Scanner::new(text);
    let parsed = rule(&mut scanner)?;
    if scanner.rest().is_empty() { Ok(parsed) } else { Err(scanner.expected("the end")) }
}
