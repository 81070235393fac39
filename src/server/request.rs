//! Reading a request's messages: each is given memory before it is read, and must arrive in time.

use std::sync::Arc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use prost_reflect::MethodDescriptor;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tonic::Status;
use tonic::body::Body;

use super::connect::json::{from_json, put_frame};
use super::gzip;
use super::methods::{Framing, Method, PREFIX, SMALL_MESSAGE, USUAL_REQUEST, count_objects};
use crate::host::{Caller, Error, Host, Result};
use crate::proto::ErrorReason;
use crate::scheduler::{Job, Permit, Resource, size_text};

/// The most memory that one string or nested message takes, besides its bytes.
const OBJECT_SIZE: usize = 128;

/// A message must arrive within this time, plus a second for each [`SLOWEST_RATE`] bytes.
const MESSAGE_TIMEOUT: Duration = Duration::from_secs(30);
const SLOWEST_RATE: usize = 64 << 10;

/// A message is held as it came, in tonic's buffer, and decoded.
const COPIES: usize = 3;

/// A shorter message takes little memory whatever it holds.
const TINY_MESSAGE: usize = 512;

/// The most that decoding a stream's message may add. That is done on the threads that make moves.
const MAX_STREAMED_OVERHEAD: usize = 8 << 20;

/// The pause between the messages of a reflection stream, whose answers are large.
const FOREIGN_PAUSE: Duration = Duration::from_millis(2);

pub(super) struct RequestReader {
    pub host: Arc<Host>,
    pub framing: Framing,
    pub method: Method,
    pub caller: Caller,
    pub body: Body,
    /// What has been received, and not yet taken.
    pub received: Bytes,
}

impl RequestReader {
    /// The only message of a request, with its prefix; no bytes if it has none. Its memory is added
    /// to the permit.
    pub async fn only_message(mut self, memory: &mut Permit) -> Result<Bytes> {
        if self.framing.bare {
            let message = Box::pin(self.whole_body(memory)).await?;
            let mut frame = Vec::new();
            put_frame(&mut frame, 0, &message);
            return self.prepare(frame.into(), memory).await;
        }
        let message = self.message(memory).await?;
        if self.fill(1, MESSAGE_TIMEOUT).await? {
            return Err(Error::invalid("this call takes one message"));
        }
        Ok(message.unwrap_or_default())
    }

    /// The messages of a stream. Each holds its memory until the next is asked for, and tonic's
    /// buffer keeps the size of the longest.
    pub fn into_body(self, memory: Permit) -> Body {
        let frames =
            stream::try_unfold((self, memory, 0), |(mut reader, mut memory, longest)| async move {
                memory.set(longest);
                if reader.method.is_foreign {
                    sleep(FOREIGN_PAUSE).await;
                }
                // A stream may be silent between its messages for as long as it likes.
                while reader.received.is_empty() {
                    let Some(data) = next_data(&mut reader.body).await? else { return Ok(None) };
                    reader.received = data;
                }
                // A stream's moves make matches grow, so even the shortest stop at the limit.
                memory.grow(Resource::CallMemory, TINY_MESSAGE).map_err(Error::from)?;
                let message = reader.message(&mut memory).await?;
                let longest = message.as_ref().map_or(0, Bytes::len).max(longest);
                Ok::<_, Status>(
                    message.map(|message| (Frame::data(message), (reader, memory, longest))),
                )
            });
        Body::new(StreamBody::new(frames))
    }

    async fn message(&mut self, memory: &mut Permit) -> Result<Option<Bytes>> {
        let cut_short = || Error::invalid("the request ends in the middle of a message");
        if !self.fill(PREFIX, MESSAGE_TIMEOUT).await? {
            return if self.received.is_empty() { Ok(None) } else { Err(cut_short()) };
        }
        let length = self.received[1..PREFIX].iter().fold(0, |n, &byte| n << 8 | usize::from(byte));
        self.make_room(0, length, memory)?;
        if !self.fill(PREFIX + length, time_allowed(length)).await? {
            return Err(cut_short());
        }
        let mut frame = self.received.split_to(PREFIX + length);
        if frame[0] != 0 {
            frame = Box::pin(self.unpack(frame, memory)).await?;
        }
        self.prepare(frame, memory).await.map(Some)
    }

    /// A compressed message gets the limit and the memory that it would have had plain.
    async fn unpack(&mut self, frame: Bytes, memory: &mut Permit) -> Result<Bytes> {
        if frame[0] != 1 || !self.framing.gzip {
            return Err(Error::invalid(
                "the message is marked as compressed, with no grpc-encoding",
            ));
        }
        let length = gzip::unpacked_length(&frame);
        self.make_room(0, length, memory)?;
        let heavy = length.max(frame.len()) > SMALL_MESSAGE;
        let unpack = move |job: &Job<'_>| gzip::unpack(&frame, job);
        self.host.context.scheduler.run_if(heavy, self.caller.tenant, unpack).await?
    }

    /// A message that has no prefix, and so no known length.
    async fn whole_body(&mut self, memory: &mut Permit) -> Result<Vec<u8>> {
        let (mut message, began) = (Vec::new(), Instant::now());
        loop {
            let allowed = time_allowed(message.len());
            let next = timeout_at(began + allowed, next_data(&mut self.body)).await;
            let Some(data) = next.map_err(|_| too_slow(allowed))?? else { return Ok(message) };
            self.make_room(message.len(), message.len() + data.len(), memory)?;
            message.extend_from_slice(&data);
        }
    }

    /// Reserves memory for a message to grow from one length to another.
    fn make_room(&self, from: usize, to: usize, memory: &mut Permit) -> Result<()> {
        // JSON has bytes in base64, and room for names besides.
        self.check_length(to, if self.framing.json { 3 } else { 2 })?;
        if to > 2 * USUAL_REQUEST {
            self.host.auth.authorize(self.caller)?;
        }
        // The call's own permit covers a tiny message.
        let size = |length: usize| COPIES * length.saturating_sub(TINY_MESSAGE);
        Ok(memory.grow(Resource::for_bytes(size(to)), size(to) - size(from))?)
    }

    fn check_length(&self, length: usize, halves: usize) -> Result<()> {
        let limit = self.method.max_request / 2 * halves;
        if length > limit {
            let limit = size_text(limit as u64);
            let message = format!("the message is over this call's limit of {limit}");
            return Err(Error::new(ErrorReason::LimitReached, message));
        }
        Ok(())
    }

    /// Gives a frame as tonic takes it, and reserves the memory that decoding it will take.
    async fn prepare(&mut self, mut frame: Bytes, memory: &mut Permit) -> Result<Bytes> {
        if !self.framing.json && frame.len() <= TINY_MESSAGE {
            return Ok(frame);
        }
        let input = self.method.descriptor.as_ref().map(MethodDescriptor::input);
        if self.framing.json
            && let Some(input) = input.clone()
        {
            frame = Box::pin(from_json(&self.host, input, frame.slice(PREFIX..), memory)).await?;
            self.check_length(frame.len() - PREFIX, 2)?;
        }
        if frame.len() > TINY_MESSAGE {
            let message = frame.slice(PREFIX..);
            let heavy = message.len() > 4 * SMALL_MESSAGE;
            let count = move |_: &Job<'_>| count_objects(input.as_ref(), &message, 0);
            let size = OBJECT_SIZE
                * self.host.context.scheduler.run_if(heavy, self.caller.tenant, count).await?;
            if self.method.client_streams && size > MAX_STREAMED_OVERHEAD {
                return Err(Error::new(
                    ErrorReason::LimitReached,
                    "the message has too many fields",
                ));
            }
            memory.grow(Resource::for_bytes(size), size)?;
        }
        Ok(frame)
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
        timeout(allowed, read).await.map_err(|_| too_slow(allowed))?
    }
}

fn time_allowed(length: usize) -> Duration {
    MESSAGE_TIMEOUT + Duration::from_secs((length / SLOWEST_RATE) as u64)
}

fn too_slow(allowed: Duration) -> Error {
    let message = format!("the message did not arrive within {} s", allowed.as_secs());
    Error::new(ErrorReason::LimitReached, message)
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
