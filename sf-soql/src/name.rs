//! API names. They are checked when made, so rendering one can never change a query's shape.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

macro_rules! checked_text {
    ($(#[$doc:meta])* $type:ident, $is_valid:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $type(String);

        impl $type {
            /// Checks the spelling. Letter case is kept.
            pub fn parse(text: &str) -> Result<Self, Error> {
                text.to_owned().try_into()
            }

            /// The text as written.
            pub fn as_str(&self) -> &str {
                &self.0
            }

            /// Compares as Salesforce does, ignoring case.
            pub fn is(&self, other: &str) -> bool {
                self.0.eq_ignore_ascii_case(other)
            }
        }

        impl TryFrom<String> for $type {
            type Error = Error;

            fn try_from(text: String) -> Result<Self, Error> {
                if $is_valid(text.as_str()) { Ok(Self(text)) } else { Err(Error::InvalidName(text)) }
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                Self::parse(text)
            }
        }

        impl AsRef<str> for $type {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

checked_text!(
    /// One API name, such as `Renewal__c`.
    Name,
    is_name
);

checked_text!(
    /// API names joined by dots, such as `Account.Owner.Name`.
    Path,
    |text: &str| text.split('.').all(is_name)
);

impl Path {
    /// The path of the record's own `Id`.
    pub fn id() -> Self {
        Self("Id".to_owned())
    }

    /// The names, outermost first.
    pub fn segments(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.0.split('.')
    }

    /// The last name.
    pub fn leaf(&self) -> &str {
        self.0.rsplit_once('.').map_or(&self.0, |(_, leaf)| leaf)
    }

    /// Everything before the last name, if there is any.
    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('.').map(|(parent, _)| Self(parent.to_owned()))
    }

    /// This path followed by another.
    pub fn join(&self, rest: &Self) -> Self {
        Self(format!("{self}.{rest}"))
    }
}

impl From<Name> for Path {
    fn from(name: Name) -> Self {
        Self(name.0)
    }
}

/// The candidate that a mistyped name most likely means, if one is close.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const CLOSE_ENOUGH: f64 = 0.8;
    let name = name.to_ascii_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&name, &candidate.to_ascii_lowercase()), candidate))
        .filter(|(score, _)| *score >= CLOSE_ENOUGH)
        .max_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, candidate)| candidate)
}
