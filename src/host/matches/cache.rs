//! The matches that are in memory: loading them from the store, catching up, and eviction.
//!
//! A match must have exactly one write lock, so it may leave only while nobody holds it. A
//! general cache such as `moka` evicts entries that are in use, and so cannot serve here.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::{Mutex, RwLock};
use tokio::sync::Semaphore;

use super::live::{LiveMatch, LiveState};
use super::packed::unpacked_size;
use super::record::{MatchConfig, owner_of, unframe};
use super::subscriptions::Subscriptions;
use crate::host::auth::Auth;
use crate::host::context::Context;
use crate::host::error::{Error, Result};
use crate::host::games::Games;
use crate::proto::ErrorReason;
use crate::scheduler::{CallerId, Job, Permit, Resource, Tenant};
use crate::store::{MatchId, Stored};
use crate::wire::Malformed;

/// A match's size is known only once it has been read, so few are read at once.
const CONCURRENT_READS: usize = 6;

/// A match that is damaged, or has no room in memory, is not read again for this long.
const RETRY_LOAD_AFTER: Duration = Duration::from_secs(1);

/// More bytes of records than this are applied on the scheduler.
const FEW_RECORDS: usize = 8 << 10;

type Load = Shared<BoxFuture<'static, Result<Arc<LiveMatch>>>>;

pub(in crate::host) struct Cache {
    context: Arc<Context>,
    auth: Arc<Auth>,
    games: Arc<Games>,
    pub subscriptions: Subscriptions,
    resident: RwLock<HashMap<MatchId, Arc<LiveMatch>>>,
    /// Calls that arrive together for a match share one load.
    loading: Mutex<HashMap<MatchId, Load>>,
    reads: Semaphore,
}

impl Cache {
    pub(super) fn new(context: Arc<Context>, auth: Arc<Auth>, games: Arc<Games>) -> Cache {
        let (subscriptions, resident, loading) = Default::default();
        let reads = Semaphore::new(CONCURRENT_READS);
        Cache { context, auth, games, subscriptions, resident, loading, reads }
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
    pub async fn get(self: &Arc<Self>, id: MatchId) -> Result<Arc<LiveMatch>> {
        if let Some(live) = self.resident(id) {
            return Ok(live);
        }
        let start = || {
            let (cache, (reply, answer)) = (self.clone(), tokio::sync::oneshot::channel());
            tokio::spawn(async move {
                let loaded = cache.load(id).await;
                let failure = loaded.as_ref().err().map(|error| error.reason);
                if matches!(failure, Some(ErrorReason::LimitReached | ErrorReason::MatchDamaged)) {
                    drop(reply.send(loaded));
                    tokio::time::sleep(RETRY_LOAD_AFTER).await;
                    cache.loading.lock().remove(&id);
                } else {
                    cache.loading.lock().remove(&id);
                    drop(reply.send(loaded));
                }
            });
            answer.map(|answer| answer.unwrap_or_else(|_| Err(Error::stopping()))).boxed().shared()
        };
        let (load, joined) = match self.loading.lock().entry(id) {
            Entry::Occupied(load) => (load.get().clone(), true),
            Entry::Vacant(place) => (place.insert(start()).clone(), false),
        };
        match load.await {
            // That load may have asked the store just before the match was created.
            Err(error) if joined && error.reason == ErrorReason::MatchNotFound => {
                Box::pin(self.load(id)).await
            }
            loaded => loaded,
        }
    }

    /// The work is charged to the match's owner, so that no stranger's queue can delay it.
    async fn load(self: &Arc<Self>, id: MatchId) -> Result<Arc<LiveMatch>> {
        let (stored, memory) = {
            let _reading = self.reads.acquire().await;
            if let Some(live) = self.resident(id) {
                return Ok(live);
            }
            let stored =
                self.context.store.load(id, 0).await?.ok_or_else(|| Error::no_match(id))?;
            let tenant = self.auth.tenant_of(owner_of(&stored.config));
            let bytes = 3 * (stored.config.len() + unpacked_size(&stored.records));
            (stored, self.context.budget.acquire(tenant, Resource::for_bytes(bytes), bytes)?)
        };
        let (cache, tenant) =
            (self.clone(), Tenant { caller: CallerId::token(&id.0), ..memory.tenant() });
        let rebuild = move |job: &Job<'_>| cache.rebuild(id, &stored, memory, job);
        let live = self.context.scheduler.run(tenant, rebuild).await?;
        let live = live.map_err(|error| self.damaged(id, &error))?;
        self.context.metrics.matches_loaded.inc();
        live.state.lock().used = self.context.time.now();
        Ok(self.resident.write().entry(id).or_insert_with(|| Arc::new(live)).clone())
    }

    /// A match with every move that has been acknowledged, by any server.
    pub async fn current(self: &Arc<Self>, id: MatchId) -> Result<Arc<LiveMatch>> {
        let live = self.get(id).await?;
        let now = self.context.time.now();
        let touch = move |state: &mut LiveState| {
            state.used = now;
            state.in_doubt
        };
        if self.read(&live, touch).await? || self.may_lag(&live) {
            let _writing = live.write_lock.lock().await;
            self.catch_up(&live).await?;
        }
        Ok(live)
    }

    /// Does brief work under a match's lock. If a job has the lock, the scheduler waits for it.
    pub async fn read<T: Send + 'static>(
        &self,
        live: &Arc<LiveMatch>,
        work: impl FnOnce(&mut LiveState) -> T + Send + 'static,
    ) -> Result<T> {
        if !live.is_heavy() {
            return Ok(work(&mut live.state.lock()));
        }
        if let Some(mut state) = live.state.try_lock() {
            return Ok(work(&mut state));
        }
        let (tenant, live) = (live.job_tenant(), live.clone());
        Ok(self
            .context
            .scheduler
            .run_if(true, tenant, move |_| work(&mut live.state.lock()))
            .await?)
    }

    /// Whether another server may have changed the match.
    pub(super) fn may_lag(&self, live: &LiveMatch) -> bool {
        self.context.store.is_shared() && !live.ephemeral
    }

    /// Reads what the store has and this server lacks, and says whether there was any. The caller
    /// holds the match's write lock.
    pub async fn catch_up(self: &Arc<Self>, live: &Arc<LiveMatch>) -> Result<bool> {
        let (id, seq) = (live.id, live.seq());
        // In a task of its own, a connection to the store is not held while a job waits its turn.
        let store = self.context.store.clone();
        let stored = tokio::spawn(async move { store.load(id, seq).await }).await;
        let stored = stored.map_err(|_| Error::panicked())??;
        if stored.as_ref().is_some_and(|stored| stored.records.is_empty()) {
            return self.read(live, |state| state.in_doubt = false).await.map(|()| false);
        }
        let bytes = stored.as_ref().map_or(0, |stored| unpacked_size(&stored.records));
        let heavy = bytes > FEW_RECORDS || live.is_heavy();
        let (cache, tenant, live) = (self.clone(), live.job_tenant(), live.clone());
        let apply = move |job: &Job<'_>| {
            let Some(stored) = stored else {
                cache.remove(id);
                live.mark_deleted();
                cache.subscriptions.publish(&live, live.state.lock(), &cache.context.scheduler);
                return Err(Error::deleted(id));
            };
            let mut state = live.state.lock();
            let changed = live.apply_stored(&mut state, &stored.records, job);
            let changed = changed.map_err(|error| cache.damaged(id, &error))?;
            state.in_doubt = false;
            if changed {
                cache.subscriptions.publish(&live, state, &cache.context.scheduler);
            }
            Ok(changed)
        };
        self.context.scheduler.run_if(heavy, tenant, apply).await?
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
        self.loading.lock().remove(&id);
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

    fn rebuild(
        &self,
        id: MatchId,
        stored: &Stored,
        memory: Permit,
        job: &Job<'_>,
    ) -> Result<LiveMatch, Malformed> {
        let config: MatchConfig = unframe(&mut &stored.config[..])?;
        let rules = self.games.shared(&config.header, None, job);
        let rules = rules.map_err(|error| Malformed(error.to_string()))?;
        let live = LiveMatch::new(id, config, rules, false, memory)?;
        live.apply_stored(&mut live.state.lock(), &stored.records, job)?;
        Ok(live)
    }

    pub(super) fn damaged(&self, id: MatchId, error: &Malformed) -> Error {
        self.context.metrics.matches_damaged.inc();
        tracing::error!(match_id = %id, %error, "a stored match is damaged");
        Error::new(
            ErrorReason::MatchDamaged,
            format!("match {id} is damaged in the store, and can only be deleted: {error}"),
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
