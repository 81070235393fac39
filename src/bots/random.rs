//! The bot that picks any legal move.

use super::Bot;
use crate::game::{Dice, Move, View};

/// Plays each legal move as often as any other.
#[derive(Clone, Copy, Debug)]
pub struct Random;

impl Bot for Random {
    #[inline(always)]
    fn choose(&self, view: &View<'_>, dice: &mut Dice) -> Move {
        let legal = view.legal();
        legal.get(dice.below(legal.len())).unwrap_or(Move::DrawStock)
    }
}
