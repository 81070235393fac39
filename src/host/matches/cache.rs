//! The matches that are in memory: loading them from the store, catching up, and eviction.
//!
//! A match must have exactly one write lock, so it may leave only while nobody holds it. A
//! general cache such as `moka` evicts entries that are in use, and so cannot serve here.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use parking_lot::RwLock;

use super::live::LiveMatch;
use super::record::{MatchConfig, unframe};
use super::subscriptions::Subscriptions;
use crate::host::context::Context;
use crate::host::error::{Error, Result};
use crate::host::games::Games;
use crate::proto::ErrorReason;
use crate::store::{MatchId, Stored};
use crate::wire::Malformed;

pub(in crate::host) struct Cache {
    context: Arc<Context>,
    games: Arc<Games>,
    pub subscriptions: Subscriptions,
    resident: RwLock<HashMap<MatchId, Arc<LiveMatch>>>,
}

impl Cache {
    pub(super) fn new(context: Arc<Context>, games: Arc<Games>) -> Cache {
        let (subscriptions, resident) = Default::default();
        Cache { context, games, subscriptions, resident }
    }

    /// A match, if it is in memory.
    pub fn resident(&self, id: MatchId) -> Option<Arc<LiveMatch>> {
        self.resident.read().get(&id).cloned()
    }

    pub fn len(&self) -> usize {
        self.resident.read().len()
    }

    pub fn all(&self) -> Vec<Arc<LiveMatch>> {
        self.select(|_| true)
    }

    /// The matches in memory that pass a test, which must not lock them.
    pub fn select(&self, test: impl Fn(&Arc<LiveMatch>) -> bool) -> Vec<Arc<LiveMatch>> {
        self.resident.read().values().filter(|live| test(live)).cloned().collect()
    }

    /// The ids of the matches in memory. Unlike [`Cache::all`], it keeps none from eviction.
    pub fn ids(&self) -> Vec<MatchId> {
        self.resident.read().keys().copied().collect()
    }

    /// A match that a watcher, a bot's stream or a call holds now.
    pub fn in_use(&self, id: MatchId) -> Option<Arc<LiveMatch>> {
        self.resident.read().get(&id).filter(|live| Arc::strong_count(live) > 1).cloned()
    }

    /// A match from memory, or else from the store. On a shared store it may be a little behind.
    pub async fn get(&self, id: MatchId) -> Result<Arc<LiveMatch>> {
        if let Some(live) = self.resident(id) {
            return Ok(live);
        }
        let stored = self.context.store.load(id, 0).await?.ok_or_else(|| Error::no_match(id))?;
        let live = self.rebuild(id, &stored).map_err(|error| self.damaged(id, &error))?;
        live.state.lock().used = self.context.time.now();
        Ok(self.resident.write().entry(id).or_insert_with(|| Arc::new(live)).clone())
    }

    /// A match with every move that has been acknowledged, by any server.
    pub async fn current(&self, id: MatchId) -> Result<Arc<LiveMatch>> {
        let live = self.get(id).await?;
        if self.may_lag(&live) || live.state.lock().in_doubt {
            let _writing = live.write_lock.lock().await;
            self.catch_up(&live).await?;
        }
        live.state.lock().used = self.context.time.now();
        Ok(live)
    }

    /// Whether another server may have changed the match.
    pub(super) fn may_lag(&self, live: &LiveMatch) -> bool {
        self.context.store.is_shared() && !live.ephemeral
    }

    /// Reads what the store has and this server lacks, and says whether there was any. The caller
    /// holds the match's write lock.
    pub async fn catch_up(&self, live: &Arc<LiveMatch>) -> Result<bool> {
        let seq = live.state.lock().snapshot.seq;
        let Some(stored) = self.context.store.load(live.id, seq).await? else {
            self.remove(live.id);
            let mut state = live.state.lock();
            state.deleted = true;
            self.subscriptions.publish(live, state);
            return Err(Error::deleted(live.id));
        };
        let mut state = live.state.lock();
        let changed = live
            .apply_stored(&mut state, &stored.records)
            .map_err(|error| self.damaged(live.id, &error))?;
        state.in_doubt = false;
        if changed {
            self.subscriptions.publish(live, state);
        }
        Ok(changed)
    }

    /// Adds a new match. A stored one may have been loaded meanwhile, and that copy is given. An
    /// ephemeral one whose id is taken is refused.
    pub(super) fn insert(&self, live: Arc<LiveMatch>) -> Option<Arc<LiveMatch>> {
        match self.resident.write().entry(live.id) {
            Entry::Occupied(_) if live.ephemeral => None,
            entry => Some(entry.or_insert(live).clone()),
        }
    }

    /// Forgets a match that has been deleted.
    pub fn remove(&self, id: MatchId) {
        self.resident.write().remove(&id);
    }

    /// Lets a match leave memory, unless anyone but the caller holds it.
    pub fn evict(&self, live: Arc<LiveMatch>) {
        let mut resident = self.resident.write();
        // Nobody can get another reference without the lock.
        if Arc::strong_count(&live) == 2
            && resident.get(&live.id).is_some_and(|held| Arc::ptr_eq(held, &live))
        {
            resident.remove(&live.id);
        }
    }

    fn rebuild(&self, id: MatchId, stored: &Stored) -> Result<LiveMatch, Malformed> {
        let config: MatchConfig = unframe(&mut &stored.config[..])?;
        let rules = self.games.shared(&config.header, None);
        let rules = rules.map_err(|error| Malformed(error.to_string()))?;
        let live = LiveMatch::new(id, config, rules, false)?;
        live.apply_stored(&mut live.state.lock(), &stored.records)?;
        Ok(live)
    }

    fn damaged(&self, id: MatchId, error: &Malformed) -> Error {
        self.context.metrics.matches_damaged.inc();
        tracing::error!(match_id = %id, %error, "a stored match is damaged");
        Error::new(
            ErrorReason::MatchDamaged,
            format!("match {id} is damaged in the store: {error}"),
        )
    }
}

pub(in crate::host) fn parse_id(text: &str) -> Result<MatchId> {
    match text.parse() {
        Ok(id) => Ok(id),
        Err(_) if text.is_empty() => Err(Error::invalid("match_id is missing")),
        Err(_) => Err(Error::new(
            ErrorReason::MatchNotFound,
            "there is no such match; an id has 32 hex digits",
        )),
    }
}
