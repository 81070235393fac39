//! The value of the end of a hole: each other seat plays its best last turn for every card that it
//! could get, and then the grids are scored.

use std::cell::OnceCell;

use super::layout::{Layout, cards_of};
use super::odds::{Odds, PerCard, chance_above_zero};
use super::position::{AfterTurn, BotPosition, KnownGrid, TurnStage};
use crate::rules::{Card, Rules, Slots, limits};

/// A seat's final strokes, as far as they can be told.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ScoreEstimate {
    pub mean: f32,
    pub variance: f32,
}

impl ScoreEstimate {
    /// A grid's score as it lies.
    pub fn of(layout: &Layout, grid: &KnownGrid, odds: &Odds) -> ScoreEstimate {
        let variance = grid.unknown.len() as f32 * odds.variance;
        ScoreEstimate { mean: layout.expected(grid, odds), variance }
    }

    fn chance_above(self, other: ScoreEstimate) -> f32 {
        chance_above_zero(self.mean - other.mean, self.variance + other.variance)
    }
}

/// What going out and being beaten costs, in a form that can be averaged. It is read off the
/// engine's own settling of a few holes.
#[derive(Clone, Copy, Debug)]
pub(super) struct PenaltyModel {
    fixed: f32,
    /// For each stroke above 0.
    per_stroke: f32,
    on_tie: bool,
}

impl PenaltyModel {
    pub fn new(rules: &Rules) -> PenaltyModel {
        // What a seat gets just as well by leading is no cost of being beaten.
        let cost = |strokes| (rules.penalty(strokes, -1) - rules.penalty(strokes, 2)) as f32;
        let (fixed, per_stroke) = (cost(0), cost(1) - cost(0));
        PenaltyModel { fixed, per_stroke, on_tie: rules.penalty(1, 1) > rules.penalty(1, 2) }
    }
}

/// The expected penalty of the seat that went out. `above` gives the chance that all the others
/// end above a score.
pub(super) fn penalty(
    layout: &Layout,
    out: ScoreEstimate,
    above: impl FnOnce(ScoreEstimate) -> f32,
) -> f32 {
    let rule = layout.penalty;
    let size = rule.fixed + rule.per_stroke * out.mean.max(0.0);
    if size == 0.0 {
        return 0.0;
    }
    let tie = if rule.on_tie { 0.5 } else { -0.5 };
    size * (1.0 - above(ScoreEstimate { mean: out.mean + tie, ..out }))
}

/// Each grid's expected strokes once all turns are over, with any penalty for the one at `out`.
pub(super) fn settle(
    layout: &Layout,
    grids: &[KnownGrid],
    out: Option<usize>,
    odds: &Odds,
) -> Vec<f32> {
    let scores: Vec<ScoreEstimate> =
        grids.iter().map(|grid| ScoreEstimate::of(layout, grid, odds)).collect();
    let mut strokes: Vec<f32> = scores.iter().map(|score| score.mean).collect();
    if let Some(out) = out {
        let others = || scores.iter().enumerate().filter(|&(place, _)| place != out);
        let above = |line| others().map(|(_, score)| score.chance_above(line)).product();
        strokes[out] += penalty(layout, scores[out], above);
    }
    strokes
}

/// What one seat can make of a last turn.
struct LastTurn {
    /// Its score with each card in the best slot.
    laid: Vec<ScoreEstimate>,
    /// Its mean score if it draws.
    drawing: f32,
}

impl LastTurn {
    fn new(position: &BotPosition<'_>, grid: &KnownGrid, lying: ScoreEstimate) -> LastTurn {
        let (layout, odds) = (position.layout, &position.flip);
        let mut laid = vec![ScoreEstimate { mean: f32::MAX, variance: 0.0 }; layout.kinds];
        for slot in grid.slots.iter() {
            // A card that goes with no line through the slot adds just its own value.
            let empty = ScoreEstimate::of(layout, &grid.with(slot, Card::GONE), odds);
            let mut fitting = 0;
            for line in layout.lines.iter().filter(|line| line.slots.contains(slot)) {
                let rest = line.slots - Slots::only(slot);
                if line.len == 2 || !(rest - grid.unknown).is_empty() {
                    fitting |= layout.fits(line, &grid.hand, rest - grid.unknown);
                }
            }
            for (card, best) in layout.rules.cards().zip(&mut laid) {
                let mean = match fitting >> card.index() & 1 {
                    0 => empty.mean + layout.value(card),
                    _ => layout.expected(&grid.with(slot, card), odds),
                };
                if mean < best.mean {
                    *best = ScoreEstimate { mean, ..empty };
                }
            }
        }
        let drawn = |card: Card| position.draw.of(card) * laid[card.index()].mean.min(lying.mean);
        LastTurn { drawing: cards_of(position.draw.possible).map(drawn).sum(), laid }
    }
}

/// How another seat's hole ends.
#[derive(Clone, Copy)]
enum HoleEnding<'a> {
    Settled(ScoreEstimate),
    Drawing { turn: &'a LastTurn, lying: ScoreEstimate },
}

/// The part of a match that lies outside this hole.
#[derive(Clone, Debug)]
pub(super) struct Stakes {
    /// The strokes by which the seat leads each of the others, in the position's order.
    pub margins: Vec<f32>,
    /// The variance of a whole hole's lead.
    pub hole_variance: f32,
    pub holes_left: f32,
}

pub(super) struct Endgame<'a> {
    position: &'a BotPosition<'a>,
    lying: Vec<ScoreEstimate>,
    last_turns: Vec<OnceCell<LastTurn>>,
}

impl<'a> Endgame<'a> {
    pub fn new(position: &'a BotPosition<'a>) -> Endgame<'a> {
        let score = |grid| ScoreEstimate::of(position.layout, grid, &position.flip);
        Endgame {
            position,
            lying: position.others.iter().map(score).collect(),
            last_turns: position.others.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    /// The seat's expected lead for each card that it may leave on the pile, and, where there are
    /// stakes, its chance of winning the match.
    pub fn evaluate(
        &self,
        after: &AfterTurn,
        row: &mut [f32],
        mut wins: Option<(&Stakes, &mut PerCard)>,
    ) {
        let position = self.position;
        let own = ScoreEstimate::of(position.layout, &after.grid, &position.flip);
        let last_turn = position.layout.rules.spec().hole.last_turn;
        let ending = |(place, grid): (usize, &KnownGrid)| {
            let lying = self.lying[place];
            if !(if after.out { last_turn } else { grid.has_turn }) {
                return HoleEnding::Settled(lying);
            }
            let turn = self.last_turns[place].get_or_init(|| LastTurn::new(position, grid, lying));
            HoleEnding::Drawing { turn, lying }
        };
        let mut endings: arrayvec::ArrayVec<_, { limits::SEATS }> =
            position.others.iter().enumerate().map(ending).collect();
        let stakes = wins.as_ref().map(|(stakes, _)| *stakes);
        let (next, untaken) = (endings[0], self.result(own, after.out, &endings, stakes));
        for (top, lead) in row.iter_mut().enumerate() {
            let result = match next {
                HoleEnding::Drawing { turn, .. } if turn.laid[top].mean < turn.drawing => {
                    endings[0] = HoleEnding::Settled(turn.laid[top]);
                    self.result(own, after.out, &endings, stakes)
                }
                _ => untaken,
            };
            *lead = result.0;
            if let Some((_, chances)) = &mut wins {
                chances[top] = result.1;
            }
        }
    }

    /// The lead, and the chance of winning the match.
    fn result(
        &self,
        own: ScoreEstimate,
        out: bool,
        others: &[HoleEnding<'_>],
        stakes: Option<&Stakes>,
    ) -> (f32, f32) {
        let position = self.position;
        let all_above = |line, except| -> f32 {
            let rest = others.iter().enumerate().filter(|&(place, _)| Some(place) != except);
            rest.map(|(_, &other)| self.chance_above(other, line)).product()
        };
        let went_out = |grid: &KnownGrid| position.stage == TurnStage::Last(Some(grid.seat));
        let out_place = position.others.iter().position(went_out);
        let own_penalty =
            if out { penalty(position.layout, own, |line| all_above(line, None)) } else { 0.0 };
        let other_penalty = out_place.map_or(0.0, |place| {
            let above = |line| own.chance_above(line) * all_above(line, out_place);
            penalty(position.layout, self.lying[place], above)
        });
        let mean = |other: &HoleEnding<'_>| match other {
            HoleEnding::Settled(score) => score.mean,
            HoleEnding::Drawing { turn, .. } => turn.drawing,
        };
        let strokes = own.mean + own_penalty;
        let lead = (others.iter().map(mean).sum::<f32>() + other_penalty) / others.len() as f32;
        let win = stakes.map_or(0.0, |stakes| {
            let variance = own.variance + stakes.holes_left * stakes.hole_variance;
            let beats = |(place, &other): (usize, &HoleEnding<'_>)| {
                let penalty = if Some(place) == out_place { other_penalty } else { 0.0 };
                let mean = strokes - stakes.margins[place] - penalty;
                self.chance_above(other, ScoreEstimate { mean, variance })
            };
            others.iter().enumerate().map(beats).product()
        });
        (lead - strokes, win)
    }

    fn chance_above(&self, ending: HoleEnding<'_>, line: ScoreEstimate) -> f32 {
        match ending {
            HoleEnding::Settled(score) => score.chance_above(line),
            HoleEnding::Drawing { turn, lying } => {
                let draw = &self.position.draw;
                let drawn = |card: Card| {
                    let laid = turn.laid[card.index()];
                    draw.of(card)
                        * if laid.mean < lying.mean { laid } else { lying }.chance_above(line)
                };
                cards_of(draw.possible).map(drawn).sum()
            }
        }
    }
}
