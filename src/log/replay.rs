//! Walking a log. Each event is derived again from the rules before it is applied, so whatever a
//! file holds, the game only ever gets events that it gave itself.

use super::derive::{Cause, RecordedShuffle, derive};
use super::mismatch::{Mismatch, describe};
use super::{Lineup, Log, Setup, is_outside_play};
use crate::game::{Event, Match, Move, Seed, Seeded};
use crate::proto;
use crate::rules::Seat;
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
    pub(super) lineup: Lineup,
}

/// One event of a log, with the game on each side of it.
pub struct ReplayStep<'a, 'g> {
    /// The event as the log has it.
    pub record: &'a proto::Event,
    /// The same for the engine; absent for a change of players or clocks, and for a kind that this
    /// release does not know.
    pub event: Option<Event>,
    pub(super) cause: Cause,
    /// The game just before the event.
    pub before: &'g Match,
    /// The game just after it.
    pub after: &'g Match,
    /// Who has each seat just after it.
    pub players: &'g [proto::Player],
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
        let unplayable =
            |error| Mismatch::header("a match that can be played", format!("a fault: {error}"));
        let setup = Setup::new(&log.header).map_err(unplayable)?;
        // The game never has the seats that were dropped before the deal.
        let (game, chance) = setup.table(&log.first_lineup()).map_err(unplayable)?;
        Ok(Replay {
            log,
            seed: setup.seed,
            chance: Some(chance),
            before: game.clone(),
            game,
            seq: 0,
            lineup: Lineup::new(&log.header),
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
        self.lineup.apply(record).map_err(|expected| Mismatch {
            seq: record.seq,
            expected,
            found: describe(record.kind.as_ref()),
        })?;
        self.seq += 1;
        self.before.clone_from(&self.game);
        if let Some(event) = &event {
            self.game.apply(event);
        }
        let (before, after, players) = (&self.before, &self.game, self.lineup.players());
        Ok(Some(ReplayStep { record, event, cause, before, after, players }))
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
        let begun = self.lineup.has_begun();
        if (!begun || !self.game.deciding().is_empty()) && kind.is_none_or(is_outside_play) {
            return Ok((None, Cause::Outside));
        }
        let mut recorded = RecordedShuffle::new(self.game.rules(), record);
        let (event, cause) = match &mut self.chance {
            Some(chance) if seq > self.log.inherited() => {
                derive(&self.game, begun, record, chance)?
            }
            _ => derive(&self.game, begun, record, &mut recorded)?,
        };
        recorded.check()?;
        let expected = wire::event_to_proto(self.game.rules(), &self.seed, &event);
        if kind != Some(&expected) {
            return Err(Mismatch::between(seq, &expected, kind));
        }
        Ok((Some(event), cause))
    }
}
