//! Plays an arena's deals, where bots may be remote, and reports on them as it goes.

use std::num::NonZero;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::concurrency::{ConcurrencyControl, Stalled, deals_ahead};
use crate::arena::{
    ArenaPlan, ArenaResults, BatchLimits, BatchStopped, LocalArena, Played, PlayedDeal,
};
use crate::game::Seed;
use crate::host::error::{Error, Result};
use crate::host::limits::{ANSWER, STREAM_PIECE};
use crate::log::Log;
use crate::proto::{self, ErrorReason};
use crate::rules::Rules;
use crate::scheduler::{Cancelled, Job, Permit, Resource};

const UPDATE_INTERVAL: Duration = Duration::from_millis(250);
/// The largest log that still fits an update which already has other logs and a report.
const MAX_LOG: usize = ANSWER - 2 * STREAM_PIECE;

/// What an arena needs of its host.
pub(super) trait MatchRunner: Send + Sync + 'static {
    /// Plays a match, and tells no bot its seed. Dropping the future aborts it. The log's memory is
    /// added to the permit.
    fn play(
        &self,
        rules: Arc<Rules>,
        bots: Vec<String>,
        seed: Seed,
        clock: proto::Clock,
        memory: Permit,
    ) -> impl Future<Output = Result<(Log, Permit)>> + Send;

    /// Does work that keeps a core busy.
    fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Job<'_>) -> T + Send + 'static,
    ) -> impl Future<Output = Result<T>> + Send;
}

struct HostedArena<R> {
    plan: Arc<ArenaPlan>,
    runner: R,
    /// Holds nothing, and makes the permits for logs.
    memory: Permit,
    /// Present if every bot is built in.
    local: Option<Arc<LocalArena>>,
    control: Mutex<ConcurrencyControl>,
}

/// Deals that were played, and how many to take on at a time from now on.
type DealBatch = (Vec<PlayedDeal>, u32);

/// Sends updates until the arena is over, or nobody takes them. Dropping the future stops it.
pub(super) async fn run<R: MatchRunner>(
    plan: Arc<ArenaPlan>,
    runner: R,
    mut memory: Permit,
    updates: &mpsc::Sender<Result<proto::RunArenaResponse>>,
) -> Result<()> {
    let same = plan.clone();
    let local = runner.work(move |_| LocalArena::new(same).map(Arc::new)).await?;
    let control = Mutex::new(ConcurrencyControl::new(&plan));
    let hosted = Arc::new(HostedArena {
        plan: plan.clone(),
        runner,
        memory: memory.empty(),
        local,
        control,
    });
    let (mut results, mut batches) = (ArenaResults::new(plan.clone()), JoinSet::new());
    let (mut next, mut count, mut unsent) = (0, 1, 0);
    let mut ticks = tokio::time::interval(UPDATE_INTERVAL);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    while !results.is_over() {
        let at_once = hosted.at_once();
        let ahead = deals_ahead(&plan, results.deals()).saturating_mul(count);
        while batches.len() < at_once && next < plan.deals() && next - results.deals() < ahead {
            batches.spawn(hosted.clone().play_batch(next, count));
            next = next.saturating_add(count);
        }
        tokio::select! {
            biased;
            _ = ticks.tick() => {
                let report = results.report();
                let logs = results.take_logs();
                unsent -= logs.iter().map(|log| log.file.len()).sum::<usize>();
                send(updates, report, logs, false).await;
                memory.set(unsent);
            }
            Some(batch) = batches.join_next() => {
                let batch = batch.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
                let played;
                (played, count) = batch?;
                let logs = played.iter().flat_map(|deal| &deal.matches).flat_map(|it| &it.log);
                if logs.clone().any(|log| log.len() > MAX_LOG) {
                    return Err(BatchStopped::LogTooLarge.into());
                }
                unsent += logs.map(Vec::len).sum::<usize>();
                memory.resize(Resource::Memory, unsent)?;
                if results.has_logs(STREAM_PIECE) {
                    ticks.reset_immediately();
                }
                played.into_iter().for_each(|deal| results.add(deal));
            }
            () = updates.closed() => return Ok(()),
        }
    }
    // The seed gives away the cards of any match that still runs.
    batches.shutdown().await;
    send(updates, results.last_report(), results.take_logs(), true).await;
    Ok(())
}

/// Splits the logs among as many updates as they need.
async fn send(
    updates: &mpsc::Sender<Result<proto::RunArenaResponse>>,
    report: proto::ArenaReport,
    logs: Vec<proto::ArenaLog>,
    ended: bool,
) {
    let (mut some, mut bytes) = (Vec::new(), 0);
    for log in logs {
        if bytes >= STREAM_PIECE {
            let report = Some(proto::ArenaReport { seed: None, ..report.clone() });
            let logs = std::mem::take(&mut some);
            let _ = updates.send(Ok(proto::RunArenaResponse { report, logs, ended: false })).await;
            bytes = 0;
        }
        bytes += log.file.len();
        some.push(log);
    }
    // A caller that has gone is noticed by the arena's loop.
    let _ =
        updates.send(Ok(proto::RunArenaResponse { report: Some(report), logs: some, ended })).await;
}

impl<R: MatchRunner> HostedArena<R> {
    fn at_once(&self) -> usize {
        match self.local {
            Some(_) => std::thread::available_parallelism().map_or(1, NonZero::get),
            None => self.control.lock().concurrency() as usize,
        }
    }

    async fn play_batch(self: Arc<Self>, first: u32, count: u32) -> Result<DealBatch> {
        match self.local.clone() {
            Some(local) => {
                // Each match of a deal may leave the largest log, and one is being built.
                let mut memory = self.memory.empty();
                memory.reserve(if self.plan.logs {
                    (self.plan.seats() + 4) * MAX_LOG / 2
                } else {
                    0
                })?;
                let play = move |job: &Job<'_>| {
                    let limits = BatchLimits { keep_going: || job.keep_going(), max_log: MAX_LOG };
                    (local.play_batch(first, count, &limits), memory).0
                };
                Ok(self.runner.work(play).await??)
            }
            None => Ok((vec![self.play_deal(first).await?], 1)),
        }
    }

    /// One rotation after another, so that the first is played with nothing to remember.
    async fn play_deal(&self, number: u32) -> Result<PlayedDeal> {
        let (deal, mut matches, mut logs) =
            (self.plan.deal(number), Vec::new(), self.memory.empty());
        for rotation in 0..deal.rotations {
            let (plan, bots) = (self.plan.clone(), deal.seating(rotation).collect::<Vec<_>>());
            let names = bots.iter().map(|&bot| plan.bots[bot].name.clone()).collect();
            let (began, concurrency) = (Instant::now(), self.control.lock().concurrency());
            let (rules, memory) = (plan.rules().clone(), self.memory.empty());
            let (log, memory) =
                self.runner.play(rules, names, deal.seed, plan.clock, memory).await?;
            let ended = Instant::now();
            let read =
                move |job: &Job<'_>| (Played::from_log(&plan, &log, || job.keep_going()), memory).0;
            let played = self.runner.work(read).await??;
            logs.reserve(played.log.as_ref().map_or(0, Vec::len))?;
            self.control.lock().update(&self.plan, &bots, &played, began..ended, concurrency)?;
            matches.push(played);
        }
        Ok(PlayedDeal { deal, matches })
    }
}

impl From<BatchStopped> for Error {
    fn from(stopped: BatchStopped) -> Error {
        match stopped {
            BatchStopped::Interrupted => Cancelled.into(),
            BatchStopped::LogTooLarge => {
                let message = format!(
                    "a match's log is over the limit of {} MiB for an arena on a server; play fewer holes, or ask for no logs",
                    MAX_LOG >> 20
                );
                Error::new(ErrorReason::LimitReached, message)
            }
        }
    }
}

impl From<Stalled> for Error {
    fn from(stalled: Stalled) -> Error {
        Error::new(ErrorReason::BotNotFound, stalled.to_string())
    }
}
