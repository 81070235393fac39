//! How many matches remote bots play at once, and when to give up on one.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::plan::Plan;
use super::played::Played;

/// The most matches at once.
pub(super) const MAX_CONCURRENCY: u32 = 256;
/// A decision's clock runs while it waits behind the bot's other matches, so matches are added only
/// until a decision takes this long, or this share of its time.
const WAIT: Duration = Duration::from_millis(100);
const SHARE_OF_CLOCK: u32 = 20;
/// How long a bot may lose every match on time.
const PATIENCE: Duration = Duration::from_secs(15);

/// A bot that has stopped answering, by name.
#[derive(Debug, thiserror::Error)]
#[error("{0} stopped answering in time, and forfeited every match for {PATIENCE:?}")]
pub(crate) struct Stalled(String);

/// The most deals that are begun and not yet counted, so that one slow deal bounds the memory. An
/// arena that may stop at any deal works up to that, since they are wasted if it does.
pub(super) fn deals_ahead(plan: &Plan, counted: u32) -> u32 {
    let most = 2 * MAX_CONCURRENCY;
    if plan.until_significant && plan.concurrency.is_none() { counted.clamp(4, most) } else { most }
}

pub(super) struct Pace {
    concurrency: u32,
    /// For each bot, since when it has lost every match on time.
    silent_since: Vec<Option<Instant>>,
}

impl Pace {
    pub fn new(plan: &Plan) -> Pace {
        Pace {
            concurrency: plan.concurrency.unwrap_or(1),
            silent_since: vec![None; plan.bots.len()],
        }
    }

    pub fn concurrency(&self) -> u32 {
        self.concurrency
    }

    /// Takes note of a match, which began with `crowd` matches running. `bots` are by seat.
    pub fn learn(
        &mut self,
        plan: &Plan,
        bots: &[usize],
        played: &Played,
        time: Range<Instant>,
        crowd: u32,
    ) -> Result<(), Stalled> {
        let mut decisions = 0;
        for (&bot, result) in bots.iter().zip(&played.seats) {
            if !plan.bots[bot].is_quick() {
                decisions += result.decisions;
            }
            let since = &mut self.silent_since[bot];
            let silent = result.forfeited && result.illegal_moves == 0;
            *since = silent.then(|| since.unwrap_or(time.start));
            if since.is_some_and(|since| time.end.saturating_duration_since(since) >= PATIENCE) {
                return Err(Stalled(plan.bots[bot].name.clone()));
            }
        }
        if plan.concurrency.is_none() && decisions > 0 {
            let allowed = Duration::from_millis(plan.clock.decision_ms.into()) / SHARE_OF_CLOCK;
            let room = allowed.min(WAIT).div_duration_f64((time.end - time.start) / decisions);
            self.concurrency = ((f64::from(crowd) * room) as u32).clamp(1, MAX_CONCURRENCY);
        }
        Ok(())
    }
}
