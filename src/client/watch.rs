//! Watching a match across lost connections and restarts.

use std::time::Duration;

use futures_util::{Stream, stream};
use tonic::{Status, Streaming};

use super::{CallError, Client};
use crate::proto::{WatchMatchRequest, WatchMatchResponse};

/// A server sends a heartbeat every 15 seconds, so a stream that is silent for this long is dead.
pub(super) const IDLE_TIMEOUT: Duration = Duration::from_secs(45);

impl Client {
    /// A match's updates after an event, with views and with no gaps. The stream never ends by
    /// itself: stop at an error, or at the update that has `ended`.
    pub fn watch(
        &self,
        match_id: &str,
        after_seq: u32,
    ) -> impl Stream<Item = Result<WatchMatchResponse, CallError>> + use<> {
        let request = WatchMatchRequest {
            match_id: match_id.into(),
            after_seq,
            include_view: true,
            include_text: false,
        };
        stream::unfold(
            (self.for_match(match_id), request, None),
            async |(client, mut request, mut open)| {
                let attempt = async || client.next_update(&request, &mut open).await;
                let update = client.retry.run(attempt).await;
                request.after_seq = update.as_ref().map_or(request.after_seq, |update| update.seq);
                Some((update, (client, request, open)))
            },
        )
    }

    /// Leaves the stream in `open` only if it gave an update.
    async fn next_update(
        &self,
        request: &WatchMatchRequest,
        open: &mut Option<Streaming<WatchMatchResponse>>,
    ) -> Result<WatchMatchResponse, Status> {
        let next = async {
            let mut stream = match open.take() {
                Some(stream) => stream,
                None => self.matches().watch_match(request.clone()).await?.into_inner(),
            };
            let update =
                stream.message().await?.ok_or_else(|| Status::unavailable("it hung up"))?;
            *open = Some(stream);
            Ok(update)
        };
        let next = tokio::time::timeout(IDLE_TIMEOUT, next).await;
        next.map_err(|_| Status::unavailable("it is silent"))?
    }
}
