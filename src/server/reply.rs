//! A reply on its way out: its bytes count against its caller until they have been sent.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body as HttpBody, Frame};
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;
use tonic::Status;
use tonic::body::Body;

use crate::host::{Error, Result};
use crate::proto::ErrorReason;
use crate::scheduler::{Permit, Resource, size_text};

type NextFrame = Option<Result<Frame<Bytes>, Status>>;

/// What `h2` keeps for each frame that waits, and for a call that has nothing else left.
const FRAME_OVERHEAD: usize = 256;
const STREAM_OVERHEAD: usize = 2 << 10;

/// The call's own permit covers a buffer of this size.
const SMALL_BUFFER: usize = 2 << 10;

pub(super) struct MeteredReply {
    body: Body,
    streams: bool,
    max_answer: usize,
    /// The call's own memory. A unary call's goes with its one message.
    memory: Option<Permit>,
    /// A stream's buffer in tonic, which keeps the size of its longest message.
    buffer: Permit,
    _stream: Option<Permit>,
    prefetched: Option<NextFrame>,
}

impl MeteredReply {
    pub fn new(
        body: Body,
        streams: bool,
        max_answer: usize,
        memory: Permit,
        stream: Option<Permit>,
    ) -> MeteredReply {
        MeteredReply {
            body,
            streams,
            max_answer,
            buffer: memory.empty(),
            memory: Some(memory),
            _stream: stream,
            prefetched: None,
        }
    }

    /// Encodes the first message now.
    pub async fn prefetch(mut self) -> MeteredReply {
        if !self.body.is_end_stream() {
            self.prefetched = Some(self.frame().await);
        }
        self
    }

    fn charge(&mut self, data: Bytes) -> Result<Bytes> {
        if data.len() > self.max_answer {
            let limit = size_text(self.max_answer as u64);
            let message = format!("the answer would be over the limit of {limit}; ask for less");
            return Err(Error::new(ErrorReason::LimitReached, message));
        }
        let bytes = data.len() + if self.streams { FRAME_OVERHEAD } else { STREAM_OVERHEAD };
        if self.streams && data.len() > self.buffer.amount().max(SMALL_BUFFER) {
            self.buffer.resize(Resource::for_bytes(data.len()), data.len())?;
        }
        let memory = match &self.memory {
            Some(call) if self.streams => Some(call.empty()),
            _ => self.memory.take(),
        };
        let Some(mut memory) = memory else { return Ok(data) };
        memory.resize(Resource::for_bytes(bytes), bytes)?;
        Ok(charged(data, memory))
    }
}

impl HttpBody for MeteredReply {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<NextFrame> {
        if let Some(next) = self.prefetched.take() {
            return Poll::Ready(next);
        }
        let next = ready!(Pin::new(&mut self.body).poll_frame(context));
        let charge = |frame: Frame<Bytes>| match frame.into_data().map(|data| self.charge(data)) {
            Ok(Ok(data)) => Frame::data(data),
            Ok(Err(error)) => {
                self.body = Body::empty();
                trailers(error.into())
            }
            Err(trailers) => trailers,
        };
        Poll::Ready(next.map(|frame| frame.map(charge)))
    }

    fn is_end_stream(&self) -> bool {
        self.prefetched.is_none() && self.body.is_end_stream()
    }
}

/// The same bytes, which hold the permit until they have been sent.
pub(super) fn charged(data: Bytes, memory: Permit) -> Bytes {
    Bytes::from_owner(Charged { data, _memory: memory })
}

struct Charged {
    data: Bytes,
    _memory: Permit,
}

impl AsRef<[u8]> for Charged {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}

/// A stream that ends when a future gives a status. All that it holds is then dropped, even if its
/// caller has stopped reading.
pub(super) struct Interruptible {
    shared: Arc<Mutex<InterruptibleState>>,
    _watcher: AbortOnDropHandle<()>,
}

struct InterruptibleState {
    body: Body,
    status: Option<Status>,
    reader: Waker,
}

impl Interruptible {
    pub fn new(body: Body, end: impl Future<Output = Status> + Send + 'static) -> Interruptible {
        let state = InterruptibleState { body, status: None, reader: Waker::noop().clone() };
        let shared = Arc::new(Mutex::new(state));
        let watched = Arc::downgrade(&shared);
        let watcher = tokio::spawn(async move {
            let status = end.await;
            if let Some(shared) = watched.upgrade() {
                let mut state = shared.lock();
                (state.body, state.status) = (Body::empty(), Some(status));
                state.reader.wake_by_ref();
            }
        });
        Interruptible { shared, _watcher: AbortOnDropHandle::new(watcher) }
    }
}

impl HttpBody for Interruptible {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<NextFrame> {
        let mut state = self.shared.lock();
        if let Some(status) = state.status.take() {
            return Poll::Ready(Some(Ok(trailers(status))));
        }
        state.reader.clone_from(context.waker());
        Pin::new(&mut state.body).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        let state = self.shared.lock();
        state.status.is_none() && state.body.is_end_stream()
    }
}

fn trailers(status: Status) -> Frame<Bytes> {
    let mut headers = status.into_http::<()>().into_parts().0.headers;
    headers.remove(http::header::CONTENT_TYPE);
    Frame::trailers(headers)
}
