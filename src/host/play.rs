//! What callers ask of a match: to join it, move in it, leave it, end it and delete it.

use std::sync::Arc;
use std::time::Instant;

use prost::Message;

use super::access::{Role, check_secret_request_id};
use super::create::check_name;
use super::draft::Draft;
use super::limits::NOTE;
use super::load::parse_id;
use super::mailbox::to_the_end;
use super::position::{Occupant, Position};
use super::record::{Record, Request, fingerprint};
use super::table::{State, Table};
use super::{Caller, Error, Host, Result};
use crate::game::{EndReason, LeaveReason, Viewer};
use crate::log::MAX_NONCE;
use crate::proto::{self, ErrorReason, MatchState, event::Kind, served};
use crate::rules::Seat;
use crate::store::Digest;
use crate::wire;

const MAX_REQUEST_ID: usize = 128;

/// The most refused moves that the log keeps for one decision.
const MAX_REFUSED: usize = 4;

impl Host {
    /// The answer's token is empty for a caller that came with the seat's own.
    pub async fn join(
        self: &Arc<Self>,
        caller: Caller,
        request: proto::JoinMatchRequest,
    ) -> Result<proto::JoinMatchResponse> {
        let (host, table) = (self.clone(), self.table(parse_id(&request.match_id)?).await?);
        to_the_end(async move {
            let answer = host
                .commit(&table, |state: &State, draft: &mut Draft| {
                    host.draft_join(&table, state, draft, caller, &request)
                })
                .await?;
            // The last to join finds the first hole dealt.
            host.tend(&table).await;
            Ok(answer)
        })
        .await
    }

    fn draft_join(
        &self,
        table: &Table,
        state: &State,
        draft: &mut Draft,
        caller: Caller,
        request: &proto::JoinMatchRequest,
    ) -> Result<proto::JoinMatchResponse> {
        let position = &state.position;
        let own = match table.role(position, caller)? {
            Role::Seat(seat) if request.seat.is_none_or(|asked| asked == u32::from(seat)) => {
                Some(seat)
            }
            Role::Stranger => self.authorize(caller).map(|_| None)?,
            _ => None,
        };
        check_secret_request_id(&request.request_id)?;
        check_name(&request.name)?;
        let seat_token = if own.is_some() {
            String::new()
        } else {
            self.token(table.id, "open", &request.request_id)
        };
        let asked = Request {
            id: fingerprint(&[b"join", request.request_id.as_bytes()]),
            content: fingerprint(&[&request.encode_to_vec()]),
        };
        if let Some(Kind::Joined(joined)) =
            state.history.answered(asked)?.and_then(|mut record| record.events.swap_remove(0).kind)
        {
            return Ok(proto::JoinMatchResponse { seat: joined.seat, seat_token });
        }
        let seat = own.map_or_else(|| open_seat(position, request.seat), Ok)?;
        // A seat that comes back, or comes after the deal, just learns its number.
        if position.state() == MatchState::Waiting && !position.player(seat).joined {
            draft.record.request = Some(asked);
            draft.record.token =
                if own.is_some() { Vec::new() } else { Digest::of(&seat_token).0.to_vec() };
            take_seat(draft, seat, &request.name, &request.nonce)?;
        }
        Ok(proto::JoinMatchResponse { seat: Some(seat.into()), seat_token })
    }

    pub async fn submit(
        self: &Arc<Self>,
        caller: Caller,
        request: proto::SubmitMoveRequest,
    ) -> Result<served::SubmitMoveResponse> {
        let (host, arrived) = (self.clone(), Instant::now());
        let table = self.table(parse_id(&request.match_id)?).await?;
        to_the_end(async move {
            let outcome = host
                .commit(&table, |state: &State, draft: &mut Draft| {
                    draft_submit(&table, state, draft, caller, &request)
                })
                .await;
            host.count_move(
                &table,
                request.decision_id,
                request.r#move,
                outcome.as_ref().err(),
                arrived,
            );
            outcome
        })
        .await
    }

    /// Counts a move, and keeps one that the rules refused for the log. Gives the number that
    /// they have refused for its decision, or 0 if they did not refuse this one.
    pub(super) fn count_move(
        &self,
        table: &Table,
        decision_id: u32,
        mv: Option<proto::Move>,
        error: Option<&Error>,
        arrived: Instant,
    ) -> u32 {
        let Some(error) = error else {
            self.metrics.move_seconds.observe(arrived.elapsed().as_secs_f64());
            return 0;
        };
        if !matches!(error.reason, ErrorReason::InvalidMove | ErrorReason::IllegalMove) {
            return 0;
        }
        self.metrics.moves_refused.inc();
        let refused = &mut table.state.lock().refused;
        let place = refused.iter().position(|(id, _)| *id == decision_id).unwrap_or_else(|| {
            refused.push((decision_id, proto::Remarks::default()));
            refused.len() - 1
        });
        let remarks = &mut refused[place].1;
        if remarks.refused.len() < MAX_REFUSED {
            remarks.refused.push(proto::RefusedMove { r#move: mv, message: error.message.clone() });
        }
        remarks.refused_count = remarks.refused_count.saturating_add(1);
        remarks.refused_count
    }

    pub async fn resign(self: &Arc<Self>, caller: Caller, id: &str) -> Result<()> {
        self.change(id, move |table, position, draft| {
            let seat = table.seat(position, caller)?;
            if position.game.view(Viewer::Spectator).present().contains(seat) {
                check_playing(position)?;
                draft.leave(seat, LeaveReason::Resigned);
            }
            Ok(())
        })
        .await
    }

    pub async fn abort(self: &Arc<Self>, caller: Caller, id: &str) -> Result<()> {
        self.change(id, move |table, position, draft| {
            table.check_host(position, caller).map(|()| draft.stop(EndReason::Aborted))
        })
        .await
    }

    /// Commits a change that has no answer, once the match has been dealt if it can be.
    async fn change(
        self: &Arc<Self>,
        id: &str,
        change: impl Fn(&Table, &Position, &mut Draft) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let (host, table) = (self.clone(), self.table(parse_id(id)?).await?);
        to_the_end(async move {
            host.tend(&table).await;
            host.commit(&table, |state: &State, draft: &mut Draft| {
                change(&table, &state.position, draft).and_then(|()| draft.finish())
            })
            .await
        })
        .await
    }

    pub async fn delete(&self, caller: Caller, id: &str) -> Result<()> {
        let table = self.current_table(id).await?;
        {
            let position = &table.state.lock().position;
            table.check_host(position, caller)?;
            if !position.game.is_over() {
                return Err(Error::new(
                    ErrorReason::MatchRunning,
                    "the match is not over; abort it first",
                ));
            }
        }
        self.remove(&table).await
    }

    pub(super) async fn remove(&self, table: &Table) -> Result<()> {
        if !table.ephemeral {
            // Whatever comes of this call, the store is asked before the match is used again.
            table.state.lock().in_doubt = true;
            self.store.delete(table.id).await?;
        }
        self.tables.write().remove(&table.id);
        Ok(())
    }
}

/// Credentials, then a repeat, then freshness, then the rules.
fn draft_submit(
    table: &Table,
    state: &State,
    draft: &mut Draft,
    caller: Caller,
    request: &proto::SubmitMoveRequest,
) -> Result<served::SubmitMoveResponse> {
    let seat = table.seat(&state.position, caller)?;
    if !(1..=MAX_REQUEST_ID).contains(&request.request_id.len()) {
        return Err(Error::invalid(format!(
            "request_id must have 1 to {MAX_REQUEST_ID} characters, and be new for each move"
        )));
    }
    let mv = request.r#move.unwrap_or_default().encode_to_vec();
    let asked = Request {
        id: fingerprint(&[&[seat.index() as u8], request.request_id.as_bytes()]),
        content: fingerprint(&[&request.decision_id.to_le_bytes(), &mv, request.note.as_bytes()]),
    };
    let answer = |record: &Record, position: Option<&Position>| {
        let seq = record.events.last().map_or(0, |event| event.seq);
        let Some(position) = position else {
            return served::SubmitMoveResponse { seq, ..Default::default() };
        };
        let seen = |event: &proto::Event| {
            wire::encoded_seen(position.game.rules(), event.clone(), Viewer::Seat(seat))
        };
        served::SubmitMoveResponse {
            seq,
            events: record.events.iter().map(seen).collect(),
            decision: position.decision(seat, record.at),
        }
    };
    if let Some(record) = state.history.answered(asked)? {
        let then = (!request.brief)
            .then(|| table.position_at(state, answer(&record, None).seq))
            .transpose()?;
        return Ok(answer(&record, then.as_ref()));
    }
    draft.record.request = Some(asked);
    draft_move(state, draft, seat, request.decision_id, request.r#move.as_ref(), &request.note)?;
    Ok(answer(&draft.record, (!request.brief).then_some(&*draft.position)))
}

/// Freshness, then the rules.
pub(super) fn draft_move(
    state: &State,
    draft: &mut Draft,
    seat: Seat,
    decision_id: u32,
    mv: Option<&proto::Move>,
    note: &str,
) -> Result<()> {
    let position = &state.position;
    if decision_id == 0 {
        return Err(Error::invalid(
            "decision_id is missing; take it from the decision that the move answers",
        ));
    }
    check_playing(position)?;
    match position.decision_id(seat) {
        Some(pending) if pending == decision_id => {}
        pending => {
            let now =
                pending.map_or("it has none now".into(), |pending| format!("that is {pending}"));
            return Err(Error::new(
                ErrorReason::StaleDecision,
                format!("decision {decision_id} is not seat {seat}'s pending one; {now}"),
            ));
        }
    }
    let invalid = |message| Error::new(ErrorReason::InvalidMove, message);
    if note.len() > NOTE {
        return Err(invalid(format!("a note has at most {NOTE} bytes, not {}", note.len())));
    }
    let mv = wire::move_from_proto(position.game.rules(), mv).map_err(|error| invalid(error.0))?;
    draft.play(seat, mv, proto::Remarks { note: note.into(), ..state.remarks(seat) })?;
    draft.finish()
}

/// The deal waits for the next commit, since it depends on this nonce.
pub(super) fn take_seat(draft: &mut Draft, seat: Seat, name: &str, nonce: &[u8]) -> Result<()> {
    if nonce.len() > MAX_NONCE {
        return Err(Error::invalid(format!(
            "a nonce has at most {MAX_NONCE} bytes, not {}",
            nonce.len()
        )));
    }
    let name =
        if name.is_empty() { draft.position.player(seat).name.to_string() } else { name.into() };
    draft.join(proto::Joined { seat: Some(seat.into()), name, nonce: nonce.into() });
    draft.finish()
}

fn open_seat(position: &Position, asked: Option<u32>) -> Result<Seat> {
    let asked = asked.map(|seat| wire::seat_from_proto(&position.game, Some(seat))).transpose()?;
    if position.game.is_over() {
        return Err(Error::match_over());
    }
    let free: crate::rules::Seats = position
        .awaited
        .iter()
        .filter(|&seat| position.player(seat).occupant == Occupant::Open)
        .collect();
    match asked {
        Some(seat) if free.contains(seat) => Ok(seat),
        Some(seat) => Err(Error::new(
            ErrorReason::SeatTaken,
            format!("seat {seat} is not open; open seats: {free}"),
        )),
        None => free.first().ok_or_else(|| Error::new(ErrorReason::SeatTaken, "no seat is open")),
    }
}

fn check_playing(position: &Position) -> Result<()> {
    match position.state() {
        MatchState::Ended => Err(Error::match_over()),
        MatchState::Waiting => Err(Error::new(
            ErrorReason::MatchWaiting,
            format!("the match is waiting for seats {}", position.awaited),
        )),
        _ => Ok(()),
    }
}
