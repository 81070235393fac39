//! What can happen in a match. Events hide nothing, so they never go to a player as they are.

use super::moves::Move;
use crate::rules::spec::Score;
use crate::rules::{Adjusted, Card, Rules, Seat, SeatScore, Seats, Slot, Slots};

/// Something that happened.
///
/// ```
/// # use backnine::{bots::*, game::*, rules::*};
/// # let mut dice = Dice::new(1);
/// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
/// let mut holes = Vec::new();
/// game.advance(&mut dice, |event| {
///     if let Event::Dealt(deal) = event {
///         holes.push(deal.hole);
///     }
/// });
/// assert_eq!(holes, [1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants' lines say what their fields are")]
pub enum Event {
    /// Seats picked cards to find the first dealer.
    Picked(Box<Pick>),
    /// A hole was dealt.
    Dealt(Box<Deal>),
    /// A seat looked at one of its face-down cards.
    Looked { seat: Seat, slot: Slot, card: Card },
    /// A seat turned up a card.
    Flipped { seat: Seat, slot: Slot, card: Card },
    /// The tee-off is over, and this seat takes the first turn.
    Started { seat: Seat },
    /// All of the pile but its top card became this stock, top first. The draw comes next.
    Reshuffled(Box<[Card]>),
    /// A seat drew from the stock.
    Drew { seat: Seat, card: Card },
    /// A seat swapped in the pile's top card, and put `replaced` on the pile.
    Took { seat: Seat, slot: Slot, card: Card, replaced: Card },
    /// A seat swapped in the card that it drew, and put `replaced` on the pile.
    Swapped { seat: Seat, slot: Slot, card: Card, replaced: Card },
    /// A seat put the card that it drew on the pile, and perhaps turned one up.
    Discarded { seat: Seat, card: Card, flipped: Option<(Slot, Card)> },
    /// A seat knocked, and so went out.
    Knocked { seat: Seat },
    /// Equal cards left a grid for the pile.
    Cleared { seat: Seat, slots: Slots, card: Card },
    /// A seat is the first with no face-down card.
    WentOut { seat: Seat },
    /// A card was turned up with no decision to make.
    Revealed { seat: Seat, slot: Slot, card: Card },
    /// A hole was scored.
    HoleScored(Box<HoleScore>),
    /// A seat left the match, and put any card that it held on the pile.
    Left { seat: Seat, reason: LeaveReason, discarded: Option<Card> },
    /// The match is over.
    MatchEnded(Box<Standings>),
    /// A seat did no more with a power, or did not knock after its turn.
    Passed { seat: Seat },
    /// A seat chose the first card of an exchange, or one of its own to go with its next swap.
    Chose { seat: Seat, owner: Seat, slot: Slot },
    /// A seat used a power to look at a face-down card in the grid of `owner`.
    Peeked { seat: Seat, owner: Seat, slot: Slot, card: Card },
    /// A seat made two cards change places. `first` is the one that it had chosen.
    Exchanged { seat: Seat, first: (Seat, Slot), second: (Seat, Slot) },
    /// The cards that a seat tried to swap were not all equal, and stay. The new card is on the
    /// pile, whether it was `drawn` or taken from there.
    SwapFailed { seat: Seat, slot: Slot, card: Card, drawn: bool },
    /// After a swap failed, everyone saw one of its cards, which lies as it did.
    Showed { seat: Seat, slot: Slot, card: Card },
}

impl Event {
    /// The move that gives this event, when it comes while no event is due. A reshuffle names no
    /// seat: it stands for a draw by the seat whose turn it is.
    pub fn as_move(&self) -> Option<(Seat, Move)> {
        match *self {
            Event::Looked { seat, slot, .. } | Event::Flipped { seat, slot, .. } => {
                Some((seat, Move::Flip(slot)))
            }
            Event::Drew { seat, .. } => Some((seat, Move::DrawStock)),
            Event::Took { seat, slot, .. } => Some((seat, Move::TakeDiscard(slot))),
            Event::Swapped { seat, slot, .. } => Some((seat, Move::Swap(slot))),
            Event::Discarded { seat, flipped, .. } => {
                Some((seat, flipped.map_or(Move::Discard, |(slot, _)| Move::DiscardAndFlip(slot))))
            }
            Event::Knocked { seat } => Some((seat, Move::Knock)),
            Event::Passed { seat } => Some((seat, Move::Pass)),
            Event::Chose { seat, owner, slot }
            | Event::Peeked { seat, owner, slot, .. }
            | Event::Exchanged { seat, second: (owner, slot), .. } => {
                Some((seat, Move::Choose(owner, slot)))
            }
            Event::SwapFailed { seat, slot, drawn, .. } => {
                Some((seat, if drawn { Move::Swap(slot) } else { Move::TakeDiscard(slot) }))
            }
            _ => None,
        }
    }
}

/// One round of the pick for dealer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pick {
    /// The seats that picked.
    pub seats: Seats,
    /// The card of each, in seat order.
    pub cards: Vec<Card>,
}

/// A hole's deal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deal {
    /// The hole, from 1.
    pub hole: u32,
    /// The dealer.
    pub dealer: Seat,
    /// The seats that play it.
    pub seats: Seats,
    /// It is a playoff hole.
    pub playoff: bool,
    /// A grid for each of `seats`, then the card that starts the pile, then the stock from the top.
    pub cards: Vec<Card>,
}

/// A hole's scores.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HoleScore {
    /// The hole, from 1.
    pub hole: u32,
    /// The seats that finished it, in order.
    pub scores: Vec<SeatScore>,
    /// The seat that went out, if any did.
    pub went_out: Option<Seat>,
    /// It ended at the turn cap.
    pub capped: bool,
    /// It was a playoff hole, which does not count toward totals.
    pub playoff: bool,
    /// The adjustments that changed anything, in the order in which they applied.
    pub adjustments: Vec<Adjusted>,
}

impl HoleScore {
    /// The seats that played it best: those with the fewest strokes, leaving out any adjustment of
    /// their totals.
    pub fn winners(&self, rules: &Rules) -> Seats {
        self.seats().lowest(|seat| self.played(rules, seat))
    }

    /// The seats that played it worst, by the same measure.
    pub(super) fn losers(&self, rules: &Rules) -> Seats {
        self.seats().lowest(|seat| -self.played(rules, seat))
    }

    /// The seats that it put out of the match.
    pub fn dropped_out(&self) -> Seats {
        self.adjustments.iter().filter(|one| one.dropped_out).map(|one| one.seat).collect()
    }

    fn seats(&self) -> Seats {
        self.scores.iter().map(|score| score.seat).collect()
    }

    fn played(&self, rules: &Rules, seat: Seat) -> i64 {
        let on_total = |one: &&Adjusted| rules.adjustments()[one.adjustment].on == Score::Total;
        let of_total =
            self.adjustments.iter().filter(on_total).map(|one| (one.seat, -i64::from(one.strokes)));
        let all =
            self.scores.iter().map(|score| (score.seat, score.strokes.into())).chain(of_total);
        all.filter(|entry| entry.0 == seat).map(|entry| entry.1).sum()
    }
}

/// Why a seat left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LeaveReason {
    /// It chose to.
    Resigned,
    /// It ran out of time too often.
    Forfeited,
    /// The host removed its player.
    Removed,
}

/// Why a match ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EndReason {
    /// It was played out.
    Completed,
    /// It reached the cap on holes.
    HoleCap,
    /// All seats but one left.
    Walkover,
    /// Its host stopped it.
    Aborted,
    /// The server stopped it, as abandoned or overlong.
    Expired,
}

/// How a match came out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standings {
    /// Why it ended.
    pub reason: EndReason,
    /// Each seat's total.
    pub totals: Vec<i32>,
    /// Each seat's place, from 1. Tied seats share one; seats that left come last. In a match
    /// that was stopped these are only the places as they stood.
    pub ranks: Vec<u32>,
    /// The seats that won; none if it was stopped.
    pub winners: Seats,
}
