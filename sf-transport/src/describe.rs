//! Describes. Their shape is the caller's: `sf-metadata` has the types.

use serde::de::DeserializeOwned;

use crate::{
    Call, Client, Error, Result,
    call::{header, parse_json},
    checked_name,
};

/// The most reads that one composite call may hold.
const MAX_COMPOSITE_PARTS: usize = 25;

/// The answer to a describe.
#[derive(Debug)]
pub enum Described<T> {
    /// Nothing changed since the given time.
    Unchanged,
    /// The describe.
    Fresh {
        /// Its content.
        value: T,
        /// What to pass as `since` in order to revalidate it.
        as_of: Option<String>,
    },
}

impl<T> Described<T> {
    /// Converts the describe, if there is one.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Described<U> {
        match self {
            Self::Unchanged => Described::Unchanged,
            Self::Fresh { value, as_of } => Described::Fresh { value: convert(value), as_of },
        }
    }
}

impl Client {
    /// Lists the org's objects, unless the list is unchanged `since` an earlier answer.
    pub async fn describe_global<T: DeserializeOwned>(
        &self,
        since: Option<&str>,
    ) -> Result<Described<T>> {
        self.revalidate(Call::get(self.api_version().rest("sobjects")), since).await
    }

    /// Describes one object, unless it is unchanged `since` an earlier answer.
    pub async fn describe<T: DeserializeOwned>(
        &self,
        object: &str,
        since: Option<&str>,
    ) -> Result<Described<T>> {
        self.revalidate(self.describe_call(object)?, since).await
    }

    /// Describes several objects, in order, 25 to an API call. Each fails on its own.
    pub async fn describe_many<T: DeserializeOwned>(
        &self,
        objects: &[&str],
    ) -> Result<Vec<Result<T>>> {
        let calls: Vec<Call> =
            objects.iter().map(|object| self.describe_call(object)).collect::<Result<_>>()?;
        let mut describes = Vec::new();
        for calls in calls.chunks(MAX_COMPOSITE_PARTS) {
            let bodies = self.composite("composite", calls).await?;
            describes.extend(
                calls.iter().zip(bodies).map(|(call, body)| parse_json(call.path(), &body?)),
            );
        }
        Ok(describes)
    }

    fn describe_call(&self, object: &str) -> Result<Call> {
        let object = checked_name("object name", object)?;
        Ok(Call::get(self.api_version().rest(&format!("sobjects/{object}/describe"))))
    }

    async fn revalidate<T: DeserializeOwned>(
        &self,
        mut call: Call,
        since: Option<&str>,
    ) -> Result<Described<T>> {
        if let Some(since) = since {
            call = call.header("if-modified-since", since);
        }
        self.send_with(call, |reply| match reply.status {
            304 if since.is_some() => Ok(Described::Unchanged),
            304 => Err(Error::malformed(reply.path, "is empty")),
            _ => {
                let as_of =
                    header(&reply.headers, "last-modified").or(header(&reply.headers, "date"));
                Ok(Described::Fresh { value: reply.json()?, as_of: as_of.map(str::to_owned) })
            }
        })
        .await
    }
}
