//! Which seats know each card, and how that follows a card when it moves.

use super::state::Match;
use crate::rules::{Seat, Seats, Slot, Slots};

impl Match {
    /// The seats that know a card. Who knows a card is public, since all see each look and move.
    pub(super) fn knowers(&self, seat: Seat, slot: Slot) -> Seats {
        let grid = self.grid(seat);
        if !grid.secret.contains(slot) {
            return self.seats;
        }
        let owner = if grid.unknown.contains(slot) { Seats::NONE } else { Seats::only(seat) };
        if grid.spied.contains(slot) { owner | self.spies[self.place(seat, slot)] } else { owner }
    }

    /// The slots of another seat's secret cards that a seat knows.
    #[cold]
    pub(super) fn spied_by(&self, spy: Seat, seat: Seat) -> Slots {
        let spied = self.grid(seat).spied.iter();
        spied.filter(|&slot| self.spies[self.place(seat, slot)].contains(spy)).collect()
    }

    /// Makes a card a secret that just these seats know.
    pub(super) fn keep_secret(&mut self, seat: Seat, slot: Slot, knowers: Seats) {
        let (place, only, spies) =
            (self.place(seat, slot), Slots::only(slot), knowers - Seats::only(seat));
        self.publish(seat, only);
        let grid = &mut self.grids[seat.index()];
        grid.secret |= only;
        if !knowers.contains(seat) {
            grid.unknown |= only;
        }
        if !spies.is_empty() {
            grid.spied |= only;
            self.spies[place] = spies;
        }
    }

    /// Lets everyone know some cards, spectators too.
    #[inline]
    pub(super) fn publish(&mut self, seat: Seat, slots: Slots) {
        let grid = &mut self.grids[seat.index()];
        grid.unknown -= slots;
        grid.secret -= slots;
        grid.spied -= slots;
    }

    pub(super) fn let_see(&mut self, looker: Seat, seat: Seat, slot: Slot) {
        if self.grid(seat).secret.contains(slot) {
            self.keep_secret(seat, slot, self.knowers(seat, slot) | Seats::only(looker));
        }
    }

    /// Each card keeps its pool, its knowers, and which way up it lies.
    pub(super) fn exchange(&mut self, first: (Seat, Slot), second: (Seat, Slot)) {
        let [one, other] = [first, second].map(|(seat, slot)| {
            let (grid, place) = (self.grid(seat), self.place(seat, slot));
            let knowers = grid.secret.contains(slot).then(|| self.knowers(seat, slot));
            (self.cards[place], self.pools[place], grid.face_down.contains(slot), knowers)
        });
        for ((seat, slot), (card, pool, face_down, knowers)) in [(first, other), (second, one)] {
            let place = self.place(seat, slot);
            (self.cards[place], self.pools[place]) = (card, pool);
            self.turn_up(seat, Slots::only(slot));
            if face_down {
                self.grids[seat.index()].face_down |= Slots::only(slot);
            }
            if let Some(knowers) = knowers {
                self.keep_secret(seat, slot, knowers);
            }
        }
    }

    #[inline]
    pub(super) fn turn_up(&mut self, seat: Seat, slots: Slots) {
        self.grids[seat.index()].face_down -= slots;
        self.publish(seat, slots);
    }
}
