//! Checked conversions between the protocol's messages and the engine's types.

pub(crate) mod env;
mod event_in;
mod event_out;
mod fields;
mod moves;
mod phase;
mod players;
mod position;
mod rules;
mod seen;
#[cfg(test)]
mod tests;
pub(crate) mod text;
mod view;

pub(crate) use event_in::{cards_from_names, event_from_proto, seat_from_proto};
pub(crate) use event_out::{event_to_proto, hand_score};
pub(crate) use moves::move_from_proto;
pub(crate) use players::player;
pub(crate) use position::position_from_view;
pub(crate) use rules::{fits_format_1, rules_from_proto, rules_to_proto};
pub(crate) use seen::{encoded_seen, mover, seen, seen_ending, seen_hole};
pub(crate) use view::{decoded, encoded_decision, encoded_view, view};

/// A message that stands for nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Malformed(pub String);

/// A field that must be present.
fn required<T>(field: Option<T>, name: &str) -> Result<T, Malformed> {
    field.ok_or_else(|| Malformed(format!("{name} is missing")))
}
