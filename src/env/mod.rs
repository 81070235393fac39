//! Training environments: many matches stepped at once, as packed arrays.

mod action;
mod batch;
mod episode;
mod export;
mod layout;
mod observation;
mod plan;
mod table;
mod work;

#[cfg(test)]
mod tests;

pub(crate) use batch::Env;
pub(crate) use layout::layout;
pub(crate) use plan::Plan;
pub(crate) use work::Work;

use crate::game::View;
use crate::proto::{self, ErrorReason};

/// A seat's observation and action mask, just as an environment gives them. The mask's set entries
/// are the legal moves, in their order.
pub(crate) fn arrays(view: &View<'_>) -> (Vec<u8>, Vec<u8>) {
    let (mut observation, mut mask) = (Vec::with_capacity(128), Vec::new());
    observation::Observer::new(view.rules(), view.seats().len()).observe(view, &mut observation);
    action::Actions::new(view.rules()).mask(&view.legal(), &mut mask);
    (observation, mask)
}

/// Why a request was refused, as its caller is told.
pub(crate) type Refusal = proto::EnvRefusal;

impl Refusal {
    pub(crate) fn new(reason: ErrorReason, message: impl ToString) -> Refusal {
        Refusal { reason: reason.into(), message: message.to_string(), match_index: None }
    }

    pub(crate) fn invalid(message: impl ToString) -> Refusal {
        Refusal::new(ErrorReason::InvalidRequest, message)
    }
}
