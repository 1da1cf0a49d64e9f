//! The one table of `sf_*` settings, for Rust and for SQL's `SET`.

use std::time::Duration;

use sf_metadata::{MAX_PARENT_DEPTH, SchemaSource};
use sf_scan::{ReadOptions, Transport};
use sf_sink::{WriteOption, WriteOptions};
use sf_transport::Policy;

use crate::ConfigError;

/// Everything that can change from one statement to the next.
///
/// Set its members directly, or by their SQL names with [`set`](Self::set).
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// How rows are read and typed.
    pub read: ReadOptions,
    /// How rows are written.
    pub write: WriteOptions,
    /// Retries, timeouts and the quota governor.
    pub policy: Policy,
    /// Whether an engine shows datetimes as `TIMESTAMPTZ` rather than as `TIMESTAMP` holding UTC.
    /// Arrow batches are always marked as UTC.
    pub timestamptz: bool,
}

impl Settings {
    /// Sets the setting of this name from text, as `SET` does.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), ConfigError> {
        Setting::named(name)?.set(self, value)
    }
}

/// The SQL type of a setting.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SettingType {
    /// `true` or `false`.
    Boolean,
    /// A whole number. One outside the range is moved to the nearer end, or for a write refused.
    Integer,
    /// A name, or one of a few words in any letter case.
    Text,
}

/// One member of [`Settings`] under its SQL name.
#[derive(Debug, Clone, Copy)]
pub struct Setting {
    /// Its name, such as `sf_retry_max`.
    pub name: &'static str,
    /// What it means.
    pub description: &'static str,
    access: Access,
}

/// A reader and a writer of the member. A number has its range, and a choice goes by its word's position.
#[derive(Debug, Clone, Copy)]
enum Access {
    Flag(fn(&Settings) -> bool, fn(&mut Settings, bool)),
    Number(u64, u64, fn(&Settings) -> u64, fn(&mut Settings, u64)),
    Choice(&'static [&'static str], fn(&Settings) -> usize, fn(&mut Settings, usize)),
    Write(&'static WriteOption),
}

const ANY: u64 = i64::MAX as u64;
const TRANSPORTS: [Transport; 3] = [Transport::Auto, Transport::Rest, Transport::Bulk];

macro_rules! flag {
    ($($member:ident).+) => {
        Access::Flag(|s| s.$($member).+, |s, on| s.$($member).+ = on)
    };
}

macro_rules! number {
    ($($member:ident).+, $min:expr, $max:expr) => {
        Access::Number($min, $max, |s| s.$($member).+ as u64, |s, n| s.$($member).+ = n as _)
    };
}

macro_rules! duration {
    ($($member:ident).+, $unit_ms:expr, $min:expr, $max:expr) => {
        Access::Number(
            $min,
            $max,
            |s| (s.$($member).+.as_millis() / $unit_ms) as u64,
            |s, n| s.$($member).+ = Duration::from_millis(n.saturating_mul($unit_ms)),
        )
    };
}

macro_rules! either {
    ($($member:ident).+, $off:literal, $on:literal) => {
        Access::Choice(&[$off, $on], |s| s.$($member).+.into(), |s, index| s.$($member).+ = index == 1)
    };
}

const fn row(name: &'static str, access: Access, description: &'static str) -> Setting {
    Setting { name, description, access }
}

impl Setting {
    /// Every setting.
    pub const ALL: &[Self] = &{
        let mut all = [Self::LISTED[0]; Self::LISTED.len() + WriteOption::ALL.len()];
        let (listed, writes) = all.split_at_mut(Self::LISTED.len());
        listed.copy_from_slice(Self::LISTED);
        let mut index = 0;
        while index < writes.len() {
            let option = &WriteOption::ALL[index];
            writes[index] = row(option.setting, Access::Write(option), option.description);
            index += 1;
        }
        all
    };

    /// All but the `sf_write_*` settings, which are the options of a write.
    #[rustfmt::skip]
    const LISTED: &[Self] = &[
        row("sf_force_transport", Access::Choice(
                &["auto", "rest", "bulk"],
                |s| TRANSPORTS.iter().position(|transport| *transport == s.read.transport).unwrap_or_default(),
                |s, index| s.read.transport = TRANSPORTS[index]),
            "The API that carries rows: auto, rest or bulk"),
        row("sf_auto_bulk_threshold", number!(read.bulk_threshold, 0, ANY),
            "auto takes Bulk for a result of more rows than this"),
        row("sf_auto_probe", flag!(read.auto_probe),
            "With false, auto means REST"),
        row("sf_query_mode", either!(read.include_deleted, "query", "queryAll"),
            "query, or queryAll to add deleted and archived rows"),
        row("sf_pushdown", flag!(read.pushdown),
            "Send filters, order, limits and aggregates to Salesforce where the answer stays the same"),
        row("sf_aggregate_pushdown", flag!(read.aggregate_pushdown),
            "Let Salesforce compute aggregates; count(*) is not affected"),
        row("sf_parallel_pages", flag!(read.parallel_pages),
            "Fetch the pages of a REST query in parallel"),
        row("sf_bulk_chunks", number!(read.bulk_chunks, 1, 8),
            "Id ranges per Bulk read, one job each (1 to 8)"),
        row("sf_bulk_require_predicate", flag!(read.bulk_require_predicate),
            "Refuse a Bulk read that no filter narrows"),
        row("sf_bulk_poll_budget", number!(policy.poll_budget, 1, ANY),
            "Status polls per Bulk job before giving up"),
        row("sf_bulk_poll_interval_ms", duration!(policy.poll_interval, 1, 1, 60_000),
            "The shortest wait between polls; it grows to a tenth of the job's age (1 to 60000)"),
        row("sf_retry_max", number!(policy.max_attempts, 1, 10),
            "Attempts per request after a passing fault (1 to 10)"),
        row("sf_retry_backoff_ms", duration!(policy.backoff, 1, 0, 60_000),
            "The wait after attempt N is about N times this (0 to 60000)"),
        row("sf_timeout_read_s", duration!(policy.read_timeout, 1000, 1, 3600),
            "Seconds that a transfer may go without moving a byte (1 to 3600)"),
        row("sf_quota_enabled", flag!(policy.quota.enabled),
            "Keep Bulk jobs, long reads, downloads and writes out of the org's reserve of API calls"),
        row("sf_quota_enforce", flag!(policy.quota.enforce),
            "With false, a refusal is recorded and the work goes ahead"),
        row("sf_quota_fail_open", flag!(policy.quota.fail_open),
            "Start a Bulk job even when the org's limits cannot be read"),
        row("sf_quota_reserve_pct", number!(policy.quota.reserve_percent, 0, 100),
            "Percent of the org's daily API calls that is held back (0 to 100)"),
        row("sf_quota_min_remaining", number!(policy.quota.min_remaining, 0, ANY),
            "API calls that are held back, if that is more"),
        row("sf_quota_cache_seconds", duration!(policy.quota.cache, 1000, 0, 86_400),
            "Seconds for which the org's limits are reused (0 to 86400)"),
        row("sf_quota_call_budget", Access::Number(0, ANY,
                |s| s.policy.quota.call_budget.unwrap_or_default(),
                |s, calls| s.policy.quota.call_budget = (calls > 0).then_some(calls)),
            "API calls that one statement or sync may make; 0 means a tenth of the org's daily maximum"),
        row("sf_schema_source", Access::Choice(
                &["describe", "tooling"],
                |s| (s.read.schema.source == SchemaSource::Tooling).into(),
                |s, index| s.read.schema.source = [SchemaSource::Describe, SchemaSource::Tooling][index]),
            "Where fields are read from: describe or tooling"),
        row("sf_relationships", either!(read.schema.parents, "off", "parent"),
            "off, or parent to add a STRUCT column for each parent"),
        row("sf_relationship_depth", number!(read.schema.parent_depth, 1, MAX_PARENT_DEPTH as u64),
            "How deep parent STRUCTs nest (1 to 5)"),
        row("sf_decimal_scale", number!(read.schema.min_decimal_scale, 0, 18),
            "The least scale of currency and percent columns; 0 gives the declared scale (0 to 18)"),
        row("sf_datetime_type", either!(timestamptz, "timestamp", "timestamptz"),
            "The type of datetime columns: timestamp, holding UTC, or timestamptz"),
    ];

    /// The setting of this name, in any letter case. A wrong name suggests the nearest.
    pub fn named(name: &str) -> Result<&'static Self, ConfigError> {
        (Self::ALL.iter().find(|setting| setting.name.eq_ignore_ascii_case(name))).ok_or_else(
            || ConfigError::unknown("setting", name, Self::ALL.iter().map(|setting| setting.name)),
        )
    }

    /// Its SQL type.
    pub fn setting_type(&self) -> SettingType {
        match self.access {
            Access::Flag(..) => SettingType::Boolean,
            Access::Number(..) => SettingType::Integer,
            Access::Choice(..) => SettingType::Text,
            Access::Write(option) => match option.get(&WriteOptions::default()) {
                initial if initial.parse::<bool>().is_ok() => SettingType::Boolean,
                initial if initial.parse::<u64>().is_ok() => SettingType::Integer,
                _ => SettingType::Text,
            },
        }
    }

    /// Its value in `settings`, as text. `Settings::default()` gives its default.
    pub fn get(&self, settings: &Settings) -> String {
        match self.access {
            Access::Flag(get, _) => get(settings).to_string(),
            Access::Number(_, _, get, _) => get(settings).to_string(),
            Access::Choice(words, get, _) => words[get(settings)].to_owned(),
            Access::Write(option) => option.get(&settings.write),
        }
    }

    /// Sets it in `settings` from text.
    pub fn set(&self, settings: &mut Settings, value: &str) -> Result<(), ConfigError> {
        let (name, value) = (self.name, value.trim());
        match self.access {
            Access::Write(option) => (option.set(&mut settings.write, value))
                .map_err(|error| ConfigError(format!("sf_write_{error}")))?,
            Access::Flag(_, set) => set(settings, parse_flag(name, value)?),
            Access::Number(min, max, _, set) => {
                let number: i64 = value
                    .parse()
                    .map_err(|_| ConfigError(format!("{name} must be a whole number")))?;
                set(settings, (number.max(0) as u64).clamp(min, max));
            }
            Access::Choice(words, _, set) => {
                let index = words.iter().position(|word| word.eq_ignore_ascii_case(value));
                set(
                    settings,
                    index.ok_or_else(|| {
                        ConfigError(format!("{name} must be one of {}", words.join(", ")))
                    })?,
                );
            }
        }
        Ok(())
    }
}

pub(crate) fn parse_flag(name: &str, value: &str) -> Result<bool, ConfigError> {
    match value.to_ascii_lowercase().as_str() {
        "true" | "t" | "on" | "yes" | "1" => Ok(true),
        "false" | "f" | "off" | "no" | "0" => Ok(false),
        _ => Err(ConfigError(format!("{name} must be true or false"))),
    }
}
