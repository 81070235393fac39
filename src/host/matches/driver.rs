//! Commits changes, and then schedules what the server must do for the match unasked: the first
//! deal, built-in bots' moves, timeouts and expiry. The store knows when each match is next due,
//! so work that is lost here is found again.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use super::commit::{Change, Committer, Unsaved};
use super::draft::{Draft, choose, has_quick_bot};
use super::live::{LiveMatch, LiveState};
use crate::host::error::Result;

/// Matches among quick bots always have a next move. Only this many are run at once, so that
/// however many there are, a caller's move queues behind no more than that.
const MAX_RUNNING: usize = 32;

pub(in crate::host) struct Driver {
    committer: Committer,
    running: Semaphore,
}

impl Driver {
    pub(super) fn new(committer: Committer) -> Driver {
        Driver { committer, running: Semaphore::new(MAX_RUNNING) }
    }

    /// Stores a new match, and starts it. Gives none if its id is taken.
    pub async fn create(self: &Arc<Self>, new: Unsaved) -> Result<Option<Arc<LiveMatch>>> {
        self.committer.create(new, |live, state| self.schedule(live, state)).await
    }

    /// Commits a change. The future must not be dropped half way: see `uncancelled`.
    pub fn commit<'a, T: Send + 'a>(
        self: &'a Arc<Self>,
        live: &'a Arc<LiveMatch>,
        change: impl Change<T> + 'a,
    ) -> impl Future<Output = Result<T>> + Send + 'a {
        self.committer.commit(live, change, move |state| self.schedule(live, state))
    }

    /// Does what is due now, and schedules what comes later.
    pub async fn run_due(self: &Arc<Self>, live: &Arc<LiveMatch>) {
        match self.commit(live, |_: &LiveState, draft: &mut Draft| draft.finish()).await {
            Ok(()) => self.schedule_later(live, &mut live.state.lock()),
            Err(error) => tracing::debug!(match_id = %live.id, %error, "the match must wait"),
        }
    }

    pub fn spawn_due(self: &Arc<Self>, live: Arc<LiveMatch>) {
        let driver = self.clone();
        tokio::spawn(async move {
            let _permit = driver.running.acquire().await;
            driver.run_due(&live).await;
        });
    }

    /// Schedules the server's next step in the match.
    fn schedule(self: &Arc<Self>, live: &Arc<LiveMatch>, state: &mut LiveState) {
        if (state.snapshot.can_start() || has_quick_bot(&state.snapshot))
            && !self.committer.context.is_stopping()
        {
            self.spawn_due(live.clone());
        }
        self.schedule_later(live, state);
    }

    /// Starts a slow bot thinking, and arms a timer for the next deadline.
    fn schedule_later(self: &Arc<Self>, live: &Arc<LiveMatch>, state: &mut LiveState) {
        if self.committer.context.is_stopping() {
            return;
        }
        if !state.thinking
            && !has_quick_bot(&state.snapshot)
            && state.snapshot.bots_deciding().next().is_some()
        {
            state.thinking = true;
            self.spawn_thinking(live.clone());
        }
        // An earlier timer arms the next one when it fires, so a run of moves costs no timers.
        if let Some((deadline, _)) = state.snapshot.next_deadline()
            && state.timer.is_none_or(|timer| deadline < timer)
        {
            state.timer = Some(deadline);
            self.arm_timer(live, deadline);
        }
    }

    fn arm_timer(self: &Arc<Self>, live: &LiveMatch, deadline: i64) {
        let (driver, id, time) = (Arc::downgrade(self), live.id, &self.committer.context.time);
        // While the store is away service time stands still, and this must not spin.
        let wait = (deadline - time.now()).max(if time.is_running() { 1 } else { 250 });
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_millis(wait as u64)).await;
            if let Some(driver) = driver.upgrade()
                && !driver.committer.context.is_stopping()
                && let Some(live) = driver.committer.cache.resident(id)
                && live.state.lock().timer.take_if(|timer| *timer == deadline).is_some()
            {
                driver.run_due(&live).await;
            }
        });
    }

    fn spawn_thinking(self: &Arc<Self>, live: Arc<LiveMatch>) {
        let driver = self.clone();
        tokio::spawn(async move {
            let outcome = driver.think(&live).await;
            let mut state = live.state.lock();
            state.thinking = false;
            match outcome {
                Ok(()) => driver.schedule_later(&live, &mut state),
                Err(error) => {
                    tracing::debug!(match_id = %live.id, %error, "a bot's move must wait")
                }
            }
        });
    }

    async fn think(self: &Arc<Self>, live: &Arc<LiveMatch>) -> Result<()> {
        let (game, seat, bot) = {
            let snapshot = &live.state.lock().snapshot;
            let Some((seat, bot)) = snapshot.bots_deciding().next() else { return Ok(()) };
            (snapshot.game.clone(), seat, *bot)
        };
        let (id, seed) = (game.decision_id(seat), live.seed);
        let thought =
            move || choose(&*bot.build(game.rules(), game.seats().len()), &game, seat, &seed);
        let mv = self.committer.context.scheduler.think(thought).await?;
        let change = |state: &LiveState, draft: &mut Draft| {
            if state.snapshot.decision_id(seat) == Some(id) {
                draft.make(seat, mv)?;
            }
            draft.finish()
        };
        self.commit(live, change).await
    }
}
