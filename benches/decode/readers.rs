//! Our decoders and Arrow's, each handing its batches to `each`.

use anyhow::Result;
use arrow_array::RecordBatch;
use sf_scan::decode::{CsvDecoder, CsvOptions, JsonDecoder};

use crate::samples::Sample;

pub type Reader = fn(&Sample, &mut dyn FnMut(RecordBatch)) -> Result<()>;

/// About what one read from a socket gives.
const PIECE_BYTES: usize = 64 << 10;

pub fn our_csv(sample: &Sample, each: &mut dyn FnMut(RecordBatch)) -> Result<()> {
    let mut decoder = CsvDecoder::new("Thing__c", sample.schema.clone(), CsvOptions::default())?;
    for piece in sample.csv.chunks(PIECE_BYTES) {
        decoder.push(piece)?.into_iter().for_each(&mut *each);
    }
    decoder.finish()?.into_iter().for_each(each);
    Ok(())
}

pub fn arrow_csv(sample: &Sample, each: &mut dyn FnMut(RecordBatch)) -> Result<()> {
    let builder = arrow_csv::ReaderBuilder::new(sample.schema.clone()).with_header(true);
    builder.build_buffered(&sample.csv[..])?.try_for_each(|batch| batch.map(&mut *each))?;
    Ok(())
}

pub fn our_json(sample: &Sample, each: &mut dyn FnMut(RecordBatch)) -> Result<()> {
    let decoder = JsonDecoder::new("Thing__c", sample.schema.clone())?;
    for page in &sample.pages {
        each(decoder.decode(page)?.batch);
    }
    Ok(())
}

pub fn arrow_json(sample: &Sample, each: &mut dyn FnMut(RecordBatch)) -> Result<()> {
    let mut decoder = arrow_json::ReaderBuilder::new(sample.schema.clone()).build_decoder()?;
    for mut records in sample.bare_records.iter().map(Vec::as_slice) {
        while !records.is_empty() {
            records = &records[decoder.decode(records)?..];
            decoder.flush()?.into_iter().for_each(&mut *each);
        }
    }
    Ok(())
}
