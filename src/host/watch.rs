//! Reading matches: a view, a stream of updates, a list, or a whole log.

use std::pin::{Pin, pin};
use std::sync::Arc;

use prost::Message;
use tokio::time::{Instant, Sleep};

use super::access::Role;
use super::position::Occupant;
use super::table::{State, Table, parse_id, stored_log};
use super::{Caller, Error, HEARTBEAT, Host, Result, history};
use crate::game::{Game, Viewer};
use crate::log::Log;
use crate::proto::{self, ErrorReason, MatchState, event::Kind};
use crate::rules::Seat;
use crate::store::{Filter, Store};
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
    pub async fn view(&self, caller: Caller, id: &str) -> Result<proto::GetViewResponse> {
        let table = self.current_table(id).await?;
        let state = table.state.lock();
        let (position, history) = (&state.position, &state.history);
        // Whoever may join must be able to read the commitment first.
        let invites = position.state() == MatchState::Waiting
            && position.awaited.iter().any(|seat| position.player(seat).occupant == Occupant::Open)
            && table.role(position, caller)? == Role::Stranger;
        let viewer = if invites { Viewer::Spectator } else { table.viewer(position, caller)? };
        let last = history.events(position.seq.saturating_sub(1)).next();
        let rules = Some(wire::rules_to_proto(position.game.rules()));
        let scored = |kind| if let Kind::HoleScored(hole) = kind { Some(hole) } else { None };
        Ok(proto::GetViewResponse {
            r#match: Some(proto::Match { rules, ..table.describe(position, last.as_ref()) }),
            view: Some(wire::view(&position.game.view(viewer), position.seq)),
            decision: viewer.seat().and_then(|seat| position.decision(seat, self.time.now())),
            scorecard: history.outcomes(0).filter_map(scored).collect(),
        })
    }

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

    /// The listed matches and the caller's own, newest first, each with its number.
    pub async fn list(
        &self,
        caller: Caller,
        state: Option<MatchState>,
        game: Option<String>,
        before: i64,
        limit: u32,
    ) -> Result<Vec<(i64, Option<proto::Match>)>> {
        let rows = self
            .store
            .list(Filter { owner: caller.key(), unlisted: false, state, game, before, limit })
            .await?;
        // A damaged summary must not take the rest of the page with it.
        Ok(rows
            .into_iter()
            .map(|(cursor, bytes)| (cursor, proto::Match::decode(&*bytes).ok()))
            .collect())
    }

    /// A match's whole log, hidden cards and all, if the caller may have it.
    pub async fn log(&self, caller: Caller, id: &str) -> Result<Log> {
        let table = self.current_table(id).await?;
        table.check_log_reader(&table.state.lock().position, caller)?;
        self.heavy(move || table.log()).await
    }

    /// The game and the caller's seat, at that seat's pending decision in a practice match.
    pub async fn practice_decision(&self, caller: Caller, id: &str) -> Result<(Game, Seat)> {
        let table = self.current_table(id).await?;
        let position = &table.state.lock().position;
        let seat = table.seat(position, caller)?;
        if !table.is_practice() {
            return Err(Error::new(ErrorReason::NotPractice, "only a practice match gives hints"));
        }
        let idle =
            || Error::new(ErrorReason::StaleDecision, format!("seat {seat} has no decision now"));
        position.decision_id(seat).map(|_| (position.game.clone(), seat)).ok_or_else(idle)
    }
}

/// A match's whole log, for whoever can open the store itself.
pub(crate) async fn read_log(store: &dyn Store, id: &str) -> Result<Log> {
    let id = parse_id(id)?;
    let stored = store
        .load(id, 0)
        .await?
        .ok_or_else(|| Error::new(ErrorReason::MatchNotFound, format!("there is no match {id}")))?;
    stored_log(&stored.charter, &stored.records).map_err(|error| {
        Error::new(ErrorReason::MatchDamaged, format!("match {id} is damaged: {error}"))
    })
}

impl Table {
    pub(super) fn log(&self) -> Log {
        let state = self.state.lock();
        let (rules, bytes) = (state.position.game.rules().clone(), state.history.bytes().to_vec());
        drop(state);
        let header =
            proto::LogHeader { rules: Some(wire::rules_to_proto(&rules)), ..self.charter().header };
        Log { header, events: history::records(&bytes).flat_map(|record| record.events).collect() }
    }
}

impl Watch {
    /// Waits for the next update. There is none after one that says that the match has ended.
    pub async fn next(&mut self) -> Result<proto::WatchMatchResponse> {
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

    fn update(&mut self, state: &State) -> proto::WatchMatchResponse {
        let position = &state.position;
        let seen = |event| wire::seen(position.game.rules(), event, self.viewer);
        let events: Vec<_> =
            state.history.events(self.seq).take(MAX_UPDATE_EVENTS).map(seen).collect();
        self.seq += events.len() as u32;
        let current = self.seq == position.seq;
        proto::WatchMatchResponse {
            events,
            seq: self.seq,
            decision: self
                .viewer
                .seat()
                .filter(|_| current)
                .and_then(|seat| position.decision(seat, self.host.time.now())),
            view: (current && self.include_view)
                .then(|| wire::view(&position.game.view(self.viewer), self.seq)),
            ended: current && position.game.is_over(),
        }
    }
}
