//! The checks that make a spec playable.

use super::checked::{packs, tee_off_cards};
use super::limits;
use super::spec::Spec;

/// Why rules do not make a game.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {problem}")]
pub struct RulesError {
    field: String,
    problem: String,
}

impl RulesError {
    pub(crate) fn new(field: impl Into<String>, problem: impl Into<String>) -> RulesError {
        RulesError { field: field.into(), problem: problem.into() }
    }
}

pub(super) fn validate(spec: &Spec) -> Result<(), RulesError> {
    let slots = u64::from(spec.grid.rows) * u64::from(spec.grid.columns);
    if !(2..=limits::SLOTS as u64).contains(&slots) {
        return Err(RulesError::new("grid", format!("a grid has 2 to {} slots", limits::SLOTS)));
    }
    if u64::from(tee_off_cards(spec)) >= slots {
        return Err(RulesError::new("tee_off", "must leave a card face down"));
    }
    let pack: u64 = spec.cards.iter().map(|kind| u64::from(kind.count)).sum();
    if pack * packs(spec, spec.seats.max) > limits::DECK as u64 {
        return Err(RulesError::new("deck", format!("a deck has at most {} cards", limits::DECK)));
    }
    Ok(())
}
