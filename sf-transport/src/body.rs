//! A reply's body, inflated as it arrives and watched for stalls.

use std::time::Duration;

use bytes::{Buf, Bytes};
use flate2::{Decompress, FlushDecompress, Status};
use reqwest::Response;
use sf_auth::NetworkError;

use crate::{Error, Result, call::header};

/// The most that one step inflates, whatever the compression ratio.
const PIECE_BYTES: usize = 256 << 10;

pub(crate) struct Body {
    pub(crate) path: String,
    response: Response,
    timeout: Duration,
    gzipped: bool,
    /// The gzip member that is due or has begun, and has not ended.
    member: Option<Decompress>,
    input: Bytes,
    /// Whether the last step stopped for want of room rather than of input.
    more_output: bool,
}

impl Body {
    pub(crate) fn new(response: Response, path: &str, timeout: Duration) -> Self {
        let encoding = header(response.headers(), "content-encoding");
        let gzipped = encoding.is_some_and(|encoding| encoding.eq_ignore_ascii_case("gzip"));
        // Nothing else shows that a file was cut before its first byte. CSV has its rows counted.
        let is_csv = header(response.headers(), "content-type").is_some_and(|t| t.contains("csv"));
        let owes_member =
            gzipped && response.status() == 200 && response.content_length() != Some(0) && !is_csv;
        Self {
            path: path.to_owned(),
            response,
            timeout,
            gzipped,
            member: owes_member.then(|| Decompress::new_gzip(15)),
            input: Bytes::new(),
            more_output: false,
        }
    }

    /// The next piece, which is never empty.
    pub(crate) async fn next(&mut self) -> Result<Option<Bytes>> {
        loop {
            if self.input.is_empty() && !self.more_output {
                match self.receive().await? {
                    Some(input) => self.input = input,
                    None if self.member.is_some() => {
                        return Err(Error::malformed(&self.path, "is cut short"));
                    }
                    None => return Ok(None),
                }
            }
            let piece =
                if self.gzipped { self.inflate()? } else { std::mem::take(&mut self.input) };
            if !piece.is_empty() {
                tokio::task::coop::consume_budget().await;
                return Ok(Some(piece));
            }
        }
    }

    pub(crate) async fn whole(&mut self, limit: usize) -> Result<Bytes> {
        let declared = self.response.content_length().unwrap_or_default();
        let too_large = Error::TooLarge { path: self.path.clone(), limit: limit as u64 };
        if declared > limit as u64 && !self.gzipped {
            return Err(too_large);
        }
        let mut whole = Vec::with_capacity(declared.min(limit as u64) as usize);
        while let Some(piece) = self.next().await? {
            if whole.len() + piece.len() > limit {
                return Err(too_large);
            }
            whole.extend_from_slice(&piece);
        }
        Ok(whole.into())
    }

    async fn receive(&mut self) -> Result<Option<Bytes>> {
        let cause = match tokio::time::timeout(self.timeout, self.response.chunk()).await {
            Ok(Ok(chunk)) => return Ok(chunk),
            Ok(Err(error)) => error.into(),
            Err(_) => NetworkError::Stalled(self.timeout),
        };
        Err(Error::Network { path: self.path.clone(), cause })
    }

    fn inflate(&mut self) -> Result<Bytes> {
        let member = self.member.get_or_insert_with(|| Decompress::new_gzip(15));
        let mut output = Vec::with_capacity((self.input.len() * 16).clamp(16 << 10, PIECE_BYTES));
        let before = member.total_in();
        let status = member
            .decompress_vec(&self.input, &mut output, FlushDecompress::None)
            .map_err(|_| Error::malformed(&self.path, "is not valid gzip"))?;
        self.input.advance((member.total_in() - before) as usize);
        self.more_output = status != Status::StreamEnd && output.len() == output.capacity();
        if status == Status::StreamEnd {
            self.member = None;
        }
        Ok(output.into())
    }
}
