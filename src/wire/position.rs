//! The position in a view that a deciding seat was sent.

use std::sync::Arc;

use super::event_in::{card_from_name, seats};
use super::{Malformed, seat_from_proto};
use crate::game::{GridSetup, Match, PoolSetup, Position, PositionSetup, SlotSetup};
use crate::proto::{self, Phase};
use crate::rules::{Card, Rules, Seats, limits};

/// A view leaves out two things. Under rules with no powers, the seat's own face-down cards are
/// taken to be unknown to the others, and no seat is taken to have gone out in the hole before.
pub(crate) fn position_from_view(
    rules: Arc<Rules>,
    view: &proto::View,
) -> Result<Position, Malformed> {
    let table = Match::new(rules.clone(), view.grids.len());
    let table = table.map_err(|error| Malformed(error.to_string()))?;
    let own = seat_from_proto(&table, view.seat)?;
    let on_turn =
        matches!(view.phase(), Phase::Turn | Phase::Holding | Phase::Power | Phase::TurnEnd)
            && view.turn == view.seat;
    if !on_turn && view.phase() != Phase::TeeOff {
        return Err(Malformed(format!("seat {own} has no decision in this view")));
    }
    let card = |card: &proto::Card| card_from_name(&rules, &card.name);
    let grid = |(seat, grid): (_, &proto::Grid)| {
        let slot = |slot: &proto::Slot| {
            Ok(match slot.card.as_ref().map(card).transpose()? {
                Some(card)
                    if slot.known_to_owner && slot.known_to.len() + 1 == view.grids.len() =>
                {
                    SlotSetup::Public(card)
                }
                card if !slot.known_to.is_empty() => {
                    let owner = if slot.known_to_owner { Seats::only(seat) } else { Seats::NONE };
                    SlotSetup::Spied(
                        card.unwrap_or(Card::UNKNOWN),
                        owner | seats(&table, &slot.known_to)?,
                    )
                }
                None if slot.gone => SlotSetup::Gone,
                None if slot.known_to_owner => SlotSetup::Private(Card::UNKNOWN),
                None => SlotSetup::Unseen,
                Some(card) if slot.face_up => SlotSetup::FaceUp(card),
                Some(card) if seat == own => SlotSetup::Private(card),
                Some(card) => SlotSetup::Public(card),
            })
        };
        let slots = grid.slots.iter().map(slot).collect::<Result<_, Malformed>>()?;
        let times_met = grid.times_met.iter().map(|&times| times.min(255) as u8).collect();
        Ok(GridSetup { slots, total: grid.total(), turns: grid.turns, left: grid.left, times_met })
    };
    let grids = || table.seats().iter().zip(&view.grids);
    let places = |wanted: &dyn Fn(&proto::Slot) -> bool| {
        let slots = grids().flat_map(|(seat, grid)| {
            let slots = rules.slots().iter().zip(&grid.slots);
            slots.filter(|(_, sent)| wanted(sent)).map(move |(slot, _)| (seat, slot))
        });
        Vec::from_iter(slots)
    };
    let pool = |(number, pool): (u32, &proto::Pool)| {
        let copies = |(card, &count)| std::iter::repeat_n(card, count as usize);
        PoolSetup {
            cards: rules.cards().zip(&pool.counts).flat_map(copies).take(limits::DECK).collect(),
            stock: number == view.stock_pool,
            slots: places(&|sent| sent.pool == number),
        }
    };
    let pools = (0..).zip(&view.pools).skip(1).map(pool).filter(|pool| !pool.cards.is_empty());
    let setup = PositionSetup {
        rules: rules.clone(),
        seat: own,
        grids: grids().map(grid).collect::<Result<_, Malformed>>()?,
        pile: view.pile.iter().map(card).collect::<Result<_, _>>()?,
        held: view.held.as_ref().map(card).transpose()?,
        hole: view.hole,
        playoff: view.playoff,
        dealer: seat_from_proto(&table, view.dealer)?,
        went_out: view.went_out.map(|_| seat_from_proto(&table, view.went_out)).transpose()?,
        went_out_before: None,
        pools: pools.collect(),
        power_step: view.power.as_ref().map(|power| power.step_index as usize),
        turn_end: view.phase() == Phase::TurnEnd,
        chosen: places(&|sent| sent.chosen),
    };
    setup.check().map_err(|error| Malformed(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bots::{Bot, Random};
    use crate::game::{Dice, Move, Viewer};
    use crate::rules::Catalog;

    #[test]
    fn the_position_in_a_view_has_that_very_view() {
        let (mut dice, mut pooled) = (Dice::new(1), 0);
        for rules in Catalog::built_in().iter() {
            let mut game = Match::new(rules.with_holes(2).unwrap().into(), 4).unwrap();
            game.advance(&mut dice, drop);
            while let Some(seat) = game.deciding().iter().last() {
                let view = game.view(Viewer::Seat(seat));
                let sent = crate::wire::view(&view, 0);
                let position = position_from_view(view.rules().clone(), &sent).unwrap();
                assert_eq!(crate::env::arrays(&position.view()), crate::env::arrays(&view));
                let stock = |view: &crate::game::View<'_>| view.pool(view.stock_pool());
                assert!(view.stock_size() == 0 || stock(&position.view()) == stock(&view));
                pooled += usize::from(view.pool_count() > 1);
                // Drawing leads to reshuffles.
                let draws = view.legal().draw_stock && dice.below(8) > 0;
                let mv = if draws { Move::DrawStock } else { Random.choose(&view, &mut dice) };
                game.play(seat, mv, &mut dice, drop).unwrap();
            }
        }
        assert!(pooled > 0);
    }
}
