//! Plays an arena's deals, where bots may be remote, and reports on them as it goes.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::concurrency::{ConcurrencyControl, Stalled, deals_ahead};
use crate::arena::{
    ArenaPlan, ArenaResults, BatchLimits, BatchStopped, LocalArena, Played, PlayedDeal,
};
use crate::game::Seed;
use crate::host::error::{Error, Result};
use crate::host::games::is_large;
use crate::host::limits::{ANSWER, STREAM_PIECE};
use crate::log::Log;
use crate::proto::{self, ErrorReason};
use crate::rules::Rules;
use crate::scheduler::{Cancelled, Job, Permit, Resource};
use crate::store::random_id;

const UPDATE_INTERVAL: Duration = Duration::from_millis(250);
/// The largest log that still fits an update which already has other logs and a report.
const MAX_LOG: usize = ANSWER - 2 * STREAM_PIECE;

/// What an arena needs of its host.
pub(super) trait MatchRunner: Send + Sync + 'static {
    /// Plays a match, and tells no bot its seed. Dropping the future aborts it. The log's memory is
    /// added to the permit. Once the arena is stopped, it gives the log so far.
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

/// An arena as its host sees it.
pub(super) struct ArenaHandle {
    pub id: String,
    pub stopped: CancellationToken,
    /// The logs of the matches that the stop cuts short are to be sent.
    keeps_unfinished: AtomicBool,
    /// The most matches that all its bots take at once.
    max_matches: u32,
}

impl ArenaHandle {
    pub fn new(max_matches: Option<u32>) -> ArenaHandle {
        let (stopped, keeps_unfinished) = Default::default();
        ArenaHandle {
            id: random_id(),
            stopped,
            keeps_unfinished,
            max_matches: max_matches.unwrap_or(u32::MAX),
        }
    }

    pub fn stop(&self, keep_unfinished: bool) {
        self.keeps_unfinished.fetch_or(keep_unfinished, Ordering::SeqCst);
        self.stopped.cancel();
    }
}

struct HostedArena<R> {
    plan: Arc<ArenaPlan>,
    handle: Arc<ArenaHandle>,
    /// While some bot forfeits every match on time, the first of those, with its number.
    first_forfeit: Mutex<Option<(u32, Log, Permit)>>,
    /// The bot that has made the arena stop.
    stalled: Mutex<Option<Stalled>>,
    unfinished: Mutex<Vec<(proto::ArenaLog, Permit)>>,
    runner: R,
    /// Holds nothing, and makes the permits for logs.
    memory: Permit,
    /// Present if every bot is built in.
    local: Option<Arc<LocalArena>>,
    control: Mutex<ConcurrencyControl>,
}

/// Deals that were played, and how many to take on at a time from now on.
type DealBatch = (Vec<PlayedDeal>, u32);

type Updates = mpsc::Sender<Result<proto::RunArenaResponse>>;

/// Sends updates until the arena is over, or nobody takes them. Dropping the future stops it.
pub(super) async fn run<R: MatchRunner>(
    plan: Arc<ArenaPlan>,
    runner: R,
    handle: Arc<ArenaHandle>,
    mut memory: Permit,
    updates: &Updates,
) -> Result<()> {
    let same = plan.clone();
    let local = runner.work(move |_| LocalArena::new(same).map(Arc::new)).await?;
    let hosted = Arc::new(HostedArena {
        control: Mutex::new(ConcurrencyControl::new(&plan)),
        first_forfeit: Mutex::default(),
        stalled: Mutex::default(),
        unfinished: Mutex::default(),
        plan: plan.clone(),
        memory: memory.empty(),
        handle,
        runner,
        local,
    });
    let (mut results, mut batches) = (ArenaResults::new(plan), JoinSet::new());
    let ended = hosted.play_deals(&mut results, &mut batches, &mut memory, updates).await;
    // The seed gives away the cards of any match that still runs.
    if hosted.local.is_none() && hosted.handle.keeps_unfinished.load(Ordering::SeqCst) {
        while batches.join_next().await.is_some() {}
    }
    batches.shutdown().await;
    let (mut unfinished, _memory): (Vec<proto::ArenaLog>, Vec<_>) =
        hosted.unfinished.lock().drain(..).unzip();
    unfinished.sort_by_key(|log| log.number);
    for unfinished_logs in pieces(unfinished) {
        let update = proto::RunArenaResponse { unfinished_logs, ..hosted.update(&results) };
        let _ = updates.send(Ok(update)).await;
    }
    let last = proto::RunArenaResponse {
        report: Some(results.last_report()),
        ended: ended.is_ok(),
        ..hosted.update(&results)
    };
    hosted.send(updates, &mut results, last).await;
    ended
}

/// Groups logs so that each group fits an update.
fn pieces(logs: Vec<proto::ArenaLog>) -> Vec<Vec<proto::ArenaLog>> {
    let (mut pieces, mut bytes) = (Vec::<Vec<_>>::new(), STREAM_PIECE);
    for log in logs {
        if bytes >= STREAM_PIECE {
            pieces.push(Vec::new());
            bytes = 0;
        }
        bytes += log.file.len();
        pieces.last_mut().expect("one has been added").push(log);
    }
    pieces
}

impl<R: MatchRunner> HostedArena<R> {
    /// Returns when the arena is over or stopped. `memory` holds the logs that wait to be sent.
    async fn play_deals(
        self: &Arc<Self>,
        results: &mut ArenaResults,
        batches: &mut JoinSet<Result<DealBatch>>,
        memory: &mut Permit,
        updates: &Updates,
    ) -> Result<()> {
        let (plan, first) = (&self.plan, results.deals());
        let (mut next, mut count) = (first, 1);
        let mut ticks = tokio::time::interval(UPDATE_INTERVAL);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        while !results.is_over() {
            let at_once = self.at_once();
            let ahead = deals_ahead(plan, results.deals() - first);
            let ahead =
                ahead.max(self.local.as_ref().map_or(0, |_| at_once as u32)).saturating_mul(count);
            while batches.len() < at_once && next < plan.deals() && next - results.deals() < ahead {
                batches.spawn(self.clone().play_batch(next, count));
                next = next.saturating_add(count);
            }
            tokio::select! {
                biased;
                _ = ticks.tick() => {
                    let sent = self.send(updates, results, self.update(results)).await;
                    memory.set(memory.amount() - sent);
                }
                Some(batch) = batches.join_next() => {
                    let batch = batch.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
                    let played;
                    (played, count) = batch?;
                    let logs = played.iter().flat_map(|deal| &deal.matches).flat_map(|it| &it.log);
                    if logs.clone().any(|log| log.len() > MAX_LOG) {
                        return Err(BatchStopped::LogTooLarge.into());
                    }
                    memory.resize(Resource::Memory, memory.amount() + logs.map(Vec::len).sum::<usize>())?;
                    if results.has_logs(STREAM_PIECE) {
                        ticks.reset_immediately();
                    }
                    played.into_iter().for_each(|deal| results.add(deal));
                }
                () = updates.closed() => break,
                () = self.handle.stopped.cancelled() => {}
            }
            if self.handle.stopped.is_cancelled() {
                return self.stalled.lock().take().map_or(Ok(()), |stalled| Err(stalled.into()));
            }
        }
        Ok(())
    }

    fn update(&self, results: &ArenaResults) -> proto::RunArenaResponse {
        let (report, arena_id) = (Some(results.report()), self.handle.id.clone());
        proto::RunArenaResponse { report, arena_id, ..Default::default() }
    }

    /// Sends an update with the logs that wait, in as many more as they need. Gives their bytes.
    async fn send(
        &self,
        updates: &Updates,
        results: &mut ArenaResults,
        mut update: proto::RunArenaResponse,
    ) -> usize {
        let logs = results.take_logs();
        let (bytes, mut pieces) = (logs.iter().map(|log| log.file.len()).sum(), pieces(logs));
        // A checkpoint may be too large to share an update with logs.
        if self.plan.checkpoints {
            update.checkpoint = results.checkpoint();
        } else {
            update.logs = pieces.pop().unwrap_or_default();
        }
        for logs in pieces {
            let _ =
                updates.send(Ok(proto::RunArenaResponse { logs, ..self.update(results) })).await;
        }
        // A caller that has gone is noticed by the arena's loop.
        let _ = updates.send(Ok(update)).await;
        bytes
    }

    fn at_once(&self) -> usize {
        match self.local {
            Some(_) => std::thread::available_parallelism().map_or(1, NonZero::get),
            None => self.control.lock().concurrency().min(self.handle.max_matches) as usize,
        }
    }

    async fn play_batch(self: Arc<Self>, first: u32, count: u32) -> Result<DealBatch> {
        match self.local.clone() {
            Some(local) => {
                // Each match of a deal leaves a log, and one is being built.
                let mut memory = self.memory.empty();
                memory.reserve((self.plan.seats() + 4) * log_size(&self.plan))?;
                let play = move |job: &Job<'_>| {
                    let limits = BatchLimits { keep_going: || job.keep_going(), max_log: MAX_LOG };
                    (local.play_batch(first, count, &limits), memory).0
                };
                Ok(self.runner.work(play).await??)
            }
            None => Ok((self.play_deal(first).await?.into_iter().collect(), 1)),
        }
    }

    /// One rotation after another, so that the first is played with nothing to remember. Gives none
    /// if the arena is stopped meanwhile.
    async fn play_deal(&self, number: u32) -> Result<Option<PlayedDeal>> {
        let (deal, mut matches) = (self.plan.deal(number), Vec::new());
        let mut logs = self.memory.empty();
        for rotation in 0..deal.rotations {
            let (plan, bots) = (self.plan.clone(), deal.seating(rotation).collect::<Vec<_>>());
            let names = bots.iter().map(|&bot| plan.seated_as[bot].clone()).collect();
            let (began, concurrency) = (Instant::now(), self.control.lock().concurrency());
            let (rules, memory) = (plan.rules().clone(), self.memory.empty());
            let (mut log, memory) =
                self.runner.play(rules, names, deal.seed, plan.clock, memory).await?;
            log.header.players = plan.players(&deal, rotation);
            let (ended, number) = (Instant::now(), plan.first_match(&deal) + rotation as u32);
            if self.handle.stopped.is_cancelled() {
                self.keep_unfinished(number, log, memory).await?;
                return Ok(None);
            }
            let read = move |job: &Job<'_>| {
                (Played::from_log(&plan, &log, || job.keep_going()), log, memory)
            };
            let (played, log, memory) = self.runner.work(read).await?;
            let played = played?;
            logs.reserve(played.log.as_ref().map_or(0, Vec::len))?;
            let noted = {
                let (mut control, mut first) = (self.control.lock(), self.first_forfeit.lock());
                let noted = control.update(&self.plan, &bots, &played, began..ended, concurrency);
                *first = first
                    .take()
                    .or(Some((number, log, memory)))
                    .filter(|_| control.has_silent_bot());
                noted
            };
            if let Err(stalled) = noted {
                return self.give_up(stalled).await.map(|()| None);
            }
            matches.push(played);
        }
        Ok(Some(PlayedDeal { deal, matches }))
    }

    /// Stops the arena, and keeps the bot's first forfeit up to the decision that it did not answer.
    async fn give_up(&self, stalled: Stalled) -> Result<()> {
        self.stalled.lock().get_or_insert(stalled);
        self.handle.stop(true);
        let Some((number, mut log, memory)) = self.first_forfeit.lock().take() else {
            return Ok(());
        };
        let late = log.events.iter().find(|event| event.timed_out).map(|event| event.seq);
        log.events.truncate(late.map_or(usize::MAX, |seq| log.decision_of(seq) as usize - 1));
        self.keep_unfinished(number, log, memory).await
    }

    async fn keep_unfinished(&self, number: u32, log: Log, memory: Permit) -> Result<()> {
        if !log.is_over() && self.handle.keeps_unfinished.load(Ordering::SeqCst) {
            let file = self.runner.work(move |_| log.to_bytes()).await?;
            let fits = file.len() <= MAX_LOG;
            self.unfinished
                .lock()
                .extend(fits.then_some((proto::ArenaLog { number, file }, memory)));
        }
        Ok(())
    }
}

/// The memory to reserve for each log of a batch. Nine ordinary holes take about 25 KB.
fn log_size(plan: &ArenaPlan) -> usize {
    let length = &plan.rules().spec().r#match;
    let holes = length.holes.unwrap_or(length.max_holes) as usize;
    match (plan.logs, is_large(plan.rules())) {
        (false, _) => 0,
        (true, true) => MAX_LOG / 2,
        (true, false) => (holes * plan.seats() * (2 << 10)).min(MAX_LOG / 2),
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
