use serde::{Deserialize, Serialize};

use crate::Error;

/// One step of a [`Pattern`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PatternPart {
    /// This character.
    Char(char),
    /// Any one character: `_`.
    One,
    /// Any run of characters, or none: `%`.
    Any,
}

/// A LIKE pattern whose wildcards are already told apart from its text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pattern(pub Vec<PatternPart>);

impl Pattern {
    /// Reads a SQL pattern, in which `%` and `_` are always wildcards.
    pub fn like(pattern: &str) -> Self {
        Self(pattern.chars().map(PatternPart::unescaped).collect())
    }

    /// Reads a SQL pattern with an `ESCAPE` character.
    pub fn escaped(pattern: &str, escape: char) -> Result<Self, Error> {
        let mut parts = Vec::new();
        let mut chars = pattern.chars();
        while let Some(char) = chars.next() {
            parts.push(if char == escape {
                PatternPart::Char(chars.next().ok_or(Error::DanglingEscape)?)
            } else {
                PatternPart::unescaped(char)
            });
        }
        Ok(Self(parts))
    }

    /// Matches exactly this text.
    pub fn text(text: &str) -> Self {
        Self(text.chars().map(PatternPart::Char).collect())
    }

    /// Also allows anything before the match.
    pub fn open_start(mut self) -> Self {
        self.0.insert(0, PatternPart::Any);
        self
    }

    /// Also allows anything after the match.
    pub fn open_end(mut self) -> Self {
        self.0.push(PatternPart::Any);
        self
    }

    /// The only text that matches, if there are no wildcards.
    pub fn as_text(&self) -> Option<String> {
        let char = |part: &PatternPart| match part {
            PatternPart::Char(char) => Some(*char),
            PatternPart::One | PatternPart::Any => None,
        };
        self.0.iter().map(char).collect()
    }

    /// Whether the whole of `text` matches, letter case included.
    pub fn matches(&self, text: &str) -> bool {
        let (mut parts, mut chars) = (self.0.iter(), text.chars());
        // Only the latest `%` ever needs to swallow more, so there is no exponential backtracking.
        let mut retry = None;
        loop {
            let advanced = match parts.next() {
                Some(PatternPart::Any) if parts.len() == 0 => return true,
                Some(PatternPart::Any) => {
                    retry = Some((parts.clone(), chars.clone()));
                    true
                }
                Some(PatternPart::One) => chars.next().is_some(),
                Some(PatternPart::Char(char)) => chars.next() == Some(*char),
                None if chars.as_str().is_empty() => return true,
                None => false,
            };
            if !advanced {
                let Some((retry_parts, retry_chars)) = &mut retry else { return false };
                if retry_chars.next().is_none() {
                    return false;
                }
                (parts, chars) = (retry_parts.clone(), retry_chars.clone());
            }
        }
    }
}

impl PatternPart {
    pub(crate) fn unescaped(char: char) -> Self {
        match char {
            '%' => Self::Any,
            '_' => Self::One,
            char => Self::Char(char),
        }
    }
}
