//! What each decision of a match cost, and how much of its result was luck.

mod judged;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use judged::{ReviewError, review};

use crate::bots::Analyst;
use crate::game::{Event, Game, Move, View};
use crate::rules::{Rules, limits};

/// Each of the viewer's legal moves, best first, with the expected strokes that it gives up. It
/// takes about as long as a decision by `expert`, so keep it off the async threads.
pub(crate) fn hint(view: &View<'_>) -> Vec<(Move, f64)> {
    Analyst::new(view.rules(), view.seats().len()).costs(view)
}

/// A control variate for a match's lead: it follows the lead closely, and averages 0 whoever plays.
pub(crate) struct Luck(Analyst);

impl Luck {
    pub fn new(rules: &Arc<Rules>, seats: usize) -> Luck {
        Luck(Analyst::new(rules, seats))
    }

    /// The strokes of lead that an event gave each seat, by its index. They add up to 0.
    pub fn of(&self, before: &Game, event: &Event) -> [f64; limits::SEATS] {
        self.0.luck(before, event)
    }
}
