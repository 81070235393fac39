//! The baseline bot. It never changes, so that strength figures stay comparable: never tune it.

use std::hint::select_unpredictable;

use super::Bot;
use crate::game::{Dice, Move, View};
use crate::rules::{Card, Hand, Rules, Slot, Slots};

/// Makes whichever swap most lowers its grid's estimate. `docs/bots.md` defines it.
///
/// ```
/// # use backnine::{bots::*, game::*, rules::*};
/// # let mut dice = Dice::new(1);
/// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
/// # game.advance(&mut dice, drop);
/// // `game` is two seats of Play Nine, just dealt.
/// let view = game.view(Viewer::Seat(Seat::new(0)));
/// assert_eq!(Greedy.choose(&view, &mut dice), Move::Flip(Slot::new(0)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Greedy;

/// Estimates grids in strokes times the deck's size, so that every comparison is exact.
struct Estimator<'a> {
    rules: &'a Rules,
    stroke: i64,
    unknown_card: i64,
}

impl Estimator<'_> {
    fn estimate(&self, hand: &Hand) -> i64 {
        let unknown = hand.iter().filter(|&&card| card == Card::UNKNOWN).count() as i64;
        i64::from(self.rules.strokes(hand)) * self.stroke + unknown * self.unknown_card
    }

    /// The slot where a card gains most, the lowest on ties, and that gain.
    fn best_slot(&self, hand: &Hand, card: Card, slots: Slots) -> Option<(i64, Slot)> {
        let saved = self.rules.savings(hand, card);
        let gains = slots.iter().map(|slot| {
            let was_unknown = i64::from(hand.at(slot) == Card::UNKNOWN);
            (i64::from(saved(slot)) * self.stroke + was_unknown * self.unknown_card, slot)
        });
        gains.reduce(|best, next| select_unpredictable(next.0 > best.0, next, best))
    }
}

impl Bot for Greedy {
    fn choose(&self, view: &View<'_>, _: &mut Dice) -> Move {
        let (legal, rules) = (view.legal(), view.rules());
        let Some(seat) = view.viewer().seat() else { return Move::DrawStock };
        if let (Some(slot), false) = (legal.flip.first(), legal.draw_stock) {
            return Move::Flip(slot);
        }
        let seats = view.seats().len();
        let unknown_card = rules.deck_value(seats).into();
        let estimator = Estimator { rules, stroke: rules.deck(seats).len() as i64, unknown_card };
        let hand = view.hand(seat);

        // Only a timeout can find cards chosen, and the swap must then be finished.
        let must_swap = !view.chosen(seat).is_empty();
        if let Some(held) = view.held() {
            return match estimator.best_slot(&hand, held, legal.swap) {
                Some((gain, slot)) if gain > 0 || must_swap => Move::Swap(slot),
                _ => legal.discard_and_flip.first().map_or(Move::Discard, Move::DiscardAndFlip),
            };
        }
        let all_unknown = rules.grid_size() as i64 * unknown_card;
        if legal.knock
            && view.unknown(seat).is_empty()
            && 2 * estimator.estimate(&hand) <= all_unknown
        {
            return Move::Knock;
        }
        if legal.pass {
            return Move::Pass;
        }
        match view
            .pile()
            .last()
            .and_then(|&top| estimator.best_slot(&hand, top, legal.take_discard))
        {
            Some((gain, slot)) if gain >= 2 * estimator.stroke || must_swap => {
                Move::TakeDiscard(slot)
            }
            _ => Move::DrawStock,
        }
    }
}
