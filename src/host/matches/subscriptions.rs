//! Telling watchers, remote bots and the readers of feeds that a match has changed.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::{MutexGuard, RwLock};
use tokio::sync::Notify;

use super::live::{LiveMatch, LiveState};
use crate::scheduler::Scheduler;
use crate::store::Digest;

/// Is told of each change to a match in which a remote bot has a seat.
pub(in crate::host) trait Subscriber: Send + Sync {
    /// Must return at once.
    fn changed(&self, live: &Arc<LiveMatch>);
}

#[derive(Default)]
pub(in crate::host) struct Subscriptions {
    /// The subscriber for each remote bot's name.
    bots: RwLock<HashMap<Arc<str>, Arc<dyn Subscriber>>>,
    /// The owners whose feeds somebody waits on.
    feeds: RwLock<HashMap<Digest, Arc<Notify>>>,
}

impl Subscriptions {
    /// Replaces the name's subscriber, if it has one.
    pub fn subscribe(&self, bot: &str, subscriber: Arc<dyn Subscriber>) {
        self.bots.write().insert(bot.into(), subscriber);
    }

    pub fn unsubscribe(&self, bot: &str) {
        self.bots.write().remove(bot);
    }

    /// Is notified when one of the owner's stored matches changes, for as long as it is held.
    pub fn feed(&self, owner: Digest) -> Arc<Notify> {
        self.feeds.write().entry(owner).or_default().clone()
    }

    pub fn wake_feed(&self, owner: Option<Digest>) {
        if let Some(feed) = owner.and_then(|owner| self.feeds.read().get(&owner).cloned()) {
            feed.notify_waiters();
        }
    }

    pub fn wake_all_feeds(&self) {
        self.feeds.read().values().for_each(|feed| feed.notify_waiters());
    }

    pub fn forget_unused_feeds(&self) {
        self.feeds.write().retain(|_, feed| Arc::strong_count(feed) > 1);
    }

    /// Wakes the match's watchers and remote bots. Each then reads on from its own cursor.
    pub(super) fn publish(
        &self,
        live: &Arc<LiveMatch>,
        state: MutexGuard<'_, LiveState>,
        scheduler: &Scheduler,
    ) {
        let bots = state.remote_bots().chain(state.former_remote_bots());
        let subscribers =
            Vec::from_iter(bots.filter_map(|name| self.bots.read().get(name).cloned()));
        drop(state);
        subscribers.iter().for_each(|subscriber| subscriber.changed(live));
        for waiters in [&live.players, &live.spectators] {
            waiters.wake(|| scheduler.account(live.tenant.account));
        }
        self.wake_feed(live.owner.filter(|_| !live.ephemeral));
    }
}
