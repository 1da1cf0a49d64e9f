//! Queries, select lists and conditions.

use super::scanner::Scanner;
use crate::ast::{Condition, Expr, Function, Item, Query, Sort, TypeOf};
use crate::{Error, Name, Op, Path};

/// Words that end a list, and so are neither fields nor aliases. `Order` and `Group` are objects too.
const RESERVED: [&str; 10] =
    ["SELECT", "FROM", "USING", "WHERE", "WITH", "HAVING", "LIMIT", "OFFSET", "FOR", "NOT"];

/// Longer symbols come before their prefixes.
const OPERATORS: [(&str, Op); 7] = [
    ("!=", Op::Ne),
    ("<>", Op::Ne),
    ("<=", Op::Le),
    (">=", Op::Ge),
    ("=", Op::Eq),
    ("<", Op::Lt),
    (">", Op::Gt),
];

impl Scanner<'_> {
    pub fn query(&mut self) -> Result<Query, Error> {
        self.require("SELECT")?;
        let select = self.list(Self::item)?;
        self.require("FROM")?;
        Ok(Query {
            select,
            from: self.path()?,
            alias: self.alias()?,
            scope: self.after(&["USING", "SCOPE"], Self::name)?,
            filter: self.after(&["WHERE"], Self::condition)?,
            with: self.after(&["WITH"], Self::name)?,
            group_by: self.after(&["GROUP", "BY"], |s| s.list(Self::expr))?.unwrap_or_default(),
            having: self.after(&["HAVING"], Self::condition)?,
            order_by: self.after(&["ORDER", "BY"], |s| s.list(Self::sort))?.unwrap_or_default(),
            limit: self.after(&["LIMIT"], |s| s.take("a row count"))?,
            offset: self.after(&["OFFSET"], |s| s.take("a row count"))?,
        })
    }

    pub fn item(&mut self) -> Result<Item, Error> {
        if self.rest().starts_with('(') {
            Ok(Item::Subquery(Box::new(self.parenthesised(Self::query)?)))
        } else if self.eat("TYPEOF") {
            self.type_of().map(Item::TypeOf)
        } else {
            Ok(Item::Expr(self.expr()?, self.alias()?))
        }
    }

    fn type_of(&mut self) -> Result<TypeOf, Error> {
        let parent = self.path()?;
        let mut when = Vec::new();
        while when.is_empty() || self.at("WHEN") {
            self.require("WHEN")?;
            let object = self.name()?;
            self.require("THEN")?;
            when.push((object, self.list(Self::path)?));
        }
        let otherwise = self.after(&["ELSE"], |s| s.list(Self::path))?.unwrap_or_default();
        self.require("END")?;
        Ok(TypeOf { parent, when, otherwise })
    }

    fn at_reserved(&self) -> bool {
        RESERVED.iter().any(|word| self.at(word))
    }

    fn name(&mut self) -> Result<Name, Error> {
        self.take("a name")
    }

    fn path(&mut self) -> Result<Path, Error> {
        const EXPECTED: &str = "a field or object name";
        if self.at_reserved() { Err(self.expected(EXPECTED)) } else { self.take(EXPECTED) }
    }

    fn alias(&mut self) -> Result<Option<Name>, Error> {
        let absent = self.word().0.is_empty() || self.at_reserved();
        if absent || self.at("ORDER") || self.at("GROUP") {
            Ok(None)
        } else {
            self.name().map(Some)
        }
    }

    fn expr(&mut self) -> Result<Expr, Error> {
        if self.at_reserved() || !self.word().1.trim_start().starts_with('(') {
            return self.path().map(Expr::Field);
        }
        let function = Function::named(self.name()?);
        let arguments = self.parenthesised(|s| {
            if s.rest().starts_with(')') { Ok(Vec::new()) } else { s.list(Self::argument) }
        })?;
        Ok(Expr::Call(function, arguments))
    }

    fn argument(&mut self) -> Result<Expr, Error> {
        if self.rest().starts_with(char::is_alphabetic) {
            self.expr()
        } else {
            self.literal().map(Expr::Literal)
        }
    }

    fn sort(&mut self) -> Result<Sort, Error> {
        let expr = self.expr()?;
        let descending = !self.eat("ASC") && self.eat("DESC");
        let nulls_first = self.after(&["NULLS"], |s| {
            if s.eat("FIRST") { Ok(true) } else { s.require("LAST").map(|()| false) }
        })?;
        Ok(Sort { expr, descending, nulls_first })
    }

    pub fn condition(&mut self) -> Result<Condition, Error> {
        let first = self.operand()?;
        let (word, join): (_, fn(_) -> _) = match () {
            () if self.at("AND") => ("AND", Condition::And),
            () if self.at("OR") => ("OR", Condition::Or),
            () => return Ok(first),
        };
        let mut parts = vec![first];
        while self.eat(word) {
            parts.push(self.operand()?);
        }
        if self.at("AND") || self.at("OR") {
            return Err(self.expected("parentheses, since AND and OR are mixed"));
        }
        Ok(join(parts))
    }

    fn operand(&mut self) -> Result<Condition, Error> {
        let negated = self.eat("NOT");
        let inner = if self.rest().starts_with('(') {
            self.parenthesised(Self::condition)?
        } else {
            self.comparison()?
        };
        Ok(if negated { Condition::Not(Box::new(inner)) } else { inner })
    }

    fn comparison(&mut self) -> Result<Condition, Error> {
        let expr = self.expr()?;
        if let Some((_, op)) = OPERATORS.into_iter().find(|(symbol, _)| self.eat(symbol)) {
            return Ok(Condition::Compare { expr, op, value: self.literal()? });
        }
        if self.eat("LIKE") {
            return Ok(Condition::Like { expr, pattern: self.pattern()? });
        }
        let negated = self.at("EXCLUDES") || self.at("NOT");
        if self.eat("INCLUDES") || self.eat("EXCLUDES") {
            let values = self.parenthesised(|s| s.list(Self::literal))?;
            return Ok(Condition::Includes { expr, negated, values });
        }
        self.eat("NOT");
        if !self.eat("IN") {
            return Err(self.expected("a comparison operator, LIKE, IN, INCLUDES or EXCLUDES"));
        }
        self.parenthesised(|s| {
            Ok(if s.at("SELECT") {
                Condition::InQuery { expr, negated, query: Box::new(s.query()?) }
            } else {
                Condition::In { expr, negated, values: s.list(Self::literal)? }
            })
        })
    }
}
