use std::fmt;

const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const SUFFIX: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ012345";

/// The instance that makes new rows. It sorts after those of generated rows.
pub(crate) const HOME_INSTANCE: &[u8; 3] = b"xX0";

/// An 18-character record Id. Its order is byte order, as in SOQL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id([u8; 18]);

impl Id {
    /// The Id of row `serial` that `instance` made for the object with this key prefix.
    pub(crate) fn new(prefix: &str, instance: &[u8; 3], mut serial: u64) -> Self {
        let mut id = [b'0'; 18];
        for (place, byte) in id[..3].iter_mut().zip(prefix.bytes()) {
            *place = byte;
        }
        id[3..6].copy_from_slice(instance);
        let mut place = 14;
        while serial > 0 && place >= 6 {
            id[place] = DIGITS[(serial % 62) as usize];
            serial /= 62;
            place -= 1;
        }
        Self::with_suffix(id)
    }

    /// Reads the 15-character form, or the 18-character form if its suffix is right.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let bytes = text.as_bytes();
        if !matches!(bytes.len(), 15 | 18) || !bytes.iter().all(u8::is_ascii_alphanumeric) {
            return None;
        }
        let mut id = [0; 18];
        id[..15].copy_from_slice(&bytes[..15]);
        let id = Self::with_suffix(id);
        id.0.starts_with(bytes).then_some(id)
    }

    fn with_suffix(mut id: [u8; 18]) -> Self {
        let mut capitals = 0;
        let mut place = 0;
        while place < 15 {
            capitals |= usize::from(id[place].is_ascii_uppercase()) << place;
            place += 1;
        }
        id[15] = SUFFIX[capitals & 31];
        id[16] = SUFFIX[(capitals >> 5) & 31];
        id[17] = SUFFIX[capitals >> 10];
        Self(id)
    }

    pub(crate) fn as_str(&self) -> &str {
        std::str::from_utf8(&self.0).unwrap_or_default()
    }

    pub(crate) fn prefix(&self) -> &[u8] {
        &self.0[..3]
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::Id;

    #[test]
    fn suffixes_match_salesforce_examples() {
        for id in ["001D000000IRFmaIAH", "003RO0000035WQgYAM", "a00D0000008pQRAIA2"] {
            assert_eq!(Id::parse(&id[..15]).unwrap().as_str(), id);
        }
    }

    #[test]
    fn an_id_with_changed_case_is_malformed() {
        assert_eq!(Id::parse("001d000000irfmaIAH"), None);
    }
}
