//! An environment in mid-episode, as bytes. They hold each match's number and the caller's actions
//! in it, which are played again, so no bytes can give a match that the rules do not.

use rayon::prelude::*;

use super::sub_env::{ActionHistory, EndedEpisode, SubEnv};
use super::{CHUNK, Env, EnvBatch, EnvError, EnvPlan};
use crate::game::Viewer;

/// One match's part of the bytes.
struct SavedMatch {
    running: ActionHistory,
    resetting: bool,
    ended: Option<EndedEpisode>,
}

impl Env {
    /// The memory that the remembered actions take.
    #[cfg(feature = "server")]
    pub(crate) fn history_size(&self) -> usize {
        let histories = self.matches.iter().flat_map(SubEnv::histories);
        histories.map(|history| history.actions.capacity()).sum()
    }

    /// Its plan must remember every action.
    pub(crate) fn save(&self) -> Vec<u8> {
        let mut out = vec![u8::from(self.broken)];
        for sub_env in &self.matches {
            let earlier = sub_env.ended.as_ref().and_then(|ended| ended.history.as_ref());
            out.extend([u8::from(sub_env.resetting), u8::from(earlier.is_some())]);
            out.extend(sub_env.ended.as_ref().map_or(0, |ended| ended.hole).to_le_bytes());
            for history in sub_env.histories() {
                out.extend(history.match_number.to_le_bytes());
                out.extend((history.actions.len() as u32).to_le_bytes());
                out.extend(&history.actions);
            }
        }
        out
    }

    /// The environment with this plan that saved the bytes.
    pub(crate) fn restore(plan: EnvPlan, mut bytes: &[u8]) -> Result<Env, EnvError> {
        let [broken] = take(&mut bytes)?;
        let saved = (0..plan.config.matches).map(|_| read_match(&mut bytes));
        let saved = saved.collect::<Result<Vec<_>, _>>()?.into_par_iter().enumerate();
        let chunk = if plan.slow_seats > 0 { 1 } else { CHUNK };
        let restored = saved.with_min_len(chunk).map(|(index, saved)| {
            if let Some(earlier) = saved.ended.as_ref().and_then(|ended| ended.history.as_ref()) {
                play_again(&plan, index, earlier)?;
            }
            let mut sub_env = play_again(&plan, index, &saved.running)?;
            (sub_env.resetting, sub_env.ended) = (saved.resetting, saved.ended);
            Ok(sub_env)
        });
        let matches: Vec<SubEnv> = restored.collect::<Result<_, EnvError>>()?;
        let mut masks = Vec::new();
        for SubEnv { practice, resetting, .. } in &matches {
            let viewer = practice.seat().map_or(Viewer::Spectator, Viewer::Seat);
            plan.actions.mask(&practice.game.view(viewer).legal(), &mut masks);
            if *resetting {
                masks.iter_mut().rev().take(plan.actions.count()).for_each(|entry| *entry = 1);
            }
        }
        Ok(Env { plan, matches, masks, broken: broken != 0 })
    }
}

/// Every action must be legal, and made in the same match.
fn play_again(plan: &EnvPlan, index: usize, history: &ActionHistory) -> Result<SubEnv, EnvError> {
    let (mut sub_env, mut unread) =
        (SubEnv::new(plan, index, history.match_number), EnvBatch::default());
    sub_env.play(plan, &|| true, None, &mut unread)?;
    for &action in &history.actions {
        let mv = plan.actions.move_of(action).ok_or_else(damaged)?;
        let same_match = sub_env.running.match_number == history.match_number;
        if !same_match || sub_env.practice.refusal(mv).is_some() {
            return Err(damaged());
        }
        sub_env.play(plan, &|| true, Some(action), &mut unread)?;
    }
    Ok(sub_env)
}

fn read_match(bytes: &mut &[u8]) -> Result<SavedMatch, EnvError> {
    let ([resetting, has_earlier], hole) = (take(bytes)?, u32::from_le_bytes(take(bytes)?));
    let running = read_history(bytes)?;
    let history = (has_earlier != 0).then(|| read_history(bytes)).transpose()?;
    let ended = (hole > 0).then_some(EndedEpisode { hole, history });
    Ok(SavedMatch { running, resetting: resetting != 0, ended })
}

fn read_history(bytes: &mut &[u8]) -> Result<ActionHistory, EnvError> {
    let (match_number, length) =
        (u64::from_le_bytes(take(bytes)?), u32::from_le_bytes(take(bytes)?));
    let actions = bytes.split_off(..length as usize).ok_or_else(damaged)?.into();
    Ok(ActionHistory { match_number, actions, cut_short: false })
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], EnvError> {
    bytes.split_off(..N).and_then(|taken| taken.try_into().ok()).ok_or_else(damaged)
}

fn damaged() -> EnvError {
    EnvError::invalid("the saved environment is damaged, or comes from another release")
}
