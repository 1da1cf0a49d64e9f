//! JSON's grammar: steps over values and says where they lie.

use super::super::cell::Cell;
use super::super::search::json_string_end;
use super::super::{DecodeError, DecodeErrorKind, MAX_NESTING, MAX_PAGE_BYTES};

pub(super) type Result<T> = std::result::Result<T, DecodeError>;

pub(super) struct Cursor<'a> {
    pub input: &'a [u8],
    pub at: usize,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(input: &'a [u8]) -> Result<Self> {
        if input.len() > MAX_PAGE_BYTES {
            let problem = format!("the page is over {} MiB", MAX_PAGE_BYTES >> 20);
            return Err(DecodeError::new(DecodeErrorKind::Limit, problem));
        }
        Ok(Self { input, at: 0, depth: 0 })
    }

    /// The next byte that is not white space.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Result<u8> {
        loop {
            match self.input.get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                Some(&byte) => return Ok(byte),
                None => return Err(truncated()),
            }
        }
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.peek()? != byte {
            return Err(unexpected(self.input, self.at));
        }
        self.at += 1;
        Ok(())
    }

    /// Steps into an object or an array.
    #[inline(always)]
    pub(super) fn open(&mut self, bracket: u8) -> Result<()> {
        self.expect(bracket)?;
        self.depth += 1;
        if self.depth > MAX_NESTING { Err(too_deep()) } else { Ok(()) }
    }

    /// Steps to the next item and returns true, or out of the closing `bracket`.
    #[inline(always)]
    pub(super) fn more(&mut self, first: bool, bracket: u8) -> Result<bool> {
        if self.peek()? == bracket {
            self.at += 1;
            self.depth -= 1;
            return Ok(false);
        }
        if !first {
            self.expect(b',')?;
        }
        Ok(true)
    }

    /// Steps over a key and its colon.
    pub(super) fn key(&mut self) -> Result<Cell> {
        self.expect(b'"')?;
        let key = self.string_rest()?;
        self.expect(b':')?;
        Ok(key)
    }

    /// Calls `item` at the start of each item of an array.
    #[inline(always)]
    pub(super) fn array(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.open(b'[')?;
        let mut first = true;
        while self.more(first, b']')? {
            item(self)?;
            first = false;
        }
        Ok(())
    }

    /// Calls `member` with each key of an object, at the start of its value.
    pub(super) fn object(
        &mut self,
        mut member: impl FnMut(&mut Self, &'a [u8]) -> Result<()>,
    ) -> Result<()> {
        self.open(b'{')?;
        let mut first = true;
        while self.more(first, b'}')? {
            let key = self.key()?.bytes(self.input);
            member(self, key)?;
            first = false;
        }
        Ok(())
    }

    /// Steps over any value. A string's cell is its content; any other is its JSON text.
    #[inline(always)]
    pub(super) fn value(&mut self) -> Result<Cell> {
        let first = self.peek()?;
        let start = self.at;
        if first == b'"' {
            self.at += 1;
            return self.string_rest();
        }
        match first {
            b'n' => return self.word(b"null").map(|()| Cell::default()),
            b'-' | b'0'..=b'9' => self.at = number_end(self.input, start)?,
            b't' => self.word(b"true")?,
            b'f' => self.word(b"false")?,
            _ => self.container(first)?,
        }
        Ok(Cell::new(start..self.at, false))
    }

    /// Checks that only white space is left.
    pub(super) fn end(&mut self) -> Result<()> {
        self.peek().map_or(Ok(()), |_| Err(unexpected(self.input, self.at)))
    }

    #[inline(never)]
    fn container(&mut self, bracket: u8) -> Result<()> {
        match bracket {
            b'[' => self.array(|cursor| cursor.value().map(drop)),
            _ => self.object(|cursor, _| cursor.value().map(drop)),
        }
    }

    #[inline(always)]
    fn string_rest(&mut self) -> Result<Cell> {
        let start = self.at;
        let (end, escaped) = json_string_end(self.input, start).ok_or_else(truncated)?;
        self.at = end + 1;
        Ok(Cell::new(start..end, escaped))
    }

    #[inline(always)]
    fn word<const N: usize>(&mut self, word: &[u8; N]) -> Result<()> {
        let rest = &self.input[self.at..];
        if rest.first_chunk() != Some(word) {
            let same = rest.iter().zip(word).take_while(|(a, b)| a == b).count();
            return Err(unexpected(self.input, self.at + same));
        }
        self.at += N;
        Ok(())
    }
}

#[inline(always)]
fn number_end(input: &[u8], start: usize) -> Result<usize> {
    let digits_end = |from: usize| {
        let mut at = from;
        while input.get(at).is_some_and(u8::is_ascii_digit) {
            at += 1;
        }
        if at == from { Err(unexpected(input, at)) } else { Ok(at) }
    };
    let mut at = digits_end(start + usize::from(input[start] == b'-'))?;
    if input.get(at) == Some(&b'.') {
        at = digits_end(at + 1)?;
    }
    if let Some(b'e' | b'E') = input.get(at) {
        at = digits_end(at + 1 + usize::from(matches!(input.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Ok(at)
}

#[cold]
fn unexpected(input: &[u8], at: usize) -> DecodeError {
    if at >= input.len() {
        return truncated();
    }
    malformed(format!("the body is not the JSON of a query result (byte {at})"))
}

#[cold]
fn truncated() -> DecodeError {
    DecodeError::new(DecodeErrorKind::Truncated, "the body ends in the middle of its JSON")
}

#[cold]
pub(super) fn too_deep() -> DecodeError {
    DecodeError::new(DecodeErrorKind::Limit, format!("values nest over {MAX_NESTING} deep"))
}

pub(super) fn malformed(problem: impl Into<String>) -> DecodeError {
    DecodeError::new(DecodeErrorKind::Malformed, problem)
}
