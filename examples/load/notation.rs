//! Settles cells such as `01/02/2024` and `1,234`, which the sink refuses to guess at, by what the
//! rest of the file shows or the user says.

use std::borrow::Cow;

use anyhow::{Result, bail};
use salesforce_arrow::soql::FieldType;

const OPEN_DATE: &str = "the day or the month may come first; add dates=dmy or dates=mdy";
const MIXED_DATES: &str = "the day or the month may come first, and the other dates and options \
                           speak for both; write it as YYYY-MM-DD";
const OPEN_MARK: &str =
    "the mark may be for thousands or decimals; add decimal=point or decimal=comma";
const MIXED_MARKS: &str = "the mark may be for thousands or decimals, and the other numbers and \
                           options speak for both; write it as 1234 or 1.2340";

/// The ways of writing that the file is known to use.
#[derive(Clone, Copy, Default)]
pub struct Notation {
    day_first: bool,
    month_first: bool,
    decimal_point: bool,
    decimal_comma: bool,
    decimal_was_given: bool,
}

/// What a column's cells stand for.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Number,
    Percent,
    Date,
    Other,
}

impl Content {
    pub fn of(field_type: Option<FieldType>) -> Self {
        use FieldType::*;
        match field_type {
            Some(Int | Long | Double | Currency) => Self::Number,
            Some(Percent) => Self::Percent,
            Some(Date | DateTime) => Self::Date,
            _ => Self::Other,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number | Self::Percent)
    }

    /// Salesforce holds 12.5% as 12.5.
    fn bare(self, cell: &str) -> &str {
        let cell = cell.trim();
        cell.strip_suffix('%').filter(|_| self == Self::Percent).map_or(cell, str::trim_end)
    }
}

impl Notation {
    /// Takes the option `dates` or `decimal`. Returns whether it was one of them.
    pub fn set(&mut self, name: &str, value: &str) -> Result<bool> {
        match (&*name.to_lowercase(), &*value.to_lowercase()) {
            ("dates", "dmy") => self.day_first = true,
            ("dates", "mdy") => self.month_first = true,
            ("dates", _) => bail!("dates must be dmy or mdy"),
            ("decimal", "point") => (self.decimal_point, self.decimal_was_given) = (true, true),
            ("decimal", "comma") => (self.decimal_comma, self.decimal_was_given) = (true, true),
            ("decimal", _) => bail!("decimal must be point or comma"),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Learns from a cell that can be read only one way.
    pub fn observe(&mut self, content: Content, cell: &str) {
        let cell = content.bare(cell);
        if content == Content::Date
            && let Some(date) = YearLast::of(cell)
        {
            self.day_first |= date.first > 12 && date.second <= 12;
            self.month_first |= date.second > 12 && date.first <= 12;
        } else if content.is_number()
            && let Some(marks) = Marks::of(cell).filter(|marks| !marks.ambiguous)
        {
            // A mark that comes twice groups thousands.
            let is_point = (marks.last == '.') != marks.repeated;
            self.decimal_point |= is_point;
            self.decimal_comma |= !is_point;
        }
    }

    /// The cell in a spelling that needs no context, or what keeps it from having one.
    pub fn settle<'a>(
        &self,
        content: Content,
        cell: &'a str,
        delimiter: u8,
    ) -> Result<Cow<'a, str>, &'static str> {
        match content {
            Content::Other => Ok(cell.into()),
            Content::Date => self.date(content.bare(cell)),
            Content::Number | Content::Percent => self.number(content.bare(cell), delimiter),
        }
    }

    fn date<'a>(&self, cell: &'a str) -> Result<Cow<'a, str>, &'static str> {
        let Some(date) = YearLast::of(cell) else { return Ok(cell.into()) };
        let YearLast { first, second, year_and_time, dotted } = date;
        let day_first = match (self.day_first, self.month_first) {
            _ if first > 12 || second > 12 || first == second => first > 12,
            (true, true) => return Err(MIXED_DATES),
            (false, false) if !dotted => return Err(OPEN_DATE),
            (_, month_first) => !month_first,
        };
        let (day, month) = if day_first { (first, second) } else { (second, first) };
        let (year, time) = year_and_time.split_at(4);
        Ok(format!("{year}-{month:02}-{day:02}{time}").into())
    }

    fn number<'a>(&self, cell: &'a str, delimiter: u8) -> Result<Cow<'a, str>, &'static str> {
        let Some(Marks { last: mark, ambiguous: true, .. }) = Marks::of(cell) else {
            return Ok(cell.into());
        };
        // Where cells are not split at commas, the comma is often the decimal mark.
        let looks_plain = mark == '.' && delimiter == b',';
        let decimal = match (self.decimal_point, self.decimal_comma) {
            (true, true) => return Err(MIXED_MARKS),
            (true, false) => '.',
            // One mistyped `12,5` must not make the plain numbers a thousand times larger.
            (false, true) if self.decimal_was_given || !looks_plain => ',',
            (false, false) if looks_plain => '.',
            (false, _) => return Err(OPEN_MARK),
        };
        if mark != decimal {
            return Ok(cell.replace(mark, "").into());
        }
        // With a fourth decimal it reads the same in the file of refused rows.
        let (number, sign) = cell.split_at(cell.trim_end_matches(SIGNS).len());
        Ok(format!("{number}0{sign}").into())
    }
}

/// A date such as `9/3/2024`, perhaps with a time.
struct YearLast<'a> {
    first: u8,
    second: u8,
    year_and_time: &'a str,
    /// Few but those who put the day first use dots.
    dotted: bool,
}

impl<'a> YearLast<'a> {
    fn of(cell: &'a str) -> Option<Self> {
        let separator = cell.chars().find(|c| matches!(c, '/' | '-' | '.'))?;
        let mut parts = cell.splitn(3, separator);
        let mut part = || parts.next()?.parse().ok().filter(|part| (1..=31).contains(part));
        let (first, second, year_and_time) = (part()?, part()?, parts.next()?);
        let has_year = year_and_time.bytes().take_while(u8::is_ascii_digit).count() == 4;
        has_year.then_some(Self { first, second, year_and_time, dotted: separator == '.' })
    }
}

const SIGNS: [char; 5] = ['-', '+', '\u{2212}', '(', ')'];

/// The points and commas of a number.
struct Marks {
    last: char,
    repeated: bool,
    /// Whether it has just one, which may group thousands.
    ambiguous: bool,
}

impl Marks {
    fn of(cell: &str) -> Option<Self> {
        let number = cell.trim_matches(SIGNS);
        let last = number.chars().rfind(|c| matches!(c, '.' | ','))?;
        let (before, after) = number.rsplit_once(last)?;
        let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let ambiguous = matches!(before.len(), 1..=3)
            && digits(before)
            && !before.starts_with('0')
            && after.len() == 3;
        let is_number = !after.is_empty() && digits(after) && !before.contains(char::is_alphabetic);
        is_number.then_some(Self { last, repeated: before.contains(last), ambiguous })
    }
}
