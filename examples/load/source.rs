//! The input file, read once to load it and once more to save the rows that are left.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, BooleanArray, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use arrow_select::filter::filter_record_batch;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use salesforce_arrow::metadata::Describe;
use salesforce_arrow::sink::{Outcome, Report, RowOutcome};

use crate::csv_file::CsvFile;
use crate::notation::Notation;

/// The columns that are added to the saved rows, and passed over when those are loaded again.
const ADDED: [&str; 3] = ["sf__Row", STATUS, "sf__Error"];
const STATUS: &str = "sf__Status";

type Batches<'a> = Box<dyn Iterator<Item = Result<RecordBatch>> + 'a>;

enum Format {
    Csv(CsvFile),
    Parquet(PathBuf),
}

pub struct Source {
    format: Format,
    schema: SchemaRef,
    /// The positions of the schema's columns in the file.
    kept: Vec<usize>,
}

impl Source {
    pub fn open(path: &Path, object: &Describe, notation: Notation) -> Result<Self> {
        let (all, format) = if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("parquet"))
        {
            let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?;
            (reader.schema().clone(), Format::Parquet(path.to_owned()))
        } else {
            let file = CsvFile::open(path, object, notation)?;
            (file.schema(), Format::Csv(file))
        };
        let is_kept = |index: &usize| !ADDED.contains(&all.field(*index).name().as_str());
        let kept: Vec<usize> = (0..all.fields().len()).filter(is_kept).collect();
        Ok(Self { format, schema: all.project(&kept)?.into(), kept })
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    pub fn extension(&self) -> &'static str {
        match self.format {
            Format::Csv(_) => "csv",
            Format::Parquet(_) => "parquet",
        }
    }

    pub fn batches(&self) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        Ok(self.whole_batches()?.map(|batch| Ok(batch?.project(&self.kept)?)))
    }

    /// Fails if the file has saved rows that may be in the org already.
    pub fn check_safe_to_insert(&self) -> Result<()> {
        for batch in self.whole_batches()? {
            let batch = batch?;
            let Some(status) = batch.column_by_name(STATUS) else { break };
            let status = arrow_cast::cast(status, &DataType::Utf8)?;
            if status.as_string::<i32>().iter().any(|status| status == Some("unknown")) {
                bail!(
                    "rows whose {STATUS} is unknown may have been inserted already; look for them \
                     in the org, delete the rows that are there, and clear {STATUS} in the others"
                );
            }
        }
        Ok(())
    }

    fn whole_batches(&self) -> Result<Batches<'_>> {
        Ok(match &self.format {
            Format::Csv(file) => Box::new(file.batches()?),
            Format::Parquet(path) => {
                let reader =
                    ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?.build()?;
                Box::new(reader.map(|batch| Ok(batch?)))
            }
        })
    }

    /// Writes the rows whose outcome is `wanted` to `out`, in the input's format.
    pub fn save(
        &self,
        report: &Report,
        wanted: impl Fn(&Outcome) -> bool,
        out: &File,
    ) -> Result<()> {
        let added = ADDED.map(|name| Arc::new(Field::new(name, DataType::Utf8, true)));
        let schema = Arc::new(Schema::new([self.schema.fields(), &added[..]].concat()));
        let mut outcomes = report.outcomes_without_ids();
        let mut left = self.batches()?.map(|batch| -> Result<RecordBatch> {
            let batch = batch?;
            let rows: Vec<RowOutcome> =
                outcomes.by_ref().take(batch.num_rows()).collect::<Result<_, _>>()?;
            let columns = [batch.columns(), &explanations(&rows)].concat();
            let mask: BooleanArray = rows.iter().map(|row| Some(wanted(&row.outcome))).collect();
            Ok(filter_record_batch(&RecordBatch::try_new(schema.clone(), columns)?, &mask)?)
        });
        match &self.format {
            Format::Csv(file) => {
                let mut writer =
                    arrow_csv::WriterBuilder::new().with_delimiter(file.delimiter).build(out);
                left.try_for_each(|batch| Ok(writer.write(&batch?)?))
            }
            Format::Parquet(_) => {
                let mut writer = ArrowWriter::try_new(out, schema.clone(), None)?;
                left.try_for_each(|batch| anyhow::Ok(writer.write(&batch?)?))?;
                Ok(writer.close().map(drop)?)
            }
        }
    }
}

fn explanations(rows: &[RowOutcome]) -> [ArrayRef; 3] {
    let column = |cell: fn(&RowOutcome) -> Option<String>| -> ArrayRef {
        Arc::new(rows.iter().map(cell).collect::<StringArray>())
    };
    [
        column(|row| Some(row.row.to_string())),
        column(|row| Some(row.outcome.status().to_owned())),
        column(|row| row.outcome.error().map(ToString::to_string)),
    ]
}
