//! Walking a log. Each event is derived again from the rules before it is applied, so whatever a
//! file holds, the game only ever gets events that it gave itself.

use super::derive::{Cause, RecordedShuffle, derive};
use super::mismatch::{Mismatch, describe};
use super::{Log, MAX_NONCE, Setup};
use crate::game::{Event, Match, Move, Seed, Seeded};
use crate::proto::{self, event::Kind};
use crate::rules::{Seat, Seats};
use crate::wire;

/// A walk through a log, one event at a time.
#[derive(Clone)]
pub struct Replay<'a> {
    pub(super) log: &'a Log,
    seed: Seed,
    /// Where shuffles must come from; they are taken as recorded if this is absent.
    chance: Option<Seeded>,
    before: Match,
    game: Match,
    seq: u32,
    /// Some card has been picked or dealt.
    begun: bool,
    /// The seats that may still join.
    unseated: Seats,
}

/// One event of a log, with the game on each side of it.
pub struct ReplayStep<'a, 'g> {
    /// The event as the log has it.
    pub record: &'a proto::Event,
    /// The same for the engine; absent for a join, and for a kind that this release does not know.
    pub event: Option<Event>,
    pub(super) cause: Cause,
    /// The game just before the event.
    pub before: &'g Match,
    /// The game just after it.
    pub after: &'g Match,
}

impl ReplayStep<'_, '_> {
    /// The decision that this event answers. For a draw from an empty stock, that is the reshuffle.
    pub fn mv(&self) -> Option<(Seat, Move)> {
        match self.cause {
            Cause::Move(seat, mv) => Some((seat, mv)),
            Cause::Due | Cause::Outside => None,
        }
    }
}

impl<'a> Replay<'a> {
    /// Checks every move and score, and takes the order of each shuffle as recorded.
    ///
    /// # Errors
    ///
    /// If the header describes no match that can be played.
    pub fn new(log: &'a Log) -> Result<Replay<'a>, Mismatch> {
        Ok(Replay { chance: None, ..Replay::seeded(log)? })
    }

    /// Also checks that each shuffle follows from the seed.
    pub(super) fn seeded(log: &'a Log) -> Result<Replay<'a>, Mismatch> {
        let setup = Setup::new(&log.header).map_err(|error| {
            Mismatch::header("a match that can be played", format!("a fault: {error}"))
        })?;
        Ok(Replay {
            log,
            seed: setup.seed,
            chance: Some(setup.chance(&log.events)),
            before: setup.game.clone(),
            unseated: setup.game.seats(),
            game: setup.game,
            seq: 0,
            begun: false,
        })
    }

    /// The game after the events so far.
    pub fn game(&self) -> &Match {
        &self.game
    }

    /// The number of the last event taken.
    pub fn seq(&self) -> u32 {
        self.seq
    }

    pub(crate) fn seed(&self) -> &Seed {
        &self.seed
    }

    /// Takes events until `seq` is the last one taken, or the log ends.
    ///
    /// # Errors
    ///
    /// At the first event that is wrong.
    pub fn run_to(&mut self, seq: u32) -> Result<(), Mismatch> {
        while self.seq < seq && self.step()?.is_some() {}
        Ok(())
    }

    /// Takes the next event, if there is one.
    ///
    /// # Errors
    ///
    /// If the event is wrong. Nothing has then changed.
    pub fn step(&mut self) -> Result<Option<ReplayStep<'a, '_>>, Mismatch> {
        let Some(record) = self.log.events.get(self.seq as usize) else { return Ok(None) };
        let (event, cause) = self.check(record)?;
        self.seq += 1;
        self.before.clone_from(&self.game);
        if let Some(event) = &event {
            self.game.apply(event);
            (self.begun, self.unseated) = (true, Seats::NONE);
        }
        if self.seq <= self.log.inherited() {
            self.unseated = self.game.seats();
        } else if let Some(Kind::Joined(joined)) = &record.kind {
            self.unseated -=
                joined.seat.and_then(|seat| self.game.seat(seat)).into_iter().collect();
        }
        Ok(Some(ReplayStep { record, event, cause, before: &self.before, after: &self.game }))
    }

    fn check(&mut self, record: &proto::Event) -> Result<(Option<Event>, Cause), Mismatch> {
        let (seq, kind) = (self.seq + 1, record.kind.as_ref());
        if self.game.is_over() {
            let expected = "nothing after the end of the match".into();
            return Err(Mismatch { seq, expected, found: describe(kind) });
        }
        if record.seq != seq {
            let found = format!("event {}, {}", record.seq, describe(kind));
            let lines = if record.seq > seq { "missing" } else { "repeated" };
            let found = format!("{found}; a line is {lines} or out of order");
            return Err(Mismatch { seq, expected: format!("event {seq}"), found });
        }
        let at_rest = !self.begun || !self.game.deciding().is_empty();
        match kind {
            None if at_rest => return Ok((None, Cause::Outside)),
            Some(Kind::Joined(joined)) if at_rest => {
                return self
                    .check_join(joined)
                    .map(|()| (None, Cause::Outside))
                    .map_err(|why| Mismatch { seq, expected: why, found: describe(kind) });
            }
            _ => {}
        }
        let mut recorded = RecordedShuffle::new(self.game.rules(), record);
        let (event, cause) = match &mut self.chance {
            Some(chance) if seq > self.log.inherited() => {
                derive(&self.game, self.begun, record, chance)?
            }
            _ => derive(&self.game, self.begun, record, &mut recorded)?,
        };
        recorded.check()?;
        let expected = wire::event_to_proto(self.game.rules(), &self.seed, &event);
        if kind != Some(&expected) {
            return Err(Mismatch::between(seq, &expected, kind));
        }
        Ok((Some(event), cause))
    }

    /// The error is what was expected.
    fn check_join(&self, joined: &proto::Joined) -> Result<(), String> {
        let seat = joined.seat.and_then(|seat| self.game.seat(seat));
        if self.unseated.is_empty() {
            Err("no join, as every seat is taken".into())
        } else if !seat.is_some_and(|seat| self.unseated.contains(seat)) {
            Err(format!("a join by one of seats {}", self.unseated))
        } else if joined.nonce.len() > MAX_NONCE {
            Err(format!("a nonce of at most {MAX_NONCE} bytes"))
        } else {
            Ok(())
        }
    }
}
