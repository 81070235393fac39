//! The built-in players. A bot gets a view, never the state.

mod analyst;
mod endgame;
mod expert;
mod fingerprint;
mod forecast;
mod greedy;
mod heuristic;
mod layout;
mod lookahead;
mod network;
mod odds;
mod position;
mod random;
mod rollouts;
mod roster;
mod search;
mod showdown;
#[cfg(test)]
mod tests;
mod train;
mod weights;
mod win_chances;

pub use analyst::Analyst;
pub use expert::Expert;
pub use greedy::Greedy;
pub use random::Random;
pub use roster::{BotName, BotNameError};
pub use search::Search;
pub(crate) use train::{Trainer, Training};
pub use weights::{Weights, WeightsError};

use crate::game::{Dice, Move, View};

/// A player that the engine can ask for moves.
///
/// A bot keeps nothing between decisions, so one can serve many matches at once, and any decision
/// of a log can be put to it again.
///
/// ```
/// # use backnine::{bots::*, game::*, rules::*};
/// # let mut dice = Dice::new(1);
/// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
/// # game.advance(&mut dice, drop);
/// // `game` is two seats of Play Nine, just dealt.
/// struct FirstLegal;
///
/// impl Bot for FirstLegal {
///     fn choose(&self, view: &View<'_>, _: &mut Dice) -> Move {
///         view.legal().get(0).unwrap()
///     }
/// }
///
/// let view = game.view(Viewer::Seat(Seat::new(0)));
/// assert_eq!(FirstLegal.choose(&view, &mut dice), Move::Flip(Slot::new(0)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Bot: Send + Sync {
    /// Picks one of `view.legal()`, which is never empty here. All its randomness comes from
    /// `dice`.
    fn choose(&self, view: &View<'_>, dice: &mut Dice) -> Move;

    /// Anything that its user should be told before it plays.
    fn notice(&self) -> Option<String> {
        None
    }
}
