//! Rows by sObject Collections, and large files by multipart upload.

use futures::future::join_all;
use sf_transport::{
    Result,
    write::{FileUpload, Operation, RowError, SaveResult, Saved},
};

use crate::{Api, Outcome, line::json, route::Capacity, rows::Rows, run::Run};

impl Run {
    /// Sends the chosen rows, `width` calls at a time.
    pub(super) async fn send_rest(
        &self,
        parcel: &mut Rows,
        chosen: &[usize],
        width: usize,
    ) -> Result<()> {
        let capacity = Capacity::of(Api::Rest, &self.layout);
        for wave in capacity.cut(parcel, chosen).chunks(width) {
            if self.stopped.is_cancelled() {
                break;
            }
            let mut begin = |index: &usize| {
                std::mem::replace(&mut parcel.rows[*index].outcome, Outcome::Unknown(None))
            };
            let before: Vec<Vec<_>> =
                wave.iter().map(|load| load.iter().map(&mut begin).collect()).collect();
            let answers =
                join_all(wave.iter().map(|load| self.call(&capacity, parcel, load))).await;
            let mut failure = None;
            for ((load, before), answer) in wave.iter().zip(before).zip(answers) {
                let rows = load.iter().zip(before);
                match answer {
                    Ok(saved) => {
                        for ((index, before), result) in rows.zip(saved.rows) {
                            let repeated = saved.repeated || matches!(before, Outcome::Unknown(_));
                            let outcome = self.outcome(result, repeated, || parcel.key(*index));
                            parcel.rows[*index].outcome = outcome;
                        }
                    }
                    Err(error) => {
                        if !error.is_unknown_outcome() {
                            rows.for_each(|(index, before)| parcel.rows[*index].outcome = before);
                        }
                        failure.get_or_insert(error);
                    }
                }
            }
            failure.map_or(Ok(()), Err)?;
            self.stop_at_refusal(parcel);
        }
        Ok(())
    }

    async fn call(&self, capacity: &Capacity, parcel: &Rows, load: &[usize]) -> Result<Saved> {
        let layout = &self.layout;
        if layout.operation.deletes() {
            let ids: Vec<String> =
                load.iter().map(|index| parcel.key(*index).unwrap_or_default()).collect();
            return self
                .client
                .delete_records(&ids.iter().map(String::as_str).collect::<Vec<_>>())
                .await;
        }
        if let ([index], Some(column)) = (load, layout.file_column())
            && let row = &parcel.rows[*index]
            && let Some(content) = row.file().filter(|_| !capacity.takes(row))
        {
            let key = parcel.key(*index).filter(|_| layout.operation != Operation::Insert);
            let record = &json(layout, parcel.line(*index), None, key.is_some());
            let upload = FileUpload { key: key.as_deref(), record, field: &column.name, content };
            return self.client.save_file(&layout.target, upload).await;
        }
        let record =
            |index: &usize| json(layout, parcel.line(*index), parcel.rows[*index].file(), false);
        self.client.save_records(&layout.target, &load.iter().map(record).collect::<Vec<_>>()).await
    }

    /// `repeated` says that a first try, whose reply was lost, may have been carried out too.
    fn outcome(
        &self,
        result: SaveResult,
        repeated: bool,
        key: impl Fn() -> Option<String>,
    ) -> Outcome {
        let operation = self.layout.operation;
        if result.success {
            let created = match operation {
                Operation::Upsert => result.created.filter(|created| *created || !repeated),
                _ => Some(operation == Operation::Insert),
            };
            return Outcome::written(result.id.unwrap_or_default().as_bytes(), created);
        }
        let error = merged(result.errors);
        match repeated {
            true if operation.deletes() && error.code == "ENTITY_IS_DELETED" => {
                Outcome::written(key().unwrap_or_default().as_bytes(), Some(false))
            }
            true => Outcome::Unknown(Some(error.into())),
            false => Outcome::Refused(error.into()),
        }
    }
}

/// The first error's code, the messages under that code, and the fields of all.
fn merged(errors: Vec<RowError>) -> RowError {
    let merge = |mut all: RowError, next: RowError| {
        if next.code == all.code {
            all.message = format!("{}; {}", all.message, next.message);
        }
        all.fields.extend(next.fields);
        all.fields.dedup();
        all
    };
    errors
        .into_iter()
        .reduce(merge)
        .unwrap_or_else(|| RowError::from_bulk("UNKNOWN_EXCEPTION:no reason was given"))
}
