//! From what a log says was asked, to the event that the rules give for it.

use super::mismatch::{Mismatch, describe};
use crate::game::{Chance, EndReason, Event, Match, Move, Shuffle};
use crate::proto::{self, event::Kind};
use crate::rules::{Card, Counts, Rules, Seat};
use crate::wire;

/// Why an event happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A seat decided on it.
    Move(Seat, Move),
    /// The rules left no choice: a deal, a cleared column, a score.
    Due,
    /// Players or clocks changed, the match was stopped, or the kind is unknown.
    Outside,
}

/// The event that is due, or else the one that the record's move, resignation or stop gives. Only
/// who acted, and how, is read from the record; its cards are not.
pub(super) fn derive(
    game: &Match,
    begun: bool,
    record: &proto::Event,
    chance: &mut impl Chance,
) -> Result<(Event, Cause), Mismatch> {
    let stop = match &record.kind {
        Some(Kind::MatchEnded(end)) => match end.reason() {
            proto::EndReason::Aborted => game.decide_stop(EndReason::Aborted),
            proto::EndReason::Expired => game.decide_stop(EndReason::Expired),
            _ => None,
        },
        _ => None,
    };
    if let Some(stop) = stop.filter(|_| !begun || !game.deciding().is_empty()) {
        return Ok((stop, Cause::Outside));
    }
    if let Some(event) = game.due(chance) {
        return Ok((event, Cause::Due));
    }
    asked(game, record, chance).map_err(|why| {
        let (seats, found) = (game.deciding(), describe(record.kind.as_ref()));
        let expected = match seats.len() {
            1 => format!("a legal move by seat {seats}"),
            _ => format!("a legal move by one of seats {seats}"),
        };
        Mismatch { seq: record.seq, expected, found: format!("{found}; {why}") }
    })
}

fn asked(
    game: &Match,
    record: &proto::Event,
    chance: &mut impl Chance,
) -> Result<(Event, Cause), String> {
    let mv = match wire::event_from_proto(game, record).map_err(|error| error.0)? {
        Some(Event::Left { seat, reason, .. }) => {
            let left = game.decide_leave(seat, reason).ok_or("that seat has already left")?;
            return Ok((left, Cause::Outside));
        }
        Some(Event::Reshuffled(_)) => game.deciding().first().map(|seat| (seat, Move::DrawStock)),
        event => event.and_then(|event| event.as_move()),
    };
    let (seat, mv) = mv.ok_or("that is not a move")?;
    let event = game.decide(seat, mv, chance).map_err(|refusal| refusal.to_string())?;
    Ok((event, Cause::Move(seat, mv)))
}

/// Shuffles into the order that a record gives, provided that it holds the right cards.
pub(super) struct RecordedShuffle<'a> {
    rules: &'a Rules,
    record: &'a proto::Event,
    /// A name in the record that the cards being shuffled have too few of.
    surplus: Option<&'a str>,
}

impl<'a> RecordedShuffle<'a> {
    pub fn new(rules: &'a Rules, record: &'a proto::Event) -> RecordedShuffle<'a> {
        RecordedShuffle { rules, record, surplus: None }
    }

    pub fn check(&self) -> Result<(), Mismatch> {
        self.surplus.map_or(Ok(()), |name| {
            Err(Mismatch {
                seq: self.record.seq,
                expected: "the cards that there were to shuffle".into(),
                found: format!("a {:?} too many", super::excerpt(name)),
            })
        })
    }
}

impl Chance for RecordedShuffle<'_> {
    fn shuffle(&mut self, _: Shuffle, cards: &mut [Card]) {
        let names = match &self.record.kind {
            Some(Kind::Picked(e)) => &e.cards,
            Some(Kind::Dealt(e)) => &e.cards,
            Some(Kind::Reshuffled(e)) => &e.cards,
            _ => return,
        };
        let mut rest: Counts = cards.iter().copied().collect();
        let mut order = Vec::with_capacity(cards.len());
        for name in names {
            let Some(card) = self.rules.card(name).filter(|&card| rest[card] > 0) else {
                self.surplus = Some(name);
                return;
            };
            rest[card] -= 1;
            order.push(card);
        }
        order.extend(rest.cards());
        cards.copy_from_slice(&order);
    }
}
