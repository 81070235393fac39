//! The vector environment: all its matches stepped at once.

use std::mem::take;

use rayon::prelude::*;

use super::row::Row;
use super::sub_env::SubEnv;
use super::{EnvBatch, EnvConfig, EnvError, EnvLayout, EnvPlan, Episode, KeepGoing};

/// The matches that a thread takes at a time, when the bots are quick.
pub(crate) const CHUNK: usize = 128;

/// Many matches, each waiting for one of the caller's seats.
///
/// It works on the current rayon pool, and gives the same arrays on any number of threads.
#[derive(Clone)]
pub struct Env {
    pub(crate) plan: EnvPlan,
    pub(super) matches: Vec<SubEnv>,
    /// The last masks. Actions are checked against these, which lie together in memory.
    pub(super) masks: Vec<u8>,
    /// A step failed part way, so the matches are out of step with what the caller knows.
    pub(super) broken: bool,
}

impl Env {
    /// Deals every match, and plays it up to the caller's first decision.
    ///
    /// # Errors
    ///
    /// If the game does not take that many seats, there are no matches, or the caller never gets
    /// a move.
    pub fn reset(config: &EnvConfig) -> Result<(Env, EnvBatch), EnvError> {
        Env::reset_while(EnvPlan::new(config.clone())?, &|| true)
    }

    /// Makes one action in every match. An action is an index into [`EnvLayout::actions`].
    ///
    /// # Errors
    ///
    /// If any action is illegal, or there is not one for each match. No match has then changed.
    pub fn step(&mut self, actions: &[u8]) -> Result<EnvBatch, EnvError> {
        self.step_while(actions, &|| true)
    }

    /// What the arrays hold.
    pub fn layout(&self) -> &EnvLayout {
        &self.plan.layout
    }

    /// The episode under way at an index.
    ///
    /// # Errors
    ///
    /// If there is no such index.
    pub fn running_episode(&self, index: usize) -> Result<Episode<'_>, EnvError> {
        let history = &self.sub_env(index)?.running;
        Ok(Episode { plan: &self.plan, index, history, last_hole: u32::MAX })
    }

    /// The last episode that ended at an index.
    ///
    /// # Errors
    ///
    /// If there is no such index, or none has ended there.
    pub fn last_episode(&self, index: usize) -> Result<Episode<'_>, EnvError> {
        let sub_env = self.sub_env(index)?;
        let ended = sub_env.ended.as_ref().ok_or(EnvError::NoEpisode { index })?;
        let history = ended.history.as_ref().unwrap_or(&sub_env.running);
        Ok(Episode { plan: &self.plan, index, history, last_hole: ended.hole })
    }

    pub(crate) fn reset_while(
        plan: EnvPlan,
        keep_going: KeepGoing<'_>,
    ) -> Result<(Env, EnvBatch), EnvError> {
        let indices = (0..plan.config.matches).into_par_iter().with_min_len(CHUNK);
        let matches = indices.map(|index| SubEnv::new(&plan, index, 0)).collect();
        let masks = vec![0; plan.config.matches * plan.actions.count()];
        let mut env = Env { plan, matches, masks, broken: false };
        let batch = env.advance(&[], keep_going)?;
        Ok((env, batch))
    }

    /// After an interruption, the environment refuses every call.
    pub(crate) fn step_while(
        &mut self,
        actions: &[u8],
        keep_going: KeepGoing<'_>,
    ) -> Result<EnvBatch, EnvError> {
        self.check_intact()?;
        if actions.len() != self.matches.len() {
            let (given, matches) = (actions.len(), self.matches.len());
            return Err(EnvError::invalid(format!(
                "a step needs one byte for each of the {matches} matches, and has {given}"
            )));
        }
        let mut masks = self.masks.chunks_exact(self.plan.actions.count()).zip(actions);
        match masks.position(|(mask, &action)| mask.get(usize::from(action)) != Some(&1)) {
            Some(index) => Err(self.illegal(index, actions[index])),
            None => self.advance(actions, keep_going),
        }
    }

    fn sub_env(&self, index: usize) -> Result<&SubEnv, EnvError> {
        self.check_intact()?;
        let last = self.matches.len() - 1;
        self.matches.get(index).ok_or_else(|| {
            EnvError::invalid(format!("an export needs a match index from 0 to {last}"))
        })
    }

    fn check_intact(&self) -> Result<(), EnvError> {
        if self.broken {
            Err(EnvError::invalid("a step failed part way; reset first"))
        } else {
            Ok(())
        }
    }

    #[cold]
    fn illegal(&self, index: usize, action: u8) -> EnvError {
        let (moves, practice) = (&self.plan.layout.actions, &self.matches[index].practice);
        match moves.get(usize::from(action)).and_then(|&mv| Some((mv, practice.refusal(mv)?))) {
            Some((mv, refusal)) => EnvError::IllegalAction { index, action, mv, refusal },
            None => EnvError::UnknownAction { index, action, last: moves.len() - 1 },
        }
    }

    /// Steps every match; with no actions, only up to its first decision.
    fn advance(&mut self, actions: &[u8], keep_going: KeepGoing<'_>) -> Result<EnvBatch, EnvError> {
        let plan = &self.plan;
        let chunk = if plan.slow_seats > 0 { 1 } else { CHUNK };
        self.broken = true;
        let (size, width) = (plan.layout.observation_size, plan.actions.count());
        let mut batch = EnvBatch {
            observations: vec![0; self.matches.len() * size],
            action_masks: vec![0; self.matches.len() * width],
            ..Default::default()
        };
        // Each thread puts its own rows of the large arrays in place, while they are in its cache.
        let chunks = (
            self.matches.par_chunks_mut(chunk),
            batch.observations.par_chunks_mut(chunk * size),
            batch.action_masks.par_chunks_mut(chunk * width),
            self.masks.par_chunks_mut(chunk * width),
        );
        let parts = chunks.into_par_iter().enumerate().map(|(number, rows)| {
            let (matches, observations, masks, kept_masks) = rows;
            if !keep_going() {
                return Err(EnvError::Interrupted);
            }
            let mut part = with_capacity(plan, matches.len());
            matches.iter().for_each(SubEnv::prefetch);
            for (index, sub_env) in (number * chunk..).zip(matches) {
                sub_env.step(plan, keep_going, actions.get(index).copied(), &mut part)?;
            }
            observations.copy_from_slice(&take(&mut part.observations));
            masks.copy_from_slice(&part.action_masks);
            kept_masks.copy_from_slice(&take(&mut part.action_masks));
            Ok(part)
        });
        let parts: Vec<_> = parts.collect::<Result<_, EnvError>>()?;
        self.broken = false;

        for part in parts {
            batch.seats.extend(part.seats);
            batch.rewards.extend(part.rewards);
            batch.terminated.extend(part.terminated);
            batch.truncated.extend(part.truncated);
            batch.final_observations.extend(part.final_observations);
            batch.seat_observations.extend(part.seat_observations);
            batch.action_costs.extend(part.action_costs);
        }
        Ok(batch)
    }
}

fn with_capacity(plan: &EnvPlan, matches: usize) -> EnvBatch {
    let rows = |width: usize| Vec::with_capacity(matches * width);
    EnvBatch {
        seats: rows(1),
        observations: Row::array_for(matches * plan.layout.observation_size),
        action_masks: Row::array_for(matches * plan.actions.count()),
        rewards: Vec::with_capacity(matches * plan.bots.len()),
        terminated: rows(1),
        truncated: rows(1),
        ..Default::default()
    }
}
