//! Constants and LIKE patterns.

use std::str::Chars;

use chrono::{DateTime, NaiveDate, NaiveTime};

use super::scanner::Scanner;
use crate::ast::Literal;
use crate::{Error, Name, Pattern, PatternPart};

const RELATIVE_PREFIXES: [&str; 7] =
    ["TODAY", "YESTERDAY", "TOMORROW", "LAST_", "THIS_", "NEXT_", "N_"];

impl Scanner<'_> {
    pub fn literal(&mut self) -> Result<Literal, Error> {
        if self.rest().starts_with('\'') {
            let mut text = String::new();
            self.quoted(false, |char, _| text.push(char))?;
            return Ok(Literal::Text(text));
        }
        let (token, rest) =
            self.span(|char| char.is_ascii_alphanumeric() || "_.:+-".contains(char));
        let literal = unquoted(token).ok_or_else(|| self.expected("a literal"))?;
        self.resume_at(rest);
        Ok(literal)
    }

    pub fn pattern(&mut self) -> Result<Pattern, Error> {
        let mut parts = Vec::new();
        self.quoted(true, |char, escaped| {
            parts.push(if escaped {
                PatternPart::Char(char)
            } else {
                PatternPart::unescaped(char)
            });
        })?;
        Ok(Pattern(parts))
    }

    /// Passes each character of a quoted string to `emit`, with whether it was escaped.
    fn quoted(&mut self, is_pattern: bool, mut emit: impl FnMut(char, bool)) -> Result<(), Error> {
        let body = self.rest().strip_prefix('\'').ok_or_else(|| self.expected("quoted text"))?;
        let mut chars = body.chars();
        loop {
            match chars.next().ok_or_else(|| self.expected("a closing quote"))? {
                '\'' => break,
                '\\' => {
                    let char = unescape(&mut chars, is_pattern);
                    emit(char.ok_or_else(|| self.expected("a valid escape sequence"))?, true);
                }
                char => emit(char, false),
            }
        }
        self.resume_at(chars.as_str());
        Ok(())
    }
}

fn unescape(chars: &mut Chars<'_>, is_pattern: bool) -> Option<char> {
    Some(match chars.next()?.to_ascii_lowercase() {
        plain @ ('\'' | '"' | '\\') => plain,
        wildcard @ ('%' | '_') if is_pattern => wildcard,
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'b' => '\u{8}',
        'f' => '\u{c}',
        'u' => {
            let first = code_unit(chars)?;
            char::from_u32(first.into()).or_else(|| {
                *chars = chars.as_str().strip_prefix("\\u")?.chars();
                char::decode_utf16([first, code_unit(chars)?]).next()?.ok()
            })?
        }
        _ => return None,
    })
}

fn code_unit(chars: &mut Chars<'_>) -> Option<u16> {
    (0..4).try_fold(0, |unit, _| Some(unit * 16 + chars.next()?.to_digit(16)? as u16))
}

fn unquoted(token: &str) -> Option<Literal> {
    if !token.starts_with(char::is_alphabetic) {
        return token.parse().map(Literal::Number).ok().or_else(|| temporal(token));
    }
    let token = token.to_ascii_uppercase();
    match token.as_str() {
        "NULL" => Some(Literal::Null),
        "TRUE" => Some(Literal::Bool(true)),
        "FALSE" => Some(Literal::Bool(false)),
        token if RELATIVE_PREFIXES.iter().any(|prefix| token.starts_with(prefix)) => {
            let (name, count) = match token.split_once(':') {
                Some((name, count)) => (name, Some(count.parse().ok()?)),
                None => (token, None),
            };
            Some(Literal::Relative(name.parse().ok()?, count))
        }
        token => {
            let (code, amount) = token.split_at_checked(3)?;
            let code = Name::parse(code).ok().filter(|_| code.chars().all(char::is_alphabetic))?;
            Some(Literal::Currency(code, amount.parse().ok()?))
        }
    }
}

fn temporal(token: &str) -> Option<Literal> {
    match token.len() {
        // chrono would take a year with a sign.
        _ if !token.starts_with(|first: char| first.is_ascii_digit()) => None,
        10 => NaiveDate::parse_from_str(token, "%Y-%m-%d").ok().map(Literal::Date),
        9 => NaiveTime::parse_from_str(token, "%H:%M:%SZ").ok().map(Literal::Time),
        13 => NaiveTime::parse_from_str(token, "%H:%M:%S%.3fZ").ok().map(Literal::Time),
        // Salesforce also takes its own output form, whose offset has no colon.
        20.. => {
            DateTime::parse_from_str(token, "%Y-%m-%dT%H:%M:%S%.f%#z").ok().map(Literal::DateTime)
        }
        _ => None,
    }
}
