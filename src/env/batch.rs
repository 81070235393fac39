//! An environment: all its matches stepped at once, on the threads of the current rayon pool.

use std::mem::take;

use rayon::prelude::*;

use super::Refusal;
use super::episode::Episodes;
use super::export::export;
use super::plan::Plan;
use super::work::Work;
use crate::game;
use crate::proto::{self, EnvBatch, ErrorReason};

/// The matches that a thread takes at a time, when the bots are quick.
const SHARE: usize = 128;

/// Many matches, each waiting for one of the caller's seats.
pub(crate) struct Env {
    plan: Plan,
    matches: Vec<Episodes>,
    /// The last masks. Actions are checked against these, which lie together in memory.
    masks: Vec<u8>,
    /// A step failed part way, so the matches are out of step with what the caller knows.
    broken: bool,
}

impl Env {
    /// Deals every match, and plays it up to the caller's first decision.
    pub fn reset(plan: Plan, work: &Work) -> Result<(Env, EnvBatch), Refusal> {
        let indices = (0..plan.matches).into_par_iter().with_min_len(SHARE);
        let matches = indices.map(|index| Episodes::new(&plan, index)).collect();
        let masks = vec![0; plan.matches * plan.actions.count()];
        let mut env = Env { plan, matches, masks, broken: false };
        let batch = env.advance(&[], work)?;
        Ok((env, batch))
    }

    /// Makes one action in every match, or in none if any is illegal.
    pub fn step(&mut self, actions: &[u8], work: &Work) -> Result<EnvBatch, Refusal> {
        self.check_intact()?;
        if actions.len() != self.matches.len() {
            let (given, matches) = (actions.len(), self.matches.len());
            return Err(Refusal::invalid(format!(
                "a step needs one byte for each of the {matches} matches, and has {given}"
            )));
        }
        let mut masks = self.masks.chunks_exact(self.plan.actions.count()).zip(actions);
        match masks.position(|(mask, &action)| mask.get(usize::from(action)) != Some(&1)) {
            Some(index) => Err(self.illegal(index, actions[index])),
            None => self.advance(actions, work),
        }
    }

    /// An episode's log file.
    pub fn export(&self, request: &proto::EnvExport, work: &Work) -> Result<Vec<u8>, Refusal> {
        self.check_intact()?;
        let last = self.matches.len() - 1;
        match request.match_index.map(|index| index as usize) {
            Some(index) if index <= last => {
                export(&self.plan, index, &self.matches[index], request.running, work)
            }
            _ => Err(Refusal::invalid(format!("an export needs a match index from 0 to {last}"))),
        }
    }

    fn check_intact(&self) -> Result<(), Refusal> {
        if self.broken {
            Err(Refusal::invalid("a step failed part way; reset first"))
        } else {
            Ok(())
        }
    }

    #[cold]
    fn illegal(&self, index: usize, action: u8) -> Refusal {
        let mv = self.plan.moves.get(usize::from(action));
        let (reason, why) = match mv
            .and_then(|&mv| Some((mv, self.matches[index].table.refusal(mv)?)))
        {
            Some((mv, game::Refusal::NotNow(why))) => {
                (ErrorReason::IllegalMove, format!("({mv}) is not legal now: {why}"))
            }
            Some((mv, why)) => (ErrorReason::InvalidMove, format!("({mv}) is never legal: {why}")),
            None => {
                let last = self.plan.moves.len() - 1;
                (ErrorReason::InvalidMove, format!("does not exist; actions run from 0 to {last}"))
            }
        };
        let message = format!("match {index}: action {action} {why}");
        Refusal { match_index: Some(index as u32), ..Refusal::new(reason, message) }
    }

    /// Steps every match; with no actions, only up to its first decision.
    fn advance(&mut self, actions: &[u8], work: &Work) -> Result<EnvBatch, Refusal> {
        let plan = &self.plan;
        let share = if plan.slow { 1 } else { SHARE };
        self.broken = true;
        let (size, width) = (plan.layout.observation_size as usize, plan.actions.count());
        let mut batch = EnvBatch {
            observations: vec![0; plan.matches * size],
            action_masks: vec![0; plan.matches * width],
            ..Default::default()
        };
        // Each thread puts its own rows of the large arrays in place, while they are in its cache.
        let shares = (
            self.matches.par_chunks_mut(share),
            batch.observations.par_chunks_mut(share * size),
            batch.action_masks.par_chunks_mut(share * width),
            self.masks.par_chunks_mut(share * width),
        );
        let parts = shares.into_par_iter().enumerate().map(|(number, share_of)| {
            let (matches, observations, masks, kept_masks) = share_of;
            work.check()?;
            let mut part = room_for(plan, matches.len());
            matches.iter().for_each(Episodes::prefetch);
            for (index, episodes) in (number * share..).zip(matches) {
                episodes.step(plan, work, actions.get(index).copied(), &mut part)?;
            }
            observations.copy_from_slice(&take(&mut part.observations));
            masks.copy_from_slice(&part.action_masks);
            kept_masks.copy_from_slice(&take(&mut part.action_masks));
            Ok(part)
        });
        let parts: Vec<_> = parts.collect::<Result<_, Refusal>>()?;
        self.broken = false;

        for part in parts {
            batch.seats.extend(part.seats);
            batch.rewards.extend(part.rewards);
            batch.terminated.extend(part.terminated);
            batch.truncated.extend(part.truncated);
            batch.final_observations.extend(part.final_observations);
            batch.seat_observations.extend(part.seat_observations);
        }
        Ok(batch)
    }
}

fn room_for(plan: &Plan, matches: usize) -> EnvBatch {
    let rows = |width: usize| Vec::with_capacity(matches * width);
    EnvBatch {
        seats: rows(1),
        observations: rows(plan.layout.observation_size as usize),
        // A mask is written eight bytes at a time.
        action_masks: Vec::with_capacity(matches * plan.actions.count() + 8),
        rewards: rows(4 * plan.bots.len()),
        terminated: rows(1),
        truncated: rows(1),
        ..Default::default()
    }
}
