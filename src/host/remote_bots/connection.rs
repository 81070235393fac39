//! The state that the two directions of one bot's stream share.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use foldhash::HashSet;
use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};

use super::protocol::MAX_ANSWERS;
use crate::host::error::{Error, Result};
use crate::host::matches::{LiveMatch, Occupant, Snapshot, Subscriber};
use crate::proto::{self, ErrorReason};
use crate::rules::Seat;
use crate::scheduler::{Permit, Resource, Tenant};
use crate::store::{BotRow, MatchId};

/// The memory that a refusal takes, besides its message.
const REFUSAL_SIZE: usize = 256;

pub(super) struct BotConnection {
    pub bot: BotRow,
    pub tenant: Tenant,
    /// The most matches that it plays at once.
    pub max_matches: Option<u32>,
    /// The running matches that it has a seat in, whether or not it has been told of them.
    pub matches: AtomicUsize,
    draining: AtomicBool,
    /// It has had a seat in a large match, so its messages are built on the scheduler.
    heavy: AtomicBool,
    /// The memory of the refusals that have not been sent.
    memory: Mutex<Permit>,
    /// Notified when there is something new to send.
    pub wake: Notify,
    pending: Mutex<Pending>,
    /// Each answer holds a permit until it is committed, or its refusal is sent. A bot that writes
    /// without reading is thereby made to wait.
    answers: Arc<Semaphore>,
}

/// What has yet to be sent.
#[derive(Default)]
struct Pending {
    /// Matches that changed, each once.
    changed: VecDeque<Arc<LiveMatch>>,
    queued: HashSet<MatchId>,
    refusals: VecDeque<(proto::Refusal, OwnedSemaphorePermit)>,
    closed: Option<Result<()>>,
}

impl Subscriber for BotConnection {
    fn changed(&self, live: &Arc<LiveMatch>) {
        if live.is_large() {
            self.heavy.store(true, Ordering::Relaxed);
        }
        let mut pending = self.pending.lock();
        if pending.queued.insert(live.id) {
            pending.changed.push_back(live.clone());
            self.wake.notify_one();
        }
    }
}

impl BotConnection {
    pub fn new(bot: BotRow, max_matches: u32, memory: Permit) -> BotConnection {
        let answers = Arc::new(Semaphore::new(MAX_ANSWERS));
        let (heavy, wake, pending, matches, draining) = Default::default();
        BotConnection {
            bot,
            tenant: memory.tenant(),
            max_matches: Some(max_matches).filter(|&most| most > 0),
            matches,
            draining,
            heavy,
            memory: memory.into(),
            wake,
            pending,
            answers,
        }
    }

    pub fn is_heavy(&self) -> bool {
        self.heavy.load(Ordering::Relaxed)
    }

    /// From now on it takes no new match.
    pub fn drain(&self) {
        self.draining.store(true, Ordering::Relaxed);
        self.wake.notify_one();
    }

    pub fn is_draining(&self) -> bool {
        self.draining.load(Ordering::Relaxed)
    }

    /// Whether this many matches leave no room for another.
    pub fn is_full_at(&self, matches: usize) -> bool {
        self.max_matches.is_some_and(|most| matches >= most as usize)
    }

    /// Whether this bot has the seat.
    pub fn plays(&self, snapshot: &Snapshot, seat: Seat) -> bool {
        snapshot.players.get(seat.index()).is_some_and(|player| {
            player.occupant == Occupant::Remote
                && *player.name == self.bot.name
                && player.secret == Some(self.bot.owner)
        })
    }

    pub fn next_changed(&self) -> Option<Arc<LiveMatch>> {
        let mut pending = self.pending.lock();
        let live = pending.changed.pop_front()?;
        pending.queued.remove(&live.id);
        Some(live)
    }

    /// Waits for leave to take one more answer.
    pub async fn permit(&self) -> Option<OwnedSemaphorePermit> {
        self.answers.clone().acquire_owned().await.ok()
    }

    pub fn refuse(&self, refusal: proto::Refusal, permit: OwnedSemaphorePermit) {
        let charged =
            self.memory.lock().grow(Resource::CallMemory, REFUSAL_SIZE + refusal.message.len());
        if let Err(error) = charged {
            return self.close(Err(error.into()));
        }
        self.pending.lock().refusals.push_back((refusal, permit));
        self.wake.notify_one();
    }

    pub fn next_refusal(&self) -> Option<proto::Refusal> {
        let (refusal, _permit) = self.pending.lock().refusals.pop_front()?;
        let mut memory = self.memory.lock();
        let left = memory.amount() - REFUSAL_SIZE - refusal.message.len();
        memory.set(left);
        Some(refusal)
    }

    /// Ends the stream, with this error if there is one.
    pub fn close(&self, outcome: Result<()>) {
        self.pending.lock().closed.get_or_insert(outcome);
        self.wake.notify_one();
    }

    pub fn close_as_replaced(&self) {
        let message = format!("another stream now plays as {}", self.bot.name);
        self.close(Err(Error::new(ErrorReason::StreamReplaced, message)));
    }

    /// How the stream was closed, if it was.
    pub fn closed(&self) -> Option<Result<()>> {
        self.pending.lock().closed.clone()
    }
}
