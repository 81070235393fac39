//! A quick estimate of what each move is worth, under any rules. It is the first guess of the
//! rollouts, and it plays every seat in them. It reads only a view, so a look is worth something
//! there just as far as it changes later moves.

use super::layout::{Layout, cards_of};
use super::position::improved;
use crate::game::{Move, Phase, View};
use crate::rules::spec::PowerStep;
use crate::rules::{Card, Hand, Seat, Slot, Slots};

// These are in standard deviations of a card's value, and the same for every game.

/// What it costs not to know one of one's own cards, while there are turns to come.
const DOUBT: f32 = 0.3;
/// What it is worth to see a card of another seat.
const SPYING: f32 = 0.1;
/// What a seat is likely to gain by its last turn.
const LAST_TURN: f32 = 0.35;
/// The lead that a seat wants in order to go out, and how much less after each turn.
const MARGIN: (f32, f32) = (0.6, 0.06);

/// The turns after which a seat's hidden cards are taken to get no better.
const TURNS: usize = 16;

pub(super) struct Heuristic<'a> {
    layout: &'a Layout,
    /// The standard deviation of a card's value.
    pub spread: f32,
    /// The mean of a hidden card that its own seat knows, after each number of turns.
    kept: [f32; TURNS],
}

/// One seat's decision.
struct Situation<'a> {
    heuristic: &'a Heuristic<'a>,
    view: &'a View<'a>,
    seat: Seat,
    hand: Hand,
    /// What one of its own unknown cards is taken to count, doubt included.
    unknown: f32,
    doubt: f32,
    /// The estimate of `hand`.
    now: f32,
}

impl<'a> Heuristic<'a> {
    pub fn new(layout: &'a Layout) -> Heuristic<'a> {
        let (deck, mut kept) = (&layout.deck, [layout.deck.mean; TURNS]);
        let share = 1.6 / layout.rules.grid_size() as f32;
        for turns in 1..TURNS {
            kept[turns] = improved(layout, deck, kept[turns - 1], share);
        }
        Heuristic { layout, spread: deck.variance.sqrt().max(0.5), kept }
    }

    /// Visits each of a seat's legal moves, with about the strokes of lead that it gains.
    pub fn worths(&self, view: &View<'_>, seat: Seat, mut visit: impl FnMut(Move, f32)) {
        let doubt = if view.went_out().is_some() { 0.0 } else { DOUBT * self.spread };
        let (hand, unknown) = (view.hand(seat), self.layout.deck.mean + doubt);
        let mut situation =
            Situation { heuristic: self, view, seat, hand, unknown, doubt, now: 0.0 };
        situation.now = situation.estimate(&hand);
        let legal = view.legal();
        let drawing = if legal.draw_stock { situation.drawing(legal.take_discard) } else { 0.0 };
        legal.iter().for_each(|mv| visit(mv, situation.worth(mv, drawing)));
    }

    /// The first of the moves that are worth most.
    pub fn choose(&self, view: &View<'_>, seat: Seat) -> Move {
        let mut best = (Move::Pass, f32::NEG_INFINITY);
        self.worths(view, seat, |mv, worth| {
            if worth > best.1 {
                best = (mv, worth);
            }
        });
        best.0
    }
}

impl Situation<'_> {
    fn worth(&self, mv: Move, drawing: f32) -> f32 {
        let (view, spread) = (self.view, self.heuristic.spread);
        let card = view.held().or(view.pile().last().copied()).unwrap_or(Card::UNKNOWN);
        let (face_down, chosen) = (view.face_down(self.seat), view.chosen(self.seat));
        let finishing = |slot| {
            let last = face_down == Slots::only(slot) && view.rules().spec().hole.all_face_up;
            if last && view.went_out().is_none() { self.going_out() } else { 0.0 }
        };
        let learning = |slot| if self.hand.at(slot).is_real() { 0.0 } else { self.doubt };
        match mv {
            Move::Flip(_) if view.phase() == Phase::TeeOff => 0.0,
            Move::Flip(slot) => learning(slot) + finishing(slot),
            Move::DrawStock => drawing,
            Move::TakeDiscard(slot) | Move::Swap(slot) if chosen.is_empty() => {
                let shows = !view.rules().spec().turn.swap_face_down;
                self.gain(Slots::only(slot), card) + if shows { finishing(slot) } else { 0.0 }
            }
            Move::TakeDiscard(slot) | Move::Swap(slot) => match self.equals(slot) {
                equals if (chosen - equals).is_empty() => {
                    self.gain(chosen | Slots::only(slot), card)
                }
                _ => -2.0 * spread,
            },
            Move::DiscardAndFlip(slot) => self.discarding(card) + learning(slot) + finishing(slot),
            Move::Discard => self.discarding(card),
            Move::Knock => drawing + self.going_out(),
            Move::Pass => 0.0,
            Move::Choose(owner, slot) => match view.power() {
                Some((power, step)) => self.targeting(power.steps[step], owner, slot),
                None => match self.equals(slot) {
                    equals if (chosen - equals).is_empty() && (equals - chosen).len() > 1 => {
                        self.gain(equals, card)
                    }
                    _ => -3.0 * spread,
                },
            },
        }
    }

    fn estimate(&self, hand: &Hand) -> f32 {
        let unknown = hand.iter().filter(|&&card| card == Card::UNKNOWN).count();
        self.view.rules().strokes(hand) as f32 + unknown as f32 * self.unknown
    }

    /// What it gains to replace the cards in some slots with one card.
    fn gain(&self, slots: Slots, card: Card) -> f32 {
        let emptied = slots.iter().fold(self.hand, |hand, slot| hand.with(slot, Card::GONE));
        self.now - self.estimate(&slots.first().map_or(emptied, |slot| emptied.with(slot, card)))
    }

    /// The slots that one swap could replace along with this one, as far as the seat knows.
    fn equals(&self, slot: Slot) -> Slots {
        let (card, movable) = (self.hand.at(slot), self.movable(self.seat));
        if card.is_real() && self.view.rules().spec().turn.swap_several {
            movable.iter().filter(|&other| self.hand.at(other) == card).collect()
        } else {
            Slots::only(slot)
        }
    }

    fn movable(&self, seat: Seat) -> Slots {
        let locks = self.view.rules().spec().turn.lock_face_up;
        if locks { self.view.face_down(seat) } else { self.view.slots(seat) }
    }

    /// The mean gain of a draw, with the cards as likely as in a full deck.
    fn drawing(&self, slots: Slots) -> f32 {
        let layout = self.heuristic.layout;
        let worst = slots.iter().map(|slot| self.gain(self.equals(slot), Card::GONE));
        let worst = worst.fold(f32::MIN, f32::max);
        // A card that the seat holds already is the likeliest to make a pattern.
        let held = self.hand.iter().fold(0, |bits: u64, card| bits | 1 << card.index());
        let pairing = if layout.rules.spec().patterns.is_empty() { 0 } else { held };
        let mut last_power = None;
        let drawn = |card: Card| {
            let kept = match pairing >> card.index() & 1 {
                0 => worst - layout.value(card),
                _ => {
                    slots.iter().map(|slot| self.gain(Slots::only(slot), card)).fold(0.0, f32::max)
                }
            };
            // Cards with one power lie together in most decks.
            let power = layout.rules.power(card).map(std::ptr::from_ref);
            let known = last_power.filter(|&(last, _)| last == power);
            let discarded = known.map_or_else(|| self.discarding(card), |(_, worth)| worth);
            last_power = Some((power, discarded));
            layout.deck.of(card) * kept.max(discarded)
        };
        cards_of(layout.deck.possible).map(drawn).sum()
    }

    /// The worth of any power that a card has.
    fn discarding(&self, card: Card) -> f32 {
        let Some(power) = self.view.rules().power(card) else { return 0.0 };
        let own = if self.view.unknown(self.seat).is_empty() { 0.0 } else { self.doubt };
        let other = SPYING / DOUBT * self.doubt;
        let step = |step: &PowerStep| match step {
            PowerStep::LookOwn => own,
            PowerStep::LookOther => other,
            PowerStep::LookAny => own.max(other),
            PowerStep::Exchange | PowerStep::ExchangeAny => {
                let given = self
                    .movable(self.seat)
                    .iter()
                    .map(|slot| self.gain(Slots::only(slot), Card::GONE));
                self.exchanging(given.fold(f32::MIN, f32::max), self.cheapest()).max(0.0)
            }
        };
        power.steps.iter().map(step).sum()
    }

    /// The worth of using a step of a power on one card.
    fn targeting(&self, step: PowerStep, owner: Seat, slot: Slot) -> f32 {
        let (view, own) = (self.view, owner == self.seat);
        let idle = -0.01 * self.heuristic.spread;
        if !step.exchanges() {
            // Another seat's own choice is the card most worth taking.
            let chosen = if view.unknown_to_owner(owner).contains(slot) { 1.0 } else { 1.1 };
            let worth = if own { DOUBT } else { SPYING * chosen } * self.heuristic.spread;
            return if view.unknown(owner).contains(slot) { worth } else { idle };
        }
        let giving = |slot| self.gain(Slots::only(slot), Card::GONE);
        match view.chosen(self.seat).first() {
            Some(given) => self.exchanging(giving(given), self.cost(owner, slot)),
            None if own => self.exchanging(giving(slot), self.cheapest()),
            None => idle,
        }
    }

    /// An exchange changes another seat's score too.
    fn exchanging(&self, given: f32, taken: f32) -> f32 {
        (given - taken) * (1.0 + 1.0 / (self.view.playing().len() - 1).max(1) as f32)
    }

    /// The least that a card of another seat would count for this one.
    fn cheapest(&self) -> f32 {
        let safe = self.view.went_out().filter(|_| self.view.rules().spec().hole.protect_out);
        let others = self.others().filter(|&other| Some(other) != safe);
        let costs = others
            .flat_map(|other| self.movable(other).iter().map(move |slot| self.cost(other, slot)));
        costs.fold(1e6, f32::min)
    }

    /// What another seat's card would count for this one, doubt included.
    fn cost(&self, owner: Seat, slot: Slot) -> f32 {
        match self.view.hand(owner).at(slot) {
            Card::UNKNOWN => self.hidden(owner, slot) + self.doubt,
            card => self.heuristic.layout.value(card),
        }
    }

    /// What an unknown card of another seat is likely to count.
    fn hidden(&self, owner: Seat, slot: Slot) -> f32 {
        let turns = match self.view.unknown_to_owner(owner).contains(slot) {
            true => 0,
            false => turns_kept(self.view, owner) as usize,
        };
        self.heuristic.kept[turns.min(TURNS - 1)]
    }

    fn others(&self) -> impl Iterator<Item = Seat> {
        self.view.playing().iter().filter(|&other| other != self.seat)
    }

    /// What it is worth to go out now: more, the further the seat leads the best of the others.
    fn going_out(&self) -> f32 {
        let (view, spread) = (self.view, self.heuristic.spread);
        let strokes = |other| {
            let hidden = view.unknown(other).iter().map(|slot| self.hidden(other, slot));
            view.rules().strokes(&view.hand(other)) as f32 + hidden.sum::<f32>()
        };
        let last_turn = if view.rules().spec().hole.last_turn { LAST_TURN } else { 0.0 };
        let wanted = last_turn + MARGIN.0 - MARGIN.1 * view.turns(self.seat) as f32;
        let best = self.others().map(strokes).fold(1e6, f32::min);
        0.5 * (best - self.now - wanted * spread)
    }
}

/// How many turns of improvement to expect of the cards that a seat knows. One that went out is
/// likely to have done better than usual.
pub(super) fn turns_kept(view: &View<'_>, seat: Seat) -> u32 {
    view.turns(seat) + if view.went_out() == Some(seat) { 2 } else { 0 }
}
