//! The built-in players. A bot gets a view, never the state.

mod greedy;
mod random;
mod roster;

pub use greedy::Greedy;
pub use random::Random;
pub use roster::{BotName, BotNameError};

use crate::game::{Dice, Move, View};

/// A player that the engine can ask for moves.
///
/// A bot keeps nothing between decisions, so one can serve many matches at once, and any decision
/// of a log can be put to it again.
pub trait Bot: Send + Sync {
    /// Picks one of `view.legal()`, which is never empty here. All its randomness comes from
    /// `dice`.
    fn choose(&self, view: &View<'_>, dice: &mut Dice) -> Move;

    /// Anything that its user should be told before it plays.
    fn notice(&self) -> Option<String> {
        None
    }
}
