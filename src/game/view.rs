//! The one filter on a match's state: what a viewer may know, and nothing else.

use std::sync::Arc;

use super::dice::Dice;
use super::legal::Legal;
use super::moves::Move;
use super::state::{Match, NextStep, Phase};
use crate::rules::spec::Power;
use crate::rules::{Card, Counts, Hand, Rules, Seat, Seats, Slot, Slots};

/// Who looks at a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Viewer {
    /// Someone who sees public cards only.
    Spectator,
    /// A seat.
    Seat(Seat),
    /// Someone who has the whole log, and so may see every grid and the held card.
    AllCards,
}

impl Viewer {
    /// The viewer's seat, if it has one.
    #[inline]
    pub fn seat(self) -> Option<Seat> {
        match self {
            Viewer::Seat(seat) => Some(seat),
            Viewer::Spectator | Viewer::AllCards => None,
        }
    }

    /// Whether the viewer may see what only this seat is shown.
    #[inline]
    pub fn sees(self, seat: Seat) -> bool {
        self == Viewer::Seat(seat) || self == Viewer::AllCards
    }
}

/// A match as one viewer may know it, with everything that the viewer may remember.
///
/// ```
/// # use backnine::{bots::*, game::*, rules::*};
/// # let mut dice = Dice::new(1);
/// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
/// # game.advance(&mut dice, drop);
/// // `game` is two seats of Play Nine, just dealt.
/// let seat = Seat::new(0);
/// let view = game.view(Viewer::Seat(seat));
/// assert_eq!(view.rules().write_hand(&view.hand(seat)), "? ? ? ? / ? ? ? ?");
/// assert_eq!((view.pile().len(), view.stock_size(), view.unseen().total()), (1, 91, 107));
/// assert!(game.view(Viewer::AllCards).hand(seat).iter().all(|card| card.is_real()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) game: &'a Match,
    viewer: Viewer,
}

impl Match {
    /// The match as a viewer may know it.
    #[inline]
    pub fn view(&self, viewer: Viewer) -> View<'_> {
        View { game: self, viewer }
    }
}

impl<'a> View<'a> {
    /// The rules.
    #[inline]
    pub fn rules(&self) -> &'a Arc<Rules> {
        &self.game.rules
    }

    /// Who is looking.
    #[inline]
    pub fn viewer(&self) -> Viewer {
        self.viewer
    }

    /// The viewer's legal moves; none unless it is a seat with a decision.
    #[inline(always)]
    pub fn legal(&self) -> Legal {
        match self.viewer {
            Viewer::Seat(seat) => self.game.legal(seat),
            Viewer::Spectator | Viewer::AllCards => Legal::default(),
        }
    }

    /// Any one of [`View::legal`], each as likely as another.
    #[inline(always)]
    pub(crate) fn random_move(&self, dice: &mut Dice) -> Option<Move> {
        let seat = self.viewer.seat()?;
        if self.rules().limits_turns() {
            return self.game.random_move_under_limits(seat, dice);
        }
        self.game.plain_legal(seat).pick(dice)
    }

    /// The stage of the hole.
    #[inline]
    pub fn phase(&self) -> Phase {
        self.game.phase()
    }

    /// Every seat, present or not.
    #[inline]
    pub fn seats(&self) -> Seats {
        self.game.seats
    }

    /// The seats that have not left or dropped out.
    #[inline]
    pub fn present(&self) -> Seats {
        self.game.present
    }

    /// The seats that were dealt this hole.
    #[inline]
    pub fn dealt(&self) -> Seats {
        self.game.dealt
    }

    /// The seats that were dealt this hole and have not left.
    #[inline]
    pub fn playing(&self) -> Seats {
        self.game.dealt & self.game.present
    }

    /// The hole, from 1; 0 before the first deal.
    #[inline]
    pub fn hole(&self) -> u32 {
        self.game.hole
    }

    /// Whether the match has gone to a playoff.
    #[inline]
    pub fn is_playoff(&self) -> bool {
        self.game.playoff
    }

    /// The dealer, once a hole is dealt.
    #[inline]
    pub fn dealer(&self) -> Option<Seat> {
        (self.game.hole > 0).then_some(self.game.dealer)
    }

    /// The seat whose turn it is.
    #[inline]
    pub fn turn(&self) -> Option<Seat> {
        matches!(self.phase(), Phase::Turn | Phase::Holding | Phase::Power | Phase::TurnEnd)
            .then_some(self.game.turn)
    }

    /// The seat that went out or knocked. Every turn from then on is a last turn.
    #[inline]
    pub fn went_out(&self) -> Option<Seat> {
        self.game.went_out
    }

    /// The seats that have yet to finish their last turn, once a seat is out.
    #[inline]
    pub fn last_turns(&self) -> Seats {
        if self.game.went_out.is_some() { self.game.pending } else { Seats::NONE }
    }

    /// A seat's total over the holes scored so far.
    #[inline]
    pub fn total(&self, seat: Seat) -> i32 {
        self.game.grid(seat).total
    }

    /// The turns that a seat has finished in this hole.
    #[inline]
    pub fn turns(&self, seat: Seat) -> u32 {
        self.game.grid(seat).turns.into()
    }

    /// The slots that are still in a seat's grid.
    #[inline]
    pub fn slots(&self, seat: Seat) -> Slots {
        self.game.grid(seat).slots
    }

    /// A seat's face-down slots.
    #[inline]
    pub fn face_down(&self, seat: Seat) -> Slots {
        self.game.grid(seat).face_down
    }

    /// A seat's slots whose cards that seat itself does not know.
    #[inline]
    pub fn unknown_to_owner(&self, seat: Seat) -> Slots {
        self.game.grid(seat).unknown
    }

    /// A seat's slots whose cards the viewer does not know.
    #[inline]
    pub fn unknown(&self, seat: Seat) -> Slots {
        match self.viewer {
            Viewer::AllCards => Slots::NONE,
            Viewer::Seat(own) if own == seat => self.game.grid(seat).unknown,
            Viewer::Seat(own) if !self.game.grid(seat).spied.is_empty() => {
                self.game.grid(seat).secret - self.game.spied_by(own, seat)
            }
            Viewer::Seat(_) | Viewer::Spectator => self.game.grid(seat).secret,
        }
    }

    /// The seats that know the card in a slot: all of them, if it was ever shown.
    pub fn knowers(&self, seat: Seat, slot: Slot) -> Seats {
        self.game.knowers(seat, slot)
    }

    /// A seat's slots whose cards were not shown to all, but are known to some other seat.
    #[inline]
    pub fn spied(&self, seat: Seat) -> Slots {
        self.game.grid(seat).spied
    }

    /// A seat's slots that have been chosen for the swap or the exchange that is under way.
    #[inline]
    pub fn chosen(&self, seat: Seat) -> Slots {
        self.game.chosen.filter(|chosen| chosen.0 == seat).map_or(Slots::NONE, |chosen| chosen.1)
    }

    /// The power that is in use, and the place among its steps of the one to be taken.
    #[inline]
    pub fn power(&self) -> Option<(&'a Power, usize)> {
        let card = self.pile().last().filter(|_| self.game.step == NextStep::Power)?;
        Some((self.game.rules.power(*card)?, self.game.power_step.into()))
    }

    /// For each adjustment that has an `nth`, how often a seat has met its conditions.
    pub fn times_met(&self, seat: Seat) -> &'a [u8] {
        &self.game.grid(seat).times_met[..self.rules().counters().count()]
    }

    /// A seat's cards, with [`Card::UNKNOWN`] and [`Card::GONE`] where they belong.
    #[inline(always)]
    pub fn hand(&self, seat: Seat) -> Hand {
        self.game.hand_hiding(seat, self.unknown(seat))
    }

    /// The whole pile; the last card is on top.
    #[inline]
    pub fn pile(&self) -> &'a [Card] {
        self.game.pile()
    }

    /// The number of cards in the stock.
    #[inline]
    pub fn stock_size(&self) -> usize {
        self.game.stock().len()
    }

    /// The drawn card, if the viewer holds one.
    #[inline]
    pub fn held(&self) -> Option<Card> {
        (self.game.step == NextStep::Holding && self.viewer.sees(self.game.turn))
            .then_some(self.game.held)
    }

    /// The pool of the stock, and of a card that another seat holds.
    ///
    /// A pool is a set of unseen cards that could lie in any of the same places. Pool 0 is what is
    /// left of the deal, and a reshuffle makes another. Whoever counts the cards knows each pool.
    #[inline]
    pub fn stock_pool(&self) -> usize {
        self.game.stock_pool.into()
    }

    /// The pool of a card that the viewer does not know.
    #[inline]
    pub fn pool_of(&self, seat: Seat, slot: Slot) -> usize {
        self.game.pools[self.game.place(seat, slot)].into()
    }

    /// One more than the highest pool in use.
    pub fn pool_count(&self) -> usize {
        self.unknown_places()
            .map(|place| usize::from(self.game.pools[place]))
            .fold(self.stock_pool(), usize::max)
            + 1
    }

    /// The cards in one pool.
    pub fn pool(&self, pool: usize) -> Counts {
        let mut counts = Counts::NONE;
        self.each_unseen(|from, card| counts[card] += u16::from(from == pool));
        counts
    }

    /// The cards in all pools: every card that the viewer cannot see.
    pub fn unseen(&self) -> Counts {
        let mut counts = Counts::NONE;
        self.each_unseen(|_, card| counts[card] += 1);
        counts
    }

    /// A whole match that fits this view, each such match being equally likely. Where the unseen
    /// cards really lie has no influence on it.
    ///
    /// ```
    /// # use backnine::{bots::*, game::*, rules::*};
    /// # let mut dice = Dice::new(1);
    /// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
    /// # game.advance(&mut dice, drop);
    /// // `game` is two seats of Play Nine, just dealt.
    /// let viewer = Viewer::Seat(Seat::new(0));
    /// let sample = game.view(viewer).imagine(&mut dice);
    /// assert_eq!(sample.view(viewer).unseen(), game.view(viewer).unseen());
    /// assert_ne!(sample, game);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn imagine(&self, dice: &mut Dice) -> Match {
        let mut game = self.game.clone();
        game.rest[game.pile_len..game.stock_top].fill(Card::GONE);
        game.held = self.held().unwrap_or(Card::UNKNOWN);
        let mut sorted = [Card::UNKNOWN; crate::rules::limits::DECK];
        for pool in 0..self.pool_count() {
            let (counts, mut size) = (self.pool(pool), 0);
            for card in self.rules().cards() {
                sorted[size..][..counts[card].into()].fill(card);
                size += usize::from(counts[card]);
            }
            dice.mix(&mut sorted[..size]);
            let mut cards = sorted[..size].iter().rev().copied();
            for place in
                self.unknown_places().filter(|&place| usize::from(self.game.pools[place]) == pool)
            {
                game.cards[place] = cards.next().unwrap_or(Card::UNKNOWN);
            }
            if pool == self.stock_pool() {
                let stock = game.rest[game.stock_top..].iter_mut();
                stock.zip(cards).for_each(|(place, card)| *place = card);
                if self.hides_held() {
                    game.held = sorted[0];
                }
            }
        }
        game
    }

    /// Like [`View::imagine`], and then each hidden card that its own seat knows is tried against
    /// `tries(seat)` cards of the stock, and the lowest is kept. Seats keep their low cards, so this
    /// is nearer the truth. A fraction of a try is a chance of one.
    pub(crate) fn imagine_kept(&self, dice: &mut Dice, tries: impl Fn(Seat) -> f64) -> Match {
        let (mut game, stock) = (self.imagine(dice), self.stock_size());
        for seat in self.playing().iter().filter(|_| stock > 0) {
            let kept = (self.unknown(seat) - self.unknown_to_owner(seat)).iter();
            for slot in kept.filter(|&slot| self.pool_of(seat, slot) == self.stock_pool()) {
                for _ in 0..(tries(seat) + dice.unit()) as usize {
                    let (place, other) =
                        (game.place(seat, slot), game.stock_top + dice.below(stock));
                    if self.rules().value(game.rest[other]) < self.rules().value(game.cards[place])
                    {
                        std::mem::swap(&mut game.rest[other], &mut game.cards[place]);
                    }
                }
            }
        }
        game
    }

    fn hides_held(&self) -> bool {
        self.game.step == NextStep::Holding && self.held().is_none()
    }

    fn unknown_places(&self) -> impl Iterator<Item = usize> + '_ {
        self.dealt().iter().flat_map(move |seat| {
            self.unknown(seat).iter().map(move |slot| self.game.place(seat, slot))
        })
    }

    /// Visits the true cards in their true order, so only counts may be built from it.
    #[inline]
    fn each_unseen(&self, mut visit: impl FnMut(usize, Card)) {
        self.unknown_places()
            .for_each(|place| visit(self.game.pools[place].into(), self.game.cards[place]));
        self.game.stock().iter().for_each(|&card| visit(self.stock_pool(), card));
        if self.hides_held() {
            visit(self.stock_pool(), self.game.held);
        }
    }
}
