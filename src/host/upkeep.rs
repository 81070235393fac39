//! The host's rounds: the beat that keeps service time, picking up work that is due, hearing from
//! other servers, counting live matches, and letting go of idle and old ones.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use super::table::Table;
use super::{Error, Host, Result};
use crate::proto::{ErrorReason, Timestamp};
use crate::store::{Digest, MatchId, Notice, StoreError};

pub(super) const BEAT: Duration = Duration::from_secs(1);

/// On a shared store, the time that a match's own server has before another takes up its work.
const GRACE_MS: i64 = 1000;

/// How long work that was claimed is left to its claimant.
const LEASE_MS: i64 = 5000;

/// The most matches that one query of the store deals with.
const STRIDE: u32 = 1024;

/// With more matches than this in memory, idle ones leave it thirty times sooner.
const CROWD: usize = 10_000;

/// The unfinished matches, as last counted in the store and kept up here since.
#[derive(Default)]
pub(super) struct Census {
    total: u32,
    by_owner: HashMap<Option<Digest>, u32>,
}

impl Census {
    fn add(&mut self, owner: Option<Digest>, count: i32) {
        self.total = self.total.saturating_add_signed(count);
        let owned = self.by_owner.entry(owner).or_default();
        *owned = owned.saturating_add_signed(count);
    }
}

/// A place among the live matches. It is given back when dropped, unless it is kept.
pub(super) struct Place<'a>(Option<(&'a Host, Option<Digest>)>);

impl Place<'_> {
    pub fn keep(mut self) {
        self.0 = None;
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        if let Some((host, owner)) = self.0 {
            host.live.lock().add(owner, -1);
        }
    }
}

impl Host {
    pub(super) fn start_upkeep(self: &Arc<Self>) {
        self.every(BEAT, |host| async move { host.beat().await });
        self.every(BEAT, |host| async move { host.take_up_due().await });
        self.every(BEAT, |host| async move { host.check_links().await });
        self.every(BEAT, |host| async move { host.clear_out().await });
        // They have just been counted, and a count can miss a match that is made while it runs.
        self.every_after(BEAT * 15, BEAT * 15, |host| async move { host.count_live().await });
        if let Some(mut notices) = self.store.listen() {
            self.every(BEAT, |host| async move { host.poll().await });
            let host = Arc::downgrade(self);
            tokio::spawn(async move {
                while let (Some(notice), Some(host)) = (notices.recv().await, host.upgrade()) {
                    host.heed(notice);
                }
            });
        }
    }

    fn every<F: Future<Output = Result<()>> + Send + 'static>(
        self: &Arc<Self>,
        period: Duration,
        round: fn(Arc<Host>) -> F,
    ) {
        self.every_after(Duration::ZERO, period, round);
    }

    /// Each round has a task of its own, so that a slow one cannot hold up the beat, and one that
    /// panics is tried again.
    fn every_after<F: Future<Output = Result<()>> + Send + 'static>(
        self: &Arc<Self>,
        delay: Duration,
        period: Duration,
        round: fn(Arc<Host>) -> F,
    ) {
        let host = Arc::downgrade(self);
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            while let Some(host) = host.upgrade().filter(|host| !host.is_stopping()) {
                if let Err(error) = super::mailbox::detached(round(host)).await {
                    tracing::debug!(%error, "a round of upkeep failed");
                }
                tokio::time::sleep(period).await;
            }
        });
    }

    async fn beat(&self) -> Result<()> {
        let resumed = !self.time.is_running();
        self.time
            .set(self.store.beat(resumed).await.inspect_err(|error| self.store_failed(error))?);
        if resumed {
            tracing::info!("the store answers again");
        }
        self.metrics.matches_live.set(self.live.lock().total.into());
        self.metrics.matches_in_memory.set(self.tables.read().len() as i64);
        self.metrics.bots_connected.set(self.links.read().len() as i64);
        self.reload_keys().await
    }

    /// Stops the clocks until the next beat gets through.
    pub(super) fn store_failed(&self, error: &StoreError) {
        self.metrics.store_errors.inc();
        if self.time.is_running() {
            tracing::error!(%error, "the store failed; clocks are stopped until it answers");
        }
        self.time.halt();
    }

    /// Finds the work of a server that died, this one's earlier life included.
    async fn take_up_due(self: &Arc<Self>) -> Result<()> {
        loop {
            let now = self.time.now();
            let due_by = if self.store.is_shared() { now - GRACE_MS } else { now };
            let due = self.store.claim_due(due_by, now + LEASE_MS, STRIDE).await?;
            let take_up = |&id| async move {
                if let Ok(table) = self.table(id).await {
                    self.spawn_tend(table);
                }
            };
            stream::iter(&due).for_each_concurrent(4, take_up).await;
            if due.len() < STRIDE as usize || self.is_stopping() {
                return Ok(());
            }
        }
    }

    /// Shows that the bots' streams here live, and ends those that may not go on.
    async fn check_links(&self) -> Result<()> {
        let links: Vec<_> = self.links.read().values().cloned().collect();
        for link in links.iter().filter(|link| !self.accepts(link.bot.owner)) {
            link.close(Err(Error::new(ErrorReason::BadCredentials, "the API key was revoked")));
        }
        if links.is_empty() || !self.store.is_shared() {
            return Ok(());
        }
        let streams = links.iter().map(|link| (link.bot.name.clone(), link.bot.stream)).collect();
        let current: HashMap<_, _> =
            self.store.touch_bots(streams, self.time.now()).await?.into_iter().collect();
        for link in links {
            if current.get(&link.bot.name) == Some(&link.bot.stream) {
                self.find_seats(&link, false).await?;
            } else {
                link.replaced();
            }
        }
        Ok(())
    }

    fn heed(self: &Arc<Self>, notice: Notice) {
        match notice {
            Notice::Appended(id, seq) => self.follow(id, seq),
            Notice::Seated(id, bot) => {
                let (host, Some(link)) =
                    (self.clone(), self.links.read().get(bot.as_str()).cloned())
                else {
                    return;
                };
                // Notices that come while it loads are passed over, so it catches up afterwards.
                tokio::spawn(
                    async move { host.caught_up(id).await.map(|table| link.poke(&table)) },
                );
            }
        }
    }

    /// Catches up with a match that somebody here is following, if it is behind this event.
    /// Anyone else who wants the match asks the store first.
    fn follow(self: &Arc<Self>, id: MatchId, seq: u32) {
        let is_behind = move |table: &Table| table.state.lock().position.seq < seq;
        let Some(table) = self.tables.read().get(&id).filter(|table| is_followed(table)).cloned()
        else {
            return;
        };
        if is_behind(&table) {
            let host = self.clone();
            tokio::spawn(async move {
                let _turn = table.mailbox.lock().await;
                if is_behind(&table) { host.catch_up(&table).await } else { Ok(false) }
            });
        }
    }

    /// Makes up for lost notices.
    async fn poll(self: &Arc<Self>) -> Result<()> {
        let followed = |table: &&Arc<Table>| is_followed(table) && !table.ephemeral;
        let ids: Vec<_> =
            self.tables.read().values().filter(followed).map(|table| table.id).collect();
        for ids in ids.chunks(STRIDE as usize) {
            let seqs: HashMap<_, _> =
                self.store.last_seqs(ids.to_vec()).await?.into_iter().collect();
            // Catching up with a match that is gone tells its followers so.
            ids.iter().for_each(|&id| self.follow(id, seqs.get(&id).copied().unwrap_or(u32::MAX)));
        }
        Ok(())
    }

    async fn clear_out(self: &Arc<Self>) -> Result<()> {
        let tables: Vec<_> = self.tables.read().values().map(Arc::downgrade).collect();
        let (now, idle) = (self.time.now(), self.config.idle_after.as_millis() as i64);
        let crowded = tables.len() > CROWD;
        for tables in tables.chunks(STRIDE as usize) {
            tables
                .iter()
                .filter_map(std::sync::Weak::upgrade)
                .for_each(|table| self.sweep(table, now, idle, crowded));
            tokio::task::yield_now().await;
        }
        self.rules.lock().retain(|_, rules| rules.strong_count() > 0);
        let Some(age) = self.config.prune_after else { return Ok(()) };
        let before = Timestamp::now()
            .millis()
            .saturating_sub(i64::try_from(age.as_millis()).unwrap_or(i64::MAX));
        // In small steps, so that moves are committed between them.
        while let pruned = self.store.prune(before, 64).await?
            && !pruned.is_empty()
        {
            let mut tables = self.tables.write();
            pruned.iter().for_each(|id| drop(tables.remove(id)));
            tracing::debug!(matches = pruned.len(), "pruned");
        }
        Ok(())
    }

    /// Looks after one match in memory, and lets go of it if it is idle.
    fn sweep(self: &Arc<Self>, table: Arc<Table>, now: i64, idle: i64, crowded: bool) {
        let state = table.state.lock();
        let (over, used) = (state.position.game.is_over(), state.used);
        // The store knows nothing of an ephemeral match, and may know more of one in doubt.
        let needs_tending = state.in_doubt
            || (table.ephemeral && state.position.due().is_some_and(|due| due <= now));
        drop(state);
        let patience = match (table.ephemeral, crowded) {
            (true, false) => idle.saturating_mul(10),
            (true, true) => idle / 3,
            (false, false) => idle,
            (false, true) => idle / 30,
        };
        if needs_tending {
            self.spawn_tend(table);
        } else if now - used >= patience && (over || !table.ephemeral) {
            let mut tables = self.tables.write();
            // Only the map and this function have it, and nobody can get it without the lock.
            if Arc::strong_count(&table) == 2
                && tables.get(&table.id).is_some_and(|held| Arc::ptr_eq(held, &table))
            {
                tables.remove(&table.id);
            }
        }
    }

    pub(super) async fn count_live(&self) -> Result<()> {
        let mut census = Census::default();
        for (owner, count) in self.store.count_live().await? {
            census.add(owner, count as i32);
        }
        let ephemeral: Vec<_> =
            self.tables.read().values().filter(|table| table.ephemeral).cloned().collect();
        for table in ephemeral.iter().filter(|table| !table.state.lock().position.game.is_over()) {
            census.add(table.owner, 1);
        }
        *self.live.lock() = census;
        Ok(())
    }

    pub(super) fn reserve_place(&self, owner: Option<Digest>) -> Result<Place<'_>> {
        let (mut live, config) = (self.live.lock(), &self.config);
        let full = |message| Err(Error::new(ErrorReason::LimitReached, message));
        if live.total >= config.max_matches {
            return full(format!(
                "the server has its limit of {} live matches; try again later",
                config.max_matches
            ));
        }
        if owner.is_some()
            && live.by_owner.get(&owner).copied().unwrap_or(0) >= config.max_matches_per_key
        {
            return full(format!(
                "this key has its limit of {} live matches; finish or abort some",
                config.max_matches_per_key
            ));
        }
        live.add(owner, 1);
        Ok(Place(Some((self, owner))))
    }

    pub(super) fn count_ended(&self, table: &Table) {
        self.live.lock().add(table.owner, -1);
        self.metrics.matches_ended.inc();
        tracing::debug!(match_id = %table.id, "match ended");
    }
}

/// Whether anything but the host's map holds the match: a watcher, a bot's stream, or a call.
fn is_followed(table: &Arc<Table>) -> bool {
    Arc::strong_count(table) > 1
}
