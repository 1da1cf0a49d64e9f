//! Resolves the escapes of both formats.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::cell::{Cell, Syntax};
use super::search::{WINDOW, matches, window};

/// The byte that each one-letter escape stands for, or zero.
const SIMPLE_ESCAPES: [u8; 256] = {
    let mut bytes = [0; 256];
    bytes[b'"' as usize] = b'"';
    bytes[b'\\' as usize] = b'\\';
    bytes[b'/' as usize] = b'/';
    bytes[b'b' as usize] = 0x08;
    bytes[b'f' as usize] = 0x0c;
    bytes[b'n' as usize] = b'\n';
    bytes[b'r' as usize] = b'\r';
    bytes[b't' as usize] = b'\t';
    bytes
};

/// Appends the text of `cell` to `out`. `None` means that an escape is not valid.
pub(super) fn unescape(syntax: Syntax, input: &[u8], cell: Cell, out: &mut Vec<u8>) -> Option<()> {
    let mark = match syntax {
        _ if !cell.is_escaped() => {
            out.extend_from_slice(cell.bytes(input));
            return Some(());
        }
        Syntax::Csv => b'"',
        Syntax::Json => b'\\',
    };
    // No escape is shorter than its meaning, so this is room to write whole windows.
    let start = out.len();
    out.resize(start + cell.len() + WINDOW, 0);
    let room = &mut out[start..];
    let written = dispatch!(Level::new(), simd => resolve(simd, mark, input, cell, room))?;
    out.truncate(start + written);
    Some(())
}

#[inline(always)]
fn resolve<S: Simd>(simd: S, mark: u8, input: &[u8], cell: Cell, out: &mut [u8]) -> Option<usize> {
    let (mut at, end, mut written) = (cell.start(), cell.start() + cell.len(), 0);
    loop {
        let bytes = window(simd, input, at);
        bytes.store_slice(&mut out[written..written + WINDOW]);
        let plain = matches(bytes, mark).trailing_zeros() as usize;
        if at + plain >= end {
            return Some(written + (end - at));
        }
        (at, written) = (at + plain, written + plain);
        if plain == WINDOW {
            continue;
        }
        let code = *input[..end].get(at + 1)?;
        at += 2;
        match SIMPLE_ESCAPES[usize::from(code)] {
            0 if code == b'u' => {
                let mut rest = &input[at..end];
                written += unicode_escape(&mut rest)?.encode_utf8(&mut out[written..]).len();
                at = end - rest.len();
            }
            0 => return None,
            byte => {
                out[written] = byte;
                written += 1;
            }
        }
    }
}

/// Reads what follows `\u`, with the second half of a surrogate pair.
fn unicode_escape(rest: &mut &[u8]) -> Option<char> {
    let first = code_unit(rest)?;
    char::from_u32(first.into()).or_else(|| {
        *rest = rest.strip_prefix(b"\\u")?;
        char::decode_utf16([first, code_unit(rest)?]).next()?.ok()
    })
}

fn code_unit(rest: &mut &[u8]) -> Option<u16> {
    let mut digits = rest.split_off(..4)?.iter();
    digits.try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}
