//! Duplicate tournaments and their statistics. `docs/arena.md` explains the method.
//!
//! A [`Plan`] says who sits where for each deal. Deals are played in any order, here by [`Local`]
//! or on a server by [`host`], and a [`Tally`] counts them in the plan's order, so that no result depends on
//! threads or timing.

mod estimate;
mod hosted;
mod local;
mod pace;
mod plan;
mod played;
mod rating;
mod sequential;
mod shuffles;
mod tally;

#[cfg(test)]
mod tests;

pub(crate) use hosted::{Venue, host};
pub(crate) use local::Local;
pub(crate) use pace::Stalled;
pub(crate) use plan::{Entrant, Kind, MAX_BOTS, Plan, seat_count};
