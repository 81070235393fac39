//! The only way to change a match: each event's effect, and the step that follows it.

use super::event::{Deal, EndReason, Event, HoleScore, Pick};
use super::state::{Match, NextStep, SeatState};
use crate::rules::spec::{FaceUpIf, Starter, TeeOffChoice};
use crate::rules::{Card, Seat, Seats, Slot, Slots, limits};

/// After this many tied rounds the lowest tied seat deals, so that a deck of nearly equal cards
/// cannot hold up a match.
const MAX_PICKS: u32 = 32;

impl Match {
    /// Changes the match by one event. Applying its events in order rebuilds a match.
    ///
    /// ```
    /// # use backnine::{bots::*, game::*, rules::*};
    /// # let mut dice = Dice::new(1);
    /// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
    /// let (mut copy, mut events) = (game.clone(), Vec::new());
    /// game.advance(&mut dice, |event| events.push(event));
    /// events.iter().for_each(|event| copy.apply(event));
    /// assert_eq!(copy, game);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// It may, unless this very state gave the event, now or when a log was written.
    #[inline(always)]
    pub fn apply(&mut self, event: &Event) {
        match *event {
            Event::Drew { seat, card } => {
                self.grids[seat.index()].moves += 1;
                (self.held, self.step) = (card, NextStep::Holding);
                self.stock_top += 1;
            }
            Event::Took { seat, slot, card, replaced } => {
                self.rest[self.pile_len - 1] = replaced;
                self.lay(seat, slot, card, false);
                self.end_move(seat, false);
            }
            Event::Swapped { seat, slot, card, replaced } => {
                self.discard(replaced);
                self.lay(seat, slot, card, true);
                self.end_move(seat, false);
            }
            Event::Discarded { seat, card, flipped } => {
                self.discard(card);
                if let Some((slot, _)) = flipped {
                    self.turn_up(seat, Slots::only(slot));
                }
                self.end_move(seat, true);
            }
            Event::Flipped { seat, slot, .. } => {
                self.turn_up(seat, Slots::only(slot));
                if self.step == NextStep::TeeOff {
                    self.opened(seat)
                } else {
                    self.end_move(seat, false)
                }
            }
            _ => self.apply_rare(event),
        }
    }

    /// The events that are not an ordinary turn, kept out of line so that those that are inline.
    fn apply_rare(&mut self, event: &Event) {
        match *event {
            Event::Picked(ref pick) => self.picked(pick),
            Event::Dealt(ref deal) => self.dealt(deal),
            Event::Looked { seat, slot, .. } => {
                self.grids[seat.index()].unknown -= Slots::only(slot);
                self.opened(seat);
            }
            Event::Started { seat } => (self.turn, self.step) = (seat, NextStep::Turn),
            Event::Reshuffled(ref cards) => self.restocked(cards),
            Event::Knocked { seat } => {
                self.grids[seat.index()].moves += 1;
                self.go_out(seat);
            }
            Event::WentOut { seat } => self.go_out(seat),
            Event::Cleared { seat, slots, card } => self.cleared(seat, slots, card),
            Event::Revealed { seat, slot, .. } => {
                self.turn_up(seat, Slots::only(slot));
                match self.step {
                    NextStep::Open => self.opened(seat),
                    NextStep::TurnUp => {
                        self.turning_up = None;
                        self.wind_up();
                    }
                    _ => self.end_hole(),
                }
            }
            Event::Passed { seat } => {
                self.grids[seat.index()].moves += 1;
                if self.step == NextStep::Power { self.end_power() } else { self.end_turn(seat) }
            }
            Event::Chose { seat, owner, slot } => self.choose(seat, owner, slot),
            Event::Peeked { seat, owner, slot, .. } => {
                self.let_see(seat, owner, slot);
                self.end_power_step(seat);
            }
            Event::Exchanged { seat, first, second } => {
                self.exchange(first, second);
                self.end_power_step(seat);
            }
            Event::SwapFailed { seat, slot, card, drawn } => {
                if drawn {
                    self.discard(card);
                }
                self.choose(seat, seat, slot);
                self.step = NextStep::Show;
            }
            Event::Showed { seat, slot, .. } => {
                self.publish(seat, Slots::only(slot));
                self.chosen = without(self.chosen, Slots::only(slot));
                if self.chosen.is_none() {
                    self.wind_up();
                }
            }
            Event::HoleScored(ref score) => self.scored(score),
            Event::Left { seat, discarded, .. } => self.left(seat, discarded),
            Event::MatchEnded(_) => {
                self.put_back();
                self.step = NextStep::Ended;
            }
            Event::Drew { .. }
            | Event::Took { .. }
            | Event::Swapped { .. }
            | Event::Discarded { .. }
            | Event::Flipped { .. } => unreachable!("`apply` takes these itself"),
        }
    }

    fn picked(&mut self, pick: &Pick) {
        let picks = || pick.seats.iter().zip(pick.cards.iter().map(|&card| self.rules.value(card)));
        let lowest = picks().map(|(_, value)| value).min();
        self.playing =
            picks().filter(|&(_, value)| Some(value) == lowest).map(|(seat, _)| seat).collect();
        self.shuffles += 1;
        if self.playing.len() == 1 || self.shuffles == MAX_PICKS {
            (self.dealer, self.step) =
                (self.playing.first().unwrap_or(self.dealer), NextStep::Deal);
        }
    }

    fn dealt(&mut self, deal: &Deal) {
        (self.hole, self.dealer, self.playoff) = (deal.hole, deal.dealer, deal.playoff);
        (self.dealt, self.playing) = (deal.seats, deal.seats);
        (self.shuffles, self.stock_pool, self.pools) = (0, 0, [0; limits::DEALT]);
        self.went_out = None;
        let (size, mut cards) = (self.rules.grid_size(), &deal.cards[..]);
        for seat in self.seats.iter() {
            let slots = if deal.seats.contains(seat) { self.rules.slots() } else { Slots::NONE };
            let grid = &mut self.grids[seat.index()];
            *grid = SeatState {
                slots,
                face_down: slots,
                unknown: slots,
                secret: slots,
                spied: Slots::NONE,
                turns: 0,
                ..*grid
            };
            let place = &mut self.cards[seat.index() * size..][..size];
            if slots.is_empty() {
                place.fill(Card::GONE);
            } else {
                place.copy_from_slice(&cards[..size]);
                cards = &cards[size..];
            }
        }
        self.lay_out(cards[0], &cards[1..]);
        self.pending = if self.rules.tee_off_cards() == 0 { Seats::NONE } else { deal.seats };
        let automatic = self.rules.spec().tee_off.choose == TeeOffChoice::BottomRow;
        self.step = if automatic { NextStep::Open } else { NextStep::TeeOff };
        self.end_tee_off();
    }

    fn restocked(&mut self, cards: &[Card]) {
        // The new pool takes the lowest number that no hidden card has. Which cards are hidden,
        // and where each came from, is public.
        let mut taken = [false; 256];
        for seat in self.dealt.iter() {
            for slot in self.grid(seat).secret.iter() {
                taken[usize::from(self.pools[self.place(seat, slot)])] = true;
            }
        }
        self.stock_pool = (1..=u8::MAX).find(|&pool| !taken[usize::from(pool)]).unwrap_or(u8::MAX);
        self.lay_out(self.rest[self.pile_len - 1], cards);
        self.shuffles += 1;
        self.step = NextStep::Draw;
    }

    fn lay_out(&mut self, pile: Card, stock: &[Card]) {
        (self.rest[0], self.pile_len) = (pile, 1);
        self.stock_top = limits::DECK - stock.len();
        self.rest[self.stock_top..].copy_from_slice(stock);
    }

    #[inline]
    fn discard(&mut self, card: Card) {
        self.rest[self.pile_len] = card;
        self.pile_len += 1;
    }

    #[inline]
    fn lay(&mut self, seat: Seat, slot: Slot, card: Card, drawn: bool) {
        self.cards[self.place(seat, slot)] = card;
        if self.rules.spec().turn.swap_face_down {
            self.lay_face_down(seat, slot, drawn);
        } else {
            self.turn_up(seat, Slots::only(slot));
        }
    }

    fn lay_face_down(&mut self, seat: Seat, slot: Slot, drawn: bool) {
        let over_face_down = self.grid(seat).face_down.contains(slot);
        let turns_up = self.rules.spec().turn.face_up_if.is_some_and(|case| match case {
            FaceUpIf::FromPile => !drawn,
            FaceUpIf::FromStock => drawn,
            FaceUpIf::OverFaceUp => !over_face_down,
            FaceUpIf::OverFaceDown => over_face_down,
        });
        self.turning_up = turns_up.then_some(slot);
        self.grids[seat.index()].face_down |= Slots::only(slot);
        if drawn {
            self.keep_secret(seat, slot, Seats::only(seat));
            self.pools[self.place(seat, slot)] = self.stock_pool;
        } else {
            self.publish(seat, Slots::only(slot));
        }
    }

    fn choose(&mut self, seat: Seat, owner: Seat, slot: Slot) {
        self.grids[seat.index()].moves += 1;
        let before = self.chosen.map_or(Slots::NONE, |(_, slots)| slots);
        self.chosen = Some((owner, before | Slots::only(slot)));
    }

    fn end_power_step(&mut self, seat: Seat) {
        self.grids[seat.index()].moves += 1;
        (self.chosen, self.power_step) = (None, self.power_step + 1);
        self.offer_power();
    }

    fn opened(&mut self, seat: Seat) {
        let grid = &mut self.grids[seat.index()];
        grid.moves += u32::from(self.step == NextStep::TeeOff);
        if (grid.slots - grid.unknown).len() == self.rules.tee_off_cards() {
            self.pending -= Seats::only(seat);
            self.end_tee_off();
        }
    }

    fn end_tee_off(&mut self) {
        if self.pending.is_empty() {
            self.step = if self.removable(self.playing).is_some() {
                NextStep::ClearTeeOff
            } else {
                NextStep::Start
            };
        }
    }

    fn cleared(&mut self, seat: Seat, slots: Slots, card: Card) {
        self.leaving = without(self.removable(Seats::only(seat)), slots);
        self.turn_up(seat, slots);
        self.grids[seat.index()].slots -= slots;
        for slot in slots.iter() {
            self.cards[self.place(seat, slot)] = Card::GONE;
            self.discard(card);
        }
        match self.step {
            NextStep::ClearTeeOff => self.end_tee_off(),
            NextStep::ClearTurn => self.wind_up(),
            _ => self.end_hole(),
        }
    }

    fn scored(&mut self, hole: &HoleScore) {
        let lowest = hole.scores.iter().map(|score| score.strokes).min();
        for score in &hole.scores {
            let grid = &mut self.grids[score.seat.index()];
            (grid.total, grid.times_met) = (score.total, score.times_met);
            grid.playoffs += u16::from(hole.playoff && Some(score.strokes) == lowest);
        }
        self.present -= hole.dropped_out();
        for seat in hole.dropped_out().iter() {
            self.grids[seat.index()].outlasted_by = self.present.len() as u8;
        }
        self.went_out_before = match self.rules.spec().start.later_holes {
            Starter::Winner => Some(self.one_of(hole.winners(&self.rules))),
            Starter::Loser => Some(self.one_of(hole.losers(&self.rules))),
            _ => self.went_out,
        };
        let rule = self.rules.spec().r#match;
        let played_out = self.playoff
            || self.present.len() < 2
            || rule.holes.is_some_and(|holes| self.hole >= holes)
            || rule
                .target
                .is_some_and(|target| hole.scores.iter().any(|score| score.total >= target));
        let tied = || self.present.lowest(|seat| self.standing(seat)).len() > 1;
        self.step = if played_out && !(rule.playoff && tied()) {
            NextStep::End(EndReason::Completed)
        } else if self.hole >= rule.max_holes {
            NextStep::End(EndReason::HoleCap)
        } else {
            self.playoff = played_out;
            NextStep::Deal
        };
    }

    /// Among tied seats, the one that went out, or else the first left of the dealer.
    fn one_of(&self, tied: Seats) -> Seat {
        self.went_out.filter(|&out| tied.contains(out)).unwrap_or(tied.left_of(self.dealer))
    }

    /// When a match ends in mid-turn, a drawn card goes back on the stock, unseen by the others.
    fn put_back(&mut self) {
        if self.step == NextStep::Holding {
            self.stock_top -= 1;
            self.rest[self.stock_top] = self.held;
        }
    }

    fn left(&mut self, seat: Seat, discarded: Option<Card>) {
        self.present -= Seats::only(seat);
        self.playing -= Seats::only(seat);
        self.pending -= Seats::only(seat);
        self.grids[seat.index()].outlasted_by = self.present.len() as u8;
        if let Some(card) = discarded {
            self.discard(card);
        }
        if self.playing.len() < 2 {
            if discarded.is_none() {
                self.put_back();
            }
            self.step = NextStep::End(if self.present.len() < 2 {
                EndReason::Walkover
            } else {
                EndReason::Completed
            });
        } else if self.step == NextStep::TeeOff {
            self.end_tee_off();
        } else if self.turn == seat {
            self.end_turn(seat);
        }
    }
}

/// Some cards of a grid, less these; none if that leaves none.
fn without(cards: Option<(Seat, Slots)>, gone: Slots) -> Option<(Seat, Slots)> {
    cards.map(|(seat, slots)| (seat, slots - gone)).filter(|(_, slots)| !slots.is_empty())
}
