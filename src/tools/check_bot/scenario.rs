//! Matches that are played up to a chosen moment, and then handed to the bot.

use std::sync::Arc;

use crate::bots::{Bot, Greedy, Random};
use crate::game::{
    Dice, EndReason, Event, LeaveReason, Match, Move, Phase, Seed, Seeded, View, Viewer,
};
use crate::host::remote_bots::protocol::ResponseBuilder;
use crate::log::{self, Log};
use crate::proto;
use crate::rules::spec::AfterDiscard;
use crate::rules::{Rules, Seat, Seats, limits};
use crate::tools::mock_service::LoggedSeat;
use crate::wire;

/// The matches that each stand-in plays in search of rare moments.
const TRIES: u64 = 12;

type Condition = fn(&View<'_>, Seat) -> bool;

/// The decisions that a bot's author is least likely to have seen. Few games have them all.
const RARE: [(&str, Condition); 7] = [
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
    /// For each seat, the index of the first event that goes with its next decision.
    since: [usize; limits::SEATS],
    /// The number of events that have been looked through for outcomes.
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
        scenario.apply(None);
        scenario
    }

    /// Each rare moment that these rules have, by name.
    pub fn rare(rules: &Arc<Rules>) -> Vec<(&'static str, Scenario)> {
        let (seat, seats) = (Seat::new(0), rules.seat_counts());
        let mut found: [Option<Scenario>; RARE.len()] = Default::default();
        let stand_ins: [&dyn Bot; 3] = [&Greedy, &Random, &StallingBot];
        for (number, stand_in) in (0..TRIES).flat_map(|number| stand_ins.map(|bot| (number, bot))) {
            let mut scenario = Scenario::new(rules, *seats.start(), Seats::only(seat), number);
            while let Some(next) = scenario.game.deciding().first() {
                let view = scenario.game.view(Viewer::Seat(seat));
                for ((_, moment), found) in RARE.iter().zip(&mut found) {
                    if next == seat && found.is_none() && moment(&view, seat) {
                        *found = Some(scenario.clone());
                    }
                }
                scenario.stand_in(next, stand_in);
            }
        }
        let mut scenarios: Vec<_> = RARE
            .iter()
            .zip(found)
            .filter_map(|((name, _), scenario)| Some((*name, scenario?)))
            .collect();
        if *seats.end() > 2 {
            let mut scenario = Scenario::new(rules, 3.max(*seats.start()), Seats::only(seat), 0);
            scenario.apply(scenario.game.decide_leave(Seat::new(1), LeaveReason::Resigned));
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
        scenario.run_on();
        scenario
    }

    pub fn at(&self, seat: Seat) -> LoggedSeat<'_> {
        LoggedSeat { header: &self.log.header, game: &self.game, seat, events: &self.log.events }
    }

    pub fn own(&self) -> Seats {
        self.own
    }

    pub fn since(&self, seat: Seat) -> u32 {
        self.since[seat.index()] as u32
    }

    /// Plays the other seats up to the bot's next decisions, and gives the seats that have them.
    pub fn run_on(&mut self) -> Seats {
        if self.moves_left == 0 {
            self.apply(self.game.decide_stop(EndReason::Aborted));
        }
        while let Some(seat) = (self.game.deciding() - self.own).first() {
            self.stand_in(seat, &Greedy);
        }
        self.game.deciding()
    }

    /// Makes a legal move of the bot's.
    pub fn play(&mut self, seat: Seat, mv: Move) {
        self.since[seat.index()] = self.log.events.len();
        self.moves_left = self.moves_left.saturating_sub(1);
        let event = self.game.decide(seat, mv, &mut self.chance).ok();
        self.apply(event);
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

    /// A move made for one of the bot's seats looks to the bot like a timeout.
    fn stand_in(&mut self, seat: Seat, bot: &dyn Bot) {
        let mut dice = Dice::for_decision(self.seed.for_bots(), self.game.decision_id(seat));
        let mv = bot.choose(&self.game.view(Viewer::Seat(seat)), &mut dice);
        let (first, event) = (self.log.events.len(), self.game.decide(seat, mv, &mut self.chance));
        self.apply(event.ok());
        let mut events = self.log.events[first..].iter_mut();
        if let Some(own) = events.find(|event| wire::mover(event).is_some()) {
            own.timed_out = self.own.contains(seat);
        }
    }

    /// Applies an event, and all that is due.
    fn apply(&mut self, mut event: Option<Event>) {
        while let Some(event) = event.take().or_else(|| self.game.due(&mut self.chance)) {
            self.game.apply(&event);
            self.log.push(wire::event_to_proto(self.game.rules(), &self.seed, &event));
        }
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
