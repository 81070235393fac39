//! Plays an arena's deals, where bots may be remote, and reports on them as it goes.

use std::num::NonZero;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::concurrency::{ConcurrencyControl, Stalled, deals_ahead};
use crate::arena::{ArenaPlan, ArenaResults, LocalArena, Played, PlayedDeal};
use crate::game::Seed;
use crate::log::Log;
use crate::proto;
use crate::rules::Rules;
use crate::wire::Malformed;

const UPDATE_INTERVAL: Duration = Duration::from_millis(250);
/// An update takes no more logs once it holds this many bytes of them.
const LOG_BYTES: usize = 1 << 20;

/// What an arena needs of its host.
pub(super) trait MatchRunner: Send + Sync + 'static {
    type Error: From<Stalled> + From<Malformed> + Send;

    /// Plays a match, and tells no bot its seed. Dropping the future aborts it.
    fn play(
        &self,
        rules: Arc<Rules>,
        bots: Vec<String>,
        seed: Seed,
        clock: proto::Clock,
    ) -> impl Future<Output = Result<Log, Self::Error>> + Send;

    /// Does work that keeps a core busy.
    fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> impl Future<Output = Result<T, Self::Error>> + Send;
}

struct HostedArena<R> {
    plan: Arc<ArenaPlan>,
    runner: R,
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
    updates: &mpsc::Sender<Result<proto::RunArenaResponse, R::Error>>,
) -> Result<(), R::Error> {
    let (local, control) =
        (LocalArena::new(plan.clone()).map(Arc::new), Mutex::new(ConcurrencyControl::new(&plan)));
    let hosted = Arc::new(HostedArena { plan: plan.clone(), runner, local, control });
    let (mut results, mut batches) = (ArenaResults::new(plan.clone()), JoinSet::new());
    let (mut next, mut count) = (0, 1);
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
                send(updates, report, results.take_logs(), false).await;
            }
            Some(batch) = batches.join_next() => {
                let batch = batch.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
                let played;
                (played, count) = batch?;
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
async fn send<E>(
    updates: &mpsc::Sender<Result<proto::RunArenaResponse, E>>,
    report: proto::ArenaReport,
    logs: Vec<proto::ArenaLog>,
    ended: bool,
) {
    let (mut some, mut bytes) = (Vec::new(), 0);
    for log in logs {
        if bytes >= LOG_BYTES {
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

    async fn play_batch(self: Arc<Self>, first: u32, count: u32) -> Result<DealBatch, R::Error> {
        match self.local.clone() {
            Some(local) => self.runner.work(move || local.play_batch(first, count)).await,
            None => Ok((vec![self.play_deal(first).await?], 1)),
        }
    }

    /// One rotation after another, so that the first is played with nothing to remember.
    async fn play_deal(&self, number: u32) -> Result<PlayedDeal, R::Error> {
        let (deal, mut matches) = (self.plan.deal(number), Vec::new());
        for rotation in 0..deal.rotations {
            let (plan, bots) = (self.plan.clone(), deal.seating(rotation).collect::<Vec<_>>());
            let names = bots.iter().map(|&bot| plan.bots[bot].name.clone()).collect();
            let (began, concurrency) = (Instant::now(), self.control.lock().concurrency());
            let log = self.runner.play(plan.rules().clone(), names, deal.seed, plan.clock).await?;
            let ended = Instant::now();
            let played = self.runner.work(move || Played::from_log(&plan, &log)).await??;
            self.control.lock().update(&self.plan, &bots, &played, began..ended, concurrency)?;
            matches.push(played);
        }
        Ok(PlayedDeal { deal, matches })
    }
}
