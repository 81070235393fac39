//! Moves as numbers, in the order of [`Legal::iter`].

use super::row::Row;
use crate::bots::Analyst;
use crate::game::{Legal, Move, View};
use crate::rules::{Rules, Seat, Slot, Slots};

/// The numbering for one game. The largest grid has 131 actions. A pass and the cards to choose
/// follow only under rules that have them, and the limit on those keeps each action within a byte.
#[derive(Clone, Copy)]
pub(crate) struct ActionSpace {
    slots: usize,
    /// 1 if there is a pass.
    pass: usize,
    /// The cards to choose: every slot of every seat at the largest table.
    targets: usize,
}

impl ActionSpace {
    #[inline]
    pub fn new(rules: &Rules) -> ActionSpace {
        let (slots, seats) = (rules.grid_size(), *rules.seat_counts().end());
        let targets = if rules.has_choose() { seats * slots } else { 0 };
        ActionSpace { slots, pass: rules.has_pass().into(), targets }
    }

    pub fn count(self) -> usize {
        4 * self.slots + 3 + self.pass + self.targets
    }

    /// Every action's move, in order.
    pub fn moves(self) -> impl Iterator<Item = Move> {
        (0..).map_while(move |action| self.move_of(action))
    }

    #[inline]
    pub fn move_of(self, action: u8) -> Option<Move> {
        let (action, slots) = (usize::from(action), self.slots);
        let Some(after_draw) = action.checked_sub(slots + 1) else {
            return Some(if action < slots {
                Move::Flip(Slot::new(action))
            } else {
                Move::DrawStock
            });
        };
        match (after_draw / slots, after_draw % slots) {
            (0, slot) => Some(Move::TakeDiscard(Slot::new(slot))),
            (1, slot) => Some(Move::Swap(Slot::new(slot))),
            (2, slot) => Some(Move::DiscardAndFlip(Slot::new(slot))),
            _ => match (after_draw - 3 * slots, self.pass) {
                (0, _) => Some(Move::Discard),
                (1, _) => Some(Move::Knock),
                (2, 1) => Some(Move::Pass),
                (later, pass) => {
                    let target = Some(later - 2 - pass).filter(|&target| target < self.targets)?;
                    Some(Move::Choose(Seat::new(target / slots), Slot::new(target % slots)))
                }
            },
        }
    }

    #[inline]
    pub fn action_of(self, mv: Move) -> u8 {
        (match mv {
            Move::Flip(slot) => slot.index(),
            Move::DrawStock => self.slots,
            Move::TakeDiscard(slot) => self.slots + 1 + slot.index(),
            Move::Swap(slot) => 2 * self.slots + 1 + slot.index(),
            Move::DiscardAndFlip(slot) => 3 * self.slots + 1 + slot.index(),
            Move::Discard => 4 * self.slots + 1,
            Move::Knock => 4 * self.slots + 2,
            Move::Pass => 4 * self.slots + 3,
            Move::Choose(seat, slot) => {
                (4 + seat.index()) * self.slots + 3 + self.pass + slot.index()
            }
        }) as u8
    }

    /// Visits the legal moves' actions, in order. It is quicker than numbering move by move.
    #[inline]
    pub fn each(self, legal: &Legal, mut visit: impl FnMut(u8)) {
        let (first, one) = (Slot::new(0), |legal: bool| Slots::below(legal.into()));
        let runs = [
            (Move::Flip(first), legal.flip),
            (Move::DrawStock, one(legal.draw_stock)),
            (Move::TakeDiscard(first), legal.take_discard),
            (Move::Swap(first), legal.swap),
            (Move::DiscardAndFlip(first), legal.discard_and_flip),
            (Move::Discard, one(legal.discard)),
            (Move::Knock, one(legal.knock)),
            (Move::Pass, one(legal.pass)),
        ];
        for (start, slots) in runs {
            for slot in slots.iter() {
                visit(self.action_of(start) + slot.index() as u8);
            }
        }
        for (seat, slot) in legal.choose.iter() {
            visit(self.action_of(Move::Choose(seat, slot)));
        }
    }

    /// Appends the cost of each legal action, and infinity for each other.
    pub fn costs(self, analyst: &Analyst, view: &View<'_>, out: &mut Vec<f32>) {
        let start = out.len();
        out.resize(start + self.count(), f32::INFINITY);
        for (mv, cost) in analyst.costs(view) {
            out[start + usize::from(self.action_of(mv))] = cost as f32;
        }
    }

    /// Appends a 1 for each legal action, and a 0 for each other.
    #[inline]
    pub fn mask(self, legal: &Legal, out: &mut Vec<u8>) {
        Row::append(out, 4 * self.slots + 3, |row| {
            row.put_first(self.slots, legal.flip.flags().to_bytes());
            row.put([legal.draw_stock.into()]);
            row.put_first(self.slots, legal.take_discard.flags().to_bytes());
            row.put_first(self.slots, legal.swap.flags().to_bytes());
            row.put_first(self.slots, legal.discard_and_flip.flags().to_bytes());
            row.put([legal.discard, legal.knock].map(u8::from));
        });
        if self.pass + self.targets > 0 {
            self.mask_extra(legal, out);
        }
    }

    #[inline(never)]
    fn mask_extra(self, legal: &Legal, out: &mut Vec<u8>) {
        out.extend(std::iter::repeat_n(u8::from(legal.pass), self.pass));
        let start = out.len();
        out.resize(start + self.targets, 0);
        for (seat, slot) in legal.choose.iter() {
            out[start + seat.index() * self.slots + slot.index()] = 1;
        }
    }
}
