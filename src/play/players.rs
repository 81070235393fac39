//! Asking a bot for a move: what it is shown, how it is seeded, and what happens if it fails.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::bots::Bot;
use crate::game::{Dice, Match, Move, View, Viewer};
use crate::rules::{Seat, Seats, limits};

/// The seats that a [`MatchLoop`](super::MatchLoop) moves for, and how they choose.
///
/// A player that panics, or picks an illegal move, has its first legal move played instead.
/// [`Players::failures`] counts those.
pub struct Players<F> {
    pub(super) seats: Seats,
    bot_seed: u64,
    choose: F,
    failures: [u32; limits::SEATS],
}

impl<F: FnMut(Seat, &View<'_>, &mut Dice) -> Move> Players<F> {
    /// `choose` gets the deciding seat, its view, and dice that depend only on `bot_seed` and the
    /// decision. A match's `bot_seed` is [`Seed::for_bots`](crate::game::Seed::for_bots).
    #[inline]
    pub fn new(seats: Seats, bot_seed: u64, choose: F) -> Players<F> {
        Players { seats, bot_seed, choose, failures: [0; _] }
    }

    /// How many of a seat's choices were replaced.
    #[inline]
    pub fn failures(&self, seat: Seat) -> u32 {
        self.failures[seat.index()]
    }

    /// The seats that had a choice replaced.
    pub fn failed(&self) -> Seats {
        self.seats.iter().filter(|&seat| self.failures(seat) > 0).collect()
    }

    /// The seat's choice, which may be illegal.
    #[inline(always)]
    pub(super) fn choose(&mut self, game: &Match, seat: Seat) -> Move {
        let mut dice = Dice::for_decision(self.bot_seed, game.decision_id(seat));
        (self.choose)(seat, &game.view(Viewer::Seat(seat)), &mut dice)
    }

    /// Counts a failure, and gives the move to play instead.
    #[inline(always)]
    pub(super) fn replace(&mut self, game: &Match, seat: Seat) -> Move {
        self.failures[seat.index()] += 1;
        game.legal(seat).or_first(None)
    }
}

/// What came of [`ask`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Choice {
    /// A legal move.
    pub mv: Move,
    /// The bot panicked or picked an illegal move, so `mv` is the first legal one.
    pub failed: bool,
}

/// The move that the loop would make for this bot. Use it to let a slow bot think on another
/// thread, or to put a decision of a log to a bot again.
///
/// # Panics
///
/// If the seat has no decision to make.
///
/// ```
/// use backnine::{bots::Greedy, game::{Dice, Match}, play::ask, rules::{Catalog, Seat}};
///
/// let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
/// game.advance(&mut Dice::new(1), drop);
/// let choice = ask(&Greedy, &game, Seat::new(0), 7);
/// assert!(game.legal(Seat::new(0)).contains(choice.mv) && !choice.failed);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn ask(bot: &dyn Bot, game: &Match, seat: Seat, bot_seed: u64) -> Choice {
    let mut players =
        Players::new(Seats::only(seat), bot_seed, |_, view, dice| bot.choose(view, dice));
    let choice = catch_unwind(AssertUnwindSafe(|| players.choose(game, seat)));
    match choice.ok().filter(|&mv| game.legal(seat).contains(mv)) {
        Some(mv) => Choice { mv, failed: false },
        None => Choice { mv: players.replace(game, seat), failed: true },
    }
}
