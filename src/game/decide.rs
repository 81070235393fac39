//! From what a seat or the host asks, to the events that follow.

use super::chance::{Chance, Shuffle};
use super::event::{EndReason, Event, LeaveReason};
use super::moves::Move;
use super::refusal::Refusal;
use super::state::{Match, NextStep};
use crate::rules::{Counts, Seat, Slot};

impl Match {
    /// Makes a move and all that follows from it, and hands over each event once it is applied.
    /// A refused move changes nothing.
    ///
    /// ```
    /// # use backnine::{bots::*, game::*, rules::*};
    /// # let mut dice = Dice::new(1);
    /// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
    /// # game.advance(&mut dice, drop);
    /// // `game` is two seats of Play Nine, just dealt.
    /// let mut events = Vec::new();
    /// game.play(Seat::new(0), Move::Flip(Slot::new(2)), &mut dice, |event| events.push(event))?;
    /// assert!(matches!(events[..], [Event::Flipped { .. }]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the move is not one of [`Match::legal`] for that seat.
    #[inline]
    pub fn play(
        &mut self,
        seat: Seat,
        mv: Move,
        chance: &mut impl Chance,
        mut sink: impl FnMut(Event),
    ) -> Result<(), Refusal> {
        let event = self.decide(seat, mv, chance)?;
        self.apply(&event);
        sink(event);
        self.advance(chance, sink);
        Ok(())
    }

    /// Applies every event that is due, up to the next decision or the end of the match.
    ///
    /// ```
    /// # use backnine::{bots::*, game::*, rules::*};
    /// # let mut dice = Dice::new(1);
    /// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
    /// assert_eq!(game.phase(), Phase::Waiting);
    /// game.advance(&mut dice, drop);
    /// assert_eq!((game.phase(), game.deciding()), (Phase::TeeOff, game.seats()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn advance(&mut self, chance: &mut impl Chance, mut sink: impl FnMut(Event)) {
        if !matches!(self.step, NextStep::Turn | NextStep::Holding | NextStep::TeeOff) {
            self.apply_due(chance, &mut sink);
        }
    }

    /// Out of line, so that the common move stays small enough to inline.
    #[inline(never)]
    fn apply_due(&mut self, chance: &mut impl Chance, sink: &mut impl FnMut(Event)) {
        while let Some(event) = self.due(chance) {
            self.apply(&event);
            sink(event);
        }
    }

    /// The event that a move gives. For a draw from an empty stock it is the reshuffle, and the
    /// draw is then due.
    ///
    /// ```
    /// # use backnine::{bots::*, game::*, rules::*};
    /// # let mut dice = Dice::new(1);
    /// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
    /// # game.advance(&mut dice, drop);
    /// // `game` is two seats of Play Nine, just dealt.
    /// let (seat, slot) = (Seat::new(0), Slot::new(2));
    /// let event = game.decide(seat, Move::Flip(slot), &mut dice)?;
    /// assert!(game.view(Viewer::Spectator).face_down(seat).contains(slot));
    /// game.apply(&event);
    /// assert!(!game.view(Viewer::Spectator).face_down(seat).contains(slot));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the move is not one of [`Match::legal`] for that seat.
    #[inline(always)]
    pub fn decide(&self, seat: Seat, mv: Move, chance: &mut impl Chance) -> Result<Event, Refusal> {
        // No call out of line gives the event itself, or it could not stay in registers.
        if !self.is_plainly_legal(seat, mv) && !self.is_legal(seat, mv) {
            return Err(self.refusal(seat, mv));
        }
        Ok(self.event_of(seat, mv, chance))
    }

    /// Whether a move is legal, under rules that neither limit nor lengthen a turn.
    #[inline(always)]
    pub(crate) fn is_plainly_legal(&self, seat: Seat, mv: Move) -> bool {
        self.plain_legal(seat).contains(mv) && !self.rules.limits_turns()
    }

    /// The same under any rules.
    #[cold]
    #[inline(never)]
    fn is_legal(&self, seat: Seat, mv: Move) -> bool {
        self.legal(seat).contains(mv)
    }

    /// The event of a legal move.
    #[inline(always)]
    pub(crate) fn event_of(&self, seat: Seat, mv: Move, chance: &mut impl Chance) -> Event {
        match mv {
            Move::Flip(slot)
                if self.step == NextStep::TeeOff && self.rules.spec().tee_off.private =>
            {
                Event::Looked { seat, slot, card: self.card(seat, slot) }
            }
            Move::Flip(slot) => Event::Flipped { seat, slot, card: self.card(seat, slot) },
            Move::DrawStock => match self.stock().first() {
                Some(&card) => Event::Drew { seat, card },
                None => Event::Reshuffled(self.reshuffled(chance)),
            },
            Move::TakeDiscard(slot) if self.differs_from_chosen(slot) => {
                Event::SwapFailed { seat, slot, card: self.rest[self.pile_len - 1], drawn: false }
            }
            Move::TakeDiscard(slot) => Event::Took {
                seat,
                slot,
                card: self.rest[self.pile_len - 1],
                replaced: self.card(seat, slot),
            },
            Move::Swap(slot) if self.differs_from_chosen(slot) => {
                Event::SwapFailed { seat, slot, card: self.held, drawn: true }
            }
            Move::Swap(slot) => {
                Event::Swapped { seat, slot, card: self.held, replaced: self.card(seat, slot) }
            }
            Move::DiscardAndFlip(slot) => Event::Discarded {
                seat,
                card: self.held,
                flipped: Some((slot, self.card(seat, slot))),
            },
            Move::Discard => Event::Discarded { seat, card: self.held, flipped: None },
            Move::Knock => Event::Knocked { seat },
            Move::Pass => Event::Passed { seat },
            Move::Choose(owner, slot) => {
                let step = self.next_power_step().filter(|_| self.step == NextStep::Power);
                let first = self.chosen.and_then(|(owner, slots)| Some((owner, slots.first()?)));
                match (step, first) {
                    (Some(_), Some(first)) => {
                        Event::Exchanged { seat, first, second: (owner, slot) }
                    }
                    (Some(step), None) if !step.exchanges() => {
                        Event::Peeked { seat, owner, slot, card: self.card(owner, slot) }
                    }
                    _ => Event::Chose { seat, owner, slot },
                }
            }
        }
    }

    /// Whether some card that was chosen for a swap differs from the one in this slot.
    #[inline]
    fn differs_from_chosen(&self, slot: Slot) -> bool {
        self.chosen.is_some_and(|(seat, chosen)| {
            chosen.iter().any(|other| self.card(seat, other) != self.card(seat, slot))
        })
    }

    /// The event by which a seat leaves; none unless the seat is present and play is under way.
    ///
    /// ```
    /// # use backnine::{bots::*, game::*, rules::*};
    /// # let mut dice = Dice::new(1);
    /// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
    /// # game.advance(&mut dice, drop);
    /// // `game` is two seats of Play Nine, just dealt.
    /// game.apply(&game.decide_leave(Seat::new(0), LeaveReason::Resigned).unwrap());
    /// game.advance(&mut dice, drop);
    /// assert!(game.is_over());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn decide_leave(&self, seat: Seat, reason: LeaveReason) -> Option<Event> {
        let discarded = (self.step == NextStep::Holding && self.turn == seat).then_some(self.held);
        let may_leave = self.present.contains(seat) && !self.deciding().is_empty();
        may_leave.then_some(Event::Left { seat, reason, discarded })
    }

    /// The event that stops the match, for [`EndReason::Aborted`] or [`EndReason::Expired`]; none
    /// for another reason, or if it is over.
    pub fn decide_stop(&self, reason: EndReason) -> Option<Event> {
        let stops = matches!(reason, EndReason::Aborted | EndReason::Expired) && !self.is_over();
        stops.then(|| self.ended(reason))
    }

    #[cold]
    fn reshuffled(&self, chance: &mut impl Chance) -> Box<[crate::rules::Card]> {
        let counts: Counts = self.rest[..self.pile_len - 1].iter().copied().collect();
        let mut cards: Box<[_]> = counts.cards().collect();
        chance.shuffle(Shuffle::Hole { hole: self.hole, number: self.shuffles + 1 }, &mut cards);
        cards
    }
}
