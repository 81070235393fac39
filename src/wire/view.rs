//! Views and decisions, as messages. They are made from a [`View`] alone.
//!
//! Every move sends one, so they are written straight into bytes, under the field numbers of
//! `view.proto` and in their order. Building prost's messages takes 2.7 times the instructions
//! (`write_reply` in `benches/protobuf.rs`).
//!
//! A new field goes here and in `tests/reference.rs`. The tests fail until both agree on it.

use prost::Message;

use super::fields::FieldWriter;
use crate::game::{Match, View, Viewer};
use crate::proto::{self, Timestamp, r#move::Kind};
use crate::rules::{Card, Rules, Seat, Seats};

/// The bytes that most decisions fit in.
const USUAL_SIZE: usize = 640;

/// `seq` is the number of the last event that the view reflects.
pub(crate) fn view(view: &View<'_>, seq: u32) -> proto::View {
    decoded(&encoded_view(view, seq)).unwrap_or_default()
}

/// The bytes of a [`proto::View`].
pub(crate) fn encoded_view(view: &View<'_>, seq: u32) -> Vec<u8> {
    FieldWriter::encode(USUAL_SIZE, |out| write_view(out, view, seq))
}

/// The bytes of a seat's pending [`proto::Decision`].
pub(crate) fn encoded_decision(
    game: &Match,
    seat: Seat,
    seq: u32,
    time_left_ms: Option<u32>,
) -> Vec<u8> {
    let view = game.view(Viewer::Seat(seat));
    FieldWriter::encode(USUAL_SIZE, |out| {
        out.number(1, game.decision_id(seat));
        out.optional(2, Some(seat));
        out.nested(3, |out| write_view(out, &view, seq));
        let legal = view.legal();
        let moves = legal.iter().filter_map(|mv| proto::Move::from(mv).kind);
        moves.for_each(|kind| out.nested(4, |out| write_move(out, kind)));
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

fn write_view(out: &mut FieldWriter, view: &View<'_>, seq: u32) {
    let rules = view.rules();
    out.number(1, seq);
    out.optional(2, view.viewer().seat());
    out.number(3, proto::Phase::from(view.phase()) as u32);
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
    if let Some((power, step)) = view.power() {
        out.nested(17, |out| {
            out.text(1, &power.name);
            out.number(2, proto::PowerStep::from(power.steps[step]) as u32);
            out.number(3, step as u32);
        });
    }
}

fn write_grid(out: &mut FieldWriter, view: &View<'_>, seat: Seat) {
    let (rules, hand, face_down) = (view.rules(), view.hand(seat), view.face_down(seat));
    let (has_powers, chosen) = (!rules.spec().powers.is_empty(), view.chosen(seat));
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
            if has_powers && face_down.contains(slot) {
                let others = view.knowers(seat, slot) - Seats::only(seat);
                if !others.is_empty() {
                    out.numbers(6, others.iter().map(u32::from));
                }
            }
            out.number(7, chosen.contains(slot));
        });
    }
    out.signed(2, view.total(seat));
    out.number(3, view.turns(seat));
    out.number(4, !view.present().contains(seat));
    if view.dealt().contains(seat) {
        out.signed(5, rules.strokes(&hand));
    }
    if let times @ [_, ..] = view.times_met(seat) {
        out.numbers(6, times.iter().map(|&times| times.into()));
    }
}

fn write_move(out: &mut FieldWriter, kind: Kind) {
    let (field, first, second) = match kind {
        Kind::Flip(it) => (1, it.slot, None),
        Kind::DrawStock(_) => (2, None, None),
        Kind::TakeDiscard(it) => (3, it.slot, None),
        Kind::Swap(it) => (4, it.slot, None),
        Kind::DiscardAndFlip(it) => (5, it.slot, None),
        Kind::Discard(_) => (6, None, None),
        Kind::Knock(_) => (7, None, None),
        Kind::PassUp(_) => (8, None, None),
        Kind::Choose(it) => (9, it.seat, it.slot),
    };
    out.nested(field, |out| {
        out.optional(1, first);
        out.optional(2, second);
    });
}

#[inline]
fn write_card(out: &mut FieldWriter, field: u32, rules: &Rules, card: Card) {
    out.nested(field, |out| {
        out.text(1, rules.card_name(card));
        out.signed(2, rules.value(card));
    });
}
