//! A stream of a match's updates.

use std::pin::{Pin, pin};
use std::sync::Arc;

use tokio::time::{Instant, Sleep};

use super::limits::HEARTBEAT;
use super::table::{State, Table};
use super::{Caller, Error, Host, Result};
use crate::game::Viewer;
use crate::proto::{self, ErrorReason, served};
use crate::wire;

const MAX_UPDATE_EVENTS: usize = 512;

/// One watcher. It is only a cursor, so one that never reads costs nothing more.
pub(crate) struct Watch {
    host: Arc<Host>,
    table: Arc<Table>,
    caller: Caller,
    viewer: Viewer,
    include_view: bool,
    seq: u32,
    greeted: bool,
    heartbeat: Pin<Box<Sleep>>,
}

impl Host {
    pub async fn watch(
        self: &Arc<Self>,
        caller: Caller,
        request: proto::WatchMatchRequest,
    ) -> Result<Watch> {
        let table = self.current_table(&request.match_id).await?;
        let (viewer, last) = {
            let position = &table.state.lock().position;
            (table.viewer(position, caller)?, position.seq)
        };
        let proto::WatchMatchRequest { after_seq: seq, include_view, .. } = request;
        if seq > last {
            return Err(Error::invalid(format!(
                "after_seq is {seq}, but the match's last event is {last}"
            )));
        }
        Ok(Watch {
            host: self.clone(),
            table,
            caller,
            viewer,
            include_view,
            seq,
            greeted: false,
            heartbeat: Box::pin(tokio::time::sleep(HEARTBEAT)),
        })
    }
}

impl Watch {
    /// Waits for the next update. There is none after one that says that the match has ended.
    pub async fn next(&mut self) -> Result<served::WatchMatchResponse> {
        let table = self.table.clone();
        let mut speak = !std::mem::replace(&mut self.greeted, true);
        loop {
            let mut changed = pin!(table.changed.notified());
            changed.as_mut().enable();
            if self.host.is_stopping() {
                return Err(Error::stopping());
            }
            {
                let state = table.state.lock();
                if speak || state.position.seq > self.seq {
                    return Ok(self.update(&state));
                }
                if state.deleted {
                    return Err(Error::deleted(table.id));
                }
            }
            tokio::select! {
                biased;
                () = changed => {}
                () = self.heartbeat.as_mut() => {
                    self.heartbeat.as_mut().reset(Instant::now() + HEARTBEAT);
                    if self.caller.key().is_some_and(|key| !self.host.accepts(key)) {
                        return Err(Error::new(ErrorReason::BadCredentials, "the API key was revoked"));
                    }
                    speak = true;
                }
            }
        }
    }

    fn update(&mut self, state: &State) -> served::WatchMatchResponse {
        let position = &state.position;
        let seen = |event| wire::encoded_seen(position.game.rules(), event, self.viewer);
        let events: Vec<_> =
            state.history.events(self.seq).take(MAX_UPDATE_EVENTS).map(seen).collect();
        self.seq += events.len() as u32;
        let current = self.seq == position.seq;
        let seat = self.viewer.seat().filter(|_| current);
        let view = (current && self.include_view).then(|| position.game.view(self.viewer));
        served::WatchMatchResponse {
            events,
            seq: self.seq,
            decision: seat
                .map_or_else(Vec::new, |seat| position.decision(seat, self.host.time.now())),
            view: view.map_or_else(Vec::new, |view| wire::encoded_view(&view, self.seq)),
            ended: current && position.game.is_over(),
        }
    }
}
