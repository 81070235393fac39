//! Keeping up with what other servers on the same store do.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::mpsc;

use crate::host::error::Result;
use crate::host::limits::BATCH;
use crate::host::matches::{LiveMatch, Matches};
use crate::host::remote_bots::RemoteBots;
use crate::store::{MatchId, Notice};

pub(super) async fn listen(
    matches: Arc<Matches>,
    bots: Arc<RemoteBots>,
    mut notices: mpsc::Receiver<Notice>,
) {
    while let Some(notice) = notices.recv().await {
        match notice {
            Notice::Appended(id, seq) => catch_up(&matches, id, seq),
            Notice::Seated(id, bot) => bots.on_seated(id, &bot),
            Notice::Changed(owner) => matches.cache.subscriptions.wake_feed(Some(owner)),
        }
    }
}

/// Makes up for lost notices.
pub(super) async fn poll(matches: Arc<Matches>) -> Result<()> {
    let mut ids = matches.cache.ids();
    ids.retain(|&id| matches.cache.in_use(id).is_some_and(|live| !live.ephemeral));
    for ids in ids.chunks(BATCH as usize) {
        let seqs = matches.context.store.last_seqs(ids.to_vec()).await?;
        let seqs: HashMap<_, _> = seqs.into_iter().collect();
        for &id in ids {
            // Catching up with a match that is gone tells its watchers so.
            catch_up(&matches, id, seqs.get(&id).copied().unwrap_or(u32::MAX));
        }
    }
    Ok(())
}

/// Catches up with a match that is in use here, if it is behind this event. Anyone else who wants
/// the match asks the store first.
fn catch_up(matches: &Matches, id: MatchId, seq: u32) {
    let is_behind = move |live: &LiveMatch| live.seq() < seq;
    if let Some(live) = matches.cache.in_use(id).filter(|live| is_behind(live)) {
        let cache = matches.cache.clone();
        tokio::spawn(async move {
            let _writing = live.write_lock.lock().await;
            if is_behind(&live) { cache.catch_up(&live).await } else { Ok(false) }
        });
    }
}
