//! One thread decoding Bulk CSV and REST JSON, beside `arrow-csv` and `arrow-json`.

mod readers;
mod samples;

use std::hint::black_box;

use anyhow::{Result, ensure};
use arrow_array::RecordBatch;
use arrow_select::concat::concat_batches;
use criterion::{Criterion, SamplingMode, Throughput};

use crate::readers::Reader;
use crate::samples::Sample;

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    for sample in samples::all() {
        let csv_bytes = sample.csv.len();
        let json_bytes = sample.pages.iter().map(Vec::len).sum();
        let formats: [(_, _, Reader, Reader); 2] = [
            ("csv", csv_bytes, readers::our_csv, readers::arrow_csv),
            ("json", json_bytes, readers::our_json, readers::arrow_json),
        ];
        for (format, bytes, ours, theirs) in formats {
            let table = read_all(&sample, ours)?;
            let same = table.num_rows() == sample.rows && table == read_all(&sample, theirs)?;
            ensure!(same, "the {format} readers disagree on {}", sample.name);

            let mut group = criterion.benchmark_group(format!("{format}, {}", sample.name));
            group.throughput(Throughput::BytesDecimal(bytes as u64));
            group.sampling_mode(SamplingMode::Flat);
            for (name, reader) in [("sf-scan".into(), ours), (format!("arrow-{format}"), theirs)] {
                group.bench_function(name, |bencher| {
                    bencher.iter(|| reader(&sample, &mut |batch| drop(black_box(batch))));
                });
            }
            group.finish();
        }
    }
    criterion.final_summary();
    Ok(())
}

fn read_all(sample: &Sample, reader: Reader) -> Result<RecordBatch> {
    let mut batches = Vec::new();
    reader(sample, &mut |batch| batches.push(batch))?;
    Ok(concat_batches(&sample.schema, &batches)?)
}
