//! What to train on.

use std::sync::Arc;

use crate::bots::BotName;
use crate::game::Position;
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
    /// Fills in [`EnvBatch::action_costs`](super::EnvBatch::action_costs).
    pub teacher: bool,
    /// For each seat, from the first: the bots of which each match draws one, in place of the bot
    /// in `players`. An empty list leaves its seat as it is.
    pub opponents: Vec<Vec<BotName>>,
    /// Every episode starts here, with the unseen cards dealt anew, and has no log. It must be a
    /// position of `rules`, with a grid for each player.
    pub position: Option<Position>,
    /// The step that ends an episode shows the acting seat's last observation, with every action
    /// allowed. The next step ignores that match's action, and shows the next episode.
    pub next_step_autoreset: bool,
    /// Unless empty, a seed for each match, in place of `seed`. Each then plays as the only match
    /// of an environment with that seed.
    pub match_seeds: Vec<u64>,
}

impl EnvConfig {
    /// One match, in which an episode is a hole and the reward is the lead.
    pub fn new(rules: Arc<Rules>, players: Vec<Option<BotName>>, seed: u64) -> EnvConfig {
        EnvConfig {
            rules,
            players,
            seed,
            matches: 1,
            episode: EpisodeKind::Hole,
            reward: RewardKind::Lead,
            observe_all: false,
            teacher: false,
            opponents: Vec::new(),
            position: None,
            next_step_autoreset: false,
            match_seeds: Vec::new(),
        }
    }

    /// The bots that may take a seat; none if it is the caller's.
    pub(super) fn bots(&self, seat: usize) -> &[BotName] {
        let drawn = self.opponents.get(seat).filter(|names| !names.is_empty());
        drawn.map_or(self.players[seat].as_slice(), Vec::as_slice)
    }

    /// The number of seats that may have a bot that is not quick. A teacher counts as one.
    pub(crate) fn slow_seats(&self) -> usize {
        let slow = |&seat: &usize| self.bots(seat).iter().any(|name| !name.is_quick());
        (0..self.players.len()).filter(slow).count() + usize::from(self.teacher)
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
