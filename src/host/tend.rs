//! What the server does for a match unasked: the first deal, built-in bots' moves, timeouts and
//! expiry. The store knows when each match is next due, so work that is lost here is found again.

use std::sync::Arc;
use std::time::Duration;

use super::draft::{Draft, choose, quick_bot};
use super::table::{State, Table};
use super::{Host, Result};
use crate::game::EndReason;

/// A match whose records pass this many bytes is ended. Nine holes take about 25,000.
const MAX_HISTORY: usize = 16 << 20;

/// Drafts a timeout or the match's expiry if one is due, and says whether it did.
pub(super) fn overdue(state: &State, draft: &mut Draft, now: i64) -> Result<bool> {
    let position = &state.position;
    let too_long = state.history.bytes().len() > MAX_HISTORY && !position.game.is_over();
    if too_long || position.expiry().is_some_and(|expiry| expiry <= now) {
        draft.stop(EndReason::Expired);
    } else if let Some((_, seat)) =
        position.next_deadline().filter(|&(deadline, _)| deadline <= now)
    {
        draft.time_out(seat, state.remarks(seat))?;
    } else {
        return Ok(false);
    }
    draft.finish().map(|()| true)
}

impl Host {
    /// Does what is due now, and arranges for what comes later.
    pub(super) async fn tend(self: &Arc<Self>, table: &Arc<Table>) {
        match self.commit(table, |_: &State, draft: &mut Draft| draft.finish()).await {
            Ok(()) => self.arrange(table, &mut table.state.lock()),
            Err(error) => tracing::debug!(match_id = %table.id, %error, "the match must wait"),
        }
    }

    /// Sees to it that the server's next step in the match is taken.
    pub(super) fn drive(self: &Arc<Self>, table: &Arc<Table>, state: &mut State) {
        if (state.position.can_start() || quick_bot(&state.position).is_some())
            && !self.is_stopping()
        {
            self.spawn_tend(table.clone());
        }
        self.arrange(table, state);
    }

    pub(super) fn spawn_tend(self: &Arc<Self>, table: Arc<Table>) {
        let host = self.clone();
        tokio::spawn(async move {
            let _place = host.tending.acquire().await;
            host.tend(&table).await;
        });
    }

    /// Starts a slow bot thinking, and sets a timer for the next deadline.
    fn arrange(self: &Arc<Self>, table: &Arc<Table>, state: &mut State) {
        if self.is_stopping() {
            return;
        }
        if !state.thinking
            && quick_bot(&state.position).is_none()
            && state.position.bots_deciding().next().is_some()
        {
            state.thinking = true;
            self.spawn_thinking(table.clone());
        }
        // A timer that is set for earlier sets the next one when it fires, so a run of quick
        // moves costs no timers at all.
        if let Some((deadline, _)) = state.position.next_deadline()
            && state.alarm.is_none_or(|alarm| deadline < alarm)
        {
            state.alarm = Some(deadline);
            self.spawn_alarm(table, deadline);
        }
    }

    fn spawn_alarm(self: &Arc<Self>, table: &Table, deadline: i64) {
        let (host, id) = (Arc::downgrade(self), table.id);
        // While the store is away service time stands still, and this must not spin.
        let wait = (deadline - self.time.now()).max(if self.time.is_running() { 1 } else { 250 });
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_millis(wait as u64)).await;
            let Some(host) = host.upgrade().filter(|host| !host.is_stopping()) else { return };
            if let Some(table) = host.resident(id)
                && table.state.lock().alarm.take_if(|alarm| *alarm == deadline).is_some()
            {
                host.tend(&table).await;
            }
        });
    }

    fn spawn_thinking(self: &Arc<Self>, table: Arc<Table>) {
        let host = self.clone();
        tokio::spawn(async move {
            let outcome = host.think(&table).await;
            let mut state = table.state.lock();
            state.thinking = false;
            match outcome {
                Ok(()) => host.arrange(&table, &mut state),
                Err(error) => {
                    tracing::debug!(match_id = %table.id, %error, "a bot's move must wait")
                }
            }
        });
    }

    async fn think(self: &Arc<Self>, table: &Arc<Table>) -> Result<()> {
        let (game, seat, bot) = {
            let position = &table.state.lock().position;
            let Some((seat, bot)) = position.bots_deciding().next() else { return Ok(()) };
            (position.game.clone(), seat, *bot)
        };
        let (id, seed) = (game.decision_id(seat), table.seed);
        let thought =
            move || choose(&*bot.build(game.rules(), game.seats().len()), &game, seat, &seed);
        let mv = self.workers.think(thought).await?;
        let change = |state: &State, draft: &mut Draft| {
            if state.position.decision_id(seat) == Some(id) {
                draft.make(seat, mv)?;
            }
            draft.finish()
        };
        self.commit(table, change).await
    }
}
