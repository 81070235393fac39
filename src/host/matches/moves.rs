//! Turning a join or a move into a draft, or refusing it.

use std::mem::discriminant;

use prost::Message;

use super::access::Role;
use super::draft::Draft;
use super::encoder::Encoder;
use super::live::{LiveMatch, LiveState};
use super::record::{CommitRecord, Fingerprints};
use super::snapshot::Snapshot;
use crate::game::{Move, Viewer};
use crate::host::auth::{Auth, Caller};
use crate::host::error::{Error, Result};
use crate::host::limits::{
    NOTE, check_name, check_request_id, check_secret_request_id, check_user_id,
};
use crate::log::MAX_NONCE;
use crate::proto::{self, ErrorReason, MatchState, event::Kind, served};
use crate::rules::{Rules, Seat};
use crate::store::Digest;
use crate::text::parse_move;
use crate::wire;

const MAX_MOVE_TEXT: usize = 64;

/// The answer's token is empty for a caller that came with the seat's own.
pub(in crate::host) fn draft_join(
    auth: &Auth,
    live: &LiveMatch,
    state: &LiveState,
    draft: &mut Draft,
    caller: Caller,
    request: &proto::JoinMatchRequest,
) -> Result<proto::JoinMatchResponse> {
    let snapshot = &state.snapshot;
    let own = match live.role(snapshot, caller)? {
        Role::Seat(seat) | Role::Absent(seat)
            if request.seat.is_none_or(|asked| asked == u32::from(seat)) =>
        {
            Some(seat)
        }
        Role::Stranger => auth.authorize(caller).map(|_| None)?,
        _ => None,
    };
    check_secret_request_id(&request.request_id)?;
    check_name(&request.name)?;
    check_user_id(&request.user_id)?;
    if !request.user_id.is_empty() {
        live.check_host(snapshot, caller)?;
    }
    let tokens = live.tokens(auth);
    let seat_token =
        if own.is_some() { String::new() } else { tokens.token("open", &request.request_id) };
    let asked =
        Fingerprints::of(&[b"join", request.request_id.as_bytes()], &[&request.encode_to_vec()]);
    if let Some(Kind::Joined(joined)) =
        state.history.answered(asked)?.and_then(|mut record| record.events.swap_remove(0).kind)
    {
        // Its seat may have been renumbered since.
        let token = Digest::from_slice(&tokens.hash("open", &request.request_id));
        let seat = own.or_else(|| snapshot.seat_of(token?)).map(u32::from).or(joined.seat);
        return Ok(proto::JoinMatchResponse { seat, seat_token });
    }
    let seat = own.map_or_else(|| open_seat(snapshot, request.seat), Ok)?;
    let player = snapshot.player(seat);
    // A seat that comes back, or comes after the deal, just learns its number.
    if snapshot.state() == MatchState::Waiting && !player.joined && !player.is_bot() {
        draft.record.user_id.clone_from(&request.user_id);
        draft.record.request = Some(asked);
        draft.record.token =
            if own.is_some() { Vec::new() } else { tokens.hash("open", &request.request_id) };
        take_seat(draft, seat, &request.name, &request.nonce)?;
    }
    Ok(proto::JoinMatchResponse { seat: Some(seat.into()), seat_token })
}

/// What came of a move that was accepted.
pub(super) enum Submitted {
    Answered(served::SubmitMoveResponse),
    /// It is a repeat, and the match has moved on since this record answered it.
    Earlier(Seat, CommitRecord),
}

/// Checks in this order: the credential, whether the request is a repeat, the decision, the move.
pub(super) fn draft_submit(
    live: &LiveMatch,
    state: &LiveState,
    draft: &mut Draft,
    caller: Caller,
    request: &proto::SubmitMoveRequest,
) -> Result<Submitted> {
    let seat = live.seat(&state.snapshot, caller)?;
    check_request_id(&request.request_id)?;
    let (id, note) = (request.decision_id, &request.note);
    let (mv, issued) = (
        request.r#move.unwrap_or_default().encode_to_vec(),
        state.snapshot.player(seat).tokens_issued,
    );
    // Each of a seat's tokens has request ids of its own. Stored fingerprints lack the last parts.
    let requester = [&[seat.index() as u8], request.request_id.as_bytes(), &issued.to_le_bytes()];
    let content = [&id.to_le_bytes(), &mv[..], note.as_bytes(), request.move_text.as_bytes()];
    let asked = Fingerprints::of(
        &requester[..if issued == 0 { 2 } else { 3 }],
        &content[..if request.move_text.is_empty() { 3 } else { 4 }],
    );
    let answered = |record: &CommitRecord, snapshot: &Snapshot| {
        Submitted::Answered(answer(
            seat,
            record,
            (!request.brief).then_some(snapshot),
            request.include_text,
        ))
    };
    if let Some(record) = state.history.answered(asked)? {
        let at_hand = request.brief || last_seq(&record) == state.snapshot.seq;
        return Ok(if at_hand {
            answered(&record, &state.snapshot)
        } else {
            Submitted::Earlier(seat, record)
        });
    }
    draft.record.request = Some(asked);
    let mut mv = request.r#move;
    if !request.move_text.is_empty() {
        check_decision(&state.snapshot, seat, id)?;
        mv = Some(read_move_text(&state.snapshot, seat, request)?.into());
    }
    draft_move(state, draft, seat, id, mv.as_ref(), note)?;
    Ok(answered(&draft.record, &draft.snapshot))
}

/// The answer to the move in a record. `after` is the snapshot that follows it, unless the answer
/// is to be brief.
pub(super) fn answer(
    seat: Seat,
    record: &CommitRecord,
    after: Option<&Snapshot>,
    include_text: bool,
) -> served::SubmitMoveResponse {
    let seq = last_seq(record);
    let Some(snapshot) = after else {
        return served::SubmitMoveResponse { seq, ..Default::default() };
    };
    let encoder = Encoder { snapshot, viewer: Viewer::Seat(seat), include_text };
    let events = record.events.iter().map(|event| encoder.event(event.clone())).collect();
    served::SubmitMoveResponse { seq, events, decision: encoder.decision(record.at) }
}

pub(super) fn last_seq(record: &CommitRecord) -> u32 {
    record.events.last().map_or(0, |event| event.seq)
}

/// Checks that the decision is the pending one, and then the move.
pub(in crate::host) fn draft_move(
    state: &LiveState,
    draft: &mut Draft,
    seat: Seat,
    decision_id: u32,
    mv: Option<&proto::Move>,
    note: &str,
) -> Result<()> {
    check_decision(&state.snapshot, seat, decision_id)?;
    let mv = read_move(state.snapshot.game.rules(), mv, note)?;
    draft.play(seat, mv, proto::Remarks { note: note.into(), ..state.remarks(seat) })?;
    draft.finish()
}

fn check_decision(snapshot: &Snapshot, seat: Seat, decision_id: u32) -> Result<()> {
    if decision_id == 0 {
        return Err(Error::invalid(
            "decision_id is missing; take it from the decision that the move answers",
        ));
    }
    check_playing(snapshot)?;
    match snapshot.decision_id(seat) {
        Some(pending) if pending == decision_id => Ok(()),
        pending => {
            let now =
                pending.map_or("it has none now".into(), |pending| format!("that is {pending}"));
            Err(Error::new(
                ErrorReason::StaleDecision,
                format!("decision {decision_id} is not seat {seat}'s pending one; {now}"),
            ))
        }
    }
}

fn read_move_text(
    snapshot: &Snapshot,
    seat: Seat,
    request: &proto::SubmitMoveRequest,
) -> Result<Move> {
    if request.r#move.is_some() || request.move_text.len() > MAX_MOVE_TEXT {
        return Err(Error::invalid(format!(
            "give either move, or move_text of at most {MAX_MOVE_TEXT} bytes"
        )));
    }
    let legal = Vec::from_iter(snapshot.game.legal(seat).iter());
    parse_move(snapshot.game.rules(), &request.move_text, &legal).map_err(|error| {
        let examples = Vec::from_iter(
            legal
                .chunk_by(|a, b| discriminant(a) == discriminant(b))
                .map(|it| format!("\"{}\"", it[0])),
        );
        Error::new(
            ErrorReason::InvalidMove,
            format!("{error}; legal moves include {}", examples.join(", ")),
        )
    })
}

/// The move in an answer, if it and its note are well formed. It may still be illegal.
pub(crate) fn read_move(rules: &Rules, mv: Option<&proto::Move>, note: &str) -> Result<Move> {
    let invalid = |message| Error::new(ErrorReason::InvalidMove, message);
    if note.len() > NOTE {
        return Err(invalid(format!("a note has at most {NOTE} bytes, not {}", note.len())));
    }
    wire::move_from_proto(rules, mv).map_err(|error| invalid(error.0))
}

/// A practice match whose host chose the seed takes no nonce, so that the seed fixes its deals.
pub(in crate::host) fn take_seat(
    draft: &mut Draft,
    seat: Seat,
    name: &str,
    nonce: &[u8],
) -> Result<()> {
    if nonce.len() > MAX_NONCE {
        return Err(Error::invalid(format!(
            "a nonce has at most {MAX_NONCE} bytes, not {}",
            nonce.len()
        )));
    }
    let name =
        if name.is_empty() { draft.snapshot.player(seat).name.to_string() } else { name.into() };
    let nonce = if draft.snapshot.roster.seed_is_chosen { Vec::new() } else { nonce.into() };
    draft.push(Kind::Joined(proto::Joined { seat: Some(seat.into()), name, nonce }))?;
    draft.finish()
}

fn open_seat(snapshot: &Snapshot, asked: Option<u32>) -> Result<Seat> {
    let asked = asked.map(|seat| wire::seat_from_proto(&snapshot.game, Some(seat))).transpose()?;
    if snapshot.game.is_over() {
        return Err(Error::match_over());
    }
    let free = snapshot.open_seats();
    match asked {
        Some(seat) if free.contains(seat) => Ok(seat),
        Some(seat) => Err(Error::new(
            ErrorReason::SeatTaken,
            format!("seat {seat} is not open; open seats: {free}"),
        )),
        None => free.first().ok_or_else(|| Error::new(ErrorReason::SeatTaken, "no seat is open")),
    }
}

pub(super) fn check_playing(snapshot: &Snapshot) -> Result<()> {
    match snapshot.state() {
        MatchState::Ended => Err(Error::match_over()),
        MatchState::Waiting => Err(Error::new(
            ErrorReason::MatchWaiting,
            format!("the match is waiting for seats {}", snapshot.awaited),
        )),
        _ => Ok(()),
    }
}
