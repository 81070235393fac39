//! Moves as numbers, in the order of [`Legal::iter`].

use crate::game::{Legal, Move};
use crate::rules::{Rules, Slot, Slots};

/// The numbering for one size of grid. The largest grid has 131 actions, so each fits a byte.
#[derive(Clone, Copy)]
pub(super) struct ActionSpace {
    slots: usize,
}

impl ActionSpace {
    pub fn new(rules: &Rules) -> ActionSpace {
        ActionSpace { slots: rules.grid_size() }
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
        let each = |slots: Slots, out: &mut Vec<u8>| {
            let end = out.len() + self.slots;
            for &byte in &slots.bits().to_le_bytes()[..self.slots.div_ceil(8)] {
                out.extend_from_slice(&spread(byte));
            }
            out.truncate(end);
        };
        each(legal.flip, out);
        out.push(legal.draw_stock.into());
        each(legal.take_discard, out);
        each(legal.swap, out);
        each(legal.discard_and_flip, out);
        out.extend([legal.discard, legal.knock].map(u8::from));
    }
}

/// A byte's bits as bytes, lowest first.
#[inline]
fn spread(byte: u8) -> [u8; 8] {
    // The product holds eight copies, nine bits apart, so each byte's top bit is another of them.
    (u64::from(byte).wrapping_mul(0x8040_2010_0804_0201) >> 7 & 0x0101_0101_0101_0101).to_be_bytes()
}
