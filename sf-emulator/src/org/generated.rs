//! Rows that are computed from their index instead of being held in memory.

use std::{borrow::Cow, ops::Range, sync::Arc};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Field, Id, Kind, Object, Org, Value, sample::sample};
use crate::Result;

/// How many different sample values a column has.
const POOL: u64 = 2048;

/// How the Ids of generated rows are spread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IdLayout {
    /// One unbroken run.
    #[default]
    Sequential,
    /// Five runs, far apart and of unequal size and density, as in an org that moved between
    /// instances.
    Clustered,
}

/// For each cluster: its share of the rows in percent, instance, first serial and stride.
const CLUSTERS: [(u64, &[u8; 3], u64, u64); 5] = [
    (3, b"300", 1_000, 977),
    (40, b"8c0", 90_000_000, 1),
    (7, b"8c0", 700_000_000_000, 31),
    (49, b"Hs0", 5_000_000, 3),
    (1, b"aJ0", 1, 1),
];

#[derive(Clone)]
enum Recipe {
    Cycle(Vec<Json>),
    Compute(Arc<dyn Fn(u64) -> Json + Send + Sync>),
}

/// A recipe for any number of rows that take no memory until they are changed.
///
/// `Name` and unique text fields number the rows. The three audit stamps rise with the Id. Other
/// fields hold sample values of their type, a quarter of them null. No generated row starts out
/// deleted or archived.
#[derive(Clone)]
pub struct Generated {
    rows: u64,
    layout: IdLayout,
    stamps: Range<i64>,
    recipes: Vec<(String, Recipe)>,
}

impl Generated {
    /// This many rows, with sequential Ids, stamped from 2020 to the end of 2024.
    pub fn rows(rows: u64) -> Self {
        let stamps = 1_577_836_800..1_735_689_600;
        Self { rows, layout: IdLayout::Sequential, stamps, recipes: Vec::new() }
    }

    /// Sets how the Ids are spread.
    pub fn ids(self, layout: IdLayout) -> Self {
        Self { layout, ..self }
    }

    /// Spreads the audit stamps evenly over a span. An empty span gives all rows the same stamp.
    pub fn stamps(self, span: Range<DateTime<Utc>>) -> Self {
        let start = span.start.timestamp();
        Self { stamps: start..span.end.timestamp().max(start), ..self }
    }

    /// Gives a field these values in turn.
    pub fn cycle(mut self, field: &str, values: impl IntoIterator<Item = impl Into<Json>>) -> Self {
        let values = values.into_iter().map(Into::into).collect();
        self.recipes.push((field.to_owned(), Recipe::Cycle(values)));
        self
    }

    /// Computes a field from the row's index. A value that does not fit the type reads as null.
    pub fn compute(
        mut self,
        field: &str,
        value: impl Fn(u64) -> Json + Send + Sync + 'static,
    ) -> Self {
        self.recipes.push((field.to_owned(), Recipe::Compute(Arc::new(value))));
        self
    }

    pub(super) fn build(self, org: &Org, object: &Object, slots: usize) -> Result<Generator> {
        let mut series = vec![Series::Cycle(Arc::new([])); slots];
        for field in &object.fields {
            series[field.slot] = self.usual_series(org, field);
        }
        for (name, recipe) in self.recipes {
            let field = object.require(&name)?;
            let kind = field.kind;
            series[field.slot] = match recipe {
                Recipe::Cycle(values) => {
                    Series::Cycle(values.iter().map(|v| field.value_of(v)).collect::<Result<_>>()?)
                }
                Recipe::Compute(json) => Series::Computed(Arc::new(move |index| {
                    Value::from_json(kind, &json(index)).unwrap_or_default()
                })),
            };
        }
        let Self { rows, layout, stamps, .. } = self;
        Ok(Generator { rows, prefix: object.key_prefix.clone(), layout, stamps, series })
    }

    fn usual_series(&self, org: &Org, field: &Field) -> Series {
        match field.name.as_str() {
            _ if field.kind == Kind::Id => Series::Id,
            "CreatedDate" | "LastModifiedDate" | "SystemModstamp" => Series::Stamp,
            "IsDeleted" | "IsArchived" => Series::Cycle(Arc::new([Value::Bool(false)])),
            name if field.kind.is_text() && (name == "Name" || field.unique) => {
                Series::Computed(Arc::new(|index| Value::Text(format!("R-{index:08}").into())))
            }
            _ => Series::Pool(sample(org, field, self.rows.min(POOL) as usize).into()),
        }
    }
}

/// The values of one column.
#[derive(Clone)]
pub(crate) enum Series {
    Id,
    Stamp,
    /// These values in turn.
    Cycle(Arc<[Value]>),
    /// These values in a scrambled order that differs from column to column.
    Pool(Arc<[Value]>),
    Computed(Arc<dyn Fn(u64) -> Value + Send + Sync>),
}

/// The generated rows of a table. Their Ids rise with their index.
#[derive(Clone)]
pub(crate) struct Generator {
    pub(crate) rows: u64,
    prefix: String,
    layout: IdLayout,
    stamps: Range<i64>,
    pub(crate) series: Vec<Series>,
}

impl Generator {
    pub(crate) fn id(&self, mut index: u64) -> Id {
        if self.layout == IdLayout::Clustered {
            for (percent, instance, first, stride) in CLUSTERS {
                let size = (self.rows * percent).div_ceil(100);
                if index < size {
                    return Id::new(&self.prefix, instance, first + index * stride);
                }
                index -= size;
            }
        }
        Id::new(&self.prefix, b"Gn0", index + 1)
    }

    pub(crate) fn index_of(&self, id: Id) -> Option<u64> {
        let index = self.first_where(|index| self.id(index) >= id);
        (index < self.rows && self.id(index) == id).then_some(index)
    }

    /// The first index at which a test that turns from false to true holds, or the row count.
    pub(crate) fn first_where(&self, holds: impl Fn(u64) -> bool) -> u64 {
        let (mut low, mut high) = (0, self.rows);
        while low < high {
            let middle = low.midpoint(high);
            if holds(middle) { high = middle } else { low = middle + 1 }
        }
        low
    }

    /// Whether the values in a slot are never null and never fall from one row to the next.
    pub(crate) fn rises(&self, slot: usize) -> bool {
        matches!(self.series.get(slot), Some(Series::Id | Series::Stamp))
    }

    /// The values that a slot draws from, and which of them the row at `index` has.
    pub(crate) fn drawn(&self, slot: usize, index: u64) -> Option<(&Arc<[Value]>, usize)> {
        let (values, draw) = match self.series.get(slot)? {
            Series::Cycle(values) => (values, index),
            Series::Pool(values) => {
                let mixed = (index ^ (slot as u64) << 40).wrapping_mul(0x9E37_79B9_7F4A_7C15);
                (values, (mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 32)
            }
            _ => return None,
        };
        Some((values, draw.checked_rem(values.len() as u64)? as usize))
    }

    pub(crate) fn value(&self, slot: usize, index: u64) -> Cow<'_, Value> {
        if let Some((values, draw)) = self.drawn(slot, index) {
            return Cow::Borrowed(&values[draw]);
        }
        Cow::Owned(match self.series.get(slot) {
            Some(Series::Id) => Value::Id(self.id(index)),
            Some(Series::Stamp) => {
                let span = (self.stamps.end - self.stamps.start) as u128;
                let since = span * u128::from(index) / u128::from(self.rows.max(1));
                DateTime::from_timestamp(self.stamps.start + since as i64, 0)
                    .map_or(Value::Null, Value::DateTime)
            }
            Some(Series::Computed(value)) => value(index),
            _ => Value::Null,
        })
    }
}
