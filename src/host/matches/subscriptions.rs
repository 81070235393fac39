//! Telling watchers and remote bots that a match has changed.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::{MutexGuard, RwLock};

use super::live::{LiveMatch, LiveState};

/// Is told of each change to a match in which a remote bot has a seat.
pub(in crate::host) trait Subscriber: Send + Sync {
    /// Must return at once.
    fn changed(&self, live: &Arc<LiveMatch>);
}

/// The subscriber for each remote bot's name.
#[derive(Default)]
pub(in crate::host) struct Subscriptions(RwLock<HashMap<Arc<str>, Arc<dyn Subscriber>>>);

impl Subscriptions {
    /// Replaces the name's subscriber, if it has one.
    pub fn subscribe(&self, bot: &str, subscriber: Arc<dyn Subscriber>) {
        self.0.write().insert(bot.into(), subscriber);
    }

    pub fn unsubscribe(&self, bot: &str) {
        self.0.write().remove(bot);
    }

    /// Wakes the match's watchers and remote bots. Each then reads on from its own cursor.
    pub(super) fn publish(&self, live: &Arc<LiveMatch>, state: MutexGuard<'_, LiveState>) {
        let bots = state.remote_bots().chain(state.former_remote_bots());
        let subscribers = Vec::from_iter(bots.filter_map(|name| self.0.read().get(name).cloned()));
        drop(state);
        subscribers.iter().for_each(|subscriber| subscriber.changed(live));
        live.changed.notify_waiters();
    }
}
