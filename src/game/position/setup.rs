//! A position's parts before any check: taken from a view, and laid out as a match.

use std::sync::Arc;

use super::Position;
use crate::game::state::{NextStep, SeatState};
use crate::game::{Match, Phase, View};
use crate::rules::{Card, Counts, Hand, Rules, Seat, Seats, Slot, Slots, limits};

/// A position as text or a message gives it. [`PositionSetup::check`] makes a [`Position`] of it.
pub(crate) struct PositionSetup {
    pub rules: Arc<Rules>,
    /// The seat that decides.
    pub seat: Seat,
    /// One for each seat.
    pub grids: Vec<GridSetup>,
    /// The last card is on top.
    pub pile: Vec<Card>,
    pub held: Option<Card>,
    pub hole: u32,
    pub playoff: bool,
    pub dealer: Seat,
    pub went_out: Option<Seat>,
    /// The seat that went out in the hole before, or won or lost it, which some rules let start this one.
    pub went_out_before: Option<Seat>,
    /// The unseen cards that came from reshuffles. All others are left from the deal.
    pub pools: Vec<PoolSetup>,
    /// The steps that are done of the power of the pile's top card, if it is in use.
    pub power_step: Option<usize>,
    /// The seat has had its turn, and may knock.
    pub turn_end: bool,
    /// The cards chosen for a swap or an exchange.
    pub chosen: Vec<(Seat, Slot)>,
}

/// One seat of a [`PositionSetup`].
#[derive(Default)]
pub(crate) struct GridSetup {
    /// Empty if the seat was not dealt this hole.
    pub slots: Vec<SlotSetup>,
    pub total: i32,
    pub turns: u32,
    pub left: bool,
    /// Empty if all are 0.
    pub times_met: Vec<u8>,
}

/// What lies in a slot, and who knows it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SlotSetup {
    FaceUp(Card),
    Gone,
    /// Face down, and nobody has seen it.
    Unseen,
    /// Face down, and only its own seat knows it. In another seat's grid it is [`Card::UNKNOWN`].
    Private(Card),
    /// Face down, but every seat saw it go there.
    Public(Card),
    /// Face down, and known to just these seats, some of them not its own. It is
    /// [`Card::UNKNOWN`] unless the deciding seat is among them.
    Spied(Card, Seats),
}

/// The unseen cards of one reshuffle, and where they lie.
pub(crate) struct PoolSetup {
    pub cards: Vec<Card>,
    /// The stock is part of it.
    pub stock: bool,
    pub slots: Vec<(Seat, Slot)>,
}

impl SlotSetup {
    /// The card as the deciding seat sees it.
    pub fn card(self) -> Card {
        match self {
            SlotSetup::FaceUp(card)
            | SlotSetup::Private(card)
            | SlotSetup::Public(card)
            | SlotSetup::Spied(card, _) => card,
            SlotSetup::Gone => Card::GONE,
            SlotSetup::Unseen => Card::UNKNOWN,
        }
    }
}

impl GridSetup {
    pub(super) fn those(&self, wanted: impl Fn(SlotSetup) -> bool) -> Slots {
        let slots = self.slots.iter().enumerate();
        slots.filter(|&(_, &slot)| wanted(slot)).map(|(slot, _)| Slot::new(slot)).collect()
    }

    pub(super) fn face_down(&self) -> Slots {
        self.those(|slot| !matches!(slot, SlotSetup::FaceUp(_) | SlotSetup::Gone))
    }

    /// The slots whose cards its seat has seen.
    pub(super) fn opened(&self) -> Slots {
        self.those(|slot| slot != SlotSetup::Unseen)
    }

    pub(super) fn hand(&self) -> Hand {
        Hand::new(&Vec::from_iter(self.slots.iter().map(|slot| slot.card())))
    }
}

impl PositionSetup {
    /// `seat` is the viewer's, and has a decision.
    pub fn of(view: &View<'_>, seat: Seat) -> PositionSetup {
        let grid = |seat| {
            let (hand, state) = (view.hand(seat), view.game.grid(seat));
            let slot = |slot| match hand.at(slot) {
                Card::GONE => SlotSetup::Gone,
                card if state.spied.contains(slot) => {
                    SlotSetup::Spied(card, view.knowers(seat, slot))
                }
                _ if state.unknown.contains(slot) => SlotSetup::Unseen,
                card if state.secret.contains(slot) => SlotSetup::Private(card),
                card if state.face_down.contains(slot) => SlotSetup::Public(card),
                card => SlotSetup::FaceUp(card),
            };
            let slots = view.rules().slots().iter().filter(|_| view.dealt().contains(seat));
            GridSetup {
                slots: slots.map(slot).collect(),
                total: view.total(seat),
                turns: view.turns(seat),
                left: !view.present().contains(seat),
                times_met: view.times_met(seat).into(),
            }
        };
        let chosen = |seat| view.chosen(seat).iter().map(move |slot| (seat, slot));
        let unknown = |seat| view.unknown(seat).iter().map(move |slot| (seat, slot));
        let pool = |pool| PoolSetup {
            cards: view.pool(pool).cards().collect(),
            stock: pool == view.stock_pool(),
            slots: (view.dealt().iter().flat_map(unknown))
                .filter(|&(seat, slot)| view.pool_of(seat, slot) == pool)
                .collect(),
        };
        let pools = (1..view.pool_count()).map(pool).filter(|pool| !pool.cards.is_empty());
        PositionSetup {
            rules: view.rules().clone(),
            seat,
            grids: view.seats().iter().map(grid).collect(),
            pile: view.pile().into(),
            held: view.held(),
            hole: view.hole(),
            playoff: view.is_playoff(),
            dealer: view.game.dealer,
            went_out: view.went_out(),
            went_out_before: view.game.went_out_before.filter(|_| view.phase() == Phase::TeeOff),
            pools: pools.collect(),
            power_step: view.power().map(|(_, step)| step),
            turn_end: view.phase() == Phase::TurnEnd,
            chosen: view.seats().iter().flat_map(chosen).collect(),
        }
    }

    pub(super) fn grid(&self, seat: Seat) -> &GridSetup {
        &self.grids[seat.index()]
    }

    pub(crate) fn seats(&self, wanted: impl Fn(&GridSetup) -> bool) -> Seats {
        Seats::below(self.grids.len()).iter().filter(|&seat| wanted(self.grid(seat))).collect()
    }

    pub(super) fn playing(&self) -> Seats {
        self.seats(|grid| !grid.slots.is_empty() && !grid.left)
    }

    /// The seats that have yet to open all their cards.
    pub(super) fn teeing_off(&self) -> Seats {
        // An exchange can leave a seat knowing fewer cards than it opened.
        let played = self.power_step.is_some()
            || self.turn_end
            || self.grids.iter().any(|grid| grid.turns > 0);
        if played && self.rules.has_exchanges() {
            return Seats::NONE;
        }
        self.playing() & self.seats(|grid| grid.opened().len() < self.rules.tee_off_cards())
    }

    /// The seats that play after the deciding one and before `out`, and the deciding one itself.
    pub(super) fn last_turns(&self, out: Seat) -> Seats {
        let count = self.grids.len();
        let from_here = (0..count).map(|step| Seat::new((self.seat.index() + step) % count));
        self.playing() & from_here.take_while(|&seat| seat != out).collect()
    }

    /// The cards that the deciding seat can see.
    pub(super) fn seen(&self) -> impl Iterator<Item = Card> {
        let grids = self.grids.iter().flat_map(|grid| &grid.slots).map(|slot| slot.card());
        grids.filter(|card| card.is_real()).chain(self.pile.iter().copied()).chain(self.held)
    }

    /// It must come from a view, or have passed the checks.
    pub(super) fn build(mut self) -> Position {
        let (size, teeing_off) = (self.rules.grid_size(), self.teeing_off());
        let mut game = Match::new(self.rules.clone(), self.grids.len()).expect("the seats fit");
        game.step = match self.held {
            _ if !teeing_off.is_empty() => NextStep::TeeOff,
            Some(_) => NextStep::Holding,
            None if self.power_step.is_some() => NextStep::Power,
            None if self.turn_end => NextStep::TurnEnd,
            None => NextStep::Turn,
        };
        game.present = self.seats(|grid| !grid.left);
        (game.dealt, game.playing) = (self.seats(|grid| !grid.slots.is_empty()), self.playing());
        game.pending = self.went_out.map_or(teeing_off, |out| self.last_turns(out));
        (game.hole, game.playoff, game.dealer) = (self.hole, self.playoff, self.dealer);
        (game.turn, game.held) = (self.seat, self.held.unwrap_or(Card::UNKNOWN));
        (game.went_out, game.power_step) = (self.went_out, self.power_step.unwrap_or(0) as u8);
        let chosen = self.chosen.iter().map(|&(_, slot)| slot).collect();
        game.chosen = self.chosen.first().map(|&(owner, _)| (owner, chosen));
        game.went_out_before = self.went_out_before.filter(|_| !teeing_off.is_empty());
        for (index, grid) in self.grids.iter().enumerate() {
            game.grids[index] = SeatState {
                slots: grid.those(|slot| slot != SlotSetup::Gone),
                face_down: grid.face_down(),
                unknown: grid.those(|slot| slot == SlotSetup::Unseen),
                secret: grid
                    .those(|slot| matches!(slot, SlotSetup::Unseen | SlotSetup::Private(_))),
                spied: Slots::NONE,
                total: grid.total,
                times_met: std::array::from_fn(|at| grid.times_met.get(at).copied().unwrap_or(0)),
                moves: 0,
                turns: grid.turns as u16,
                // Those still in a playoff have outlasted any others with their total.
                playoffs: (self.playoff && !grid.slots.is_empty()).into(),
                outlasted_by: if grid.left { game.present.len() as u8 } else { 0 },
            };
            game.cards[index * size..][..grid.slots.len()].copy_from_slice(&grid.hand());
            for (slot, holds) in self.rules.slots().iter().zip(&grid.slots) {
                if let SlotSetup::Spied(_, knowers) = *holds {
                    game.keep_secret(Seat::new(index), slot, knowers);
                }
            }
        }
        game.rest[..self.pile.len()].copy_from_slice(&self.pile);
        game.pile_len = self.pile.len();

        let mut from_deal: Counts = self.rules.deck(self.grids.len()).iter().copied().collect();
        let pooled = self.pools.iter().flat_map(|pool| pool.cards.iter().copied());
        self.seen().chain(pooled).for_each(|card| from_deal[card] -= 1);
        // A pool's number means nothing, so equal positions must give their pools equal ones.
        for pool in &mut self.pools {
            pool.cards.sort();
            pool.slots.sort();
        }
        self.pools.sort_by(|a, b| a.slots.cmp(&b.slots));
        let mut stock = Vec::new();
        for (number, pool) in (1..).zip(&self.pools) {
            for (&(seat, slot), &card) in pool.slots.iter().zip(&pool.cards) {
                let place = game.place(seat, slot);
                (game.cards[place], game.pools[place]) = (card, number);
            }
            stock.extend(&pool.cards[pool.slots.len()..]);
            if pool.stock {
                game.stock_pool = number;
            }
        }
        let mut from_deal = from_deal.cards();
        let unknown = game.cards.iter_mut().filter(|card| **card == Card::UNKNOWN);
        unknown.zip(&mut from_deal).for_each(|(place, card)| *place = card);
        stock.extend(from_deal);
        game.stock_top = limits::DECK - stock.len();
        game.rest[game.stock_top..].copy_from_slice(&stock);
        Position { game, seat: self.seat }
    }
}
