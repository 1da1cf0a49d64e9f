//! The read position, and the steps that every grammar rule takes.

use crate::{Error, MAX_NESTING};

pub(super) struct Scanner<'a> {
    length: usize,
    /// Never starts with white space.
    rest: &'a str,
    depth: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { length: text.len(), rest: text.trim_start(), depth: 0 }
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn expected(&self, expected: &'static str) -> Error {
        Error::Syntax { offset: self.length - self.rest.len(), expected }
    }

    /// Moves to `rest`, which is what remains after a token.
    pub fn resume_at(&mut self, rest: &'a str) {
        self.rest = rest.trim_start();
    }

    /// The next name, path or number, and what follows it.
    pub fn word(&self) -> (&'a str, &'a str) {
        self.span(|char| char.is_ascii_alphanumeric() || matches!(char, '_' | '.'))
    }

    pub fn span(&self, belongs: impl Fn(char) -> bool) -> (&'a str, &'a str) {
        self.rest.split_at(self.rest.find(|char| !belongs(char)).unwrap_or(self.rest.len()))
    }

    pub fn at(&self, keyword: &str) -> bool {
        self.word().0.eq_ignore_ascii_case(keyword)
    }

    /// Takes a keyword or a symbol if it comes next.
    pub fn eat(&mut self, token: &str) -> bool {
        let rest = if token.starts_with(char::is_alphabetic) {
            self.at(token).then(|| self.word().1)
        } else {
            self.rest.strip_prefix(token)
        };
        rest.map(|rest| self.resume_at(rest)).is_some()
    }

    pub fn require(&mut self, token: &'static str) -> Result<(), Error> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(token)) }
    }

    /// Takes the next word if it converts to `T`.
    pub fn take<T: std::str::FromStr>(&mut self, expected: &'static str) -> Result<T, Error> {
        let (word, rest) = self.word();
        let value = word.parse().map_err(|_| self.expected(expected))?;
        self.resume_at(rest);
        Ok(value)
    }

    /// Applies `rule` if the keywords come next; the first one commits to the rest.
    pub fn after<T>(
        &mut self,
        keywords: &[&'static str],
        rule: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        if !keywords.first().is_some_and(|first| self.at(first)) {
            return Ok(None);
        }
        keywords.iter().try_for_each(|keyword| self.require(keyword))?;
        rule(self).map(Some)
    }

    /// One or more of `rule`, separated by commas.
    pub fn list<T>(&mut self, rule: fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let mut items = vec![rule(self)?];
        while self.eat(",") {
            items.push(rule(self)?);
        }
        Ok(items)
    }

    pub fn parenthesised<T>(
        &mut self,
        rule: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.require("(")?;
        if self.depth == MAX_NESTING {
            return Err(Error::TooDeep);
        }
        self.depth += 1;
        let inner = rule(self)?;
        self.depth -= 1;
        self.require(")")?;
        Ok(inner)
    }
}
