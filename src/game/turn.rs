//! What follows a turn's move, in order: a power, a card turned up, cards that leave the grid,
//! going out, a knock, and the next seat's turn.

use super::choices::KnockBar;
use super::state::{Match, NextStep};
use crate::rules::spec::KnockTime;
use crate::rules::{Seat, Seats};

impl Match {
    /// `discarded` says that the move put a drawn card on the pile.
    #[inline]
    pub(super) fn end_move(&mut self, seat: Seat, discarded: bool) {
        self.grids[seat.index()].moves += 1;
        if !self.rules.has_plain_turns() {
            self.follow_move(discarded);
        } else if self.is_finished(seat) {
            self.step = NextStep::GoOut;
        } else {
            self.pass_turn(seat, false);
        }
    }

    #[inline(never)]
    fn follow_move(&mut self, discarded: bool) {
        // Any cards that were chosen go with the one that the swap replaced.
        self.leaving = self.chosen.take();
        if discarded { self.offer_power() } else { self.wind_up() }
    }

    /// Goes to the next step of the pile's card's power that has a target, if there is one.
    pub(super) fn offer_power(&mut self) {
        while self.next_power_step().is_some() {
            if !self.power_targets().is_empty() {
                self.step = NextStep::Power;
                return;
            }
            self.power_step += 1;
        }
        self.end_power();
    }

    pub(super) fn end_power(&mut self) {
        (self.power_step, self.chosen) = (0, None);
        self.wind_up();
    }

    /// Goes to the first of what is left to do in a turn whose move and power are over.
    pub(super) fn wind_up(&mut self) {
        if self.turning_up.is_some() {
            self.step = NextStep::TurnUp;
        } else if self.removable(self.touched()).is_some() {
            self.step = NextStep::ClearTurn;
        } else if self.is_finished(self.turn) {
            self.step = NextStep::GoOut;
        } else {
            self.step = NextStep::TurnEnd;
            if !self.offers_knock() {
                self.end_turn(self.turn);
            }
        }
    }

    /// Whether a turn ends with a decision to knock or pass. A seat whose cards score too much is
    /// asked all the same, or the others would learn that they do.
    pub(super) fn offers_knock(&self) -> bool {
        self.rules.spec().knocking.at != KnockTime::TurnStart
            && self.went_out.is_none()
            && !self.is_out_of_stock()
            && matches!(self.knock_bar(), None | Some(KnockBar::Strokes(_)))
    }

    /// The seats whose grids this turn may have changed.
    pub(super) fn touched(&self) -> Seats {
        if self.rules.has_exchanges() { self.playing } else { Seats::only(self.turn) }
    }

    /// Whether the hole is to end with this turn, for want of cards.
    pub(super) fn is_out_of_stock(&self) -> bool {
        self.rules.spec().hole.ends_with_stock && self.stock().is_empty()
    }

    /// Whether a seat is the first to have no face-down card, where that puts it out.
    #[inline]
    fn is_finished(&self, seat: Seat) -> bool {
        self.grid(seat).face_down.is_empty()
            && self.went_out.is_none()
            && self.rules.spec().hole.all_face_up
    }

    pub(super) fn go_out(&mut self, seat: Seat) {
        self.went_out = Some(seat);
        self.pending = if self.rules.spec().hole.last_turn { self.playing } else { Seats::NONE };
        self.end_turn(seat);
    }

    pub(super) fn end_turn(&mut self, seat: Seat) {
        (self.power_step, self.chosen) = (0, None);
        self.pass_turn(seat, self.is_out_of_stock());
    }

    #[inline]
    fn pass_turn(&mut self, seat: Seat, last: bool) {
        self.grids[seat.index()].turns += 1;
        self.pending -= Seats::only(seat);
        let next = self.playing.left_of(seat);
        // The cap never takes away a last turn.
        let over = match self.went_out {
            Some(_) => self.pending.is_empty(),
            None => u32::from(self.grid(next).turns) >= self.rules.spec().hole.max_turns,
        };
        if over || last { self.end_hole() } else { (self.turn, self.step) = (next, NextStep::Turn) }
    }

    pub(super) fn end_hole(&mut self) {
        self.step = if self.playing.iter().any(|seat| !self.grid(seat).face_down.is_empty()) {
            NextStep::Reveal
        } else if self.removable(self.playing).is_some() {
            NextStep::ClearLast
        } else {
            NextStep::Score
        };
    }
}
