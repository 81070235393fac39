//! Evicting idle matches from memory.

use std::collections::HashMap;
use std::sync::Arc;

use crate::host::error::Result;
use crate::host::limits::BATCH;
use crate::host::matches::{LiveMatch, Matches};

/// With more matches than this in memory, idle ones leave it thirty times sooner.
const CROWDED: usize = 10_000;

/// How soon an idle match leaves while its account has used three quarters of its memory.
const SHORT_IDLE_MS: i64 = 250;

pub(super) async fn evict_idle(matches: Arc<Matches>) -> Result<()> {
    let (ids, context) = (matches.cache.ids(), &matches.context);
    let (now, idle_after) = (context.time.now(), context.config.idle_after.as_millis() as i64);
    let speedup = if ids.len() > CROWDED { 30 } else { 1 };
    let mut short_of_memory = HashMap::new();
    for ids in ids.chunks(BATCH as usize) {
        for live in ids.iter().filter_map(|&id| matches.cache.resident(id)) {
            // A finished ephemeral match is lost when it leaves, so it stays ten times as long.
            let idle_after = idle_after.saturating_mul(if live.ephemeral { 10 } else { 1 });
            let is_short = || context.budget.is_past(live.tenant, 12);
            let is_short = *short_of_memory.entry(live.tenant).or_insert_with(is_short);
            let idle_after =
                if is_short { SHORT_IDLE_MS } else { i64::MAX }.min(idle_after / speedup);
            evict_if_idle(&matches, live, now, idle_after);
        }
        tokio::task::yield_now().await;
    }
    matches.games.forget_unused();
    matches.cache.subscriptions.forget_unused_feeds();
    Ok(())
}

fn evict_if_idle(matches: &Matches, live: Arc<LiveMatch>, now: i64, idle_after: i64) {
    let Some(state) = live.state.try_lock() else { return };
    let (over, used) = (state.snapshot.game.is_over(), state.used);
    // The store knows nothing of an ephemeral match, and may know more of one in doubt.
    let has_work =
        state.in_doubt || (live.ephemeral && state.snapshot.due().is_some_and(|due| due <= now));
    drop(state);
    if has_work {
        matches.driver.spawn_due(live);
    } else if now - used >= idle_after && (over || !live.ephemeral) {
        matches.cache.evict(live);
    }
}
