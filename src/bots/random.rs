//! The bot that picks any legal move.

use super::Bot;
use crate::game::{Dice, Move, View};

/// Plays each legal move as often as any other.
///
/// ```
/// # use backnine::{bots::*, game::*, rules::*};
/// # let mut dice = Dice::new(1);
/// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
/// # game.advance(&mut dice, drop);
/// // `game` is two seats of Play Nine, just dealt.
/// let view = game.view(Viewer::Seat(Seat::new(0)));
/// assert!(view.legal().contains(Random.choose(&view, &mut dice)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Random;

impl Bot for Random {
    #[inline(always)]
    fn choose(&self, view: &View<'_>, dice: &mut Dice) -> Move {
        view.random_move(dice).unwrap_or(Move::DrawStock)
    }
}
