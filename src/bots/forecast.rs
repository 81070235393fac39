//! The evaluator that needs no training: a forecast, from the odds alone, of how long the hole will
//! last and of what each grid will count by then.

use std::cell::OnceCell;

use super::endgame::{ScoreEstimate, penalty};
use super::layout::cards_of;
use super::lookahead::{Evaluator, Lookahead, Objective};
use super::odds::{PerCard, chance_above_zero};
use super::position::{BotPosition, KnownGrid, TurnStage, improved};
use crate::game::Move;
use crate::rules::spec::AfterDiscard;
use crate::rules::{Card, Slots, limits};

// Heuristics, the same for every game.

/// How many slots each drawn card is, in effect, tried against.
const TRIES: f32 = 2.5;
/// The cards that a turn offers: the draw, and whatever the seat before leaves of the pile.
const LOOKS: f32 = 1.3;
/// How much of the chance of finding two cards counts, where lines lie apart and where they cross.
const TWO_CARDS: (f32, f32) = (0.6, 0.2);
/// The turns that a seat takes for each face-down card, hurried and not: where a turn can always
/// turn one up, and where only a swap does.
const PACE_WITH_FLIPS: (f32, f32) = (1.2, 1.4);
const PACE_WITH_SWAPS: (f32, f32) = (2.0, 2.3);
/// The turns for each slot after which a seat knocks.
const PACE_TO_KNOCK: f32 = 0.75;
/// The share of its turns that still improve the grid of a seat that hurries.
const HURRIED_USE: f32 = 0.8;

/// The most turns that a forecast looks ahead, and the steps into which it divides each.
const TURNS: usize = 24;
const STEPS: usize = 8;

/// What some number of turns is likely to do.
struct Horizon {
    /// What a slot that holds each card will count, patterns aside.
    counts: PerCard,
    /// The chance of getting each card.
    finds: PerCard,
    /// The others' mean strokes.
    others: OnceCell<f32>,
}

pub(super) struct Forecast<'a> {
    position: &'a BotPosition<'a>,
    horizons: Vec<OnceCell<Box<Horizon>>>,
    /// The turns that a seat takes for each face-down card, when in a hurry.
    hurried: f32,
    /// The turns that the others will take before one goes out.
    time: f32,
    /// The lead that each card on the pile gives away.
    pile_costs: PerCard,
}

impl<'a> Forecast<'a> {
    pub fn new(position: &'a BotPosition<'a>) -> Forecast<'a> {
        let (spec, others) = (position.layout.rules.spec(), &position.others);
        let flips = spec.turn.flip_only || spec.turn.after_discard != AfterDiscard::Nothing;
        let (hurried, usual) = if flips { PACE_WITH_FLIPS } else { PACE_WITH_SWAPS };
        let mut time = TURNS as f32 / 2.0;
        if spec.hole.all_face_up {
            let fewest = others.iter().map(|grid| grid.down.len()).min().unwrap_or(0);
            time = usual * fewest as f32 + 0.5;
        }
        if spec.hole.knock {
            let whole = PACE_TO_KNOCK * position.layout.rules.grid_size() as f32;
            time = time.min((whole - position.turns as f32).max(1.5));
        }
        // The more seats there are, the sooner one of them is ready.
        time /= 1.0 + 0.1 * (others.len() - 1) as f32;
        time = time.min(spec.hole.max_turns.saturating_sub(position.turns) as f32);
        let horizons = (0..=TURNS * STEPS).map(|_| OnceCell::new()).collect();
        let mut forecast = Forecast { position, horizons, hurried, time, pile_costs: [0.0; _] };
        if position.stage == TurnStage::Open {
            forecast.pile_costs = forecast.pile_costs();
        }
        forecast
    }

    fn pile_costs(&self) -> PerCard {
        let BotPosition { layout, draw, others, own, .. } = self.position;
        let (next, mut gains) = (&others[0], [0.0; _]);
        let horizon = self.horizon(self.time.min(self.hurried * own.down.len() as f32) * 0.7);
        let now = self.strokes(next, horizon);
        for card in layout.rules.cards() {
            let gain = |slot| now - self.strokes(&next.with(slot, card), horizon);
            gains[card.index()] = next.slots.iter().map(gain).fold(0.0, f32::max);
        }
        let drawing = draw.average(&gains);
        gains.map(|gain: f32| (gain - drawing).max(0.0) / others.len() as f32)
    }

    fn horizon(&self, turns: f32) -> &Horizon {
        let steps = ((turns * STEPS as f32 + 0.5) as usize).min(TURNS * STEPS);
        self.horizons[steps].get_or_init(|| {
            let BotPosition { layout, draw, flip, .. } = self.position;
            let mut counts = layout.values;
            counts[Card::UNKNOWN.index()] = flip.mean;
            let mut finds = [0.0; _];
            // The slots compete for the good cards that come.
            let share = TRIES / layout.rules.grid_size() as f32;
            for first in (0..steps).step_by(STEPS) {
                let turn = (steps - first).min(STEPS) as f32 / STEPS as f32;
                for card in layout.rules.cards().chain([Card::UNKNOWN]) {
                    let (count, find) = (&mut counts[card.index()], &mut finds[card.index()]);
                    *count = improved(layout, draw, *count, share * turn);
                    *find += (1.0 - *find) * (LOOKS * turn * draw.of(card)).min(1.0);
                }
            }
            Box::new(Horizon { counts, finds, others: OnceCell::new() })
        })
    }

    /// What a grid is likely to count at a horizon.
    fn strokes(&self, grid: &KnownGrid, horizon: &Horizon) -> f32 {
        let (layout, hand) = (self.position.layout, &grid.hand);
        let (mut locked, mut made, mut lines_of) = (Slots::NONE, 0, [0u8; 64]);
        for line in &layout.lines {
            let cards = layout.fits(line, hand, line.slots);
            if cards != 0 {
                locked |= line.slots;
                if line.equal {
                    made |= cards;
                    lines_of[cards.trailing_zeros() as usize] += 1;
                }
            }
        }
        let count = |slots: Slots| {
            slots.iter().map(|slot| horizon.counts[hand.at(slot).index()]).sum::<f32>()
        };
        let loose = grid.slots - locked;
        let face: f32 = loose.iter().map(|slot| layout.value(hand.at(slot))).sum();
        // Part of what a seat gained by keeping its secret cards, the turns to come would too.
        let kept = grid.secret.len() as f32 * grid.secret_discount * 0.45;
        let mut strokes = layout.rules.strokes(hand) as f32 - face + count(loose) - kept;
        let mut uncancelled = [1.0; limits::SLOTS];
        for line in layout.lines.iter().filter(|line| line.equal) {
            let open = line.slots & loose;
            if open.is_empty() {
                continue;
            }
            let held = line.slots.iter().fold(made, |bits, slot| bits | 1 << hand.at(slot).index());
            // A slot that one line is likely to cancel has that much less to give to another.
            let now: f32 =
                open.iter().map(|slot| uncancelled[slot.index()] * count(Slots::only(slot))).sum();
            let mut untried = 1.0;
            for card in cards_of(held & line.cards) {
                let lacking: Slots =
                    line.slots.iter().filter(|&slot| hand.at(slot) != card).collect();
                if lacking.len() > 2 || !(lacking - loose).is_empty() {
                    continue;
                }
                let find = horizon.finds[card.index()];
                let there = self.position.flip.of(card) * (1.0 - find);
                let fill = |slot| if grid.unknown.contains(slot) { find + there } else { find };
                let mut chance: f32 = lacking.iter().map(fill).product();
                if lacking.len() == 2 {
                    chance *= if layout.apart { TWO_CARDS.0 } else { TWO_CARDS.1 };
                }
                let gain =
                    now - layout.finished(line, card, open.len(), lines_of[card.index()].into());
                if gain > 0.0 {
                    strokes -= untried * chance * gain;
                    untried *= 1.0 - chance;
                }
            }
            open.iter().for_each(|slot| uncancelled[slot.index()] *= untried);
        }
        strokes
    }

    fn others(&self, turns: f32) -> f32 {
        let (horizon, others) = (self.horizon(turns), &self.position.others);
        let mean = || {
            others.iter().map(|grid| self.strokes(grid, horizon)).sum::<f32>() / others.len() as f32
        };
        *horizon.others.get_or_init(mean)
    }

    /// The lead with this grid, once the others have had `elapsed` more turns: the better of
    /// hurrying to go out and of waiting for another seat to.
    fn lead(&self, own: &KnownGrid, elapsed: f32) -> f32 {
        let layout = self.position.layout;
        let hole = layout.rules.spec().hole;
        let last = f32::from(hole.last_turn);
        let time = (self.time - elapsed).max(1.0);
        let waiting =
            self.others(elapsed + time) - self.strokes(own, self.horizon(time - 1.0 + last));

        let (needed, knock) = if hole.knock {
            (self.hurried * own.unknown.len() as f32 * 0.5 + 1.0, 1.0)
        } else {
            (self.hurried * own.down.len() as f32 + 0.3, 0.0)
        };
        let first = time * time / (time * time + needed * needed);
        let turns = (needed * first.sqrt()).max(1.0);
        let useful = (turns - first * knock) * HURRIED_USE + (1.0 - first) * (last - 1.0);
        let strokes = self.strokes(own, self.horizon(useful));
        let others = self.others(elapsed + turns + first * last);
        let spread = self.position.flip.variance * (2.0 + turns);
        let lowest = |line: ScoreEstimate| {
            let one = chance_above_zero(others - line.mean, spread);
            self.position.others.iter().map(|_| one).product()
        };
        let risk = first * penalty(layout, ScoreEstimate { mean: strokes, variance: 0.0 }, lowest);
        waiting.max(others - strokes - risk)
    }

    fn fill(&self, lead: f32, row: &mut [f32]) {
        row.iter_mut()
            .zip(self.pile_costs)
            .for_each(|(worth, pile_lead)| *worth = lead - pile_lead);
    }
}

impl Evaluator for Forecast<'_> {
    fn evaluate(&self, own: &KnownGrid, row: &mut [f32]) {
        self.fill(self.lead(own, 0.0), row);
    }
}

/// A forecast that begins after the seat's next turn, which it plays out card by card.
pub(super) struct NextTurn<'a>(pub &'a Forecast<'a>);

/// A forecast one round of turns later.
struct Later<'a>(&'a Forecast<'a>);

impl Evaluator for Later<'_> {
    fn evaluate(&self, own: &KnownGrid, row: &mut [f32]) {
        row.fill(self.0.lead(own, 1.0));
    }

    /// The endgame sees the others' grids as they were a turn before.
    fn endgame_correction(&self, _out: bool) -> f32 {
        let last = f32::from(self.0.position.layout.rules.spec().hole.last_turn);
        self.0.others(1.0 + last) - self.0.others(last)
    }
}

impl Evaluator for NextTurn<'_> {
    fn evaluate(&self, own: &KnownGrid, row: &mut [f32]) {
        let (forecast, objective) = (self.0, Objective::default());
        let position = BotPosition { own: *own, ..forecast.position.clone() };
        let later = Later(forecast);
        let mut lookahead = Lookahead::new(&position, &later, &objective);
        lookahead.turn_worths(row);
        // The seat before keeps its best cards, so the pile is worth less than a fresh one.
        let drawing = lookahead.worth(Move::DrawStock, position.top);
        let lead = drawing + 0.5 * (position.draw.average(row) - drawing);
        // Another seat may go out first, and then the plain forecast holds.
        let cut_short = (1.0 / (forecast.time * forecast.time)).min(1.0);
        forecast.fill(lead + cut_short * (forecast.lead(own, 0.0) - lead), row);
    }
}
