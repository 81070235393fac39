//! The one filter on events. Every kind is named here, and so is every field of a kind that holds a
//! hidden card, so that a new one cannot pass by default.

use crate::game::Viewer;
use crate::proto::{self, event::Kind, seen_event::Kind as Seen};
use crate::rules::{PENALTY, Rules};

/// The bytes of [`seen`].
pub(crate) fn encoded_seen(rules: &Rules, event: proto::Event, viewer: Viewer) -> Vec<u8> {
    prost::Message::encode_to_vec(&seen(rules, event, viewer))
}

/// An event with all that the viewer may not see taken out.
pub(crate) fn seen(rules: &Rules, event: proto::Event, viewer: Viewer) -> proto::SeenEvent {
    let sees = |seat: Option<u32>| match viewer {
        Viewer::Seat(own) => seat == Some(own.into()),
        Viewer::Spectator => false,
        Viewer::AllCards => true,
    };
    let own_move = sees(mover(&event));
    let kind = event.kind.map(|kind| match kind {
        Kind::Dealt(proto::Dealt { hole, dealer, seats, playoff, cards }) => {
            let mut rest = cards.into_iter().skip(seats.len() * rules.grid_size());
            let pile_card = rest.next().unwrap_or_default();
            Seen::Dealt(proto::SeenDealt {
                hole,
                dealer,
                seats,
                playoff,
                pile_card,
                stock_size: rest.len() as u32,
            })
        }
        Kind::Reshuffled(e) => {
            Seen::Reshuffled(proto::SeenReshuffled { stock_size: e.cards.len() as u32 })
        }
        Kind::Looked(proto::Looked { seat, slot, card }) => {
            Seen::Looked(proto::Looked { seat, slot, card: card.filter(|_| own_move) })
        }
        Kind::Drew(proto::Drew { seat, card }) => {
            Seen::Drew(proto::Drew { seat, card: card.filter(|_| own_move) })
        }
        Kind::Swapped(proto::Swapped { seat, slot, card, replaced, face_down }) => {
            let card = card.filter(|_| own_move || !face_down);
            Seen::Swapped(proto::Swapped { seat, slot, card, replaced, face_down })
        }
        Kind::Peeked(proto::Peeked { seat, owner, slot, card }) => {
            Seen::Peeked(proto::Peeked { seat, owner, slot, card: card.filter(|_| own_move) })
        }
        Kind::Passed(e) => Seen::Passed(e),
        Kind::Chose(e) => Seen::Chose(e),
        Kind::Exchanged(e) => Seen::Exchanged(e),
        Kind::SwapFailed(e) => Seen::SwapFailed(e),
        Kind::Showed(e) => Seen::Showed(e),
        Kind::Joined(e) => Seen::Joined(e),
        Kind::Picked(e) => Seen::Picked(e),
        Kind::Flipped(e) => Seen::Flipped(e),
        Kind::Started(e) => Seen::Started(e),
        Kind::Took(e) => Seen::Took(e),
        Kind::Discarded(e) => Seen::Discarded(e),
        Kind::Knocked(e) => Seen::Knocked(e),
        Kind::Cleared(e) => Seen::Cleared(e),
        Kind::WentOut(e) => Seen::WentOut(e),
        Kind::Revealed(e) => Seen::Revealed(e),
        Kind::HoleScored(e) => Seen::HoleScored(seen_hole(rules, e)),
        Kind::Left(e) => Seen::Left(e),
        Kind::MatchEnded(e) => Seen::MatchEnded(seen_ending(e)),
        Kind::SeatChanged(e) => Seen::SeatChanged(e),
        Kind::SeatsDropped(e) => Seen::SeatsDropped(e),
        Kind::ClockChanged(e) => Seen::ClockChanged(e),
    });
    let remarks = event.remarks.filter(|_| own_move);
    let proto::Event { seq, time, timed_out, .. } = event;
    proto::SeenEvent { seq, time, timed_out, remarks, kind, text: String::new() }
}

/// A hole's scores, with every adjustment and its reason.
pub(crate) fn seen_hole(rules: &Rules, mut hole: proto::HoleScored) -> proto::HoleScored {
    hole.adjustments = super::event_in::adjustments(rules, &hole);
    if hole.adjustments.is_empty() {
        return hole;
    }
    let hand = |score: &proto::SeatScore| score.strokes().saturating_sub(score.penalty);
    let others = hole.scores.iter().filter(|score| score.seat != hole.went_out);
    let (lowest, rival) = others.map(|it| (hand(it), it.seat())).min().unwrap_or_default();
    let rival = format!("seat {rival}");
    for score in &mut hole.scores {
        let own = hole.adjustments.iter().filter(|one| one.seat == score.seat);
        let reasons =
            own.map(|one| rules.explain_adjustment(&one.name, hand(score), (&rival, lowest)));
        let reasons = Vec::from_iter(reasons).join(" ");
        score.penalty_reason = reasons.trim_start_matches(&format!("{PENALTY}: ")).into();
    }
    hole
}

/// A match's end. One that nobody won has no ranks, though its log must keep them for format 1.
pub(crate) fn seen_ending(mut end: proto::MatchEnded) -> proto::MatchEnded {
    if end.winners.is_empty() {
        end.ranks.clear();
    }
    end
}

/// The seat that acted, in the kinds of event that a seat's decision can give.
pub(crate) fn mover(event: &proto::Event) -> Option<u32> {
    match event.kind.as_ref()? {
        Kind::Looked(e) => e.seat,
        Kind::Flipped(e) => e.seat,
        Kind::Drew(e) => e.seat,
        Kind::Took(e) | Kind::Swapped(e) => e.seat,
        Kind::Discarded(e) => e.seat,
        Kind::Knocked(e) => e.seat,
        Kind::Passed(e) => e.seat,
        Kind::Chose(e) => e.seat,
        Kind::Peeked(e) => e.seat,
        Kind::Exchanged(e) => e.seat,
        Kind::SwapFailed(e) => e.seat,
        Kind::Left(e) => e.seat,
        _ => None,
    }
}
