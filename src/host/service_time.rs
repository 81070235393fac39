//! Service time: a clock that runs only while some server can commit. Every deadline is set on
//! it, so downtime is charged to nobody, and a restart changes no deadline.

use std::time::Instant;

use parking_lot::RwLock;

use crate::store::DOWNTIME_MS;

/// The store's service time at the last heartbeat, plus the time since by the local clock.
pub(super) struct ServiceTime(RwLock<Reading>);

struct Reading {
    millis: i64,
    /// Absent while the store is out of reach.
    taken: Option<Instant>,
}

impl ServiceTime {
    pub fn new(millis: i64) -> ServiceTime {
        ServiceTime(RwLock::new(Reading { millis, taken: Some(Instant::now()) }))
    }

    /// It can step back, by what turns out to have been downtime.
    pub fn now(&self) -> i64 {
        let reading = self.0.read();
        let since = reading.taken.map_or(0, |taken| taken.elapsed().as_millis() as i64);
        reading.millis + if since > DOWNTIME_MS { 0 } else { since }
    }

    pub fn is_running(&self) -> bool {
        self.0.read().taken.is_some_and(|taken| taken.elapsed().as_millis() as i64 <= DOWNTIME_MS)
    }

    pub fn set(&self, millis: i64) {
        *self.0.write() = Reading { millis, taken: Some(Instant::now()) };
    }

    /// Holds it at the last heartbeat, until the next.
    pub fn halt(&self) {
        self.0.write().taken = None;
    }
}
