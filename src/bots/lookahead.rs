//! One turn's moves, each evaluated over every card that could come.
//!
//! Turning up a card and laying that same card leave the same grid, so one table, with an entry for
//! each slot and card, serves the whole turn. An entry is a row: the seat's expected lead for each
//! card that it may leave on the pile.

use super::endgame::{Endgame, Stakes};
use super::layout::cards_of;
use super::odds::{PerCard, chance_above_zero};
use super::position::{BotPosition, GridChange, KnownGrid, TurnStage};
use crate::game::{Legal, Move};
use crate::rules::{Card, Slot, Slots, limits};

/// The strokes that a bot would give to turn a sure loss of the match into a sure win. Its chances
/// are rough, so in self-play a higher figure costs strokes and wins no more matches.
const MATCH_WORTH: f32 = 60.0;

/// Evaluates the positions that a turn can lead to.
pub(super) trait Evaluator {
    /// Fills in the row for a grid with which the hole goes on.
    fn evaluate(&self, own: &KnownGrid, row: &mut [f32]);

    /// A correction to the endgame's lead, where this seat or another has gone out.
    fn endgame_correction(&self, _out: bool) -> f32 {
        0.0
    }
}

/// What a bot wants besides a lead in this hole.
#[derive(Clone, Debug, Default)]
pub(super) struct Objective {
    /// The strokes that it gives for each step toward the end of a hole that drags on.
    pub delay_cost: f32,
    pub stakes: Option<Stakes>,
}

pub(super) struct Lookahead<'a> {
    pub position: &'a BotPosition<'a>,
    evaluator: &'a dyn Evaluator,
    objective: &'a Objective,
    endgame: Option<Endgame<'a>>,
    symmetric_slots: [Slot; limits::SLOTS],
    /// The distinct moves that may follow a draw.
    holding_moves: Legal,
    /// Where each entry's row starts in `rows`; 0 until it is needed.
    starts: Vec<u32>,
    rows: Vec<f32>,
    /// The chances of winning the match that go with the last row; 0 if there are no stakes.
    wins: PerCard,
}

impl<'a> Lookahead<'a> {
    pub fn new(
        position: &'a BotPosition<'a>,
        evaluator: &'a dyn Evaluator,
        objective: &'a Objective,
    ) -> Lookahead<'a> {
        let layout = position.layout;
        let entries = layout.rules.grid_size() * (layout.kinds + 1);
        let mut rows = Vec::with_capacity(entries * layout.kinds);
        rows.push(0.0);
        let (symmetric_slots, starts) =
            (layout.symmetric_slots(&position.own), vec![0; 2 * entries + 2]);
        let (endgame, wins) = (None, [0.0; _]);
        let holding_moves = distinct(&symmetric_slots, position.holding_moves());
        Lookahead {
            position,
            evaluator,
            objective,
            endgame,
            symmetric_slots,
            holding_moves,
            starts,
            rows,
            wins,
        }
    }

    /// The number of entries worked out so far.
    pub fn entries(&self) -> usize {
        self.rows.len() / self.position.layout.kinds
    }

    /// The value of a change for each card that may then top the pile.
    #[inline]
    pub fn row(&mut self, change: GridChange) -> &[f32] {
        let layout = self.position.layout;
        let entry = match change {
            GridChange::Nothing => 0,
            GridChange::Knock => 1,
            GridChange::Lay(slot, card) => self.entry(slot, card.index(), false),
            GridChange::Reveal(slot, card) => self.entry(slot, card.index(), layout.secrets),
        };
        if self.starts[entry] == 0 {
            self.evaluate(entry, change);
        }
        &self.rows[self.starts[entry] as usize..][..layout.kinds]
    }

    /// The same for turning up a slot, whatever it holds.
    fn flip_row(&mut self, slot: Slot) -> &[f32] {
        let BotPosition { layout, own, flip, .. } = self.position;
        if !own.unknown.contains(slot) {
            return self.row(GridChange::Reveal(slot, own.hand.at(slot)));
        }
        let entry = self.entry(slot, layout.kinds, false);
        if self.starts[entry] == 0 {
            let mut mean = [0.0; _];
            for card in cards_of(flip.possible) {
                let row = self.row(GridChange::Reveal(slot, card));
                mean.iter_mut().zip(row).for_each(|(sum, worth)| *sum += flip.of(card) * worth);
            }
            self.keep(entry, &mean);
        }
        &self.rows[self.starts[entry] as usize..][..layout.kinds]
    }

    #[inline]
    fn entry(&self, slot: Slot, card: usize, apart: bool) -> usize {
        let symmetric = self.symmetric_slots[slot.index()].index();
        2 + 2 * (symmetric * (self.position.layout.kinds + 1) + card) + usize::from(apart)
    }

    fn keep(&mut self, entry: usize, row: &PerCard) {
        self.starts[entry] = self.rows.len() as u32;
        self.rows.extend_from_slice(&row[..self.position.layout.kinds]);
    }

    #[inline(never)]
    fn evaluate(&mut self, entry: usize, change: GridChange) {
        let (position, start) = (self.position, self.rows.len());
        let after = &position.after(change);
        self.starts[entry] = start as u32;
        self.rows.resize(start + position.layout.kinds, 0.0);
        let (row, wins) = (&mut self.rows[start..], &mut self.wins);
        let stakes = self.objective.stakes.as_ref();
        if after.closing {
            let endgame = self.endgame.get_or_insert_with(|| Endgame::new(position));
            endgame.evaluate(after, row, stakes.map(|stakes| (stakes, &mut *wins)));
            let endgame_correction = self.evaluator.endgame_correction(after.out);
            row.iter_mut().for_each(|lead| *lead += endgame_correction);
        } else {
            self.evaluator.evaluate(&after.grid, row);
            if let Some(stakes) = stakes {
                open_wins(position, &after.grid, stakes, row, wins);
            }
        }
        if stakes.is_some() || self.objective.delay_cost > 0.0 {
            let steps = if after.closing { 0 } else { after.grid.down.len() + 1 };
            let delay = self.objective.delay_cost * steps as f32;
            row.iter_mut().zip(wins).for_each(|(worth, win)| *worth += MATCH_WORTH * *win - delay);
        }
        if let Some(card) = after.cleared {
            row.fill(row[card.index()]);
        }
    }

    /// The value of a move. `card` is the one held, or else the pile's top.
    pub fn worth(&mut self, mv: Move, card: Card) -> f32 {
        let BotPosition { own, flip, draw, .. } = self.position;
        match mv {
            Move::Flip(slot) | Move::DiscardAndFlip(slot) => self.flip_row(slot)[card.index()],
            Move::TakeDiscard(slot) | Move::Swap(slot) => {
                let (row, old) = (self.row(GridChange::Lay(slot, card)), own.hand.at(slot));
                if old.is_real() { row[old.index()] } else { flip.average(row) }
            }
            Move::Discard | Move::Pass | Move::Choose(..) => {
                self.row(GridChange::Nothing)[card.index()]
            }
            Move::Knock => self.row(GridChange::Knock)[card.index()],
            Move::DrawStock => {
                cards_of(draw.possible).map(|card| draw.of(card) * self.drawn(card).1).sum()
            }
        }
    }

    /// The best move with a drawn card, and its value.
    pub fn drawn(&mut self, card: Card) -> (Move, f32) {
        self.best_of(self.holding_moves, card)
    }

    /// The first of the best of these moves, and its value.
    pub fn best(&mut self, legal: Legal, card: Card) -> (Move, f32) {
        self.best_of(self.distinct(legal), card)
    }

    fn best_of(&mut self, moves: Legal, card: Card) -> (Move, f32) {
        let mut best = (Move::DrawStock, f32::MIN);
        moves.iter().for_each(|mv| {
            let worth = self.worth(mv, card);
            if worth > best.1 {
                best = (mv, worth);
            }
        });
        best
    }

    /// The value of the turn to come, for each card that may top the pile when it begins.
    pub fn turn_worths(&mut self, row: &mut [f32]) {
        let drawing = self.worth(Move::DrawStock, self.position.top);
        let others = self.distinct(Legal { draw_stock: false, ..self.position.turn_moves() });
        for (top, worth) in self.position.layout.rules.cards().zip(row) {
            *worth = drawing.max(self.best_of(others, top).1);
        }
    }

    /// Adds, for each card, the chance that a move and the best sequel leave it on the pile, before
    /// any line is cleared. `chance` is that of the move itself.
    pub fn add_discards(&mut self, mv: Move, card: Card, chance: f32, chances: &mut PerCard) {
        let BotPosition { own, flip, draw, .. } = self.position;
        match mv {
            Move::DrawStock => cards_of(draw.possible).for_each(|card| {
                let (mv, _) = self.drawn(card);
                self.add_discards(mv, card, chance * draw.of(card), chances);
            }),
            Move::TakeDiscard(slot) | Move::Swap(slot) => match own.hand.at(slot) {
                old if old.is_real() => chances[old.index()] += chance,
                _ => cards_of(flip.possible)
                    .for_each(|old| chances[old.index()] += chance * flip.of(old)),
            },
            _ => chances[card.index()] += chance,
        }
    }

    /// The moves, less those that only mirror an earlier one.
    pub fn distinct(&self, legal: Legal) -> Legal {
        distinct(&self.symmetric_slots, legal)
    }

    /// Every legal move with its value, best first.
    ///
    /// The moves within `margin` of the best are evaluated again by a deeper evaluator, best first,
    /// for as long as it has worked out fewer than `entries`. The rest keep their distance from
    /// those.
    pub fn ranked(
        &mut self,
        legal: Legal,
        card: Card,
        deeper: Option<DeepSearch<'_>>,
    ) -> Vec<(Move, f32)> {
        let by_worth = |a: &(Move, f32), b: &(Move, f32)| b.1.total_cmp(&a.1);
        let mut moves: Vec<_> = legal.iter().map(|mv| (mv, self.worth(mv, card))).collect();
        moves.sort_by(by_worth);
        let Some(deeper) = deeper.filter(|_| self.position.stage == TurnStage::Open) else {
            return moves;
        };
        let Some(&(_, best)) = moves.first() else { return moves };
        let close = moves.iter().take_while(|(_, worth)| best - worth < deeper.margin).count();
        if moves[..close].iter().all(|&(_, worth)| worth == best) {
            return moves;
        }
        let mut deep = Lookahead::new(self.position, deeper.evaluator, self.objective);
        let mut again = Vec::new();
        for &(mv, _) in &moves[..close] {
            let draw = &self.position.draw;
            // After a draw the deeper evaluator checks just the moves that this one would make.
            let steps: Vec<(Move, Card, f32)> = match mv {
                Move::DrawStock => cards_of(draw.possible)
                    .map(|card| (self.drawn(card).0, card, draw.of(card)))
                    .collect(),
                _ => vec![(mv, card, 1.0)],
            };
            let worth = steps.into_iter().try_fold(0.0, |sum, (mv, card, chance)| {
                (deep.entries() < deeper.entries).then(|| sum + chance * deep.worth(mv, card))
            });
            let Some(worth) = worth else { break };
            again.push(worth);
        }
        let shift = again.iter().copied().reduce(f32::max).map_or(0.0, |deep| deep - best);
        for (place, (_, worth)) in moves.iter_mut().enumerate() {
            *worth = again.get(place).copied().unwrap_or(*worth + shift);
        }
        moves.sort_by(by_worth);
        moves
    }
}

fn distinct(symmetric_slots: &[Slot; limits::SLOTS], legal: Legal) -> Legal {
    let firsts = |slots: Slots| -> Slots {
        let mirrors = |slot: Slot| {
            let symmetric = symmetric_slots[slot.index()];
            symmetric != slot && slots.contains(symmetric)
        };
        slots.iter().filter(|&slot| !mirrors(slot)).collect()
    };
    Legal {
        flip: firsts(legal.flip),
        take_discard: firsts(legal.take_discard),
        swap: firsts(legal.swap),
        discard_and_flip: firsts(legal.discard_and_flip),
        ..legal
    }
}

/// A slower evaluator, for the moves whose values are close to the best.
#[derive(Clone, Copy)]
pub(super) struct DeepSearch<'a> {
    pub evaluator: &'a dyn Evaluator,
    pub margin: f32,
    pub entries: usize,
}

/// The chance of winning the match for each of a row of leads, while the hole goes on.
fn open_wins(
    position: &BotPosition<'_>,
    own: &KnownGrid,
    stakes: &Stakes,
    row: &[f32],
    wins: &mut PerCard,
) {
    let variance = stakes.hole_variance * (stakes.holes_left + unsettled(position, own));
    wins.fill(1.0);
    for (margin, edge) in stakes.margins.iter().zip(edges(position)) {
        for (win, lead) in wins.iter_mut().zip(row) {
            *win *= chance_above_zero(margin + edge + lead, variance);
        }
    }
}

/// The share of a hole's variance that is still to come.
pub(super) fn unsettled(position: &BotPosition<'_>, own: &KnownGrid) -> f32 {
    let grids = || position.others.iter().chain([own]);
    let unknown: usize = grids().map(|grid| grid.unknown.len()).sum();
    0.25 + 0.75 * unknown as f32 / (grids().count() * position.layout.rules.grid_size()) as f32
}

/// By how much each other seat is likely to end above the mean of them all.
pub(super) fn edges(position: &BotPosition<'_>) -> Vec<f32> {
    let BotPosition { layout, others, flip, .. } = position;
    let lying: Vec<f32> = others.iter().map(|grid| layout.expected(grid, flip)).collect();
    let mean = lying.iter().sum::<f32>() / lying.len() as f32;
    // Later turns improve a bad grid more than a good one.
    lying.iter().map(|strokes| 0.7 * (strokes - mean)).collect()
}
