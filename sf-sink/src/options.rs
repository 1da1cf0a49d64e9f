//! The options of a write, and the one table of their names.

use sf_soql::{Id, nearest};
use sf_transport::write::Operation;

use crate::{Error, Result};

/// Salesforce's limits on a Bulk 1.0 batch.
const MAX_BATCH_RECORDS: usize = 10_000;
const MAX_BATCH_BYTES: usize = 10_000_000;

/// The API that carries the rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Api {
    /// REST for up to 2,000 rows and where Bulk is refused. Bulk 1.0 for serial mode, files and
    /// inserts without a key. Otherwise Bulk 2.0.
    #[default]
    Auto,
    /// sObject Collections: 200 rows a call.
    Rest,
    /// Bulk API 2.0.
    Bulk,
    /// Bulk API 1.0.
    Bulk1,
}

/// Whether Salesforce may work on several batches at once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Concurrency {
    /// It may.
    #[default]
    Parallel,
    /// One at a time, which cures lock contention.
    Serial,
}

/// What a refused row does to the rest of the write.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OnError {
    /// Nothing more is sent, and the write fails.
    #[default]
    Fail,
    /// The other rows are written.
    Skip,
}

/// What a null cell does to its field.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Nulls {
    /// It clears the field.
    #[default]
    Clear,
    /// It leaves the field as it is.
    Ignore,
}

/// How rows are written. Set the members directly, or by name with [`set`](Self::set).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WriteOptions {
    /// What to do with each row. Required.
    pub operation: Option<Operation>,
    /// The key of an upsert: `Id` or an external-id field.
    pub external_id: Option<String>,
    /// The API that carries the rows.
    pub api: Api,
    /// Whether batches may run at once.
    pub concurrency: Concurrency,
    /// The most rows in a Bulk 1.0 batch, up to 10,000.
    pub max_records_per_batch: usize,
    /// The most bytes in a Bulk 1.0 batch, up to 10,000,000.
    pub max_bytes_per_batch: usize,
    /// What a refused row does to the rest.
    pub on_error: OnError,
    /// What a null cell does.
    pub nulls: Nulls,
    /// Whether the input's columns are checked against the describe first.
    pub validate: bool,
    /// Check every value and count the calls needed, but write nothing.
    pub dry_run: bool,
    /// A label for traces and results.
    pub reference_name: Option<String>,
    /// The assignment rule to run. Without one, none runs.
    pub assignment_rule_id: Option<Id>,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            operation: None,
            external_id: None,
            api: Api::default(),
            concurrency: Concurrency::default(),
            max_records_per_batch: MAX_BATCH_RECORDS,
            max_bytes_per_batch: MAX_BATCH_BYTES,
            on_error: OnError::default(),
            nulls: Nulls::default(),
            validate: true,
            dry_run: false,
            reference_name: None,
            assignment_rule_id: None,
        }
    }
}

impl WriteOptions {
    /// Sets the option of this name from text.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        WriteOption::named(name)?.set(self, value)
    }

    /// The operation, unless the options contradict each other.
    pub(crate) fn check(&self) -> Result<Operation> {
        let refuse = |problem: &str| Err(Error::Option(problem.to_owned()));
        let Some(operation) = self.operation else {
            return refuse(&format!("operation is required: {}", Option::<Operation>::EXPECTED));
        };
        self.check_limits()?;
        match (operation, &self.external_id, self.api) {
            (Operation::Upsert, None, _) => {
                refuse("an upsert needs external_id: Id, or the name of an external-id field")
            }
            (_, Some(_), _) if operation != Operation::Upsert => {
                refuse("external_id applies only to operation upsert")
            }
            (Operation::HardDelete, _, Api::Rest) => {
                refuse("REST cannot hard_delete; set api to auto, bulk or bulk1")
            }
            (_, _, Api::Bulk) if self.concurrency == Concurrency::Serial => {
                refuse("Bulk 2.0 has no serial mode; set api to auto, bulk1 or rest")
            }
            _ => Ok(operation),
        }
    }

    fn check_limits(&self) -> Result<()> {
        let limits = [
            ("max_records_per_batch", self.max_records_per_batch, MAX_BATCH_RECORDS),
            ("max_bytes_per_batch", self.max_bytes_per_batch, MAX_BATCH_BYTES),
        ];
        match limits.iter().find(|(_, value, max)| !(1..=*max).contains(value)) {
            Some((name, _, max)) => Err(Error::Option(format!("{name} must be from 1 to {max}"))),
            None => Ok(()),
        }
    }
}

/// One member of [`WriteOptions`] under the name that Rust, `COPY` and `SET` share.
#[derive(Debug)]
pub struct WriteOption {
    /// Its name, such as `on_error`.
    pub name: &'static str,
    /// Its name as a setting, such as `sf_write_on_error`.
    pub setting: &'static str,
    /// What it means.
    pub description: &'static str,
    get: fn(&WriteOptions) -> String,
    set: fn(&mut WriteOptions, &str) -> Result<(), &'static str>,
}

macro_rules! table {
    ($($member:ident: $description:literal,)*) => {
        &[$(WriteOption {
            name: stringify!($member),
            setting: concat!("sf_write_", stringify!($member)),
            description: $description,
            get: |options| options.$member.text(),
            set: |options, text| options.$member.assign(text),
        }),*]
    };
}

impl WriteOption {
    /// Every option.
    pub const ALL: &[Self] = table! {
        operation: "insert, update, upsert, delete or hard_delete",
        external_id: "The key of an upsert: Id or an external-id field",
        api: "The API that carries written rows: auto, rest, bulk or bulk1",
        concurrency: "parallel, or serial to write one batch at a time",
        max_records_per_batch: "The most rows in a Bulk 1.0 batch (1 to 10000)",
        max_bytes_per_batch: "The most bytes in a Bulk 1.0 batch (1 to 10000000)",
        on_error: "fail to stop sending at a refused row, or skip to go on",
        nulls: "clear to let a null clear its field, or ignore to leave the field as it is",
        validate: "Check the columns against the describe before anything is sent",
        dry_run: "Check every value and count the calls needed, but write nothing",
        reference_name: "A label carried into traces and write results",
        assignment_rule_id: "The Id of an assignment rule to run; without one, none runs",
    };

    /// The option of this name, in any letter case. A wrong name suggests the nearest.
    pub fn named(name: &str) -> Result<&'static Self> {
        let names = || Self::ALL.iter().map(|option| option.name);
        Self::ALL.iter().find(|option| option.name.eq_ignore_ascii_case(name.trim())).ok_or_else(
            || {
                let hint = match nearest(name, names()) {
                    Some(meant) => format!("did you mean {meant}?"),
                    None => format!("the options are {}", names().collect::<Vec<_>>().join(", ")),
                };
                Error::Option(format!("a write has no option named {name}; {hint}"))
            },
        )
    }

    /// Its value in `options`, as text. It is empty if the option is not set.
    pub fn get(&self, options: &WriteOptions) -> String {
        (self.get)(options)
    }

    /// Sets it in `options` from text.
    pub fn set(&self, options: &mut WriteOptions, value: &str) -> Result<()> {
        let mut changed = options.clone();
        (self.set)(&mut changed, value.trim())
            .map_err(|expected| Error::Option(format!("{} must be {expected}", self.name)))?;
        changed.check_limits()?;
        *options = changed;
        Ok(())
    }
}

/// The type of an option.
trait Spelled: Sized {
    const EXPECTED: &'static str;

    fn parse(text: &str) -> Option<Self>;

    fn text(&self) -> String;

    fn assign(&mut self, text: &str) -> Result<(), &'static str> {
        *self = Self::parse(text).ok_or(Self::EXPECTED)?;
        Ok(())
    }
}

macro_rules! words {
    ($type:ident, $expected:literal, $($word:literal => $variant:ident),+) => {
        impl Spelled for $type {
            const EXPECTED: &'static str = $expected;

            fn parse(text: &str) -> Option<Self> {
                let plain = |word: &str| word.replace('_', "").to_ascii_lowercase();
                let mut words = [$(($word, Self::$variant)),+].into_iter();
                words.find(|(word, _)| plain(word) == plain(text)).map(|(_, value)| value)
            }

            fn text(&self) -> String {
                match self { $(Self::$variant => $word),+ }.to_owned()
            }
        }
    };
}

words!(Operation, "insert, update, upsert, delete or hard_delete",
    "insert" => Insert, "update" => Update, "upsert" => Upsert,
    "delete" => Delete, "hard_delete" => HardDelete);
words!(Api, "auto, rest, bulk or bulk1",
    "auto" => Auto, "rest" => Rest, "bulk" => Bulk, "bulk1" => Bulk1);
words!(Concurrency, "parallel or serial", "parallel" => Parallel, "serial" => Serial);
words!(OnError, "fail or skip", "fail" => Fail, "skip" => Skip);
words!(Nulls, "clear or ignore", "clear" => Clear, "ignore" => Ignore);

impl std::fmt::Display for Api {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text())
    }
}

macro_rules! parsed {
    ($type:ty, $expected:literal, $parse:expr) => {
        impl Spelled for $type {
            const EXPECTED: &'static str = $expected;

            fn parse(text: &str) -> Option<Self> {
                $parse(text)
            }

            fn text(&self) -> String {
                self.to_string()
            }
        }
    };
}

parsed!(bool, "true or false", crate::encode::parse_flag);
parsed!(usize, "a whole number above zero", |text: &str| text.parse().ok());
parsed!(String, "text", |text: &str| Some(text.to_owned()));
parsed!(Id, "a record Id of 15 or 18 characters", |text: &str| text.parse().ok());

impl<T: Spelled> Spelled for Option<T> {
    const EXPECTED: &'static str = T::EXPECTED;

    fn parse(text: &str) -> Option<Self> {
        if text.is_empty() { Some(None) } else { T::parse(text).map(Some) }
    }

    fn text(&self) -> String {
        self.as_ref().map(T::text).unwrap_or_default()
    }
}
