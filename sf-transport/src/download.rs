//! Long bodies as streams that survive a broken connection.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use flate2::Crc;
use futures::Stream;
use reqwest::header::HeaderMap;
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::{Call, Client, Error, Result, Retry, attempt::Opened, body::Body};

/// Above Salesforce's largest file (2 GB) and result page (1 GB).
const MAX_STREAM_BYTES: u64 = 4 << 30;
const READ_AHEAD_PIECES: usize = 4;
/// A download that nobody has read for this long lends its request slot to other work.
const PAUSE: Duration = Duration::from_secs(1);
/// A second copy of a download must agree with the first on these.
const IDENTIFYING_HEADERS: [&str; 2] = ["sforce-locator", "sforce-numberofrecords"];

/// An inflated body, piece by piece. Dropping it closes the connection.
///
/// When the connection breaks, the body is fetched again under the retry policy and goes on from
/// the same byte, provided that the new copy begins as the old one did.
#[derive(Debug)]
pub struct ByteStream {
    /// `Ok(None)` marks the end, so that a task that died is not taken for one that finished.
    pieces: mpsc::Receiver<Result<Option<Bytes>>>,
    ended: bool,
    _pump: AbortOnDropHandle<()>,
}

impl Stream for ByteStream {
    type Item = Result<Bytes>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.ended {
            return Poll::Ready(None);
        }
        let item =
            ready!(self.pieces.poll_recv(context)).unwrap_or(Err(Error::Interrupted)).transpose();
        self.ended = !matches!(item, Some(Ok(_)));
        Poll::Ready(item)
    }
}

impl Client {
    /// Sends a read and returns its headers, with the body as a stream.
    pub async fn send_streaming(&self, call: Call) -> Result<(HeaderMap, ByteStream)> {
        let (sender, pieces) = mpsc::channel(READ_AHEAD_PIECES);
        let (announce, headers) = oneshot::channel();
        let mut pump =
            Pump { client: self.clone(), call, sender, delivered: 0, checksum: Crc::new() };
        let task = async move {
            let mut retry = pump.client.retry();
            match pump.open(&mut retry).await {
                Ok(opened) => {
                    announce.send(Ok(opened.headers.clone())).ok();
                    let end = pump.run(opened, retry).await;
                    pump.sender.send(end.map(|()| None)).await.ok();
                }
                Err(error) => drop(announce.send(Err(error))),
            }
        };
        let pump = AbortOnDropHandle::new(tokio::spawn(task.in_current_span()));
        let headers = headers.await.map_err(|_| Error::Interrupted)??;
        Ok((headers, ByteStream { pieces, ended: false, _pump: pump }))
    }

    /// Streams the file at `link`, the value that a query gives for a base64 field.
    pub async fn download(&self, link: &str) -> Result<ByteStream> {
        Ok(self.send_streaming(Call::get(link).metered()).await?.1)
    }
}

struct Pump {
    client: Client,
    call: Call,
    sender: mpsc::Sender<Result<Option<Bytes>>>,
    delivered: u64,
    checksum: Crc,
}

impl Pump {
    async fn open(&self, retry: &mut Retry) -> Result<Opened> {
        retry.run(&self.call, async |opened| Ok(opened), |opened, _| Ok(opened)).await
    }

    async fn run(&mut self, mut opened: Opened, mut retry: Retry) -> Result<()> {
        let first = opened.headers.clone();
        while let Err(error) = self.forward(opened.body, opened.slot).await {
            retry.after(error).await?;
            opened = self.open(&mut retry).await?;
            if IDENTIFYING_HEADERS.iter().any(|name| opened.headers.get(*name) != first.get(*name))
            {
                return Err(self.changed());
            }
        }
        Ok(())
    }

    async fn forward(&mut self, mut body: Body, mut slot: OwnedSemaphorePermit) -> Result<()> {
        let mut rest = self.skip_delivered(&mut body).await?;
        loop {
            let piece = match rest.take() {
                Some(piece) => piece,
                None => match body.next().await? {
                    Some(piece) => piece,
                    None => return Ok(()),
                },
            };
            self.delivered += piece.len() as u64;
            if self.delivered > MAX_STREAM_BYTES {
                return Err(Error::TooLarge { path: body.path, limit: MAX_STREAM_BYTES });
            }
            self.checksum.update(&piece);
            if let Err(refused) = self.sender.send_timeout(Ok(Some(piece)), PAUSE).await {
                drop(slot);
                self.sender.send(refused.into_inner()).await.map_err(|_| Error::Interrupted)?;
                let instance = self.client.shared.instance.get().ok_or(Error::Interrupted)?;
                slot = instance.slot(self.client.shared.options.max_in_flight).await?;
            }
        }
    }

    /// Reads past what an earlier copy delivered. Returns the rest of the piece where that ends.
    async fn skip_delivered(&self, body: &mut Body) -> Result<Option<Bytes>> {
        let (mut left, mut checksum, mut rest) = (self.delivered, Crc::new(), Bytes::new());
        while left > 0 {
            rest =
                body.next().await?.ok_or_else(|| Error::malformed(&body.path, "is cut short"))?;
            let known = rest.split_to(left.min(rest.len() as u64) as usize);
            checksum.update(&known);
            left -= known.len() as u64;
        }
        if checksum.sum() != self.checksum.sum() {
            return Err(self.changed());
        }
        Ok(Some(rest).filter(|rest| !rest.is_empty()))
    }

    fn changed(&self) -> Error {
        Error::Changed { path: self.call.path().to_owned() }
    }
}
