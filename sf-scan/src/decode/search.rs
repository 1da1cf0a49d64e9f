//! Finds the end of a cell. Most are short, so their first bytes are searched in line.

const ONES: u64 = u64::from_ne_bytes([0x01; 8]);
const HIGH_BITS: u64 = u64::from_ne_bytes([0x80; 8]);

/// The lowest set bit lies in the first byte of `word` that equals `byte`.
#[inline(always)]
fn first_match(word: u64, byte: u8) -> u64 {
    let differences = word ^ (ONES * u64::from(byte));
    differences.wrapping_sub(ONES) & !differences & HIGH_BITS
}

/// The position of the first `a` or `b` at or after `from`.
#[inline(always)]
pub(super) fn find(input: &[u8], from: usize, a: u8, b: u8) -> Option<usize> {
    let rest = input.get(from..)?;
    if let Some(head) = rest.first_chunk::<32>() {
        for (index, word) in head.as_chunks::<8>().0.iter().enumerate() {
            let word = u64::from_le_bytes(*word);
            let matches = first_match(word, a) | first_match(word, b);
            if matches != 0 {
                return Some(from + index * 8 + matches.trailing_zeros() as usize / 8);
            }
        }
    }
    memchr::memchr2(a, b, rest).map(|offset| from + offset)
}
