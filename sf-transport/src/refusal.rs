//! Reads Salesforce's error bodies, and takes out what they quote from our request.

use std::collections::HashSet;

use reqwest::StatusCode;
use serde::{Deserialize, de::IgnoredAny};

use crate::ApiError;

const MAX_MESSAGE_CHARS: usize = 600;
const HIDDEN: &str = "***";

#[derive(Deserialize)]
struct Detail {
    #[serde(rename = "errorCode", alias = "exceptionCode")]
    code: String,
    #[serde(default, alias = "exceptionMessage")]
    message: Option<String>,
}

impl ApiError {
    /// Reads a REST or Bulk error body. The query `soql` is kept out of the message.
    ///
    /// Any other body, such as an HTML page from a proxy, is reported by its status alone.
    pub fn parse(path: &str, status: u16, body: &[u8], soql: Option<&str>) -> Self {
        let listed = serde_json::from_slice::<Vec<Detail>>(body).ok();
        let detail = listed
            .and_then(|details| details.into_iter().next())
            .or_else(|| serde_json::from_slice(body).ok())
            .or_else(|| quick_xml::de::from_reader(body).ok());
        let (code, message) = match detail {
            Some(Detail { code, message }) => {
                let code = code.chars().take_while(|c| is_word(*c)).take(80).collect();
                (Some(code), redact(&message.unwrap_or_default(), soql))
            }
            None => {
                let reason = StatusCode::from_u16(status).ok().and_then(|s| s.canonical_reason());
                (None, reason.unwrap_or_default().to_owned())
            }
        };
        Self { path: path.to_owned(), status, code, message, retry_after: None }
    }
}

/// Whether `body` is only the start of a REST or Bulk error.
pub(crate) fn is_cut_short(content_type: Option<&str>, body: &[u8]) -> bool {
    match content_type.and_then(|full| full.split(';').next()) {
        Some("application/json") => {
            serde_json::from_slice::<IgnoredAny>(body).is_err_and(|error| error.is_eof())
        }
        Some("application/xml") => !body.trim_ascii_end().ends_with(b"</error>"),
        _ => false,
    }
}

/// Salesforce's `message` on one line, without its excerpt of the query or the query's literals.
pub(crate) fn redact(message: &str, soql: Option<&str>) -> String {
    let mut message: String = without_excerpt(message).chars().take(16_384).collect();
    let mut literals: Vec<String> = soql.map(literals).unwrap_or_default().into_iter().collect();
    literals.sort_by_key(|literal| std::cmp::Reverse(literal.len()));
    for literal in literals {
        message = hide(&message, &literal);
    }
    let words: Vec<&str> = message
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect();
    words.join(" ").chars().take(MAX_MESSAGE_CHARS).collect()
}

/// Query errors read `[CODE: ]\n<excerpt>\n   ^\nERROR at Row:1:Column:8\n<explanation>`.
fn without_excerpt(message: &str) -> String {
    let after_position = message.rsplit_once("ERROR at Row:").map(|(_, position)| {
        position.split_once(char::is_whitespace).map_or("", |(_, explanation)| explanation)
    });
    let Some(explanation) = after_position.or(message.rsplit_once("^\n").map(|(_, rest)| rest))
    else {
        return message.to_owned();
    };
    let is_code = |text: &str| text.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    match message.split_once(':') {
        Some((code, _)) if is_code(code) => format!("{code}: {explanation}"),
        _ => explanation.to_owned(),
    }
}

/// The strings of a query, both as written and unescaped, and its numbers and dates.
fn literals(soql: &str) -> HashSet<String> {
    let mut found = HashSet::new();
    let mut chars = soql.chars().peekable();
    while let Some(first) = chars.next() {
        if first == '\'' {
            let (mut written, mut meant) = (String::new(), String::new());
            while let Some(c) = chars.next().filter(|c| *c != '\'') {
                written.push(c);
                let escaped = if c == '\\' { chars.next() } else { None };
                written.extend(escaped);
                meant.push(match escaped {
                    Some('n') => '\n',
                    Some('r') => '\r',
                    Some('t') => '\t',
                    other => other.unwrap_or(c),
                });
            }
            found.extend([written, meant.trim().to_owned()]);
        } else if is_word(first) {
            let numeric = first.is_ascii_digit();
            let mut token = String::from(first);
            while let Some(c) = chars.next_if(|c| is_word(*c) || numeric && ".:+-".contains(*c)) {
                token.push(c);
            }
            found.extend(numeric.then_some(token));
        }
    }
    found.remove("");
    found
}

/// Replaces `literal` wherever it is not part of a longer word.
fn hide(message: &str, literal: &str) -> String {
    let mut hidden = String::new();
    let mut rest = message;
    while let Some((before, after)) = rest.split_once(literal) {
        hidden.push_str(before);
        let inside_word = hidden.ends_with(is_word) && literal.starts_with(is_word)
            || after.starts_with(is_word) && literal.ends_with(is_word);
        hidden.push_str(if inside_word { literal } else { HIDDEN });
        rest = after;
    }
    hidden + rest
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_excerpt_of_the_query_is_dropped() {
        let message =
            "\nWHERE Name = 'Top sec\n      ^\nERROR at Row:1:Column:8\nNo such column 'Nam'";
        assert_eq!(redact(message, None), "No such column 'Nam'");
        assert_eq!(
            redact(&format!("INVALID_FIELD: {message}"), None),
            "INVALID_FIELD: No such column 'Nam'"
        );
        assert_eq!(redact("\nName = 'x'\n   ^\nFEHLER\nKeine Spalte", None), "FEHLER Keine Spalte");
    }

    #[test]
    fn literals_in_the_explanation_are_hidden() {
        let soql = r"SELECT Id FROM A WHERE Id = 'O\'Hara' AND B = 'a' AND C2__c > 2024-01-31";
        assert_eq!(
            redact("invalid ID field: O'Hara, a bad date 2024-01-31 in C2__c", Some(soql)),
            "invalid ID field: ***, *** bad date *** in C2__c"
        );
    }

    #[test]
    fn a_page_from_the_edge_is_reported_by_status() {
        let error = ApiError::parse("/q", 414, b"<h1>/query?q=secret</h1>", None);
        assert_eq!(error.to_string(), "/q: HTTP 414: URI Too Long");
    }
}
