//! Appends short pieces of text without branching on their length, which a processor cannot
//! foresee.

const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);
/// The least number that has more than eight digits.
pub(super) const EIGHT_DIGITS: u64 = 100_000_000;

/// Appends the first `length` bytes of `block`.
#[inline(always)]
pub(super) fn push_start<const N: usize>(block: [u8; N], length: usize, out: &mut Vec<u8>) {
    let end = out.len() + length;
    out.extend_from_slice(&block);
    out.truncate(end);
}

/// The value of each of the eight digits, the first in the lowest byte. It halves the number three
/// times, dividing all parts at once by a multiplication.
#[inline(always)]
fn spread(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007F_0000_007F;
    let twos = hundreds | ((fours - hundreds * 100) << 16);
    let tens = ((twos * 103) >> 10) & 0x000F_000F_000F_000F;
    tens | ((twos - tens * 10) << 8)
}

/// A number below [`EIGHT_DIGITS`], with zeros in front.
#[inline(always)]
pub(super) fn padded(number: u64) -> [u8; 8] {
    (spread(number) | ZEROS).to_le_bytes()
}

#[inline(always)]
pub(super) fn push_whole(number: u64, out: &mut Vec<u8>) {
    if number >= EIGHT_DIGITS {
        return out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
    let digits = spread(number);
    let zeros = (digits.trailing_zeros() as usize / 8).min(7);
    push_start(((digits | ZEROS) >> (zeros * 8)).to_le_bytes(), 8 - zeros, out);
}

/// Appends a point and eight decimals, less the zeros at their end. Zero appends nothing.
#[inline(always)]
pub(super) fn push_fraction(decimals: u64, out: &mut Vec<u8>) {
    let digits = spread(decimals);
    let length = 8 - digits.leading_zeros() as usize / 8;
    let text = (u128::from(digits | ZEROS) << 8) | u128::from(b'.');
    push_start(text.to_le_bytes(), length + usize::from(length > 0), out);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_are_spelled_as_the_standard_library_does() {
        let mut rng = fastrand::Rng::with_seed(8);
        let near_powers = (0..19).flat_map(|power| [10_u64.pow(power) - 1, 10_u64.pow(power)]);
        let random = (0..20_000).map(|_| rng.u64(..) >> rng.u32(..64));
        for number in near_powers.chain(random).chain((0..10_000).map(|four| four * 10_001)) {
            let mut out = Vec::new();
            push_whole(number, &mut out);
            push_fraction(number % EIGHT_DIGITS, &mut out);
            let expected = format!("{number}.{:08}", number % EIGHT_DIGITS);
            assert_eq!(out, expected.trim_end_matches('0').trim_end_matches('.').as_bytes());
        }
    }
}
