//! Reading matches at one moment: a view, a list, or a whole log.

use prost::Message;

use super::access::Role;
use super::load::parse_id;
use super::position::Occupant;
use super::record::{Charter, Record, unframe};
use super::table::Table;
use super::{Caller, Error, Host, Result, history};
use crate::game::{Match, Viewer};
use crate::log::Log;
use crate::proto::{self, ErrorReason, MatchState, event::Kind};
use crate::rules::Seat;
use crate::store::{Filter, Store};
use crate::wire::{self, Malformed};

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
            decision: viewer
                .seat()
                .and_then(|seat| wire::decoded(&position.decision(seat, self.time.now()))),
            scorecard: history.outcomes(0).filter_map(scored).collect(),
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
    pub async fn practice_decision(&self, caller: Caller, id: &str) -> Result<(Match, Seat)> {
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

/// A stored match's whole log, read with no server and no credentials.
fn stored_log(mut charter: &[u8], mut records: &[u8]) -> std::result::Result<Log, Malformed> {
    let mut log = Log { header: unframe::<Charter>(&mut charter)?.header, events: Vec::new() };
    while !records.is_empty() {
        log.events.extend(unframe::<Record>(&mut records)?.events);
    }
    Ok(log)
}
