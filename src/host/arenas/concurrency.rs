//! How many matches remote bots play at once, and when to give up on one.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::arena::{ArenaPlan, MAX_CONCURRENCY, Played};

/// A decision's clock runs while it waits behind the bot's other matches, so matches are added only
/// until a decision takes this long, or this share of its time.
const TARGET_WAIT: Duration = Duration::from_millis(100);
const SHARE_OF_CLOCK: u32 = 20;
/// How long a bot may lose every match on time.
const STALL_TIMEOUT: Duration = Duration::from_secs(15);

/// A bot that has stopped answering, by name.
#[derive(Debug, thiserror::Error)]
#[error("{0} stopped answering in time, and forfeited every match for {STALL_TIMEOUT:?}")]
pub(crate) struct Stalled(String);

/// The most deals that are begun and not yet counted, so that one slow deal bounds the memory. They
/// are wasted if the arena stops, so it works up to that as this run has `counted` more: slowly if
/// a stop is planned for, and otherwise only so that a bot's early crash leaves some results.
pub(super) fn deals_ahead(plan: &ArenaPlan, counted: u32) -> u32 {
    let (most, may_stop) = (2 * MAX_CONCURRENCY, plan.until_significant || plan.checkpoints);
    let earned = if may_stop { counted / 4 } else { counted.saturating_mul(4) };
    if plan.concurrency.is_none() { earned.clamp(4, most) } else { most }
}

pub(super) struct ConcurrencyControl {
    concurrency: u32,
    /// For each bot, since when it has lost every match on time.
    silent_since: Vec<Option<Instant>>,
}

impl ConcurrencyControl {
    pub fn new(plan: &ArenaPlan) -> ConcurrencyControl {
        ConcurrencyControl {
            concurrency: plan.concurrency.unwrap_or(1),
            silent_since: vec![None; plan.bots.len()],
        }
    }

    pub fn concurrency(&self) -> u32 {
        self.concurrency
    }

    /// Whether some bot has lost its latest match on time.
    pub fn has_silent_bot(&self) -> bool {
        self.silent_since.iter().any(Option::is_some)
    }

    /// Takes note of a match, which began with `running` matches running. `bots` are by seat.
    pub fn update(
        &mut self,
        plan: &ArenaPlan,
        bots: &[usize],
        played: &Played,
        time: Range<Instant>,
        running: u32,
    ) -> Result<(), Stalled> {
        let mut decisions = 0;
        for (&bot, result) in bots.iter().zip(&played.seats) {
            if !plan.bots[bot].is_quick() {
                decisions += result.decisions;
            }
            let since = &mut self.silent_since[bot];
            let silent = result.forfeited && result.illegal_moves == 0;
            *since = silent.then(|| since.unwrap_or(time.start));
            if since.is_some_and(|since| time.end.saturating_duration_since(since) >= STALL_TIMEOUT)
            {
                return Err(Stalled(plan.seated_as[bot].clone()));
            }
        }
        if plan.concurrency.is_none() && decisions > 0 {
            let allowed = Duration::from_millis(plan.clock.decision_ms.into()) / SHARE_OF_CLOCK;
            let room =
                allowed.min(TARGET_WAIT).div_duration_f64((time.end - time.start) / decisions);
            self.concurrency = ((f64::from(running) * room) as u32).clamp(1, MAX_CONCURRENCY);
        }
        Ok(())
    }
}
