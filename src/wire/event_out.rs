//! The engine's events, as a log writes them.

use crate::game::{EndReason, Event, HoleScore, LeaveReason, Seed};
use crate::proto::{self, event::Kind};
use crate::rules::{Adjusted, Card, Hand, Rules, Seat, Slot};

/// The seed goes only into the event that ends the match.
pub(crate) fn event_to_proto(rules: &Rules, seed: &Seed, event: &Event) -> Kind {
    let name = |card: Card| rules.card_name(card).to_owned();
    let flipped = |seat: Seat, slot: Slot, card| proto::Flipped {
        seat: Some(seat.into()),
        slot: Some(slot.into()),
        card: name(card),
    };
    let swapped = |seat: Seat, slot: Slot, card, replaced| proto::Swapped {
        seat: Some(seat.into()),
        slot: Some(slot.into()),
        card: Some(name(card)),
        replaced: name(replaced),
        face_down: rules.spec().turn.swap_face_down,
    };
    match *event {
        Event::Picked(ref pick) => Kind::Picked(proto::Picked {
            seats: numbers(pick.seats.iter()),
            cards: names(rules, &pick.cards),
        }),
        Event::Dealt(ref deal) => Kind::Dealt(proto::Dealt {
            hole: deal.hole,
            dealer: Some(deal.dealer.into()),
            seats: numbers(deal.seats.iter()),
            playoff: deal.playoff,
            cards: names(rules, &deal.cards),
        }),
        Event::Looked { seat, slot, card } => Kind::Looked(proto::Looked {
            seat: Some(seat.into()),
            slot: Some(slot.into()),
            card: Some(name(card)),
        }),
        Event::Flipped { seat, slot, card } => Kind::Flipped(flipped(seat, slot, card)),
        Event::Started { seat } => Kind::Started(proto::Started { seat: Some(seat.into()) }),
        Event::Reshuffled(ref cards) => {
            Kind::Reshuffled(proto::Reshuffled { cards: names(rules, cards) })
        }
        Event::Drew { seat, card } => {
            Kind::Drew(proto::Drew { seat: Some(seat.into()), card: Some(name(card)) })
        }
        Event::Took { seat, slot, card, replaced } => {
            Kind::Took(swapped(seat, slot, card, replaced))
        }
        Event::Swapped { seat, slot, card, replaced } => {
            Kind::Swapped(swapped(seat, slot, card, replaced))
        }
        Event::Discarded { seat, card, flipped } => Kind::Discarded(proto::Discarded {
            seat: Some(seat.into()),
            card: name(card),
            flipped_slot: flipped.map(|(slot, _)| slot.into()),
            flipped_card: flipped.map(|(_, card)| name(card)),
        }),
        Event::Knocked { seat } => Kind::Knocked(proto::Knocked { seat: Some(seat.into()) }),
        Event::Cleared { seat, slots, card } => Kind::Cleared(proto::Cleared {
            seat: Some(seat.into()),
            slots: numbers(slots.iter()),
            card: name(card),
        }),
        Event::WentOut { seat } => Kind::WentOut(proto::WentOut { seat: Some(seat.into()) }),
        Event::Revealed { seat, slot, card } => Kind::Revealed(flipped(seat, slot, card)),
        Event::Passed { seat } => Kind::Passed(proto::Passed { seat: Some(seat.into()) }),
        Event::Chose { seat, owner, slot } => Kind::Chose(proto::Chose {
            seat: Some(seat.into()),
            owner: Some(owner.into()),
            slot: Some(slot.into()),
        }),
        Event::Peeked { seat, owner, slot, card } => Kind::Peeked(proto::Peeked {
            seat: Some(seat.into()),
            owner: Some(owner.into()),
            slot: Some(slot.into()),
            card: Some(name(card)),
        }),
        Event::Exchanged { seat, first, second } => Kind::Exchanged(proto::Exchanged {
            seat: Some(seat.into()),
            first_owner: Some(first.0.into()),
            first_slot: Some(first.1.into()),
            second_owner: Some(second.0.into()),
            second_slot: Some(second.1.into()),
        }),
        Event::SwapFailed { seat, slot, card, drawn } => Kind::SwapFailed(proto::SwapFailed {
            seat: Some(seat.into()),
            slot: Some(slot.into()),
            card: name(card),
            drawn,
        }),
        Event::Showed { seat, slot, card } => Kind::Showed(flipped(seat, slot, card)),
        Event::HoleScored(ref hole) => Kind::HoleScored(hole_scored(rules, hole)),
        Event::Left { seat, reason, discarded } => Kind::Left(proto::Left {
            seat: Some(seat.into()),
            reason: match reason {
                LeaveReason::Resigned => proto::LeaveReason::Resigned,
                LeaveReason::Forfeited => proto::LeaveReason::Forfeited,
                LeaveReason::Removed => proto::LeaveReason::Removed,
            }
            .into(),
            discarded: discarded.map(name),
        }),
        Event::MatchEnded(ref standings) => Kind::MatchEnded(proto::MatchEnded {
            reason: match standings.reason {
                EndReason::Completed => proto::EndReason::Completed,
                EndReason::HoleCap => proto::EndReason::HoleCap,
                EndReason::Walkover => proto::EndReason::Walkover,
                EndReason::Aborted => proto::EndReason::Aborted,
                EndReason::Expired => proto::EndReason::Expired,
            }
            .into(),
            totals: standings.totals.clone(),
            ranks: standings.ranks.clone(),
            winners: numbers(standings.winners.iter()),
            seed: seed.0.to_vec(),
        }),
    }
}

fn hole_scored(rules: &Rules, hole: &HoleScore) -> proto::HoleScored {
    let scores = hole.scores.iter().map(|score| proto::SeatScore {
        seat: Some(score.seat.into()),
        strokes: Some(score.strokes),
        hand: Some(hand_score(rules, &score.hand)),
        penalty: score.penalty,
        penalty_reason: String::new(),
        total: Some(score.total),
        times_met: numbers(score.times_met.into_iter().take(rules.counters().count())),
    });
    let adjusted = |one: &Adjusted| proto::Adjusted {
        seat: Some(one.seat.into()),
        name: rules.adjustments()[one.adjustment].name.clone(),
        strokes: one.strokes,
        dropped_out: one.dropped_out,
    };
    // A penalty alone is written as format 1 has it.
    let listed = hole.adjustments.iter().filter(|_| !rules.spec().adjustments.is_empty());
    proto::HoleScored {
        hole: hole.hole,
        scores: scores.collect(),
        went_out: hole.went_out.map(u32::from),
        capped: hole.capped,
        playoff: hole.playoff,
        adjustments: listed.map(adjusted).collect(),
    }
}

pub(crate) fn hand_score(rules: &Rules, hand: &Hand) -> proto::HandScore {
    let score = rules.score(hand);
    let combinations = score.combinations.iter().map(|combination| proto::Combination {
        pattern: rules.spec().patterns[combination.pattern].name.clone(),
        slots: numbers(combination.slots.iter()),
        cancelled: numbers(combination.cancelled.iter()),
        bonus: combination.bonus,
        removed: combination.removed,
    });
    proto::HandScore {
        strokes: Some(score.strokes),
        cards: names(rules, hand),
        combinations: combinations.collect(),
        counts: score.counts,
    }
}

fn names(rules: &Rules, cards: &[Card]) -> Vec<String> {
    cards.iter().map(|&card| rules.card_name(card).to_owned()).collect()
}

fn numbers(members: impl Iterator<Item = impl Into<u32>>) -> Vec<u32> {
    members.map(Into::into).collect()
}
