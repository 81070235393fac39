//! The bot that plays any rules from the odds alone.

use std::sync::Arc;

use super::Bot;
use super::forecast::{Forecast, NextTurn};
use super::layout::Layout;
use super::lookahead::{DeepSearch, Lookahead, Objective};
use super::position::BotPosition;
use super::rollouts;
use crate::game::{Dice, Move, View};
use crate::rules::Rules;

/// Counts the cards, evaluates every outcome of its turn, and plays out its next turn too where the
/// choice is close. Under rules that it has no model of, it plays the hole out instead.
/// `docs/bots.md` tells how.
///
/// ```
/// # use backnine::{bots::*, game::*, rules::*};
/// # let mut dice = Dice::new(1);
/// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
/// # game.advance(&mut dice, drop);
/// // `game` is two seats of Play Nine, just dealt.
/// let bot = Search::new(game.rules(), Search::BUDGET);
/// let view = game.view(Viewer::Seat(Seat::new(0)));
/// assert!(view.legal().contains(bot.choose(&view, &mut dice)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Search {
    pub(super) layout: Layout,
    budget: u32,
}

impl Search {
    /// The budget of plain `search`.
    pub const BUDGET: u32 = 5_000;
    /// The highest budget.
    pub const MAX_BUDGET: u32 = 100_000;

    /// The bot for these rules. Beyond its own turn, it stops evaluating positions for a decision
    /// once they number `budget`.
    pub fn new(rules: &Arc<Rules>, budget: u32) -> Search {
        Search { layout: Layout::new(rules), budget: budget.min(Search::MAX_BUDGET) }
    }

    pub(super) fn plays_by_rollouts(&self) -> bool {
        !self.layout.modelled || self.layout.crowded
    }

    /// The same bot with this many times the budget.
    pub(super) fn times(self, factor: u32) -> Search {
        Search { budget: self.budget * factor, ..self }
    }

    /// Every legal move with its value, best first.
    pub(super) fn ranked(
        &self,
        view: &View<'_>,
        position: &BotPosition<'_>,
        objective: &Objective,
    ) -> Vec<(Move, f32)> {
        if !self.plays_by_rollouts() {
            return self.looked_ahead(view, position, objective, self.budget);
        }
        // Where it knows every move and every line, the lookahead makes the better first guess.
        let rules = &self.layout.rules;
        let lined = rules.spec().patterns.iter().all(|pattern| pattern.anywhere.is_none());
        let guess = (lined && !self.layout.crowded && rules.extra_moves().next().is_none())
            .then(|| self.looked_ahead(view, position, objective, 0));
        rollouts::ranked(&self.layout, view, position.own.seat, guess, self.budget)
    }

    fn looked_ahead(
        &self,
        view: &View<'_>,
        position: &BotPosition<'_>,
        objective: &Objective,
        budget: u32,
    ) -> Vec<(Move, f32)> {
        let (layout, forecast) = (&self.layout, Forecast::new(position));
        let deeper = DeepSearch {
            evaluator: &NextTurn(&forecast),
            margin: 0.1 * layout.deck.variance.sqrt() * (1.0 + (budget as f32 / 2000.0).sqrt()),
            entries: budget as usize / layout.turn_cost(),
        };
        let card = view.held().unwrap_or(position.top);
        Lookahead::new(position, &forecast, objective).ranked(view.legal(), card, Some(deeper))
    }
}

/// A penalty for not ending the hole, so that two bots never wait for each other for ever. It is 0
/// until a hole is far longer than usual, and then grows with each turn.
pub(super) fn delay_cost(position: &BotPosition<'_>) -> f32 {
    let usual_turns = 12 + 2 * position.layout.rules.grid_size() as u32;
    let late = position.turns.saturating_sub(usual_turns) as f32;
    0.003 * late * late * position.layout.deck.variance.sqrt().max(1.0)
}

impl Bot for Search {
    fn choose(&self, view: &View<'_>, _: &mut Dice) -> Move {
        let Some(seat) = view.viewer().seat() else { return Move::DrawStock };
        let position = BotPosition::new(&self.layout, view, seat);
        let objective = Objective { delay_cost: delay_cost(&position), stakes: None };
        self.ranked(view, &position, &objective).first().map_or(Move::DrawStock, |&(mv, _)| mv)
    }
}
