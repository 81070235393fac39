//! Checked settings, and all else that the matches of an environment share.

use std::sync::Arc;

use super::action::ActionSpace;
use super::observation::ObservationEncoder;
use super::{EnvConfig, EnvError, EnvLayout};
use crate::bots::Bot;
use crate::game::{Dice, Match};
use crate::rules::Seats;

/// An environment before any match is dealt, so that a server can judge its size.
pub(crate) struct EnvPlan {
    pub config: EnvConfig,
    pub layout: EnvLayout,
    /// The caller's seats.
    pub callers: Seats,
    /// The number of seats whose bots are not quick.
    pub slow_seats: usize,
    /// How many of the caller's actions a match remembers for its log. It bounds memory, which
    /// rules with very long matches would otherwise let grow with every step.
    pub max_remembered: usize,
    /// A match before its first event.
    pub(super) unplayed: Match,
    /// For each seat, its bot, or none if it is the caller's.
    pub(super) bots: Vec<Option<Arc<dyn Bot>>>,
    pub(super) encoder: ObservationEncoder,
    pub(super) actions: ActionSpace,
}

impl EnvPlan {
    pub fn new(config: EnvConfig) -> Result<EnvPlan, EnvError> {
        let (rules, players, seats) = (&config.rules, &config.players, config.players.len());
        let unplayed = Match::new(rules.clone(), seats).map_err(EnvError::invalid)?;
        let callers: Seats =
            unplayed.seats().iter().filter(|seat| players[seat.index()].is_none()).collect();
        if callers.is_empty() {
            return Err(EnvError::invalid("every seat is a bot's; reserve one for the caller"));
        }
        if config.matches == 0 {
            return Err(EnvError::invalid("an environment needs at least one match"));
        }
        Ok(EnvPlan {
            layout: EnvLayout::of(&unplayed),
            callers,
            slow_seats: players.iter().flatten().filter(|name| !name.is_quick()).count(),
            max_remembered: ((1 << 22) / config.matches).clamp(2_048, 131_072),
            unplayed,
            bots: players.iter().map(|name| name.map(|name| name.build(rules, seats))).collect(),
            encoder: ObservationEncoder::new(rules, seats),
            actions: ActionSpace::new(rules),
            config,
        })
    }

    /// The practice seed of the match that is played at an index after `number` others.
    pub(super) fn match_seed(&self, index: usize, number: u64) -> u64 {
        let mix = |value: u64| Dice::new(value).bits();
        mix(mix(mix(self.config.seed) ^ index as u64) ^ number)
    }
}
