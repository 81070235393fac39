//! Turning a request to change a match's seats into a draft, or refusing it.
//!
//! Whoever gets a seat's token, or runs the remote bot that gets the seat, learns that seat's
//! cards. So the host may arrange either only in a managed match, or for a seat that nobody has
//! had. A built-in bot tells nobody what it sees.

use prost::Message;

use super::access::{Role, denied};
use super::draft::Draft;
use super::live::{LiveMatch, LiveState};
use super::record::Fingerprints;
use super::snapshot::Snapshot;
use crate::game::LeaveReason;
use crate::host::auth::{Auth, Caller, Credential};
use crate::host::error::{Error, Result};
use crate::host::limits::{
    HOST_SEAT_CHANGES, OWN_SEAT_CHANGES, check_name, check_secret_request_id, check_user_id,
};
use crate::proto::{
    self, ErrorReason, MatchState, PlayerKind, SeatChange, SeatChangeCause, event::Kind,
};
use crate::rules::Seat;
use crate::store::Digest;
use crate::wire;

/// What looking up the bot that a request names gave: its owner, if it is a remote one. A failure
/// counts only once the caller is known to be allowed, and the request to be no repeat.
pub(in crate::host) type BotLookup = Result<Option<Digest>>;

/// Takes the caller's seat out of the match, or frees it if nothing has been dealt.
pub(super) fn draft_resign(
    live: &LiveMatch,
    snapshot: &Snapshot,
    draft: &mut Draft,
    caller: Caller,
) -> Result<()> {
    let has_left =
        |token| snapshot.roster.former.iter().any(|it| it.left && it.token == Some(token));
    if matches!(caller.credential, Credential::Token(token) if has_left(token)) {
        return Ok(());
    }
    let (Role::Seat(seat) | Role::Absent(seat)) = live.role(snapshot, caller)? else {
        return Err(denied(caller, "that takes a seat's token"));
    };
    match snapshot.state() {
        _ if !snapshot.is_present(seat) => {}
        MatchState::Ended => return Err(Error::match_over()),
        MatchState::Waiting => {
            check_change_limit(snapshot, seat, SeatChangeCause::Player)?;
            draft.change_seat(seat, SeatChange::Freed, "", SeatChangeCause::Player)?;
        }
        _ => draft.leave(seat, LeaveReason::Resigned),
    }
    Ok(())
}

/// Gives each awaited seat to a bot, or drops it if `fill_with` is empty.
pub(in crate::host) fn draft_start(
    live: &LiveMatch,
    snapshot: &Snapshot,
    draft: &mut Draft,
    caller: Caller,
    (fill_with, bot): (&str, &BotLookup),
) -> Result<()> {
    live.check_controls(snapshot, caller)?;
    if snapshot.awaited.is_empty() {
        return draft.finish();
    }
    if snapshot.game.is_over() {
        return Err(Error::match_over());
    }
    if !fill_with.is_empty() {
        if let Some(owner) = bot.clone()? {
            check_remote_filler(live, snapshot, caller)?;
            draft.record.token = owner.0.to_vec();
        }
        for seat in snapshot.awaited.iter() {
            draft.change_seat(
                seat,
                snapshot.player(seat).change_to_bot(),
                fill_with,
                SeatChangeCause::Host,
            )?;
        }
        return draft.finish();
    }
    let (rules, kept) = (snapshot.game.rules(), snapshot.players.len() - snapshot.awaited.len());
    let waiting = |why| {
        Error::new(ErrorReason::MatchWaiting, format!("{why}; wait, or name a bot as fill_with"))
    };
    if snapshot.roster.lineup.has_begun() {
        return Err(waiting(
            "a fork has been dealt to all its seats, so none can be dropped".into(),
        ));
    }
    if !rules.seat_counts().contains(&kept) {
        let (name, fewest) = (rules.name(), *rules.seat_counts().start());
        return Err(waiting(format!("{name} needs {fewest} seats, and {kept} would remain")));
    }
    let seats = snapshot.awaited.iter().map(u32::from).collect();
    draft.push(Kind::SeatsDropped(proto::SeatsDropped { seats }))?;
    draft.finish()
}

/// Gives the seat's new token, or an empty one if it gets none.
pub(in crate::host) fn draft_set_seat(
    auth: &Auth,
    live: &LiveMatch,
    state: &LiveState,
    draft: &mut Draft,
    caller: Caller,
    (request, bot): (&proto::SetSeatRequest, &BotLookup),
) -> Result<String> {
    let (snapshot, tokens) = (&*state.snapshot, live.tokens(auth));
    let is_reserved = request.player.as_ref().is_some_and(|it| it.kind() == PlayerKind::Reserved);
    let token = if is_reserved { tokens.token("set", &request.request_id) } else { String::new() };
    // The request may have ended the very token that repeats it, so that is checked first.
    let requester = match caller.credential {
        Credential::Token(secret) | Credential::Key { account: secret, .. } => secret.0,
        Credential::Anonymous => [0; 32],
    };
    let asked = Fingerprints::of(
        &[b"seat", &requester, request.request_id.as_bytes()],
        &[&request.encode_to_vec()],
    );
    if state.history.answered(asked)?.is_some() {
        return Ok(token);
    }
    let (seat, cause) = subject(live, snapshot, caller, (request, bot))?;
    check_secret_request_id(&request.request_id)?;
    if snapshot.game.is_over() {
        return Err(Error::match_over());
    }
    if !snapshot.is_present(seat) {
        return Err(Error::new(ErrorReason::SeatTaken, format!("seat {seat} has left the match")));
    }
    check_change_limit(snapshot, seat, cause)?;
    if request.remove && cause != SeatChangeCause::Host {
        return Err(denied(caller, "only the host may remove a player; a player resigns"));
    }
    draft.record.request = Some(asked);
    let (old, waiting) = (snapshot.player(seat), snapshot.state() == MatchState::Waiting);
    let new = request.player.clone().unwrap_or_default();
    check_name(&new.name)?;
    check_user_id(&new.user_id)?;
    if !new.user_id.is_empty() {
        live.check_host(snapshot, caller)?;
    }
    let kind = request.player.as_ref().map(proto::Player::kind);
    let (change, name) = match (kind, request.give_back, request.remove) {
        (Some(PlayerKind::Bot), false, remove) => {
            if let Some(owner) = bot.clone()? {
                check_may_show_cards(snapshot, seat, cause)?;
                draft.record.token = owner.0.to_vec();
            }
            (if remove { SeatChange::Bot } else { snapshot.player(seat).change_to_bot() }, new.name)
        }
        (Some(PlayerKind::Reserved), false, false) => {
            check_may_show_cards(snapshot, seat, cause)?;
            draft.record.token = tokens.hash("set", &request.request_id);
            // Another caller's request of the same id has made this very token.
            let known = |hash| {
                snapshot.seat_of(hash).is_some()
                    || snapshot.roster.former.iter().any(|it| it.token == Some(hash))
            };
            if Digest::from_slice(&draft.record.token).is_some_and(known) {
                return Err(Error::reused_request());
            }
            draft.record.user_id =
                if new.user_id.is_empty() { old.user_id.to_string() } else { new.user_id };
            let kept = old.holder().filter(|_| new.name.is_empty());
            (SeatChange::NewToken, kept.map_or(new.name, |holder| holder.name.to_string()))
        }
        (Some(PlayerKind::Open), false, false) | (None, false, true) if waiting => {
            (SeatChange::Freed, String::new())
        }
        (Some(PlayerKind::Open), false, false) => {
            let message = "a seat can be made open only before the deal";
            return Err(Error::new(ErrorReason::MatchRunning, message));
        }
        (None, false, true) => {
            draft.leave(seat, LeaveReason::Removed);
            return draft.finish().map(|()| token);
        }
        (None, true, false) => {
            let nobody = || {
                Error::new(
                    ErrorReason::SeatTaken,
                    format!("no bot stands in for a player at seat {seat}"),
                )
            };
            (SeatChange::GivenBack, old.absent.as_ref().ok_or_else(nobody)?.name.to_string())
        }
        _ => {
            return Err(Error::invalid(
                "give a player with a kind, or give_back, or remove; only remove and a bot go together",
            ));
        }
    };
    draft.change_seat(seat, change, &name, cause)?;
    draft.finish().map(|()| token)
}

/// The seat that a caller asks to change, if it may.
fn subject(
    live: &LiveMatch,
    snapshot: &Snapshot,
    caller: Caller,
    (request, bot): (&proto::SetSeatRequest, &BotLookup),
) -> Result<(Seat, SeatChangeCause)> {
    let (role, asked) = (live.role(snapshot, caller)?, request.seat);
    if let Some(own) = role.seat().filter(|&own| asked.is_none_or(|seat| seat == u32::from(own))) {
        return Ok((own, SeatChangeCause::Player));
    }
    let refusal = || denied(caller, "that takes the seat's own token, or the host's");
    live.check_controls(snapshot, caller).map_err(|_| refusal())?;
    let seat = wire::seat_from_proto(&snapshot.game, asked)?;
    // One player can neither take another's seat for good, nor learn its cards.
    let is_stand_in = |player: &proto::Player| {
        player.kind() == PlayerKind::Bot
            && !matches!(bot, Ok(Some(_)))
            && (snapshot.player(seat).holder().is_some() || snapshot.awaited.contains(seat))
    };
    let is_shared = !request.remove && request.player.as_ref().is_none_or(is_stand_in);
    (role == Role::Host || is_shared).then_some((seat, SeatChangeCause::Host)).ok_or_else(refusal)
}

fn check_may_show_cards(snapshot: &Snapshot, seat: Seat, cause: SeatChangeCause) -> Result<()> {
    let is_vacant = snapshot.open_seats().contains(seat);
    if cause == SeatChangeCause::Player || snapshot.roster.managed || is_vacant {
        return Ok(());
    }
    Err(Error::new(
        ErrorReason::NotAllowed,
        "a new token or a remote bot would learn this seat's cards, so the host may seat one only \
         in a match that was created as managed; a built-in bot may take the seat in any match",
    ))
}

/// A remote bot that fills the awaited seats stands in for any late player who has a token.
fn check_remote_filler(live: &LiveMatch, snapshot: &Snapshot, caller: Caller) -> Result<()> {
    let mut held = snapshot.awaited.iter().filter(|&seat| snapshot.player(seat).holder().is_some());
    held.try_for_each(|seat| {
        check_may_show_cards(snapshot, seat, SeatChangeCause::Host)?;
        live.check_host(snapshot, caller).map_err(|_| {
            denied(caller, "a remote bot would learn a late player's cards; name a built-in bot")
        })
    })
}

/// A match keeps a note of each change, and one that grows too long expires for all its players.
fn check_change_limit(snapshot: &Snapshot, seat: Seat, cause: SeatChangeCause) -> Result<()> {
    let (made, limit, who) = match cause {
        SeatChangeCause::Player => {
            (snapshot.player(seat).own_changes, OWN_SEAT_CHANGES, "a seat's players")
        }
        _ => (snapshot.roster.host_changes, HOST_SEAT_CHANGES, "the host"),
    };
    if made >= limit {
        let message = format!("{who} may make at most {limit} changes of seats in a match");
        return Err(Error::new(ErrorReason::LimitReached, message));
    }
    Ok(())
}
