//! Turning the engine's events into a log's.

use super::Log;
use crate::game::{Event, Match, Seed};
use crate::play::Observer;
use crate::proto::{self, Timestamp, event::Kind};
use crate::wire;

/// An [`Observer`] that numbers each event and appends it to a log; see [`Log::recorder`].
pub struct Recorder<'a> {
    events: &'a mut Vec<proto::Event>,
    /// The match's last event reveals it.
    seed: &'a Seed,
    /// The number of the match's events that come before the list.
    offset: u32,
    time: Option<Timestamp>,
}

impl<'a> Recorder<'a> {
    /// For a list that follows event `offset` of a live match. Its events all get this time.
    pub(crate) fn live(
        events: &'a mut Vec<proto::Event>,
        seed: &'a Seed,
        offset: u32,
        time: Timestamp,
    ) -> Recorder<'a> {
        Recorder { events, seed, offset, time: Some(time) }
    }

    /// Appends an event. Changes of players and clocks are not the engine's, and so come this way.
    pub(crate) fn push(&mut self, kind: Kind) {
        let seq = self.offset + self.events.len() as u32 + 1;
        let event = proto::Event { seq, time: self.time, kind: Some(kind), ..Default::default() };
        self.events.push(event);
    }
}

impl Observer for Recorder<'_> {
    fn observe(&mut self, before: &Match, event: &Event) {
        self.push(wire::event_to_proto(before.rules(), self.seed, event));
    }
}

impl Log {
    /// An observer that appends events to this log, with no times. `seed` is the header's.
    pub fn recorder<'a>(&'a mut self, seed: &'a Seed) -> Recorder<'a> {
        Recorder { events: &mut self.events, seed, offset: 0, time: None }
    }
}
