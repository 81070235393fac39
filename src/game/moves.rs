//! What a seat can ask to do.

use std::fmt;

use crate::rules::{Seat, Slot};

/// What a seat asks to do. Each game allows some of these.
///
/// ```
/// use backnine::{game::Move, rules::Slot};
///
/// let swap = Move::Swap(Slot::new(3));
/// assert_eq!((swap.to_string(), swap.slot()), ("swap 3".into(), Some(Slot::new(3))));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Move {
    /// Turn up a face-down card, or look at it where the tee-off is private.
    Flip(Slot),
    /// Draw the stock's top card.
    DrawStock,
    /// Swap the pile's top card into a slot.
    TakeDiscard(Slot),
    /// Swap the drawn card into a slot.
    Swap(Slot),
    /// Put the drawn card on the pile, and turn up a face-down card.
    DiscardAndFlip(Slot),
    /// Put the drawn card on the pile, and do no more.
    Discard,
    /// Go out, instead of drawing or after a turn.
    Knock,
    /// Do no more with a power, or end the turn without a knock.
    Pass,
    /// Choose a card of some seat: to look at or exchange with a power, or one of the seat's own
    /// to go with its next swap.
    Choose(Seat, Slot),
}

impl Move {
    /// The slot that it names, if any.
    #[inline]
    pub fn slot(self) -> Option<Slot> {
        match self {
            Move::Flip(slot)
            | Move::TakeDiscard(slot)
            | Move::Swap(slot)
            | Move::DiscardAndFlip(slot)
            | Move::Choose(_, slot) => Some(slot),
            Move::DrawStock | Move::Discard | Move::Knock | Move::Pass => None,
        }
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Move::Flip(slot) => format!("flip {slot}"),
            Move::DrawStock => "draw".into(),
            Move::TakeDiscard(slot) => format!("take {slot}"),
            Move::Swap(slot) => format!("swap {slot}"),
            Move::DiscardAndFlip(slot) => format!("discard and flip {slot}"),
            Move::Discard => "discard".into(),
            Move::Knock => "knock".into(),
            Move::Pass => "pass".into(),
            Move::Choose(seat, slot) => format!("choose {seat}.{slot}"),
        })
    }
}
