//! The events that come with nobody deciding: picks, deals, clears, reveals and scores.

use super::chance::{Chance, Shuffle};
use super::event::{Deal, EndReason, Event, HoleScore, Pick, Standings};
use super::state::{Match, NextStep};
use crate::rules::spec::Starter;
use crate::rules::{Card, Seat, SeatScore, Seats};

impl Match {
    /// The event that must come next; none if a seat must decide, or the match is over.
    ///
    /// ```
    /// # use backnine::{bots::*, game::*, rules::*};
    /// # let mut dice = Dice::new(1);
    /// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
    /// while let Some(event) = game.due(&mut dice) {
    ///     assert!(matches!(event, Event::Picked(_) | Event::Dealt(_)));
    ///     game.apply(&event);
    /// }
    /// assert!(!game.deciding().is_empty());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn due(&self, chance: &mut impl Chance) -> Option<Event> {
        match self.step {
            NextStep::TeeOff
            | NextStep::Turn
            | NextStep::Holding
            | NextStep::Power
            | NextStep::TurnEnd
            | NextStep::Ended => None,
            NextStep::Pick => {
                let mut cards = self.shuffled_deck(Shuffle::Pick { round: self.shuffles }, chance);
                cards.truncate(self.playing.len());
                Some(Event::Picked(Box::new(Pick { seats: self.playing, cards })))
            }
            NextStep::Deal => Some(Event::Dealt(Box::new(self.deal(chance)))),
            NextStep::Open => {
                let seat = self.pending.first()?;
                let slot = self.unopened(seat).first()?;
                let card = self.card(seat, slot);
                let private = self.rules.spec().tee_off.private;
                Some(if private {
                    Event::Looked { seat, slot, card }
                } else {
                    Event::Revealed { seat, slot, card }
                })
            }
            NextStep::ClearTeeOff | NextStep::ClearLast => self.next_clear(self.playing),
            NextStep::Start => Some(Event::Started { seat: self.starter() }),
            NextStep::Draw => Some(Event::Drew { seat: self.turn, card: *self.stock().first()? }),
            NextStep::TurnUp => {
                let (seat, slot) = (self.turn, self.turning_up?);
                Some(Event::Revealed { seat, slot, card: self.card(seat, slot) })
            }
            NextStep::Show => {
                let (seat, slot) = (self.turn, self.chosen?.1.first()?);
                Some(Event::Showed { seat, slot, card: self.card(seat, slot) })
            }
            NextStep::ClearTurn => self.next_clear(self.touched()),
            NextStep::GoOut => Some(Event::WentOut { seat: self.turn }),
            NextStep::Reveal => self.playing.iter().find_map(|seat| {
                let slot = self.grid(seat).face_down.first()?;
                Some(Event::Revealed { seat, slot, card: self.card(seat, slot) })
            }),
            NextStep::Score => Some(Event::HoleScored(Box::new(self.hole_score()))),
            NextStep::End(reason) => Some(self.ended(reason)),
        }
    }

    /// A group with wild cards in it leaves in several events, one for each kind of card.
    fn next_clear(&self, seats: Seats) -> Option<Event> {
        let (seat, group) = self.removable(seats)?;
        let card = self.card(seat, group.first()?);
        let slots = group.iter().filter(|&slot| self.card(seat, slot) == card).collect();
        Some(Event::Cleared { seat, slots, card })
    }

    fn shuffled_deck(&self, place: Shuffle, chance: &mut impl Chance) -> Vec<Card> {
        let mut cards = self.rules.deck(self.seats.len()).to_vec();
        chance.shuffle(place, &mut cards);
        cards
    }

    fn deal(&self, chance: &mut impl Chance) -> Deal {
        let hole = self.hole + 1;
        let seats = if self.playoff {
            self.present.lowest(|seat| self.standing(seat))
        } else {
            self.present
        };
        Deal {
            hole,
            dealer: if hole == 1 { self.dealer } else { seats.left_of(self.dealer) },
            seats,
            playoff: self.playoff,
            cards: self.shuffled_deck(Shuffle::Hole { hole, number: 0 }, chance),
        }
    }

    fn starter(&self) -> Seat {
        let start = self.rules.spec().start;
        let shown = |seat: Seat| -> i32 {
            let face_up = self.grid(seat).slots - self.grid(seat).face_down;
            face_up.iter().map(|slot| self.rules.value(self.card(seat, slot))).sum()
        };
        let candidates = match if self.hole == 1 { start.first_hole } else { start.later_holes } {
            Starter::LeftOfDealer => self.playing,
            Starter::HighestTeeOff => self.playing.lowest(|seat| -shown(seat)),
            Starter::LowestTeeOff => self.playing.lowest(shown),
            Starter::WentOut | Starter::Winner | Starter::Loser => {
                self.playing.lowest(|seat| Some(seat) != self.went_out_before)
            }
        };
        candidates.left_of(self.dealer)
    }

    fn hole_score(&self) -> HoleScore {
        let mut scores = Vec::with_capacity(self.playing.len());
        scores.extend(self.playing.iter().map(|seat| {
            let hand = self.hand(seat);
            SeatScore {
                seat,
                hand,
                strokes: self.rules.strokes(&hand),
                penalty: 0,
                total: self.grid(seat).total,
                times_met: self.grid(seat).times_met,
            }
        }));
        let (hole, went_out, playoff) = (self.hole, self.went_out, self.playoff);
        let adjustments = self.rules.settle(&mut scores, went_out, playoff);
        let capped = went_out.is_none() && !self.is_out_of_stock();
        HoleScore { hole, scores, went_out, capped, playoff, adjustments }
    }

    pub(super) fn ended(&self, reason: EndReason) -> Event {
        let ahead_of = |seat| {
            self.seats.iter().filter(move |&other| self.standing(other) < self.standing(seat))
        };
        let stopped = matches!(reason, EndReason::Aborted | EndReason::Expired);
        Event::MatchEnded(Box::new(Standings {
            reason,
            totals: self.seats.iter().map(|seat| self.grid(seat).total).collect(),
            ranks: self.seats.iter().map(|seat| ahead_of(seat).count() as u32 + 1).collect(),
            winners: if stopped {
                Seats::NONE
            } else {
                self.seats.lowest(|seat| self.standing(seat))
            },
        }))
    }
}
