//! An environment's requests as calls to `env`, within a server's limits.

use std::sync::Arc;

use super::time_limit::{MAX_TIME, TimeLimit};
use crate::env::{Env, EnvError, EnvPlan};
use crate::log::Log;
use crate::proto::{self, EnvRefusal, ErrorReason};
use crate::rules::Rules;
use crate::wire::env::{MAX_MATCHES, env_config, invalid, refusal};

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
pub(super) fn plan(rules: Arc<Rules>, reset: &proto::EnvReset) -> Result<EnvPlan, EnvRefusal> {
    let plan = EnvPlan::new(env_config(rules, reset, reset.seed.unwrap_or_else(rand::random))?)?;
    check_size(&plan)?;
    Ok(plan)
}

pub(super) fn reset(
    plan: EnvPlan,
    limit: &TimeLimit,
) -> Result<(Env, proto::EnvBatch), EnvRefusal> {
    let (env, batch) = Env::reset_while(plan, &|| limit.has_time()).map_err(refused)?;
    Ok((env, batch.into()))
}

pub(super) fn step(
    env: &mut Env,
    actions: &[u8],
    limit: &TimeLimit,
) -> Result<proto::EnvBatch, EnvRefusal> {
    Ok(env.step_while(actions, &|| limit.has_time()).map_err(refused)?.into())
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
    let log =
        Log::of_episode_while(&episode, MAX_EVENTS + 1, &|| limit.has_time()).map_err(refused)?;
    let file = log.to_bytes();
    if file.len() > MAX_ANSWER || log.events.len() > MAX_EVENTS {
        let message = format!("the log is over {} MiB; use fewer holes", MAX_ANSWER >> 20);
        return Err(refusal(ErrorReason::LimitReached, message));
    }
    Ok(file)
}

/// Says which limit an interrupted request met.
fn refused(error: EnvError) -> EnvRefusal {
    if error != EnvError::Interrupted {
        return error.into();
    }
    let seconds = MAX_TIME.as_secs();
    let message = format!("a request may run for {seconds} s; use fewer matches or quicker bots");
    refusal(ErrorReason::LimitReached, message)
}

/// The memory that an environment takes, with an answer that is being built and one that waits.
pub(super) fn memory_size(plan: &EnvPlan) -> usize {
    plan.config.matches * (MATCH_SIZE + 2 * row_size(plan))
}

/// A match's bytes in the fullest answer, where every episode ends at once.
fn row_size(plan: &EnvPlan) -> usize {
    let EnvPlan { config, layout, .. } = plan;
    let observations = 1 + plan.callers.len() * (1 + usize::from(config.observe_all));
    let actions = layout.actions.len() * (1 + 4 * usize::from(config.teacher));
    observations * layout.observation_size + actions + 4 * config.players.len() + 3
}

fn check_size(plan: &EnvPlan) -> Result<(), EnvRefusal> {
    let (config, row) = (&plan.config, row_size(plan));
    let limits = [
        (MAX_MATCHES, "in an environment"),
        (MAX_ANSWER / row, "in a message, with these rules and seats"),
        (
            MAX_SLOW_SEATS.checked_div(plan.slow_seats).unwrap_or(usize::MAX),
            "with such slow bots or a teacher",
        ),
    ];
    match (config.matches, limits.into_iter().min()) {
        (matches, Some((most, why))) if matches > most => {
            Err(invalid(format!("{matches} matches are too many; at most {most} fit {why}")))
        }
        _ => Ok(()),
    }
}
