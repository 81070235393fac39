//! The bound on the work of one request.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::Refusal;
use crate::proto::ErrorReason;

/// How long one request may run.
const MAX_TIME: Duration = Duration::from_secs(60);

/// One request's allowance. It is in time, since a decision's cost varies a millionfold with the
/// rules and the bot. The clock starts with the work, so waiting for a thread uses none of it.
#[derive(Default)]
pub(crate) struct Work {
    started: OnceLock<Instant>,
    cancelled: AtomicBool,
}

impl Work {
    /// Ends the allowance now, because nobody waits for the answer.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub(super) fn check(&self) -> Result<(), Refusal> {
        let spent = self.started.get_or_init(Instant::now).elapsed();
        if spent < MAX_TIME && !self.cancelled.load(Ordering::Relaxed) {
            return Ok(());
        }
        let seconds = MAX_TIME.as_secs();
        let message =
            format!("a request may run for {seconds} s; use fewer matches or quicker bots");
        Err(Refusal::new(ErrorReason::LimitReached, message))
    }
}
