//! Finds bytes, with the vector instructions that the processor turns out to have.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

/// The bytes that are searched at once: one for each bit of a word.
pub(super) const WINDOW: usize = 64;

/// The [`WINDOW`] bytes at `at`, which must lie within `input`. Zeros stand for those past its end.
#[inline(always)]
pub(super) fn window<S: Simd>(simd: S, input: &[u8], at: usize) -> u8x64<S> {
    let rest = &input[at..];
    match rest.first_chunk() {
        Some(bytes) => u8x64::load_array_ref(simd, bytes),
        None => u8x64::load_array_ref(simd, &padded(rest)),
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; WINDOW] {
    let mut bytes = [0; WINDOW];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}

/// One bit for each byte of `window`, set where it equals `byte`.
#[inline(always)]
pub(super) fn matches<S: Simd>(window: u8x64<S>, byte: u8) -> u64 {
    window.simd_eq(byte).to_bitmask()
}

/// The bits below the lowest set bit; all of them if none is set.
#[inline(always)]
pub(super) fn before_first(bits: u64) -> u64 {
    !bits & bits.wrapping_sub(1)
}

/// The closing quote of the JSON string whose content starts at `start`, and whether it has escapes.
#[inline(always)]
pub(super) fn json_string_end(input: &[u8], start: usize) -> Option<(usize, bool)> {
    // Most strings are short and plain, and are not worth a call.
    if let Some(head) = input[start..].first_chunk::<32>() {
        for (index, word) in head.as_chunks::<8>().0.iter().enumerate() {
            let word = u64::from_le_bytes(*word);
            let (quotes, backslashes) = (first_match(word, b'"'), first_match(word, b'\\'));
            if backslashes != 0 {
                break;
            }
            if quotes != 0 {
                return Some((start + index * 8 + quotes.trailing_zeros() as usize / 8, false));
            }
        }
    }
    long_json_string_end(input, start)
}

/// The lowest set bit lies in the first byte of `word` that equals `byte`.
#[inline(always)]
fn first_match(word: u64, byte: u8) -> u64 {
    let differences = word ^ u64::from_ne_bytes([byte; 8]);
    differences.wrapping_sub(0x0101_0101_0101_0101) & !differences & 0x8080_8080_8080_8080
}

#[inline(never)]
fn long_json_string_end(input: &[u8], start: usize) -> Option<(usize, bool)> {
    dispatch!(Level::new(), simd => first_unescaped_quote(simd, input, start))
}

#[inline(always)]
fn first_unescaped_quote<S: Simd>(simd: S, input: &[u8], mut at: usize) -> Option<(usize, bool)> {
    const ODD_BITS: u64 = 0xaaaa_aaaa_aaaa_aaaa;
    let (mut first_is_escaped, mut seen) = (0, 0);
    while at < input.len() {
        let bytes = window(simd, input, at);
        let backslashes = matches(bytes, b'\\');
        // A subtraction borrows through each run of backslashes and so marks every other one, and
        // the byte after a run of odd length (Langdale and Lemire, "Parsing Gigabytes of JSON").
        let runs = backslashes & !first_is_escaped;
        let marks = (runs << 1 | ODD_BITS).wrapping_sub(runs) ^ ODD_BITS;
        let escaped = marks ^ (backslashes | first_is_escaped);
        first_is_escaped = (marks & backslashes) >> 63;

        let quotes = matches(bytes, b'"') & !escaped;
        seen |= backslashes & before_first(quotes);
        if quotes != 0 {
            return Some((at + quotes.trailing_zeros() as usize, seen != 0));
        }
        at += WINDOW;
    }
    None
}
