//! The legal moves of a decision. The list is the legality check: nothing else is.

use super::dice::Dice;
use super::moves::Move;
use super::state::{Match, NextStep};
use super::targets::Targets;
use crate::rules::spec::AfterDiscard;
use crate::rules::{Seat, Slot, Slots, Spec};

/// The moves that a seat may make now; none if it has no decision.
///
/// ```
/// # use backnine::{bots::*, game::*, rules::*};
/// # let mut dice = Dice::new(1);
/// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
/// # game.advance(&mut dice, drop);
/// // `game` is two seats of Play Nine, just dealt.
/// let legal = game.legal(Seat::new(0));
/// assert_eq!(legal.len(), 8);
/// assert_eq!(legal.get(0), Some(Move::Flip(Slot::new(0))));
/// assert!(!legal.contains(Move::DrawStock));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Legal {
    /// The slots for [`Move::Flip`].
    pub flip: Slots,
    /// Whether [`Move::DrawStock`] is legal.
    pub draw_stock: bool,
    /// The slots for [`Move::TakeDiscard`].
    pub take_discard: Slots,
    /// The slots for [`Move::Swap`].
    pub swap: Slots,
    /// The slots for [`Move::DiscardAndFlip`].
    pub discard_and_flip: Slots,
    /// Whether [`Move::Discard`] is legal.
    pub discard: bool,
    /// Whether [`Move::Knock`] is legal.
    pub knock: bool,
    /// Whether [`Move::Pass`] is legal.
    pub pass: bool,
    /// The cards for [`Move::Choose`].
    pub choose: Targets,
}

impl Legal {
    /// A player's choice if it is legal, and otherwise the first legal move. There must be one.
    pub(crate) fn or_first(&self, choice: Option<Move>) -> Move {
        choice.filter(|&mv| self.contains(mv)).or_else(|| self.get(0)).expect("a move is legal")
    }

    /// Any one of the moves, each as likely as another.
    #[inline(always)]
    pub(crate) fn pick(&self, dice: &mut Dice) -> Option<Move> {
        self.get(dice.below(self.len()))
    }

    /// The moves that begin a turn.
    #[inline]
    pub(crate) fn beginning(spec: &Spec, slots: Slots, face_down: Slots, none_out: bool) -> Legal {
        Legal {
            flip: if spec.turn.flip_only { face_down } else { Slots::NONE },
            draw_stock: true,
            take_discard: slots,
            knock: spec.hole.knock && none_out,
            ..Legal::default()
        }
    }

    /// The moves that follow a draw.
    #[inline]
    pub(crate) fn holding(spec: &Spec, slots: Slots, face_down: Slots) -> Legal {
        let (discard_and_flip, discard) = match spec.turn.after_discard {
            AfterDiscard::Nothing => (Slots::NONE, true),
            AfterDiscard::Flip => (face_down, face_down.is_empty()),
            AfterDiscard::FlipOrSkipLast => (face_down, face_down.len() <= 1),
            AfterDiscard::MayFlip => (face_down, true),
        };
        Legal { swap: slots, discard_and_flip, discard, ..Legal::default() }
    }

    /// Whether a move is legal.
    #[inline(always)]
    pub fn contains(&self, mv: Move) -> bool {
        match mv {
            Move::Flip(slot) => self.flip.contains(slot),
            Move::DrawStock => self.draw_stock,
            Move::TakeDiscard(slot) => self.take_discard.contains(slot),
            Move::Swap(slot) => self.swap.contains(slot),
            Move::DiscardAndFlip(slot) => self.discard_and_flip.contains(slot),
            Move::Discard => self.discard,
            Move::Knock => self.knock,
            Move::Pass => self.pass,
            Move::Choose(seat, slot) => self.choose.contains(seat, slot),
        }
    }

    /// The number of legal moves.
    #[inline(always)]
    pub fn len(&self) -> usize {
        // A seat either holds a card or does not, and passes only after its move, so these never overlap.
        let [one, other] = [self.flip | self.swap, self.take_discard | self.discard_and_flip];
        (u64::from(one.bits()) << 32 | u64::from(other.bits())).count_ones() as usize
            + usize::from(self.draw_stock | self.discard | self.pass)
            + usize::from(self.knock)
            + self.choose.len()
    }

    /// Whether there is no decision to make.
    #[inline]
    pub fn is_empty(&self) -> bool {
        *self == Legal::default()
    }

    /// The legal moves, in the order of [`Move`]'s variants, and then of slots.
    pub fn iter(&self) -> impl Iterator<Item = Move> + Clone + use<> {
        (self.flip.iter().map(Move::Flip))
            .chain(self.draw_stock.then_some(Move::DrawStock))
            .chain(self.take_discard.iter().map(Move::TakeDiscard))
            .chain(self.swap.iter().map(Move::Swap))
            .chain(self.discard_and_flip.iter().map(Move::DiscardAndFlip))
            .chain(self.discard.then_some(Move::Discard))
            .chain(self.knock.then_some(Move::Knock))
            .chain(self.pass.then_some(Move::Pass))
            .chain(self.choose.iter().map(|(seat, slot)| Move::Choose(seat, slot)))
    }

    /// The move at this place in [`Legal::iter`].
    #[inline(always)]
    pub fn get(&self, mut index: usize) -> Option<Move> {
        if self.pass || !self.choose.is_empty() {
            return self.get_among_any(index);
        }
        let one = |legal: bool| Slots::below(legal.into());
        let mut within = |slots: Slots| {
            if slots.is_empty() {
                return None;
            }
            let Some(rest) = index.checked_sub(slots.len()) else { return Some(nth(slots, index)) };
            index = rest;
            None
        };
        if self.swap.is_empty() && !self.discard {
            (within(self.flip).map(Move::Flip))
                .or_else(|| within(one(self.draw_stock)).map(|_| Move::DrawStock))
                .or_else(|| within(self.take_discard).map(Move::TakeDiscard))
                .or_else(|| within(one(self.knock)).map(|_| Move::Knock))
        } else {
            (within(self.swap).map(Move::Swap))
                .or_else(|| within(self.discard_and_flip).map(Move::DiscardAndFlip))
                .or_else(|| within(one(self.discard)).map(|_| Move::Discard))
        }
    }

    #[inline(never)]
    fn get_among_any(self, index: usize) -> Option<Move> {
        self.iter().nth(index)
    }
}

/// The slot at this place in a set that has so many.
#[inline]
fn nth(slots: Slots, index: usize) -> Slot {
    let bits = slots.bits();
    // A whole grid is the usual set, and needs no search.
    if bits & bits.wrapping_add(1) == 0 {
        return Slot::new(index);
    }
    Slot::new((0..index).fold(bits, |bits, _| bits & (bits - 1)).trailing_zeros() as usize)
}

impl Match {
    /// The moves that a seat may make now.
    #[inline(always)]
    pub fn legal(&self, seat: Seat) -> Legal {
        if self.rules.limits_turns() {
            self.legal_under_limits(seat)
        } else {
            self.plain_legal(seat)
        }
    }

    /// The same, unless the rules limit or lengthen a turn. The engine's speed is measured on this,
    /// so the paths that matter test the rules themselves, and keep the two cases apart.
    #[inline(always)]
    pub(super) fn plain_legal(&self, seat: Seat) -> Legal {
        let (spec, grid, none) = (self.rules.spec(), self.grid(seat), Legal::default());
        match self.step {
            NextStep::Turn if seat == self.turn => {
                Legal::beginning(spec, grid.slots, grid.face_down, self.went_out.is_none())
            }
            NextStep::Holding if seat == self.turn => {
                Legal::holding(spec, grid.slots, grid.face_down)
            }
            NextStep::TeeOff if self.pending.contains(seat) => {
                Legal { flip: self.openable(seat), ..none }
            }
            _ => none,
        }
    }
}
