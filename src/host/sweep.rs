//! Letting go of matches: idle ones leave memory, and old ones the store.

use std::sync::Arc;

use super::table::Table;
use super::upkeep::STRIDE;
use super::{Host, Result};
use crate::proto::Timestamp;

/// With more matches than this in memory, idle ones leave it thirty times sooner.
const CROWD: usize = 10_000;

impl Host {
    pub(super) async fn clear_out(self: &Arc<Self>) -> Result<()> {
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
}
