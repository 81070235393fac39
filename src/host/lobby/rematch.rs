//! The one match that follows a finished one.
//!
//! Its id follows from the old match's, so all who ask meet in it, through any server. A seat's
//! new token follows from its old one, so asking again gets the same.

use std::sync::Arc;

use super::creation::{CreateRequest, Lobby, fingerprint_of};
use crate::game::Seed;
use crate::host::auth::Caller;
use crate::host::error::{Error, Result};
use crate::host::limits::{SEAT_REMATCHES, check_secret_request_id};
use crate::host::matches::{
    Draft, LiveMatch, LiveState, Occupant, Role, SeatState, Snapshot, denied, take_seat,
};
use crate::host::uncancelled::uncancelled;
use crate::log::Log;
use crate::proto::{self, ErrorReason, PlayerKind};
use crate::rules::Seat;
use crate::scheduler::Job;
use crate::store::{Digest, random};
use crate::wire;

impl Lobby {
    /// `bearer` is the caller's own token.
    pub async fn rematch(
        self: &Arc<Self>,
        caller: Caller,
        bearer: &str,
        request: proto::RematchRequest,
    ) -> Result<proto::RematchResponse> {
        let old = self.matches.current(&request.match_id).await?;
        let seat = self
            .matches
            .check(&old, move |live, snapshot| requesting_seat(live, snapshot, caller))
            .await?;
        check_secret_request_id(&request.request_id)?;
        let (lobby, by_seat) = (self.clone(), seat.is_some());
        let live =
            uncancelled(async move { lobby.open_rematch(caller, old, by_seat).await }).await?;
        let match_id = live.id.to_string();
        let Some(seat) = seat else {
            return Ok(proto::RematchResponse { match_id, ..Default::default() });
        };
        let tokens = live.tokens(&self.matches.auth);
        let (seat_token, hash) = (tokens.token("rematch", bearer), tokens.hash("rematch", bearer));
        let take = move |_: &LiveMatch, state: &LiveState, draft: &mut Draft| {
            take_place(&state.snapshot, draft, seat, &hash, &request.nonce)
        };
        let seat = self.matches.commit(live, take).await?;
        Ok(proto::RematchResponse { match_id, seat: Some(seat.into()), seat_token })
    }

    async fn open_rematch(
        &self,
        caller: Caller,
        old: Arc<LiveMatch>,
        by_seat: bool,
    ) -> Result<Arc<LiveMatch>> {
        let (auth, cache) = (&self.matches.auth, &self.matches.cache);
        // No caller is ever given this, so none can make a match with the rematch's id.
        let request_id = old.tokens(auth).token("next match", "");
        let requester = self.requester(caller, old.owner, &request_id, fingerprint_of(&()))?;
        let id = self.id_for(&requester);
        match cache.get(id).await {
            Err(error) if error.reason == ErrorReason::MatchNotFound => {}
            found => return found,
        }
        if !old.owner.map_or_else(|| !auth.asks_for_keys(), |owner| auth.is_active(owner)) {
            let message = "the account that made this match may make no more";
            return Err(Error::new(ErrorReason::NotAllowed, message));
        }
        let (scheduler, heavy) = (&self.matches.context.scheduler, old.is_heavy());
        let create =
            scheduler.run_if(heavy, requester.tenant, move |job| like(&old, by_seat, job)).await?;
        // Each is charged to the account, whose storage one player's token must not be able to fill.
        if create.seat_rematches > SEAT_REMATCHES {
            let message = format!(
                "seats may make {SEAT_REMATCHES} rematches in a row; the host must ask for this one first"
            );
            return Err(Error::new(ErrorReason::LimitReached, message));
        }
        match self.open(&requester, create).await? {
            Some(live) => Ok(live),
            None => cache.current(id).await.map_err(|error| match error.reason {
                ErrorReason::MatchNotFound => Error::deleted(id),
                _ => error,
            }),
        }
    }
}

/// The seat that asks; none for the host.
fn requesting_seat(live: &LiveMatch, snapshot: &Snapshot, caller: Caller) -> Result<Option<Seat>> {
    let seat = match live.role(snapshot, caller)? {
        Role::Seat(seat) | Role::Absent(seat) => Some(seat),
        Role::Host => None,
        _ => return Err(denied(caller, "that takes a seat's token, or the host's")),
    };
    if !snapshot.game.is_over() {
        return Err(Error::new(
            ErrorReason::MatchRunning,
            "a rematch follows a match that is over",
        ));
    }
    Ok(seat)
}

/// A match with an old one's settings and its last players, and new cards.
fn like(old: &LiveMatch, by_seat: bool, _: &Job<'_>) -> CreateRequest {
    let (config, snapshot) = (old.config(), old.state.lock().snapshot.clone());
    let player = |seat: &SeatState| match seat.holder() {
        Some(holder) => proto::Player {
            user_id: seat.user_id.to_string(),
            ..wire::player(PlayerKind::Reserved, &*holder.name)
        },
        None if seat.is_bot() => wire::player(PlayerKind::Bot, &*seat.name),
        None => wire::player(PlayerKind::Open, ""),
    };
    let (rules, players) = (snapshot.game.rules(), snapshot.players.iter().map(player).collect());
    let mut log = Log::new(String::new(), rules, players, &Seed(random()));
    log.header = proto::LogHeader {
        practice: old.practice.then(proto::Practice::default),
        clock: config.header.clock,
        managed: config.header.managed,
        timeout_bot: config.header.timeout_bot,
        rematch_of: old.id.to_string(),
        ..log.header
    };
    CreateRequest {
        labels: config.labels,
        listed: old.listed,
        ephemeral: old.ephemeral,
        await_nonces: config.await_nonces,
        shared_controls: config.shared_controls,
        seat_rematches: if by_seat { config.seat_rematches + 1 } else { 0 },
        kept_tokens: Some([config.host_token, config.spectator_token]),
        ..CreateRequest::new(rules.clone(), log)
    }
}

/// Gives the seat that was kept for a player to the token with this hash, unless it has one.
fn take_place(
    snapshot: &Snapshot,
    draft: &mut Draft,
    seat: Seat,
    hash: &[u8],
    nonce: &[u8],
) -> Result<Seat> {
    if let Some(taken) = Digest::from_slice(hash).and_then(|token| snapshot.seat_of(token)) {
        return Ok(taken);
    }
    if snapshot.game.is_over() {
        return Err(Error::match_over());
    }
    let is_kept =
        |player: &SeatState| player.occupant == Occupant::Reserved && player.secret.is_none();
    if !(snapshot.awaited.contains(seat) && is_kept(snapshot.player(seat))) {
        let message = format!("the rematch no longer keeps a place for seat {seat}");
        return Err(Error::new(ErrorReason::SeatTaken, message));
    }
    draft.record.token = hash.into();
    take_seat(draft, seat, "", nonce).map(|()| seat)
}
