//! What each decision of a match cost, and how much of its result was luck.
//!
//! ```
//! use backnine::bots::{Bot, Random};
//! use backnine::game::{Match, Seed, Seeded};
//! use backnine::play::{MatchLoop, Players};
//! use backnine::{log::Log, proto::Player, review::review, rules::Catalog};
//!
//! let rules = std::sync::Arc::new(Catalog::built_in().find("golf-4")?.with_holes(1)?);
//! let seed = Seed::from_number(7);
//! let mut log = Log::new("example".into(), &rules, vec![Player::default(); 2], &seed);
//! # let (mut game, mut chance) = (Match::new(rules, 2)?, Seeded::without_nonces(&seed, 2));
//! # let mut players = Players::new(game.seats(), 7, |_, view, dice| Random.choose(view, dice));
//! MatchLoop::new(&mut game, &mut chance, log.recorder(&seed)).run(&mut players);
//!
//! let review = review(&log, Some(0), None)?;
//! assert!(review.seats[0].cost > 0.0, "random play gives up strokes");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod mistakes;
#[cfg(test)]
mod tests;
mod whole_log;

pub(crate) use mistakes::{CostSummary, Mistake, MistakeKind};
pub(crate) use whole_log::review_while;
pub use whole_log::{ReviewError, review};

use crate::bots::Analyst;
use crate::game::{Move, View};

/// Each of the viewer's legal moves, best first, with the expected strokes that it gives up. It
/// takes about as long as a decision by `expert`, so keep it off the async threads.
pub(crate) fn hint(view: &View<'_>) -> Vec<(Move, f64)> {
    Analyst::new(view.rules(), view.seats().len()).costs(view)
}
