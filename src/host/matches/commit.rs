//! The one way that a match changes. Moves, timeouts and bots' answers all take the match's write
//! lock, so they cannot race. Each is appended to the store first, and only then applied,
//! published and answered.

use std::sync::Arc;

use prost::Message;

use super::cache::Cache;
use super::draft::Draft;
use super::live::{LONG_HISTORY, LiveMatch, LiveState};
use super::packed::pack;
use super::quota::MatchQuota;
use super::record::{CommitRecord, MatchConfig, frame};
use super::row::changes_summary;
use super::storage::StorageQuota;
use crate::game::EndReason;
use crate::host::context::Context;
use crate::host::error::{Error, Result};
use crate::host::limits::HISTORY;
use crate::proto::{self, ErrorReason, MatchState};
use crate::rules::Rules;
use crate::scheduler::{Job, Permit};
use crate::store::{Append, Digest, MatchId, NewMatch};

/// How often a change is drafted again because something else got in first.
const MAX_ATTEMPTS: usize = 64;

/// Inherited events are stored in records of about this many bytes, so that a cursor reads little
/// to find one.
const RECORD_SIZE: usize = 8 << 10;

/// Reads the state and writes a draft. It may be called more than once; its last answer counts.
pub(in crate::host) trait Change<T>:
    FnMut(&LiveState, &mut Draft) -> Result<T> + Send
{
}

impl<T, F: FnMut(&LiveState, &mut Draft) -> Result<T> + Send> Change<T> for F {}

/// A new match that has not been stored yet.
pub(in crate::host) struct Unsaved {
    live: Arc<LiveMatch>,
    row: NewMatch,
    /// It was over before it came here, and so counts against no limit on unfinished matches.
    imported: bool,
}

impl Unsaved {
    /// Gives a match its inherited events and, if nobody is awaited, its first deal.
    pub fn new(
        id: MatchId,
        config: MatchConfig,
        rules: Arc<Rules>,
        inherited: Vec<proto::Event>,
        ephemeral: bool,
        memory: Permit,
        job: &Job<'_>,
    ) -> Result<Unsaved> {
        let (mut framed_config, mut framed, now) = (Vec::new(), Vec::new(), config.at);
        frame(&config, &mut framed_config);
        let live = Arc::new(LiveMatch::new(id, config, rules, ephemeral, memory)?);
        let last = inherited.last().cloned();
        let mut inherited = inherited.into_iter().peekable();
        while inherited.peek().is_some() {
            let (mut record, mut size) = (CommitRecord { at: now, ..Default::default() }, 0);
            while let Some(event) = inherited.next_if(|_| size < RECORD_SIZE) {
                size += event.encoded_len();
                record.events.push(event);
            }
            frame(&record, &mut framed);
            job.check()?;
        }
        if framed.len() > HISTORY {
            let message = format!("a match's records take at most {} MiB", HISTORY >> 20);
            return Err(Error::new(ErrorReason::InvalidLog, message));
        }
        let mut state = live.state.lock();
        let unfit = |error| Error::invalid(format!("the log does not fit these players: {error}"));
        live.apply_stored(&mut state, &framed, job).map_err(unfit)?;
        let imported = state.snapshot.game.is_over();
        let mut draft = Draft::new(state.snapshot.clone(), live.seed, now);
        draft.finish()?;
        if !draft.record.events.is_empty() {
            framed.clear();
            frame(&draft.record, &mut framed);
            live.install(&mut state, draft.snapshot, &draft.record, &framed);
        }
        // Writing a long match holds up everybody's moves, so one that is over goes in packed.
        let records = match state.history.bytes() {
            plain if imported && plain.len() > LONG_HISTORY => pack(plain)?.0,
            plain => plain.to_vec(),
        };
        let row = NewMatch {
            id,
            config: framed_config,
            owner: live.owner,
            seq: state.snapshot.seq,
            records,
            due: state.snapshot.due(),
            turn: live.turn(&state.snapshot),
            summary: live.summary(&state.snapshot, draft.record.events.last().or(last.as_ref())),
        };
        // It has grown unchecked, so its whole size is asked for anew.
        let size = live.size(&state);
        state.memory.set(0);
        state.memory.reserve(size)?;
        drop(state);
        Ok(Unsaved { live, row, imported })
    }

    /// Its owner, and its bytes in the store.
    pub(super) fn charge(&self) -> (Option<Digest>, usize) {
        (self.live.owner, self.row.config.len() + self.row.records.len())
    }
}

/// Writes to the store. Each method calls `then` with the state after every write, before anyone
/// else sees it.
pub(super) struct Committer {
    pub context: Arc<Context>,
    pub cache: Arc<Cache>,
    pub quota: Arc<MatchQuota>,
    pub storage: Arc<StorageQuota>,
}

impl Committer {
    /// Stores a new match. Gives none if its id is taken.
    pub async fn create(
        &self,
        Unsaved { live, row, imported }: Unsaved,
        then: impl FnOnce(&Arc<LiveMatch>, &mut LiveState),
    ) -> Result<Option<Arc<LiveMatch>>> {
        let context = &self.context;
        let permit = (!imported).then(|| self.quota.acquire(live.owner, &context.config));
        let (permit, over) = (permit.transpose()?, row.summary.state == MatchState::Ended);
        if !live.ephemeral {
            self.storage.acquire(live.owner, row.config.len() + row.records.len())?;
        }
        if !live.ephemeral && !context.write(context.store.create(row)).await? {
            return Ok(None);
        }
        let Some(live) = self.cache.insert(live) else { return Ok(None) };
        context.metrics.matches_created.inc();
        let mut state = live.state.lock();
        let game = state.snapshot.game.rules().name();
        tracing::debug!(match_id = %live.id, game, "match created");
        if let Some(permit) = permit {
            permit.keep();
            if over {
                self.count_ended(&live);
            }
        }
        then(&live, &mut state);
        self.cache.subscriptions.publish(&live, state, &context.scheduler);
        Ok(Some(live))
    }

    /// Commits a change. The future must not be dropped half way: see `uncancelled`.
    pub async fn commit<T: Send>(
        &self,
        live: &Arc<LiveMatch>,
        mut change: impl Change<T>,
        then: impl Fn(&mut LiveState) + Sync,
    ) -> Result<T> {
        let _writing = live.write_lock.lock().await;
        for _ in 0..MAX_ATTEMPTS {
            if live.state.lock().in_doubt {
                Box::pin(self.cache.catch_up(live)).await?;
            }
            let (draft, answer) = {
                let (mut state, now) = (live.state.lock(), self.context.time.now());
                state.used = now;
                let mut draft = Draft::new(state.snapshot.clone(), live.seed, now);
                // What is overdue happens first, whether or not its timer has fired.
                let too_large = self.is_too_large(live, &state);
                let overdue = draft_overdue(&state, &mut draft, now, too_large)?;
                let answer = (!overdue).then(|| change(&state, &mut draft));
                (draft, answer)
            };
            let refused = matches!(answer, Some(Err(_)));
            let stands = if refused || draft.record.events.is_empty() {
                // An answer that writes nothing may rest on a state that another server has left.
                !(self.cache.may_lag(live) && Box::pin(self.cache.catch_up(live)).await?)
            } else {
                self.append(live, draft, &then).await?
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
    async fn append(
        &self,
        live: &Arc<LiveMatch>,
        Draft { snapshot, record, moves, timeout, .. }: Draft,
        then: &(impl Fn(&mut LiveState) + Sync),
    ) -> Result<bool> {
        let (context, mut framed) = (&self.context, Vec::new());
        frame(&record, &mut framed);
        let (last, ended) = (record.events.last(), snapshot.game.is_over());
        if !live.ephemeral {
            let append = Append {
                id: live.id,
                owner: live.owner,
                expected_seq: record.events[0].seq - 1,
                seq: snapshot.seq,
                records: framed.clone(),
                due: snapshot.due(),
                turn: live.turn(&snapshot),
                summary: changes_summary(&record).then(|| live.summary(&snapshot, last)),
            };
            // If this fails, the record may be in the store all the same.
            let outcome = context.write(context.store.append(append)).await;
            if !matches!(outcome, Ok(true)) {
                live.state.lock().in_doubt = true;
                return Ok(outcome?);
            }
            self.storage.add(live.owner, framed.len());
        }
        context.metrics.moves.inc_by(moves.into());
        if let Some(timeout) = timeout {
            context.metrics.timeouts.inc();
            let (bot, seat) = (timeout.bot.as_deref(), timeout.seat.index());
            if timeout.forfeited {
                tracing::info!(match_id = %live.id, seat, bot, "a seat forfeited");
            } else {
                tracing::debug!(match_id = %live.id, seat, bot, "a seat ran out of time");
            }
        }
        if ended {
            self.count_ended(live);
        }
        tracing::trace!(match_id = %live.id, seq = snapshot.seq, "committed");
        let mut state = live.state.lock();
        live.install(&mut state, snapshot, &record, &framed);
        then(&mut state);
        self.cache.subscriptions.publish(live, state, &context.scheduler);
        Ok(true)
    }

    /// Whether the match must expire, since it may grow no further.
    fn is_too_large(&self, live: &LiveMatch, state: &LiveState) -> bool {
        let bytes = state.history.bytes().len();
        let has_no_room = if live.ephemeral {
            // It cannot leave memory to make room, as a stored one can.
            self.context.budget.is_past(live.tenant, if bytes > LONG_HISTORY / 4 { 14 } else { 15 })
        } else {
            self.storage.must_end(live.owner, bytes > LONG_HISTORY)
        };
        (bytes > HISTORY || has_no_room) && !state.snapshot.game.is_over()
    }

    fn count_ended(&self, live: &LiveMatch) {
        self.quota.release(live.owner);
        self.context.metrics.matches_ended.inc();
        tracing::debug!(match_id = %live.id, "match ended");
    }
}

/// Drafts a timeout or the match's expiry if one is due, and says whether it did.
fn draft_overdue(state: &LiveState, draft: &mut Draft, now: i64, too_large: bool) -> Result<bool> {
    let snapshot = &state.snapshot;
    if too_large || snapshot.expiry().is_some_and(|expiry| expiry <= now) {
        draft.stop(EndReason::Expired);
    } else if let Some((_, seat)) =
        snapshot.next_deadline().filter(|&(deadline, _)| deadline <= now)
    {
        draft.time_out(seat, state.remarks(seat))?;
    } else {
        return Ok(false);
    }
    draft.finish().map(|()| true)
}
