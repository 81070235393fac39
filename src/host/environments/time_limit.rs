//! The bound on the work of one request.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// How long one request may run.
pub(super) const MAX_TIME: Duration = Duration::from_secs(60);

/// The bound is in time, since a decision's cost varies a millionfold with the rules and the bot.
/// The clock starts with the work, so waiting for a thread uses none of it.
#[derive(Default)]
pub(super) struct TimeLimit {
    started: OnceLock<Instant>,
    /// Set when nobody waits for the answer.
    cancelled: Arc<AtomicBool>,
}

impl TimeLimit {
    pub fn new(cancelled: Arc<AtomicBool>) -> TimeLimit {
        TimeLimit { started: OnceLock::new(), cancelled }
    }

    pub fn has_time(&self) -> bool {
        self.started.get_or_init(Instant::now).elapsed() < MAX_TIME
            && !self.cancelled.load(Ordering::Relaxed)
    }
}
