//! A remote bot's stream, across lost connections and restarts.

use std::sync::Arc;

use futures_util::{Stream, stream};
use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Status, Streaming};

use super::watch::IDLE_TIMEOUT;
use super::{CallError, Client};
use crate::proto::{Hello, PlayRequest, PlayResponse};

/// Sends on a bot's current stream.
#[derive(Clone, Default)]
pub(crate) struct BotSender(Arc<Mutex<SenderState>>);

#[derive(Default)]
struct SenderState {
    requests: Option<UnboundedSender<PlayRequest>>,
    draining: bool,
    has_seats: bool,
}

impl SenderState {
    fn is_drained(&self) -> bool {
        self.draining && !self.has_seats
    }
}

impl BotSender {
    /// If the stream is broken the request is lost, and the next stream asks again.
    pub fn send(&self, request: PlayRequest) {
        let mut state = self.0.lock();
        state.draining |= request.drain;
        if let Some(requests) = &state.requests {
            let _ = requests.send(request);
        }
    }

    /// A bot that drains connects again only while it has seats.
    pub fn set_has_seats(&self, has_seats: bool) {
        self.0.lock().has_seats = has_seats;
    }
}

impl Client {
    /// Plays as a bot. Each new stream begins with a `welcome`. Once the bot has asked to drain,
    /// the responses end with its last match; until then they never do, so stop at an error.
    pub fn play(
        &self,
        hello: Hello,
    ) -> (BotSender, impl Stream<Item = Result<PlayResponse, CallError>> + use<>) {
        let sender = BotSender::default();
        let state = (self.clone(), hello, sender.clone(), None);
        let responses = stream::unfold(state, async |(client, hello, sender, mut open)| {
            let attempt = async || client.next_response(&hello, &sender, &mut open).await;
            let response = client.retry.run(attempt).await.transpose()?;
            Some((response, (client, hello, sender, open)))
        });
        (sender, responses)
    }

    /// Leaves the stream in `open` only if it gave a response.
    async fn next_response(
        &self,
        hello: &Hello,
        sender: &BotSender,
        open: &mut Option<Streaming<PlayResponse>>,
    ) -> Result<Option<PlayResponse>, Status> {
        let next = async {
            let mut stream = match open.take() {
                Some(stream) => stream,
                None if sender.0.lock().is_drained() => return Ok(None),
                None => {
                    let (requests, receiver) = unbounded_channel();
                    sender.0.lock().requests = Some(requests);
                    sender.send(PlayRequest { hello: Some(hello.clone()), ..Default::default() });
                    if sender.0.lock().draining {
                        sender.send(PlayRequest { drain: true, ..Default::default() });
                    }
                    self.bots().play(UnboundedReceiverStream::new(receiver)).await?.into_inner()
                }
            };
            let response = stream.message().await?;
            if response.is_none() && !sender.0.lock().draining {
                return Err(Status::unavailable("it hung up"));
            }
            *open = Some(stream);
            Ok(response)
        };
        let next = tokio::time::timeout(IDLE_TIMEOUT, next).await;
        next.map_err(|_| Status::unavailable("it is silent"))?
    }
}
