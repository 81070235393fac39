//! Pairing strangers.
//!
//! The store has an *alias* for each pool's waiting match, which servers move on by
//! compare-and-swap when that match is full. So a pool has one waiting match, however many servers
//! are asked at once. A request also takes an alias for the match that it is about to join, so that
//! a repeat finds its seat there.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use prost::Message;
use tokio::sync::OwnedMutexGuard;

use super::creation::{Lobby, Requester};
use crate::host::auth::Caller;
use crate::host::error::{Error, Result};
use crate::host::limits::{OWN_SEAT_CHANGES, check_name, check_user_id};
use crate::host::matches::{
    Draft, LiveMatch, LiveState, Snapshot, Unsaved, draft_join, fingerprint,
};
use crate::host::uncancelled::uncancelled;
use crate::proto::{self, ErrorReason, PlayerKind};
use crate::scheduler::Job;
use crate::store::{Digest, MatchId, Store, random, random_id};

/// How often a request loses a seat to other servers' requests before it is told to try again.
const MAX_ATTEMPTS: usize = 32;

pub(crate) struct Pools {
    lobby: Arc<Lobby>,
    /// One server's requests for a pool take turns, or most would race for each seat and lose.
    turns: Mutex<HashMap<Digest, Weak<tokio::sync::Mutex<()>>>>,
}

/// A checked request.
struct Joiner {
    caller: Caller,
    /// Its fingerprint is the pool's.
    requester: Requester,
    pool: Digest,
    template: proto::CreateMatchRequest,
    join: proto::JoinMatchRequest,
}

impl Pools {
    pub(in crate::host) fn new(lobby: &Arc<Lobby>) -> Pools {
        Pools { lobby: lobby.clone(), turns: Mutex::default() }
    }

    pub async fn join_or_create(
        self: &Arc<Self>,
        caller: Caller,
        request: proto::JoinOrCreateRequest,
    ) -> Result<proto::JoinOrCreateResponse> {
        let joiner = self.check(caller, request)?;
        let (pools, turn) = (self.clone(), self.turn(joiner.pool).await);
        uncancelled(async move {
            let _turn = turn;
            pools.seat(&joiner).await
        })
        .await
    }

    fn check(&self, caller: Caller, request: proto::JoinOrCreateRequest) -> Result<Joiner> {
        let proto::JoinOrCreateRequest { request_id, pool, template, name, user_id } = request;
        let owner = self.lobby.matches.auth.authorize(caller)?;
        check_name(&name)?;
        check_user_id(&user_id)?;
        check_name(&pool).map_err(|error| Error::invalid(format!("pool: {}", error.message)))?;
        let mut template = template.ok_or_else(|| Error::invalid("template is missing"))?;
        let has = |kind| template.players.iter().any(|player| player.kind() == kind);
        if !has(PlayerKind::Open) || has(PlayerKind::Reserved) || template.ephemeral {
            return Err(Error::invalid(
                "a template needs an open seat, and may have no reserved seat and not be ephemeral",
            ));
        }
        template.request_id.clear();
        let pool = alias(owner, &[b"pool", pool.as_bytes(), &template.encode_to_vec()]);
        let requester =
            self.lobby.requester(caller, owner, &request_id, fingerprint(&[&pool.0]))?;
        // With no account, nobody could read it.
        let user_id = owner.map_or(String::new(), |_| user_id);
        let join = proto::JoinMatchRequest { request_id, name, user_id, ..Default::default() };
        Ok(Joiner { caller, requester, pool, template, join })
    }

    async fn turn(&self, pool: Digest) -> OwnedMutexGuard<()> {
        let turn = {
            let mut turns = self.turns.lock();
            turns.get(&pool).and_then(Weak::upgrade).unwrap_or_else(|| {
                if turns.len() == turns.capacity() {
                    turns.retain(|_, turn| turn.strong_count() > 0);
                }
                let turn = Arc::default();
                turns.insert(pool, Arc::downgrade(&turn));
                turn
            })
        };
        turn.lock_owned().await
    }

    async fn seat(&self, joiner: &Joiner) -> Result<proto::JoinOrCreateResponse> {
        let requester = &joiner.requester;
        let key = alias(requester.owner, &[b"request", requester.request_id.as_bytes()]);
        let mut chosen = self.target(joiner, key).await?;
        for _ in 0..MAX_ATTEMPTS {
            if let Some(id) = chosen
                && let Some(live) = self.find(id).await?
                && let Some(joined) = self.join(joiner, live).await?
            {
                let proto::JoinMatchResponse { seat, seat_token } = joined;
                return Ok(proto::JoinOrCreateResponse {
                    match_id: id.to_string(),
                    seat,
                    seat_token,
                });
            }
            chosen = match self.waiting_match(joiner, key, chosen).await? {
                Some(waiting) => self.swap(joiner, key, chosen, waiting).await?,
                None => self.target(joiner, key).await?,
            };
        }
        Err(Error::new(
            ErrorReason::Unavailable,
            "the pool is filling too fast to get in; try again",
        ))
    }

    /// Gives none if the match has no seat left, and never gave one to this request.
    async fn join(
        &self,
        joiner: &Joiner,
        live: Arc<LiveMatch>,
    ) -> Result<Option<proto::JoinMatchResponse>> {
        let (matches, caller) = (&self.lobby.matches, joiner.caller);
        let (same, scheduler) = (live.clone(), &matches.context.scheduler);
        let made_for = scheduler
            .run_if(live.is_large(), caller.tenant, move |_: &Job<'_>| same.config().request);
        if made_for.await? != joiner.requester.fingerprint {
            return Err(Error::reused_request());
        }
        let (auth, request) = (matches.auth.clone(), joiner.join.clone());
        let join = move |live: &LiveMatch, state: &LiveState, draft: &mut Draft| {
            let joined = match draft_join(&auth, live, state, draft, caller, &request) {
                Err(Error { reason: ErrorReason::SeatTaken | ErrorReason::MatchOver, .. }) => {
                    return Ok(None);
                }
                joined => joined?,
            };
            if !draft.record.events.is_empty() {
                check_new_user(live, &state.snapshot, &request.user_id)?;
            }
            Ok(Some(joined))
        };
        matches.commit(live, join).await
    }

    /// The pool's waiting match, which is made if need be. None if another server got in first.
    /// `key` is the request's alias, and `chosen` what that was last known to be.
    async fn waiting_match(
        &self,
        joiner: &Joiner,
        key: Digest,
        chosen: Option<MatchId>,
    ) -> Result<Option<MatchId>> {
        let matches = &self.lobby.matches;
        let current = self.target(joiner, joiner.pool).await?;
        if let Some(id) = current {
            let mut live = self.find(id).await?;
            if live.is_none() {
                // The server that moved the alias here has yet to make the match, or has died.
                matches.driver.create(self.prepare(joiner, id).await?).await?;
                live = self.find(id).await?;
            }
            // A request that is refused here leaves no alias in the store.
            let user_id = joiner.join.user_id.clone();
            let is_open = move |live: &LiveMatch, snapshot: &Snapshot| {
                let is_open = takes_players(snapshot);
                if is_open {
                    check_new_user(live, snapshot, &user_id)?;
                }
                Ok(is_open)
            };
            let is_open = match live {
                Some(live) => matches.check(&live, is_open).await,
                None => Ok(false),
            };
            // The player in the way may be this same request, repeated through another server.
            if !matches!(is_open, Ok(true)) && self.target(joiner, key).await? != chosen {
                return Ok(None);
            }
            if is_open? {
                return Ok(current);
            }
        }
        // The alias moves only to a match that can be made, so that none is left pointing nowhere.
        let id = MatchId(random());
        let unsaved = self.prepare(joiner, id).await?;
        matches.check_room(&unsaved)?;
        if self.swap(joiner, joiner.pool, current, id).await? != Some(id) {
            return Ok(None);
        }
        matches.driver.create(unsaved).await.map(|_| Some(id))
    }

    async fn prepare(&self, joiner: &Joiner, id: MatchId) -> Result<Unsaved> {
        // Nobody is given its host token: its account's key is its host.
        let requester = Requester { request_id: random_id(), ..joiner.requester };
        let create = self.lobby.check(joiner.caller, joiner.template.clone()).await?;
        self.lobby.prepare(id, &requester, create).await
    }

    async fn target(&self, joiner: &Joiner, key: Digest) -> Result<Option<MatchId>> {
        let read = |store: Arc<dyn Store>| async move { store.alias(key).await };
        self.lobby.matches.context.query(joiner.caller.tenant, read).await
    }

    async fn swap(
        &self,
        joiner: &Joiner,
        key: Digest,
        expected: Option<MatchId>,
        new: MatchId,
    ) -> Result<Option<MatchId>> {
        let swap =
            |store: Arc<dyn Store>| async move { store.swap_alias(key, expected, new).await };
        self.lobby.matches.context.query(joiner.caller.tenant, swap).await
    }

    async fn find(&self, id: MatchId) -> Result<Option<Arc<LiveMatch>>> {
        match self.lobby.matches.cache.current(id).await {
            Err(error) if error.reason == ErrorReason::MatchNotFound => Ok(None),
            found => found.map(Some),
        }
    }
}

/// A match that many have left is passed over while it is empty, before leaving reaches its limit.
fn takes_players(snapshot: &Snapshot) -> bool {
    let players = || snapshot.players.iter();
    let is_worn = players().any(|player| player.own_changes >= OWN_SEAT_CHANGES / 2);
    let is_empty = players().all(|player| player.holder().is_none());
    !(snapshot.open_seats().is_empty() || is_worn && is_empty)
}

fn check_new_user(live: &LiveMatch, snapshot: &Snapshot, user_id: &str) -> Result<()> {
    if !user_id.is_empty() && snapshot.players.iter().any(|player| *player.user_id == *user_id) {
        let message = format!("this user is already waiting in match {}", live.id);
        return Err(Error::new(ErrorReason::SeatTaken, message));
    }
    Ok(())
}

fn alias(owner: Option<Digest>, parts: &[&[u8]]) -> Digest {
    let owner = owner.map_or([0; 32], |owner| owner.0);
    Digest::of(Vec::from_iter(
        owner.into_iter().chain(parts.iter().flat_map(|part| Digest::of(part).0)),
    ))
}
