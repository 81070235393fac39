//! Reading a request's messages: each is given memory before it is read, and must arrive in time.

use std::sync::Arc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use tokio::time::{sleep, timeout};
use tonic::Status;
use tonic::body::Body;

use super::methods::{Method, Methods};
use crate::host::{Error, Host, Result};
use crate::proto::ErrorReason;
use crate::scheduler::{Permit, Resource, Tenant, size_text};

/// A flag, and the message's length.
const PREFIX: usize = 5;

/// A message must arrive within this time, plus a second for each [`SLOWEST_RATE`] bytes.
const MESSAGE_TIMEOUT: Duration = Duration::from_secs(30);
const SLOWEST_RATE: usize = 64 << 10;

/// A message is held as it came, in tonic's buffer, and decoded.
const COPIES: usize = 3;

/// A shorter message takes little memory whatever it holds.
const TINY_MESSAGE: usize = 512;

/// A longer message is examined and decoded on the scheduler.
pub(super) const SMALL_MESSAGE: usize = 16 << 10;

/// The most that decoding a stream's message may add. That is done on the threads that make moves.
const MAX_STREAMED_OVERHEAD: usize = 8 << 20;

/// The pause between the messages of a reflection stream, whose answers are large.
const FOREIGN_PAUSE: Duration = Duration::from_millis(2);

pub(super) struct RequestReader {
    pub host: Arc<Host>,
    pub methods: Arc<Methods>,
    pub method: Method,
    pub tenant: Tenant,
    pub body: Body,
    /// What has been received, and not yet taken.
    pub received: Bytes,
}

impl RequestReader {
    /// The only message of a request, with its prefix; no bytes if it has none. Its memory is added
    /// to the permit.
    pub async fn only_message(mut self, memory: &mut Permit) -> Result<Bytes> {
        let message = self.message(memory).await?;
        if self.fill(1, MESSAGE_TIMEOUT).await? {
            return Err(Error::invalid("this call takes one message"));
        }
        Ok(message.unwrap_or_default())
    }

    /// The messages of a stream. Each holds its memory until the next is asked for.
    pub fn into_body(self, memory: Permit) -> Body {
        let frames = stream::try_unfold((self, memory), |(mut reader, mut memory)| async move {
            memory.set(0);
            if reader.method.is_foreign {
                sleep(FOREIGN_PAUSE).await;
            }
            // A stream may be silent between its messages for as long as it likes.
            while reader.received.is_empty() {
                let Some(data) = next_data(&mut reader.body).await? else { return Ok(None) };
                reader.received = data;
            }
            let message = reader.message(&mut memory).await?;
            Ok::<_, Status>(message.map(|message| (Frame::data(message), (reader, memory))))
        });
        Body::new(StreamBody::new(frames))
    }

    async fn message(&mut self, memory: &mut Permit) -> Result<Option<Bytes>> {
        let cut_short = || Error::invalid("the request ends in the middle of a message");
        if !self.fill(PREFIX, MESSAGE_TIMEOUT).await? {
            return if self.received.is_empty() { Ok(None) } else { Err(cut_short()) };
        }
        let length = self.received[1..PREFIX].iter().fold(0, |n, &byte| n << 8 | usize::from(byte));
        if length > self.method.max_request {
            let limit = size_text(self.method.max_request as u64);
            let message =
                format!("a message of {length} bytes is over this call's limit of {limit}");
            return Err(Error::new(ErrorReason::LimitReached, message));
        }
        // The call's own permit covers a tiny message.
        let is_tiny = length <= TINY_MESSAGE;
        if !is_tiny {
            memory.grow(Resource::for_bytes(COPIES * length), COPIES * length)?;
        }
        let allowed = MESSAGE_TIMEOUT + Duration::from_secs((length / SLOWEST_RATE) as u64);
        if !self.fill(PREFIX + length, allowed).await? {
            return Err(cut_short());
        }
        let message = self.received.split_to(PREFIX + length);
        if !is_tiny {
            let overhead = self.overhead(message.slice(PREFIX..)).await?;
            memory.grow(Resource::for_bytes(overhead), overhead)?;
        }
        Ok(Some(message))
    }

    async fn overhead(&mut self, message: Bytes) -> Result<usize> {
        let (methods, method, heavy) =
            (self.methods.clone(), self.method, message.len() > 4 * SMALL_MESSAGE);
        let scheduler = &self.host.context.scheduler;
        let overhead = scheduler
            .run_if(heavy, self.tenant, move |_| methods.decoded_overhead(method, &message));
        match overhead.await? {
            overhead if method.client_streams && overhead > MAX_STREAMED_OVERHEAD => {
                Err(Error::new(ErrorReason::LimitReached, "the message has too many fields"))
            }
            overhead => Ok(overhead),
        }
    }

    /// Waits until this many bytes have been received. False if the request ends first.
    async fn fill(&mut self, bytes: usize, allowed: Duration) -> Result<bool> {
        if self.received.len() >= bytes {
            return Ok(true);
        }
        let RequestReader { body, received, .. } = self;
        let read = async {
            let mut joined = BytesMut::new();
            while joined.len().max(received.len()) < bytes
                && let Some(data) = next_data(body).await?
            {
                if received.is_empty() {
                    *received = data;
                    continue;
                }
                if joined.is_empty() {
                    joined.reserve(bytes);
                    joined.extend_from_slice(received);
                }
                joined.extend_from_slice(&data);
            }
            if !joined.is_empty() {
                *received = joined.freeze();
            }
            Ok(received.len() >= bytes)
        };
        let too_slow = || {
            let message = format!("a message must arrive within {} s", allowed.as_secs());
            Err(Error::new(ErrorReason::LimitReached, message))
        };
        timeout(allowed, read).await.unwrap_or_else(|_| too_slow())
    }
}

async fn next_data(body: &mut Body) -> Result<Option<Bytes>> {
    match body.frame().await {
        Some(Ok(frame)) => Ok(frame.into_data().ok()),
        Some(Err(status)) => {
            Err(Error::invalid(format!("the request broke off: {}", status.message())))
        }
        None => Ok(None),
    }
}
