//! Commits changes, and then schedules what the server must do for the match unasked: the first
//! deal, built-in bots' moves, timeouts and expiry. The store knows when each match is next due,
//! so work that is lost here is found again.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::Either;
use tokio_util::task::AbortOnDropHandle;

use super::commit::{Change, Committer, Unsaved};
use super::draft::{Draft, choose, has_quick_bot};
use super::live::{LiveMatch, LiveState};
use crate::host::error::{Error, Result};
use crate::host::uncancelled::uncancelled;
use crate::proto::ErrorReason;
use crate::scheduler::{BACKGROUND_PERMITS, Job};

pub(in crate::host) struct Driver {
    committer: Committer,
}

impl Driver {
    pub(super) fn new(committer: Committer) -> Driver {
        Driver { committer }
    }

    /// Runs work that commits to a match: to its end, and on the scheduler if the match is heavy.
    pub fn write<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &self,
        live: &LiveMatch,
        work: F,
    ) -> impl Future<Output = Result<T>> + Send + use<T, F> {
        if live.is_heavy() {
            let (context, tenant) = (self.committer.context.clone(), live.job_tenant());
            Either::Left(uncancelled(async move { context.scheduler.drive(tenant, work).await? }))
        } else {
            Either::Right(uncancelled(work))
        }
    }

    /// Stores a new match, and starts it. Gives none if its id is taken.
    pub async fn create(self: &Arc<Self>, new: Unsaved) -> Result<Option<Arc<LiveMatch>>> {
        self.committer.create(new, |live, state| self.schedule(live, state)).await
    }

    /// Commits a change. Call it within [`Driver::write`].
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

    /// Does what is due, in the account's turn.
    pub fn spawn_due(self: &Arc<Self>, live: Arc<LiveMatch>) {
        let driver = self.clone();
        tokio::spawn(async move {
            let (this, same) = (driver.clone(), live.clone());
            driver.in_background(&live, async move { this.run_due(&same).await }).await
        });
    }

    /// Runs a commit that no caller waits for. However many an account has, a caller's move shares
    /// its write to the store with only a few.
    async fn in_background<T: Send + 'static>(
        &self,
        live: &LiveMatch,
        commit: impl Future<Output = T> + Send + 'static,
    ) -> Result<T> {
        let context = &self.committer.context;
        let account = context.scheduler.account(live.tenant.account);
        let permits = if live.is_large() { BACKGROUND_PERMITS / 2 } else { 1 };
        let _permits = account.background.acquire_many(permits).await;
        // A stored match that is left alone can be evicted. The store brings it up again later.
        if !live.ephemeral && context.budget.is_past(live.tenant, 16) {
            return Err(Error::new(ErrorReason::LimitReached, "its account has no memory left"));
        }
        Ok(context.scheduler.drive(live.job_tenant(), commit).await?)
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
            && state.timer.as_ref().is_none_or(|&(timer, _)| deadline < timer)
        {
            state.timer = Some((deadline, self.arm_timer(live, deadline)));
        }
    }

    fn arm_timer(self: &Arc<Self>, live: &LiveMatch, deadline: i64) -> AbortOnDropHandle<()> {
        let (driver, id, time) = (Arc::downgrade(self), live.id, &self.committer.context.time);
        // While the store is away service time stands still, and this must not spin.
        let wait = (deadline - time.now()).max(if time.is_running() { 1 } else { 250 });
        AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::time::sleep(Duration::from_millis(wait as u64)).await;
            if let Some(driver) = driver.upgrade()
                && !driver.committer.context.is_stopping()
                && let Some(live) = driver.committer.cache.resident(id)
            {
                let (this, same) = (driver.clone(), live.clone());
                // Taking the timer ends this task, so nothing may be left for it to do afterwards.
                let fire = move |state: &mut LiveState| {
                    if state.timer.take_if(|(timer, _)| *timer == deadline).is_some() {
                        this.spawn_due(same);
                    }
                };
                let _ = driver.committer.cache.read(&live, fire).await;
            }
        }))
    }

    fn spawn_thinking(self: &Arc<Self>, live: Arc<LiveMatch>) {
        let driver = self.clone();
        tokio::spawn(async move {
            let outcome = driver.think(&live).await;
            let (this, same) = (driver.clone(), live.clone());
            let go_on = move |state: &mut LiveState| {
                state.thinking = false;
                match outcome {
                    Ok(()) => this.schedule_later(&same, state),
                    Err(error) => {
                        tracing::debug!(match_id = %same.id, %error, "a bot's move must wait");
                    }
                }
            };
            driver.committer.cache.read(&live, go_on).await
        });
    }

    async fn think(self: &Arc<Self>, live: &Arc<LiveMatch>) -> Result<()> {
        let same = live.clone();
        let think = move |_: &Job<'_>| {
            let (game, seat, bot) = {
                let snapshot = &same.state.lock().snapshot;
                let (seat, bot) = snapshot.bots_deciding().next()?;
                (snapshot.game.clone(), seat, *bot)
            };
            let mv = choose(&*bot.build(game.rules(), game.seats().len()), &game, seat, &same.seed);
            Some((seat, bot, game.decision_id(seat), mv))
        };
        let thought = self.committer.context.scheduler.run(live.job_tenant(), think).await?;
        let Some((seat, bot, id, mv)) = thought else { return Ok(()) };
        let change = move |state: &LiveState, draft: &mut Draft| {
            // The seat may have changed hands while the bot thought.
            let plays = state.snapshot.bots_deciding().any(|deciding| deciding == (seat, &bot));
            if plays && state.snapshot.decision_id(seat) == Some(id) {
                draft.make(seat, mv)?;
            }
            draft.finish()
        };
        let (driver, same) = (self.clone(), live.clone());
        let commit = async move { driver.commit(&same, change).await };
        if live.is_heavy() { self.in_background(live, commit).await? } else { commit.await }
    }
}
