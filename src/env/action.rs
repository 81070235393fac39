//! Moves as numbers, in the order of [`Legal::iter`].

use crate::game::{Legal, Move};
use crate::rules::{Rules, Slot, Slots};

/// The numbering for one size of grid. The largest grid has 131 actions, so each fits a byte.
#[derive(Clone, Copy)]
pub(super) struct Actions {
    slots: usize,
}

impl Actions {
    pub fn new(rules: &Rules) -> Actions {
        Actions { slots: rules.grid_size() }
    }

    pub fn count(self) -> usize {
        4 * self.slots + 3
    }

    /// Every action's move, in order.
    pub fn moves(self) -> impl Iterator<Item = Move> {
        let each =
            move |kind: fn(Slot) -> Move| (0..self.slots).map(move |slot| kind(Slot::new(slot)));
        each(Move::Flip)
            .chain([Move::DrawStock])
            .chain(each(Move::TakeDiscard))
            .chain(each(Move::Swap))
            .chain(each(Move::DiscardAndFlip))
            .chain([Move::Discard, Move::Knock])
    }

    /// Appends a 1 for each legal action, and a 0 for each other.
    #[inline]
    pub fn mask(self, legal: &Legal, out: &mut Vec<u8>) {
        let each = |slots: Slots| (0..self.slots).map(move |slot| (slots.bits() >> slot & 1) as u8);
        out.extend(each(legal.flip));
        out.push(legal.draw_stock.into());
        out.extend(each(legal.take_discard));
        out.extend(each(legal.swap));
        out.extend(each(legal.discard_and_flip));
        out.extend([legal.discard, legal.knock].map(u8::from));
    }
}
