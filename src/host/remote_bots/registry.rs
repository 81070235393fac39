//! The remote bots whose streams are on this server, by name.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;

use super::connection::BotConnection;
use crate::host::matches::Matches;
use crate::store::Store;

pub(super) struct Registry {
    matches: Arc<Matches>,
    connections: RwLock<HashMap<String, Arc<BotConnection>>>,
}

/// Keeps a connection in the registry until it is dropped.
pub(super) struct Registration {
    registry: Arc<Registry>,
    pub connection: Arc<BotConnection>,
}

impl Registry {
    pub fn new(matches: Arc<Matches>) -> Registry {
        Registry { matches, connections: RwLock::default() }
    }

    /// Closes any older connection of the same name.
    pub fn register(self: &Arc<Self>, connection: BotConnection) -> Registration {
        let (connection, mut connections) = (Arc::new(connection), self.connections.write());
        self.matches.cache.subscriptions.subscribe(&connection.bot.name, connection.clone());
        if let Some(old) = connections.insert(connection.bot.name.clone(), connection.clone()) {
            old.close_as_replaced();
        }
        Registration { registry: self.clone(), connection }
    }

    pub fn get(&self, name: &str) -> Option<Arc<BotConnection>> {
        self.connections.read().get(name).cloned()
    }

    pub fn all(&self) -> Vec<Arc<BotConnection>> {
        self.connections.read().values().cloned().collect()
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let (bot, matches) = (&self.connection.bot, &self.registry.matches);
        let mut connections = self.registry.connections.write();
        if connections.get(&bot.name).is_some_and(|held| Arc::ptr_eq(held, &self.connection)) {
            connections.remove(&bot.name);
            matches.cache.subscriptions.unsubscribe(&bot.name);
        }
        drop(connections);
        tracing::info!(bot = bot.name, "bot disconnected");
        let (context, tenant) = (matches.context.clone(), self.connection.tenant);
        let streams = vec![(bot.name.clone(), bot.stream)];
        let touch =
            |store: Arc<dyn Store>| async move { store.touch_bots(streams, i64::MIN).await };
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            // If this is lost, other servers take the bot for absent three seconds later.
            runtime.spawn(async move { context.query(tenant, touch).await });
        }
    }
}
