//! Views and decisions, as messages. They are made from a [`View`] alone.
//!
//! Every move sends one, and building it card by card would cost several times the move itself. So
//! they are written straight into bytes, under the field numbers of `view.proto`.

use prost::Message;

use super::fields::Fields;
use crate::game::{Match, Phase, View, Viewer};
use crate::proto::{self, Timestamp};
use crate::rules::{Card, Rules, Seat};

/// The bytes that most decisions fit in.
const USUAL_SIZE: usize = 640;

/// `seq` is the number of the last event that the view reflects.
pub(crate) fn view(view: &View<'_>, seq: u32) -> proto::View {
    decoded(&encoded_view(view, seq)).unwrap_or_default()
}

/// The bytes of a [`proto::View`].
pub(crate) fn encoded_view(view: &View<'_>, seq: u32) -> Vec<u8> {
    Fields::encode(USUAL_SIZE, |out| write_view(out, view, seq))
}

/// The bytes of a seat's pending [`proto::Decision`].
pub(crate) fn encoded_decision(
    game: &Match,
    seat: Seat,
    seq: u32,
    time_left_ms: Option<u32>,
) -> Vec<u8> {
    let view = game.view(Viewer::Seat(seat));
    Fields::encode(USUAL_SIZE, |out| {
        out.number(1, game.decision_id(seat));
        out.optional(2, Some(seat));
        out.nested(3, |out| write_view(out, &view, seq));
        view.legal().iter().for_each(|mv| out.message(4, &proto::Move::from(mv)));
        if let Some(left) = time_left_ms {
            out.message(5, &Timestamp::from_millis(Timestamp::now().millis() + i64::from(left)));
        }
        out.optional(6, time_left_ms);
    })
}

/// The message in bytes that were written here; none if they are empty.
pub(crate) fn decoded<M: Message + Default>(bytes: &[u8]) -> Option<M> {
    (!bytes.is_empty()).then(|| M::decode(bytes).expect("`wire` writes what the protos describe"))
}

fn write_view(out: &mut Fields, view: &View<'_>, seq: u32) {
    let rules = view.rules();
    let phase = match view.phase() {
        Phase::Waiting => proto::Phase::Waiting,
        Phase::TeeOff => proto::Phase::TeeOff,
        Phase::Turn => proto::Phase::Turn,
        Phase::Holding => proto::Phase::Holding,
        Phase::Scoring => proto::Phase::Scoring,
        Phase::Ended => proto::Phase::Ended,
    };
    out.number(1, seq);
    out.optional(2, view.viewer().seat());
    out.number(3, phase as u32);
    out.number(4, view.hole());
    out.number(5, view.is_playoff());
    out.optional(6, view.dealer());
    out.optional(7, view.turn());
    out.optional(8, view.went_out());
    view.seats().iter().for_each(|seat| out.nested(9, |out| write_grid(out, view, seat)));
    view.pile().iter().for_each(|&card| write_card(out, 10, rules, card));
    out.number(11, view.stock_size() as u32);
    view.held().into_iter().for_each(|card| write_card(out, 12, rules, card));
    for pool in 0..if view.hole() == 0 { 0 } else { view.pool_count() } {
        let counts = view.pool(pool);
        out.nested(13, |out| out.numbers(1, rules.cards().map(|card| counts[card].into())));
    }
    out.number(14, view.stock_pool() as u32);
    out.number(15, rules.spec().grid.columns);
}

fn write_grid(out: &mut Fields, view: &View<'_>, seat: Seat) {
    let (rules, hand, face_down) = (view.rules(), view.hand(seat), view.face_down(seat));
    let known_to_owner = face_down - view.unknown_to_owner(seat);
    for slot in rules.slots().iter().filter(|_| view.dealt().contains(seat)) {
        let seen = hand.at(slot);
        out.nested(1, |out| {
            if seen.is_real() {
                write_card(out, 1, rules, seen);
            }
            out.number(2, seen != Card::GONE && !face_down.contains(slot));
            out.number(3, seen == Card::GONE);
            out.number(4, if seen == Card::UNKNOWN { view.pool_of(seat, slot) as u32 } else { 0 });
            out.number(5, known_to_owner.contains(slot));
        });
    }
    out.signed(2, view.total(seat));
    out.number(3, view.turns(seat));
    out.number(4, !view.present().contains(seat));
}

#[inline]
fn write_card(out: &mut Fields, field: u8, rules: &Rules, card: Card) {
    out.nested(field, |out| {
        out.text(1, rules.card_name(card));
        out.signed(2, rules.value(card));
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::{Dice, LeaveReason};
    use crate::rules::Catalog;

    fn check(game: &Match, seat: Seat) {
        let bytes = encoded_decision(game, seat, 300, Some(5000));
        let decision: proto::Decision = decoded(&bytes).unwrap();
        assert_eq!(decision.encode_to_vec(), bytes, "a field is unknown, or out of place");

        let view = game.view(Viewer::Seat(seat));
        let rules = view.rules();
        let card = |card| proto::Card {
            name: rules.card_name(card).into(),
            value: Some(rules.value(card)),
        };
        let sent = decision.view.clone().unwrap();
        let number = |seat: Option<Seat>| seat.map(u32::from);
        assert_eq!(
            (decision.decision_id, decision.seat, decision.time_left_ms),
            (game.decision_id(seat), number(Some(seat)), Some(5000))
        );
        assert!(decision.deadline.is_some());
        assert!(decision.legal_moves.into_iter().eq(view.legal().iter().map(proto::Move::from)));
        assert_eq!(
            [sent.seat, sent.dealer, sent.turn, sent.went_out],
            [Some(seat), view.dealer(), view.turn(), view.went_out()].map(number)
        );
        assert_eq!(
            [sent.seq, sent.hole, sent.columns],
            [300, view.hole(), rules.spec().grid.columns]
        );
        assert_eq!(
            (sent.stock_size as usize, sent.stock_pool as usize, sent.playoff),
            (view.stock_size(), view.stock_pool(), view.is_playoff())
        );
        assert_eq!(format!("{:?}", sent.phase()), format!("{:?}", view.phase()));
        assert_eq!(sent.held, view.held().map(card));
        assert!(sent.pile.into_iter().eq(view.pile().iter().copied().map(card)));
        let pooled: u32 = sent.pools.iter().flat_map(|pool| &pool.counts).sum();
        assert_eq!((sent.pools.len(), pooled as usize), (view.pool_count(), view.unseen().total()));
        assert_eq!(sent.grids.len(), view.seats().len());
        for (seat, grid) in view.seats().iter().zip(sent.grids) {
            assert_eq!(
                (grid.total, grid.turns, grid.left),
                (Some(view.total(seat)), view.turns(seat), !view.present().contains(seat))
            );
            for (slot, sent) in rules.slots().iter().zip(grid.slots) {
                let (seen, down) = (view.hand(seat).at(slot), view.face_down(seat).contains(slot));
                assert_eq!(sent.card, seen.is_real().then(|| card(seen)));
                assert_eq!((sent.gone, sent.face_up), (seen == Card::GONE, !down && !sent.gone));
                let known = down && !view.unknown_to_owner(seat).contains(slot);
                assert_eq!(sent.known_to_owner, known);
                if seen == Card::UNKNOWN {
                    assert_eq!(sent.pool as usize, view.pool_of(seat, slot));
                }
            }
        }
    }

    #[test]
    fn each_field_of_a_decision_is_written_under_its_own_number() {
        let mut dice = Dice::new(1);
        for rules in Catalog::built_in().iter() {
            let mut game = Match::new(rules.with_holes(2).unwrap().into(), 4).unwrap();
            for moves in 0.. {
                game.advance(&mut dice, drop);
                let Some(seat) = game.deciding().first() else { break };
                check(&game, seat);
                let legal = game.legal(seat);
                let mv = legal.get(dice.below(legal.len())).unwrap();
                let event = match moves {
                    40 => game.decide_leave(seat, LeaveReason::Resigned).unwrap(),
                    _ => game.decide(seat, mv, &mut dice).unwrap(),
                };
                game.apply(&event);
            }
        }
    }
}
