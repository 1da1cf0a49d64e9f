//! A reply's body on the wire: compressed, cached, paced or damaged.

use std::{collections::HashMap, io, io::Write, sync::Arc, time::Duration};

use axum::body::Body;
use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use tokio::time::{Instant, sleep, sleep_until};

use super::{InFlight, Pieces, Reply};
use crate::{Fault, state::State, wan};

/// Long enough for what was sent to leave the socket before the connection drops.
const FLUSH: Duration = Duration::from_millis(10);
const ENDLESS_PIECE_BYTES: usize = 256 << 10;

/// Bytes to send, and how many bytes of content they stand for.
type Frame = (Bytes, usize);
pub(super) type Frames = Box<dyn Iterator<Item = Frame> + Send>;

/// Bodies by their cache key and by whether they are compressed.
pub(crate) type PageCache = HashMap<(String, bool), Vec<Frame>>;

/// The body of a reply, encoded for sending, with the damage that a fault does to its content.
pub(super) fn encode(
    state: &Arc<State>,
    reply: &mut Reply,
    gzip: bool,
    fault: Option<&Fault>,
) -> Frames {
    if let Some(damaged) = fault.and_then(|fault| damage(reply, fault)) {
        reply.body = damaged;
        reply.cache_key = None;
    }
    let pieces = std::mem::replace(&mut reply.body, Box::new(std::iter::empty()));
    let mut frames: Frames = if gzip {
        compress(pieces)
    } else {
        Box::new(pieces.map(|piece| (piece.clone(), piece.len())))
    };
    let Some(key) = reply.cache_key.take().map(|key| (key, gzip)) else { return frames };
    if let Some(cached) = state.pages.lock().get(&key) {
        return Box::new(cached.clone().into_iter());
    }
    let (state, mut kept) = (Arc::clone(state), Some(Vec::new()));
    Box::new(std::iter::from_fn(move || {
        let frame = frames.next();
        match &frame {
            Some(frame) => kept.as_mut()?.push(frame.clone()),
            None => drop(state.pages.lock().insert(key.clone(), kept.take()?)),
        }
        frame
    }))
}

fn damage(reply: &mut Reply, fault: &Fault) -> Option<Pieces> {
    let body = match fault {
        Fault::Endless { start, repeated } => {
            let piece = repeated.repeat(ENDLESS_PIECE_BYTES.div_ceil(repeated.len().max(1)));
            let rest = std::iter::repeat(Bytes::from(piece)).take_while(|piece| !piece.is_empty());
            return Some(Box::new(std::iter::once(start.clone().into()).chain(rest)));
        }
        Fault::Rewrite { from, to } => {
            reply.headers.iter_mut().for_each(|(_, value)| *value = value.replace(from, to));
            String::from_utf8_lossy(&reply.take_body()).replace(from, to).into_bytes()
        }
        Fault::Truncate(part) | Fault::TruncateAtRow(part) => {
            let mut body = reply.take_body();
            body.truncate(portion(body.len(), *part));
            let row_end = body.windows(3).rposition(|bytes| bytes == b"\"\n\"");
            if let (Fault::TruncateAtRow(_), Some(row_end)) = (fault, row_end) {
                body.truncate(row_end + 2);
            }
            body
        }
        _ => return None,
    };
    Some(Box::new(std::iter::once(body.into())))
}

/// A fraction of a length that leaves at least one byte out.
fn portion(length: usize, part: f64) -> usize {
    ((length as f64 * part) as usize).min(length.saturating_sub(1))
}

fn compress(pieces: Pieces) -> Frames {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    let mut pieces = pieces.peekable();
    Box::new(std::iter::from_fn(move || {
        let piece = pieces.next()?;
        encoder.write_all(&piece).ok()?;
        if pieces.peek().is_none() {
            encoder.try_finish().ok()?;
        }
        Some((std::mem::take(encoder.get_mut()).into(), piece.len()))
    }))
}

/// Sends frames, no faster than the wide-area profile allows if `paced`.
pub(super) fn send(frames: Frames, paced: bool, fault: Option<Fault>, in_flight: InFlight) -> Body {
    let breaks_at = match fault {
        Some(Fault::Cut(part) | Fault::TruncateGzip(part)) => Some(part),
        Some(Fault::StallBody(_)) => Some(0.5),
        _ => None,
    };
    Body::from_stream(async_stream::stream! {
        if let Some((fault, part)) = fault.zip(breaks_at) {
            let mut rest = Bytes::from(frames.map(|(bytes, _)| bytes).collect::<Vec<_>>().concat());
            yield Ok(rest.split_to(portion(rest.len(), part)));
            if let Fault::StallBody(millis) = fault {
                sleep(Duration::from_millis(millis)).await;
                yield Ok(rest);
            } else if let Fault::Cut(_) = fault {
                sleep(FLUSH).await;
                yield Err(io::Error::from(io::ErrorKind::ConnectionReset));
            }
            return;
        }
        let (start, mut sent, mut in_flight) = (Instant::now(), 0, Some(in_flight));
        let mut frames = frames.peekable();
        while let Some((bytes, content)) = frames.next() {
            sent += content;
            if paced {
                let seconds = sent as f64 / wan::DOWNLOAD_BYTES_PER_SECOND;
                sleep_until(start + Duration::from_secs_f64(seconds)).await;
            }
            // The client may send its next request as soon as it has the last byte.
            if frames.peek().is_none() {
                in_flight.take();
            }
            yield Ok(bytes);
        }
    })
}

/// A body whose failure makes the server drop the connection before it sends anything.
pub(super) fn reset() -> Body {
    Body::from_stream(futures::stream::iter([Err::<Bytes, _>(io::Error::from(
        io::ErrorKind::ConnectionReset,
    ))]))
}
