//! `PlayMatches`: watches and moves as messages on one stream. Each is checked, charged and run
//! as the call of its own would be.
//!
//! A task reads the requests and makes the moves, so a caller that stops reading holds no match's
//! lock. Watches are cursors, which move only when the caller takes an answer.

use std::collections::HashMap;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use futures_util::future::BoxFuture;
use futures_util::stream::{AbortHandle, Abortable, BoxStream, FuturesUnordered, SelectAll};
use futures_util::{FutureExt, Stream, StreamExt};
use parking_lot::Mutex;
use prost::Message;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::auth::Caller;
use super::error::{Error, Result};
use super::limits::CALL_SIZE;
use super::matches::Matches;
use crate::proto::play_matches_request::Call;
use crate::proto::served::play_matches_response::Answer;
use crate::proto::{PlayMatchesRequest, SubmitMoveRequest, WatchMatchRequest};
use crate::scheduler::{Permit, Resource, seldom};

/// A call's id, and an answer to it.
pub(crate) type CallAnswer = (u32, Result<Answer>);

/// How to cancel each open watch, by its call's id.
type OpenWatches = Arc<Mutex<HashMap<u32, AbortHandle>>>;

/// What a call comes to. It holds the call's memory.
enum CallOutcome {
    Once(CallAnswer, Permit),
    Updates(BoxStream<'static, CallAnswer>),
}

/// The answers on one stream. An error ends it.
pub(crate) struct SeatStream {
    outcomes: mpsc::UnboundedReceiver<Result<CallOutcome>>,
    watches: SelectAll<BoxStream<'static, CallAnswer>>,
    _reader: AbortOnDropHandle<()>,
    _permit: Permit,
}

impl SeatStream {
    pub fn open(
        matches: Arc<Matches>,
        caller: Caller,
        requests: impl Stream<Item = Result<PlayMatchesRequest>> + Send + 'static,
    ) -> Result<SeatStream> {
        let permit = matches.context.budget.acquire(caller.tenant, Resource::Streams, 1)?;
        let (sender, outcomes) = mpsc::unbounded_channel();
        let calls = CallReader { matches, caller, watches: OpenWatches::default() };
        let reader = AbortOnDropHandle::new(tokio::spawn(calls.run(requests, sender)));
        Ok(SeatStream { outcomes, watches: SelectAll::new(), _reader: reader, _permit: permit })
    }
}

impl Stream for SeatStream {
    type Item = Result<CallAnswer>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let more_calls = loop {
            match self.outcomes.poll_recv(context) {
                Poll::Ready(Some(Ok(CallOutcome::Updates(updates)))) => self.watches.push(updates),
                Poll::Ready(Some(Ok(CallOutcome::Once(answer, _memory)))) => {
                    return Poll::Ready(Some(Ok(answer)));
                }
                Poll::Ready(Some(Err(error))) => return Poll::Ready(Some(Err(error))),
                Poll::Ready(None) => break false,
                Poll::Pending => break true,
            }
        };
        match ready!(self.watches.poll_next_unpin(context)) {
            None if more_calls => Poll::Pending,
            update => Poll::Ready(update.map(Ok)),
        }
    }
}

struct CallReader {
    matches: Arc<Matches>,
    /// Who opened the stream.
    caller: Caller,
    watches: OpenWatches,
}

impl CallReader {
    /// Reads without pause, so that no request waits unread and uncharged. The calls under way
    /// are answered before any error ends the stream.
    async fn run(
        self,
        requests: impl Stream<Item = Result<PlayMatchesRequest>>,
        outcomes: mpsc::UnboundedSender<Result<CallOutcome>>,
    ) {
        let (mut requests, mut stopped) =
            (pin!(requests), pin!(seldom(self.matches.context.stopped())));
        let mut under_way = FuturesUnordered::new();
        let end = loop {
            tokio::select! {
                biased;
                Some(outcome) = under_way.next() => drop(outcomes.send(Ok(outcome))),
                request = requests.next() => match request.map(|request| self.start(request?)) {
                    Some(Ok(call)) => under_way.extend(call),
                    Some(Err(error)) => break Some(error),
                    None => break None,
                },
                () = &mut stopped => break Some(Error::stopping()),
            }
        };
        while let Some(outcome) = under_way.next().await {
            drop(outcomes.send(Ok(outcome)));
        }
        if let Some(error) = end {
            drop(outcomes.send(Err(error)));
        }
    }

    /// An error ends the stream. Even a refusal needs memory until it is read, so a caller that
    /// has none left gets such an error.
    fn start(&self, request: PlayMatchesRequest) -> Result<Option<BoxFuture<'_, CallOutcome>>> {
        let (id, size) = (request.call_id, CALL_SIZE + request.encoded_len());
        let caller = match &*request.token {
            "" => Ok(self.caller),
            token => self.matches.auth.identify_token(token, self.caller.address),
        };
        let tenant = caller.as_ref().unwrap_or(&self.caller).tenant;
        let charge = || self.matches.context.budget.acquire(tenant, Resource::CallMemory, size);
        Ok(match request.call {
            Some(Call::Move(request)) => Some(self.submit(id, caller, request, charge()?).boxed()),
            Some(Call::Watch(request)) => Some(self.watch(id, caller, request, charge()?)?.boxed()),
            Some(Call::Cancel(_)) => {
                self.watches.lock().get(&id).inspect(|watch| watch.abort());
                None
            }
            None => return Err(Error::invalid("a message needs one of watch, move and cancel")),
        })
    }

    fn admit(&self, caller: Result<Caller>) -> Result<Caller> {
        self.matches.auth.count_request(*caller.as_ref().unwrap_or(&self.caller))?;
        caller
    }

    async fn submit(
        &self,
        id: u32,
        caller: Result<Caller>,
        request: SubmitMoveRequest,
        mut memory: Permit,
    ) -> CallOutcome {
        let moved = async { self.matches.submit(self.admit(caller)?, request).await }.await;
        memory.set(memory.amount().max(moved.as_ref().map_or(0, Message::encoded_len)));
        CallOutcome::Once((id, moved.map(Answer::Moved)), memory)
    }

    fn watch(
        &self,
        id: u32,
        caller: Result<Caller>,
        request: WatchMatchRequest,
        memory: Permit,
    ) -> Result<impl Future<Output = CallOutcome>> {
        let (handle, cancelled) = AbortHandle::new_pair();
        if self.watches.lock().insert(id, handle).is_some() {
            return Err(Error::invalid(format!("call_id {id} is that of an open watch")));
        }
        let entry = WatchEntry { id, watches: self.watches.clone() };
        let opened = async move { self.matches.watch(self.admit(caller)?, request).await };
        Ok(opened.map(move |opened| match opened {
            Ok(watch) => {
                let answer = move |update: Result<_>| {
                    let _held = (&entry, &memory);
                    (id, update.map(Answer::Update))
                };
                CallOutcome::Updates(Abortable::new(watch.updates(), cancelled).map(answer).boxed())
            }
            Err(error) => CallOutcome::Once((id, Err(error)), memory),
        }))
    }
}

/// Takes a watch off the list of open ones when it is dropped.
struct WatchEntry {
    id: u32,
    watches: OpenWatches,
}

impl Drop for WatchEntry {
    fn drop(&mut self) {
        self.watches.lock().remove(&self.id);
    }
}
