//! Plays built-in bots against each other in this process.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::plan::{Deal, Entrant, Kind, Plan};
use super::played::{self, Played, PlayedDeal};
use super::shuffles::Shuffles;
use super::tally::Tally;
use crate::bots::{Bot, BotName, Random};
use crate::game::{Dice, Event, Match, Move, Seeded, Viewer};
use crate::log::{self, Log};
use crate::rules::Seat;
use crate::wire;

/// How long a thread plays before it hands its deals over.
const STINT: Duration = Duration::from_millis(10);
/// The longest that [`Local::run`] leaves its caller without word.
const PULSE: Duration = Duration::from_millis(50);
/// Reading the clock takes longer than a quick bot does, so only one deal in so many is timed.
const TIMED_DEALS: u32 = 509;

/// A plan whose bots are all built in.
pub(crate) struct Local {
    plan: Arc<Plan>,
    players: Vec<Player>,
    all_quick: bool,
}

enum Player {
    /// Called directly, since a call through a pointer would cost more than its choice does.
    Random,
    Other(Arc<dyn Bot>),
}

impl Player {
    #[inline(always)]
    fn choose(&self, game: &Match, seat: Seat, bot_seed: u64) -> Move {
        let view = game.view(Viewer::Seat(seat));
        let mut dice = Dice::for_decision(bot_seed, game.decision_id(seat));
        match self {
            Player::Random => Random.choose(&view, &mut dice),
            Player::Other(bot) => bot.choose(&view, &mut dice),
        }
    }
}

impl Local {
    /// None if some bot is not built in.
    pub fn new(plan: Arc<Plan>) -> Option<Local> {
        let player = |bot: &Entrant| match bot.kind {
            Kind::BuiltIn(BotName::Random) => Some(Player::Random),
            _ => bot.build(&plan).map(Player::Other),
        };
        let players = plan.bots.iter().map(player).collect::<Option<_>>()?;
        let all_quick = plan.bots.iter().all(Entrant::is_quick);
        Some(Local { plan, players, all_quick })
    }

    /// Plays on threads of its own. `watch` is called often, and after the last deal; it may
    /// stop the arena.
    pub fn run(
        self,
        threads: usize,
        mut watch: impl FnMut(&mut Tally) -> ControlFlow<()>,
    ) -> io::Result<Tally> {
        let mut tally = Tally::new(self.plan.clone());
        let threads = threads.clamp(1, self.plan.deals() as usize);
        let (sender, stints) = mpsc::sync_channel(threads);
        let (local, next) = (Arc::new(self), Arc::new(AtomicU64::new(0)));
        // The threads are not joined, so that a slow bot cannot hold up Ctrl-C. Each ends when it
        // finds that nobody takes its deals.
        let failed = Arc::new(AtomicBool::new(false));
        for _ in 0..threads {
            let (local, next, sender) = (local.clone(), next.clone(), sender.clone());
            let alarm = PanicAlarm(failed.clone());
            thread::Builder::new().name("arena".into()).spawn(move || {
                let _alarm = alarm;
                local.work(&next, &sender);
            })?;
        }
        while !tally.is_over() {
            if failed.load(Ordering::Relaxed) {
                return Err(io::Error::other("a built-in bot failed"));
            }
            stints.recv_timeout(PULSE).into_iter().flatten().for_each(|deal| tally.add(deal));
            if watch(&mut tally).is_break() {
                break;
            }
        }
        Ok(tally)
    }

    fn work(&self, next: &AtomicU64, sender: &mpsc::SyncSender<Vec<PlayedDeal>>) {
        let mut count = 1;
        while let Ok(first) = u32::try_from(next.fetch_add(count.into(), Ordering::Relaxed))
            && first < self.plan.deals()
        {
            let played;
            (played, count) = self.stint(first, count);
            if sender.send(played).is_err() {
                return;
            }
        }
    }

    /// Plays `count` deals, or as many as are left, and says how many to play next time.
    pub(super) fn stint(&self, first: u32, count: u32) -> (Vec<PlayedDeal>, u32) {
        let began = Instant::now();
        let deals = first..first.saturating_add(count).min(self.plan.deals());
        let played = deals.map(|number| self.play_deal(number)).collect();
        (played, if began.elapsed() < STINT { count.saturating_mul(2) } else { count.div_ceil(2) })
    }

    fn play_deal(&self, number: u32) -> PlayedDeal {
        let (plan, deal) = (&self.plan, self.plan.deal(number));
        // Every table's first deal is timed, so that every bot is.
        let timed = !self.all_quick
            || number.is_multiple_of(TIMED_DEALS)
            || plan.first_match(&deal) <= plan.round();
        let mut chance = Shuffles::new(Seeded::without_nonces(&deal.seed, plan.seats()));
        let bot_seed = deal.seed.for_bots();
        let play = |rotation| {
            let players: Vec<_> = deal.seating(rotation).map(|bot| &self.players[bot]).collect();
            if timed || plan.logs || plan.luck.is_some() {
                self.play_watched(&deal, rotation, &players, chance.rewind(), bot_seed)
            } else {
                self.play_bare(&players, chance.rewind(), bot_seed)
            }
        };
        PlayedDeal { matches: (0..deal.rotations).map(play).collect(), deal }
    }

    /// The loop that the engine's speed is measured by.
    fn play_bare(&self, players: &[&Player], chance: &mut Shuffles, bot_seed: u64) -> Played {
        let (mut game, mut played) = (self.plan.game.clone(), Played::new(players.len()));
        game.advance(chance, drop);
        while let Some(seat) = game.deciding().first() {
            let mv = players[seat.index()].choose(&game, seat, bot_seed);
            played.seats[seat.index()].decisions += 1;
            let event = game.decide(seat, mv, chance).expect("a built-in bot's move is legal");
            game.apply(&event);
            game.advance(chance, |event| played.note(&event));
        }
        played
    }

    /// The same match, with its decisions timed, and its log and luck kept if the plan says so.
    fn play_watched(
        &self,
        deal: &Deal,
        rotation: usize,
        players: &[&Player],
        chance: &mut Shuffles,
        bot_seed: u64,
    ) -> Played {
        let plan = &self.plan;
        let (mut game, mut played) = (plan.game.clone(), Played::new(players.len()));
        let mut log = plan.logs.then(|| {
            let id = format!("arena-{}", plan.first_match(deal) + rotation as u32);
            let header = log::header(id, plan.rules(), plan.players(deal, rotation), &deal.seed);
            Log { header, events: Vec::new() }
        });
        let mut next = |game: &Match, played: &mut Played| -> Option<Event> {
            let Some(seat) = game.deciding().first() else { return game.due(chance) };
            let began = Instant::now();
            let mv = players[seat.index()].choose(game, seat, bot_seed);
            let result = &mut played.seats[seat.index()];
            result.seconds += began.elapsed().as_secs_f64();
            result.timed += 1;
            result.decisions += 1;
            Some(game.decide(seat, mv, chance).expect("a built-in bot's move is legal"))
        };
        while let Some(event) = next(&game, &mut played) {
            played.note_with_luck(plan, &game, &event);
            game.apply(&event);
            if let Some(log) = &mut log {
                log.push(wire::event_to_proto(plan.rules(), &deal.seed, &event));
            }
        }
        played.log = log.as_ref().map(played::file);
        played
    }
}

/// Raises its flag if its thread panics, so that nobody waits for that thread's deals.
struct PanicAlarm(Arc<AtomicBool>);

impl Drop for PanicAlarm {
    fn drop(&mut self) {
        self.0.fetch_or(thread::panicking(), Ordering::Relaxed);
    }
}
