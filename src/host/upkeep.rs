//! The rounds that the host makes each second: the beat that keeps service time, picking up work
//! that is due, and setting off `census`, `cluster` and `sweep`.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use super::{Error, Host, Result};
use crate::proto::ErrorReason;
use crate::store::StoreError;

pub(super) const BEAT: Duration = Duration::from_secs(1);

/// On a shared store, the time that a match's own server has before another takes up its work.
const GRACE_MS: i64 = 1000;

/// How long work that was claimed is left to its claimant.
const LEASE_MS: i64 = 5000;

/// The most matches that one query of the store deals with.
pub(super) const STRIDE: u32 = 1024;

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
                if let Err(error) = super::mailbox::to_the_end(round(host)).await {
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
}
