//! Seeded result pages of several shapes, written as Salesforce writes them.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use fastrand::Rng;

const PLAIN: [&str; 12] = [
    "Acme",
    "renewal",
    "north",
    "Global",
    "quarterly",
    "of",
    "Systems",
    "the",
    "partner",
    "review",
    "Ltd,",
    "pipeline",
];
const AWKWARD: [&str; 12] = [
    "Überprüfung",
    "契約の更新",
    "\"urgent\"",
    "année",
    "договор",
    "the",
    "見積もり",
    "call,",
    "notes\n",
    "señor",
    "👍",
    "with",
];

#[derive(Clone, Copy)]
enum Kind {
    Id,
    Text(&'static [&'static str], usize),
    Boolean,
    Integer,
    Double,
    Currency,
    Date,
    DateTime,
}

const MIXED: [Kind; 15] = [
    Kind::Id,
    Kind::Text(&PLAIN, 4),
    Kind::DateTime,
    Kind::Currency,
    Kind::Text(&PLAIN, 2),
    Kind::Boolean,
    Kind::Id,
    Kind::Integer,
    Kind::Text(&PLAIN, 2),
    Kind::Date,
    Kind::Double,
    Kind::Text(&PLAIN, 16),
    Kind::DateTime,
    Kind::Currency,
    Kind::Boolean,
];

/// The same rows in each format.
pub struct Sample {
    pub name: &'static str,
    pub schema: SchemaRef,
    pub rows: usize,
    pub csv: Vec<u8>,
    /// REST pages of up to 2,000 records.
    pub pages: Vec<Vec<u8>>,
    /// The records of each page without their envelope, one a line.
    pub bare_records: Vec<Vec<u8>>,
}

pub fn all() -> Vec<Sample> {
    let mixed = |columns| MIXED.into_iter().cycle().take(columns).collect::<Vec<_>>();
    let long_text = [Kind::Id, Kind::Text(&AWKWARD, 400), Kind::Text(&AWKWARD, 40)];
    vec![
        Sample::new("30 columns", &mixed(30), 32_000, 0.2),
        Sample::new("3 columns", &mixed(3), 200_000, 0.2),
        Sample::new("700 columns", &mixed(700), 2_000, 0.2),
        Sample::new("mostly null", &mixed(100), 16_000, 0.95),
        Sample::new("long text", &long_text, 8_000, 0.0),
    ]
}

impl Sample {
    fn new(name: &'static str, kinds: &[Kind], rows: usize, null_share: f32) -> Self {
        let mut rng = Rng::with_seed(1);
        let fields = kinds.iter().enumerate().map(|(index, kind)| {
            let stem = ["Name", "Amount", "LastActivity", "Customer_Segment"][index % 4];
            Field::new(format!("{stem}{index}__c"), kind.data_type(), true)
        });
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let mut csv = csv_record(schema.fields().iter().map(|field| field.name().as_str()));
        let mut records = Vec::new();
        for _ in 0..rows {
            let cell = |kind: &Kind| (rng.f32() >= null_share).then(|| kind.value(&mut rng));
            let cells: Vec<_> = kinds.iter().map(cell).collect();
            csv += &csv_record(cells.iter().map(|cell| cell.as_deref().unwrap_or_default()));
            let members =
                schema.fields().iter().zip(kinds).zip(&cells).map(|((field, kind), cell)| {
                    let value = cell.as_deref().map_or("null".into(), |text| kind.json(text));
                    format!(",\"{}\":{value}", field.name())
                });
            let members: String = members.collect();
            let url =
                format!("/services/data/v66.0/sobjects/Thing__c/{}", Kind::Id.value(&mut rng));
            records
                .push(format!(r#"{{"attributes":{{"type":"Thing__c","url":"{url}"}}{members}}}"#));
        }
        let page = |records: &[String]| {
            format!(r#"{{"totalSize":{rows},"done":true,"records":[{}]}}"#, records.join(","))
        };
        let pages = records.chunks(2000).map(|records| page(records).into()).collect();
        let bare_records = records.chunks(2000).map(|records| records.join("\n").into()).collect();
        Self { name, schema, rows, csv: csv.into(), pages, bare_records }
    }
}

fn csv_record<'a>(cells: impl Iterator<Item = &'a str>) -> String {
    let quoted: Vec<_> = cells.map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).collect();
    quoted.join(",") + "\n"
}

impl Kind {
    fn data_type(self) -> DataType {
        match self {
            Self::Id | Self::Text(..) => DataType::Utf8,
            Self::Boolean => DataType::Boolean,
            Self::Integer => DataType::Int64,
            Self::Double => DataType::Float64,
            Self::Currency => DataType::Decimal128(38, 6),
            Self::Date => DataType::Date32,
            Self::DateTime => DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into())),
        }
    }

    fn value(self, rng: &mut Rng) -> String {
        let magnitude = 10_u32.pow(rng.u32(2..8));
        match self {
            Self::Id => (0..18).map(|_| rng.alphanumeric()).collect(),
            Self::Text(words, most) => {
                let picked = (0..rng.usize(1..=most)).map(|_| words[rng.usize(..words.len())]);
                picked.collect::<Vec<_>>().join(" ")
            }
            Self::Boolean => rng.bool().to_string(),
            Self::Integer => rng.u32(..magnitude).to_string(),
            Self::Double => format!("{:?}", f64::from(rng.i32(-180_000_000..180_000_000)) / 1e6),
            Self::Currency => match f64::from(rng.u32(..magnitude * 200)) / 100.0 {
                large @ 1e7.. => format!("{large:E}"),
                amount => format!("{amount:?}"),
            },
            Self::Date => {
                format!("{}-{:02}-{:02}", rng.u32(2000..2030), rng.u8(1..13), rng.u8(1..29))
            }
            Self::DateTime => {
                let (hour, minute, second) = (rng.u8(..24), rng.u8(..60), rng.u8(..60));
                format!("{}T{hour:02}:{minute:02}:{second:02}.000Z", Self::Date.value(rng))
            }
        }
    }

    fn json(self, text: &str) -> String {
        match self {
            Self::Id | Self::Text(..) | Self::Date => serde_json::Value::from(text).to_string(),
            Self::DateTime => format!("\"{}\"", text.replace('Z', "+0000")),
            Self::Boolean | Self::Integer | Self::Double | Self::Currency => text.to_owned(),
        }
    }
}
