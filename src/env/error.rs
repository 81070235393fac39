//! Why an environment refuses a call.

use crate::game::{Move, Refusal};

/// Why an environment refused a call.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants' lines say what their fields are")]
pub enum EnvError {
    /// The settings or the arguments are wrong.
    #[error("{0}")]
    Invalid(String),
    /// The match at `index` was given an action past the `last`.
    #[error("match {index}: action {action} does not exist; actions run from 0 to {last}")]
    UnknownAction { index: usize, action: u8, last: usize },
    /// The match at `index` was given an action whose move the engine refuses.
    #[error("match {index}: action {action} ({mv}) is {}: {refusal}", how_illegal(.refusal))]
    IllegalAction { index: usize, action: u8, mv: Move, refusal: Refusal },
    /// No episode has ended at `index`.
    #[error("match {index} has ended no episode yet; ask for the running one")]
    NoEpisode { index: usize },
    /// An episode had more actions than each of so many `matches` can keep.
    #[error(
        "each of {matches} matches remembers {actions} actions for its log; \
         use fewer matches or holes"
    )]
    EpisodeTooLong { matches: usize, actions: usize },
    /// A server stopped the work part way.
    #[error("the work was stopped part way")]
    Interrupted,
}

impl EnvError {
    pub(super) fn invalid(message: impl ToString) -> EnvError {
        EnvError::Invalid(message.to_string())
    }
}

fn how_illegal(refusal: &Refusal) -> &'static str {
    if matches!(refusal, Refusal::NotNow(_)) { "not legal now" } else { "never legal" }
}
