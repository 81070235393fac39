//! Checked settings, and all else that the matches of an environment share.

use std::sync::Arc;

use super::action::ActionSpace;
use super::observation::ObservationEncoder;
use super::{EnvConfig, EnvError, EnvLayout};
use crate::bots::{Analyst, Bot};
use crate::game::{Dice, Match};
use crate::rules::{Seat, Seats};

/// An environment before any match is dealt, so that a server can judge its size.
#[derive(Clone)]
pub(crate) struct EnvPlan {
    pub config: EnvConfig,
    pub layout: EnvLayout,
    /// The caller's seats.
    pub callers: Seats,
    /// See [`EnvConfig::slow_seats`].
    pub slow_seats: usize,
    /// How many of the caller's actions a match remembers for its log. It bounds memory, which
    /// rules with very long matches would otherwise let grow with every step.
    pub max_remembered: usize,
    /// A match before its first event.
    pub(super) unplayed: Match,
    /// For each seat, the bots that may take it; none if it is the caller's.
    pub(super) bots: Vec<Vec<Arc<dyn Bot>>>,
    pub(super) teacher: Option<Analyst>,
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
        let is_bots = |seat: usize| players.get(seat).is_some_and(Option::is_some);
        let mut drawn = config.opponents.iter().enumerate().filter(|(_, names)| !names.is_empty());
        if let Some((seat, _)) = drawn.find(|&(seat, _)| !is_bots(seat)) {
            return Err(EnvError::invalid(format!(
                "seat {seat} has opponents, but is not a bot's"
            )));
        }
        let (seeds, matches) = (config.match_seeds.len(), config.matches);
        if seeds != 0 && seeds != matches {
            return Err(EnvError::invalid(format!(
                "{matches} matches need {matches} seeds, not {seeds}"
            )));
        }
        if let Some(view) = config.position.as_ref().map(|position| position.view()) {
            let (game, grids) = (view.rules().name(), view.seats().len());
            if grids != seats || view.rules() != rules {
                let needs = format!("the position needs the rules of {game}, and {grids} players");
                return Err(EnvError::invalid(needs));
            }
        }
        let bots = |seat| config.bots(seat).iter().map(|name| name.build(rules, seats)).collect();
        Ok(EnvPlan {
            layout: EnvLayout::of(&unplayed),
            callers,
            slow_seats: config.slow_seats(),
            max_remembered: ((1 << 22) / config.matches).clamp(2_048, 131_072),
            unplayed,
            bots: (0..seats).map(bots).collect(),
            teacher: config.teacher.then(|| Analyst::new(rules, seats)),
            encoder: ObservationEncoder::new(rules, seats),
            actions: ActionSpace::new(rules),
            config,
        })
    }

    /// The practice seed of the match that is played at an index after `number` others.
    pub(super) fn match_seed(&self, index: usize, number: u64) -> u64 {
        let mix = |value: u64| Dice::new(value).bits();
        let (seed, index) = self.seed_and_index(index);
        mix(mix(mix(seed) ^ index as u64) ^ number)
    }

    /// A match with a seed of its own plays as the first of an environment.
    pub(super) fn seed_and_index(&self, index: usize) -> (u64, usize) {
        self.config.match_seeds.get(index).map_or((self.config.seed, index), |&seed| (seed, 0))
    }

    /// Which of a seat's bots plays the match with this bot seed.
    #[inline]
    pub(super) fn drawn_bot(&self, seat: Seat, bot_seed: u64) -> usize {
        Dice::new(!bot_seed ^ seat.index() as u64).below(self.bots[seat.index()].len())
    }
}
