//! Training a network by self-play, with TD(λ) targets and a replay buffer.
//!
//! A position's target is the value of the seat's next turn, averaged over every card that could
//! come, with the luck of the turns between taken out. Such low-variance targets need few holes.
//!
//! Self-play steps the engine itself, and not through `play`: it explores with the generator that
//! also shuffles, and it stops a hole between two events, before the cards are revealed.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rayon::prelude::*;

use super::Bot;
use super::layout::Layout;
use super::lookahead::{Evaluator, Lookahead, Objective};
use super::network::{Learner, Network, NetworkEvaluator, Sample, UNITS};
use super::odds::PerCard;
use super::position::{BotPosition, GridChange, TurnStage};
use super::showdown::Showdown;
use super::weights::Weights;
use crate::game::{Dice, Match, Move, Phase, SetupError, Viewer, lead};
use crate::rules::{Rules, Seat, limits};

/// The holes played between two rounds of gradient steps.
const HOLES_PER_ROUND: u64 = 16;
/// How many recent samples the replay buffer keeps.
const BUFFER_SIZE: usize = 1 << 16;
const BATCH_SIZE: usize = 512;
/// How often a sample is trained on, on average.
const REPLAY_RATIO: usize = 3;
/// The highest rate, from random weights and from trained ones.
const LEARNING_RATE: f32 = 3e-3;
const TUNING_RATE: f32 = 1e-3;
/// The most steps over which the rate rises, so that the first ones do not wreck the weights.
const WARM_UP: u64 = 100;
/// How much of a later turn's error is passed back to the turn before, at two seats. More seats put
/// more noise between the two turns, and so pass back less.
const LAMBDA: f32 = 0.6;

/// What a [`Trainer`] is to do.
#[derive(Default)]
pub(crate) struct Training<'a> {
    /// The sizes of table; by default, all that the rules allow.
    pub seats: Option<RangeInclusive<usize>>,
    pub holes: u64,
    pub seed: u64,
    /// The units in each layer; by default, those of `from`, or else the fewest.
    pub units: Option<usize>,
    /// Weights to start from, in place of random ones.
    pub from: Option<&'a Weights>,
    /// A bot that plays all seats but one, so that the network learns a best response to it.
    pub against: Option<Arc<dyn Bot>>,
}

/// Makes [`Weights`] for some rules. The same arguments give the same weights, on any machine and
/// any number of threads.
pub(crate) struct Trainer {
    layout: Layout,
    seats: RangeInclusive<usize>,
    against: Option<Arc<dyn Bot>>,
    dice: Dice,
    learner: Learner,
    rate: f32,
    buffer: Vec<Sample>,
    samples_seen: usize,
    holes: u64,
    played: u64,
    /// Running means over recent holes.
    squared_error: f32,
    strokes: f32,
    variance: f32,
}

/// Who plays a turn.
#[derive(Clone, Copy)]
enum Player<'a> {
    /// The network, though each move is a random one with this chance.
    Learning {
        epsilon: f64,
    },
    Frozen(&'a dyn Bot),
}

/// One turn of self-play.
struct SelfPlayTurn {
    seat: Seat,
    /// The seat's expected lead as the turn began, and as it ended.
    before: f32,
    after: f32,
    /// The value of the turn for each card that might have topped the pile.
    by_top: PerCard,
    /// For each card, 1 if the turn left it on the pile, less the chance that it would.
    surprise: PerCard,
    /// What to learn, and the strokes that the network adds to.
    sample: Option<(Sample, f32)>,
}

impl Trainer {
    pub fn new(rules: &Arc<Rules>, training: Training<'_>) -> Result<Trainer, SetupError> {
        let seats = training.seats.unwrap_or(rules.seat_counts());
        for &seats in [seats.start(), seats.end()] {
            Match::new(rules.clone(), seats)?;
        }
        let (layout, mut dice) = (Layout::new(rules), Dice::new(training.seed));
        if !layout.modelled {
            return Err(SetupError(format!(
                "expert plays {} by rollouts, which need no weights; docs/bots.md lists the rules that do",
                rules.name()
            )));
        }
        let unfit = || SetupError(format!("the weights to start from do not fit {}", rules.name()));
        let start =
            training.from.map(|from| from.network(&layout).ok_or_else(unfit)).transpose()?;
        let fewest = start.as_ref().map_or(UNITS[0], |start| start.units());
        let units = training.units.unwrap_or(fewest);
        if units < fewest || !UNITS.contains(&units) {
            let allowed = Vec::from_iter(UNITS.into_iter().filter(|&units| units >= fewest));
            return Err(SetupError(format!("a layer has one of {allowed:?} units, not {units}")));
        }
        let blank = Network::blank(&layout, &seats, units);
        let warm_up = (training.holes / 50).clamp(1, WARM_UP) as f32;
        Ok(Trainer {
            learner: Learner::new(blank, start.as_deref(), warm_up, &mut dice),
            rate: if start.is_some() { TUNING_RATE } else { LEARNING_RATE },
            seats,
            against: training.against,
            layout,
            dice,
            buffer: Vec::new(),
            samples_seen: 0,
            holes: training.holes,
            played: 0,
            squared_error: 0.0,
            strokes: 0.0,
            variance: 0.0,
        })
    }

    /// Plays and learns from a few more holes. Gives the number played so far, or none once it has
    /// played them all.
    pub fn advance(&mut self) -> Option<u64> {
        let round = HOLES_PER_ROUND.min(self.holes - self.played);
        if round == 0 {
            return None;
        }
        let tables: Vec<_> = (0..round).map(|_| (self.table_size(), self.dice.bits())).collect();
        let play = |&(seats, seed): &_| {
            let (network, against) = (&self.learner.network, self.against.as_deref());
            play_hole(&self.layout, network, against, seats, Dice::new(seed))
        };
        let holes: Vec<_> = tables.par_iter().map(play).collect();
        let before = self.samples_seen;
        for (samples, strokes) in holes {
            self.played += 1;
            let weight = 1.0 / self.played.min(5000) as f32;
            self.strokes += weight * (strokes[0] - self.strokes);
            self.variance +=
                weight * ((strokes[0] - strokes[1]) * (strokes[0] - strokes[1]) - self.variance);
            for sample in samples {
                match self.buffer.get_mut(self.samples_seen % BUFFER_SIZE) {
                    Some(old) => *old = sample,
                    None => self.buffer.push(sample),
                }
                self.samples_seen += 1;
            }
        }
        let left = 1.0 - self.played as f32 / self.holes as f32;
        for _ in 0..((self.samples_seen - before) * REPLAY_RATIO).div_ceil(BATCH_SIZE) {
            for _ in 0..BATCH_SIZE {
                let error =
                    self.learner.add_sample(&self.buffer[self.dice.below(self.buffer.len())]);
                self.squared_error += 1e-4 * (error * error - self.squared_error);
            }
            self.learner.step(self.rate * (left * left.sqrt() + 0.005));
        }
        Some(self.played)
    }

    /// By how many strokes the network has lately missed its targets.
    pub fn error(&self) -> f64 {
        self.squared_error.sqrt().into()
    }

    /// The weights as they stand.
    pub fn weights(&self) -> Weights {
        let network = &self.learner.network;
        Weights::new(&self.layout.rules, self.seats.clone(), network, self.strokes, self.variance)
    }

    /// Two seats get most holes. Of the larger tables, the two smallest get most.
    fn table_size(&mut self) -> usize {
        let (fewest, most) = (*self.seats.start(), *self.seats.end());
        if fewest == most || fewest == 2 && self.dice.below(4) > 0 {
            return fewest;
        }
        let fewest = fewest.max(3);
        let larger = most + 1 - fewest;
        let sizes = if self.dice.below(4) > 0 { larger.min(2) } else { larger };
        fewest + self.dice.below(sizes)
    }
}

/// Plays one hole. Gives its samples, and each seat's strokes.
fn play_hole(
    layout: &Layout,
    network: &Network,
    against: Option<&dyn Bot>,
    seats: usize,
    mut dice: Dice,
) -> (Vec<Sample>, Vec<f32>) {
    let mut game = Match::with_dealer(layout.rules.clone(), seats, dice.below(seats) as u32)
        .expect("the rules take this many seats");
    // Now and then one seat plays badly, so that the network also knows such grids.
    let noisy_seat = dice.below(8 * seats);
    let longest = seats * (20 + 3 * layout.rules.grid_size());
    let mut turns: Vec<SelfPlayTurn> = Vec::new();
    while game.phase() != Phase::Scoring && turns.len() < longest {
        if let Some(event) = game.due(&mut dice) {
            game.apply(&event);
            continue;
        }
        let deciding = game.deciding();
        let seat = deciding.iter().nth(dice.below(deciding.len())).expect("no event is due");
        let player = match (against, game.phase()) {
            (Some(bot), _) if seat.index() > 0 => Player::Frozen(bot),
            (_, Phase::TeeOff) => Player::Learning { epsilon: 0.2 },
            _ if seat.index() == noisy_seat => Player::Learning { epsilon: 0.25 },
            _ => Player::Learning { epsilon: 0.01 },
        };
        turns.push(play_turn(layout, network, &mut game, seat, player, &mut dice));
    }
    let strokes = Showdown::new(layout, &game).strokes();
    let (sum, others) = (strokes.iter().sum::<f32>(), (seats - 1) as f32);
    let mut targets = [0.0; limits::SEATS];
    for (target, &own) in targets.iter_mut().zip(&strokes) {
        *target = lead(own, sum, seats);
    }
    let mut samples = Vec::with_capacity(turns.len());
    let mut next: Option<(Seat, PerCard)> = None;
    for turn in turns.into_iter().rev() {
        let target = targets[turn.seat.index()];
        samples.extend(turn.sample.map(|(mut sample, base)| {
            sample.strokes = target - base;
            if let Some((_, by_top)) = &next {
                sample.set_leads(|card| -by_top[card] / others);
            }
            sample
        }));
        // A turn's luck is shared evenly among the others, except that of the card which it leaves
        // on the pile. That is the next seat's, and most of the noise at a larger table.
        let mut luck = turn.after - turn.before;
        if let Some((next, by_top)) = next.replace((turn.seat, turn.by_top)) {
            let gift: f32 = turn.surprise.iter().zip(by_top).map(|(by, worth)| by * worth).sum();
            targets.iter_mut().for_each(|other| *other += gift / others);
            targets[next.index()] -= gift + gift / others;
            luck += gift / others;
        }
        targets.iter_mut().for_each(|other| *other += luck / others);
        targets[turn.seat.index()] = turn.before + LAMBDA / others * (target - turn.after);
    }
    (samples, strokes)
}

fn play_turn(
    layout: &Layout,
    network: &Network,
    game: &mut Match,
    seat: Seat,
    player: Player<'_>,
    dice: &mut Dice,
) -> SelfPlayTurn {
    let position = BotPosition::new(layout, &game.view(Viewer::Seat(seat)), seat);
    let (evaluator, objective) = (NetworkEvaluator::new(network, &position), Objective::default());
    let mut lookahead = Lookahead::new(&position, &evaluator, &objective);
    let (mut best, mut card) = (lookahead.best(game.legal(seat), position.top), position.top);
    let (mut before, first) = (best.1, best.0);
    let (change, top) = loop {
        let legal = game.legal(seat);
        let mv = match player {
            Player::Learning { epsilon } if dice.unit() < epsilon => {
                legal.or_first(legal.get(dice.below(legal.len())))
            }
            // A network that has diverged can choose an illegal move.
            Player::Learning { .. } => legal.or_first(Some(best.0)),
            Player::Frozen(bot) => {
                let mv = legal.or_first(Some(bot.choose(&game.view(Viewer::Seat(seat)), dice)));
                // Its mistakes are there to be learnt, and so must not be taken out as luck.
                before -= best.1 - lookahead.worth(mv, card);
                mv
            }
        };
        if mv != Move::DrawStock {
            let event = game.decide(seat, mv, dice).expect("the move is legal");
            game.apply(&event);
            break GridChange::of(&event).expect("every move but a draw ends the turn");
        }
        game.play(seat, mv, dice, drop).expect("the move is legal");
        card = game.view(Viewer::Seat(seat)).held().expect("it drew a card");
        best = lookahead.drawn(card);
    };
    let (mut by_top, mut surprise) = ([0.0; _], [0.0; _]);
    if !matches!(position.stage, TurnStage::TeeOff(_)) {
        lookahead.turn_worths(&mut by_top);
        if matches!(player, Player::Learning { .. }) {
            surprise[top.unwrap_or(position.top).index()] = 1.0;
            lookahead.add_discards(first, position.top, -1.0, &mut surprise);
        }
    }
    let result = position.after(change);
    let top = result.cleared.or(top).unwrap_or(position.top).index();
    let after = lookahead.row(change)[top];
    let sample = if matches!(player, Player::Frozen(_)) {
        None
    } else if !result.closing {
        Some(evaluator.sample(&result.grid, Some(top), false))
    } else if layout.secrets && position.stage != TurnStage::Last(None) {
        let (sample, _) = evaluator.sample(&position.own, None, result.out);
        Some((sample, after - evaluator.endgame_correction(result.out)))
    } else {
        None
    };
    SelfPlayTurn { seat, before, after, by_top, surprise, sample }
}
