//! Playing an episode again. Steps keep no events, so they come from its seed and its actions.

use super::practice::PracticeMatch;
use super::sub_env::ActionHistory;
use super::{EnvConfig, EnvError, EnvPlan, KeepGoing};
use crate::bots::BotName;
use crate::game::{Event, Match, Seed};
use crate::play::Observer;
use crate::rules::Seat;

/// An episode of an [`Env`](super::Env), with all that came before it in its match.
pub struct Episode<'a> {
    pub(super) plan: &'a EnvPlan,
    pub(super) index: usize,
    pub(super) history: &'a ActionHistory,
    pub(super) last_hole: u32,
}

impl Episode<'_> {
    /// Its match's seed, for [`Seed::from_number`](crate::game::Seed::from_number).
    pub fn seed(&self) -> u64 {
        self.plan.match_seed(self.index, self.history.match_number)
    }

    /// Its match's id, which names the environment's seed, the index, and the number of matches
    /// that came before at that index.
    pub fn match_id(&self) -> String {
        let (seed, index) = self.plan.seed_and_index(self.index);
        format!("env-{seed}-{index}-{}", self.history.match_number)
    }

    /// For each seat of its match, the bot that plays it, or `None` if the caller does.
    pub fn players(&self) -> Vec<Option<BotName>> {
        let (plan, bot_seed) = (self.plan, Seed::from_number(self.seed()).for_bots());
        let bot = |seat: Seat| plan.config.bots(seat.index()).get(plan.drawn_bot(seat, bot_seed));
        plan.unplayed.seats().iter().map(|seat| bot(seat).copied()).collect()
    }

    /// Its environment's settings.
    pub fn config(&self) -> &EnvConfig {
        &self.plan.config
    }

    /// Shows the observer every event from the start of the match to the end of the episode.
    ///
    /// # Errors
    ///
    /// If the match had more actions than the environment remembers.
    pub fn replay(&self, observer: impl Observer) -> Result<(), EnvError> {
        self.replay_while(&|| true, observer)
    }

    pub(crate) fn replay_while(
        &self,
        keep_going: KeepGoing<'_>,
        mut observer: impl Observer,
    ) -> Result<(), EnvError> {
        let (plan, mut past_the_end) = (self.plan, false);
        let mut practice = PracticeMatch::new(plan, self.seed());
        for action in [None].into_iter().chain(self.history.actions.iter().copied().map(Some)) {
            if !keep_going() {
                return Err(EnvError::Interrupted);
            }
            practice.play(plan, keep_going, action, |before: &Match, event: &Event| {
                past_the_end |= matches!(event, Event::Dealt(deal) if deal.hole > self.last_hole);
                if !past_the_end {
                    observer.observe(before, event);
                }
            })?;
            if past_the_end {
                return Ok(());
            }
        }
        if self.history.cut_short {
            let (matches, actions) = (plan.config.matches, plan.max_remembered);
            return Err(EnvError::EpisodeTooLong { matches, actions });
        }
        Ok(())
    }
}
