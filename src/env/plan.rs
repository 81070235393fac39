//! A checked reset: all that the matches of an environment share, and the limits on its size.

use std::sync::Arc;

use super::Refusal;
use super::action::Actions;
use super::layout::layout;
use super::observation::Observer;
use crate::bots::{Bot, BotName, BotNameError};
use crate::game::{Dice, Match, Move};
use crate::proto::{self, EpisodeKind, ErrorReason, PlayerKind, RewardKind};
use crate::rules::{Rules, Seat, Seats};
use crate::wire;

/// The most matches in one environment.
const MAX_MATCHES: usize = 65_536;
/// The most seats, over all matches, of bots that take their time.
const MAX_SLOW_SEATS: usize = 1_024;
/// The most bytes of arrays or log in one answer. It leaves a message room for the rest.
pub(super) const MAX_ANSWER: usize = 15 << 20;

/// What to train on.
pub(crate) struct Plan {
    pub(super) matches: usize,
    pub(super) seed: u64,
    /// A match before its first event.
    pub(super) unplayed: Match,
    pub(super) players: Vec<proto::Player>,
    /// The caller's seats.
    pub(super) callers: Seats,
    /// For each seat, its bot, or none if it is the caller's.
    pub(super) bots: Vec<Option<Arc<dyn Bot>>>,
    /// Some bot takes its time.
    pub(super) slow: bool,
    pub(super) whole_matches: bool,
    pub(super) reward: RewardKind,
    pub(super) observe_all: bool,
    pub(super) observer: Observer,
    pub(super) actions: Actions,
    /// Each action's move.
    pub(super) moves: Vec<Move>,
    pub(super) layout: proto::Layout,
    /// How many of the caller's actions a match remembers for its log. It bounds memory, which
    /// rules with very long matches would otherwise let grow with every step.
    pub(super) max_remembered: usize,
}

impl Plan {
    /// Checks a reset, whose `rules` field the caller has already looked up.
    pub fn new(mut rules: Arc<Rules>, reset: &proto::EnvReset) -> Result<Plan, Refusal> {
        if let Some(holes) = reset.holes {
            rules = Arc::new(rules.with_holes(holes).map_err(Refusal::invalid)?);
        }
        let seats = reset.players.len();
        let unplayed = Match::new(rules.clone(), seats).map_err(Refusal::invalid)?;
        let names =
            reset.players.iter().enumerate().map(bot_name).collect::<Result<Vec<_>, _>>()?;
        let callers: Seats = (0..seats).filter(|&i| names[i].is_none()).map(Seat::new).collect();
        if callers.is_empty() {
            return Err(Refusal::invalid("every seat is a bot's; reserve one for the caller"));
        }
        let episode = EpisodeKind::try_from(reset.episode)
            .map_err(|_| Refusal::invalid("an episode is a HOLE or a MATCH"))?;
        let reward = RewardKind::try_from(reset.reward)
            .map_err(|_| Refusal::invalid("the reward is LEAD, STROKES or WIN"))?;

        let (layout, actions) = (layout(&rules, seats), Actions::new(&rules));
        let observations = 1 + callers.len() * (1 + usize::from(reset.observe_all));
        let row = observations * layout.observation_size as usize + actions.count() + 4 * seats + 3;
        let slow_seats = names.iter().flatten().filter(|name| !name.is_quick()).count();
        let matches = reset.matches.max(1) as usize;
        check_size(matches, row, slow_seats)?;

        Ok(Plan {
            matches,
            seed: reset.seed.map_or_else(getrandom::u64, Ok).map_err(|error| {
                Refusal::new(ErrorReason::Internal, format!("no random seed: {error}"))
            })?,
            unplayed,
            players: names.iter().copied().map(player).collect(),
            callers,
            bots: names.iter().map(|name| name.map(|name| name.build(&rules, seats))).collect(),
            slow: slow_seats > 0,
            whole_matches: episode == EpisodeKind::Match,
            reward,
            observe_all: reset.observe_all,
            observer: Observer::new(&rules, seats),
            actions,
            moves: actions.moves().collect(),
            layout,
            max_remembered: ((1 << 22) / matches).clamp(2_048, 131_072),
        })
    }

    /// How many matches run side by side.
    pub fn matches(&self) -> usize {
        self.matches
    }

    pub fn info(&self) -> proto::EnvInfo {
        proto::EnvInfo {
            rules: Some(wire::rules_to_proto(self.unplayed.rules())),
            layout: Some(self.layout.clone()),
            seed: Some(self.seed),
        }
    }

    /// The practice seed of the match that is played at an index after `number` others.
    pub(super) fn match_seed(&self, index: usize, number: u64) -> u64 {
        let mix = |value: u64| Dice::new(value).bits();
        mix(mix(mix(self.seed) ^ index as u64) ^ number)
    }
}

fn bot_name((seat, player): (usize, &proto::Player)) -> Result<Option<BotName>, Refusal> {
    match player.kind() {
        PlayerKind::Reserved => Ok(None),
        PlayerKind::Bot if player.name.len() > 64 => {
            Err(Refusal::invalid(format!("seat {seat}: a name has at most 64 bytes")))
        }
        PlayerKind::Bot => player.name.parse().map(Some).map_err(|error| {
            let reason = match error {
                BotNameError::Unknown(_) => ErrorReason::BotNotFound,
                _ => ErrorReason::InvalidRequest,
            };
            Refusal::new(reason, format!("seat {seat}: {error}"))
        }),
        PlayerKind::Open | PlayerKind::Unspecified => Err(Refusal::invalid(format!(
            "seat {seat} must be RESERVED, for the caller, or a built-in BOT"
        ))),
    }
}

fn player(bot: Option<BotName>) -> proto::Player {
    match bot {
        Some(name) => wire::player(PlayerKind::Bot, name.to_string()),
        None => wire::player(PlayerKind::Reserved, "agent"),
    }
}

/// `row` is a match's bytes in the fullest answer, where every episode ends at once.
fn check_size(matches: usize, row: usize, slow_seats: usize) -> Result<(), Refusal> {
    let limits = [
        (MAX_MATCHES, "in an environment"),
        (MAX_ANSWER / row, "in a message, with these rules and seats"),
        (MAX_SLOW_SEATS.checked_div(slow_seats).unwrap_or(usize::MAX), "with such slow bots"),
    ];
    match limits.into_iter().min() {
        Some((most, why)) if matches > most => Err(Refusal::invalid(format!(
            "{matches} matches are too many; at most {most} fit {why}"
        ))),
        _ => Ok(()),
    }
}
