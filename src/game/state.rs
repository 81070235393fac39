//! The state of a match. Its size is fixed by the limits on rules, so it is cheap to copy.

use std::cmp::Reverse;
use std::sync::Arc;

use super::event::EndReason;
use crate::rules::spec::FirstDealer;
use crate::rules::{Card, Hand, Rules, Seat, Seats, Slot, Slots, limits};

/// A match, with nothing hidden. Players get a [`View`](super::View) of it.
///
/// ```
/// use backnine::game::{Dice, Match};
/// use backnine::rules::Catalog;
///
/// let mut game = Match::new(Catalog::built_in().find("golf-6")?, 2)?;
/// let mut dice = Dice::new(1);
/// game.advance(&mut dice, drop);
/// while let Some(seat) = game.deciding().first() {
///     let legal = game.legal(seat);
///     game.play(seat, legal.get(dice.below(legal.len())).unwrap(), &mut dice, drop)?;
/// }
/// assert!(game.is_over());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, PartialEq)]
// What each move reads comes first. A seldom-used field parts each two arrays, since the compiler
// copies neighbouring arrays by way of the stack. `pending` must not follow `playing`: one wide load
// of both would wait for each turn's store, which costs random play a seventh of its speed.
#[repr(C)]
pub struct Match {
    pub(super) rules: Arc<Rules>,
    pub(super) pile_len: usize,
    pub(super) stock_top: usize,
    pub(super) step: NextStep,
    /// The seats that have yet to tee off; once a seat is out, those owed a last turn.
    pub(super) pending: Seats,
    /// The seats that still play this hole; before the first, those still picking for dealer.
    pub(super) playing: Seats,
    pub(super) seats: Seats,
    /// The seats that have not left.
    pub(super) present: Seats,
    /// The seats with a grid in this hole.
    pub(super) dealt: Seats,
    pub(super) hole: u32,
    pub(super) dealer: Seat,
    pub(super) turn: Seat,
    pub(super) went_out: Option<Seat>,
    /// The cards that the seat whose turn it is has chosen, for a swap or an exchange.
    pub(super) chosen: Option<(Seat, Slots)>,
    /// The cards that are on their way out of a grid.
    pub(super) leaving: Option<(Seat, Slots)>,
    /// The card that was just laid face down, and is to be turned up.
    pub(super) turning_up: Option<Slot>,
    /// The steps that are done of the power in use, whose card tops the pile.
    pub(super) power_step: u8,
    pub(super) held: Card,
    pub(super) grids: [SeatState; limits::SEATS],
    /// The rounds of the pick so far; in a hole, its reshuffles.
    pub(super) shuffles: u32,
    /// Each seat's cards in turn, and room to read the last seat's as if its grid were the largest.
    pub(super) cards: [Card; limits::DEALT + limits::SLOTS],
    pub(super) playoff: bool,
    /// For each of `cards`, the pool that it came from: 0 for the deal, others for reshuffles.
    pub(super) pools: [u8; limits::DEALT],
    pub(super) stock_pool: u8,
    /// For each of `cards` that is `spied`, the seats that know it, apart from its own.
    pub(super) spies: [Seats; limits::TARGETS],
    /// The seat that the hole before singled out, which some rules let start this one.
    pub(super) went_out_before: Option<Seat>,
    /// The pile grows up from the start; the stock lies at the end, top first.
    pub(super) rest: [Card; limits::DECK],
}

impl Clone for Match {
    /// The derived one clones each array before it moves it into place.
    #[inline]
    fn clone(&self) -> Match {
        Match { rules: self.rules.clone(), ..*self }
    }
}

/// One seat's state, apart from its cards.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct SeatState {
    /// The slots that have not left the grid.
    pub slots: Slots,
    pub face_down: Slots,
    /// Face-down cards that their own seat does not know.
    pub unknown: Slots,
    /// Face-down cards that were not shown to all.
    pub secret: Slots,
    /// Secret cards that some other seat knows.
    pub spied: Slots,
    pub total: i32,
    pub moves: u32,
    pub turns: u16,
    /// The playoff holes that it won or tied.
    pub playoffs: u16,
    /// As in [`SeatScore`](crate::rules::SeatScore).
    pub times_met: [u8; limits::COUNTERS],
    /// The number of seats that remained when it left or dropped out; 0 while it is present.
    pub outlasted_by: u8,
}

/// What comes next. The steps at which seats decide come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)] // A tag of its own is quicker to read than one that shares a byte with `EndReason`.
pub(super) enum NextStep {
    TeeOff,
    Turn,
    Holding,
    Power,
    TurnEnd,
    Ended,
    Pick,
    Deal,
    /// A tee-off that needs no decisions.
    Open,
    ClearTeeOff,
    Start,
    /// The draw that a reshuffle was for.
    Draw,
    TurnUp,
    /// The cards of a swap that failed.
    Show,
    ClearTurn,
    GoOut,
    Reveal,
    ClearLast,
    Score,
    End(EndReason),
}

/// The stage of a hole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Nothing has been dealt yet.
    Waiting,
    /// Seats open their cards, all at once.
    TeeOff,
    /// A seat begins its turn.
    Turn,
    /// A seat holds the card that it drew.
    Holding,
    /// The last turn is over.
    Scoring,
    /// The match is over.
    Ended,
    /// A seat may use the power of the card that it discarded.
    Power,
    /// A seat has had its turn, and may knock.
    TurnEnd,
}

/// Why a table cannot be set up.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub(crate) String);

impl Match {
    /// A match in which nothing has happened. [`Match::advance`] deals the first hole.
    ///
    /// # Errors
    ///
    /// Unless `seats` is one of [`Rules::seat_counts`].
    pub fn new(rules: Arc<Rules>, seats: usize) -> Result<Match, SetupError> {
        let counts = rules.seat_counts();
        if !counts.contains(&seats) {
            let (name, min, max) = (rules.name(), counts.start(), counts.end());
            return Err(SetupError(format!("{name} takes {min} to {max} seats, not {seats}")));
        }
        let all = Seats::below(seats);
        let picks = rules.spec().start.dealer == FirstDealer::LowestPick;
        Ok(Match {
            rules,
            step: if picks { NextStep::Pick } else { NextStep::Deal },
            seats: all,
            present: all,
            dealt: Seats::NONE,
            playing: all,
            pending: Seats::NONE,
            hole: 0,
            playoff: false,
            shuffles: 0,
            dealer: Seat::new(seats - 1),
            turn: Seat::new(0),
            went_out: None,
            went_out_before: None,
            chosen: None,
            leaving: None,
            turning_up: None,
            power_step: 0,
            held: Card::UNKNOWN,
            grids: [SeatState::default(); limits::SEATS],
            cards: [Card::GONE; _],
            pools: [0; limits::DEALT],
            stock_pool: 0,
            spies: [Seats::NONE; limits::TARGETS],
            rest: [Card::GONE; limits::DECK],
            pile_len: 0,
            stock_top: limits::DECK,
        })
    }

    /// Like [`Match::new`], with the first dealer chosen.
    ///
    /// ```
    /// # use backnine::{game::*, rules::*};
    /// let mut game = Match::with_dealer(Catalog::built_in().find("golf-6")?, 3, 1)?;
    /// game.advance(&mut Dice::new(1), drop);
    /// assert_eq!(game.view(Viewer::Spectator).dealer(), Some(Seat::new(1)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Match::new`], or if `dealer` is not one of the seats.
    pub fn with_dealer(rules: Arc<Rules>, seats: usize, dealer: u32) -> Result<Match, SetupError> {
        let game = Match::new(rules, seats)?;
        let missing =
            || SetupError(format!("seat {dealer} cannot deal; the seats are {}", game.seats));
        Ok(Match { dealer: game.seat(dealer).ok_or_else(missing)?, step: NextStep::Deal, ..game })
    }

    /// The rules.
    #[inline]
    pub fn rules(&self) -> &Arc<Rules> {
        &self.rules
    }

    /// Every seat, present or not.
    #[inline]
    pub fn seats(&self) -> Seats {
        self.seats
    }

    /// The seat with this number, if the table has one.
    pub fn seat(&self, number: u32) -> Option<Seat> {
        ((number as usize) < self.seats.len()).then(|| Seat::new(number as usize))
    }

    /// The stage of the hole.
    #[inline]
    pub fn phase(&self) -> Phase {
        match self.step {
            NextStep::Ended => Phase::Ended,
            _ if self.hole == 0 => Phase::Waiting,
            NextStep::TeeOff | NextStep::Open | NextStep::ClearTeeOff | NextStep::Start => {
                Phase::TeeOff
            }
            NextStep::Turn
            | NextStep::Draw
            | NextStep::TurnUp
            | NextStep::Show
            | NextStep::ClearTurn
            | NextStep::GoOut => Phase::Turn,
            NextStep::Holding => Phase::Holding,
            NextStep::Power => Phase::Power,
            NextStep::TurnEnd => Phase::TurnEnd,
            NextStep::Pick
            | NextStep::Deal
            | NextStep::Reveal
            | NextStep::ClearLast
            | NextStep::Score
            | NextStep::End(_) => Phase::Scoring,
        }
    }

    /// Whether the match is over.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.step == NextStep::Ended
    }

    /// Whether a hole has been scored, and another is to be dealt.
    pub(crate) fn is_between_holes(&self) -> bool {
        self.step == NextStep::Deal && self.hole > 0
    }

    /// The seats with a pending decision: several at tee-off, none while an event is due.
    #[inline]
    pub fn deciding(&self) -> Seats {
        match self.step {
            NextStep::Turn | NextStep::Holding | NextStep::Power | NextStep::TurnEnd => {
                Seats::only(self.turn)
            }
            NextStep::TeeOff => self.pending,
            _ => Seats::NONE,
        }
    }

    /// The id of the seat's pending decision, or else of its next. No two decisions share one,
    /// and none is 0.
    ///
    /// ```
    /// # use backnine::{bots::*, game::*, rules::*};
    /// # let mut dice = Dice::new(1);
    /// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
    /// # game.advance(&mut dice, drop);
    /// // `game` is two seats of Play Nine, just dealt.
    /// let id = game.decision_id(Seat::new(1));
    /// assert_eq!(game.seat_of_decision(id), Some(Seat::new(1)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn decision_id(&self, seat: Seat) -> u32 {
        self.grid(seat).moves * limits::SEATS as u32 + u32::from(seat) + 1
    }

    /// The seat that a decision id belongs to.
    pub fn seat_of_decision(&self, decision_id: u32) -> Option<Seat> {
        self.seat(decision_id.checked_sub(1)? % limits::SEATS as u32)
    }

    /// Loads the memory that a move needs. Over many matches in a row, the cache misses overlap.
    #[inline]
    pub(crate) fn prefetch(&self) {
        let tops = [self.pile_len, self.stock_top].map(|at| self.rest[at % limits::DECK]);
        std::hint::black_box((self.step, self.grid(self.turn).moves, self.cards[0], tops));
    }

    #[inline]
    pub(super) fn grid(&self, seat: Seat) -> &SeatState {
        &self.grids[seat.index()]
    }

    /// Where a seat's slot is in `cards` and `pools`.
    #[inline]
    pub(super) fn place(&self, seat: Seat, slot: Slot) -> usize {
        seat.index() * self.rules.grid_size() + slot.index()
    }

    #[inline]
    pub(super) fn card(&self, seat: Seat, slot: Slot) -> Card {
        self.cards[self.place(seat, slot)]
    }

    #[inline]
    pub(super) fn hand(&self, seat: Seat) -> Hand {
        self.hand_hiding(seat, Slots::NONE)
    }

    /// A seat's cards, with [`Card::UNKNOWN`] in some slots.
    #[inline(always)]
    pub(super) fn hand_hiding(&self, seat: Seat, hidden: Slots) -> Hand {
        let cards = self.cards[self.place(seat, Slot::new(0))..].first_chunk();
        Hand::hiding(cards.expect("`cards` is padded"), self.rules.grid_size(), hidden)
    }

    #[inline]
    pub(super) fn pile(&self) -> &[Card] {
        &self.rest[..self.pile_len]
    }

    #[inline]
    pub(super) fn stock(&self) -> &[Card] {
        &self.rest[self.stock_top..]
    }

    /// Orders the seats, the best lowest.
    pub(super) fn standing(&self, seat: Seat) -> impl Ord + use<> {
        let grid = self.grid(seat);
        (grid.outlasted_by, grid.total, Reverse(grid.playoffs))
    }

    /// The group that is leaving a grid, or else the first that must leave one of these seats'.
    pub(super) fn removable(&self, seats: Seats) -> Option<(Seat, Slots)> {
        let must_leave = |seat| {
            let face_up = self.grid(seat).slots - self.grid(seat).face_down;
            Some((seat, self.rules.removable(&self.hand(seat), face_up)?.0))
        };
        self.leaving.or_else(|| seats.iter().filter(|_| self.rules.removes()).find_map(must_leave))
    }

    /// The bottom-row slots that a seat has yet to open, where the tee-off needs no decisions.
    pub(super) fn unopened(&self, seat: Seat) -> Slots {
        self.grid(seat).unknown - Slots::below(self.rules.grid_size() - self.rules.tee_off_cards())
    }
}
