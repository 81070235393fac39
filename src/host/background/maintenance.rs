//! Work on stored matches that nobody waits for: pruning, packing, and the rows of migrated matches.

use std::sync::Arc;
use std::time::Instant;

use crate::host::error::{Error, Result};
use crate::host::matches::Matches;
use crate::proto::ErrorReason;
use crate::store::{Maintenance, MatchId, wall_time_bounds};

/// The matches in one step. Moves are committed between steps.
const STEP: u32 = 16;

/// A step is stored early once it has this many bytes.
const STEP_BYTES: usize = 256 << 10;

/// How long maintenance that was claimed is left to its claimant.
const LEASE_MS: i64 = 60_000;

/// While the server makes more moves a second than this, it packs only one step a second.
const BUSY_MOVES: f64 = 2000.0;

/// A server gives this many migrated matches their rows before it serves.
const NEWEST: u32 = 256;

/// A damaged match's work is tried again after this long.
const SET_ASIDE_MS: i64 = 24 * 3600 * 1000;

pub(super) async fn prune(matches: Arc<Matches>) -> Result<()> {
    let context = &matches.context;
    if let Some(age) = context.config.prune_after {
        let age = i64::try_from(age.as_millis()).unwrap_or(i64::MAX);
        let before = wall_time_bounds().0.saturating_sub(age);
        while let pruned = context.store.prune(before, STEP).await?
            && !pruned.is_empty()
        {
            pruned.iter().for_each(|&id| matches.cache.remove(id));
            matches.cache.subscriptions.wake_all_feeds();
            tracing::debug!(matches = pruned.len(), "pruned");
        }
    }
    Ok(context.store.tidy().await?)
}

pub(super) async fn run(matches: Arc<Matches>) -> Result<()> {
    let (context, began) = (&matches.context, Instant::now());
    let moves = context.metrics.moves.get();
    while context.is_healthy() {
        let claimed = step(&matches, wall_time_bounds().1).await?;
        let rate = (context.metrics.moves.get() - moves) as f64 / began.elapsed().as_secs_f64();
        let is_urgent = claimed.iter().any(|&(_, migrated)| migrated);
        if claimed.len() < STEP as usize || (rate > BUSY_MOVES && !is_urgent) {
            break;
        }
    }
    Ok(())
}

pub(in crate::host) async fn refresh_newest(matches: &Matches) {
    for _ in 0..NEWEST / STEP {
        // Whatever fails is left to `run`.
        if step(matches, -1).await.unwrap_or_default().is_empty() {
            return;
        }
    }
}

/// Does some of the maintenance that was due by this time, and gives what it claimed.
async fn step(matches: &Matches, due_by_ms: i64) -> Result<Vec<(MatchId, bool)>> {
    let (store, until) = (&matches.context.store, wall_time_bounds().0 + LEASE_MS);
    let claimed = store.claim_maintenance(due_by_ms, until.max(due_by_ms + 1), STEP).await?;
    let (mut done, mut bytes) = (Vec::new(), 0);
    for (index, &(id, migrated)) in claimed.iter().enumerate() {
        match matches.maintenance(id, migrated).await {
            Ok((seq, maintenance)) => {
                bytes +=
                    if let Maintenance::Pack(records) = &maintenance { records.len() } else { 0 };
                done.push((id, seq, maintenance));
            }
            Err(error) => set_aside_if_damaged(matches, id, &error).await,
        }
        if bytes >= STEP_BYTES || index + 1 == claimed.len() {
            store.finish_maintenance(std::mem::take(&mut done)).await?;
            bytes = 0;
        }
    }
    if claimed.iter().any(|&(_, migrated)| migrated) {
        matches.cache.subscriptions.wake_all_feeds();
    }
    Ok(claimed)
}

/// Keeps a damaged match from being read, and logged, every few seconds.
pub(super) async fn set_aside_if_damaged(matches: &Matches, id: MatchId, error: &Error) {
    if error.reason == ErrorReason::MatchDamaged {
        let until = matches.context.time.now() + SET_ASIDE_MS;
        // If this fails, the match is claimed again.
        let _ = matches.context.store.set_aside(id, until).await;
    }
}
