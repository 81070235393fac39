//! Matches that are played up to a chosen decision, and then handed to the bot.

use std::sync::Arc;

use crate::bots::{Bot, Greedy, Random};
use crate::game::{Dice, EndReason, LeaveReason, Match, Move, Phase, Seed, Seeded, View, Viewer};
use crate::host::remote_bots::protocol::ResponseBuilder;
use crate::log::{self, Log, Recorder};
use crate::play::{self, MatchLoop, Players, Stop};
use crate::proto;
use crate::rules::spec::AfterDiscard;
use crate::rules::{Rules, Seat, Seats, limits};
use crate::tools::mock_service::LoggedSeat;
use crate::wire;

/// The matches that each built-in player plays in search of rare decisions.
const TRIES: u64 = 12;

type Condition = fn(&View<'_>, Seat) -> bool;

/// The decisions that a bot's author is least likely to have seen. Few games have them all.
const RARE: [(&str, Condition); 9] = [
    ("a chance to skip", |view, seat| {
        view.rules().spec().turn.after_discard == AfterDiscard::FlipOrSkipLast
            && view.legal().discard
            && view.face_down(seat).len() == 1
    }),
    ("a chance to knock", |view, seat| view.legal().knock && view.unknown(seat).is_empty()),
    ("a last turn", |view, _| view.went_out().is_some()),
    ("an empty stock", |view, _| view.phase() == Phase::Turn && view.stock_size() == 0),
    ("a reshuffled stock", |view, _| view.stock_pool() > 0),
    ("cards gone from its grid", |view, seat| view.slots(seat) != view.rules().slots()),
    ("a power to use", |view, _| view.phase() == Phase::Power),
    ("a knock after its turn", |view, _| view.phase() == Phase::TurnEnd),
    ("a playoff", |view, _| view.is_playoff()),
];

/// A match in which the bot has some seats, and `greedy` the rest.
#[derive(Clone)]
pub(super) struct Scenario {
    pub log: Log,
    game: Match,
    seed: Seed,
    chance: Seeded,
    /// The bot's seats.
    own: Seats,
    /// For each seat, the number of the last event that its next decision leaves out.
    since: [u32; limits::SEATS],
    /// The number of events that have been searched for outcomes.
    reported: usize,
    /// The moves that the bot has yet to make. After them the match is aborted.
    moves_left: usize,
}

impl Scenario {
    /// A match, dealt and not yet begun. The game must take this many seats.
    pub fn new(rules: &Arc<Rules>, seats: usize, own: Seats, number: u64) -> Scenario {
        let game = Match::new(rules.clone(), seats).expect("the seat count is the game's own");
        let name = |seat| if own.contains(seat) { "checked" } else { "greedy" };
        let player = |seat| wire::player(proto::PlayerKind::Bot, name(seat));
        let (seed, players) = (Seed::from_number(number), game.seats().iter().map(player));
        let header = log::header(String::new(), rules, players.collect(), &seed);
        let mut scenario = Scenario {
            log: Log { header, events: Vec::new() },
            chance: Seeded::without_nonces(&seed, seats),
            since: [0; limits::SEATS],
            reported: 0,
            moves_left: usize::MAX,
            game,
            seed,
            own,
        };
        scenario.match_loop().advance();
        scenario
    }

    /// A scenario for each rare decision that these rules have, by name.
    pub fn rare(rules: &Arc<Rules>) -> Vec<(&'static str, Scenario)> {
        let (seat, seats) = (Seat::new(0), rules.seat_counts());
        let mut found: [Option<Scenario>; RARE.len()] = Default::default();
        let bots: [&dyn Bot; 3] = [&Greedy, &Random, &StallingBot];
        for (number, bot) in (0..TRIES).flat_map(|number| bots.map(|bot| (number, bot))) {
            let mut scenario = Scenario::new(rules, *seats.start(), Seats::only(seat), number);
            let (all, bot_seed) = (scenario.game.seats(), scenario.seed.for_bots());
            let mut players = Players::new(all, bot_seed, |_, view, dice| bot.choose(view, dice));
            let is_another_seat = |game: &Match| game.deciding().first() != Some(seat);
            while scenario.match_loop().run_while(&mut players, is_another_seat) == Stop::Spent {
                let view = scenario.game.view(Viewer::Seat(seat));
                for ((_, condition), found) in RARE.iter().zip(&mut found) {
                    if found.is_none() && condition(&view, seat) {
                        *found = Some(scenario.clone());
                    }
                }
                scenario.time_out(seat, play::ask(bot, &scenario.game, seat, bot_seed).mv);
            }
        }
        let mut scenarios: Vec<_> = RARE
            .iter()
            .zip(found)
            .filter_map(|((name, _), scenario)| Some((*name, scenario?)))
            .collect();
        if *seats.end() > 2 {
            let mut scenario = Scenario::new(rules, 3.max(*seats.start()), Seats::only(seat), 0);
            let resigns = scenario.game.decide_leave(Seat::new(1), LeaveReason::Resigned);
            scenario.match_loop().apply(&resigns.expect("a seat may resign after the deal"));
            scenarios.push(("a seat that has resigned", scenario));
        }
        scenarios
    }

    /// Has the match aborted after this many of the bot's moves.
    pub fn cut_short(self, moves: usize) -> Scenario {
        Scenario { moves_left: moves, ..self }
    }

    /// The match as it would be if it were aborted now.
    pub fn aborted(&self) -> Scenario {
        let mut scenario = self.clone().cut_short(0);
        scenario.play_opponents();
        scenario
    }

    /// A seat, as the match stands now.
    pub fn at(&self, seat: Seat) -> LoggedSeat<'_> {
        LoggedSeat { header: &self.log.header, game: &self.game, seat, events: &self.log.events }
    }

    pub fn own(&self) -> Seats {
        self.own
    }

    pub fn since(&self, seat: Seat) -> u32 {
        self.since[seat.index()]
    }

    /// Plays the other seats up to the bot's next decisions, and gives the seats that have them.
    pub fn play_opponents(&mut self) -> Seats {
        if self.moves_left == 0
            && let Some(abort) = self.game.decide_stop(EndReason::Aborted)
        {
            self.match_loop().apply(&abort);
        }
        let (others, bot_seed) = (self.game.seats() - self.own, self.seed.for_bots());
        let mut players = Players::new(others, bot_seed, |_, view, dice| Greedy.choose(view, dice));
        self.match_loop().run(&mut players);
        self.game.deciding()
    }

    /// Makes a legal move of the bot's.
    pub fn play(&mut self, seat: Seat, mv: Move) {
        self.since[seat.index()] = self.log.events.len() as u32;
        self.moves_left = self.moves_left.saturating_sub(1);
        self.match_loop().play(seat, mv).expect("the answer was checked");
    }

    /// Reports the holes and the match that have ended since the last call.
    pub fn add_outcomes(&mut self, to: &mut ResponseBuilder) {
        let from = std::mem::replace(&mut self.reported, self.log.events.len());
        for seat in self.own.iter() {
            for kind in self.log.events[from..].iter().filter_map(|event| event.kind.clone()) {
                to.outcome(self.at(seat).into(), kind, false);
            }
        }
    }

    /// Makes a legal move for one of the bot's seats, which the bot will see as a timeout.
    fn time_out(&mut self, seat: Seat, mv: Move) {
        let first = self.log.events.len();
        self.match_loop().play(seat, mv).expect("the move is legal");
        let mut events = self.log.events[first..].iter_mut();
        if let Some(own) = events.find(|event| wire::mover(event).is_some()) {
            own.timed_out = true;
        }
    }

    fn match_loop(&mut self) -> MatchLoop<'_, Seeded, Recorder<'_>> {
        MatchLoop::new(&mut self.game, &mut self.chance, self.log.recorder(&self.seed))
    }
}

/// Draws and turns up nothing, so that the stock runs out.
struct StallingBot;

impl Bot for StallingBot {
    fn choose(&self, view: &View<'_>, dice: &mut Dice) -> Move {
        let legal = view.legal();
        let face_down = view.viewer().seat().map(|seat| view.face_down(seat)).unwrap_or_default();
        let swap = (legal.swap - face_down).first().map(Move::Swap);
        let mut stalls = [Move::DrawStock, Move::Discard].into_iter().chain(swap);
        stalls.find(|&mv| legal.contains(mv)).unwrap_or_else(|| Random.choose(view, dice))
    }
}
