//! A log's events, as the engine applies them.

use super::moves::slot_from_proto;
use super::{Malformed, required};
use crate::game::{
    Deal, EndReason, Event, HoleScore, LeaveReason, Match, Pick, SeatScore, Standings,
};
use crate::proto::{self, event::Kind};
use crate::rules::{Adjusted, Card, Hand, PENALTY, Rules, Seat, Seats, excerpt};

/// Checks that each seat, slot and card exists, not that the event could happen now. Gives `None`
/// for an event that is no concern of the engine's.
pub(crate) fn event_from_proto(
    game: &Match,
    event: &proto::Event,
) -> Result<Option<Event>, Malformed> {
    let rules = &**game.rules();
    let seat = |seat| seat_from_proto(game, seat);
    let slot = |slot| slot_from_proto(rules, slot);
    let card = |name: &str| card_from_name(rules, name);
    let secret = |name: &Option<String>| card(required(name.as_deref(), "the card")?);
    Ok(Some(match required(event.kind.as_ref(), "the kind of event")? {
        Kind::Joined(_) | Kind::SeatChanged(_) | Kind::SeatsDropped(_) | Kind::ClockChanged(_) => {
            return Ok(None);
        }
        Kind::Picked(e) => Event::Picked(Box::new(Pick {
            seats: seats(game, &e.seats)?,
            cards: cards_from_names(rules, &e.cards)?,
        })),
        Kind::Dealt(e) => Event::Dealt(Box::new(Deal {
            hole: e.hole,
            dealer: seat(e.dealer)?,
            seats: seats(game, &e.seats)?,
            playoff: e.playoff,
            cards: cards_from_names(rules, &e.cards)?,
        })),
        Kind::Looked(e) => {
            Event::Looked { seat: seat(e.seat)?, slot: slot(e.slot)?, card: secret(&e.card)? }
        }
        Kind::Flipped(e) => {
            Event::Flipped { seat: seat(e.seat)?, slot: slot(e.slot)?, card: card(&e.card)? }
        }
        Kind::Started(e) => Event::Started { seat: seat(e.seat)? },
        Kind::Reshuffled(e) => Event::Reshuffled(cards_from_names(rules, &e.cards)?.into()),
        Kind::Drew(e) => Event::Drew { seat: seat(e.seat)?, card: secret(&e.card)? },
        Kind::Took(e) => Event::Took {
            seat: seat(e.seat)?,
            slot: slot(e.slot)?,
            card: secret(&e.card)?,
            replaced: card(&e.replaced)?,
        },
        Kind::Swapped(e) => Event::Swapped {
            seat: seat(e.seat)?,
            slot: slot(e.slot)?,
            card: secret(&e.card)?,
            replaced: card(&e.replaced)?,
        },
        Kind::Discarded(e) => {
            let flipped = e
                .flipped_slot
                .map(|at| Ok((slot(Some(at))?, secret(&e.flipped_card)?)))
                .transpose()?;
            Event::Discarded { seat: seat(e.seat)?, card: card(&e.card)?, flipped }
        }
        Kind::Knocked(e) => Event::Knocked { seat: seat(e.seat)? },
        Kind::Cleared(e) => {
            let slots = e.slots.iter().map(|&at| slot(Some(at))).collect::<Result<_, _>>()?;
            Event::Cleared { seat: seat(e.seat)?, slots, card: card(&e.card)? }
        }
        Kind::WentOut(e) => Event::WentOut { seat: seat(e.seat)? },
        Kind::Revealed(e) => {
            Event::Revealed { seat: seat(e.seat)?, slot: slot(e.slot)?, card: card(&e.card)? }
        }
        Kind::Passed(e) => Event::Passed { seat: seat(e.seat)? },
        Kind::Chose(e) => {
            Event::Chose { seat: seat(e.seat)?, owner: seat(e.owner)?, slot: slot(e.slot)? }
        }
        Kind::Peeked(e) => Event::Peeked {
            seat: seat(e.seat)?,
            owner: seat(e.owner)?,
            slot: slot(e.slot)?,
            card: secret(&e.card)?,
        },
        Kind::Exchanged(e) => Event::Exchanged {
            seat: seat(e.seat)?,
            first: (seat(e.first_owner)?, slot(e.first_slot)?),
            second: (seat(e.second_owner)?, slot(e.second_slot)?),
        },
        Kind::SwapFailed(e) => Event::SwapFailed {
            seat: seat(e.seat)?,
            slot: slot(e.slot)?,
            card: card(&e.card)?,
            drawn: e.drawn,
        },
        Kind::Showed(e) => {
            Event::Showed { seat: seat(e.seat)?, slot: slot(e.slot)?, card: card(&e.card)? }
        }
        Kind::HoleScored(e) => Event::HoleScored(Box::new(hole_score(game, e)?)),
        Kind::Left(e) => Event::Left {
            seat: seat(e.seat)?,
            reason: match e.reason() {
                proto::LeaveReason::Resigned => LeaveReason::Resigned,
                proto::LeaveReason::Forfeited => LeaveReason::Forfeited,
                proto::LeaveReason::Removed => LeaveReason::Removed,
                proto::LeaveReason::Unspecified => required(None, "the reason")?,
            },
            discarded: e.discarded.as_deref().map(card).transpose()?,
        },
        Kind::MatchEnded(e) => Event::MatchEnded(Box::new(Standings {
            reason: match e.reason() {
                proto::EndReason::Completed => EndReason::Completed,
                proto::EndReason::HoleCap => EndReason::HoleCap,
                proto::EndReason::Walkover => EndReason::Walkover,
                proto::EndReason::Aborted => EndReason::Aborted,
                proto::EndReason::Expired => EndReason::Expired,
                proto::EndReason::Unspecified => required(None, "the reason")?,
            },
            totals: e.totals.clone(),
            ranks: e.ranks.clone(),
            winners: seats(game, &e.winners)?,
        })),
    }))
}

pub(super) fn hole_score(game: &Match, hole: &proto::HoleScored) -> Result<HoleScore, Malformed> {
    let rules = game.rules();
    let score = |score: &proto::SeatScore| {
        let names = &required(score.hand.as_ref(), "the hand")?.cards;
        if names.len() != rules.grid_size() {
            return Err(Malformed(format!(
                "a hand has {} cards, not {}",
                rules.grid_size(),
                names.len()
            )));
        }
        let card = |name: &String| {
            if name == rules.card_name(Card::GONE) {
                Ok(Card::GONE)
            } else {
                card_from_name(rules, name)
            }
        };
        Ok(SeatScore {
            seat: seat_from_proto(game, score.seat)?,
            hand: Hand::new(&names.iter().map(card).collect::<Result<Vec<_>, _>>()?),
            strokes: required(score.strokes, "the number of strokes")?,
            penalty: score.penalty,
            total: required(score.total, "the total")?,
            times_met: std::array::from_fn(|at| {
                score.times_met.get(at).map_or(0, |&times| times as u8)
            }),
        })
    };
    let adjusted = |one: &proto::Adjusted| {
        let unknown =
            || Malformed(format!("{} has no adjustment \"{}\"", rules.name(), excerpt(&one.name)));
        Ok(Adjusted {
            seat: seat_from_proto(game, one.seat)?,
            adjustment: rules.adjustment_called(&one.name).ok_or_else(unknown)?,
            strokes: one.strokes,
            dropped_out: one.dropped_out,
        })
    };
    Ok(HoleScore {
        hole: hole.hole,
        scores: hole.scores.iter().map(score).collect::<Result<_, _>>()?,
        went_out: hole.went_out.map(|seat| seat_from_proto(game, Some(seat))).transpose()?,
        capped: hole.capped,
        playoff: hole.playoff,
        adjustments: adjustments(rules, hole).iter().map(adjusted).collect::<Result<_, _>>()?,
    })
}

/// A hole's adjustments, with the penalty that a log leaves out of the list when it stands alone.
pub(super) fn adjustments(rules: &Rules, hole: &proto::HoleScored) -> Vec<proto::Adjusted> {
    if !rules.spec().adjustments.is_empty() {
        return hole.adjustments.clone();
    }
    let penalty = |score: &proto::SeatScore| proto::Adjusted {
        seat: score.seat,
        name: PENALTY.into(),
        strokes: score.penalty,
        dropped_out: false,
    };
    hole.scores.iter().filter(|score| score.penalty != 0).map(penalty).collect()
}

pub(crate) fn seat_from_proto(game: &Match, seat: Option<u32>) -> Result<Seat, Malformed> {
    let seat = required(seat, "the seat")?;
    game.seat(seat).ok_or_else(|| {
        Malformed(format!("there is no seat {seat}; the seats are {}", game.seats()))
    })
}

pub(super) fn seats(game: &Match, numbers: &[u32]) -> Result<Seats, Malformed> {
    numbers.iter().map(|&seat| seat_from_proto(game, Some(seat))).collect()
}

pub(super) fn card_from_name(rules: &Rules, name: &str) -> Result<Card, Malformed> {
    rules.card(name).ok_or_else(|| {
        let cards: Vec<_> = rules.cards().map(|card| rules.card_name(card)).collect();
        let name: String = name.chars().take(40).collect();
        Malformed(format!(
            "{} has no card {name:?}; its cards are {}",
            rules.name(),
            cards.join(", ")
        ))
    })
}

pub(crate) fn cards_from_names(rules: &Rules, names: &[String]) -> Result<Vec<Card>, Malformed> {
    names.iter().map(|name| card_from_name(rules, name)).collect()
}
