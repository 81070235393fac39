//! A view as one row of small numbers, laid out as `layout` says. It reads nothing but the view.

use crate::game::{Phase, View};
use crate::rules::{Card, Counts, Rules, Seat, limits};

/// The greatest size of an entry, plus or minus.
pub(super) const MOST: i32 = i8::MAX as i32;
/// More holes than this to come all look alike.
pub(super) const HOLES_AHEAD: u32 = 18;

/// Writes the observations of one game at one size of table.
#[derive(Clone)]
pub(super) struct ObservationEncoder {
    deck: Counts,
    kinds: u8,
    /// Some field follows `to_target`.
    has_extras: bool,
}

impl ObservationEncoder {
    pub fn new(rules: &Rules, seats: usize) -> ObservationEncoder {
        ObservationEncoder {
            deck: rules.deck(seats).iter().copied().collect(),
            kinds: rules.cards().len() as u8,
            has_extras: rules.has_choose() || rules.counters().next().is_some(),
        }
    }

    /// Appends a view's observation. With no seat of its own, the viewer counts from seat 0.
    pub fn encode(&self, view: &View<'_>, out: &mut Vec<u8>) {
        let (rules, count) = (view.rules(), view.seats().len());
        let own = view.viewer().seat().unwrap_or(Seat::new(0));
        let wrap = |index: usize| if index < count { index } else { index - count };
        let seats = (0..count).map(|step| Seat::new(wrap(own.index() + step)));
        let relative = |seat: Option<Seat>| {
            seat.map_or(count, |seat| wrap(seat.index() + count - own.index())) as u8
        };

        // Taking what shows from the deck is quicker than counting the stock. The two markers'
        // counts wrap around, and are never read.
        let mut unseen = self.deck;
        let mut see = |card: Card| unseen[card] = unseen[card].wrapping_sub(1);
        let mut strokes = [0; limits::SEATS];
        for (seat, strokes) in seats.clone().zip(&mut strokes) {
            let hand = view.hand(seat);
            out.extend(hand.iter().map(|&card| self.code(card)));
            hand.iter().copied().for_each(&mut see);
            *strokes = number(rules.strokes(&hand));
        }
        view.pile().iter().copied().chain(view.held()).for_each(see);

        if rules.has_secrets() {
            for seat in seats.clone() {
                let down = view.face_down(seat);
                let known = down - view.unknown_to_owner(seat);
                let case = |slot| u8::from(down.contains(slot)) + u8::from(known.contains(slot));
                out.extend(rules.slots().iter().map(case));
            }
        }
        let (phase, held) = match view.phase() {
            Phase::Waiting | Phase::TeeOff => (0, Card::GONE),
            Phase::Turn => (1, Card::GONE),
            Phase::Holding => (2, view.held().unwrap_or(Card::UNKNOWN)),
            Phase::Scoring | Phase::Ended => (3, Card::GONE),
            Phase::Power => (4, Card::GONE),
            Phase::TurnEnd => (5, Card::GONE),
        };
        let pile_top = view.pile().last().copied().unwrap_or(Card::GONE);
        out.extend([self.code(pile_top), self.code(held)]);
        let counts: [u8; limits::KINDS] =
            std::array::from_fn(|kind| unseen[Card::new(kind)].min(MOST as u16) as u8);
        out.extend_from_slice(&counts[..self.kinds.into()]);
        out.extend([
            number(view.stock_size() as i32),
            phase,
            relative(view.turn()),
            relative(view.went_out()),
            relative(view.dealer()),
        ]);
        out.extend(seats.clone().map(|seat| u8::from(view.playing().contains(seat))));
        out.extend(seats.clone().map(|seat| view.unknown_to_owner(seat).len() as u8));
        out.extend_from_slice(&strokes[..count]);

        let (hole, length) = (&rules.spec().hole, &rules.spec().r#match);
        out.push(number(hole.max_turns.saturating_sub(view.turns(own)) as i32));
        let totals = seats.clone().map(|seat| view.total(seat));
        out.extend(totals.clone().skip(1).map(|it| number(it.saturating_sub(view.total(own)))));
        let holes_left = length.holes.unwrap_or(length.max_holes).saturating_sub(view.hole());
        let highest = totals.max().unwrap_or(0);
        let to_target = length.target.map_or(MOST, |target| target.saturating_sub(highest).max(0));
        out.extend([holes_left.min(HOLES_AHEAD) as u8, number(to_target)]);
        if self.has_extras {
            encode_extras(view, seats, out);
        }
    }

    /// The two markers follow the kinds of card: first the unknown one, then the absent one.
    #[inline]
    fn code(&self, card: Card) -> u8 {
        (card.index() as u8).min(self.kinds) + u8::from(card == Card::GONE)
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
