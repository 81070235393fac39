//! Which of its matches a bot's stream is told of: all, unless the bot has a limit or is draining.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use foldhash::{HashMap, HashSet};

use super::connection::BotConnection;
use crate::host::matches::{LiveMatch, Subscriber};
use crate::store::MatchId;

#[derive(Default)]
pub(super) struct MatchAdmission {
    playing: HashSet<MatchId>,
    /// The matches that wait for room.
    held: HashMap<MatchId, Arc<LiveMatch>>,
    /// Their ids, oldest first. It may also have some that have left `held`.
    queue: VecDeque<MatchId>,
    /// The stream has begun to drain, and has been told of every match that it had by then.
    closed: bool,
}

impl MatchAdmission {
    /// Whether to tell the bot of a change to a match. It is `active` while the bot has a seat that
    /// still plays, and `known` if the bot has been told of it.
    pub fn admit(
        &mut self,
        connection: &BotConnection,
        live: &Arc<LiveMatch>,
        active: bool,
        known: bool,
    ) -> bool {
        let waits = active
            && !known
            && !self.playing.contains(&live.id)
            && (self.closed || connection.is_full_at(self.playing.len()));
        if waits {
            if self.held.insert(live.id, live.clone()).is_none() {
                self.queue.push_back(live.id);
            }
        } else if active {
            self.held.remove(&live.id);
            self.playing.insert(live.id);
        } else {
            self.held.remove(&live.id);
            self.playing.remove(&live.id);
            self.fill(connection);
        }
        connection.matches.store(self.playing.len() + self.held.len(), Ordering::Relaxed);
        !waits
    }

    /// Admits no more, and says whether every match that was admitted is over.
    pub fn close(&mut self) -> bool {
        self.closed = true;
        self.playing.is_empty()
    }

    fn fill(&mut self, connection: &BotConnection) {
        while !self.closed
            && !connection.is_full_at(self.playing.len())
            && let Some(id) = self.queue.pop_front()
        {
            if let Some(live) = self.held.remove(&id) {
                self.playing.insert(id);
                connection.changed(&live);
            }
        }
        if self.queue.len() > 2 * self.held.len() {
            self.queue.retain(|id| self.held.contains_key(id));
        }
    }
}
