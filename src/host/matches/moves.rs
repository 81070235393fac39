//! Turning a join or a move into a draft, or refusing it.

use prost::Message;

use super::access::Role;
use super::draft::Draft;
use super::live::{LiveMatch, LiveState};
use super::record::{CommitRecord, Fingerprints, fingerprint};
use super::snapshot::{Occupant, Snapshot};
use crate::game::{Move, Viewer};
use crate::host::auth::{Auth, Caller};
use crate::host::error::{Error, Result};
use crate::host::limits::{NOTE, check_name, check_secret_request_id};
use crate::log::MAX_NONCE;
use crate::proto::{self, ErrorReason, MatchState, event::Kind, served};
use crate::rules::{Rules, Seat, Seats};
use crate::wire;

const MAX_REQUEST_ID: usize = 128;

/// The answer's token is empty for a caller that came with the seat's own.
pub(super) fn draft_join(
    auth: &Auth,
    live: &LiveMatch,
    state: &LiveState,
    draft: &mut Draft,
    caller: Caller,
    request: &proto::JoinMatchRequest,
) -> Result<proto::JoinMatchResponse> {
    let snapshot = &state.snapshot;
    let own = match live.role(snapshot, caller)? {
        Role::Seat(seat) if request.seat.is_none_or(|asked| asked == u32::from(seat)) => Some(seat),
        Role::Stranger => auth.authorize(caller).map(|_| None)?,
        _ => None,
    };
    check_secret_request_id(&request.request_id)?;
    check_name(&request.name)?;
    let tokens = live.tokens(auth);
    let seat_token =
        if own.is_some() { String::new() } else { tokens.token("open", &request.request_id) };
    let asked = Fingerprints {
        id: fingerprint(&[b"join", request.request_id.as_bytes()]),
        content: fingerprint(&[&request.encode_to_vec()]),
    };
    if let Some(Kind::Joined(joined)) =
        state.history.answered(asked)?.and_then(|mut record| record.events.swap_remove(0).kind)
    {
        return Ok(proto::JoinMatchResponse { seat: joined.seat, seat_token });
    }
    let seat = own.map_or_else(|| open_seat(snapshot, request.seat), Ok)?;
    // A seat that comes back, or comes after the deal, just learns its number.
    if snapshot.state() == MatchState::Waiting && !snapshot.player(seat).joined {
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
    if !(1..=MAX_REQUEST_ID).contains(&request.request_id.len()) {
        return Err(Error::invalid(format!(
            "request_id must have 1 to {MAX_REQUEST_ID} characters, and be new for each move"
        )));
    }
    let mv = request.r#move.unwrap_or_default().encode_to_vec();
    let asked = Fingerprints {
        id: fingerprint(&[&[seat.index() as u8], request.request_id.as_bytes()]),
        content: fingerprint(&[&request.decision_id.to_le_bytes(), &mv, request.note.as_bytes()]),
    };
    let answered = |record: &CommitRecord, snapshot: &Snapshot| {
        Submitted::Answered(answer(seat, record, (!request.brief).then_some(snapshot)))
    };
    if let Some(record) = state.history.answered(asked)? {
        let at_hand = request.brief || last_seq(&record) == state.snapshot.seq;
        return Ok(if at_hand {
            answered(&record, &*state.snapshot)
        } else {
            Submitted::Earlier(seat, record)
        });
    }
    draft.record.request = Some(asked);
    draft_move(state, draft, seat, request.decision_id, request.r#move.as_ref(), &request.note)?;
    Ok(answered(&draft.record, &*draft.snapshot))
}

/// The answer to the move in a record. `after` is the snapshot that follows it, unless the answer
/// is to be brief.
pub(super) fn answer(
    seat: Seat,
    record: &CommitRecord,
    after: Option<&Snapshot>,
) -> served::SubmitMoveResponse {
    let seq = last_seq(record);
    let Some(snapshot) = after else {
        return served::SubmitMoveResponse { seq, ..Default::default() };
    };
    let seen = |event: &proto::Event| {
        wire::encoded_seen(snapshot.game.rules(), event.clone(), Viewer::Seat(seat))
    };
    let events = record.events.iter().map(seen).collect();
    served::SubmitMoveResponse { seq, events, decision: snapshot.decision(seat, record.at) }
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
    let snapshot = &state.snapshot;
    if decision_id == 0 {
        return Err(Error::invalid(
            "decision_id is missing; take it from the decision that the move answers",
        ));
    }
    check_playing(snapshot)?;
    match snapshot.decision_id(seat) {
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
    let mv = read_move(snapshot.game.rules(), mv, note)?;
    draft.play(seat, mv, proto::Remarks { note: note.into(), ..state.remarks(seat) })?;
    draft.finish()
}

/// The move in an answer, if it and its note are well formed. It may still be illegal.
pub(crate) fn read_move(rules: &Rules, mv: Option<&proto::Move>, note: &str) -> Result<Move> {
    let invalid = |message| Error::new(ErrorReason::InvalidMove, message);
    if note.len() > NOTE {
        return Err(invalid(format!("a note has at most {NOTE} bytes, not {}", note.len())));
    }
    wire::move_from_proto(rules, mv).map_err(|error| invalid(error.0))
}

/// The deal waits for the next commit, since it depends on this nonce.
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
    draft.join(proto::Joined { seat: Some(seat.into()), name, nonce: nonce.into() });
    draft.finish()
}

fn open_seat(snapshot: &Snapshot, asked: Option<u32>) -> Result<Seat> {
    let asked = asked.map(|seat| wire::seat_from_proto(&snapshot.game, Some(seat))).transpose()?;
    if snapshot.game.is_over() {
        return Err(Error::match_over());
    }
    let free: Seats = snapshot
        .awaited
        .iter()
        .filter(|&seat| snapshot.player(seat).occupant == Occupant::Open)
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
