//! The loop itself. The engine's speed is measured on it, so a move's whole path is inlined.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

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
    ///
    /// # Panics
    /// If `budget` or the observer does. A player that panics has its move replaced.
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
        loop {
            // Panics are caught around the whole run, where that costs each move nothing.
            let (MatchLoop { game, chance, observer }, mut choosing) = (&mut *self, false);
            let run = || run(game, *chance, observer, players, &mut budget, &mut choosing);
            match catch_unwind(AssertUnwindSafe(run)) {
                Ok(Some(stop)) => return stop,
                Err(panic) if !choosing => resume_unwind(panic),
                Ok(None) | Err(_) => {
                    let seat = (self.game.deciding() & players.seats).first();
                    let seat = seat.expect("a player was choosing");
                    let mv = players.replace(self.game, seat);
                    play_replacement(self.game, self.chance, &mut self.observer, seat, mv);
                }
            }
        }
    }

    /// Makes one move, and applies all that is then due.
    ///
    /// # Errors
    ///
    /// If the move is illegal. Nothing has then changed.
    #[inline(always)]
    pub fn play(&mut self, seat: Seat, mv: Move) -> Result<(), Refusal> {
        play(self.game, self.chance, &mut self.observer, seat, mv)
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
        advance(self.game, self.chance, &mut self.observer);
    }
}

// These take the loop's fields one by one, so that no reference is read again after each move.

/// Gives none at an illegal choice. `choosing` is true while a player chooses.
#[inline(never)]
fn run(
    game: &mut Match,
    chance: &mut impl Chance,
    observer: &mut impl Observer,
    players: &mut Players<impl FnMut(Seat, &View<'_>, &mut Dice) -> Move>,
    budget: &mut impl FnMut(&Match) -> bool,
    choosing: &mut bool,
) -> Option<Stop> {
    while let Some(seat) = (game.deciding() & players.seats).first() {
        if !budget(game) {
            return Some(Stop::Spent);
        }
        *choosing = true;
        let mv = players.choose(game, seat);
        *choosing = false;
        play(game, chance, observer, seat, mv).ok()?;
    }
    Some(if game.is_over() { Stop::Over } else { Stop::Outside })
}

#[inline(always)]
fn play(
    game: &mut Match,
    chance: &mut impl Chance,
    observer: &mut impl Observer,
    seat: Seat,
    mv: Move,
) -> Result<(), Refusal> {
    // Each usual kind of move gets a copy of the path, in which its legality, its event and its
    // effect need no further branch on the kind.
    let played = match mv {
        Move::Flip(slot) => play_plain(game, chance, observer, seat, Move::Flip(slot)),
        Move::DrawStock => play_plain(game, chance, observer, seat, Move::DrawStock),
        Move::TakeDiscard(slot) => {
            play_plain(game, chance, observer, seat, Move::TakeDiscard(slot))
        }
        Move::Swap(slot) => play_plain(game, chance, observer, seat, Move::Swap(slot)),
        Move::DiscardAndFlip(slot) => {
            play_plain(game, chance, observer, seat, Move::DiscardAndFlip(slot))
        }
        Move::Discard => play_plain(game, chance, observer, seat, Move::Discard),
        Move::Knock | Move::Pass | Move::Choose(..) => false,
    };
    if !played {
        play_any(game, chance, observer, seat, mv)?;
    }
    advance(game, chance, observer);
    Ok(())
}

/// Makes the move if it is plainly legal, and says whether it was.
#[cfg_attr(not(debug_assertions), inline(always))]
fn play_plain(
    game: &mut Match,
    chance: &mut impl Chance,
    observer: &mut impl Observer,
    seat: Seat,
    mv: Move,
) -> bool {
    let legal = game.is_plainly_legal(seat, mv);
    if legal {
        let event = game.event_of(seat, mv, chance);
        observer.observe(game, &event);
        game.apply(&event);
    }
    legal
}

#[inline(never)]
fn play_any(
    game: &mut Match,
    chance: &mut impl Chance,
    observer: &mut impl Observer,
    seat: Seat,
    mv: Move,
) -> Result<(), Refusal> {
    let event = game.decide(seat, mv, chance)?;
    observer.observe(game, &event);
    game.apply(&event);
    Ok(())
}

#[cold]
#[inline(never)]
fn play_replacement(
    game: &mut Match,
    chance: &mut impl Chance,
    observer: &mut impl Observer,
    seat: Seat,
    mv: Move,
) {
    play_any(game, chance, observer, seat, mv).expect("the replacement is a legal move");
    advance(game, chance, observer);
}

#[inline(always)]
fn advance(game: &mut Match, chance: &mut impl Chance, observer: &mut impl Observer) {
    if game.deciding().is_empty() {
        apply_due(game, chance, observer);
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
