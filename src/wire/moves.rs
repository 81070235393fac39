//! Moves, to and from the wire.

use super::{Malformed, required};
use crate::game::Move;
use crate::proto::{self, r#move::Kind};
use crate::rules::{Rules, Seat, Slot};

impl From<Move> for proto::Move {
    fn from(mv: Move) -> proto::Move {
        let slot = mv.slot().map(u32::from);
        let kind = match mv {
            Move::Flip(_) => Kind::Flip(proto::Flip { slot }),
            Move::DrawStock => Kind::DrawStock(proto::DrawStock {}),
            Move::TakeDiscard(_) => Kind::TakeDiscard(proto::TakeDiscard { slot }),
            Move::Swap(_) => Kind::Swap(proto::Swap { slot }),
            Move::DiscardAndFlip(_) => Kind::DiscardAndFlip(proto::DiscardAndFlip { slot }),
            Move::Discard => Kind::Discard(proto::Discard {}),
            Move::Knock => Kind::Knock(proto::Knock {}),
            Move::Pass => Kind::PassUp(proto::Pass {}),
            Move::Choose(seat, _) => Kind::Choose(proto::Choose { seat: Some(seat.into()), slot }),
        };
        proto::Move { kind: Some(kind) }
    }
}

pub(crate) fn move_from_proto(rules: &Rules, mv: Option<&proto::Move>) -> Result<Move, Malformed> {
    let slot = |slot| slot_from_proto(rules, slot);
    Ok(match required(mv.and_then(|mv| mv.kind), "the move")? {
        Kind::Flip(mv) => Move::Flip(slot(mv.slot)?),
        Kind::DrawStock(_) => Move::DrawStock,
        Kind::TakeDiscard(mv) => Move::TakeDiscard(slot(mv.slot)?),
        Kind::Swap(mv) => Move::Swap(slot(mv.slot)?),
        Kind::DiscardAndFlip(mv) => Move::DiscardAndFlip(slot(mv.slot)?),
        Kind::Discard(_) => Move::Discard,
        Kind::Knock(_) => Move::Knock,
        Kind::PassUp(_) => Move::Pass,
        Kind::Choose(mv) => match required(mv.seat, "the seat")? {
            seat if seat < rules.spec().seats.max => {
                Move::Choose(Seat::new(seat as usize), slot(mv.slot)?)
            }
            seat => return Err(Malformed(format!("there is no seat {seat}"))),
        },
    })
}

pub(super) fn slot_from_proto(rules: &Rules, slot: Option<u32>) -> Result<Slot, Malformed> {
    let (slot, last) = (required(slot, "the slot")?, rules.grid_size() - 1);
    rules
        .slot(slot)
        .ok_or_else(|| Malformed(format!("there is no slot {slot}; slots run from 0 to {last}")))
}
