use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const SUFFIX: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ012345";

/// A record Id in its 18-character form. Ids order as Salesforce orders them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Id([u8; 18]);

impl Id {
    /// Reads 15 characters, or 18 whose suffix matches.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::from_bytes(text.as_bytes()).ok_or(Error::InvalidId)
    }

    /// [`Id::parse`] for bytes that need not be text.
    #[inline]
    pub fn from_bytes(text: &[u8]) -> Option<Self> {
        let (body, suffix) = text.split_first_chunk::<15>()?;
        let id = Self::with_suffix(body);
        (is_alphanumeric(body) && (suffix.is_empty() || suffix == &id.0[15..])).then_some(id)
    }

    /// Whether the text is 15 or 18 letters and digits, whatever its suffix.
    pub fn is_well_formed(text: &str) -> bool {
        matches!(text.len(), 15 | 18) && is_alphanumeric(text.as_bytes())
    }

    /// The 18 characters.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }

    /// The 18 characters as bytes.
    #[inline]
    pub fn as_bytes(&self) -> &[u8; 18] {
        &self.0
    }

    /// The first 15 characters as a base-62 number, for cutting ranges.
    pub fn position(&self) -> u128 {
        let digit = |byte: &u8| DIGITS.partition_point(|digit| digit < byte) as u128;
        self.0[..15].iter().fold(0, |position, byte| position * 62 + digit(byte))
    }

    /// The inverse of [`Id::position`].
    pub fn at(mut position: u128) -> Self {
        let mut body = [0; 15];
        for byte in body.iter_mut().rev() {
            *byte = DIGITS[(position % 62) as usize];
            position /= 62;
        }
        Self::with_suffix(&body)
    }

    #[inline]
    fn with_suffix(body: &[u8; 15]) -> Self {
        let mut id = [0; 18];
        id[..15].copy_from_slice(body);
        for (slot, group) in id[15..].iter_mut().zip(body.chunks(5)) {
            let capitals = group
                .iter()
                .rev()
                .fold(0, |bits, b| bits * 2 + usize::from(b.is_ascii_uppercase()));
            *slot = SUFFIX[capitals];
        }
        Self(id)
    }
}

/// It looks at every byte, which compiles to a few vector instructions.
#[inline]
fn is_alphanumeric(text: &[u8]) -> bool {
    text.iter().fold(true, |all, byte| all & byte.is_ascii_alphanumeric())
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text)
    }
}

impl TryFrom<String> for Id {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        Self::parse(&text)
    }
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.as_str().to_owned()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
