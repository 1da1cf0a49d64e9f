use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// An exact number: `unscaled / 10^scale`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Decimal {
    /// The digits without the point.
    pub unscaled: i128,
    /// How many of them follow the point.
    pub scale: u8,
}

impl Decimal {
    /// `unscaled / 10^scale`.
    pub const fn new(unscaled: i128, scale: u8) -> Self {
        Self { unscaled, scale }
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        self.to_string().parse().unwrap_or(f64::NAN)
    }

    /// The unscaled value of the greatest number with `scale` decimals that is not above this one,
    /// and whether it is equal. Numbers too large for that scale saturate.
    pub(crate) fn floor(self, scale: u8) -> (i128, bool) {
        let factor = 10_i128.saturating_pow(self.scale.abs_diff(scale).into());
        if scale >= self.scale {
            (self.unscaled.saturating_mul(factor), true)
        } else {
            (self.unscaled.div_euclid(factor), self.unscaled % factor == 0)
        }
    }

    /// The same number without trailing zeros.
    pub(crate) fn trimmed(mut self) -> Self {
        while self.scale > 0 && self.unscaled % 10 == 0 {
            self = Self::new(self.unscaled / 10, self.scale - 1);
        }
        self
    }

    /// How many digits come before the point.
    pub(crate) fn whole_digits(self) -> u32 {
        self.floor(0).0.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1)
    }
}

impl FromStr for Decimal {
    type Err = Error;

    /// Reads an optional sign, digits and an optional fraction. SOQL has no exponents.
    fn from_str(text: &str) -> Result<Self, Error> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(Error::InvalidNumber);
        }
        Ok(Self {
            unscaled: format!("{whole}{fraction}").parse().map_err(|_| Error::InvalidNumber)?,
            scale: fraction.len().try_into().map_err(|_| Error::InvalidNumber)?,
        })
    }
}

impl TryFrom<String> for Decimal {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Decimal> for String {
    fn from(number: Decimal) -> Self {
        number.to_string()
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scale = usize::from(self.scale);
        let digits = format!("{:0width$}", self.unscaled.unsigned_abs(), width = scale + 1);
        let (whole, fraction) = digits.split_at(digits.len() - scale);
        let sign = if self.unscaled < 0 { "-" } else { "" };
        let point = if scale > 0 { "." } else { "" };
        write!(f, "{sign}{whole}{point}{fraction}")
    }
}
