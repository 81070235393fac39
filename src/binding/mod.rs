//! What `clients/python-engine` needs beyond the public API. It is built from the same commit, so
//! nothing here is a promise.
#![allow(missing_docs, clippy::missing_errors_doc, reason = "it is not part of the API")]

use std::sync::Arc;

use crate::bots::Analyst;
use crate::env::{ActionSpace, CHUNK, Env, EnvBatch, EnvConfig, EnvError, EnvPlan};
use crate::game::{Legal, Move, Position, Seeded, View};
use crate::log::{Log, Setup};
use crate::proto::{self, EnvRefusal, ErrorReason, rules_source::Source};
use crate::rules::{Catalog, Rules, RulesError};
use crate::text::Narrator;
use crate::wire;
use crate::wire::env::{MAX_MATCHES, invalid, refusal};

pub fn is_path(game: &str) -> bool {
    crate::rules::is_path(game)
}

pub fn rules_from_message(message: proto::Rules) -> Result<Rules, RulesError> {
    wire::rules_from_proto(message)
}

pub fn rules_message(rules: &Rules) -> proto::Rules {
    wire::rules_to_proto(rules)
}

pub fn position(rules: Arc<Rules>, view: &proto::View) -> Result<Position, String> {
    wire::position_from_view(rules, view).map_err(|error| error.0)
}

pub fn table(view: &View<'_>) -> String {
    let narrator = Narrator::new(view.rules().clone(), &vec![""; view.seats().len()]);
    wire::text::view_text(&narrator, view)
}

pub fn action_count(rules: &Rules) -> usize {
    ActionSpace::new(rules).count()
}

pub fn action_of(rules: &Rules, mv: Move) -> u8 {
    ActionSpace::new(rules).action_of(mv)
}

/// Visits the legal moves' actions, in order.
#[inline]
pub fn each_action(rules: &Rules, legal: &Legal, visit: impl FnMut(u8)) {
    ActionSpace::new(rules).each(legal, visit);
}

#[inline]
pub fn move_of(rules: &Rules, action: u8) -> Option<Move> {
    ActionSpace::new(rules).move_of(action)
}

/// Appends a row of [`EnvBatch::action_costs`].
pub fn action_costs(analyst: &Analyst, view: &View<'_>, out: &mut Vec<f32>) {
    ActionSpace::new(view.rules()).costs(analyst, view, out);
}

/// The shuffles that follow from a log's seed.
pub fn log_shuffles(log: &Log) -> Result<Seeded, String> {
    let table = Setup::new(&log.header).and_then(|setup| setup.table(&log.first_lineup()));
    Ok(table.map_err(|error| error.0)?.1)
}

/// Whether the move of this event was made by one of this match's players, and not by its clock or
/// in the match that it was forked from.
pub fn was_chosen(log: &Log, seq: u32) -> bool {
    seq > log.inherited() && log.remarked(seq).is_some_and(|event| !event.timed_out)
}

/// The settings of a reset that has a seed. Its game is a built-in one, or is given whole.
pub fn env_config(mut reset: proto::EnvReset) -> Result<EnvConfig, EnvRefusal> {
    let (catalog, bad_rules) =
        (Catalog::built_in(), |error| refusal(ErrorReason::InvalidRules, error));
    let rules = match reset.rules.take().and_then(|rules| rules.source) {
        Some(Source::Game(name)) => {
            catalog.find(&name).map_err(|error| refusal(ErrorReason::GameNotFound, error))?
        }
        Some(Source::Rules(rules)) => wire::rules_from_proto(rules).map_err(bad_rules)?.into(),
        Some(Source::Toml(text)) => catalog.parse(&text).map_err(bad_rules)?.into(),
        None => return Err(invalid("rules is missing")),
    };
    if reset.matches as usize > MAX_MATCHES {
        let matches = reset.matches;
        return Err(invalid(format!("{matches} matches are too many; at most {MAX_MATCHES} fit")));
    }
    wire::env::env_config(rules, &reset, reset.seed())
}

/// Whether the environment splits its work. If not, it runs on the calling thread alone.
pub fn uses_threads(config: &EnvConfig) -> bool {
    config.matches > if config.slow_seats() > 0 { 1 } else { CHUNK }
}

/// A new environment with its first arrays, or the one that [`save_env`] saved, with none.
pub fn start_env(config: &EnvConfig, saved: Option<&[u8]>) -> Result<(Env, EnvBatch), EnvError> {
    let mut plan = EnvPlan::new(config.clone())?;
    plan.max_remembered = usize::MAX;
    match saved {
        Some(bytes) => Ok((Env::restore(plan, bytes)?, EnvBatch::default())),
        None => Env::reset_while(plan, &|| true),
    }
}

pub fn save_env(env: &Env) -> Vec<u8> {
    env.save()
}

pub fn env_info(env: &Env) -> proto::EnvInfo {
    (&env.plan).into()
}
