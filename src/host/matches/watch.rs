//! A stream of a match's updates.

use std::pin::{Pin, pin};
use std::sync::Arc;

use futures_util::{Stream, stream};
use tokio::time::{Instant, Sleep};

use super::live::{LiveMatch, LiveState};
use crate::game::Viewer;
use crate::host::auth::{Auth, Caller};
use crate::host::context::Context;
use crate::host::error::{Error, Result};
use crate::host::limits::HEARTBEAT;
use crate::proto::{self, served};
use crate::scheduler::Permit;
use crate::wire;

const MAX_UPDATE_EVENTS: usize = 512;

/// One watcher. It is only a cursor, so one that never reads costs nothing more.
pub(crate) struct Watch {
    context: Arc<Context>,
    auth: Arc<Auth>,
    _permit: Permit,
    live: Arc<LiveMatch>,
    caller: Caller,
    viewer: Viewer,
    include_view: bool,
    seq: u32,
    started: bool,
    heartbeat: Pin<Box<Sleep>>,
}

impl Watch {
    pub(super) fn new(
        context: Arc<Context>,
        auth: Arc<Auth>,
        live: Arc<LiveMatch>,
        caller: Caller,
        request: proto::WatchMatchRequest,
        permit: Permit,
    ) -> Result<Watch> {
        let (viewer, last) = {
            let snapshot = &live.state.lock().snapshot;
            (live.viewer(snapshot, caller)?, snapshot.seq)
        };
        let proto::WatchMatchRequest { after_seq: seq, include_view, .. } = request;
        if seq > last {
            return Err(Error::invalid(format!(
                "after_seq is {seq}, but the match's last event is {last}"
            )));
        }
        Ok(Watch {
            context,
            auth,
            _permit: permit,
            live,
            caller,
            viewer,
            include_view,
            seq,
            started: false,
            heartbeat: Box::pin(tokio::time::sleep(HEARTBEAT)),
        })
    }

    /// Ends after an error, or after the update that says that the match has ended.
    pub fn updates(self) -> impl Stream<Item = Result<served::WatchMatchResponse>> {
        stream::unfold(Some(self), |watch| async {
            let mut watch = watch?;
            let update = watch.next().await;
            let goes_on = update.as_ref().is_ok_and(|update| !update.ended);
            Some((update, goes_on.then_some(watch)))
        })
    }

    pub async fn next(&mut self) -> Result<served::WatchMatchResponse> {
        let live = self.live.clone();
        let mut must_send = !std::mem::replace(&mut self.started, true);
        loop {
            let mut changed = pin!(live.changed.notified());
            changed.as_mut().enable();
            if self.context.is_stopping() {
                return Err(Error::stopping());
            }
            {
                let state = live.state.lock();
                if must_send || state.snapshot.seq > self.seq {
                    return Ok(self.update(&state));
                }
                if state.deleted {
                    return Err(Error::deleted(live.id));
                }
            }
            tokio::select! {
                biased;
                () = changed => {}
                () = self.heartbeat.as_mut() => {
                    self.heartbeat.as_mut().reset(Instant::now() + HEARTBEAT);
                    if self.caller.key().is_some_and(|key| !self.auth.accepts(key)) {
                        return Err(Error::revoked());
                    }
                    must_send = true;
                }
            }
        }
    }

    fn update(&mut self, state: &LiveState) -> served::WatchMatchResponse {
        let snapshot = &state.snapshot;
        let seen = |event| wire::encoded_seen(snapshot.game.rules(), event, self.viewer);
        let events: Vec<_> =
            state.history.events(self.seq).take(MAX_UPDATE_EVENTS).map(seen).collect();
        self.seq += events.len() as u32;
        let current = self.seq == snapshot.seq;
        let seat = self.viewer.seat().filter(|_| current);
        let view = (current && self.include_view).then(|| snapshot.game.view(self.viewer));
        served::WatchMatchResponse {
            events,
            seq: self.seq,
            decision: seat
                .map_or_else(Vec::new, |seat| snapshot.decision(seat, self.context.time.now())),
            view: view.map_or_else(Vec::new, |view| wire::encoded_view(&view, self.seq)),
            ended: current && snapshot.game.is_over(),
        }
    }
}
