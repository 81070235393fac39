//! A view as one row of small numbers, laid out as `layout` says. It reads nothing but the view.

use std::array::from_fn;

use super::row::Row;
use crate::game::{Phase, View};
use crate::rules::{Card, Counts, Rules, Seat, SlotBytes, limits};

/// The greatest size of an entry, plus or minus.
pub(super) const MOST: i32 = i8::MAX as i32;
/// More holes than this to come all look alike.
pub(super) const HOLES_AHEAD: u32 = 18;

/// Writes the observations of one game at one size of table.
#[derive(Clone)]
pub(super) struct ObservationEncoder {
    deck: Counts,
    kinds: u8,
    seats: usize,
    has_secrets: bool,
    /// The entries up to `to_target`, which all rules have.
    usual_size: usize,
    /// Some field follows those.
    has_extras: bool,
}

impl ObservationEncoder {
    pub fn new(rules: &Rules, seats: usize) -> ObservationEncoder {
        let (kinds, has_secrets) = (rules.cards().len(), rules.has_secrets());
        let for_each_seat = rules.grid_size() * (1 + usize::from(has_secrets)) + 4;
        ObservationEncoder {
            deck: rules.deck(seats).iter().copied().collect(),
            kinds: kinds as u8,
            seats,
            has_secrets,
            usual_size: seats * for_each_seat + kinds + 9,
            has_extras: rules.has_choose() || rules.counters().next().is_some(),
        }
    }

    /// Appends a view's observation. With no seat of its own, the viewer counts from seat 0.
    pub fn encode(&self, view: &View<'_>, out: &mut Vec<u8>) {
        let order =
            SeatOrder { own: view.viewer().seat().unwrap_or(Seat::new(0)), count: self.seats };
        Row::append(out, self.usual_size, |row| self.encode_usual(view, order, row));
        if self.has_extras {
            encode_extras(view, order.seats(), out);
        }
    }

    #[inline(always)]
    fn encode_usual(&self, view: &View<'_>, order: SeatOrder, row: &mut Row<'_>) {
        let (rules, SeatOrder { own, count }) = (&**view.rules(), order);
        // Taking what shows from the deck is quicker than counting the stock. The two markers'
        // counts wrap around, and are never read.
        let mut unseen = self.deck;
        let mut see = |card: Card| unseen[card] = unseen[card].wrapping_sub(1);
        let [mut playing, mut unknown, mut strokes, mut leads] = [[0; limits::SEATS]; 4];
        let mut highest = i32::MIN;
        for (place, seat) in (0..limits::SEATS).zip(order.seats()) {
            let hand = view.hand(seat);
            row.put_first(hand.len(), hand.indices().map(|eight| self.codes(eight)).to_bytes());
            hand.iter().copied().for_each(&mut see);
            playing[place] = view.playing().contains(seat).into();
            unknown[place] = view.unknown_to_owner(seat).len() as u8;
            strokes[place] = number(rules.strokes(&hand));
            if let Some(other) = place.checked_sub(1) {
                leads[other] = number(view.total(seat).saturating_sub(view.total(own)));
            }
            highest = highest.max(view.total(seat));
        }
        view.pile().iter().copied().for_each(&mut see);
        see(view.held().unwrap_or(Card::UNKNOWN));

        for seat in order.seats().take_while(|_| self.has_secrets) {
            let down = view.face_down(seat);
            let known = down - view.unknown_to_owner(seat);
            let cases = down.flags().zip(known.flags(), |down, known| down + known);
            row.put_first(rules.grid_size(), cases.to_bytes());
        }
        let phase = match view.phase() {
            Phase::Waiting | Phase::TeeOff => 0,
            Phase::Turn => 1,
            Phase::Holding => 2,
            Phase::Scoring | Phase::Ended => 3,
            Phase::Power => 4,
            Phase::TurnEnd => 5,
        };
        let unshown = if view.phase() == Phase::Holding { Card::UNKNOWN } else { Card::GONE };
        let pile_top = view.pile().last().copied().unwrap_or(Card::GONE);
        row.put([self.code(pile_top), self.code(view.held().unwrap_or(unshown))]);
        let counts: [u8; 64] = from_fn(|kind| unseen[Card::new(kind)].min(MOST as u16) as u8);
        row.put_first(self.kinds.into(), counts);
        row.put([number(view.stock_size() as i32), phase]);
        row.put([
            order.place(view.turn()),
            order.place(view.went_out()),
            order.place(view.dealer()),
        ]);
        row.put_first(count, playing);
        row.put_first(count, unknown);
        row.put_first(count, strokes);

        let (hole, length) = (&rules.spec().hole, &rules.spec().r#match);
        row.put([number(hole.max_turns.saturating_sub(view.turns(own)) as i32)]);
        row.put_first(count - 1, leads);
        let holes_left = length.holes.unwrap_or(length.max_holes).saturating_sub(view.hole());
        let to_target = length.target.map_or(MOST, |target| target.saturating_sub(highest).max(0));
        row.put([holes_left.min(HOLES_AHEAD) as u8, number(to_target)]);
    }

    /// The two markers follow the kinds of card: first the unknown one, then the absent one.
    #[inline]
    fn code(&self, card: Card) -> u8 {
        self.codes(card.index() as u64) as u8
    }

    /// The same for eight cards, whose indices are the bytes of a word.
    #[inline]
    fn codes(&self, cards: u64) -> u64 {
        let first_marker = Card::UNKNOWN.index() as u64;
        let markers = (cards + (0x80 - first_marker) * SlotBytes::ONES) >> 7 & SlotBytes::ONES;
        cards - markers * (first_marker - u64::from(self.kinds))
    }
}

/// The seats as an observer counts them: itself first, and then to its left.
#[derive(Clone, Copy)]
struct SeatOrder {
    own: Seat,
    count: usize,
}

impl SeatOrder {
    #[inline]
    fn seats(self) -> impl Iterator<Item = Seat> + Clone {
        (0..self.count).map(move |place| Seat::new(self.wrap(self.own.index() + place)))
    }

    /// A seat's place in the order. The place after the last stands for none.
    #[inline]
    fn place(self, seat: Option<Seat>) -> u8 {
        seat.map_or(self.count, |seat| self.wrap(seat.index() + self.count - self.own.index()))
            as u8
    }

    #[inline]
    fn wrap(self, index: usize) -> usize {
        index.min(index.wrapping_sub(self.count))
    }
}

/// The fields that only some rules have. `seats` begins with the observer's.
#[inline(never)]
fn encode_extras(view: &View<'_>, seats: impl Iterator<Item = Seat> + Clone, out: &mut Vec<u8>) {
    let rules = view.rules();
    let places =
        || seats.clone().flat_map(|seat| rules.slots().iter().map(move |slot| (seat, slot)));
    if rules.has_choose() {
        out.extend(seats.clone().next().map(|own| own.index() as u8));
        out.extend(places().map(|(seat, slot)| u8::from(view.chosen(seat).contains(slot))));
    }
    if !rules.spec().powers.is_empty() {
        let step = view.power().map(|(power, step)| (power.steps[step] as u8 + 1, step as u8));
        out.extend(<[u8; 2]>::from(step.unwrap_or_default()));
        for (seat, slot) in places() {
            let (present, knowers) = (view.slots(seat).contains(slot), view.knowers(seat, slot));
            out.extend(seats.clone().map(|knower| u8::from(present && knowers.contains(knower))));
            out.extend(std::iter::repeat_n(0, rules.seat_counts().end() - view.seats().len()));
        }
    }
    seats.clone().for_each(|seat| out.extend(view.times_met(seat)));
}

#[inline]
fn number(value: i32) -> u8 {
    value.clamp(-MOST, MOST) as u8
}
