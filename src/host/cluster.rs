//! Keeping up with what other servers on the same store do.

use std::collections::HashMap;
use std::sync::Arc;

use super::table::Table;
use super::upkeep::STRIDE;
use super::{Host, Result};
use crate::store::{MatchId, Notice};

impl Host {
    pub(super) fn heed(self: &Arc<Self>, notice: Notice) {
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
    pub(super) async fn poll(self: &Arc<Self>) -> Result<()> {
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
}

/// Whether anything but the host's map holds the match: a watcher, a bot's stream, or a call.
fn is_followed(table: &Arc<Table>) -> bool {
    Arc::strong_count(table) > 1
}
