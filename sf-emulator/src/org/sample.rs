//! Deterministic sample values for generated rows.

use chrono::{DateTime, NaiveTime};
use fastrand::Rng;

use super::{Field, Id, Kind, Org, Value};

const WORDS: [&str; 24] = [
    "renewal",
    "north",
    "Zürich",
    "pending",
    "invoice",
    "review",
    "global",
    "support",
    "quarter",
    "partner",
    "onsite",
    "café",
    "upgrade",
    "contract",
    "west",
    "service",
    "pilot",
    "annual",
    "direct",
    "budget",
    "team",
    "account",
    "order",
    "follow-up",
];

/// `count` values that suit the field.
pub(super) fn sample(org: &Org, field: &Field, count: usize) -> Vec<Value> {
    let seed = field.name.bytes().fold(7u64, |seed, byte| seed.wrapping_mul(131) ^ u64::from(byte));
    let mut rng = Rng::with_seed(seed);
    let parents = parent_ids(org, field, count);
    // Files are large, and a few different ones are enough.
    let count = if field.kind == Kind::Base64 { count.min(16) } else { count };
    let mut next = || match field.kind {
        _ if field.nillable && rng.u8(..4) == 0 => None,
        Kind::Reference => rng.choice(&parents).copied().map(Value::Id),
        _ => one(field, &mut rng),
    };
    (0..count).map(|_| next().unwrap_or_default()).collect()
}

fn parent_ids(org: &Org, field: &Field, count: usize) -> Vec<Id> {
    let mut ids = Vec::new();
    for table in field.reference_to.iter().filter_map(|name| org.find(name)) {
        ids.extend(table.stored.keys().take(count));
        if let Some(generator) = &table.generator {
            let stride = (generator.rows as usize / count.max(1)).max(1);
            ids.extend((0..generator.rows).step_by(stride).map(|index| generator.id(index)));
        }
    }
    ids
}

fn one(field: &Field, rng: &mut Rng) -> Option<Value> {
    let instant = DateTime::from_timestamp(rng.i64(1_420_070_400..1_798_761_600), 0)?;
    let decimal = |rng: &mut Rng, whole_digits: u32| {
        let scale = field.scale.min(6);
        let digits = rng.u32(1..=whole_digits) + scale;
        Value::Number(rng.u64(..10u64.pow(digits)) as f64 / 10f64.powi(scale as i32))
    };
    Some(match field.kind {
        Kind::Boolean => Value::Bool(rng.bool()),
        Kind::Int => Value::Int(rng.i64(0..100_000) >> rng.u8(..12)),
        Kind::Long => Value::Int(rng.i64(0..1_000_000_000_000)),
        Kind::Double => decimal(rng, 6),
        Kind::Currency => decimal(rng, 8),
        Kind::Percent => decimal(rng, 2),
        Kind::Date => Value::Date(instant.date_naive()),
        Kind::DateTime => Value::DateTime(instant),
        Kind::Time => Value::Time(NaiveTime::from_hms_opt(rng.u32(..24), rng.u32(..60), 0)?),
        Kind::Picklist => Value::text(rng.choice(&field.picklist_values)?),
        Kind::MultiPicklist => {
            let chosen = field.picklist_values.iter().filter(|_| rng.bool());
            Value::text(&chosen.map(String::as_str).collect::<Vec<_>>().join(";"))
        }
        Kind::Email => Value::text(&format!("user{}@example.com", rng.u32(..100_000))),
        Kind::Phone => Value::text(&format!("({}) 555-01{:02}", rng.u32(200..999), rng.u32(..100))),
        Kind::Url => Value::text(&format!("https://example.com/{}", rng.u32(..100_000))),
        Kind::Base64 => {
            let mut bytes = vec![0; if field.length == 0 { 256 } else { field.length as usize }];
            rng.fill(&mut bytes);
            Value::Blob(bytes.into())
        }
        Kind::TextArea if field.is_long_text() => {
            let (first, second) = (words(rng, 15), words(rng, 14));
            Value::text(&match rng.u8(..10) {
                0 => format!("{first}, \"{second}\""),
                1 => format!("{first}\n{second}"),
                _ => format!("{first}, {second}"),
            })
        }
        Kind::Id | Kind::Reference | Kind::Address | Kind::Location => return None,
        _ => Value::text(&words(rng, 3)),
    })
}

fn words(rng: &mut Rng, most: usize) -> String {
    (0..rng.usize(1..=most)).map(|_| WORDS[rng.usize(..WORDS.len())]).collect::<Vec<_>>().join(" ")
}
