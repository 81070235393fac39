//! The log of a training episode.

use super::Log;
use crate::bots::BotName;
use crate::env::{EnvError, Episode, KeepGoing};
use crate::game::{Event, Match, Seed};
use crate::play::Observer;
use crate::proto::{self, PlayerKind};
use crate::wire;

impl Log {
    /// The log of an episode's match, from its start to the end of the episode.
    ///
    /// # Errors
    ///
    /// If the match had more actions than its environment remembers, or began at a position.
    ///
    /// ```
    /// use backnine::env::{Env, EnvConfig};
    /// use backnine::{log::Log, rules::Catalog};
    ///
    /// let config = EnvConfig::new(Catalog::built_in().find("golf-6")?, vec![None, None], 7);
    /// let (env, _) = Env::reset(&config)?;
    /// let log = Log::of_episode(&env.running_episode(0)?)?;
    /// assert!(!log.verify()?.is_over());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn of_episode(episode: &Episode<'_>) -> Result<Log, EnvError> {
        Log::of_episode_while(episode, usize::MAX, &|| true)
    }

    /// Like [`Log::of_episode`], but leaves out all after the first `max_events`.
    pub(crate) fn of_episode_while(
        episode: &Episode<'_>,
        max_events: usize,
        keep_going: KeepGoing<'_>,
    ) -> Result<Log, EnvError> {
        let (config, seed) = (episode.config(), Seed::from_number(episode.seed()));
        if config.position.is_some() {
            let why = "a log starts with a deal, so an episode that starts at a position has none";
            return Err(EnvError::Invalid(why.into()));
        }
        let players = episode.players().into_iter().map(player).collect();
        let mut log = Log::new(episode.match_id(), &config.rules, players, &seed);
        log.header.practice =
            Some(proto::Practice { seed: Some(episode.seed()), ..Default::default() });
        episode.replay_while(keep_going, |before: &Match, event: &Event| {
            if log.events.len() < max_events {
                log.recorder(&seed).observe(before, event);
            }
        })?;
        Ok(log)
    }
}

fn player(bot: Option<BotName>) -> proto::Player {
    match bot {
        Some(name) => wire::player(PlayerKind::Bot, name.to_string()),
        None => wire::player(PlayerKind::Reserved, "agent"),
    }
}
