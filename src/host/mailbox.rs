//! The one way that a match changes. Moves, timeouts and bots' answers take turns here, so they
//! cannot race; each is appended to the store first, and only then applied, published and answered.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, OptionFuture};

use super::draft::Draft;
use super::record::frame;
use super::table::{State, Table};
use super::{Error, Host, Result};
use crate::proto::{ErrorReason, event::Kind};
use crate::store::Append;

/// How often a change is drafted again because something else got in first.
const MAX_ATTEMPTS: usize = 64;

/// Reads the state and writes a draft. It may be called more than once; its last answer counts.
pub(super) trait Change<T>: FnMut(&State, &mut Draft) -> Result<T> + Send {}

impl<T, F: FnMut(&State, &mut Draft) -> Result<T> + Send> Change<T> for F {}

/// Runs work to its end even if the caller hangs up, so that none can leave half a move. A panic
/// fails only this call.
pub(super) fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> impl Future<Output = Result<T>> + Send {
    let work = AssertUnwindSafe(work).catch_unwind();
    let mut unfinished = Unfinished(Some(Box::pin(work)));
    async move {
        let outcome = OptionFuture::from(unfinished.0.as_mut()).await;
        drop(unfinished.0.take());
        outcome.and_then(std::result::Result::ok).unwrap_or_else(|| Err(Error::panicked()))
    }
}

/// Work that gets a task of its own if it is dropped. Most never needs one.
struct Unfinished<T: Send + 'static>(Option<BoxFuture<'static, T>>);

impl<T: Send + 'static> Drop for Unfinished<T> {
    fn drop(&mut self) {
        if let Some(work) = self.0.take()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(work);
        }
    }
}

impl Host {
    /// Commits a change. It must not be dropped half way: see [`to_the_end`].
    pub(super) async fn commit<T: Send>(
        self: &Arc<Self>,
        table: &Arc<Table>,
        mut change: impl Change<T>,
    ) -> Result<T> {
        let _turn = table.mailbox.lock().await;
        for _ in 0..MAX_ATTEMPTS {
            if table.state.lock().in_doubt {
                Box::pin(self.catch_up(table)).await?;
            }
            let (draft, answer) = {
                let (mut state, now) = (table.state.lock(), self.time.now());
                state.used = now;
                let mut draft = Draft::new(state.position.clone(), table.seed, now);
                // What is overdue happens first, whether or not its timer has fired.
                let overdue = super::tend::overdue(&state, &mut draft, now)?;
                let answer = (!overdue).then(|| change(&state, &mut draft));
                (draft, answer)
            };
            let refused = matches!(answer, Some(Err(_)));
            let stands = if refused || draft.record.events.is_empty() {
                // An answer that writes nothing may rest on a state that another server has left.
                !(self.may_lag(table) && Box::pin(self.catch_up(table)).await?)
            } else {
                self.append(table, draft).await?
            };
            if let (true, Some(answer)) = (stands, answer) {
                return answer;
            }
        }
        Err(Error::new(
            ErrorReason::Unavailable,
            "the match is changing too fast to get in; try again",
        ))
    }

    /// False if the store has moved on.
    async fn append(self: &Arc<Self>, table: &Arc<Table>, draft: Draft) -> Result<bool> {
        let Draft { position, record, moves, .. } = draft;
        let mut framed = Vec::new();
        frame(&record, &mut framed);
        let (last, ended) = (record.events.last(), position.game.is_over());
        if !table.ephemeral {
            let joined = matches!(record.events[0].kind, Some(Kind::Joined(_)));
            let append = Append {
                id: table.id,
                expected_seq: record.events[0].seq - 1,
                seq: position.seq,
                records: framed.clone(),
                due: position.due(),
                summary: (joined || ended).then(|| table.summary(&position, last)),
            };
            // If this fails, the record may be in the store all the same.
            let outcome =
                self.store.append(append).await.inspect_err(|error| self.store_failed(error));
            if !matches!(outcome, Ok(true)) {
                table.state.lock().in_doubt = true;
                return Ok(outcome?);
            }
        }
        self.metrics.moves.inc_by(moves.into());
        if record.events.iter().any(|event| event.timed_out) {
            self.metrics.timeouts.inc();
            tracing::debug!(match_id = %table.id, "a seat ran out of time");
        }
        if ended {
            self.count_ended(table);
        }
        tracing::trace!(match_id = %table.id, seq = position.seq, "committed");
        let mut state = table.state.lock();
        table.install(&mut state, position, &record, &framed);
        self.drive(table, &mut state);
        self.publish(table, state);
        Ok(true)
    }

    /// Reads what the store has and this server lacks, and says whether there was any. The caller
    /// holds the mailbox.
    pub(super) async fn catch_up(&self, table: &Arc<Table>) -> Result<bool> {
        let seq = table.state.lock().position.seq;
        let Some(stored) = self.store.load(table.id, seq).await? else {
            self.tables.write().remove(&table.id);
            let mut state = table.state.lock();
            state.deleted = true;
            self.publish(table, state);
            return Err(Error::deleted(table.id));
        };
        let mut state = table.state.lock();
        let news = table
            .absorb(&mut state, &stored.records)
            .map_err(|error| self.damaged(table.id, &error))?;
        state.in_doubt = false;
        if news {
            self.publish(table, state);
        }
        Ok(news)
    }

    /// Wakes the match's watchers and remote bots. Each then reads on from its own cursor.
    pub(super) fn publish(&self, table: &Arc<Table>, state: parking_lot::MutexGuard<'_, State>) {
        let mut links = arrayvec::ArrayVec::<_, { crate::rules::limits::SEATS }>::new();
        links.extend(state.remote_bots().filter_map(|name| self.links.read().get(name).cloned()));
        drop(state);
        links.iter().for_each(|link| link.poke(table));
        table.changed.notify_waiters();
    }
}
