//! Training environments: many matches stepped at once, as packed arrays.
//!
//! `docs/training.md` describes the arrays, episodes and rewards.
//!
//! ```
//! use backnine::bots::BotName;
//! use backnine::env::{Env, EnvConfig};
//! use backnine::rules::Catalog;
//!
//! // The caller takes seat 0, against greedy, in four matches at once.
//! let rules = Catalog::built_in().find("play-nine")?;
//! let mut config = EnvConfig::new(rules, vec![None, Some(BotName::Greedy)], 7);
//! config.matches = 4;
//! let (mut env, mut batch) = Env::reset(&config)?;
//!
//! while batch.terminated[0] + batch.truncated[0] == 0 {
//!     let masks = batch.action_masks.chunks(env.layout().actions.len());
//!     let last_legal = |mask: &[u8]| mask.iter().rposition(|&legal| legal == 1).unwrap() as u8;
//!     batch = env.step(&masks.map(last_legal).collect::<Vec<_>>())?;
//! }
//! // One seat's lead is the other's loss.
//! assert_eq!(batch.rewards[0], -batch.rewards[1]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod action;
mod batch;
mod config;
mod episode;
mod error;
mod layout;
mod observation;
mod plan;
mod practice;
mod reward;
mod row;
mod saved;
mod sub_env;
#[cfg(test)]
pub(crate) mod tests;
mod vector;

pub(crate) use action::ActionSpace;
pub use batch::EnvBatch;
pub use config::{EnvConfig, EpisodeKind, RewardKind};
pub use episode::Episode;
pub use error::EnvError;
pub use layout::{Encoding, EnvLayout, ObservationField};
pub(crate) use plan::EnvPlan;
pub(crate) use vector::CHUNK;
pub use vector::Env;

use crate::game::View;

/// Asked now and then during long work, from any thread. The work stops once it says no.
pub(crate) type KeepGoing<'a> = &'a (dyn Fn() -> bool + Sync);

/// A seat's observation and action mask, just as an environment gives them. The mask's set entries
/// are the legal moves, in their order.
///
/// ```
/// use backnine::env::{EnvLayout, arrays};
/// use backnine::game::{Dice, Match, Viewer};
/// use backnine::rules::{Catalog, Seat};
///
/// let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
/// game.advance(&mut Dice::new(1), drop);
/// let (observation, mask) = arrays(&game.view(Viewer::Seat(Seat::new(0))));
///
/// let layout = EnvLayout::new(game.rules(), 2)?;
/// assert_eq!((observation.len(), mask.len()), (layout.observation_size, layout.actions.len()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn arrays(view: &View<'_>) -> (Vec<u8>, Vec<u8>) {
    let (mut observation, mut mask) = (Vec::new(), Vec::new());
    observation::ObservationEncoder::new(view.rules(), view.seats().len())
        .encode(view, &mut observation);
    ActionSpace::new(view.rules()).mask(&view.legal(), &mut mask);
    (observation, mask)
}
