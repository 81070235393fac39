//! The loop itself. The engine's speed is measured on it, so a move's whole path is inlined.

use super::{Observer, Players};
use crate::game::{Chance, Dice, Event, Match, Move, Refusal, View};
use crate::rules::Seat;

/// A match, its shuffles and its observer. It has no state of its own, so make one when needed.
pub struct MatchLoop<'a, C, O> {
    game: &'a mut Match,
    chance: &'a mut C,
    observer: O,
}

/// Why the loop stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Only seats outside the players have decisions; [`Match::deciding`] says which.
    Outside,
    /// The match is over.
    Over,
    /// The budget is spent, and one of the players has a decision.
    Spent,
}

impl<'a, C: Chance, O: Observer> MatchLoop<'a, C, O> {
    /// Changes nothing yet.
    #[inline]
    pub fn new(game: &'a mut Match, chance: &'a mut C, observer: O) -> MatchLoop<'a, C, O> {
        MatchLoop { game, chance, observer }
    }

    /// The match as it stands.
    #[inline]
    pub fn game(&self) -> &Match {
        self.game
    }

    /// Applies what is due, such as the first deal, and then moves for the players until none of
    /// them has a decision. Where several do, the lowest seat goes first.
    #[inline(always)]
    pub fn run<F>(&mut self, players: &mut Players<F>) -> Stop
    where
        F: FnMut(Seat, &View<'_>, &mut Dice) -> Move,
    {
        self.run_while(players, |_| true)
    }

    /// Like [`MatchLoop::run`], but asks `budget` before each move, and stops if it says no.
    #[inline(always)]
    pub fn run_while<F>(
        &mut self,
        players: &mut Players<F>,
        mut budget: impl FnMut(&Match) -> bool,
    ) -> Stop
    where
        F: FnMut(Seat, &View<'_>, &mut Dice) -> Move,
    {
        self.advance();
        while let Some(seat) = (self.game.deciding() & players.seats).first() {
            if !budget(self.game) {
                return Stop::Spent;
            }
            if players.choose(self.game, seat).is_none_or(
                #[inline(always)]
                |mv| self.play(seat, mv).is_err(),
            ) {
                self.play_replacement(seat, players.replace(self.game, seat));
            }
        }
        if self.game.is_over() { Stop::Over } else { Stop::Outside }
    }

    /// Makes one move, and applies all that is then due.
    ///
    /// # Errors
    ///
    /// If the move is illegal. Nothing has then changed.
    #[inline(always)]
    pub fn play(&mut self, seat: Seat, mv: Move) -> Result<(), Refusal> {
        let event = self.game.decide(seat, mv, self.chance)?;
        self.apply(&event);
        Ok(())
    }

    /// Applies an event that the match has just given, as from [`Match::decide_leave`] or
    /// [`Match::decide_stop`], and all that is then due.
    #[inline(always)]
    pub fn apply(&mut self, event: &Event) {
        self.observer.observe(self.game, event);
        self.game.apply(event);
        self.advance();
    }

    /// Applies every event that is due, up to the next decision or the end of the match.
    #[inline(always)]
    pub fn advance(&mut self) {
        if self.game.deciding().is_empty() {
            apply_due(self.game, self.chance, &mut self.observer);
        }
    }

    #[cold]
    #[inline(never)]
    fn play_replacement(&mut self, seat: Seat, mv: Move) {
        self.play(seat, mv).expect("the replacement is a legal move");
    }
}

/// Out of line, so that the common move stays small enough to inline.
#[inline(never)]
fn apply_due(game: &mut Match, chance: &mut impl Chance, observer: &mut impl Observer) {
    while let Some(event) = game.due(chance) {
        observer.observe(game, &event);
        game.apply(&event);
    }
}
