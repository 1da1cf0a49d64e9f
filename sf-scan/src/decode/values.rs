//! Parsers for the text of one value, the same in JSON and CSV.

const DAYS_IN_MONTH: [u32; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
/// What [`date`] counts for 1970-01-01.
const DAYS_TO_1970: i32 = 865_566;
const MICROS_PER_SECOND: i64 = 1_000_000;
const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;

/// Ten to the power of the index, as far as 128 bits go.
const POWERS_OF_TEN: [u128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

#[inline]
pub(super) fn boolean(text: &[u8]) -> Option<bool> {
    // Decided without a branch on the value, which a processor cannot predict.
    let last_four = u32::from_le_bytes(*text.last_chunk()?) | 0x2020_2020;
    let is_true = (text.len() == 4) & (last_four == u32::from_le_bytes(*b"true"));
    let is_false =
        (text.len() == 5) & (text[0] | 0x20 == b'f') & (last_four == u32::from_le_bytes(*b"alse"));
    (is_true | is_false).then_some(is_true)
}

#[inline]
pub(super) fn float(text: &[u8]) -> Option<f64> {
    fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite())
}

/// A whole number, also when written as `12.0` or `1.2E7`.
#[inline]
pub(super) fn integer(text: &[u8]) -> Option<i64> {
    let scaled = scaled(text, 0).filter(|scaled| scaled.exact)?;
    i64::try_from(scaled.value()?).ok()
}

/// A number in units of `10^-scale`, rounded half away from zero, of at most `precision` digits.
#[inline]
pub(super) fn decimal(text: &[u8], precision: u8, scale: i8) -> Option<i128> {
    let scaled = scaled(text, scale)?;
    (scaled.magnitude < *POWERS_OF_TEN.get(usize::from(precision))?).then(|| scaled.value())?
}

struct Scaled {
    negative: bool,
    magnitude: u128,
    /// Whether no digit was lost to rounding.
    exact: bool,
}

impl Scaled {
    #[inline(always)]
    fn value(&self) -> Option<i128> {
        let magnitude = i128::try_from(self.magnitude).ok()?;
        Some(if self.negative { -magnitude } else { magnitude })
    }
}

#[inline(always)]
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// Splits off the leading digits and appends them to `value`, which wraps after 19.
#[inline(always)]
fn take_digits<'a>(text: &'a [u8], value: &mut u64) -> (&'a [u8], &'a [u8]) {
    let mut count = 0;
    while let Some(digit @ 0..=9) = text.get(count).map(|byte| byte.wrapping_sub(b'0')) {
        *value = value.wrapping_mul(10).wrapping_add(u64::from(digit));
        count += 1;
    }
    text.split_at(count)
}

#[inline(always)]
fn scaled(text: &[u8], scale: i8) -> Option<Scaled> {
    let (negative, text) = split_sign(text);
    let mut digits = 0;
    let (whole, rest) = take_digits(text, &mut digits);
    let (fraction, rest) = match rest {
        [b'.', rest @ ..] => take_digits(rest, &mut digits),
        _ => (&[][..], rest),
    };
    let exponent = match rest {
        [] => 0,
        [b'e' | b'E', rest @ ..] => exponent(rest)?,
        _ => return None,
    };
    let shift = i64::from(scale) + exponent - fraction.len() as i64;
    let (magnitude, exact) = match (whole.len() + fraction.len(), shift) {
        (0, _) => return None,
        (..=19, 0..=19) => {
            (u128::from(digits) * u128::from(POWERS_OF_TEN[shift as usize] as u64), true)
        }
        _ => shift_digits(whole, fraction, shift)?,
    };
    Some(Scaled { negative, magnitude, exact })
}

#[inline]
fn exponent(text: &[u8]) -> Option<i64> {
    let (negative, text) = split_sign(text);
    let mut value = 0;
    match take_digits(text, &mut value) {
        (digits, []) if (1..=9).contains(&digits.len()) => {
            Some(if negative { -(value as i64) } else { value as i64 })
        }
        _ => None,
    }
}

/// Any number of digits times `10^shift`, rounded, and whether that is exact.
fn shift_digits(whole: &[u8], fraction: &[u8], shift: i64) -> Option<(u128, bool)> {
    let kept = (whole.len() + fraction.len()) as i64 + shift.min(0);
    let (mut magnitude, mut exact, mut round_up) = (0_u128, true, false);
    for (place, digit) in (0..).zip(whole.iter().chain(fraction).map(|byte| byte - b'0')) {
        if place < kept {
            magnitude = magnitude.checked_mul(10)?.checked_add(u128::from(digit))?;
        } else {
            exact &= digit == 0;
            round_up |= place == kept && digit >= 5;
        }
    }
    if shift > 0 && magnitude != 0 {
        magnitude = magnitude.checked_mul(*POWERS_OF_TEN.get(usize::try_from(shift).ok()?)?)?;
    }
    Some((magnitude.checked_add(u128::from(round_up))?, exact))
}

/// The three numbers of `12-34-56`, where `separator` stands for the dash.
#[inline(always)]
fn three_pairs(text: [u8; 8], separator: u8) -> Option<[u32; 3]> {
    let zeros = u64::from_le_bytes([b'0', b'0', separator, b'0', b'0', separator, b'0', b'0']);
    // What, added to a byte, sets its high bit if it is over 9 (a digit) or 0 (a separator).
    let headroom = u64::from_le_bytes([0x76, 0x76, 0x7f, 0x76, 0x76, 0x7f, 0x76, 0x76]);
    let digits = u64::from_le_bytes(text) ^ zeros;
    if (digits | digits.wrapping_add(headroom)) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)).to_le_bytes();
    Some([pairs[0].into(), pairs[3].into(), pairs[6].into()])
}

#[inline(always)]
fn pair(tens: u8, ones: u8) -> Option<u32> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| u32::from(tens * 10 + ones))
}

/// Days since 1970 of `YYYY-MM-DD`.
#[inline(always)]
pub(super) fn date(text: &[u8]) -> Option<i32> {
    let [tens, ones, rest @ ..] = <[u8; 10]>::try_from(text).ok()?;
    let [year, month, day] = three_pairs(rest, b'-')?;
    let year = pair(tens, ones)? * 100 + year;
    let leap_day = || month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let days_in_month = *DAYS_IN_MONTH.get(month.wrapping_sub(1) as usize)?;
    if day.wrapping_sub(1) >= days_in_month && !(day == 29 && leap_day()) {
        return None;
    }
    // Years count from March, which puts a leap day last, and from 400 years early, to stay positive.
    let before_march = u32::from(month < 3);
    let (years, months) = (year + 400 - before_march, month + 12 * before_march - 3);
    let days = years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day;
    Some(days as i32 - DAYS_TO_1970)
}

/// Microseconds since midnight of a leading `HH:MM:SS` with any fraction, and what follows.
#[inline(always)]
fn clock(text: &[u8]) -> Option<(i64, &[u8])> {
    let (head, rest) = text.split_first_chunk()?;
    let [hour @ 0..24, minute @ 0..60, second @ 0..60] = three_pairs(*head, b':')? else {
        return None;
    };
    let micros = i64::from((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND;
    let [b'.', rest @ ..] = rest else { return Some((micros, rest)) };
    let mut fraction = 0;
    let (digits, rest) = take_digits(rest, &mut fraction);
    let fraction = match digits.len() {
        count @ 1..=6 => fraction * POWERS_OF_TEN[6 - count] as u64,
        count @ 7..=9 => fraction / POWERS_OF_TEN[count - 6] as u64,
        _ => return None,
    };
    Some((micros + fraction as i64, rest))
}

/// Microseconds since midnight of `HH:MM:SS.sssZ`.
#[inline]
pub(super) fn time(text: &[u8]) -> Option<i64> {
    match clock(text)? {
        (micros, [] | [b'Z']) => Some(micros),
        _ => None,
    }
}

/// Microseconds since 1970 in UTC of a date and time that ends in `Z`, `+0100` or `+01:00`.
#[inline]
pub(super) fn timestamp(text: &[u8]) -> Option<i64> {
    let (day, [b'T', rest @ ..]) = text.split_at_checked(10)? else { return None };
    let (micros, zone) = clock(rest)?;
    let offset_minutes = match *zone {
        [b'Z'] | [b'+', b'0', b'0', b'0', b'0'] => 0,
        [sign @ (b'+' | b'-'), h1, h2, m1, m2] | [sign @ (b'+' | b'-'), h1, h2, b':', m1, m2] => {
            let (hours @ 0..24, minutes @ 0..60) = (pair(h1, h2)?, pair(m1, m2)?) else {
                return None;
            };
            i64::from(hours * 60 + minutes) * if sign == b'-' { -1 } else { 1 }
        }
        _ => return None,
    };
    Some(i64::from(date(day)?) * MICROS_PER_DAY + micros - offset_minutes * 60 * MICROS_PER_SECOND)
}
