//! An environment's requests as calls to `env`, within a server's limits.

use std::sync::Arc;

use super::time_limit::{MAX_TIME, TimeLimit};
use crate::bots::{BotName, BotNameError};
use crate::env::{Env, EnvConfig, EnvError, EnvPlan, EpisodeKind, RewardKind};
use crate::game::Refusal;
use crate::log::Log;
use crate::proto::{self, EnvRefusal, ErrorReason, PlayerKind};
use crate::rules::Rules;
use crate::wire;

/// The most matches in one environment.
const MAX_MATCHES: usize = 65_536;
/// The most seats, over all matches, of bots that are not quick.
const MAX_SLOW_SEATS: usize = 1_024;
/// The most bytes of arrays or log in one answer. It leaves a message room for the rest.
const MAX_ANSWER: usize = 15 << 20;
/// No line of a log is shorter than 40 bytes, so more events than this cannot fit an answer.
const MAX_EVENTS: usize = MAX_ANSWER / 40;

/// The memory that an export may take while it is built.
pub(super) const EXPORT_SIZE: usize = 2 * MAX_ANSWER;
/// The memory that one match takes, besides its rows of the arrays.
const MATCH_SIZE: usize = 2 << 10;

/// Checks a reset, whose `rules` field the caller has already looked up.
pub(super) fn plan(mut rules: Arc<Rules>, reset: &proto::EnvReset) -> Result<EnvPlan, EnvRefusal> {
    if let Some(holes) = reset.holes {
        rules = Arc::new(rules.with_holes(holes).map_err(invalid)?);
    }
    let players = reset.players.iter().enumerate().map(bot_name).collect::<Result<_, _>>()?;
    let episode = match proto::EpisodeKind::try_from(reset.episode) {
        Ok(proto::EpisodeKind::Unspecified | proto::EpisodeKind::Hole) => EpisodeKind::Hole,
        Ok(proto::EpisodeKind::Match) => EpisodeKind::Match,
        Err(_) => return Err(invalid("an episode is a HOLE or a MATCH")),
    };
    let reward = match proto::RewardKind::try_from(reset.reward) {
        Ok(proto::RewardKind::Unspecified | proto::RewardKind::Lead) => RewardKind::Lead,
        Ok(proto::RewardKind::Strokes) => RewardKind::Strokes,
        Ok(proto::RewardKind::Win) => RewardKind::Win,
        Err(_) => return Err(invalid("the reward is LEAD, STROKES or WIN")),
    };
    let seed = reset.seed.unwrap_or_else(rand::random);
    let (matches, observe_all) = (reset.matches.max(1) as usize, reset.observe_all);
    let config = EnvConfig { rules, players, seed, matches, episode, reward, observe_all };
    let plan = EnvPlan::new(config)?;
    check_size(&plan)?;
    Ok(plan)
}

pub(super) fn info(plan: &EnvPlan) -> proto::EnvInfo {
    proto::EnvInfo {
        rules: Some(wire::rules_to_proto(&plan.config.rules)),
        layout: Some((&plan.layout).into()),
        seed: Some(plan.config.seed),
    }
}

pub(super) fn reset(
    plan: EnvPlan,
    limit: &TimeLimit,
) -> Result<(Env, proto::EnvBatch), EnvRefusal> {
    let (env, batch) = Env::reset_while(plan, &|| limit.has_time())?;
    Ok((env, batch.into()))
}

pub(super) fn step(
    env: &mut Env,
    actions: &[u8],
    limit: &TimeLimit,
) -> Result<proto::EnvBatch, EnvRefusal> {
    Ok(env.step_while(actions, &|| limit.has_time())?.into())
}

/// An episode's log file.
pub(super) fn export(
    env: &Env,
    request: &proto::EnvExport,
    limit: &TimeLimit,
) -> Result<Vec<u8>, EnvRefusal> {
    // A missing index is refused as one out of range is.
    let index = request.match_index.map_or(usize::MAX, |index| index as usize);
    let episode =
        if request.running { env.running_episode(index) } else { env.last_episode(index) }?;
    let log = Log::of_episode_while(&episode, MAX_EVENTS + 1, &|| limit.has_time())?;
    let file = log.to_bytes();
    if file.len() > MAX_ANSWER || log.events.len() > MAX_EVENTS {
        let message = format!("the log is over {} MiB; use fewer holes", MAX_ANSWER >> 20);
        return Err(refusal(ErrorReason::LimitReached, message));
    }
    Ok(file)
}

pub(super) fn refusal(reason: ErrorReason, message: impl ToString) -> EnvRefusal {
    EnvRefusal { reason: reason.into(), message: message.to_string(), match_index: None }
}

pub(super) fn invalid(message: impl ToString) -> EnvRefusal {
    refusal(ErrorReason::InvalidRequest, message)
}

impl From<EnvError> for EnvRefusal {
    fn from(error: EnvError) -> EnvRefusal {
        let at = |index: usize, reason| EnvRefusal {
            match_index: Some(index as u32),
            ..refusal(reason, &error)
        };
        match error {
            EnvError::Invalid(_) => invalid(error),
            EnvError::IllegalAction { index, refusal: Refusal::NotNow(_), .. } => {
                at(index, ErrorReason::IllegalMove)
            }
            EnvError::IllegalAction { index, .. } | EnvError::UnknownAction { index, .. } => {
                at(index, ErrorReason::InvalidMove)
            }
            EnvError::NoEpisode { .. } => refusal(ErrorReason::MatchRunning, error),
            EnvError::EpisodeTooLong { .. } => refusal(ErrorReason::LimitReached, error),
            EnvError::Interrupted => {
                let seconds = MAX_TIME.as_secs();
                let message =
                    format!("a request may run for {seconds} s; use fewer matches or quicker bots");
                refusal(ErrorReason::LimitReached, message)
            }
        }
    }
}

fn bot_name((seat, player): (usize, &proto::Player)) -> Result<Option<BotName>, EnvRefusal> {
    match player.kind() {
        PlayerKind::Reserved => Ok(None),
        PlayerKind::Bot if player.name.len() > 64 => {
            Err(invalid(format!("seat {seat}: a name has at most 64 bytes")))
        }
        PlayerKind::Bot => player.name.parse().map(Some).map_err(|error| {
            let reason = match error {
                BotNameError::Unknown(_) => ErrorReason::BotNotFound,
                _ => ErrorReason::InvalidRequest,
            };
            refusal(reason, format!("seat {seat}: {error}"))
        }),
        PlayerKind::Open | PlayerKind::Unspecified => {
            Err(invalid(format!("seat {seat} must be RESERVED, for the caller, or a built-in BOT")))
        }
    }
}

/// The memory that an environment takes, with an answer that is being built and one that waits.
pub(super) fn memory_size(plan: &EnvPlan) -> usize {
    plan.config.matches * (MATCH_SIZE + 2 * row_size(plan))
}

/// A match's bytes in the fullest answer, where every episode ends at once.
fn row_size(plan: &EnvPlan) -> usize {
    let EnvPlan { config, layout, .. } = plan;
    let observations = 1 + plan.callers.len() * (1 + usize::from(config.observe_all));
    observations * layout.observation_size + layout.actions.len() + 4 * config.players.len() + 3
}

fn check_size(plan: &EnvPlan) -> Result<(), EnvRefusal> {
    let (config, row) = (&plan.config, row_size(plan));
    let limits = [
        (MAX_MATCHES, "in an environment"),
        (MAX_ANSWER / row, "in a message, with these rules and seats"),
        (MAX_SLOW_SEATS.checked_div(plan.slow_seats).unwrap_or(usize::MAX), "with such slow bots"),
    ];
    match (config.matches, limits.into_iter().min()) {
        (matches, Some((most, why))) if matches > most => {
            Err(invalid(format!("{matches} matches are too many; at most {most} fit {why}")))
        }
        _ => Ok(()),
    }
}
