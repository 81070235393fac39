//! What to train on.

use std::sync::Arc;

use crate::bots::BotName;
use crate::rules::Rules;

/// The settings of an [`Env`](super::Env). Make one with [`EnvConfig::new`], then set its fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EnvConfig {
    /// The game.
    pub rules: Arc<Rules>,
    /// For each seat, its bot, or `None` if the caller plays it. The caller needs at least one.
    pub players: Vec<Option<BotName>>,
    /// With the actions, this fixes everything. A match is the same however many others there are.
    pub seed: u64,
    /// How many matches run side by side; at least 1.
    pub matches: usize,
    /// What an episode is.
    pub episode: EpisodeKind,
    /// What is rewarded.
    pub reward: RewardKind,
    /// Fills in [`EnvBatch::seat_observations`](super::EnvBatch::seat_observations).
    pub observe_all: bool,
}

impl EnvConfig {
    /// One match, in which an episode is a hole and the reward is the lead.
    pub fn new(rules: Arc<Rules>, players: Vec<Option<BotName>>, seed: u64) -> EnvConfig {
        let (episode, reward) = (EpisodeKind::Hole, RewardKind::Lead);
        EnvConfig { rules, players, seed, matches: 1, episode, reward, observe_all: false }
    }
}

/// What an episode is. When a match ends, a new one takes its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EpisodeKind {
    /// A hole. The next episode is the match's next hole.
    Hole,
    /// A whole match.
    Match,
}

/// What is rewarded. More is always better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RewardKind {
    /// As each hole is scored: the seat's [lead](crate::play::leads).
    Lead,
    /// As each hole is scored: minus the seat's strokes.
    Strokes,
    /// As the episode ends: 1, split among those who won it.
    Win,
}
