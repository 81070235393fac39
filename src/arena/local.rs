//! Plays bots against each other in this process.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{array, io, thread};

use super::plan::{ArenaDeal, ArenaPlan, Entrant, EntrantKind};
use super::played::{Played, PlayedDeal};
use super::results::ArenaResults;
use super::shuffles::Shuffles;
use crate::bots::{Bot, BotName, Random};
use crate::game::{Dice, Event, Match, Move, Seeded, View};
use crate::log::Log;
use crate::play::{MatchLoop, Observer, Players, Stop};
use crate::rules::{Seat, limits};

/// How long a thread plays before it hands its deals over.
const BATCH_TIME: Duration = Duration::from_millis(10);
/// The longest time between two calls of the `watch` of [`LocalArena::run`].
const WATCH_INTERVAL: Duration = Duration::from_millis(50);
/// Reading the clock takes longer than a quick bot does, so only one deal in so many is timed.
const TIMED_DEALS: u32 = 509;

/// An arena with no remote bots, which can therefore run in this process.
pub struct LocalArena {
    plan: Arc<ArenaPlan>,
    bots: Vec<LocalBot>,
    all_quick: bool,
}

/// What a server allows a batch of deals.
pub(crate) struct BatchLimits<F> {
    pub keep_going: F,
    /// The most bytes in a match's log.
    pub max_log: usize,
}

/// A batch was stopped by its limits.
#[derive(Debug)]
pub(crate) enum BatchStopped {
    Interrupted,
    LogTooLarge,
}

enum LocalBot {
    /// Called directly, since a call through a pointer would cost more than its choice does.
    Random,
    Other(Arc<dyn Bot>),
}

impl LocalBot {
    #[inline(always)]
    fn choose(&self, view: &View<'_>, dice: &mut Dice) -> Move {
        match self {
            LocalBot::Random => Random.choose(view, dice),
            LocalBot::Other(bot) => bot.choose(view, dice),
        }
    }
}

impl LocalArena {
    /// `None` if some bot is remote.
    pub fn new(plan: Arc<ArenaPlan>) -> Option<LocalArena> {
        let build = |bot: &Entrant| match bot.kind {
            EntrantKind::BuiltIn(BotName::Random) => Some(LocalBot::Random),
            _ => bot.build(&plan).map(LocalBot::Other),
        };
        let bots = plan.bots.iter().map(build).collect::<Option<_>>()?;
        let all_quick = plan.bots.iter().all(Entrant::is_quick);
        Some(LocalArena { plan, bots, all_quick })
    }

    /// Plays on threads of its own. `watch` is called often, and after the last deal; it may
    /// stop the arena.
    ///
    /// # Errors
    ///
    /// If a thread cannot start, or panics.
    pub fn run(
        self,
        threads: usize,
        mut watch: impl FnMut(&mut ArenaResults) -> ControlFlow<()>,
    ) -> io::Result<ArenaResults> {
        let mut results = ArenaResults::new(self.plan.clone());
        let threads = threads.clamp(1, self.plan.deals() as usize);
        let (sender, batches) = mpsc::sync_channel(threads);
        let (local, next) = (Arc::new(self), Arc::new(AtomicU64::new(results.deals().into())));
        // The threads are not joined, so that a slow bot cannot hold up Ctrl-C. Each ends when it
        // finds that nobody takes its deals.
        let failed = Arc::new(AtomicBool::new(false));
        for _ in 0..threads {
            let (local, next, sender) = (local.clone(), next.clone(), sender.clone());
            let flag = PanicFlag(failed.clone());
            thread::Builder::new().name("arena".into()).spawn(move || {
                let _flag = flag;
                local.work(&next, &sender);
            })?;
        }
        while !results.is_over() {
            if failed.load(Ordering::Relaxed) {
                return Err(io::Error::other("a thread of the arena panicked"));
            }
            batches
                .recv_timeout(WATCH_INTERVAL)
                .into_iter()
                .flatten()
                .for_each(|deal| results.add(deal));
            if watch(&mut results).is_break() {
                break;
            }
        }
        Ok(results)
    }

    fn work(&self, next: &AtomicU64, sender: &mpsc::SyncSender<Vec<PlayedDeal>>) {
        let mut count = 1;
        while let Ok(first) = u32::try_from(next.fetch_add(count.into(), Ordering::Relaxed))
            && first < self.plan.deals()
        {
            let played;
            let unlimited = BatchLimits { keep_going: || true, max_log: usize::MAX };
            let Ok(batch) = self.play_batch(first, count, &unlimited) else { return };
            (played, count) = batch;
            if sender.send(played).is_err() {
                return;
            }
        }
    }

    /// Plays `count` deals, or as many as are left, and says how many to play next time.
    pub(crate) fn play_batch(
        &self,
        first: u32,
        count: u32,
        limits: &BatchLimits<impl Fn() -> bool>,
    ) -> Result<(Vec<PlayedDeal>, u32), BatchStopped> {
        let began = Instant::now();
        let deals = first..first.saturating_add(count).min(self.plan.deals());
        let played =
            deals.map(|number| self.play_deal(number, limits)).collect::<Result<_, _>>()?;
        let next =
            if began.elapsed() < BATCH_TIME { count.saturating_mul(2) } else { count.div_ceil(2) };
        Ok((played, next))
    }

    fn play_deal(
        &self,
        number: u32,
        limits: &BatchLimits<impl Fn() -> bool>,
    ) -> Result<PlayedDeal, BatchStopped> {
        let (plan, deal) = (&self.plan, self.plan.deal(number));
        // Every table's first deal is timed, so that every bot is.
        let timed = !self.all_quick
            || number.is_multiple_of(TIMED_DEALS)
            || plan.first_match(&deal) <= plan.round();
        let mut chance = Shuffles::new(Seeded::without_nonces(&deal.seed, plan.seats()));
        let bot_seed = deal.seed.for_bots();
        let play = |rotation| {
            let bots: Vec<_> = deal.seating(rotation).map(|bot| &self.bots[bot]).collect();
            if timed || plan.logs || plan.luck.is_some() {
                self.play_measured(&deal, rotation, &bots, chance.rewind(), bot_seed, limits)
            } else {
                self.play_bare(&bots, chance.rewind(), bot_seed, &limits.keep_going)
            }
        };
        Ok(PlayedDeal { matches: (0..deal.rotations).map(play).collect::<Result<_, _>>()?, deal })
    }

    /// The path that the engine's speed is measured on.
    fn play_bare(
        &self,
        bots: &[&LocalBot],
        chance: &mut Shuffles,
        bot_seed: u64,
        keep_going: impl Fn() -> bool,
    ) -> Result<Played, BatchStopped> {
        let (mut played, mut moves) = (Played::new(bots.len()), 0_u8);
        let counts = self
            .play_match(
                chance,
                bot_seed,
                #[inline(always)]
                |seat, view, dice| bots[seat.index()].choose(view, dice),
                #[inline(always)]
                |_: &Match, event: &Event| played.note(event),
                // Asking costs about as much as a quick bot's move.
                #[inline(always)]
                || {
                    moves = moves.wrapping_add(1);
                    !moves.is_multiple_of(64) || keep_going()
                },
            )
            .ok_or(BatchStopped::Interrupted)?;
        for (result, counts) in played.seats.iter_mut().zip(counts) {
            (result.decisions, result.illegal_moves) = counts;
        }
        Ok(played)
    }

    /// The same match, with its decisions timed, and its log and luck kept if the plan says so.
    fn play_measured(
        &self,
        deal: &ArenaDeal,
        rotation: usize,
        bots: &[&LocalBot],
        chance: &mut Shuffles,
        bot_seed: u64,
        limits: &BatchLimits<impl Fn() -> bool>,
    ) -> Result<Played, BatchStopped> {
        let (plan, mut played) = (&self.plan, Played::new(bots.len()));
        let mut log = plan.logs.then(|| {
            let id = format!("arena-{}", plan.first_match(deal) + rotation as u32);
            Log::new(id, plan.rules(), plan.players(deal, rotation), &deal.seed)
        });
        let mut times = [Duration::ZERO; limits::SEATS];
        let choose = |seat: Seat, view: &View<'_>, dice: &mut Dice| {
            let began = Instant::now();
            let mv = bots[seat.index()].choose(view, dice);
            times[seat.index()] += began.elapsed();
            mv
        };
        let log_size = Cell::new(0_usize);
        let note = |before: &Match, event: &Event| {
            played.note_with_luck(plan, before, event);
            if plan.logs {
                log_size.update(|size| size + line_size(before, event));
            }
        };
        let has_room = || log_size.get() <= limits.max_log;
        let recorder = log.as_mut().map(|log| log.recorder(&deal.seed));
        let counts = self.play_match(chance, bot_seed, choose, (note, recorder), || {
            has_room() && (limits.keep_going)()
        });
        let counts = counts.ok_or_else(|| {
            if has_room() { BatchStopped::Interrupted } else { BatchStopped::LogTooLarge }
        })?;
        for ((result, counts), time) in played.seats.iter_mut().zip(counts).zip(times) {
            (result.decisions, result.illegal_moves) = counts;
            (result.timed, result.seconds) = (result.decisions, time.as_secs_f64());
        }
        played.log = log.as_ref().map(Log::to_bytes);
        Ok(played)
    }

    /// Gives each seat's number of decisions, and how many of those had to be replaced. Gives none
    /// if `keep_going` stops the match.
    #[inline(always)]
    fn play_match(
        &self,
        chance: &mut Shuffles,
        bot_seed: u64,
        mut choose: impl FnMut(Seat, &View<'_>, &mut Dice) -> Move,
        observer: impl Observer,
        mut keep_going: impl FnMut() -> bool,
    ) -> Option<[(u32, u32); limits::SEATS]> {
        let (mut game, mut decisions) = (self.plan.game.clone(), [0; limits::SEATS]);
        let mut players = Players::new(
            game.seats(),
            bot_seed,
            #[inline(always)]
            |seat, view, dice| {
                decisions[seat.index()] += 1;
                choose(seat, view, dice)
            },
        );
        if MatchLoop::new(&mut game, chance, observer).run_while(
            &mut players,
            #[inline(always)]
            |_| keep_going(),
        ) == Stop::Spent
        {
            return None;
        }
        let failures: [_; limits::SEATS] = array::from_fn(|seat| players.failures(Seat::new(seat)));
        Some(array::from_fn(|seat| (decisions[seat], failures[seat])))
    }
}

/// Roughly the bytes of an event's line in a log, so that a match can be stopped before it is written.
fn line_size(before: &Match, event: &Event) -> usize {
    match event {
        Event::Dealt(deal) => 4 * deal.cards.len(),
        Event::HoleScored(hole) => 40 * hole.scores.len() * (1 + before.rules().groups().count()),
        _ => 40,
    }
}

/// Sets its flag if its thread panics, so that nobody waits for that thread's deals.
struct PanicFlag(Arc<AtomicBool>);

impl Drop for PanicFlag {
    fn drop(&mut self) {
        self.0.fetch_or(thread::panicking(), Ordering::Relaxed);
    }
}
