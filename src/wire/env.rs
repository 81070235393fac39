//! An environment's settings, layout, arrays and refusals, as messages.

use std::sync::Arc;

use crate::bots::{BotName, BotNameError};
use crate::env::{
    Encoding, EnvBatch, EnvConfig, EnvError, EnvLayout, EnvPlan, EpisodeKind, ObservationField,
    RewardKind,
};
use crate::game::{Position, Refusal};
use crate::proto::{self, EnvRefusal, ErrorReason, PlayerKind};
use crate::rules::Rules;

/// The most matches in one environment.
pub(crate) const MAX_MATCHES: usize = 65_536;
/// The most bots among which a seat draws.
const MAX_OPPONENTS: usize = 64;
/// The highest field number of `EnvReset` that [`env_config`] reads.
const LAST_RESET_FIELD: u32 = 13;

/// The settings of a reset, whose `rules` and `seed` fields the caller has settled.
pub(crate) fn env_config(
    mut rules: Arc<Rules>,
    reset: &proto::EnvReset,
    seed: u64,
) -> Result<EnvConfig, EnvRefusal> {
    if let Some(holes) = reset.holes {
        rules = Arc::new(rules.with_holes(holes).map_err(invalid)?);
    }
    let position =
        (!reset.position.is_empty()).then(|| Position::parse(&reset.position, Some(&rules)));
    let position = position.transpose().map_err(|error| invalid(format!("position: {error}")))?;
    if let Some(position) = &position {
        // It may say how many holes the match has.
        if let Some(holes) = reset.holes.filter(|_| *position.view().rules() != rules) {
            return Err(invalid(format!("holes is {holes}, but the position says otherwise")));
        }
        rules = position.view().rules().clone();
    }
    let mut opponents = vec![Vec::new(); reset.players.len().min(*rules.seat_counts().end())];
    for listed in &reset.opponents {
        let seat = listed.seat.map_or(usize::MAX, |seat| seat as usize);
        let Some(names) = opponents.get_mut(seat).filter(|names| names.is_empty()) else {
            return Err(invalid("each entry of opponents needs a seat of its own at the table"));
        };
        if !(1..=MAX_OPPONENTS).contains(&listed.bots.len()) {
            return Err(invalid(format!("seat {seat} draws among 1 to {MAX_OPPONENTS} bots")));
        }
        *names = listed.bots.iter().map(|name| bot_name(seat, name)).collect::<Result<_, _>>()?;
    }
    let player = |(seat, player): (usize, &proto::Player)| match player.kind() {
        PlayerKind::Reserved => Ok(None),
        PlayerKind::Bot => match opponents.get(seat).and_then(|names| names.first()) {
            Some(&name) => Ok(Some(name)),
            None => bot_name(seat, &player.name).map(Some),
        },
        PlayerKind::Open | PlayerKind::Unspecified => {
            Err(invalid(format!("seat {seat} must be RESERVED, for the caller, or a built-in BOT")))
        }
    };
    let players = reset.players.iter().enumerate().map(player).collect::<Result<_, _>>()?;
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
    Ok(EnvConfig {
        rules,
        players,
        seed,
        matches: reset.matches.max(1) as usize,
        episode,
        reward,
        observe_all: reset.observe_all,
        teacher: reset.teacher,
        opponents,
        position,
        next_step_autoreset: reset.next_step_autoreset,
        match_seeds: reset.match_seeds.clone(),
    })
}

fn bot_name(seat: usize, name: &str) -> Result<BotName, EnvRefusal> {
    if name.len() > 64 {
        return Err(invalid(format!("seat {seat}: a name has at most 64 bytes")));
    }
    name.parse().map_err(|error| {
        let reason = match error {
            BotNameError::Unknown(_) => ErrorReason::BotNotFound,
            _ => ErrorReason::InvalidRequest,
        };
        refusal(reason, format!("seat {seat}: {error}"))
    })
}

impl From<&EnvPlan> for proto::EnvInfo {
    fn from(plan: &EnvPlan) -> proto::EnvInfo {
        proto::EnvInfo {
            rules: Some(super::rules_to_proto(&plan.config.rules)),
            layout: Some((&plan.layout).into()),
            seed: Some(plan.config.seed),
            last_reset_field: LAST_RESET_FIELD,
        }
    }
}

impl From<&EnvLayout> for proto::Layout {
    fn from(layout: &EnvLayout) -> proto::Layout {
        proto::Layout {
            version: layout.version,
            observation_size: layout.observation_size as u32,
            fields: layout.fields.iter().map(field).collect(),
            actions: layout.actions.iter().map(|&mv| mv.into()).collect(),
            card_values: layout.card_values.clone(),
        }
    }
}

fn field(field: &ObservationField) -> proto::ObservationField {
    let encoding = match field.encoding {
        Encoding::Number => proto::Encoding::Number,
        Encoding::Category => proto::Encoding::Category,
        Encoding::Card => proto::Encoding::Card,
    };
    proto::ObservationField {
        name: field.name.into(),
        description: field.description.into(),
        offset: Some(field.offset as u32),
        shape: field.shape.clone(),
        encoding: encoding.into(),
        low: Some(field.low),
        high: Some(field.high),
    }
}

impl From<EnvBatch> for proto::EnvBatch {
    fn from(batch: EnvBatch) -> proto::EnvBatch {
        proto::EnvBatch {
            seats: batch.seats,
            observations: batch.observations,
            action_masks: batch.action_masks,
            rewards: bytes(batch.rewards),
            terminated: batch.terminated,
            truncated: batch.truncated,
            final_observations: batch.final_observations,
            seat_observations: batch.seat_observations,
            action_costs: bytes(batch.action_costs),
        }
    }
}

fn bytes(numbers: Vec<f32>) -> Vec<u8> {
    numbers.into_iter().map(f32::to_le_bytes).collect::<Vec<_>>().into_flattened()
}

pub(crate) fn refusal(reason: ErrorReason, message: impl ToString) -> EnvRefusal {
    EnvRefusal { reason: reason.into(), message: message.to_string(), match_index: None }
}

pub(crate) fn invalid(message: impl ToString) -> EnvRefusal {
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
            EnvError::EpisodeTooLong { .. } | EnvError::Interrupted => {
                refusal(ErrorReason::LimitReached, error)
            }
        }
    }
}
