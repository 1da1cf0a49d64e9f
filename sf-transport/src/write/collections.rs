//! sObject Collections, and single rows with a file.

use bytes::Bytes;
use reqwest::Method;
use serde::Deserialize;

use super::{Operation, RowError, WriteTarget};
use crate::{Call, Client, Error, Replay, Reply, Result, checked_name, url_encode};

/// The most rows in one Collections call.
pub const MAX_COLLECTION_ROWS: usize = 200;

/// What Salesforce did with one row.
#[derive(Debug, Clone, Deserialize)]
#[non_exhaustive]
pub struct SaveResult {
    /// The record's Id.
    pub id: Option<String>,
    /// Whether the row was written.
    pub success: bool,
    /// For an upsert, whether the record is new.
    pub created: Option<bool>,
    /// Why the row was refused.
    #[serde(default)]
    pub errors: Vec<RowError>,
}

/// The answer to one REST write.
#[derive(Debug)]
#[non_exhaustive]
pub struct Saved {
    /// One result for each row, in the order sent.
    pub rows: Vec<SaveResult>,
    /// Whether an earlier try, whose reply was lost, may have been carried out as well.
    pub repeated: bool,
}

/// One row with a file, for [`Client::save_file`].
#[derive(Clone, Copy)]
pub struct FileUpload<'a> {
    /// The Id or external id of the record, unless it is being inserted.
    pub key: Option<&'a str>,
    /// The other fields as a JSON object.
    pub record: &'a [u8],
    /// The file's field, such as `VersionData`.
    pub field: &'a str,
    /// The file.
    pub content: &'a [u8],
}

impl Client {
    /// Inserts, updates or upserts up to 200 records, each a JSON object with its `attributes`.
    ///
    /// An insert whose reply is lost is never repeated: it gives [`Error::UnknownOutcome`].
    pub async fn save_records(&self, target: &WriteTarget, records: &[Vec<u8>]) -> Result<Saved> {
        let resource = match &target.external_id {
            Some(field) => format!("composite/sobjects/{}/{field}", target.object),
            None => "composite/sobjects".to_owned(),
        };
        let body = [br#"{"allOrNone":false,"records":["#, &*records.join(&b','), b"]}"].concat();
        let call = self.save_call(target, &resource)?.body("application/json", body);
        self.send_with(call, |reply| saved(&reply, records.len())).await
    }

    /// Deletes up to 200 records. Salesforce takes Ids of any object here.
    pub async fn delete_records(&self, ids: &[&str]) -> Result<Saved> {
        ids.iter().try_for_each(|id| checked_name("record Id", id).map(drop))?;
        let resource = format!("composite/sobjects?ids={}&allOrNone=false", ids.join(","));
        let call =
            Call::new(Method::DELETE, self.api_version().rest(&resource), Replay::Idempotent);
        self.send_with(call.metered(), |reply| saved(&reply, ids.len())).await
    }

    /// Inserts, updates or upserts one record by multipart upload, which takes files of any size.
    pub async fn save_file(&self, target: &WriteTarget, upload: FileUpload<'_>) -> Result<Saved> {
        let key = upload.key.map(|key| url_encode(key.as_bytes()));
        let external_id = target.external_id.as_deref().filter(|field| *field != "Id");
        let parts = [Some("sobjects"), Some(&target.object), external_id, key.as_deref()];
        let resource = parts.into_iter().flatten().collect::<Vec<_>>().join("/");
        if matches!(upload.key, Some("" | "." | "..")) {
            return Err(Error::Invalid("a key of only dots cannot stand in a URL".into()));
        }
        let (content_type, body) = multipart(upload)?;
        let call = self.save_call(target, &resource)?.body(&content_type, body);
        let by_id = upload.key.filter(|_| external_id.is_none()).map(str::to_owned);
        let sent = self.send_with(call, |reply| {
            let row = match reply.status {
                204 => {
                    SaveResult { id: by_id.clone(), success: true, created: None, errors: vec![] }
                }
                _ => reply.json()?,
            };
            Ok(Saved { rows: vec![row], repeated: reply.repeated })
        });
        match sent.await {
            Err(Error::Api(api)) if matches!(api.status, 300 | 400 | 404) => {
                let code = api.code.unwrap_or_else(|| "DUPLICATE_EXTERNAL_ID".into());
                let errors = vec![RowError { code, message: api.message, fields: Vec::new() }];
                let row = SaveResult { id: None, success: false, created: None, errors };
                Ok(Saved { rows: vec![row], repeated: false })
            }
            sent => sent,
        }
    }

    fn save_call(&self, target: &WriteTarget, resource: &str) -> Result<Call> {
        let (method, replay) = match target.operation {
            Operation::Insert => (Method::POST, Replay::OnlyIfUnsent),
            Operation::Update | Operation::Upsert => (Method::PATCH, Replay::Idempotent),
            _ => return Err(Error::Invalid("a delete takes Ids, not records".into())),
        };
        // REST runs assignment rules unless told not to, and Bulk only when told to.
        let rule = target.assignment_rule.as_deref().unwrap_or("FALSE");
        let call = Call::new(method, self.api_version().rest(resource), replay);
        Ok(call.header("sforce-auto-assign", rule).metered())
    }
}

fn saved(reply: &Reply, sent: usize) -> Result<Saved> {
    let rows: Vec<SaveResult> = reply.json()?;
    if rows.len() != sent {
        return Err(Error::malformed(
            &reply.path,
            format!("has {} results for {sent} rows", rows.len()),
        ));
    }
    Ok(Saved { rows, repeated: reply.repeated })
}

/// The content type and the body. The retry loop needs bytes that it can send twice.
fn multipart(upload: FileUpload<'_>) -> Result<(String, Bytes)> {
    let field = checked_name("field name", upload.field)?;
    let boundary = format!("{:032x}", fastrand::u128(..));
    let part = |disposition: &str, content_type: &str| {
        format!(
            "--{boundary}\r\nContent-Disposition: form-data; {disposition}\r\n\
             Content-Type: {content_type}\r\n\r\n"
        )
    };
    let body = [
        part("name=\"entity\"", "application/json").as_bytes(),
        upload.record,
        b"\r\n",
        part(&format!("name=\"{field}\"; filename=\"file\""), "application/octet-stream")
            .as_bytes(),
        upload.content,
        format!("\r\n--{boundary}--\r\n").as_bytes(),
    ]
    .concat();
    Ok((format!("multipart/form-data; boundary={boundary}"), body.into()))
}
