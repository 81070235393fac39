//! What each decision of a match cost, and how much of its result was luck.

mod judged;
#[cfg(test)]
mod tests;

pub(crate) use judged::{ReviewError, review};

use crate::bots::Analyst;
use crate::game::{Move, View};

/// Each of the viewer's legal moves, best first, with the expected strokes that it gives up. It
/// takes about as long as a decision by `expert`, so keep it off the async threads.
pub(crate) fn hint(view: &View<'_>) -> Vec<(Move, f64)> {
    Analyst::new(view.rules(), view.seats().len()).costs(view)
}
