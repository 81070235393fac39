//! Service time: a clock that runs only while some server can commit. Every deadline is set on
//! it, so downtime is charged to nobody, and a restart changes no deadline.

use std::time::{Duration, Instant};

use parking_lot::RwLock;

use super::limits::TICK;
use crate::proto::Timestamp;
use crate::store::DOWNTIME_MS;

/// If a write waits longer than this, or a heartbeat is later, the time between two heartbeats is
/// charged to nobody.
const STALL: Duration = Duration::from_millis(500);

/// Times that are shown do not follow a smaller change between the two clocks.
const JITTER_MS: i64 = 100;

/// The store's service time at the last heartbeat, plus the time since by the local clock.
pub(super) struct ServiceTime(RwLock<Reading>);

#[derive(Default)]
struct Reading {
    millis: i64,
    /// Absent while the store is out of reach.
    taken: Option<Instant>,
    /// A write has been slow since.
    stalled: bool,
    /// The wall time less the service time.
    wall_offset: i64,
}

impl Reading {
    /// The time since it was taken, unless that is charged to nobody.
    fn elapsed(&self) -> Option<Duration> {
        Some(self.taken?.elapsed()).filter(|&since| !self.stalled && since <= TICK + STALL)
    }
}

impl ServiceTime {
    pub fn new(millis: i64) -> ServiceTime {
        let time = ServiceTime(RwLock::default());
        time.set(millis);
        time
    }

    /// It can step back, by what turns out to have been downtime.
    pub fn now(&self) -> i64 {
        let reading = self.0.read();
        reading.millis + reading.elapsed().map_or(0, |since| since.as_millis() as i64)
    }

    /// When a service time will come, if there is no downtime before.
    pub fn wall_time(&self, millis: i64) -> Timestamp {
        Timestamp::from_millis(millis + self.0.read().wall_offset)
    }

    /// Whether the store has answered of late, however slowly.
    pub fn is_running(&self) -> bool {
        self.0.read().taken.is_some_and(|taken| taken.elapsed().as_millis() as i64 <= DOWNTIME_MS)
    }

    /// Whether the time since the last heartbeat is charged to nobody.
    pub fn has_stalled(&self) -> bool {
        self.0.read().elapsed().is_none()
    }

    pub fn set(&self, millis: i64) {
        let (mut reading, offset) = (self.0.write(), Timestamp::now().millis() - millis);
        (reading.millis, reading.taken, reading.stalled) = (millis, Some(Instant::now()), false);
        if (offset - reading.wall_offset).abs() > JITTER_MS {
            reading.wall_offset = offset;
        }
    }

    /// Is told how long each write took.
    pub fn note_wait(&self, wait: Duration) {
        if wait > STALL {
            self.0.write().stalled = true;
        }
    }

    /// Holds it at the last heartbeat, until the next.
    pub fn halt(&self) {
        self.0.write().taken = None;
    }
}
