//! The bound on the work of one request.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How long one request may run.
pub(super) const MAX_TIME: Duration = Duration::from_secs(60);

/// The bound is in time, since a decision's cost varies a millionfold with the rules and the bot.
/// The clock starts with the work, so waiting for a thread uses none of it.
#[derive(Default)]
pub(super) struct TimeLimit {
    started: OnceLock<Instant>,
    cancelled: AtomicBool,
}

impl TimeLimit {
    /// Stops the work now, because nobody waits for the answer.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn has_time(&self) -> bool {
        self.started.get_or_init(Instant::now).elapsed() < MAX_TIME
            && !self.cancelled.load(Ordering::Relaxed)
    }
}
